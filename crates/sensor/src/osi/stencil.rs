//! An encoded `LidarDetection` whose numbers are still to be filled in.

use prost::Message;

use super::cursor::{LENGTH_DELIMITED, VARINT, WINDOW, key};
use super::osi3::{self, DetectionClassification as Class};
use osiray_models::cloud::PointKind;
use osiray_models::lidar::CloudFormat;

/// A key and a double.
const FIELD: usize = 9;
/// The most bytes before `beam_id`, without and with reflectivity and pulse width, up to the next quick size.
const SIZES: [usize; 2] = [80, 96];

/// The `beam_id` field, in the low bytes, and its length. The id is below 2^28, and starts at the fourth byte.
#[inline(always)]
pub fn beam_id_field(id: u32) -> (u64, usize) {
    let id = u64::from(id);
    let extra = u64::from(id >= 1 << 7) + u64::from(id >= 1 << 14) + u64::from(id >= 1 << 21);
    let groups = id & 0x7f | (id & 0x7f << 7) << 1 | (id & 0x7f << 14) << 2 | (id & 0x7f << 21) << 3;
    let varint = groups | 0x80_8080 >> (24 - 8 * extra);
    (
        u64::from(key(13, LENGTH_DELIMITED)) | (extra + 2) << 8 | u64::from(key(1, VARINT)) << 16 | varint << 24,
        4 + extra as usize,
    )
}

/// All that the detections of one source share.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub struct Stencil {
    bytes: [u8; SIZES[1]],
    /// Where the fields of the position start.
    position: u8,
    length: u8,
    is_valid: bool,
}

impl Stencil {
    pub const EMPTY: Self = Self { bytes: [0; SIZES[1]], position: 0, length: 0, is_valid: false };

    pub fn new((kind, object_id): (PointKind, u64), format: CloudFormat) -> Self {
        let is_valid = kind != PointKind::Missing;
        let opening = osi3::LidarDetection {
            existence_probability: Some(f64::from(u8::from(is_valid))),
            object_id: Some(object_id.into()),
            ..Default::default()
        };
        let position = 2 + opening.encoded_len() + 2;
        let (blank, pulse) = (Some(0.0), format.has_pulses.then_some(0.0));
        let detection = osi3::LidarDetection {
            position: Some(osi3::Spherical3d { distance: blank, azimuth: blank, elevation: blank }),
            intensity: blank,
            classification: match kind {
                PointKind::Surface => None,
                PointKind::Clutter => Some(Class::Clutter.into()),
                PointKind::Ghost => Some(Class::Other.into()),
                PointKind::Missing => Some(Class::Invalid.into()),
            },
            reflectivity: pulse,
            echo_pulse_width: pulse,
            radial_velocity: blank,
            ..opening
        };
        let mut bytes = [key(2, LENGTH_DELIMITED); SIZES[1]];
        detection.encode(&mut &mut bytes[2..]).expect("the longest fits");
        Self { bytes, position: position as u8, length: 2 + detection.encoded_len() as u8, is_valid }
    }

    #[inline(always)]
    pub fn hold(&self) -> Held<'_> {
        // The limits change nothing; they let the compiler drop every bounds check below.
        let (position, length) = (usize::from(self.position & 31), usize::from(self.length).clamp(3 * FIELD, SIZES[1]));
        Held { bytes: &self.bytes, position, length, is_valid: self.is_valid }
    }
}

/// A stencil with its measures in registers.
#[derive(Clone, Copy)]
pub struct Held<'a> {
    bytes: &'a [u8; SIZES[1]],
    position: usize,
    /// Without `beam_id`.
    pub length: usize,
    pub is_valid: bool,
}

impl Held<'_> {
    /// Writes a detection to the start of `out` and gives its length. `first` is range, azimuth, elevation and intensity,
    /// and `pulse` reflectivity and width.
    #[inline(always)]
    pub fn fill(
        &self,
        out: &mut [u8],
        first: [f64; 4],
        pulse: Option<[f64; 2]>,
        velocity: f64,
        beam_id: (u64, usize),
    ) -> usize {
        let length = self.length + beam_id.1;
        match out.first_chunk_mut() {
            Some(window) => self.write(window, first, pulse, velocity, beam_id),
            // What follows `out` is another thread's, so the last few detections take a detour.
            None => {
                let mut detour = [0; WINDOW];
                self.write(&mut detour, first, pulse, velocity, beam_id);
                out[..length].copy_from_slice(&detour[..length]);
            }
        }
        length
    }

    #[inline(always)]
    fn write(
        &self,
        window: &mut [u8; WINDOW],
        first: [f64; 4],
        pulse: Option<[f64; 2]>,
        velocity: f64,
        (beam_id, id_length): (u64, usize),
    ) {
        let (position, end) = (self.position, self.length);
        let size = SIZES[usize::from(pulse.is_some())];
        window[..size].copy_from_slice(&self.bytes[..size]);
        window[1] = (end + id_length - 2) as u8;
        let mut put = |field: usize, value: f64| window[field + 1..][..8].copy_from_slice(&value.to_le_bytes());
        for (index, value) in first.into_iter().enumerate() {
            put(position + index * FIELD, value);
        }
        if let Some([reflectivity, width]) = pulse {
            put(end - 3 * FIELD, reflectivity);
            put(end - 2 * FIELD, width);
        }
        put(end - FIELD, velocity);
        window[end..][..8].copy_from_slice(&beam_id.to_le_bytes());
    }
}
