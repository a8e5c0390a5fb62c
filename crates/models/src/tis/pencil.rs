//! One thread's work on one block of pencil beams.

use std::f32::consts::PI;

use fearless_simd::{Simd, f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::errors::{AZIMUTH, BeamErrors, ELEVATION, wrapped};
use super::measure::{HitPoints, RelativeMotion, Signals};
use super::{BeamLayout, Reading, TisScan, cells};
use crate::body_cache::BodyCache;
use crate::scan::Block;
use osiray_simd::dispatch;
use osiray_simd::lanes::{LANES, LaneSet, Lanes, Lanes3, Vectors};
use osiray_simd::maths::sin_cos;
use osiray_tracer::{HitPacket, PacketQuery, PacketTracer, SensorMotion, SurfaceId};

/// The beams of one packet of the pattern.
#[derive(Debug, Clone, Copy, Default)]
pub struct BeamPacket {
    /// 0 in a spare lane.
    ids: Lanes<u32>,
    angles_deg: [Lanes; 2],
    range_m: [Lanes; 2],
    time_s: Lanes,
}

impl BeamPacket {
    pub fn all(layout: &BeamLayout) -> Vec<Self> {
        let packet_tree = &layout.pattern.packet_tree;
        let mut packets = vec![Self::default(); packet_tree.directions.len()];
        for (index, (beam, lobe)) in layout.pattern.beams().iter().zip(&layout.lobes).enumerate() {
            let slot = packet_tree.slots[index] as usize;
            let (packet, lane) = (&mut packets[slot / LANES], slot % LANES);
            packet.ids.0[lane] = index as u32 + 1;
            packet.time_s.0[lane] = beam.time_s as f32;
            for (axis, angle_rad) in [beam.azimuth_rad, beam.elevation_rad].into_iter().enumerate() {
                packet.angles_deg[axis].0[lane] = angle_rad.to_degrees() as f32;
                packet.range_m[axis].0[lane] = lobe.range_m[axis] as f32;
            }
        }
        packets
    }

    /// The azimuths and elevations at which the beams really leave.
    #[inline(always)]
    fn aim_deg<S: Simd>(&self, simd: S, errors: &BeamErrors<S>) -> [f32x16<S>; 2] {
        let (azimuth_deg, elevation_deg) = (self.angles_deg[0].load(simd), self.angles_deg[1].load(simd));
        [
            wrapped(azimuth_deg + errors.stray_deg(AZIMUTH, azimuth_deg)),
            elevation_deg + errors.stray_deg(ELEVATION, elevation_deg),
        ]
    }
}

#[derive(Default)]
pub struct PencilWorker {
    tracer: PacketTracer,
    meter: PencilMeter,
}

#[derive(Default)]
struct PencilMeter {
    /// For each packet of the block: where its beams really point.
    directions: Vec<Lanes3>,
    motions: BodyCache<RelativeMotion>,
    signals: Signals,
}

impl PencilWorker {
    /// Aims, casts and measures. `packets` are those of the block.
    pub fn scan(&mut self, scan: &TisScan, packets: &[BeamPacket], block: &Block, out: &mut Vec<Reading>) {
        let TisScan { scene, bounds, level, .. } = *scan;
        let Self { tracer, meter } = self;
        let packet_tree = &scan.layout.pattern.packet_tree;
        meter.directions.clear();
        meter.directions.extend_from_slice(&packet_tree.directions[block.packets.clone()]);
        let jitter_rad = scan.errors.slack_rad();
        if jitter_rad > 0.0 {
            dispatch!(level, simd => meter.aim(simd, scan, packets));
        }
        let (sensor, directions) = (&SensorMotion::new(scene, packet_tree, block), &meter.directions);
        let query = PacketQuery {
            scene,
            bounds,
            packet_tree,
            block,
            sensor,
            directions,
            jitter_rad,
            sub_rays: None,
            min_ranges_m: &[],
        };
        let hits = tracer.cast(level, &query);
        dispatch!(level, simd => meter.measure(simd, scan, packets, block, hits, out));
    }
}

impl PencilMeter {
    #[simd]
    fn aim<S: Simd>(&mut self, simd: S, scan: &TisScan, packets: &[BeamPacket]) {
        for (packet, direction) in packets.iter().zip(&mut self.directions) {
            let ids = packet.ids.load(simd);
            let [azimuth_deg, elevation_deg] = packet.aim_deg(simd, &scan.errors.of_beams(ids));
            let [sin, cos] = sin_cos(azimuth_deg * (PI / 180.0));
            let [up, level] = sin_cos(elevation_deg * (PI / 180.0));
            let aimed = Vectors { x: level * cos, y: level * sin, z: up }.normalised();
            *direction = Vectors::select(ids.simd_eq(0), direction.load(simd), aimed).into();
        }
    }

    #[simd]
    fn measure<S: Simd>(
        &mut self,
        simd: S,
        scan: &TisScan,
        packets: &[BeamPacket],
        block: &Block,
        hits: &[HitPacket],
        out: &mut Vec<Reading>,
    ) {
        let Self { directions, motions, signals } = self;
        let TisScan { scene, receiver, config, .. } = scan;
        let sensor = block.times_s.map(|time_s| scene.sensor_at(time_s));
        let delays_s = &scan.layout.pattern.packet_tree.delays_s[block.packets.clone()];
        motions.restart(scene.bodies.len());
        for (index, (packet, hits)) in packets.iter().zip(hits).enumerate() {
            // Keep the hits within each beam's range gate.
            let (ids, range_m) = (packet.ids.load(simd), hits.range_m.load(simd));
            let errors = scan.errors.of_beams(ids);
            let is_in_gate = range_m.simd_ge(errors.gate_m(packet.range_m[0].load(simd)))
                & range_m.simd_le(errors.gate_m(packet.range_m[1].load(simd)));
            let mut seen =
                LaneSet::of(is_in_gate & ids.simd_ne(0) & hits.surface.load(simd).simd_ne(SurfaceId::NONE.0));

            // Give each the motion of its target, or drop it if its body only blocks.
            let [azimuth_deg, elevation_deg] = packet.aim_deg(simd, &errors);
            let mut points = HitPoints::new(directions[index].load(simd), [azimuth_deg, elevation_deg, range_m]);
            let bodies = Lanes(hits.surface.0.map(|surface| SurfaceId(surface).body() as u32));
            for (body, lanes) in seen.distinct(bodies.load(simd)) {
                let body = body as usize;
                let Some(target) = &scan.targets[body] else {
                    seen = seen.without(LaneSet::of(lanes));
                    continue;
                };
                let motion = motions.get_or_insert_with(body, || {
                    RelativeMotion::new(block.times_s, &sensor, |time_s| target.at(scene, &scene.bodies[body], time_s))
                });
                points.assign(lanes, motion, delays_s[index].load(simd));
            }
            if seen.is_empty() {
                continue;
            }

            // Work out the signals, and keep the readings that are detected.
            receiver.measure(&points, &errors, packet.time_s.load(simd), signals);
            for lane in seen {
                let Some(target) = &scan.targets[bodies.0[lane] as usize] else { continue };
                let mut reading = receiver.reading(signals, lane, packet.ids.0[lane], target);
                if receiver.detects(&reading) {
                    cells::quantise_range(&config.cells, &mut reading);
                    reading.keep_within(packet.range_m.map(|limits_m| limits_m.0[lane]));
                    out.push(reading);
                }
            }
        }
    }
}
