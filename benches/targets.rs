//! Our speed beside that of peers, each as a ratio within this run. docs/performance.md says what it needs.

mod common;
#[path = "common/drive.rs"]
mod drive;
mod embree;
#[path = "common/scenes.rs"]
mod scenes;

use std::hint::black_box;
use std::process::Command;

use common::race_ms;
use drive::{ApiDrive, Drive, packed_fmu};
use embree::{Embree, Rays};
use osiray::SensorConfig;
use osiray::osi::{Message, SensorDataBuffer, osi3};
use osiray_models::lidar;
use osiray_simd::Level;
use osiray_tools::fmu::master::Fmu;
use osiray_tools::scenario::Street;
use osiray_tracer::ScanTracer;
use osiray_world::Scene;
use scenes::{DRIVING, EVERY_EFFECT, frames, inside, sensor, with_real_cars, write_scanned_street};

fn row(work: &str, ours_ms: f64, (peer, peer_ms): (&str, f64)) {
    println!("| {work} | {ours_ms:.2} ms | {peer} | {peer_ms:.2} ms | {:.2} x |", peer_ms / ours_ms);
}

/// A world at rest.
struct Case {
    name: &'static str,
    config: SensorConfig,
    frames: Vec<Vec<u8>>,
}

fn main() {
    let (fmu, folder, ideal) = (packed_fmu("2"), tempfile::tempdir().unwrap(), sensor("ideal", &[]));
    let (boxes, model) = (sensor("ideal", &["world.shapes=box"]), folder.path().join("street.obj"));
    write_scanned_street(&model);
    let case = |name, config: &SensorConfig, change: &dyn Fn(&mut osi3::GroundTruth)| Case {
        name,
        config: config.clone(),
        frames: frames(Street::BENCHMARK, config, change),
    };
    let cases = [
        case("boxes", &boxes, &|_| {}),
        case("class shapes", &ideal, &|_| {}),
        case("100 cars of 50,760 triangles", &ideal, &with_real_cars),
        case("2 million static triangles", &ideal, &inside(&model)),
    ];

    println!(
        "{:?}\n\n| Work | osiray | Peer | Its time | Ratio |\n|---|---|---|---|---|",
        osiray_simd::Level::default()
    );
    cases.iter().for_each(|case| beside_embree(&fmu, case));
    with_every_effect(&fmu);
    writer(&cases[0]);
    for (name, config, street) in
        [("class shapes", &ideal, Street::BENCHMARK), ("every effect", &sensor(EVERY_EFFECT, &[]), DRIVING)]
    {
        two_threads(&fmu, name, config, &frames(street, config, |_| {}));
    }
}

/// AVX2, if the processor has something better.
fn lesser_avx2() -> Option<Level> {
    osiray_simd::Level::available().into_iter().skip(1).find(|level| format!("{level:?}").starts_with("Avx2"))
}

fn beside_embree(fmu: &Fmu, Case { name, config, frames }: &Case) {
    let (mut api, mut drive) = (ApiDrive::new(config, frames), Drive::new(fmu, config, frames));
    let (scene, pattern) = (api.scan().scene().clone(), api.sensor.pattern());
    let rays = Rays::new(pattern.beams(), None, config);
    for held_to in [Some(None), lesser_avx2().map(Some)].into_iter().flatten() {
        let mut embree = Embree::fastest(&scene, &rays, held_to.is_some());
        let mut caster = ScanTracer::new(held_to.unwrap_or(Default::default()), &pattern.packet_tree, None);
        let [embree_ms, tracing_ms, step_ms] =
            race_ms([&mut || embree.cast(), &mut || _ = caster.cast(&scene, config.range.max_m), &mut || drive.step()]);
        let hits = Vec::from_iter(caster.hits());
        let peer = format!("Embree ({}; {:.2} % agree)", embree.name, 100.0 * rays.agreement(&embree.ranges_m, &hits));
        if held_to.is_some() {
            row(&format!("Tracing with AVX2, {name}"), tracing_ms, (&peer, embree_ms));
            continue;
        }
        row(&format!("Tracing, {name}"), tracing_ms, (&peer, embree_ms));
        match open3d(&scene, &rays) {
            Some((open3d_ms, ranges_m)) => {
                let peer = format!("Open3D ({:.2} % agree)", 100.0 * rays.agreement(&ranges_m, &hits));
                row(&format!("Tracing, {name}"), tracing_ms, (&peer, open3d_ms));
            }
            None => println!("| Tracing, {name} | | Open3D is not run: OSIRAY_OPEN3D_PYTHON is not set | | |"),
        }
        let found = hits.iter().flatten().filter(|hit| f64::from(hit.range_m) >= config.range.min_m).count();
        assert!(drive.summary().starts_with(&format!("{found} detections")), "{found}, {}", drive.summary());
        row(&format!("Whole step, {name}"), step_ms, ("Embree, rays alone", embree_ms));

        let mut out = Vec::new();
        let mut own_build = || {
            embree.cast();
            with_prost(pattern.beams(), &rays, &embree.ranges_m, &mut out);
        };
        let [own_build_ms, step_ms] = race_ms([&mut own_build, &mut || drive.step()]);
        row(&format!("Whole step, {name}"), step_ms, ("Embree and prost structs", own_build_ms));
    }
}

/// What a user would write: a struct for each hit, with the fields that ours have.
fn with_prost(beams: &[osiray_models::scan::Beam], rays: &Rays, ranges_m: &[f32], out: &mut Vec<u8>) {
    let hits = rays.numbers.iter().zip(ranges_m).filter(|(_, range_m)| **range_m < rays.max_range_m);
    let detection = |(&beam, &range_m): (&usize, &f32)| osi3::LidarDetection {
        existence_probability: Some(1.0),
        object_id: Some(100_000.into()),
        position: Some(osi3::Spherical3d {
            distance: Some(range_m.into()),
            azimuth: Some(beams[beam].azimuth_rad),
            elevation: Some(-beams[beam].elevation_rad),
        }),
        intensity: Some(20.0),
        radial_velocity: Some(0.0),
        beam_id: Some((beam as u64).into()),
        ..Default::default()
    };
    out.clear();
    osi3::LidarDetectionData { header: None, detection: hits.map(detection).collect() }.encode(out).unwrap();
}

/// The time and the ranges of Open3D's `RaycastingScene`, in a Python process of its own.
fn open3d(scene: &Scene, rays: &Rays) -> Option<(f64, Vec<f32>)> {
    let (python, folder) = (std::env::var_os("OSIRAY_OPEN3D_PYTHON")?, tempfile::tempdir().unwrap());
    for (name, vectors) in [("corners", &embree::flat_corners(scene, &scene.bodies)), ("directions", &rays.directions)]
    {
        let bytes = vectors.as_flattened().iter().flat_map(|number| number.to_ne_bytes());
        std::fs::write(folder.path().join(name), Vec::from_iter(bytes)).unwrap();
    }
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/cast_with_open3d.py");
    let ran = Command::new(python).arg(script).current_dir(folder.path()).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    let ranges = std::fs::read(folder.path().join("ranges")).unwrap();
    let ranges_m = ranges.as_chunks().0.iter().map(|bytes| f32::from_ne_bytes(*bytes).min(rays.max_range_m)).collect();
    Some((String::from_utf8(ran.stdout).unwrap().trim().parse().unwrap(), ranges_m))
}

/// We step through moving traffic. Embree casts the sub-rays into a world at rest, where the two can be compared.
fn with_every_effect(fmu: &Fmu) {
    let config = sensor(EVERY_EFFECT, &[]);
    let [at_rest, driving] = [Street::BENCHMARK, DRIVING].map(|street| frames(street, &config, |_| {}));
    let (mut api, mut drive) = (ApiDrive::new(&config, &at_rest), Drive::new(fmu, &config, &driving));
    let (scene, pattern, sub_rays) = (api.scan().scene().clone(), api.sensor.pattern(), lidar::sub_rays(&config));
    let rays = Rays::new(pattern.beams(), sub_rays.as_ref(), &config);
    let mut embree = Embree::fastest(&scene, &rays, false);
    // A mean over the frames, since the best of a few would favour the light ones.
    let [embree_ms, steps_ms] = race_ms([&mut || embree.cast(), &mut || (0..4).for_each(|_| drive.step())]);
    let hits = ScanTracer::new(Default::default(), &pattern.packet_tree, sub_rays.as_ref())
        .first_hits(&scene, config.range.max_m);
    let peer = format!(
        "Embree, all sub-rays ({}; {:.2} % agree)",
        embree.name,
        100.0 * rays.agreement(&embree.ranges_m, &hits)
    );
    row("Whole step, every effect", steps_ms / 4.0, (&peer, embree_ms));
    let step_ms = common::step_ms(driving.len(), || drive.step());
    row("Whole step, every effect", step_ms, ("Real time", 1e3 * drive.step_s));
}

/// Both fill two buffers in turn, as OSMP demands.
fn writer(Case { config, frames, .. }: &Case) {
    let (mut api, mut buffers) = (ApiDrive::new(config, frames), <[SensorDataBuffer; 2]>::default());
    let mut scan = api.scan();
    scan.encode(&mut buffers[0]);
    let source = buffers[0].bytes().to_vec();
    let mut copies = [source.clone(), source.clone()];
    let mut write = || {
        buffers.swap(0, 1);
        scan.encode(&mut buffers[0]);
    };
    let mut copy = || {
        copies.swap(0, 1);
        black_box(&mut copies[0]).copy_from_slice(&source);
    };
    let [write_ms, copy_ms] = race_ms([&mut write, &mut copy]);
    row(&format!("Detection writer, {:.0} MB", source.len() as f64 / 1e6), write_ms, ("memcpy", copy_ms));
}

fn two_threads(fmu: &Fmu, name: &str, config: &SensorConfig, frames: &[Vec<u8>]) {
    let [mut one, mut two] = [1, 2].map(|threads| Drive::new(fmu, &SensorConfig { threads, ..config.clone() }, frames));
    let [one_ms, two_ms] = race_ms([&mut || one.step(), &mut || two.step()]);
    assert!(one.slave.output() == two.slave.output());
    row(&format!("Whole step on two threads, {name}"), two_ms, ("One thread", one_ms));
}
