//! `osiray run`.

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};
use osiray::files::{Compression, Event, Format, Origin, OutputSpec, Recorder, Recording, Replay, TraceKind};
use osiray::sensor::{Rig, ScanOutput};

use crate::failure::{Failure, Outcome, explained, tell};
use crate::interruption::Interruption;
use crate::options::{RigOptions, TraceOptions};

#[derive(clap::Args)]
#[command(mut_arg("trace", |trace| trace.help(
    "An .osi, .mcap, .txth, .xz or .lzma file; - for standard input; or udp:, udp:PORT or udp:IP:PORT for esmini's stream"
)))]
#[command(after_help = "Formats: .osi, .mcap, .pcd, .ply, .las, .laz, .csv, .bin, .label and .tum.")]
pub struct Run {
    #[command(flatten)]
    input: TraceOptions,
    #[command(flatten)]
    rig: RigOptions,
    /// The file to write, or - for .osi on standard output; may be repeated. Its ending picks the format, {frame}
    /// gives each scan a file, {sensor} is the sensor's name
    #[arg(short, long, value_name = "OUT", required_unless_present = "bag")]
    output: Vec<String>,
    /// Write a ROS 2 bag into this folder
    #[arg(long, value_name = "FOLDER", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    bag: Option<String>,
    /// Add one cloud of all sensors, in the vehicle frame, under the name "merged"
    #[arg(long)]
    merge: bool,
    /// Of .mcap files and bags
    #[arg(long, value_parser = compression(), default_value = "none", value_name = "METHOD")]
    compression: Compression,
    /// End a live input that has begun and is then silent for this many seconds; 0 for never [default: 10 for UDP]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    idle: Option<Duration>,
}

fn compression() -> impl TypedValueParser<Value = Compression> {
    PossibleValuesParser::new(Compression::NAMES.map(|(name, _)| name))
        .map(|name| Compression::named(&name).unwrap_or_default())
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("expected 0 or more seconds")
}

impl Run {
    pub fn execute(self) -> Outcome {
        let (origin, targets) = (self.origin()?, self.targets()?);
        let places =
            targets.iter().map(|target| if target.is_standard_output() { "standard output" } else { &target.pattern });
        let mut places = places.collect::<Vec<_>>().join(", ");
        let mut rig = Rig::new(self.rig.load()?)?;
        if let ([name], false) = (rig.names(), self.merge) {
            places = places.replace("{sensor}", name);
        }
        let inputs = self.rig.inputs().into_iter().chain(origin.file().map(Into::into)).collect();
        let recording = Recording { targets, merges: self.merge, compression: self.compression, inputs };
        let mut recorder = Recorder::new(recording, &rig)?;
        let interruption = Interruption::watch()?;
        let mut trace = self.input.open(&origin, TraceKind::SCENES)?;
        crate::failure::note_on(&trace).iter().for_each(|note| tell("note", note));

        let (bar, start, mut scans) = (progress_bar(&origin), Instant::now(), 0);
        let mut is_cut_short = false;
        let replayed = Replay::new(&mut rig).run(&mut trace, |event| {
            match event {
                Event::Scan(sensor, scan) => recorder.write(sensor, scan).map(|()| scans += 1)?,
                Event::Warning(warning) => bar.suspend(|| tell("warning", &warning)),
                Event::Progress(bytes) => {
                    recorder.end_frame()?;
                    bar.set_position(if origin.file().is_some() { bytes } else { scans });
                    is_cut_short = interruption.has_come();
                    return Ok(if is_cut_short { ControlFlow::Break(()) } else { ControlFlow::Continue(()) });
                }
            }
            Ok(ControlFlow::Continue(()))
        });
        bar.finish_and_clear();
        let completed = recorder.complete();

        // An interruption is how a live run is meant to end.
        let is_unfinished = is_cut_short && (origin.file().is_some() || scans == 0);
        let summary = match replayed.and_then(|summary| completed.map(|()| summary)) {
            Ok(summary) if !is_unfinished => summary,
            stopped => {
                let cause = stopped.err().map_or("interrupted".into(), |error| explained(&error));
                let kept = recorder.abandon().map_or(String::new(), |kept| format!("; wrote {kept} before that"));
                return Err(Failure::Data(cause + &kept));
            }
        };
        recorder.publish()?.iter().for_each(|warning| tell("warning", warning));
        if summary.faults > 0 {
            tell("warning", &format!("input was damaged or lost at {} of {} frames", summary.faults, summary.frames));
        }
        let written = format!("{scans} scan{} to {places}", if scans == 1 { "" } else { "s" });
        tell("done", &format!("wrote {written} in {:.2} s", start.elapsed().as_secs_f64()));
        Ok(())
    }

    fn origin(&self) -> Outcome<Origin> {
        match Origin::parse(&self.input.trace, self.idle).map_err(Failure::Usage)? {
            Origin::File(_) if self.idle.is_some() => Err(Failure::Usage("--idle: is for - and udp: only".into())),
            origin => Ok(origin),
        }
    }

    fn targets(&self) -> Outcome<Vec<OutputSpec>> {
        let mut targets = self.output.iter().map(|output| OutputSpec::parse(output)).collect::<Result<Vec<_>, _>>()?;
        if targets.iter().any(OutputSpec::is_standard_output) && io::stdout().is_terminal() {
            return Err(Failure::Usage(
                "--output: standard output is a terminal, and .osi is binary; redirect it".into(),
            ));
        }
        targets.extend(self.bag.clone().map(|pattern| OutputSpec { pattern, format: Format::Bag }));
        Ok(targets)
    }
}

fn progress_bar(origin: &Origin) -> ProgressBar {
    let (length, template) = match origin.file() {
        Some(path) => (path.metadata().map_or(0, |file| file.len()), "{wide_bar} {percent:>3} %, {eta} left"),
        None => (0, "{pos} scans; Ctrl-C ends the run"),
    };
    ProgressBar::new(length).with_style(ProgressStyle::with_template(template).expect("a valid template"))
}
