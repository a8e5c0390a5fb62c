//! Pictures as the frames of a GIF.

use std::io::Write;

use plotters::style::RGBColor;

use super::beams::BEAM;
use super::canvas::{BACKGROUND, Drawn, GRID, INK, Picture, heat, mixed};

/// Viewers play anything faster slowly.
const SHORTEST_FRAME_S: f64 = 0.02;
/// The low bits of each colour channel do not count when the nearest colour is looked up.
const IGNORED_BITS: u32 = 2;

/// The colours that pictures are drawn in, and their blends with the background. All frames share them.
fn palette() -> Vec<[u8; 3]> {
    let shares = |count: u16| (0..count).map(move |step| f32::from(step) / f32::from(count - 1));
    let blends = |colour| shares(40).map(move |share| mixed(&[BACKGROUND, colour], share));
    let colours = [GRID].into_iter().chain(blends(INK)).chain(blends(BEAM)).chain(shares(175).map(heat));
    colours.map(|RGBColor(red, green, blue)| [red, green, blue]).collect()
}

/// Writes each frame as it comes.
pub struct Animation<W: Write> {
    encoder: gif::Encoder<W>,
    palette: Vec<[u8; 3]>,
    nearest: Vec<Option<u8>>,
    frame_s: f64,
    frames: u64,
}

impl<W: Write> Animation<W> {
    /// All frames have the size of `first`.
    pub fn new(out: W, first: &Picture, frame_s: f64) -> Drawn<Self> {
        let palette = palette();
        let mut encoder = gif::Encoder::new(out, first.width, first.height, palette.as_flattened())?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        let nearest = vec![None; 1 << (3 * (8 - IGNORED_BITS))];
        let mut animation = Self { encoder, palette, nearest, frame_s: frame_s.max(SHORTEST_FRAME_S), frames: 0 };
        animation.add(first).map(|()| animation)
    }

    fn index(&mut self, colour: [u8; 3]) -> u8 {
        let key = colour.iter().fold(0, |key, &part| key << (8 - IGNORED_BITS) | usize::from(part >> IGNORED_BITS));
        *self.nearest[key].get_or_insert_with(|| {
            let distance =
                |known: &[u8; 3]| known.iter().zip(colour).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum::<u32>();
            self.palette.iter().zip(0..=u8::MAX).min_by_key(|(known, _)| distance(known)).map_or(0, |(_, index)| index)
        })
    }

    pub fn add(&mut self, picture: &Picture) -> Drawn {
        let indices: Vec<u8> = picture.pixels.as_chunks().0.iter().map(|&colour| self.index(colour)).collect();
        // A GIF counts in hundredths of a second. Rounding the times, and not the steps, keeps the pace.
        let [start, end] = [self.frames, self.frames + 1].map(|frames| (frames as f64 * self.frame_s * 100.0).round());
        self.frames += 1;
        let frame = gif::Frame::from_indexed_pixels(picture.width, picture.height, indices, None);
        Ok(self.encoder.write_frame(&gif::Frame { delay: (end - start) as u16, ..frame })?)
    }

    /// Gives back what it has written to.
    pub fn finish(self) -> Drawn<W> {
        Ok(self.encoder.into_inner()?)
    }
}
