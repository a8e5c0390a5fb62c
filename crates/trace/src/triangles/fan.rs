//! The test of all sub-rays of wide beams.

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*};

use super::pairing::{OneRay, OneTriangle, Pairing};
use super::{Lines, LocalRays, MIN_COS_INCIDENCE, Triangles};
use crate::Leaf;
use crate::{Fan, HitTile};
use osiray_simd::lanes::{AllLanes, LaneSet, Lanes, Pick};

impl Triangles {
    /// Which pairs of wide beam and triangle may touch before `limit_m`, and each axis's side of each edge.
    #[inline(always)]
    fn touch<S: Simd>(
        &self,
        triangle: impl Pick,
        rays: &LocalRays,
        ray: impl Pick,
        fan_rad: f32,
        limit_m: f32x16<S>,
    ) -> (mask32x16<S>, [f32x16<S>; 3]) {
        let simd = limit_m.simd;
        let [depth_m, cos_incidence] = self.approach::<S, true>(simd, triangle, rays, ray);
        let mut touches = depth_m.simd_gt(0.0) & depth_m.simd_lt(limit_m * (cos_incidence + fan_rad));
        let mut sides = [depth_m; 3];
        if !touches.any_true() {
            return (touches, sides);
        }
        for (edge, side) in self.edges.iter().zip(&mut sides) {
            *side = edge.side::<S, true>(simd, triangle, &rays.axis, ray);
            touches &= side.simd_ge(-triangle.scalar(simd, &edge.fan_margin));
        }
        (touches, sides)
    }

    /// As [`Self::draw`], for all sub-rays of wide beams. `hits` has a tile for each sub-ray, and `limit_m` is the
    /// farthest of them.
    ///
    /// Only the axes are tested against every candidate. A sub-ray is a fixed mix of its beam's axis and the two
    /// directions `across` it, so its products are the same mix of theirs, and edges far from the axis need no test.
    #[inline(always)]
    pub(crate) fn draw_wide<S: Simd>(
        &self,
        simd: S,
        (mut candidates, leaf, placement): (LaneSet, &Leaf, usize),
        (active, rays, across): (LaneSet, &LocalRays, &[Lines; 2]),
        fan: &Fan,
        (hits, limit_m): (&mut [HitTile], &mut Lanes),
    ) {
        let mut beams = active;
        if candidates.size() > active.size() {
            let mut touched = LaneSet::default();
            for ray in active {
                let found = LaneSet::of(self.touch(AllLanes, rays, ray, fan.radius_rad, ray.scalar(simd, limit_m)).0);
                touched = touched.or(found);
                beams.0 &= !(u16::from(found.is_empty()) << ray);
            }
            candidates = candidates.and(touched);
        }
        let (target, mut is_touched) = ((leaf, placement), false);
        if candidates.size() <= beams.size() {
            for triangle in candidates {
                is_touched |=
                    self.draw_sub_rays(simd, OneTriangle(triangle), target, (rays, across, fan), (hits, limit_m));
            }
        } else {
            for ray in beams {
                is_touched |=
                    self.draw_sub_rays(simd, OneRay(ray, candidates), target, (rays, across, fan), (hits, limit_m));
            }
        }
        if is_touched {
            let mut farthest_m = f32x16::splat(simd, 0.0);
            for hits in hits {
                farthest_m = farthest_m.max(hits.range_m.load(simd));
            }
            *limit_m = farthest_m.into();
        }
    }

    /// Whether any of the pairs may touch.
    #[inline(always)]
    fn draw_sub_rays<S: Simd>(
        &self,
        simd: S,
        pairs: impl Pairing,
        (leaf, placement): (&Leaf, usize),
        (rays, across, fan): (&LocalRays, &[Lines; 2], &Fan),
        (hits, limit_m): (&mut [HitTile], &Lanes),
    ) -> bool {
        let (triangle, ray) = (pairs.triangle(), pairs.ray());
        let (touches, sides) = self.touch(triangle, rays, ray, fan.radius_rad, ray.scalar(simd, limit_m));
        if !touches.any_true() {
            return false;
        }
        let mut near_edges = [None; 3];
        for ((edge, side), near) in self.edges.iter().zip(sides).zip(&mut near_edges) {
            if (touches & side.simd_lt(triangle.scalar(simd, &edge.fan_margin))).any_true() {
                let left = edge.side::<S, true>(simd, triangle, &across[0], ray);
                let up = edge.side::<S, true>(simd, triangle, &across[1], ray);
                *near = Some([left, up, triangle.scalar(simd, &edge.ray_floor) - side]);
            }
        }
        let [depth_m, cos_of_axis] = self.approach::<S, true>(simd, triangle, rays, ray);
        let inward = triangle.vector(simd, &self.inward);
        let cosines = [
            cos_of_axis,
            inward.dot(ray.vector(simd, &across[0].direction)),
            inward.dot(ray.vector(simd, &across[1].direction)),
        ];
        for ((hits, mix), offset) in hits.iter_mut().zip(&fan.mixes).zip(&fan.offsets) {
            let cos_incidence = cosines[0] * mix[0] + cosines[1] * mix[1] + cosines[2] * mix[2];
            let range_m = depth_m / cos_incidence;
            let mut hit =
                touches & cos_incidence.simd_gt(MIN_COS_INCIDENCE) & range_m.simd_lt(ray.scalar(simd, &hits.range_m));
            for [left, up, least] in near_edges.iter().flatten() {
                hit &= (*left * offset[0] + *up * offset[1]).simd_ge(*least);
            }
            pairs.record((hit, range_m, cos_incidence), leaf, placement, hits);
        }
        true
    }
}
