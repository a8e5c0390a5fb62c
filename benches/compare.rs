//! How long two scans of 130,000 points take to compare, and how much memory a long drive takes.

mod common;

use std::{hint::black_box, path::Path};

use common::{memory_mb, race_ms};
use osiray::files::clouds::{LoadedCloud, Scans};
use osiray::files::{Format, Output};
use osiray::osi::{InputKind, Message};
use osiray::{Sensor, SensorConfig};
use osiray_analysis::validate::Comparison;
use osiray_tools::scenario::Street;
use osiray_world::Pose;

const POINTS: usize = 130_000;

/// Writes scans of a street from a sensor with a few more beams than [`POINTS`].
fn write(path: &Path, street: Street, setting: &str, scans: i64) {
    let config = SensorConfig::load_with("generic-64", &["scan.azimuth.count=2200", setting]).unwrap();
    let mut sensor = Sensor::new(config).unwrap();
    let mut output = Output::new(path.to_str().unwrap(), Format::Pcd, "", Vec::new());
    for time_ns in (0..scans).map(|scan| scan * 100_000_000) {
        sensor.feed(InputKind::SensorView, &street.sensor_view(time_ns).encode_to_vec(), 0).unwrap();
        output.write(&mut sensor.next_scan().unwrap()).unwrap();
    }
    output.finish().unwrap();
}

fn open(path: &Path) -> Scans {
    Scans::open(path, Default::default()).unwrap()
}

fn compare(paths: [&Path; 2]) {
    let clouds: [LoadedCloud; 2] = paths.map(|path| open(path).frame(0).unwrap());
    assert!(clouds.iter().all(|cloud| cloud.points.len() >= POINTS), "{:?}", clouds.map(|cloud| cloud.points.len()));
    let mut comparison = Comparison::default();
    comparison.add(clouds.each_ref());
    black_box(comparison.report());
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let [real, alike, unlike, drive] =
        ["real", "alike", "unlike", "drive"].map(|name| folder.path().join(name).with_extension("pcd"));
    write(&real, Street::DEMO, "seed=0", 1);
    write(&alike, Street::DEMO, "seed=1", 1);
    write(&unlike, Street::BENCHMARK, "seed=1", 1);
    let [alike_ms, unlike_ms] = race_ms([&mut || compare([&real, &alike]), &mut || compare([&real, &unlike])]);
    let points = open(&real).frame(0).unwrap().points.len();
    println!("Two PCD files of about {points} points, read and compared:");
    println!("  {alike_ms:.0} ms for the same street, {unlike_ms:.0} ms for two different streets");

    // The file is read again and again while the poses go on, so that ever new ground is covered.
    write(&drive, Street::DEMO, "seed=0", 10);
    let (mut comparison, mut scans) = (Comparison::default(), 0);
    for goal in [10, 100, 300] {
        while scans < goal {
            let (mut real, mut simulated) = (open(&drive), open(&drive));
            while let Some((real, simulated)) = real.next_scan().unwrap().zip(simulated.next_scan().unwrap()) {
                scans += 1;
                comparison.add([
                    &LoadedCloud { pose: Some(Pose::translation(3.0 * f64::from(scans), 0.0, 0.0)), ..real },
                    &simulated,
                ]);
            }
        }
        println!("Peak memory after {scans} pairs of scans and {} m: {:.0} MB", 3 * scans, memory_mb("VmHWM"));
    }
}
