//! The pipeline from OSI to OSI: frames, clock, mounting, host, motion and damage, each against closed form.

use crate::common;

use common::*;
use osiray::Sensor;
use osiray::osi::{InputKind, Message, SensorDataBuffer, osi3};
use osiray_models::cloud::PointKind;
use osiray_tools::scenario::Street;
use osiray_world::NO_OBJECT;

const ONE_BEAM: &str = "scan.azimuth.count=1 scan.elevation.count=1 scan.elevation.center_deg=0";
const COARSE: &str = "scan.azimuth.count=360 scan.elevation.count=16";

/// Its face is at x = 20.
fn wall() -> osi3::StationaryObject {
    block(9, [20.5, 0.0, 0.0], [1.0, 100.0, 100.0])
}

fn decoded(sensor: &mut Sensor, truth: &osi3::GroundTruth) -> osi3::SensorData {
    osi3::SensorData::decode(&*encoded(sensor, truth)).unwrap()
}

/// The end of every scan that these inputs give, in ms.
fn scan_ends_ms(sensor: &mut Sensor, times_s: impl IntoIterator<Item = f64>) -> Vec<i64> {
    let mut ends_ms = Vec::new();
    for time_s in times_s {
        feed(sensor, &truth(time_s, vec![]));
        while let Some(scan) = sensor.next_scan() {
            assert_eq!(scan.end_ns() % 1_000_000, 0);
            ends_ms.push(scan.end_ns() / 1_000_000);
        }
    }
    ends_ms
}

#[test]
fn a_target_up_and_to_the_left_has_positive_azimuth_and_negative_elevation() {
    let world = truth(0.0, vec![block(5, [10.0, 10.0, 4.0], [0.5; 3])]);
    for (setting, sign) in [("down", -1.0), ("up", 1.0)] {
        let data =
            decoded(&mut sensor("ideal", &format!("world.ground=none output.elevation_positive={setting}")), &world);
        let detections = &lidar_data(&data).detection;
        assert!(detections.len() > 20);
        for position in detections.iter().map(|detection| detection.position.unwrap()) {
            assert_near(position.azimuth().to_degrees(), 45.0, 1.5);
            assert_near(position.elevation(), sign * (2.25 / 200f64.sqrt()).atan(), 0.03);
        }
    }
}

#[test]
fn the_output_has_every_field_that_osi_requires() {
    let data = decoded(
        &mut sensor("ideal", &format!("{COARSE} id=7 mounting.x_m=1 mounting.yaw_deg=90")),
        &truth(1.5, vec![wall()]),
    );
    let (lidar, time) = (lidar_data(&data), Some(osi3::Timestamp::from_ns(1_500_000_000)));
    let header = lidar.header.unwrap();
    assert_eq!(data.version, Some(osi3::InterfaceVersion::current()));
    assert_eq!([data.timestamp, data.last_measurement_time, header.measurement_time], [time; 3]);
    assert_eq!([data.sensor_id, header.sensor_id], [Some(7.into()); 2]);
    let mounting = osi3::MountingPosition {
        position: Some([1.0, 0.0, 1.75].into()),
        orientation: Some([0.0, 0.0, 90f64.to_radians()].into()),
    };
    assert_eq!([data.mounting_position, header.mounting_position], [Some(mounting); 2]);
    assert_eq!(header.number_of_valid_detections(), lidar.detection.len() as u32);
    for detection in &lidar.detection {
        assert!([9, NO_OBJECT].contains(&detection.object_id.unwrap().value()));
        assert!(detection.beam_id.is_some() && detection.radial_velocity == Some(0.0));
        assert!(detection.intensity() > 0.0 && detection.intensity() <= 100.0);
    }
}

#[test]
fn the_direct_writer_gives_the_bytes_of_prost() {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed, TestRunner};
    let ids = proptest::collection::vec((any::<u64>(), 0..64u32).prop_map(|(id, shift)| (id >> shift).max(2)), 12);
    let config = Config { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(
        &(ids, 1..700u32, 1..70u32, 1..4u32, any::<[bool; 4]>()),
        |(ids, columns, rows, threads, [is_physical, is_dual, is_organised, deskew])| {
            let around = |(&id, step): (&u64, i32)| {
                block(id, [12.0 * f64::from(step).cos(), 12.0 * f64::from(step).sin(), 1.0], [3.0; 3])
            };
            let returns = if is_dual { "dual" } else { "first" };
            let effects = format!(
                "lidar.returns={returns} output.organised={is_organised} output.deskew={deskew} weather.rain_mm_h=99"
            );
            let preset = if is_physical { "generic-64" } else { "ideal" };
            let mut sensor = sensor(
                preset,
                &format!("scan.azimuth.count={columns} scan.elevation.count={rows} threads={threads} {effects}"),
            );
            feed(&mut sensor, &truth(0.0, ids.iter().zip(0..).map(around).collect()));
            let (mut scan, mut buffer) = (sensor.next_scan().unwrap(), SensorDataBuffer::default());
            scan.encode(&mut buffer);

            let mut expected = osi3::SensorData::decode(buffer.bytes()).unwrap();
            let detection = |point: osiray_models::cloud::Point| osi3::LidarDetection {
                existence_probability: Some(if point.kind == PointKind::Missing { 0.0 } else { 1.0 }),
                object_id: Some(point.object_id.into()),
                position: Some([point.range_m.into(), point.azimuth_rad, 0.0 - point.elevation_rad].into()),
                intensity: Some(point.intensity_percent.into()),
                classification: match point.kind {
                    PointKind::Surface => None,
                    PointKind::Clutter => Some(osi3::DetectionClassification::Clutter.into()),
                    PointKind::Ghost => Some(osi3::DetectionClassification::Other.into()),
                    PointKind::Missing => Some(osi3::DetectionClassification::Invalid.into()),
                },
                reflectivity: is_physical.then_some(point.reflectivity_percent.into()),
                echo_pulse_width: is_physical.then_some(point.pulse_width_m.into()),
                radial_velocity: Some(point.radial_velocity_m_s.into()),
                beam_id: Some(u64::from(point.beam_id + (point.echo << 24)).into()),
            };
            expected.feature_data.as_mut().unwrap().lidar_sensor[0].detection = scan.points().map(detection).collect();
            prop_assert!(expected.encode_to_vec() == buffer.bytes());
            Ok(())
        },
    );
    outcome.unwrap();
}

#[test]
fn bytes_depend_neither_on_threads_nor_on_the_instruction_set() {
    let second_scan = |threads: u32, level| {
        let mut sensor = sensor(
            "generic-64",
            &format!("threads={threads} scan.azimuth.count=700 weather.rain_mm_h=20 weather.visibility_m=150"),
        );
        sensor.set_simd_level(level);
        feed(&mut sensor, &Street::DEMO.ground_truth(0));
        encoded(&mut sensor, &Street::DEMO.ground_truth(100_000_000))
    };
    let expected = second_scan(1, Default::default());
    assert!(expected.len() > 1_000_000);
    assert!([2, 5].into_iter().all(|threads| second_scan(threads, Default::default()) == expected));
    assert!(osiray_simd::Level::available().into_iter().all(|level| second_scan(1, level) == expected));
}

#[test]
fn any_step_gives_the_same_whole_scans_at_the_sensors_rate() {
    let scans = |step_ms: i64| {
        let (mut sensor, mut scans) = (sensor("ideal", &format!("{COARSE} scan.order=columns")), Vec::new());
        for time_ms in (0..=330 + step_ms).step_by(step_ms as usize) {
            let street = Street { cars: 8, buildings: 6, poles: 0, speed_m_s: 20.0, ..Street::BENCHMARK };
            feed(&mut sensor, &street.ground_truth(time_ms * 1_000_000));
            while let Some(scan) = sensor.next_scan() {
                scans.push((scan.end_ns(), scan.points().map(|point| point.range_m).collect::<Vec<f32>>()));
            }
        }
        scans
    };
    let expected = scans(100);
    for step_ms in [1, 10, 33, 250] {
        for ((end_ns, ranges_m), (expected_ns, expected_m)) in scans(step_ms)[..4].iter().zip(&expected) {
            assert_eq!((end_ns, ranges_m.len()), (expected_ns, expected_m.len()));
            ranges_m.iter().zip(expected_m).for_each(|(&found, &expected)| assert_near(found, expected.into(), 1e-3));
        }
    }
}

#[test]
fn the_clock_allows_for_jitter_and_offset_and_restarts_after_a_break() {
    let ends = |settings: &str, times_s: &[f64]| {
        scan_ends_ms(&mut sensor("ideal", &format!("{ONE_BEAM} {settings}")), times_s.to_vec())
    };
    assert_eq!(ends("", &[0.03, 0.099_999_999, 0.1, 0.200_000_149, 0.45]), [100, 200, 300, 400]);
    assert_eq!(ends("scan.offset_s=0.02 scan.rate_hz=20", &[0.0, 0.1, 0.2]), [20, 70, 120, 170]);
    assert_eq!(ends("", &[5.0, 5.1, 1.0, 1.1, 60.0, 60.1]), [5000, 5100, 1000, 1100, 60_000, 60_100]);
    assert_eq!(ends("", &[1.7e9, 1.7e9 + 0.125]), [1_700_000_000_000, 1_700_000_000_100]);
}

#[test]
fn time_is_the_views_then_the_ground_truths_then_the_masters() {
    let time = |seconds: i64| Some(osi3::Timestamp::from_ns(seconds * 1_000_000_000));
    for (view_time, truth_time, expected_s) in [(time(1), time(2), 1), (None, time(2), 2), (None, None, 3)] {
        let global_ground_truth = Some(osi3::GroundTruth { timestamp: truth_time, ..truth(0.0, vec![]) });
        let view = osi3::SensorView { timestamp: view_time, global_ground_truth, ..Default::default() };
        let mut sensor = sensor("ideal", ONE_BEAM);
        sensor.feed(InputKind::SensorView, &view.encode_to_vec(), 3_000_000_000).unwrap();
        assert_eq!(sensor.next_scan().unwrap().end_ns(), expected_s * 1_000_000_000);
    }
}

#[test]
fn a_mounting_is_the_files_then_the_physical_then_the_virtual_then_the_roof() {
    let at = |x_m: f64| Some(osi3::MountingPosition { position: Some([x_m, 0.0, x_m].into()), orientation: None });
    let lidar = |id: u64, x_m| osi3::LidarSensorView {
        view_configuration: Some(osi3::LidarSensorViewConfiguration {
            sensor_id: Some(id.into()),
            mounting_position: at(x_m),
        }),
    };
    let range_m = |settings: &str, mounting_position, lidar_sensor_view| {
        let mut world = truth(0.0, vec![wall()]);
        world.moving_object[0].vehicle_attributes.as_mut().unwrap().bbcenter_to_rear = Some([-1.4, 0.0, -0.35].into());
        let view = osi3::SensorView {
            mounting_position,
            lidar_sensor_view,
            global_ground_truth: Some(world),
            ..Default::default()
        };
        let mut sensor = sensor("ideal", &format!("{ONE_BEAM} id=7 {settings}"));
        sensor.feed(InputKind::SensorView, &view.encode_to_vec(), 0).unwrap();
        sensor.next_scan().unwrap().points().next().unwrap().range_m
    };
    let lidars = || vec![lidar(6, 5.0), lidar(7, 2.0)];
    assert_near(range_m("mounting.x_m=3", at(1.0), lidars()), 21.4 - 3.0, 1e-4);
    assert_near(range_m("mounting.z_m=3", at(1.0), lidars()), 21.4 - 2.0, 1e-4);
    assert_near(range_m("", at(1.0), vec![lidar(6, 5.0)]), 21.4 - 1.0, 1e-4);
    assert_near(range_m("", at(0.0), vec![]), 20.0, 1e-4);
}

#[test]
fn without_a_rear_axle_mountings_count_from_the_centre_with_one_warning() {
    let mut sensor = sensor("ideal", &format!("{ONE_BEAM} mounting.x_m=2"));
    for time_s in [0.0, 0.1] {
        let world = osi3::GroundTruth {
            moving_object: vec![mover(HOST, [0.0, 0.0, 0.75], CAR_M)],
            ..truth(time_s, vec![wall()])
        };
        assert_near(points(&mut sensor, &world)[0].range_m, 18.0, 1e-4);
    }
    assert_eq!(sensor.take_warnings().iter().filter(|warning| warning.contains("bbcenter_to_rear")).count(), 1);
}

#[test]
fn a_tilted_host_tilts_the_beams_and_the_ground() {
    let (roll, pitch, yaw) = (0.1_f64, -0.2_f64, 0.3_f64);
    let mut world = truth(0.0, vec![wall()]);
    base(&mut world.moving_object[0]).orientation = Some([roll, pitch, yaw].into());
    // The sensor is 1 m above the box's centre, along the third column of Rz Ry Rx.
    let sensor_x_m = yaw.cos() * pitch.sin() * roll.cos() + yaw.sin() * roll.sin();
    assert_near(
        points(&mut sensor("ideal", ONE_BEAM), &world)[0].range_m,
        (20.0 - sensor_x_m) / (yaw.cos() * pitch.cos()),
        1e-4,
    );
    let ground: Vec<_> =
        points(&mut sensor("ideal", COARSE), &world).into_iter().filter(|point| point.object_id == NO_OBJECT).collect();
    assert!(ground.len() > 2000);
    ground.iter().for_each(|point| assert_near(point.position_m[2], -1.75, 1e-3));
}

#[test]
fn flat_ground_stays_flat_at_grazing_angles_and_far_from_the_origin() {
    let scan = |settings: &str, [x_m, y_m]: [f64; 2]| {
        let mut world = truth(0.0, vec![block(2, [x_m + 30.0, y_m, 1.0], [2.0; 3])]);
        base(&mut world.moving_object[0]).position = Some([x_m, y_m, 0.75].into());
        points(&mut sensor("ideal", settings), &world)
    };
    for settings in ["scan.azimuth.count=500", "scan.grid=cartesian scan.azimuth.fov_deg=150 scan.azimuth.count=500"] {
        let (here, utm) = (scan(settings, [0.0; 2]), scan(settings, [500_000.0, 5_000_000.0]));
        assert!(here.len() == utm.len() && here.iter().any(|point| point.range_m > 120.0));
        here.iter().zip(&utm).for_each(|(here, utm)| assert_near(utm.range_m, here.range_m.into(), 1e-3));
        utm.iter()
            .filter(|point| point.object_id == NO_OBJECT)
            .for_each(|point| assert_near(point.position_m[2], -1.75, 1e-3));
    }
}

#[test]
fn near_objects_hide_far_ones_and_the_host_hides_nothing() {
    let seen = |settings: &str, blocks| {
        let points =
            points(&mut sensor("ideal", &format!("{ONE_BEAM} mounting.z_m=1 {settings}")), &truth(0.0, blocks));
        points.first().map(|point| point.object_id)
    };
    let post = || block(2, [10.0, 0.0, 1.0], [0.2; 3]);
    assert_eq!(seen("mounting.x_m=-4", vec![wall()]), Some(9));
    assert_eq!(seen("", vec![wall(), post()]), Some(2));
    assert_eq!(seen("range.min_m=15", vec![wall(), post()]), None);
    assert_eq!(seen("range.max_m=19.9", vec![wall()]), None);
    // Its centre is far outside the field of view.
    assert_eq!(seen("", vec![block(3, [10.0, 14.9, 1.0], [1.0, 30.0, 1.0])]), Some(3));
}

#[test]
fn the_host_is_the_settings_then_the_inputs_then_the_first_vehicle() {
    let scan = |settings: &str, stated: Option<u64>| {
        let movers = vec![mover(4, [0.0, 0.0, 0.75], CAR_M), mover(0, [5.0, 0.0, 0.75], CAR_M)];
        let world = osi3::GroundTruth {
            host_vehicle_id: stated.map(Into::into),
            moving_object: movers,
            ..truth(0.0, vec![wall()])
        };
        let mut sensor = sensor("ideal", &format!("{ONE_BEAM} {settings}"));
        (points(&mut sensor, &world)[0].range_m, sensor.take_warnings().concat().contains("host_id"))
    };
    assert_eq!(scan("", Some(0)), (15.0, false));
    assert_eq!(scan("host_id=4", Some(0)), (20.0, false));
    assert_eq!(scan("", None), (20.0, true));
    assert_eq!(scan("", Some(77)), (20.0, true));
}

#[test]
fn the_host_id_and_static_content_are_remembered() {
    let mut sensor = sensor("ideal", ONE_BEAM);
    let first = points(&mut sensor, &truth(0.0, vec![wall()]));
    let mut later = osi3::GroundTruth { host_vehicle_id: None, ..truth(0.1, vec![]) };
    later.moving_object.insert(0, mover(2, [0.0, 9.0, 0.75], CAR_M));
    assert_eq!(points(&mut sensor, &later), first);
    assert_eq!(first.len(), 1);
}

/// The points on a wide box after it has been at each of `places_m`, a tenth of a second apart.
fn after_moving(places_m: &[f64], stated_m_s: Option<f64>) -> Vec<osiray_models::cloud::Point> {
    let mut sensor = sensor("ideal", &format!("{COARSE} scan.order=columns world.ground=none"));
    let scans = places_m.iter().zip(0..).map(|(&x_m, step)| {
        let mut target = mover(2, [x_m + 1.0, 0.0, 1.0], [2.0, 30.0, 4.0]);
        base(&mut target).velocity = stated_m_s.map(|speed_m_s| [speed_m_s, 0.0, 0.0].into());
        points(
            &mut sensor,
            &osi3::GroundTruth { moving_object: vec![host(), target], ..truth(f64::from(step) / 10.0, vec![]) },
        )
    });
    scans.collect::<Vec<_>>().pop().filter(|points| points.len() > 100).unwrap()
}

#[test]
fn a_teleport_snaps_and_does_not_smear() {
    for (places_m, stated_m_s) in
        [([50.0, 50.0, 10.0], None), ([17.0, 17.0, 10.0], Some(0.0)), ([14.0, 15.0, 10.0], Some(10.0))]
    {
        after_moving(&places_m, stated_m_s)
            .iter()
            .for_each(|point| assert_near(point.position_m[0], 10.0 + stated_m_s.unwrap_or(0.0) * point.time_s, 1e-3));
    }
}

#[test]
fn an_object_that_states_no_velocity_or_always_zero_still_moves() {
    for point in after_moving(&[16.0, 13.0, 10.0], Some(0.0)) {
        assert_near(point.position_m[0], 10.0 - 30.0 * point.time_s, 1e-3);
    }
    for point in after_moving(&[13.0, 10.0], None) {
        assert_near(point.radial_velocity_m_s, f64::from(30.0 * point.position_m[0] / point.range_m), 1e-3);
    }
}

#[test]
fn any_tangle_of_an_outline_is_scanned() {
    use rand::{Rng, SeedableRng};
    for seed in 0..400 {
        let rng = &mut rand::rngs::SmallRng::seed_from_u64(seed);
        let (count, thickness_m) =
            if seed == 0 { (9999, 1.0) } else { (rng.random_range(4..30), 10f64.powi(-rng.random_range(0..6))) };
        let mut corner = || {
            let along_m = rng.random_range(-2.0..2.0);
            [0.3 * along_m + thickness_m * rng.random::<f64>(), along_m].into()
        };
        let mut object = block(2, [10.0, 0.0, 1.0], [4.0; 3]);
        object.base.as_mut().unwrap().base_polygon = (0..count).map(|_| corner()).collect();
        let settings = "scan.azimuth.fov_deg=24 scan.azimuth.count=100 scan.elevation.count=1 world.ground=none";
        let points = points(&mut sensor("ideal", settings), &truth(0.0, vec![object]));
        assert!(points.iter().all(|point| (9.3..11.7).contains(&point.position_m[0])), "seed {seed}");
        assert!(count < 12 || !points.is_empty(), "seed {seed}");
    }
}

#[test]
fn a_damaged_frame_changes_nothing() {
    let street = Street { cars: 8, buildings: 6, poles: 2, ..Street::DEMO };
    let [mut clean, mut troubled] = [(); 2].map(|()| sensor("generic-64", COARSE));
    let mut refused = 0;
    for step in 0..3 {
        let (truth, stranger) =
            (street.ground_truth(step * 100_000_000), Street::DEMO.ground_truth(9_000_000_000).encode_to_vec());
        for length in (1..stranger.len()).step_by(997) {
            let before = troubled.state().clone();
            match troubled.feed(InputKind::GroundTruth, &stranger[..length], 0) {
                Err(_) => refused += 1,
                // A cut between two fields leaves a valid message.
                Ok(()) => troubled.restore(before),
            }
        }
        troubled.feed(InputKind::GroundTruth, &[], 0).unwrap();
        assert!(encoded(&mut troubled, &truth) == encoded(&mut clean, &truth));
    }
    assert!(refused > 30);
}

#[test]
fn an_absurd_object_costs_only_that_object() {
    let expected = encoded(&mut sensor("ideal", COARSE), &truth(0.0, vec![wall()]));
    for absurd in [f64::NAN, f64::INFINITY, -1e300] {
        let mut world = truth(
            0.0,
            vec![block(2, [absurd, 0.0, 0.0], [1.0; 3]), wall(), block(3, [5.0, 0.0, 0.0], [1.0, absurd, 1.0])],
        );
        world.moving_object.push(mover(4, [5.0, 0.0, 1.0], CAR_M));
        base(&mut world.moving_object[1]).orientation = Some([0.0, 0.0, absurd].into());
        let mut sensor = sensor("ideal", COARSE);
        assert!(encoded(&mut sensor, &world) == expected);
        assert_eq!(sensor.take_warnings().iter().filter(|warning| warning.contains("left out")).count(), 3);
    }
}
