//! One thread's work on one block of pencil beams.

use std::f32::consts::PI;

use fearless_simd::{Simd, f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::errors::{AZIMUTH, BeamErrors, ELEVATION, wrapped};
use super::measure::{Hits, Relative, Signals};
use super::{Layout, Reading, Sweep, cells};
use crate::scan::Block;
use osiray_simd::lanes::{LANES, LaneSet, Lanes, Lanes3, Vectors};
use osiray_simd::maths::sin_cos;
use osiray_trace::{Surface, Tracer, View};

/// The beams of one tile of the pattern.
#[derive(Debug, Clone, Copy, Default)]
pub struct BeamTile {
    /// 0 in a spare lane.
    ids: Lanes<u32>,
    angles_deg: [Lanes; 2],
    range_m: [Lanes; 2],
    time_s: Lanes,
}

impl BeamTile {
    pub fn all(layout: &Layout) -> Vec<Self> {
        let tiling = &layout.pattern.tiling;
        let mut tiles = vec![Self::default(); tiling.directions.len()];
        for (index, (beam, lobe)) in layout.pattern.beams().iter().zip(&layout.lobes).enumerate() {
            let slot = tiling.slots[index] as usize;
            let (tile, lane) = (&mut tiles[slot / LANES], slot % LANES);
            tile.ids.0[lane] = index as u32 + 1;
            tile.time_s.0[lane] = beam.time_s as f32;
            for (axis, angle_rad) in [beam.azimuth_rad, beam.elevation_rad].into_iter().enumerate() {
                tile.angles_deg[axis].0[lane] = angle_rad.to_degrees() as f32;
                tile.range_m[axis].0[lane] = lobe.range_m[axis] as f32;
            }
        }
        tiles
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
    tracer: Tracer,
    /// For each tile of the block.
    directions: Vec<Lanes3>,
    /// For each placement, once it is hit.
    relatives: Vec<Option<Relative>>,
    signals: Signals,
}

impl PencilWorker {
    #[inline(always)]
    pub fn scan<S: Simd>(
        &mut self,
        simd: S,
        sweep: &Sweep,
        (view, tiles): (&View, &[BeamTile]),
        block: &Block,
        out: &mut Vec<Reading>,
    ) {
        let (tiling, tiles) = (&sweep.layout.pattern.tiling, &tiles[block.tiles.clone()]);
        self.directions.clear();
        self.directions.extend_from_slice(&tiling.directions[block.tiles.clone()]);
        let slack_rad = sweep.errors.slack_rad();
        if slack_rad > 0.0 {
            self.stray(simd, sweep, tiles);
        }
        self.tracer.enter(simd, sweep.scene, view, tiling, block, slack_rad);
        self.tracer.cast(simd, sweep.scene, tiling, block, &self.directions);
        self.measure(simd, sweep, tiles, block, out);
    }

    #[simd]
    fn stray<S: Simd>(&mut self, simd: S, sweep: &Sweep, tiles: &[BeamTile]) {
        for (tile, direction) in tiles.iter().zip(&mut self.directions) {
            let ids = tile.ids.load(simd);
            let [azimuth_deg, elevation_deg] = tile.aim_deg(simd, &sweep.errors.of_beams(ids));
            let ([sin, cos], [up, level]) =
                (sin_cos(azimuth_deg * (PI / 180.0)), sin_cos(elevation_deg * (PI / 180.0)));
            let aimed = Vectors { x: level * cos, y: level * sin, z: up }.normalised();
            *direction = Vectors::select(ids.simd_eq(0), direction.load(simd), aimed).into();
        }
    }

    #[simd]
    fn measure<S: Simd>(&mut self, simd: S, sweep: &Sweep, tiles: &[BeamTile], block: &Block, out: &mut Vec<Reading>) {
        let Self { tracer, directions, relatives, signals } = self;
        let Sweep { scene, receiver, config, .. } = sweep;
        let sensor = block.times_s.map(|time_s| scene.sensor_at(time_s));
        let delays_s = &sweep.layout.pattern.tiling.delays_s[block.tiles.clone()];
        relatives.clear();
        relatives.resize(tracer.placements.len(), None);
        for (index, (tile, found)) in tiles.iter().zip(&tracer.hits).enumerate() {
            let (ids, range_m) = (tile.ids.load(simd), found.range_m.load(simd));
            let errors = sweep.errors.of_beams(ids);
            let is_in_gate = range_m.simd_ge(errors.gate_m(tile.range_m[0].load(simd)))
                & range_m.simd_le(errors.gate_m(tile.range_m[1].load(simd)));
            let mut seen = LaneSet::of(is_in_gate & ids.simd_ne(0) & found.surface.load(simd).simd_ne(Surface::NONE.0));
            let [azimuth_deg, elevation_deg] = tile.aim_deg(simd, &errors);
            let mut hits = Hits::new(directions[index].load(simd), [azimuth_deg, elevation_deg, range_m]);

            let placements = Lanes(found.surface.0.map(|surface| Surface(surface).placement() as u32));
            let target_of = |lane: usize| {
                let body = tracer.placements[placements.0[lane] as usize].body;
                sweep.targets[body].as_ref().map(|target| (target, &scene.bodies[body]))
            };
            let mut pending = seen;
            while let Some(lane) = pending.next() {
                let same = placements.load(simd).simd_eq(placements.0[lane]);
                pending = pending.without(LaneSet::of(same));
                let Some((target, body)) = target_of(lane) else {
                    seen = seen.without(LaneSet::of(same));
                    continue;
                };
                let relative = relatives[placements.0[lane] as usize].get_or_insert_with(|| {
                    Relative::new(block.times_s, &sensor, |time_s| target.at(scene, body, time_s))
                });
                hits.assign(same, relative, delays_s[index].load(simd));
            }
            if seen.is_empty() {
                continue;
            }
            receiver.measure(&hits, &errors, tile.time_s.load(simd), signals);
            for lane in seen {
                let Some((target, _)) = target_of(lane) else { continue };
                let mut reading = receiver.reading(signals, lane, tile.ids.0[lane], target);
                if receiver.detects(&reading) {
                    cells::quantise_range(&config.cells, &mut reading);
                    reading.keep_within(tile.range_m.map(|limits_m| limits_m.0[lane]));
                    out.push(reading);
                }
            }
        }
    }
}
