//! `osiray plot`.

use std::io::BufWriter;
use std::num::NonZero;
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::{Path, PathBuf};

use osiray::config::RigConfig;
use osiray::files::clouds::{CloudPoint, Scans, is_cloud};
use osiray::files::{
    Draft, Event, FileError, InFile, Origin, Replay, Trace, TraceKind, decode_detections, has_ending, unpacked_name,
};
use osiray::osi::points_of;
use osiray::{SensorConfig, sensor::Rig};
use osiray_analysis::plot::{Animation, Drawn, Picture, ScanPicture, TisPicture, View};
use osiray_models::cloud::Point;
use osiray_models::tis::BeamLayout;

use crate::failure::{Failure, Outcome, print, tell};
use crate::options::{SensorOptions, TraceOptions};

#[derive(clap::Args)]
#[command(mut_arg("trace", |trace| trace.help("A trace, or a point cloud").value_name("FILE")))]
#[command(
    after_help = "A point cloud or a trace of SensorData is drawn as it is. A trace of SensorView or GroundTruth is simulated first."
)]
pub struct Plot {
    #[command(flatten)]
    input: TraceOptions,
    #[command(flatten)]
    sensor: SensorOptions,
    /// Which scan to draw, or to start an animation with, counted from 0
    #[arg(long, default_value_t = 0, value_name = "N")]
    frame: u64,
    /// The most frames of an animation [default: up to the end]
    #[arg(long, value_name = "N")]
    count: Option<NonZero<u64>>,
    /// Take every Nth scan into an animation [default: 1]
    #[arg(long, value_name = "N")]
    every: Option<NonZero<u64>>,
    /// How far the view from above reaches, in metres [default: enough for nearly all points]
    #[arg(long, value_name = "M")]
    extent: Option<f32>,
    /// The .png picture or .gif animation to write [default: the trace's name with .png, in the current folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// The points of one scan, and when it ended.
pub struct Shown {
    pub end_ns: Option<i64>,
    pub points: Vec<Point>,
}

impl Shown {
    pub fn decode(sensor_data: &[u8], config: &SensorConfig) -> Result<Self, Box<dyn std::error::Error>> {
        let data = decode_detections(sensor_data)?;
        let end_ns = data.timestamp.and_then(|time| time.to_ns());
        Ok(Self { end_ns, points: points_of(&data, config.output.elevation_positive).collect() })
    }

    /// `layout` is that of a TIS.
    fn picture(&self, source: &str, layout: Option<&BeamLayout>, view: View, extent_m: Option<f32>) -> Drawn<Picture> {
        let time = self.end_ns.map_or(String::new(), |end_ns| format!(" at {} s", end_ns as f64 / 1e9));
        let (points, things) = (&self.points[..], if layout.is_some() { "readings" } else { "points" });
        let title = &format!("{source}{time}: {} {things}", points.len());
        match layout {
            Some(layout) => TisPicture { title, layout, points, view, extent_m }.draw(),
            None => ScanPicture { title, points, view, extent_m }.draw(),
        }
    }

    pub fn draw(
        &self,
        (source, config): (&str, &SensorConfig),
        extent_m: Option<f32>,
        path: &Path,
        inputs: &[PathBuf],
    ) -> Outcome<Draft> {
        let picture =
            self.picture(source, BeamLayout::of(config)?.as_ref(), View::of(&self.points), extent_m).in_file(path)?;
        let mut png = Vec::new();
        picture.write_png(&mut png).in_file(path)?;
        Ok(Draft::of(&png, path, inputs)?)
    }
}

/// One pass through the scans that are to be drawn.
struct Pass<'a> {
    plot: &'a Plot,
    config: &'a SensorConfig,
    /// The most scans to show.
    count: u64,
    /// An earlier pass has given the warnings.
    is_quiet: bool,
    show: &'a mut dyn FnMut(Shown) -> Result<(), FileError>,
    scans: u64,
}

impl Pass<'_> {
    /// Gives the files that it has read.
    fn run(mut self) -> Outcome<Vec<PathBuf>> {
        let path = &self.plot.input.trace;
        let files = if is_cloud(path) {
            self.stored(Scans::open(path, self.config.output.elevation_positive)?)?
        } else {
            let mut trace = self.plot.input.open(&Origin::File(path.clone()), TraceKind::ALL)?;
            crate::failure::note_on(&trace).iter().for_each(|note| self.tell("note", note));
            if trace.kind()? == Some(TraceKind::SensorData) {
                self.recorded(trace)?
            } else {
                self.simulated(trace)?
            }
            vec![path.clone()]
        };
        if self.scans > self.plot.frame {
            Ok(files)
        } else {
            Err(FileError::no_frame(path, self.scans, self.plot.frame).into())
        }
    }

    fn tell(&self, kind: &str, message: &str) {
        if !self.is_quiet {
            tell(kind, message);
        }
    }

    /// Takes the next scan, and makes its points only if it is to be shown.
    fn offer(&mut self, make: impl FnOnce() -> Result<Shown, FileError>) -> Result<ControlFlow<()>, FileError> {
        let (since, every) = (self.scans.checked_sub(self.plot.frame), self.plot.every.map_or(1, NonZero::get));
        self.scans += 1;
        let Some(since) = since.filter(|since| since.is_multiple_of(every)) else { return Ok(Continue(())) };
        (self.show)(make()?)?;
        Ok(if since / every + 1 == self.count { Break(()) } else { Continue(()) })
    }

    fn stored(&mut self, mut scans: Scans) -> Outcome<Vec<PathBuf>> {
        let mut centre_m = None;
        while let Some(mut cloud) = scans.next_scan()? {
            if self.scans == self.plot.frame {
                centre_m = cloud.far_centre_m();
                let note = "the cloud is in map coordinates, so it is drawn as seen from its middle";
                centre_m.iter().for_each(|_| self.tell("note", note));
            }
            centre_m.into_iter().for_each(|centre_m| cloud.move_into(&centre_m.into()));
            let make = || Ok(Shown { end_ns: None, points: cloud.points.iter().map(CloudPoint::to_point).collect() });
            if self.offer(make)?.is_break() {
                break;
            }
        }
        Ok(scans.files().into())
    }

    fn recorded(&mut self, mut trace: Trace) -> Outcome {
        let config = self.config;
        while let Some(frame) = trace.next_frame()? {
            if self.offer(|| Shown::decode(&frame, config).in_file(trace.name()))?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn simulated(&mut self, mut trace: Trace) -> Outcome {
        let mut rig = Rig::new(RigConfig::single(self.plot.sensor.name(), self.config.clone()))?;
        Replay::new(&mut rig).run(&mut trace, |event| match event {
            Event::Scan(_, scan) => {
                self.offer(|| Ok(Shown { end_ns: Some(scan.end_ns()), points: scan.returns().collect() }))
            }
            Event::Warning(warning) => {
                self.tell("warning", &warning);
                Ok(Continue(()))
            }
            Event::Progress(_) => Ok(Continue(())),
        })?;
        Ok(())
    }
}

impl Plot {
    pub fn execute(self) -> Outcome {
        let name = Path::new(self.input.trace.file_name().unwrap_or_default());
        let output = self.output.clone().unwrap_or_else(|| unpacked_name(name).with_extension("png"));
        let is_animation = has_ending(&output, "gif");
        if !is_animation && !has_ending(&output, "png") {
            return Err(Failure::Usage(format!("--output: {} must end in .png or .gif", output.display())));
        }
        if !is_animation && self.count.or(self.every).is_some() {
            return Err(Failure::Usage("--count and --every: are for an animation; let --output end in .gif".into()));
        }
        if self.extent.is_some_and(|extent_m| !(0.01..=1e5).contains(&extent_m)) {
            return Err(Failure::Usage("--extent: must be from 0.01 to 100000".into()));
        }
        let (config, name) = (self.sensor.load()?, name.to_string_lossy());
        if is_animation {
            self.animate(&name, &config, &output)?
        } else {
            self.draw(&name, &config, &output)?
        }
        print(format_args!("Wrote {}", output.display()))
    }

    /// Gives the files that no output may replace.
    fn pass(
        &self,
        config: &SensorConfig,
        count: u64,
        is_quiet: bool,
        mut show: impl FnMut(Shown) -> Result<(), FileError>,
    ) -> Outcome<Vec<PathBuf>> {
        let files = Pass { plot: self, config, count, is_quiet, show: &mut show, scans: 0 }.run()?;
        Ok([files, self.sensor.inputs(None)].concat())
    }

    fn draw(&self, name: &str, config: &SensorConfig, output: &Path) -> Outcome {
        let mut scans = Vec::new();
        let inputs = self.pass(config, 1, false, |shown| {
            scans.push(shown);
            Ok(())
        })?;
        scans.iter().try_for_each(|shown| Ok(shown.draw((name, config), self.extent, output, &inputs)?.publish()?))
    }

    /// A first pass finds scales that hold every scan, and the pace.
    fn animate(&self, name: &str, config: &SensorConfig, output: &Path) -> Outcome {
        let (mut view, mut first_ends_ns, count) =
            (View::of(&[]), Vec::new(), self.count.map_or(u64::MAX, NonZero::get));
        let inputs = self.pass(config, count, false, |shown| {
            view = view.joined(View::of(&shown.points));
            first_ends_ns.extend(shown.end_ns.filter(|_| first_ends_ns.len() < 2));
            Ok(())
        })?;
        let frame_s = match first_ends_ns[..] {
            [first_ns, second_ns] if second_ns > first_ns => (second_ns as f64 - first_ns as f64) / 1e9,
            _ => config.scan.period_s() * self.every.map_or(1, NonZero::get) as f64,
        };
        let (layout, mut animation) = (BeamLayout::of(config)?, None::<Animation<_>>);
        self.pass(config, count, true, |shown| {
            let picture = shown.picture(name, layout.as_ref(), view, self.extent).in_file(output)?;
            match &mut animation {
                Some(animation) => animation.add(&picture),
                None => Animation::new(BufWriter::new(Draft::create(output, &inputs)?), &picture, frame_s)
                    .map(|started| animation = Some(started)),
            }
            .in_file(output)
        })?;
        let Some(animation) = animation else { return Ok(()) };
        Ok(animation
            .finish()
            .in_file(output)?
            .into_inner()
            .map_err(|error| error.into_error())
            .in_file(output)?
            .publish()?)
    }
}
