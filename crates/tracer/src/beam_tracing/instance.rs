//! One body in a beam's frame. Sixteen triangles at a time are culled in f32; those that remain are tested in f64.

use fearless_simd::{Simd, f32x16, prelude::*};
use fearless_simd_macros::simd;
use nalgebra::Matrix3;
use osiray_simd::{Level, dispatch};

use super::beam_tree::OrientedBox;
use super::facet::{EDGE_MARGIN_RAD, Facet};
use super::volume::Pyramid;
use crate::mesh::{Branch, Child, Leaf, Node};
use crate::slab::{Boxes, reciprocal};
use crate::{Mesh, Part, Pose, Sides, Vec3};
use osiray_simd::lanes::{LaneSet, Lanes, Vectors};

/// Bounds the rounding of a position in f32, as a share of the coordinates involved. A projection rounds its matrix, a
/// product and three sums by 6e-8 each, and the three axes add up to less than twice that.
const RELATIVE_ROUNDING: f64 = 1e-6;

pub struct BeamInstance {
    /// An index into the scene's bodies.
    pub body: usize,
    /// From the body's axes to the beam's.
    rotation: Matrix3<f64>,
    /// The mesh's axes, stretched, in the beam's frame.
    axes_m: [Vec3; 3],
    /// The inward normals of the beam's hull along the body's axes; zero if there is none.
    hull: [Vec3; 4],
    scale: Vec3,
    origin_m: Vec3,
    /// The beam's origin in the body's frame, after stretching.
    eye_m: Vec3,
    /// The centre and the radius of a ball around it.
    ball_m: (Vec3, f64),
    /// Covers rounding, and the margin around a triangle's edges.
    tolerance_m: f64,
}

/// The way from a beam's origin to a point.
pub struct ShadowRay {
    point_m: Vec3,
    range_m: f64,
    pub direction: Vec3,
    /// From the beam's axes to some whose x is the direction.
    to_ray: Matrix3<f64>,
}

impl ShadowRay {
    pub fn new(point_m: Vec3) -> Self {
        let range_m = point_m.norm();
        let direction = point_m / range_m;
        let left = if direction.z.abs() < 0.9 { Vec3::z() } else { Vec3::y() }.cross(&direction).normalize();
        let to_ray = Matrix3::from_columns(&[direction, left, direction.cross(&left)]).transpose();
        Self { point_m, range_m, direction, to_ray }
    }

    pub fn is_blocked_by(&self, facet: &Facet) -> bool {
        facet.blocks(self.point_m, self.direction)
    }
}

/// From a mesh's coordinates to those of a beam or a ray.
struct Projection {
    rows: [[f32; 3]; 3],
    shift_m: [f32; 3],
    tolerance_m: f32,
}

impl Projection {
    #[inline(always)]
    fn corners<S: Simd>(&self, simd: S, leaf: &Leaf) -> [Vectors<S>; 3] {
        let ([a, b, c], shift_m) = (&leaf.corners, Vectors::splat(simd, self.shift_m));
        [
            a.load(simd).transformed(&self.rows) + shift_m,
            b.load(simd).transformed(&self.rows) + shift_m,
            c.load(simd).transformed(&self.rows) + shift_m,
        ]
    }
}

impl BeamInstance {
    /// `pose` is the part's, in the beam's frame.
    pub fn new(body: usize, part: &Part, pose: &Pose, hull: Option<&Pyramid>) -> Self {
        let (rotation, origin_m) = (pose.rotation.to_rotation_matrix().into_inner(), pose.translation.vector);
        let bounds = part.local_bounds();
        let tolerance_m = (RELATIVE_ROUNDING + EDGE_MARGIN_RAD) * (origin_m.norm() + bounds.reach_from(Vec3::zeros()));
        let ball_m = (rotation * bounds.centre() + origin_m, bounds.size().norm() / 2.0 + tolerance_m);
        let axes_m: [Vec3; 3] = std::array::from_fn(|axis| rotation.column(axis) * part.scale[axis]);
        Self {
            body,
            rotation,
            axes_m,
            hull: hull.map_or([Vec3::zeros(); 4], |hull| hull.sides.map(|side| rotation.tr_mul(&side))),
            scale: part.scale,
            origin_m,
            eye_m: -rotation.tr_mul(&origin_m),
            ball_m,
            tolerance_m,
        }
    }

    #[inline(always)]
    fn in_beam(&self, [x, y, z]: [f64; 3]) -> Vec3 {
        self.axes_m[0] * x + self.axes_m[1] * y + self.axes_m[2] * z + self.origin_m
    }

    /// The distance to a box, unless that is outside the beam's hull.
    #[simd]
    pub fn distance_m<S: Simd>(&self, simd: S, branch: &Branch) -> Option<f64> {
        let boxes = self.seen_from_eye(Boxes::splat(simd, branch.min, branch.max));
        let distance_m = boxes.distance_m()[0];
        (!boxes.pyramid_test(&self.hull).is_empty()).then_some(distance_m.into())
    }

    /// Boxes of the mesh, from the eye and along the body's axes.
    #[inline(always)]
    fn seen_from_eye<S: Simd>(&self, of_mesh: Boxes<S>) -> Boxes<S> {
        let simd = of_mesh.min.x.simd;
        let stretched = of_mesh.scaled(Vectors::splat(simd, self.scale.cast().into()));
        let boxes = stretched.relative_to(Vectors::splat(simd, self.eye_m.cast().into()));
        boxes.grown(f32x16::splat(simd, self.tolerance_m as f32))
    }

    /// The branches of a node that may be within the beam's hull, and for each a range that it is not nearer than.
    #[simd]
    pub fn branches<S: Simd>(&self, simd: S, node: &Node) -> (LaneSet, Lanes) {
        let boxes = self.seen_from_eye(node.boxes(simd));
        (boxes.pyramid_test(&self.hull).and(node.used), boxes.distance_m().into())
    }

    #[inline(always)]
    pub fn oriented_box(&self, branch: &Branch) -> OrientedBox {
        let middle = |axis: usize| (f64::from(branch.min[axis]) + f64::from(branch.max[axis])) / 2.0;
        let half_edge_m = |axis: usize| self.axes_m[axis] * (f64::from(branch.max[axis]) - middle(axis));
        OrientedBox {
            centre_m: self.in_beam([middle(0), middle(1), middle(2)]),
            half_edges_m: [half_edge_m(0), half_edge_m(1), half_edge_m(2)],
        }
    }

    pub fn facet(&self, mesh: &Mesh, leaf: usize, lane: usize) -> Option<Facet> {
        let corner_m = |corner: usize| {
            let [x, y, z] = mesh.leaves[leaf].corners[corner].get(lane);
            self.in_beam([x.into(), y.into(), z.into()])
        };
        Facet::new([corner_m(0), corner_m(1), corner_m(2)], mesh.sides)
    }

    fn projection(&self, from_beam: &Matrix3<f64>) -> Projection {
        Projection {
            rows: (from_beam * Matrix3::from_columns(&self.axes_m)).transpose().cast().into(),
            shift_m: (from_beam * self.origin_m).cast().into(),
            tolerance_m: self.tolerance_m as f32,
        }
    }

    /// The triangles of a leaf that may face the origin within `hull`, and for each a range that it is not nearer than.
    pub fn candidates(&self, level: Level, mesh: &Mesh, leaf: usize, hull: Option<&Pyramid>) -> (LaneSet, Lanes) {
        let (projection, sides) = (self.projection(&Matrix3::identity()), hull.map_or(&[][..], |hull| &hull.sides));
        dispatch!(level, simd => within(simd, &projection, &mesh.leaves[leaf], mesh.sides, sides))
    }

    /// The branches of a node that `ray` may pass through.
    #[simd]
    fn branches_on<S: Simd>(&self, simd: S, ray: &ShadowRay, node: &Node) -> LaneSet {
        let direction = Vectors::splat(simd, self.rotation.tr_mul(&ray.direction).cast().into());
        let limit_m = f32x16::splat(simd, ray.range_m as f32);
        LaneSet::of(self.seen_from_eye(node.boxes(simd)).slab_test(reciprocal(direction), limit_m)).and(node.used)
    }

    /// Any triangle that blocks `ray`. `pending` is working memory.
    pub fn occluder_of(&self, level: Level, mesh: &Mesh, ray: &ShadowRay, pending: &mut Vec<Child>) -> Option<Facet> {
        let (centre_m, radius_m) = self.ball_m;
        if centre_m.cross(&ray.direction).norm_squared() > radius_m * radius_m {
            return None;
        }
        let mut projection = None;
        pending.clear();
        pending.extend(mesh.root.map(|root| root.child));
        while let Some(child) = pending.pop() {
            if !child.is_leaf() {
                let node = &mesh.nodes[child.index()];
                let lanes = dispatch!(level, simd => self.branches_on(simd, ray, node));
                pending.extend(lanes.map(|lane| node.children.0[lane]));
                continue;
            }
            let (leaf, projection) = (child.index(), &*projection.get_or_insert_with(|| self.projection(&ray.to_ray)));
            let lanes = dispatch!(level, simd => on_x_axis(simd, projection, &mesh.leaves[leaf], mesh.sides));
            let found = lanes.filter_map(|lane| self.facet(mesh, leaf, lane)).find(|facet| ray.is_blocked_by(facet));
            if found.is_some() {
                return found;
            }
        }
        None
    }
}

#[simd]
fn within<S: Simd>(simd: S, projection: &Projection, leaf: &Leaf, sides: Sides, planes: &[Vec3]) -> (LaneSet, Lanes) {
    #[inline(always)]
    fn gap<S: Simd>(a: f32x16<S>, b: f32x16<S>, c: f32x16<S>) -> f32x16<S> {
        a.min(b).min(c).max(-a.max(b).max(c)).max(0.0)
    }
    let ([a, b, c], tolerance_m, mut lanes) = (projection.corners(simd, leaf), projection.tolerance_m, leaf.used);
    for plane in planes {
        let (normal, floor) = (Vectors::splat(simd, plane.cast().into()), -tolerance_m * plane.abs().sum() as f32);
        lanes = lanes.and(LaneSet::of(normal.dot(a).max(normal.dot(b)).max(normal.dot(c)).simd_ge(floor)));
    }
    if sides == Sides::Front {
        // Moving each corner by the tolerance changes the triple product by less than this bound.
        let (ab, ac) = (b - a, c - a);
        let error_bound =
            (ab.taxicab_length() + ac.taxicab_length() + tolerance_m) * a.taxicab_length() * (2.0 * tolerance_m);
        lanes = lanes.and(LaneSet::of(ab.cross(ac).dot(a).simd_le(error_bound)));
    }
    let gaps = Vectors { x: gap(a.x, b.x, c.x), y: gap(a.y, b.y, c.y), z: gap(a.z, b.z, c.z) };
    (lanes, (gaps.length() - 2.0 * tolerance_m).into())
}

/// The triangles that the x axis may pass through, from a side that stops it.
#[simd]
fn on_x_axis<S: Simd>(simd: S, projection: &Projection, leaf: &Leaf, sides: Sides) -> LaneSet {
    let ([a, b, c], tolerance_m) = (projection.corners(simd, leaf), projection.tolerance_m);
    let (mut from_front, mut from_back) =
        (leaf.used, if sides == Sides::Both { leaf.used } else { LaneSet::default() });
    for (from, to) in [(a, b), (b, c), (c, a)] {
        // This is the edge function in two dimensions. Each of its four factors is off by at most the tolerance.
        let side = from.y * to.z - from.z * to.y;
        let error_bound = (from.y.abs() + from.z.abs() + to.y.abs() + to.z.abs() + tolerance_m) * (2.0 * tolerance_m);
        from_front = from_front.and(LaneSet::of(side.simd_le(error_bound)));
        from_back = from_back.and(LaneSet::of(side.simd_ge(-error_bound)));
    }
    from_front.or(from_back)
}
