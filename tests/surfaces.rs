//! Paint, textures, interiors, and the receiver's errors of intensity.

use crate::common;

use std::collections::BTreeMap;

use common::target::*;
use common::*;
use osiray::SensorConfig;
use osiray::config::{MaterialName, Reflectance};
use osiray::osi::osi3;
use osiray_models::cloud::{Point, PointKind};

/// A fan of pencil beams on what is ahead.
const FAN: &str = "scan.azimuth.fov_deg=40 scan.elevation.fov_deg=40 lidar.surfaces=varied";

fn car(id: u64, centre_m: [f64; 3], yaw_rad: f64) -> osi3::MovingObject {
    let mut car = mover(id, centre_m, CAR_M);
    car.set_type(osi3::moving_object::Type::Vehicle);
    base(&mut car).orientation = Some([0.0, 0.0, yaw_rad].into());
    car
}

/// The reflectivity in per cent of the painted box `id` at normal incidence.
fn paint_percent(settings: &str, id: u64, change: impl FnOnce(&mut osi3::MovingObject)) -> f64 {
    let mut object = mover(id, [10.0, 0.0, 1.0], [2.0; 3]);
    object
        .vehicle_classification
        .get_or_insert_default()
        .set_type(osi3::moving_object::vehicle_classification::Type::WorkMachine);
    change(&mut object);
    let mut truth = truth(0.0, vec![]);
    truth.moving_object.push(object);
    let settings = format!(
        r#"{RANGE} scan.azimuth.count=1 scan.elevation.count=1 lidar.surfaces=varied
        lidar.materials.car-paint={{"diffuse":0.06,"specular":0.04,"texture":{{"object_spread":1}}}} {settings}"#
    );
    points(&mut sensor("ideal", &settings), &truth)[0].reflectivity_percent.into()
}

#[test]
fn paint_comes_from_the_settings_then_the_colour_then_a_draw() {
    let colour = |colour: osi3::ColorDescription| {
        move |object: &mut osi3::MovingObject| {
            object.color_description = Some(colour);
            object.model_reference = Some("cars/Red_Van.osgb".into());
        }
    };
    let rgb = |red, green, blue| osi3::ColorDescription {
        rgb: Some(osi3::ColorRgb { red: Some(red), green: Some(green), blue: Some(blue) }),
        ..Default::default()
    };
    let (by_class, by_model) = ("world.paint.classes.other-vehicle=0.2", "world.paint.models.red_van=0.3");
    let infrared =
        osi3::ColorDescription { rgbir: Some(osi3::ColorRgbir { infrared: Some(0.55) }), ..rgb(0.0, 0.0, 0.0) };
    for (settings, stated, expected) in [
        (format!("{by_class} {by_model} world.paint.ids.7=0.4"), rgb(1.0, 1.0, 1.0), 40.0),
        (format!("{by_class} {by_model} world.paint.ids.8=0.4"), rgb(1.0, 1.0, 1.0), 30.0),
        (format!("{by_class} lidar.surfaces=plain"), rgb(1.0, 1.0, 1.0), 20.0),
        (String::new(), rgb(1.0, 0.0, 0.0), 80.0),
        (String::new(), rgb(0.0, 0.0, 0.0), 3.0),
        (String::new(), infrared, 55.0),
        (String::new(), rgb(255.0, 0.0, 0.0), paint_percent("", 7, |_| {})),
    ] {
        assert_near(paint_percent(&settings, 7, colour(stated)), expected, 1e-3);
    }

    let drawn = Vec::from_iter((2..402).map(|id| (paint_percent("", id, |_| {}) / 10.0).ln()));
    let (mean, deviation) = mean_and_deviation(drawn.iter().copied());
    assert_near(mean, 0.0, 0.2);
    assert_near(deviation, 1.0, 0.1);
    assert_eq!(paint_percent("seed=5 id=3", 7, |_| {}), paint_percent("", 7, |_| {}));
    assert_ne!(paint_percent("world.seed=5", 7, |_| {}), paint_percent("", 7, |_| {}));
    assert_near(paint_percent("lidar.surfaces=plain", 7, |_| {}), 10.0, 1e-4);
}

#[test]
fn the_specular_lobe_is_the_eleventh_power_of_the_cosine() {
    for incidence_deg in [0.0_f64, 15.0, 30.0, 60.0] {
        let found = shoot("lidar.materials.concrete.specular=0.5", vec![wall(10.0, incidence_deg)])[0];
        let cos = incidence_deg.to_radians().cos();
        assert_near(found.reflectivity_percent, 10.0 * cos + 50.0 * cos.powi(11), 1e-3);
    }
}

#[test]
fn a_texture_has_its_spreads_and_its_dark_share_and_its_relief_lies_behind_the_face() {
    let wall_with = |texture: &str| {
        let material =
            format!(r#"lidar.materials.concrete={{"diffuse":0,"rough":0.1,"texture":{{"size_m":0.2,{texture}}}}}"#);
        shoot(&format!("{FAN} {material}"), vec![block(9, [21.0, 0.0, 1.0], [2.0, 40.0, 40.0])])
    };
    let logarithms =
        |points: &[Point]| mean_and_deviation(points.iter().map(|it| f64::from(it.reflectivity_percent / 10.0).ln()));
    let (mean, deviation) = logarithms(&wall_with(r#""patch_spread":0.4,"grain_spread":0.3"#));
    assert_near(mean, 0.0, 0.03);
    assert_near(deviation, 0.5, 0.02);
    let dark = wall_with(r#""dark_share":0.2"#).iter().filter(|point| point.reflectivity_percent < 1.0).count();
    assert_near(dark as f64 / BEAMS as f64, 0.2, 0.02);
    let depths_m =
        Vec::from_iter(wall_with(r#""relief_m":0.03"#).iter().map(|point| f64::from(point.position_m[0]) - 20.0));
    assert!(depths_m.iter().all(|depth_m| (-1e-4..0.1).contains(depth_m)));
    assert_near((depths_m.iter().map(|it| it * it).sum::<f64>() / BEAMS as f64).sqrt(), 0.03, 0.002);
}

/// The share of beams whose reflectivities are within 2 % of each other.
fn likeness(a: &[Point], b: &[Point]) -> f64 {
    assert_eq!(a.len(), b.len());
    let is_alike = |(a, b): &(&Point, &Point)| (a.reflectivity_percent / b.reflectivity_percent - 1.0).abs() < 0.02;
    a.iter().zip(b).filter(is_alike).count() as f64 / a.len() as f64
}

#[test]
fn a_texture_moves_with_its_body_and_is_the_same_for_every_sensor() {
    let scan = |settings: &str, place_m: f64, speed_m_s: f64, is_moving: bool| {
        let mut truth = truth(0.0, vec![]);
        match is_moving {
            true => truth.moving_object.push(mover(9, [20.0, 0.0, 1.0], [1.0, 60.0, 60.0])),
            false => truth.stationary_object.push(block(9, [20.0, 0.0, 1.0], [1.0, 60.0, 60.0])),
        }
        for object in &mut truth.moving_object {
            base(object).position.as_mut().unwrap().y = Some(place_m);
            base(object).velocity = Some([0.0, speed_m_s, 0.0].into());
        }
        let material = r#"lidar.materials.concrete.texture={"size_m":0.3,"patch_spread":0.5,"grain_spread":0.5}"#;
        points(&mut sensor("ideal", &format!("{RANGE} {FAN} scan.order=columns {material} {settings}")), &truth)
    };
    let at_rest = scan("", 0.0, 0.0, true);
    assert!(likeness(&at_rest, &scan("seed=3 id=8", 4321.7, 30.0, true)) > 0.98);
    assert!(likeness(&at_rest, &scan("world.seed=1", 0.0, 0.0, true)) < 0.05);

    // A wall stays behind as the host drives on, unless the sensor's mounting makes up for that.
    let fixed = scan("", 0.0, 0.0, false);
    assert!(likeness(&fixed, &scan("", -2.0, 0.0, false)) < 0.05);
    assert!(likeness(&fixed, &scan("mounting.y_m=2", -2.0, 0.0, false)) > 0.98);
}

#[test]
fn a_rough_road_hides_nothing_that_a_smooth_one_shows() {
    let mut truth = truth(
        0.0,
        Vec::from_iter(
            (0..12).map(|at| block(10 + at, [6.0 + 2.0 * at as f64, at as f64 - 6.0, 0.02], [0.3, 0.6, 0.04])),
        ),
    );
    truth.moving_object.truncate(1);
    let on_objects = |surfaces: &str| {
        let settings = format!(
            r#"lidar.surfaces={surfaces} scan.elevation.count=512 lidar.materials.asphalt.texture={{"relief_m":0.1}}"#
        );
        let points = points(&mut sensor("ideal", &settings), &truth);
        let heights_m = points
            .iter()
            .filter(|point| point.is_ground && point.range_m < 20.0)
            .map(|point| point.position_m[2].into());
        (
            mean_and_deviation(heights_m).1,
            Vec::from_iter(points.iter().filter(|it| !it.is_ground).map(|it| (it.beam_id, it.object_id))),
        )
    };
    let [(smooth_m, expected), (rough_m, found)] = ["plain", "varied"].map(on_objects);
    assert!(smooth_m < 1e-4 && expected.len() > 100);
    assert_near(rough_m, 0.1, 0.02);
    assert_eq!(found, expected);
}

#[test]
fn real_presets_see_into_cars_and_lose_beams_on_them_but_lose_no_car() {
    let mut truth = truth(0.0, vec![]);
    let place_m = |id: u64| <[f64; 2]>::from((id as f64 * std::f64::consts::TAU / 24.0).sin_cos()).map(|it| it * 25.0);
    truth.moving_object.extend((2..26).map(|id| car(id, [place_m(id)[0], place_m(id)[1], 0.75], id as f64)));
    let by_beam = |settings: &str| {
        let points = points(&mut sensor("velodyne-vlp32c", settings), &truth);
        BTreeMap::from_iter(points.into_iter().map(|point| (point.beam_id, point)))
    };
    let outline =
        by_beam("lidar.detection=null lidar.noise.range_at_limit_m=0 lidar.surfaces=plain lidar.paths.depth=0");
    let (found, on_cars) = (by_beam(""), Vec::from_iter(outline.values().filter(|point| !point.is_ground)));
    let share = |holds: &dyn Fn(&Point, Option<&Point>) -> bool| {
        on_cars.iter().filter(|point| holds(point, found.get(&point.beam_id))).count() as f64 / on_cars.len() as f64
    };
    let lost = share(&|_, found| found.is_none());
    let inside = share(&|outer, found| {
        found.is_some_and(|it| it.object_id == outer.object_id && it.range_m > outer.range_m + 0.3)
    });
    assert!((0.08..0.3).contains(&lost) && (0.03..0.15).contains(&inside), "{lost} {inside}");
    for id in 2..26 {
        let count = |points: &BTreeMap<u32, Point>| points.values().filter(|point| point.object_id == id).count();
        assert!(count(&found) > count(&outline) / 3, "car {id}");
    }
}

#[test]
fn a_drawn_paint_does_not_shorten_the_range_at_which_a_car_is_seen() {
    let count = |id: u64, settings: &str| {
        let mut truth = truth(0.0, vec![]);
        truth.moving_object.push(car(id, [50.0, 0.0, 0.75], 1.57));
        let settings = format!("scan.azimuth.fov_deg=10 scan.azimuth.count=50 {settings}");
        points(&mut sensor("ouster-os1", &settings), &truth).iter().filter(|point| point.object_id == id).count()
    };
    let (plain, black) = (count(2, "lidar.surfaces=plain"), count(2, "world.paint.ids.2=0.02"));
    let fewest = (2..60).map(|id| count(id, "")).min().unwrap();
    assert!(plain > 20 && fewest > plain / 2 && black < plain / 3, "{plain} {fewest} {black}");

    let fog = "lidar.detection.range_m=200 lidar.detection.second=null weather.visibility_m=110";
    let (plain, fewest) = (count(2, &format!("{fog} lidar.surfaces=plain")), (2..60).map(|id| count(id, fog)).min());
    assert!(plain > 20 && fewest > Some(plain / 2), "{plain} {fewest:?}");
}

#[test]
fn relief_is_no_deeper_than_a_thin_object_and_leaves_exact_shapes_alone() {
    let deepest_m = |settings: &str| {
        let settings = format!("{FAN} lidar.materials.concrete.texture.relief_m=0.3 {settings}");
        let points = shoot(&settings, vec![block(9, [20.1, 0.0, 1.0], [0.2, 40.0, 40.0])]);
        points.iter().map(|point| point.position_m[0] - 20.0).fold(0.0, f32::max)
    };
    assert_near(deepest_m(""), 0.05, 1e-3);
    assert_near(deepest_m("world.shapes=box"), 0.0, 1e-4);
}

#[test]
fn a_material_without_a_main_part_changes_the_built_in_one() {
    let cloth = |assignment: &str| config("generic-64", assignment).lidar.materials[&MaterialName::Cloth];
    let mut expected = Reflectance::usual(MaterialName::Cloth);
    expected.texture.dark_share = 0.0;
    assert_eq!(cloth("lidar.materials.cloth.texture.dark_share=0"), expected);
    assert_eq!(cloth("lidar.materials.cloth.rough=0.2"), Reflectance { rough: 0.2, ..Reflectance::default() });
}

#[test]
fn beams_end_all_through_a_crown_and_some_pass_it_but_none_passes_a_block_of_foliage() {
    let mut tree = block(9, [20.0, 0.0, 0.0], [5.0, 5.0, 8.0]);
    tree.classification.get_or_insert_default().set_type(osi3::stationary_object::classification::Type::Tree);
    let settings =
        "scan.azimuth.fov_deg=6 scan.elevation.fov_deg=6 lidar.surfaces=varied lidar.returns=last lidar.paths.depth=4";
    let ranges_m = |more: &str| {
        let points =
            shoot(&format!("{settings} {more}"), vec![tree.clone(), block(8, [40.0, 0.0, 0.0], [1.0, 20.0, 20.0])]);
        Vec::from_iter(points.iter().map(|point| point.range_m))
    };
    let crown_m = ranges_m("");
    for band_m in [17.5..19.0, 19.0..20.0, 20.0..21.0, 21.0..22.5, 39.0..41.0] {
        assert!(crown_m.iter().filter(|range_m| band_m.contains(*range_m)).count() > 20, "{band_m:?}");
    }
    assert!(ranges_m("world.shapes=box").iter().all(|&range_m| range_m < 17.6));
}

#[test]
fn a_stationary_object_has_the_brightness_of_its_colour() {
    let grey = Some(osi3::ColorGrey { grey: Some(1.0) });
    let color_description = Some(osi3::ColorDescription { grey, ..Default::default() });
    assert_near(
        shoot("", vec![osi3::StationaryObject { color_description, ..wall(10.0, 0.0) }])[0].reflectivity_percent,
        80.0,
        1e-3,
    );
}

#[test]
fn no_beam_leaks_through_a_building_by_its_windows() {
    let mut house = block(9, [20.0, 0.0, 5.0], [12.0, 14.0, 10.0]);
    house.classification.get_or_insert_default().set_type(osi3::stationary_object::classification::Type::Building);
    house.base.as_mut().unwrap().orientation = Some([0.0, 0.0, 0.6].into());
    let shot = |depth: u32| {
        shoot(
            &format!("{FAN} lidar.returns=last lidar.paths.depth={depth}"),
            vec![house.clone(), block(8, [60.0, 0.0, 0.0], [1.0, 99.0, 99.0])],
        )
    };
    let (outer, through) = (shot(0), shot(3));
    let pairs = || outer.iter().zip(&through).filter(|(_, point)| point.kind == PointKind::Surface);
    assert!(pairs().all(|(a, b)| a.object_id == b.object_id));
    assert!(pairs().filter(|(a, b)| b.range_m > a.range_m + 2.0).count() > 500);
}

#[test]
fn intensity_has_its_noise_and_each_channel_its_gain_and_its_range() {
    let points = shoot("lidar.noise.intensity=0.1", vec![wall(10.0, 0.0)]);
    let (mean, deviation) = mean_and_deviation(points.iter().map(|point| point.intensity_percent.into()));
    assert_near(mean, 10.0, 0.03);
    assert_near(deviation, 1.0, 0.02);

    let mut sensor = sensor("ideal", &format!("{RANGE} lidar.noise.channel_gain=0.2 lidar.noise.channel_range_m=0.01"));
    let [first, second] = [0.0, 0.1].map(|time_s| common::points(&mut sensor, &truth(time_s, vec![wall(10.0, 0.0)])));
    let rings = BTreeMap::from_iter(first.iter().map(|point| (point.ring, [point.intensity_percent, point.range_m])));
    assert!(second.iter().all(|point| rings[&point.ring] == [point.intensity_percent, point.range_m]));
    assert_near(mean_and_deviation(rings.values().map(|ring| f64::from(ring[0]).ln())).1, 0.2, 0.03);
    assert_near(mean_and_deviation(rings.values().map(|ring| ring[1].into())).1, 0.01, 0.0015);
}

#[test]
fn an_intensity_curve_changes_the_intensity_alone() {
    for (diffuse, expected) in [(0.01, 0.0), (0.05, 10.0), (0.13, 35.0), (0.9, 50.0)] {
        let settings =
            format!("lidar.intensity_curve=[[4,0],[6,20],[20,50]] lidar.materials.concrete.diffuse={diffuse}");
        let point = shoot(&settings, vec![wall(10.0, 0.0)])[0];
        assert_near(point.intensity_percent, expected, 1e-3);
        assert_near(point.reflectivity_percent, 100.0 * diffuse, 1e-3);
    }
}

#[test]
fn a_surface_at_the_least_reflectivity_is_lost_as_often_at_any_near_range() {
    let settings =
        "lidar.detection.range_m=100 lidar.detection.least_reflectivity=0.01 lidar.materials.concrete.diffuse=0.01";
    for range_m in [3.0, 30.0] {
        assert_chance(share(&shoot(settings, vec![wall(range_m, 0.0)]), PointKind::Surface), 0.9);
    }
}

#[test]
fn positions_are_rounded_to_their_step() {
    let points = shoot(&format!("{FAN} lidar.quantisation.position_m=0.05"), vec![wall(10.02, 0.0)]);
    assert_eq!(points.len(), BEAMS);
    assert!(
        points.iter().flat_map(|point| point.position_m).all(|at_m| (at_m / 0.05 - (at_m / 0.05).round()).abs() < 1e-3)
    );
}

#[test]
fn wrong_settings_are_refused_by_name() {
    for (assignment, key) in [
        ("lidar.paths.depth=7", "lidar.paths.depth"),
        (r#"lidar.materials.glass={"mirror":0.5,"transmittance":0.6}"#, "lidar.materials.glass.transmittance"),
        ("lidar.materials.trim.texture.size_m=0", "lidar.materials.trim.texture.size_m"),
        ("lidar.intensity_curve=[[5,1],[5,2]]", "lidar.intensity_curve"),
        ("world.paint.ids.7=80", "world.paint.ids.7"),
        ("world.paint.ids.seven=0.8", "world.paint.ids"),
        ("weather.wetness=50", "weather.wetness"),
    ] {
        let error = SensorConfig::load_with("generic-64", &[assignment]).unwrap_err().to_string();
        assert!(error.contains(key), "{error}");
    }
}

#[test]
fn the_manual_states_the_materials() {
    let manual = include_str!("../docs/surfaces.md");
    let missing = MaterialName::ALL.into_iter().flat_map(|name| {
        let it = Reflectance::usual(name);
        let (name, texture) = (serde_json::json!(name), it.texture);
        let row = |numbers: &[f64]| {
            format!(
                "| `{}` |{}\n",
                name.as_str().unwrap(),
                String::from_iter(numbers.iter().map(|it| format!(" {it} |")))
            )
        };
        let spreads = [texture.object_spread, texture.size_m, texture.patch_spread, texture.grain_spread];
        let rest = [texture.dark_share, texture.open_share, texture.relief_m, texture.roughness_m, texture.glint];
        [
            row(&[it.diffuse, it.rough, it.retro, it.specular, it.mirror, it.transmittance]),
            row(&[&spreads[..], &rest].concat()),
        ]
    });
    let missing = String::from_iter(missing.filter(|row| !manual.contains(row)));
    assert!(missing.is_empty(), "docs/surfaces.md lacks:\n{missing}");
}
