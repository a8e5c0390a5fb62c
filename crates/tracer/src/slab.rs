//! Tests of rays, cones and pyramids against boxes along the axes, 16 at a time.

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*};
use osiray_simd::lanes::{LaneSet, Vectors};

use crate::Vec3;

/// Sixteen boxes, relative to the origin of the rays that they are tested against.
#[derive(Clone, Copy)]
pub(crate) struct Boxes<S: Simd> {
    pub min: Vectors<S>,
    pub max: Vectors<S>,
}

/// The reciprocals of directions. They stay finite, so that a ray in the plane of a box's face gives no NaN.
#[inline(always)]
pub(crate) fn reciprocal<S: Simd>(direction: Vectors<S>) -> Vectors<S> {
    #[inline(always)]
    fn of<S: Simd>(value: f32x16<S>) -> f32x16<S> {
        f32x16::splat(value.simd, 1.0) / value.abs().max(1e-20).copysign(value)
    }
    Vectors { x: of(direction.x), y: of(direction.y), z: of(direction.z) }
}

impl<S: Simd> Boxes<S> {
    /// One box in all lanes.
    #[inline(always)]
    pub fn splat(simd: S, min: [f32; 3], max: [f32; 3]) -> Self {
        Self { min: Vectors::splat(simd, min), max: Vectors::splat(simd, max) }
    }

    #[inline(always)]
    pub fn scaled(self, by: Vectors<S>) -> Self {
        Self { min: self.min.scaled(by), max: self.max.scaled(by) }
    }

    #[inline(always)]
    pub fn relative_to(self, origin_m: Vectors<S>) -> Self {
        Self { min: self.min - origin_m, max: self.max - origin_m }
    }

    #[inline(always)]
    pub fn grown(self, margin_m: f32x16<S>) -> Self {
        Self { min: self.min.plus_all(-margin_m), max: self.max.plus_all(margin_m) }
    }

    /// From the origin to the nearest point of each box.
    #[inline(always)]
    pub fn distance_m(self) -> f32x16<S> {
        self.min.max(-self.max).max(Vectors::splat(self.min.x.simd, [0.0; 3])).length()
    }

    /// The lanes whose ray meets its box within `limit_m`.
    ///
    /// This is the slab test of Kay and Kajiya, "Ray tracing complex scenes" (1986): a ray is in a box while it is
    /// between the two faces of every axis.
    #[inline(always)]
    pub fn slab_test(self, reciprocal: Vectors<S>, limit_m: f32x16<S>) -> mask32x16<S> {
        let [entry, exit] = self.span(reciprocal, limit_m);
        entry.simd_le(exit)
    }

    /// Where each ray enters its box and where it leaves, from 0 to `limit_m`. They are the wrong way round for a miss.
    #[inline(always)]
    pub fn span(self, reciprocal: Vectors<S>, limit_m: f32x16<S>) -> [f32x16<S>; 2] {
        let (a, b) = (self.min.scaled(reciprocal), self.max.scaled(reciprocal));
        let entry = a.x.min(b.x).max(a.y.min(b.y)).max(a.z.min(b.z).max(0.0));
        let exit = a.x.max(b.x).min(a.y.max(b.y)).min(a.z.max(b.z).min(limit_m));
        [entry, exit]
    }

    /// The lanes in which some ray of a frustum may meet its box within `limit_m`. At every range that counts, the rays
    /// are within `width_m` of the frustum's axis. So if one meets the box, the axis meets the box grown by that width.
    #[inline(always)]
    pub fn frustum_test(self, reciprocal_axis: Vectors<S>, width_m: f32x16<S>, limit_m: f32x16<S>) -> LaneSet {
        LaneSet::of(self.grown(width_m).slab_test(reciprocal_axis, limit_m))
    }

    /// The boxes that may reach into a pyramid about the origin, given by the inward normals of its sides. A box is
    /// outside if its highest corner is below one side.
    #[inline(always)]
    pub fn pyramid_test(self, sides: &[Vec3; 4]) -> LaneSet {
        let mut lanes = LaneSet::ALL;
        for side in sides {
            let side = Vectors::splat(self.min.x.simd, [side.x as f32, side.y as f32, side.z as f32]);
            let heights = self.min.scaled(side).max(self.max.scaled(side));
            lanes = lanes.and(LaneSet::of((heights.x + heights.y + heights.z).simd_ge(0.0)));
        }
        lanes
    }
}
