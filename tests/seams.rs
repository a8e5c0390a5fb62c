//! The places at which other code can be joined on: back ends, outputs, clouds and maps.

use std::convert::Infallible;
use std::sync::Arc;

use osiray::config::{RigConfig, Weather};
use osiray::osi::{InputKind, Message};
use osiray::sensor::{Class, PointCloud, Rig, ScanOutput};
use osiray::{Scan, Sensor};
use osiray_base::workers::Workers;
use osiray_models::lidar::{Lidar, sub_rays};
use osiray_models::scan::Pattern;
use osiray_simd::Level;
use osiray_simd::lanes::LANES;
use osiray_simd::random::Random;
use osiray_tools::scenario::Street;
use osiray_tracer::{HitPacket, Ray, RayTracer, ScanTracer, Scene, SceneBvh, Vec3};
use osiray_world::{Object, StaticContent};

use crate::common::*;

fn street() -> Scene {
    let mut sensor = Sensor::new(config("ideal", "scan.azimuth.count=8")).unwrap();
    for time_ns in [0, 100_000_000] {
        sensor.feed(InputKind::GroundTruth, &Street::DEMO.ground_truth(time_ns).encode_to_vec(), 0).unwrap();
    }
    sensor.newest_scan().unwrap().scene().clone()
}

#[test]
fn aiming_casting_and_measuring_apart_gives_the_same_points() {
    let config = config("generic-64", "scan.azimuth.count=300 lidar.returns=dual lidar.noise.azimuth_deg=0.05");
    let (scene, random, threads) = (street(), Random::new(1, 2, 3), Workers::new(1).unwrap());
    let weather = Weather { snow_mm_h: None, wetness: None, rain_mm_h: Some(20.0), visibility_m: None };
    let [mut whole, mut apart] = [(); 2].map(|()| Lidar::new(&config, 1).unwrap());
    whole.scan(&scene, weather, random, &threads);

    let (aimed, sub_rays) = (apart.aim(random), sub_rays(&config));
    let mut tracer = ScanTracer::new(Level::default(), &whole.pattern.packet_tree, sub_rays.as_ref());
    tracer.directions = &aimed.directions;
    tracer.jitter_rad = aimed.jitter_rad;
    apart.measure(&scene, &tracer.cast(&scene, config.range.max_m).concat(), weather, random, &threads);

    assert!(whole.cloud.points(&whole.pattern).count() > 10_000);
    assert!(whole.cloud.points(&whole.pattern).eq(apart.cloud.points(&apart.pattern)));
}

#[test]
fn another_back_end_can_cast() {
    let config = config("ideal", "scan.azimuth.count=200 output.organised=true");
    let (scene, random, threads) = (street(), Random::new(1, 2, 3), Workers::new(1).unwrap());
    let [mut own, mut other] = [(); 2].map(|()| Lidar::new(&config, 1).unwrap());
    own.scan(&scene, Weather::default(), random, &threads);

    let (top, mut tracer) = (SceneBvh::new(&scene, own.pattern.duration_s()), RayTracer::default());
    let mut hits = vec![HitPacket::default(); own.pattern.packet_tree.directions.len()];
    hits.iter_mut().for_each(|hits| hits.clear(config.range.max_m as f32));
    for (beam, &slot) in own.pattern.beams().iter().zip(&own.pattern.packet_tree.slots) {
        let sensor = scene.sensor_at(beam.time_s);
        let ray = Ray {
            origin_m: sensor.position_m(),
            direction: sensor.pose.rotation * Vec3::from(beam.direction()),
            time_s: beam.time_s,
            min_range_m: 0.0,
            max_range_m: config.range.max_m as f32,
        };
        if let Some(hit) = tracer.cast(Level::default(), &top, &ray) {
            hits[slot as usize / LANES].set(slot as usize % LANES, hit);
        }
    }
    other.measure(&scene, &hits, Weather::default(), random, &threads);

    let pairs = Vec::from_iter(own.cloud.points(&own.pattern).zip(other.cloud.points(&other.pattern)));
    let differing = pairs.iter().filter(|(a, b)| a.object_id != b.object_id || (a.range_m - b.range_m).abs() > 0.002);
    assert!(pairs.iter().filter(|(point, _)| point.range_m > 0.0).count() > 5000);
    assert!(differing.clone().count() * 1000 < pairs.len(), "{} of {}", differing.count(), pairs.len());
}

#[derive(Default)]
struct Memory {
    clouds: Vec<(usize, PointCloud)>,
    frames: usize,
}

impl ScanOutput for Memory {
    type Error = Infallible;

    fn write(&mut self, sensor: usize, scan: &mut Scan) -> Result<(), Infallible> {
        let cloud = scan.cloud();
        assert!(cloud.points().eq(scan.points()) && cloud.end_ns == scan.end_ns());
        self.clouds.push((sensor, cloud));
        Ok(())
    }

    fn end_frame(&mut self) -> Result<(), Infallible> {
        self.frames += 1;
        Ok(())
    }
}

fn clouds_of_one_frame(rig: &mut Rig, frame: &[u8]) -> Vec<(usize, PointCloud)> {
    let mut memory = Memory::default();
    rig.feed(InputKind::GroundTruth, frame, 0).unwrap();
    assert_eq!(rig.write_scans(&mut memory), Ok(memory.clouds.len() as u64));
    assert_eq!(memory.frames, 1);
    memory.clouds
}

#[test]
fn an_output_that_is_no_file_keeps_the_clouds_of_both_kinds_of_sensor() {
    let file = r#"{"sensors": {"roof": "velodyne-vlp16", "front": "tis-long-range-radar"}}"#;
    let mut rig = Rig::new(RigConfig::load(file).unwrap()).unwrap();
    let clouds = clouds_of_one_frame(&mut rig, &Street::DEMO.ground_truth(0).encode_to_vec());
    drop(rig);
    assert!(clouds.iter().map(|(sensor, _)| *sensor).eq([0, 1]));
    for (_, cloud) in clouds {
        assert!(cloud.class.contains(&Some(Class::Car)));
        assert!([cloud.position_m.len(), cloud.class.len(), cloud.sensor.len()] == [cloud.len(); 3]);
    }
}

#[test]
fn a_map_gives_the_static_world_and_osi_replaces_its_members_by_id() {
    let wall = |id, centre_m: [f64; 3]| {
        let (pose, size_m) = (Vec3::from(centre_m).into(), Vec3::new(2.0, 6.0, 10.0));
        Arc::new(Object { id, class: Class::Wall, pose, size_m, ..Object::default() })
    };
    let map =
        StaticContent { objects: [wall(9, [-30.0, 0.0, 5.0]), wall(7, [30.0, 0.0, 5.0])].into(), ..Default::default() };
    let settings = config("ideal", "scan.azimuth.count=360 world.shapes=box");
    let mut rig = Rig::with_map(RigConfig::single("roof", settings), &map).unwrap();
    let mut faces_m = |frame: osiray::osi::osi3::GroundTruth| {
        let (_, cloud) = clouds_of_one_frame(&mut rig, &frame.encode_to_vec()).remove(0);
        [7, 9].map(|id| cloud.points().find(|point| point.object_id == id).unwrap().position_m[0])
    };
    let [ahead_m, behind_m] = faces_m(truth(0.0, Vec::new()));
    assert!((ahead_m - behind_m - 58.0).abs() < 1e-3);

    let mut frame = truth(0.1, Vec::new());
    let base = osiray::osi::osi3::BaseStationary {
        position: Some([20.0, 0.0, 5.0].into()),
        dimension: Some([2.0, 6.0, 10.0].into()),
        ..Default::default()
    };
    frame.stationary_object.push(osiray::osi::osi3::StationaryObject {
        id: Some(7.into()),
        base: Some(base),
        ..Default::default()
    });
    let [nearer_m, still_behind_m] = faces_m(frame);
    assert!((ahead_m - nearer_m - 10.0).abs() < 1e-3 && (behind_m - still_behind_m).abs() < 1e-3);
}

#[test]
fn beams_know_their_laser_and_their_firing() {
    let folder = tempfile::tempdir().unwrap();
    let table = folder.path().join("angles.csv");
    std::fs::write(&table, "Channel,Elevation,Azimuth\n1,-9,0\n2,2.5,0\n3,-3,0\n").unwrap();
    let mut scan = config("hesai-xt32", "scan.azimuth.count=10").scan;
    scan.calibration = Some(table);
    let mut beams = Pattern::new(&scan).unwrap().beams().to_vec();
    assert!(beams.iter().all(|beam| beam.laser == [1, 2, 0][beam.ring as usize]));
    beams.sort_by(|a, b| a.time_s.total_cmp(&b.time_s));
    assert!(beams.iter().map(|beam| beam.firing).eq((0..30).map(|index| index / 3)));

    for name in osiray::config::preset_names() {
        let sensor = Sensor::new(config(name, "")).unwrap();
        let mut beams = sensor.pattern().beams().to_vec();
        beams.sort_by(|a, b| a.time_s.total_cmp(&b.time_s).then(a.firing.cmp(&b.firing)));
        assert!(beams.is_sorted_by_key(|beam| beam.firing), "{name}");
        assert_eq!(beams[beams.len() - 1].firing == 0, sensor.pattern().firing_count() == 1, "{name}");
    }
}

#[test]
fn an_error_of_a_file_has_a_kind_and_the_writers_can_go_to_another_thread() {
    use osiray::files::{FileErrorKind, Origin, Parameter, Recorder, Trace, TraceKind, TraceSelection};
    fn can_be_sent<T: Send>() {}
    can_be_sent::<Recorder>();

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.osi");
    let kind = |channel| {
        let selection = TraceSelection { wanted: TraceKind::SCENES, channel, stated: None };
        Trace::open(&Origin::File(path.clone()), selection).and_then(|mut trace| trace.kind()).unwrap_err().kind
    };
    assert_eq!(kind(None), FileErrorKind::Io(std::io::ErrorKind::NotFound));
    std::fs::write(&path, [3, 0, 0, 0, 255, 255, 255]).unwrap();
    assert_eq!(kind(None), FileErrorKind::Content);
    assert_eq!(kind(Some("roof")), FileErrorKind::Parameter(Parameter::Channel));
}
