//! Beams measured in scans of a courtyard that are worked out here, without osiray's tracer.

use std::fs;

use osiray::SensorConfig;
use osiray::config::ChannelGroup;
use osiray_world::Vec3;

use super::{at, exact, figures, write_cloud};
use crate::common::assert_near;
use crate::common::program::Folder;

const COLUMNS: usize = 600;
/// Elevation, height and azimuth offset, in the order of the lasers' numbers.
const LASERS: [[f64; 3]; 8] = [
    [-16.0, 0.10, 0.0],
    [1.5, 0.20, 0.1],
    [-11.0, 0.10, -0.2],
    [4.0, 0.20, 0.25],
    [-7.5, 0.10, 0.05],
    [-1.0, 0.20, -0.1],
    [-5.0, 0.10, 0.15],
    [-3.0, 0.20, -0.25],
];

/// Ring after ring, each from ahead to the left. The sensor moves `travel_m` along x, and that is compensated.
fn courtyard(travel_m: f64) -> Vec<(Vec3, usize)> {
    let point = |(ring, column): (usize, usize)| {
        let [elevation_deg, height_m, offset_deg] = LASERS[ring];
        let turned = column as f64 / COLUMNS as f64;
        let (azimuth, elevation) = ((360.0 * turned + offset_deg).to_radians(), elevation_deg.to_radians());
        let way = Vec3::new(azimuth.cos() * elevation.cos(), azimuth.sin() * elevation.cos(), elevation.sin());
        let from_m = Vec3::new(travel_m * (turned - 1.0), 0.0, height_m);
        let walls_m = [[-25.0, 40.0], [-4.0, 12.0], [-1.8, 100.0]];
        let to_wall_m = |axis: usize| ((walls_m[axis][usize::from(way[axis] > 0.0)] - from_m[axis]) / way[axis]).abs();
        (from_m + way * (0..3).map(to_wall_m).fold(f64::MAX, f64::min), ring)
    };
    (0..LASERS.len()).flat_map(|ring| (0..COLUMNS).map(move |column| (ring, column))).map(point).collect()
}

fn folder_with(points: Vec<(Vec3, usize)>) -> Folder {
    let folder = Folder::new();
    write_cloud(&folder, "scan.csv", points);
    fs::write(folder.path("scan.boxes.csv"), "x,y,z,l,w,h,yaw\n90,0,0,1,1,1,0\n").unwrap();
    folder
}

fn true_sensor(columns: usize) -> String {
    let channel = |[elevation_deg, height_m, _]: [f64; 3]| {
        format!(r#"{{"elevation_deg":{elevation_deg},"origin_m":[0,0,{height_m}]}}"#)
    };
    exact(&format!(r#""scan":{{"azimuth":{{"count":{columns}}},"channels":[{}]}}"#, LASERS.map(channel).join(",")))
}

/// The columns and the channels, from the top, that are measured in scan.csv.
fn measured(folder: &Folder, sensor: &str) -> (u32, Vec<ChannelGroup>) {
    figures(folder, &format!("scan.csv --sensor {sensor} --write-sensor own.json"));
    let scan = SensorConfig::load(folder.path("own.json").to_str().unwrap()).unwrap().scan;
    (scan.azimuth.count, scan.channels.unwrap())
}

#[track_caller]
fn assert_lasers(channels: &[ChannelGroup], tolerances: [f64; 3]) {
    let mut lasers = LASERS;
    lasers.sort_by(|a, b| b[0].total_cmp(&a[0]));
    assert_eq!(channels.len(), lasers.len());
    for (channel, laser) in channels.iter().zip(lasers) {
        let found = [&channel.elevation_deg, &channel.origin_m[2], &channel.azimuth_offset_deg];
        (0..3).for_each(|part| assert_near(found[part].value(0, 1), laser[part], tolerances[part]));
    }
}

#[test]
fn another_sensor_gives_way_to_the_measured_beams() {
    let folder = folder_with(courtyard(0.0));
    let other = exact(r#""scan":{"azimuth":{"count":360},"elevation":{"count":12}}"#);
    let (replaced, told) = figures(&folder, &format!("scan.csv --sensor {other}"));
    assert!(
        told.contains("the scan has 8 rings and the sensor 12") && told.contains("600 columns to a turn"),
        "{told}"
    );
    assert_near(at(&replaced, "point_cloud.median_range_error_m"), 0.0, 0.05);
    assert_near(at(&replaced, "point_cloud.simulated_points") / at(&replaced, "point_cloud.real_points"), 1.0, 0.1);

    let (kept, told) = figures(&folder, &format!("scan.csv --sensor {other} --keep-beams"));
    assert!(told.contains("Its own beams are used") && at(&kept, "point_cloud.chamfer_m") > 0.3, "{told}");

    let (columns, channels) = measured(&folder, &other);
    assert_eq!(columns, 600);
    assert_lasers(&channels, [0.002, 0.002, 0.002]);
}

#[test]
fn a_sensor_that_matches_stays_as_it_is() {
    let mut few = courtyard(0.0);
    // The top ring has two points, and another ring none.
    few.retain(|(at_m, ring)| *ring != 5 && (*ring != 3 || at_m.x > 39.0 && at_m.y.abs() < 0.4));
    let echoes = courtyard(0.0).into_iter().flat_map(|point| [point; 2]).collect();
    for points in [courtyard(0.0), courtyard(1.5), few, echoes] {
        let folder = folder_with(points);
        let told = figures(&folder, &format!("scan.csv --sensor {} -o free", true_sensor(610))).1;
        assert!(!told.contains("beams"), "{told}");
        figures(&folder, &format!("scan.csv --sensor {} --keep-beams -o kept", true_sensor(610)));
        let [free, kept] = ["free", "kept"].map(|name| fs::read(folder.path(name).join("simulated.pcd")).unwrap());
        assert!(free == kept);
        // Rings that the scan does not show are not lost.
        assert_eq!(measured(&folder, &true_sensor(610)).1.len(), LASERS.len());
    }
}

#[test]
fn a_cropped_scan_and_a_compensated_one_show_their_beams() {
    let mut cropped = courtyard(0.0);
    cropped.retain(|(at_m, _)| at_m.x > at_m.y.abs());
    let folder = folder_with(cropped);
    let (columns, channels) = measured(&folder, "ideal");
    assert_eq!(columns, 600);
    assert_lasers(&channels, [0.002, 0.002, 0.002]);
    let (scores, told) = figures(&folder, "scan.csv --sensor own.json");
    assert!(told.contains("in sectors without a real one") && !told.contains("does not match"), "{told}");
    assert_near(at(&scores, "point_cloud.simulated_points") / at(&scores, "point_cloud.real_points"), 1.0, 0.1);

    // Heights are not told from elevations here, so the rings are held where most of their points are.
    let (columns, channels) = measured(&folder_with(courtyard(1.5)), &true_sensor(900));
    assert_near(columns, 600.0, 15.0);
    let lowest = channels.last().unwrap();
    let reach_m = (1.8 + lowest.origin_m[2].value(0, 1)) / -lowest.elevation_deg.value(0, 1).to_radians().tan();
    assert_near(reach_m, 1.9 / 16.0_f64.to_radians().tan(), 0.6);
}

#[test]
fn kitti_scans_have_their_rings_in_the_order_of_their_points() {
    let folder = folder_with(Vec::new());
    let mut points = courtyard(0.0);
    let turned = |at_m: &Vec3| at_m.y.atan2(at_m.x).rem_euclid(std::f64::consts::TAU);
    points.sort_by(|a, b| a.1.cmp(&b.1).then(turned(&a.0).total_cmp(&turned(&b.0))));
    let values = points.iter().flat_map(|(at_m, _)| [at_m.x, at_m.y, at_m.z, 0.1]);
    fs::write(folder.path("scan.bin"), Vec::from_iter(values.flat_map(|value| (value as f32).to_le_bytes()))).unwrap();
    figures(&folder, "scan.bin --sensor ideal --write-sensor own.json");
    let own = SensorConfig::load(folder.path("own.json").to_str().unwrap()).unwrap();
    assert_lasers(&own.scan.channels.unwrap(), [0.002, 0.002, 0.002]);
}

#[test]
fn rings_that_are_no_cones_are_not_measured() {
    let sensor = true_sensor(600);
    let mixed = courtyard(0.0).into_iter().zip(0..).map(|((at_m, _), index)| (at_m, index % 7));
    let folder = folder_with(mixed.collect());
    folder.run(&format!("resimulate scan.csv --sensor {sensor}")).ends(0, "beams cannot be measured");
    folder.run(&format!("resimulate scan.csv --sensor {sensor} --write-sensor own.json")).ends(1, "the field ring");
    assert!(!folder.path("own.json").exists());

    let folder = folder_with(courtyard(0.0).into_iter().zip(0..).map(|((at_m, _), ring)| (at_m, ring)).collect());
    folder.run(&format!("resimulate scan.csv --sensor {sensor}")).ends(0, "4800 rings, and the limit is 1024");
}
