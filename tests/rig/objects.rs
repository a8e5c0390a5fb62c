//! Detected objects, logical detections and the input passed on. Their geometry is checked in `tests/interop`.

use osiray::SensorConfig;
use osiray::osi::{Message, osi3};
use osiray_tools::scenario::Street;

use super::*;
use crate::common::*;

const LISTING: &str = "scan.azimuth.count=360 scan.elevation.count=16 output.objects=true";

/// The tracking id, whether it moves, and the age in ms of each object of the scan after this frame.
fn listed(sensor: &mut Sensor, world: &osi3::GroundTruth) -> Vec<(u64, bool, i64)> {
    feed(sensor, world);
    let scan = sensor.newest_scan().unwrap();
    scan.objects()
        .iter()
        .map(|object| (object.tracking_id, object.is_moving, (object.age_s * 1e3).round() as i64))
        .collect()
}

fn with_car(time_s: f64, x_m: f64, blocks: Vec<osi3::StationaryObject>) -> osi3::GroundTruth {
    osi3::GroundTruth { moving_object: vec![host(), mover(2, [x_m, 0.0, 1.0], [2.0; 3])], ..truth(time_s, blocks) }
}

#[test]
fn an_object_is_listed_while_it_is_hit_and_its_age_counts_from_then() {
    for mut sensor in
        [sensor("ideal", &format!("{LISTING} world.host_blocks=true")), sensor("tis", "output.objects=true")]
    {
        let mut after = |time_s, x_m| {
            listed(&mut sensor, &with_car(time_s, x_m, vec![block(9, [20.0, 0.0, 2.0], [1.0, 9.0, 4.0])]))
        };
        assert_eq!(after(0.0, 10.0), [(2, true, 0), (9, false, 0)]);
        assert_eq!(after(0.1, 10.0), [(2, true, 100), (9, false, 100)]);
        assert_eq!(after(0.2, 30.0), [(9, false, 200)]);
        assert_eq!(after(0.3, 10.0), [(2, true, 0), (9, false, 300)]);
        assert_eq!(after(0.0, 10.0), [(2, true, 0), (9, false, 0)]);
    }
}

#[test]
fn fog_and_the_least_number_of_returns_decide() {
    let world = with_car(0.0, 40.0, vec![]);
    let count = points(&mut sensor("generic-64", ""), &world).iter().filter(|point| point.object_id == 2).count();
    let is_listed = |setting: &str| {
        !listed(&mut sensor("generic-64", &format!("output.objects=true {setting}")), &world).is_empty()
    };
    assert!(is_listed("") && !is_listed("weather.visibility_m=20"));
    assert!(
        is_listed(&format!("output.min_returns={count}")) && !is_listed(&format!("output.min_returns={}", count + 1))
    );
}

#[test]
fn objects_that_share_an_id_are_told_apart_and_keep_their_tracking_ids() {
    let mut sensor = sensor("ideal", LISTING);
    let mut after =
        |time_s, x_m| listed(&mut sensor, &with_car(time_s, x_m, vec![block(2, [20.0, 0.0, 2.0], [1.0, 9.0, 4.0])]));
    assert_eq!(after(0.0, 30.0), [(2, false, 0)]);
    assert_eq!(after(0.1, 10.0), [(2 + (1 << 56), true, 0), (2, false, 100)]);
    assert_eq!(after(0.2, 10.0), [(2 + (1 << 56), true, 100), (2, false, 200)]);
}

#[test]
fn a_static_outline_gives_the_box() {
    let mut rail = block(5, [0.0, 0.0, 1.0], [0.0, 0.0, 2.0]);
    rail.base.as_mut().unwrap().base_polygon =
        [[10.0, 1.0], [11.0, 1.0], [11.0, 5.0], [10.0, 5.0]].map(Into::into).into();
    let mut sensor = sensor("ideal", LISTING);
    feed(&mut sensor, &truth(0.0, vec![rail]));
    let object = sensor.next_scan().unwrap().objects()[0];
    assert_eq!(
        [object.size_m, object.relative.position_m()].map(<[f64; 3]>::from),
        [[1.0, 4.0, 2.0], [10.5, 3.0, -0.75]]
    );
}

#[test]
fn all_options_together_are_a_message_of_the_length_that_prost_gives() {
    let options = "output.objects=true output.logical_detections=true output.sensor_view=true id=18000000000000000000";
    for columns in [1, 2, 3, 20, 300] {
        let settings = format!("{options} scan.azimuth.count={columns} output.organised=true weather.rain_mm_h=99");
        let world = Street::DEMO.ground_truth(0);
        let bytes = encoded(&mut sensor("generic-64", &settings), &world);
        let data = osi3::SensorData::decode(&*bytes).unwrap();
        let logical = data.logical_detection_data.as_ref().unwrap();
        assert_eq!(data.encoded_len(), bytes.len());
        assert!(bytes.windows(64).any(|found| found == &logical.logical_detection[0].encode_to_vec()[..64]));
        assert_eq!(
            logical.logical_detection.len() as u32,
            lidar_data(&data).header.unwrap().number_of_valid_detections()
        );
        assert!(data.sensor_view[0].global_ground_truth == Some(world));
    }
}

#[test]
fn settings_that_could_pass_osmps_limit_are_refused() {
    let settings =
        ["output.logical_detections=true", "output.sensor_view=true", "lidar.returns=all", "scan.azimuth.count=10000"];
    let refusal = Sensor::new(SensorConfig::load_with("ideal", &settings).unwrap()).err().unwrap().to_string();
    assert!(
        refusal.starts_with("output.logical_detections: with 5120000 points") && refusal.ends_with("2 GiB"),
        "{refusal}"
    );
}
