//! Generated roads, and a look at a scene by brute force.

#![allow(dead_code, reason = "each test file uses its own part")]

pub mod culling;

use osiray::osi::osi3::{self, lane::classification::Type as LaneType};
use osiray_world::{Material, Scene, Vec3, placed};

pub use osi3::lane_boundary::classification::Type as Line;

use crate::common;

pub fn boundary(id: u64, kind: Line, points_m: impl IntoIterator<Item = [f64; 3]>) -> osi3::LaneBoundary {
    let point = |at: [f64; 3]| osi3::lane_boundary::BoundaryPoint { position: Some(at.into()), ..Default::default() };
    osi3::LaneBoundary {
        id: Some(id.into()),
        boundary_line: points_m.into_iter().map(point).collect(),
        classification: Some(osi3::lane_boundary::Classification { r#type: Some(kind.into()) }),
    }
}

/// A driving lane between the boundaries with these ids.
pub fn lane(id: u64, left: &[u64], right: &[u64]) -> osi3::Lane {
    let ids = |ids: &[u64]| ids.iter().map(|&id| id.into()).collect();
    let classification = osi3::lane::Classification {
        r#type: Some(LaneType::Driving.into()),
        left_lane_boundary_id: ids(left),
        right_lane_boundary_id: ids(right),
        ..Default::default()
    };
    osi3::Lane { id: Some(id.into()), classification: Some(classification) }
}

pub fn class_of(lane: &mut osi3::Lane) -> &mut osi3::lane::Classification {
    lane.classification.as_mut().unwrap()
}

/// Two unmarked lanes 3.5 m wide, with a point every 4 m from `from_m` to `to_m`. `place` takes the distance along
/// the road and to its left. The boundaries run from right to left, and ids start at `id`.
pub fn add_road(
    truth: &mut osi3::GroundTruth,
    id: u64,
    [from_m, to_m]: [i32; 2],
    place: impl Fn(f64, f64) -> [f64; 3],
) {
    let line =
        |left_m: f64| (from_m..=to_m).step_by(4).map(|along_m| place(f64::from(along_m), left_m)).collect::<Vec<_>>();
    truth.lane_boundary.extend((0..3).map(|at| boundary(id + at, Line::NoLine, line(3.5 * at as f64 - 3.5))));
    for at in 0..2 {
        let mut lane = lane(id + 3 + at, &[id + at + 1], &[id + at]);
        class_of(&mut lane).centerline = line(3.5 * at as f64 - 1.75).into_iter().map(Into::into).collect();
        truth.lane.push(lane);
    }
}

/// The host on a road along x whose height is `height_m` of x and y.
pub fn on_road(height_m: impl Fn(f64, f64) -> f64) -> osi3::GroundTruth {
    let mut truth = common::truth(0.0, Vec::new());
    add_road(&mut truth, 100, [-300, 300], |x, y| [x, y, height_m(x, y)]);
    truth
}

pub fn car(id: u64, [x_m, y_m, foot_m]: [f64; 3]) -> osi3::MovingObject {
    let box_ = common::mover(id, [x_m, y_m, foot_m + 0.75], common::CAR_M);
    osi3::MovingObject { r#type: Some(osi3::moving_object::Type::Vehicle.into()), ..box_ }
}

pub fn plate(centre_m: [f64; 3], size_m: [f64; 3]) -> Option<osi3::BaseStationary> {
    common::block(0, centre_m, size_m).base
}

pub fn sign(id: u64, centre_m: [f64; 3], size_m: [f64; 3]) -> osi3::TrafficSign {
    let main_sign = osi3::traffic_sign::MainSign { base: plate(centre_m, size_m), ..Default::default() };
    osi3::TrafficSign { id: Some(id.into()), main_sign: Some(main_sign), ..Default::default() }
}

pub fn light(id: u64, centre_m: [f64; 3]) -> osi3::TrafficLight {
    osi3::TrafficLight { id: Some(id.into()), base: plate(centre_m, [0.0, 0.3, 0.3]), ..Default::default() }
}

/// A sensor with few beams, for tests that look at the scene.
pub const COARSE: &str = "scan.azimuth.count=90 scan.elevation.count=16";

/// The triangles of a scene, in the world.
pub struct Probe {
    triangles: Vec<([Vec3; 3], Material, u64)>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Found {
    pub distance_m: f64,
    pub height_m: f64,
    pub material: Material,
    pub object_id: u64,
}

impl Probe {
    pub fn new(truth: &osi3::GroundTruth, settings: &str) -> Self {
        let mut sensor = common::sensor("ideal", &format!("{COARSE} {settings}"));
        common::feed(&mut sensor, truth);
        let probe = Self::of(sensor.newest_scan().unwrap().scene(), |_| true);
        Self { warnings: sensor.take_warnings(), ..probe }
    }

    pub fn of(scene: &Scene, wants: impl Fn(u64) -> bool) -> Self {
        let mut triangles = Vec::new();
        for body in scene.bodies.iter().filter(|body| wants(body.object_id)) {
            let (pose, part) = (scene.body_at(body, 0.0).pose, &body.part);
            triangles.extend(part.mesh.triangles().map(|triangle| {
                let corners = triangle.corners.map(|corner| placed(&pose, corner.component_mul(&part.scale)));
                (corners, part.mesh.materials[usize::from(triangle.material)].clone(), body.object_id)
            }));
        }
        Self { triangles, warnings: Vec::new() }
    }

    /// The first triangle whose front a ray meets.
    pub fn ray(&self, from_m: [f64; 3], direction: [f64; 3]) -> Option<Found> {
        let (from_m, direction) = (Vec3::from(from_m), Vec3::from(direction));
        let hits = self.triangles.iter().filter_map(|(corners, material, object_id)| {
            let [a, b, c] = corners.map(|corner| corner - from_m);
            let normal = (b - a).cross(&(c - a));
            let is_inside = [(a, b), (b, c), (c, a)].iter().all(|(p, q)| p.cross(q).dot(&direction) <= 1e-9);
            let distance_m = normal.dot(&a) / normal.dot(&direction);
            let height_m = from_m.z + distance_m * direction.z;
            let found = || Found { distance_m, height_m, material: material.clone(), object_id: *object_id };
            (is_inside && normal.dot(&direction) < 0.0 && distance_m > 0.0).then(found)
        });
        hits.min_by(|a, b| a.distance_m.total_cmp(&b.distance_m))
    }

    #[track_caller]
    pub fn below(&self, from_m: [f64; 3]) -> Found {
        self.ray(from_m, [0.0, 0.0, -1.0]).unwrap_or_else(|| panic!("nothing is below {from_m:?}"))
    }

    /// Checks what a place is, seen from the sky.
    #[track_caller]
    pub fn assert_top(&self, [x_m, y_m]: [f64; 2], material: Material, height_m: f64, tolerance_m: f64) {
        let found = self.below([x_m, y_m, 1e3]);
        let is_right = found.material == material && (found.height_m - height_m).abs() <= tolerance_m;
        assert!(is_right, "at ({x_m}, {y_m}) is {found:?}, not {material:?} at {height_m}");
    }

    pub fn warned(&self, words: &str) -> usize {
        self.warnings.iter().filter(|warning| warning.contains(words)).count()
    }
}
