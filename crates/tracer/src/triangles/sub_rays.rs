//! The test of all sub-rays of wide beams, for little more than the cost of one.
//!
//! A sub-ray is a fixed sum of its beam's axis and the two directions across it. An edge function is linear in the ray,
//! so the sub-ray's is the same sum of those three. Only the axes are tested against every triangle, and an edge that
//! is far from the axis needs no further test.

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*};
use osiray_simd::lanes::{AllLanes, LaneSet, Lanes, Pick};

use super::pairing::{Intersections, LeafId, OneRay, OneTriangle, Pairing};
use super::{Approach, Lines, LocalRays, MIN_COS_INCIDENCE, Triangles};
use crate::{HitPacket, SubRays};

/// The two directions across the wide beams of one packet, as lines through their origins in local axes.
#[derive(Clone, Copy, Default)]
pub struct LocalCrossAxes {
    pub left: Lines,
    pub up: Lines,
}

/// The wide beams of one packet that have reached a leaf.
#[derive(Clone, Copy)]
pub struct WideBeams<'a> {
    pub local: &'a LocalRays,
    pub cross_axes: &'a LocalCrossAxes,
    pub active: LaneSet,
    pub sub_rays: &'a SubRays,
    /// For each sub-ray, or empty for 0.
    pub min_ranges_m: &'a [Lanes],
}

/// The test of beams' axes against widened triangles.
struct AxisTest<S: Simd> {
    /// The pairs in which some sub-ray may hit.
    may_hit: mask32x16<S>,
    /// The axis's function of each edge.
    edge_functions: [f32x16<S>; 3],
}

/// An edge that may cut through a beam. A sub-ray is inside if its offset's product with the slopes reaches `least`.
#[derive(Clone, Copy)]
struct NearEdge<S: Simd> {
    left_slope: f32x16<S>,
    up_slope: f32x16<S>,
    least: f32x16<S>,
}

impl Triangles {
    #[inline(always)]
    fn overlap<S: Simd>(
        &self,
        triangle: impl Pick,
        beams: WideBeams,
        ray: impl Pick,
        limit_m: f32x16<S>,
    ) -> AxisTest<S> {
        let simd = limit_m.simd;
        let Approach { depth_m, cos_incidence } = self.approach::<S, true>(simd, triangle, beams.local, ray);
        // No sub-ray's cosine is above the axis's by more than the beam's radius.
        let highest_cos = cos_incidence + beams.sub_rays.tan_radius();
        let mut may_hit = depth_m.simd_gt(0.0) & depth_m.simd_lt(limit_m * highest_cos);
        let mut edge_functions = [depth_m; 3];
        if may_hit.any_true() {
            for (edge, function) in self.edges.iter().zip(&mut edge_functions) {
                *function = edge.function::<S, true>(simd, triangle, &beams.local.axis, ray);
                may_hit &= function.simd_ge(-triangle.scalar(simd, &edge.sub_ray_margin));
            }
        }
        AxisTest { may_hit, edge_functions }
    }

    /// As [`Self::intersect`]. `hits` has a packet for each sub-ray, and `limit_m` is the farthest of them.
    #[inline(always)]
    pub(crate) fn intersect_sub_rays<S: Simd>(
        &self,
        simd: S,
        leaf: LeafId,
        mut candidates: LaneSet,
        beams: WideBeams,
        hits: &mut [HitPacket],
        limit_m: &mut Lanes,
    ) {
        // With few beams and many triangles, first drop the triangles and the beams that overlap none of the others.
        let mut active = beams.active;
        if candidates.size() > active.size() {
            let mut overlapped = LaneSet::default();
            for ray in beams.active {
                let triangles = LaneSet::of(self.overlap(AllLanes, beams, ray, ray.scalar(simd, limit_m)).may_hit);
                overlapped = overlapped.or(triangles);
                active.0 &= !(u16::from(triangles.is_empty()) << ray);
            }
            candidates = candidates.and(overlapped);
        }

        let mut may_have_hit = false;
        if candidates.size() <= active.size() {
            for triangle in candidates {
                may_have_hit |= self.intersect_beam_pairs(simd, leaf, OneTriangle { triangle }, beams, hits, limit_m);
            }
        } else {
            for ray in active {
                let pairs = OneRay { ray, triangles: candidates };
                may_have_hit |= self.intersect_beam_pairs(simd, leaf, pairs, beams, hits, limit_m);
            }
        }
        if may_have_hit {
            let mut farthest_m = f32x16::splat(simd, 0.0);
            for hits in hits {
                farthest_m = farthest_m.max(hits.range_m.load(simd));
            }
            *limit_m = farthest_m.into();
        }
    }

    /// Tests the sub-rays of 16 pairs of beam and triangle. False if none of them can have hit.
    #[inline(always)]
    fn intersect_beam_pairs<S: Simd>(
        &self,
        simd: S,
        leaf: LeafId,
        pairs: impl Pairing,
        beams: WideBeams,
        hits: &mut [HitPacket],
        limit_m: &Lanes,
    ) -> bool {
        let (triangle, ray) = (pairs.triangle(), pairs.ray());
        let LocalCrossAxes { left, up } = beams.cross_axes;
        let AxisTest { may_hit, edge_functions } = self.overlap(triangle, beams, ray, ray.scalar(simd, limit_m));
        if !may_hit.any_true() {
            return false;
        }
        let mut near_edges = [None; 3];
        for ((edge, function), near) in self.edges.iter().zip(edge_functions).zip(&mut near_edges) {
            if (may_hit & function.simd_lt(triangle.scalar(simd, &edge.sub_ray_margin))).any_true() {
                *near = Some(NearEdge {
                    left_slope: edge.function::<S, true>(simd, triangle, left, ray),
                    up_slope: edge.function::<S, true>(simd, triangle, up, ray),
                    least: triangle.scalar(simd, &edge.ray_floor) - function,
                });
            }
        }

        let Approach { depth_m, cos_incidence: cos_axis } = self.approach::<S, true>(simd, triangle, beams.local, ray);
        let inward = triangle.vector(simd, &self.inward);
        let cos_left = inward.dot(ray.vector(simd, &left.direction));
        let cos_up = inward.dot(ray.vector(simd, &up.direction));
        for (index, (hits, sub_ray)) in hits.iter_mut().zip(&beams.sub_rays.all).enumerate() {
            let [along, to_left, upward] = sub_ray.direction;
            let cos_incidence = cos_axis * along + cos_left * to_left + cos_up * upward;
            let range_m = depth_m / cos_incidence;
            let mut is_hit =
                may_hit & cos_incidence.simd_gt(MIN_COS_INCIDENCE) & range_m.simd_lt(ray.scalar(simd, &hits.range_m));
            if let Some(min_range_m) = beams.min_ranges_m.get(index) {
                is_hit &= range_m.simd_gt(ray.scalar(simd, min_range_m));
            }
            for edge in near_edges.iter().flatten() {
                is_hit &= (edge.left_slope * sub_ray.offset[0] + edge.up_slope * sub_ray.offset[1]).simd_ge(edge.least);
            }
            pairs.record(Intersections { is_hit, range_m, cos_incidence }, leaf, hits);
        }
        true
    }
}
