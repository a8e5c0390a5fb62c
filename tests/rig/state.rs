//! Rollback, and state as bytes.

use osiray::osi::{InputKind, Message, osi3};
use osiray::sensor::StateError;
use osiray_tools::scenario::Street;

use super::*;
use crate::common::*;

const HEADER_LENGTH: usize = 20;

fn step(rig: &mut Rig, kind: InputKind, frame: &[u8]) -> Vec<Vec<u8>> {
    rig.feed(kind, frame, 0).unwrap();
    rig.sensors_mut().iter_mut().flat_map(outputs).collect()
}

/// Statics, host, weather and mounting come in the first frame alone. No velocity is true, so rates rest on earlier frames.
fn sparing_view(index: i64) -> Vec<u8> {
    let mut truth = Street { cars: 8, buildings: 6, poles: 2, ..Street::DEMO }.ground_truth(index * 35_000_000);
    for (mover, is_silent) in truth.moving_object.iter_mut().zip([true, false].into_iter().cycle()) {
        base(mover).velocity = (!is_silent).then_some([0.0; 3].into());
    }
    let mut view = osi3::SensorView::default();
    if index == 0 {
        truth.environmental_conditions =
            Some(osi3::EnvironmentalConditions { temperature: None, fog: Some(8), precipitation: None });
        view.sensor_id = Some(77.into());
        view.mounting_position =
            Some(osi3::MountingPosition { position: Some([1.0, 0.0, 2.0].into()), orientation: None });
    } else {
        truth =
            osi3::GroundTruth { timestamp: truth.timestamp, moving_object: truth.moving_object, ..Default::default() };
    }
    osi3::SensorView { global_ground_truth: Some(truth), ..view }.encode_to_vec()
}

#[test]
fn a_fresh_rig_goes_on_from_any_saved_state_with_the_same_bytes() {
    let (mut rig, kind) = (rig_of(mixed()), InputKind::SensorView);
    let frames: Vec<_> = (0..18).map(sparing_view).collect();
    rig.feed_initial(&truth(0.0, vec![block(90_000, [9.0, 3.0, 3.0], [1.0; 3])]).encode_to_vec()).unwrap();
    let (mut states, mut expected) = (Vec::new(), Vec::new());
    for frame in &frames {
        // Before the scans are taken, so that those that are due are saved too.
        rig.feed(kind, frame, 0).unwrap();
        states.push(rig.state());
        expected.push(rig.sensors_mut().iter_mut().flat_map(outputs).collect::<Vec<_>>());
    }
    for (index, state) in states.into_iter().enumerate() {
        let (bytes, mut fresh) = (Rig::save(&state), rig_of(mixed()));
        let loaded = fresh.load(&bytes).unwrap();
        assert!(Rig::save(&loaded) == bytes);
        for (rig, state) in [(&mut fresh, loaded), (&mut rig, state)] {
            rig.restore(state);
            let mut found = vec![step(rig, kind, &[])];
            found.extend(frames[index + 1..].iter().take(5).map(|frame| step(rig, kind, frame)));
            assert!(expected[index..].starts_with(&found), "from frame {index}");
        }
    }
}

#[test]
fn a_state_needs_the_same_settings_but_for_threads_and_folders() {
    let folder = tempfile::tempdir().unwrap();
    let rig_in = |place: &str, threads: u32, rate_hz: u32| {
        let assets = folder.path().join(place).join("assets");
        std::fs::create_dir_all(&assets).unwrap();
        let world = json!({"assets": {"folders": [assets]}});
        rig_of(
            json!({"a": "tis", "b": {"extends": "tis", "threads": threads, "scan": {"rate_hz": rate_hz}, "world": world}}),
        )
    };
    let mut rig = rig_in("here", 1, 20);
    rig.sensors_mut()[0].set_mounting([1.0; 6].into()).unwrap();
    let bytes = Rig::save(&rig.state());
    assert!(bytes == Rig::save(&rig_in("there", 2, 20).state()));
    rig_in("there", 2, 20).load(&bytes).unwrap();
    let refusal = |mut rig: Rig| rig.load(&bytes).unwrap_err().to_string();
    assert!(
        refusal(rig_in("here", 1, 10)).ends_with("other settings: sensors.b.scan.rate_hz was 20.0 and is now 10.0")
    );
    assert!(refusal(rig_of(json!({"a": "tis"}))).ends_with("it holds 2 sensors, and this rig has 1"));
}

/// The input of the stored state, which was saved after steps 0 to 3. Object 2 comes nearer at 10 m/s.
fn approach(step: i32) -> Vec<u8> {
    let mut world =
        truth(f64::from(step) * 0.04, Vec::from_iter((step == 0).then(|| block(3, [20.0, 5.0, 1.0], [3.0; 3]))));
    world.moving_object.push(mover(2, [15.0 - 0.4 * f64::from(step), -3.0, 1.0], [3.0; 3]));
    world.encode_to_vec()
}

/// These two files never change: they stand for what users have stored.
fn stored() -> (Rig, &'static [u8]) {
    (Rig::new(RigConfig::load(include_str!("format1.json")).unwrap()).unwrap(), include_bytes!("format1.state"))
}

fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    let checksum = crc32fast::hash(&bytes[HEADER_LENGTH..]).to_le_bytes();
    bytes[HEADER_LENGTH - 4..HEADER_LENGTH].copy_from_slice(&checksum);
    bytes
}

#[test]
fn a_state_of_format_1_still_loads() {
    let (mut rig, bytes) = stored();
    let state = rig.load(bytes).unwrap();
    rig.restore(state);
    assert_eq!(rig.time_ns(), Some(120_000_000));
    rig.feed(InputKind::GroundTruth, &approach(5), 0).unwrap();
    for sensor in rig.sensors_mut() {
        let scan = sensor.next_scan().unwrap();
        let objects = scan.objects().iter().map(|object| (object.tracking_id, object.age_s));
        assert_eq!((scan.cycle(), Vec::from_iter(objects)), (2, vec![(2, 0.2), (3, 0.2)]));
        assert_near(scan.objects()[0].relative.velocity_m_s.x, -10.0, 1e-9);
    }
}

/// The first release saved this after steps 0 to 3. Defaults and presets have changed since.
#[test]
fn a_state_of_format_1_loads_with_the_same_file_although_that_now_means_other_settings() {
    let mut rig = Rig::new(RigConfig::load("tests/rig/presets1.json").unwrap()).unwrap();
    let state = rig.load(include_bytes!("presets1.state")).unwrap();
    rig.restore(state);
    rig.feed(InputKind::GroundTruth, &approach(5), 0).unwrap();
    let ends_ms = rig.sensors_mut().iter_mut().map(|sensor| {
        let next = || {
            sensor.next_scan().inspect(|scan| assert!(scan.class_of(3).is_some())).map(|scan| scan.end_ns() / 1_000_000)
        };
        Vec::from_iter(std::iter::from_fn(next))
    });
    // The Ouster's file says 20 Hz, which the first release ignored.
    let (slow, fast) = (&[200][..], &[150, 200][..]);
    assert_eq!(Vec::from_iter(ends_ms), [slow, fast, fast, fast, fast, slow]);

    let mut other =
        Rig::new(RigConfig::load_with("tests/rig/presets1.json", &["sensors.front.tis.max_targets=5"]).unwrap())
            .unwrap();
    assert!(other.load(include_bytes!("presets1.state")).unwrap_err().to_string().ends_with("was 8 and is now 5"));
}

#[test]
fn a_setting_that_a_state_does_not_know_takes_its_default() {
    let (mut rig, bytes) = stored();
    let key = br#""deskew":false,"#;
    let (start, mut bytes) = (bytes.windows(key.len()).position(|found| found == key).unwrap(), bytes.to_vec());
    bytes[start..][..key.len()].fill(b' ');
    rig.load(&with_checksum(bytes)).unwrap();
}

#[test]
fn damage_at_any_byte_is_refused_and_under_a_new_checksum_does_no_harm() {
    let (mut rig, bytes) = stored();
    assert_eq!(rig.load(b"PK").unwrap_err(), StateError::NotAState);
    assert_eq!(
        rig.load(&[&bytes[..12], &[3], &bytes[13..]].concat()).unwrap_err(),
        StateError::Format { found: 3, known: 2 }
    );
    let (mut refused, mut harmless) = (0, 0);
    for place in 0..bytes.len() {
        assert!(rig.load(&bytes[..place]).is_err());
        for mask in [0x01, 0x40, 0x80, 0xff] {
            let mut damaged = bytes.to_vec();
            damaged[place] ^= mask;
            assert!(rig.load(&damaged).is_err());
            // A changed coordinate is another valid state.
            match rig.load(&with_checksum(damaged)) {
                Err(_) => refused += 1,
                Ok(state) => {
                    rig.restore(state);
                    step(&mut rig, InputKind::GroundTruth, &[]);
                    step(&mut rig, InputKind::GroundTruth, &approach(5));
                    harmless += 1;
                }
            }
        }
    }
    assert!(refused > harmless && harmless > 100, "{refused} and {harmless}");
}
