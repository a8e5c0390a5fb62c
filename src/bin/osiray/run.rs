//! `osiray run`.

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use osiray::files::{Compression, Event, Format, Origin, Recorder, Recording, Replay, Target, TraceKind};
use osiray::sensor::Rig;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::low_level;

use crate::failure::{Failure, Outcome, tell};
use crate::options::{RigOptions, TraceOptions};

const NEVER: u64 = u64::MAX;

#[derive(clap::Args)]
#[command(mut_arg("trace", |trace| trace.help(
    "An .osi or .mcap file; - for standard input; or udp:, udp:PORT or udp:IP:PORT for esmini's stream"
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
    #[arg(long, value_enum, default_value_t, value_name = "METHOD")]
    compression: Compression,
    /// End a live input that has begun and is then silent for this many seconds; 0 for never [default: 10 for UDP]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    idle: Option<Duration>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("expected 0 or more seconds")
}

/// Holds the time of the first Ctrl-C or request to terminate. A later one ends the process at once.
fn interruption() -> Outcome<Arc<AtomicU64>> {
    // Some tools, such as `timeout`, send each signal twice.
    const ECHO_MS: u64 = 1000;
    let (first_ms, start) = (Arc::new(AtomicU64::new(NEVER)), Instant::now());
    for signal in [SIGINT, SIGTERM] {
        let first_ms = first_ms.clone();
        let handle = move || {
            let now_ms = start.elapsed().as_millis() as u64;
            if now_ms.saturating_sub(first_ms.fetch_min(now_ms, Relaxed)) > ECHO_MS {
                let _ = low_level::emulate_default_handler(signal);
            }
        };
        // SAFETY: the handler reads the clock and an atomic, and may raise the signal; it neither locks nor allocates.
        let registered = unsafe { low_level::register(signal, handle) };
        registered.map_err(|error| Failure::Data(format!("cannot watch for Ctrl-C: {error}")))?;
    }
    Ok(first_ms)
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
        let mut recorder = Recorder::new(recording, &rig).map_err(Failure::Usage)?;
        let interrupted_ms = interruption()?;
        let mut trace = self.input.open(&origin, TraceKind::SCENES)?;
        trace.note().iter().for_each(|note| tell("note", note));

        let (bar, start, mut scans) = (progress_bar(&origin), Instant::now(), 0);
        let mut is_cut_short = false;
        let replayed = Replay::new(&mut rig).run(&mut trace, |event| {
            match event {
                Event::Scan(sensor, scan) => recorder.write(sensor, scan).map(|()| scans += 1)?,
                Event::Warning(warning) => bar.suspend(|| tell("warning", &warning)),
                Event::Progress(bytes) => {
                    recorder.end_frame()?;
                    bar.set_position(if origin.file().is_some() { bytes } else { scans });
                    is_cut_short = interrupted_ms.load(Relaxed) != NEVER;
                }
            }
            Ok(if is_cut_short { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        });
        bar.finish_and_clear();
        let finished = recorder.finish();

        let written = format!("{scans} scan{} to {places}", if scans == 1 { "" } else { "s" });
        let stopped = |cause: &str| match scans > 0 && finished.is_ok() {
            true => Failure::Data(format!("{cause}; wrote {written} before that")),
            false => Failure::Data(cause.into()),
        };
        let summary = replayed.map_err(|error| stopped(&error.0))?;
        finished.clone()?;
        // That is how a live run is meant to end.
        if is_cut_short && (origin.file().is_some() || scans == 0) {
            return Err(stopped("interrupted"));
        }
        recorder.warnings().for_each(|warning| tell("warning", &warning));
        if summary.faults > 0 {
            tell("warning", &format!("input was damaged or lost at {} of {} frames", summary.faults, summary.frames));
        }
        tell("done", &format!("wrote {written} in {:.2} s", start.elapsed().as_secs_f64()));
        Ok(())
    }

    fn origin(&self) -> Outcome<Origin> {
        match Origin::parse(&self.input.trace, self.idle).map_err(Failure::Usage)? {
            Origin::File(_) if self.idle.is_some() => Err(Failure::Usage("--idle: is for - and udp: only".into())),
            origin => Ok(origin),
        }
    }

    fn targets(&self) -> Outcome<Vec<Target>> {
        let unusable = |cause: String| Failure::Usage(format!("--output: {cause}"));
        let mut targets: Vec<_> =
            self.output.iter().map(|output| Target::parse(output).map_err(unusable)).collect::<Outcome<_>>()?;
        if targets.iter().any(Target::is_standard_output) && io::stdout().is_terminal() {
            return Err(unusable("standard output is a terminal, and .osi is binary; redirect it".into()));
        }
        targets.extend(self.bag.clone().map(|pattern| Target { pattern, format: Format::Bag }));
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
