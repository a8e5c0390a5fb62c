//! Point count, intensity and range error of each object.

use std::collections::BTreeMap;

use serde::Serialize;

use super::LabelledBox;
use super::nearest::Nearest;
use super::spread::{Mean, Median};
use osiray_base::sorting::sort_by_number;
use osiray_io::clouds::{CloudPoint, LoadedCloud};
use osiray_world::NO_OBJECT;

/// One object, or several together. Errors in per cent are of the real value.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Group {
    pub real_points: u64,
    pub simulated_points: u64,
    pub count_error_percent: Option<f64>,
    pub real_intensity: Option<f64>,
    pub simulated_intensity: Option<f64>,
    /// The real points that have a simulated point in their direction, whatever that one lies on.
    pub paired_points: u64,
    pub median_range_error_m: Option<f64>,
    /// How many of the objects have [`Self::LEAST_POINTS`]. The two means below are over those.
    pub well_seen_objects: usize,
    pub mean_count_error_percent: Option<f64>,
    pub mean_intensity_error_percent: Option<f64>,
}

impl Group {
    pub const LEAST_POINTS: u64 = 50;
}

#[derive(Debug, Clone, Serialize)]
pub struct Object {
    pub name: String,
    pub class: String,
    #[serde(flatten)]
    pub figures: Group,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Objects {
    #[serde(flatten)]
    pub all: Group,
    pub classes: BTreeMap<String, Group>,
    pub each: Vec<Object>,
}

#[derive(Debug, Clone, Default)]
struct Seen {
    points: [u64; 2],
    intensities: [Mean; 2],
    range_errors_m: Median,
}

#[derive(Debug, Clone, Default)]
pub struct ObjectTally {
    seen: BTreeMap<u64, Seen>,
    /// Name and class.
    labels: BTreeMap<u64, [String; 2]>,
}

fn on_objects(cloud: &LoadedCloud) -> impl Iterator<Item = &CloudPoint> {
    cloud.points.iter().filter(|point| point.object_id != NO_OBJECT)
}

impl ObjectTally {
    pub fn name(&mut self, boxes: &[LabelledBox]) {
        self.labels.extend(boxes.iter().map(|labelled| (labelled.id, [labelled.name.clone(), labelled.class.clone()])));
    }

    /// Two points are in one direction if they are less than `pairing_deg` apart.
    pub fn add(&mut self, clouds @ [real, simulated]: [&LoadedCloud; 2], pairing_deg: f64) {
        for (side, cloud) in clouds.into_iter().enumerate() {
            for point in on_objects(cloud) {
                let seen = self.seen.entry(point.object_id).or_default();
                seen.points[side] += 1;
                seen.intensities[side].add(point.intensity.into());
            }
        }
        let directions = std::cell::LazyCell::new(|| Nearest::by_direction(simulated));
        for point in on_objects(real) {
            if let Some((index, _)) = directions.within(point.position_m.normalize(), pairing_deg.to_radians()) {
                let error_m = simulated.points[index].position_m.norm() - point.position_m.norm();
                self.seen.entry(point.object_id).or_default().range_errors_m.add(error_m.abs());
            }
        }
    }

    /// Empty unless there are boxes, or both sides say which object a point is on.
    pub fn objects(&self) -> Objects {
        if self.labels.is_empty() && (0..2).any(|side| self.seen.values().all(|seen| seen.points[side] == 0)) {
            return Objects::default();
        }
        let (mut classes, mut each) = (BTreeMap::<String, Vec<&Seen>>::new(), Vec::new());
        for (id, seen) in &self.seen {
            let [name, class] = self.labels.get(id).cloned().unwrap_or_else(|| [id.to_string(), String::new()]);
            if !class.is_empty() {
                classes.entry(class.clone()).or_default().push(seen);
            }
            each.push(Object { name, class, figures: group(&[seen]) });
        }
        sort_by_number(&mut each, |object| -(object.figures.real_points as f64));
        let classes = classes.into_iter().map(|(class, members)| (class, group(&members))).collect();
        Objects { all: group(&self.seen.values().collect::<Vec<_>>()), classes, each }
    }
}

fn error_percent([real, simulated]: [Option<f64>; 2]) -> Option<f64> {
    Some(100.0 * (simulated? / real? - 1.0).abs()).filter(|error| error.is_finite())
}

impl Seen {
    fn count_error_percent(&self) -> Option<f64> {
        error_percent(self.points.map(|count| Some(count as f64)))
    }

    fn intensity_error_percent(&self) -> Option<f64> {
        error_percent(self.intensities.map(|mean| mean.value()))
    }
}

fn group(members: &[&Seen]) -> Group {
    let mut sum = Seen::default();
    for member in members {
        for side in 0..2 {
            sum.points[side] += member.points[side];
            sum.intensities[side].join(&member.intensities[side]);
        }
        sum.range_errors_m.join(&member.range_errors_m);
    }
    let well_seen = || members.iter().copied().filter(|seen| seen.points[0] >= Group::LEAST_POINTS);
    Group {
        real_points: sum.points[0],
        simulated_points: sum.points[1],
        count_error_percent: sum.count_error_percent(),
        real_intensity: sum.intensities[0].value(),
        simulated_intensity: sum.intensities[1].value(),
        paired_points: sum.range_errors_m.count(),
        median_range_error_m: sum.range_errors_m.value(),
        well_seen_objects: well_seen().count(),
        mean_count_error_percent: well_seen().filter_map(Seen::count_error_percent).collect::<Mean>().value(),
        mean_intensity_error_percent: well_seen().filter_map(Seen::intensity_error_percent).collect::<Mean>().value(),
    }
}
