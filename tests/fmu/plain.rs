//! For masters that cannot follow a pointer: `record` and sectors.

use common::program::frames;

use super::*;

#[test]
fn the_recording_holds_each_scan_once_and_follows_rollbacks_and_resets() {
    for fmu in both() {
        let folder = Folder::new();
        let path = folder.path("new folder/100% #1.osi");
        let record = [("record", path.to_str().unwrap())];
        let (mut slave, mut expected) = (started_with(&fmu, &record), Vec::new());
        for scan in 0..3 {
            expected.push(drive(&mut slave, 2 * scan));
            drive(&mut slave, 2 * scan + 1);
        }
        let mut state = state_of(&slave);
        for _ in 0..2 {
            [0.3, 0.4].into_iter().for_each(|time_s| assert_eq!(step(&mut slave, time_s), Status::Ok));
            slave.terminate();
            slave.set_state(&state);
            slave.deserialise(&slave.serialise(&state), &mut state);
        }
        expected.push(drive(&mut slave, 6));

        let mut second = fmu.instantiate().unwrap();
        assert_eq!((second.set_state(&state), second.get("record")), (Status::Ok, text("")));
        drive(&mut second, 6);
        second.reset();
        second.take_log();
        second.set("record", text(record[0].1));
        assert_eq!(second.initialise(), Status::Error);
        assert_logged(&second, Status::Error, "another instance is recording to it");

        assert_eq!((slave.terminate(), slave.reset()), (Status::Ok, Status::Ok));
        assert!(frames(&path) == expected);
        slave.set("record", text(record[0].1));
        assert_eq!(slave.set_state(&state), Status::Ok);
        drive(&mut slave, 6);
        drop(slave);
        assert!(frames(&path) == expected[3..]);
    }
}

#[test]
fn a_recording_that_cannot_start_is_an_error_and_a_start_that_fails_replaces_no_file() {
    let ([fmu, _], folder) = (both(), Folder::new());
    fs::write(folder.path("old.osi"), "kept").unwrap();
    for (name, sensor, cause) in
        [("a.json", "", "must end in .osi"), ("old.osi/a.osi", "", "record: "), ("old.osi", "{", "inline sensor")]
    {
        let mut slave = fmu.instantiate().unwrap();
        slave.set("record", text(folder.path(name).to_str().unwrap()));
        slave.set("sensor", text(sensor));
        assert_eq!(slave.initialise(), Status::Error);
        assert_logged(&slave, Status::Error, cause);
    }
    assert_eq!(fs::read(folder.path("old.osi")).unwrap(), b"kept");
}

#[test]
fn a_sector_reads_its_nearest_obstacle_and_neither_ground_nor_clutter() {
    let folder = Folder::new();
    let settings = "--sectors 4 --set scan.azimuth.count=720 --set mounting.z_m=1 --set range.max_m=90";
    // Boxes whose nearest edges are at (6, 8), ahead on the left, and at (-5, -12), behind on the right.
    let scene =
        truth(0.0, vec![block(8, [7.0, 9.0, 2.0], [2.0, 2.0, 4.0]), block(9, [-6.0, -13.0, 2.0], [2.0, 2.0, 4.0])]);
    for options in ["--fmi 2 --sensor ideal", "--fmi 3 --set weather.rain_mm_h=100"] {
        let fmu = pack(&folder, &format!("{settings} {options}"));
        let mut slave = started(&fmu);
        let ranges_m = |slave: &Slave| [1, 2, 3, 4].map(|sector| slave.get(&format!("sector[{sector}].range_m")));
        assert_eq!(ranges_m(&slave), [0.0; 4].map(Value::Real));
        slave.step(Port::GroundTruthIn, &scene.encode_to_vec(), 0.0, 0.1);
        for (found, expected_m) in ranges_m(&slave).into_iter().zip([90.0, 10.0, 90.0, 13.0]) {
            let Value::Real(found_m) = found else { panic!("{found:?}") };
            assert_near(found_m, expected_m, 0.2);
        }
        let data = osi3::SensorData::decode(slave.output()).unwrap();
        let near = lidar_data(&data).detection.iter().filter(|point| point.position.unwrap().distance() < 9.0);
        let clutter = near.clone().filter(|point| point.classification() == osi3::DetectionClassification::Clutter);
        assert!(near.count() > 1000 && (clutter.count() > 0) == options.contains("rain"));
    }
    folder.run("pack --sectors 3601 -o b.fmu").ends(2, "--sectors: must be from 0 to 3600");
}

#[test]
fn a_road_that_climbs_is_no_obstacle_in_a_sector() {
    let (folder, scene) = (Folder::new(), roads::on_road(|x_m, _| 0.1 * (x_m - 10.0).max(0.0)));
    let tis = r#"{"extends":"tis","beam":{"shape":"pencil"},"scan":{"azimuth":{"fov_deg":6,"count":20}},"tis":{"responses":[{"class":"ground","rcs_dbsm":0}]}}"#;
    let ramp = "v -9 -9 0\nv 10 -9 0\nv 10 9 0\nv -9 9 0\nv 90 -9 8\nv 90 9 8\nf 1 2 3 4\nf 2 5 6 3\n";
    fs::write(folder.path("ramp.obj"), ramp).unwrap();
    let modelled = osi3::GroundTruth { model_reference: Some("ramp".into()), ..truth(0.0, Vec::new()) };
    let with_model = r#"{"extends":"ideal","world":{"assets":{"models":{"ramp":{"file":"ramp.obj","up":"z"}}}}}"#;
    for (sensor, scene) in [("ideal", &scene), (tis, &scene), (with_model, &modelled)] {
        let fmu = pack(&folder, &format!("--sensor {sensor} --sectors 1 --set mounting.z_m=1 --set range.max_m=90"));
        let mut slave = started(&fmu);
        slave.step(Port::GroundTruthIn, &scene.encode_to_vec(), 0.0, 0.1);
        assert!(matches!(slave.get("count"), Value::Integer(count) if count > 10));
        assert_eq!(slave.get("sector[1].range_m"), Value::Real(90.0));
    }
}

#[test]
fn sectors_divide_what_the_beams_cover_wherever_that_is_centred() {
    let folder = Folder::new();
    for centre_deg in [-60.0_f64, 180.0] {
        let (sin, cos) = (centre_deg + 30.0).to_radians().sin_cos();
        let scene = truth(0.0, vec![block(8, [20.0 * cos, 20.0 * sin, 2.0], [0.5, 0.5, 4.0])]);
        let scan = format!(
            "--set scan.azimuth.fov_deg=90 --set scan.azimuth.center_deg={centre_deg} --set scan.azimuth.count=200"
        );
        let fmu = pack(&folder, &format!("--sensor ideal --sectors 3 --set mounting.z_m=1 {scan}"));
        let mut slave = started(&fmu);
        slave.step(Port::GroundTruthIn, &scene.encode_to_vec(), 0.0, 0.1);
        for (sector, expected_m) in [(1, 19.7), (2, 200.0), (3, 200.0)] {
            let Value::Real(found_m) = slave.get(&format!("sector[{sector}].range_m")) else { panic!() };
            assert_near(found_m, expected_m, 0.2);
        }
    }
}

#[test]
fn a_later_state_names_the_steps_that_the_recording_lacks() {
    let ([fmu, _], folder) = (both(), Folder::new());
    let mut slave = started_with(&fmu, &[("record", folder.path("a.osi").to_str().unwrap())]);
    let mut states = [0.0, 0.1, 0.2].map(|time_s| {
        step(&mut slave, time_s);
        state_of(&slave)
    });
    slave.set_state(&states[0]);
    assert_eq!(slave.take_log(), []);
    slave.set_state(&states[2]);
    assert_logged(&slave, Status::Warning, "steps 2 to 3 are not recorded");
    states.iter_mut().for_each(|state| assert_eq!(slave.free_state(state), Status::Ok));
}
