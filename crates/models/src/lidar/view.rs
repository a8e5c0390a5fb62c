//! What the steps of measuring know of a scan, and of one of its blocks.

use std::sync::OnceLock;

use osiray_simd::Level;
use osiray_simd::lanes::Lanes;
use osiray_simd::random::Random;
use osiray_tracer::{PacketTree, Scene, SceneBvh, SensorMotion};

use super::channels::ChannelErrors;
use super::footprint::Footprint;
use super::packet_cloud::CloudFormat;
use super::receiver::Receiver;
use super::texture::{Textures, Water};

/// What all blocks of one scan share.
pub struct LidarScan<'a> {
    pub scene: &'a Scene,
    pub packet_tree: &'a PacketTree,
    /// For each packet.
    pub beam_ids: &'a [Lanes<u32>],
    /// For each packet, or empty.
    pub channel_errors: &'a [ChannelErrors],
    pub footprint: &'a Footprint,
    pub receiver: &'a Receiver,
    pub format: CloudFormat,
    pub deskew: bool,
    pub random: Random,
    pub level: Level,
    pub water: Option<Water>,
    /// It is built when the first second path needs it.
    pub scene_bvh: OnceLock<SceneBvh<'a>>,
}

impl<'a> LidarScan<'a> {
    pub fn scene_bvh(&self) -> &SceneBvh<'a> {
        self.scene_bvh.get_or_init(|| SceneBvh::new(self.scene, self.packet_tree.duration_s()))
    }
}

/// The scene as one block sees it.
pub struct BlockView<'a, 'scan> {
    pub scan: &'a LidarScan<'scan>,
    pub sensor: &'a SensorMotion,
    pub textures: Textures<'a>,
}
