//! The sensor file: merging, precedence and refusals.

use std::fs;

use osiray::config::{ConfigError, preset_names};
use osiray::{Sensor, SensorConfig};

fn refusal(sensor: &str, assignments: &[&str]) -> String {
    SensorConfig::load_with(sensor, assignments)
        .and_then(|config| Sensor::new(config).map(drop))
        .unwrap_err()
        .to_string()
}

#[test]
fn assignments_win_over_the_file_and_the_file_over_what_it_extends() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("base")).unwrap();
    fs::write(
        folder.path().join("base/a.json"),
        r#"{"extends": "ideal", "seed": 1, "id": 1, "scan": {"azimuth": {"count": 9}}}"#,
    )
    .unwrap();
    fs::write(folder.path().join("b.json"), "\u{feff}{\"extends\": \"base/a.json\",\r\n \"seed\": 2, \"id\": 2}\r\n")
        .unwrap();
    let config = SensorConfig::load_with(folder.path().join("b.json").to_str().unwrap(), &["id=3"]).unwrap();
    assert_eq!((config.id, config.seed), (Some(3), 2));
    assert_eq!((config.scan.azimuth.count, config.scan.azimuth.fov_deg, config.scan.elevation.count), (9, 360.0, 128));
}

#[test]
fn effective_settings_load_to_the_same_sensor() {
    for name in preset_names() {
        let config = SensorConfig::load(name).unwrap();
        assert_eq!(SensorConfig::load(&config.to_json()).unwrap(), config, "{name}");
    }
}

#[test]
fn a_refusal_names_the_key_and_the_reason() {
    for (assignment, expected) in [
        ("scan.rate=5", "scan.rate: unknown key; did you mean \"rate_hz\"?"),
        ("Mounting.x_m=1", "did you mean \"mounting\"?"),
        ("scan.rate_hz=0", "scan.rate_hz: must be from 0.1 to 100000, not 0"),
        ("scan.rate_hz=fast", "scan.rate_hz: invalid type: string \"fast\", expected a number"),
        ("scan.order=spiral", "scan.order: unknown value `spiral`, expected one of `matrix`"),
        ("scan.azimuth.count=-1", "scan.azimuth.count: invalid value: integer `-1`, expected a whole number from 0"),
        ("scan.azimuth.count=4000000", "the limit is 8388608"),
        ("scan.grid=cartesian", "scan.azimuth.fov_deg: a cartesian grid covers less than 180 degrees"),
        ("range.min_m=300", "range.min_m: must be less than range.max_m (200)"),
        ("mounting.pitch_deg=1e9", "mounting.pitch_deg: must be from -360 to 360"),
        ("weather.visibility_m=0", "weather.visibility_m: must be from 1"),
        ("lidar.sub_rays=5", "lidar.sub_rays: must be one of [1, 7, 19, 37]"),
        ("rate_hz=5", "did you mean \"scan.rate_hz\"?"),
        ("weather=null", "weather: invalid type: null, expected an object"),
        ("seed", "seed: expected KEY=VALUE"),
    ] {
        let found = refusal("ideal", &[assignment]);
        assert!(found.contains(expected), "{found}");
    }
}

#[test]
fn a_sensor_that_cannot_be_read_says_why() {
    assert!(refusal("idael", &[]).contains("the nearest preset is \"ideal\""));
    assert!(refusal("nowhere/s.json", &[]).contains("cannot read the sensor file nowhere/s.json"));
    assert!(refusal("{\"seed\": 1,\n}", &[]).contains("trailing comma at line 2"));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("loop.json");
    fs::write(&path, r#"{"extends": "loop.json"}"#).unwrap();
    assert!(
        matches!(SensorConfig::load(path.to_str().unwrap()), Err(ConfigError::Setting { key, .. }) if key == "extends")
    );
}

#[test]
fn the_manuals_example_is_a_sensor() {
    let example = include_str!("../docs/sensor-file.md").split("```").nth(1).unwrap().trim_start_matches("json");
    assert_eq!(SensorConfig::load(example).unwrap().id, Some(7));
}

#[test]
fn a_typed_setting_that_an_inherited_one_disables_draws_a_warning() {
    let warnings = |preset: &str, assignment: &str| {
        Sensor::new(SensorConfig::load_with(preset, &[assignment]).unwrap()).unwrap().take_warnings().concat()
    };
    assert_eq!(
        warnings("ideal", "beam.azimuth_width_deg=2"),
        "beam.azimuth_width_deg has no effect while beam.shape is \"pencil\""
    );
    assert!(warnings("ideal", "beam.shape=cone").contains("beam.azimuth_width_deg is 0"));
    assert!(warnings("velodyne-vlp16", "scan.elevation.count=4").contains("scan.channels"));
    assert!(warnings("livox-mid40", "scan.azimuth.fov_deg=10").contains("scan.rosette"));
    assert_eq!(
        warnings("generic-64", "beam.shape=pencil") + &warnings("velodyne-vlp16", "scan.azimuth.count=64.0"),
        ""
    );
}
