//! The nearest visible point of each object in a wide beam.

use std::collections::BTreeMap;

use osiray_models::scan::{Beam, Pattern, angles, direction};
use osiray_models::tis::Signal::*;
use osiray_tools::scenario::Street;
use osiray_tracer::ScanTracer;
use osiray_world::{NO_OBJECT, Rotation, Scene, Sides, Vec3, placed};
use rand::{Rng, SeedableRng, rngs::SmallRng};

use super::*;
use crate::common::{CAR_M, assert_near, block, config, feed, truth};

#[test]
fn a_thin_pole_far_away_is_found_anywhere_in_a_wide_beam() {
    for shape in ["cone", "elliptic beam.elevation_width_deg=4", "pyramid beam.elevation_width_deg=4", "pyramid"] {
        for step in -51..=51_i32 {
            let azimuth_rad = (f64::from(step) * 0.1997).to_radians();
            let [x_m, y_m] = [90.0 * azimuth_rad.cos(), 90.0 * azimuth_rad.sin()];
            let pole = block(2, [x_m, y_m, 1.5], [0.02, 0.02, 3.0]);
            let readings = shoot(&format!("{CONE} tis.accuracy_percent=5 beam.shape={shape}"), vec![pole]);
            assert_eq!(readings.len(), usize::from(step.abs() <= 50), "{shape} {step}");
            for reading in readings {
                let [x_m, y_m] = [x_m - 0.01, (y_m.abs() - 0.01).max(0.0).copysign(y_m)];
                assert_near(reading[Range], x_m.hypot(y_m), 1e-4);
                assert_near(reading[Azimuth], y_m.atan2(x_m).to_degrees(), 1e-4);
                assert_near(reading[Elevation], 0.0, 1e-4);
            }
        }
    }
}

#[test]
fn a_car_that_is_hidden_within_the_beams_share_of_it_is_not_reported() {
    // The beam's left edge passes y = 5.29 m at the car's tail and y = 6.08 m at its nose; the car goes on to 6.8 m.
    let car = || block(3, [32.25, 5.9, 1.0], CAR_M);
    assert_eq!(ids(&shoot(CONE, vec![car()])), [3]);
    let screened = || vec![car(), plate(2, 10.0, [1.0, 1.8], 2.0)];
    assert_eq!(ids(&shoot(CONE, screened())), [2]);
    assert_eq!(ids(&shoot(&format!("{CONE} beam.azimuth_width_deg=24"), screened())), [2, 3]);
}

#[test]
fn a_partly_hidden_object_is_reported_at_the_edge_of_the_shadow() {
    let readings = shoot(CONE, vec![plate(2, 10.0, [-3.0, 1.0], 9.0), wall(50.0)]);
    assert_eq!(ids(&readings), [2, 9]);
    assert_near(readings[1][Range], 50.0_f64.hypot(5.0), 1e-3);
    assert_near(readings[1][Azimuth], 0.1_f64.atan().to_degrees(), 1e-3);

    // A slit of 2 mm shows it, and two plates that touch do not.
    let slit =
        |width_m: f64| vec![plate(2, 10.0, [-3.0, 0.5], 9.0), plate(3, 10.0, [0.5 + width_m, 3.0], 9.0), wall(50.0)];
    assert_eq!((ids(&shoot(CONE, slit(0.002))), ids(&shoot(CONE, slit(0.0)))), (vec![2, 3, 9], vec![2, 3]));
}

#[test]
fn each_shape_has_its_own_edge() {
    let (wide, high) = (10_f64.to_radians().tan(), 4_f64.to_radians().tan());
    let sees = |shape: &str, [u, v]: [f64; 2]| {
        let speck = block(2, [50.0, 50.0 * u, 1.0 + 50.0 * v], [0.001; 3]);
        !shoot(&format!("{CONE} beam.shape={shape}"), vec![speck]).is_empty()
    };
    for step in 0..24 {
        let (sin, cos) = (f64::from(step) * 0.27).sin_cos();
        let square = 1.0 / sin.abs().max(cos.abs());
        for (shape, [u, v]) in [
            ("cone", [wide * cos, wide * sin]),
            ("elliptic beam.elevation_width_deg=8", [wide * cos, high * sin]),
            ("pyramid beam.elevation_width_deg=8", [wide * cos * square, high * sin * square]),
        ] {
            assert_eq!(
                [0.999, 1.001].map(|share| sees(shape, [u * share, v * share])),
                [true, false],
                "{shape} {step}"
            );
        }
    }
}

#[test]
fn a_slanted_wall_is_met_on_the_rim_of_a_cone() {
    for (yaw_deg, pitch_deg) in [(35.0, 0.0), (-25.0, 20.0), (3.0, -50.0)] {
        let [yaw, pitch] = [yaw_deg, pitch_deg].map(f64::to_radians);
        let mut slanted = block(2, [60.0, 0.0, 1.0], [0.0, 200.0, 200.0]);
        slanted.base.as_mut().unwrap().orientation = Some([0.0, pitch, yaw].into());
        let normal = Rotation::from_euler_angles(0.0, pitch, yaw) * Vec3::x();
        let (tilt, rim) = (normal.x.acos(), 10_f64.to_radians());
        let across = Vec3::new(0.0, normal.y, normal.z).normalize();
        let expected_m = (Vec3::x() * rim.cos() + across * rim.sin()) * 60.0 * normal.x / (tilt - rim).cos();
        let reading = shoot(CONE, vec![slanted])[0];
        assert_near(reading[Range], expected_m.norm(), 1e-4);
        assert_near((point_m(&reading) - expected_m).norm(), 0.0, 0.01);
    }
}

#[test]
fn the_nearest_targets_are_kept_up_to_a_hundred() {
    let poles = || {
        let pole = |index: u32| {
            let range_m = 20.0 + f64::from(index);
            block(
                10 + u64::from(index),
                [range_m, range_m * 0.002 * (f64::from(index * 37 % 120) - 60.0), 1.0],
                [0.01, 0.01, 2.0],
            )
        };
        (0..120).map(pole).collect::<Vec<_>>()
    };
    for most in [1, 5, 100] {
        let readings = shoot(&format!("{CONE} tis.max_targets={most}"), poles());
        assert_eq!(ids(&readings), Vec::from_iter(10..10 + most));
        assert!(readings.iter().zip(0..).all(|(reading, echo)| reading.echo == echo));
    }
}

#[test]
fn what_is_nearer_than_the_minimum_range_blocks_and_is_not_reported() {
    let near = format!("{CONE} range.min_m=10.1");
    assert_eq!(shoot(&near, vec![plate(2, 5.0, [-2.0, 2.0], 4.0), wall(50.0)]), []);
    // The wall's middle is too near, and its rim is not.
    let reading = shoot(&near, vec![wall(10.0)])[0];
    assert_near(reading[Range], 10.1, 1e-4);
    assert_near(point_m(&reading).x, 10.0, 1e-4);
    assert_eq!(shoot(&format!("{CONE} range.min_m=10.2"), vec![wall(10.0)]), []);
    assert_eq!(shoot(&format!("{CONE} range.max_m=9.99"), vec![wall(10.0)]), []);
}

#[test]
fn a_beam_can_be_wider_than_half_a_circle() {
    let speck = |id: u64, azimuth_deg: f64, elevation_deg: f64| {
        let [x, y, z] =
            direction(azimuth_deg.to_radians(), elevation_deg.to_radians()).map(|axis| axis * (10 + id) as f64);
        block(id, [x, y, z + 1.0], [0.01; 3])
    };
    let specks = || {
        vec![
            speck(2, 0.0, 9.9),
            speck(3, 89.0, -5.0),
            speck(4, 134.0, 9.0),
            speck(5, -136.0, 0.0),
            speck(6, 180.0, 0.0),
            speck(7, 60.0, 10.1),
        ]
    };
    for (beam, expected) in [
        ("pyramid beam.azimuth_width_deg=270 beam.elevation_width_deg=20", &[2, 3, 4][..]),
        ("pyramid beam.azimuth_width_deg=360 beam.elevation_width_deg=20", &[2, 3, 4, 5, 6]),
        ("pyramid beam.azimuth_width_deg=360 beam.elevation_width_deg=180", &[2, 3, 4, 5, 6, 7]),
        ("elliptic beam.azimuth_width_deg=300 beam.elevation_width_deg=20", &[2, 3, 5]),
        ("cone beam.azimuth_width_deg=180", &[2, 3, 7]),
    ] {
        let assignments = format!("{CONE} scan.azimuth.fov_deg=360 scan.elevation.fov_deg=180 beam.shape={beam}");
        assert_eq!(ids(&shoot(&assignments, specks())), expected, "{beam}");
    }
}

fn point_m(reading: &Reading) -> Vec3 {
    let [azimuth_rad, elevation_rad] = reading.angles_rad();
    Vec3::from(direction(azimuth_rad, elevation_rad)) * f64::from(reading[Range])
}

/// Every triangle that faces the sensor at `time_s`, in its frame, with its object's id.
fn triangles(scene: &Scene, time_s: f64) -> Vec<(u64, [Vec3; 3])> {
    let from_world = scene.sensor_at(time_s).pose.inverse();
    let of_body = |body: &osiray_world::Body| {
        let (pose, mesh) = (from_world * scene.body_at(body, time_s).pose, &body.part.mesh);
        let all = mesh
            .triangles()
            .map(|triangle| triangle.corners.map(|corner| placed(&pose, corner.component_mul(&body.part.scale))));
        let facing = all.filter(|[a, b, c]| mesh.sides == Sides::Both || a.dot(&b.cross(c)) < 0.0);
        facing.map(|corners| (body.object_id, corners)).collect::<Vec<_>>()
    };
    scene.bodies.iter().flat_map(of_body).collect()
}

/// For a point that lies in a triangle's shadow by at least `margin_rad`: how far it is behind the triangle's plane.
fn depth_m([a, b, c]: &[Vec3; 3], point_m: Vec3, margin_rad: f64) -> Option<f64> {
    let (sign, unit) = (a.dot(&b.cross(c)).signum(), point_m.normalize());
    let is_within =
        [(a, b), (b, c), (c, a)].iter().all(|(from, to)| from.cross(to).normalize().dot(&unit) * sign >= margin_rad);
    is_within.then(|| (b - a).cross(&(c - a)).normalize().dot(&(point_m - a)) * sign)
}

/// Holds one scan of one beam against all triangles and against a dense bundle of rays. Returns the number of readings.
fn check_against_brute_force(sensor: &mut Sensor, truth: &osi3::GroundTruth) -> usize {
    let (config, beam) = (sensor.config().clone(), sensor.pattern().beams()[0]);
    feed(sensor, truth);
    let scan = sensor.next_scan().unwrap();
    let (scene, readings) = (scan.scene(), scan.readings());
    let to_sensor = Rotation::from_euler_angles(0.0, -beam.elevation_rad, beam.azimuth_rad);
    let [wide, high] = config.beam.widths_deg().map(|width_deg| (width_deg.to_radians() / 2.0).tan());
    let is_round = config.beam.shape != osiray::config::BeamShape::Pyramid;
    let radius = |u: f64, v: f64| if is_round { u.hypot(v) } else { u.abs().max(v.abs()) };

    let all = triangles(scene, 0.0);
    for reading in readings {
        let (point_m, id) = (point_m(reading), reading.target_id);
        let in_beam = to_sensor.inverse() * point_m;
        assert!(radius(in_beam.y / in_beam.x / wide, in_beam.z / in_beam.x / high) < 1.0001, "{reading:?}");
        let on_it = |(owner, corners): &(u64, _)| {
            *owner == id && depth_m(corners, point_m, -1e-6).is_some_and(|m| m.abs() < 1e-3)
        };
        assert!(all.iter().any(on_it), "{reading:?} is not on its object");
        let hides = |(_, corners): &&(u64, _)| depth_m(corners, point_m, 1e-6).is_some_and(|m| m > 1e-3);
        assert_eq!(all.iter().find(hides), None, "{reading:?} is hidden");
    }

    let grid = (0..150 * 150).map(|index| [index / 150, index % 150].map(|step| (f64::from(step) - 74.5) / 74.51));
    let ray = |[u, v]: [f64; 2]| {
        let [azimuth_rad, elevation_rad] = angles((to_sensor * Vec3::new(1.0, u * wide, v * high)).into());
        Beam { azimuth_rad, elevation_rad, ..Beam::default() }
    };
    let bundle = Pattern::from_beams(grid.filter(|&[u, v]| radius(u, v) < 1.0).map(ray).collect());
    let mut sampled = BTreeMap::new();
    for hit in ScanTracer::new(Default::default(), &bundle.packet_tree, None)
        .first_hits(scene, config.range.max_m - 0.01)
        .into_iter()
        .flatten()
    {
        let nearest_m = sampled.entry(scene.bodies[hit.body()].object_id).or_insert(f32::MAX);
        *nearest_m = hit.range_m.min(*nearest_m);
    }
    assert!(readings.len() < 100, "the beam is full");
    for (id, nearest_m) in sampled.into_iter().filter(|&(id, _)| id != NO_OBJECT) {
        let reading = readings.iter().find(|reading| reading.target_id == id);
        assert!(reading.is_some_and(|reading| reading[Range] <= nearest_m + 0.01), "{id} at {nearest_m}: {reading:?}");
    }
    readings.len()
}

fn random_beam(random: &mut SmallRng, widest_deg: f64, azimuth_deg: f64) -> String {
    let [wide_deg, high_deg] = [(); 2].map(|()| random.random_range(1.0..widest_deg));
    let shape = match random.random_range(0..3) {
        0 => "cone".into(),
        1 => format!("elliptic beam.elevation_width_deg={high_deg}"),
        _ => format!("pyramid beam.elevation_width_deg={high_deg}"),
    };
    let [left_deg, up_deg] = [azimuth_deg, 3.0].map(|limit| random.random_range(-limit..limit));
    format!(
        "tis.max_targets=100 scan.azimuth.center_deg={left_deg} scan.elevation.center_deg={up_deg} \
         beam.azimuth_width_deg={wide_deg} beam.shape={shape}"
    )
}

#[test]
fn heaps_of_boxes_agree_with_brute_force() {
    let mut random = SmallRng::seed_from_u64(1);
    let mut trial = |_| {
        let mut within = |low: f64, high: f64| random.random_range(low..high);
        let mut object = |id| {
            let centre_m = [within(8.0, 40.0), within(-6.0, 6.0), within(-4.0, 6.0)];
            let mut object = block(id, centre_m, [(); 3].map(|()| within(0.2, 2.0).powi(2)));
            object.base.as_mut().unwrap().orientation = Some([(); 3].map(|()| within(-1.5, 1.5)).into());
            object
        };
        let world = truth(0.0, (2..60).map(&mut object).collect());
        check_against_brute_force(&mut tis(&random_beam(&mut random, 60.0, 10.0)), &world)
    };
    assert!((0..60).map(&mut trial).sum::<usize>() > 1000);
}

#[test]
fn a_furnished_street_agrees_with_brute_force() {
    let mut random = SmallRng::seed_from_u64(2);
    let trial = |index: i64| {
        let beam = random_beam(&mut random, 25.0, if index % 4 == 0 { 180.0 } else { 15.0 });
        let place =
            format!("scan.azimuth.count=1 scan.elevation.fov_deg=90 mounting.z_m={}", 0.2 + 0.4 * (index % 5) as f64);
        let mut sensor = Sensor::new(config("tis", &format!("{place} {beam}"))).unwrap();
        check_against_brute_force(&mut sensor, &Street::DEMO.ground_truth(index * 150_000_000))
    };
    assert!((0..40).map(trial).sum::<usize>() > 300);
}
