//! Takes pairs of scans and keeps only sums.

use super::agreement::Tally;
use super::distributions::DistributionTally;
use super::nearest::Nearest;
use super::objects::ObjectTally;
use super::occupancy::{Grids, Window, scan_grid};
use super::range_image::RangeImage;
use super::replica::halves;
use super::spread::{Mean, Median};
use super::{CloudLevel, LabelledBox, Masked, Replica, Report, Simulation};
use osiray_config::ConfigError;
use osiray_io::clouds::LoadedCloud;

/// The grids that scans are compared on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Settings {
    /// The size of a cell of the scan grid and the occupancy grid.
    pub cell_m: f64,
    /// The size of a cell of the range image.
    pub cell_deg: f64,
    /// How far the grids reach from the sensor in x and y.
    pub reach_m: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { cell_m: 0.2, cell_deg: 0.5, reach_m: 50.0 }
    }
}

impl Settings {
    fn check(&self) -> Result<(), ConfigError> {
        let limits = [
            ("cell_m", self.cell_m, [0.01, 100.0]),
            ("cell_deg", self.cell_deg, [0.05, 30.0]),
            ("reach_m", self.reach_m, [self.cell_m, 2500.0 * self.cell_m]),
        ];
        let broken = limits.into_iter().find(|(_, value, [low, high])| !(low..=high).contains(&value));
        broken.map_or(Ok(()), |(key, value, [low, high])| {
            Err(ConfigError::setting(key, format_args!("must be from {low} to {high}, not {value}")))
        })
    }
}

/// What the pictures show: the last pair of scans, and the occupancy around it.
pub(super) struct Latest {
    pub images: [RangeImage; 2],
    pub scan: Grids,
    pub occupancy: Grids,
}

/// Of two things, the first is always the real one and the second the simulated.
#[derive(Default)]
pub struct Comparison {
    settings: Settings,
    scans: u64,
    has_poses: bool,
    points: [u64; 2],
    /// From each side's points to the nearest of the other's.
    distances_m: [Mean; 2],
    range_errors_m: (Mean, Median),
    images: Tally,
    scan_grids: Tally,
    left_behind: Tally,
    objects: ObjectTally,
    pub(super) latest: Option<Latest>,
    /// Each scan is of a scene of its own, and shares no cell and no object with another.
    is_set: bool,
    extras: Option<Box<Extras>>,
}

/// What is only known of scenes that were rebuilt from their scans.
struct Extras {
    /// One half of the real beams against the other.
    noise_floor: Comparison,
    distributions: DistributionTally,
}

/// Works on both sides at once.
fn both<T: Send>(work: impl Fn(usize) -> T + Sync) -> [T; 2] {
    std::thread::scope(|scope| {
        let simulated = scope.spawn(|| work(1));
        [work(0), simulated.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))]
    })
}

impl Comparison {
    pub fn new(settings: Settings) -> Result<Self, ConfigError> {
        settings.check().map(|()| Self { settings, ..Self::default() })
    }

    /// Prepares it for [`Self::add_replica`], of one scan or a set of them.
    pub fn of_replicas(self, is_set: bool) -> Self {
        let mut noise_floor = Self { settings: self.settings, is_set, ..Self::default() };
        noise_floor.objects.is_of_halves = true;
        let extras = Extras { noise_floor, distributions: DistributionTally::default() };
        Self { is_set, extras: Some(extras.into()), ..self }
    }

    /// With `masked`, the scores leave out what only one side can have, and that is counted there.
    pub fn add_replica(&mut self, replica: &Replica, simulation: Simulation, masked: Option<&mut Masked>) {
        let mut clouds = [replica.real.clone(), simulation.cloud.clone()];
        masked.into_iter().for_each(|masked| replica.mask(&mut clouds, simulation.layouts, masked));
        self.name_objects(&replica.labels);
        self.add(clouds.each_ref());
        if let Some(extras) = &mut self.extras {
            extras.noise_floor.name_objects(&replica.labels);
            extras.noise_floor.add(halves(&clouds[0]).each_ref());
            extras.distributions.add(replica, simulation, self.is_set);
        }
    }

    /// Gives names and classes to the objects that points have been labelled with.
    pub fn name_objects(&mut self, boxes: &[LabelledBox]) {
        self.objects.name(boxes);
    }

    /// Points are in the sensor's frame. A cloud without a pose takes the other's.
    pub fn add(&mut self, clouds: [&LoadedCloud; 2]) {
        let Settings { cell_m, cell_deg, reach_m } = self.settings;
        let poses = [0, 1].map(|side| clouds[side].pose.or(clouds[1 - side].pose).unwrap_or_default());
        let window = Window::around(poses[0].translation.vector.xy(), reach_m, cell_m);
        let [real, simulated] = both(|side| {
            let others = Nearest::by_position(clouds[1 - side]);
            let found = clouds[side].points.iter().filter_map(|point| others.within(point.position_m, f64::INFINITY));
            let distance_m: Mean = found.map(|(_, distance_m)| distance_m).collect();
            (
                distance_m,
                RangeImage::new(clouds[side], cell_deg),
                scan_grid(clouds[side], &poses[side], window, cell_deg),
            )
        });
        self.scans += 1;
        self.has_poses |= clouds.iter().any(|cloud| cloud.pose.is_some());
        for (side, distance_m) in [real.0, simulated.0].iter().enumerate() {
            self.points[side] += clouds[side].points.len() as u64;
            self.distances_m[side].join(distance_m);
        }
        self.objects.add(clouds, cell_deg);
        if self.is_set {
            self.objects.retire();
        }

        let (images, scan) = ([real.1, simulated.1], Grids { window, sides: [real.2, simulated.2] });
        for (real_m, simulated_m) in images[0].ranges_m().zip(images[1].ranges_m()) {
            self.images.add([real_m, simulated_m]);
            if let Some((real_m, simulated_m)) = real_m.zip(simulated_m) {
                self.range_errors_m.0.add((simulated_m - real_m).abs());
                self.range_errors_m.1.add((simulated_m - real_m).abs());
            }
        }
        scan.count_into(&mut self.scan_grids);
        let occupancy = match self.latest.take() {
            Some(Latest { occupancy, .. }) if self.is_set => {
                occupancy.count_into(&mut self.left_behind);
                scan.clone()
            }
            Some(Latest { mut occupancy, .. }) => {
                occupancy.accumulate(&scan, &mut self.left_behind);
                occupancy
            }
            None => scan.clone(),
        };
        self.latest = Some(Latest { images, scan, occupancy });
    }

    pub fn report(&self) -> Report {
        const OCCUPANCY: &str = "probability of being occupied; 0.5 if not observed";
        let Settings { cell_m, cell_deg, reach_m } = self.settings;
        let mut occupancy = self.left_behind;
        self.latest.iter().for_each(|latest| latest.occupancy.count_into(&mut occupancy));
        let [real_to_simulated_m, simulated_to_real_m] = self.distances_m.map(|mean| mean.value());
        Report {
            scans: self.scans,
            has_poses: self.has_poses,
            is_set: self.is_set,
            noise_floor: self.extras.as_ref().map(|extras| extras.noise_floor.report().into()),
            distributions: self.extras.as_ref().map(|extras| extras.distributions.distributions()),
            reach_m,
            point_cloud: CloudLevel {
                image: self.images.level(cell_deg, "deg", "nearest range in m; 0 if there is no return"),
                real_points: self.points[0],
                simulated_points: self.points[1],
                mean_range_error_m: self.range_errors_m.0.value(),
                median_range_error_m: self.range_errors_m.1.value(),
                chamfer_m: real_to_simulated_m.zip(simulated_to_real_m).map(|(there, back)| (there + back) / 2.0),
                real_to_simulated_m,
                simulated_to_real_m,
                objects: self.objects.objects(),
            },
            scan_grid: self.scan_grids.level(cell_m, "m", OCCUPANCY),
            occupancy_grid: occupancy.level(cell_m, "m", OCCUPANCY),
        }
    }
}
