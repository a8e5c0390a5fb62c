//! Lets rays pass through guessed terrain to the objects behind it.

use fearless_simd::{Simd, prelude::*};
use fearless_simd_macros::simd;
use osiray_simd::lanes::{LANES, LaneSet};

use super::{PacketQuery, PacketTracer};
use crate::{HitPacket, SurfaceId, Vec3};

/// The ground line that was found for one hit serves others on the same body that are this near, seen from above.
const REUSE_M: f64 = 0.5;

/// The hits of some packets of a block, as they were when each was first saved.
#[derive(Default)]
pub(super) struct SavedHits {
    /// For each group: which of its packets are saved.
    is_saved: [LaneSet; LANES],
    packets: Vec<u8>,
    /// For each of `packets` and, within it, each sub-ray.
    hits: Vec<HitPacket>,
}

impl SavedHits {
    pub fn clear(&mut self) {
        self.is_saved = Default::default();
        self.packets.clear();
        self.hits.clear();
    }

    pub fn save(&mut self, packets: &[u8], hits: &[HitPacket], rays_per_beam: usize) {
        for &packet in packets {
            let (group, lane) =
                (&mut self.is_saved[usize::from(packet) / LANES], LaneSet::one(usize::from(packet) % LANES));
            if group.and(lane).is_empty() {
                *group = group.or(lane);
                self.packets.push(packet);
                self.hits.extend_from_slice(&hits[usize::from(packet) * rays_per_beam..][..rays_per_beam]);
            }
        }
    }
}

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
        let SavedHits { packets, hits: saved, .. } = &self.behind_backdrop;
        for (packet, all_behind) in packets.iter().map(|&packet| usize::from(packet)).zip(saved.chunks(count)) {
            let (all_hits, rays) = (&mut self.found.hits[packet * count..][..count], &self.rays[packet]);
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
