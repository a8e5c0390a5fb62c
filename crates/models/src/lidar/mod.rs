//! The lidar: hits in, measurements out.

mod block;
mod channels;
mod doppler;
mod echo;
mod footprint;
mod measured;
mod packet_cloud;
mod paths;
mod receiver;
mod reflectance;
mod spray;
mod surfaces;
mod texture;
mod view;
mod weather;

use std::sync::OnceLock;

use osiray_base::workers::Workers;
use osiray_config::{ConfigError, MAX_BEAMS, SensorConfig, Weather};
use osiray_simd::lanes::{LANES, Lanes, Lanes3};
use osiray_simd::random::Random;
use osiray_simd::{Level, dispatch};
use osiray_tracer::{HitPacket, PacketQuery, PacketTracer, Scene, SceneBounds, SensorMotion, SubRays};

pub use packet_cloud::{CloudFormat, PacketCloud};

use self::block::{AIM, BlockMeter, CastBlock};
use self::channels::{ChannelErrors, Channels};
use self::{footprint::Footprint, receiver::Receiver, texture::Water, view::LidarScan};
use crate::scan::Pattern;

/// The beams of one scan, for a back end to cast.
pub struct AimedBeams {
    /// For each packet of the pattern: where its beams really point, in the sensor's axes.
    pub directions: Vec<Lanes3>,
    /// None is farther than this from its nominal direction.
    pub jitter_rad: f32,
}

/// One thread's working memory.
struct LidarWorker {
    aimed: Vec<Lanes3>,
    tracer: PacketTracer,
    meter: BlockMeter,
}

/// The sub-rays that sample each of a lidar's beams; `None` for beams of one ray.
pub fn sub_rays(config: &SensorConfig) -> Option<SubRays> {
    Footprint::new(&config.beam, &config.lidar).sub_rays
}

pub struct Lidar {
    pub pattern: Pattern,
    pub cloud: PacketCloud,
    pub level: Level,
    /// For each packet.
    beam_ids: Vec<Lanes<u32>>,
    channel_errors: Vec<ChannelErrors>,
    channels: Channels,
    footprint: Footprint,
    receiver: Receiver,
    max_range_m: f64,
    deskew: bool,
    bounds: SceneBounds,
    /// One for each thread.
    workers: Vec<LidarWorker>,
}

impl Lidar {
    pub fn new(config: &SensorConfig, threads: usize) -> Result<Self, ConfigError> {
        let pattern = Pattern::new(&config.scan)?;
        let (format, footprint) = (CloudFormat::new(config, &pattern), Footprint::new(&config.beam, &config.lidar));
        if pattern.beams().len() * format.echoes > MAX_BEAMS {
            let reason = format_args!(
                "{} returns of {} beams are over the limit of {MAX_BEAMS} points",
                format.echoes,
                pattern.beams().len()
            );
            return Err(ConfigError::setting("lidar.returns", reason));
        }
        let worker = |_| LidarWorker {
            aimed: Vec::new(),
            tracer: PacketTracer::default(),
            meter: BlockMeter::new(&config.lidar),
        };
        let mut lidar = Self {
            workers: (0..threads).map(worker).collect(),
            channel_errors: Vec::new(),
            channels: Channels::new(config, &pattern),
            pattern,
            cloud: PacketCloud {
                format,
                packets: Vec::new(),
                details: Vec::new(),
                sources: Vec::new(),
                first_ground: 0,
            },
            level: Level::default(),
            beam_ids: Vec::new(),
            receiver: Receiver::new(&config.lidar, config.range, footprint.sub_rays.is_some()),
            footprint,
            max_range_m: config.range.max_m,
            deskew: config.output.deskew,
            bounds: SceneBounds::default(),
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
        let packet_tree = &self.pattern.packet_tree;
        self.channels.fill(&self.pattern, &mut self.channel_errors);
        self.cloud.packets.resize(packet_tree.directions.len() * self.cloud.format.echoes, Default::default());
        self.cloud
            .details
            .resize(self.cloud.packets.len() * usize::from(self.cloud.format.has_details()), Default::default());
        self.beam_ids.resize(packet_tree.directions.len(), Lanes::default());
        for (&slot, beam_id) in packet_tree.slots.iter().zip(0..) {
            self.beam_ids[slot as usize / LANES].0[slot as usize % LANES] = beam_id;
        }
    }

    /// Aims, casts and measures one block after another, while its rays are in the cache.
    pub fn scan(&mut self, scene: &Scene, weather: Weather, random: Random, threads: &Workers) {
        self.bounds.update(scene, self.pattern.duration_s(), self.max_range_m);
        self.fill_cloud(scene, weather, random, threads, None);
    }

    /// The first of the three steps of [`Self::scan`], for a caller that casts the beams itself.
    pub fn aim(&self, random: Random) -> AimedBeams {
        let (nominal, mut aimed) = (&self.pattern.packet_tree.directions, Vec::new());
        let directions =
            self.footprint.aim(self.level, nominal, &self.beam_ids, random.branch(AIM), &mut aimed).to_vec();
        AimedBeams { directions, jitter_rad: self.footprint.largest_jitter_rad() }
    }

    /// The last step. `hits` are those of each packet and, within it, of each of the [`sub_rays`].
    pub fn measure(&mut self, scene: &Scene, hits: &[HitPacket], weather: Weather, random: Random, threads: &Workers) {
        assert_eq!(hits.len(), self.beam_ids.len() * self.footprint.weights.len());
        self.fill_cloud(scene, weather, random, threads, Some(hits));
    }

    fn fill_cloud(
        &mut self,
        scene: &Scene,
        weather: Weather,
        random: Random,
        threads: &Workers,
        cast: Option<&[HitPacket]>,
    ) {
        self.receiver.set_weather(weather);
        self.cloud.set_sources(scene);
        let Self { pattern, cloud, level, beam_ids, channel_errors, footprint, receiver, bounds, workers, .. } = self;
        let packet_tree = &pattern.packet_tree;
        let scan = LidarScan {
            scene,
            packet_tree,
            beam_ids,
            channel_errors,
            footprint,
            receiver,
            format: cloud.format,
            deskew: self.deskew,
            random,
            level: *level,
            water: Water::new(receiver.wetness()),
            scene_bvh: OnceLock::new(),
        };

        let busy = packet_tree.blocks.len().clamp(1, workers.len());
        threads.run(&mut workers[..busy], cloud.blocks(&packet_tree.blocks), |worker, (block, points)| {
            let (packets, count) = (block.packets.clone(), footprint.weights.len());
            let sensor = &SensorMotion::new(scene, packet_tree, block);
            let (nominal, beam_ids) = (&packet_tree.directions[packets.clone()], &beam_ids[packets.clone()]);
            let directions = footprint.aim(*level, nominal, beam_ids, random.branch(AIM), &mut worker.aimed);
            let hits = match cast {
                Some(hits) => &hits[packets.start * count..packets.end * count],
                None => {
                    let query = PacketQuery {
                        scene,
                        bounds,
                        packet_tree,
                        block,
                        sensor,
                        directions,
                        jitter_rad: footprint.largest_jitter_rad(),
                        sub_rays: footprint.sub_rays.as_ref(),
                        min_ranges_m: &[],
                    };
                    worker.tracer.cast(*level, &query)
                }
            };
            let cast = CastBlock { block, sensor, directions, hits };
            dispatch!(*level, simd => worker.meter.measure(simd, &scan, &cast, points));
        });
    }
}
