//! Other people's meshes.

use std::{f64::consts::PI, fs};

use osiray::Sensor;
use osiray::osi::InputKind;
use osiray_world::shapes::Shapes;
use osiray_world::{Bounds, Class, Material, Part, Vec3, Wheel, pose};
use serde_json::json;

use super::{area_m2, assert_bounds, assert_one_warning, bounds, faces, object, parts};
use crate::common::{self, assert_near};
use crate::models::Folder;

fn mesh_path(name: &str) -> String {
    common::data("meshes").join(name).to_str().unwrap().into()
}

/// Triangles and extents as trimesh counts them; the extents in the file's own axes and units.
const MESHES: [(&str, usize, [f64; 3]); 17] = [
    ("openmaterial/vehicle_example/vehicle_example.gltf", 50_760, [3.85, 1.30, 1.62]),
    ("openmaterial/human_example/human_example.gltf", 46_496, [0.37, 1.78, 1.09]),
    ("openmaterial/example_asset.gltf", 492, [2.0, 3.0, 2.0]),
    ("CesiumMilkTruck.glb", 3624, [4.87, 2.58, 2.79]),
    ("gazebo/Hybrid.obj", 2180, [201.2, 461.8, 153.7]),
    ("gazebo/hatchback.obj", 788, [84.3, 157.5, 61.7]),
    ("gazebo/suv.obj", 1514, [43.4, 83.7, 35.9]),
    ("gazebo/bus.obj", 1040, [270.8, 1248.6, 369.8]),
    ("gazebo/stop_light.obj", 260, [25.4, 33.2, 76.2]),
    ("car_demo/mcity.obj", 7333, [2299.8, 3641.9, 76.2]),
    ("kaykit/bench.gltf", 44, [0.40, 0.10, 0.15]),
    ("kaykit/building_A.gltf", 828, [2.0, 1.65, 2.0]),
    ("kaykit/dumpster.gltf", 126, [0.57, 0.32, 0.35]),
    ("kaykit/firehydrant.gltf", 180, [0.14, 0.22, 0.13]),
    ("kaykit/streetlight.gltf", 176, [0.27, 0.96, 0.07]),
    ("kaykit/trafficlight_A.gltf", 508, [0.17, 0.73, 0.15]),
    ("smallpine/scene.gltf", 1650, [58.4, 75.0, 57.3]),
];

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn public_meshes_load_whole_and_are_scanned_in_their_boxes() {
    for (name, triangles, [x, y, z]) in MESHES {
        let parts = Shapes::default().of_world(&mesh_path(name));
        // Triangles without an area are left out.
        assert!((triangles * 99 / 100..=triangles).contains(&faces(&parts).len()), "{name}: {}", faces(&parts).len());
        let extents = if name.ends_with("obj") { Vec3::new(x, y, z) } else { Vec3::new(x, z, y) };
        assert!(
            (bounds(&parts).size() - extents).amax() < if x > 10.0 { 0.06 } else { 0.006 },
            "{name}: {:?}",
            bounds(&parts)
        );

        let mut block = common::block(2, [6.0, 0.0, 1.0], [3.0, 2.0, 2.0]);
        block.model_reference = Some(mesh_path(name));
        let mut sensor = common::sensor("ideal", "mounting.x_m=0 mounting.y_m=0 mounting.z_m=2.5 world.ground=none");
        let points = common::points(&mut sensor, &common::truth(0.0, vec![block]));
        let hits = Bounds::of(
            points.iter().map(|point| Vec3::from(point.position_m.map(f64::from)) - Vec3::new(6.0, 0.0, -1.5)),
        );
        assert!(
            points.len() > 100 && hits.min.abs().sup(&hits.max.abs()) < Vec3::new(1.501, 1.001, 1.001),
            "{name}: {hits:?}"
        );
        assert_eq!(sensor.take_warnings(), [""; 0]);
    }
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn a_vehicle_that_lies_across_x_is_turned_and_its_glass_is_in_front() {
    let parts =
        parts(&mut Shapes::default(), &object(&mesh_path("gazebo/Hybrid.obj"), Class::Car, [4.618, 2.012, 1.537]));
    assert!((parts[0].scale * 100.0 - Vec3::repeat(1.0)).amax() < 1e-3, "{:?}", parts[0].scale);
    let glass = Bounds::of(faces(&parts).into_iter().filter(|face| face.1 == Material::Glass).flat_map(|face| face.0));
    assert!(glass.max.x < -glass.min.x, "the bonnet is longer than the tail: {glass:?}");
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn public_meshes_face_ahead_with_no_settings() {
    let folder = Folder::new();
    for (name, class, size_m, front) in [
        ("openmaterial/vehicle_example/vehicle_example.gltf", Class::Car, common::CAR_M, "x"),
        ("openmaterial/human_example/human_example.gltf", Class::Pedestrian, [0.6, 0.5, 1.8], "x"),
        ("CesiumMilkTruck.glb", Class::Van, common::CAR_M, "x"),
        ("gazebo/Hybrid.obj", Class::Car, common::CAR_M, "-y"),
        ("gazebo/hatchback.obj", Class::Car, common::CAR_M, "-y"),
        ("gazebo/suv.obj", Class::Car, common::CAR_M, "y"),
        ("gazebo/bus.obj", Class::Bus, [12.0, 2.55, 3.5], "-y"),
        ("gazebo/stop_light.obj", Class::Light, [0.33, 0.25, 0.76], "-y"),
    ] {
        let mut told = folder.shapes(json!({"models": {"a": {"file": mesh_path(name), "front": front}}}));
        let found = parts(&mut Shapes::default(), &object(&mesh_path(name), class, size_m));
        assert!(faces(&found) == faces(&parts(&mut told, &object("a", class, size_m))), "{name}");
    }
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn the_flanks_of_public_vehicles_reach_the_box_and_their_mirrors_leave_it() {
    for name in ["CesiumMilkTruck.glb", "gazebo/Hybrid.obj", "gazebo/hatchback.obj", "gazebo/suv.obj"] {
        let parts = parts(&mut Shapes::default(), &object(&mesh_path(name), Class::Car, common::CAR_M));
        let behind_mirrors = Bounds::of(faces(&parts).into_iter().flat_map(|face| face.0).filter(|at| at.x < 0.0));
        assert_near(behind_mirrors.size().y, 1.8, 0.04);
        assert!(bounds(&parts).size().y > 1.9, "{name}");
    }
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn the_example_asset_has_the_measured_backscatter() {
    let parts = Shapes::default().of_world(&mesh_path("openmaterial/example_asset.xoma"));
    assert!(area_m2(&parts, |material| *material == Material::Metal) > 5.0);
    let measured = faces(&parts)
        .into_iter()
        .find_map(|face| if let Material::Measured(m) = face.1 { Some(m) } else { None })
        .unwrap();
    let table = &measured.tables.iter().find(|table| table.wavelength_m == 905e-9).unwrap().by_incidence;
    assert_eq!((table.len(), table[0]), (5, [1.500983, 0.0013255 * PI]));
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn wheel_nodes_follow_wheel_data_and_stay_round_and_in_the_box() {
    let mut shapes = Shapes::default();
    let mut car = object(&mesh_path("openmaterial/vehicle_example/vehicle_example.xoma"), Class::Car, [5.0, 1.62, 1.3]);
    let front_left_tyre = |parts: &[Part]| {
        let is_tyre = |part: &&Part| part.mesh.materials.contains(&Material::Rubber) && part.pose.translation.y > 0.3;
        parts.iter().filter(is_tyre).find(|part| part.pose.translation.x > 1.0).unwrap().clone()
    };
    let size_m = bounds(&[front_left_tyre(&parts(&mut shapes, &car))]).size();
    assert!((size_m.x - 0.661).abs() < 0.01 && (size_m.z - 0.661).abs() < 0.01, "{size_m:?}");

    let stated = pose(Vec3::new(1.6, 0.55, -0.28), [0.0, 2.0, 0.3]);
    car.wheels = vec![Wheel { axle: 0, index: 1, pose: stated, ..Wheel::default() }];
    let tyre = front_left_tyre(&parts(&mut shapes, &car));
    assert!((tyre.pose.to_homogeneous() - stated.to_homogeneous()).amax() < 1e-9, "{:?}", tyre.pose);
    car.wheels[0].pose = pose(Vec3::new(1.6, 0.7, -0.4), [0.0, 2.0, 0.7]);
    assert_bounds(&parts(&mut shapes, &car), [-2.5, -0.81, -0.65], [2.5, 0.81, 0.65]);
    assert_eq!(shapes.take_warnings(), [""; 0]);

    car.wheels[0].pose = pose(Vec3::zeros(), [0.0; 3]);
    assert_near(front_left_tyre(&parts(&mut shapes, &car)).pose.translation.x, 1.254 * 5.0 / 3.85456, 0.002);
    assert_one_warning(&mut shapes, &["wheel data"]);
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn the_open_material_scenario_runs_with_its_car() {
    let name = "openmaterial/scenario_example/20250320T135754Z_sv_360_2112_140_scenario_example_two_vehicles.osi";
    let (trace, folders) = (fs::read(mesh_path(name)).unwrap(), json!({"folders": [mesh_path("openmaterial")]}));
    let mut sensor = Sensor::new(Folder::new().config(folders)).unwrap();
    let (mut rest, mut hits) = (&trace[..], 0);
    while let Some((length, later)) = rest.split_first_chunk() {
        let frame;
        (frame, rest) = later.split_at(u32::from_le_bytes(*length) as usize);
        sensor.feed(InputKind::SensorView, frame, 0).unwrap();
        while let Some(scan) = sensor.next_scan() {
            let car: Vec<_> = scan.scene().bodies.iter().filter(|body| body.track.is_some()).collect();
            assert!(car.iter().map(|body| body.part.mesh.triangles().count()).sum::<usize>() > 50_000);
            hits += scan.points().filter(|point| point.object_id == car[0].object_id).count();
        }
    }
    assert!(hits > 1000, "{hits}");
    // The scenario's world is not among the test data.
    assert!(
        sensor.take_warnings().iter().all(|warning| !warning.contains("vehicle_example") && !warning.contains("wheel"))
    );
}
