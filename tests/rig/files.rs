//! The rig file.

use std::fs;

use osiray::SensorConfig;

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
    assert!(refusal(r#"{"front": "tis"}"#, &["sensors.front=a.json"]).contains("expected sensors.NAME.KEY=VALUE"));
}
