//! Several sensors in one FMU.

use std::f64::consts::{PI, TAU};

use common::program::frames;

use super::*;

const NAMES: [&str; 3] = ["roof", "rear", "radar"];
const SENSORS: [&str; 3] = [
    r#"{"id": 1, "scan": {"azimuth": {"count": 60}, "elevation": {"count": 8}}, "world": {"assets": {"folders": ["models"]}}}"#,
    r#"{"id": 2, "extends": "ideal", "scan": {"rate_hz": 20, "azimuth": {"count": 50}, "elevation": {"count": 8}},
        "range": {"max_m": 400}, "mounting": {"x_m": -3, "y_m": 0, "z_m": 4, "yaw_deg": 180},
        "world": {"assets": {"folders": ["models"]}}}"#,
    r#"{"id": 3, "extends": "tis-long-range-radar", "tis": {"responses": [{"class": "car", "file": "car.csv"}]}}"#,
];

fn rig_folder() -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("models")).unwrap();
    fs::write(folder.path("car.csv"), "alpha,rcs\n0,4\n180,9").unwrap();
    NAMES
        .iter()
        .zip(SENSORS)
        .for_each(|(name, sensor)| fs::write(folder.path(&format!("{name}.json")), sensor).unwrap());
    let members = NAMES.map(|name| format!(r#""{name}": "{name}.json""#)).join(",");
    fs::write(folder.path("rig.json"), format!(r#"{{"sensors": {{{members}}}}}"#)).unwrap();
    folder
}

#[test]
fn each_output_is_that_of_the_sensor_on_its_own() {
    for fmi in [2, 3] {
        let (folder, out) = (rig_folder(), Folder::new());
        let alone = NAMES.map(|name| pack(&folder, &format!("--sensor {name}.json --sectors 2")));
        let fmu = pack(&folder, &format!("--fmi {fmi} --rig rig.json --slots 1 --sectors 2"));
        drop(folder);
        let description = fs::read_to_string(fmu.folder().join("modelDescription.xml")).unwrap();
        let has = |name: &str| description.contains(&format!("name=\"{name}\""));
        assert!(has("OSMPSensorDataOut[3]") && has("OSMPSensorViewIn") && has("slot[3,1].range_m"));
        assert!(!has("OSMPSensorDataOut") && !has("slot[1,1].range_m"));

        let mut rig = started_with(&fmu, &[("record", out.path("{sensor}.osi").to_str().unwrap())]);
        let (mut alone, mut fresh) = (alone.each_ref().map(started), [const { Vec::new() }; 3]);
        for step in 0..8 {
            if step == 5 {
                let mut state = state_of(&rig);
                drive(&mut rig, 6);
                rig.deserialise(&rig.serialise(&state), &mut state);
                rig.set_state(&state);
                rig.set("mounting[2].override", Value::Boolean(true));
                alone[1].set("mounting.override", Value::Boolean(true));
            }
            drive(&mut rig, step);
            for (index, single) in alone.iter_mut().enumerate() {
                let (output, number) = (drive(single, step), index + 1);
                assert!(
                    rig.read(Port::SensorDataOut, index) == output
                        && rig.read(Port::TisDataOut, index) == single.table()
                );
                for name in ["valid", "fresh", "count"] {
                    assert_eq!(rig.get(&format!("{name}[{number}]")), single.get(name));
                }
                assert_eq!(rig.get(&format!("sector[{number},2].range_m")), single.get("sector[2].range_m"));
                fresh[index].extend(flags(single)[1].then_some(output));
            }
        }
        assert_eq!((fresh[0].len(), fresh[1].len(), rig.terminate()), (4, 8, Status::Ok));
        drop(rig);
        assert!(NAMES.map(|name| frames(&out.path(&format!("{name}.osi")))) == fresh);
    }
}

#[test]
fn the_request_covers_all_sensors_and_parameters_must_fit_the_rig() {
    let folder = rig_folder();
    let fmu = pack(&folder, "--rig rig.json");
    let mut slave = fmu.instantiate().unwrap();
    let early = slave.view_request().to_vec();
    slave.initialise();
    let request = osi3::SensorViewConfiguration::decode(slave.view_request()).unwrap();
    assert_eq!(request.encode_to_vec(), early);
    assert_eq!(
        [request.range(), request.field_of_view_horizontal(), request.field_of_view_vertical()],
        [455.0, TAU, PI]
    );
    assert_eq!(request.update_cycle_time, Some(osi3::Timestamp::from_ns(50_000_000)));
    assert_eq!((request.sensor_id, request.mounting_position), (None, None));

    for (name, value, cause) in [
        ("sensor", r#"{"sensors": {"a": "tis", "b": "tis"}}"#, "outputs for 3 sensors, not for 2"),
        ("record", "one.osi", "must hold {sensor}"),
    ] {
        slave.reset();
        slave.take_log();
        slave.set(name, text(value));
        assert_eq!(slave.initialise(), Status::Error);
        assert_logged(&slave, Status::Error, cause);
    }
}
