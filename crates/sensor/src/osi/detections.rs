//! Writes `LidarDetection`s straight from the cloud's tiles, byte for byte as `prost` would and many times faster.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use osiray_simd::{Level, dispatch};

use super::stencil::{Held, Stencil, beam_id_field};
use osiray_models::lidar::{Cloud, Layout, Point, PointKind};
use osiray_models::scan::Pattern;
use osiray_simd::lanes::{LANES, prefetch};

/// Beams lie in another order than their tiles, so the processor cannot guess what is read this many tiles later.
const PREFETCH_TILES: usize = 80;
const PREFETCH_BYTES: usize = 4096;
/// This many beams in a row have ids that differ in the first byte of their encoding alone.
const RUN_BEAMS: usize = 32;

pub struct DetectionWriter {
    /// For each beam: its azimuth and the output's elevation.
    angles_rad: Vec<[f64; 2]>,
    /// For each beam.
    slots: Vec<u32>,
    /// In the order in which the beams first need them.
    tiles: Vec<u32>,
    /// Turns an upward elevation into the output's.
    elevation_factor: f64,
    /// For each source of the cloud.
    stencils: Vec<Stencil>,
    /// What each of those was made for.
    sources: Vec<(PointKind, u64)>,
}

impl DetectionWriter {
    pub fn new(pattern: &Pattern, elevation_factor: f64) -> Self {
        // Adding zero turns -0 into 0.
        let angles_rad =
            pattern.beams().iter().map(|beam| [beam.azimuth_rad, beam.elevation_rad * elevation_factor + 0.0]);
        let (slots, mut is_met) = (pattern.tiling.slots.clone(), vec![false; pattern.tiling.directions.len()]);
        let tiles = slots
            .iter()
            .map(|slot| slot / LANES as u32)
            .filter(|&tile| !std::mem::replace(&mut is_met[tile as usize], true))
            .collect();
        Self {
            angles_rad: angles_rad.collect(),
            slots,
            tiles,
            elevation_factor,
            stencils: Vec::new(),
            sources: Vec::new(),
        }
    }

    pub fn beam_count(&self) -> usize {
        self.angles_rad.len()
    }

    /// Must come before the calls below for each new cloud.
    pub fn prepare(&mut self, cloud: &Cloud) {
        self.stencils.resize(cloud.sources.len(), Stencil::EMPTY);
        for (index, source) in cloud.sources.iter().enumerate() {
            if self.sources.get(index) != Some(source) {
                let is_as_before = index > 0 && cloud.sources[index - 1] == *source;
                self.stencils[index] =
                    if is_as_before { self.stencils[index - 1] } else { Stencil::new(*source, cloud.layout) };
            }
        }
        self.sources.clone_from(&cloud.sources);
    }

    /// No cloud's detections are longer than this.
    pub fn longest(&self, layout: Layout) -> usize {
        let stencil = Stencil::new((PointKind::Clutter, u64::MAX), layout);
        self.beam_count() * layout.echoes * (stencil.hold().length + beam_id_field(u32::MAX).1)
    }

    /// Visits each point of `beams` that is written, with its beam's angles, its `beam_id` field, and the indices of
    /// its tile and lane.
    #[inline(always)]
    fn for_each(
        &self,
        cloud: &Cloud,
        layout: Layout,
        (mut beams, are_sources_enough): (Range<usize>, bool),
        mut visit: impl FnMut(Held, &[f64; 2], (u64, usize), usize, usize),
    ) {
        let (tiles, stencils) = (cloud.tiles.as_slice(), self.stencils.as_slice());
        let unwritten = if layout.is_organised { u32::MAX } else { Cloud::MISSING };
        let (mut source, mut stencil) = (Cloud::MISSING, stencils[Cloud::MISSING as usize].hold());
        while !beams.is_empty() {
            let run = beams.start..beams.end.min((beams.start / RUN_BEAMS + 1) * RUN_BEAMS);
            beams.start = run.end;
            let (first_field, first_length) = beam_id_field(run.start as u32);
            for &tile in self.tiles.iter().skip(run.start / LANES + PREFETCH_TILES).take(RUN_BEAMS / LANES) {
                cloud.prefetch(tile as usize, are_sources_enough);
            }
            for (step, (angles_rad, &slot)) in
                self.angles_rad[run.clone()].iter().zip(&self.slots[run.clone()]).enumerate()
            {
                for echo in 0..layout.echoes {
                    let (tile, lane) = layout.place(slot, echo);
                    let found = tiles[tile].source.0[lane];
                    if found != unwritten {
                        if found != source {
                            // As a branch, which is mostly guessed right, this keeps the places of the stores from waiting for any load.
                            (source, stencil) = (found, std::hint::black_box(&stencils[found as usize]).hold());
                        }
                        let beam_id = match echo {
                            0 => (first_field + ((step as u64) << 24), first_length),
                            _ => beam_id_field((run.start + step) as u32 + echo as u32 * Point::ECHO_STEP),
                        };
                        visit(stencil, angles_rad, beam_id, tile, lane);
                    }
                }
            }
        }
    }

    /// The encoded length of the detections of `beams`.
    pub fn length(&self, cloud: &Cloud, beams: Range<usize>) -> usize {
        let mut length = 0;
        self.for_each(cloud, cloud.layout, (beams, true), |stencil, _, (_, id_length), _, _| {
            length += stencil.length + id_length
        });
        length
    }

    /// Writes the detections of `beams` to the start of `out`. Returns their length and how many are valid.
    pub fn write(&self, cloud: &Cloud, beams: Range<usize>, out: &mut [u8]) -> (usize, usize) {
        // The commonest layouts each get a loop of their own, compiled without the tests of the others.
        dispatch!(Level::default(), simd => match cloud.layout {
            Layout { echoes: 1, has_own_angles: false, has_pulses: false, .. } => self.write_as::<_, 1, false>(simd, cloud, beams, out),
            Layout { echoes: 1, has_own_angles: false, has_pulses: true, .. } => self.write_as::<_, 1, true>(simd, cloud, beams, out),
            Layout { echoes: 2, has_pulses: true, .. } => self.write_as::<_, 2, true>(simd, cloud, beams, out),
            _ => self.write_as::<_, 0, false>(simd, cloud, beams, out),
        })
    }

    /// With `ECHOES` 0 it serves any layout.
    #[simd]
    fn write_as<S: Simd, const ECHOES: usize, const HAS_PULSES: bool>(
        &self,
        _simd: S,
        cloud: &Cloud,
        beams: Range<usize>,
        out: &mut [u8],
    ) -> (usize, usize) {
        let has_own_angles = ECHOES != 1 && cloud.layout.has_own_angles;
        let layout = if ECHOES == 0 {
            cloud.layout
        } else {
            Layout { echoes: ECHOES, has_pulses: HAS_PULSES, has_own_angles, ..cloud.layout }
        };
        let (tiles, all_details) = (cloud.tiles.as_slice(), cloud.details.as_slice());
        let (room, mut rest, mut count) = (out.len(), out, 0);
        self.for_each(
            cloud,
            layout,
            (beams, false),
            #[inline(always)]
            |stencil, &angles_rad, beam_id, index, lane| {
                let (tile, details) = (&tiles[index], layout.has_details().then(|| &all_details[index]));
                let reflectivity = tile.reflectivity_percent.0[lane];
                let [azimuth_rad, elevation_rad] = match details.filter(|_| layout.has_own_angles) {
                    Some(details) => [
                        details.azimuth_rad.0[lane].into(),
                        f64::from(details.elevation_rad.0[lane]) * self.elevation_factor + 0.0,
                    ],
                    None => angles_rad,
                };
                let capped = if reflectivity < 100.0 { reflectivity } else { 100.0 };
                // The output is too large for any cache.
                prefetch(rest.as_ptr().wrapping_add(PREFETCH_BYTES));
                if layout.has_pulses {
                    prefetch(rest.as_ptr().wrapping_add(PREFETCH_BYTES + 48));
                }
                let length = stencil.fill(
                    rest,
                    [
                        tile.range_m.0[lane].into(),
                        azimuth_rad,
                        elevation_rad,
                        details.map_or(capped, |details| details.intensity_percent.0[lane]).into(),
                    ],
                    details
                        .filter(|_| layout.has_pulses)
                        .map(|details| [reflectivity.into(), details.pulse_width_m.0[lane].into()]),
                    tile.radial_velocity_m_s.0[lane].into(),
                    beam_id,
                );
                rest = &mut std::mem::take(&mut rest)[length..];
                count += usize::from(stencil.is_valid);
            },
        );
        (room - rest.len(), count)
    }
}
