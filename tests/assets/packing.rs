//! Assets and other files, packed into an FMU.

use std::{fs, io::Cursor};

use osiray::osi::osi3;
use osiray::{Sensor, SensorConfig};
use osiray_world::{Material, asset_files};
use serde_json::json;
use tempfile::{TempDir, tempdir};

use super::faces;
use crate::common::{self, assert_near};
use crate::models::{Folder, OBJ, open_material};

fn packed(config: &SensorConfig) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    osiray_tools::fmu::Package::from(config.clone()).write(&mut bytes, &[]).unwrap();
    bytes.into_inner()
}

/// The settings in an FMU, and the folder that they need.
pub fn unpacked(config: &SensorConfig) -> (TempDir, SensorConfig) {
    let folder = tempdir().unwrap();
    zip::ZipArchive::new(Cursor::new(packed(config))).unwrap().extract(folder.path()).unwrap();
    let config = SensorConfig::load(folder.path().join("resources/sensor.json").to_str().unwrap()).unwrap();
    (folder, config)
}

#[test]
fn a_packed_sensor_gives_the_same_scan_without_its_files() {
    let set_up = || {
        let folder = Folder::new();
        open_material(&folder);
        folder.write("assets/deep er/red.obj", OBJ.replace("none.mtl", &folder.path("none.mtl")));
        folder.write("assets/broken.glb", "no");
        folder.write("assets/huge.osgb", "not needed");
        fs::create_dir(folder.path("empty")).unwrap();
        let config = folder
            .config(json!({"folders": ["empty", "assets"], "models": {"car": {"file": "shape.gltf", "front": "-x"}}}));
        (folder, config)
    };
    let mut truth = common::truth(0.0, vec![]);
    for (id, reference) in (2..).zip(["../x/shape.xoma", "deep er/red.osgb", "car.osgb", "broken.glb"]) {
        let object = common::mover(id, [8.0, 5.0 * id as f64 - 17.0, 1.0], [3.0, 3.0, 2.0]);
        truth.moving_object.push(osi3::MovingObject { model_reference: Some(reference.into()), ..object });
    }
    let scan = |config: SensorConfig| {
        let mut sensor = Sensor::new(config).unwrap();
        common::feed(&mut sensor, &truth);
        let scan = sensor.newest_scan().unwrap();
        let parts: Vec<_> = scan.scene().bodies.iter().map(|body| body.part.clone()).collect();
        (scan.points().collect::<Vec<_>>(), faces(&parts), sensor.take_warnings().len())
    };
    let ((folder, config), (_elsewhere, same_config)) = (set_up(), set_up());
    let (bytes, expected, origin) = (packed(&config), scan(config), folder.0.path().file_name().unwrap().to_owned());
    assert!(bytes == packed(&same_config));
    assert!(expected.1.iter().any(|face| matches!(face.1, Material::Measured(_))) && expected.2 == 1);
    drop(folder);

    let (unpacked, mut archive) = (tempdir().unwrap(), zip::ZipArchive::new(Cursor::new(bytes)).unwrap());
    archive.extract(unpacked.path()).unwrap();
    for index in 0..archive.len() {
        let mut content = Vec::new();
        std::io::copy(&mut archive.by_index(index).unwrap(), &mut content).unwrap();
        let text = String::from_utf8_lossy(&content);
        assert!(!text.contains(origin.to_str().unwrap()) && !text.contains("not needed"), "{text}");
    }
    assert!(
        scan(SensorConfig::load(unpacked.path().join("resources/sensor.json").to_str().unwrap()).unwrap()) == expected
    );
}

#[test]
fn a_calibration_file_is_packed_with_its_ending() {
    let folder = Folder::new();
    let path = folder.write("unit 7.csv", "Channel,Elevation,Azimuth\n1,3.5,0\n2,-11.25,1\n");
    let config = SensorConfig::load(&json!({"scan": {"calibration": path}}).to_string()).unwrap();
    let (_place, config) = unpacked(&config);
    drop(folder);
    let sensor = Sensor::new(config).unwrap();
    let lowest_rad = sensor.pattern().beams().iter().map(|beam| beam.elevation_rad).fold(0.0, f64::min);
    assert_near(lowest_rad.to_degrees(), -11.25, 1e-6);
}

#[test]
fn packing_a_missing_file_is_an_error_that_names_it() {
    let config = Folder::new().config(json!({"models": {"car": "gone.glb"}}));
    let error = osiray_tools::fmu::Package::from(config).write(Cursor::new(Vec::new()), &[]).unwrap_err().to_string();
    assert!(error.contains("world.assets.models") && error.contains("gone.glb"), "{error}");
}

#[test]
fn the_files_of_an_asset_are_all_that_it_leads_to() {
    let folder = Folder::new();
    let paths = [open_material(&folder), folder.write("notes.txt", ""), folder.path("gone.glb")].map(Into::into);
    let mut names = Vec::from_iter(asset_files(&paths).iter().map(|path| path.file_name().unwrap().to_owned()));
    names.sort();
    let expected =
        "a.xomp,a_brdf.xompt,b.xomp,halves.png,inner.glb,inner.xoma,map.xomm,shape.gltf,shape.xoma,the data.bin";
    assert_eq!(names.join(",".as_ref()), expected);
}
