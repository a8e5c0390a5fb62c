//! One thread's work on one block of beams: from its rays to its points.

use fearless_simd::{Simd, f32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;

use super::cloud::{Cloud, DetailTile, Layout, PointTile};
use super::echo::{Echo, GONE_M, take_nearest};
use super::footprint::Footprint;
use super::receiver::{Choice, Receiver};
use super::surfaces::{Coats, Surfaces};
use crate::scan::{Block, Tiling};
use osiray_simd::lanes::{LaneSet, Lanes, Lanes3, Vectors, apart};
use osiray_simd::maths::{atan2, quantised};
use osiray_simd::random::Random;
use osiray_trace::{Surface, Tracer, View};
use osiray_world::Scene;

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
    aimed: Vec<Lanes3>,
    /// For each sub-ray of one tile: its reflectivity times its weight.
    powers: Vec<Lanes>,
}

impl Worker {
    pub fn new(surfaces: Surfaces, sub_rays: usize) -> Self {
        Self { tracer: Tracer::default(), surfaces, aimed: Vec::new(), powers: vec![Lanes::default(); sub_rays] }
    }

    #[inline(always)]
    pub fn scan<S: Simd>(
        &mut self,
        simd: S,
        sweep: &Sweep,
        block: &Block,
        points: &mut [PointTile],
        details: &mut [DetailTile],
    ) {
        let Sweep { scene, tiling, footprint, .. } = sweep;
        let (nominal, beam_ids) = (&tiling.directions[block.tiles.clone()], &sweep.beam_ids[block.tiles.clone()]);
        let directions = footprint.aim(simd, nominal, beam_ids, sweep.random.branch(AIM), &mut self.aimed);
        self.tracer.enter(simd, scene, sweep.view, tiling, block, footprint.slack_rad());
        match &footprint.fan {
            Some(fan) => self.tracer.cast_wide(simd, scene, tiling, block, directions, fan),
            None => self.tracer.cast(simd, scene, tiling, block, directions),
        }
        self.tracer.silence_shadow_bodies(scene);
        self.measure(simd, sweep, block, points, details);
    }

    #[simd]
    fn measure<S: Simd>(
        &mut self,
        simd: S,
        sweep: &Sweep,
        block: &Block,
        points: &mut [PointTile],
        details: &mut [DetailTile],
    ) {
        let Sweep { receiver, layout, tiling, .. } = sweep;
        let (mut choice, mut coats) = (Choice::new(simd, receiver.config.returns), Coats::new(simd));
        let to_scan_end = sweep.deskew.then(|| self.tracer.to_sensor_at(sweep.scene, 0.0));
        for (index, tile) in block.tiles.clone().enumerate() {
            self.listen(sweep, index, sweep.beam_ids[tile].load(simd), &mut coats, &mut choice);
            let fired = self.tracer.ray(simd, tiling, tile, &tiling.directions[tile]);
            for (echo, slot) in choice.echoes[..layout.echoes].iter_mut().zip(index * layout.echoes..) {
                if let Some(origin_m) = tiling.origins_m.get(tile) {
                    // Ranges are reported from the sensor's origin, and it is there that their limits hold.
                    let point_m =
                        origin_m.load(simd) + tiling.directions[tile].load(simd) * receiver.rounded(echo.range_m);
                    echo.keep(receiver.is_within_limits(point_m.length()));
                }
                let (echo, points) = (&*echo, &mut points[slot]);
                if !layout.is_organised && !echo.exists().any_true() {
                    points.source = u32x16::splat(simd, Cloud::MISSING).into();
                    continue;
                }
                receiver.read(echo, points);
                self.attribute(echo, fired[1], tiling.delays_s[tile].load(simd), points);
                if let Some(details) = details.get_mut(slot) {
                    receiver.read_details(echo, layout.has_pulses, details);
                    if layout.has_own_angles {
                        place(sweep, tile, (echo, fired), to_scan_end.as_ref(), (points, details));
                    }
                }
            }
        }
    }

    /// Turns the hits of one tile into echoes, and offers those that are detected to `choice`.
    #[inline(always)]
    fn listen<S: Simd>(
        &mut self,
        sweep: &Sweep,
        tile: usize,
        beam_ids: u32x16<S>,
        coats: &mut Coats<S>,
        choice: &mut Choice<S>,
    ) {
        let (simd, Sweep { receiver, footprint, random, .. }) = (beam_ids.simd, sweep);
        let (placements, count) = (&self.tracer.placements, self.powers.len());
        let material_of = |surface: Surface| {
            &sweep.scene.bodies[placements[surface.placement()].body].part.mesh.materials[surface.material()]
        };
        let (hits, gone_m) = (&mut self.tracer.hits[tile * count..][..count], f32x16::splat(simd, GONE_M));
        let mut nearest_m = gone_m;
        for ((hits, power), &weight) in hits.iter_mut().zip(&mut self.powers).zip(&footprint.weights) {
            *power = (self.surfaces.reflectivity(coats, hits, material_of) * weight).into();
            let range_m =
                hits.surface.load(simd).simd_ne(Surface::NONE.0).select(apart(&hits.range_m).load(simd), gone_m);
            nearest_m = nearest_m.min(range_m);
            hits.range_m = range_m.into();
        }

        choice.clear(simd);
        if let Some(clutter) = receiver.clutter(beam_ids, random.branch(CLUTTER), nearest_m) {
            choice.offer(&clutter);
        }
        let mut label = FIRST_ECHO;
        while nearest_m.simd_lt(gone_m).any_true() {
            let mut echo = match hits {
                [only] => {
                    let range_m = std::mem::replace(&mut nearest_m, gone_m);
                    Echo {
                        surface: only.surface.load(simd),
                        range_m,
                        reflectivity: self.powers[0].load(simd),
                        ..Echo::none(simd)
                    }
                }
                _ => take_nearest(
                    &mut nearest_m,
                    hits,
                    &self.powers,
                    [receiver.config.echo_separation_m as f32, 2.0 * footprint.radius_rad()],
                ),
            };
            receiver.detect(&mut echo, beam_ids, random.branch(label));
            choice.offer(&echo);
            label += 1;
        }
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
    (points, details): (&mut PointTile, &mut DetailTile),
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
        points.range_m = echo.or_zero(point_m.length());
        seen = Vectors::select(echo.exists(), point_m, nominal);
    }
    let step_rad = sweep.receiver.config.quantisation.azimuth_deg.to_radians() as f32;
    details.azimuth_rad = quantised(atan2(seen.y, seen.x), step_rad).into();
    details.elevation_rad = atan2(seen.z, (seen.x * seen.x + seen.y * seen.y).sqrt()).into();
}
