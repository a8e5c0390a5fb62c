//! Measures one block of beams: from its hits to its points.

use fearless_simd::{Simd, f32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;
use osiray_config::{LidarConfig, Surfaces};
use osiray_simd::lanes::{LaneSet, Lanes, Lanes3, Vectors, opaque};
use osiray_simd::maths::{atan2, quantised};
use osiray_tracer::{Block, HitPacket, Rays, Scene, SensorMotion, SurfaceId, Transform};

use super::doppler::RelativeVelocity;
use super::echo::{BLOCKED_M, Echo, NO_HIT_M, SubRayReturn, take_nearest};
use super::measured::MeasuredTables;
use super::packet_cloud::{BlockPoints, DetailPacket, PacketCloud, PointPacket};
use super::paths::{FirstHits, PathTracer};
use super::receiver::ReturnSelector;
use super::reflectance::{ReflectanceCache, ReflectanceModel};
use super::spray::Spray;
use super::surfaces::SurfaceStore;
use super::texture::Textures;
use super::view::{BlockView, LidarScan};
use crate::body_cache::BodyCache;

/// Labels of random numbers. Those of a beam's echoes follow from the last.
pub const AIM: u64 = 0;
const CLUTTER: u64 = 1;
const FIRST_ECHO: u64 = 2;
/// These are far from those of any echo. Those of a beam's points follow from the last.
const SPRAY: u64 = 1 << 16;
const FIRST_READING: u64 = SPRAY + 1;

/// What the beams of one block have hit.
pub struct CastBlock<'a> {
    pub block: &'a Block,
    pub sensor: &'a SensorMotion,
    /// For each packet: where its beams really point.
    pub directions: &'a [Lanes3],
    /// For each packet and, within it, each sub-ray.
    pub hits: &'a [HitPacket],
}

/// One thread's working memory for measuring.
pub struct BlockMeter {
    reflectance: ReflectanceModel,
    paths: PathTracer,
    spray: Spray,
    /// Of one packet: for each sub-ray, and then for second paths and spray.
    returns: Vec<SubRayReturn>,
    velocities: BodyCache<RelativeVelocity>,
}

impl BlockMeter {
    pub fn new(config: &LidarConfig) -> Self {
        let (surfaces, measured) = (SurfaceStore::new(config), MeasuredTables::new(config.wavelength_nm));
        Self {
            reflectance: ReflectanceModel { surfaces, measured },
            paths: PathTracer::default(),
            spray: Spray::default(),
            returns: Vec::new(),
            velocities: BodyCache::default(),
        }
    }

    #[simd]
    pub fn measure<S: Simd>(&mut self, simd: S, scan: &LidarScan, cast: &CastBlock, out: BlockPoints) {
        let LidarScan { scene, receiver, format, packet_tree, footprint, random, .. } = *scan;
        let CastBlock { block, sensor, directions, hits } = *cast;
        let mut selector = ReturnSelector::new(simd, receiver.config.returns);
        let mut cache = ReflectanceCache::new(simd);
        let to_scan_end = scan.deskew.then(|| sensor.to_frame(&scene.sensor_at(0.0).pose));
        let view = BlockView { scan, sensor, textures: Textures::new(scene, sensor, scan.water) };
        let LidarConfig { surfaces, paths, .. } = receiver.config;
        let is_plain = surfaces == Surfaces::Plain && paths.depth == 0 && scan.water.is_none();
        self.velocities.restart(scene.bodies.len() + PacketCloud::FIRST_BODY as usize);
        self.reflectance.surfaces.start_block(receiver.extinction_per_m());
        self.paths.start_block(scene);
        self.spray.gather(scene, block, sensor, receiver.wetness());

        for ((index, packet), hits) in block.packets.clone().enumerate().zip(hits.chunks(footprint.weights.len())) {
            // Find what each sub-ray brings back, and what textures, second paths and spray make of that.
            let beam_ids = scan.beam_ids[packet].load(simd);
            self.weigh_sub_rays(&view, hits, &mut cache);
            if !is_plain {
                let rays = sensor.rays(simd, packet_tree, packet, &directions[index]);
                self.interact(&view, &hits[0], rays, &packet_tree.delays_s[packet]);
                if !self.spray.is_empty() {
                    self.spray.add(rays, self.nearest_m(simd), beam_ids, random.branch(SPRAY), &mut self.returns);
                }
            }

            // Merge those returns into echoes, detect them, and keep the ones that the return mode asks for.
            self.collect_echoes(scan, beam_ids, &mut selector);

            // Read a point from each of them.
            let nominal = &packet_tree.directions[packet];
            let rays = sensor.rays(simd, packet_tree, packet, nominal);
            for (number, echo) in selector.echoes[..format.echoes].iter_mut().enumerate() {
                let (slot, label) = (index * format.echoes + number, FIRST_READING + number as u64);
                let points = &mut out.points[slot];
                if !format.is_organised && !echo.exists().any_true() {
                    points.source = u32x16::splat(simd, PacketCloud::MISSING).into();
                    continue;
                }
                receiver.distort(echo, scan.channel_errors.get(packet), beam_ids, random.branch(label));
                if let Some(origin_m) = packet_tree.origins_m.get(packet) {
                    // Ranges are reported from the sensor's origin, and it is there that their limits hold.
                    let point_m = origin_m.load(simd) + nominal.load(simd) * receiver.rounded(echo.range_m);
                    echo.keep(receiver.is_within_limits(point_m.length()));
                }
                receiver.read(echo, points);
                self.attribute(scene, sensor, echo, rays.direction, packet_tree.delays_s[packet].load(simd), points);
                if let Some(details) = out.details.get_mut(slot) {
                    receiver.read_details(echo, format.has_pulses, details);
                    if format.has_own_angles {
                        place(scan, packet, echo, rays, to_scan_end.as_ref(), points, details);
                    }
                }
            }
        }
    }

    /// Gives each sub-ray of one packet its range and its share of the reflectivity.
    #[inline(always)]
    fn weigh_sub_rays<S: Simd>(&mut self, view: &BlockView, hits: &[HitPacket], cache: &mut ReflectanceCache<S>) {
        let (simd, LidarScan { scene, footprint, .. }) = (cache.simd(), view.scan);
        self.returns.resize(hits.len(), SubRayReturn::default());
        for ((hits, found), &weight) in hits.iter().zip(&mut self.returns).zip(&footprint.weights) {
            let reflectivity = self.reflectance.reflectivity(cache, scene, view.sensor, hits);
            let surface = hits.surface.load(simd);
            let mut range_m =
                surface.simd_ne(SurfaceId::NONE.0).select(hits.range_m.load(simd), f32x16::splat(simd, NO_HIT_M));
            if scene.shadow_bodies > 0 {
                let is_blocked = surface.simd_lt(SurfaceId::new(scene.shadow_bodies, 0).0);
                range_m = is_blocked.select(f32x16::splat(simd, BLOCKED_M), range_m);
            }
            *found = SubRayReturn {
                range_m: range_m.into(),
                power: (reflectivity * weight).into(),
                cos_incidence: hits.cos_incidence.load(simd).into(),
                surface: surface.into(),
            };
        }
    }

    /// Applies the texture at each beam's `axis` to its sub-rays on that surface, and follows the beam on.
    #[inline(always)]
    fn interact<S: Simd>(&mut self, view: &BlockView, axis: &HitPacket, rays: Rays<S>, delays_s: &Lanes) {
        let (simd, LidarScan { receiver, footprint, .. }) = (rays.direction.x.simd, view.scan);
        let (range_m, zero) = (self.returns[0].range_m.load(simd), f32x16::splat(simd, 0.0));
        let is_hit = range_m.simd_gt(0.0) & range_m.simd_lt(NO_HIT_M);
        if !is_hit.any_true() {
            return;
        }
        let points_m = rays.origin_m + rays.direction * axis.range_m.load(simd);
        let (store, can_pass) = (&mut self.reflectance.surfaces, receiver.config.paths.depth > 0);
        let Some(interaction) = view.textures.interact(store, axis, points_m, delays_s.load(simd), can_pass) else {
            return;
        };
        let (mut share, mut reflectivity) = (zero, zero);
        for (found, &weight) in self.returns.iter_mut().zip(&footprint.weights) {
            let is_same = found.surface.load(simd).simd_eq(axis.surface.load(simd)) & is_hit;
            let (plain, weight) = (opaque(&found.power).load(simd), is_same.select(zero + weight, zero));
            let power = is_same.select(plain * interaction.gain + interaction.glint * weight, plain);
            found.power = power.into();
            found.range_m = (found.range_m.load(simd) + is_same.select(interaction.depth_m, zero)).into();
            share += weight;
            reflectivity += is_same.select(power, zero);
        }
        if can_pass {
            let first = FirstHits { rays, delays_s, hits: axis, interaction, share, reflectivity };
            self.paths.follow(view, &mut self.reflectance, &first, &mut self.returns);
        }
    }

    #[inline(always)]
    fn nearest_m<S: Simd>(&self, simd: S) -> f32x16<S> {
        let mut nearest_m = f32x16::splat(simd, NO_HIT_M);
        for found in &self.returns {
            nearest_m = nearest_m.min(found.range_m.load(simd));
        }
        nearest_m
    }

    /// Offers the echoes of one packet that are detected to `selector`, from near to far.
    #[inline(always)]
    fn collect_echoes<S: Simd>(&mut self, scan: &LidarScan, beam_ids: u32x16<S>, selector: &mut ReturnSelector<S>) {
        let (simd, LidarScan { receiver, footprint, random, .. }) = (beam_ids.simd, scan);
        let mut nearest_m = self.nearest_m(simd);
        selector.clear(simd);
        if let Some(clutter) = receiver.clutter(beam_ids, random.branch(CLUTTER), nearest_m) {
            selector.offer(&clutter);
        }
        let mut label = FIRST_ECHO;
        while nearest_m.simd_lt(NO_HIT_M).any_true() {
            let mut echo = match &mut self.returns[..] {
                [only] => Echo {
                    surface: only.surface.load(simd),
                    range_m: std::mem::replace(&mut nearest_m, f32x16::splat(simd, NO_HIT_M)),
                    reflectivity: only.power.load(simd),
                    ..Echo::none(simd)
                },
                returns => {
                    let separation_m = receiver.config.echo_separation_m as f32;
                    take_nearest(&mut nearest_m, returns, separation_m, 2.0 * footprint.tan_radius())
                }
            };
            receiver.detect(&mut echo, beam_ids, random.branch(label));
            selector.offer(&echo);
            label += 1;
        }
    }

    /// Writes what each echo came from, and how fast that comes nearer along `direction`.
    #[inline(always)]
    fn attribute<S: Simd>(
        &mut self,
        scene: &Scene,
        sensor: &SensorMotion,
        echo: &Echo<S>,
        direction: Vectors<S>,
        delay_s: f32x16<S>,
        points: &mut PointPacket,
    ) {
        let simd = delay_s.simd;
        let mut sources = u32x16::splat(simd, PacketCloud::MISSING);
        let mut radial_m_s = f32x16::splat(simd, 0.0);
        for (surface, lanes) in LaneSet::of(echo.exists()).distinct(echo.surface) {
            if let Some(velocities_m_s) = self.paths.ghost_velocities::<S>(surface) {
                sources = lanes.select(u32x16::splat(simd, PacketCloud::GHOST), sources);
                radial_m_s = lanes.select(velocities_m_s.load(simd), radial_m_s);
                continue;
            }
            let index = SurfaceId(surface).body();
            let body = scene.bodies.get(index);
            let source = body.map_or(PacketCloud::CLUTTER, |_| PacketCloud::FIRST_BODY + index as u32);
            let velocity = self.velocities.get_or_insert_with(source as usize, || {
                // Clutter is in still air.
                RelativeVelocity::new(
                    sensor,
                    &body.map_or_else(Default::default, |body| sensor.body_at_ends(scene, body)),
                )
            });
            sources = lanes.select(u32x16::splat(simd, source), sources);
            radial_m_s = lanes.select(velocity.along(direction, delay_s), radial_m_s);
        }
        points.source = sources.into();
        points.radial_velocity_m_s = radial_m_s.into();
    }
}

/// Gives each point the range and angles at which the sensor's origin sees it: now, or at the end of the scan.
#[inline(always)]
fn place<S: Simd>(
    scan: &LidarScan,
    packet: usize,
    echo: &Echo<S>,
    rays: Rays<S>,
    to_scan_end: Option<&Transform>,
    points: &mut PointPacket,
    details: &mut DetailPacket,
) {
    let simd = echo.range_m.simd;
    let range_m = points.range_m.load(simd);
    let nominal = scan.packet_tree.directions[packet].load(simd);
    let step_m = scan.receiver.config.quantisation.position_m as f32;
    let displaced_m = match (to_scan_end, scan.packet_tree.origins_m.get(packet)) {
        (Some(to_scan_end), _) => Some(to_scan_end.apply(rays.origin_m + rays.direction * range_m)),
        (None, Some(origin_m)) => Some(origin_m.load(simd) + nominal * range_m),
        (None, None) if step_m > 0.0 => Some(nominal * range_m),
        (None, None) => None,
    };
    let mut seen = nominal;
    if let Some(Vectors { x, y, z }) = displaced_m {
        let point_m = Vectors { x: quantised(x, step_m), y: quantised(y, step_m), z: quantised(z, step_m) };
        points.range_m = echo.or_zero(point_m.length());
        seen = Vectors::select(echo.exists(), point_m, nominal);
    }
    let step_rad = scan.receiver.config.quantisation.azimuth_deg.to_radians() as f32;
    details.azimuth_rad = quantised(atan2(seen.y, seen.x), step_rad).into();
    details.elevation_rad = atan2(seen.z, (seen.x * seen.x + seen.y * seen.y).sqrt()).into();
}
