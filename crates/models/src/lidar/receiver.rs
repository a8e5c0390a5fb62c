//! Which echoes are detected and reported, and what is read from them.

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*, u32x16};

use super::channels::ChannelErrors;
use super::echo::Echo;
use super::packet_cloud::{DetailPacket, PointPacket};
use super::weather::{Air, DROP_LN_MARGIN, DetectionCurve};
use crate::air::DB_PER_LN;
use osiray_config::{Detection, IntensityScale, LidarConfig, RangeConfig, Returns, Weather};
use osiray_simd::maths::{exp, ln, quantised};
use osiray_simd::random::{Random, normal_quantile};

/// The power that reads as an intensity of 100 %, over that of the data sheet's target.
const FULL_SCALE_DB: f64 = 60.0;
/// Without a threshold, no path is followed for less reflectivity than this.
const FAINTEST: f32 = 1e-6;
/// A Gaussian's full width at half its height, over its standard deviation.
const WIDTHS_PER_DEVIATION: f32 = 2.354_82;

/// The range equation, anchored at the data sheet's target: power goes with the reflectivity, the loss both ways, and
/// the range to minus `exponent`. See Rasshofer, Spies and Spies, "Influences of weather phenomena on automotive laser
/// radar systems" (2011). Margins are natural logarithms.
struct RangeEquation {
    detection: Detection,
    exponent: f32,
    /// The margin of a reflectivity of 1 at 1 m.
    ln_gain: f32,
    /// The margin of a reflectivity of 1 is no higher than this at any range, as far as detection goes.
    ln_near_gain: f32,
    curve: DetectionCurve,
}

impl RangeEquation {
    fn new(detection: Detection) -> Self {
        let (exponent, spread) = (detection.range_exponent(), detection.spread_db / DB_PER_LN);
        Self {
            detection,
            exponent: exponent as f32,
            ln_gain: (exponent * libm::log(detection.range_m) - libm::log(detection.reflectivity)) as f32,
            ln_near_gain: -libm::log(detection.least_reflectivity.min(detection.reflectivity)) as f32,
            curve: DetectionCurve {
                threshold: (-spread * normal_quantile(detection.probability)) as f32,
                spread: spread as f32,
            },
        }
    }
}

pub struct Receiver {
    pub config: LidarConfig,
    min_range_m: f32,
    pub max_range_m: f32,
    /// A beam can have several echoes from surfaces.
    is_multi_echo: bool,
    equation: Option<RangeEquation>,
    weather: Weather,
    air: Air,
}

impl Receiver {
    pub fn new(config: &LidarConfig, range: RangeConfig, has_sub_rays: bool) -> Self {
        Self {
            config: config.clone(),
            min_range_m: range.min_m as f32,
            max_range_m: range.max_m as f32,
            is_multi_echo: has_sub_rays || config.paths.depth > 0,
            equation: config.detection.map(RangeEquation::new),
            weather: Weather::default(),
            air: Air::default(),
        }
    }

    pub fn set_weather(&mut self, weather: Weather) {
        if let Some(equation) = self.equation.as_ref().filter(|_| weather != self.weather) {
            (self.weather, self.air) =
                (weather, Air::new(weather, self.config.wavelength_nm, &equation.detection, equation.curve));
        }
    }

    /// Of the air, for one way.
    pub fn extinction_per_m(&self) -> f32 {
        self.air.extinction_per_m
    }

    /// The share of the road that is under water.
    pub fn wetness(&self) -> f64 {
        self.weather.road_wetness()
    }

    /// An echo with this reflectivity is seldom detected beyond this range.
    #[inline(always)]
    pub fn reach_m<S: Simd>(&self, reflectivity: f32x16<S>) -> f32x16<S> {
        let zero = f32x16::splat(reflectivity.simd, 0.0);
        let Some(equation) = &self.equation else {
            return reflectivity.simd_gt(FAINTEST).select(zero + self.max_range_m, zero);
        };
        let ln_excess = ln(reflectivity) - (equation.curve.threshold - equation.curve.spread);
        let reach_m = exp((ln_excess + equation.ln_gain) / equation.exponent).min(self.max_range_m);
        ln_excess.simd_gt(-equation.ln_near_gain).select(reach_m, zero)
    }

    /// The strength that a farther echo needs to be reported beside, or in place of, one that has this.
    #[inline(always)]
    pub fn to_beat<S: Simd>(&self, strength: f32x16<S>) -> f32x16<S> {
        match self.config.returns {
            Returns::First | Returns::Strongest => strength,
            Returns::Last | Returns::Dual | Returns::All => f32x16::splat(strength.simd, 0.0),
        }
    }

    /// The echoes of rain, snow and fog that are detected before `first_surface_m`.
    #[inline(always)]
    pub fn clutter<S: Simd>(&self, beam_ids: u32x16<S>, random: Random, first_surface_m: f32x16<S>) -> Option<Echo<S>> {
        let mut echo = self.air.clutter(beam_ids, random)?;
        let limit_m = (first_surface_m - self.config.echo_separation_m as f32).min(self.max_range_m);
        echo.keep(echo.range_m.simd_ge(self.min_range_m) & echo.range_m.simd_lt(limit_m));
        echo.exists().any_true().then_some(echo)
    }

    #[inline(always)]
    pub fn is_within_limits<S: Simd>(&self, range_m: f32x16<S>) -> mask32x16<S> {
        range_m.simd_ge(self.min_range_m) & range_m.simd_le(self.max_range_m)
    }

    /// The range that is reported for a measured one.
    #[inline(always)]
    pub fn rounded<S: Simd>(&self, range_m: f32x16<S>) -> f32x16<S> {
        quantised(range_m, self.config.quantisation.range_m as f32)
            .max(self.min_range_m.max(1e-3))
            .min(self.max_range_m)
    }

    /// Drops the lanes that are not detected, or are measured outside the limits of range, and gives the others their margin and range noise.
    #[inline(always)]
    pub fn detect<S: Simd>(&self, echo: &mut Echo<S>, beam_ids: u32x16<S>, random: Random) {
        echo.keep(echo.range_m.simd_ge(self.min_range_m));
        let (floor_m, at_limit_m) = (self.config.noise.range_m as f32, self.config.noise.range_at_limit_m as f32);
        let Some(equation) = &self.equation else {
            if self.is_multi_echo {
                // With no threshold a margin only ranks echoes, for which the plain ratio serves.
                echo.ln_margin = echo.reflectivity / (echo.range_m * echo.range_m).max(1e-6);
            }
            if floor_m > 0.0 {
                echo.range_m += random.normals(beam_ids)[1] * floor_m;
                echo.keep(self.is_within_limits(echo.range_m));
            }
            return;
        };
        let [detection_noise, range_noise] = random.normals(beam_ids);
        let ln_transmission = echo.range_m * (-2.0 * self.air.extinction_per_m);
        let (ln_reflectivity, ln_gain) =
            (ln(echo.reflectivity) + ln_transmission, ln(echo.range_m) * -equation.exponent + equation.ln_gain);
        echo.ln_margin = ln_reflectivity + ln_gain;
        if self.air.extinction_per_m > 0.0 {
            echo.reflectivity *= exp(ln_transmission);
        }
        // Near the sensor its fields overlap only in part and its threshold is raised, so nothing more is gained.
        let ln_signal = ln_reflectivity + ln_gain.min(equation.ln_near_gain);
        echo.keep((ln_signal + detection_noise * equation.curve.spread).simd_gt(equation.curve.threshold));
        // Range noise goes with one over the root of the power.
        echo.range_m += range_noise * (exp(echo.ln_margin * -0.5) * at_limit_m).max(floor_m);
        echo.keep(self.is_within_limits(echo.range_m));
    }

    /// Adds the errors of reading an echo that has been detected.
    #[inline(always)]
    pub fn distort<S: Simd>(
        &self,
        echo: &mut Echo<S>,
        channels: Option<&ChannelErrors>,
        beam_ids: u32x16<S>,
        random: Random,
    ) {
        if let Some(channels) = channels {
            echo.reflectivity *= channels.gain.load(beam_ids.simd);
            echo.range_m += channels.range_m.load(beam_ids.simd);
        }
        if self.config.noise.intensity > 0.0 {
            // The difference of two uniform draws has a variance of 1/6.
            let [a, b] = random.uniforms(beam_ids);
            echo.reflectivity *= ((a - b) * (self.config.noise.intensity * 6.0_f64.sqrt()) as f32 + 1.0).max(0.0);
        }
    }

    /// The intensity that stands for a reflectivity. It is level beyond the ends of the curve.
    #[inline(always)]
    fn on_curve<S: Simd>(&self, percent: f32x16<S>) -> f32x16<S> {
        let curve = &self.config.intensity_curve;
        let Some([_, first]) = curve.first() else { return percent };
        let mut intensity = f32x16::splat(percent.simd, *first as f32);
        for ([from, low], [to, high]) in curve.iter().zip(&curve[1..]) {
            let along = (percent - *from as f32).max(0.0).min((to - from) as f32);
            intensity += along * ((high - low) / (to - from)) as f32;
        }
        intensity.max(0.0)
    }

    #[inline(always)]
    pub fn read<S: Simd>(&self, echo: &Echo<S>, points: &mut PointPacket) {
        let steps = &self.config.quantisation;
        points.range_m = echo.or_zero(self.rounded(echo.range_m));
        points.reflectivity_percent =
            echo.or_zero(quantised(echo.reflectivity * 100.0, steps.intensity_percent as f32));
    }

    #[inline(always)]
    pub fn read_details<S: Simd>(&self, echo: &Echo<S>, has_pulses: bool, details: &mut DetailPacket) {
        let zero = f32x16::splat(echo.range_m.simd, 0.0);
        // A drop's margin is only its rank, and without a threshold so is every margin.
        let ln_margin = if self.equation.is_some() {
            echo.ln_margin.simd_lt(DROP_LN_MARGIN).select(echo.ln_margin, zero)
        } else {
            zero
        };
        let intensity = match self.config.intensity {
            IntensityScale::Reflectivity => self.on_curve(echo.reflectivity * 100.0),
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
pub struct ReturnSelector<S: Simd> {
    mode: Returns,
    is_empty: bool,
    pub echoes: [Echo<S>; Returns::MOST_ECHOES],
}

impl<S: Simd> ReturnSelector<S> {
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
