//! The presets of real sensors, against makers' tables and against their page in the manual.

use crate::common;

use common::{assert_near, config, data};
use osiray::SensorConfig;
use osiray::config::{Mounting, Weather, preset_names};
use osiray_models::scan::Pattern;

const MANUAL: &str = include_str!("../docs/presets.md");

fn real_presets() -> impl Iterator<Item = (&'static str, SensorConfig)> {
    let makers = ["velodyne", "ouster", "hesai", "livox", "ibeo", "valeo"];
    let is_real = move |name: &&str| makers.iter().any(|maker| name.starts_with(maker));
    preset_names().filter(is_real).map(|name| (name, config(name, "")))
}

#[test]
fn presets_print_and_load_again_and_carry_no_mounting_or_weather() {
    for name in preset_names() {
        let preset = config(name, "");
        assert_eq!(SensorConfig::load(&preset.to_json()).unwrap(), preset);
        assert_eq!((preset.mounting, preset.weather), (Mounting::default(), Weather::default()));
    }
}

#[test]
fn what_is_marked_unconfirmed_is_a_key() {
    for (name, preset) in real_presets() {
        let tree = serde_json::to_value(&preset).unwrap();
        assert!(!preset.unconfirmed.is_empty(), "{name}");
        for key in &preset.unconfirmed {
            let value = tree.pointer(&format!("/{}", key.replace('.', "/")));
            assert!(value.is_some_and(|value| !value.is_null()), "{name}: {key}");
        }
    }
}

#[test]
fn beams_fire_within_their_scan_at_any_rate() {
    for (name, _) in real_presets() {
        for rate_hz in [5, 20, 100] {
            let scan = config(name, &format!("scan.rate_hz={rate_hz}")).scan;
            let pattern = Pattern::new(&scan).unwrap();
            assert!(pattern.beams().iter().all(|beam| (-scan.period_s()..=0.0).contains(&beam.time_s)), "{name}");
        }
    }
}

#[test]
fn the_manual_has_each_presets_figures() {
    let row = |(name, preset): (&str, SensorConfig)| {
        let pattern = Pattern::new(&preset.scan).unwrap();
        let (rings, rate_hz, range) = (pattern.rows(), preset.scan.rate_hz, preset.range);
        let columns = pattern.beams().len() / rings as usize;
        let (sheet_m, [wide, high]) = (preset.lidar.detection.unwrap().range_m, preset.beam.widths_deg());
        let unconfirmed = preset.unconfirmed.join(", ").replace("lidar.", "");
        format!(
            "| `{name}` | {rings} x {columns} | {rate_hz} | {} to {} | {sheet_m} | {wide} x {high} | {} | {unconfirmed} |\n",
            range.min_m, range.max_m, preset.lidar.wavelength_nm
        )
    };
    let table: String = real_presets().map(row).collect();
    assert_eq!(table.lines().count(), 14);
    assert!(MANUAL.replace('\r', "").contains(&table), "docs/presets.md must hold:\n{table}");
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn angles_are_within_the_manuals_tolerances_of_the_makers_tables() {
    let cells = |line: &'static str| line.split('|').map(|cell| cell.trim_matches([' ', '`'])).collect::<Vec<_>>();
    let rows: Vec<_> = MANUAL.lines().map(cells).filter(|cells| cells.len() == 6 && cells[2].contains('/')).collect();
    assert_eq!(rows.len(), 11);
    for row in rows {
        let mut scan = config(row[1], "scan.azimuth.count=1").scan;
        let nominal = Pattern::new(&scan).unwrap();
        scan.calibration = Some(data(&format!("beams/{}", row[2])));
        let unit = Pattern::new(&scan).unwrap();
        assert_eq!(nominal.rows(), unit.rows());
        let [elevation_deg, azimuth_deg] = [row[3], row[4]].map(|cell| cell.parse::<f64>().unwrap());
        for (a, b) in nominal.beams().iter().zip(unit.beams()) {
            assert!((a.elevation_rad - b.elevation_rad).abs() <= elevation_deg.to_radians(), "{row:?}: {a:?} {b:?}");
            assert!((a.azimuth_rad - b.azimuth_rad).abs() <= azimuth_deg.to_radians(), "{row:?}: {a:?} {b:?}");
            (0..3).for_each(|axis| assert_near(a.origin_m[axis], b.origin_m[axis].into(), 0.04));
        }
    }
}

#[test]
fn the_scala_follows_the_published_curve_on_both_mirror_sides() {
    let mut pattern = Pattern::new(&config("valeo-scala1", "").scan).unwrap();
    for (side, sign) in [(0, 1.0), (1, -1.0)] {
        pattern.advance_to(side);
        for beam in pattern.beams() {
            let a = beam.azimuth_rad.to_degrees();
            let curve = -0.424 + 3.7e-3 * a + 1.55e-5 * a * a - 4.54e-8 * a * a * a;
            let layer = f64::from(2 - beam.ring);
            assert_near(beam.elevation_rad.to_degrees(), 0.8 * (layer + side as f64 - 1.0) + sign * curve, 1e-9);
        }
    }
}
