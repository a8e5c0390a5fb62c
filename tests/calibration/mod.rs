//! Makers' calibration files: their conventions, their faults, and the clouds of real sensors.

use crate::common;
mod hesai;
mod ouster;

use std::{fs, path::Path, path::PathBuf};

use common::{assert_near, config, data};
use osiray::SensorConfig;
use osiray::config::ConfigError;
use osiray_models::scan::{Beam, Pattern, angles};

fn load(preset: &str, assignments: &str, file: PathBuf) -> Result<Pattern, ConfigError> {
    let mut scan = config(preset, assignments).scan;
    scan.calibration = Some(file);
    Pattern::new(&scan)
}

/// One column that looks ahead, so that azimuths are the channels' offsets.
const AHEAD: &str = "scan.azimuth.count=1";

fn from_content(name: &str, content: impl AsRef<[u8]>, assignments: &str) -> Result<Pattern, ConfigError> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    load("ideal", assignments, folder.path().join(name))
}

fn degrees(beam: &Beam) -> [f64; 2] {
    [beam.azimuth_rad, beam.elevation_rad].map(f64::to_degrees)
}

#[track_caller]
fn assert_beams(pattern: &Pattern, expected: &[[f64; 2]]) {
    assert_eq!(pattern.beams().len(), expected.len());
    let found = pattern.beams().iter().flat_map(degrees);
    found.zip(expected.as_flattened()).for_each(|(found, &expected)| assert_near(found, expected, 1e-4));
}

const VELODYNE: &str = "lasers:
- {laser_id: 0, vert_correction: -0.174532925, rot_correction: -0.034906585}
- laser_id: 1
  vert_correction: 0.087266463
  rot_correction: 0.017453293
num_lasers: 2
";
const OUSTER: &str = "{\"beam_altitude_angles\": [5, -10],\n\"beam_azimuth_angles\": [-1, 2]}";
const HESAI: &str = "Channel,Elevation,Azimuth\n1,-10,2\n2,5.0,-1\n";
const LIVOX: &str = "Time/s,Azimuth/deg,Zenith/deg\n1,1,85\n2,358,100\n";

fn npy(description: &str, values: &[f64]) -> Vec<u8> {
    let header = format!("{{'descr': '<f8', {description}, }}\n");
    let mut bytes = [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes()].concat();
    bytes.extend(values.iter().flat_map(|value| value.to_radians().to_le_bytes()));
    bytes
}

#[test]
fn every_format_gives_the_same_beams_from_its_own_signs() {
    let files: [(&str, Vec<u8>); _] = [
        ("a.yaml", VELODYNE.into()),
        ("a.YML", format!("\u{feff}{}", VELODYNE.replace('\n', "\r\n")).into()),
        ("a.json", OUSTER.into()),
        ("a.json", format!("\u{feff}{{\"beam_intrinsics\": {OUSTER}}}").into()),
        ("a.csv", HESAI.into()),
        ("a.csv", "Unit 7\r\n\r\nAZIMUTH;laser id;elevation\r\n-1,0;2;5\r\n;;\r\n2;1;-10".into()),
        ("a.csv", "Azimuth table, unit 7\nChannel  Elevation  Azimuth\n# a note\n1  -10  2\n2  5  -1\n".into()),
        ("a.csv", format!("\u{feff}{HESAI}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("a.csv", LIVOX.into()),
        ("a.npy", npy("'fortran_order': False, 'shape': (2, 2)", &[1.0, 5.0, -2.0, -10.0])),
        ("a.npy", npy("'fortran_order': True, 'shape': (2, 2)", &[1.0, -2.0, 5.0, -10.0])),
    ];
    for (name, content) in files {
        assert_beams(&from_content(name, content, AHEAD).unwrap(), &[[1.0, 5.0], [-2.0, -10.0]]);
    }
}

#[test]
fn beam_origins_are_read() {
    let laser = "lasers: [{laser_id: 0, vert_correction: -0.523598776, rot_correction: 1.570796327, \
                 vert_offset_correction: 0.2, horiz_offset_correction: 0.03}]";
    for (name, content, expected_m) in [
        ("a.yaml", laser.to_owned(), [-0.03, 0.1, 0.173205]),
        ("a.json", OUSTER.replace('{', "{\"lidar_origin_to_beam_origin_mm\": 15,"), [0.015, 0.0, 0.0]),
        (
            "a.json",
            OUSTER.replace('{', "{\"beam_to_lidar_transform\": [1,0,0,20,0,1,0,0,0,0,1,7,0,0,0,1],"),
            [0.02, 0.0, 0.007],
        ),
    ] {
        let origin_m = from_content(name, content, AHEAD).unwrap().beams()[0].origin_m;
        (0..3).for_each(|axis| assert_near(origin_m[axis], expected_m[axis], 1e-6));
    }
}

#[test]
fn livox_times_set_the_rate() {
    let rows: String = (0..30).map(|row| format!("{:.2},{row},90\n", f64::from(row) / 100.0)).collect();
    let mut list = from_content("a.csv", format!("Time/s,Azimuth/deg,Zenith/deg\n{rows}"), "").unwrap();
    list.advance_to(2);
    assert_beams(&list, &(20..30).map(|row| [row.into(), 0.0]).collect::<Vec<_>>());
}

#[test]
fn a_long_list_with_no_rate_draws_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.npy"), npy("'shape': (200, 2)", &[0.0; 400])).unwrap();
    for (assignments, count) in [("", 0), ("scan.rate_hz=1e4", 1), ("scan.rate_hz=1e4 scan.points_per_s=1e5", 0)] {
        let mut config = config("ideal", assignments);
        config.scan.calibration = Some(folder.path().join("a.npy"));
        let warnings = osiray::Sensor::new(config).unwrap().take_warnings();
        assert!(warnings.len() == count && warnings.iter().all(|warning| warning.contains("scan.points_per_s")));
    }
}

#[test]
fn a_file_beside_the_sensor_file_keeps_the_firing_times_of_the_table_it_replaces() {
    let folder = tempfile::tempdir().unwrap();
    let sensor = r#"{"extends": "velodyne-vlp16", "scan": {"calibration": "my.csv"}}"#;
    let rows: String = (1..=16).map(|channel| format!("{channel},{channel},0\n")).collect();
    fs::write(folder.path().join("my.csv"), format!("Channel,Elevation,Azimuth\n{rows}")).unwrap();
    fs::write(folder.path().join("sensor.json"), sensor).unwrap();
    let own = SensorConfig::load(folder.path().join("sensor.json").to_str().unwrap()).unwrap();
    assert_eq!(SensorConfig::load(&own.to_json()).unwrap(), own);
    let [own, nominal] = [own, config("velodyne-vlp16", "")].map(|config| Pattern::new(&config.scan).unwrap());
    assert_near(degrees(&own.beams()[0])[1], 16.0, 1e-9);
    assert!(own.beams().iter().map(|beam| beam.time_s).eq(nominal.beams().iter().map(|beam| beam.time_s)));
}

#[test]
fn firing_times_go_by_the_makers_channel_numbers() {
    let folder = tempfile::tempdir().unwrap();
    let [angles, times] = ["angles.csv", "times.csv"].map(|name| folder.path().join(name));
    fs::write(&angles, HESAI).unwrap();
    fs::write(&times, "Channel,fire time(us)\n2,-30\n1,-10\n").unwrap();
    let mut scan = config("generic-64", AHEAD).scan;
    (scan.calibration, scan.firing_times) = (Some(angles), Some(times));
    let pattern = Pattern::new(&scan).unwrap();
    assert_near(pattern.beams()[0].time_s, -20e-6, 1e-12);
    assert_near(pattern.beams()[1].time_s, 0.0, 0.0);

    (scan.calibration, scan.channels) = (None, config("hesai-xt32", "").scan.channels);
    let error = Pattern::new(&scan).unwrap_err().to_string();
    assert!(error.starts_with("scan.firing_times") && error.ends_with("2 channels, but the sensor has 32"), "{error}");
}

#[test]
fn bad_files_are_refused_with_the_line_and_the_reason() {
    let files: [(&str, Vec<u8>, &[&str]); _] = [
        ("a.yaml", VELODYNE.replace("0.087266463", "high").into(), &["line 4"]),
        ("a.yaml", VELODYNE.replace("0.087266463", "5").into(), &["line 3: vert_correction, in radians"]),
        ("a.yaml", VELODYNE.replace("  vert_correction: 0.087266463\n", "").into(), &["line ", "vert_correction"]),
        ("a.yaml", VELODYNE.replace("id: 1", "id: 0").into(), &["line 3: channel 0 is listed twice"]),
        ("a.yaml", VELODYNE.replace("s: 2", "s: 16").into(), &["line 6: num_lasers is 16, but 2"]),
        ("a.yaml", "lasers: []".into(), &["number of channels"]),
        ("a.json", OUSTER.replace("2]", "200]").into(), &["line 2", "from -90 to 90"]),
        ("a.json", OUSTER.replace(", 2]", "]").into(), &["2 beam_altitude_angles but 1"]),
        ("a.json", OUSTER[..40].into(), &["line 2", "EOF"]),
        ("a.json", OUSTER.replace('{', "{\"lidar_origin_to_beam_origin_mm\": 1500,").into(), &["from 0 to 1, not 1.5"]),
        ("a.json", "{}".into(), &["beam_altitude_angles is missing"]),
        ("a.csv", HESAI.replace("\n2,5.0", "\n\n\n2,x").into(), &["line 5: Elevation must be a number, not \"x\""]),
        ("a.csv", HESAI.replace("5.0,-1\n", "NaN,1").into(), &["line 3: Elevation must be from -90 to 90"]),
        (
            "a.csv",
            HESAI.replace("5.0", "5,0").replace('\n', "\r\n").into(),
            &["line 3: it has 4 values, but the table has 3"],
        ),
        ("a.csv", HESAI.replace("\n2,", "\n3,").into(), &["line 3: channel 2 is missing"]),
        ("a.csv", HESAI.replace("\n1,", "\n0,").into(), &["line 2: channels are whole numbers from 1"]),
        ("a.csv", HESAI.replace("Elevation", "Pitch").into(), &["line 1: expected one column \"Elevation\""]),
        ("a.csv", HESAI.bytes().flat_map(|byte| [byte, 0]).collect(), &["UTF-16"]),
        ("a.csv", "Channel,Elevation,Azimuth\n".into(), &["no rows"]),
        ("a.csv", "".into(), &["no header"]),
        ("a.csv", LIVOX.replace("100", "190").into(), &["line 3: Zenith/deg must be from 0 to 180"]),
        ("a.csv", LIVOX.replace("Zenith", "Pitch").into(), &["line 1: expected one column \"Zenith/deg\""]),
        ("a.npy", HESAI.into(), &["not a NumPy array"]),
        ("a.npy", npy("'shape': (1, 3)", &[0.0; 3]), &["(N,2), not (1,3)"]),
        ("a.npy", npy("'shape': (3, 2)", &[0.0; 4]), &["states 3 rows, but there are 2"]),
        ("a.npy", npy("'shape': (2, 2)", &[0.0, 0.0, 0.0, 100.0]), &["row 2: the elevation"]),
        ("a.xml", "<db/>".into(), &["must end in .yaml"]),
    ];
    for (name, content, parts) in files {
        let error = from_content(name, content, "").expect_err(parts[0]).to_string();
        let is_named = error.starts_with("scan.calibration: ") && error.contains(name);
        assert!(is_named && parts.iter().all(|part| error.contains(part)), "{parts:?}: {error}");
    }
    assert!(load("ideal", "", "absent.csv".into()).unwrap_err().to_string().contains("absent.csv"));
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn every_makers_file_loads_or_is_refused_for_what_it_is() {
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut loaded = 0;
    for path in entries(&data("beams")).flat_map(|folder| entries(&folder)) {
        let name = path.file_name().unwrap().to_str().unwrap().to_owned();
        let result = load("ideal", AHEAD, path);
        let refusals = [("LICENSE", "must end in"), ("Firetime", "give it as scan.firing_times")];
        if let Some((_, reason)) = refusals.iter().find(|(part, _)| name.contains(part)) {
            assert!(result.unwrap_err().to_string().contains(reason), "{name}");
            continue;
        }
        // Each name holds its model's number of channels.
        let rings = [("mid40", 1), ("128", 128), ("64", 64), ("40P", 40), ("XT", 32), ("32", 32), ("16", 16)];
        assert_eq!(result.unwrap().rows(), rings.iter().find(|(part, _)| name.contains(part)).unwrap().1, "{name}");
        loaded += 1;
    }
    assert_eq!(loaded, 23);
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn both_ouster_layouts_of_one_unit_agree() {
    let [nested, flat] = ["", "_legacy"]
        .map(|layout| load("ouster-os1", "", data(&format!("beams/ouster/2_1_2_os1-991913000010-64{layout}.json"))));
    assert!(nested.unwrap().beams() == flat.unwrap().beams());
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn hesai_firing_times_load() {
    let times_us = |preset: &str, file: Option<&str>| -> Vec<f64> {
        let mut scan = config(preset, AHEAD).scan;
        scan.firing_times = file.map(|model| data(&format!("beams/hesai/{model}_Firetime_Correction_File.csv")));
        Pattern::new(&scan).unwrap().beams().iter().map(|beam| beam.time_s * 1e6).collect()
    };
    for (read, nominal) in times_us("hesai-xt32", Some("PandarXT-32")).into_iter().zip(times_us("hesai-xt32", None)) {
        assert_near(read, nominal, 1e-6);
    }
    // Channel 12 fires first, and 51 last.
    let pandar = times_us("hesai-pandar64", Some("Pandar64"));
    assert_near(pandar[11], -51.048, 1e-6);
    assert_near(pandar[50], 0.0, 0.0);
}

/// The records of a binary PCD file, in the order in which the sensor sent them.
fn records(cloud: &str, size: usize) -> Vec<Vec<u8>> {
    let bytes = fs::read(data(&format!("clouds/nebula_{cloud}.pcd"))).unwrap();
    let start = bytes.windows(12).position(|word| word == b"DATA binary\n").unwrap() + 12;
    bytes[start..].chunks_exact(size).map(<[u8]>::to_vec).collect()
}

fn float(record: &[u8], offset: usize) -> f64 {
    f32::from_le_bytes(record[offset..][..4].try_into().unwrap()).into()
}

fn nearest(rings: &[Beam], elevation_deg: f64) -> &Beam {
    let distance = |beam: &Beam| (degrees(beam)[1] - elevation_deg).abs();
    rings.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap()
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn real_clouds_lie_on_the_rings_and_offsets_of_their_files() {
    // The AT128's table is nominal. The recorded unit looks higher, by an angle that varies with azimuth.
    for (cloud, file, tilt_deg, tolerance_deg, percent) in [
        ("velodyne_vlp32", "velodyne/VeloView-VLP-32C.yaml", 0.0, 1e-4, 100),
        ("hesai_64", "hesai/nebula_Pandar64.csv", 0.0, 1e-4, 100),
        ("hesai_at128", "hesai/nebula_PandarAT128.csv", 0.11, 0.03, 80),
    ] {
        let column = load("ideal", AHEAD, data(&format!("beams/{file}"))).unwrap();
        let head_deg = |record: &Vec<u8>| {
            let [azimuth_deg, elevation_deg] = angles([0, 4, 8].map(|at| float(record, at))).map(f64::to_degrees);
            let [offset_deg, ring_deg] = degrees(nearest(column.beams(), elevation_deg - tilt_deg));
            ((elevation_deg - tilt_deg - ring_deg).abs() <= tolerance_deg).then_some(azimuth_deg - offset_deg)
        };
        let points = records(cloud, 12);
        let heads_deg: Vec<f64> = points.iter().filter_map(head_deg).collect();
        assert!(heads_deg.len() * 100 >= points.len() * percent, "{cloud}: {} on rings", heads_deg.len());
        // With offsets of the wrong sign, the head would seem to jump by degrees between most points.
        let smooth = heads_deg.windows(2).filter(|pair| (-0.5..0.1).contains(&(pair[1] - pair[0]))).count();
        assert!(smooth > heads_deg.len() * 95 / 100, "{cloud}: {smooth} of {}", heads_deg.len());
    }
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn a_real_vlp16_fires_and_turns_as_its_pattern_does() {
    let pattern = load("velodyne-vlp16", "", data("beams/velodyne/nebula_VLP16.yaml")).unwrap();
    let column = &pattern.beams()[900 * 16..][..16];
    // The real azimuth and time, less those of the same ring in the pattern.
    let residual = |record: &Vec<u8>| {
        let channel = u16::from_le_bytes([record[14], record[15]]);
        let beam = &column[15 - usize::from(channel)];
        let [azimuth_rad, elevation_rad] = angles([0, 4, 8].map(|at| float(record, at)));
        assert_near(elevation_rad, beam.elevation_rad, 1e-6);
        let time_us = f64::from(u32::from_le_bytes(record[28..].try_into().unwrap())) / 1e3;
        [(azimuth_rad - beam.azimuth_rad).to_degrees(), time_us - beam.time_s * 1e6]
    };
    let residuals: Vec<_> = records("velodyne_vlp16", 32).iter().map(residual).collect();
    // Most points follow one of the next ring, 0.017 degrees and 4.6 us away. The driver rounds to 0.01 degrees.
    for part in 0..2 {
        let mut changes: Vec<f64> = residuals.windows(2).map(|pair| (pair[1][part] - pair[0][part]).abs()).collect();
        changes.sort_by(f64::total_cmp);
        assert_near(changes[changes.len() / 2], 0.0, 0.01);
    }
}
