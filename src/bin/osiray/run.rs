//! `osiray run`.

use std::{ops::ControlFlow, path::Path, time::Instant};

use indicatif::{ProgressBar, ProgressStyle};
use osiray::Sensor;
use osiray::files::{Event, FileError, Format, Output, Replay, TraceKind};

use crate::failure::{Failure, Outcome, tell};
use crate::options::{SensorOptions, TraceOptions};

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    input: TraceOptions,
    #[command(flatten)]
    sensor: SensorOptions,
    /// The file to write; its ending picks the format, {frame} gives each scan a file, {sensor} is the sensor's name
    #[arg(short, long, value_name = "OUT")]
    output: String,
}

impl Run {
    pub fn execute(self) -> Outcome {
        let format = Format::of(Path::new(&self.output)).ok_or_else(|| {
            let endings = Format::ENDINGS.map(|(ending, _)| ending).join(", .");
            Failure::Usage(format!("--output: {} must end in one of .{endings}", self.output))
        })?;
        let mut sensor = Sensor::new(self.sensor.load()?)?;
        let path = self.input.trace.as_path();
        let TraceKind::Input(kind) = self.input.kind()? else {
            return Err(FileError::new(
                path,
                "holds SensorData, a sensor's output; it takes SensorView or GroundTruth",
            )
            .into());
        };

        let mut output = Output::new(&self.output, format, self.sensor.name(), self.sensor.inputs(Some(path)));
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3} %, {eta} left").expect("a valid template");
        let bar = ProgressBar::new(path.metadata().map_or(0, |file| file.len())).with_style(style);
        let (start, mut scans) = (Instant::now(), 0);
        let replayed = Replay { path, kind }.run(&mut sensor, |event| {
            match event {
                Event::Scan(scan) => output.write(scan).map(|()| scans += 1)?,
                Event::Warning(warning) => bar.suspend(|| tell("warning", &warning)),
                Event::Progress(bytes) => bar.set_position(bytes),
            }
            Ok(ControlFlow::Continue(()))
        });
        bar.finish_and_clear();
        let finished = output.finish();

        let written = format!("{scans} scan{} to {}", if scans == 1 { "" } else { "s" }, output.pattern());
        let summary = replayed.map_err(|error| match scans > 0 && finished.is_ok() {
            true => Failure::Data(format!("{error}; wrote {written} before that")),
            false => error.into(),
        })?;
        finished?;
        if summary.damaged_frames > 0 {
            tell(
                "warning",
                &format!("{} of {} frames were damaged and dropped", summary.damaged_frames, summary.frames),
            );
        }
        tell("done", &format!("wrote {written} in {:.2} s", start.elapsed().as_secs_f64()));
        Ok(())
    }
}
