//! Over a true ground that is flat, the inferred one is flat too, and costs no object its points.

use std::f64::consts::PI;

use super::*;

const DENSE: &str = "scan.azimuth.count=720 scan.elevation.count=96 range.max_m=120";

/// Requires all ground that `ideal` sees, but for lanes at `other_m`, to be at `height_m`.
#[track_caller]
fn assert_flat_but_for(sensor: &mut Sensor, truth: &osi3::GroundTruth, height_m: f64, other_m: f64) {
    feed(sensor, truth);
    let ground = ground_m(&sensor.newest_scan().unwrap());
    let off = ground.iter().find(|point| (point.z - height_m).abs() > 0.01 && (point.z - other_m).abs() > 0.41);
    assert!(ground.len() > 300 && off.is_none(), "{off:?} of {} points", ground.len());
}

#[track_caller]
fn assert_flat(truth: &osi3::GroundTruth) {
    assert_flat_but_for(&mut sensor("ideal", DENSE), truth, 0.0, f64::MAX);
}

#[test]
fn terrain_does_not_rise_over_what_has_fallen_over() {
    for (centre_m, angles_rad) in [(0.75, [PI, 0.0, 0.0]), (0.9, [PI / 2.0, 0.0, 1.0]), (2.25, [0.0, PI / 2.0, 0.0])] {
        let mut fallen = turned(car(2, [0.0; 3]), angles_rad);
        place(&mut fallen, [20.0, 8.0, centre_m]);
        for truth in
            [scene(0.0, vec![fallen.clone()], vec![]), with_road(scene(0.0, vec![fallen], vec![]), 100, 0.0, 0.0)]
        {
            assert_flat(&truth);
            assert!(on_object(&truth, 2) >= 100);
        }
    }
}

#[test]
fn what_is_up_in_the_air_raises_no_hill() {
    let up = [
        of_kind(Kind::Pedestrian, mover(9, [20.0, 9.0, 6.9], [0.5, 0.5, 1.8])),
        of_kind(Kind::Animal, mover(9, [60.0, 30.0, 2.0], [0.3; 3])),
        vehicle(Vehicle::Aircraft, mover(9, [60.0, 30.0, 3.0], CAR_M)),
        car(9, [20.0, 9.0, 3.0]),
    ];
    let fixed = vec![
        block(3, [40.0, 20.0, 1.0], [2.0; 3]),
        fixture(Fixture::Pole, block(4, [-40.0, 30.0, 2.5], [0.1, 0.1, 2.0])),
    ];
    for object in up {
        let truth = scene(0.0, vec![object], fixed.clone());
        for truth in [with_road(truth.clone(), 100, 0.0, 0.0), truth] {
            assert_flat(&truth);
            assert!(on_object(&truth, 3) >= 40);
        }
    }
}

#[test]
fn a_pitching_host_leaves_the_ground_level() {
    let boxes = vec![block(3, [25.0, 0.0, 0.15], [1.2, 1.0, 0.3]), block(4, [-20.0, -15.0, 0.5], [1.0; 3])];
    let mut truth = scene(0.0, vec![], boxes);
    truth.moving_object[0] = turned(truth.moving_object[0].clone(), [0.0, -0.018, 0.0]);
    place(&mut truth.moving_object[0], [0.0, 0.0, 0.789]);
    assert_flat(&truth);
    assert!(on_object(&truth, 3) >= 10);
}

#[test]
fn the_ground_stays_still_while_a_lone_host_pitches_heaves_and_jumps() {
    for (height_m, speed_m_s) in [(0.0, 0.0), (0.0, 15.0), (312.0, 15.0)] {
        let mut sensor = sensor("ideal", COARSE);
        for step in (0..60).map(f64::from) {
            let (mut truth, flight_s) = (scene(step / 10.0, vec![], vec![]), step / 10.0 - 4.0);
            let jump_m = (6.0 * flight_s - 4.9 * flight_s * flight_s).max(0.0);
            let angles_rad = [0.02 * (step / 2.0).sin(), 0.05 * (step / 3.0).sin(), 0.0];
            truth.moving_object[0] = turned(truth.moving_object[0].clone(), angles_rad);
            place(
                &mut truth.moving_object[0],
                [speed_m_s * step / 10.0, 0.0, height_m + 0.75 + 0.04 * step.sin() + jump_m],
            );
            assert_flat_but_for(&mut sensor, &truth, height_m, f64::MAX);
        }
    }
}

#[test]
fn an_airborne_host_leaves_the_ground_below() {
    for host in [mover(HOST, [0.0, 0.0, 6.15], [0.4, 0.4, 0.3]), car(HOST, [0.0, 0.0, 6.0])] {
        let truth =
            osi3::GroundTruth { moving_object: vec![host], ..truth(0.0, vec![block(3, [20.0, 3.0, 1.0], [2.0; 3])]) };
        assert_flat(&truth);
        assert!(on_object(&truth, 3) >= 30);
    }
}

#[test]
fn a_viaduct_is_no_embankment() {
    for left_m in [12.0, 25.0] {
        let street = with_road(scene(0.0, vec![car(2, [10.0, left_m + 13.0, 0.0])], vec![]), 100, 0.0, 0.0);
        let truth = with_road(street, 200, left_m, 8.0);
        assert_flat_but_for(&mut sensor("ideal", DENSE), &truth, 0.0, 8.0);
        assert!(on_object(&truth, 2) >= if left_m == 12.0 { 100 } else { 50 });
    }
    let mut crossing = with_road(scene(0.0, vec![], vec![]), 100, 0.0, 0.0);
    add_road(&mut crossing, 200, [-200, 200], |along_m, left_m| [30.0 - left_m, along_m, 6.0]);
    assert_flat_but_for(&mut sensor("ideal", DENSE), &crossing, 0.0, 6.0);
}

#[test]
fn a_tunnel_is_no_trench() {
    for street_m in [0.0, 140.0] {
        let mut street = with_road(scene(0.0, vec![], vec![]), 100, 0.0, street_m);
        place(&mut street.moving_object[0], [0.0, 0.0, street_m + 0.75]);
        street.stationary_object.extend((street_m > 0.0).then(|| block(3, [20.0, -20.0, street_m + 1.0], [2.0; 3])));
        let mut crossing = street.clone();
        add_road(&mut crossing, 200, [-200, 200], |along_m, left_m| [30.0 - left_m, along_m, street_m - 8.0]);
        for truth in [with_road(street, 200, 12.0, street_m - 8.0), crossing] {
            assert_flat_but_for(&mut sensor("ideal", DENSE), &truth, street_m, f64::MAX);
        }
    }
}

#[test]
fn the_mouth_of_a_tunnel_is_open() {
    let depth_m = |along_m: f64| 8.0 * (2.0 - along_m.abs() / 80.0).clamp(0.0, 1.0);
    let mut truth = scene(0.0, vec![], vec![]);
    add_road(&mut truth, 100, [-300, 300], |x_m, y_m| [x_m, y_m, -depth_m(x_m)]);
    add_road(&mut truth, 200, [-200, 200], |along_m, left_m| [-left_m, along_m, 0.0]);
    place(&mut truth.moving_object[0], [-150.0, 0.0, -0.25]);
    let probe = Probe::new(&truth, "");
    assert_near(probe.below([-40.0, 1.0, 9.0]).height_m, 0.0, 0.01);
    assert_near(probe.below([-40.0, 1.0, -2.0]).height_m, -8.0, 0.01);
    // One metre above the ramp and along it, a ray reaches the floor of the tunnel.
    assert_near(probe.ray([-150.0, 1.0, 0.0], [1.0, 0.0, -0.1]).unwrap().height_m, -8.0, 0.01);
}

#[test]
fn a_basement_is_no_crater() {
    for (depth_m, height_m) in [(3.0, 13.0), (6.0, 10.0)] {
        let house = |id, x_m, y_m| {
            fixture(Fixture::Building, block(id, [x_m, y_m, height_m / 2.0 - depth_m], [10.0, 8.0, height_m]))
        };
        let truth = scene(0.0, vec![], vec![house(5, 20.0, 14.0), house(6, -30.0, 20.0), house(7, 60.0, -30.0)]);
        assert_flat(&with_road(truth.clone(), 100, 0.0, 0.0));
        assert_flat(&truth);
    }
}

#[test]
fn footings_and_cellars_are_no_craters() {
    let sunk = |kind, id, [x_m, y_m, foot_m]: [f64; 3], size_m: [f64; 3]| {
        fixture(kind, block(id, [x_m, y_m, foot_m + size_m[2] / 2.0], size_m))
    };
    let fixed = vec![
        sunk(Fixture::Pole, 2, [20.0, 15.0, -0.8], [0.2, 0.2, 6.0]),
        sunk(Fixture::Tree, 3, [-25.0, 15.0, -1.0], [6.0, 6.0, 12.0]),
        sunk(Fixture::Building, 4, [20.0, 55.0, -1.0], [12.0, 12.0, 8.0]),
        sunk(Fixture::Curbstone, 5, [15.0, 9.0, -0.15], [10.0, 0.2, 0.3]),
        sunk(Fixture::Building, 6, [30.0, -25.0, -3.0], [20.0, 12.0, 3.0]),
        sunk(Fixture::Building, 7, [30.0, -25.0, 0.0], [20.0, 12.0, 15.0]),
    ];
    let truth = scene(0.0, vec![of_kind(Kind::Pedestrian, mover(8, [32.0, -24.0, -2.1], [0.5, 0.5, 1.8]))], fixed);
    assert_flat(&with_road(truth.clone(), 100, 0.0, 0.0));
    assert_flat(&truth);
}

#[test]
fn one_low_foot_does_not_take_the_ground_from_under_the_host() {
    for ground_m in [0.0, 312.0] {
        let garage = fixture(Fixture::Building, block(2, [30.0, 15.0, ground_m - 3.5], [20.0, 12.0, 5.0]));
        let walker = of_kind(Kind::Pedestrian, mover(2, [10.0, 30.0, ground_m - 2.7], [0.5, 0.5, 1.8]));
        for mut truth in [scene(0.0, vec![], vec![garage]), scene(0.0, vec![walker], vec![])] {
            place(&mut truth.moving_object[0], [0.0, 0.0, ground_m + 0.75]);
            assert_near(Probe::new(&truth, "").below([2.4, 1.5, 999.0]).height_m, ground_m, 0.01);
        }
    }
}

#[test]
fn neither_a_lean_nor_a_roll_nor_a_bad_first_frame_stays_in_the_ground() {
    let mut sensor = sensor("ideal", COARSE);
    for step in (0..30).map(f64::from) {
        let cyclist = vehicle(Vehicle::Bicycle, mover(2, [0.0; 3], [1.8, 0.6, 1.7]));
        let mut cyclist = turned(cyclist, [0.26, 0.0, 0.0]);
        place(&mut cyclist, [10.0 + 0.8 * step, 9.0, 4.0 + 0.85 * 0.26_f64.cos()]);
        let mut truth = scene(step / 10.0, vec![cyclist, car(3, [30.0, -12.0, 4.0 * step.min(1.0)])], vec![]);
        truth.moving_object[0] = turned(truth.moving_object[0].clone(), [0.008 * step.min(10.0), 0.0, 0.0]);
        place(&mut truth.moving_object[0], [1.5 * step, 0.0, 4.75]);
        match step {
            0.0 => _ = points(&mut sensor, &truth),
            _ => assert_flat_but_for(&mut sensor, &truth, 4.0, f64::MAX),
        }
    }
}

#[test]
fn a_road_that_is_taken_for_a_tunnel_hides_no_vehicle() {
    let truck = vehicle(Vehicle::HeavyTruck, mover(2, [50.0, 22.0, -5.2], [9.0, 2.5, 3.6]));
    let below = with_road(with_road(scene(0.0, vec![truck], vec![]), 100, 0.0, 0.0), 200, 22.0, -7.0);
    assert!(on_object(&below, 2) >= 30);
}

#[test]
fn lamps_on_a_bridge_do_not_make_a_tunnel_of_the_road_below() {
    let lamp = |id| fixture(Fixture::Pole, block(id, [35.0, 15.0 * id as f64 - 70.0, 10.0], [0.2, 0.2, 6.0]));
    let mut truth = with_road(scene(0.0, vec![], (2..8).map(lamp).collect()), 100, 0.0, 0.0);
    add_road(&mut truth, 200, [-200, 200], |along_m, left_m| [30.0 - left_m, along_m, 7.0]);
    assert_flat_but_for(&mut sensor("ideal", DENSE), &truth, 0.0, 7.0);
}

#[test]
fn a_stated_ground_is_flat_whatever_stands_on_it() {
    let truth = scene(0.0, vec![car(2, [30.0, 20.0, -3.0])], vec![]);
    let settings = format!("{DENSE} world.ground=flat world.ground_height_m=-0.5");
    assert_flat_but_for(&mut sensor("ideal", &settings), &truth, -0.5, f64::MAX);
    let probe = Probe::new(&with_road(truth, 100, 0.0, 0.0), "world.ground=flat");
    probe.assert_top([9.0, 1.0], osiray_world::Material::Asphalt, 0.0, 1e-4);
    probe.assert_top([30.0, 22.0], osiray_world::Material::Terrain, 0.0, 1e-3);
}

/// Objects of every class, in any pose, with their lowest corner on the ground or at any height above it.
fn scatter(random: &mut SmallRng, ground_m: f64) -> osi3::GroundTruth {
    let mut truth = scene(0.0, vec![], vec![]);
    place(&mut truth.moving_object[0], [0.0, 0.0, ground_m + 0.75]);
    for id in 2..random.random_range(3..16) {
        let size_m = [8.0, 3.0, 4.0].map(|most_m| random.random_range(0.3..most_m));
        let tilt_rad = [0.0, 0.0, 0.3, PI][random.random_range(0..4)];
        let angles_rad = [tilt_rad, tilt_rad, PI].map(|most_rad| most_rad * random.random_range(-1.0..1.0));
        let turn = osiray_world::pose(Vec3::zeros(), angles_rad);
        let half_height_m = osiray_world::Bounds::about(Vec3::zeros(), Vec3::from(size_m) / 2.0).placed(&turn).max.z;
        let lift_m = [0.0, 1.0, 4.0, 15.0][random.random_range(0..4)] * random.random::<f64>();
        let (range_m, (sin, cos)) = (random.random_range(9.0..80.0), random.random_range(-PI..PI).sin_cos());
        let centre_m = [range_m * cos, range_m * sin, ground_m + half_height_m + lift_m];
        let mut fixed = block(id, centre_m, size_m);
        fixed.base.as_mut().unwrap().orientation = Some(angles_rad.into());
        let moving = turned(mover(id, centre_m, size_m), angles_rad);
        match random.random_range(0..10) {
            0..4 => truth.moving_object.push(vehicle(random.random_range(0..23).try_into().unwrap(), moving)),
            4..6 => truth.moving_object.push(of_kind(random.random_range(0..5).try_into().unwrap(), moving)),
            6..9 => truth.stationary_object.push(fixture(random.random_range(0..19).try_into().unwrap(), fixed)),
            _ => truth.traffic_sign.push(roads::sign(id, centre_m, [0.0, 0.8, 0.3])),
        }
    }
    truth
}

#[test]
fn any_object_in_any_pose_gets_the_points_that_it_has_on_the_stated_ground() {
    let mut compared = 0;
    for seed in 0..240 {
        let (random, ground_m) = (&mut SmallRng::seed_from_u64(seed), [0.0, 0.0, -7.5, 312.0][seed as usize / 2 % 4]);
        let mut truth = scatter(random, ground_m);
        if seed % 2 == 0 {
            truth = with_road(truth, 100, 0.0, ground_m);
        }
        let stated = format!("{DENSE} world.ground=flat world.ground_height_m={ground_m}");
        let [inferred, stated] = [DENSE, &stated].map(|settings| points(&mut sensor("ideal", settings), &truth));
        for id in 2..16 {
            let [found, expected] = [&inferred, &stated].map(|points| count(points, id));
            assert!(
                found.abs_diff(expected) <= 1 + expected / 100,
                "seed {seed}, object {id}: {found}, not {expected}"
            );
            compared += usize::from(expected > 10);
        }
    }
    assert!(compared > 900, "{compared}");
}
