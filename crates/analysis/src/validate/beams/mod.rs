//! A lidar's beams, measured from the rings of its scans.

mod cone;
mod coverage;
mod given;
mod order;
mod settings;
mod sweep;

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use cone::{Cone, ConeFit, DEVIATIONS_PER_MEDIAN};
pub use coverage::Coverage;
pub use given::{GivenBeams, Verdict};
pub use order::number_rings_by_order;
pub use sweep::Layout;
pub(super) use sweep::{Firing, Rings, Sweep, bend_m, origin_m};

use super::spread::{Mean, evenly, quantile};
use osiray_io::clouds::LoadedCloud;
use osiray_world::{Vec2, Vec3};

/// Of each ring in each scan.
const MOST_SAMPLES: usize = 400;
/// Nearer points are on the vehicle, or show the optics more than the beam.
const LEAST_RANGE_M: f64 = 1.5;
const LEAST_POINTS: usize = 3;
/// Rings that scatter by more than this in elevation are no cones about z.
const MOST_SCATTER_DEG: f64 = 0.5;
/// The mean resultant length of the points' phases, above which a ring keeps to its columns.
const COHERENT: f64 = 0.9;

#[derive(Debug, Clone)]
struct Ring {
    number: u16,
    fit: ConeFit,
    /// The azimuth of one of its beams, if they are at the same ones in every scan.
    phase_rad: Option<f64>,
}

#[derive(Debug, Clone)]
pub struct MeasuredBeams {
    /// From the top.
    rings: Vec<Ring>,
    /// Of a whole turn.
    columns: u32,
    coverage: Coverage,
}

/// Why beams were not measured.
#[derive(Debug, Clone, PartialEq)]
pub enum Unmeasured {
    NoRings,
    /// With the cause.
    Unusable(String),
}

/// The mean step between neighbours among sorted azimuths, without the gaps that missing returns leave.
fn step_rad(azimuths_rad: &[f64]) -> Option<f64> {
    let gaps_rad = azimuths_rad.windows(2).map(|pair| pair[1] - pair[0]);
    let usual_rad = (azimuths_rad.len() > 20).then(|| quantile(gaps_rad.clone(), 0.5))?;
    gaps_rad.filter(|&gap_rad| gap_rad < 1.5 * usual_rad).collect::<Mean>().value()
}

impl MeasuredBeams {
    pub const MOST_RINGS: usize = 1024;

    pub fn of<'a>(clouds: impl Iterator<Item = &'a LoadedCloud> + Clone) -> Result<Self, Unmeasured> {
        let (mut samples_m, mut steps_rad) = (BTreeMap::<u16, Vec<Vec3>>::new(), Vec::new());
        for cloud in clouds.clone() {
            for (number, returns) in Rings::of(cloud).0 {
                steps_rad.extend(step_rad(&Vec::from_iter(returns.iter().map(|one| one.azimuth_rad))));
                let points_m = returns.iter().map(|one| cloud.points[one.index].position_m);
                let far_m = Vec::from_iter(points_m.filter(|point_m| point_m.norm() > LEAST_RANGE_M));
                samples_m.entry(number).or_default().extend(evenly(&far_m, MOST_SAMPLES));
            }
        }
        // A sensor without rings puts all points in one.
        if samples_m.len() < 2 {
            return Err(Unmeasured::NoRings);
        }
        let unusable = |cause: String| Err(Unmeasured::Unusable(cause));
        if samples_m.len() > Self::MOST_RINGS {
            return unusable(format!("there are {} rings, and the limit is {}", samples_m.len(), Self::MOST_RINGS));
        }
        samples_m.retain(|_, points_m| points_m.len() >= LEAST_POINTS);
        if steps_rad.is_empty() || samples_m.is_empty() {
            return unusable("its rings have too few points".into());
        }
        let columns = (TAU / quantile(steps_rad.into_iter(), 0.5)).round() as u32;
        let ring = |(&number, points_m): (&u16, &Vec<Vec3>)| Ring {
            number,
            fit: ConeFit::of(points_m),
            phase_rad: phase_rad(points_m, columns),
        };
        let mut beams = Self { rings: samples_m.iter().map(ring).collect(), columns, coverage: Coverage::of(clouds) };
        beams.settle();
        match beams.scatter_rad().to_degrees() {
            scatter_deg if scatter_deg > MOST_SCATTER_DEG => {
                unusable(format!("the elevation within a ring scatters by {scatter_deg:.1} degrees"))
            }
            _ => Ok(beams),
        }
    }

    /// What one ring cannot tell, the others do.
    fn settle(&mut self) {
        let known: Vec<Cone> = self.rings.iter().filter(|ring| ring.fit.has_offset).map(|ring| ring.fit.cone).collect();
        for Ring { fit, .. } in self.rings.iter_mut().filter(|ring| !ring.fit.has_offset) {
            let range_m = (fit.ranges_m[0] * fit.ranges_m[1]).sqrt();
            let off_rad = |cone: &Cone| (cone.seen_rad(range_m) - fit.cone.elevation_rad).abs();
            if let Some(neighbour) = known.iter().min_by(|a, b| off_rad(a).total_cmp(&off_rad(b))) {
                fit.assume_offset(neighbour.offset_m);
            }
        }
        // A few points may fit the columns by chance.
        if 2 * self.rings.iter().filter(|ring| ring.phase_rad.is_some()).count() <= self.rings.len() {
            self.rings.iter_mut().for_each(|ring| ring.phase_rad = None);
        }
        osiray_base::sorting::sort_by_number(&mut self.rings, |ring| -ring.fit.cone.elevation_rad);
    }

    fn scatter_rad(&self) -> f64 {
        quantile(self.rings.iter().map(|ring| ring.fit.scatter_rad), 0.5)
    }

    fn step_rad(&self) -> f64 {
        TAU / f64::from(self.columns)
    }

    /// How many ring numbers below the greatest have too few points.
    pub fn skipped_rings(&self) -> usize {
        self.rings.iter().map(|ring| usize::from(ring.number) + 1).max().unwrap_or(0) - self.rings.len()
    }
}

fn phase_rad(points_m: &[Vec3], columns: u32) -> Option<f64> {
    let phasor = |point_m: &Vec3| {
        let (sin, cos) = libm::sincos(libm::atan2(point_m.y, point_m.x) * f64::from(columns));
        Vec2::new(cos, sin)
    };
    let mean = points_m.iter().map(phasor).sum::<Vec2>() / points_m.len() as f64;
    (mean.norm() > COHERENT).then(|| libm::atan2(mean.y, mean.x) / f64::from(columns))
}
