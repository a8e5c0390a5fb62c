//! Where beams point and when they fire.

use osiray::sensor::view_request;
use osiray_models::tis::Signal::*;

use super::*;
use crate::common::{assert_near, base, mover, truth};

/// Azimuth and elevation in degrees, and the time in periods, in order of id.
fn beams(assignments: &str) -> Vec<[f64; 3]> {
    let sensor = osiray::Sensor::new(settings(assignments)).unwrap();
    let pattern = sensor.pattern();
    let rounded = |value: f64| (value * 1e6).round() / 1e6;
    let row = |beam: &osiray_models::scan::Beam| {
        [beam.azimuth_rad.to_degrees(), beam.elevation_rad.to_degrees(), beam.time_s * 20.0]
    };
    pattern.beams().iter().map(|beam| row(beam).map(rounded)).collect()
}

#[test]
fn the_field_of_view_runs_from_edge_to_edge() {
    let azimuths = |assignments: &str| beams(assignments).iter().map(|beam| beam[0]).collect::<Vec<_>>();
    let line = "scan.azimuth.count=3 scan.azimuth.fov_deg=60";
    assert_eq!(azimuths(line), [30.0, 0.0, -30.0]);
    assert_eq!(azimuths(&format!("{line} {CONE}")), [20.0, 0.0, -20.0]);
    assert_eq!(azimuths(&format!("{line} {CONE} beam.azimuth_width_deg=60")), [0.0; 3]);
    let circle = "scan.azimuth.count=4 scan.azimuth.fov_deg=360";
    assert_eq!(azimuths(circle), [180.0, 90.0, 0.0, -90.0]);
    assert_eq!(azimuths(&format!("{circle} {CONE} beam.azimuth_width_deg=90")), [135.0, 45.0, -45.0, -135.0]);
    let column =
        beams("scan.elevation.count=2 scan.elevation.fov_deg=180 beam.shape=pyramid beam.elevation_width_deg=30");
    assert_eq!([column[0][1], column[1][1]], [75.0, -75.0]);

    let request = view_request(&settings(&format!("{line} {CONE}"))).unwrap();
    assert_near(request.field_of_view_horizontal().to_degrees(), 60.0, 1e-9);
    assert_near(request.field_of_view_vertical().to_degrees(), 20.0, 1e-9);
}

#[test]
fn beams_are_numbered_in_firing_order_in_every_pattern_and_direction() {
    let grid = "scan.azimuth.count=2 scan.azimuth.fov_deg=20 scan.elevation.count=2 scan.elevation.fov_deg=2";
    let [top_left, top_right, low_left, low_right] = [[10.0, 1.0], [-10.0, 1.0], [10.0, -1.0], [-10.0, -1.0]];
    let (singly, by_slices) = ([-0.75, -0.5, -0.25, 0.0], [-0.5, -0.5, 0.0, 0.0]);
    for (order, angles, times) in [
        ("beams-by-row", [top_left, top_right, low_left, low_right], singly),
        ("beams-by-row scan.azimuth.reverse=true", [top_right, top_left, low_right, low_left], singly),
        ("beams-by-row scan.elevation.reverse=true", [low_left, low_right, top_left, top_right], singly),
        ("beams-by-column", [top_left, low_left, top_right, low_right], singly),
        ("beams-by-column scan.elevation.reverse=true", [low_left, top_left, low_right, top_right], singly),
        ("columns", [top_left, low_left, top_right, low_right], by_slices),
        ("columns scan.azimuth.reverse=true", [top_right, low_right, top_left, low_left], by_slices),
        ("rows", [top_left, top_right, low_left, low_right], by_slices),
        ("rows scan.elevation.reverse=true", [low_left, low_right, top_left, top_right], by_slices),
        ("matrix", [top_left, low_left, top_right, low_right], [0.0; 4]),
    ] {
        let expected: Vec<_> = angles.iter().zip(times).map(|(&[a, e], time)| [a, e, time]).collect();
        assert_eq!(beams(&format!("{grid} scan.order={order}")), expected, "{order}");
        for reading in shoot(&format!("{grid} scan.order={order}"), vec![wall(10.0)]) {
            let [azimuth_deg, elevation_deg, time] = expected[reading.beam_id as usize - 1];
            assert_near(reading[Azimuth], azimuth_deg, 1e-5);
            assert_near(reading[Elevation], elevation_deg, 1e-5);
            assert_near(reading[Time], time / 20.0, 1e-8);
            assert_near(reading[Range], 10.0 / azimuth_deg.to_radians().cos() / elevation_deg.to_radians().cos(), 1e-4);
        }
    }
}

#[test]
fn each_beam_sees_the_world_at_its_own_time_whatever_the_masters_step() {
    let world = |time_s: f64| {
        let mut target = mover(2, [50.5 - 30.0 * time_s, 0.0, 1.0], [1.0, 9.0, 9.0]);
        base(&mut target).velocity = Some([-30.0, 0.0, 0.0].into());
        let mut truth = truth(time_s, vec![]);
        truth.moving_object.push(target);
        truth
    };
    for (shape, steps) in [("", 1), ("", 7), ("beam.shape=cone beam.azimuth_width_deg=1 scan.azimuth.fov_deg=1", 1)] {
        let mut sensor = tis(&format!("scan.order=beams-by-row scan.azimuth.count=100 scan.azimuth.fov_deg=0 {shape}"));
        (0..steps).for_each(|step| common::feed(&mut sensor, &world(0.05 * f64::from(step) / f64::from(steps))));
        let readings = scan(&mut sensor, &world(0.05));
        assert_eq!(readings.len(), 100);
        for reading in readings {
            assert_near(reading[Range], 50.0 - 30.0 * 0.0005 * f64::from(reading.beam_id), 1e-4);
        }
    }
}

#[test]
fn a_list_gives_each_beam_its_own_direction_shape_and_range() {
    let list = r#"tis.beams=[{"azimuth_deg":-30,"elevation_deg":10},{"azimuth_deg":40,"shape":"cone","azimuth_width_deg":20},{"max_m":9},{"azimuth_deg":5,"min_m":11}]"#;
    let readings = shoot(list, vec![wall(10.0)]);
    assert_eq!(readings.iter().map(|reading| reading.beam_id).collect::<Vec<_>>(), [2, 1]);
    assert_near(readings[0][Range], 10.0 / 30_f64.to_radians().cos(), 1e-4);
    assert_near(readings[1][Range], 10.0 / 30_f64.to_radians().cos() / 10_f64.to_radians().cos(), 1e-3);
    assert_eq!(
        beams(&format!("{list} tis.sort_beams=true scan.order=beams-by-row")),
        [[40.0, 0.0, -0.75], [5.0, 0.0, -0.5], [0.0, 0.0, -0.25], [-30.0, 10.0, 0.0]]
    );
    assert_eq!(
        beams(&format!("{list} scan.order=rows scan.azimuth.reverse=true"))[2..],
        [[40.0, 0.0, -0.5], [-30.0, 10.0, 0.0]]
    );

    let pencils = r#"tis.beams=[{"max_m":390},{"max_m":400.1},{"min_m":400.1,"max_m":1000}]"#;
    assert_eq!(shoot(pencils, vec![wall(400.0)]).iter().map(|reading| reading.beam_id).collect::<Vec<_>>(), [2]);
}

#[test]
fn a_pencil_beam_has_one_target_and_what_is_too_near_blocks_it() {
    let row = || vec![plate(2, 5.0, [-1.0, 1.0], 2.0), wall(10.0)];
    assert_eq!(ids(&shoot("tis.max_targets=5", row())), [2]);
    assert_eq!(shoot("range.min_m=6", row()), []);
    assert_eq!(ids(&shoot("range.max_m=1000", vec![wall(999.0)])), [9]);
    assert_eq!(shoot("", vec![wall(0.45)]), []);
}

#[test]
fn slots_are_sorted_by_range_or_stay_with_their_object() {
    let world = |time_s: f64, places: &[(u64, f64, f64)]| {
        let mut truth = truth(time_s, vec![]);
        truth.moving_object.extend(places.iter().map(|&(id, x_m, y_m)| mover(id, [x_m, y_m, 1.0], [0.2; 3])));
        truth
    };
    let frames = [
        world(0.0, &[(2, 20.0, 3.0), (3, 30.0, -3.0), (4, 40.0, 1.0)]),
        // 2 changes beam, and 4 overtakes.
        world(0.05, &[(2, 20.0, -5.0), (3, 30.0, -3.0), (4, 10.0, 1.0)]),
        world(0.1, &[(3, 30.0, -3.0), (4, 10.0, 1.0)]),
        world(0.15, &[(3, 30.0, -3.0), (4, 10.0, 1.0), (5, 60.0, 2.0), (6, 50.0, 9.0)]),
    ];
    let two = format!("{CONE} scan.azimuth.count=2 scan.azimuth.fov_deg=40");
    let (mut sorted, mut stable) = (tis(&two), tis(&format!("{two} tis.slots=stable")));
    assert_eq!(
        frames.each_ref().map(|frame| ids(&scan(&mut sorted, frame))),
        [&[2, 3, 4][..], &[4, 2, 3], &[4, 3], &[4, 3, 6, 5]]
    );
    let [first, second] = [0, 1].map(|frame| scan(&mut stable, &frames[frame]));
    assert_eq!((ids(&first), ids(&second), first[0].beam_id, second[0].beam_id), (vec![2, 3, 4], vec![2, 3, 4], 1, 2));
    let saved = stable.state().clone();
    for _ in 0..2 {
        let third = scan(&mut stable, &frames[2]);
        assert_eq!((third[0], ids(&third[1..])), (Default::default(), vec![3, 4]));
        assert_eq!(ids(&scan(&mut stable, &frames[3])), [6, 3, 4, 5]);
        stable.restore(saved.clone());
    }
}

#[test]
fn an_object_in_several_beams_has_a_stable_slot_for_each() {
    let mut sensor = tis("scan.azimuth.count=5 scan.azimuth.fov_deg=40 tis.slots=stable");
    let beam_ids = |readings: Vec<Reading>| readings.iter().map(|reading| reading.beam_id).collect::<Vec<_>>();
    let mut world = truth(0.0, vec![wall(10.0)]);
    let before = beam_ids(scan(&mut sensor, &world));
    world.timestamp = Some(osi3::Timestamp::from_ns(50_000_000));
    world.moving_object.push(mover(2, [5.0, 5.0 * 10_f64.to_radians().tan(), 1.0], [0.2; 3]));
    let after = scan(&mut sensor, &world);
    assert_eq!((before.len(), before[0]), (5, 3));
    assert_eq!(ids(&after), before.iter().map(|&beam| if beam == 2 { 2 } else { 9 }).collect::<Vec<_>>());
    assert_eq!(beam_ids(after), before);
}
