//! Getting, setting and serialising the state.

#![allow(unsafe_code, reason = "it calls C functions")]

use std::collections::BTreeSet;

use osiray_fmi::variables::{from_integers, to_integers};

use super::*;

fn run(slave: &mut Slave, steps: std::ops::Range<i64>) -> Vec<Vec<u8>> {
    steps.map(|step| drive(slave, step)).collect()
}

#[test]
fn after_a_rollback_the_same_inputs_give_the_same_bytes_in_any_instance_of_either_version() {
    let fmus = both();
    let drifting = r#"{"extends": "tis-long-range-radar", "tis": {"slots": "stable"}}"#;
    for (fmu, sensor) in fmus.iter().flat_map(|fmu| [(fmu, SPINNING), (fmu, drifting)]) {
        let mut slave = started_with(fmu, &[("sensor", sensor)]);
        let held = run(&mut slave, 0..4).pop().unwrap();
        let (state, shown) = (state_of(&slave), (flags(&slave), slave.get("count"), slave.table().to_vec()));
        let (bytes, expected) = (slave.serialise(&state), run(&mut slave, 4..9));
        assert!(!held.is_empty() && expected[4] != held);
        slave.set("weather.override", Value::Boolean(true));
        slave.set("weather.visibility_m", Value::Real(30.0));
        run(&mut slave, 9..11);

        let check = |slave: &mut Slave<'_>| {
            assert!(slave.output() == held && (flags(slave), slave.get("count"), slave.table().to_vec()) == shown);
            assert_eq!((slave.get("sensor"), slave.get("weather.override")), (text(sensor), Value::Boolean(false)));
            assert!(slave.serialise(&state_of(slave)) == bytes);
            assert!(run(slave, 4..9) == expected);
        };
        for mut taker in [slave, started(fmu), started_with(fmu, &[("sensor", sensor)]), fmu.instantiate().unwrap()] {
            assert_eq!(taker.set_state(&state), Status::Ok);
            check(&mut taker);
        }
        for other in &fmus {
            let (mut taker, mut loaded) = (other.instantiate().unwrap(), SlaveState::default());
            assert_eq!((taker.deserialise(&bytes, &mut loaded), taker.set_state(&loaded)), (Status::Ok, Status::Ok));
            check(&mut taker);
        }
    }
}

#[test]
fn the_phase_and_static_content_from_initialisation_are_restored() {
    for fmu in both() {
        let mut slave = fmu.instantiate().unwrap();
        let instantiated = state_of(&slave);
        slave.enter_initialisation();
        slave.exit_initialisation(&[(Port::GroundTruthInit, &world(0.0).encode_to_vec())]);
        let (bytes, request) = (slave.serialise(&state_of(&slave)), slave.view_request().to_vec());
        slave.terminate();

        slave.set_state(&instantiated);
        assert_eq!((step(&mut slave, 0.0), slave.set("seed", Value::Integer(4))), (Status::Error, Status::Ok));
        let mut stepping = SlaveState::default();
        slave.deserialise(&bytes, &mut stepping);
        slave.set_state(&stepping);
        assert_eq!(slave.step(Port::GroundTruthIn, &truth(0.0, vec![]).encode_to_vec(), 0.0, 0.1), Status::Ok);
        assert!(slave.output() == encoded(&mut sensor("ideal", SMALL), &world(0.0)) && slave.view_request() == request);
    }
}

#[test]
fn a_restore_overwrites_no_output_that_the_master_may_still_read() {
    for fmu in both() {
        let mut slave = started(&fmu);
        step(&mut slave, 0.0);
        let mut early = state_of(&slave);
        let mut lent = Vec::new();
        let mut borrow = |slave: &Slave| lent.push((to_integers(slave.output()), slave.output().to_vec()));
        [0.1, 0.2, 0.3].into_iter().for_each(|time_s| assert_eq!(step(&mut slave, time_s), Status::Ok));
        borrow(&slave);
        let late = slave.serialise(&state_of(&slave));
        slave.set_state(&early);
        borrow(&slave);
        slave.deserialise(&late, &mut early);
        slave.set_state(&early);
        borrow(&slave);
        slave.free_state(&mut early);
        step(&mut slave, 0.4);
        // SAFETY: OSMP keeps an output until the second step after it begins.
        assert!(lent.iter().all(|(address, bytes)| unsafe { from_integers(*address) } == Ok(bytes)));
    }
}

#[test]
fn a_state_shares_its_scan_and_buffers_are_used_again() {
    for fmu in both() {
        let (mut slave, mut state, mut addresses) = (started(&fmu), SlaveState::default(), BTreeSet::new());
        for scan in 1..40 {
            // Equal scans, so that each starts at the same place in its buffer.
            let time_s = 1.0 + f64::from(scan) / 10.0;
            slave.step(Port::GroundTruthIn, &truth(time_s.floor() + 0.5, vec![]).encode_to_vec(), time_s, 0.1);
            addresses.insert(slave.output().as_ptr() as usize);
            slave.get_state(&mut state);
        }
        let address = slave.output().as_ptr();
        assert_eq!(addresses.len(), 2);
        [6.0, 6.1, 6.2].into_iter().for_each(|time_s| assert_eq!(step(&mut slave, time_s), Status::Ok));
        slave.set_state(&state);
        assert_eq!(slave.output().as_ptr(), address);
    }
}

#[test]
fn damaged_state_is_refused_with_its_cause_and_changes_nothing() {
    for fmu in both() {
        let (mut slave, mut state) = (started(&fmu), SlaveState::default());
        step(&mut slave, 0.0);
        let good = slave.serialise(&state_of(&slave));
        let changed = |index: usize| [&good[..index], &[good[index] ^ 2], &good[index + 1..]].concat();
        for (bytes, cause) in [
            (vec![], "not a serialised state"),
            (changed(0), "not a serialised state"),
            (changed(16), "format version 3, and this release reads versions up to 1"),
            (good[..18].into(), "cut off"),
            (good[..good.len() - 1].into(), "checksum"),
            (changed(good.len() / 2), "checksum"),
        ] {
            assert_eq!(slave.deserialise(&bytes, &mut state), Status::Error);
            assert_logged(&slave, Status::Error, cause);
        }
        assert_eq!(slave.set_state(&state), Status::Error);
        assert_logged(&slave, Status::Error, "the state is null");
        assert!(slave.serialise(&state_of(&slave)) == good);
    }
}

#[test]
fn damage_under_a_right_checksum_causes_no_panic() {
    let [fmu, _] = both();
    let tiny = r#"{"extends": "ideal", "scan": {"azimuth": {"count": 2}, "elevation": {"count": 2}}}"#;
    let (mut slave, mut state) = (started_with(&fmu, &[("sensor", tiny)]), SlaveState::default());
    step(&mut slave, 0.0);
    let (good, mut taken) = (slave.serialise(&state_of(&slave)), 0);
    for (index, flip) in (24..good.len()).flat_map(|index| [(index, 0x01), (index, 0x84)]) {
        let mut bytes = good.clone();
        bytes[index] ^= flip;
        let checksum = crc32fast::hash(&bytes[24..]);
        bytes[20..24].copy_from_slice(&checksum.to_le_bytes());
        if slave.deserialise(&bytes, &mut state) == Status::Ok && slave.set_state(&state) == Status::Ok {
            step(&mut slave, 0.1);
            taken += 1;
        }
        let log = slave.take_log();
        assert!(log.iter().all(|(_, message)| !message.contains("internal error")), "byte {index}: {log:?}");
    }
    assert!(taken > 100);
}

#[test]
fn the_state_of_another_sensor_or_layout_is_refused() {
    let ([fmu, _], folder) = (both(), Folder::new());
    let source = started(&fmu);
    let bytes = source.serialise(&state_of(&source));
    for (options, cause) in
        [("--sensor ideal", "other settings"), ("--sectors 4", "this one has 1 sensors, 0 slots and 4")]
    {
        let other = pack(&folder, options);
        let (mut slave, mut state) = (other.instantiate().unwrap(), SlaveState::default());
        assert!(slave.deserialise(&bytes, &mut state) == Status::Error || slave.set_state(&state) == Status::Error);
        assert_logged(&slave, Status::Error, cause);
        assert_eq!(slave.initialise(), Status::Ok);
    }
}

/// Spelled out, so that a change to the format, or to a value reference that it holds, fails here.
#[test]
fn a_state_of_format_1_loads() {
    let number = |reference: u8, value: f64| [&[0x22, 11, 0x08, reference, 0x11][..], &value.to_le_bytes()].concat();
    let (initialising, sensor, one_outlet) = (b"\x08\x01", b"\x22\x07\x08\x18\x1a\x03tis", b"\x32\x00");
    let body = [&initialising[..], sensor, &number(25, 7.0), &number(27, 1.0), &number(30, 1.5), one_outlet].concat();
    let bytes = [&b"osiray FMU state\x01\0\0\0"[..], &crc32fast::hash(&body).to_le_bytes(), &body].concat();
    for fmu in both() {
        let (mut slave, mut state) = (fmu.instantiate().unwrap(), SlaveState::default());
        assert_eq!((slave.deserialise(&bytes, &mut state), slave.set_state(&state)), (Status::Ok, Status::Ok));
        assert_eq!(
            ["sensor", "seed", "mounting.override", "mounting.z_m"].map(|name| slave.get(name)),
            [text("tis"), Value::Integer(7), Value::Boolean(true), Value::Real(1.5)]
        );
        assert_eq!(slave.exit_initialisation(&[]), Status::Ok);
    }
}
