//! Initialisation and steps.

#![allow(unsafe_code, reason = "it calls C functions")]

use std::ffi::c_void;

use osiray_fmi::variables::{Key, from_integers, to_integers};

use super::*;

/// Reads a binary variable one integer at a time.
fn integers(fmu: &Fmu, slave: &Slave, port: Port, order: [usize; 3]) -> [i32; 3] {
    let mut values = [0; 3];
    for role in order {
        // SAFETY: the type is the standard's, and both arrays have one element.
        unsafe {
            let get =
                fmu.function::<unsafe extern "C" fn(*mut c_void, *const u32, usize, *mut i32) -> Status>("GetInteger");
            assert_eq!(
                get(slave.component(), &Key::Part(port, role).of(0).reference(), 1, &mut values[role]),
                Status::Ok
            );
        }
    }
    values
}

#[test]
fn both_inputs_give_the_bytes_of_the_rust_api() {
    for fmu in both() {
        let (mut by_view, mut by_truth, mut direct) = (started(&fmu), started(&fmu), sensor("ideal", SMALL));
        for time_s in [0.0, 0.1, 0.2] {
            assert_eq!(step(&mut by_view, time_s), Status::Ok);
            assert_eq!(by_truth.step(Port::GroundTruthIn, &world(time_s).encode_to_vec(), time_s, 0.1), Status::Ok);
            let expected = encoded(&mut direct, &world(time_s));
            assert!(by_view.output() == expected && by_truth.output() == expected);
            let count = lidar_data(&osi3::SensorData::decode(&*expected).unwrap()).detection.len();
            assert_eq!(by_view.get("count"), Value::Integer(count as i32));
        }
    }
}

#[test]
fn a_scan_is_held_between_scans_and_outlives_the_next_step() {
    for fmu in both() {
        let mut slave = started(&fmu);
        assert_eq!(
            (slave.step(Port::SensorViewIn, &[], 0.0, 0.05), flags(&slave), slave.output().len()),
            (Status::Ok, [false; 2], 0)
        );
        step(&mut slave, 0.1);
        let (first, address) = (slave.output().to_vec(), to_integers(slave.output()));
        assert_eq!(flags(&slave), [true, true]);
        step(&mut slave, 0.15);
        assert!(flags(&slave) == [true, false] && slave.output() == first);
        step(&mut slave, 0.2);
        // SAFETY: OSMP keeps an output until the second step after it begins.
        assert!(slave.output() != first && unsafe { from_integers(address) } == Ok(&first[..]));
        assert_eq!(slave.take_log(), []);

        for time_s in [0.5, 0.9] {
            step(&mut slave, time_s);
        }
        assert_logged(&slave, Status::Warning, "scans are skipped");
    }
}

#[test]
fn the_three_integers_can_be_read_in_any_order() {
    let [fmu, _] = both();
    let mut slave = fmu.instantiate().unwrap();
    slave.enter_initialisation();
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let requests = orders.map(|order| integers(&fmu, &slave, Port::ViewConfigRequest, order));
    slave.exit_initialisation(&[]);
    step(&mut slave, 0.0);
    for read in [requests, orders.map(|order| integers(&fmu, &slave, Port::SensorDataOut, order))] {
        assert!(read[0][2] > 0 && read == [read[0]; 6]);
    }
}

#[test]
fn the_request_follows_the_settings_and_then_echoes_the_answer() {
    for fmu in both() {
        let mut slave = fmu.instantiate().unwrap();
        slave.enter_initialisation();
        let request = |slave: &Slave| osi3::SensorViewConfiguration::decode(slave.view_request()).unwrap();
        assert_eq!(
            (request(&slave).range, request(&slave).update_cycle_time.unwrap().nanos()),
            (Some(250.0), 100_000_000)
        );
        slave.set("sensor", text(r#"{"extends": "ideal", "range": {"max_m": 80}}"#));
        assert_eq!(request(&slave).range, Some(130.0));

        let mounting_position =
            Some(osi3::MountingPosition { position: Some([3.0, 0.0, 1.0].into()), orientation: Some([0.0; 3].into()) });
        let answer = osi3::SensorViewConfiguration { sensor_id: Some(12.into()), mounting_position, ..request(&slave) };
        assert_eq!(slave.exit_initialisation(&[(Port::ViewConfig, &answer.encode_to_vec())]), Status::Ok);
        assert_eq!(request(&slave), answer);
        step(&mut slave, 0.0);
        let data = osi3::SensorData::decode(slave.output()).unwrap();
        assert_eq!(
            (data.sensor_id, lidar_data(&data).header.unwrap().mounting_position),
            (answer.sensor_id, mounting_position)
        );
    }
}

#[test]
fn ground_truth_init_is_copied_and_gives_the_same_scan() {
    for fmu in both() {
        let (mut slave, mut initial) = (fmu.instantiate().unwrap(), world(0.0).encode_to_vec());
        slave.enter_initialisation();
        assert_eq!(slave.exit_initialisation(&[(Port::GroundTruthInit, &initial)]), Status::Ok);
        initial.fill(0xff);
        slave.step(
            Port::GroundTruthIn,
            &osi3::GroundTruth { host_vehicle_id: None, ..truth(0.0, vec![]) }.encode_to_vec(),
            0.0,
            0.1,
        );
        assert!(slave.output() == encoded(&mut sensor("ideal", SMALL), &world(0.0)));
    }
}

#[test]
fn wrong_settings_fail_at_initialisation_and_a_reset_recovers() {
    for fmu in both() {
        let mut slave = fmu.instantiate().unwrap();
        for (name, value, message) in [
            ("sensor", text(r#"{"scan": {"rate_hz": 0}}"#), "scan.rate_hz: must be from"),
            ("sensor", text("%s%n#r1#"), "\"%s%n#r1#\""),
            ("threads", Value::Integer(-2), "threads: "),
        ] {
            slave.set(name, value);
            assert_eq!(slave.initialise(), Status::Error);
            assert_logged(&slave, Status::Error, message);
            assert_eq!(step(&mut slave, 0.0), Status::Error);
            slave.take_log();
            assert_eq!(slave.reset(), Status::Ok);
        }
        assert_eq!((slave.initialise(), step(&mut slave, 0.0), flags(&slave)), (Status::Ok, Status::Ok, [true; 2]));
    }
}

#[test]
fn a_damaged_frame_gives_a_warning_and_no_output_and_the_instance_carries_on() {
    for fmu in both() {
        let mut slave = started(&fmu);
        step(&mut slave, 0.0);
        assert_eq!(slave.step(Port::SensorViewIn, &[0xff; 20], 0.1, 0.1), Status::Warning);
        assert_logged(&slave, Status::Warning, "not a valid SensorView");
        assert_eq!((flags(&slave), slave.output().len(), slave.get("count")), ([false; 2], 0, Value::Integer(0)));
        assert_eq!((step(&mut slave, 0.1), flags(&slave)), (Status::Ok, [true; 2]));
    }
}

#[test]
fn mounting_scalars_count_only_with_their_override() {
    for fmu in both() {
        let mut slave = started(&fmu);
        slave.set("mounting.z_m", Value::Real(3.0));
        assert_eq!(step(&mut slave, 0.0), Status::Warning);
        assert_logged(&slave, Status::Warning, "mounting.override is false");
        assert!(slave.output() == encoded(&mut sensor("ideal", SMALL), &world(0.0)));
        slave.set("mounting.override", Value::Boolean(true));
        step(&mut slave, 0.1);
        let mounting = osi3::SensorData::decode(slave.output()).unwrap().mounting_position.unwrap();
        assert_eq!(mounting.position, Some([0.0, 0.0, 3.0].into()));
    }
}

#[test]
fn weather_inputs_count_only_with_their_override() {
    for fmu in both() {
        let mut slave = fmu.instantiate().unwrap();
        slave.set("sensor", text(r#"{"scan": {"azimuth": {"count": 200}}, "weather": {"visibility_m": 80}}"#));
        slave.initialise();
        let expected = |weather: &str, time_s: f64| {
            let mut sensor = sensor("generic-64", &format!("scan.azimuth.count=200 {weather}"));
            (0..(time_s * 10.0).round() as i32)
                .for_each(|scan| drop(encoded(&mut sensor, &world(f64::from(scan) / 10.0))));
            encoded(&mut sensor, &world(time_s))
        };
        slave.set("weather.rain_mm_h", Value::Real(50.0));
        assert_eq!(step(&mut slave, 0.0), Status::Warning);
        assert_logged(&slave, Status::Warning, "weather.override is false");
        assert!(slave.output() == expected("weather.visibility_m=80", 0.0));
        slave.set("weather.override", Value::Boolean(true));
        step(&mut slave, 0.1);
        assert!(slave.output() == expected("weather.rain_mm_h=50", 0.1) && slave.output() != expected("", 0.1));
        slave.set("weather.snow_mm_h", Value::Real(2.0));
        slave.set("weather.wetness", Value::Real(0.2));
        step(&mut slave, 0.2);
        assert!(slave.output() == expected("weather.rain_mm_h=50 weather.snow_mm_h=2 weather.wetness=0.2", 0.2));
        slave.set("weather.rain_mm_h", Value::Real(-1.0));
        assert_eq!(step(&mut slave, 0.3), Status::Error);
        assert_logged(&slave, Status::Error, "weather.rain_mm_h: must be from 0");
    }
}

#[test]
fn calls_out_of_order_are_errors() {
    for fmu in both() {
        let mut slave = fmu.instantiate().unwrap();
        assert_eq!(step(&mut slave, 0.0), Status::Error);
        assert_logged(
            &slave,
            Status::Error,
            &format!("fmi{0}DoStep: not allowed before fmi{0}EnterInitializationMode", fmu.fmi() as u8),
        );
        assert_eq!(slave.initialise(), Status::Ok);
        assert_eq!(slave.set("seed", Value::Integer(3)), Status::Error);
        assert_logged(&slave, Status::Error, "seed cannot change after initialisation");
        assert_eq!(slave.set("count", Value::Integer(3)), Status::Error);
        assert_eq!(slave.set("seed", Value::Real(3.0)), Status::Error);
        assert_eq!((slave.terminate(), step(&mut slave, 0.0)), (Status::Ok, Status::Error));
    }
}

#[test]
fn absurd_times_are_refused_and_times_that_jump_start_afresh() {
    for fmu in both() {
        let (mut slave, mut direct) = (started(&fmu), sensor("ideal", SMALL));
        let timeless = |time_s| osi3::GroundTruth { timestamp: None, ..world(time_s) }.encode_to_vec();
        for (time_s, step_s) in [(f64::NAN, 0.1), (0.0, f64::NAN), (f64::INFINITY, 0.1), (0.0, -0.1), (-1e300, 1e300)] {
            assert_eq!(slave.step(Port::GroundTruthIn, &timeless(0.0), time_s, step_s), Status::Error);
            assert_logged(&slave, Status::Error, "cannot step from");
        }
        for time_s in [0.0, 0.1, 50.0, 3.0, 2.0, -4.0] {
            assert_eq!(slave.step(Port::GroundTruthIn, &timeless(time_s), time_s, 0.1), Status::Ok);
            assert!(slave.output() == encoded(&mut direct, &world(time_s)), "{time_s}");
        }
        assert_logged(&slave, Status::Warning, "time jumped");
        for time_s in [7.9e9, -7.9e9, 7.9e9] {
            assert_eq!(slave.step(Port::GroundTruthIn, &timeless(0.0), time_s, 0.0), Status::Ok);
        }
    }
}

#[test]
fn a_timestamp_that_stands_still_ends_validity_unless_the_ground_truths_goes_on() {
    let [fmu, _] = both();
    for truth_goes_on in [false, true] {
        let mut slave = started(&fmu);
        for time_s in (0..30).map(|step| f64::from(step) / 10.0) {
            let global_ground_truth = Some(world(if truth_goes_on { time_s } else { 0.0 }));
            let view =
                osi3::SensorView { timestamp: Some(Default::default()), global_ground_truth, ..Default::default() };
            slave.step(Port::SensorViewIn, &view.encode_to_vec(), time_s, 0.1);
        }
        assert_eq!(flags(&slave), [truth_goes_on; 2]);
        match truth_goes_on {
            true => assert_eq!(slave.take_log(), []),
            false => assert_logged(&slave, Status::Warning, "timestamp has stood still"),
        }
    }
}

#[test]
fn input_that_is_empty_for_long_ends_validity_until_it_comes_back() {
    let [fmu, _] = both();
    let mut slave = started(&fmu);
    step(&mut slave, 0.0);
    for tenths in 1..30 {
        slave.step(Port::SensorViewIn, &[], f64::from(tenths) / 10.0, 0.1);
        assert_eq!(flags(&slave), [tenths <= 20, false], "{tenths}");
    }
    step(&mut slave, 3.0);
    assert_eq!(flags(&slave), [true; 2]);
}

#[test]
fn jitter_of_the_timestamps_costs_no_scan_and_adds_none() {
    use rand::{Rng, SeedableRng};
    let ([fmu, _], random) = (both(), &mut rand::rngs::SmallRng::seed_from_u64(1));
    for (step_ms, phase_s) in [(100, 0.0), (50, 0.0), (2, 0.0), (100, 0.09)] {
        let (mut slave, mut ends_ms) = (started(&fmu), Vec::new());
        for time_s in (0..=3050).step_by(step_ms).map(|time_ms| f64::from(time_ms) / 1e3) {
            let frame = world(time_s + phase_s + random.random_range(-0.004..0.004)).encode_to_vec();
            assert_eq!(slave.step(Port::GroundTruthIn, &frame, time_s, step_ms as f64 / 1e3), Status::Ok);
            if flags(&slave) == [true; 2] {
                ends_ms.push(
                    osi3::SensorData::decode(slave.output()).unwrap().timestamp.unwrap().to_ns().unwrap() / 1_000_000,
                );
            }
        }
        let expected_ms = Vec::from_iter((if phase_s > 0.0 { 100 } else { 0 }..=3000).step_by(100));
        assert_eq!((ends_ms, slave.take_log()), (expected_ms, vec![]), "{step_ms}, {phase_s}");
    }
}
