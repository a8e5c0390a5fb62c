//! Textures that divide faces: by the colours that select OpenMATERIAL's materials, or by what is transparent.

use std::io::Cursor;

use nalgebra::Vector2;
use png::{Decoder, Transformations};

use super::Fault;
use super::model::Face;

/// A face of several colours is quartered at most this often, and no further than to edges of `FINEST_M`.
pub const MAX_SPLITS: u32 = 6;
const FINEST_M: f64 = 0.05;
/// Of an asset. It bounds the work.
pub const MAX_TEXTURES: usize = 1024;
/// In width and in height.
const MAX_TEXELS: u32 = 16_384;
/// The most that a PNG can be compressed: 1032 times, and one bit for four bytes.
const BEST_COMPRESSION: usize = 1032 * 32;

pub struct Texture {
    size: Vector2<f32>,
    width: usize,
    channels: usize,
    pixels: Vec<u8>,
}

impl Texture {
    pub fn decode(file: &[u8]) -> Result<Self, Fault> {
        let mut decoder = Decoder::new(Cursor::new(file));
        decoder.set_transformations(Transformations::normalize_to_color8());
        let unreadable = |error| format!("it is not a readable PNG: {error}");
        let mut reader = decoder.read_info().map_err(unreadable)?;
        if reader.info().width.max(reader.info().height) > MAX_TEXELS {
            return Err(format!("it is over {MAX_TEXELS} texels wide or high"));
        }
        let bytes = reader.output_buffer_size().filter(|&bytes| bytes / BEST_COMPRESSION <= file.len());
        let (bytes, mut pixels) = (bytes.ok_or("it is too short for its size")?, Vec::new());
        pixels.try_reserve_exact(bytes).map_err(|error| error.to_string())?;
        pixels.resize(bytes, 0);
        let frame = reader.next_frame(&mut pixels).map_err(unreadable)?;
        let size = Vector2::new(frame.width as f32, frame.height as f32);
        Ok(Self { size, width: frame.width as usize, channels: frame.color_type.samples(), pixels })
    }

    /// Red, green, blue and alpha. The texture repeats.
    fn texel_at(&self, at: Vector2<f32>) -> [u8; 4] {
        let [column, row] =
            [0, 1].map(|axis| ((at[axis] - at[axis].floor()) * self.size[axis]).min(self.size[axis] - 1.0) as usize);
        let pixel = &self.pixels[(row * self.width + column) * self.channels..][..self.channels];
        let [red, green, blue] = [0, 1, 2].map(|index| pixel[if self.channels < 3 { 0 } else { index }]);
        [red, green, blue, if self.channels.is_multiple_of(2) { pixel[self.channels - 1] } else { u8::MAX }]
    }

    /// A face in pieces whose texels are of one sort each, with that sort.
    pub fn split<T: PartialEq>(&self, face: Face, max_splits: u32, sort: impl Fn([u8; 4]) -> T) -> Vec<(Face, T)> {
        let colour_at = |at| sort(self.texel_at(at));
        let (mut pieces, mut pending) = (Vec::new(), vec![(face, 0)]);
        while let Some((face, splits)) = pending.pop() {
            let [a, b, c] = face.texture_at.map(Vector2::from);
            let colour = colour_at((a + b + c) / 3.0);
            let texels =
                [b - a, c - b, a - c].map(|edge| edge.component_mul(&self.size).amax()).into_iter().fold(0.0, f32::max);
            let steps = texels.clamp(1.0, 23.0) as usize;
            let mut samples =
                (0..steps).flat_map(|i| (0..steps - i).map(move |j| [i, j].map(|k| (k as f32 + 0.33) / steps as f32)));
            let is_small =
                (0..3).all(|corner| (face.corners[corner] - face.corners[(corner + 1) % 3]).norm() < FINEST_M);
            if splits == max_splits
                || is_small
                || samples.all(|[u, v]| colour_at(a + (b - a) * u + (c - a) * v) == colour)
            {
                pieces.push((face, colour));
            } else {
                pending.extend(quarters(&face).map(|quarter| (quarter, splits + 1)));
            }
        }
        pieces
    }
}

fn quarters(face: &Face) -> [Face; 4] {
    // Each corner of a quarter lies midway between two corners of the face.
    let between =
        [[(0, 0), (0, 1), (2, 0)], [(0, 1), (1, 1), (1, 2)], [(2, 0), (1, 2), (2, 2)], [(0, 1), (1, 2), (2, 0)]];
    between.map(|pairs| Face {
        corners: pairs.map(|(a, b)| (face.corners[a] + face.corners[b]) / 2.0),
        texture_at: pairs.map(|(a, b)| [0, 1].map(|axis| (face.texture_at[a][axis] + face.texture_at[b][axis]) / 2.0)),
        ..*face
    })
}
