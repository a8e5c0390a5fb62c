//! Which feet the terrain must pass through.
//!
//! The terrain is the lower envelope of the evidence. Whatever is below the first guess lowers it, but for footings
//! and basements. Only what surely stands on the ground raises it, and only by a slope that all lower feet allow.

use super::foot::{Foot, SPRING_TRAVEL_M, Support};
use crate::polyline::distance_m;
use crate::road::Segments;
use crate::{Vec2, Vec3};
use osiray_base::sorting::sort_by_number;

/// The mean gradient between two places that nothing else explains. What is higher than that allows is not on the ground.
const GRADIENT: f64 = 0.06;
/// Beyond these gradients from a road or a vehicle, a stationary object is in the ground and not on lower land.
const TO_BASEMENT: f64 = 0.02;
const TO_BURIED_BASE: f64 = 0.15;
/// At least so much of a structure is above the ground, or half of anything.
const STOREY_M: f64 = 2.5;
/// A base that is to raise the terrain needs another raised foot this near: it may be fixed to a wall.
const FELLOW_M: f64 = 60.0;

/// A foot, and how far it is above the first guess of the ground.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Evidence {
    pub foot: Foot,
    pub rise_m: f64,
}

impl Evidence {
    pub fn fits(&self) -> bool {
        self.foot.rests_at(self.foot.point_m.z - self.rise_m)
    }

    /// Whether it leaves the first guess as it is.
    pub fn is_idle(&self) -> bool {
        let may_raise = matches!(self.foot.support, Support::Wheels(_) | Support::Base);
        self.fits() || if self.rise_m > 0.0 { !may_raise } else { self.is_footing() }
    }

    fn is_footing(&self) -> bool {
        -self.rise_m <= self.foot.footing_m
    }
}

/// What the first guess comes from.
pub struct Prior<'a> {
    /// The edges of the lanes; none without lanes.
    pub rim: &'a Segments,
    /// Of its plane; zero with lanes.
    pub gradient: Vec2,
}

impl Prior<'_> {
    fn to_rim_m(&self, point_m: Vec3) -> f64 {
        self.rim.nearest_to(point_m).map_or(f64::INFINITY, |rim_m| distance_m(rim_m, point_m))
    }

    /// Whether a foot below the first guess is meant to be in the ground.
    fn is_foundation(&self, it @ Evidence { foot, rise_m }: &Evidence, all: &[Evidence]) -> bool {
        let (half_m, depth_m) = (foot.fixed_height_m / 2.0 - 0.1, -rise_m);
        let (least_above_m, gradient) =
            if foot.is_structure { (half_m.min(STOREY_M), TO_BASEMENT) } else { (half_m, TO_BURIED_BASE) };
        let is_steep =
            |other: &Evidence| other.rise_m - rise_m > gradient * distance_m(other.foot.point_m, foot.point_m);
        it.is_footing()
            || foot.fixed_height_m - depth_m >= least_above_m.max(0.1)
                && (depth_m > gradient * self.to_rim_m(foot.point_m)
                    || all.iter().filter(|other| other.foot.gradient().is_some() && other.fits()).any(is_steep))
    }

    /// Whether a foot below the first guess is in or under a building that stands out of the ground.
    fn is_indoors(it: &Evidence, all: &[Evidence]) -> bool {
        let stands_out = |other: &Evidence| other.rise_m + other.foot.fixed_height_m >= STOREY_M;
        all.iter().any(|other| !std::ptr::eq(other, it) && stands_out(other) && other.foot.houses(it.foot.point_m))
    }

    /// Whether ground can rise from `lower` to `upper`. Between two tilts, it climbs by their mean.
    fn can_rise(&self, lower: &Evidence, upper: &Evidence) -> bool {
        let step_m = (upper.foot.point_m - lower.foot.point_m).xy();
        let tilt = |it: &Evidence| it.foot.gradient().map_or(Vec2::zeros(), |gradient| gradient - self.gradient);
        let explained_m = ((tilt(lower) + tilt(upper)).dot(&step_m) / 2.0).max(0.0);
        upper.rise_m - lower.rise_m <= SPRING_TRAVEL_M + GRADIENT * step_m.norm() + explained_m
    }

    fn can_rise_from_rim(&self, Evidence { foot, rise_m }: &Evidence) -> bool {
        let gradient = GRADIENT + foot.gradient().map_or(0.0, |gradient| gradient.norm() / 2.0);
        *rise_m <= SPRING_TRAVEL_M + gradient * self.to_rim_m(foot.point_m)
    }

    /// For each piece of evidence, whether the terrain passes through it.
    pub fn anchors(&self, all: &[Evidence]) -> Vec<bool> {
        let is_buried = |it: &Evidence| self.is_foundation(it, all) || Self::is_indoors(it, all);
        let is_bound = Vec::from_iter(all.iter().map(|it| it.fits() || it.rise_m > 0.0 || !is_buried(it)));
        let mut bounds = Vec::from_iter(all.iter().zip(&is_bound).filter_map(|(it, is_bound)| is_bound.then_some(it)));
        sort_by_number(&mut bounds, |bound| bound.rise_m);
        let is_reached = |it: &Evidence| {
            let mut lower = bounds.iter().take_while(|lower| lower.rise_m + SPRING_TRAVEL_M < it.rise_m);
            (it.rise_m <= SPRING_TRAVEL_M || self.can_rise_from_rim(it)) && lower.all(|lower| self.can_rise(lower, it))
        };
        let is_anchor = |(it, &is_bound): (&Evidence, &bool)| match it.foot.support {
            _ if !is_bound => false,
            Support::Wheels(_) => is_reached(it),
            _ if it.rise_m < 0.0 && !it.fits() => true,
            Support::Base => is_reached(it),
            Support::Likely => it.fits() && is_reached(it),
            Support::Unknown => false,
        };
        let reached = Vec::from_iter(all.iter().zip(&is_bound).map(is_anchor));
        let has_fellow = |it: &Evidence| {
            let mut others =
                all.iter().zip(&reached).filter(|&(other, &is_reached)| is_reached && !std::ptr::eq(other, it));
            others.any(|(other, _)| {
                other.rise_m > it.rise_m / 2.0 && distance_m(other.foot.point_m, it.foot.point_m) < FELLOW_M
            })
        };
        let is_raising_base = |it: &Evidence| it.foot.support == Support::Base && it.rise_m > 0.0 && !it.fits();
        all.iter()
            .zip(&reached)
            .map(|(it, &is_reached)| is_reached && (!is_raising_base(it) || has_fellow(it)))
            .collect()
    }
}
