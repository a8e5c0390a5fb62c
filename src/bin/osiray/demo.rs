//! `osiray demo`.

use std::{io::Cursor, path::PathBuf, time::Duration, time::Instant};

use osiray::files::{Draft, FileError, InFile, write_frame};
use osiray::osi::Message;
use osiray_config::SensorKind;
use osiray_fmi::Status;
use osiray_fmi::variables::{Port, Value};
use osiray_tools::fmu::master::Fmu;
use osiray_tools::scenario::Street;

use crate::failure::{Outcome, print, tell};
use crate::options::SensorOptions;
use crate::{pack::archive, plot::Shown};

const STEPS: i64 = 10;

#[derive(clap::Args)]
pub struct Demo {
    #[command(flatten)]
    sensor: SensorOptions,
    /// The folder to write into
    #[arg(short, long, default_value = "osiray-demo", value_name = "FOLDER")]
    output: PathBuf,
}

impl Demo {
    pub fn execute(self) -> Outcome {
        let (config, inputs) = (self.sensor.load()?, self.sensor.inputs(None));
        let [fmu_path, street_path, scans_path, picture_path] =
            ["osiray.fmu", "street.osi", "scans.osi", "scan.png"].map(|name| self.output.join(name));
        let archive = archive(config.clone().into(), &fmu_path)?;
        let packed = Draft::of(&archive, &fmu_path, &inputs)?;
        let fmu = Fmu::unpack(Cursor::new(archive)).in_file(&fmu_path)?;
        let mut slave = fmu.instantiate().in_file(&fmu_path)?;
        let (mut street, mut scans) = (Draft::create(&street_path, &inputs)?, Draft::create(&scans_path, &inputs)?);

        let step_ns = config.scan.period_ns().min(1_000_000_000);
        let (mut status, mut spent, mut count) = (slave.initialise(), Duration::ZERO, 0);
        for time_ns in (0..STEPS).map(|step| config.scan.offset_ns() + step * step_ns) {
            let view = Street::DEMO.sensor_view(time_ns).encode_to_vec();
            write_frame(&mut street, &view).in_file(&street_path)?;
            let start = Instant::now();
            status = status.max(slave.step(Port::SensorViewIn, &view, time_ns as f64 / 1e9, step_ns as f64 / 1e9));
            spent += start.elapsed();
            for (level, message) in slave.take_log() {
                match level {
                    Status::Warning => tell("warning", &message),
                    _ => return Err(FileError::new(&fmu_path, message).into()),
                }
            }
            if slave.get("fresh") == Value::Boolean(true) {
                write_frame(&mut scans, slave.output()).in_file(&scans_path)?;
                count += 1;
            }
        }
        if status.max(slave.terminate()) > Status::Warning {
            return Err(FileError::new(&fmu_path, "the FMU failed and gave no reason").into());
        }

        let shown = Shown::decode(slave.output(), &config).in_file(&fmu_path)?;
        let extent_m = matches!(config.kind(), SensorKind::Lidar(_)).then_some(40.0);
        let picture = shown.draw((self.sensor.name(), &config), extent_m, &picture_path, &inputs)?;
        [packed, street, scans, picture].into_iter().try_for_each(Draft::publish)?;
        let step_ms = spent.as_secs_f64() * 1e3 / STEPS as f64;
        print(format_args!(
            "Drove the FMU down a street: {count} scans, {} points in the last, {step_ms:.1} ms a step.",
            shown.points.len()
        ))?;
        let files = [
            (fmu_path, "the FMU"),
            (street_path, "its input, SensorView"),
            (scans_path, "its output, SensorData"),
            (picture_path, "the last scan"),
        ];
        files.iter().try_for_each(|(path, content)| print(format_args!("  {:32} {content}", path.display())))
    }
}
