//! The Technology Independent Sensor: a generic scanner that reports objects' nearest points, beam by beam.

mod cells;
mod errors;
mod layout;
mod measure;
mod pencil;
mod reading;
mod responses;
mod slots;
mod table;
mod targets;
mod wide;

use osiray_simd::{Level, dispatch};

pub use errors::Errors;
pub use layout::{BeamLayout, Lobe};
pub use reading::{Reading, Signal, intensity_percent};
pub use slots::SlotMemory;

use self::measure::TisReceiver;
use self::pencil::{BeamPacket, PencilWorker};
use self::{slots::Slots, targets::Target, wide::WideWorker};
use osiray_base::workers::Workers;
use osiray_config::{ConfigError, SensorConfig, SlotOrder, TisConfig};
use osiray_simd::random::Random;
use osiray_tracer::SceneBounds;
use osiray_world::{Moment, Scene, StaticContent};

/// The work of one thread at a time.
const WIDE_BEAMS_IN_BATCH: usize = 4;

/// What all beams of one scan share.
struct TisScan<'a> {
    config: &'a TisConfig,
    layout: &'a BeamLayout,
    receiver: &'a TisReceiver,
    scene: &'a Scene,
    bounds: &'a SceneBounds,
    level: Level,
    /// For each body.
    targets: &'a [Option<Target>],
    errors: &'a Errors,
}

/// Each has a worker for each thread.
enum Beams {
    Pencil {
        packets: Vec<BeamPacket>,
        workers: Vec<PencilWorker>,
    },
    /// One wide beam is enough; any pencil beams are then the thinnest of volumes.
    Wide {
        groups: Vec<Option<usize>>,
        workers: Vec<WideWorker>,
    },
}

pub struct Tis {
    pub config: TisConfig,
    pub layout: BeamLayout,
    pub level: Level,
    max_range_m: f64,
    receiver: TisReceiver,
    beams: Beams,
    bounds: SceneBounds,
    targets: Vec<Option<Target>>,
    /// The readings of each block of pencil beams, or of each few wide ones.
    batches: Vec<Vec<Reading>>,
    slots: Slots,
}

impl Tis {
    pub fn new(sensor: &SensorConfig, config: &TisConfig, threads: usize) -> Result<Self, ConfigError> {
        fn defaults<T: Default>(count: usize) -> Vec<T> {
            std::iter::repeat_with(T::default).take(count).collect()
        }
        let layout = BeamLayout::new(sensor, config);
        let (batches, beams) = if layout.lobes.iter().all(Lobe::is_pencil) {
            let blocks = &layout.pattern.packet_tree.blocks;
            assert!(blocks.iter().all(|block| block.packets.len() * osiray_simd::lanes::LANES <= slots::MOST_IN_BATCH));
            let workers = defaults(threads.min(blocks.len()));
            (blocks.len(), Beams::Pencil { packets: BeamPacket::all(&layout), workers })
        } else {
            let batches = layout.lobes.len().div_ceil(WIDE_BEAMS_IN_BATCH);
            (batches, Beams::Wide { groups: Vec::new(), workers: defaults(threads.min(batches)) })
        };
        Ok(Self {
            config: config.clone(),
            max_range_m: layout.max_range_m(),
            layout,
            level: Level::default(),
            receiver: TisReceiver::new(config)?,
            beams,
            bounds: SceneBounds::default(),
            targets: Vec::new(),
            batches: defaults(batches),
            slots: Slots::default(),
        })
    }

    /// The drift and noise of the scan that ends `age_s` after the first.
    pub fn errors(&self, age_s: f64, random: Random) -> Errors {
        Errors::new(&self.config.drift, &self.config.noise, age_s, random, self.level)
    }

    /// How far the scene must reach.
    pub fn reach_m(&self, errors: &Errors) -> f64 {
        errors.reach_m(self.max_range_m)
    }

    /// The slots of the last scan.
    pub fn readings(&self) -> &[Reading] {
        &self.slots.readings
    }

    /// The scene's sensor has already been turned by the drift.
    pub fn scan(
        &mut self,
        scene: &Scene,
        moment: Moment,
        statics: &StaticContent,
        errors: &Errors,
        memory: &mut SlotMemory,
        threads: &Workers,
    ) {
        let reach_m = self.reach_m(errors);
        let Self { config, layout, level, receiver, bounds, targets, batches, slots, .. } = self;
        bounds.update(scene, layout.pattern.duration_s(), reach_m);
        targets::find(scene, moment, statics, &receiver.responses, targets);
        batches.iter_mut().for_each(Vec::clear);
        let scan = TisScan { config, layout, receiver, scene, bounds, level: *level, targets, errors };
        match &mut self.beams {
            Beams::Pencil { packets, workers } => {
                let jobs = layout.pattern.packet_tree.blocks.iter().zip(batches.iter_mut());
                threads.run(workers, jobs, |worker, (block, out)| {
                    worker.scan(&scan, &packets[block.packets.clone()], block, out);
                });
            }
            Beams::Wide { groups, workers } => {
                groups.clear();
                groups.extend(scan.targets.iter().map(|target| target.map(|target| target.group)));
                threads.run(
                    workers,
                    (0..).step_by(WIDE_BEAMS_IN_BATCH).zip(batches.iter_mut()),
                    |worker, (first, out)| {
                        for beam in first..layout.lobes.len().min(first + WIDE_BEAMS_IN_BATCH) {
                            dispatch!(*level, simd => worker.scan(simd, &scan, groups, beam, out));
                        }
                    },
                );
            }
        }
        slots.sort_by_range(batches);
        if config.slots == SlotOrder::Stable {
            slots.keep_places(memory);
        }
    }
}
