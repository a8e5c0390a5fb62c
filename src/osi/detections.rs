//! Writes `LidarDetection`s straight from the cloud's tiles, byte for byte as `prost` would and many times faster.

use std::ops::Range;

use prost::Message;

use super::osi3;
use crate::lidar::Cloud;
use crate::scan::Pattern;

const DETECTION_KEY: u8 = key(2, LENGTH_DELIMITED);
const LENGTH_DELIMITED: u8 = 2;
const DOUBLE: u8 = 1;

const fn key(tag: u8, wire_type: u8) -> u8 {
    tag << 3 | wire_type
}

/// Room for the longest detection and for stores that run past its end. It also keeps the length to one byte.
const WINDOW: usize = 128;

/// The start of every detection of one object: key, a place for the length, existence probability and object id.
#[derive(Clone, Copy)]
struct Opening {
    bytes: [u8; 32],
    length: u8,
}

impl Opening {
    fn new(object_id: u64) -> Self {
        let start = osi3::LidarDetection {
            existence_probability: Some(1.0),
            object_id: Some(object_id.into()),
            ..Default::default()
        };
        let mut bytes = [DETECTION_KEY; 32];
        start.encode(&mut &mut bytes[2..]).expect("two small fields fit");
        Self { bytes, length: 2 + start.encoded_len() as u8 }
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
        u64::from(key(13, LENGTH_DELIMITED)) | (extra + 2) << 8 | u64::from(key(1, 0)) << 16 | varint << 24,
        4 + extra as usize,
    )
}

/// Position, intensity and radial velocity.
const MEASURED_LENGTH: usize = 29 + 9 + 9;

/// Appends to a detection in its window.
struct Cursor<'a> {
    window: &'a mut [u8; WINDOW],
    length: usize,
}

impl Cursor<'_> {
    #[inline(always)]
    fn put<const N: usize>(&mut self, bytes: [u8; N]) {
        self.window[self.length..][..N].copy_from_slice(&bytes);
        self.length += N;
    }

    #[inline(always)]
    fn double(&mut self, tag: u8, value: impl Into<f64>) {
        self.put([key(tag, DOUBLE)]);
        self.put(value.into().to_le_bytes());
    }
}

pub struct DetectionWriter {
    beams: Vec<BeamEntry>,
    /// For each body of the cloud.
    openings: Vec<Opening>,
}

impl DetectionWriter {
    /// `elevation_factor` turns an upward elevation into the output's.
    pub fn new(pattern: &Pattern, elevation_factor: f64) -> Self {
        let entry = |(beam, &slot): (&crate::scan::Beam, &u32)| {
            // Adding zero turns -0 into 0.
            BeamEntry {
                azimuth_rad: beam.azimuth_rad,
                elevation_rad: beam.elevation_rad * elevation_factor + 0.0,
                slot,
            }
        };
        Self { beams: pattern.beams().iter().zip(&pattern.tiling.slots).map(entry).collect(), openings: Vec::new() }
    }

    pub fn beam_count(&self) -> usize {
        self.beams.len()
    }

    /// Must come before the calls below for each new cloud.
    pub fn prepare(&mut self, cloud: &Cloud) {
        self.openings.clear();
        self.openings.extend(cloud.object_ids.iter().map(|&id| Opening::new(id)));
    }

    /// No cloud's detections are longer than this.
    pub fn longest(&self) -> usize {
        self.beams.len() * (usize::from(Opening::new(u64::MAX).length) + MEASURED_LENGTH + 7)
    }

    /// The encoded length of the detections of `beams`.
    pub fn length(&self, cloud: &Cloud, beams: Range<usize>) -> usize {
        let length = |(beam, id): (&BeamEntry, u32)| {
            let (tile, lane) = cloud.at(beam.slot);
            let opening = self.openings.get(tile.body.0[lane] as usize)?;
            Some(usize::from(opening.length) + MEASURED_LENGTH + beam_id_field(id).1)
        };
        self.beams[beams.clone()].iter().zip(beams.start as u32..).filter_map(length).sum()
    }

    /// Writes the detections of `beams` to the start of `out`. Returns their length and their number.
    pub fn write(&self, cloud: &Cloud, beams: Range<usize>, out: &mut [u8]) -> (usize, usize) {
        let (mut written, mut count, mut detour) = (0, 0, [0; WINDOW]);
        for (beam, id) in self.beams[beams.clone()].iter().zip(beams.start as u32..) {
            let (tile, lane) = cloud.at(beam.slot);
            let Some(opening) = self.openings.get(tile.body.0[lane] as usize) else { continue };
            let fill = |window: &mut [u8; WINDOW]| {
                window[..32].copy_from_slice(&opening.bytes);
                // The mask changes nothing; it lets the compiler drop every bounds check below.
                let mut cursor = Cursor { window, length: usize::from(opening.length & 31) };
                cursor.put([key(3, LENGTH_DELIMITED), 27]);
                cursor.double(1, tile.range_m.0[lane]);
                cursor.double(2, beam.azimuth_rad);
                cursor.double(3, beam.elevation_rad);
                cursor.double(7, tile.intensity_percent.0[lane]);
                cursor.double(12, tile.radial_velocity_m_s.0[lane]);
                let (beam_id, beam_id_length) = beam_id_field(id);
                let length = cursor.length + beam_id_length;
                cursor.put(beam_id.to_le_bytes());
                window[1] = length as u8 - 2;
                length
            };
            // What follows `out` is another thread's, so the last few detections take a detour.
            let has_room = out.len() - written >= WINDOW;
            let length = fill(out[written..].first_chunk_mut().unwrap_or(&mut detour));
            if !has_room {
                out[written..][..length].copy_from_slice(&detour[..length]);
            }
            written += length;
            count += 1;
        }
        (written, count)
    }
}
