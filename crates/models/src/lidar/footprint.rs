//! The sub-rays that sample a wide beam, and the jitter of its aim.

use std::f64::consts::TAU;

use osiray_config::{BeamConfig, BeamShape, LidarConfig};
use osiray_simd::lanes::{Lanes, Lanes3};
use osiray_simd::random::{MAX_DEVIATIONS, Random};
use osiray_simd::{Level, dispatch};
use osiray_tracer::SubRays;

pub struct Footprint {
    /// `None` for a beam of one ray.
    pub sub_rays: Option<SubRays>,
    /// Each sub-ray's share of the beam's power.
    pub weights: Vec<f32>,
    jitter_rad: [f32; 2],
}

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
            let radius = (ring as f64 + 0.5) / (rings as f64 + 0.5);
            let square = radius * radius;
            let power = if ring < rings { libm::exp(-2.0 * square) } else { 0.0 };
            [power, power * (square + 0.5)]
        };
        let mut samples = vec![([0.0; 2], (1.0 - beyond(0)[0]) as f32)];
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
                samples.push((offset_rad, (power / (6 * ring) as f64) as f32));
            }
        }
        Self {
            sub_rays: (rings > 0).then(|| SubRays::new(samples.iter().map(|(offset_rad, _)| *offset_rad))),
            weights: samples.iter().map(|(_, weight)| *weight).collect(),
            jitter_rad: [lidar.noise.azimuth_deg, lidar.noise.elevation_deg]
                .map(|angle_deg| angle_deg.to_radians() as f32),
        }
    }

    pub fn tan_radius(&self) -> f32 {
        self.sub_rays.as_ref().map_or(0.0, SubRays::tan_radius)
    }

    /// No beam's aim strays farther from its nominal direction.
    pub fn largest_jitter_rad(&self) -> f32 {
        MAX_DEVIATIONS * self.jitter_rad[0].max(self.jitter_rad[1])
    }

    /// Where the beams of some packets really point in this scan. `aimed` is working memory.
    pub fn aim<'a>(
        &self,
        level: Level,
        nominal: &'a [Lanes3],
        beam_ids: &[Lanes<u32>],
        random: Random,
        aimed: &'a mut Vec<Lanes3>,
    ) -> &'a [Lanes3] {
        if self.jitter_rad == [0.0; 2] {
            return nominal;
        }
        aimed.clear();
        dispatch!(level, simd => for (direction, beam_ids) in nominal.iter().zip(beam_ids) {
            let ahead = direction.load(simd);
            let [left, up] = ahead.across();
            let [in_azimuth, in_elevation] = random.normals(beam_ids.load(simd));
            // An error in azimuth moves a beam less the nearer it is to a pole.
            let error = left * (in_azimuth * up.z * self.jitter_rad[0]) + up * (in_elevation * self.jitter_rad[1]);
            aimed.push((ahead + error).normalised().into());
        });
        aimed
    }
}
