//! Boxes that are tilted, and labels that are loose.

use std::fs;

use osiray::osi::osi3::moving_object::{Type, VehicleClassification, vehicle_classification};
use osiray_analysis::validate::{LabelledBox, read_boxes};
use osiray_world::{Vec3, placed};

use super::{at, figures};
use crate::common::program::Folder;
use crate::common::{assert_near, base, mover, truth};

const SENSOR: &str = "--sensor ideal --set scan.azimuth.count=1440 --set scan.elevation.count=64";
const HEIGHT_M: f64 = 1.75;

/// Records objects, each with its centre, size and angles. They count from 2, and the last may be a car.
fn record(objects: &[[[f64; 3]; 3]], has_car: bool, noise_m: f64) -> Folder {
    let (folder, mut frame) = (Folder::new(), truth(0.0, Vec::new()));
    for (&[centre_m, size_m, angles_rad], id) in objects.iter().zip(2..) {
        frame.moving_object.push(mover(id, centre_m, size_m));
        base(frame.moving_object.last_mut().unwrap()).orientation = Some(angles_rad.into());
    }
    if let Some(car) = frame.moving_object.last_mut().filter(|_| has_car) {
        car.set_type(Type::Vehicle);
        car.vehicle_classification =
            Some(VehicleClassification { r#type: Some(vehicle_classification::Type::Car.into()) });
    }
    folder.write_trace("in.osi", [frame]);
    let mounting = format!("--set mounting.x_m=0 --set mounting.y_m=0 --set mounting.z_m={HEIGHT_M}");
    folder.run(&format!("run in.osi {SENSOR} {mounting} --set lidar.noise.range_m={noise_m} -o real.pcd")).ends(0, "");
    folder
}

#[test]
fn pitch_and_roll_count_in_the_labels_and_in_the_scene() {
    let folder = record(&[[[10.0, 2.0, 2.5], [5.0, 3.0, 1.0], [0.3, -0.4, 0.9]]], false, 0.0);
    let crate_of = |columns: &str, cells: &str| {
        let table = format!("x,y,z,l,w,h,yaw{columns}\n10,2,0.75,5,3,1,0.9{cells}\n");
        fs::write(folder.path("real.boxes.csv"), table).unwrap();
        figures(&folder, &format!("real.pcd {SENSOR} --keep-unlabelled")).0["point_cloud"]["objects"].take()
    };
    let level = crate_of(",pitch,roll", ",,");
    for tilted in [crate_of(",pitch,roll", ",-0.4,0.3"), crate_of(",roll_deg,pitch_deg", ",17.18873,-22.91831")] {
        assert_near(at(&tilted, "median_range_error_m"), 0.0, 1e-3);
        assert_near(at(&tilted, "count_error_percent"), 0.0, 0.5);
        assert!(at(&tilted, "real_points") > 1.3 * at(&level, "real_points"));
    }
    assert!(at(&level, "median_range_error_m") > 0.1);
}

/// The corner at the top that is nearest to the sensor.
fn near_corner_m(place: &LabelledBox) -> Vec3 {
    let corners = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]];
    let corners_m =
        corners.map(|[x, y]| placed(&place.pose(), Vec3::new(x, y, 1.0).component_mul(&place.size_m) / 2.0));
    corners_m.into_iter().min_by(|a, b| a.norm().total_cmp(&b.norm())).unwrap()
}

#[test]
fn loose_labels_are_fitted_to_their_objects() {
    let objects =
        [[[9.0, 5.0, 0.6], [3.0, 2.0, 1.2], [0.0, 0.0, -0.3]], [[-8.0, -5.0, 0.75], [4.5, 1.8, 1.5], [0.0, 0.0, -0.2]]];
    let folder = record(&objects, true, 0.01);
    let labels = "id,class,x,y,z,l,w,h,yaw\n\"=1+1\",\"Far, \"\"off\"\"\",150,0,-1,1,1,1,0\n\
                  a,Crate,9.05,4.95,-1.05,3.5,2.5,1.5,-0.25\nb,Car,-7.95,-5.05,-0.9,5,2.3,1.7,-0.24\n";
    fs::write(folder.path("real.boxes.csv"), labels).unwrap();
    let run =
        |options: &str| figures(&folder, &format!("real.pcd {SENSOR} {options}")).0["point_cloud"]["objects"].take();
    let (loose, fitted) = (run("-o loose"), run("--fit-boxes -o out"));
    for (class, most_m) in [("Crate", 0.015), ("Car", 0.06)] {
        let figure = |objects, key: &str| at(objects, &format!("classes.{class}.{key}"));
        assert!(figure(&loose, "median_range_error_m") > 0.15 && figure(&loose, "count_error_percent") > 25.0);
        assert_near(figure(&fitted, "median_range_error_m"), 0.0, most_m);
        assert_near(figure(&fitted, "count_error_percent"), 0.0, 8.0);
        assert_eq!(figure(&fitted, "real_points"), figure(&loose, "real_points"));
    }

    let table = folder.path("out/fitted-boxes.csv");
    let boxes = read_boxes(&table, None).unwrap();
    for ((fitted, [centre_m, size_m, angles_rad]), most_m) in boxes[1..].iter().zip(objects).zip([0.04, 0.15]) {
        let centre_m = Vec3::from(centre_m) - Vec3::z() * HEIGHT_M;
        let true_box = LabelledBox { centre_m, size_m: size_m.into(), yaw_rad: angles_rad[2], ..Default::default() };
        assert_near((near_corner_m(fitted) - near_corner_m(&true_box)).norm(), 0.0, most_m);
        assert_near(fitted.yaw_rad, true_box.yaw_rad, 0.02);
        assert_near(fitted.centre_m.z - fitted.size_m.z / 2.0, -HEIGHT_M, 0.05);
    }
    // A box without points stays, and its texts stay texts.
    assert_eq!((boxes[0].centre_m, boxes[0].size_m), (Vec3::new(150.0, 0.0, -1.0), Vec3::repeat(1.0)));
    assert_eq!((boxes[0].name.as_str(), boxes[0].class.as_str()), ("'=1+1", "Far, \"off\""));
    assert!(!folder.path("loose/fitted-boxes.csv").exists());

    let before = fs::read(&table).unwrap();
    folder
        .run(&format!("resimulate real.pcd {SENSOR} --boxes out/fitted-boxes.csv --fit-boxes -o out"))
        .ends(1, "an input");
    assert!(fs::read(&table).unwrap() == before);
}

#[test]
fn a_side_that_is_not_seen_stays_at_its_label() {
    let folder = record(&[[[10.0, 0.0, 1.25], [3.0, 2.0, 2.5], [0.0; 3]]], false, 0.01);
    fs::write(folder.path("real.boxes.csv"), "x,y,z,l,w,h,yaw\n10,0,-0.5,3.6,2.4,2.5,0\n").unwrap();
    figures(&folder, &format!("real.pcd {SENSOR} --fit-boxes -o out"));
    let fitted = read_boxes(&folder.path("out/fitted-boxes.csv"), None).unwrap().remove(0);
    assert_near(fitted.centre_m.x - fitted.size_m.x / 2.0, 8.5, 0.02);
    assert_near(fitted.centre_m.x + fitted.size_m.x / 2.0, 11.8, 0.03);
    assert_near(fitted.size_m.y, 2.0, 0.08);
}
