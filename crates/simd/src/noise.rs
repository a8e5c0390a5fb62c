//! Random fields: numbers that are a function of a place and a key alone.
//!
//! Places are in cells, and within ±2³¹. Each field gives three independent values, with a mean of 0 and a standard
//! deviation of 1. See Ebert and others, "Texturing and modeling: a procedural approach" (2003), on lattice noises.

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};

use crate::lanes::Vectors;

/// Large odd numbers, by which a step along each axis changes a cell's number.
const STRIDES: [u32; 3] = [0x9e37_79b1, 0x85eb_ca77, 0xc2b2_ae3d];
/// Of a whole number that is evenly spread from 0 to 1023.
const MEAN: f32 = 511.5;
const DEVIATION: f32 = 295.6;

/// The number of the cell that holds each place, and where in that cell it is.
#[inline(always)]
fn locate<S: Simd>(place: Vectors<S>, key: u32x16<S>) -> (u32x16<S>, Vectors<S>) {
    #[inline(always)]
    fn steps<S: Simd>(whole: f32x16<S>, axis: usize) -> u32x16<S> {
        whole.to_int::<i32x16<S>>().bitcast::<u32x16<S>>() * STRIDES[axis]
    }
    let corner = place.floor();
    (key + steps(corner.x, 0) + steps(corner.y, 1) + steps(corner.z, 2), place - corner)
}

/// Three numbers from 0 to 1023.
#[inline(always)]
fn draw<S: Simd>(mut cell: u32x16<S>) -> Vectors<S> {
    #[inline(always)]
    fn number<S: Simd>(bits: u32x16<S>) -> f32x16<S> {
        (bits & 1023_u32).bitcast::<i32x16<S>>().to_float()
    }
    cell = (cell ^ cell >> 15) * 0x2c1b_3c6d_u32;
    cell = (cell ^ cell >> 13) * 0x297a_2d39_u32;
    Vectors { x: number(cell >> 22), y: number(cell >> 12), z: number(cell >> 2) }
}

#[inline(always)]
fn standardised<S: Simd>(values: Vectors<S>, deviation: f32) -> Vectors<S> {
    let simd = values.x.simd;
    values.plus_all(f32x16::splat(simd, -MEAN)) * f32x16::splat(simd, 1.0 / deviation)
}

/// Constant within each cell, and evenly spread up to ±√3.
#[inline(always)]
pub fn cell_noise<S: Simd>(place: Vectors<S>, key: u32x16<S>) -> Vectors<S> {
    standardised(draw(locate(place, key).0), DEVIATION)
}

/// Continuous, and close to normally distributed.
///
/// The cell is cut into six tetrahedra along its diagonal, and the values at the four corners of the one that holds the
/// place are mixed. That takes half the draws of a trilinear mix. Four barycentric weights have a mean sum of squares of
/// 2/5, which is the variance that is left.
#[inline(always)]
pub fn value_noise<S: Simd>(place: Vectors<S>, key: u32x16<S>) -> Vectors<S> {
    let (cell, Vectors { x, y, z }) = locate(place, key);
    let (most, least) = (x.max(y).max(z), x.min(y).min(z));
    let middle = x + y + z - most - least;
    let simd = key.simd;
    let (along_x, along_y, along_z) =
        (u32x16::splat(simd, STRIDES[0]), u32x16::splat(simd, STRIDES[1]), u32x16::splat(simd, STRIDES[2]));
    let first_step = x.simd_eq(most).select(along_x, y.simd_eq(most).select(along_y, along_z));
    let last_step = z.simd_eq(least).select(along_z, y.simd_eq(least).select(along_y, along_x));
    let far = cell + along_x + along_y + along_z;
    let mixed = draw(cell) * (-most + 1.0)
        + draw(cell + first_step) * (most - middle)
        + draw(far - last_step) * (middle - least)
        + draw(far) * least;
    standardised(mixed, DEVIATION * 0.632_456)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Level, dispatch};

    /// Both fields at 160,000 places along a slanted line.
    fn samples(step: f32) -> Vec<[f32; 6]> {
        let mut found = Vec::new();
        dispatch!(Level::default(), simd => for packet in 0..10_000 {
            let along = f32x16::from_fn(simd, |lane| (16 * packet + lane) as f32 * step - 40.0);
            let (place, key) = (Vectors::splat(simd, [0.81, -0.37, 0.453]) * along, u32x16::splat(simd, 7));
            let [a, b] = [cell_noise(place, key), value_noise(place, key)];
            found.extend((0..16).map(|lane| [a.x, a.y, a.z, b.x, b.y, b.z].map(|values| values[lane])));
        });
        found
    }

    #[test]
    fn the_values_are_standard_and_independent() {
        let samples = samples(0.7);
        let mean = |of: &dyn Fn(&[f32; 6]) -> f32| samples.iter().map(of).sum::<f32>() / samples.len() as f32;
        for a in 0..6 {
            assert!(mean(&|it| it[a]).abs() < 0.02);
            for b in a / 3 * 3..a / 3 * 3 + 3 {
                let covariance = mean(&|it| it[a] * it[b]);
                assert!((covariance - f32::from(a == b)).abs() < 0.02, "{a} {b}: {covariance}");
            }
        }
    }

    #[test]
    fn value_noise_has_no_jumps() {
        let largest = samples(0.001).windows(2).map(|pair| (pair[1][3] - pair[0][3]).abs()).fold(0.0, f32::max);
        assert!((0.001..0.015).contains(&largest), "{largest}");
    }
}
