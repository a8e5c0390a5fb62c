//! The rig file.

use std::fs;

use osiray::{SensorConfig, config::json_schema};

use super::*;

#[test]
fn a_sensor_is_a_preset_a_path_from_the_rig_file_or_an_object() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("parts")).unwrap();
    fs::write(folder.path().join("parts/a.json"), r#"{"$schema": "x", "extends": "ideal", "seed": 4}"#).unwrap();
    let sensors = json!({"z": "tis", "m": "parts/a.json", "a": {"extends": "parts/a.json", "id": 9}});
    let path = folder.path().join("rig.json");
    fs::write(&path, json!({"$schema": "y", "description": "three", "sensors": sensors}).to_string()).unwrap();

    let config =
        RigConfig::load_with(path.to_str().unwrap(), &["range.max_m=50", "sensors.m.range.max_m=7.5"]).unwrap();
    let found =
        config.sensors.iter().map(|(name, sensor)| (&name[..], sensor.id.unwrap(), sensor.seed, sensor.range.max_m));
    // The ids are those of Python's zlib.crc32.
    assert_eq!(Vec::from_iter(found), [("z", 1657960367, 0, 50.0), ("m", 3775001192, 4, 7.5), ("a", 9, 4, 50.0)]);
    assert_eq!(config.sensors[2].1.files.0, [folder.path().join("parts/a.json")]);
    assert_eq!(RigConfig::load(&config.to_json()).unwrap(), config);
}

#[test]
fn a_lone_sensor_keeps_its_lack_of_an_id() {
    let single = Rig::new(RigConfig::single("any name", SensorConfig::load("tis").unwrap())).unwrap();
    assert_eq!([&single, &rig_of(json!({"a": "tis"}))].map(|rig| rig.sensors()[0].config().id), [None; 2]);
}

#[test]
fn a_refusal_names_the_sensor_and_the_key() {
    let refusal = |sensors: &str, assignments: &[&str]| {
        let config = RigConfig::load_with(&format!(r#"{{"sensors": {sensors}}}"#), assignments);
        config.and_then(Rig::new).err().expect(sensors).to_string()
    };
    let crowd = Value::from_iter((0..257).map(|index| (format!("s{index}"), "tis"))).to_string();
    for (sensors, expected) in [
        (r#"{"a": "tis", "a": "ideal"}"#, "the key \"a\" comes a second time at line 1"),
        (r#"{"a": "tis", "A": "tis"}"#, "sensors.A: is too like \"a\""),
        (r#"{"a": {"id": 1}, "b": {"id": 1}}"#, "sensors.b.id: 1 is the id of \"a\" too"),
        (r#"{"a": {"sed": 1}}"#, "sensors.a.sed: unknown key; did you mean \"seed\"?"),
        (r#"{"a": "idael"}"#, "sensors.a: there is no preset or file"),
        (r#"{"a": 5}"#, "sensors.a: must be a preset's name"),
        (r#"{"a": {"sensors": {}}}"#, "this is a rig"),
        (r#"{"a": "tis", "b": {"scan": {"calibration": "none.csv"}}}"#, "sensors.b.scan.calibration"),
        (r#"{"../a": "tis"}"#, "a name starts with a letter"),
        (r#"{"front-left": "tis"}"#, "as in front_left"),
        (r#"{"Com1": "tis"}"#, "a device on Windows"),
        (r#"["tis"]"#, "sensors: must be an object"),
        (r#"{}, "seed": 1"#, "seed: unknown key; a rig is"),
        ("{}", "from 1 to 256 sensors, not 0"),
        (&crowd, "from 1 to 256 sensors, not 257"),
    ] {
        let found = refusal(sensors, &[]);
        assert!(found.contains(expected), "{found}");
    }
    assert!(refusal(r#"{"front": "tis"}"#, &["sensors.frnt.seed=1"]).contains("did you mean \"front\"?"));
    assert!(refusal(r#"{"front": "tis"}"#, &["front.seed=1"]).contains("did you mean \"sensors.front.seed\"?"));
    RigConfig::load_with(r#"{"sensors": {"lidar": "ideal"}}"#, &["lidar.returns=last"]).unwrap();
    assert!(refusal(r#"{"front": "tis"}"#, &["sensors.front=a.json"]).contains("expected sensors.NAME.KEY=VALUE"));
}

#[test]
fn the_manuals_example_is_a_rig() {
    let example = include_str!("../../docs/rigs.md").split("```").nth(1).unwrap().trim_start_matches("json");
    assert_eq!(Rig::new(RigConfig::load(example).unwrap()).unwrap().names(), ["roof", "front", "rear_left"]);
}

#[test]
fn the_committed_schema_is_current() {
    let (path, current) = (concat!(env!("CARGO_MANIFEST_DIR"), "/osiray.schema.json"), json_schema() + "\n");
    if std::env::var_os("OSIRAY_UPDATE").is_some() {
        fs::write(path, &current).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap().replace('\r', "") == current, "run this test with OSIRAY_UPDATE=1");
}

#[test]
fn the_manuals_table_has_every_key_and_no_other() {
    let rows = include_str!("../../docs/sensor-file.md").lines().filter(|line| line.starts_with("| `"));
    let mut listed: Vec<_> =
        rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2)).collect();
    let mut keys = Vec::new();
    for (key, value) in json!(SensorConfig::load("tis").unwrap()).as_object().unwrap() {
        match value.as_object() {
            Some(_) if listed.contains(&&*format!("{key}.*")) => keys.push(format!("{key}.*")),
            Some(members) => keys.extend(members.keys().map(|member| format!("{key}.{member}"))),
            None => keys.push(key.clone()),
        }
    }
    keys.sort();
    listed.sort();
    assert_eq!(listed, keys);
}
