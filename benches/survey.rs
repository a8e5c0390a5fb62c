//! Every feature through every interface, at small, usual and large sizes. Arguments pick sections by name.

mod common;
#[path = "common/drive.rs"]
mod drive;
#[path = "common/scenes.rs"]
mod scenes;

use std::path::Path;
use std::process::Command;

use common::{memory_mb, step_ms, time_ms};
use drive::{ApiDrive, Drive, osiray, packed_fmu};
use osiray::osi::osi3::GroundTruth;
use osiray::{SensorConfig, config::preset_names};
use osiray_tools::fmu::master::Fmu;
use osiray_tools::scenario::Street;
use scenes::{DRIVING, EVERY_EFFECT, FURNISHED, data, frames, inside, sensor, with_real_cars, write_scanned_street};
use serde_json::json;

const HEAVY_TRACE: &str = "traces/esmini_gt_highway_cutin_static_every_frame.osi";

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if let [first, case] = &wanted[..]
        && first == "soak"
    {
        return soak(case);
    }
    let sections: [(&str, fn()); 8] = [
        ("presets", presets),
        ("features", features),
        ("sizes", sizes),
        ("traces", traces),
        ("formats", formats),
        ("rig", rig),
        ("assets", assets),
        ("memory", memory),
    ];
    for (name, run) in sections.into_iter().filter(|(name, _)| wanted.is_empty() || wanted.contains(&name.to_string()))
    {
        println!("\n## {name}");
        run();
    }
}

/// Prints the time of a whole step through each interface.
struct Steps([Fmu; 2]);

impl Steps {
    fn new() -> Self {
        println!("| | Rust API, ms | FMI 2, ms | FMI 3, ms | Times real time | Output |\n|---|---|---|---|---|---|");
        Self(["2", "3"].map(packed_fmu))
    }

    fn row(&self, name: &str, config: &SensorConfig, street: Street, change: impl Fn(&mut GroundTruth)) {
        let frames = &frames(street, config, change)[12..28];
        let mut api = ApiDrive::new(config, frames);
        let api_ms = step_ms(frames.len(), || api.step());
        let [(two_ms, summary), (three_ms, _)] = self.0.each_ref().map(|fmu| {
            let mut drive = Drive::new(fmu, config, frames);
            (step_ms(frames.len(), || drive.step()), drive.summary())
        });
        let speed = 1e3 * config.scan.period_s() / two_ms;
        println!("| {name} | {api_ms:.2} | {two_ms:.2} | {three_ms:.2} | {speed:.1} | {summary} |");
    }
}

fn presets() {
    let steps = Steps::new();
    preset_names().for_each(|name| steps.row(name, &sensor(name, &[]), FURNISHED, |_| {}));
}

fn features() {
    let steps = Steps::new();
    for changes in [
        &["lidar.sub_rays=1"][..],
        &["lidar.sub_rays=19"],
        &["lidar.sub_rays=37"],
        &["scan.order=matrix"],
        &["scan.order=beams-by-row"],
        &["lidar.returns=all"],
        &["lidar.paths.depth=0"],
        &["lidar.paths.depth=0", "lidar.surfaces=plain"],
        &["weather.visibility_m=50"],
        &["weather.rain_mm_h=25"],
        &["output.deskew=true"],
        &["output.organised=true"],
        &["output.objects=true"],
        &["output.logical_detections=true"],
    ] {
        steps.row(&changes.join(" "), &sensor("generic-64", changes), FURNISHED, |_| {});
    }
    steps.row("cars of 50,760 triangles", &sensor("generic-64", &[]), DRIVING, with_real_cars);
    steps.row("every effect, 128 x 2048", &sensor(EVERY_EFFECT, &[]), FURNISHED, |_| {});
}

fn sizes() {
    let (steps, usual) = (Steps::new(), sensor("generic-64", &[]));
    let small = sensor(
        "ideal",
        &["scan.rate_hz=1000", "scan.azimuth.fov_deg=60", "scan.azimuth.count=16", "scan.elevation.count=1"],
    );
    let crowded = Street { cars: 1000, buildings: 2000, poles: 1000, length_m: 800.0, ..DRIVING };
    steps.row("16 beams at 1 kHz, 20 objects", &small, Street { cars: 5, buildings: 10, poles: 5, ..DRIVING }, |_| {});
    steps.row("16 beams at 1 kHz, 400 objects", &small, DRIVING, |_| {});
    steps.row("generic-64, 400 objects", &usual, DRIVING, |_| {});
    steps.row("ten times the beams", &sensor("generic-64", &["scan.azimuth.count=18000"]), DRIVING, |_| {});
    steps.row("ten times the objects", &usual, crowded, |_| {});
    steps.row("and 1000 cars of 50,760 triangles", &usual, crowded, with_real_cars);
}

/// The best of three runs, in seconds.
fn run_s(arguments: &[&dyn AsRef<std::ffi::OsStr>]) -> f64 {
    (0..3).map(|_| time_ms(|| osiray(arguments))).fold(f64::MAX, f64::min) / 1e3
}

fn traces() {
    let folder = tempfile::tempdir().unwrap();
    println!("| generic-64, to .osi | Scans | Seconds | Times real time |\n|---|---|---|---|");
    for trace in glob::glob(&data("traces/esmini*").to_string_lossy()).unwrap().flatten() {
        let out = folder.path().join("out.osi");
        let time_s = run_s(&[&"run", &trace, &"-o", &out]);
        let mut reader = osiray::files::TraceReader::open(&out).unwrap();
        let scans = std::iter::from_fn(|| reader.next_frame().unwrap().map(|_| ())).count();
        println!(
            "| {} | {scans} | {time_s:.2} | {:.1} |",
            trace.file_stem().unwrap().display(),
            scans as f64 / 10.0 / time_s
        );
    }
}

fn formats() {
    let (folder, trace) = (tempfile::tempdir().unwrap(), data("traces/esmini_gt_highway_cutin.osi"));
    println!("| Seconds for 100 scans | generic-64 | velodyne-vlp16 |\n|---|---|---|");
    for (ending, _) in osiray::files::Format::ENDINGS {
        let out = folder.path().join(format!("out.{ending}"));
        let [usual_s, small_s] =
            ["generic-64", "velodyne-vlp16"].map(|name| run_s(&[&"run", &trace, &"--sensor", &name, &"-o", &out]));
        println!("| .{ending} | {usual_s:.2} | {small_s:.2} |");
        std::fs::remove_file(out).unwrap();
    }
}

fn rig() {
    let (folder, trace) = (tempfile::tempdir().unwrap(), data(HEAVY_TRACE));
    let sensors = json!({"roof": "velodyne-vlp16", "front": "valeo-scala1", "rear": "ibeo-lux", "radar": "tis-long-range-radar", "corner": "tis-corner-radar"});
    let out = folder.path().join("{sensor}.osi");
    let lone = sensors
        .as_object()
        .unwrap()
        .values()
        .map(|name| run_s(&[&"run", &trace, &"--sensor", &name.as_str().unwrap(), &"-o", &out]));
    let (lone_s, rig_s) =
        (lone.sum::<f64>(), run_s(&[&"run", &trace, &"--rig", &json!({"sensors": sensors}).to_string(), &"-o", &out]));
    println!("five lone runs {lone_s:.3} s, one rig {rig_s:.3} s: {:.2} of their time", rig_s / lone_s);
}

/// The first scan, which loads the asset.
fn assets() {
    let (folder, config) = (tempfile::tempdir().unwrap(), sensor("ideal", &[]));
    let first_scan = |name: &str, model: &Path| {
        let frames = frames(Street::BENCHMARK, &config, inside(model));
        let mut api = ApiDrive::new(&config, &frames);
        println!("{name}: {:.0} ms", time_ms(|| api.step()));
    };
    first_scan("OBJ, 7,333 triangles", &data("meshes/car_demo/mcity.obj"));
    first_scan("OpenMATERIAL, 50,760 triangles", &data("meshes/openmaterial/vehicle_example/vehicle_example.xoma"));
    let model = folder.path().join("street.obj");
    write_scanned_street(&model);
    first_scan("OBJ, 2 million triangles", &model);
}

/// Each in a process of its own, whose peak is then that of the FMU and its inputs.
fn memory() {
    for case in ["ideal", "generic-64", "every effect"] {
        assert!(Command::new(std::env::current_exe().unwrap()).args(["soak", case]).status().unwrap().success());
    }
}

fn soak(case: &str) {
    let (config, steps) = match case {
        "ideal" => (sensor(case, &["scan.order=columns"]), 3000),
        "every effect" => (sensor(EVERY_EFFECT, &[]), 500),
        preset => (sensor(preset, &[]), 500),
    };
    let (fmu, frames) = (packed_fmu("2"), frames(FURNISHED, &config, |_| {}));
    let mut drive = Drive::new(&fmu, &config, &frames);
    for checkpoint in [100, steps] {
        (drive.steps..checkpoint).for_each(|_| drive.step());
        println!("{case}, after {checkpoint} steps: peak {:.0} MB", memory_mb("VmHWM"));
    }
}
