//! The real beams around one object, and how badly a shape explains them.

use super::super::LabelledBox;
use super::super::beams::{Layout, origin_m};
use super::super::shape::{Caster, Surroundings};
use super::super::spread::{evenly, quantile};
use osiray_io::clouds::{CloudPoint, LoadedCloud};
use osiray_world::{Bounds, Vec3, placed};

/// Of each kind, so many beams stand for all.
const MOST_BEAMS: usize = 160;
/// Neighbouring points err alike, so all of an object's count as no more than so many against the prior.
const MOST_INDEPENDENT_POINTS: f64 = 60.0;
/// Beams that pass this near the label may meet the fitted shape.
const SURROUNDINGS_M: f64 = 0.1;

/// The scales of the Cauchy loss. Relief puts points behind the shell, but only noise puts them in front.
const IN_FRONT_M: f64 = 0.04;
const BEHIND_M: f64 = 0.06;
/// A point deeper than this was seen through glass, and says no more of where the shell is.
const INSIDE_M: f64 = 0.25;
/// The cost of a point that the shape misses. No point in front of it costs more.
const MISSED: f64 = 4.0;
/// The cost of a beam that went through the shape, as a few do through windows.
const PASSED: f64 = 3.0;
/// At a grazing angle, a small error of the shape makes a large one of the range.
const LEAST_COSINE: f64 = 0.3;

/// Some of the beams of one kind, and the weight of each.
struct Sample {
    /// The origin and the end of each.
    beams_m: Vec<[Vec3; 2]>,
    weight: f64,
}

impl Sample {
    fn of(all_m: &[[Vec3; 2]], weight: f64) -> Self {
        let beams_m = Vec::from_iter(evenly(all_m, MOST_BEAMS));
        Self { weight: weight * all_m.len() as f64 / beams_m.len().max(1) as f64, beams_m }
    }
}

pub struct Evidence {
    own: Sample,
    /// Other beams that cross the label.
    passing: Sample,
}

impl Evidence {
    pub fn gather(
        label: &LabelledBox,
        real: &LoadedCloud,
        layout: Option<&Layout>,
        least_points: usize,
    ) -> Option<Self> {
        let beam = |point: &CloudPoint| [origin_m(layout, point), point.position_m];
        let own = real.points.iter().filter(|point| point.object_id == label.id);
        let own_m = Vec::from_iter(own.map(beam));
        if own_m.len() < least_points {
            return None;
        }
        let around = Surroundings::of(label, SURROUNDINGS_M);
        let crosses =
            |&[from_m, to_m]: &[Vec3; 2]| around.entry(from_m, to_m - from_m).is_some_and(|share| share < 1.0);
        let others = real.points.iter().filter(|point| point.object_id != label.id);
        let passing_m = Vec::from_iter(others.map(beam).filter(crosses));
        let weight = (MOST_INDEPENDENT_POINTS / own_m.len() as f64).min(1.0);
        Some(Self { own: Sample::of(&own_m, weight), passing: Sample::of(&passing_m, weight) })
    }

    /// The bounds of nearly all of the object's points, in the frame of `label`.
    pub fn extent(&self, label: &LabelledBox) -> Bounds {
        let to_label = label.pose().inverse();
        let points_m = Vec::from_iter(self.own.beams_m.iter().map(|&[_, end_m]| placed(&to_label, end_m)));
        let corner = |share| Vec3::from_fn(|axis, _| quantile(points_m.iter().map(|point_m| point_m[axis]), share));
        Bounds { min: corner(0.02), max: corner(0.98) }
    }

    /// Of the shape, stretched to fill `place`.
    pub fn cost(&self, caster: &mut Caster, place: &LabelledBox) -> f64 {
        caster.stretch_to(place);
        let cauchy = |scales: f64| libm::log1p(scales * scales);
        let own = self.own.beams_m.iter().map(|&[from_m, to_m]| {
            let Some(meeting) = caster.cast(from_m, to_m) else { return MISSED };
            match meeting.behind_m * meeting.cos_incidence.max(LEAST_COSINE) {
                depth_m @ ..0.0 => cauchy(depth_m / IN_FRONT_M).min(MISSED),
                depth_m => cauchy(depth_m.min(INSIDE_M) / BEHIND_M),
            }
        });
        let own = own.sum::<f64>() * self.own.weight;
        // The foot of a tyre is on no box, and has passed nothing.
        let passing = self.passing.beams_m.iter().filter_map(|&[from_m, to_m]| caster.cast(from_m, to_m));
        let passed = passing.map(|meeting| (meeting.behind_m / INSIDE_M - 0.5).clamp(0.0, 1.0));
        own + passed.sum::<f64>() * PASSED * self.passing.weight
    }
}
