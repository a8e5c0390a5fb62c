//! Measures one block of beams: from its hits to its points.

use fearless_simd::{Simd, f32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;
use osiray_simd::lanes::{LaneSet, Lanes, Vectors};
use osiray_simd::maths::{atan2, quantised};
use osiray_simd::random::Random;
use osiray_tracer::{Block, HitPacket, PacketTree, Rays, Scene, SensorMotion, SurfaceId, Transform};

use super::doppler::RelativeVelocity;
use super::echo::{BLOCKED_M, Echo, NO_HIT_M, SubRayReturn, take_nearest};
use super::footprint::Footprint;
use super::packet_cloud::{BlockPoints, CloudFormat, DetailPacket, PacketCloud, PointPacket};
use super::receiver::{Receiver, ReturnSelector};
use super::reflectance::{ReflectanceCache, ReflectanceModel};
use crate::body_cache::BodyCache;

/// Labels of random numbers. Those of a beam's echoes follow from the last.
pub const AIM: u64 = 0;
const CLUTTER: u64 = 1;
const FIRST_ECHO: u64 = 2;

/// What all blocks of one scan share.
pub struct LidarScan<'a> {
    pub scene: &'a Scene,
    pub packet_tree: &'a PacketTree,
    /// For each packet.
    pub beam_ids: &'a [Lanes<u32>],
    pub footprint: &'a Footprint,
    pub receiver: &'a Receiver,
    pub format: CloudFormat,
    pub deskew: bool,
    pub random: Random,
}

/// One thread's working memory for measuring.
pub struct BlockMeter {
    reflectance: ReflectanceModel,
    /// For each sub-ray of one packet.
    returns: Vec<SubRayReturn>,
    velocities: BodyCache<RelativeVelocity>,
}

impl BlockMeter {
    pub fn new(reflectance: ReflectanceModel, sub_rays: usize) -> Self {
        Self { reflectance, returns: vec![SubRayReturn::default(); sub_rays], velocities: BodyCache::default() }
    }

    /// `hits` are those of each packet of the block and, within it, of each sub-ray.
    #[simd]
    pub fn measure<S: Simd>(
        &mut self,
        simd: S,
        scan: &LidarScan,
        block: &Block,
        sensor: &SensorMotion,
        hits: &[HitPacket],
        out: BlockPoints,
    ) {
        let LidarScan { scene, receiver, format, packet_tree, .. } = *scan;
        let mut selector = ReturnSelector::new(simd, receiver.config.returns);
        let mut cache = ReflectanceCache::new(simd);
        let to_scan_end = scan.deskew.then(|| sensor.to_sensor_at(scene, 0.0));
        self.velocities.restart(scene.bodies.len() + PacketCloud::FIRST_BODY as usize);

        for ((index, packet), hits) in block.packets.clone().enumerate().zip(hits.chunks(self.returns.len())) {
            // Merge the hits into echoes, detect those, and keep the ones that the return mode asks for.
            let nearest_m = self.weigh_sub_rays(scan, hits, &mut cache);
            self.collect_echoes(scan, hits, nearest_m, scan.beam_ids[packet].load(simd), &mut selector);

            // Read a point from each of them.
            let nominal = &packet_tree.directions[packet];
            let rays = sensor.rays(simd, packet_tree, packet, nominal);
            for (echo, slot) in selector.echoes[..format.echoes].iter_mut().zip(index * format.echoes..) {
                if let Some(origin_m) = packet_tree.origins_m.get(packet) {
                    // Ranges are reported from the sensor's origin, and it is there that their limits hold.
                    let point_m = origin_m.load(simd) + nominal.load(simd) * receiver.rounded(echo.range_m);
                    echo.keep(receiver.is_within_limits(point_m.length()));
                }
                let points = &mut out.points[slot];
                if !format.is_organised && !echo.exists().any_true() {
                    points.source = u32x16::splat(simd, PacketCloud::MISSING).into();
                    continue;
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

    /// Gives each sub-ray of one packet its range and its share of the reflectivity. The result is the nearest range.
    #[inline(always)]
    fn weigh_sub_rays<S: Simd>(
        &mut self,
        scan: &LidarScan,
        hits: &[HitPacket],
        cache: &mut ReflectanceCache<S>,
    ) -> f32x16<S> {
        let (simd, scene) = (cache.simd(), scan.scene);
        let mut nearest_m = f32x16::splat(simd, NO_HIT_M);
        for ((hits, found), &weight) in hits.iter().zip(&mut self.returns).zip(&scan.footprint.weights) {
            let reflectivity = self.reflectance.reflectivity(cache, hits, |surface| surface.material(scene));
            let surface = hits.surface.load(simd);
            let mut range_m =
                surface.simd_ne(SurfaceId::NONE.0).select(hits.range_m.load(simd), f32x16::splat(simd, NO_HIT_M));
            if scene.shadow_bodies > 0 {
                let is_blocked = surface.simd_lt(SurfaceId::new(scene.shadow_bodies, 0).0);
                range_m = is_blocked.select(f32x16::splat(simd, BLOCKED_M), range_m);
            }
            nearest_m = nearest_m.min(range_m);
            *found = SubRayReturn { range_m: range_m.into(), power: (reflectivity * weight).into() };
        }
        nearest_m
    }

    /// Offers the echoes of one packet that are detected to `selector`, from near to far.
    #[inline(always)]
    fn collect_echoes<S: Simd>(
        &mut self,
        scan: &LidarScan,
        hits: &[HitPacket],
        mut nearest_m: f32x16<S>,
        beam_ids: u32x16<S>,
        selector: &mut ReturnSelector<S>,
    ) {
        let (simd, LidarScan { receiver, footprint, random, .. }) = (beam_ids.simd, scan);
        selector.clear(simd);
        if let Some(clutter) = receiver.clutter(beam_ids, random.branch(CLUTTER), nearest_m) {
            selector.offer(&clutter);
        }
        let mut label = FIRST_ECHO;
        while nearest_m.simd_lt(NO_HIT_M).any_true() {
            let mut echo = match hits {
                [only] => Echo {
                    surface: only.surface.load(simd),
                    range_m: std::mem::replace(&mut nearest_m, f32x16::splat(simd, NO_HIT_M)),
                    reflectivity: self.returns[0].power.load(simd),
                    ..Echo::none(simd)
                },
                _ => {
                    let separation_m = receiver.config.echo_separation_m as f32;
                    take_nearest(&mut nearest_m, hits, &mut self.returns, separation_m, 2.0 * footprint.tan_radius())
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
    let displaced_m = match (to_scan_end, scan.packet_tree.origins_m.get(packet)) {
        (Some(to_scan_end), _) => Some(to_scan_end.apply(rays.origin_m + rays.direction * range_m)),
        (None, Some(origin_m)) => Some(origin_m.load(simd) + nominal * range_m),
        (None, None) => None,
    };
    let mut seen = nominal;
    if let Some(point_m) = displaced_m {
        points.range_m = echo.or_zero(point_m.length());
        seen = Vectors::select(echo.exists(), point_m, nominal);
    }
    let step_rad = scan.receiver.config.quantisation.azimuth_deg.to_radians() as f32;
    details.azimuth_rad = quantised(atan2(seen.y, seen.x), step_rad).into();
    details.elevation_rad = atan2(seen.z, (seen.x * seen.x + seen.y * seen.y).sqrt()).into();
}
