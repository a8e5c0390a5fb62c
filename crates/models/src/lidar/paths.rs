//! Second paths: what a beam meets behind a pane or a gap, and in a mirror.
//!
//! Only a beam's axis goes on, with the power of all its sub-rays that hit the same surface. Light comes back the way it
//! went, so the sensor reports the whole length of a path along the beam. If the path was mirrored, that is a *ghost*.

use fearless_simd::{Simd, f32x16, prelude::*, u32x16};
use osiray_config::Paths;
use osiray_simd::lanes::{LANES, LaneSet, Lanes, Lanes3};
use osiray_tracer::{Hit, HitPacket, Ray, RayTracer, Rays, SensorMotion, SurfaceId, Vec3};

use super::block::{BlockView, LidarScan};
use super::echo::{Echo, NO_HIT_M, SubRayReturn};
use super::reflectance::{ReflectanceCache, ReflectanceModel};
use super::texture::Interaction;

/// A ray leaves a surface by this much, which is well above the error of a hit.
const CLEARANCE_M: f32 = 0.002;

/// One beam on one straight stretch of its path.
#[derive(Debug, Clone, Copy, Default)]
struct Segment {
    /// In the world.
    origin_m: Vec3,
    direction: Vec3,
    /// The length of the path before it.
    start_m: f32,
    /// For a ghost: how fast the path would shorten if what it ends on stood still.
    closing_m_s: Option<f64>,
}

/// The segments of a packet's beams that have passed and been mirrored in the same order.
#[derive(Default)]
struct Leg {
    segments: [Segment; LANES],
    /// Ranges count from the segments' origins.
    hits: HitPacket,
    /// These two are of the hits: in the block's coordinates, and from the sensor.
    points_m: Lanes3,
    path_m: Lanes,
    /// The share of the hits' echoes that reaches the sensor.
    share: Lanes,
    /// These two are of ghosts.
    ghosts: LaneSet,
    radial_velocity_m_s: Lanes,
    depth: u32,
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
    /// The first stands for the way to the first hits. Only `count` are in use.
    legs: Vec<Leg>,
    count: usize,
}

impl PathTracer {
    /// The radial velocities of the ghosts that an echo's surface stands for, if it does.
    #[inline(always)]
    pub fn ghost_velocities<S: Simd>(&self, surface: u32) -> Option<&Lanes> {
        let leg = self.legs.get(Echo::<S>::FIRST_GHOST.checked_sub(surface)? as usize);
        leg.map(|leg| &leg.radial_velocity_m_s)
    }

    /// Follows the beams of a packet on, and adds what comes back to `returns`.
    #[inline(always)]
    pub fn follow<S: Simd>(
        &mut self,
        view: &BlockView,
        reflectance: &mut ReflectanceModel,
        first: FirstHits<S>,
        returns: &mut Vec<SubRayReturn>,
    ) {
        let (simd, BlockView { scan, sensor, textures }) = (first.share.simd, view);
        let Paths { depth, brightest_target } = scan.receiver.config.paths;
        let (mut interaction, mut share, mut path_m) = (first.interaction, first.share, first.hits.range_m.load(simd));
        let (mut strongest, mut leg) = (first.reflectivity, 0);
        let brightest = share * brightest_target as f32;
        if !(interaction.passed.max(interaction.mirrored) * brightest)
            .simd_gt(scan.receiver.to_beat(strongest))
            .any_true()
        {
            return;
        }
        self.count = 1;
        self.reserve();
        (self.legs[0].hits, self.legs[0].depth) = (*first.hits, 0);
        let [origins_m, directions] = [first.rays.origin_m, first.rays.direction].map(Lanes3::from);
        loop {
            // Send on the beams that could still give a point.
            if self.legs[leg].depth < depth {
                let least =
                    scan.receiver.faintest(path_m).max(scan.receiver.to_beat(strongest)) / brightest_target as f32;
                for (is_mirrored, onward) in [(false, share * interaction.passed), (true, share * interaction.mirrored)]
                {
                    let lanes = LaneSet::of(onward.simd_gt(least));
                    if leg == 0 {
                        lanes.for_each(|lane| self.start(sensor, lane, origins_m.get(lane), directions.get(lane)));
                    }
                    if !lanes.is_empty() {
                        self.branch(scan, sensor, first.delays_s, leg, lanes, is_mirrored, onward.into());
                    }
                }
            }

            // Weigh the hits of the next leg.
            leg += 1;
            let Some(Leg { hits, points_m, ghosts, depth: reached, .. }) = self.legs[..self.count].get(leg) else {
                return;
            };
            let (points_m, delay_s) = (points_m.load(simd), first.delays_s.load(simd));
            let found = textures.interact(&mut reflectance.surfaces, hits, points_m, delay_s, *reached < depth);
            interaction = found.expect("a leg is only kept if it has a hit");
            let mut surface = hits.surface.load(simd);
            let is_hit = surface.simd_ne(SurfaceId::NONE.0);
            share = is_hit.select(self.legs[leg].share.load(simd), f32x16::splat(simd, 0.0));
            path_m = self.legs[leg].path_m.load(simd);
            let plain = reflectance.reflectivity(&mut ReflectanceCache::new(simd), scan.scene, sensor, hits);
            let power = is_hit.select(share * (plain * interaction.gain + interaction.glint), share);
            for lane in *ghosts {
                surface[lane] = Echo::<S>::FIRST_GHOST - leg as u32;
            }
            // A farther echo needs more reflectivity to be as strong, by the square of the range or more.
            let nearness = first.hits.range_m.load(simd) / path_m.max(1e-3);
            strongest = strongest.max(is_hit.select(power * nearness * nearness * (nearness * nearness), share));
            let range_m = is_hit.select(path_m + interaction.depth_m, f32x16::splat(simd, NO_HIT_M));
            returns.push(SubRayReturn::unslanted(range_m, power, is_hit.select(surface, u32x16::splat(simd, 0))));
        }
    }

    fn reserve(&mut self) {
        if self.legs.len() <= self.count {
            self.legs.push(Leg::default());
        }
    }

    fn start(&mut self, sensor: &SensorMotion, lane: usize, origin_m: [f32; 3], direction: [f32; 3]) {
        let [origin_m, direction] = [origin_m, direction].map(|it| sensor.to_world * Vec3::from(it.map(f64::from)));
        self.legs[0].segments[lane] =
            Segment { origin_m: sensor.position_m + origin_m, direction, ..Segment::default() };
    }

    /// Adds the leg that some lanes of `parent` go on to, unless all of them miss.
    #[inline(never)]
    #[allow(clippy::too_many_arguments)]
    fn branch(
        &mut self,
        scan: &LidarScan,
        sensor: &SensorMotion,
        delays_s: &Lanes,
        parent: usize,
        lanes: LaneSet,
        is_mirrored: bool,
        share: Lanes,
    ) {
        self.reserve();
        let [parent, leg] = self.legs.get_disjoint_mut([parent, self.count]).expect("a leg follows its parent");
        leg.hits.clear(0.0);
        (leg.share, leg.ghosts, leg.depth) = (share, LaneSet::default(), parent.depth + 1);
        let (scene, mut has_hit) = (scan.scene, false);
        for (lane, from) in lanes.filter_map(|lane| Some((lane, parent.hits.get(lane)?))) {
            let time_s = sensor.middle_s() + f64::from(delays_s.0[lane]);
            let segment = parent.segments[lane].behind(scan, &from, time_s, is_mirrored);
            let ray = Ray {
                origin_m: segment.origin_m,
                direction: segment.direction,
                time_s,
                min_range_m: CLEARANCE_M / from.cos_incidence.max(0.01),
                max_range_m: scan.receiver.max_range_m - segment.start_m,
            };
            let is_inside = from.is_inside() || !is_mirrored;
            let inner = is_inside.then(|| self.tracer.cast_inside(scan.level, scene, from.body(), &ray)).flatten();
            let found = inner.or_else(|| self.tracer.cast(scan.level, scan.scene_bvh(), &ray));
            let Some(hit) = found.filter(|hit| hit.body() >= scene.shadow_bodies) else { continue };

            let point_m = segment.end_m(&hit);
            leg.segments[lane] = segment;
            leg.hits.set(lane, hit);
            leg.points_m.set(lane, sensor.to_world.tr_mul(&(point_m - sensor.position_m)).cast().into());
            leg.path_m.0[lane] = segment.start_m + hit.range_m;
            if let Some(closing_m_s) = segment.closing_m_s {
                let velocity_m_s = scene.body_at(&scene.bodies[hit.body()], time_s).velocity_at(point_m);
                leg.radial_velocity_m_s.0[lane] = (closing_m_s - velocity_m_s.dot(&segment.direction)) as f32;
                leg.ghosts.0 |= 1 << lane;
            }
            has_hit = true;
        }
        self.count += usize::from(has_hit);
    }
}

impl Segment {
    fn end_m(&self, hit: &Hit) -> Vec3 {
        self.origin_m + self.direction * f64::from(hit.range_m)
    }

    /// The segment that follows this one's hit.
    ///
    /// A path shortens at the sum, over its segments, of the start's velocity less the end's along the segment. By
    /// Fermat's principle a point of reflection that slides along the mirror changes nothing, so the mirror's own
    /// velocity counts there. A pane adds nothing, as the direction stays.
    fn behind(&self, LidarScan { scene, .. }: &LidarScan, hit: &Hit, time_s: f64, is_mirrored: bool) -> Self {
        let onward = Self { origin_m: self.end_m(hit), start_m: self.start_m + hit.range_m, ..*self };
        if !is_mirrored {
            return onward;
        }
        let normal = hit.normal(scene, time_s, self.direction);
        let turn = normal * (-2.0 * normal.dot(&self.direction));
        let before_m_s =
            self.closing_m_s.unwrap_or_else(|| scene.sensor_at(time_s).velocity_at(self.origin_m).dot(&self.direction));
        let mirror_m_s = scene.body_at(&scene.bodies[hit.body()], time_s).velocity_at(onward.origin_m);
        Self { direction: self.direction + turn, closing_m_s: Some(before_m_s + mirror_m_s.dot(&turn)), ..onward }
    }
}
