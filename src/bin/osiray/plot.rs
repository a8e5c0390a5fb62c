//! `osiray plot`.

use std::{io::BufWriter, ops::ControlFlow, path::Path, path::PathBuf};

use osiray::files::clouds::{CloudPoint, Scans, is_cloud};
use osiray::files::{Event, FileError, InFile, Replay, TraceKind, TraceReader, create_file};
use osiray::osi::{InputKind, Message, osi3, points_of};
use osiray::{Sensor, SensorConfig, lidar::Point, plot::ScanPicture, plot::TisPicture, tis::Layout};

use crate::failure::{Failure, Outcome, print, tell};
use crate::options::{SensorOptions, TraceOptions, require_ending};

#[derive(clap::Args)]
#[command(mut_arg("trace", |trace| trace.help("An .osi trace, or a point cloud").value_name("FILE")))]
#[command(
    after_help = "A point cloud or a trace of SensorData is drawn as it is. A trace of SensorView or GroundTruth is simulated first."
)]
pub struct Plot {
    #[command(flatten)]
    input: TraceOptions,
    #[command(flatten)]
    sensor: SensorOptions,
    /// Which scan to draw, counted from 0
    #[arg(long, default_value_t = 0, value_name = "N")]
    frame: u64,
    /// How far the view from above reaches, in metres [default: enough for nearly all points]
    #[arg(long, value_name = "M")]
    extent: Option<f32>,
    /// The .png file to write [default: the trace's name, in the current folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// The points of one scan, and when it ended.
pub struct Shown {
    pub end_ns: Option<i64>,
    pub points: Vec<Point>,
}

impl Shown {
    pub fn decode(sensor_data: &[u8], config: &SensorConfig) -> Result<Self, prost::DecodeError> {
        let data = osi3::SensorData::decode(sensor_data)?;
        let end_ns = data.timestamp.and_then(|time| time.to_ns());
        Ok(Self { end_ns, points: points_of(&data, config.output.elevation_positive).collect() })
    }

    pub fn draw(
        &self,
        (source, config): (&str, &SensorConfig),
        extent_m: Option<f32>,
        path: &Path,
        inputs: &[PathBuf],
    ) -> Outcome {
        let time = self.end_ns.map_or(String::new(), |end_ns| format!(" at {} s", end_ns as f64 / 1e9));
        let (points, layout) = (&self.points[..], Layout::of(config)?);
        let title =
            &format!("{source}{time}: {} {}", points.len(), if layout.is_some() { "readings" } else { "points" });
        let out = BufWriter::new(create_file(path, inputs)?);
        let drawn = match &layout {
            Some(layout) => TisPicture { title, layout, points, extent_m }.write_png(out),
            None => ScanPicture { title, points, extent_m }.write_png(out),
        };
        Ok(drawn.in_file(path)?)
    }
}

impl Plot {
    pub fn execute(self) -> Outcome {
        let name = Path::new(self.input.trace.file_name().unwrap_or_default());
        let output = self.output.clone().unwrap_or_else(|| name.with_extension("png"));
        require_ending(&output, "png")?;
        if self.extent.is_some_and(|extent_m| !(0.01..=1e5).contains(&extent_m)) {
            return Err(Failure::Usage("--extent: must be from 0.01 to 100000".into()));
        }
        let config = self.sensor.load()?;
        let shown = match (!is_cloud(&self.input.trace)).then(|| self.input.kind()).transpose()? {
            None => self.stored(&config)?,
            Some(TraceKind::SensorData) => self.recorded(&config)?,
            Some(TraceKind::Input(kind)) => self.simulated(kind, config.clone())?,
        };
        shown.draw(
            (&name.to_string_lossy(), &config),
            self.extent,
            &output,
            &self.sensor.inputs(Some(&self.input.trace)),
        )?;
        print(format_args!("Wrote {}", output.display()))
    }

    fn too_short(&self, scans: u64) -> FileError {
        FileError::no_frame(&self.input.trace, scans, self.frame)
    }

    fn stored(&self, config: &SensorConfig) -> Outcome<Shown> {
        let mut cloud = Scans::open(&self.input.trace, config.output.elevation_positive)?.frame(self.frame)?;
        if let Some(centre_m) = cloud.far_centre_m() {
            tell("note", "the cloud is in map coordinates, so it is drawn as seen from its middle");
            cloud.move_into(&centre_m.into());
        }
        Ok(Shown { end_ns: None, points: cloud.points.iter().map(CloudPoint::to_point).collect() })
    }

    fn recorded(&self, config: &SensorConfig) -> Outcome<Shown> {
        let mut reader = TraceReader::open(&self.input.trace)?;
        let mut scans = 0;
        while let Some(frame) = reader.next_frame()? {
            if scans == self.frame {
                return Ok(Shown::decode(frame, config).in_file(&self.input.trace)?);
            }
            scans += 1;
        }
        Err(self.too_short(scans).into())
    }

    fn simulated(&self, kind: InputKind, config: SensorConfig) -> Outcome<Shown> {
        let (mut shown, mut scans) = (None, 0..);
        let summary = Replay { path: &self.input.trace, kind }.run(&mut Sensor::new(config)?, |event| {
            match event {
                Event::Scan(scan) if scans.next() == Some(self.frame) => {
                    shown = Some(Shown { end_ns: Some(scan.end_ns()), points: scan.returns().collect() });
                }
                Event::Warning(warning) => tell("warning", &warning),
                _ => {}
            }
            Ok(if shown.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(shown.ok_or_else(|| self.too_short(summary.scans))?)
    }
}
