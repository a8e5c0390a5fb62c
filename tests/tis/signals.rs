//! Velocities, the angles of arrival, and resolution cells.

use osiray::config::TargetType;
use osiray_models::tis::Signal::{self, *};
use osiray_tools::scenario::Street;
use osiray_world::{Rotation, Vec3};

use super::*;
use crate::common::{assert_near, base, block, mover, truth};

const THIN: &str = "beam.shape=cone beam.azimuth_width_deg=0.001";

#[test]
fn velocities_and_angles_of_arrival_are_those_of_rigid_bodies() {
    let (own_m_s, its_m_s, turn_rad_s, yaw_rad) = (Vec3::new(20.0, 1.0, 0.0), Vec3::new(5.0, -3.0, 0.5), 0.4, 2.5);
    let centre_m = Vec3::new(20.0, 12.0, 3.0);
    let mut world = truth(0.0, vec![]);
    base(&mut world.moving_object[0]).velocity = Some(own_m_s.data.0[0].into());
    base(&mut world.moving_object[0]).orientation_rate = Some([0.0, 0.0, 0.2].into());
    let mut target = mover(2, centre_m.into(), [6.0; 3]);
    base(&mut target).orientation = Some([0.0, 0.0, yaw_rad].into());
    base(&mut target).velocity = Some(its_m_s.data.0[0].into());
    base(&mut target).orientation_rate = Some([0.0, 0.0, turn_rad_s].into());
    world.moving_object.push(target);

    let grid = "mounting.x_m=2 mounting.yaw_deg=25 scan.azimuth.count=9 scan.azimuth.fov_deg=20 scan.elevation.count=9 \
        scan.elevation.fov_deg=20 scan.order=beams-by-row";
    for shape in ["", THIN, "beam.shape=cone beam.azimuth_width_deg=4"] {
        let readings = scan(&mut tis(&format!("{grid} {shape}")), &world);
        assert!(readings.len() > 20);
        for reading in readings {
            let time_s = f64::from(reading[Time]);
            let about_z = |angle_rad: f64| Rotation::from_euler_angles(0.0, 0.0, angle_rad);
            let (arm_m, to_world) =
                (about_z(0.2 * time_s) * Vec3::x() * 2.0, about_z(25_f64.to_radians() + 0.2 * time_s));
            let [azimuth_rad, elevation_rad] = reading.angles_rad();
            let sight = to_world * Vec3::from(osiray_models::scan::direction(azimuth_rad, elevation_rad));
            let point_m = own_m_s * time_s + arm_m + Vec3::z() + sight * f64::from(reading[Range]);
            let translation = own_m_s + (Vec3::z() * 0.2).cross(&arm_m) - its_m_s;
            let rotation = -(Vec3::z() * turn_rad_s).cross(&(point_m - centre_m - its_m_s * time_s));
            let doppler_m_s = (translation + rotation).dot(&sight);
            assert_near(reading[Doppler], doppler_m_s, 1e-3);
            for (first, expected) in
                [(DopplerX, sight * doppler_m_s), (TranslationX, translation), (RotationX, rotation)]
            {
                let expected = to_world.inverse() * expected;
                (0..3).for_each(|axis| assert_near(reading[Signal::ALL[first as usize + axis]], expected[axis], 1e-3));
            }
            let back = about_z(yaw_rad + turn_rad_s * time_s).inverse() * -sight;
            assert_near(reading[Alpha], back.y.atan2(back.x).to_degrees(), 1e-3);
            assert_near(reading[Beta], back.z.asin().to_degrees(), 1e-3);
        }
    }
}

#[test]
fn doppler_is_how_fast_the_range_falls() {
    let world = |time_s: f64| {
        let mut truth = truth(time_s, vec![]);
        truth.moving_object.push(mover(2, [40.0 - 12.0 * time_s, 3.0 + 2.0 * time_s, 1.0], [1.0; 3]));
        base(&mut truth.moving_object[1]).velocity = Some([-12.0, 2.0, 0.0].into());
        truth
    };
    let mut sensor = tis(CONE);
    let [before, now, after] = [0.0, 0.05, 0.1].map(|time_s| scan(&mut sensor, &world(time_s))[0]);
    assert_near(now[Doppler], f64::from(before[Range] - after[Range]) / 0.1, 1e-3);
    assert!(now[Doppler] > 11.0);
    // The sensor is behind a target that points along x.
    assert_near(now[Alpha], f64::from(now[Azimuth]) - 180.0, 1e-3);

    let plain = scan(&mut tis(&format!("{CONE} tis.coherent=false tis.response_model=false")), &world(0.0))[0];
    assert_eq!(plain[Range], before[Range]);
    assert!(Signal::ALL[Doppler as usize..].iter().all(|&signal| plain[signal] == 0.0));
}

#[test]
fn targets_have_their_class_and_the_ground_is_none() {
    let all_round = "scan.azimuth.fov_deg=360 scan.azimuth.count=720 scan.elevation.count=40 scan.elevation.fov_deg=20";
    let readings = scan(&mut common::sensor("tis", all_round), &Street::DEMO.ground_truth(0));
    let kinds: std::collections::BTreeSet<_> =
        readings.iter().map(|reading| (reading.target_id / 100_000, reading.target_type)).collect();
    use TargetType::*;
    let expected =
        [(0, Car), (0, Van), (0, Truck), (0, Bus), (1, Building), (2, Pole), (3, Tree), (4, Pedestrian), (5, Sign)];
    assert_eq!(Vec::from_iter(kinds), expected);
}

#[test]
fn a_moving_and_a_static_object_with_one_id_are_two_targets() {
    let mut world = truth(0.0, vec![plate(2, 30.0, [1.0, 2.0], 1.0)]);
    world.moving_object.push(mover(2, [20.5, -1.0, 1.0], [1.0; 3]));
    world.moving_object[1].set_type(osi3::moving_object::Type::Pedestrian);
    let readings = scan(&mut tis(CONE), &world);
    let kinds: Vec<_> = readings.iter().map(|reading| (reading.target_id, reading.target_type)).collect();
    assert_eq!(kinds, [(2, TargetType::Pedestrian), (2, TargetType::Other)]);
}

#[test]
fn cells_quantise_readings_and_merge_the_objects_in_one() {
    let at = |id: u64, range_m: f64, azimuth_deg: f64| {
        let (sin, cos) = azimuth_deg.to_radians().sin_cos();
        block(id, [range_m * cos, range_m * sin, 1.2], [0.001; 3])
    };
    let specks = || vec![at(2, 20.2, 1.0), at(3, 20.9, 3.0), at(4, 21.5, -3.0), at(5, 22.1, 9.0)];
    let apart = shoot(CONE, specks());
    let places =
        |readings: &[Reading]| readings.iter().map(|r| (r.target_id, r[Range], r[Azimuth])).collect::<Vec<_>>();
    let sum_db = |signal: Signal, count: usize| {
        10.0 * apart[..count].iter().map(|reading| 10_f64.powf(f64::from(reading[signal]) / 10.0)).sum::<f64>().log10()
    };

    // Edges at -10, -4, 2, 8 and 10 degrees.
    let by_angle = shoot(&format!("{CONE} tis.cells.azimuth_deg=6 tis.cells.elevation_deg=5"), specks());
    assert_eq!(
        by_angle.iter().map(|r| [r[Azimuth], r[Elevation]]).collect::<Vec<_>>(),
        [-1.0, 5.0, -1.0, 9.0].map(|a| [a, 2.5])
    );
    assert!(by_angle.iter().zip(&apart).all(|(a, b)| a[Range] == b[Range]));

    let both = shoot(&format!("{CONE} tis.cells.range_m=2 tis.cells.azimuth_deg=5"), specks());
    assert_eq!(places(&both), [(2, 21.0, 2.5), (4, 21.0, -2.5), (5, 23.0, 7.5)]);
    assert_near(both[0][EnergyLoss], sum_db(EnergyLoss, 2), 1e-3);

    // A full beam still sums its last cell, and merged objects count once.
    for (most, expected) in [(1, &[2][..]), (2, &[2, 5])] {
        let by_range = shoot(&format!("{CONE} tis.cells.range_m=2 tis.max_targets={most}"), specks());
        assert_eq!((ids(&by_range), by_range[0][Azimuth]), (expected.to_vec(), apart[0][Azimuth]));
        assert_near(by_range[0][EnergyLoss], sum_db(EnergyLoss, 3), 1e-3);
        assert_near(by_range[0][Rcs], sum_db(Rcs, 3), 1e-3);
    }
    // Together they pass a threshold that none passes alone.
    let threshold = format!("{CONE} tis.threshold_db={}", apart[0][EnergyLoss] + 2.0);
    assert_eq!(shoot(&threshold, specks()), []);
    assert_eq!(ids(&shoot(&format!("{threshold} tis.cells.range_m=2"), specks())), [2]);

    assert_eq!(shoot("tis.cells.range_m=0.5", vec![wall(10.1)])[0][Range], 10.25);
    // Beams do not merge with each other.
    assert_eq!(
        shoot(&format!("{CONE} scan.azimuth.count=2 scan.azimuth.fov_deg=20 tis.cells.range_m=50"), specks()).len(),
        2
    );
}
