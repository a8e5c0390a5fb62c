//! Drift and noise.

use osiray_models::tis::Signal::{self, *};

use super::*;
use crate::common::target::{mean_and_deviation, phi};
use crate::common::{assert_near, block, truth};

/// 2,500 beams along one line, as pencils and as cones of 2 degrees.
const MANY: &str = "scan.azimuth.count=50 scan.elevation.count=50";
const SHAPES: [&str; 2] = [
    "scan.azimuth.fov_deg=0 scan.elevation.fov_deg=0",
    "scan.azimuth.fov_deg=2 scan.elevation.fov_deg=2 beam.shape=cone beam.azimuth_width_deg=2",
];

fn values(readings: &[Reading], signal: Signal) -> impl Iterator<Item = f64> + Clone {
    readings.iter().map(move |reading| f64::from(reading[signal]))
}

/// Within four standard errors.
#[track_caller]
fn assert_normal(values: impl Iterator<Item = f64> + Clone, mean: f64, deviation: f64) {
    let (count, found) = (values.clone().count() as f64, mean_and_deviation(values.clone()));
    assert_near(found.0, mean, 4.0 * deviation / count.sqrt());
    assert_near(found.1, deviation, 4.0 * deviation / (2.0 * count).sqrt());
    let within_one = values.filter(|value| (value - mean).abs() < deviation).count() as f64 / count;
    assert_near(within_one, 0.6827, 4.0 * (0.22 / count).sqrt());
}

#[test]
fn drift_is_alike_across_a_scan_and_noise_is_not() {
    let sizes = r#"{"range_m":0.3,"azimuth_deg":0.5,"elevation_deg":0.2}"#;
    let truths = [(Range, 40.0, 0.3), (Azimuth, 0.0, 0.5), (Elevation, 0.0, 0.2)];
    let speck = |time_s: f64| truth(time_s, vec![block(2, [40.0005, 0.0, 1.0], [0.001; 3])]);
    let three = format!("{CONE} scan.azimuth.count=3 scan.azimuth.fov_deg=22");
    let (mut drifting, mut noisy) =
        (tis(&format!("{three} tis.drift.gaussian={sizes}")), tis(&format!("{three} tis.noise.additive={sizes}")));
    let [drifted, disturbed] = [&mut drifting, &mut noisy]
        .map(|sensor| (0..600).map(|step| scan(sensor, &speck(f64::from(step) * 0.05))).collect::<Vec<_>>());
    for (signal, truth, deviation) in truths {
        assert!(drifted.iter().all(|scan| scan.len() == 3 && mean_and_deviation(values(scan, signal)).1 < 1e-4));
        assert_normal(drifted.iter().map(|scan| f64::from(scan[0][signal])), truth, deviation);
        let of_beam =
            |scan: &[Reading], id: u32| f64::from(scan.iter().find(|reading| reading.beam_id == id).unwrap()[signal]);
        assert_normal(disturbed.iter().map(|scan| of_beam(scan, 1)), truth, deviation);
        assert_normal(disturbed.iter().map(|scan| of_beam(scan, 1) - of_beam(scan, 2)), 0.0, deviation * 2_f64.sqrt());
    }
    assert_normal(
        disturbed.iter().flatten().map(|r| f64::from(r[Azimuth] / 0.5 + r[Elevation] / 0.2)),
        0.0,
        2_f64.sqrt(),
    );
}

#[test]
fn one_directional_drift_grows_from_the_first_scan_and_changes_what_is_hit() {
    let blocks = || vec![plate(2, 20.0, [-1.0, 0.5], 9.0), plate(3, 30.0, [0.0, 9.0], 9.0)];
    let mut sensor = tis(r#"tis.drift.per_s={"azimuth_deg":2,"elevation_deg":1,"range_m":-0.5}"#);
    for (age_s, id, x_m) in [(0.0, 2, 20.0), (0.5, 2, 20.0), (1.0, 3, 30.0_f64)] {
        let reading = scan(&mut sensor, &truth(100.0 + age_s, blocks()))[0];
        assert_eq!((reading.target_id, reading[Azimuth], reading[Elevation]), (id, 0.0, 0.0));
        assert_near(
            reading[Range],
            x_m / (2.0 * age_s).to_radians().cos() / age_s.to_radians().cos() - 0.5 * age_s,
            1e-4,
        );
        assert_near(reading[Alpha].abs(), 180.0 - 2.0 * age_s, 1e-3);
        assert_near(reading[Beta], -age_s, 1e-3);
    }
    // A range that reads short lets the sensor see past its limit.
    for shape in ["", CONE] {
        let mut sensor = tis(&format!("{shape} range.max_m=20 tis.drift.per_s.range_m=-10"));
        assert_eq!(
            [0.0, 0.45, 0.55].map(|time_s| scan(&mut sensor, &truth(time_s, vec![wall(25.0)])).len()),
            [0, 0, 1]
        );
    }
}

#[test]
fn outgoing_noise_changes_the_object_that_is_hit_and_return_noise_does_not() {
    // The nearer plate begins 1.5 degrees to the left, which is 0.5 degrees outside the cones.
    let blocks = || vec![plate(2, 20.0, [20.0 * 1.5_f64.to_radians().tan(), 20.0], 20.0), wall(40.0)];
    for (shape, gap_deg) in SHAPES.into_iter().zip([1.5, 0.5]) {
        for share in [0.0, 0.5, 1.0] {
            let noise = format!("tis.noise.additive.azimuth_deg=1 tis.noise.outgoing_percent={}", 100.0 * share);
            let readings = shoot(&format!("{MANY} {shape} {noise}"), blocks());
            assert_eq!(readings.len(), 2500);
            let (astray, expected) =
                (ids(&readings).iter().filter(|&&id| id == 2).count() as f64 / 2500.0, phi(-gap_deg / share));
            assert_near(astray, expected, 4.0 * (expected / 2500.0).sqrt());
            // Alpha tells where the point really is.
            let error_deg =
                |reading: &Reading| f64::from(reading[Azimuth]) - (f64::from(reading[Alpha]).rem_euclid(360.0) - 180.0);
            assert_normal(readings.iter().map(error_deg), 0.0, 1.0);
        }
    }
}

#[test]
fn outgoing_range_noise_moves_targets_across_the_limit() {
    for shape in SHAPES {
        let seen = |percent: u32| {
            let noise = format!("range.max_m=40 tis.noise.additive.range_m=2 tis.noise.outgoing_percent={percent}");
            shoot(&format!("{MANY} {shape} {noise}"), vec![wall(42.0)]).len() as f64 / 2500.0
        };
        assert_eq!(seen(0), 0.0);
        assert_near(seen(100), phi(-1.0), 0.03);
    }
}

#[test]
fn multiplicative_noise_grows_with_the_reading() {
    let noise = r#"tis.noise.multiplicative={"range_percent":2,"azimuth_percent":1,"elevation_percent":3}"#;
    for (x_m, azimuth_deg, elevation_deg) in [(10.0, 30.0, -20.0), (100.0_f64, -10.0_f64, 5.0_f64)] {
        let aim = format!("scan.azimuth.center_deg={azimuth_deg} scan.elevation.center_deg={elevation_deg}");
        let readings = shoot(&format!("{MANY} {} {aim} {noise}", SHAPES[0]), vec![wall(x_m)]);
        let range_m = x_m / azimuth_deg.to_radians().cos() / elevation_deg.to_radians().cos();
        assert_normal(values(&readings, Range), range_m, 0.02 * range_m);
        assert_normal(values(&readings, Azimuth), azimuth_deg, 0.01 * azimuth_deg.abs());
        assert_normal(values(&readings, Elevation), elevation_deg, 0.03 * elevation_deg.abs());
    }
}

#[test]
fn the_seed_and_the_sensors_id_pick_the_noise() {
    let range_m =
        |assignments: &str| shoot(&format!("tis.noise.additive.range_m=1 {assignments}"), vec![wall(20.0)])[0][Range];
    let [plain, again, seeded, other] = ["", "", "seed=1", "id=1"].map(range_m);
    assert!(plain == again && plain != seeded && plain != other && seeded != other);
}
