//! Sets a lidar's reach and range noise so that its road looks like a recorded one.
//!
//! The road's own roughness and brightness take part in both, so each is found by simulating the recorded scenes.

use super::Road;
use super::spread::Mean;
use osiray_config::{Detection, LidarConfig, LidarNoise, RangePoint};

/// A road has faded where it lacks this share of its returns more than it does nearby.
const FADED: f64 = 0.15;
/// Shares this far apart are the same.
const SAME_SHARE: f64 = 0.01;
/// The search goes this many times nearer and farther than the given range, and halves that span so often.
const REACH_SPAN: f64 = 8.0;
const BISECTIONS: usize = 9;
/// Noise that is large against all else, to see how it grows with range.
const PROBE_M: f64 = 0.05;

/// What a recording tells of the reach.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reach {
    Measured,
    /// The real road does not fade where it is seen. The reach is raised if the simulated one does.
    AtLeast,
    /// Too few beams meet the far road, or no reach makes the simulated one fade alike.
    Unknown,
}

/// Gives the road that a lidar with these settings sees in the recorded scenes.
pub type Simulate<'a, E> = &'a mut dyn FnMut(&LidarConfig) -> Result<Road, E>;

/// The mean over `bands` of the share of missing returns, beyond the drop-outs that the nearest road has too.
fn fading(road: &Road, bands: &[usize]) -> f64 {
    let least = (0..Road::BANDS).find_map(|band| road.missing_share(band)).unwrap_or(0.0);
    let beyond = bands.iter().filter_map(|&band| road.missing_share(band)).map(|share| (share - least).max(0.0));
    beyond.collect::<Mean>().value().unwrap_or(0.0)
}

fn rounded(value: f64, steps_per_unit: f64) -> f64 {
    (value * steps_per_unit).round() / steps_per_unit
}

/// Sets `lidar.detection.range_m`. A second range moves with it, so that the signal falls as it did.
pub fn match_reach<E>(lidar: &mut LidarConfig, real: &Road, simulate: Simulate<E>) -> Result<Reach, E> {
    let bands = Vec::from_iter((0..Road::BANDS).filter(|&band| real.missing_share(band).is_some()).skip(1));
    let nearest = (0..Road::BANDS).find_map(|band| real.missing_share(band));
    // A road that is lost even nearby is wet, or hidden.
    if bands.is_empty() || nearest > Some(2.0 * FADED) {
        return Ok(Reach::Unknown);
    }
    let has_faded = bands.iter().any(|&band| fading(real, &[band]) > FADED);
    let wanted = fading(real, &bands) + if has_faded { 0.0 } else { SAME_SHARE };
    if !has_faded && (lidar.detection.is_none() || fading(&simulate(lidar)?, &bands) <= wanted) {
        return Ok(Reach::AtLeast);
    }
    let given = lidar.detection.unwrap_or_else(usual_detection);
    let reaching = |range_m: f64| {
        let range_m = rounded(range_m.clamp(0.1, 10_000.0), 10.0);
        let moved = |second: RangePoint| RangePoint {
            range_m: rounded(second.range_m * range_m / given.range_m, 100.0),
            ..second
        };
        LidarConfig {
            detection: Some(Detection { range_m, second: given.second.map(moved), ..given }),
            ..lidar.clone()
        }
    };
    let span_m = [given.range_m / REACH_SPAN, given.range_m * REACH_SPAN];
    let mut ends_m = span_m;
    for _ in 0..BISECTIONS {
        let middle_m = (ends_m[0] * ends_m[1]).sqrt();
        ends_m[usize::from(fading(&simulate(&reaching(middle_m))?, &bands) <= wanted)] = middle_m;
    }
    if ends_m[0] == span_m[0] || ends_m[1] == span_m[1] {
        return Ok(Reach::Unknown);
    }
    *lidar = reaching((ends_m[0] * ends_m[1]).sqrt());
    Ok(if has_faded { Reach::Measured } else { Reach::AtLeast })
}

/// What a sensor file gets that states only a range.
fn usual_detection() -> Detection {
    use serde::de::value::{Error, MapDeserializer};
    let stated = MapDeserializer::<_, Error>::new([("range_m", 50.0)].into_iter());
    serde::Deserialize::deserialize(stated).expect("all but the range have a default")
}

/// One band of range.
struct Band {
    /// The real noise that the road's shape and the rounding of ranges do not explain.
    noise_m: f64,
    /// The noise there for each metre of `range_at_limit_m`.
    growth: f64,
    weight: f64,
}

/// Sets `lidar.noise.range_m` and `range_at_limit_m`. False if too few beams meet the road.
pub fn match_noise<E>(lidar: &mut LidarConfig, real: &Road, simulate: Simulate<E>) -> Result<bool, E> {
    let with = |range_at_limit_m| LidarConfig {
        noise: LidarNoise { range_m: 0.0, range_at_limit_m, ..lidar.noise },
        ..lidar.clone()
    };
    let (quiet, probed) = (simulate(&with(0.0))?, simulate(&with(PROBE_M))?);
    let bands = Vec::from_iter((0..Road::BANDS).filter_map(|band| {
        let quiet_m = quiet.range_noise_m(band)?;
        let beyond_m =
            |road: &Road| road.range_noise_m(band).map(|all_m| (all_m * all_m - quiet_m * quiet_m).max(0.0).sqrt());
        let (noise_m, growth) = (beyond_m(real)?, beyond_m(&probed)? / PROBE_M);
        // Errors count as shares, and a band with many points does not drown the others.
        let scale_m = real.range_noise_m(band)?.max(0.001);
        Some(Band { noise_m, growth, weight: real.noise_samples(band).min(500) as f64 / (scale_m * scale_m) })
    }));
    // The noise is the greater of a constant and a part that grows, so the first rules up to some band.
    let fits = (1..=bands.len()).map(|split| {
        let (near, far) = bands.split_at(split);
        let range_m = least_squares(near, |_| 1.0).unwrap_or(0.0);
        let unseen_m = lidar.noise.range_at_limit_m.min(range_m / bands[split - 1].growth);
        let at_limit_m = least_squares(far, |band| band.growth).unwrap_or(unseen_m);
        let errors = bands.iter().map(|band| (band.weight, range_m.max(at_limit_m * band.growth) - band.noise_m));
        (errors.map(|(weight, off_m)| weight * off_m * off_m).sum::<f64>(), [range_m, at_limit_m])
    });
    let Some((_, noise_m)) = fits.min_by(|a, b| a.0.total_cmp(&b.0)) else { return Ok(false) };
    let [range_m, at_limit_m] = noise_m.map(|noise_m| rounded(noise_m.min(10.0), 1e4));
    lidar.noise.range_m = range_m;
    if lidar.detection.is_some() {
        lidar.noise.range_at_limit_m = at_limit_m;
    }
    Ok(true)
}

/// The factor that takes `term` nearest to the noise.
fn least_squares(bands: &[Band], term: impl Fn(&Band) -> f64) -> Option<f64> {
    let sum =
        |other: &dyn Fn(&Band) -> f64| bands.iter().map(|band| band.weight * term(band) * other(band)).sum::<f64>();
    Some(sum(&|band| band.noise_m) / sum(&term)).filter(|factor| factor.is_finite())
}
