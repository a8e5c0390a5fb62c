//! The test of all sub-rays of wide beams.

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*};

use super::{AllLanes, Lines, LocalRays, MIN_COS_INCIDENCE, Pick, Triangles};
use crate::lanes::{LaneSet, Lanes};
use crate::trace::{Fan, HitTile, Surface};
use crate::world::Leaf;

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
    pub(in crate::trace) fn draw_wide<S: Simd>(
        &self,
        simd: S,
        (mut candidates, leaf, placement): (LaneSet, &Leaf, usize),
        (active, rays, across): (LaneSet, &LocalRays, &[Lines; 2]),
        fan: &Fan,
        (hits, limit_m): (&mut [HitTile], &mut Lanes),
    ) {
        if candidates.size() > active.size() {
            let mut touched = LaneSet::default();
            for ray in active {
                touched = touched
                    .or(LaneSet::of(self.touch(AllLanes, rays, ray, fan.radius_rad, ray.scalar(simd, limit_m)).0));
            }
            candidates = candidates.and(touched);
        }
        for triangle in candidates {
            let (touches, sides) = self.touch(triangle, rays, AllLanes, fan.radius_rad, limit_m.load(simd));
            if !touches.any_true() {
                continue;
            }
            let (mut near_edges, mut near_count) = ([([sides[0]; 3], 0.0); 3], 0);
            for (edge, side) in self.edges.iter().zip(sides) {
                if (touches & side.simd_lt(edge.fan_margin.0[triangle])).any_true() {
                    let left = edge.side::<S, true>(simd, triangle, &across[0], AllLanes);
                    let up = edge.side::<S, true>(simd, triangle, &across[1], AllLanes);
                    near_edges[near_count] = ([side, left, up], edge.ray_floor.0[triangle]);
                    near_count += 1;
                }
            }
            let [depth_m, cos_of_axis] = self.approach::<S, true>(simd, triangle, rays, AllLanes);
            let inward = triangle.vector(simd, &self.inward);
            let cosines =
                [cos_of_axis, inward.dot(across[0].direction.load(simd)), inward.dot(across[1].direction.load(simd))];
            let (surface, mut farthest_m) =
                (Surface::new(placement, leaf.materials.0[triangle]), f32x16::splat(simd, 0.0));
            for (hits, mix) in hits.iter_mut().zip(&fan.mixes) {
                let cos_incidence = mixed(&cosines, mix);
                let range_m = depth_m / cos_incidence;
                let mut hit =
                    touches & cos_incidence.simd_gt(MIN_COS_INCIDENCE) & range_m.simd_lt(hits.range_m.load(simd));
                for (sides, floor) in &near_edges[..near_count] {
                    hit &= mixed(sides, mix).simd_ge(*floor);
                }
                hits.record((hit, range_m, cos_incidence), surface);
                farthest_m = farthest_m.max(hits.range_m.load(simd));
            }
            *limit_m = farthest_m.into();
        }
    }
}

#[inline(always)]
fn mixed<S: Simd>([axis, left, up]: &[f32x16<S>; 3], mix: &[f32; 3]) -> f32x16<S> {
    *axis * mix[0] + *left * mix[1] + *up * mix[2]
}
