//! Rain and fog, against closed form and statistics.

use crate::common;

use common::target::*;
use common::*;
use osiray::osi::osi3::environmental_conditions::{Fog, Precipitation};
use osiray::osi::{Message, osi3};
use osiray_models::cloud::PointKind;
use osiray_world::NO_OBJECT;

const SHEET: &str = "lidar.detection.range_m=100";

/// The one-way extinction that a wall at 20 m shows.
fn extinction_per_m(settings: &str) -> f64 {
    let points = shoot(&format!("{SHEET} lidar.returns=last {settings}"), vec![wall(20.0, 0.0)]);
    let point = points.iter().find(|point| point.kind == PointKind::Surface).unwrap();
    -f64::from(point.reflectivity_percent / 10.0).ln() / 40.0
}

#[test]
fn rain_weakens_by_carbonneaus_law() {
    for (rain_mm_h, loss_db_km) in [(5, 3.2), (25, 9.3), (100, 23.5)] {
        assert_near(extinction_per_m(&format!("weather.rain_mm_h={rain_mm_h}")) * 4343.0, loss_db_km, 0.05);
    }
}

#[test]
fn fog_weakens_by_its_visibility_and_kims_exponent() {
    for (visibility_m, exponent) in [(100.0, 0.0), (800.0, 0.3), (3000.0, 0.82), (10_000.0, 1.3), (60_000.0, 1.6)] {
        let expected = 20f64.ln() / visibility_m * (1550.0_f64 / 550.0).powf(-exponent);
        let found = extinction_per_m(&format!("weather.visibility_m={visibility_m} lidar.wavelength_nm=1550"));
        assert_near(found / expected, 1.0, 2e-3);
    }
}

#[test]
fn a_100_m_sensor_reaches_35_m_at_a_visibility_of_100_m() {
    let points = shoot(&format!("{SHEET} weather.visibility_m=100 lidar.returns=last"), vec![wall(35.03, 0.0)]);
    assert_chance(share(&points, PointKind::Surface), 0.9);
}

#[test]
fn drops_come_at_their_rate_and_log_normal_range_and_only_before_a_surface() {
    let settings = format!("{SHEET} weather.rain_mm_h=400 range.min_m=0");
    let drops = shoot(&settings, vec![]);
    assert_chance(share(&drops, PointKind::Clutter), 1.69e-4 * 400.0);
    let (mean, deviation) = mean_and_deviation(drops.iter().map(|point| f64::from(point.range_m).ln()));
    assert_near(mean, 1.362, 0.05);
    assert_near(deviation, 0.784, 0.04);
    assert!(drops.iter().all(|point| point.object_id == NO_OBJECT && point.intensity_percent <= 1.0));

    let before_a_wall = shoot(&settings, vec![wall(5.0, 0.0)]);
    assert_chance(share(&before_a_wall, PointKind::Clutter), 1.69e-4 * 400.0 * phi((4f64.ln() - 1.362) / 0.784));
    assert_eq!(before_a_wall.len(), BEAMS);
    assert_eq!(share(&shoot(&format!("{settings} lidar.returns=dual"), vec![wall(5.0, 0.0)]), PointKind::Surface), 1.0);
}

#[test]
fn the_fogs_own_echo_is_its_backscatter_under_the_pulse() {
    for visibility_m in [30.0, 60.0, 120.0] {
        let power = |middle_m: f64| {
            let layer = |range_m: f64| {
                let pulse = if (range_m - middle_m).abs() < 3.0 {
                    ((range_m - middle_m) * std::f64::consts::PI / 6.0).cos().powi(2)
                } else {
                    0.0
                };
                pulse * 0.046 / visibility_m * 400f64.powf(-range_m / visibility_m) * ((range_m - 0.9) * 10.0).min(1.0)
                    / range_m.powi(2)
                    * 1e-3
            };
            (900..16_000).map(|mm| layer(f64::from(mm) * 1e-3)).sum::<f64>()
        };
        let profile: Vec<(f64, f64)> =
            (0..600).map(|step| f64::from(step) * 0.02 + 0.01).map(|at_m| (at_m, power(at_m))).collect();
        let (peak_m, peak) = *profile.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        let reflectivity = std::f64::consts::PI * peak * peak_m * peak_m;
        let mean_m =
            profile.iter().map(|(at_m, power)| at_m * power).sum::<f64>() / profile.iter().map(|at| at.1).sum::<f64>();

        let haze = shoot(
            &format!(
                "{SHEET} weather.visibility_m={visibility_m} range.min_m=0 lidar.detection.haze_reflectivity=0.005"
            ),
            vec![],
        );
        assert_near(f64::from(haze[0].reflectivity_percent) / 100.0 / reflectivity, 1.0, 0.03);
        assert_near(share(&haze, PointKind::Clutter), phi(10.0 * (reflectivity / 0.005).log10() / 1.8 + 1.2816), 0.03);
        assert_near(mean_and_deviation(haze.iter().map(|point| point.range_m.into())).0, mean_m, 0.2);
    }
    assert_eq!(shoot(&format!("{SHEET} weather.visibility_m=1000"), vec![]), []);
}

#[test]
fn numbers_win_over_osis_classes_and_absent_means_clear() {
    let scan = |preset: &str, settings: &str, classes: Option<(Precipitation, Fog)>| {
        let conditions = classes.map(|(rain, fog)| osi3::EnvironmentalConditions {
            temperature: None,
            precipitation: Some(rain.into()),
            fog: Some(fog.into()),
        });
        let world = osi3::GroundTruth { environmental_conditions: conditions, ..truth(0.0, vec![wall(30.0, 0.0)]) };
        encoded(&mut sensor(preset, &format!("scan.azimuth.count=100 {settings}")), &world)
    };
    let foul = Some((Precipitation::Heavy, Fog::Thick));
    let physical = |settings, classes| scan("generic-64", settings, classes);
    assert!(physical("", foul) == physical("weather.rain_mm_h=17 weather.visibility_m=125", None));
    assert!(physical("weather.rain_mm_h=0", foul) == physical("weather.visibility_m=125", None));
    assert!(physical("", Some((Precipitation::None, Fog::ExcellentVisibility))) == physical("", None));
    assert!(scan("ideal", "", foul) == scan("ideal", "", None));

    let clutter = |encoded: Vec<u8>| {
        let data = osi3::SensorData::decode(&*encoded).unwrap();
        lidar_data(&data)
            .detection
            .iter()
            .filter(|detection| detection.classification() == osi3::DetectionClassification::Clutter)
            .count()
    };
    assert!(clutter(physical("", foul)) > 10 && clutter(physical("", None)) == 0);
}

#[test]
fn snow_weakens_by_the_law_for_dry_snow_and_gives_flakes() {
    assert_near(extinction_per_m("weather.snow_mm_h=4") * 4343.0, 5.55 * 4_f64.powf(1.38), 0.05);
    assert_chance(share(&shoot(&format!("{SHEET} weather.snow_mm_h=4"), vec![]), PointKind::Clutter), 0.02);
}

#[test]
fn precipitation_in_frost_is_snow() {
    let scan = |settings: &str, temperature: Option<f64>| {
        let mut truth = truth(0.0, vec![wall(20.0, 0.0)]);
        let precipitation = Some(Precipitation::Moderate.into());
        truth.environmental_conditions =
            temperature.map(|_| osi3::EnvironmentalConditions { temperature, precipitation, fog: None });
        points(&mut sensor("ideal", &format!("{RANGE} {SHEET} {settings}")), &truth)
    };
    assert!(scan("", Some(270.0)) == scan("weather.snow_mm_h=3.9", None));
    assert!(scan("weather.rain_mm_h=0", Some(270.0)) == scan("", None));
    // Some producers send 0, or degrees Celsius.
    assert!([280.0, 0.0, 20.0].into_iter().all(|stated| scan("", Some(stated)) == scan("weather.rain_mm_h=3.9", None)));
}

#[test]
fn the_wetness_is_the_share_of_the_road_that_is_lost() {
    let count = |settings: &str| {
        let receiver = "lidar.detection.range_m=200 lidar.detection.least_reflectivity=0.008";
        let points = points(&mut sensor("ideal", &format!("{receiver} {settings}")), &truth(0.0, vec![]));
        points.iter().filter(|point| point.is_ground && (10.0..40.0).contains(&point.range_m)).count() as f64
    };
    for (settings, lost) in
        [("weather.wetness=0.3", 0.3), ("weather.rain_mm_h=10", 0.5), ("weather.rain_mm_h=10 weather.wetness=0", 0.0)]
    {
        assert_near(1.0 - count(settings) / count(""), lost, 0.05);
    }
}

#[test]
fn spray_is_behind_a_fast_vehicle_on_a_wet_road_and_dims_it() {
    let scan = |wetness: f64, speed_m_s: f64| {
        let (mut truth, mut car) = (truth(0.0, vec![]), mover(7, [30.0, 0.0, 0.75], CAR_M));
        car.set_type(osi3::moving_object::Type::Vehicle);
        base(&mut car).velocity = Some([speed_m_s, 0.0, 0.0].into());
        truth.moving_object.push(car);
        let settings = format!("{SHEET} mounting.z_m=0.6 lidar.returns=dual weather.wetness={wetness}");
        let points = points(&mut sensor("ideal", &settings), &truth);
        let on_car = points.iter().filter(|point| point.object_id == 7).map(|point| point.reflectivity_percent.into());
        let spray = Vec::from_iter(
            points.iter().filter(|point| point.kind == PointKind::Clutter).map(|point| point.position_m),
        );
        (spray, mean_and_deviation(on_car).0)
    };
    let [(dry, clear_percent), (slow, _), (spray, dimmed_percent)] =
        [(0.0, 30.0), (1.0, 8.0), (1.0, 30.0)].map(|(a, b)| scan(a, b));
    assert!(dry.is_empty() && slow.is_empty() && spray.len() > 50, "{}", spray.len());
    assert!(spray.iter().all(|[x, y, z]| (14.0..29.5).contains(x) && y.abs() < 1.45 && (-0.65..0.95).contains(z)));
    assert!((0.4..0.8).contains(&(dimmed_percent / clear_percent)));
}
