//! Elementary functions of 16 values at once, from series in plain arithmetic, so that their bits are the same everywhere.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2};

use fearless_simd::{f32x16, i32x16, prelude::*};

const MANTISSA_BITS: u32 = 23;

/// `coefficients` run from the constant term up. They are taken in pairs, which halves the wait for each result.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: f32x16<S>, coefficients: [f32; N]) -> f32x16<S> {
    let (square, last) = (x * x, coefficients[N - 1]);
    let mut sum = if N % 2 == 1 { f32x16::splat(x.simd, last) } else { x * last + coefficients[N - 2] };
    for pair in (0..(N - 1) / 2).rev() {
        sum = sum * square + (x * coefficients[2 * pair + 1] + coefficients[2 * pair]);
    }
    sum
}

/// The natural logarithm. Anything below 1e-30 counts as that.
#[inline(always)]
pub fn ln<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let bits: i32x16<S> = x.max(1e-30).bitcast();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> MANTISSA_BITS;
    let near_one: f32x16<S> = (bits - (exponent << MANTISSA_BITS)).bitcast();
    let z = (near_one - 1.0) / (near_one + 1.0);
    exponent.to_float::<f32x16<S>>() * LN_2 + z * polynomial(z * z, [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0])
}

/// e to the power of `x`, which is limited to ±80.
#[inline(always)]
pub fn exp<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let x = x.max(-80.0).min(80.0);
    let exponent = (x * LOG2_E + 0.5).floor();
    let power_of_two: f32x16<S> = ((exponent.to_int::<i32x16<S>>() + 127) << MANTISSA_BITS).bitcast();
    power_of_two
        * polynomial(x - exponent * LN_2, [1.0, 1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0])
}

/// The sine and cosine of an angle from -pi to pi.
#[inline(always)]
pub fn sin_cos<S: Simd>(angle_rad: f32x16<S>) -> [f32x16<S>; 2] {
    let half = angle_rad * 0.5;
    let square = half * half;
    let sin =
        half * polynomial(square, [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0, -1.0 / 39_916_800.0]);
    let cos = polynomial(
        square,
        [1.0, -0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0, -1.0 / 3_628_800.0, 1.0 / 479_001_600.0],
    );
    [sin * cos * 2.0, (cos - sin) * (cos + sin)]
}

#[inline(always)]
pub fn atan2<S: Simd>(y: f32x16<S>, x: f32x16<S>) -> f32x16<S> {
    let (small, large) = (x.abs().min(y.abs()), x.abs().max(y.abs()).max(1e-30));
    // Beyond an eighth of a half turn, the series starts from a quarter.
    let is_far = small.simd_gt(large * (SQRT_2 - 1.0));
    let z = is_far.select(small - large, small) / is_far.select(small + large, large);
    let series = z * polynomial(
        z * z,
        [1.0, -1.0 / 3.0, 1.0 / 5.0, -1.0 / 7.0, 1.0 / 9.0, -1.0 / 11.0, 1.0 / 13.0, -1.0 / 15.0],
    );
    let mut angle = is_far.select(series + FRAC_PI_4, series);
    angle = y.abs().simd_gt(x.abs()).select(-angle + FRAC_PI_2, angle);
    x.simd_lt(0.0).select(-angle + PI, angle).copysign(y)
}

/// The nearest multiple of `step`; `value` itself if that is 0.
#[inline(always)]
pub fn quantised<S: Simd>(value: f32x16<S>, step: f32) -> f32x16<S> {
    if step > 0.0 { (value / step + 0.5).floor() * step } else { value }
}

#[cfg(test)]
#[allow(clippy::disallowed_methods, reason = "the platform is the independent reference")]
mod tests {
    use crate::{Level, dispatch};

    use super::*;

    #[test]
    fn all_agree_with_the_standard_library() {
        dispatch!(Level::default(), simd => {
            for step in -1000..1000 {
                let share = f32x16::from_fn(simd, |lane| (step as f32 + lane as f32 / 16.0) / 1000.0);
                let (angle, power) = (share * PI, share * 30.0);
                let ([sin, cos], grown) = (sin_cos(angle), exp(power));
                for lane in 0..16 {
                    let near = |found: f32, expected: f64, tolerance: f64| assert!((f64::from(found) - expected).abs() <= tolerance, "{found} {expected}");
                    near(sin[lane], f64::from(angle[lane]).sin(), 1e-6);
                    near(cos[lane], f64::from(angle[lane]).cos(), 1e-6);
                    near(atan2(sin * grown, cos * grown)[lane], f64::from(sin[lane]).atan2(cos[lane].into()), 5e-7);
                    near(grown[lane], f64::from(power[lane]).exp(), 2e-6 * f64::from(grown[lane]));
                    near(ln(grown)[lane], f64::from(grown[lane]).ln(), 3e-6);
                }
            }
        });
    }
}
