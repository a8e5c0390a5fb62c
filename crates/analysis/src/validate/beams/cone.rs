//! The cone that one ring of a spinning lidar sweeps.

use super::super::spread::quantile;
use osiray_world::{Vec2, Vec3};

/// A height is taken as measured if it is this certain.
const OFFSET_ERROR_M: f64 = 0.01;
const MOST_OFFSET_M: f64 = 0.5;
const LEAST_POINTS_FOR_OFFSET: usize = 30;
/// The rounding of an f32.
const LEAST_SCATTER_RAD: f64 = 1e-6;
/// The cosine of an azimuth that looks to the side.
const SIDEWAYS: f64 = 0.26;
/// A normal distribution's standard deviation, over its median absolute deviation.
pub const DEVIATIONS_PER_MEDIAN: f64 = 1.4826;

#[derive(Debug, Clone, Copy, Default)]
pub struct Cone {
    pub elevation_rad: f64,
    /// How far above the sensor's origin the beam passes, at a right angle to itself.
    pub offset_m: f64,
}

impl Cone {
    /// The elevation at which the origin sees a point of the cone.
    pub fn seen_rad(&self, range_m: f64) -> f64 {
        self.elevation_rad + self.offset_m / range_m
    }

    /// The origin and the direction of one of its beams.
    pub fn beam(&self, azimuth_rad: f64) -> (Vec3, Vec3) {
        let aimed = |elevation_rad| Vec3::from(osiray_tracer::direction(azimuth_rad, elevation_rad));
        (aimed(self.elevation_rad + std::f64::consts::FRAC_PI_2) * self.offset_m, aimed(self.elevation_rad))
    }
}

/// A cone through the points of a ring.
#[derive(Debug, Clone)]
pub struct ConeFit {
    pub cone: Cone,
    /// Points at much the same range do not tell the offset from the elevation.
    pub has_offset: bool,
    pub scatter_rad: f64,
    /// Most points lie between these.
    pub ranges_m: [f64; 2],
    /// One over the range, and the elevation.
    samples: Vec<Vec2>,
}

impl ConeFit {
    /// There must be a point.
    pub fn of(points_m: &[Vec3]) -> Self {
        let all = Self::through(points_m.iter());
        // Compensating the motion shifts points along x, which changes their elevation except at the sides.
        let sideways = points_m.iter().filter(|point_m| point_m.x.abs() < SIDEWAYS * point_m.xy().norm());
        let aside = (sideways.clone().count() >= LEAST_POINTS_FOR_OFFSET).then(|| Self::through(sideways));
        aside.filter(|aside| all.scatter_rad > 0.001 && aside.scatter_rad < all.scatter_rad / 2.0).unwrap_or(all)
    }

    fn through<'a>(points_m: impl Iterator<Item = &'a Vec3>) -> Self {
        let sample = |point_m: &Vec3| Vec2::new(1.0 / point_m.norm(), libm::atan2(point_m.z, point_m.xy().norm()));
        let samples: Vec<Vec2> = points_m.map(sample).collect();
        let ranges_m = [0.9, 0.1].map(|share| 1.0 / quantile(samples.iter().map(|sample| sample.x), share));
        let mut fit = Self { cone: Cone::default(), has_offset: false, scatter_rad: 0.0, ranges_m, samples };
        fit.assume_offset(0.0);
        let mut error_m = f64::INFINITY;
        for _ in 0..8 {
            error_m = fit.regress();
        }
        fit.has_offset = fit.samples.len() >= LEAST_POINTS_FOR_OFFSET
            && error_m < OFFSET_ERROR_M
            && fit.cone.offset_m.abs() < MOST_OFFSET_M;
        if !fit.has_offset || fit.cone.offset_m.abs() < 3.0 * error_m {
            fit.assume_offset(0.0);
        }
        fit
    }

    /// Fits the elevation alone.
    pub fn assume_offset(&mut self, offset_m: f64) {
        let elevation_rad = quantile(self.samples.iter().map(|sample| sample.y - offset_m * sample.x), 0.5);
        self.adopt(Cone { elevation_rad, offset_m });
    }

    fn residual_rad(&self, sample: &Vec2) -> f64 {
        sample.y - self.cone.elevation_rad - self.cone.offset_m * sample.x
    }

    fn adopt(&mut self, cone: Cone) {
        self.cone = cone;
        let median_rad = quantile(self.samples.iter().map(|sample| self.residual_rad(sample).abs()), 0.5);
        self.scatter_rad = (DEVIATIONS_PER_MEDIAN * median_rad).max(LEAST_SCATTER_RAD);
    }

    /// One step of least squares with Cauchy's weights. Gives the error of the offset.
    fn regress(&mut self) -> f64 {
        /// Neighbouring points err alike, so a ring counts as no more than so many.
        const INDEPENDENT_POINTS: f64 = 9.0;
        let weighted = self.samples.iter().map(|sample| {
            let scales = self.residual_rad(sample) / (3.0 * self.scatter_rad);
            (1.0 / (1.0 + scales * scales), sample)
        });
        let total: f64 = weighted.clone().map(|(weight, _)| weight).sum();
        let mean = weighted.clone().map(|(weight, sample)| sample * weight).sum::<Vec2>() / total;
        let moments = weighted.map(|(weight, sample)| (sample - mean) * (sample.x - mean.x) * weight).sum::<Vec2>();
        if moments.x < 1e-12 * total {
            return f64::INFINITY;
        }
        let offset_m = moments.y / moments.x;
        self.adopt(Cone { elevation_rad: mean.y - offset_m * mean.x, offset_m });
        self.scatter_rad / (moments.x / total * INDEPENDENT_POINTS).sqrt()
    }
}
