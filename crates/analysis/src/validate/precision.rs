//! How finely a recording's coordinates were stored.

use osiray_io::clouds::LoadedCloud;

/// Finer steps are lost in any lidar's noise.
const STEPS_M: [f64; 3] = [0.1, 0.01, 0.005];
/// Fewer points may be round by design, as in a file that was typed.
const LEAST_POINTS: usize = 1000;

/// The step that all coordinates are multiples of, if it is coarse enough to show.
pub fn stored_step_m<'a>(clouds: impl Iterator<Item = &'a LoadedCloud> + Clone) -> Option<f64> {
    let points = clouds.flat_map(|cloud| &cloud.points);
    let is_multiple = |steps: &f64| (steps - steps.round()).abs() < 0.02;
    let fits = |step_m: &f64| points.clone().all(|point| (point.position_m / *step_m).iter().all(is_multiple));
    points.clone().nth(LEAST_POINTS).and_then(|_| STEPS_M.into_iter().find(fits))
}
