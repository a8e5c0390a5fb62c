//! A producer that sends only what is near the host, static content included.

use crate::common;
use crate::roads;

use std::{collections::BTreeMap, sync::Arc};

use common::{feed, points, sensor};
use osiray::files::TraceReader;
use osiray::osi::{Message, osi3};
use osiray_models::cloud::Point;
use osiray_world::{Mesh, NO_OBJECT};
use roads::culling::{LongRoad, culled};
use roads::{COARSE, car, on_road};

const SENSOR: &str = "scan.azimuth.count=360 scan.elevation.count=32 range.max_m=100";
const PRODUCER_RANGE_M: f64 = 150.0;

/// Points of the whole ground truth and of the culled one, and how many beams differ by over 1 cm or in their object.
#[derive(Debug, Default)]
struct Tally {
    points: usize,
    on_objects: usize,
    differing: usize,
    differing_on_objects: usize,
}

impl Tally {
    fn add(&mut self, [whole, part]: [Vec<Point>; 2]) {
        self.points += whole.len();
        self.on_objects += whole.iter().filter(|point| point.object_id != NO_OBJECT).count();
        let mut beams = BTreeMap::<u32, Vec<Point>>::new();
        whole.into_iter().chain(part).for_each(|point| beams.entry(point.beam_id).or_default().push(point));
        for both in beams.values() {
            if !matches!(both[..], [a, b] if a.object_id == b.object_id && (a.range_m - b.range_m).abs() <= 0.01) {
                self.differing += 1;
                self.differing_on_objects += usize::from(both.iter().any(|point| point.object_id != NO_OBJECT));
            }
        }
    }
}

#[test]
fn on_a_long_road_the_cloud_is_that_of_the_whole_ground_truth() {
    let (road, mut tally) = (LongRoad::new(20), Tally::default());
    let [mut whole, mut part] = [(); 2].map(|_| sensor("ideal", SENSOR));
    for step in (0..50).map(f64::from) {
        let frame = road.frame(step / 10.0, 20.0 + 37.0 * step);
        let near = culled(&frame, PRODUCER_RANGE_M);
        assert!(near.lane.len() <= 8 && near.stationary_object.len() <= 4);
        tally.add([points(&mut whole, &frame), points(&mut part, &near)]);
    }
    println!("{tally:?}");
    assert!(tally.on_objects > 5000 && tally.differing == 0, "{tally:?}");
}

#[test]
fn what_has_left_leaves_no_trace() {
    let new_sensor = || sensor("ideal", "scan.azimuth.count=360 scan.elevation.count=32 range.max_m=400");
    let (road, mut driven) = (LongRoad::new(20), new_sensor());
    // Out and back, with a change of lanes in every frame and a sensor that sees farther than the producer.
    for (step, piece) in (5..15).chain((5..14).rev()).enumerate() {
        let frame = culled(&road.frame(step as f64 / 10.0, 100.0 * f64::from(piece)), 110.0);
        let [found, expected] = [&mut driven, &mut new_sensor()]
            .map(|sensor| Vec::from_iter(points(sensor, &frame).iter().map(|point| (point.object_id, point.range_m))));
        assert!(found == expected, "step {step}");
    }
}

#[test]
fn what_stays_keeps_its_meshes() {
    let (road, mut before, mut kept, mut built) = (LongRoad::new(20), Vec::<Arc<Mesh>>::new(), 0, 0);
    let mut driven = sensor("ideal", COARSE);
    for step in (0..10).map(f64::from) {
        feed(&mut driven, &culled(&road.frame(step / 10.0, 500.0 + 100.0 * step), 480.0));
        let scan = driven.newest_scan().unwrap();
        let ground = scan.scene().bodies.iter().filter(|body| body.object_id == NO_OBJECT);
        let meshes = Vec::from_iter(ground.map(|body| body.part.mesh.clone()));
        for mesh in &meshes {
            let count = if before.iter().any(|known| Arc::ptr_eq(known, mesh)) { &mut kept } else { &mut built };
            *count += mesh.triangles().count();
        }
        before = meshes;
    }
    assert!(kept > built, "{kept} triangles were kept and {built} were not");
}

#[test]
fn terrain_that_is_bent_to_a_parked_car_is_built_once() {
    let (mut frame, mut driven) = (on_road(|_, _| 0.0), sensor("ideal", COARSE));
    frame.moving_object.push(car(2, [20.0, 30.0, 1.0]));
    let mut first = Vec::new();
    for step in (0..5).map(f64::from) {
        frame.timestamp = common::truth(step / 10.0, Vec::new()).timestamp;
        common::base(&mut frame.moving_object[0]).position = Some([step, 0.0, 0.75].into());
        feed(&mut driven, &frame);
        let scan = driven.newest_scan().unwrap();
        roads::Probe::of(scan.scene(), |id| id == NO_OBJECT).assert_top(
            [20.0, 30.1],
            osiray_world::Material::Terrain,
            1.0,
            0.001,
        );
        let meshes = Vec::from_iter(scan.scene().bodies.iter().map(|body| body.part.mesh.clone()));
        if first.is_empty() {
            first = meshes.clone();
        }
        assert!(meshes.iter().all(|mesh| first.iter().any(|known| Arc::ptr_eq(known, mesh))));
    }
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn on_esmini_maps_the_cloud_is_that_of_the_whole_ground_truth() {
    let mut tallies = Vec::new();
    for name in ["highway_cutin", "trailers_signs", "tunnels", "traffic_signs", "urban_junction_pedestrian"] {
        let mut reader = TraceReader::open(&common::data(&format!("traces/esmini_gt_{name}.osi"))).unwrap();
        let mut frames = std::iter::from_fn(|| Some(osi3::GroundTruth::decode(reader.next_frame().unwrap()?).unwrap()));
        let (first, mut tally, mut fewest) = (frames.next().unwrap(), Tally::default(), usize::MAX);
        let [mut whole, mut part] = [(); 2].map(|_| sensor("ideal", SENSOR));
        for (step, later) in frames.step_by(15).take(12).enumerate() {
            let timestamp = common::truth(step as f64 / 10.0, Vec::new()).timestamp;
            let frame = osi3::GroundTruth { timestamp, moving_object: later.moving_object, ..first.clone() };
            let near = culled(&frame, PRODUCER_RANGE_M);
            fewest = fewest.min(near.lane.len());
            tally.add([points(&mut whole, &frame), points(&mut part, &near)]);
        }
        println!("{name}: down to {fewest} of {} lanes, {tally:?}", first.lane.len());
        tallies.push(tally);
    }
    for tally in tallies {
        assert!(
            tally.points > 10_000 && tally.differing * 500 <= tally.points && tally.differing_on_objects == 0,
            "{tally:?}"
        );
    }
}
