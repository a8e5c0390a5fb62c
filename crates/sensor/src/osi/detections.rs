//! Writes `LidarDetection`s straight from the cloud's packets, byte for byte as `prost` would and many times faster.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use osiray_simd::{Level, dispatch};

use super::stencil::{Held, Stencil, beam_id_field};
use osiray_models::cloud::{Point, PointKind};
use osiray_models::lidar::{CloudFormat, PacketCloud};
use osiray_models::scan::Pattern;
use osiray_simd::lanes::{LANES, prefetch};

/// Beams lie in another order than their packets, so the processor cannot guess what is read this many packets later.
const PREFETCH_PACKETS: usize = 80;
const PREFETCH_BYTES: usize = 4096;
/// This many beams in a row have ids that differ in the first byte of their encoding alone.
const RUN_BEAMS: usize = 32;

pub struct DetectionWriter {
    /// For each beam: its azimuth and the output's elevation.
    angles_rad: Vec<[f64; 2]>,
    /// For each beam.
    slots: Vec<u32>,
    /// In the order in which the beams first need them.
    packets: Vec<u32>,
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
        let (slots, mut is_met) =
            (pattern.packet_tree.slots.clone(), vec![false; pattern.packet_tree.directions.len()]);
        let packets = slots
            .iter()
            .map(|slot| slot / LANES as u32)
            .filter(|&packet| !std::mem::replace(&mut is_met[packet as usize], true))
            .collect();
        Self {
            angles_rad: angles_rad.collect(),
            slots,
            packets,
            elevation_factor,
            stencils: Vec::new(),
            sources: Vec::new(),
        }
    }

    pub fn beam_count(&self) -> usize {
        self.angles_rad.len()
    }

    /// Must come before the calls below for each new cloud.
    pub fn prepare(&mut self, cloud: &PacketCloud) {
        self.stencils.resize(cloud.sources.len(), Stencil::EMPTY);
        for (index, source) in cloud.sources.iter().enumerate() {
            if self.sources.get(index) != Some(source) {
                let is_as_before = index > 0 && cloud.sources[index - 1] == *source;
                self.stencils[index] =
                    if is_as_before { self.stencils[index - 1] } else { Stencil::new(*source, cloud.format) };
            }
        }
        self.sources.clone_from(&cloud.sources);
    }

    /// No cloud's detections are longer than this.
    pub fn longest(&self, format: CloudFormat) -> usize {
        let stencil = Stencil::new((PointKind::Clutter, u64::MAX), format);
        self.beam_count() * format.echoes * (stencil.hold().length + beam_id_field(u32::MAX).1)
    }

    /// Visits each point of `beams` that is written, with its beam's angles, its `beam_id` field, and the indices of
    /// its packet and lane.
    #[inline(always)]
    fn for_each(
        &self,
        cloud: &PacketCloud,
        format: CloudFormat,
        mut beams: Range<usize>,
        are_sources_enough: bool,
        mut visit: impl FnMut(Held, &[f64; 2], (u64, usize), usize, usize),
    ) {
        let (packets, stencils) = (cloud.packets.as_slice(), self.stencils.as_slice());
        let unwritten = if format.is_organised { u32::MAX } else { PacketCloud::MISSING };
        let (mut source, mut stencil) = (PacketCloud::MISSING, stencils[PacketCloud::MISSING as usize].hold());
        while !beams.is_empty() {
            let run = beams.start..beams.end.min((beams.start / RUN_BEAMS + 1) * RUN_BEAMS);
            beams.start = run.end;
            let (first_field, first_length) = beam_id_field(run.start as u32);
            for &packet in self.packets.iter().skip(run.start / LANES + PREFETCH_PACKETS).take(RUN_BEAMS / LANES) {
                cloud.prefetch(packet as usize, are_sources_enough);
            }
            for (step, (angles_rad, &slot)) in
                self.angles_rad[run.clone()].iter().zip(&self.slots[run.clone()]).enumerate()
            {
                for echo in 0..format.echoes {
                    let (packet, lane) = format.place(slot, echo);
                    let found = packets[packet].source.0[lane];
                    if found != unwritten {
                        if found != source {
                            // As a branch, which is mostly guessed right, this keeps the places of the stores from waiting for any load.
                            (source, stencil) = (found, std::hint::black_box(&stencils[found as usize]).hold());
                        }
                        let beam_id = match echo {
                            0 => (first_field + ((step as u64) << 24), first_length),
                            _ => beam_id_field((run.start + step) as u32 + echo as u32 * Point::ECHO_STEP),
                        };
                        visit(stencil, angles_rad, beam_id, packet, lane);
                    }
                }
            }
        }
    }

    /// The encoded length of the detections of `beams`.
    pub fn length(&self, cloud: &PacketCloud, beams: Range<usize>) -> usize {
        let mut length = 0;
        self.for_each(cloud, cloud.format, beams, true, |stencil, _, (_, id_length), _, _| {
            length += stencil.length + id_length
        });
        length
    }

    /// Writes the detections of `beams` to the start of `out`. Returns their length and how many are valid.
    pub fn write(&self, level: Level, cloud: &PacketCloud, beams: Range<usize>, out: &mut [u8]) -> (usize, usize) {
        // The commonest layouts each get a loop of their own, compiled without the tests of the others.
        dispatch!(level, simd => match cloud.format {
            CloudFormat { echoes: 1, has_own_angles: false, has_pulses: false, .. } => self.write_as::<_, 1, false>(simd, cloud, beams, out),
            CloudFormat { echoes: 1, has_own_angles: false, has_pulses: true, .. } => self.write_as::<_, 1, true>(simd, cloud, beams, out),
            CloudFormat { echoes: 2, has_pulses: true, .. } => self.write_as::<_, 2, true>(simd, cloud, beams, out),
            _ => self.write_as::<_, 0, false>(simd, cloud, beams, out),
        })
    }

    /// With `ECHOES` 0 it serves any format.
    #[simd]
    fn write_as<S: Simd, const ECHOES: usize, const HAS_PULSES: bool>(
        &self,
        _simd: S,
        cloud: &PacketCloud,
        beams: Range<usize>,
        out: &mut [u8],
    ) -> (usize, usize) {
        let has_own_angles = ECHOES != 1 && cloud.format.has_own_angles;
        let format = if ECHOES == 0 {
            cloud.format
        } else {
            CloudFormat { echoes: ECHOES, has_pulses: HAS_PULSES, has_own_angles, ..cloud.format }
        };
        let (packets, all_details) = (cloud.packets.as_slice(), cloud.details.as_slice());
        let (room, mut rest, mut count) = (out.len(), out, 0);
        self.for_each(
            cloud,
            format,
            beams,
            false,
            #[inline(always)]
            |stencil, &angles_rad, beam_id, index, lane| {
                let (packet, details) = (&packets[index], format.has_details().then(|| &all_details[index]));
                let reflectivity = packet.reflectivity_percent.0[lane];
                let [azimuth_rad, elevation_rad] = match details.filter(|_| format.has_own_angles) {
                    Some(details) => [
                        details.azimuth_rad.0[lane].into(),
                        f64::from(details.elevation_rad.0[lane]) * self.elevation_factor + 0.0,
                    ],
                    None => angles_rad,
                };
                let capped = if reflectivity < 100.0 { reflectivity } else { 100.0 };
                // The output is too large for any cache.
                prefetch(rest.as_ptr().wrapping_add(PREFETCH_BYTES));
                if format.has_pulses {
                    prefetch(rest.as_ptr().wrapping_add(PREFETCH_BYTES + 48));
                }
                let length = stencil.fill(
                    rest,
                    [
                        packet.range_m.0[lane].into(),
                        azimuth_rad,
                        elevation_rad,
                        details.map_or(capped, |details| details.intensity_percent.0[lane]).into(),
                    ],
                    details
                        .filter(|_| format.has_pulses)
                        .map(|details| [reflectivity.into(), details.pulse_width_m.0[lane].into()]),
                    packet.radial_velocity_m_s.0[lane].into(),
                    beam_id,
                );
                rest = &mut std::mem::take(&mut rest)[length..];
                count += usize::from(stencil.is_valid);
            },
        );
        (room - rest.len(), count)
    }
}
