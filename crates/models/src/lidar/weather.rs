//! The echoes of rain, snow and fog themselves.

use std::f64::consts::PI;

use fearless_simd::{Simd, f32x16, prelude::*, u32x16};

use super::echo::Echo;
use crate::air::{fog_extinction_per_m, rain_extinction_per_m, snow_extinction_per_m};
use osiray_config::{Detection, Weather};
use osiray_simd::lanes::LaneSet;
use osiray_simd::maths::exp;
use osiray_simd::random::{Random, normal_chance};

/// The chance of a false return for each beam and mm/h, and its log-normal range. They are a fit to a VLP-16, from
/// Linnhoff and others, "Measuring the influence of environmental conditions on automotive lidar sensors" (2022).
const RAIN_CHANCE: f64 = 1.69e-4;
const RAIN_LN_RANGE: [f32; 2] = [1.362, 0.784];
const RAIN_REFLECTIVITY: f32 = 0.01;

/// The same for snow, as estimates. Flakes are larger than drops and fall slower, so many more are in the air.
const SNOW_CHANCE: f64 = 5e-3;
const SNOW_LN_RANGE: [f32; 2] = [1.6, 0.6];
const SNOW_REFLECTIVITY: f32 = 0.02;
/// However dense they are, most beams reach past the flakes.
const MOST_SNOW_CHANCE: f64 = 0.1;

/// These three are from Hahner and others, "Fog simulation on real LiDAR point clouds for 3D object detection in adverse
/// weather" (2021). They are the backscatter times the visibility, the range that a pulse of 20 ns at half power
/// covers, and where the fields of sender and receiver start to overlap and do so fully.
const FOG_BACKSCATTER: f64 = 0.046;
const FOG_PULSE_M: f64 = 6.0;
const OVERLAP_M: [f64; 2] = [0.9, 1.0];

/// The chance of detection is a normal distribution function of an echo's logarithmic margin.
#[derive(Debug, Clone, Copy)]
pub struct DetectionCurve {
    /// The margin that is detected half of the time.
    pub threshold: f32,
    /// The standard deviation of the detection noise.
    pub spread: f32,
}

/// The weather as the lidar meets it. It is worked out once for each change.
#[derive(Debug, Clone, Default)]
pub struct Air {
    /// For one way.
    pub extinction_per_m: f32,
    rain_chance: f32,
    snow_chance: f32,
    /// With the chance that its echo is detected.
    fog: Option<(f32, Fog)>,
}

#[derive(Debug, Clone)]
struct Fog {
    reflectivity: f32,
    ln_margin: f32,
    /// Equally likely ranges.
    ranges_m: Vec<f32>,
}

impl Fog {
    fn new(visibility_m: f64, extinction_per_m: f64, detection: &Detection) -> Self {
        const STEP_M: f64 = 0.02;
        let pulse_steps = (FOG_PULSE_M / STEP_M) as usize;
        let at_m = |step: usize| (step as f64 + 0.5) * STEP_M;
        let scattered = |range_m: f64| {
            let overlap = ((range_m - OVERLAP_M[0]) / (OVERLAP_M[1] - OVERLAP_M[0])).clamp(0.0, 1.0);
            FOG_BACKSCATTER / visibility_m * libm::exp(-2.0 * extinction_per_m * range_m) * overlap
                / (range_m * range_m)
                * STEP_M
        };
        let layers: Vec<f64> = (0..3 * pulse_steps).map(|step| scattered(at_m(step))).collect();
        let pulse: Vec<f64> =
            (0..pulse_steps).map(|step| libm::sin(PI * at_m(step) / FOG_PULSE_M)).map(|sin| sin * sin).collect();
        // The power received while the middle of the pulse is at each range.
        let power = |step: usize| {
            layers[..step + pulse_steps / 2].iter().rev().zip(&pulse).map(|(layer, pulse)| layer * pulse).sum()
        };
        let profile: Vec<f64> = (0..2 * pulse_steps).map(power).collect();

        let (peak, peak_power) = profile.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1)).expect("it has steps");
        let reflectivity = PI * peak_power * (at_m(peak) * at_m(peak));
        let share_per_power = 256.0 / profile.iter().sum::<f64>();
        let (mut ranges_m, mut filled) = (Vec::new(), 0.5);
        for (step, power) in profile.iter().enumerate() {
            filled += power * share_per_power;
            ranges_m.resize(filled as usize, at_m(step) as f32);
        }
        Self {
            reflectivity: reflectivity as f32,
            ln_margin: libm::log(reflectivity / detection.haze_reflectivity) as f32,
            ranges_m,
        }
    }
}

impl Air {
    pub fn new(
        weather: Weather,
        wavelength_nm: f64,
        detection: &Detection,
        DetectionCurve { threshold, spread }: DetectionCurve,
    ) -> Self {
        let [rain_mm_h, snow_mm_h] = [weather.rain_mm_h, weather.snow_mm_h].map(Option::unwrap_or_default);
        let visibility_m = weather.visibility_m.filter(|&visibility_m| visibility_m < Weather::CLEAR_VISIBILITY_M);
        let fog_per_m = visibility_m.map_or(0.0, |visibility_m| fog_extinction_per_m(visibility_m, wavelength_nm));
        let extinction_per_m = fog_per_m + rain_extinction_per_m(rain_mm_h) + snow_extinction_per_m(snow_mm_h);
        let fog = visibility_m.map(|visibility_m| Fog::new(visibility_m, extinction_per_m, detection));
        Self {
            extinction_per_m: extinction_per_m as f32,
            rain_chance: (RAIN_CHANCE * rain_mm_h) as f32,
            snow_chance: (SNOW_CHANCE * snow_mm_h).min(MOST_SNOW_CHANCE) as f32,
            fog: fog
                .map(|fog| (normal_chance(f64::from((fog.ln_margin - threshold) / spread.max(1e-6))) as f32, fog))
                .filter(|(chance, _)| *chance > 1e-8),
        }
    }

    /// The fog's echo where it is detected, and a drop's or a flake's where there is one.
    #[inline(always)]
    pub fn clutter<S: Simd>(&self, beam_ids: u32x16<S>, random: Random) -> Option<Echo<S>> {
        let simd = beam_ids.simd;
        if self.fog.is_none() && self.rain_chance + self.snow_chance == 0.0 {
            return None;
        }
        let ([for_fog, for_rain], mut echo) = (random.uniforms(beam_ids), Echo::none(simd));
        let mut clutter = Echo { surface: u32x16::splat(simd, Echo::<S>::CLUTTER), ..echo };
        if let Some((chance, fog)) = &self.fog {
            let is_seen = for_fog.simd_le(*chance);
            if is_seen.any_true() {
                let places = random.branch(0).uniforms(beam_ids)[0] * (fog.ranges_m.len() - 1) as f32;
                for lane in LaneSet::of(is_seen) {
                    let step = (places[lane] as usize).min(fog.ranges_m.len() - 2);
                    let (from_m, to_m) = (fog.ranges_m[step], fog.ranges_m[step + 1]);
                    clutter.range_m[lane] = from_m + (to_m - from_m) * (places[lane] - step as f32);
                }
                clutter.reflectivity = f32x16::splat(simd, fog.reflectivity);
                clutter.ln_margin = f32x16::splat(simd, fog.ln_margin);
                echo.replace(is_seen, &clutter);
            }
        }
        let has_drop = for_rain.simd_le(self.rain_chance);
        let has_flake = for_rain.simd_gt(1.0 - self.snow_chance);
        for (is_hit, [ln_range, spread], reflectivity) in
            [(has_drop, RAIN_LN_RANGE, RAIN_REFLECTIVITY), (has_flake, SNOW_LN_RANGE, SNOW_REFLECTIVITY)]
        {
            if is_hit.any_true() {
                clutter.range_m = exp(random.branch(1).normals(beam_ids)[0] * spread + ln_range);
                clutter.reflectivity = f32x16::splat(simd, reflectivity);
                clutter.ln_margin = f32x16::splat(simd, DROP_LN_MARGIN);
                echo.replace(is_hit, &clutter);
            }
        }
        Some(echo)
    }
}

/// The fit counts the drops that a sensor reported as its strongest return, so a drop outshines every surface.
pub const DROP_LN_MARGIN: f32 = 1e3;
