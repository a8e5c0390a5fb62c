//! The query for a sensor's own rays, which are coherent: neighbours point alike and start at nearly one point.
//!
//! It goes through the bodies, not the rays. For one block it culls the bodies by the block's frustum and sorts them
//! from near to far. Each body then takes the packets that may see it down its BVH together, as in Wald, Boulos and
//! Shirley, "Ray tracing deformable scenes using dynamic bounding volume hierarchies" (2007).

mod backdrop;
mod instance_rays;
mod scan;
mod sensor_motion;
mod sub_rays;
mod traversal;
mod tree;

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use osiray_simd::lanes::{LANES, Lanes, Lanes3};
use osiray_simd::{Level, dispatch};

pub use scan::ScanTracer;
pub use sensor_motion::{Rays, SensorMotion, Transform};
pub use sub_rays::SubRays;
pub use tree::{Block, PacketTree, PacketTreeBuilder};

use self::backdrop::SavedHits;
use self::instance_rays::InstanceRays;
use self::traversal::Traversal;
use crate::instance::{DIRECTION_ERROR_RAD, Instance};
use crate::{HitPacket, Scene, SceneBounds};

/// The rays of one block.
#[derive(Clone, Copy)]
pub struct PacketQuery<'a> {
    pub scene: &'a Scene,
    /// Of that scene. They also set the maximum range.
    pub bounds: &'a SceneBounds,
    pub packet_tree: &'a PacketTree,
    /// One of that tree's.
    pub block: &'a Block,
    /// During that block.
    pub sensor: &'a SensorMotion,
    /// For each packet of the block: where its beams really point, in the sensor's axes.
    pub directions: &'a [Lanes3],
    /// None of those is farther than this from the direction that it has in the tree.
    pub jitter_rad: f32,
    /// `None` casts one ray for each beam.
    pub sub_rays: Option<&'a SubRays>,
    /// Only hits beyond these ranges count. They are in the order of the hits, or empty for 0. To go on behind a hit,
    /// give its range plus a margin, since a neighbouring triangle may give a range that differs by rounding.
    pub min_ranges_m: &'a [Lanes],
}

impl PacketQuery<'_> {
    fn rays_per_beam(&self) -> usize {
        self.sub_rays.map_or(1, SubRays::count)
    }

    fn tan_radius(&self) -> f32 {
        self.sub_rays.map_or(0.0, SubRays::tan_radius)
    }

    /// No ray leaves the frustum of its packet by more than this.
    fn slack_rad(&self) -> f32 {
        self.tan_radius() + self.jitter_rad + self.sensor.motion.turn_rad + DIRECTION_ERROR_RAD
    }
}

/// The rays of one packet, in the block's coordinates.
#[derive(Debug, Clone, Copy, Default)]
struct RayPacket {
    direction: Lanes3,
    /// Not filled in when all rays of the block start at its origin.
    origin_m: Lanes3,
}

/// The two directions across the wide beams of one packet.
struct CrossAxes {
    left: Lanes3,
    up: Lanes3,
}

/// What the rays of one block have hit so far.
#[derive(Default)]
struct BlockHits {
    /// For each packet and, within it, each sub-ray.
    hits: Vec<HitPacket>,
    /// For each packet of wide beams: the farthest hit among each beam's sub-rays.
    beam_limits_m: Vec<Lanes>,
    /// For each group: the farthest hit of each of its packets.
    packet_limits_m: [Lanes; LANES],
}

impl BlockHits {
    /// Nothing beyond this can change what a packet's beams see.
    #[inline(always)]
    fn limit_m<const SUB_RAYS: bool>(&self, packet: usize) -> &Lanes {
        if SUB_RAYS { &self.beam_limits_m[packet] } else { &self.hits[packet].range_m }
    }
}

/// Casts blocks of rays. It is one thread's working memory.
#[derive(Default)]
pub struct PacketTracer {
    instances: Vec<Instance>,
    rays: Vec<RayPacket>,
    cross_axes: Vec<CrossAxes>,
    found: BlockHits,
    /// The hits as they were before the backdrop.
    behind_backdrop: SavedHits,
    traversal: Traversal,
}

impl PacketTracer {
    /// The first hits of each packet of the block and, within it, of each sub-ray. They are the same at every `level`.
    pub fn cast(&mut self, level: Level, query: &PacketQuery) -> &[HitPacket] {
        assert_eq!(query.directions.len(), query.block.packets.len());
        assert!([0, query.directions.len() * query.rays_per_beam()].contains(&query.min_ranges_m.len()));
        dispatch!(level, simd => self.cast_with(simd, query));
        &self.found.hits
    }

    #[inline(always)]
    fn cast_with<S: Simd>(&mut self, simd: S, query: &PacketQuery) {
        let PacketQuery { scene, bounds, block, sensor, .. } = *query;

        // Find the bodies in the block's frustum. Near ones go first, so that they stop rays before far ones are tried.
        self.instances.clear();
        bounds.cull_by_block(simd, block, sensor, query.slack_rad(), |body| {
            self.instances.push(Instance::for_block(scene, body, sensor, bounds.max_range_m));
        });
        let first_backdrop = sort(scene, &mut self.instances);

        self.generate_rays(simd, query);
        self.behind_backdrop.clear();
        for (index, instance) in self.instances.iter().enumerate() {
            let before = (index >= first_backdrop).then_some(&mut self.behind_backdrop);
            let rays = InstanceRays::new(query, instance, &self.rays, &self.cross_axes);
            self.traversal.intersect(simd, &rays, &mut self.found, before);
        }
        if first_backdrop < self.instances.len() {
            self.uncover_objects(simd, query);
        }
    }

    /// Moves each ray to where the sensor is at its firing time, and clears the hits.
    #[simd]
    fn generate_rays<S: Simd>(&mut self, simd: S, query: &PacketQuery) {
        let PacketQuery { packet_tree, block, sensor, directions, .. } = *query;
        let max_range_m = query.bounds.max_range_m;
        self.found.packet_limits_m = [Lanes([max_range_m; LANES]); LANES];
        self.found.hits.resize(directions.len() * query.rays_per_beam(), HitPacket::default());
        for hits in &mut self.found.hits {
            hits.clear(max_range_m);
        }
        self.cross_axes.clear();
        self.found.beam_limits_m.clear();
        if query.sub_rays.is_some() {
            self.found.beam_limits_m.resize(directions.len(), Lanes([max_range_m; LANES]));
            for direction in directions {
                let [left, up] = direction.load(simd).across();
                self.cross_axes.push(CrossAxes { left: left.into(), up: up.into() });
            }
        }

        self.rays.resize_with(directions.len().max(self.rays.len()), RayPacket::default);
        for ((rays, direction), packet) in self.rays.iter_mut().zip(directions).zip(block.packets.clone()) {
            if sensor.has_shared_origin() {
                rays.direction = *direction;
            } else {
                let Rays { origin_m, direction } = sensor.rays(simd, packet_tree, packet, direction);
                *rays = RayPacket { direction: direction.into(), origin_m: origin_m.into() };
            }
        }
    }
}

/// Orders instances from near to far, with the backdrop last. Gives the place at which that starts.
fn sort(scene: &Scene, instances: &mut [Instance]) -> usize {
    // The bits of positive floats are in the order of their values.
    instances.sort_unstable_by_key(|it| (scene.is_backdrop(it.body), it.sort_key_m.to_bits(), it.body));
    instances.partition_point(|instance| !scene.is_backdrop(instance.body))
}
