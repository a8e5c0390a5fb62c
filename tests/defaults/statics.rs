//! Each way in which producers send static content, against the world that they mean.

use std::collections::BTreeSet;

use super::*;

/// The ids of the static objects in the newest scan's scene, and whether it has a road.
fn present(sensor: &mut Sensor) -> (BTreeSet<u64>, bool) {
    let scan = sensor.newest_scan().unwrap();
    let bodies = &scan.scene().bodies;
    let has_road = bodies.iter().any(|body| body.part.mesh.materials.contains(&osiray_world::Material::Terrain));
    (bodies.iter().map(|body| body.object_id).filter(|&id| id != NO_OBJECT).collect(), has_road)
}

fn after(sensor: &mut Sensor, frames: impl IntoIterator<Item = osi3::GroundTruth>) -> Vec<u64> {
    for (frame, step) in frames.into_iter().zip(0..) {
        feed(sensor, &osi3::GroundTruth { timestamp: Some(osi3::Timestamp::from_ns(step * 100_000_000)), ..frame });
    }
    Vec::from_iter(present(sensor).0)
}

fn one_beam(settings: &str) -> Sensor {
    sensor("ideal", &format!("scan.azimuth.count=1 scan.elevation.count=1 {settings}"))
}

/// Stationary objects have ids below 50, signs below 100, and lights the rest.
fn with(ids: &[u64], has_road: bool) -> osi3::GroundTruth {
    let mut frame = scene(0.0, vec![], vec![]);
    for &id in ids {
        let centre_m = [id as f64 - 70.0, 12.0, 1.0];
        match id {
            ..50 => frame.stationary_object.push(block(id, centre_m, [0.5, 0.5, 2.0])),
            50..100 => frame.traffic_sign.push(roads::sign(id, centre_m, [0.0, 0.6, 0.6])),
            _ => frame.traffic_light.push(roads::light(id, centre_m)),
        }
    }
    if has_road { with_road(frame, 1000, 0.0, 0.0) } else { frame }
}

fn repeated(frame: osi3::GroundTruth, times: usize) -> Vec<osi3::GroundTruth> {
    vec![frame; times]
}

#[test]
fn one_member_that_repeats_says_nothing_of_the_others() {
    for one in [5, 57] {
        let frames = [vec![with(&[5, 6, 57], true)], repeated(with(&[one], false), 7)].concat();
        assert_eq!(after(&mut one_beam(""), frames), [5, 6, 57]);
    }
}

#[test]
fn what_is_sent_twice_stays() {
    let frames = [repeated(with(&[5, 6], true), 2), repeated(with(&[], false), 6)].concat();
    assert_eq!(after(&mut one_beam(""), frames), [5, 6]);
}

#[test]
fn a_road_that_repeats_says_nothing_of_objects_that_do_not() {
    let (all, road, none) = (with(&[5, 6, 7], true), with(&[], true), with(&[], false));
    let one = with(&[5], true);
    for frames in [
        [repeated(all.clone(), 2), repeated(road.clone(), 4)].concat(),
        [repeated(all.clone(), 2), repeated(one.clone(), 4)].concat(),
        [vec![all.clone()], repeated(road, 4), repeated(one.clone(), 4)].concat(),
        vec![all, none.clone(), one.clone(), none, one],
    ] {
        assert_eq!(after(&mut one_beam(""), frames), [5, 6, 7]);
    }
}

#[test]
fn a_late_frame_or_a_gap_is_no_new_map() {
    for (time_s, news) in [(0.88, with(&[9], false)), (4.0, with_road(with(&[9], false), 2000, 30.0, 0.0))] {
        let (mut sensor, map) = (one_beam(""), with(&[5, 6, 7, 8, 50, 51, 52], true));
        after(&mut sensor, [vec![map], repeated(with(&[], false), 9)].concat());
        feed(&mut sensor, &osi3::GroundTruth { timestamp: truth(time_s, vec![]).timestamp, ..news });
        feed(&mut sensor, &scene(time_s + 0.1, vec![], vec![]));
        assert_eq!(Vec::from_iter(present(&mut sensor).0), [5, 6, 7, 8, 9, 50, 51, 52]);
    }
}

#[test]
fn lights_that_do_not_repeat_stay() {
    let frames = [vec![with(&[101, 102, 103], false)], repeated(with(&[102, 103], false), 5)].concat();
    assert_eq!(after(&mut one_beam(""), frames), [101, 102, 103]);
}

#[test]
fn what_a_whole_world_once_a_second_lacks_is_gone_with_a_warning() {
    let second = |ids: &[u64]| [vec![with(ids, true)], repeated(with(&[], false), 9)].concat();
    let mut sensor = one_beam("");
    assert_eq!(after(&mut sensor, [second(&[5, 6, 8]), second(&[5, 6])].concat()), [5, 6]);
    assert_eq!(warned(&mut sensor, "stationary_object 8 is missing"), 1);
}

#[test]
fn a_producer_that_culls_is_followed_when_its_host_is_moved_far_away() {
    let far = |ids: &[u64]| with_road(with(ids, false), 2000, 30.0, 0.0);
    let frames = [repeated(with(&[5, 6, 7, 8], true), 4), repeated(far(&[9, 10]), 3), vec![far(&[9])]].concat();
    assert_eq!(after(&mut one_beam(""), frames), [9]);
}

#[test]
fn a_setting_says_what_cannot_be_told() {
    let ambiguous = [repeated(with(&[5], false), 5), vec![with(&[], false)]].concat();
    let evident = [repeated(with(&[5, 6], true), 5), vec![with(&[5], true)]].concat();
    for (mode, expected) in [("auto", [&[5][..], &[5]]), ("cumulative", [&[5], &[5, 6]]), ("whole", [&[], &[5]])] {
        let found = [&ambiguous, &evident]
            .map(|frames| after(&mut one_beam(&format!("world.static_content={mode}")), frames.clone()));
        assert_eq!(found, expected, "{mode}");
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Way {
    Once,
    OnceWithChanges,
    Twice,
    TwiceWithChanges,
    EveryFrame,
    Culled,
    EverySecond,
    EverySecondWithChanges,
    ControlledLights,
    RoadInEveryFrame,
}

#[test]
fn every_way_of_sending_gives_the_world_that_is_meant() {
    use Way::*;
    let ways = [
        Once,
        OnceWithChanges,
        Twice,
        TwiceWithChanges,
        EveryFrame,
        Culled,
        EverySecond,
        EverySecondWithChanges,
        ControlledLights,
        RoadInEveryFrame,
    ];
    let mut removals = 0;
    for seed in 0..300 {
        let (random, way) = (&mut SmallRng::seed_from_u64(seed), ways[seed as usize % ways.len()]);
        let (has_road, holds) = (way == RoadInEveryFrame || random.random_bool(0.7), random.random_range(1..4));
        let mut world = BTreeSet::from_iter((2..140).filter(|_| random.random_bool(0.25)));
        let few = Vec::from_iter(world.iter().copied().filter(|&id| match way {
            ControlledLights => id >= 100 && random.random_bool(0.8),
            _ => random.random_bool(0.1),
        }));
        let (mut sensor, mut known) = (one_beam(""), BTreeSet::new());
        for step in 0..25_u64 {
            let is_whole = match way {
                Twice | TwiceWithChanges => step < 2,
                EveryFrame | Culled => true,
                EverySecond | EverySecondWithChanges => step % 10 == 0,
                _ => step == 0,
            };
            let may_remove = is_whole && step >= 3 && (has_road || way != EverySecondWithChanges);
            let gone = world.iter().copied().filter(|id| *id < 50 && !few.contains(id)).nth(1);
            if let Some(id) = gone.filter(|_| may_remove && way != Culled && step % 5 == 0) {
                removals += usize::from(world.remove(&id));
            }
            let late = (step == 7 && way != Culled)
                .then_some(1 + 49 * (seed % 2))
                .filter(|&id| id != HOST && world.insert(id));
            let changing =
                matches!(way, OnceWithChanges | TwiceWithChanges | EverySecondWithChanges | ControlledLights);
            let sent = Vec::from_iter(world.iter().copied().filter(|id| match way {
                Culled => (id % 50).abs_diff(12 + step) <= 15,
                _ => is_whole || changing && few.contains(id) || late == Some(*id),
            }));
            let mut frame = with(&sent, has_road && (is_whole || way == RoadInEveryFrame));
            for object in
                frame.stationary_object.iter_mut().filter(|it| changing && few.contains(&it.id.unwrap().value()))
            {
                object.base.as_mut().unwrap().orientation = Some([0.0, 0.0, step as f64].into());
            }
            // Untimed, under a master that may be faster. The host creeps, so that frames differ.
            frame.timestamp = None;
            place(&mut frame.moving_object[0], [step as f64 / 100.0, 0.0, 0.75]);
            for hold in 0..holds {
                sensor
                    .feed(InputKind::GroundTruth, &frame.encode_to_vec(), (step * holds + hold) as i64 * 100_000_000)
                    .unwrap();
            }
            known.extend(sent.iter().copied());
            let (found, found_road) = present(&mut sensor);
            let context = format!("{way:?}, seed {seed}, step {step}");
            assert_eq!(found_road, has_road, "{context}");
            match way {
                // What has left the range is still there in truth, so it may stay for a while.
                Culled => {
                    assert!(sent.iter().all(|id| found.contains(id)) && found.len() < sent.len() + 9, "{context}")
                }
                _ => assert_eq!(found, world, "{context}"),
            }
        }
    }
    assert!(removals > 150, "{removals}");
}

#[test]
fn a_restart_with_another_map_forgets_the_old_one_and_a_jump_back_alone_does_not() {
    for (restart, expected) in
        [(with(&[7], true), &[7][..]), (with(&[7], false), &[7]), (with(&[57, 101], false), &[5, 6, 57, 101])]
    {
        let mut sensor = one_beam("");
        after(&mut sensor, [vec![with(&[5, 6, 57, 101], true)], repeated(with(&[57, 101], false), 9)].concat());
        assert_eq!(after(&mut sensor, [restart, with(&[], false)]), expected);
    }
}

#[test]
fn fog_that_is_sent_once_lasts_until_other_weather_or_another_run() {
    let mut sensor = sensor("generic-64", COARSE);
    let mut farthest_m = |time_s: f64, fog: Option<i32>, ids: &[u64]| {
        let environmental_conditions =
            fog.map(|_| osi3::EnvironmentalConditions { temperature: None, fog, precipitation: None });
        let frame = osi3::GroundTruth {
            environmental_conditions,
            timestamp: truth(time_s, vec![]).timestamp,
            ..with(ids, false)
        };
        points(&mut sensor, &frame).iter().map(|point| point.range_m).fold(0.0, f32::max)
    };
    let frames =
        [(0.0, Some(9), &[5][..]), (0.1, None, &[]), (0.2, Some(2), &[]), (0.3, Some(9), &[]), (0.0, None, &[6])];
    assert_eq!(frames.map(|(time_s, fog, ids)| farthest_m(time_s, fog, ids) < 30.0), [true, true, false, true, false]);
}

#[test]
fn of_content_that_is_added_during_a_drive_only_what_is_near_is_built() {
    let (road, mut sensor) = (roads::culling::LongRoad::new(40), sensor("ideal", COARSE));
    let mut sent = osi3::GroundTruth::default();
    // Out, with each member sent once as it comes near, and back with none.
    for (step, piece) in (0..38).chain((2..38).rev().step_by(5)).enumerate() {
        let whole = road.frame(step as f64 / 10.0, 100.0 * f64::from(piece) + 50.0);
        let mut news = roads::culling::culled(&whole, 260.0);
        news.lane.retain(|it| !sent.lane.contains(it));
        news.lane_boundary.retain(|it| !sent.lane_boundary.contains(it));
        news.stationary_object.retain(|it| !sent.stationary_object.contains(it));
        news.traffic_sign.retain(|it| !sent.traffic_sign.contains(it));
        sent.merge(&*news.encode_to_vec()).unwrap();
        feed(&mut sensor, &news);
        let scan = sensor.newest_scan().unwrap();
        if step > 20 {
            let (found, is_known) =
                (Vec::from_iter(scan.points()), |piece: u64| scan.class_of(106 + 10 * piece).is_some());
            assert!(is_known(piece as u64) && (0..40).filter(|&piece| is_known(piece)).count() < 12, "step {step}");
            let expected = points(&mut common::sensor("ideal", COARSE), &whole);
            let is_same = |(a, b): (&Point, &Point)| a.object_id == b.object_id && (a.range_m - b.range_m).abs() < 0.01;
            assert!(found.len() == expected.len() && found.iter().zip(&expected).all(is_same), "step {step}");
        }
    }
}
