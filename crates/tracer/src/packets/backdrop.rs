//! Lets rays pass through guessed terrain to the objects behind it.

use fearless_simd::{Simd, prelude::*};
use fearless_simd_macros::simd;
use osiray_simd::lanes::LaneSet;

use super::{PacketQuery, PacketTracer};
use crate::{SurfaceId, Vec3};

/// The ground line that was found for one hit serves others on the same body that are this near, seen from above.
const REUSE_M: f64 = 0.5;

impl PacketTracer {
    /// Takes back the hits on the backdrop of each beam that would otherwise meet an object above the ground. That
    /// goes for all its sub-rays, since the nearer echo of the others would drown the object's.
    #[simd]
    pub(super) fn uncover_objects<S: Simd>(&mut self, simd: S, query: &PacketQuery) {
        let PacketQuery { scene, sensor, .. } = *query;
        // A body, and the last point that was found of its ground line.
        let mut known = None::<(usize, Vec3)>;
        let mut is_above_ground = |body: usize, point_m: Vec3| {
            known.take_if(|(of, line_m)| *of != body || (*line_m - point_m).xy().norm() > REUSE_M);
            let (_, line_m) =
                known.get_or_insert_with(|| (body, point_m.xy().push(scene.ground_line_m(body, point_m))));
            point_m.z >= line_m.z
        };
        let count = query.rays_per_beam();
        let packets = self.found.hits.chunks_mut(count).zip(self.behind_backdrop.chunks(count));
        for ((all_hits, all_behind), rays) in packets.zip(&self.rays) {
            let mut passing = LaneSet::default();
            for (hits, behind) in all_hits.iter().zip(all_behind) {
                let surfaces = behind.surface.load(simd);
                let is_hidden = surfaces.simd_ne(hits.surface.load(simd)) & surfaces.simd_ne(SurfaceId::NONE.0);
                for lane in LaneSet::of(is_hidden).without(passing) {
                    let body = SurfaceId(behind.surface.0[lane]).body();
                    // The axis of a beam and the middle of its block are near enough to each of its rays.
                    let direction = Vec3::from(rays.direction.get(lane).map(f64::from));
                    let point_m = sensor.position_m + sensor.to_world * (direction * f64::from(behind.range_m.0[lane]));
                    if body < scene.first_ground && is_above_ground(body, point_m) {
                        passing.0 |= 1 << lane;
                    }
                }
            }
            for lane in passing {
                for (hits, behind) in all_hits.iter_mut().zip(all_behind) {
                    hits.range_m.0[lane] = behind.range_m.0[lane];
                    hits.cos_incidence.0[lane] = behind.cos_incidence.0[lane];
                    hits.surface.0[lane] = behind.surface.0[lane];
                    hits.triangle.0[lane] = behind.triangle.0[lane];
                }
            }
        }
    }
}
