//! Writes `LidarDetection`s straight from the cloud's tiles, byte for byte as `prost` would and many times faster.

use std::ops::Range;

use prost::Message;

use super::cursor::{Cursor, LENGTH_DELIMITED, VARINT, WINDOW, key};
use super::osi3::{self, DetectionClassification as Class};
use crate::lidar::{Cloud, Layout, Point, PointKind};
use crate::scan::Pattern;

const DETECTION_KEY: u8 = key(2, LENGTH_DELIMITED);
/// Beams lie in another order than their tiles, so the processor cannot guess what is read this many beams later.
const PREFETCH_BEAMS: usize = 640;

/// What all detections of one source share.
#[derive(Clone, Copy)]
struct Opening {
    /// The key, a place for the length, the existence probability and the object id.
    bytes: [u8; 32],
    /// Of `bytes`; 0 if this source's points are not written.
    length: u8,
    /// The field, and its length: 0 for an ordinary point.
    classification: ([u8; 2], u8),
    is_valid: bool,
}

impl Opening {
    fn new(kind: PointKind, object_id: u64, is_organised: bool) -> Self {
        let is_valid = kind != PointKind::Missing;
        let start = osi3::LidarDetection {
            existence_probability: Some(f64::from(u8::from(is_valid))),
            object_id: Some(object_id.into()),
            ..Default::default()
        };
        let mut bytes = [DETECTION_KEY; 32];
        start.encode(&mut &mut bytes[2..]).expect("two small fields fit");
        let classification = match kind {
            PointKind::Surface => ([0; 2], 0),
            PointKind::Clutter => ([key(9, VARINT), Class::Clutter as u8], 2),
            PointKind::Missing => ([key(9, VARINT), Class::Invalid as u8], 2),
        };
        let length = if is_valid || is_organised { 2 + start.encoded_len() as u8 } else { 0 };
        Self { bytes, length, classification, is_valid }
    }
}

/// What never changes about the detections of one beam.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct BeamEntry {
    azimuth_rad: f64,
    elevation_rad: f64,
    slot: u32,
}

/// The `beam_id` field, in the low bytes, and its length. The id is below 2^28.
#[inline(always)]
fn beam_id_field(id: u32) -> (u64, usize) {
    let id = u64::from(id);
    let extra = u64::from(id >= 1 << 7) + u64::from(id >= 1 << 14) + u64::from(id >= 1 << 21);
    let groups = id & 0x7f | (id & 0x7f << 7) << 1 | (id & 0x7f << 14) << 2 | (id & 0x7f << 21) << 3;
    let varint = groups | 0x80_8080 >> (24 - 8 * extra);
    (
        u64::from(key(13, LENGTH_DELIMITED)) | (extra + 2) << 8 | u64::from(key(1, VARINT)) << 16 | varint << 24,
        4 + extra as usize,
    )
}

/// Position, intensity and radial velocity, and perhaps reflectivity and pulse width.
fn measured_length(layout: Layout) -> usize {
    29 + 9 * if layout.has_pulses { 4 } else { 2 }
}

pub struct DetectionWriter {
    beams: Vec<BeamEntry>,
    /// Turns an upward elevation into the output's.
    elevation_factor: f64,
    /// For each source of the cloud.
    openings: Vec<Opening>,
}

impl DetectionWriter {
    pub fn new(pattern: &Pattern, elevation_factor: f64) -> Self {
        let entry = |(beam, &slot): (&crate::scan::Beam, &u32)| {
            // Adding zero turns -0 into 0.
            BeamEntry {
                azimuth_rad: beam.azimuth_rad,
                elevation_rad: beam.elevation_rad * elevation_factor + 0.0,
                slot,
            }
        };
        let beams = pattern.beams().iter().zip(&pattern.tiling.slots).map(entry).collect();
        Self { beams, elevation_factor, openings: Vec::new() }
    }

    pub fn beam_count(&self) -> usize {
        self.beams.len()
    }

    /// Must come before the calls below for each new cloud.
    pub fn prepare(&mut self, cloud: &Cloud) {
        self.openings.clear();
        self.openings.extend(cloud.sources.iter().map(|&(kind, id)| Opening::new(kind, id, cloud.layout.is_organised)));
    }

    /// No cloud's detections are longer than this.
    pub fn longest(&self, layout: Layout) -> usize {
        let opening = Opening::new(PointKind::Clutter, u64::MAX, false);
        self.beams.len()
            * layout.echoes
            * (usize::from(opening.length) + 2 + measured_length(layout) + beam_id_field(u32::MAX).1)
    }

    /// Visits each point of `beams` that is written, with its beam, its id in OSI, and the indices of its tile and lane.
    #[inline(always)]
    fn for_each(
        &self,
        cloud: &Cloud,
        layout: Layout,
        beams: Range<usize>,
        mut visit: impl FnMut(&Opening, &BeamEntry, u32, usize, usize),
    ) {
        for (beam, id) in self.beams[beams.clone()].iter().zip(beams.start as u32..) {
            let later_slot = self.beams.get(id as usize + PREFETCH_BEAMS).map_or(0, |later| later.slot);
            for echo in 0..layout.echoes {
                cloud.prefetch(layout, later_slot, echo);
                let (tile, lane) = layout.place(beam.slot, echo);
                let opening = &self.openings[cloud.tiles[tile].source.0[lane] as usize];
                if opening.length > 0 {
                    visit(opening, beam, id + echo as u32 * Point::ECHO_STEP, tile, lane);
                }
            }
        }
    }

    /// The encoded length of the detections of `beams`.
    pub fn length(&self, cloud: &Cloud, beams: Range<usize>) -> usize {
        let mut length = 0;
        self.for_each(cloud, cloud.layout, beams, |opening, _, id, _, _| {
            length += usize::from(opening.length + opening.classification.1)
                + measured_length(cloud.layout)
                + beam_id_field(id).1;
        });
        length
    }

    /// Writes the detections of `beams` to the start of `out`. Returns their length and how many are valid.
    pub fn write(&self, cloud: &Cloud, beams: Range<usize>, out: &mut [u8]) -> (usize, usize) {
        // The commonest layouts each get a loop of their own, compiled without the tests of the others.
        let plain = Layout { echoes: 1, has_own_angles: false, ..cloud.layout };
        match cloud.layout {
            Layout { echoes: 2, has_pulses: true, .. } => {
                self.write_as(cloud, Layout { echoes: 2, has_pulses: true, ..cloud.layout }, beams, out)
            }
            layout if layout != plain => self.write_as(cloud, layout, beams, out),
            Layout { has_pulses: true, .. } => self.write_as(cloud, Layout { has_pulses: true, ..plain }, beams, out),
            _ => self.write_as(cloud, Layout { has_pulses: false, ..plain }, beams, out),
        }
    }

    #[inline(always)]
    fn write_as(&self, cloud: &Cloud, layout: Layout, beams: Range<usize>, out: &mut [u8]) -> (usize, usize) {
        let (mut written, mut count, mut detour) = (0, 0, [0; WINDOW]);
        self.for_each(
            cloud,
            layout,
            beams,
            #[inline(always)]
            |opening, beam, id, index, lane| {
                let tile = &cloud.tiles[index];
                let details = layout.has_details().then(|| &cloud.details[index]);
                // What follows `out` is another thread's, so the last few detections take a detour.
                let has_room = out.len() - written >= WINDOW;
                let window = out[written..].first_chunk_mut().unwrap_or(&mut detour);
                window[..32].copy_from_slice(&opening.bytes);
                // The masks change nothing; they let the compiler drop every bounds check below.
                let mut cursor = Cursor { window, length: usize::from(opening.length & 31) };
                cursor.put([key(3, LENGTH_DELIMITED), 27]);
                cursor.double(1, tile.range_m.0[lane]);
                if let Some(details) = details.filter(|_| layout.has_own_angles) {
                    cursor.double(2, details.azimuth_rad.0[lane]);
                    cursor.double(3, f64::from(details.elevation_rad.0[lane]) * self.elevation_factor + 0.0);
                } else {
                    cursor.double(2, beam.azimuth_rad);
                    cursor.double(3, beam.elevation_rad);
                }
                cursor.double(
                    7,
                    details.map_or(tile.reflectivity_percent.0[lane].min(100.0), |details| {
                        details.intensity_percent.0[lane]
                    }),
                );
                cursor.put_part(opening.classification.0, usize::from(opening.classification.1 & 2));
                if let Some(details) = details.filter(|_| layout.has_pulses) {
                    cursor.double(10, tile.reflectivity_percent.0[lane]);
                    cursor.double(11, details.pulse_width_m.0[lane]);
                }
                cursor.double(12, tile.radial_velocity_m_s.0[lane]);
                let (beam_id, beam_id_length) = beam_id_field(id);
                cursor.put_part(beam_id.to_le_bytes(), beam_id_length);
                let Cursor { window, length } = cursor;
                window[1] = length as u8 - 2;
                if !has_room {
                    out[written..][..length].copy_from_slice(&detour[..length]);
                }
                written += length;
                count += usize::from(opening.is_valid);
            },
        );
        (written, count)
    }
}
