//! The hits of a beam's sub-rays, merged into echoes.

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*, u32x16};

use osiray_simd::lanes::{Lanes, opaque};
use osiray_tracer::SurfaceId;

/// What came back to each of 16 beams from one range.
#[derive(Clone, Copy)]
pub struct Echo<S: Simd> {
    /// The [`SurfaceId`] that gave most of it; [`SurfaceId::NONE`] in lanes without an echo.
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
    /// Stands for rain, snow, fog and spray.
    pub const CLUTTER: u32 = SurfaceId::NONE.0 - 1;
    /// Ghosts count down from here, by the leg of the paths that they end on.
    pub const FIRST_GHOST: u32 = Self::CLUTTER - 1;

    #[inline(always)]
    pub fn none(simd: S) -> Self {
        let zero = f32x16::splat(simd, 0.0);
        Self {
            surface: u32x16::splat(simd, SurfaceId::NONE.0),
            range_m: zero,
            reflectivity: zero,
            depth_m2: zero,
            ln_margin: zero,
        }
    }

    #[inline(always)]
    pub fn exists(&self) -> mask32x16<S> {
        self.surface.simd_ne(SurfaceId::NONE.0)
    }

    #[inline(always)]
    pub fn keep(&mut self, lanes: mask32x16<S>) {
        self.surface = lanes.select(self.surface, u32x16::splat(self.surface.simd, SurfaceId::NONE.0));
    }

    /// A reading where there is an echo.
    #[inline(always)]
    pub fn or_zero(&self, reading: f32x16<S>) -> Lanes {
        self.exists().select(reading, f32x16::splat(reading.simd, 0.0)).into()
    }

    /// Becomes `other` in these lanes.
    #[inline(always)]
    pub fn replace(&mut self, lanes: mask32x16<S>, other: &Self) {
        let old = opaque(self);
        *self = Self {
            surface: lanes.select(other.surface, old.surface),
            range_m: lanes.select(other.range_m, old.range_m),
            reflectivity: lanes.select(other.reflectivity, old.reflectivity),
            depth_m2: lanes.select(other.depth_m2, old.depth_m2),
            ln_margin: lanes.select(other.ln_margin, old.ln_margin),
        };
    }
}

/// The range of a sub-ray that hit nothing, or is already part of an echo.
pub const NO_HIT_M: f32 = 1e9;
/// The range of one that the host's body has stopped. It is before any minimum range, so it gives no point.
pub const BLOCKED_M: f32 = -1e4;

/// A tenth more than the depth that a beam covers on a plane, so that rounding and a slight curve split no echo.
const SLANT_ALLOWANCE: f32 = 1.1;

/// What one sub-ray or second path of each of 16 beams brings back.
#[derive(Debug, Clone, Copy, Default)]
pub struct SubRayReturn {
    pub range_m: Lanes,
    /// The surface's reflectivity times the sub-ray's share of the beam.
    pub power: Lanes,
    pub cos_incidence: Lanes,
    /// As in an [`Echo`].
    pub surface: Lanes<u32>,
}

impl SubRayReturn {
    /// One that is no part of a slanted surface's stretched echo.
    #[inline(always)]
    pub fn unslanted<S: Simd>(range_m: f32x16<S>, power: f32x16<S>, surface: u32x16<S>) -> Self {
        Self { range_m: range_m.into(), power: power.into(), cos_incidence: Lanes([1.0; 16]), surface: surface.into() }
    }
}

/// Takes the nearest echo of each beam out of its sub-rays' `returns`, and moves `nearest_m` on to the next.
///
/// Hits merge while the pulse cannot separate them. On a slanted surface the sub-rays land far apart, though the real
/// echo is one stretched pulse. A beam of width w at incidence θ covers a depth of w tan θ, so a hit also belongs to the
/// echo if its excess beyond the separation is at most that. The test is multiplied by cos θ and squared, which needs
/// no division and no root.
#[inline(always)]
pub fn take_nearest<S: Simd>(
    nearest_m: &mut f32x16<S>,
    returns: &mut [SubRayReturn],
    separation_m: f32,
    width_rad: f32,
) -> Echo<S> {
    let (simd, start_m) = (nearest_m.simd, *nearest_m);
    let (zero, no_hit_m) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, NO_HIT_M));
    let mut start_cos = zero;
    for found in &*returns {
        start_cos = found.range_m.load(simd).simd_eq(start_m).select(found.cos_incidence.load(simd), start_cos);
    }
    // The host's body has no slant that could join a real hit to it.
    start_cos = start_m.simd_eq(BLOCKED_M).select(zero + 1.0, start_cos);

    let mut echo = Echo::none(simd);
    let (mut strongest, mut first_moment, mut second_moment) = (zero - 1.0, zero, zero);
    *nearest_m = no_hit_m;
    for found in returns {
        let range_m = opaque(&found.range_m).load(simd);
        let behind_m = range_m - start_m;
        let is_left = range_m.simd_lt(no_hit_m);
        let mut is_member = is_left & behind_m.simd_le(separation_m);
        if (is_left & !is_member).any_true() {
            // Both ends must be slanted, or an edge would merge with the road behind it.
            let cos = found.cos_incidence.load(simd).max(start_cos);
            let excess_m = (behind_m - separation_m) * cos;
            let width_m = range_m * (SLANT_ALLOWANCE * width_rad);
            is_member |= is_left & (excess_m * excess_m).simd_le(width_m * width_m * (-cos * cos + 1.0));
            *nearest_m = nearest_m.min(is_member.select(no_hit_m, range_m));
        }
        found.range_m = is_member.select(no_hit_m, range_m).into();
        let power = is_member.select(found.power.load(simd), zero);
        let is_strongest = is_member & power.simd_gt(strongest);
        strongest = is_strongest.select(power, strongest);
        echo.surface = is_strongest.select(found.surface.load(simd), echo.surface);
        echo.reflectivity += power;
        first_moment += power * behind_m;
        second_moment += power * behind_m * behind_m;
    }

    // The echo's range and depth are the mean and the variance of its hits, weighted by their power.
    let per_power = (zero + 1.0) / echo.reflectivity.max(1e-20);
    let mean_m = first_moment * per_power;
    echo.range_m = start_m + mean_m;
    echo.depth_m2 = (second_moment * per_power - mean_m * mean_m).max(0.0);
    echo
}
