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
    /// How many of the objects have [`Self::LEAST_POINTS`]. The figures below are over those.
    pub well_seen_objects: usize,
    pub mean_count_error_percent: Option<f64>,
    pub median_count_error_percent: Option<f64>,
    pub mean_intensity_error_percent: Option<f64>,
    /// The median of their own median range errors.
    pub median_object_range_error_m: Option<f64>,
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
    /// The objects that have been retired, together and by class.
    all: Pool,
    classes: BTreeMap<String, Pool>,
    /// Each side has half of a scan's points, so half as many make an object well seen.
    pub is_of_halves: bool,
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

    /// Pools the objects so far and forgets each, so that their ids may stand for others.
    pub fn retire(&mut self) {
        let (least_points, labels) = (self.least_points(), std::mem::take(&mut self.labels));
        for (id, seen) in std::mem::take(&mut self.seen) {
            self.all.add(&seen, least_points);
            if let Some([_, class]) = labels.get(&id).filter(|[_, class]| !class.is_empty()) {
                self.classes.entry(class.clone()).or_default().add(&seen, least_points);
            }
        }
    }

    fn least_points(&self) -> u64 {
        if self.is_of_halves { Group::LEAST_POINTS / 2 } else { Group::LEAST_POINTS }
    }

    /// Empty unless there are boxes, or both sides say which object a point is on.
    pub fn objects(&self) -> Objects {
        let mut pooled = self.clone();
        if self.labels.is_empty() && (0..2).any(|side| self.seen.values().all(|seen| seen.points[side] == 0)) {
            pooled.seen.clear();
        }
        let object = |(id, seen): (&u64, &Seen)| {
            let [name, class] = self.labels.get(id).cloned().unwrap_or_else(|| [id.to_string(), String::new()]);
            let mut alone = Pool::default();
            alone.add(seen, self.least_points());
            Object { name, class, figures: alone.group() }
        };
        let mut each = Vec::from_iter(pooled.seen.iter().map(object));
        sort_by_number(&mut each, |object| -(object.figures.real_points as f64));
        pooled.retire();
        let classes = pooled.classes.into_iter().map(|(class, pool)| (class, pool.group())).collect();
        Objects { all: pooled.all.group(), classes, each }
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

/// Any number of objects, in bounded memory.
#[derive(Debug, Clone, Default)]
struct Pool {
    sum: Seen,
    well_seen_objects: usize,
    count_errors_percent: (Mean, Median),
    intensity_errors_percent: Mean,
    range_errors_m: Median,
}

impl Pool {
    fn add(&mut self, seen: &Seen, least_points: u64) {
        for side in 0..2 {
            self.sum.points[side] += seen.points[side];
            self.sum.intensities[side].join(&seen.intensities[side]);
        }
        self.sum.range_errors_m.join(&seen.range_errors_m);
        if seen.points[0] >= least_points {
            let count_error_percent = seen.count_error_percent().unwrap_or(f64::NAN);
            self.well_seen_objects += 1;
            self.count_errors_percent.0.add(count_error_percent);
            self.count_errors_percent.1.add(count_error_percent);
            self.intensity_errors_percent.add(seen.intensity_error_percent().unwrap_or(f64::NAN));
            self.range_errors_m.add(seen.range_errors_m.value().unwrap_or(f64::NAN));
        }
    }

    fn group(&self) -> Group {
        let sum = &self.sum;
        Group {
            real_points: sum.points[0],
            simulated_points: sum.points[1],
            count_error_percent: sum.count_error_percent(),
            real_intensity: sum.intensities[0].value(),
            simulated_intensity: sum.intensities[1].value(),
            paired_points: sum.range_errors_m.count(),
            median_range_error_m: sum.range_errors_m.value(),
            well_seen_objects: self.well_seen_objects,
            mean_count_error_percent: self.count_errors_percent.0.value(),
            median_count_error_percent: self.count_errors_percent.1.value(),
            mean_intensity_error_percent: self.intensity_errors_percent.value(),
            median_object_range_error_m: self.range_errors_m.value(),
        }
    }
}
