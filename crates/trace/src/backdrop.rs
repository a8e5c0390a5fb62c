//! Lets rays pass through guessed terrain to the objects behind it.

use fearless_simd::{Simd, prelude::*};
use fearless_simd_macros::simd;

use super::{Surface, Tracer};
use crate::{Scene, Vec3};
use osiray_simd::lanes::LaneSet;

/// The ground line that was found for one hit serves others on the same body that are this near, seen from above.
const REUSE_M: f64 = 0.5;

impl Tracer {
    /// Takes back the hits on the backdrop of each beam that would otherwise meet an object above the ground. That
    /// goes for all its sub-rays, since the nearer echo of the others would drown the object's.
    #[simd]
    pub(super) fn uncover_objects<S: Simd>(&mut self, simd: S, scene: &Scene, sub_rays: usize) {
        let Self { hits, unhidden, rays, placements, viewpoint, .. } = self;
        // A body, and the last point that was found of its ground line.
        let mut known = None::<(usize, Vec3)>;
        let mut is_above_ground = |body: usize, point_m: Vec3| {
            known.take_if(|(of, line_m)| *of != body || (*line_m - point_m).xy().norm() > REUSE_M);
            let (_, line_m) =
                known.get_or_insert_with(|| (body, point_m.xy().push(scene.ground_line_m(body, point_m))));
            point_m.z >= line_m.z
        };
        for ((hits, unhidden), rays) in hits.chunks_mut(sub_rays).zip(unhidden.chunks(sub_rays)).zip(&*rays) {
            let mut passing = LaneSet::default();
            for (hits, behind) in hits.iter().zip(unhidden) {
                let surfaces = behind.surface.load(simd);
                let is_hidden = surfaces.simd_ne(hits.surface.load(simd)) & surfaces.simd_ne(Surface::NONE.0);
                for lane in LaneSet::of(is_hidden).without(passing) {
                    let body = placements[Surface(behind.surface.0[lane]).placement()].body;
                    // The axis of a beam and the middle of its block are near enough to each of its rays.
                    let local_m =
                        Vec3::from(rays.direction.get(lane).map(f64::from)) * f64::from(behind.range_m.0[lane]);
                    if body < scene.first_ground
                        && is_above_ground(body, viewpoint.position_m + viewpoint.to_world * local_m)
                    {
                        passing.0 |= 1 << lane;
                    }
                }
            }
            for lane in passing {
                for (hits, behind) in hits.iter_mut().zip(unhidden) {
                    hits.range_m.0[lane] = behind.range_m.0[lane];
                    hits.cos_incidence.0[lane] = behind.cos_incidence.0[lane];
                    hits.surface.0[lane] = behind.surface.0[lane];
                }
            }
        }
    }
}
