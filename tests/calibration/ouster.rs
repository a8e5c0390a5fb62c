//! The mode, the window and the unused channels in Ouster's metadata.

use std::{fs, io::Cursor};

use osiray::{Sensor, SensorConfig};
use osiray_models::scan::Pattern;
use rand::{Rng, SeedableRng, rngs::SmallRng};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use super::{AHEAD, assert_beams, degrees, from_content};
use crate::common::{self, assert_near};

/// Two channels, and the members of `more`.
fn metadata(more: Value) -> TempDir {
    let (folder, mut file) = (tempdir().unwrap(), more);
    (file["beam_altitude_angles"], file["beam_azimuth_angles"]) = (json!([5, -5]), json!([0, 0]));
    fs::write(folder.path().join("unit.json"), file.to_string()).unwrap();
    folder
}

fn load(folder: &TempDir, sensor: &str, assignments: &str) -> Result<SensorConfig, String> {
    let file = format!("scan.calibration={}", folder.path().join("unit.json").display());
    let assignments = Vec::from_iter(assignments.split_whitespace().chain([&file[..]]));
    SensorConfig::load_with(sensor, &assignments).map_err(|error| error.to_string())
}

fn columns_and_rate(config: &SensorConfig) -> (usize, f64) {
    assert_eq!(SensorConfig::load(&config.to_json()).unwrap().scan, config.scan);
    (Pattern::new(&config.scan).unwrap().beams().len() / 2, config.scan.rate_hz)
}

#[test]
fn the_mode_sets_columns_and_rate_in_every_form_of_the_metadata() {
    let unknown = "error: Command not recognized.";
    for (file, expected) in [
        (json!({"lidar_mode": "2048x10"}), (2048, 10.0)),
        (json!({"config_params": {"lidar_mode": "512x20"}, "lidar_data_format": unknown}), (512, 20.0)),
        (json!({"lidar_data_format": {"columns_per_frame": 4096, "fps": 5}}), (4096, 5.0)),
        (json!({"lidar_mode": "UNKNOWN", "data_format": {"columns_per_frame": 512, "fps": 0}}), (512, 10.0)),
        (json!({"config_params": {"lidar_mode": "512x10", "azimuth_window": [0, 36_000]}}), (512, 10.0)),
        (json!({"config_params": {"lidar_mode": "512x10", "azimuth_window": [0, 360_000]}}), (512, 10.0)),
        (json!({"lidar_mode": null}), (1024, 10.0)),
    ] {
        let folder = metadata(file.clone());
        let config = load(&folder, "ouster-os1", "").unwrap();
        assert_eq!((columns_and_rate(&config), config.warnings.len()), (expected, 0), "{file}");
    }
    let edited =
        json!({"lidar_mode": "2048x10", "data_format": {"columns_per_frame": 1024, "column_window": [0, 511]}});
    let folder = metadata(edited);
    let config = load(&folder, "ouster-os1", "").unwrap();
    assert_eq!(columns_and_rate(&config), (1024, 10.0));
    assert!(config.warnings[0].contains("columns_per_frame 1024"));
}

#[test]
fn what_the_user_typed_wins_over_the_file_and_a_preset_does_not() {
    let folder = metadata(json!({"lidar_mode": "512x20", "data_format": {"column_window": [0, 127]}}));
    let base = folder.path().join("base.json");
    fs::write(&base, r#"{"extends": "ouster-os1", "scan": {"rate_hz": 10}}"#).unwrap();
    for (sensor, assignments, expected) in [
        ("ouster-os1", "", (128, 20.0)),
        ("hesai-at128", "", (128, 20.0)),
        ("ouster-os1", "scan.rate_hz=10", (128, 10.0)),
        (&json!({"extends": base}).to_string(), "", (128, 10.0)),
        ("ouster-os1", "scan.azimuth.count=1024", (256, 20.0)),
        ("ouster-os1", "scan.window=null", (512, 20.0)),
        ("ouster-os1", "scan.window.fov_deg=180", (256, 20.0)),
        ("ouster-os1", "scan.azimuth.fov_deg=60 scan.azimuth.count=7", (7, 20.0)),
    ] {
        assert_eq!(columns_and_rate(&load(&folder, sensor, assignments).unwrap()), expected, "{sensor} {assignments}");
    }
}

#[test]
fn a_window_keeps_the_directions_and_times_that_its_columns_have_in_a_whole_turn() {
    let mut random = SmallRng::seed_from_u64(1);
    for case in 0..40 {
        let columns: usize = [512, 1024, 2048][case % 3];
        let ends = [[0, 255], [370, 85], [9, 9], [10, 9]].get(case).copied();
        let [first, last] = ends.unwrap_or_else(|| [0; 2].map(|_| random.random_range(0..columns)));
        let format = json!({"columns_per_frame": columns, "column_window": [first, last]});
        let section = ["data_format", "lidar_data_format"][case % 2];
        let folder = metadata(json!({"lidar_mode": format!("{columns}x10"), section: format}));
        let pattern = Pattern::new(&load(&folder, "ouster-os1", "").unwrap().scan).unwrap();

        let fires = |&at: &usize| if first <= last { first <= at && at <= last } else { first <= at || at <= last };
        let expected = Vec::from_iter((0..columns).filter(fires));
        assert_eq!(pattern.beams().len(), 2 * expected.len(), "{first} to {last} of {columns}");
        for (beams, column) in pattern.beams().chunks(2).zip(expected) {
            assert_near(degrees(&beams[0])[0], 180.0 - 360.0 * column as f64 / columns as f64, 1e-9);
            assert_near(beams[1].time_s, 0.1 * (column + 1) as f64 / columns as f64 - 0.1, 1e-12);
        }
    }
}

#[test]
fn a_window_counts_from_the_x_axis_of_the_lidars_frame() {
    let turned_left = [0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1, 36, 0, 0, 0, 1];
    for (file, expected_deg) in [
        (json!({"lidar_to_sensor_transform": turned_left, "data_format": {"column_window": [0, 1]}}), [90.0, 45.0]),
        (json!({"config_params": {"azimuth_window": [170_000, 230_000]}}), [45.0, 0.0]),
        (json!({"config_params": {"azimuth_window": [35_000, 5000]}}), [180.0, -135.0]),
    ] {
        let mut file = file;
        file["lidar_mode"] = "8x10".into();
        let folder = metadata(file);
        let pattern = Pattern::new(&load(&folder, "ouster-os1", "").unwrap().scan).unwrap();
        assert_beams(&pattern, expected_deg.map(|deg| [[deg, 5.0], [deg, -5.0]]).as_flattened());
    }
}

#[test]
fn the_clock_and_a_packed_sensor_follow_the_mode() {
    let folder = metadata(json!({"lidar_mode": "512x20", "data_format": {"column_window": [192, 319]}}));
    let (mut bytes, unpacked) = (Cursor::new(Vec::new()), tempdir().unwrap());
    let package = osiray_tools::fmu::Package::from(load(&folder, "ouster-os1", "").unwrap());
    assert!(package.model_description().contains("stepSize=\"0.05\""));
    package.write(&mut bytes, &[]).unwrap();
    drop(folder);
    zip::ZipArchive::new(bytes).unwrap().extract(unpacked.path()).unwrap();

    let config = SensorConfig::load(unpacked.path().join("resources/sensor.json").to_str().unwrap()).unwrap();
    let (mut sensor, mut scans) = (Sensor::new(config).unwrap(), 0);
    for time_s in [0.0, 0.1, 0.2] {
        common::feed(&mut sensor, &common::truth(time_s, Vec::new()));
        scans += std::iter::from_fn(|| sensor.next_scan().map(|_| ())).count();
    }
    assert_eq!((scans, sensor.pattern().beams().len()), (5, 256));
    assert_near(sensor.pattern().half_angles_rad()[0].to_degrees(), 45.0, 1e-9);
}

#[test]
fn a_mode_that_makes_no_sense_is_refused() {
    for (file, cause) in [
        (json!({"lidar_mode": "fast"}), "such as \"1024x10\""),
        (json!({"lidar_mode": "0x10"}), "columns must be from 1"),
        (json!({"lidar_mode": "1024x0"}), "rate must be from 0.1"),
        (json!({"data_format": {"columns_per_frame": "many"}}), "whole number"),
        (json!({"data_format": {"column_window": [0, 9]}}), "needs lidar_mode"),
        (json!({"lidar_mode": "512x10", "data_format": {"column_window": [0, 512]}}), "from 0 to 511"),
        (json!({"lidar_mode": "512x10", "data_format": {"column_window": [7]}}), "two numbers"),
    ] {
        let error = load(&metadata(file), "ouster-os1", "").unwrap_err();
        assert!(
            error.starts_with("scan.calibration") && error.contains("unit.json") && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn unused_channels_do_not_fire() {
    let read = |altitudes: &[i32], azimuths: &[i32], model: &str| {
        let beams = json!({"beam_altitude_angles": altitudes, "beam_azimuth_angles": azimuths});
        from_content(
            "a.json",
            json!({"beam_intrinsics": beams, "sensor_info": {"prod_line": model}}).to_string(),
            AHEAD,
        )
    };
    let zeros = read(&[0, 0, 0, 5, 0, 0, 0, -5], &[0, 0, 0, -3, 0, 0, 0, -3], "OS-1-16-A0");
    assert_beams(&zeros.unwrap(), &[[3.0, 5.0], [3.0, -5.0]]);
    assert_beams(&read(&[5, 0, -5], &[0; 3], "").unwrap(), &[[0.0, 5.0], [0.0, 0.0], [0.0, -5.0]]);
    assert!(read(&[0; 4], &[0; 4], "").unwrap_err().to_string().contains("no channel is in use"));
    for (model, first, step) in [("OS-1-16-A0", 3, 4), ("OS-1-32-A02", 1, 2), ("OS-1-64", 0, 1)] {
        let all = Vec::from_iter((0..64).map(|channel| 32 - channel));
        let used = Vec::from_iter(all[first..].iter().step_by(step).map(|&deg| [-1.0, deg.into()]));
        assert_beams(&read(&all, &[1; 64], model).unwrap(), &used);
    }
}
