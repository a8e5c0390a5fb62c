//! Hesai's and RoboSense's files.

use std::fs;

use osiray::{Sensor, SensorConfig};
use osiray_models::scan::Pattern;
use rand::{Rng, SeedableRng, rngs::SmallRng};

use super::{AHEAD, assert_beams, degrees, from_content};
use crate::common::{assert_near, config};

const ANGLES: &str = "Channel,Elevation,Azimuth\n1,2,0\n2,-2,0\n";
const BY_RANGE: &str = "\u{feff}2.85,distance>=A1,distance<A1,distance>=A1,distance<A1,distance>=A1,distance<A1\n\
    operation mode,0,0,0,0,2,2\nangle state,0,0,1,1,0,0\n1,1000,1700,0,0,1000,1700\n2,21000,21000,6000,6000,51000,51000\n";
const BY_STATE: &str = "Operational State,0,0,2\nAzimuth State,0,1,0\n1,0,-,0\n2,20,5,50\n";
const LOOPS: &str = "EEFF,1,1,\nHorizontal Resolution Mode,1,LoopNum,2\nLoop1,Firetime1,Loop2,Firetime2\n\
    2,21,2,6\n1,1,0,0\n0,0,0,0\n";

/// Gives `check` a sensor with two columns of so many microseconds each.
fn with_times<T>(times: impl AsRef<[u8]>, column_us: f64, check: impl FnOnce(SensorConfig) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["angles.csv", "times.csv"].map(|name| folder.path().join(name));
    fs::write(&paths[0], ANGLES).unwrap();
    fs::write(&paths[1], times).unwrap();
    let mut sensor = config("generic-64", &format!("scan.azimuth.count=2 scan.rate_hz={}", 5e5 / column_us));
    [sensor.scan.calibration, sensor.scan.firing_times] = paths.map(Some);
    check(sensor)
}

#[track_caller]
fn assert_firings(times: impl AsRef<[u8]>, column_us: f64, expected: &[(u32, f64)]) {
    let pattern = with_times(times, column_us, |sensor| Pattern::new(&sensor.scan)).unwrap();
    assert_eq!(pattern.beams().len(), expected.len());
    for (beam, &(ring, time_us)) in pattern.beams().iter().zip(expected) {
        assert_eq!(beam.ring, ring);
        assert_near(beam.time_s * 1e6, time_us, 1e-6);
    }
}

#[test]
fn a_version_may_start_a_table_and_a_checksum_end_it() {
    for (start, ending) in [("", ",,\n"), ("EEFF,1,1\n", ""), ("", "\r\n\r\n")] {
        let pattern = from_content("a.csv", format!("{start}{ANGLES}{}{ending}", "ab".repeat(32)), AHEAD);
        assert_beams(&pattern.unwrap(), &[[0.0, 2.0], [0.0, -2.0]]);
    }
    assert!(from_content("a.csv", format!("{ANGLES}abab,,"), AHEAD).unwrap_err().to_string().contains("line 4"));
}

#[test]
fn the_unit_of_firing_times_may_be_spelled_in_any_way() {
    let rows = "\n1,-3.6\n2,-4.9\n";
    let expected = [(0, -100.0), (1, -101.3), (0, 0.0), (1, -1.3)];
    for title in ["fire time(\u{3bc}s)", "fire time(\u{b5}s)", "firetime/us"] {
        assert_firings(format!("Channel,{title}{rows}"), 100.0, &expected);
    }
    assert_firings([b"Channel,fire time(\xa6\xccs)", rows.as_bytes()].concat(), 100.0, &expected);
    assert_firings("Channel,fire time(ns)\n1,-3600\n2,-4900\n", 100.0, &expected);
}

#[test]
fn the_length_of_a_column_picks_the_mode_and_resting_channels_do_not_fire() {
    let fine = [(0, -45.0), (1, -25.0), (1, -15.0)];
    for times in [BY_RANGE, BY_STATE, &BY_STATE.replace(',', ";").replace("20", "\"20,0\"")] {
        assert_firings(times, 62.5, &[(0, -112.5), (1, -62.5), (0, -50.0), (1, 0.0)]);
        assert_firings(times, 25.0, &fine);
    }
    assert_firings(format!("Unit 7\n\n{LOOPS}"), 25.0, &fine);
}

#[test]
fn settings_that_firing_times_contradict_are_named() {
    let error = with_times(LOOPS, 25.0, |mut sensor| {
        sensor.output.organised = true;
        Sensor::new(sensor).err().unwrap().to_string()
    });
    assert!(error.starts_with("output.organised"), "{error}");
    let warnings = with_times(LOOPS, 25.0, |mut sensor| {
        sensor.scan.order = osiray::config::FiringOrder::Matrix;
        Sensor::new(sensor).unwrap().take_warnings()
    });
    assert!(warnings[0].starts_with("scan.firing_times has no effect"));
}

#[test]
fn bad_firing_times_are_refused_with_the_cause() {
    for (times, cause) in [
        ("Channel,Even_fire time(ns),Odd_fire time(ns)\n1,0,5\n2,5,0\n", "even and odd scans"),
        ("Channel,fire time(ms)\n1,0\n2,5\n", "expected one column \"fire time(us)\""),
        (&BY_STATE.replace("2,20,5,50\n", ""), "times for 1 channels"),
        (&BY_STATE.replace("0,0,2", "0,0,x"), "line 1: a mode must be a number"),
        (&BY_STATE.replace(",50", ""), "line 4: it has 3 values"),
        (&BY_STATE.replace("1,0,-", "1,-,-"), "channel 1 never fires"),
        (&BY_RANGE.replace("\n2,21000", "\n2,soon"), "line 5: a time must be a number"),
        (&LOOPS.replace("\n1,1", "\n2,1"), "line 5: channel 2 is listed twice"),
        (&LOOPS.replace("\n1,1", "\n3,1"), "line 5: a channel of this sensor must be from 0 to 2"),
    ] {
        let error = with_times(times, 25.0, |sensor| Pattern::new(&sensor.scan)).unwrap_err().to_string();
        assert!(error.starts_with("scan.firing_times") && error.contains(cause), "{error}");
    }
    for times in [BY_RANGE, BY_STATE, LOOPS] {
        assert!(from_content("a.csv", times, AHEAD).unwrap_err().to_string().contains("give it as scan.firing_times"));
    }
}

#[test]
fn robosense_tables_have_no_header_and_count_clockwise() {
    let read = |content: &str| from_content("angle.csv", content, AHEAD);
    for content in ["-10.2,9.1\n 0.3,-7.1\n", "\u{feff}-10,2;9,1;\r\n\r\n0,3;-7,1;", "-10.2\t9.1\n0.3\t-7.1"] {
        assert_beams(&read(content).unwrap(), &[[7.1, 0.3], [-9.1, -10.2]]);
    }
    assert_beams(&read("-14.9\r\n 1.5").unwrap(), &[[0.0, 1.5], [0.0, -14.9]]);
    for (content, cause) in [
        ("1\n1\n1\n", "line 2: a direction comes a second time"),
        ("1,3.5\n2,4.5\n3,5.5\n", "channel numbers"),
        ("-14,9559\n-12,9460\n", "line 1: the azimuth offset must be from"),
        ("5.5\n#DIV/0!\n", "line 2: the elevation must be a number"),
        ("5,0.1\n2.5\n", "line 2: it has 1 values"),
        ("1,5,0\n2,-5,0\n", "no header"),
    ] {
        let error = read(content).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

fn binary(head: &[u8], body: &[&[u8]]) -> Vec<u8> {
    [&[0xee, 0xff], head, &body.concat(), &[7; 32]].concat()
}

fn wide(angles_deg: &[f64], per_degree: f64) -> Vec<u8> {
    angles_deg.iter().flat_map(|deg| ((deg * per_degree).round() as i32).to_le_bytes()).collect()
}

/// One channel and two mirror sides. The beam rises by 0.01 degrees for each degree that the mirror turns.
fn at128() -> Vec<u8> {
    let angles = wide(&[20.0, 140.0, 140.0, 260.0, -2.4, 10.0], 12_800.0);
    binary(
        &[1, 5, 1, 2, 2, 0, 0, 0, 0, 0, 0, 0, 0, 2],
        &[&angles, &[5; 180], &Vec::from_iter((0..180).map(|at| at % 128))],
    )
}

fn atx() -> Vec<u8> {
    binary(&[4, 2, 0, 0, 2, 0, 1], &[&[256_i16, -512, 768, -512, -1280, 640].map(i16::to_le_bytes).concat()])
}

fn ft120() -> Vec<u8> {
    binary(&[2, 1, 0, 0, 2, 1, 1], &[&wide(&[40.0, 100.0, -30.0, 5.0], 100.0)])
}

#[test]
fn binary_files_give_each_scan_its_own_angles() {
    let mut mirror = from_content("a.dat", at128(), "scan.azimuth.fov_deg=80 scan.azimuth.count=2").unwrap();
    assert_beams(&mirror, &[[37.5, 10.45], [-42.5, 10.85]]);
    mirror.advance_to(1);
    assert_beams(&mirror, &[[37.5, 11.65], [-42.5, 12.05]]);

    let mut swinging = from_content("a.DAT", atx(), AHEAD).unwrap();
    assert_beams(&swinging, &[[2.0, 2.5], [-1.0, -5.0]]);
    swinging.advance_to(1);
    assert_beams(&swinging, &[[2.0, 2.5], [-3.0, -5.0]]);

    assert_beams(&from_content("a.dat", ft120(), "").unwrap(), &[[50.0, -30.0], [-10.0, 5.0]]);
    for (content, cause) in [
        (binary(&[3, 2], &[]), "format 3.2 is not read"),
        (at128()[..99].into(), "ends before its angles"),
        ([atx(), vec![0]].concat(), "33 bytes follow"),
        (ANGLES.into(), "EE FF"),
    ] {
        assert!(from_content("a.dat", content, "").unwrap_err().to_string().contains(cause), "{cause}");
    }
}

#[test]
fn a_damaged_file_is_refused_or_gives_beams_that_make_sense() {
    let mut random = SmallRng::seed_from_u64(2);
    let texts = [BY_RANGE, BY_STATE, LOOPS, "-10.2,9.1\n0.3,-7.1\n"].map(Vec::from);
    for (kind, whole) in texts.into_iter().chain([at128(), atx(), ft120()]).enumerate() {
        let mut loaded = 0;
        for _ in 0..150 {
            let (mut bytes, at) = (whole.clone(), random.random_range(0..whole.len()) >> random.random_range(0..3));
            match random.random_range(0..4) {
                0 => bytes.truncate(at),
                1 => bytes[at] = random.random(),
                _ => bytes[at] = b"\x000159,\n-e"[random.random_range(0..9)],
            }
            let pattern = match kind {
                0..3 => with_times(bytes, 25.0, |sensor| Pattern::new(&sensor.scan)),
                _ => from_content(if kind == 3 { "a.csv" } else { "a.dat" }, bytes, "scan.azimuth.count=4"),
            };
            for beam in pattern.iter().inspect(|_| loaded += 1).flat_map(Pattern::beams) {
                let [azimuth_deg, elevation_deg] = degrees(beam);
                assert!(azimuth_deg.abs() <= 180.0 && elevation_deg.abs() <= 90.0 && beam.time_s <= 0.0, "{beam:?}");
            }
        }
        assert!((1..150).contains(&loaded), "{kind}: {loaded}");
    }
}
