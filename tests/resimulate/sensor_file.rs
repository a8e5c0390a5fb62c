//! A sensor file from a recording that was made with known settings.

use std::fs;

use osiray::SensorConfig;

use super::{exact, figures, write_road};
use crate::common::assert_near;
use crate::common::program::Folder;

fn lidar(range_m: f64, noise_m: f64, at_limit_m: f64) -> String {
    let scan = r#""scan":{"azimuth":{"fov_deg":30,"count":601},"elevation":{"fov_deg":14,"center_deg":-8,"count":57}}"#;
    let noise = format!(r#""noise":{{"range_m":{noise_m},"range_at_limit_m":{at_limit_m}}}"#);
    exact(&format!(r#"{scan},"lidar":{{"detection":{{"range_m":{range_m}}},{noise}}}"#))
}

fn recorded_with(sensor: &str) -> Folder {
    let folder = Folder::new();
    write_road(&folder, 2);
    folder.run(&format!("run road.osi --sensor {sensor} --set seed=99 -o drive.pcd")).ends(0, "2 scans");
    folder
}

fn load(folder: &Folder, name: &str) -> SensorConfig {
    SensorConfig::load(folder.path(name).to_str().unwrap()).unwrap()
}

#[test]
fn reach_and_noise_come_back_from_a_recording_without_boxes() {
    let folder = recorded_with(&lidar(45.0, 0.012, 0.05));
    fs::write(folder.path("given.json"), lidar(100.0, 0.03, 0.01)).unwrap();
    let settings = "--sensor given.json --set mounting.z_m=2 --set scan.rate_hz=20";
    figures(&folder, &format!("drive.pcd {settings} --write-sensor sensors/own.json"));
    let own = load(&folder, "sensors/own.json");
    assert_near(own.lidar.detection.unwrap().range_m, 45.0, 3.0);
    assert_near(own.lidar.noise.range_m, 0.012, 0.002);
    assert_near(own.lidar.noise.range_at_limit_m, 0.05, 0.01);
    assert_eq!((own.mounting.z_m, own.scan.rate_hz, own.scan.azimuth.count), (Some(2.0), 20.0, 601));
    assert_eq!((own.scan.channels.unwrap().len(), own.files.0.len()), (57, 2));
}

#[test]
fn a_road_that_does_not_fade_only_raises_the_reach() {
    let folder = recorded_with(&lidar(1000.0, 0.01, 0.0));
    let reach_m = |given_m| {
        let told =
            figures(&folder, &format!("drive.pcd --sensor {} --write-sensor own.json", lidar(given_m, 0.0, 0.0))).1;
        assert!(told.contains("does not fade"), "{told}");
        load(&folder, "own.json").lidar.detection.unwrap().range_m
    };
    assert_eq!(reach_m(800.0), 800.0);
    assert!(reach_m(50.0) > 80.0);
}

#[test]
fn a_sensor_file_replaces_no_input() {
    let folder = recorded_with(&lidar(45.0, 0.0, 0.0));
    let files = [("base.json", lidar(60.0, 0.0, 0.0)), ("given.json", r#"{"extends":"base.json"}"#.into())];
    files.iter().for_each(|(name, text)| fs::write(folder.path(name), text).unwrap());
    for (name, text) in files {
        folder.run(&format!("resimulate drive.pcd --sensor given.json --write-sensor ./{name}")).ends(1, "is an input");
        assert_eq!(fs::read_to_string(folder.path(name)).unwrap(), text);
    }
    folder.run("resimulate drive.pcd --write-sensor drive.pcd").ends(2, "must end in .json");
}
