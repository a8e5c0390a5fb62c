//! Grids, tables, lists and rosettes against their closed forms.

use crate::common;

use common::{assert_near, block, config, data, feed, points, sensor, truth};
use osiray::SensorConfig;
use osiray_models::scan::{Beam, Pattern};
use osiray_tracer::ScanTracer;

fn pattern(preset: &str, assignments: &str) -> Pattern {
    Pattern::new(&config(preset, assignments).scan).unwrap()
}

/// Three columns over 60 degrees and two rows over 20, at 10 Hz.
fn small(assignments: &str) -> Pattern {
    let axes = r#"scan.azimuth={"fov_deg":60,"count":3} scan.elevation={"fov_deg":20,"center_deg":0,"count":2}"#;
    pattern("ideal", &format!("{axes} {assignments}"))
}

fn azimuth_deg(beam: &Beam) -> f64 {
    beam.azimuth_rad.to_degrees()
}

fn elevation_deg(beam: &Beam) -> f64 {
    beam.elevation_rad.to_degrees()
}

fn time_ms(beam: &Beam) -> f64 {
    beam.time_s * 1e3
}

#[track_caller]
fn assert_all(pattern: &Pattern, value: impl Fn(&Beam) -> f64, expected: &[f64]) {
    assert_eq!(pattern.beams().len(), expected.len());
    for (beam, &expected) in pattern.beams().iter().zip(expected) {
        assert_near(value(beam), expected, 1e-6);
    }
}

#[test]
fn a_spherical_grid_goes_by_columns_from_the_top_left() {
    let grid = small("scan.azimuth.center_deg=170 scan.elevation.center_deg=-5");
    assert_all(&grid, azimuth_deg, &[-160.0, -160.0, 170.0, 170.0, 140.0, 140.0]);
    assert_all(&grid, elevation_deg, &[5.0, -15.0].repeat(3));
    assert_all(&grid, |beam| beam.ring.into(), &[0.0, 1.0].repeat(3));
    assert_eq!(grid.rows(), 2);
    assert_eq!(grid.half_angles_rad(), [170.0, 15.0].map(f64::to_radians));
}

#[test]
fn a_cartesian_grid_is_even_on_a_plane() {
    let grid = small("scan.grid=cartesian scan.azimuth.fov_deg=90 scan.azimuth.count=5 scan.elevation.fov_deg=90");
    let on_plane = |axis: usize| move |beam: &Beam| beam.direction()[axis] / beam.direction()[0];
    assert_all(&grid, on_plane(1), &[1.0, 1.0, 0.5, 0.5, 0.0, 0.0, -0.5, -0.5, -1.0, -1.0]);
    assert_all(&grid, on_plane(2), &[1.0, -1.0].repeat(5));
}

#[test]
fn a_full_circle_has_no_double_beam_and_a_count_of_one_is_the_centre() {
    let ring =
        small("scan.azimuth.fov_deg=360 scan.azimuth.count=4 scan.elevation.count=1 scan.elevation.center_deg=3");
    assert_all(&ring, azimuth_deg, &[180.0, 90.0, 0.0, -90.0]);
    assert_all(&ring, elevation_deg, &[3.0; 4]);
}

#[test]
fn firing_k_of_n_is_k_nths_into_the_scan() {
    for (order, firings, of) in [
        ("matrix", [1, 1, 1, 1, 1, 1], 1),
        ("columns", [1, 1, 2, 2, 3, 3], 3),
        ("rows", [1, 2, 1, 2, 1, 2], 2),
        ("beams-by-row", [1, 4, 2, 5, 3, 6], 6),
        ("beams-by-column", [1, 2, 3, 4, 5, 6], 6),
        ("columns scan.azimuth.reverse=true", [3, 3, 2, 2, 1, 1], 3),
        ("beams-by-row scan.elevation.reverse=true", [4, 1, 5, 2, 6, 3], 6),
    ] {
        let expected = firings.map(|k| 100.0 * f64::from(k) / f64::from(of) - 100.0);
        // A table with no delays fires as a grid does.
        for channels in ["null", "[-10,10]"] {
            let mut pattern = small(&format!("scan.order={order} scan.channels={channels}"));
            assert_all(&pattern, time_ms, &expected);
            assert_eq!(pattern.firing_count(), of as usize);
            assert_near(pattern.duration_s(), 0.1 - 0.1 / f64::from(of), 1e-12);
            assert!(!pattern.advance_to(7));
        }
    }
}

#[test]
fn channels_are_sorted_from_the_top_and_keep_their_offsets() {
    let table = small(
        r#"scan.azimuth.count=2 scan.channels=[-20,{"elevation_deg":{"from":0,"to":4},"count":3,"azimuth_offset_deg":[1,-2]}]"#,
    );
    assert_all(&table, elevation_deg, &[4.0, 2.0, 0.0, -20.0].repeat(2));
    assert_all(&table, azimuth_deg, &[31.0, 28.0, 31.0, 30.0, -29.0, -32.0, -29.0, -30.0]);
    assert_eq!(table.rows(), 4);
}

#[test]
fn the_head_turns_on_while_a_column_fires() {
    let table = |more: &str| {
        let head = "scan.order=columns scan.azimuth.fov_deg=360 scan.azimuth.count=2";
        small(&format!(r#"{head} scan.channels=[{{"elevation_deg":[1,0],"delay_us":[-5000,5000]}}] {more}"#))
    };
    assert_all(&table(""), time_ms, &[-60.0, -50.0, -10.0, 0.0]);
    assert_all(&table(""), azimuth_deg, &[180.0, 144.0, 0.0, -36.0]);
    assert_all(&table("scan.azimuth.reverse=true"), azimuth_deg, &[180.0, -144.0, 0.0, 36.0]);
    assert_all(&table("scan.order=matrix"), time_ms, &[0.0; 4]);
    // The delays span twice a column here.
    assert_all(&table("scan.rate_hz=100"), time_ms, &[-10.0, -5.0, -5.0, 0.0]);
}

#[test]
fn origins_turn_with_the_head() {
    let table = small(r#"scan.azimuth.fov_deg=180 scan.channels=[{"elevation_deg":0,"origin_m":[0.3,0.1,0.2]}]"#);
    assert_all(&table, |beam| beam.origin_m[0].into(), &[-0.1, 0.3, 0.1]);
    assert_all(&table, |beam| beam.origin_m[1].into(), &[0.3, 0.1, -0.3]);
    assert_all(&table, |beam| beam.origin_m[2].into(), &[0.2; 3]);
}

#[test]
fn mirror_sides_take_turns() {
    let mut table = small(r#"scan.channels=[1,{"elevation_deg":2,"mirror_side":1,"bend":[0.1,0.01,0.001]}]"#);
    assert_all(&table, elevation_deg, &[1.0; 3]);
    assert_near(table.half_angles_rad()[1].to_degrees(), 41.0, 1e-9);
    assert!(table.advance_to(-1) && !table.advance_to(i64::MAX));
    assert_all(&table, elevation_deg, &[41.0, 2.0, -19.0]);
}

#[test]
fn a_list_fires_whole_in_each_scan() {
    let list = r#"scan.directions=[[350,1],{"azimuth_deg":20,"elevation_deg":-2}]"#;
    assert_all(&small(list), time_ms, &[0.0; 2]);
    let mut list = small(&format!("{list} scan.order=columns"));
    assert!(!list.advance_to(3));
    assert_all(&list, azimuth_deg, &[-10.0, 20.0]);
    assert_all(&list, elevation_deg, &[1.0, -2.0]);
    assert_all(&list, time_ms, &[-50.0, 0.0]);
    assert_eq!(list.rows(), 1);
    assert_all(&small("scan.directions=[[0,0,0.1],[1,0,0],[2,0,0.03]]"), time_ms, &[0.0, -100.0, -70.0]);
}

#[test]
fn a_long_list_runs_on_and_wraps() {
    for settings in [
        "scan.directions=[[0,0],[1,0],[2,0],[3,0],[4,-9]] scan.points_per_s=20 scan.order=columns",
        "scan.directions=[[0,0,0],[1,0,0.05],[2,0,0.1],[3,0,0.15],[4,-9,0.2]]",
    ] {
        let mut list = small(settings);
        assert_eq!(list.half_angles_rad(), [4.0, 9.0].map(f64::to_radians));
        assert!(!list.advance_to(5));
        // 2 * (2^63 - 1) leaves 4 when divided by 5.
        for (scan, expected) in [(1, [2.0, 3.0]), (2, [4.0, 0.0]), (-1, [3.0, 4.0]), (i64::MAX, [4.0, 0.0])] {
            assert!(list.advance_to(scan));
            assert_all(&list, azimuth_deg, &expected);
            assert_all(&list, time_ms, &[-50.0, 0.0]);
        }
    }
}

#[test]
fn a_rosette_is_the_sum_of_two_turning_deflections() {
    let mut rosette =
        small(r#"scan.rosette={"deflection_deg":[10,6],"rotation_hz":[-7.3,12.1]} scan.points_per_s=500"#);
    assert_near(rosette.half_angles_rad()[0].to_degrees(), 16.0, 1e-9);
    for scan in [0, 1, -4, 1000] {
        rosette.advance_to(scan);
        for (beam, index) in rosette.beams().iter().zip(0..) {
            let turns = std::f64::consts::TAU * (50 * scan + index) as f64 / 500.0;
            let sum = |wave: fn(f64) -> f64| (10.0 * wave(-7.3 * turns) + 6.0 * wave(12.1 * turns)).to_radians();
            let ([x, y, z], left, up) = (beam.direction(), sum(f64::cos), sum(f64::sin));
            assert_near(x.acos(), left.hypot(up), 1e-9);
            assert_near((y * left + z * up) / y.hypot(z), left.hypot(up), 1e-9);
        }
    }
}

#[test]
fn beams_depend_on_the_scan_number_alone() {
    let [mut direct, mut roundabout] = [(); 2].map(|()| pattern("livox-mid40", ""));
    let first = direct.beams().to_vec();
    for scan in [i64::MIN, i64::MAX, 3, 17_000_000_000] {
        assert!(roundabout.advance_to(scan));
    }
    assert!(direct.advance_to(17_000_000_000) && !direct.advance_to(17_000_000_000));
    assert!(direct.beams() == roundabout.beams() && direct.beams() != first);
    assert!(direct.beams().iter().map(time_ms).eq(first.iter().map(time_ms)));
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn the_mid40_rosette_follows_the_recorded_pattern_for_four_seconds() {
    let mut model = pattern("livox-mid40", "");
    let mut recorded = config("livox-mid40", "").scan;
    recorded.calibration = Some(data("beams/livox/mid40.npy"));
    let mut recorded = Pattern::new(&recorded).unwrap();
    for scan in 0..40 {
        assert_eq!([model.advance_to(scan), recorded.advance_to(scan)], [scan > 0; 2]);
        assert_eq!([model.beams().len(), recorded.beams().len()], [10_000; 2]);
        for (a, b) in model.beams().iter().zip(recorded.beams()) {
            assert_near((azimuth_deg(a) - azimuth_deg(b)).hypot(elevation_deg(a) - elevation_deg(b)), 0.0, 0.23);
        }
    }
}

#[test]
fn every_kind_of_pattern_meets_a_wall_in_its_plane() {
    let world = truth(0.0, vec![block(2, [21.0, 0.0, 0.0], [2.0, 100.0, 100.0])]);
    for (settings, count) in [
        (r#"scan.channels=[{"elevation_deg":[9,-3],"azimuth_offset_deg":[4,-4]}]"#, 200),
        ("scan.directions=[[10,5],[-30,20],[180,0]]", 2),
        (r#"scan.rosette={"deflection_deg":[9,9],"rotation_hz":[-70,110]} scan.points_per_s=50000"#, 5000),
    ] {
        let place = r#"mounting={"x_m":0,"y_m":0,"z_m":0} scan.azimuth={"fov_deg":60,"count":100} scan.order=columns"#;
        let found = points(&mut sensor("ideal", &format!("{place} world.ground=none {settings}")), &world);
        assert_eq!(found.len(), count);
        found.iter().for_each(|point| assert_near(point.position_m[0], 20.0, 1e-3));
    }
}

#[test]
fn a_later_scan_is_traced_along_its_own_beams() {
    let mut sensor = sensor("ideal", r#"mounting={"x_m":0,"y_m":0,"z_m":0} world.ground=none scan.azimuth.count=1"#);
    feed(&mut sensor, &truth(0.0, vec![block(2, [21.0, 50.0, 0.0], [2.0, 100.0, 100.0])]));
    let scan = sensor.next_scan().unwrap();
    for preset in ["livox-mid40", "valeo-scala1"] {
        let mut pattern = pattern(preset, "scan.azimuth.count=580");
        assert!(pattern.advance_to(13));
        let hits = ScanTracer::new(Default::default(), &pattern.packet_tree, None).first_hits(scan.scene(), 200.0);
        for (beam, hit) in pattern.beams().iter().zip(hits) {
            let [x, y, _] = beam.direction();
            assert_near(hit.map_or(0.0, |hit| hit.range_m), if y > 0.0 { 20.0 / x } else { 0.0 }, 1e-3);
        }
    }
}

#[test]
fn printed_settings_load_to_the_same_sensor() {
    for settings in ["scan.directions=[[1,2,0.01]]", r#"scan.channels=[3,{"elevation_deg":[1,2],"delay_us":4}]"#] {
        let config = config("ideal", settings);
        assert_eq!(SensorConfig::load(&config.to_json()).unwrap(), config);
    }
}

#[test]
fn settings_that_cannot_work_are_refused_by_key() {
    for (preset, setting, message) in [
        ("ideal", "scan.channels=[]", "scan.channels: must hold from 1"),
        ("ideal", "scan.channels=[0,91]", "scan.channels[1].elevation_deg: must be from -90 to 90"),
        ("ideal", r#"scan.channels=[{"elevation":1}]"#, "did you mean \"elevation_deg\""),
        ("ideal", r#"scan.channels=[{"elevation_deg":"up"}]"#, "elevation_deg: expected a number, a list"),
        ("ideal", r#"scan.channels=[{"elevation_deg":{"from":1,"to":2}}]"#, "need a \"count\""),
        ("ideal", r#"scan.channels=[{"elevation_deg":1,"delay_us":[1,2]}]"#, "delay_us: has 2 values for 1"),
        ("ideal", r#"scan.channels=[{"elevation_deg":1,"origin_m":[0.8,0.8,0]}]"#, "origin_m: must be within 1 m"),
        ("ideal", r#"scan.channels=[{"elevation_deg":1,"mirror_side":1}]"#, "as many channels as side 0"),
        ("ideal", r#"scan.channels=[{"elevation_deg":1,"bend":[1,0,0]}]"#, "past the pole"),
        ("ideal", r#"scan.channels=[{"elevation_deg":1,"count":9000}]"#, "scan.azimuth.count: times 9000"),
        ("ideal", "scan.directions=[]", "scan.directions: is empty"),
        ("ideal", "scan.directions=[[0,0,0],[1,1]]", "scan.directions[1].time_s: must be given for all"),
        ("ideal", "scan.directions=[[0,0,0],[0,0,0.01],[0,0,0.3]]", "even steps, but direction 2"),
        ("ideal", "scan.directions=[[0,0,0.3]]", "even steps"),
        ("ideal", "scan.points_per_s=1000", "scan.points_per_s: is for directions and rosettes"),
        ("ideal", "scan.window.fov_deg=90", "scan.window: needs channels"),
        ("hesai-at128", r#"scan.window={"fov_deg":9,"center_deg":180}"#, "scan.window: no beam fires"),
        ("ideal", "scan.firing_times=times.csv", "scan.firing_times: needs channels"),
        ("livox-mid40", "scan.points_per_s=null", "scan.points_per_s: a rosette needs it"),
        ("livox-mid40", "scan.points_per_s=1", "scan.points_per_s: gives 0 beams"),
        ("livox-mid40", r#"scan={"rosette":null,"directions":[[0,0,0],[0,0,1]]}"#, "contradicts the times"),
        ("livox-mid40", "scan.channels=[0]", "scan.rosette: cannot be used with scan.channels"),
        ("hesai-at128", "scan.grid=cartesian", "scan.grid: must be \"spherical\""),
    ] {
        let loaded = SensorConfig::load_with(preset, &[setting]).and_then(|config| Pattern::new(&config.scan));
        let error = loaded.expect_err(setting).to_string();
        assert!(error.contains(message), "{setting}: {error}");
    }
}
