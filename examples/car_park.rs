//! A car park with a target 40 m from the ego, scanned with a spherical and a Cartesian grid of equal beam count.
//! There is no real recording, so this shows how far the two grids differ and no more.

use std::{error::Error, f64::consts::FRAC_PI_2, fs, path::PathBuf};

use osiray::files::clouds::LoadedCloud;
use osiray::osi::{InputKind, Message};
use osiray::{Sensor, SensorConfig};
use osiray_analysis::validate::{Comparison, Ground, LabelledBox, Scene, html, label};
use osiray_world::{Pose, Vec3};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const SCANS: i64 = 20;
const SENSOR_HEIGHT_M: f64 = 1.8;
const FIELD_OF_VIEW: [&str; 2] = [
    r#"scan.azimuth={"fov_deg": 120, "center_deg": 0, "count": 600}"#,
    r#"scan.elevation={"fov_deg": 30, "center_deg": 0, "count": 64}"#,
];

/// The target at the end of an aisle, four rows of bays with gaps, and lamp posts. The sensor is at the origin.
fn car_park() -> Vec<LabelledBox> {
    let mut things = vec![("Target car", [40.0, 0.0], [4.7, 1.85, 1.45], 0.0)];
    for (row, y_m) in [-19.0, -6.5, 6.5, 19.0].into_iter().enumerate() {
        for bay in (0..15).filter(|bay| (bay * 7 + row * 3) % 5 < 3) {
            let (class, size_m) =
                if (bay + row) % 8 == 5 { ("Van", [5.2, 2.0, 2.2]) } else { ("Car", [4.4, 1.8, 1.5]) };
            things.push((class, [6.0 + 2.7 * bay as f64, y_m], size_m, FRAC_PI_2 * f64::signum(y_m)));
        }
        things.push(("Pole", [12.0 + 8.0 * row as f64, 12.5 * y_m.signum()], [0.2, 0.2, 6.0], 0.0));
    }
    let boxes = things.into_iter().zip(1..).map(|((class, [x_m, y_m], size_m, yaw_rad), id)| LabelledBox {
        id,
        name: id.to_string(),
        class: class.into(),
        centre_m: Vec3::new(x_m, y_m, size_m[2] / 2.0 - SENSOR_HEIGHT_M),
        size_m: size_m.into(),
        yaw_rad,
        ..LabelledBox::default()
    });
    boxes.collect()
}

/// The spherical grid against a sensor with one other setting.
fn compare_with(setting: &str) -> Outcome<Comparison> {
    let boxes = car_park();
    let ground = Ground::fit([Vec3::z() * -SENSOR_HEIGHT_M].into_iter()).ok_or("there is no ground")?;
    let sensor = |setting| -> Outcome<Sensor> {
        Ok(Sensor::new(SensorConfig::load_with("generic-64", &[&FIELD_OF_VIEW[..], &[setting]].concat())?)?)
    };
    let (mut sensors, mut comparison) = ([sensor("scan.grid=spherical")?, sensor(setting)?], Comparison::default());
    comparison.name_objects(&boxes);
    for time_ns in (0..SCANS).map(|scan| scan * 100_000_000) {
        let view = Scene { boxes: &boxes, ground: &ground }.sensor_view(&Pose::identity(), time_ns).encode_to_vec();
        let [spherical, other] = sensors.each_mut().map(|sensor| -> Outcome<LoadedCloud> {
            sensor.feed(InputKind::SensorView, &view, 0)?;
            let mut cloud = sensor.next_scan().ok_or("no scan has ended")?.points().collect();
            label(&mut cloud, &boxes);
            Ok(cloud)
        });
        comparison.add([&spherical?, &other?]);
    }
    Ok(comparison)
}

fn main() -> Outcome {
    let page = std::env::args_os().nth(1).map_or(PathBuf::from("car-park.html"), PathBuf::from);
    let (grids, floor) = (compare_with("scan.grid=cartesian")?, compare_with("seed=1")?);
    println!("Spherical (\"real\") against Cartesian (\"simulated\")\n\n{}\n", grids.report());
    println!("The noise floor: spherical against spherical with another seed\n\n{}\n", floor.report());
    fs::write(&page, html(&grids, ["Car park, spherical grid (simulated too)", "Car park, Cartesian grid"], &[])?)?;
    println!("Wrote {}", page.display());
    Ok(())
}

#[test]
fn the_grids_differ_by_more_than_noise_and_the_cartesian_one_is_sparser_ahead() {
    let [grids, floor] = ["scan.grid=cartesian", "seed=1"].map(|setting| compare_with(setting).unwrap().report());
    for ((name, grids), (_, floor)) in grids.levels().into_iter().zip(floor.levels()) {
        assert!(grids.overall_error > 2.0 * floor.overall_error && grids.pearson < floor.pearson, "{name}");
    }
    // Straight ahead its columns are tan(60 degrees) / (pi / 3) = 1.65 times as far apart.
    let target = &grids.point_cloud.objects.classes["Target car"];
    assert!((1.3..2.1).contains(&(target.real_points as f64 / target.simulated_points as f64)), "{target:?}");
}
