//! One real scan with the scene that is rebuilt from it.

use super::beams::{Coverage, Layout, Rings, origin_m};
use super::{Ground, LabelledBox, Scene, drop_what_the_scene_lacks, label};
use osiray_io::clouds::LoadedCloud;
use osiray_sensor::osi::Message;
use osiray_simd::random::Random;
use osiray_world::{NO_OBJECT, Pose, Vec3};

pub struct Replica {
    /// Its points are labelled.
    pub real: LoadedCloud,
    /// They say which object a point is on.
    pub labels: Vec<LabelledBox>,
    /// The box in the scene of each label.
    pub boxes: Vec<LabelledBox>,
    pub ground: Ground,
    pub coverage: Coverage,
}

/// How many points were left out of comparisons.
#[derive(Debug, Default)]
pub struct Masked {
    /// Real ones on things without a box.
    pub unlabelled: usize,
    /// Simulated ones in sectors that the real scan lacks.
    pub cropped: usize,
}

impl Replica {
    /// `None` if the scan shows no ground below the sensor.
    pub fn new(mut real: LoadedCloud, mut labels: Vec<LabelledBox>) -> Option<Self> {
        let first_id = first_id(&labels);
        labels.iter_mut().for_each(|labelled| labelled.id += first_id);
        label(&mut real, &labels);
        let unlabelled = real.points.iter().filter(|point| point.object_id == NO_OBJECT);
        let ground = Ground::fit(unlabelled.map(|point| point.position_m));
        let ground = ground.filter(|ground| ground.clearance_m(Vec3::zeros()) > 0.1)?;
        Some(Self { coverage: Coverage::of([&real]), real, boxes: labels.clone(), labels, ground })
    }

    /// Leaves in the real and the simulated cloud what both can have.
    pub(super) fn mask(
        &self,
        [real, simulated]: &mut [LoadedCloud; 2],
        layouts: [Option<&Layout>; 2],
        masked: &mut Masked,
    ) {
        let before = [real.points.len(), simulated.points.len()];
        simulated.points.retain(|point| self.coverage.holds(point.position_m));
        masked.cropped += before[1] - simulated.points.len();
        let is_high = Vec::from_iter(real.points.iter().map(|point| self.ground.is_cleared_by(point.position_m)));
        // The two ends of one beam are in one direction only from where that beam starts.
        let shift = |clouds: [&mut LoadedCloud; 2], sign: f64| {
            for (cloud, layout) in clouds.into_iter().zip(layouts).filter(|_| layouts.iter().all(Option::is_some)) {
                cloud.points.iter_mut().for_each(|point| point.position_m += origin_m(layout, point) * sign);
            }
        };
        shift([real, simulated], -1.0);
        drop_what_the_scene_lacks([real, simulated], &is_high);
        shift([real, simulated], 1.0);
        masked.unlabelled += before[0] - real.points.len();
    }

    /// The scene as an encoded SensorView.
    pub fn view(&self, time_ns: i64) -> Vec<u8> {
        Scene { boxes: &self.boxes, ground: &self.ground }.sensor_view(&Pose::identity(), time_ns).encode_to_vec()
    }
}

/// An object's paint and style are drawn by its id. So that the first car of every scan does not look the same, each
/// scan's ids count from some whole million, which its labels settle.
fn first_id(labels: &[LabelledBox]) -> u64 {
    let millimetres = labels.iter().flat_map(|labelled| &labelled.centre_m).map(|at_m| (at_m * 1e3).round() as i64);
    let random = millimetres.fold(Random::default(), |random, at_mm| random.branch(at_mm as u64));
    u64::from(random.bits() % 1000) * 1_000_000
}

/// Every other beam of each ring, and the rest. A scan without rings is split at random.
pub(super) fn halves(cloud: &LoadedCloud) -> [LoadedCloud; 2] {
    let mut halves = [LoadedCloud::default(), LoadedCloud::default()];
    let rings = Rings::of(cloud).0;
    for (at, one) in rings.values().flat_map(|returns| returns.iter().enumerate()) {
        halves[at % 2].points.push(cloud.points[one.index]);
    }
    for (point, index) in cloud.points.iter().zip(1_u64..).filter(|(point, _)| point.ring.is_none()) {
        let hash = (0..2).fold(index, |word, _| (word ^ word >> 31).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        halves[(hash >> 63) as usize].points.push(*point);
    }
    halves
}
