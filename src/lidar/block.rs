//! One thread's work on one block of beams: from its rays to its points.

use fearless_simd::{Simd, f32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;

use super::cloud::{Cloud, Layout, PointTile};
use super::echo::{Echo, Sample, take_nearest};
use super::footprint::{Axes, Footprint};
use super::receiver::{Choice, Receiver};
use super::surfaces::Surfaces;
use crate::lanes::{LaneSet, Lanes, Lanes3, Vectors};
use crate::maths::{atan2, quantised};
use crate::random::Random;
use crate::scan::{Block, Tiling};
use crate::trace::{HitTile, Surface, Tracer, View};
use crate::world::Scene;

/// Labels of random numbers. Those of a beam's echoes follow from the last.
const AIM: u64 = 0;
const CLUTTER: u64 = 1;
const FIRST_ECHO: u64 = 2;

/// What all blocks of one scan share.
pub struct Sweep<'a> {
    pub scene: &'a Scene,
    pub view: &'a View,
    pub tiling: &'a Tiling,
    /// For each tile.
    pub beam_ids: &'a [Lanes<u32>],
    pub footprint: &'a Footprint,
    pub receiver: &'a Receiver,
    pub layout: Layout,
    pub deskew: bool,
    pub random: Random,
}

pub struct Worker {
    tracer: Tracer,
    surfaces: Surfaces,
    axes: Vec<Axes>,
    directions: Vec<Lanes3>,
    /// For each sub-ray and tile.
    hits: Vec<Vec<HitTile>>,
    /// For each sub-ray.
    samples: Vec<Sample>,
}

impl Worker {
    pub fn new(surfaces: Surfaces, sub_rays: usize) -> Self {
        let (hits, samples) = (vec![Vec::new(); sub_rays], vec![Sample::default(); sub_rays]);
        Self { tracer: Tracer::default(), surfaces, axes: Vec::new(), directions: Vec::new(), hits, samples }
    }

    #[inline(always)]
    pub fn scan<S: Simd>(&mut self, simd: S, sweep: &Sweep, block: &Block, points: &mut [PointTile]) {
        let Sweep { scene, tiling, footprint, .. } = sweep;
        let (nominal, slack_rad) = (&tiling.directions[block.tiles.clone()], footprint.slack_rad());
        self.tracer.enter(simd, scene, sweep.view, tiling, block, slack_rad);
        if slack_rad > 0.0 {
            footprint.aim(
                simd,
                nominal,
                &sweep.beam_ids[block.tiles.clone()],
                sweep.random.branch(AIM),
                &mut self.axes,
            );
        }
        for (sub_ray, hits) in footprint.sub_rays.iter().zip(&mut self.hits) {
            if slack_rad > 0.0 {
                sub_ray.directions(simd, &self.axes, &mut self.directions);
            }
            self.tracer.cast(simd, scene, tiling, block, if slack_rad > 0.0 { &self.directions } else { nominal });
            std::mem::swap(hits, &mut self.tracer.hits);
        }
        self.measure(simd, sweep, block, points);
    }

    #[simd]
    fn measure<S: Simd>(&mut self, simd: S, sweep: &Sweep, block: &Block, points: &mut [PointTile]) {
        let Sweep { receiver, layout, random, .. } = sweep;
        let mut choice = Choice::new(simd, receiver.config.returns);
        let to_scan_end = sweep.deskew.then(|| self.tracer.to_sensor_at(sweep.scene, 0.0));
        for ((index, tile), points) in block.tiles.clone().enumerate().zip(points.chunks_exact_mut(layout.echoes)) {
            let beam_ids = sweep.beam_ids[tile].load(simd);
            let first_surface_m = self.shade(simd, sweep, index);
            choice.clear(simd);
            if let Some(clutter) = receiver.clutter(beam_ids, random.branch(CLUTTER), first_surface_m) {
                choice.offer(&clutter);
            }
            for label in FIRST_ECHO..FIRST_ECHO + self.samples.len() as u64 {
                let Some(mut echo) = self.next_echo(simd, sweep) else { break };
                receiver.detect(&mut echo, beam_ids, random.branch(label));
                choice.offer(&echo);
            }

            let fired = self.tracer.ray(simd, sweep.tiling, tile, &sweep.tiling.directions[tile]);
            for (echo, points) in choice.echoes.iter().zip(points) {
                if !layout.is_organised && !echo.exists().any_true() {
                    points.source = u32x16::splat(simd, Cloud::MISSING).into();
                    continue;
                }
                receiver.read(echo, layout.has_pulses, points);
                self.attribute(echo, fired[1], sweep.tiling.delays_s[tile].load(simd), points);
                if layout.has_own_angles {
                    place(sweep, tile, (echo, fired), to_scan_end.as_ref(), points);
                }
                if layout.is_organised {
                    blank_missing(echo, points);
                }
            }
        }
    }

    /// Fills the samples from the hits of one tile, and returns the range of the nearest.
    #[inline(always)]
    fn shade<S: Simd>(&mut self, simd: S, sweep: &Sweep, tile: usize) -> f32x16<S> {
        let gone = f32x16::splat(simd, Sample::GONE);
        let mut nearest_m = gone;
        for ((sample, hits), sub_ray) in self.samples.iter_mut().zip(&self.hits).zip(&sweep.footprint.sub_rays) {
            let hits = &hits[tile];
            let (surfaces, cos_incidence) = (hits.surface.load(simd), hits.cos_incidence.load(simd));
            let is_hit = surfaces.simd_ne(Surface::NONE.0);
            let (mut reflectivity, mut pending) = (f32x16::splat(simd, 0.0), LaneSet::of(is_hit));
            while let Some(lane) = pending.next() {
                let surface = Surface(hits.surface.0[lane]);
                let (same, body) = (surfaces.simd_eq(surface.0), self.tracer.placements[surface.placement()].body);
                let material = &sweep.scene.bodies[body].part.mesh.materials[surface.material()];
                reflectivity = same.select(self.surfaces.reflectivity(material, cos_incidence), reflectivity);
                pending = pending.without(LaneSet::of(same));
            }
            let range_m = is_hit.select(hits.range_m.load(simd), gone);
            nearest_m = nearest_m.min(range_m);
            let power = (reflectivity * sub_ray.weight).into();
            *sample =
                Sample { range_m: range_m.into(), power, cos_incidence: hits.cos_incidence, surface: hits.surface };
        }
        nearest_m
    }

    #[inline(always)]
    fn next_echo<S: Simd>(&mut self, simd: S, sweep: &Sweep) -> Option<Echo<S>> {
        if let [only] = &self.samples[..] {
            let (surface, range_m, reflectivity) =
                (only.surface.load(simd), only.range_m.load(simd), only.power.load(simd));
            return Some(Echo { surface, range_m, reflectivity, ..Echo::none(simd) });
        }
        take_nearest(simd, &mut self.samples, sweep.receiver.config.echo_separation_m as f32, sweep.footprint.width_rad)
    }

    /// Writes what each echo came from, and how fast that closes in along `direction`.
    #[inline(always)]
    fn attribute<S: Simd>(&self, echo: &Echo<S>, direction: Vectors<S>, delay_s: f32x16<S>, points: &mut PointTile) {
        let simd = delay_s.simd;
        let (mut source, mut closing_m_s) = (u32x16::splat(simd, Cloud::MISSING), f32x16::splat(simd, 0.0));
        let mut pending = LaneSet::of(echo.exists());
        while let Some(lane) = pending.next() {
            let surface = Surface(echo.surface[lane]);
            let (index, closing) = match self.tracer.placements.get(surface.placement()) {
                Some(placement) => (Cloud::FIRST_BODY + placement.body as u32, &placement.closing),
                None => (Cloud::CLUTTER, self.tracer.closing_on_still_air()),
            };
            let same = echo.surface.simd_eq(surface.0);
            source = same.select(u32x16::splat(simd, index), source);
            closing_m_s = same.select(closing.along(direction, delay_s), closing_m_s);
            pending = pending.without(LaneSet::of(same));
        }
        points.source = source.into();
        points.radial_velocity_m_s = closing_m_s.into();
    }
}

/// Gives each point the range and angles at which the sensor's origin sees it: now, or at the end of the scan.
#[inline(always)]
fn place<S: Simd>(
    sweep: &Sweep,
    tile: usize,
    (echo, [fired_from_m, fired_along]): (&Echo<S>, [Vectors<S>; 2]),
    to_scan_end: Option<&([[f32; 3]; 3], [f32; 3])>,
    points: &mut PointTile,
) {
    let simd = echo.range_m.simd;
    let (range_m, nominal) = (points.range_m.load(simd), sweep.tiling.directions[tile].load(simd));
    let displaced_m = match (to_scan_end, sweep.tiling.origins_m.get(tile)) {
        (Some((rotation, shift_m)), _) => {
            Some((fired_from_m + fired_along * range_m).transformed(rotation) + Vectors::splat(simd, *shift_m))
        }
        (None, Some(origin_m)) => Some(origin_m.load(simd) + nominal * range_m),
        (None, None) => None,
    };
    let mut seen = nominal;
    if let Some(point_m) = displaced_m {
        points.range_m = point_m.length().into();
        seen = Vectors::select(echo.exists(), point_m, nominal);
    }
    let step_rad = sweep.receiver.config.quantisation.azimuth_deg.to_radians() as f32;
    points.azimuth_rad = quantised(atan2(seen.y, seen.x), step_rad).into();
    points.elevation_rad = atan2(seen.z, (seen.x * seen.x + seen.y * seen.y).sqrt()).into();
}

#[inline(always)]
fn blank_missing<S: Simd>(echo: &Echo<S>, points: &mut PointTile) {
    let simd = echo.range_m.simd;
    for reading in [
        &mut points.range_m,
        &mut points.intensity_percent,
        &mut points.reflectivity_percent,
        &mut points.pulse_width_m,
    ] {
        *reading = echo.exists().select(reading.load(simd), f32x16::splat(simd, 0.0)).into();
    }
}
