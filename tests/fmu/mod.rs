//! The packed FMU, through the C functions of both versions of FMI.

use crate::common;
mod keeping;
mod notices;
mod packing;
mod plain;
mod rigs;
use crate::roads;
mod rollback;
mod sequences;
mod stepping;

use std::{ffi::CString, fs, sync::LazyLock};

use common::program::Folder;
use common::*;
use osiray::osi::{Message, osi3};
use osiray_fmi::Status;
use osiray_fmi::variables::{Port, Value};
use osiray_tools::fmu::{master::Fmu, master::Slave, master::SlaveState};
use osiray_tools::scenario::Street;

const SMALL: &str = "scan.azimuth.count=90 scan.elevation.count=8";

/// A spinning lidar with noise, whose scans depend on the inputs before them.
const SPINNING: &str = r#"{"scan": {"azimuth": {"count": 60}, "elevation": {"count": 8}}}"#;

fn pack(folder: &Folder, options: &str) -> Fmu {
    folder.run(&format!("pack {options} -o a.fmu")).ends(0, "");
    Fmu::load(&folder.path("a.fmu")).unwrap()
}

/// A small ideal sensor, for FMI 2 and for FMI 3.
fn both() -> [Fmu; 2] {
    static ARCHIVES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
        let (folder, settings) = (Folder::new(), SMALL.replace(' ', " --set "));
        [2, 3].map(|fmi| {
            folder.run(&format!("pack --fmi {fmi} --sensor ideal --set {settings} -o a.fmu")).ends(0, "");
            fs::read(folder.path("a.fmu")).unwrap()
        })
    });
    let folder = Folder::new();
    ARCHIVES.each_ref().map(|archive| {
        fs::write(folder.path("a.fmu"), archive).unwrap();
        Fmu::load(&folder.path("a.fmu")).unwrap()
    })
}

fn started_with<'a>(fmu: &'a Fmu, parameters: &[(&str, &str)]) -> Slave<'a> {
    let mut slave = fmu.instantiate().unwrap();
    parameters.iter().for_each(|(name, value)| assert_eq!(slave.set(name, text(value)), Status::Ok));
    assert_eq!(slave.initialise(), Status::Ok, "{:?}", slave.take_log());
    slave
}

/// One step of 50 ms down a street with traffic. Gives the output.
fn drive(slave: &mut Slave, step: i64) -> Vec<u8> {
    let view = Street::DEMO.sensor_view(step * 50_000_000).encode_to_vec();
    assert_eq!(slave.step(Port::SensorViewIn, &view, step as f64 / 20.0, 0.05), Status::Ok, "{:?}", slave.take_log());
    slave.output().to_vec()
}

fn state_of<'a>(slave: &Slave<'a>) -> SlaveState<'a> {
    let mut state = SlaveState::default();
    assert_eq!(slave.get_state(&mut state), Status::Ok);
    state
}

fn started(fmu: &Fmu) -> Slave<'_> {
    started_with(fmu, &[])
}

fn world(time_s: f64) -> osi3::GroundTruth {
    truth(time_s, vec![block(9, [20.5 + time_s, 0.0, 0.0], [1.0, 30.0, 30.0])])
}

fn step(slave: &mut Slave, time_s: f64) -> Status {
    let view = osi3::SensorView { global_ground_truth: Some(world(time_s)), ..Default::default() };
    slave.step(Port::SensorViewIn, &view.encode_to_vec(), time_s, 0.05)
}

fn flags(slave: &Slave) -> [bool; 2] {
    ["valid", "fresh"].map(|name| slave.get(name) == Value::Boolean(true))
}

fn text(text: &str) -> Value {
    Value::String(CString::new(text).unwrap())
}

#[track_caller]
fn assert_logged(slave: &Slave, status: Status, part: &str) {
    let log = slave.take_log();
    assert!(log.len() == 1 && log[0].0 == status && log[0].1.contains(part), "{log:?}");
}
