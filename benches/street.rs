//! A whole `fmi2DoStep` of the packed FMU beside Embree 4's rays alone. `OSIRAY_EMBREE` names Embree's library.

mod common;
mod embree;

use std::process::Command;

use common::{memory_mb, race_ms};
use osiray::fmu::variables::{Port, Value};
use osiray::fmu::{Status, master::Fmu, master::Slave};
use osiray::osi::{InputKind, Message};
use osiray::{Sensor, SensorConfig, scenario::Street};

const STEP_NS: i64 = 100_000_000;
const BOXES: &str = r#"{"extends": "ideal", "world": {"shapes": "box"}}"#;
const SPINNING: &str = r#"{"extends": "ideal", "world": {"shapes": "box"}, "scan": {"order": "columns"}}"#;
const EVERY_EFFECT: &str = r#"{
    "extends": "generic-64",
    "scan": {"azimuth": {"count": 2048}, "elevation": {"fov_deg": 40, "center_deg": -5, "count": 128}},
    "lidar": {"returns": "dual", "quantisation": {"azimuth_deg": 0.01, "intensity_percent": 1}},
    "weather": {"rain_mm_h": 10, "visibility_m": 150},
    "world": {"host_blocks": true},
    "output": {"deskew": true}
}"#;
const DRIVING: Street = Street { speed_m_s: 30.0, ..Street::BENCHMARK };
const FURNISHED: Street = Street { is_furnished: true, ..DRIVING };

/// An instance of the FMU and its inputs, which are encoded beforehand and played in a loop.
struct Drive<'a> {
    slave: Slave<'a>,
    frames: Vec<Vec<u8>>,
    steps: usize,
}

impl<'a> Drive<'a> {
    fn new(fmu: &'a Fmu, sensor: &str, street: Street) -> Self {
        let mut slave = fmu.instantiate().unwrap();
        slave.set("sensor", Value::String(std::ffi::CString::new(sensor).unwrap()));
        assert_eq!(slave.initialise(), Status::Ok, "{:?}", slave.take_log());
        // The host stays in the middle half of the street.
        let frames = (-20..20).map(|step| street.sensor_view(step * STEP_NS).encode_to_vec()).collect();
        Self { slave, frames, steps: 0 }
    }

    fn step(&mut self) {
        let frame = &self.frames[self.steps % self.frames.len()];
        assert_eq!(self.slave.step(Port::SensorViewIn, frame, self.steps as f64 * 0.1, 0.1), Status::Ok);
        self.steps += 1;
    }

    /// Shows that the steps did the work.
    fn summary(&self) -> String {
        assert_eq!(self.slave.get("fresh"), Value::Boolean(true));
        let Value::Integer(count) = self.slave.get("count") else { unreachable!() };
        format!("{count} detections, {:.1} MB", self.slave.output().len() as f64 / 1e6)
    }
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("osiray.fmu");
    assert!(
        Command::new(env!("CARGO_BIN_EXE_osiray")).args(["pack", "-o"]).arg(&path).output().unwrap().status.success()
    );
    let fmu = Fmu::load(&path).unwrap();
    match std::env::args().nth(1).as_deref() {
        Some("soak") => soak(Drive::new(&fmu, SPINNING, DRIVING), 10_000),
        Some("soak-every-effect") => soak(Drive::new(&fmu, EVERY_EFFECT, FURNISHED), 400),
        _ => {
            println!("One thread, {:?}", osiray::trace::simd_levels()[0]);
            against_embree(&fmu);
            physical(&fmu);
            // Each in a process of its own, whose peak is then the FMU's.
            for case in ["soak", "soak-every-effect"] {
                println!("{case}");
                assert!(Command::new(std::env::current_exe().unwrap()).arg(case).status().unwrap().success());
            }
        }
    }
}

fn soak(mut drive: Drive, steps: usize) {
    for checkpoint in [100, steps] {
        (drive.steps..checkpoint).for_each(|_| drive.step());
        println!(
            "  after {checkpoint:>5} steps: {:.1} MB resident, peak {:.1} MB",
            memory_mb("VmRSS"),
            memory_mb("VmHWM")
        );
    }
}

fn against_embree(fmu: &Fmu) {
    let config = SensorConfig::load(BOXES).unwrap();
    let mut sensor = Sensor::new(config.clone()).unwrap();
    sensor.feed(InputKind::SensorView, &Street::BENCHMARK.sensor_view(0).encode_to_vec(), 0).unwrap();
    let scan = sensor.next_scan().unwrap();
    let (scene, points): (_, Vec<_>) = (scan.scene().clone(), scan.points().collect());
    let mut by_8 = embree::Caster::<8>::new(&scene, sensor.pattern().beams(), &config);
    let mut by_16 = embree::Caster::<16>::new(&scene, sensor.pattern().beams(), &config);
    let (mut standing, mut driving) = (Drive::new(fmu, BOXES, Street::BENCHMARK), Drive::new(fmu, SPINNING, DRIVING));
    let [by_8_ms, by_16_ms, standing_ms, driving_ms] =
        race_ms([&mut || by_8.cast(), &mut || by_16.cast(), &mut || standing.step(), &mut || driving.step()]);
    let agreement = by_8.agreement(&points, &config).min(by_16.agreement(&points, &config));
    let embree_ms = by_8_ms.min(by_16_ms);
    println!("Embree agrees within 1 mm on {:.3} % of the beams", 100.0 * agreement);
    println!(
        "Embree, rays alone          {embree_ms:6.2} ms  (packets of 8: {by_8_ms:.2} ms, of 16: {by_16_ms:.2} ms)"
    );
    println!(
        "whole step, standing        {standing_ms:6.2} ms  {:.2} x Embree's time  ({})",
        standing_ms / embree_ms,
        standing.summary()
    );
    println!(
        "whole step, spinning 30 m/s {driving_ms:6.2} ms  {:.2} x the standing    ({})",
        driving_ms / standing_ms,
        driving.summary()
    );
}

fn physical(fmu: &Fmu) {
    for (name, sensor, street) in [
        ("every effect", EVERY_EFFECT, DRIVING),
        ("every effect, furnished", EVERY_EFFECT, FURNISHED),
        ("generic-64, furnished", "generic-64", FURNISHED),
    ] {
        let mut drive = Drive::new(fmu, sensor, street);
        let [step_ms] = race_ms([&mut || drive.step()]);
        println!("{name:27} {step_ms:6.2} ms  {:.1} x real time  ({})", 100.0 / step_ms, drive.summary());
    }
}
