//! What sensors share in a rig never shows in their output.

use std::sync::Arc;

use osiray::osi::{InputKind, MAX_MOVING_OBJECTS, Message, osi3};
use osiray_tools::scenario::Street;
use osiray_world::Class;

use super::*;
use crate::common::*;

/// Returns how many bytes each sensor gave.
fn assert_same_as_alone(kind: InputKind, frames: impl IntoIterator<Item = Vec<u8>>) -> Vec<usize> {
    let mut rig = rig_of(mixed());
    let mut alone: Vec<_> = rig.sensors().iter().map(|sensor| Sensor::new(sensor.config().clone()).unwrap()).collect();
    let mut lengths = vec![0; alone.len()];
    for (index, frame) in frames.into_iter().enumerate() {
        let fed = rig.feed(kind, &frame, 0);
        for ((in_rig, alone), length) in rig.sensors_mut().iter_mut().zip(&mut alone).zip(&mut lengths) {
            assert_eq!(alone.feed(kind, &frame, 0), fed);
            let expected = outputs(alone);
            assert!(outputs(in_rig) == expected, "frame {index}, sensor {:?}", alone.config().id);
            *length += expected.concat().len();
        }
    }
    lengths
}

#[test]
fn each_sensor_gives_the_bytes_of_a_lone_run_whatever_time_does() {
    let street = Street { cars: 8, buildings: 6, poles: 2, ..Street::DEMO };
    // The step back by 0.2 ms is jitter for the slowest sensor and a break for the others.
    let times_us = [0, 30_000, 130_000, 130_000, 290_000, 289_800, 330_000, 400_000, 520_000, 9_000_000, 9_200_000];
    let mut frames = Vec::from(times_us.map(|time_us| street.ground_truth(time_us * 1000).encode_to_vec()));
    frames.insert(2, vec![0xff; 9]);
    assert!(assert_same_as_alone(InputKind::GroundTruth, frames).iter().all(|&length| length > 1000));
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn each_sensor_gives_the_bytes_of_a_lone_run_on_real_traces() {
    for (name, kind) in [
        ("esmini_gt_urban_junction_pedestrian_static_every_frame", InputKind::GroundTruth),
        ("esmini_gt_trailers_signs", InputKind::GroundTruth),
        ("esmini_sv_fmu_highway_cutin", InputKind::SensorView),
        ("sl-1-3__20230621T111704Z_sv_350_32112_100", InputKind::SensorView),
    ] {
        let trace = std::fs::read(data(&format!("traces/{name}.osi"))).unwrap();
        let mut rest = &trace[..];
        let frames = std::iter::from_fn(|| {
            let length = u32::from_le_bytes(rest.split_off(..4)?.try_into().unwrap());
            rest.split_off(..length as usize).map(Vec::from)
        });
        let lengths = assert_same_as_alone(kind, frames.take(60));
        assert!(lengths[0] > 10_000 && lengths[3] > 0, "{name}: {lengths:?}");
    }
}

#[test]
fn sensors_with_equal_world_settings_trace_the_very_same_meshes() {
    let mut rig = rig_of(json!({"a": "tis", "b": "ideal", "c": {"extends": "tis", "world": {"shapes": "box"}}}));
    rig.feed(InputKind::GroundTruth, &truth(0.0, vec![block(5, [9.0, 0.0, 1.0], [2.0; 3])]).encode_to_vec(), 0)
        .unwrap();
    let mesh = |sensor: &mut Sensor| {
        let scan = sensor.next_scan().unwrap();
        assert_eq!((scan.class_of(5), scan.class_of(6)), (Some(Class::Other), None));
        assert_near(scan.mounting().translation.z, 1.75, 1e-12);
        scan.scene().bodies.iter().find(|body| body.object_id == 5).unwrap().part.mesh.clone()
    };
    let meshes: Vec<_> = rig.sensors_mut().iter_mut().map(mesh).collect();
    assert!(Arc::ptr_eq(&meshes[0], &meshes[1]) && !Arc::ptr_eq(&meshes[0], &meshes[2]));
}

#[test]
fn a_warning_about_the_input_comes_once_and_one_about_a_sensor_names_it() {
    let wet = json!({"extends": "tis", "weather": {"rain_mm_h": 5}});
    let mut rig = rig_of(json!({"a": wet, "b": "tis", "c": wet, "d": {"extends": "tis", "host_id": 8}}));
    let world = osi3::GroundTruth { moving_object: vec![mover(HOST, [0.0, 0.0, 0.75], CAR_M)], ..truth(0.0, vec![]) };
    rig.feed(InputKind::GroundTruth, &world.encode_to_vec(), 0).unwrap();
    // A rig may move to another thread.
    let warnings = std::thread::spawn(move || {
        rig.sensors_mut().iter_mut().for_each(|sensor| _ = outputs(sensor));
        rig.take_warnings()
    });
    let starts: Vec<_> = warnings.join().unwrap().iter().map(|warning| warning[..15].to_owned()).collect();
    assert_eq!(starts, ["a: the weather ", "the host has no", "c: the weather ", "d: the host, ob"]);
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let mut sensor = sensor("tis", "");
    let crowd = [0x2a, 0].repeat(MAX_MOVING_OBJECTS + 1);
    let mut refusal =
        |frame: &[u8], time_ns| sensor.feed(InputKind::GroundTruth, frame, time_ns).unwrap_err().to_string();
    assert_eq!(refusal(&crowd, 0), "it has 100001 moving objects; the limit is 100000");
    assert!(refusal(&vec![0; osiray::osi::MAX_MESSAGE_BYTES + 1], 0).contains("bytes; the limit is"));
    assert!(refusal(&crowd[..2], i64::MAX).contains("250 years"));
    assert_eq!(sensor.time_ns(), None);
}

#[test]
fn input_too_dense_to_remember_still_gives_scans_and_a_state_that_loads() {
    let mut rig = rig_of(json!({"a": "tis"}));
    for step in 0..=50_000 {
        let world = truth(f64::from(step) / 1e6, vec![block(5, [9.0, 0.0, 1.0], [4.0; 3])]);
        rig.feed(InputKind::GroundTruth, &world.encode_to_vec(), 0).unwrap();
        if step == 30_000 {
            let state = rig.load(&Rig::save(&rig.state())).unwrap();
            rig.restore(state);
        }
    }
    let scan = rig.sensors_mut()[0].next_scan().unwrap();
    assert!(scan.end_ns() == 50_000_000 && scan.points().any(|point| point.object_id == 5));
}

#[test]
fn scans_that_nobody_takes_do_not_pile_up_for_ever() {
    let mut sensor = sensor("tis", "scan.rate_hz=1");
    (0..=20_050).for_each(|step| feed(&mut sensor, &truth(f64::from(step) / 100.0, vec![])));
    assert!(sensor.take_warnings().concat().contains("over 20000 frames"));
    assert_eq!(sensor.next_scan().unwrap().end_ns(), 200_000_000_000);
}
