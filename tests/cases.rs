//! Faults that users have reported against other simulators, as far as the tests of each feature do not cover them.

use crate::common;
use crate::roads;

use common::{CAR_M, assert_near, base, block, host, mover, points, sensor, truth};
use osiray::osi::{InputKind, Message, SensorDataBuffer, osi3};
use osiray_world::NO_OBJECT;

/// esmini 97.
#[test]
fn a_car_whose_centre_is_outside_the_field_of_view_returns_points() {
    let mut frame = truth(0.0, Vec::new());
    frame.moving_object.push(roads::car(2, [10.0, 6.3, 0.0]));
    assert!(6.3_f64.atan2(10.0).to_degrees() > 32.0);
    let cloud = points(&mut sensor("ideal", "scan.azimuth.fov_deg=60 scan.azimuth.count=241"), &frame);
    let on_car = Vec::from_iter(cloud.iter().filter(|point| point.object_id == 2));
    assert!(on_car.len() > 100 && on_car.iter().all(|point| point.azimuth_rad.to_degrees() < 30.001));
}

/// esmini 761.
#[test]
fn a_view_with_no_version_or_an_old_one_is_answered_in_ours() {
    let old = osi3::InterfaceVersion { version_major: Some(3), version_minor: Some(0), version_patch: None };
    for version in [None, Some(old)] {
        let view =
            osi3::SensorView { version, global_ground_truth: Some(truth(0.0, Vec::new())), ..Default::default() };
        let (mut sensor, mut buffer) = (sensor("ideal", roads::COARSE), SensorDataBuffer::default());
        sensor.feed(InputKind::SensorView, &view.encode_to_vec(), 0).unwrap();
        sensor.next_scan().unwrap().encode(&mut buffer);
        let stated = osi3::SensorData::decode(buffer.bytes()).unwrap().version.unwrap();
        assert_eq!([stated.version_major(), stated.version_minor(), stated.version_patch()], [3, 8, 0]);
    }
}

/// esmini 353.
#[test]
fn a_mounting_counts_from_the_rear_axle_in_length_and_in_height() {
    let mut frame = truth(0.0, vec![block(2, [21.0, 0.0, 5.0], [2.0, 9.0, 10.0])]);
    frame.moving_object[0].vehicle_attributes.as_mut().unwrap().bbcenter_to_rear = Some([-1.4, 0.0, -0.35].into());
    for point in points(&mut sensor("ideal", "scan.azimuth.count=90 mounting.x_m=1 mounting.z_m=1.5"), &frame) {
        match point.object_id {
            NO_OBJECT => assert_near(point.position_m[2], -(0.75 - 0.35 + 1.5), 1e-3),
            _ => assert_near(point.position_m[0], 20.0 + 1.4 - 1.0, 1e-3),
        }
    }
}

/// o3de-rgl-gem 22.
#[test]
fn a_target_at_30_m_s_is_shifted_by_its_speed_times_each_beams_time() {
    let mut target = mover(2, [50.0, 0.0, 1.0], [40.0, 400.0, 40.0]);
    base(&mut target).velocity = Some([30.0, 0.0, 0.0].into());
    let frame = osi3::GroundTruth { moving_object: vec![host(), target], ..truth(0.0, Vec::new()) };
    let settings = "scan.order=columns scan.azimuth.fov_deg=90 scan.azimuth.count=100 scan.elevation.count=1 scan.elevation.center_deg=0 mounting.x_m=0";
    let cloud = points(&mut sensor("ideal", settings), &frame);
    assert_eq!(cloud.len(), 100);
    for (column, point) in (1..).zip(cloud) {
        assert_near(point.position_m[0], 30.0 + 30.0 * (f64::from(column) / 1000.0 - 0.1), 1e-3);
    }
}

/// gz-sensors 26.
#[test]
fn the_program_needs_no_display_and_nothing_else_from_its_environment() {
    let folder = tempfile::tempdir().unwrap();
    let mut frame = truth(0.0, Vec::new());
    frame.moving_object.push(mover(2, [9.0, 0.0, 0.75], CAR_M));
    let frame = frame.encode_to_vec();
    std::fs::write(folder.path().join("in.osi"), [&(frame.len() as u32).to_le_bytes()[..], &frame].concat()).unwrap();
    let mut program = std::process::Command::new(env!("CARGO_BIN_EXE_osiray"));
    let output = program.args(["run", "in.osi", "-o", "out.osi"]).current_dir(&folder).env_clear().output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let data = osi3::SensorData::decode(&std::fs::read(folder.path().join("out.osi")).unwrap()[4..]).unwrap();
    assert!(common::lidar_data(&data).detection.iter().any(|detection| detection.object_id == Some(2.into())));
}
