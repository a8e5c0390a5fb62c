//! The ray-triangle test.
//!
//! Seen from one point, a triangle is three planes through that point and its own plane, so a test is four dot
//! products. A ray that starts beside that point adds its Plücker moment to each. Every edge is widened by more than
//! its rounding error, so no ray slips between neighbours or through a shared corner.

mod fan;
mod pairing;

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*};

use self::pairing::{Found, OneRay, OneTriangle, Pairing};
use super::HitTile;
use super::placement::Placement;
use crate::Leaf;
use osiray_simd::lanes::{AllLanes, LaneSet, Lanes, Lanes3, Pick, Vectors};

/// A ray that grazes a triangle more closely than this lies in its plane, where the range would be noise.
const MIN_COS_INCIDENCE: f32 = 1e-5;

/// A direction for each ray of a tile, and its moment about the eye. Tests are linear in both.
#[derive(Clone, Copy, Default)]
pub(super) struct Lines {
    pub direction: Lanes3,
    /// Only filled in for rays that do not share an origin.
    pub moment_m: Lanes3,
}

/// The rays of one tile in a body's local frame, relative to the eye.
#[derive(Clone, Copy, Default)]
pub(super) struct LocalRays {
    pub axis: Lines,
    /// Only filled in for rays that do not share an origin.
    pub origin_m: Lanes3,
    /// Only filled in for a mesh of more than one leaf.
    pub reciprocal: Lanes3,
}

#[derive(Default)]
struct Edge {
    /// The normal of the plane through the edge and the eye, pointing into the triangle.
    plane: Lanes3,
    plane_length: Lanes,
    along_m: Lanes3,
    /// The lowest product with a ray that still counts as inside; negative.
    ray_floor: Lanes,
    /// The same for the axis of a cone of no width, allowing for the spread of the rays' origins.
    cone_floor: Lanes,
    /// How much the product with a sub-ray can differ from that with its beam's axis.
    fan_margin: Lanes,
}

impl Edge {
    /// Positive where a line passes on the triangle's side of this edge.
    #[inline(always)]
    fn side<S: Simd, const SPREAD: bool>(
        &self,
        simd: S,
        triangle: impl Pick,
        lines: &Lines,
        ray: impl Pick,
    ) -> f32x16<S> {
        let side = triangle.vector(simd, &self.plane).dot(ray.vector(simd, &lines.direction));
        if SPREAD { side + triangle.vector(simd, &self.along_m).dot(ray.vector(simd, &lines.moment_m)) } else { side }
    }
}

/// The triangles of one leaf, set up for one eye.
#[derive(Default)]
pub(super) struct Triangles {
    edges: [Edge; 3],
    /// The unit normal, pointing away from the eye.
    inward: Lanes3,
    /// From the eye to the plane, along `inward`.
    depth_m: Lanes,
    /// Those that may be seen from the side that they were set up for.
    pub facing: LaneSet,
    /// Those so nearly edge-on that some rays may start on their other side.
    pub edge_on: LaneSet,
}

/// Which side of each triangle to set up.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Front,
    TowardsEye,
    AwayFromEye,
}

impl Triangles {
    /// `rounding_m` bounds the rounding error of a position in this leaf. Without `cones_rad`, which is the radius of a
    /// wide beam or 0, they serve single rays only.
    #[inline(always)]
    pub fn set_up<S: Simd, const SPREAD: bool>(
        &mut self,
        simd: S,
        leaf: &Leaf,
        placement: &Placement,
        side: Side,
        rounding_m: f32,
        cones_rad: Option<f32>,
    ) {
        let [sx, sy, sz] = placement.scale;
        let (scale, eye_m) = (Vectors::splat(simd, placement.scale), Vectors::splat(simd, placement.eye_m));
        let [a, b, c] = &leaf.corners;
        let corners = [a.load(simd).scaled(scale), b.load(simd).scaled(scale), c.load(simd).scaled(scale)];

        // A face that a zero scale has flattened gets a NaN normal, which fails every comparison below.
        let one = f32x16::splat(simd, 1.0);
        let mut inward = leaf.normals.load(simd).scaled(Vectors::splat(simd, [-sy * sz, -sx * sz, -sx * sy]));
        inward = inward * (one / inward.length());
        let front_depth_m = inward.dot(corners[0] - eye_m);
        let sign = match side {
            Side::Front => one,
            Side::TowardsEye => one.copysign(front_depth_m),
            Side::AwayFromEye => one.copysign(-front_depth_m),
        };
        let depth_m = front_depth_m * sign;
        let doubt_m = placement.spread_m + placement.drift.map_or(0.0, |drift| drift.turn_rad * placement.farthest_m);
        self.facing = LaneSet::of(depth_m.simd_gt(-doubt_m)).and(leaf.used);
        self.edge_on = LaneSet::of(depth_m.simd_lt(doubt_m)).and(self.facing);
        if self.facing.is_empty() {
            return;
        }
        self.inward = (inward * sign).into();
        self.depth_m = depth_m.into();
        for (index, edge) in self.edges.iter_mut().enumerate() {
            let along_m = (corners[(index + 1) % 3] - corners[index]) * sign;
            let plane = along_m.cross(corners[index] - eye_m);
            let length_m = along_m.taxicab_length();
            edge.plane = plane.into();
            edge.ray_floor = (length_m * -rounding_m).into();
            if SPREAD {
                edge.along_m = along_m.into();
            }
            if let Some(fan_rad) = cones_rad {
                let plane_length = plane.length();
                edge.plane_length = plane_length.into();
                edge.cone_floor = (length_m * -(2.0 * rounding_m + placement.spread_m)).into();
                if SPREAD {
                    edge.fan_margin = ((plane_length + length_m * doubt_m) * fan_rad + length_m * rounding_m).into();
                }
            }
        }
    }

    /// The triangles that some ray of a cone may hit.
    #[inline(always)]
    pub fn in_cone<S: Simd>(&self, simd: S, axis: [f32; 3], radius: f32) -> LaneSet {
        let axis = Vectors::splat(simd, axis);
        let mut inside = mask32x16::splat(simd, true);
        for edge in &self.edges {
            let best = edge.plane.load(simd).dot(axis) + edge.plane_length.load(simd) * radius;
            inside &= best.simd_ge(edge.cone_floor.load(simd));
        }
        LaneSet::of(inside).or(self.edge_on).and(self.facing)
    }

    /// How far each ray starts from the triangle's plane, and the cosine of its incidence.
    #[inline(always)]
    fn approach<S: Simd, const SPREAD: bool>(
        &self,
        simd: S,
        triangle: impl Pick,
        rays: &LocalRays,
        ray: impl Pick,
    ) -> [f32x16<S>; 2] {
        let (inward, depth_m) = (triangle.vector(simd, &self.inward), triangle.scalar(simd, &self.depth_m));
        [
            if SPREAD { depth_m - inward.dot(ray.vector(simd, &rays.origin_m)) } else { depth_m },
            inward.dot(ray.vector(simd, &rays.axis.direction)),
        ]
    }

    /// Which pairs of ray and triangle hit before `limit_m`, at what range, and the cosine of the incidence.
    #[inline(always)]
    fn test<S: Simd, const SPREAD: bool>(
        &self,
        triangle: impl Pick,
        rays: &LocalRays,
        ray: impl Pick,
        limit_m: f32x16<S>,
    ) -> Found<S> {
        let simd = limit_m.simd;
        let [depth_m, cos_incidence] = self.approach::<S, SPREAD>(simd, triangle, rays, ray);
        let range_m = depth_m / cos_incidence;
        let mut hit = cos_incidence.simd_gt(MIN_COS_INCIDENCE) & depth_m.simd_gt(0.0) & range_m.simd_lt(limit_m);
        for edge in &self.edges {
            let side = edge.side::<S, SPREAD>(simd, triangle, &rays.axis, ray);
            hit &= side.simd_ge(triangle.scalar(simd, &edge.ray_floor));
        }
        (hit, range_m, cos_incidence)
    }

    /// Records where the `active` rays hit the `candidates` first, looping over whichever are fewer.
    #[inline(always)]
    pub fn draw<S: Simd, const SPREAD: bool>(
        &self,
        simd: S,
        (candidates, leaf, placement): (LaneSet, &Leaf, usize),
        (active, rays): (LaneSet, &LocalRays),
        hits: &mut HitTile,
    ) {
        if candidates.size() <= active.size() {
            for triangle in candidates {
                let found = self.test::<S, SPREAD>(triangle, rays, AllLanes, hits.range_m.load(simd));
                OneTriangle(triangle).record(found, leaf, placement, hits);
            }
        } else {
            for ray in active {
                let found = self.test::<S, SPREAD>(AllLanes, rays, ray, ray.scalar(simd, &hits.range_m));
                OneRay(ray, candidates).record(found, leaf, placement, hits);
            }
        }
    }
}
