//! From a labelled scan to a scene and back.

mod beams;
mod fit;
mod sensor_file;
mod sets;

use crate::common;

use std::fs;

use common::program::Folder;
use common::{assert_near, block, sensor, truth};
use osiray::osi::{InputKind, Message};
use osiray_analysis::validate::{Calibration, Ground, Scene, read_boxes};
use osiray_world::{Pose, Vec2, Vec3, placed, pose};
use serde_json::Value;

const SENSOR: &str = "--sensor ideal --set scan.azimuth.count=720 --set scan.elevation.count=48";

fn hilly_m(place_m: Vec2) -> f64 {
    -1.8 + 0.06 * place_m.x - 0.02 * place_m.y + 0.4 * (place_m.x / 20.0).sin() * (place_m.y / 25.0).cos()
}

/// Hills with a house, under which no ground is seen, and a few reflections from below the ground.
fn fitted_hills() -> Ground {
    let places_m =
        (0..200 * 200).map(|at| Vec2::new(f64::from(at % 200), f64::from(at / 200)).add_scalar(-100.0) / 2.0);
    let points_m = places_m.enumerate().map(|(at, place_m)| {
        let is_house = (place_m - Vec2::new(12.0, 12.0)).amax() < 5.0;
        place_m.push(
            hilly_m(place_m)
                + if is_house {
                    3.0
                } else if at % 997 == 0 {
                    -2.0
                } else {
                    0.0
                },
        )
    });
    Ground::fit(points_m).unwrap()
}

#[test]
fn the_fitted_ground_follows_hills_and_the_scene_has_that_ground() {
    let ground = fitted_hills();
    let sensor_pose = pose(Vec3::new(1.0, 2.0, 0.3), [0.02, -0.03, 1.0]);
    let mut lidar = sensor("ideal", "scan.azimuth.count=90 scan.elevation.count=32");
    let view = Scene { boxes: &[], ground: &ground }.sensor_view(&sensor_pose, 0);
    lidar.feed(InputKind::SensorView, &view.encode_to_vec(), 0).unwrap();
    let scan = lidar.next_scan().unwrap();
    let hits_m = scan.points().map(|point| placed(&sensor_pose, point.position_m.map(f64::from).into()));
    let near_m: Vec<Vec3> = hits_m.filter(|hit_m| hit_m.xy().amax() < 45.0).collect();
    assert!(near_m.len() > 1000);
    for hit_m in near_m {
        assert_near(ground.clearance_m(hit_m), 0.0, 0.02);
        assert_near(hit_m.z, hilly_m(hit_m.xy()), 0.1);
    }
    assert_eq!(lidar.take_warnings(), [""; 0]);
}

/// An exact lidar with `settings`, as inline JSON without spaces.
fn exact(settings: &str) -> String {
    format!(r#"{{"extends":"ideal",{settings}}}"#)
}

/// Writes road.osi: `frames` of a level road 1.8 m below the sensor.
fn write_road(folder: &Folder, frames: i64) {
    let ground = Ground::fit([Vec3::z() * -1.8].into_iter()).unwrap();
    let view = |frame| Scene { boxes: &[], ground: &ground }.sensor_view(&Pose::identity(), frame * 100_000_000);
    folder.write_trace("road.osi", (0..frames).map(view));
}

/// The figures of a run that succeeds, and what it tells.
fn figures(folder: &Folder, arguments: &str) -> (Value, String) {
    let outcome = folder.run(&format!("resimulate {arguments} --reach 20 --json")).ends(0, "wrote");
    (serde_json::from_str(&outcome.stdout).unwrap(), outcome.stderr)
}

#[track_caller]
fn at(figures: &Value, key: &str) -> f64 {
    figures.pointer(&format!("/{}", key.replace('.', "/"))).and_then(Value::as_f64).expect(key)
}

/// Writes points, each with its ring, as a table.
fn write_cloud(folder: &Folder, name: &str, points: impl IntoIterator<Item = (Vec3, usize)>) {
    let row = |(at_m, ring): (Vec3, usize)| format!("{},{},{},{ring}\n", at_m.x, at_m.y, at_m.z);
    fs::write(folder.path(name), String::from("x,y,z,ring\n") + &String::from_iter(points.into_iter().map(row)))
        .unwrap();
}

/// A scan from 1.75 m up of a crate, and of a wall that has no label and hides half of a second crate.
fn recording() -> Folder {
    let folder = Folder::new();
    let things = [
        ([12.0, 3.0, 1.0], [4.0, 2.0, 2.0]),
        ([-20.0, 0.0, 1.0], [2.0, 6.0, 2.0]),
        ([-10.0, 3.0, 2.0], [0.3, 6.0, 4.0]),
    ];
    let blocks = things.into_iter().zip(10..).map(|((centre_m, size_m), id)| block(id, centre_m, size_m));
    folder.write_trace("in.osi", [truth(0.0, blocks.collect())]);
    folder.run(&format!("run in.osi {SENSOR} -o real.bin")).ends(0, "");
    let boxes = "class,x,y,z,length,width,height,yaw\nCrate,12,3,-0.75,4,2,2,0\nHidden,-20,0,-0.75,2,6,2,0\n";
    fs::write(folder.path("boxes.csv"), boxes).unwrap();
    folder
}

fn resimulated(folder: &Folder, options: &str) -> Value {
    let outcome = folder.run(&format!("resimulate real.bin --boxes boxes.csv {SENSOR} -o out --json {options}"));
    serde_json::from_str::<Value>(&outcome.ends(0, "wrote").stdout).unwrap()["point_cloud"].take()
}

#[test]
fn a_scan_of_boxes_comes_back_from_its_labels() {
    let folder = recording();
    let figure = |options, class: &str, key: &str| {
        resimulated(&folder, options)["objects"]["classes"][class][key].as_f64().unwrap()
    };
    assert_near(figure("", "Crate", "median_range_error_m"), 0.0, 1e-4);
    assert_near(figure("", "Hidden", "count_error_percent"), 0.0, 3.0);
    assert_near(figure("--keep-unlabelled", "Hidden", "count_error_percent"), 100.0, 15.0);
    assert_near(figure("--slack 0.1", "Crate", "median_range_error_m"), 0.105, 0.01);
    folder
        .run(&format!("resimulate real.bin --boxes boxes.csv {SENSOR} --set mounting.z_m=5"))
        .ends(0, "mounting is ignored");
    assert!(resimulated(&folder, "--set mounting.z_m=5")["median_range_error_m"].as_f64().unwrap() < 0.02);

    folder.run(&format!("run out/scene.osi {SENSOR} -o again.pcd")).ends(0, "1 scan");
    assert!(fs::read(folder.path("again.pcd")).unwrap() == fs::read(folder.path("out/simulated.pcd")).unwrap());
    assert!(folder.path("out/report.html").exists());
}

/// A camera 0.3 m ahead of the lidar and 0.1 m below it. Rectifying swaps its axes into place.
const CALIBRATION: &str = "P0: 700 0 600 0 0 700 180 0 0 0 1 0\r\nR0_rect: 0 -1 0 1 0 0 0 0 1\r\n\
                           Tr_velo_to_cam: 0 0 -1 -0.1 0 1 0 0 1 0 0 -0.3\r\n";

#[test]
fn kitti_labels_come_into_the_lidars_frame_and_their_classes_into_the_scene() {
    let folder = Folder::new();
    let labels = "Car 0 0 0 1 2 3 4 1.5 1.8 4.2 2.0 1.6 20.0 0.5\n\nDontCare -1 -1 -10 1 2 3 4 -1 -1 -1 -1000 -1000 -1000 -10\n\
                  3 17 Person_sitting 0 0 0 1 2 3 4 1.2 0.6 0.8 -3.0 1.6 8.0 0\n";
    fs::write(folder.path("calib.txt"), CALIBRATION).unwrap();
    fs::write(folder.path("labels.txt"), labels).unwrap();
    let calibration = Calibration::read(&folder.path("calib.txt")).unwrap();
    let boxes = read_boxes(&folder.path("labels.txt"), Some(&calibration)).unwrap();
    assert_near((boxes[0].centre_m - Vec3::new(20.3, -2.0, -0.95)).norm(), 0.0, 1e-9);
    assert_near(boxes[0].yaw_rad, -0.5 - std::f64::consts::FRAC_PI_2, 1e-9);
    assert_eq!((boxes[0].size_m, boxes.len()), (Vec3::new(4.2, 1.8, 1.5), 2));
    assert_eq!((boxes[1].name.as_str(), boxes[1].frame), ("17", Some(3)));

    let view = Scene { boxes: &boxes, ground: &fitted_hills() }.sensor_view(&Pose::identity(), 0);
    let movers = view.global_ground_truth.unwrap().moving_object;
    assert_eq!(movers[1].vehicle_classification.unwrap().r#type().as_str_name(), "TYPE_CAR");
    assert_eq!(movers[2].r#type().as_str_name(), "TYPE_PEDESTRIAN");
}

#[test]
fn a_row_that_sums_up_a_table_is_no_box() {
    let folder = Folder::new();
    let count = |rows: &str| {
        let table = format!("class,x,y,z,l,w,h,yaw\nCar,10,2,0,4,2,1.5,0\nTotal_sign,20,-3,0,5,2,2,0\n{rows}\n");
        fs::write(folder.path("a.csv"), table).unwrap();
        read_boxes(&folder.path("a.csv"), None).map(|boxes| boxes.len()).map_err(|error| error.to_string())
    };
    for rows in
        ["Total,30,-1,0,9,4,3.5,0", "GRAND TOTAL:,2", "Car Total,10,2,0,4,2,1.5,0", "Mean,15,-0.5,0,4.5,2,1.75,0"]
    {
        assert_eq!(count(rows), Ok(2), "{rows}");
    }
    for label in ["", "Yhteensä"] {
        assert!(count(&format!("{label},30,-1,0,9,4,3.5,0")).unwrap_err().contains("line 4: it holds the sums"));
    }
    assert_eq!(count("Bus,30,-1,0,12,2.5,3.5,0"), Ok(3));
}

#[test]
fn bad_labels_are_refused_with_the_cause() {
    let folder = recording();
    fs::write(folder.path("calib.txt"), CALIBRATION).unwrap();
    let cases = [
        ("a.txt", "Car 0 0", "", "need a calibration; see --calibration"),
        ("a.txt", "Car 0 0", "--calibration calib.txt", "line 1: a KITTI label has 15 to 18 values, not 3"),
        ("a.txt", "Car 0 0", "--calibration boxes.csv", "has the lines R0_rect"),
        ("a.csv", "x,y,z,l,w,h\n1,2,3,4,5,6", "", "one column \"yaw\""),
        ("a.csv", "x,y,z,l,w,yaw\n1,2,3,4,5,6", "", "no field \"height\""),
        ("a.csv", "x,y,z,l,w,h,yaw\n1,2,3,4,5,6,90", "", "line 2: a yaw of 90 is not in radians"),
        ("a.csv", "x,y,z,l,w,h,yaw,roll\n1,2,3,4,5,6,0,10", "", "line 2: a roll of 10 is not in radians"),
        ("a.csv", "x,y,z,l,w,h,yaw,pitch,pitch_deg\n1,2,3,4,5,6,0,0,0", "", "one column \"pitch\""),
        ("a.csv", "x,y,z,l,w,h,yaw,pitch\n1,2,3,4,5,6,0,nan", "", "line 2: pitch and roll must be numbers"),
        ("a.csv", "x,y,z,l,w,h,yaw\n1,2,3,4,0,6,0", "", "line 2: length, width and height"),
        ("a.csv", "x,y,z,l,w,h,yaw\n1,,3,4,5,6,0", "", "line 2: x, y, z and the yaw"),
    ];
    for (name, content, options, cause) in cases {
        fs::write(folder.path(name), content).unwrap();
        folder.run(&format!("resimulate real.bin --boxes {name} {options}")).ends(1, cause);
    }
    fs::write(folder.path("high.csv"), "1,2,3\n4,5,3\n").unwrap();
    folder.run("resimulate high.csv --boxes boxes.csv").ends(1, "shows no ground below the sensor");
}
