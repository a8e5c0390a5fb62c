//! Damaged and absurd input: nothing panics or hangs, and every number that comes out is finite.

use crate::common;
mod numbers;
mod targets;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use numbers::Number;
use osiray::files::TraceReader;
use osiray::osi::{InputKind, Message, osi3};
use rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};
use targets::{Targets, furnished, rig};

const ABSURD: [f64; 4] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e300];
/// Within the limits, or close to them.
const AWKWARD: [f64; 8] = [0.0, -1.0, 5e-324, 1e-40, 1e-9, 99_000.0, -99_000.0, 9e8];
const WHOLE: [u64; 6] = [0, 1, 3, 1 << 31, 7_999_999_999, u64::MAX];

/// Runs all cases, so that one run shows every fault.
fn assert_all<T>(cases: impl IntoIterator<Item = (String, T)>, mut check: impl FnMut(T)) {
    let fails = |(name, case)| catch_unwind(AssertUnwindSafe(|| check(case))).is_err().then_some(name);
    assert_eq!(Vec::from_iter(cases.into_iter().filter_map(fails)), [""; 0]);
}

/// A SensorView with one number replaced by each of the others, for the first number that has each `kind` of path.
fn variants(targets: &Targets, view: &[u8], reals: &[f64], kind: fn(&str) -> String) -> Vec<(String, Vec<u8>)> {
    let (mut firsts, mut variants) = (BTreeMap::new(), Vec::new());
    let mut note = |path: &str, number: &mut Number| _ = firsts.entry(kind(path)).or_insert((path.to_owned(), *number));
    assert!(targets.schema.edited("SensorView", view, &mut note) == view);
    for (place, number) in firsts.into_values() {
        let values: Vec<Number> = match number {
            Number::Real(_) => reals.iter().copied().map(Number::Real).collect(),
            Number::Whole(_) => WHOLE.map(Number::Whole).into(),
        };
        for value in values {
            let mut replace = |path: &str, number: &mut Number| *number = if path == place { value } else { *number };
            variants.push((format!("{place} = {value:?}"), targets.schema.edited("SensorView", view, &mut replace)));
        }
    }
    variants
}

fn without_places(path: &str) -> String {
    path.replace(|letter: char| letter.is_ascii_digit(), "")
}

fn view(truth: osi3::GroundTruth) -> Vec<u8> {
    let mounting_position =
        Some(osi3::MountingPosition { position: Some([0.0, 0.0, 1.8].into()), orientation: Some([0.0; 3].into()) });
    osi3::SensorView { mounting_position, global_ground_truth: Some(truth), ..Default::default() }.encode_to_vec()
}

/// Each variant comes between two sound frames, so that it is both the end and the start of a motion.
fn assert_steps(targets: &Targets, [before, after]: [&[u8]; 2], variants: Vec<(String, Vec<u8>)>) {
    let mut rig = rig();
    targets.step(&mut rig, InputKind::SensorView, before);
    let start = rig.state();
    assert!(variants.len() > 200);
    assert_all(variants, |frame| {
        rig.restore(start.clone());
        targets.step(&mut rig, InputKind::SensorView, &frame);
        assert!(targets.step(&mut rig, InputKind::SensorView, after));
    });
}

#[test]
fn any_one_number_of_a_frame_may_be_anything() {
    let (targets, [before, frame, after]) = (Targets::new(), [0.0, 0.1, 0.2].map(|time_s| view(furnished(time_s))));
    // Each member of a list counts, and one point of each line.
    let kind = |path: &str| path.splitn(4, '.').take(3).collect::<String>() + &without_places(path);
    assert_steps(&targets, [&before, &after], variants(&targets, &frame, &[&ABSURD[..], &AWKWARD].concat(), kind));
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn any_one_number_of_a_real_frame_may_be_anything() {
    let targets = Targets::new();
    for name in ["urban_junction_pedestrian", "vehicle_outlines"] {
        let mut reader = TraceReader::open(&common::data(&format!("traces/esmini_gt_{name}.osi"))).unwrap();
        let mut truth = osi3::GroundTruth::decode(reader.next_frame().unwrap().unwrap()).unwrap();
        // Building the whole map for each variant would take minutes.
        truth.lane.truncate(4);
        truth.lane_boundary.truncate(6);
        let at = |time_s: f64| view(osi3::GroundTruth { timestamp: furnished(time_s).timestamp, ..truth.clone() });
        let variants = variants(&targets, &at(0.1), &[f64::NAN, 1e300, 0.0, -1.0, 99_000.0], without_places);
        assert_steps(&targets, [&at(0.0), &at(0.2)], variants);
    }
}

#[test]
fn an_absurd_number_costs_only_its_object() {
    let (targets, frame) = (Targets::new(), view(furnished(0.0)));
    let hits = |frame: &[u8]| {
        let mut sensor =
            common::sensor("ideal", "scan.azimuth.count=180 scan.elevation.count=24 output.organised=true");
        sensor.feed(InputKind::SensorView, frame, 0).unwrap();
        Vec::from_iter(sensor.newest_scan().unwrap().points().map(|point| (point.object_id, point.range_m)))
    };
    let (sound, variants) = (hits(&frame), variants(&targets, &frame, &ABSURD, str::to_owned));
    let members =
        ["moving_object[1]", "stationary_object[0]", "stationary_object[1]", "traffic_sign[0]", "traffic_light[0]"];
    for (member, id) in members.into_iter().zip([2, 10, 11, 12, 13]) {
        assert!(sound.iter().any(|hit| hit.0 == id));
        let own = variants.iter().filter(|(name, _)| name.contains(member) && name.contains("Real"));
        assert!(own.clone().count() >= 24);
        assert_all(own.cloned(), |frame| {
            assert!(hits(&frame).iter().zip(&sound).all(|(a, b)| a == b || a.0 == id || b.0 == id))
        });
    }
}

#[test]
fn many_numbers_of_a_frame_may_be_awkward_at_once() {
    let (targets, [before, frame, after]) = (Targets::new(), [0.0, 0.1, 0.2].map(|time_s| view(furnished(time_s))));
    let variant = |seed: u64| {
        let mut random = SmallRng::seed_from_u64(seed);
        let mut edit = |path: &str, number: &mut Number| match number {
            Number::Real(value) if random.random_bool(0.05) => *value = *AWKWARD[..6].choose(&mut random).unwrap(),
            Number::Whole(value) if path.contains("type") => *value = random.random_range(0..20),
            _ => {}
        };
        (format!("seed {seed}"), targets.schema.edited("SensorView", &frame, &mut edit))
    };
    assert_steps(&targets, [&before, &after], (0..250).map(variant).collect());
}

/// Cut short, with a byte changed, with a stretch repeated, or with a number in its text replaced.
fn damaged(sound: &[u8], random: &mut SmallRng) -> Vec<u8> {
    const NUMBERS: [&str; 11] =
        ["0", "-1", "1", "7", "1e-40", "1e-320", "1e11", "1e308", "nan", "4294967295", "18446744073709551615"];
    let (mut bytes, at) = (sound.to_vec(), random.random_range(0..sound.len()));
    let is_digit = |byte: &u8| b"0123456789.-".contains(byte);
    match (random.random_range(0..8), sound[at..].iter().position(is_digit)) {
        (0, _) => bytes.truncate(at),
        (1, _) => _ = bytes.splice(at..at, sound[at..].iter().copied().take(random.random_range(1..40))),
        (2..6, Some(gap)) => {
            let end = at + gap + sound[at + gap..].iter().take_while(|byte| is_digit(byte)).count();
            bytes.splice(at + gap..end, NUMBERS.choose(random).unwrap().bytes());
        }
        _ => bytes[at] = random.random(),
    }
    // Or else a checksum is all that a damaged picture would meet.
    let mut start = if bytes.starts_with(b"\x89PNG\r\n\x1a\n") { 8 } else { bytes.len() };
    while let Some(length) = bytes[start..].first_chunk().map(|length| u32::from_be_bytes(*length) as usize)
        && let Some((chunk, sum)) =
            bytes.get_mut(start + 4..start + length + 12).and_then(<[u8]>::split_last_chunk_mut::<4>)
    {
        *sum = crc32fast::hash(chunk).to_be_bytes();
        start += length + 12;
    }
    bytes
}

#[test]
fn any_frame_or_file_may_be_damaged() {
    let (targets, mut random) = (Targets::new(), SmallRng::seed_from_u64(1));
    let mut cases = Vec::new();
    for (index, (target, sound)) in targets.all.iter().enumerate() {
        assert!(targets.run(index, sound), "{target:?} takes its sound input");
        for bytes in (0..150).map(|_| damaged(sound, &mut random)) {
            cases.push((format!("{target:?}: {}", bytes.escape_ascii()), (index, bytes)));
        }
    }
    let mut refusals = vec![0; targets.all.len()];
    assert_all(cases, |(index, bytes)| refusals[index] += usize::from(!targets.run(index, &bytes)));
    assert!(!refusals.contains(&0), "{refusals:?}");
}
