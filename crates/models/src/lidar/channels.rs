//! The errors that all beams of one laser share.

use osiray_config::SensorConfig;
use osiray_simd::lanes::{LANES, Lanes};
use osiray_simd::random::Random;

use crate::scan::Pattern;

/// Those of the beams of one packet.
#[derive(Debug, Clone, Copy, Default)]
pub struct ChannelErrors {
    pub gain: Lanes,
    pub range_m: Lanes,
}

/// The gain and the range error of each ring. They belong to the device, so they are the same in every scan.
pub struct Channels(Vec<[f32; 2]>);

impl Channels {
    pub fn new(config: &SensorConfig, pattern: &Pattern) -> Self {
        let (noise, random) = (config.lidar.noise, Random::new(config.seed, config.id.unwrap_or(0), i64::MIN));
        // A single ring has no others to differ from.
        let has_errors = pattern.rows() > 1 && [noise.channel_gain, noise.channel_range_m] != [0.0; 2];
        let errors = |ring: u32| {
            let [gain, range] = [0, 1].map(|label| random.branch(ring.into()).branch(label).normal().clamp(-2.5, 2.5));
            [libm::exp(gain * noise.channel_gain) as f32, (range * noise.channel_range_m) as f32]
        };
        Self((0..pattern.rows()).take_while(|_| has_errors).map(errors).collect())
    }

    /// Gives each packet of the pattern its errors, or none of them any.
    pub fn fill(&self, pattern: &Pattern, packets: &mut Vec<ChannelErrors>) {
        if self.0.is_empty() {
            return;
        }
        packets.resize(pattern.packet_tree.directions.len(), ChannelErrors::default());
        for (beam, &slot) in pattern.beams().iter().zip(&pattern.packet_tree.slots) {
            let (packet, lane) = (&mut packets[slot as usize / LANES], slot as usize % LANES);
            [packet.gain.0[lane], packet.range_m.0[lane]] = self.0[beam.ring as usize];
        }
    }
}
