//! Second paths: what a beam meets behind a pane or a gap, and in a mirror.
//!
//! Only a beam's axis goes on, with the power of all its sub-rays that hit the same surface. Light comes back the way it
//! went, so the sensor reports the whole length of a path along the beam. If the path was mirrored, that is a *ghost*.

use fearless_simd::{Simd, f32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;
use osiray_simd::lanes::{LaneSet, Lanes, Lanes3, Vectors};
use osiray_tracer::{HitPacket, Mesh, RayBundle, RayTracer, Rays, Scene, SurfaceId};

use super::doppler::VelocityField;
use super::echo::{Echo, NO_HIT_M, SubRayReturn};
use super::reflectance::{ReflectanceCache, ReflectanceModel};
use super::texture::Interaction;
use super::view::BlockView;
use crate::body_cache::BodyCache;

/// A ray leaves a surface by this much, which is well above the error of a hit.
const CLEARANCE_M: f32 = 0.002;

/// The beams of one packet at the end of a straight stretch of their paths, in the block's coordinates.
#[derive(Clone, Copy, Default)]
struct Leg {
    hits: HitPacket,
    points_m: Lanes3,
    directions: Lanes3,
    /// From the sensor to the hits.
    path_m: Lanes,
    /// `None` until the paths are mirrored. Then it is how fast they would shorten if their hits stood still.
    closing_m_s: Option<Lanes>,
    /// How many surfaces lie before the hits.
    depth: u32,
}

/// A way on from the hits of a leg, which is still to be taken.
struct Branch {
    leg: usize,
    is_mirrored: bool,
    /// The share of an echo from there that would reach the sensor.
    share: Lanes,
}

/// The beams of one packet at their first hits.
pub struct FirstHits<'a, S: Simd> {
    pub rays: Rays<S>,
    pub delays_s: &'a Lanes,
    pub hits: &'a HitPacket,
    pub interaction: Interaction<S>,
    /// The share of each beam that is on the surface which its axis hits.
    pub share: f32x16<S>,
    /// What that surface sends back.
    pub reflectivity: f32x16<S>,
}

/// One thread's working memory for second paths.
#[derive(Default)]
pub struct PathTracer {
    tracer: RayTracer,
    /// The first is the way to the first hits.
    legs: Vec<Leg>,
    branches: Vec<Branch>,
    /// For each mirrored leg of the latest packet.
    ghost_velocities_m_s: Vec<Lanes>,
    velocities: BodyCache<VelocityField>,
}

impl PathTracer {
    pub fn start_block(&mut self, scene: &Scene) {
        self.tracer.start_block();
        self.velocities.restart(scene.bodies.len() + 1);
    }

    /// The radial velocities of the ghosts that an echo's surface stands for, if it does.
    #[inline(always)]
    pub fn ghost_velocities<S: Simd>(&self, surface: u32) -> Option<&Lanes> {
        self.ghost_velocities_m_s.get(Echo::<S>::FIRST_GHOST.checked_sub(surface)? as usize)
    }

    /// Follows the beams of a packet on as far as they could give a point, and adds what comes back to `returns`.
    #[inline(always)]
    pub fn follow<S: Simd>(
        &mut self,
        view: &BlockView,
        reflectance: &mut ReflectanceModel,
        first: &FirstHits<S>,
        returns: &mut Vec<SubRayReturn>,
    ) {
        let (receiver, Interaction { passed, mirrored, .. }) = (view.scan.receiver, first.interaction);
        let most = first.share * passed.max(mirrored) * receiver.config.paths.brightest_target as f32;
        if most.simd_gt(receiver.to_beat(first.reflectivity)).any_true() {
            self.follow_branches(most.simd, view, reflectance, first, returns);
        }
    }

    #[simd]
    fn follow_branches<S: Simd>(
        &mut self,
        simd: S,
        view: &BlockView,
        reflectance: &mut ReflectanceModel,
        first: &FirstHits<S>,
        returns: &mut Vec<SubRayReturn>,
    ) {
        let (BlockView { scan, sensor, textures }, zero) = (view, f32x16::splat(simd, 0.0));
        let (receiver, range_m) = (scan.receiver, first.hits.range_m.load(simd));
        self.legs.clear();
        self.ghost_velocities_m_s.clear();
        self.legs.push(Leg {
            hits: *first.hits,
            points_m: (first.rays.origin_m + first.rays.direction * range_m).into(),
            directions: first.rays.direction.into(),
            path_m: range_m.into(),
            ..Leg::default()
        });
        self.add_branches(first.share, &first.interaction);
        // The power of each beam's strongest echo so far, taken as reflectivity over range squared.
        let mut strongest = first.reflectivity / (range_m * range_m).max(1e-6);

        while let Some(branch) = self.branches.pop() {
            let (share, start_m) = (branch.share.load(simd), self.legs[branch.leg].path_m.load(simd));
            let most = share * receiver.config.paths.brightest_target as f32;
            let mut reach_m = (most / receiver.to_beat(strongest).max(1e-20)).sqrt();
            if reach_m.simd_gt(start_m).any_true() {
                reach_m = reach_m.min(receiver.reach_m(most));
            }
            let Some(leg) = self.cast(simd, view, &branch, reach_m, first.delays_s) else { continue };

            // Weigh its hits.
            let (points_m, can_pass) = (leg.points_m.load(simd), leg.depth < receiver.config.paths.depth);
            let delay_s = first.delays_s.load(simd);
            let Some(interaction) =
                textures.interact(&mut reflectance.surfaces, &leg.hits, points_m, delay_s, can_pass)
            else {
                continue;
            };
            let (mut surface, path_m) = (leg.hits.surface.load(simd), leg.path_m.load(simd));
            let is_hit = surface.simd_ne(SurfaceId::NONE.0);
            let plain = reflectance.reflectivity(&mut ReflectanceCache::new(simd), scan.scene, sensor, &leg.hits);
            let power = is_hit.select(share * (plain * interaction.gain + interaction.glint), zero);
            strongest = strongest.max(is_hit.select(power / (path_m * path_m).max(1e-6), zero));
            if let Some(closing_m_s) = leg.closing_m_s {
                let receding_m_s =
                    self.velocities_m_s(view, &leg, LaneSet::of(is_hit), simd).dot(leg.directions.load(simd));
                surface = u32x16::splat(simd, Echo::<S>::FIRST_GHOST - self.ghost_velocities_m_s.len() as u32);
                self.ghost_velocities_m_s.push((closing_m_s.load(simd) - receding_m_s).into());
            }
            let range_m = is_hit.select(path_m + interaction.depth_m, zero + NO_HIT_M);
            returns.push(SubRayReturn::unslanted(range_m, power, surface));
            if can_pass {
                // A window seen from within mirrors nothing but the dark interior.
                let is_inside = leg.hits.triangle.load(simd).simd_ge(Mesh::FIRST_INNER);
                let interaction = Interaction { mirrored: is_inside.select(zero, interaction.mirrored), ..interaction };
                self.legs.push(leg);
                self.add_branches(is_hit.select(share, zero), &interaction);
            }
        }
    }

    /// For the last leg. The way through is taken first, since its echo often makes the mirror's needless.
    #[inline(always)]
    fn add_branches<S: Simd>(&mut self, share: f32x16<S>, interaction: &Interaction<S>) {
        for (is_mirrored, onward) in [(true, share * interaction.mirrored), (false, share * interaction.passed)] {
            if onward.simd_gt(0.0).any_true() {
                self.branches.push(Branch { leg: self.legs.len() - 1, is_mirrored, share: onward.into() });
            }
        }
    }

    /// The leg on which the paths that are shorter than `reach_m` take a branch. The host's shadow ends them unseen.
    ///
    /// A path shortens at the sum, over its legs, of the start's velocity less the end's along the leg. By Fermat's
    /// principle a point of reflection that slides along the mirror changes nothing, so the mirror's own velocity counts
    /// there. A pane adds nothing, as the direction stays.
    #[inline(always)]
    fn cast<S: Simd>(
        &mut self,
        simd: S,
        view: &BlockView,
        branch: &Branch,
        reach_m: f32x16<S>,
        delays_s: &Lanes,
    ) -> Option<Leg> {
        let start_m = self.legs[branch.leg].path_m.load(simd);
        let rays = LaneSet::of(reach_m.simd_gt(start_m));
        if rays.is_empty() {
            return None;
        }
        let (BlockView { scan, sensor, .. }, mut leg) = (view, self.legs[branch.leg]);
        let (scene, origins_m, mut direction) = (scan.scene, leg.points_m.load(simd), leg.directions.load(simd));
        let entered = (!branch.is_mirrored).then_some(leg.hits.surface);
        if branch.is_mirrored {
            let normal = self.tracer.normals(simd, (scene, sensor), &leg.hits, rays, delays_s);
            let turn = normal * (normal.dot(direction) * -2.0);
            let before_m_s = match leg.closing_m_s {
                Some(closing_m_s) => closing_m_s.load(simd),
                None => {
                    let of_sensor = || VelocityField::new(sensor, &scene.sensor_at(sensor.middle_s()));
                    self.velocities.get_or_insert_with(scene.bodies.len(), of_sensor).at(origins_m).dot(direction)
                }
            };
            leg.closing_m_s = Some((before_m_s + self.velocities_m_s(view, &leg, rays, simd).dot(turn)).into());
            direction = direction + turn;
        }
        // What stands behind a pane is really there, so it is searched for however bright it would have to be.
        let limit_m = if leg.closing_m_s.is_some() { reach_m } else { f32x16::splat(simd, scan.receiver.max_range_m) };
        let bundle = RayBundle {
            origins_m: leg.points_m,
            directions: direction.into(),
            delays_s: *delays_s,
            min_range_m: (f32x16::splat(simd, CLEARANCE_M) / leg.hits.cos_incidence.load(simd).max(0.01)).into(),
            max_range_m: (limit_m - start_m).into(),
            active: rays,
        };
        self.tracer.cast_bundle(scan.level, scan.scene_bvh(), sensor, &bundle, entered.as_ref(), &mut leg.hits);
        let (surfaces, range_m) = (leg.hits.surface.load(simd), leg.hits.range_m.load(simd));
        let is_blocked = surfaces.simd_lt(SurfaceId::new(scene.shadow_bodies, 0).0);
        leg.hits.surface = is_blocked.select(u32x16::splat(simd, SurfaceId::NONE.0), surfaces).into();
        leg.points_m = (origins_m + direction * range_m).into();
        (leg.directions, leg.path_m, leg.depth) = (bundle.directions, (start_m + range_m).into(), leg.depth + 1);
        Some(leg)
    }

    /// Of the surfaces that some `rays` of a leg have hit.
    #[inline(always)]
    fn velocities_m_s<S: Simd>(&mut self, view: &BlockView, leg: &Leg, rays: LaneSet, simd: S) -> Vectors<S> {
        let (scene, sensor, mut found_m_s) = (view.scan.scene, view.sensor, Vectors::splat(simd, [0.0; 3]));
        for (body, lanes) in rays.distinct(SurfaceId::bodies(leg.hits.surface.load(simd))) {
            let field = || VelocityField::new(sensor, &scene.body_at(&scene.bodies[body as usize], sensor.middle_s()));
            let of_body_m_s = self.velocities.get_or_insert_with(body as usize, field).at(leg.points_m.load(simd));
            found_m_s = Vectors::select(lanes, of_body_m_s, found_m_s);
        }
        found_m_s
    }
}
