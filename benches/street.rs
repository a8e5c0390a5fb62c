//! A whole `fmi2DoStep` of the packed FMU beside Embree 4's rays alone. `OSIRAY_EMBREE` names Embree's library.

mod common;
#[path = "common/drive.rs"]
mod drive;
mod embree;

use std::process::Command;

use common::{memory_mb, race_ms};
use drive::{Drive, packed_fmu};
use osiray::fmu::master::Fmu;
use osiray::osi::{InputKind, Message};
use osiray::{Sensor, SensorConfig, scenario::Street};

const STEP_NS: i64 = 100_000_000;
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

fn main() {
    let fmu = packed_fmu();
    match std::env::args().nth(1).as_deref() {
        Some("soak") => soak(Drive::new(&fmu, SPINNING, DRIVING), 10_000),
        Some("soak-every-effect") => soak(Drive::new(&fmu, EVERY_EFFECT, FURNISHED), 400),
        _ => {
            println!("One thread, {:?}", osiray::trace::simd_levels()[0]);
            against_embree(&fmu, "box");
            against_embree(&fmu, "class");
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

fn against_embree(fmu: &Fmu, shapes: &str) {
    let config = SensorConfig::load_with("ideal", &[format!("world.shapes={shapes}")]).unwrap();
    let spinning = SensorConfig::load_with(&config.to_json(), &["scan.order=columns"]).unwrap();
    let mut standing = Drive::new(fmu, &config.to_json(), Street::BENCHMARK);
    let mut driving = Drive::new(fmu, &spinning.to_json(), DRIVING);

    let mut sensor = Sensor::new(config.clone()).unwrap();
    let frames = [0, STEP_NS].map(|time_ns| Street::BENCHMARK.sensor_view(time_ns).encode_to_vec());
    let mut frames = frames.iter().cycle();
    sensor.feed(InputKind::SensorView, frames.next().unwrap(), 0).unwrap();
    let scan = sensor.next_scan().unwrap();
    let (scene, points): (_, Vec<_>) = (scan.scene().clone(), scan.points().collect());
    let mut by_8 = embree::Caster::<8>::new(&scene, sensor.pattern().beams(), &config);
    let mut by_16 = embree::Caster::<16>::new(&scene, sensor.pattern().beams(), &config);
    let mut scan = || {
        sensor.feed(InputKind::SensorView, frames.next().unwrap(), 0).unwrap();
        assert!(sensor.next_scan().is_some());
    };

    let [by_8_ms, by_16_ms, scan_ms, standing_ms, driving_ms] =
        race_ms([&mut || by_8.cast(), &mut || by_16.cast(), &mut scan, &mut || standing.step(), &mut || {
            driving.step()
        }]);
    let agreement = 100.0 * by_8.agreement(&points, &config).min(by_16.agreement(&points, &config));
    let embree_ms = by_8_ms.min(by_16_ms);
    println!("world.shapes = {shapes}; Embree agrees within 1 mm on {agreement:.3} % of the beams");
    println!(
        "  Embree, rays alone        {embree_ms:6.2} ms  (packets of 8: {by_8_ms:.2} ms, of 16: {by_16_ms:.2} ms)"
    );
    println!("  step without encoding     {scan_ms:6.2} ms  {:.2} x Embree's speed", embree_ms / scan_ms);
    println!(
        "  whole step                {standing_ms:6.2} ms  {:.2} x Embree's speed  ({})",
        embree_ms / standing_ms,
        standing.summary()
    );
    println!(
        "  spinning at 30 m/s        {driving_ms:6.2} ms  {:.2} x the whole step's time",
        driving_ms / standing_ms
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
