//! Object response models and energy loss.

use std::{f64::consts::PI, fs};

use osiray::config::TargetType;
use osiray_models::tis::Signal::*;
use osiray_world::NO_OBJECT;

use super::*;
use crate::common::{assert_near, base, mover, truth};

#[test]
fn energy_loss_follows_the_radar_equation_with_attenuation_on_both_paths() {
    let radar = r#"tis.gain_db=20 tis.wavelength_m=0.0125 tis.attenuation_db_km=15 tis.responses=[{"rcs_dbsm":7}]"#;
    for (shape, range_m) in [("", 3.0), ("", 250.0), (CONE, 80.0_f64)] {
        let ratio = 100.0 * 100.0 * 0.0125_f64.powi(2) * 10_f64.powf(0.7) / ((4.0 * PI).powi(3) * range_m.powi(4));
        let expected_db = 10.0 * ratio.log10() - 2.0 * 15.0 * range_m / 1000.0;
        let seen =
            |threshold_db: f64| shoot(&format!("{radar} {shape} tis.threshold_db={threshold_db}"), vec![wall(range_m)]);
        assert_near(seen(expected_db - 0.01)[0][EnergyLoss], expected_db, 1e-3);
        assert_eq!(seen(expected_db + 0.01), []);
    }
}

#[test]
fn an_object_below_the_threshold_takes_no_place_from_a_farther_one() {
    let models = r#"tis.responses=[{"id":2,"rcs_dbsm":-60}] tis.threshold_db=-160 tis.max_targets=1"#;
    assert_eq!(ids(&shoot(&format!("{CONE} {models}"), vec![plate(2, 10.0, [0.0, 1.0], 1.0), wall(20.0)])), [9]);
}

/// The cross-section of a car with id 2 that is seen from behind, in front of a wall.
fn car_rcs(assignments: &str) -> Option<f32> {
    let mut car = mover(2, [20.0, 0.0, 1.0], [4.0, 2.0, 2.0]);
    car.set_type(osi3::moving_object::Type::Vehicle);
    car.vehicle_classification.get_or_insert_default().set_type(osi3::moving_object::vehicle_classification::Type::Car);
    car.model_reference = Some("models/red.car.glb".into());
    let mut world = truth(0.0, vec![wall(50.0)]);
    world.moving_object.push(car);
    let [by_pencil, by_cone] = ["", "beam.shape=cone beam.azimuth_width_deg=2 tis.max_targets=9"].map(|shape| {
        scan(&mut tis(&format!("{shape} {assignments}")), &world)
            .iter()
            .map(|r| (r.target_id, r[Rcs]))
            .collect::<Vec<_>>()
    });
    assert!(by_pencil == by_cone && by_pencil.iter().all(|&(id, _)| id == 2), "{by_pencil:?} {by_cone:?}");
    by_pencil.first().map(|&(_, rcs_dbsm)| rcs_dbsm)
}

#[test]
fn the_most_specific_model_of_the_sensors_technology_counts_and_objects_without_one_still_block() {
    let entries = [
        r#"{"id":2,"rcs_dbsm":1}"#,
        r#"{"model_reference":"red.car","rcs_dbsm":2}"#,
        r#"{"class":"car","rcs_dbsm":3}"#,
        r#"{"rcs_dbsm":4}"#,
    ];
    for (first, expected) in [1.0, 2.0, 3.0, 4.0, 10.0].into_iter().enumerate() {
        assert_eq!(car_rcs(&format!("tis.responses=[{}]", entries[first..].join(","))), Some(expected));
    }
    assert_eq!(car_rcs(r#"tis.responses=[{"class":"car","remove":true}]"#), None);
    let both = r#"tis.responses=[{"technology":"Sonar","class":"other","rcs_dbsm":1},{"technology":"lidar","id":2,"rcs_dbsm":-3}]"#;
    let seen = ["radar", "lidar", "sonar"].map(|name| car_rcs(&format!("{both} tis.technology={name}")));
    assert_eq!(seen, [Some(10.0), Some(-3.0), None]);
    assert_eq!(car_rcs("tis.technology=sonar tis.response_model=false"), Some(0.0));
}

#[test]
fn the_ground_blocks_and_is_seen_only_with_a_model() {
    let buried = || vec![common::block(2, [10.0, 0.0, -2.0], [8.0, 8.0, 1.0])];
    for shape in ["", CONE] {
        let down = format!("{shape} scan.elevation.center_deg=-15");
        assert_eq!(ids(&shoot(&down, buried())), [2]);
        assert_eq!(shoot(&format!(r#"{down} world.ground=flat tis.responses=[{{"rcs_dbsm":0}}]"#), buried()), []);
        let seen =
            shoot(&format!(r#"{down} world.ground=flat tis.responses=[{{"class":"ground","rcs_dbsm":0}}]"#), buried());
        assert_eq!((ids(&seen), seen[0].target_type), (vec![NO_OBJECT], TargetType::Ground));
        assert_near(seen[0][Range], 1.0 / if shape.is_empty() { 15_f64 } else { 25.0 }.to_radians().sin(), 1e-3);
    }
}

fn from_file(name: &str, content: &str) -> Result<Sensor, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    let sensor = folder.path().join("sensor.json");
    fs::write(&sensor, format!(r#"{{"tis": {{"responses": [{{"id": 2, "file": "{name}"}}]}}}}"#)).unwrap();
    let config = SensorConfig::load_with(sensor.to_str().unwrap(), &BENCH.split_whitespace().collect::<Vec<_>>());
    config.and_then(Sensor::new).map_err(|error| error.to_string())
}

#[test]
fn a_table_is_interpolated_round_the_circle_from_any_of_its_forms() {
    let json = r#"{"alpha_deg":[0,90,180,270],"beta_deg":[0,20],"rcs_dbsm":[[0,20,8,4],[-10,10,-2,-6.5]]}"#;
    let csv =
        "alpha_deg,beta_deg,rcs_dbsm\n0,0,0\n90,0,20\n180,0,8\n270,0,4\n0,20,-10\n90,20,10\n180,20,-2\n270,20,-6.5\n";
    let saved = "\u{feff}My car\r\n\r\nRCS;Beta;Alpha;\r\n-6,5;20;-90;\r\n;;;\r\n0;-0;0\r\n20;0;90\r\n8;0;180\r\n4;0;-90\r\n-10;20;0\r\n10;20;90\r\n-2;20;180";
    let inline = Ok(tis(&format!(r#"tis.responses=[{{"table":{json}}}]"#)));
    for sensor in [inline, from_file("a.json", json), from_file("a.csv", csv), from_file("a.CSV", saved)] {
        let mut sensor = sensor.unwrap();
        // The target's yaw and pitch give an alpha of 180 - yaw when it is level, and a beta of its pitch when it faces us.
        let turns = [
            (180.0, 0.0, 0.0),
            (135.0, 0.0, 10.0),
            (0.0, 0.0, 8.0),
            (-150.0, 0.0, 4.0 / 3.0),
            (180.0, 5.0, -2.5),
            (180.0, 40.0, -10.0),
            (180.0, -40.0, 0.0),
        ];
        for (step, (yaw_deg, pitch_deg, expected_dbsm)) in turns.into_iter().enumerate() {
            let mut world = truth(step as f64 * 0.05, vec![]);
            world.moving_object.push(mover(2, [20.0, 0.0, 1.0], [2.0; 3]));
            base(&mut world.moving_object[1]).orientation = Some([0.0, pitch_deg, yaw_deg].map(f64::to_radians).into());
            assert_near(scan(&mut sensor, &world)[0][Rcs], expected_dbsm, 1e-3);
        }
    }
    let mut world = truth(0.0, vec![]);
    world.moving_object.push(mover(2, [20.0, 0.0, 1.0], [2.0; 3]));
    assert_eq!(scan(&mut from_file("a.csv", "alpha,rcs\n90,2\n-90,4").unwrap(), &world)[0][Rcs], 3.0);
}

#[test]
fn a_broken_table_is_refused_with_its_line_or_key() {
    for (name, content, expected) in [
        ("a.csv", "alpha,beta,rcs\n0,0,1\n\n0,95,1", "line 4: beta must be from -90 to 90, not 95"),
        ("a.csv", "alpha,beta,rcs\n0,0,high", "line 2: rcs must be a number, not \"high\""),
        ("a.csv", "alpha,beta,rcs\n0,0,NaN", "line 2: rcs must be from -100 to 100"),
        ("a.csv", "alpha,beta,rcs\n0,0,1\n0,0,2", "line 3: alpha 0 at beta 0 is listed twice"),
        ("a.csv", "alpha,beta,rcs\n0,0,1\n9,0,1\n9,5,1", "line 4: beta 5 has no row for alpha 0"),
        ("a.csv", "alpha,beta\n0,0", "line 1: expected one column \"rcs_dbsm\", found 0"),
        ("a.csv", "alpha,elevation,rcs\n0,0,1", "line 1: expected one column \"beta_deg\", found 0"),
        ("a.csv", "alpha,rcs\n-90,1\n300,1", "alpha_deg: must span at most 360 degrees"),
        ("a.csv", "0,0,1", "no header line with a column of alpha_deg"),
        (
            "a.json",
            r#"{"alpha_deg": [0, 9], "rcs_dbsm": [[1]]}"#,
            "rcs_dbsm[0]: must have a value for each of the 2 alphas",
        ),
        (
            "a.json",
            r#"{"alpha_deg": [9, 0], "rcs_dbsm": [[1, 1]]}"#,
            "alpha_deg: must hold one or more angles in rising order",
        ),
        ("a.json", "{\n\"alpha\": []}", "at line 2"),
        ("a.txt", "", "must end in .csv or .json"),
    ] {
        let error = from_file(name, content).err().unwrap();
        assert!(
            error.starts_with("tis.responses[0].file: ") && error.contains(name) && error.contains(expected),
            "{error}"
        );
    }
}
