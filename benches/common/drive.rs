//! The packed FMU, driven down a street.

use std::process::Command;

use osiray::fmu::variables::{Port, Value};
use osiray::fmu::{Status, master::Fmu, master::Slave};
use osiray::{SensorConfig, osi::Message, scenario::Street};

/// Packs the FMU with the program, and loads it.
pub fn packed_fmu() -> Fmu {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("osiray.fmu");
    let packed = Command::new(env!("CARGO_BIN_EXE_osiray")).args(["pack", "-o"]).arg(&path).output().unwrap();
    assert!(packed.status.success());
    Fmu::load(&path).unwrap()
}

/// An instance of the FMU and its inputs, one for each scan, which are encoded beforehand and played in a loop.
pub struct Drive<'a> {
    pub slave: Slave<'a>,
    frames: Vec<Vec<u8>>,
    pub steps: usize,
    pub step_s: f64,
}

impl<'a> Drive<'a> {
    pub fn new(fmu: &'a Fmu, sensor: &str, street: Street) -> Self {
        let mut slave = fmu.instantiate().unwrap();
        slave.set("sensor", Value::String(std::ffi::CString::new(sensor).unwrap()));
        assert_eq!(slave.initialise(), Status::Ok, "{:?}", slave.take_log());
        let scan = SensorConfig::load(sensor).unwrap().scan;
        // The host stays in the middle half of the street.
        let frames = (-20..20).map(|step| street.sensor_view(step * scan.period_ns()).encode_to_vec()).collect();
        Self { slave, frames, steps: 0, step_s: scan.period_s() }
    }

    pub fn step(&mut self) {
        let (frame, time_s) = (&self.frames[self.steps % self.frames.len()], self.steps as f64 * self.step_s);
        assert_eq!(self.slave.step(Port::SensorViewIn, frame, time_s, self.step_s), Status::Ok);
        self.steps += 1;
    }

    /// Shows that the steps did the work.
    pub fn summary(&self) -> String {
        assert_eq!(self.slave.get("fresh"), Value::Boolean(true));
        let Value::Integer(count) = self.slave.get("count") else { unreachable!() };
        format!("{count} detections, {:.1} MB", (self.slave.output().len() + self.slave.table().len()) as f64 / 1e6)
    }
}
