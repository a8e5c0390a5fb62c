//! A sensor driven through the packed FMU or the Rust API, with inputs that are encoded beforehand and played in a loop.

#![allow(dead_code, reason = "each benchmark uses its own part")]

use std::ffi::{CString, OsStr};
use std::process::Command;

use osiray::osi::{InputKind, SensorDataBuffer};
use osiray::{Scan, Sensor, SensorConfig};
use osiray_fmi::Status;
use osiray_fmi::variables::{Port, Value};
use osiray_tools::fmu::{master::Fmu, master::Slave};

/// Runs the program, which must succeed.
pub fn osiray(arguments: &[&dyn AsRef<OsStr>]) {
    let ran =
        Command::new(env!("CARGO_BIN_EXE_osiray")).args(arguments.iter().map(|word| word.as_ref())).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
}

/// Packs the FMU with the program, and loads it.
pub fn packed_fmu(fmi: &str) -> Fmu {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("osiray.fmu");
    osiray(&[&"pack", &"--fmi", &fmi, &"-o", &path]);
    Fmu::load(&path).unwrap()
}

pub struct Drive<'a> {
    pub slave: Slave<'a>,
    frames: &'a [Vec<u8>],
    pub steps: usize,
    pub step_s: f64,
}

impl<'a> Drive<'a> {
    pub fn new(fmu: &'a Fmu, config: &SensorConfig, frames: &'a [Vec<u8>]) -> Self {
        let mut slave = fmu.instantiate().unwrap();
        slave.set("sensor", Value::String(CString::new(config.to_json()).unwrap()));
        assert_eq!(slave.initialise(), Status::Ok, "{:?}", slave.take_log());
        Self { slave, frames, steps: 0, step_s: config.scan.period_s() }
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

pub struct ApiDrive<'a> {
    pub sensor: Sensor,
    frames: std::iter::Cycle<std::slice::Iter<'a, Vec<u8>>>,
    buffer: SensorDataBuffer,
}

impl<'a> ApiDrive<'a> {
    pub fn new(config: &SensorConfig, frames: &'a [Vec<u8>]) -> Self {
        Self { sensor: Sensor::new(config.clone()).unwrap(), frames: frames.iter().cycle(), buffer: Default::default() }
    }

    pub fn scan(&mut self) -> Scan<'_> {
        self.sensor.feed(InputKind::SensorView, self.frames.next().unwrap(), 0).unwrap();
        self.sensor.newest_scan().unwrap()
    }

    pub fn step(&mut self) {
        let mut buffer = std::mem::take(&mut self.buffer);
        self.scan().encode(&mut buffer);
        self.buffer = buffer;
    }
}
