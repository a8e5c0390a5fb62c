//! Detection, noise, materials and wide beams, against closed form and statistics.

use crate::common;

use common::target::*;
use common::*;
use osiray::config::preset_names;
use osiray::osi::{Message, osi3};
use osiray_models::cloud::{Point, PointKind};
use osiray_tools::scenario::Street;
use osiray_world::NO_OBJECT;

const SHEET: &str = "lidar.detection.range_m=100";
/// The inverse of the normal distribution function at 0.9.
const NINETY_PERCENT: f64 = 1.281_551_6;

fn detected(settings: &str, target: osi3::StationaryObject) -> f64 {
    share(&shoot(settings, vec![target]), PointKind::Surface)
}

/// One beam, 1 degree wide unless said otherwise.
fn echoes(settings: &str, blocks: Vec<osi3::StationaryObject>) -> Vec<Point> {
    shoot(
        &format!("scan.azimuth.count=1 scan.elevation.count=1 beam.shape=cone beam.azimuth_width_deg=1 {settings}"),
        blocks,
    )
}

fn ranges_m(points: &[Point]) -> Vec<f32> {
    points.iter().map(|point| point.range_m.round()).collect()
}

/// Covers the beam from `edge_m` to the left.
fn half(id: u64, range_m: f64, edge_m: f64) -> osi3::StationaryObject {
    block(id, [range_m, edge_m + 5.0, 1.0], [0.0, 10.0, 10.0])
}

#[test]
fn every_preset_detects_its_data_sheets_target_at_its_data_sheets_rate() {
    let mut physical = 0;
    for name in preset_names() {
        let preset = config(name, "");
        let Some(data_sheet) = preset.lidar.detection else { continue };
        let physics = format!("lidar={} beam={}", serde_json::json!(preset.lidar), serde_json::json!(preset.beam));
        for (range_m, reflectivity) in [(data_sheet.range_m, data_sheet.reflectivity)]
            .into_iter()
            .chain(data_sheet.second.map(|at| (at.range_m, at.reflectivity)))
        {
            assert!(range_m <= preset.range.max_m, "{name} cannot reach its own data sheet's range");
            let settings = format!("{physics} lidar.materials.concrete.diffuse={reflectivity}");
            assert_chance(detected(&settings, wall(range_m, 0.0)), data_sheet.probability);
        }
        physical += 1;
    }
    assert!(physical >= 15);
}

#[test]
fn detection_follows_the_range_equation() {
    for (range_m, incidence_deg, reflectivity) in
        [(60.0, 0.0, 0.1), (130.0, 0.0, 0.1), (170.0, 0.0, 0.1), (90.0, 60.0, 0.1), (300.0, 20.0, 0.8)]
    {
        let margin = reflectivity / 0.1 * f64::to_radians(incidence_deg).cos() * f64::powi(100.0 / range_m, 2);
        let found =
            detected(&format!("{SHEET} lidar.materials.concrete.diffuse={reflectivity}"), wall(range_m, incidence_deg));
        assert_chance(found, phi(10.0 * margin.log10() / 1.8 + NINETY_PERCENT));
    }
}

#[test]
fn a_second_range_sets_the_exponent() {
    let data_sheet = r#"lidar.detection={"range_m":45,"second":{"range_m":100,"reflectivity":0.8}}"#;
    assert_near(config("ideal", data_sheet).lidar.detection.unwrap().range_exponent(), 2.6, 0.01);
    assert_near(detected(data_sheet, wall(55.0, 0.0)), 0.5, 0.02);
}

#[test]
fn range_noise_is_normal_and_grows_as_the_signal_falls() {
    let noise = "lidar.detection.spread_db=0 lidar.noise.range_m=0.01 lidar.noise.range_at_limit_m=0.08";
    for (range_m, expected_m) in [(5.0, 0.01), (50.0, 0.04), (99.0, 0.0792)] {
        let points = shoot(&format!("{SHEET} {noise}"), vec![wall(range_m, 0.0)]);
        let errors = points.iter().map(|point| (f64::from(point.range_m) - range_m) / expected_m);
        let (mean, deviation) = mean_and_deviation(errors.clone());
        assert_near(mean, 0.0, 0.02);
        assert_near(deviation, 1.0, 0.02);
        for limit in [-2.5, -1.0, 0.3, 2.0] {
            assert_chance(errors.clone().filter(|&error| error < limit).count() as f64 / BEAMS as f64, phi(limit));
        }
    }
}

#[test]
fn noise_is_unrelated_between_beams_scans_seeds_and_sensors() {
    let errors = |settings: &str, time_s: f64| {
        let mut sensor = sensor("ideal", &format!("{RANGE} lidar.noise.range_m=1 {settings}"));
        let points = points(&mut sensor, &truth(time_s, vec![wall(50.0, 0.0)]));
        points.iter().map(|point| f64::from(point.range_m) - 50.0).collect::<Vec<f64>>()
    };
    let first = errors("", 0.0);
    assert_eq!(errors("", 0.0), first);
    for other in
        [first[1..].to_vec(), first[200..].to_vec(), errors("", 0.1), errors("seed=1", 0.0), errors("id=1", 0.0)]
    {
        assert_near(first.iter().zip(&other).map(|(a, b)| a * b).sum::<f64>() / other.len() as f64, 0.0, 0.02);
    }
}

#[test]
fn angle_noise_moves_what_is_hit() {
    let edge_m = 50.0 * 0.1_f64.to_radians().tan();
    assert_chance(detected("lidar.noise.azimuth_deg=0.1", half(2, 50.0, edge_m)), phi(-1.0));
    assert_chance(detected("lidar.noise.elevation_deg=0.1", half(2, 50.0, edge_m)), 0.0);
    assert_chance(
        detected("lidar.noise.elevation_deg=0.05", block(2, [50.0, 0.0, 6.0 + edge_m], [0.0, 10.0, 10.0])),
        phi(-2.0),
    );
}

#[test]
fn readings_are_rounded_to_their_steps() {
    let steps = r#"lidar.quantisation={"range_m":0.25,"azimuth_deg":0.5,"intensity_percent":4}"#;
    let [point] = echoes(&format!("{steps} beam.shape=pencil scan.azimuth.center_deg=1.2"), vec![wall(20.15, 0.0)])[..]
    else {
        panic!()
    };
    assert_eq!((point.range_m, point.intensity_percent), (20.25, 8.0));
    assert_near(point.azimuth_rad.to_degrees(), 1.0, 1e-6);
}

#[test]
fn reflectivity_has_a_diffuse_a_rough_and_a_retroreflective_part_at_any_range() {
    let material = r#"beam.shape=pencil lidar.materials.concrete={"diffuse":0.5,"rough":0.1,"retro":3}"#;
    let partly = (0.5 - 75f64.to_radians().cos()) / (0.5f64.sqrt() - 75f64.to_radians().cos());
    for (range_m, incidence_deg, retro_share) in
        [(10.0, 0.0, 1.0), (80.0, 40.0, 1.0), (30.0, 60.0, partly), (30.0, 80.0, 0.0)]
    {
        let point = echoes(material, vec![wall(range_m, incidence_deg)])[0];
        let expected = 50.0 * f64::to_radians(incidence_deg).cos() + 10.0 + 300.0 * retro_share;
        assert_near(point.reflectivity_percent, expected, 0.01);
        assert_near(point.intensity_percent, expected.min(100.0), 0.01);
    }
}

#[test]
fn intensity_can_be_the_received_power() {
    let intensity = |range_m| {
        echoes(&format!("{SHEET} beam.shape=pencil lidar.intensity=power"), vec![wall(range_m, 0.0)])[0]
            .intensity_percent
    };
    assert_near(intensity(10.0), 100.0 * 20.0 / 60.0, 0.01);
    assert_near(intensity(1.0), 100.0 * 40.0 / 60.0, 0.01);
}

#[test]
fn by_default_signs_outshine_paint_and_paint_outshines_asphalt() {
    let points = points(&mut sensor("generic-64", ""), &Street::DEMO.ground_truth(0));
    let band = points.iter().filter(|point| (15.0..45.0).contains(&point.range_m));
    let median = |belongs: &dyn Fn(&Point) -> bool| {
        let mut values: Vec<f32> =
            band.clone().filter(|point| belongs(point)).map(|point| point.reflectivity_percent).collect();
        values.sort_by(f32::total_cmp);
        values[values.len() / 2]
    };
    let on_road_at =
        |y_m: f32| median(&|point| point.object_id == NO_OBJECT && (point.position_m[1] - y_m).abs() < 0.03);
    let sign = median(&|point| {
        (500_000..600_000).contains(&point.object_id) && point.position_m[0] * point.position_m[1] < 0.0
    });
    let (paint, asphalt) = (on_road_at(1.75), on_road_at(0.5));
    assert!(sign > 100.0 && paint > 3.0 * asphalt && paint < 100.0 && asphalt > 3.0, "{sign} {paint} {asphalt}");
}

#[test]
fn glass_is_weak_but_an_ideal_sensor_sees_it() {
    let material = Some(osi3::stationary_object::classification::Material::Glass.into());
    let pane = osi3::StationaryObject {
        classification: Some(osi3::stationary_object::Classification { r#type: None, material }),
        ..wall(60.0, 30.0)
    };
    assert_eq!(detected("", pane.clone()), 1.0);
    assert!(detected(SHEET, pane) < 0.02);
}

#[test]
fn an_edge_gives_two_echoes_and_each_mode_picks_its_own() {
    // The plate takes about a quarter of the beam, but is near.
    let edge = |far_m| vec![half(2, 20.0, 0.06), wall(far_m, 0.0)];
    let found = |mode: &str, blocks| ranges_m(&echoes(&format!("lidar.returns={mode} lidar.sub_rays=37"), blocks));
    assert_eq!(found("first", edge(25.0)), [20.0]);
    assert_eq!(found("last", edge(90.0)), [90.0]);
    assert_eq!(found("strongest", edge(25.0)), [25.0]);
    assert_eq!(found("strongest", edge(90.0)), [20.0]);
    let stairs = || vec![half(2, 20.0, 0.16), half(3, 24.0, -0.05), half(4, 28.0, -0.2), wall(32.0, 0.0)];
    assert_eq!(found("all", stairs()), [20.0, 24.0, 28.0, 32.0]);
    assert_eq!(found("dual", stairs()), [24.0, 32.0]);
    assert_eq!(found("dual", vec![wall(32.0, 0.0)]), [32.0]);
    let both = echoes("lidar.returns=dual", edge(25.0));
    assert_eq!(both.iter().map(|point| (point.echo, point.object_id)).collect::<Vec<_>>(), [(0, 2), (1, 9)]);
    assert_near(both[0].reflectivity_percent + both[1].reflectivity_percent, 10.0, 0.01);
}

#[test]
fn the_share_of_a_beam_on_a_half_plane_is_that_of_a_gaussian() {
    // At 1/e² the radius is two standard deviations.
    let deviation_m = 100.0 * 0.25_f64.to_radians();
    for (sub_rays, tolerance) in [(7, 0.17), (19, 0.09), (37, 0.06)] {
        for edge in (-12..=12).map(|step| f64::from(step) / 5.0 + 0.01) {
            let points = echoes(&format!("lidar.sub_rays={sub_rays}"), vec![half(2, 100.0, edge * deviation_m)]);
            assert_near(points.first().map_or(0.0, |point| point.reflectivity_percent / 10.0), phi(-edge), tolerance);
        }
    }
}

#[test]
fn surfaces_that_the_pulse_cannot_separate_give_a_mixed_pixel_with_a_wider_pulse() {
    let step = || vec![half(2, 20.0, 0.001), wall(20.6, 0.0)];
    let apart = echoes("lidar.returns=all lidar.echo_separation_m=0.3", step());
    let [mixed] = echoes("lidar.returns=all", step())[..] else { panic!() };
    let near = f64::from(apart[0].reflectivity_percent) / 10.0;
    assert_near(mixed.range_m, 20.6 - 0.6 * near, 2e-3);
    assert_near(mixed.pulse_width_m, (1.0 + 8.0 * 2f64.ln() * near * (1.0 - near) * 0.36).sqrt(), 2e-3);
}

#[test]
fn a_stronger_echo_stays_above_the_threshold_for_longer() {
    let width_m = echoes(SHEET, vec![wall(25.0, 0.0)])[0].pulse_width_m;
    assert_near(width_m, (16f64.ln() / 2f64.ln()).sqrt(), 1e-3);
}

#[test]
fn a_slanted_surface_gives_one_stretched_echo() {
    let [echo] = echoes("lidar.returns=all lidar.sub_rays=19 beam.azimuth_width_deg=0.2", vec![wall(50.0, 88.0)])[..]
    else {
        panic!()
    };
    let deviation_m = 50.0 * 0.05_f64.to_radians() * 88f64.to_radians().tan();
    assert_near(echo.range_m, 50.0, 0.05);
    assert_near(echo.pulse_width_m, (1.0 + 8.0 * 2f64.ln() * deviation_m.powi(2)).sqrt(), 0.05);
}

#[test]
fn a_wide_beam_over_a_small_hole_returns_the_wall() {
    let strip = |id, [y_m, z_m]: [f64; 2]| block(id, [50.0, y_m * 1.005, 1.0 + z_m * 1.005], [0.0, 2.0, 2.0]);
    let holed = || {
        vec![strip(2, [1.0, 0.0]), strip(3, [-1.0, 0.0]), strip(4, [0.0, 1.0]), strip(5, [0.0, -1.0]), wall(60.0, 0.0)]
    };
    assert_eq!(ranges_m(&echoes("beam.shape=pencil", holed())), [60.0]);
    assert_eq!(
        ranges_m(&echoes(&format!("beam.azimuth_width_deg={}", (0.135_f64 / 50.0).to_degrees()), holed())),
        [50.0]
    );
}

#[test]
fn a_retroreflector_blooms() {
    let seen = |material: &str| {
        detected(
            &format!("{SHEET} beam.shape=cone beam.azimuth_width_deg=0.2 lidar.sub_rays=37 {material}"),
            half(2, 90.0, 0.14),
        )
    };
    assert!(seen("") < 0.01 && seen("lidar.materials.concrete.retro=10") > 0.99);
}

#[test]
fn an_organised_cloud_has_one_slot_for_every_beam_whatever_it_sees() {
    let settings = "scan.azimuth.count=100 output.organised=true";
    for world in [truth(0.0, vec![]), Street::DEMO.ground_truth(0)] {
        let data = osi3::SensorData::decode(&*encoded(&mut sensor("generic-64", settings), &world)).unwrap();
        let plain =
            osi3::SensorData::decode(&*encoded(&mut sensor("generic-64", "scan.azimuth.count=100"), &world)).unwrap();
        let lidar = lidar_data(&data);
        assert!(lidar.detection.iter().map(|detection| detection.beam_id.unwrap().value()).eq(0..6400));
        let (missing, valid): (Vec<_>, Vec<_>) = lidar
            .detection
            .iter()
            .cloned()
            .partition(|detection| detection.classification() == osi3::DetectionClassification::Invalid);
        assert!(
            valid == lidar_data(&plain).detection
                && lidar.header.unwrap().number_of_valid_detections() == valid.len() as u32
        );
        assert!(!missing.is_empty() && missing.iter().all(|detection| detection.position.unwrap().distance() == 0.0));
    }
}

#[test]
fn a_beam_from_beside_the_origin_gives_a_point_that_lies_on_the_surface() {
    let points = points(
        &mut sensor(
            "velodyne-hdl64e",
            "beam.shape=pencil lidar.detection=null lidar.noise.range_m=0 lidar.noise.azimuth_deg=0 lidar.noise.elevation_deg=0 lidar.quantisation.azimuth_deg=0 \
            lidar.noise.channel_range_m=0 lidar.surfaces=plain",
        ),
        &truth(0.0, vec![]),
    );
    assert!(points.len() > 50_000);
    points.iter().for_each(|point| assert_near(point.position_m[2], -1.75, 2e-3));
}
