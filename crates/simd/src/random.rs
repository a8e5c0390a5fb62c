//! Random numbers that are a function of seed, sensor id, scan number and beam alone, so that no order of work shows.

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};

use crate::maths::{ln, sin_cos};

/// No value of [`Random::normals`] is larger, nor is the length of a pair.
pub const MAX_DEVIATIONS: f32 = 5.8;

/// One number for each beam.
#[derive(Debug, Clone, Copy, Default)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64, sensor_id: u64, scan_number: i64) -> Self {
        Self(0).branch(seed).branch(sensor_id).branch(scan_number as u64)
    }

    /// Other numbers, unrelated to these and to those of any other `label`. The mixing is SplitMix64's, from Steele, Lea
    /// and Flood, "Fast splittable pseudorandom number generators" (2014).
    #[inline(always)]
    pub fn branch(self, label: u64) -> Self {
        let mut key = self.0.wrapping_add(label.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        key = (key ^ key >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        key = (key ^ key >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(key ^ key >> 31)
    }

    /// The numbers that belong to one object of a world, whichever sensor looks at it.
    pub fn of_object(world_seed: u64, object_id: u64) -> Self {
        Self(1).branch(world_seed).branch(object_id)
    }

    /// One draw.
    pub fn bits(self) -> u32 {
        self.0 as u32
    }

    /// One draw from 0 to 1.
    pub fn uniform(self) -> f64 {
        f64::from(self.bits()) / 4_294_967_296.0
    }

    /// One standard normal deviate, by the method of [`Self::normals`].
    pub fn normal(self) -> f64 {
        let [radial, angular] = [self.0 >> 32, self.0 & 0xffff_ffff].map(|bits| (bits + 1) as f64 / 4_294_967_296.0);
        (-2.0 * libm::log(radial)).sqrt() * libm::cos(angular * std::f64::consts::TAU)
    }

    /// Two draws for each beam, each evenly spread above 0 and up to 1. A draw is two keyed rounds with the constants of
    /// MurmurHash3's finaliser, of which they share the first.
    #[inline(always)]
    pub fn uniforms<S: Simd>(self, beam_ids: u32x16<S>) -> [f32x16<S>; 2] {
        #[inline(always)]
        fn round<S: Simd>(mut bits: u32x16<S>) -> u32x16<S> {
            bits = (bits ^ bits >> 16) * 0x85eb_ca6b_u32;
            (bits ^ bits >> 13) * 0xc2b2_ae35_u32
        }
        #[inline(always)]
        fn share<S: Simd>(bits: u32x16<S>) -> f32x16<S> {
            ((bits >> 8).bitcast::<i32x16<S>>() + 1).to_float::<f32x16<S>>() * (1.0 / 16_777_216.0)
        }
        let bits = round(beam_ids + self.0 as u32) + (self.0 >> 32) as u32;
        [share(round(bits)), share(round(bits + 0x9e37_79b9_u32))]
    }

    /// Two independent standard normal deviates. See Box and Muller, "A note on the generation of random normal
    /// deviates" (1958).
    #[inline(always)]
    pub fn normals<S: Simd>(self, beam_ids: u32x16<S>) -> [f32x16<S>; 2] {
        let [radial, angular] = self.uniforms(beam_ids);
        let length = (ln(radial) * -2.0).max(0.0).sqrt();
        let [sin, cos] = sin_cos((angular - 0.5) * std::f32::consts::TAU);
        [length * cos, length * sin]
    }
}

/// The chance that a standard normal deviate stays below `deviations`.
pub fn normal_chance(deviations: f64) -> f64 {
    libm::erfc(-deviations / std::f64::consts::SQRT_2) / 2.0
}

/// The value that a standard normal deviate stays below with this probability.
pub fn normal_quantile(probability: f64) -> f64 {
    let halve = |[low, high]: [f64; 2], _| {
        let middle = (low + high) / 2.0;
        if normal_chance(middle) < probability { [middle, high] } else { [low, middle] }
    };
    (0..50).fold([-8.0, 8.0], halve)[1]
}
