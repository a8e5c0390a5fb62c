//! What the feet make of a first guess.

use super::anchors::{Evidence, Prior};
use super::foot::Foot;
use super::guess::Guess;
use super::plane::{Plane, consensus};
use crate::polyline::distance_m;
use crate::{Bounds, Vec3};
use osiray_base::sorting::sort_by_number;

/// The terrain is bent for so many feet, which bounds the work.
const MAX_FEET: usize = 1000;
/// What roams is put on a grid of this size, so that the terrain is not made anew at each of its steps.
const ROAMING_M: f64 = 4.0;
const ROAMING_DEPTH_M: f64 = 0.1;

#[derive(Default)]
pub struct Residuals {
    /// Empty if all of them fit the guess.
    pub anchors: Vec<Evidence>,
    /// The contacts that lower feet show to be off the ground.
    pub aloft: Vec<Foot>,
}

impl Residuals {
    pub fn new(mut all: Vec<Evidence>, guess: &Guess, region: &Bounds) -> Self {
        if all.iter().all(Evidence::is_idle) {
            return Self::default();
        }
        if all.len() > MAX_FEET {
            let centre_m = region.centre();
            sort_by_number(&mut all, |it| distance_m(it.foot.point_m, centre_m));
            all.truncate(MAX_FEET);
        }
        let gradient = if let Guess::Plane(plane) = guess { plane.gradient } else { Default::default() };
        let (is_anchor, mut residuals) = (Prior { rim: guess.rim(), gradient }.anchors(&all), Self::default());
        for (it, is_anchor) in all.into_iter().zip(is_anchor) {
            let has_wheels = it.foot.gradient().is_some();
            if has_wheels && !is_anchor {
                residuals.aloft.push(it.foot);
            }
            if it.foot.roams() {
                residuals.anchors.extend((is_anchor && !it.fits()).then(|| on_grid(it, guess)));
            } else if is_anchor || has_wheels && it.fits() {
                residuals.anchors.push(it);
            }
        }
        if residuals.anchors.iter().all(Evidence::fits) {
            residuals.anchors.clear();
        }
        residuals
    }

    /// The plane, and the residuals on it. `last` is the plane of the last scan.
    pub fn without_lanes(feet: &[&Foot], focus_m: Vec3, region: &Bounds, last: Option<Plane>) -> (Plane, Self) {
        let against =
            |plane: &Plane, foot: Foot| Evidence { foot, rise_m: foot.point_m.z - plane.height_at(foot.point_m) };
        let judged = |plane: Plane| {
            (plane, Self::new(feet.iter().map(|&&foot| against(&plane, foot)).collect(), &Guess::Plane(plane), region))
        };
        let still_holds = |plane: &Plane| {
            feet.iter().all(|foot| {
                if foot.gradient().is_some() { plane.carries(foot) } else { against(plane, **foot).is_idle() }
            })
        };
        if let Some(plane) = last.filter(still_holds) {
            return (plane, Self::default());
        }
        let (plane, mut residuals) = judged(consensus(feet, focus_m, last));
        // Vehicles are seldom in the air. One lower foot is likelier to be in a hollow, unless it is at z = 0.
        let is_zero = |plane: &Plane| plane.gradient.norm() == 0.0 && plane.point_m.z.abs() < 1e-3;
        if !is_zero(&plane) && residuals.aloft.iter().any(|foot| plane.carries(foot)) {
            let grounded = Vec::from_iter(feet.iter().copied().filter(|foot| !residuals.aloft.contains(foot)));
            let lower = consensus(&grounded, focus_m, last);
            if is_zero(&lower) || grounded.iter().filter(|foot| lower.carries(foot)).count() > 1 {
                return judged(lower);
            }
        }
        residuals.aloft.retain(|foot| !plane.carries(foot));
        (plane, residuals)
    }
}

fn on_grid(it: Evidence, guess: &Guess) -> Evidence {
    let place_m = (it.foot.point_m / ROAMING_M).map(f64::round) * ROAMING_M;
    let rise_m = (it.rise_m / ROAMING_DEPTH_M).floor() * ROAMING_DEPTH_M;
    let foot = |height_m: f64| Foot::of_patch(place_m.xy().push(height_m + rise_m), ROAMING_M / 2.0);
    guess.open_height_at(place_m).map_or(it, |height_m| Evidence { foot: foot(height_m), rise_m })
}
