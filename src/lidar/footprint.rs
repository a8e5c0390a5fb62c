//! The sub-rays that sample a wide beam, and the jitter of its aim.

use std::f64::consts::TAU;

use fearless_simd::{Simd, f32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::config::{BeamConfig, BeamShape, LidarConfig};
use crate::lanes::{Lanes, Lanes3, Vectors};
use crate::random::{MAX_DEVIATIONS, Random};

#[derive(Debug, Clone, Copy)]
pub struct SubRay {
    /// To the left of the beam's axis and above it.
    pub offset_rad: [f32; 2],
    /// Its share of the beam's power.
    pub weight: f32,
}

pub struct Footprint {
    pub sub_rays: Vec<SubRay>,
    /// The largest angle between two sub-rays.
    pub width_rad: f32,
    jitter_rad: [f32; 2],
}

/// A beam's direction, and the directions across it to the left and up.
#[derive(Clone, Copy, Default)]
pub struct Axes([Lanes3; 3]);

impl Footprint {
    /// One ray on the axis and rings of 6, 12 and 18 around it. Each ring carries the power of its annulus of the
    /// Gaussian profile and lies at that power's RMS radius, so the footprint has exactly the beam's spread.
    pub fn new(beam: &BeamConfig, lidar: &LidarConfig) -> Self {
        let half_widths_rad = beam.widths_deg().map(|width_deg| width_deg.to_radians() / 2.0);
        let rings = LidarConfig::SUB_RAY_COUNTS
            .iter()
            .position(|&count| count == lidar.sub_rays)
            .filter(|_| half_widths_rad != [0.0; 2])
            .unwrap_or(0);
        // The power beyond a ring's outer edge, and that power times its mean squared radius.
        let beyond = |ring: usize| {
            let square = ((ring as f64 + 0.5) / (rings as f64 + 0.5)).powi(2);
            let power = if ring < rings { libm::exp(-2.0 * square) } else { 0.0 };
            [power, power * (square + 0.5)]
        };
        let mut sub_rays = vec![SubRay { offset_rad: [0.0; 2], weight: (1.0 - beyond(0)[0]) as f32 }];
        for ring in 1..=rings {
            let inner = if ring == 1 { [beyond(0)[0], 0.5] } else { beyond(ring - 1) };
            let [power, moment] = [0, 1].map(|index| inner[index] - beyond(ring)[index]);
            for spoke in 0..6 * ring {
                // The quarter step keeps spokes off the axes, where level and upright edges would cut two at once.
                let (sin, cos) = libm::sincos(TAU * (spoke as f64 + 0.25) / (6 * ring) as f64);
                let squaring = if beam.shape == BeamShape::Pyramid { sin.abs().max(cos.abs()) } else { 1.0 };
                let radius = (moment / power).sqrt() / squaring;
                let offset_rad =
                    [radius * cos * half_widths_rad[0], radius * sin * half_widths_rad[1]].map(|angle| angle as f32);
                sub_rays.push(SubRay { offset_rad, weight: (power / (6 * ring) as f64) as f32 });
            }
        }
        let width_rad =
            2.0 * sub_rays.iter().map(|ray| libm::hypotf(ray.offset_rad[0], ray.offset_rad[1])).fold(0.0, f32::max);
        let jitter_rad =
            [lidar.noise.azimuth_deg, lidar.noise.elevation_deg].map(|angle_deg| angle_deg.to_radians() as f32);
        Self { sub_rays, width_rad, jitter_rad }
    }

    /// No ray strays farther from its beam's nominal direction. At 0 there is nothing to aim.
    pub fn slack_rad(&self) -> f32 {
        self.width_rad / 2.0 + MAX_DEVIATIONS * self.jitter_rad[0].max(self.jitter_rad[1])
    }

    /// Where the beams of some tiles really point in this scan.
    #[simd]
    pub fn aim<S: Simd>(
        &self,
        simd: S,
        nominal: &[Lanes3],
        beam_ids: &[Lanes<u32>],
        random: Random,
        axes: &mut Vec<Axes>,
    ) {
        axes.clear();
        for (direction, beam_ids) in nominal.iter().zip(beam_ids) {
            let mut ahead = direction.load(simd);
            let [left, up] = ahead.across();
            if self.jitter_rad != [0.0; 2] {
                let [in_azimuth, in_elevation] = random.normals(beam_ids.load(simd));
                // An error in azimuth moves a beam less the nearer it is to a pole.
                ahead =
                    ahead + left * (in_azimuth * up.z * self.jitter_rad[0]) + up * (in_elevation * self.jitter_rad[1]);
            }
            axes.push(Axes([ahead.into(), left.into(), up.into()]));
        }
    }
}

impl SubRay {
    #[simd]
    pub fn directions<S: Simd>(&self, simd: S, axes: &[Axes], directions: &mut Vec<Lanes3>) {
        directions.resize(axes.len(), Lanes3::default());
        let [to_left, to_up] = [f32x16::splat(simd, self.offset_rad[0]), f32x16::splat(simd, self.offset_rad[1])];
        for (Axes([ahead, left, up]), direction) in axes.iter().zip(directions) {
            let ray: Vectors<S> = ahead.load(simd) + left.load(simd) * to_left + up.load(simd) * to_up;
            *direction = ray.normalised().into();
        }
    }
}
