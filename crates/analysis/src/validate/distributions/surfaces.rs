//! How the surfaces of objects return beams. Every object counts the same, however many points it has.

use super::super::Replica;
use super::super::beams::{Firing, Layout, Sweep, bend_m, origin_m};
use super::super::shape::{Shape, Surroundings};
use super::super::spread::{Mean, Median};
use super::{Pool, Reading};
use osiray_io::clouds::LoadedCloud;

/// A point this far behind the outside is within the object, and one this far in front is on something else.
const DEEP_M: f64 = 0.3;
/// A second difference of the range above this is a jump.
const JUMP_M: f64 = 0.2;

#[derive(Debug, Clone, Default)]
pub struct Surfaces {
    no_return: Mean,
    deep_inside: Mean,
    jumps: Mean,
    intensities: Median,
}

/// The share of an object's beams or points for which something holds, as one value.
fn share(cases: impl Iterator<Item = bool>) -> Mean {
    cases.map(f64::from).collect::<Mean>().value().into_iter().collect()
}

impl Surfaces {
    pub fn of(shape: &Shape, cloud: &LoadedCloud, layout: Option<&Layout>, sweep: &Sweep, replica: &Replica) -> Self {
        let (id, mut caster) = (shape.place.id, shape.caster());
        let own = cloud.points.iter().filter(|point| point.object_id == id);
        let mut intensity = Median::default();
        own.clone().for_each(|point| intensity.add(point.intensity.into()));
        let mut intensities = Median::default();
        intensity.value().into_iter().for_each(|median| intensities.add(median));

        let meetings = own.filter_map(|point| caster.cast(origin_m(layout, point), point.position_m));
        let deep_inside = share(meetings.map(|meeting| meeting.behind_m > DEEP_M));
        let triples = sweep.triples.iter().filter(|triple| triple.iter().all(|&at| cloud.points[at].object_id == id));
        let jumps = share(triples.map(|&triple| bend_m(cloud, triple) > JUMP_M));

        let around = Surroundings::of(&shape.place, 0.0);
        let others = replica.boxes.iter().filter(|other| other.id != id);
        let others = Vec::from_iter(others.map(|other| Surroundings::of(other, 0.0)));
        let reaches_it = |&&Firing { origin_m, direction, point, .. }: &&Firing| {
            let crosses = around.entry(origin_m, direction).is_some() && replica.coverage.holds(direction);
            let Some(meeting) = crosses.then(|| caster.cast(origin_m, origin_m + direction)).flatten() else {
                return false;
            };
            let range_m = 1.0 - meeting.behind_m;
            let is_hidden = point
                .map(|index| &cloud.points[index])
                .is_some_and(|point| point.object_id != id && (point.position_m - origin_m).norm() < range_m - DEEP_M);
            !is_hidden
                && !others.iter().any(|other| other.entry(origin_m, direction).is_some_and(|at_m| at_m < range_m))
        };
        let no_return = share(sweep.firings.iter().filter(reaches_it).map(|firing| !firing.has_return));
        Self { no_return, deep_inside, jumps, intensities }
    }
}

impl Pool for Surfaces {
    fn join(&mut self, other: &Self) {
        self.no_return.join(&other.no_return);
        self.deep_inside.join(&other.deep_inside);
        self.jumps.join(&other.jumps);
        self.intensities.join(&other.intensities);
    }

    fn readings(&self) -> Vec<Reading> {
        let shares = [
            ("no_return_percent", "Beams without a return, %", self.no_return),
            ("deep_inside_percent", "Points deep inside, %", self.deep_inside),
            ("jumps_percent", "Range jumps, %", self.jumps),
        ];
        let shares =
            shares.map(|(key, title, mean)| (key.into(), title.into(), mean.value().map(|share| 100.0 * share)));
        let intensities = [10, 50, 90].map(|percent| {
            let title = format!("An object's median intensity, {percent}th percentile");
            (format!("intensity_p{percent}"), title, self.intensities.percentile(percent))
        });
        shares.into_iter().chain(intensities).collect()
    }
}
