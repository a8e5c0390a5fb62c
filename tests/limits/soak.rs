//! Long runs in which nothing stays.

use osiray::Sensor;
use osiray::osi::{SensorDataBuffer, osi3};

use crate::common::memory::used_bytes;
use crate::common::{self, block, feed};
use crate::models::Folder;
use crate::roads::culling::{LongRoad, culled};
use crate::roads::{add_road, car, sign};

/// The most memory that is held after a step, in each quarter of a run.
fn held_bytes(sensor: &mut Sensor, steps: u32, frame: impl Fn(u32) -> osi3::GroundTruth) -> [isize; 4] {
    let (before, mut held, mut buffer, mut scans) = (used_bytes(), [0; 4], SensorDataBuffer::default(), 0);
    for step in 0..steps {
        feed(sensor, &frame(step));
        scans += sensor.newest_scan().map(|mut scan| scan.encode(&mut buffer)).map_or(0, |()| 1);
        let quarter = &mut held[(4 * step / steps) as usize];
        *quarter = (used_bytes() - before).max(*quarter);
    }
    assert!(scans >= steps / 10);
    println!("{held:?} bytes");
    held
}

#[track_caller]
fn assert_flat([first, second, third, last]: [isize; 4]) {
    assert!(third.max(last) as f64 <= 1.05 * first.max(second) as f64, "{first} {second} {third} {last}");
}

/// Each object lives for a few steps, and has an id, a size and a model that no other has had.
fn passing(step: u32, folder: &str) -> osi3::GroundTruth {
    let mut truth = common::truth(f64::from(step) / 100.0, Vec::new());
    let share = |number: u32| f64::from(number) * 0.618_034 % 1.0;
    add_road(&mut truth, u64::from(step / 200) * 10, [-8, 8], |x, y| [x, y, x * share(step / 200) / 99.0]);
    for number in step / 2..step / 2 + 2 {
        let (id, model_reference) = (10 * u64::from(number), Some(format!("{folder}/{number}.glb")));
        let mut object = osi3::StationaryObject { model_reference, ..block(id + 6, [9.0, 5.0, 1.0], [2.0; 3]) };
        let outline_m = [[0.0, 0.0], [1.0, 0.0], [0.0, 0.5 + share(number)]];
        object.base.as_mut().unwrap().base_polygon = outline_m.map(Into::into).to_vec();
        truth.stationary_object.extend([object, block(id + 7, [f64::NAN; 3], [1.0; 3])]);
        truth.traffic_sign.push(sign(id + 8, [5.0, -4.0, 2.0], [0.0, 0.5 + share(number), 0.5]));
        let model_reference = Some(format!("{folder}/mover {number}.obj"));
        truth
            .moving_object
            .push(osi3::MovingObject { model_reference, ..common::mover(id + 9, [-7.0, 0.0, 1.0], [2.0; 3]) });
    }
    let mut off_road = car(u64::from(step / 20) * 10 + 5, [0.0, 9.0, share(step / 20)]);
    common::base(&mut off_road).dimension =
        Some([3.5 + 2.0 * share(step / 20), 1.8, 1.3 + share(step / 20 * 7)].into());
    truth.moving_object.push(off_road);
    truth
}

#[test]
fn memory_stays_flat_over_100_000_steps_of_objects_that_come_and_go() {
    let (folder, mut sensor) =
        (Folder::new(), common::sensor("generic-64", "scan.azimuth.count=8 scan.elevation.count=2"));
    // Warnings are taken only at the end, as by a caller that ignores them.
    assert_flat(held_bytes(&mut sensor, 100_000, |step| passing(step, &folder.path("gone"))));
    let warnings = sensor.take_warnings();
    assert!(warnings.len() < 250 && warnings.iter().any(|warning| warning.contains("no more are named")));
}

#[test]
fn memory_stays_flat_on_a_road_that_is_culled_by_range() {
    let (road, mut sensor) =
        (LongRoad::new(400), common::sensor("ideal", "scan.azimuth.count=8 scan.elevation.count=2"));
    let frame = |step: u32| culled(&road.frame(f64::from(step) / 10.0, 100.0 * f64::from(step)), 150.0);
    assert_flat(held_bytes(&mut sensor, 400, frame));
}
