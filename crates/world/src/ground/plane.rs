//! A plane of ground, and the one that most of the evidence agrees on.

use nalgebra::Matrix2;
use osiray_base::sorting::sort_by_number;

use super::foot::{Foot, Support};
use crate::polyline::distance_m;
use crate::{Pose, Rotation, Vec2, Vec3};

/// The most that a vehicle's springs tilt it against the ground, as a gradient: 3.7 degrees.
pub const SPRING_TILT: f64 = 0.065;
/// A vehicle whose tilt is this close to a plane's bears it out.
const SAME_TILT: f64 = 0.01;
/// So many vehicles' contacts vote, and as many other feet: the nearest.
const VOTERS: usize = 32;
/// A vote from this far away counts half.
const HALF_VOTE_M: f64 = 60.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Plane {
    pub point_m: Vec3,
    /// The rise for each metre along x and along y.
    pub gradient: Vec2,
}

impl Plane {
    pub fn level(height_m: f64) -> Self {
        Self { point_m: Vec3::z() * height_m, gradient: Vec2::zeros() }
    }

    pub fn height_at(&self, point_m: Vec3) -> f64 {
        self.point_m.z + self.gradient.dot(&(point_m - self.point_m).xy())
    }

    /// `point_m`, moved up or down onto it.
    pub fn settled(&self, point_m: Vec3) -> Vec3 {
        point_m.xy().push(self.height_at(point_m))
    }

    /// A frame whose x and y axes lie in it, with its origin above or below `point_m`.
    pub fn frame_at(&self, point_m: Vec3) -> Pose {
        let tilt = Rotation::rotation_between(&Vec3::z(), &(-self.gradient).push(1.0));
        Pose::from_parts(self.settled(point_m).into(), tilt.unwrap_or_default())
    }

    /// By least squares. It is level across feet that lie along one line.
    fn through(feet: &[&Foot]) -> Self {
        /// Keeps a spread of less than about a metre from setting a gradient.
        const RIDGE_M2: f64 = 0.25;
        let centre_m = feet.iter().map(|foot| foot.point_m).sum::<Vec3>() / feet.len() as f64;
        let (mut spread, mut rise) = (Matrix2::identity() * RIDGE_M2, Vec2::zeros());
        for offset_m in feet.iter().map(|foot| foot.point_m - centre_m) {
            spread += offset_m.xy() * offset_m.xy().transpose();
            rise += offset_m.xy() * offset_m.z;
        }
        Self { point_m: centre_m, gradient: spread.try_inverse().map_or(Vec2::zeros(), |inverse| inverse * rise) }
    }

    pub fn carries(&self, foot: &Foot) -> bool {
        foot.rests_at(self.height_at(foot.point_m))
            && foot.gradient().is_none_or(|gradient| (gradient - self.gradient).norm() <= SPRING_TILT)
    }
}

/// The plane that the feet near `focus_m` agree on. That of the last scan stays until another is clearly better.
pub fn consensus(feet: &[&Foot], focus_m: Vec3, last: Option<Plane>) -> Plane {
    let nearest = |wanted: fn(&Foot) -> bool| {
        let mut feet = Vec::from_iter(feet.iter().copied().filter(|foot| wanted(foot)));
        sort_by_number(&mut feet, |foot| distance_m(foot.point_m, focus_m));
        feet.truncate(VOTERS);
        feet
    };
    let wheels = nearest(|foot| foot.gradient().is_some());
    let others = nearest(|foot| matches!(foot.support, Support::Base | Support::Likely));
    let voters = [&wheels[..], &others].concat();
    if voters.is_empty() {
        // Nothing stands anywhere. Most simulators have their ground at zero.
        return last.unwrap_or(Plane::level(feet.iter().map(|foot| foot.point_m.z).fold(0.0, f64::min)));
    }

    let nearest_m = voters.iter().map(|foot| distance_m(foot.point_m, focus_m)).fold(f64::MAX, f64::min);
    let score = |plane: &Plane| {
        let vote = |foot: &&Foot| {
            let remoteness = (distance_m(foot.point_m, focus_m) - nearest_m) / HALF_VOTE_M;
            let has_tilt = foot.gradient().is_some_and(|gradient| (gradient - plane.gradient).norm() < SAME_TILT);
            let misfit_m = (plane.height_at(foot.point_m) - foot.point_m.z).abs();
            f64::from(plane.carries(foot)) * (if has_tilt { 1.5 } else { 1.0 } - misfit_m)
                / (1.0 + remoteness * remoteness)
        };
        // Bases may have footings or basements, so all of them together count for less than one vehicle.
        let of_others: f64 = others.iter().map(vote).sum();
        let is_zero = *plane == Plane::level(0.0) && others.iter().any(|foot| foot.point_m.z.abs() < 1e-3);
        // Some tilted plane passes through any two feet, so a tilt needs one more vote.
        wheels.iter().map(vote).sum::<f64>() + of_others / (1.0 + of_others) + f64::from(is_zero)
            - if plane.gradient == Vec2::zeros() { 0.0 } else { 0.9 }
            + if last == Some(*plane) { 0.3 } else { 0.0 }
    };
    let levels = [&wheels, &others].into_iter().flat_map(|feet| feet.iter().take(8));
    let fitted = [&wheels[..wheels.len().min(4)], &wheels, &voters].into_iter().filter(|feet| feet.len() > 1);
    let candidates = (last.into_iter().chain([Plane::level(0.0)]))
        .chain(levels.map(|foot| Plane::level(foot.point_m.z)))
        .chain(
            wheels.iter().take(4).filter_map(|foot| Some(Plane { point_m: foot.point_m, gradient: foot.gradient()? })),
        )
        .chain(fitted.map(Plane::through))
        .filter(|plane| voters.iter().any(|foot| plane.carries(foot)));
    let scored = candidates.map(|plane| (score(&plane), plane));
    let best = scored.reduce(|best, next| if next.0 > best.0 + 1e-9 { next } else { best });
    best.map_or(Plane::level(voters[0].point_m.z), |(_, plane)| plane)
}
