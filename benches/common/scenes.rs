//! The worlds that the benchmarks scan.

#![allow(dead_code, reason = "each benchmark uses its own part")]

use std::f64::consts::TAU;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use osiray::SensorConfig;
use osiray::osi::{Message, osi3};
use osiray_tools::scenario::Street;
use rand::{Rng, SeedableRng, rngs::SmallRng};

pub const DRIVING: Street = Street { speed_m_s: 30.0, ..Street::BENCHMARK };
pub const FURNISHED: Street = Street { is_furnished: true, ..DRIVING };

pub const EVERY_EFFECT: &str = r#"{
    "extends": "generic-64",
    "scan": {"azimuth": {"count": 2048}, "elevation": {"fov_deg": 40, "center_deg": -5, "count": 128}},
    "lidar": {"returns": "dual", "quantisation": {"azimuth_deg": 0.01, "intensity_percent": 1}},
    "weather": {"rain_mm_h": 10, "visibility_m": 150},
    "world": {"host_blocks": true},
    "output": {"deskew": true}
}"#;

/// A preset or inline JSON, with some settings changed.
pub fn sensor(source: &str, assignments: &[&str]) -> SensorConfig {
    SensorConfig::load_with(source, &Vec::from_iter(assignments.iter().map(|text| text.to_string()))).unwrap()
}

/// Other people's meshes and traces.
pub fn data(path: &str) -> PathBuf {
    let folder = std::env::var_os("OSIRAY_TEST_DATA").expect("OSIRAY_TEST_DATA names the folder of outside data");
    std::path::absolute(Path::new(&folder).join(path)).unwrap()
}

/// Forty encoded SensorViews, one for each scan, in which the host stays in the middle half of the street.
pub fn frames(street: Street, config: &SensorConfig, change: impl Fn(&mut osi3::GroundTruth)) -> Vec<Vec<u8>> {
    let frame = |step: i64| {
        let mut view = street.sensor_view(step * config.scan.period_ns());
        change(view.global_ground_truth.as_mut().unwrap());
        view.encode_to_vec()
    };
    (-20..20).map(frame).collect()
}

/// Makes every vehicle OpenMATERIAL's example, of 50,760 triangles.
pub fn with_real_cars(truth: &mut osi3::GroundTruth) {
    let path = data("meshes/openmaterial/vehicle_example/vehicle_example.xoma");
    assert!(path.exists(), "{} is missing", path.display());
    truth.moving_object.iter_mut().for_each(|car| car.model_reference = Some(path.to_string_lossy().into()));
}

/// Leaves the host alone in a model of the world.
pub fn inside(model: &Path) -> impl Fn(&mut osi3::GroundTruth) {
    |truth| {
        truth.moving_object.truncate(1);
        truth.stationary_object.clear();
        truth.model_reference = Some(model.to_string_lossy().into());
    }
}

/// Writes an OBJ file of 2 million triangles, like a street from photogrammetry: a rough road of 400 x 24 m, two
/// rough facades 15 m high, and 100 trees of 4,000 leaves.
pub fn write_scanned_street(path: &Path) {
    let (mut out, mut random) = (BufWriter::new(File::create(path).unwrap()), SmallRng::seed_from_u64(1));
    let mut vertex = |out: &mut BufWriter<File>, [x, y, z]: [f64; 3], roughness_m: f64| {
        let [x, y, z] = [x, y, z].map(|at_m| at_m + roughness_m * random.random_range(-1.0..1.0));
        writeln!(out, "v {x:.4} {y:.4} {z:.4}").unwrap();
    };
    let (columns, mut first) = (2500, 1);
    for (rows, side) in [(150, 0.0), (85, 1.0), (85, -1.0)] {
        for (column, row) in (0..=columns).flat_map(|column| (0..=rows).map(move |row| (column, row))) {
            let (x_m, share) =
                (400.0 * f64::from(column) / f64::from(columns) - 200.0, f64::from(row) / f64::from(rows));
            let relief_m = 0.3 * (x_m * TAU / 3.0).sin() * (share * 5.0 * TAU).sin();
            let at_m = match side {
                0.0 => [x_m, 24.0 * share - 12.0, 0.0],
                _ => [x_m, side * (11.5 + relief_m), 15.0 * share],
            };
            vertex(&mut out, at_m, 0.01);
            if column > 0 && row > 0 {
                writeln!(out, "f {} {} {} {}", first - rows - 2, first - 1, first, first - rows - 1).unwrap();
            }
            first += 1;
        }
    }
    let mut random = SmallRng::seed_from_u64(2);
    for tree in (0..100).flat_map(|tree| std::iter::repeat_n(tree, 4000)) {
        let middle_m = [f64::from(tree / 2) * 8.0 - 196.0, if tree % 2 == 0 { -8.5 } else { 8.5 }, 4.5];
        let leaf_m = middle_m.map(|at_m| at_m + random.random_range(-1.0..1.0) + random.random_range(-1.0..1.0));
        (0..3).for_each(|_| vertex(&mut out, leaf_m, 0.1));
        writeln!(out, "f -3 -2 -1").unwrap();
    }
    out.flush().unwrap();
}
