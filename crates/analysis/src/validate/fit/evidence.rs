//! The real beams around one object, and how badly a shape explains them.

use super::super::LabelledBox;
use super::super::shape::Caster;
use osiray_io::clouds::LoadedCloud;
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

/// Some of the points of one kind, and the weight of each.
struct Sample {
    points_m: Vec<Vec3>,
    weight: f64,
}

impl Sample {
    fn of(all_m: &[Vec3], weight: f64) -> Self {
        // Steps of the golden ratio keep no beat with the rings of a scan.
        const GOLDEN: f64 = 0.618_033_988_749_895;
        let share = (MOST_BEAMS as f64 / all_m.len() as f64).min(1.0);
        let picked = all_m.iter().zip(0..).filter(|&(_, index)| (f64::from(index) * GOLDEN).fract() < share);
        Self { points_m: picked.map(|(&point_m, _)| point_m).collect(), weight: weight / share }
    }
}

pub struct Evidence {
    own: Sample,
    /// The ends of other beams that cross the label.
    passing: Sample,
}

impl Evidence {
    pub fn gather(label: &LabelledBox, real: &LoadedCloud, least_points: usize) -> Option<Self> {
        let own = real.points.iter().filter(|point| point.object_id == label.id);
        let own_m: Vec<Vec3> = own.map(|point| point.position_m).collect();
        if own_m.len() < least_points {
            return None;
        }
        let to_label = label.pose().inverse();
        let (sensor_m, turn) = (placed(&to_label, Vec3::zeros()), to_label.rotation.to_rotation_matrix());
        let around = Bounds::about(Vec3::zeros(), label.size_m / 2.0).grown(SURROUNDINGS_M);
        // Two tests that are quick leave few beams for the exact one.
        let (centre_m, reach_m) = (label.centre_m, around.size().norm() / 2.0);
        let tangent_m2 = centre_m.norm_squared() - reach_m * reach_m;
        let crosses = |end_m: &Vec3| {
            let along_m2 = end_m.dot(&centre_m);
            (tangent_m2 < 0.0 || along_m2 > 0.0 && along_m2 * along_m2 > tangent_m2 * end_m.norm_squared())
                && around.entry(sensor_m, turn * end_m).is_some_and(|share| share < 1.0)
        };
        let others = real.points.iter().filter(|point| point.object_id != label.id);
        let passing_m: Vec<Vec3> = others.map(|point| point.position_m).filter(crosses).collect();
        let weight = (MOST_INDEPENDENT_POINTS / own_m.len() as f64).min(1.0);
        Some(Self { own: Sample::of(&own_m, weight), passing: Sample::of(&passing_m, weight) })
    }

    /// Of the shape, stretched to fill `place`.
    pub fn cost(&self, caster: &mut Caster, place: &LabelledBox) -> f64 {
        caster.stretch_to(place);
        let cauchy = |scales: f64| libm::log1p(scales * scales);
        let own = self.own.points_m.iter().map(|&point_m| {
            let Some(meeting) = caster.cast(Vec3::zeros(), point_m) else { return MISSED };
            match meeting.behind_m * meeting.cos_incidence.max(LEAST_COSINE) {
                depth_m @ ..0.0 => cauchy(depth_m / IN_FRONT_M).min(MISSED),
                depth_m => cauchy(depth_m.min(INSIDE_M) / BEHIND_M),
            }
        });
        let own = own.sum::<f64>() * self.own.weight;
        // The foot of a tyre is on no box, and has passed nothing.
        let passing = self.passing.points_m.iter().filter_map(|&end_m| caster.cast(Vec3::zeros(), end_m));
        let passed = passing.map(|meeting| (meeting.behind_m / INSIDE_M - 0.5).clamp(0.0, 1.0));
        own + passed.sum::<f64>() * PASSED * self.passing.weight
    }
}
