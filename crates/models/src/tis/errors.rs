//! Drift, which all beams of a scan share, and noise, which each has of its own.

use fearless_simd::{Simd, f32x16, prelude::*, u32x16};
use osiray_simd::{Level, dispatch};

use osiray_config::{TisDrift, TisNoise};
use osiray_simd::random::{MAX_DEVIATIONS, Random};
use osiray_world::{Pose, Vec3, pose};

/// Labels of random numbers.
const DRIFT: u64 = 0;
const NOISE: u64 = 1;

/// Indices of a reading's coordinates.
pub const AZIMUTH: usize = 0;
pub const ELEVATION: usize = 1;
pub const RANGE: usize = 2;

/// One standard normal deviate for each coordinate of each beam.
#[inline(always)]
fn deviates<S: Simd>(random: Random, beam_ids: u32x16<S>) -> [f32x16<S>; 3] {
    let [azimuth, elevation] = random.branch(0).normals(beam_ids);
    [azimuth, elevation, random.branch(1).normals(beam_ids)[0]]
}

/// The errors of one scan, in degrees and metres.
#[derive(Debug, Clone, Copy)]
pub struct Errors {
    drift: [f64; 3],
    added: [f32; 3],
    factors: [f32; 3],
    outgoing_share: f32,
    random: Random,
}

impl Errors {
    /// `age_s` counts from the first scan.
    pub fn new(drift: &TisDrift, noise: &TisNoise, age_s: f64, random: Random, level: Level) -> Self {
        let drawn =
            dispatch!(level, simd => deviates(random.branch(DRIFT), u32x16::splat(simd, 0)).map(|lanes| lanes[0]));
        let [gaussian, per_s] = [drift.gaussian.values(), drift.per_s.values()];
        Self {
            drift: [0, 1, 2].map(|axis| f64::from(drawn[axis]) * gaussian[axis] + age_s * per_s[axis]),
            added: noise.additive.values().map(|value| value as f32),
            factors: noise.multiplicative.values().map(|percent| (percent / 100.0) as f32),
            outgoing_share: (noise.outgoing_percent / 100.0) as f32,
            random: random.branch(NOISE),
        }
    }

    /// The drifted sensor in the frame of its mounting.
    pub fn turn(&self) -> Pose {
        pose(Vec3::zeros(), [0.0, -self.drift[ELEVATION], self.drift[AZIMUTH]].map(f64::to_radians))
    }

    /// No true range beyond this is taken for `max_m` or less.
    pub fn reach_m(&self, max_m: f64) -> f64 {
        let worst = f64::from(MAX_DEVIATIONS * self.outgoing_share);
        let reach_m = (max_m - self.drift[RANGE] + worst * f64::from(self.added[RANGE]))
            / (1.0 - worst * f64::from(self.factors[RANGE]));
        reach_m.clamp(0.01, 10_000.0)
    }

    /// No beam strays farther from its nominal direction.
    pub fn slack_rad(&self) -> f32 {
        let widest_deg = |axis: usize| self.added[axis] + 180.0 * self.factors[axis];
        (MAX_DEVIATIONS * self.outgoing_share * widest_deg(AZIMUTH).max(widest_deg(ELEVATION))).to_radians()
    }

    #[inline(always)]
    pub fn of_beams<S: Simd>(&self, beam_ids: u32x16<S>) -> BeamErrors<'_, S> {
        let is_quiet = self.added == [0.0; 3] && self.factors == [0.0; 3];
        let deviates = if is_quiet { [f32x16::splat(beam_ids.simd, 0.0); 3] } else { deviates(self.random, beam_ids) };
        BeamErrors { errors: self, deviates }
    }
}

/// The errors of 16 beams. One draw serves both paths, so a reading is off the point that was hit by the whole noise.
#[derive(Clone, Copy)]
pub struct BeamErrors<'a, S: Simd> {
    errors: &'a Errors,
    deviates: [f32x16<S>; 3],
}

impl<S: Simd> BeamErrors<'_, S> {
    #[inline(always)]
    fn noise(&self, axis: usize, value: f32x16<S>) -> f32x16<S> {
        self.deviates[axis] * (value * self.errors.factors[axis] + self.errors.added[axis])
    }

    /// How far from its nominal angle each beam really leaves. The sensor does not know, and reads too much by it.
    #[inline(always)]
    pub fn stray_deg(&self, axis: usize, nominal_deg: f32x16<S>) -> f32x16<S> {
        self.noise(axis, nominal_deg) * -self.errors.outgoing_share
    }

    /// The true range that is taken for `limit_m` when the range gate is set.
    #[inline(always)]
    pub fn gate_m(&self, limit_m: f32x16<S>) -> f32x16<S> {
        let Errors { drift, added, factors, outgoing_share, .. } = self.errors;
        let outgoing = self.deviates[RANGE] * *outgoing_share;
        (limit_m - drift[RANGE] as f32 - outgoing * added[RANGE]) / (outgoing * factors[RANGE] + 1.0)
    }

    /// What the sensor reads of a point's azimuth, elevation and range.
    #[inline(always)]
    pub fn read(&self, [azimuth_deg, elevation_deg, range_m]: [f32x16<S>; 3]) -> [f32x16<S>; 3] {
        [
            wrapped(azimuth_deg + self.noise(AZIMUTH, azimuth_deg)),
            (elevation_deg + self.noise(ELEVATION, elevation_deg)).max(-90.0).min(90.0),
            (range_m + self.noise(RANGE, range_m) + self.errors.drift[RANGE] as f32).max(0.0),
        ]
    }
}

/// The same angle in (-180, 180].
#[inline(always)]
pub fn wrapped<S: Simd>(angle_deg: f32x16<S>) -> f32x16<S> {
    angle_deg + ((-angle_deg + 180.0) / 360.0).floor() * 360.0
}
