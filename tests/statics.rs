//! Static content: however it arrives it gives the same clouds, and what has not changed is not built again.

use crate::common;
use crate::roads;

use std::{collections::BTreeSet, sync::Arc};

use common::{block, encoded, feed, points, sensor, truth};
use osiray::Sensor;
use osiray::files::TraceReader;
use osiray::osi::{InputKind, Message, SensorDataBuffer, osi3};
use osiray_tools::scenario::Street;
use osiray_world::{Material, Mesh, NO_OBJECT};
use roads::{COARSE, Probe, light, on_road, plate, sign};

fn without_statics(full: &osi3::GroundTruth) -> osi3::GroundTruth {
    let (timestamp, host_vehicle_id) = (full.timestamp, full.host_vehicle_id);
    osi3::GroundTruth { timestamp, host_vehicle_id, moving_object: full.moving_object.clone(), ..Default::default() }
}

fn at(step: u32, frame: &osi3::GroundTruth) -> osi3::GroundTruth {
    osi3::GroundTruth { timestamp: truth(f64::from(step) / 10.0, Vec::new()).timestamp, ..frame.clone() }
}

/// A road with block 10, sign 11 and lamp 12.
fn furnished() -> osi3::GroundTruth {
    osi3::GroundTruth {
        stationary_object: vec![block(10, [20.0, 0.0, 1.0], [2.0; 3])],
        traffic_sign: vec![sign(11, [-5.0, 0.0, 2.0], [0.0, 1.0, 1.0])],
        traffic_light: vec![light(12, [0.0, 3.0, 2.0])],
        ..on_road(|x_m, _| 0.01 * x_m)
    }
}

fn seen(sensor: &mut Sensor, frame: &osi3::GroundTruth) -> Vec<u64> {
    let ids: BTreeSet<u64> = points(sensor, frame).iter().map(|point| point.object_id).collect();
    ids.into_iter().filter(|&id| id != NO_OBJECT).collect()
}

#[test]
fn once_in_every_frame_or_through_init_gives_the_same_bytes() {
    let frames = [0, 1, 2, 3].map(|step| {
        let mut frame = Street::DEMO.ground_truth(step * 100_000_000);
        frame.traffic_light.push(light(7, [9.0, 0.0, 2.0]));
        frame
            .road_marking
            .push(osi3::RoadMarking { id: Some(8.into()), base: plate([6.0, 0.0, 0.0], [2.0, 6.0, 0.0]) });
        frame
    });
    let [mut always, mut once, mut init, mut shuffled, mut never] = [(); 5].map(|_| sensor("ideal", COARSE));
    init.feed_initial(&frames[0].encode_to_vec()).unwrap();
    for (step, full) in frames.iter().enumerate() {
        let (expected, bare, mut reversed) = (encoded(&mut always, full), without_statics(full), full.clone());
        reversed.lane_boundary.reverse();
        reversed.stationary_object.reverse();
        assert!(encoded(&mut once, if step == 0 { full } else { &bare }) == expected);
        assert!(encoded(&mut init, &bare) == expected);
        assert!(encoded(&mut shuffled, &reversed) == expected);
        assert!(encoded(&mut never, &bare) != expected);
    }
}

#[test]
fn a_late_addition_appears_and_repeated_lights_drop_nothing_else() {
    let (full, mut sensor) = (furnished(), sensor("ideal", ""));
    let lights = osi3::GroundTruth { traffic_light: full.traffic_light.clone(), ..without_statics(&full) };
    assert_eq!(seen(&mut sensor, &full), [10, 11, 12]);
    assert_eq!(seen(&mut sensor, &at(1, &lights)), [10, 11, 12]);
    let late = osi3::GroundTruth { stationary_object: vec![block(13, [0.0, -9.0, 1.0], [2.0; 3])], ..lights.clone() };
    assert_eq!(seen(&mut sensor, &at(2, &late)), [10, 11, 12, 13]);
    assert_eq!(seen(&mut sensor, &at(3, &without_statics(&full))), [10, 11, 12, 13]);
}

#[test]
fn what_a_repeating_producer_drops_disappears_and_a_rollback_brings_it_back() {
    let (full, mut sensor) = (furnished(), sensor("ideal", ""));
    (0..3).for_each(|step| assert_eq!(seen(&mut sensor, &at(step, &full)), [10, 11, 12]));
    let before = sensor.state().clone();
    let fewer = osi3::GroundTruth { stationary_object: Vec::new(), traffic_light: Vec::new(), ..full.clone() };
    assert_eq!(seen(&mut sensor, &at(3, &fewer)), [11]);
    sensor.restore(before);
    assert_eq!(seen(&mut sensor, &at(3, &full)), [10, 11, 12]);
}

#[test]
fn what_came_through_init_stays_unless_frames_repeat_and_then_drop_it() {
    let (mut initial, mut sensor) = (furnished(), sensor("ideal", ""));
    initial.stationary_object.push(block(13, [0.0, -9.0, 1.0], [2.0; 3]));
    sensor.feed_initial(&initial.encode_to_vec()).unwrap();
    (0..3).for_each(|step| assert_eq!(seen(&mut sensor, &at(step, &furnished())), [10, 11, 12, 13]));
    let fewer = osi3::GroundTruth { stationary_object: Vec::new(), ..furnished() };
    assert_eq!(seen(&mut sensor, &at(3, &fewer)), [11, 12, 13]);
}

#[test]
fn only_what_depends_on_a_change_is_built_again() {
    let (mut frame, mut sensor) = (furnished(), sensor("ideal", COARSE));
    let mut steps = 0..;
    let mut ground = |frame: &osi3::GroundTruth| -> Vec<Arc<Mesh>> {
        feed(&mut sensor, &at(steps.next().unwrap(), frame));
        let scan = sensor.newest_scan().unwrap();
        scan.scene()
            .bodies
            .iter()
            .filter(|body| body.object_id == NO_OBJECT)
            .map(|body| body.part.mesh.clone())
            .collect()
    };
    let first = ground(&frame);
    let shared = |meshes: Vec<Arc<Mesh>>| first.iter().zip(&meshes).filter(|(a, b)| Arc::ptr_eq(a, b)).count();
    assert!(first.len() > 1);
    assert_eq!(shared(ground(&frame)), first.len());
    frame.traffic_light.push(light(14, [0.0, 3.0, 2.3]));
    frame.stationary_object.clear();
    frame.lane.reverse();
    assert_eq!(shared(ground(&frame)), first.len());
    frame.lane_boundary = on_road(|x_m, _| 0.02 * x_m).lane_boundary;
    assert_eq!(shared(ground(&frame)), 0);
}

#[test]
fn a_world_that_was_changed_step_by_step_equals_one_built_at_once() {
    let (mut frame, mut stepwise) = (furnished(), sensor("ideal", ""));
    frame.traffic_sign.push(sign(15, [8.0, 0.0, 0.08], [0.0, 3.0, 0.01]));
    (0..2).for_each(|step| feed(&mut stepwise, &at(step, &frame)));
    frame.lane_boundary = on_road(|x_m, _| 0.02 * x_m).lane_boundary;
    feed(&mut stepwise, &at(2, &frame));
    frame.stationary_object.push(block(9, [0.0, -9.0, 1.0], [2.0; 3]));
    assert!(points(&mut stepwise, &at(3, &frame)) == points(&mut sensor("ideal", ""), &at(3, &frame)));
}

#[test]
fn a_world_model_replaces_the_road_and_is_remembered() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world.obj");
    // A closed body that is the same whichever of its axes is up.
    let corners = "v 3 0 0\nv -3 0 0\nv 0 3 0\nv 0 -3 0\nv 0 0 3\nv 0 0 -3\n";
    let faces = "f 1 3 5\nf 3 2 5\nf 2 4 5\nf 4 1 5\nf 3 1 6\nf 2 3 6\nf 4 2 6\nf 1 4 6\n";
    std::fs::write(&path, [corners, faces].concat()).unwrap();
    let mut full = osi3::GroundTruth { model_reference: Some(path.to_str().unwrap().into()), ..furnished() };
    let mut sensor = sensor("ideal", COARSE);
    for frame in [full.clone(), at(1, &without_statics(&full))] {
        feed(&mut sensor, &frame);
        let probe = Probe::of(sensor.newest_scan().unwrap().scene(), |_| true);
        let top = probe.below([0.5, 0.5, 9.0]);
        assert_eq!((top.object_id, (top.height_m * 1e3).round()), (NO_OBJECT, 2000.0));
        assert_eq!(probe.ray([10.0, 0.0, 9.0], [0.0, 0.0, -1.0]), None);
        assert_eq!(probe.below([20.0, 0.1, 9.0]).object_id, 10);
    }
    full.model_reference = Some("nowhere.osgb".into());
    Probe::new(&full, "").assert_top([10.0, 1.0], Material::Asphalt, 0.1, 0.001);
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn esmini_gives_the_same_bytes_whether_it_repeats_its_static_content_or_not() {
    let [once, repeated] = ["", "_static_every_frame"].map(|mode| {
        let mut reader =
            TraceReader::open(&common::data(&format!("traces/esmini_gt_urban_junction_pedestrian{mode}.osi"))).unwrap();
        let (mut sensor, mut buffer, mut scans) = (sensor("ideal", COARSE), SensorDataBuffer::default(), Vec::new());
        while let Some(frame) = reader.next_frame().unwrap() {
            sensor.feed(InputKind::GroundTruth, frame, 0).unwrap();
            while let Some(mut scan) = sensor.next_scan() {
                scan.encode(&mut buffer);
                scans.push(buffer.bytes().to_vec());
            }
        }
        scans
    });
    assert!(once.len() == 100 && once == repeated);
}
