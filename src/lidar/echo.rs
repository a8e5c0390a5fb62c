//! The hits of a beam's sub-rays, merged into echoes.

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*, u32x16};

use crate::lanes::Lanes;
use crate::trace::Surface;

/// What came back to each of 16 beams from one range.
#[derive(Clone, Copy)]
pub struct Echo<S: Simd> {
    /// The [`Surface`] that gave most of it; [`Surface::NONE`] in lanes without an echo.
    pub surface: u32x16<S>,
    pub range_m: f32x16<S>,
    /// The surfaces' reflectivities, each times its share of the beam.
    pub reflectivity: f32x16<S>,
    /// The variance of the ranges that it is made of.
    pub depth_m2: f32x16<S>,
    /// The logarithm of its power over that of the data sheet's target. The receiver fills it in.
    pub ln_margin: f32x16<S>,
}

impl<S: Simd> Echo<S> {
    /// Stands for rain and fog.
    pub const CLUTTER: u32 = Surface::NONE.0 - 1;

    #[inline(always)]
    pub fn none(simd: S) -> Self {
        let zero = f32x16::splat(simd, 0.0);
        Self {
            surface: u32x16::splat(simd, Surface::NONE.0),
            range_m: zero,
            reflectivity: zero,
            depth_m2: zero,
            ln_margin: zero,
        }
    }

    #[inline(always)]
    pub fn exists(&self) -> mask32x16<S> {
        self.surface.simd_ne(Surface::NONE.0)
    }

    #[inline(always)]
    pub fn keep(&mut self, lanes: mask32x16<S>) {
        self.surface = lanes.select(self.surface, u32x16::splat(self.surface.simd, Surface::NONE.0));
    }

    /// Becomes `other` in these lanes.
    #[inline(always)]
    pub fn replace(&mut self, lanes: mask32x16<S>, other: &Self) {
        self.surface = lanes.select(other.surface, self.surface);
        self.range_m = lanes.select(other.range_m, self.range_m);
        self.reflectivity = lanes.select(other.reflectivity, self.reflectivity);
        self.depth_m2 = lanes.select(other.depth_m2, self.depth_m2);
        self.ln_margin = lanes.select(other.ln_margin, self.ln_margin);
    }
}

/// One sub-ray of each of 16 beams.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    /// [`Self::GONE`] if it hit nothing or is already part of an echo.
    pub range_m: Lanes,
    /// The reflectivity times the sub-ray's weight.
    pub power: Lanes,
    pub cos_incidence: Lanes,
    pub surface: Lanes<u32>,
}

impl Sample {
    pub const GONE: f32 = 1e9;
}

/// Takes the nearest echo of each beam out of `samples`.
///
/// Hits merge while the pulse cannot separate them. On a slanted surface the sub-rays of a beam `width_rad` wide land
/// far apart though the real echo is one stretched pulse, so the slant widens the window.
#[inline(always)]
pub fn take_nearest<S: Simd>(simd: S, samples: &mut [Sample], separation_m: f32, width_rad: f32) -> Option<Echo<S>> {
    let (zero, gone) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, Sample::GONE));
    let (mut nearest_m, mut nearest_cos) = (gone, zero);
    for sample in samples.iter() {
        let is_nearer = sample.range_m.load(simd).simd_lt(nearest_m);
        nearest_m = is_nearer.select(sample.range_m.load(simd), nearest_m);
        nearest_cos = is_nearer.select(sample.cos_incidence.load(simd), nearest_cos);
    }
    if nearest_m.simd_eq(gone).all_true() {
        return None;
    }

    let mut echo = Echo::none(simd);
    let (mut strongest, mut first_moment, mut second_moment) = (zero - 1.0, zero, zero);
    for sample in samples {
        let range_m = sample.range_m.load(simd);
        let behind_m = range_m - nearest_m;
        let cos_incidence = sample.cos_incidence.load(simd).max(nearest_cos);
        let sin_incidence = (-cos_incidence * cos_incidence + 1.0).max(0.0).sqrt();
        let is_member = range_m.simd_lt(gone)
            & ((behind_m - separation_m) * cos_incidence).simd_le(range_m * sin_incidence * (1.1 * width_rad));
        let power = is_member.select(sample.power.load(simd), zero);
        let is_strongest = is_member & power.simd_gt(strongest);
        strongest = is_strongest.select(power, strongest);
        echo.surface = is_strongest.select(sample.surface.load(simd), echo.surface);
        echo.reflectivity += power;
        first_moment += power * behind_m;
        second_moment += power * behind_m * behind_m;
        sample.range_m = is_member.select(gone, range_m).into();
    }
    let per_power = (zero + 1.0) / echo.reflectivity.max(1e-20);
    let mean_m = first_moment * per_power;
    echo.range_m = nearest_m + mean_m;
    echo.depth_m2 = (second_moment * per_power - mean_m * mean_m).max(0.0);
    Some(echo)
}
