//! Noise, evenness, brightness and fading of the lane ahead.

use super::super::beams::{Firing, Layout, Sweep, bend_m};
use super::super::shape::Surroundings;
use super::super::spread::{Mean, Median};
use super::super::{Ground, Replica};
use super::{Pool, Reading};
use osiray_io::clouds::{CloudPoint, LoadedCloud};
use osiray_world::{NO_OBJECT, Vec3};

const HALF_LANE_M: f64 = 1.5;
/// Ground farther from the lane's middle than this is the roadside.
const ASIDE_M: f64 = 5.0;
/// Heights are taken this far, where the fitted ground has points all round.
const EVEN_REACH_M: f64 = 30.0;
/// A point this near the ground is on the road.
const ON_ROAD_M: f64 = 0.15;
/// The edges of the bands of range.
const EDGES_M: [f64; BANDS + 1] = [5.0, 10.0, 20.0, 30.0, 40.0, 60.0, 100.0];
const BANDS: usize = 6;
/// A figure from fewer beams is not given.
const LEAST_BEAMS: u64 = 20;

#[derive(Debug, Clone, Default)]
pub struct Road {
    bends_m: [Median; BANDS],
    missing: [Mean; BANDS],
    /// In the lane, and aside.
    heights_m: [Median; 2],
    /// In the nearest band.
    intensities: Median,
}

fn band_of(place_m: Vec3) -> Option<usize> {
    let range_m = place_m.norm();
    let is_in_lane = place_m.x > 0.0 && place_m.y.abs() < HALF_LANE_M;
    is_in_lane.then(|| EDGES_M.windows(2).position(|edges| (edges[0]..edges[1]).contains(&range_m)))?
}

/// How far a beam goes to the ground, unless it leaves the lane first.
fn range_to_lane_m(ground: &Ground, &Firing { origin_m, direction, .. }: &Firing) -> Option<f64> {
    let mut last_m = ground.clearance_m(origin_m);
    for range_m in (1..=EDGES_M[BANDS] as u32).map(f64::from) {
        let place_m = origin_m + direction * range_m;
        let clearance_m = ground.clearance_m(place_m);
        if clearance_m <= 0.0 {
            return Some(range_m + clearance_m / (last_m - clearance_m));
        }
        if place_m.y.abs() > HALF_LANE_M {
            break;
        }
        last_m = clearance_m;
    }
    None
}

impl Road {
    /// The number of bands of range.
    pub const BANDS: usize = BANDS;

    /// Adds a labelled scan of the replica's scene.
    pub fn add(&mut self, cloud: &LoadedCloud, layout: Option<&Layout>, replica: &Replica) {
        Self::by_side(cloud, &Sweep::of(cloud, layout, &replica.coverage), replica)
            .iter()
            .for_each(|side| self.join(side));
    }

    /// The right and the left.
    pub(super) fn by_side(cloud: &LoadedCloud, sweep: &Sweep, replica: &Replica) -> [Self; 2] {
        let (ground, mut sides) = (&replica.ground, [Self::default(), Self::default()]);
        let side_of = |place_m: Vec3| usize::from(place_m.y > 0.0);
        let is_on_road =
            |point: &CloudPoint| point.object_id == NO_OBJECT && ground.clearance_m(point.position_m).abs() < ON_ROAD_M;

        for &CloudPoint { position_m, intensity, object_id, .. } in &cloud.points {
            let (side, height_m) = (&mut sides[side_of(position_m)], ground.clearance_m(position_m).abs());
            let is_near = (EDGES_M[0]..EVEN_REACH_M).contains(&position_m.norm()) && replica.coverage.holds(position_m);
            if !is_near || object_id != NO_OBJECT || height_m > Ground::CLEARANCE_M {
                continue;
            }
            match band_of(position_m) {
                Some(_) => side.heights_m[0].add(height_m),
                None if position_m.y.abs() > ASIDE_M => side.heights_m[1].add(height_m),
                None => {}
            }
            if band_of(position_m) == Some(0) && height_m < ON_ROAD_M {
                side.intensities.add(intensity.into());
            }
        }
        for &triple in &sweep.triples {
            let middle_m = cloud.points[triple[1]].position_m;
            if let Some(band) = band_of(middle_m).filter(|_| triple.iter().all(|&at| is_on_road(&cloud.points[at]))) {
                sides[side_of(middle_m)].bends_m[band].add(bend_m(cloud, triple));
            }
        }
        let boxes = Vec::from_iter(replica.labels.iter().map(|label| Surroundings::of(label, 0.1)));
        for firing @ &Firing { origin_m, direction, has_return, point } in &sweep.firings {
            let Some(range_m) = (direction.x > 0.0).then(|| range_to_lane_m(ground, firing)).flatten() else {
                continue;
            };
            let place_m = origin_m + direction * range_m;
            // A beam without a return beside an obstacle has most likely met that too.
            let is_blocked = point.map(|index| &cloud.points[index]).is_some_and(|point| !is_on_road(point))
                || boxes.iter().any(|label| label.entry(origin_m, direction).is_some_and(|at_m| at_m < range_m));
            if let Some(band) = band_of(place_m).filter(|_| !is_blocked && replica.coverage.holds(place_m)) {
                sides[side_of(place_m)].missing[band].add(f64::from(!has_return));
            }
        }
        sides
    }

    /// The standard deviation of the range in a band. A second difference has six times its variance.
    pub fn range_noise_m(&self, band: usize) -> Option<f64> {
        deviation(&self.bends_m[band]).map(|deviation_m| deviation_m / 6.0_f64.sqrt())
    }

    /// How many points the noise of a band comes from.
    pub fn noise_samples(&self, band: usize) -> u64 {
        self.bends_m[band].count()
    }

    /// The share of the beams on the road in a band that have no return.
    pub fn missing_share(&self, band: usize) -> Option<f64> {
        self.missing[band].value().filter(|_| self.missing[band].count() >= LEAST_BEAMS)
    }
}

/// From the sizes of deviations, without the largest fifth. A median would step with the rounding of ranges.
fn deviation(sizes: &Median) -> Option<f64> {
    /// That mean for a standard normal distribution.
    const OF_NORMAL: f64 = 0.5586;
    sizes.mean_of_lowest(0.8).filter(|_| sizes.count() >= LEAST_BEAMS).map(|mean| mean / OF_NORMAL)
}

impl Pool for Road {
    fn join(&mut self, other: &Self) {
        for band in 0..BANDS {
            self.bends_m[band].join(&other.bends_m[band]);
            self.missing[band].join(&other.missing[band]);
        }
        (0..2).for_each(|place| self.heights_m[place].join(&other.heights_m[place]));
        self.intensities.join(&other.intensities);
    }

    fn readings(&self) -> Vec<Reading> {
        let by_band = |key: &str, title: &str, unit: &str, value: &dyn Fn(usize) -> Option<f64>| {
            Vec::from_iter((0..BANDS).map(|band| {
                let (from, to) = (EDGES_M[band], EDGES_M[band + 1]);
                (format!("{key}_{from}_to_{to}"), format!("{title} at {from} to {to} m, {unit}"), value(band))
            }))
        };
        let noise = by_band("range_noise_mm", "Range noise", "mm", &|band| Some(1e3 * self.range_noise_m(band)?));
        let missing = by_band("no_return_percent", "No return", "%", &|band| Some(100.0 * self.missing_share(band)?));
        let heights = ["lane", "roadside"].into_iter().zip(&self.heights_m).map(|(place, heights_m)| {
            let title = format!("Height of the {place} about the ground, mm");
            (format!("{place}_height_mm"), title, deviation(heights_m).map(|height_m| 1e3 * height_m))
        });
        let intensities = [10, 50, 90].map(|percent| {
            let value = self.intensities.percentile(percent).filter(|_| self.intensities.count() >= LEAST_BEAMS);
            (format!("intensity_p{percent}"), format!("Intensity at 5 to 10 m, {percent}th percentile"), value)
        });
        noise.into_iter().chain(missing).chain(heights).chain(intensities).collect()
    }
}
