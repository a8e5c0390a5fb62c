//! The rosette that two turning prisms draw.
//!
//! Each prism adds a deflection of fixed size that turns with it. The sum gives the beam's angle from the x axis
//! and the side that it leans to.

use std::f64::consts::TAU;

use nalgebra::Complex;

use super::list::{RATE_KEY, steady_beams};
use super::{Beam, Pattern, Sequence, angles};
use osiray_config::{ConfigError, Rosette, ScanConfig};

/// An angle is a `u64` of which this many make a turn, so that it wraps exactly however late the scan.
const TURN: f64 = (1u128 << 64) as f64;

fn unit(angle: u64) -> Complex<f64> {
    let (sin, cos) = libm::sincos(angle as f64 / TURN * TAU);
    Complex::new(cos, sin)
}

#[derive(Debug)]
pub(super) struct Prisms {
    /// For each beam of scan 0 and each prism: to the left, and up as the imaginary part.
    deflections_rad: Vec<[Complex<f64>; 2]>,
    turns_per_scan: [u64; 2],
    reach_rad: f64,
}

impl Prisms {
    pub fn pattern(config: &ScanConfig, rosette: &Rosette) -> Result<Pattern, ConfigError> {
        let rate = config.points_per_s.ok_or_else(|| ConfigError::setting(RATE_KEY, "a rosette needs it"))?;
        let beams = steady_beams(config, rate, RATE_KEY)?;
        let count = beams.len() as u64;
        let steps = rosette.rotation_hz.map(|hz| (hz * config.period_s() / count as f64 * TURN) as i128 as u64);
        let sizes_rad = rosette.deflection_deg.map(f64::to_radians);
        let deflections = |beam: u64| [0, 1].map(|prism| unit(steps[prism].wrapping_mul(beam)) * sizes_rad[prism]);
        let prisms = Self {
            deflections_rad: (0..count).map(deflections).collect(),
            turns_per_scan: steps.map(|step| step.wrapping_mul(count)),
            reach_rad: sizes_rad[0] + sizes_rad[1],
        };
        Ok(Pattern::from_sequence(beams, prisms))
    }
}

impl Sequence for Prisms {
    fn phase(&self, scan_number: i64) -> i64 {
        if self.turns_per_scan == [0; 2] { 0 } else { scan_number }
    }

    fn aim(&self, scan_number: i64, beams: &mut [Beam]) {
        let turned = self.turns_per_scan.map(|turn| unit(turn.wrapping_mul(scan_number as u64)));
        for (beam, [first, second]) in beams.iter_mut().zip(&self.deflections_rad) {
            let sum_rad = first * turned[0] + second * turned[1];
            let size_rad = sum_rad.norm_sqr().sqrt().max(f64::MIN_POSITIVE);
            let (sin, cos) = libm::sincos(size_rad);
            let side = sum_rad * (sin / size_rad);
            [beam.azimuth_rad, beam.elevation_rad] = angles([cos, side.re, side.im]);
        }
    }

    fn half_angles_rad(&self) -> [f64; 2] {
        [self.reach_rad; 2]
    }
}
