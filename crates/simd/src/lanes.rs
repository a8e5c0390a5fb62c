//! Sixteen values side by side: how they are stored, and vector arithmetic on them.
//!
//! Nothing here, or built on this, fuses a multiply with an add or estimates a reciprocal. Every instruction set
//! therefore rounds alike and gives the same bits.

use std::ops::{Add, Mul, Neg, Sub};

use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};

pub const LANES: usize = 16;

/// `value`, at an address that the compiler cannot tell is the same. It would otherwise turn a load, a select and a
/// store into a masked store, which takes AMD's processors twenty times as long.
#[inline(always)]
pub fn opaque<T>(value: &T) -> &T {
    std::hint::black_box(value)
}

/// Asks for a value to be brought into the cache. Any address will do.
#[inline(always)]
#[allow(unsafe_code, reason = "the intrinsic takes a pointer")]
pub fn prefetch<T>(value: *const T) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of::<T>()).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch reads nothing, whatever the address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(value.cast::<i8>().wrapping_add(offset)) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}

/// Sixteen values in memory.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Lanes<T = f32>(pub [T; LANES]);

impl Lanes<f32> {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }
}

impl Lanes<u32> {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> u32x16<S> {
        u32x16::load_array_ref(simd, &self.0)
    }
}

impl<S: Simd> From<f32x16<S>> for Lanes<f32> {
    #[inline(always)]
    fn from(values: f32x16<S>) -> Self {
        Self(values.to_array())
    }
}

impl<S: Simd> From<u32x16<S>> for Lanes<u32> {
    #[inline(always)]
    fn from(values: u32x16<S>) -> Self {
        Self(values.to_array())
    }
}

/// Sixteen vectors in memory, one array for each axis.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Lanes3(pub [Lanes; 3]);

impl Lanes3 {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Vectors<S> {
        Vectors { x: self.0[0].load(simd), y: self.0[1].load(simd), z: self.0[2].load(simd) }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> [f32; 3] {
        [self.0[0].0[lane], self.0[1].0[lane], self.0[2].0[lane]]
    }

    pub fn set(&mut self, lane: usize, vector: [f32; 3]) {
        for (axis, value) in self.0.iter_mut().zip(vector) {
            axis.0[lane] = value;
        }
    }
}

impl<S: Simd> From<Vectors<S>> for Lanes3 {
    #[inline(always)]
    fn from(vectors: Vectors<S>) -> Self {
        Self([vectors.x.into(), vectors.y.into(), vectors.z.into()])
    }
}

/// Sixteen vectors in registers.
#[derive(Clone, Copy)]
pub struct Vectors<S: Simd> {
    pub x: f32x16<S>,
    pub y: f32x16<S>,
    pub z: f32x16<S>,
}

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub fn splat(simd: S, [x, y, z]: [f32; 3]) -> Self {
        Self { x: f32x16::splat(simd, x), y: f32x16::splat(simd, y), z: f32x16::splat(simd, z) }
    }

    #[inline(always)]
    pub fn get(self, lane: usize) -> [f32; 3] {
        [self.x[lane], self.y[lane], self.z[lane]]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f32x16<S> {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    #[inline(always)]
    pub fn length(self) -> f32x16<S> {
        self.dot(self).sqrt()
    }

    #[inline(always)]
    pub fn normalised(self) -> Self {
        self * (f32x16::splat(self.x.simd, 1.0) / self.length())
    }

    /// For unit vectors: the unit vectors towards a greater azimuth and a greater elevation.
    #[inline(always)]
    pub fn across(self) -> [Self; 2] {
        // The nudge gives a pole the azimuth 0.
        let level = Self { x: self.x + 1e-12, y: self.y, z: f32x16::splat(self.x.simd, 0.0) }.normalised();
        let left = Self { x: -level.y, y: level.x, z: level.z };
        [left, self.cross(left)]
    }

    #[inline(always)]
    pub fn select(lanes: mask32x16<S>, chosen: Self, other: Self) -> Self {
        Self {
            x: lanes.select(chosen.x, other.x),
            y: lanes.select(chosen.y, other.y),
            z: lanes.select(chosen.z, other.z),
        }
    }

    /// An upper bound of the length that needs no square root.
    #[inline(always)]
    pub fn taxicab_length(self) -> f32x16<S> {
        self.x.abs() + self.y.abs() + self.z.abs()
    }

    /// Multiplies by a matrix given as rows.
    #[inline(always)]
    pub fn transformed(self, rows: &[[f32; 3]; 3]) -> Self {
        let simd = self.x.simd;
        Self {
            x: self.dot(Self::splat(simd, rows[0])),
            y: self.dot(Self::splat(simd, rows[1])),
            z: self.dot(Self::splat(simd, rows[2])),
        }
    }

    /// The greater, axis by axis.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self { x: self.x.max(other.x), y: self.y.max(other.y), z: self.z.max(other.z) }
    }

    #[inline(always)]
    pub fn floor(self) -> Self {
        Self { x: self.x.floor(), y: self.y.floor(), z: self.z.floor() }
    }

    /// Multiplies axis by axis.
    #[inline(always)]
    pub fn scaled(self, by: Self) -> Self {
        Self { x: self.x * by.x, y: self.y * by.y, z: self.z * by.z }
    }

    /// How far each vector moves when turned at `rate` (rad/s) for `time_s`, to second order in the small angle.
    #[inline(always)]
    pub fn turn(self, rate: [f32; 3], time_s: f32x16<S>) -> Self {
        let rate = Self::splat(time_s.simd, rate);
        let first = rate.cross(self);
        (first + rate.cross(first) * (time_s * 0.5)) * time_s
    }

    #[inline(always)]
    pub fn plus_all(self, value: f32x16<S>) -> Self {
        Self { x: self.x + value, y: self.y + value, z: self.z + value }
    }
}

impl<S: Simd> Add for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<S: Simd> Neg for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { x: -self.x, y: -self.y, z: -self.z }
    }
}

impl<S: Simd> Sub for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl<S: Simd> Mul<f32x16<S>> for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32x16<S>) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

/// Picks either all lanes of a value, or one lane for all. One test thus serves 16 rays against one thing and one ray
/// against 16 things, with the same rounding.
pub trait Pick: Copy {
    fn scalar<S: Simd>(self, simd: S, lanes: &Lanes) -> f32x16<S>;

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S, Lanes3([x, y, z]): &Lanes3) -> Vectors<S> {
        Vectors { x: self.scalar(simd, x), y: self.scalar(simd, y), z: self.scalar(simd, z) }
    }
}

#[derive(Clone, Copy)]
pub struct AllLanes;

impl Pick for AllLanes {
    #[inline(always)]
    fn scalar<S: Simd>(self, simd: S, lanes: &Lanes) -> f32x16<S> {
        lanes.load(simd)
    }
}

impl Pick for usize {
    #[inline(always)]
    fn scalar<S: Simd>(self, simd: S, lanes: &Lanes) -> f32x16<S> {
        f32x16::splat(simd, lanes.0[self])
    }
}

/// A set of lanes. Iterating gives their numbers, lowest first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct LaneSet(pub u16);

impl LaneSet {
    pub const ALL: Self = Self(u16::MAX);

    /// Lanes 0 to `count - 1`, or all of them.
    #[inline(always)]
    pub fn first(count: usize) -> Self {
        Self(((1u32 << count.min(LANES)) - 1) as u16)
    }

    #[inline(always)]
    pub fn one(lane: usize) -> Self {
        Self(1 << lane)
    }

    /// The first of its lanes, or 0 if it has none.
    #[inline(always)]
    pub fn lowest(self) -> usize {
        self.0.trailing_zeros() as usize % LANES
    }

    #[inline(always)]
    pub fn of<S: Simd>(mask: mask32x16<S>) -> Self {
        Self(mask.to_bitmask() as u16)
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn size(self) -> u32 {
        self.0.count_ones()
    }

    /// Each value that these lanes of `values` have, once, with the mask of all lanes that have it. Neighbouring rays
    /// mostly hit the same thing, so there are few.
    #[inline(always)]
    pub fn distinct<S: Simd>(self, values: u32x16<S>) -> Distinct<S> {
        Distinct { pending: self, values }
    }
}

/// See [`LaneSet::distinct`].
pub struct Distinct<S: Simd> {
    pending: LaneSet,
    values: u32x16<S>,
}

impl<S: Simd> Iterator for Distinct<S> {
    type Item = (u32, mask32x16<S>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let value = self.values[self.pending.next()?];
        let lanes = self.values.simd_eq(value);
        self.pending = self.pending.without(LaneSet::of(lanes));
        Some((value, lanes))
    }
}

impl Iterator for LaneSet {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.is_empty() {
            return None;
        }
        let lane = self.lowest();
        self.0 &= self.0 - 1;
        Some(lane)
    }
}
