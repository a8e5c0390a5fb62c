//! Casts all blocks of a scan, with no sensor model around them.

use osiray_simd::Level;
use osiray_simd::lanes::{LANES, Lanes, Lanes3};

use super::{PacketQuery, PacketTracer, PacketTree, SensorMotion, SubRays};
use crate::{Hit, HitPacket, Scene, SceneBounds};

/// Casts the beams of one pattern, or each sub-ray of each, on the calling thread.
pub struct ScanTracer<'a> {
    pub level: Level,
    /// For each packet: where its beams really point. They start as the tree's own directions.
    pub directions: &'a [Lanes3],
    /// As in [`PacketQuery`], for the whole scan.
    pub jitter_rad: f32,
    pub min_ranges_m: &'a [Lanes],
    packet_tree: &'a PacketTree,
    sub_rays: Option<&'a SubRays>,
    tracer: PacketTracer,
    bounds: SceneBounds,
    /// For each block.
    hits: Vec<Vec<HitPacket>>,
}

impl<'a> ScanTracer<'a> {
    pub fn new(level: Level, packet_tree: &'a PacketTree, sub_rays: Option<&'a SubRays>) -> Self {
        let (tracer, bounds, hits) = Default::default();
        let directions = &packet_tree.directions;
        Self { level, directions, jitter_rad: 0.0, min_ranges_m: &[], packet_tree, sub_rays, tracer, bounds, hits }
    }

    /// Gives the hits of each block, as [`PacketTracer::cast`] does.
    pub fn cast(&mut self, scene: &Scene, max_range_m: f64) -> &[Vec<HitPacket>] {
        let Self { packet_tree, sub_rays, jitter_rad, .. } = *self;
        let count = sub_rays.map_or(1, SubRays::count);
        self.bounds.update(scene, packet_tree.duration_s(), max_range_m);
        self.hits.resize(packet_tree.blocks.len(), Vec::new());
        for (block, hits) in packet_tree.blocks.iter().zip(&mut self.hits) {
            let places = block.packets.start * count..block.packets.end * count;
            let query = PacketQuery {
                scene,
                bounds: &self.bounds,
                packet_tree,
                block,
                sensor: &SensorMotion::new(scene, packet_tree, block),
                directions: &self.directions[block.packets.clone()],
                jitter_rad,
                sub_rays,
                min_ranges_m: if self.min_ranges_m.is_empty() { &[] } else { &self.min_ranges_m[places] },
            };
            // The tracer borrows the block's own memory, which saves a copy.
            std::mem::swap(&mut self.tracer.found.hits, hits);
            self.tracer.cast(self.level, &query);
            std::mem::swap(&mut self.tracer.found.hits, hits);
        }
        &self.hits
    }

    /// Casts once, and gives [`Self::hits`].
    pub fn first_hits(mut self, scene: &Scene, max_range_m: f64) -> Vec<Option<Hit>> {
        self.cast(scene, max_range_m);
        self.hits().collect()
    }

    /// Those of the latest cast, in order of beam and sub-ray.
    pub fn hits(&self) -> impl Iterator<Item = Option<Hit>> {
        let count = self.sub_rays.map_or(1, SubRays::count);
        self.packet_tree.slots.iter().flat_map(move |&slot| {
            let (packet, lane) = (slot as usize / LANES, slot as usize % LANES);
            let blocks = &self.packet_tree.blocks;
            let block = blocks.partition_point(|block| block.packets.end <= packet);
            self.hits[block][(packet - blocks[block].packets.start) * count..][..count]
                .iter()
                .map(move |hits| hits.get(lane))
        })
    }
}
