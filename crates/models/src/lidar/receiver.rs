//! Which echoes are detected and reported, and what is read from them.

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*, u32x16};

use super::cloud::{DetailTile, PointTile};
use super::echo::Echo;
use super::weather::{Air, DROP_LN_MARGIN};
use crate::air::DB_PER_LN;
use osiray_config::{Detection, IntensityScale, LidarConfig, RangeConfig, Returns, Weather};
use osiray_simd::maths::{exp, ln, quantised};
use osiray_simd::random::{Random, normal_quantile};

/// The power that reads as an intensity of 100 %, over that of the data sheet's target.
const FULL_SCALE_DB: f64 = 60.0;
/// A Gaussian's full width at half its height, over its standard deviation.
const WIDTHS_PER_DEVIATION: f32 = 2.354_82;

/// The range equation, anchored at the data sheet's target. Margins are natural logarithms.
struct Link {
    detection: Detection,
    exponent: f32,
    /// The margin of a reflectivity of 1 at 1 m.
    ln_gain: f32,
    /// The margin that is detected half of the time, and the standard deviation of luck.
    threshold_and_spread: [f32; 2],
}

impl Link {
    fn new(detection: Detection) -> Self {
        let (exponent, spread) = (detection.range_exponent(), detection.spread_db / DB_PER_LN);
        Self {
            detection,
            exponent: exponent as f32,
            ln_gain: (exponent * libm::log(detection.range_m) - libm::log(detection.reflectivity)) as f32,
            threshold_and_spread: [-spread * normal_quantile(detection.probability), spread].map(|value| value as f32),
        }
    }
}

pub struct Receiver {
    pub config: LidarConfig,
    range_m: [f32; 2],
    /// A beam can have several echoes from surfaces.
    has_rivals: bool,
    link: Option<Link>,
    weather: Weather,
    air: Air,
}

impl Receiver {
    pub fn new(config: &LidarConfig, range: RangeConfig, has_rivals: bool) -> Self {
        let (link, range_m) = (config.detection.map(Link::new), [range.min_m as f32, range.max_m as f32]);
        Self { config: config.clone(), range_m, has_rivals, link, weather: Weather::default(), air: Air::default() }
    }

    pub fn set_weather(&mut self, weather: Weather) {
        if let Some(link) = self.link.as_ref().filter(|_| weather != self.weather) {
            (self.weather, self.air) =
                (weather, Air::new(weather, self.config.wavelength_nm, &link.detection, link.threshold_and_spread));
        }
    }

    /// The echoes of rain and fog that are detected before `first_surface_m`.
    #[inline(always)]
    pub fn clutter<S: Simd>(&self, beam_ids: u32x16<S>, random: Random, first_surface_m: f32x16<S>) -> Option<Echo<S>> {
        let mut echo = self.air.clutter(beam_ids, random)?;
        let limit_m = (first_surface_m - self.config.echo_separation_m as f32).min(self.range_m[1]);
        echo.keep(echo.range_m.simd_ge(self.range_m[0]) & echo.range_m.simd_lt(limit_m));
        echo.exists().any_true().then_some(echo)
    }

    #[inline(always)]
    pub fn is_within_limits<S: Simd>(&self, range_m: f32x16<S>) -> mask32x16<S> {
        range_m.simd_ge(self.range_m[0]) & range_m.simd_le(self.range_m[1])
    }

    /// The range that is reported for a measured one.
    #[inline(always)]
    pub fn rounded<S: Simd>(&self, range_m: f32x16<S>) -> f32x16<S> {
        let [min_m, max_m] = self.range_m;
        quantised(range_m, self.config.quantisation.range_m as f32).max(min_m.max(1e-3)).min(max_m)
    }

    /// Drops the lanes that are not detected, or are measured outside the limits of range, and gives the others their margin and range noise.
    #[inline(always)]
    pub fn detect<S: Simd>(&self, echo: &mut Echo<S>, beam_ids: u32x16<S>, random: Random) {
        echo.keep(echo.range_m.simd_ge(self.range_m[0]));
        let (floor_m, at_limit_m) = (self.config.noise.range_m as f32, self.config.noise.range_at_limit_m as f32);
        let Some(link) = &self.link else {
            if self.has_rivals {
                // With no threshold a margin only ranks echoes, for which the plain ratio serves.
                echo.ln_margin = echo.reflectivity / (echo.range_m * echo.range_m).max(1e-6);
            }
            if floor_m > 0.0 {
                echo.range_m += random.normals(beam_ids)[1] * floor_m;
                echo.keep(self.is_within_limits(echo.range_m));
            }
            return;
        };
        let ([luck, error], [threshold, spread]) = (random.normals(beam_ids), link.threshold_and_spread);
        let ln_transmission = echo.range_m * (-2.0 * self.air.extinction_per_m);
        echo.ln_margin = ln(echo.reflectivity) - ln(echo.range_m) * link.exponent + (ln_transmission + link.ln_gain);
        if self.air.extinction_per_m > 0.0 {
            echo.reflectivity *= exp(ln_transmission);
        }
        echo.keep((echo.ln_margin + luck * spread).simd_gt(threshold));
        echo.range_m += error * (exp(echo.ln_margin * -0.5) * at_limit_m).max(floor_m);
        echo.keep(self.is_within_limits(echo.range_m));
    }

    #[inline(always)]
    pub fn read<S: Simd>(&self, echo: &Echo<S>, points: &mut PointTile) {
        let steps = &self.config.quantisation;
        points.range_m = echo.or_zero(self.rounded(echo.range_m));
        points.reflectivity_percent =
            echo.or_zero(quantised(echo.reflectivity * 100.0, steps.intensity_percent as f32));
    }

    #[inline(always)]
    pub fn read_details<S: Simd>(&self, echo: &Echo<S>, has_pulses: bool, details: &mut DetailTile) {
        let zero = f32x16::splat(echo.range_m.simd, 0.0);
        // A drop's margin is only its rank, and without a threshold so is every margin.
        let ln_margin = if self.link.is_some() {
            echo.ln_margin.simd_lt(DROP_LN_MARGIN).select(echo.ln_margin, zero)
        } else {
            zero
        };
        let intensity = match self.config.intensity {
            IntensityScale::Reflectivity => echo.reflectivity * 100.0,
            IntensityScale::Power => (ln_margin * (100.0 * DB_PER_LN / FULL_SCALE_DB) as f32).max(0.0),
        };
        details.intensity_percent =
            echo.or_zero(quantised(intensity, self.config.quantisation.intensity_percent as f32).min(100.0));
        if has_pulses {
            // A Gaussian pulse between its crossings of the threshold, and at least between those of half its height.
            let own_m = self.config.echo_separation_m as f32 / WIDTHS_PER_DEVIATION;
            let variance_m2 = echo.depth_m2 + own_m * own_m;
            details.pulse_width_m = echo.or_zero((variance_m2 * ln_margin.max(std::f32::consts::LN_2) * 8.0).sqrt());
        }
    }
}

/// The echoes of 16 beams that the return mode keeps, in order of range.
pub struct Choice<S: Simd> {
    mode: Returns,
    is_empty: bool,
    pub echoes: [Echo<S>; Returns::MOST_ECHOES],
}

impl<S: Simd> Choice<S> {
    #[inline(always)]
    pub fn new(simd: S, mode: Returns) -> Self {
        Self { mode, is_empty: true, echoes: [Echo::none(simd); Returns::MOST_ECHOES] }
    }

    #[inline(always)]
    pub fn clear(&mut self, simd: S) {
        self.is_empty = true;
        for echo in &mut self.echoes[..self.mode.most_echoes()] {
            echo.surface = Echo::none(simd).surface;
        }
    }

    /// Echoes must come from near to far.
    #[inline(always)]
    pub fn offer(&mut self, echo: &Echo<S>) {
        let ([first, second, ..], mut offered) = (&mut self.echoes, echo.exists());
        match self.mode {
            _ if std::mem::take(&mut self.is_empty) => *first = *echo,
            Returns::Last => first.replace(offered, echo),
            Returns::Strongest => {
                first.replace(offered & (!first.exists() | echo.ln_margin.simd_gt(first.ln_margin)), echo)
            }
            Returns::Dual => {
                let has_one = first.exists();
                first.replace(offered & second.exists() & second.ln_margin.simd_gt(first.ln_margin), second);
                first.replace(offered & !has_one, echo);
                second.replace(offered & has_one, echo);
            }
            Returns::First | Returns::All => {
                for slot in &mut self.echoes[..self.mode.most_echoes()] {
                    let is_free = !slot.exists();
                    slot.replace(offered & is_free, echo);
                    offered &= !is_free;
                }
            }
        }
    }
}
