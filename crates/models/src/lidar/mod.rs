//! The lidar: hits in, measurements out.

mod block;
mod cloud;
mod echo;
mod footprint;
mod receiver;
mod surfaces;
mod weather;

use osiray_simd::{Level, dispatch};

pub use cloud::{Cloud, Layout};
pub use cloud::{Point, PointKind};

use self::block::{Sweep, Worker};
use self::{footprint::Footprint, receiver::Receiver, surfaces::Surfaces};
use crate::scan::Pattern;
use osiray_base::workers::Workers;
use osiray_config::{ConfigError, MAX_BEAMS, SensorConfig, Weather};
use osiray_simd::lanes::{LANES, Lanes};
use osiray_simd::random::Random;
use osiray_trace::{Fan, View};
use osiray_world::Scene;

/// The sub-rays that sample each of a lidar's beams; `None` for beams of one ray.
pub fn fan(config: &SensorConfig) -> Option<Fan> {
    Footprint::new(&config.beam, &config.lidar).fan
}

pub struct Lidar {
    pub pattern: Pattern,
    pub cloud: Cloud,
    pub level: Level,
    /// For each tile.
    beam_ids: Vec<Lanes<u32>>,
    footprint: Footprint,
    receiver: Receiver,
    max_range_m: f64,
    deskew: bool,
    view: View,
    /// One for each thread.
    workers: Vec<Worker>,
}

impl Lidar {
    pub fn new(config: &SensorConfig, threads: usize) -> Result<Self, ConfigError> {
        let pattern = Pattern::new(&config.scan)?;
        let (layout, footprint) = (Layout::new(config, &pattern), Footprint::new(&config.beam, &config.lidar));
        if pattern.beams().len() * layout.echoes > MAX_BEAMS {
            let reason = format_args!(
                "{} returns of {} beams are over the limit of {MAX_BEAMS} points",
                layout.echoes,
                pattern.beams().len()
            );
            return Err(ConfigError::setting("lidar.returns", reason));
        }
        let worker = |_| Worker::new(Surfaces::new(&config.lidar), footprint.weights.len());
        let mut lidar = Self {
            workers: (0..threads).map(worker).collect(),
            pattern,
            cloud: Cloud { layout, tiles: Vec::new(), details: Vec::new(), sources: Vec::new(), first_ground: 0 },
            level: Level::default(),
            beam_ids: Vec::new(),
            receiver: Receiver::new(&config.lidar, config.range, footprint.fan.is_some()),
            footprint,
            max_range_m: config.range.max_m,
            deskew: config.output.deskew,
            view: View::default(),
        };
        lidar.fit_to_pattern();
        Ok(lidar)
    }

    /// Whether the beams of this scan differ from those of the last.
    pub fn advance_to(&mut self, scan_number: i64) -> bool {
        let has_changed = self.pattern.advance_to(scan_number);
        if has_changed {
            self.fit_to_pattern();
        }
        has_changed
    }

    fn fit_to_pattern(&mut self) {
        let tiling = &self.pattern.tiling;
        self.cloud.tiles.resize(tiling.directions.len() * self.cloud.layout.echoes, Default::default());
        self.cloud
            .details
            .resize(self.cloud.tiles.len() * usize::from(self.cloud.layout.has_details()), Default::default());
        self.beam_ids.resize(tiling.directions.len(), Lanes::default());
        for (&slot, beam_id) in tiling.slots.iter().zip(0..) {
            self.beam_ids[slot as usize / LANES].0[slot as usize % LANES] = beam_id;
        }
    }

    pub fn scan(&mut self, scene: &Scene, weather: Weather, random: Random, threads: &Workers) {
        let Self { pattern, cloud, level, beam_ids, footprint, receiver, view, workers, .. } = self;
        view.update(scene, pattern.duration_s(), self.max_range_m);
        receiver.set_weather(weather);
        cloud.set_sources(scene);

        let (tiling, layout) = (&pattern.tiling, cloud.layout);
        let sweep = Sweep { scene, view, tiling, beam_ids, footprint, receiver, layout, deskew: self.deskew, random };
        let (mut tiles, mut details) = (cloud.tiles.as_mut_slice(), cloud.details.as_mut_slice());
        let jobs = tiling.blocks.iter().map_while(|block| {
            let count = block.tiles.len() * layout.echoes;
            Some((block, tiles.split_off_mut(..count)?, details.split_off_mut(..count).unwrap_or_default()))
        });
        let busy = tiling.blocks.len().clamp(1, workers.len());
        threads.run(&mut workers[..busy], jobs, |worker, (block, points, details)| {
            dispatch!(*level, simd => worker.scan(simd, &sweep, block, points, details));
        });
    }
}
