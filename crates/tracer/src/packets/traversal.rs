//! Intersects one instance: finds the packets that may see it, and takes them down its BVH together.
//!
//! At a node and at a leaf alike, a packet's frustum first culls the 16 boxes or triangles. Then either each that is
//! left is tested against the 16 rays, or each ray against all 16 of them, whichever takes fewer tests. The first suits
//! large triangles and the second a dense mesh, as in Benthin and others, "Combining single and packet-ray tracing for
//! arbitrary ray distributions on the Intel MIC architecture" (2012).
//!
//! Two switches are fixed at compile time. `OWN_ORIGINS` is for rays that do not all start at the eye. `SUB_RAYS` is
//! for wide beams, of which only the axes go down the BVH.

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;
use osiray_simd::lanes::{AllLanes, LANES, LaneSet, Lanes, Lanes3, Pick};

use super::BlockHits;
use super::backdrop::SavedHits;
use super::instance_rays::{InstanceRays, LocalFrusta};
use crate::mesh::{Child, Node};
use crate::slab::Boxes;
use crate::triangles::{LeafId, LocalCrossAxes, LocalRays, RayGroup, Side, Triangles, WideBeams};

/// For no more rays than this, testing their packet's frustum first does not pay.
const FEW_RAYS: u32 = 2;

const LANE_NUMBERS: Lanes<u32> = Lanes([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);

/// Those rays of one packet that have come as far as some node or leaf.
#[derive(Clone, Copy, Default)]
struct PacketMask {
    /// Its place in the block.
    packet: u8,
    /// Its place among the active packets.
    active: u8,
    rays: LaneSet,
}

/// A node or leaf that is still to be entered.
#[derive(Clone, Copy, Default)]
struct StackEntry {
    child: Child,
    nearest_m: f32,
    /// The error bound of a position within it.
    error_m: f32,
    /// The run of [`Traversal::masks`] that holds its rays.
    first_mask: u32,
    mask_count: u32,
    /// The masks from here on belong to nothing on the stack.
    free_mask: u32,
}

#[derive(Default)]
pub(super) struct Traversal {
    /// The packets that may see the instance.
    active_packets: Vec<u8>,
    /// For each group: those of its packets.
    frusta: [LocalFrusta; LANES],
    /// These three are for each active packet. Cross axes are worked out when they are first needed.
    local_rays: Vec<LocalRays>,
    cross_axes: Vec<LocalCrossAxes>,
    has_cross_axes: Vec<bool>,
    masks: Vec<PacketMask>,
    stack: Vec<StackEntry>,
    triangles: Triangles,
}

impl Traversal {
    /// Records the hits on one instance that are nearer than those in `found`. `before` gets a copy of what may change.
    #[inline(always)]
    pub fn intersect<S: Simd>(
        &mut self,
        simd: S,
        rays: &InstanceRays,
        found: &mut BlockHits,
        before: Option<&mut SavedHits>,
    ) {
        let Some(root) = self.find_active_packets(simd, rays, &found.packet_limits_m) else { return };
        if let Some(before) = before {
            before.save(&self.active_packets, &found.hits, rays.query.rays_per_beam());
        }
        if rays.query.sub_rays.is_some() {
            self.traverse::<S, true, true>(simd, rays, root, found);
        } else if rays.query.sensor.has_shared_origin() && rays.instance.motion.is_none() {
            self.traverse::<S, false, false>(simd, rays, root, found);
        } else {
            self.traverse::<S, true, false>(simd, rays, root, found);
        }
    }

    /// Culls groups and then packets by the instance's bounds. Gives the root's entry if any packet is left.
    #[simd]
    fn find_active_packets<S: Simd>(
        &mut self,
        simd: S,
        rays: &InstanceRays,
        packet_limits_m: &[Lanes; LANES],
    ) -> Option<StackEntry> {
        self.active_packets.clear();
        let (root, block) = (rays.mesh.root.as_ref()?, rays.query.block);
        let bounds = rays.instance.boxes::<S, false>(Boxes::splat(simd, root.min, root.max), 0.0);
        let (groups, _) = rays.cull(&block.group_frusta, bounds.grown, f32x16::splat(simd, rays.instance.farthest_m));
        for group in groups {
            let limit_m = packet_limits_m[group].load(simd);
            if limit_m.simd_lt(bounds.nearest_m).all_true() {
                continue;
            }
            let packets;
            (packets, self.frusta[group]) = rays.cull(&block.packet_frusta[group], bounds.grown, limit_m);
            self.active_packets.extend(packets.map(|lane| (group * LANES + lane) as u8));
        }
        let count = self.active_packets.len() as u32;
        (count > 0).then(|| StackEntry {
            child: root.child,
            nearest_m: bounds.nearest_m[0],
            error_m: bounds.error_m[0],
            first_mask: 0,
            mask_count: count,
            free_mask: count,
        })
    }

    #[simd]
    fn traverse<S: Simd, const OWN_ORIGINS: bool, const SUB_RAYS: bool>(
        &mut self,
        simd: S,
        rays: &InstanceRays,
        root: StackEntry,
        found: &mut BlockHits,
    ) {
        // Take the active packets into local coordinates.
        let count = self.active_packets.len();
        self.local_rays.resize_with(count.max(self.local_rays.len()), LocalRays::default);
        self.reserve_masks(count);
        for (active, (&packet, local)) in self.active_packets.iter().zip(&mut self.local_rays).enumerate() {
            rays.localise::<S, OWN_ORIGINS>(simd, packet.into(), local);
            self.masks[active] = PacketMask { packet, active: active as u8, rays: LaneSet::ALL };
        }
        if SUB_RAYS {
            self.cross_axes.resize_with(count.max(self.cross_axes.len()), Default::default);
            self.has_cross_axes.clear();
            self.has_cross_axes.resize(count, false);
        }

        // Go down the BVH, depth first and from near to far.
        self.stack.push(root);
        while let Some(mut entry) = self.stack.pop() {
            if let Some(next) = self.stack.last() {
                rays.mesh.prefetch(next.child);
            }
            let most_rays = self.drop_stopped_rays::<S, SUB_RAYS>(simd, &mut entry, found);
            if most_rays == 0 {
                continue;
            }
            if entry.child.is_leaf() {
                let uses_frusta = SUB_RAYS || most_rays > FEW_RAYS;
                self.intersect_leaf::<S, OWN_ORIGINS, SUB_RAYS>(simd, rays, &entry, uses_frusta, found);
            } else {
                let node = &rays.mesh.nodes[entry.child.index()];
                self.push_children::<S, OWN_ORIGINS, SUB_RAYS>(simd, rays, node, &entry, found);
            }
        }

        // Later instances skip the packets whose rays all end before them.
        for packet in self.active_packets.iter().map(|&packet| usize::from(packet)) {
            let farthest_m = found.limit_m::<SUB_RAYS>(packet).load(simd).reduce_max();
            found.packet_limits_m[packet / LANES].0[packet % LANES] = farthest_m;
        }
    }

    #[inline(always)]
    fn reserve_masks(&mut self, count: usize) {
        if self.masks.len() < count {
            self.masks.resize(2 * count, PacketMask::default());
        }
    }

    /// Drops the rays that have hit something nearer since `entry` was pushed. Gives the most that any packet keeps.
    #[inline(always)]
    fn drop_stopped_rays<S: Simd, const SUB_RAYS: bool>(
        &mut self,
        simd: S,
        entry: &mut StackEntry,
        found: &BlockHits,
    ) -> u32 {
        let masks = &mut self.masks[entry.first_mask as usize..][..entry.mask_count as usize];
        let (mut count, mut most_rays) = (0, 0);
        for index in 0..masks.len() {
            let mask = masks[index];
            let limit_m = found.limit_m::<SUB_RAYS>(mask.packet.into()).load(simd);
            let rays = mask.rays.and(LaneSet::of(limit_m.simd_ge(entry.nearest_m)));
            // There is no branch, because whether a mask is kept is close to random.
            masks[count] = PacketMask { rays, ..mask };
            count += usize::from(!rays.is_empty());
            most_rays = most_rays.max(rays.size());
        }
        entry.mask_count = count as u32;
        most_rays
    }

    /// Hands the rays on to the children whose boxes they meet, and pushes those with the nearest on top.
    #[inline(always)]
    fn push_children<S: Simd, const OWN_ORIGINS: bool, const SUB_RAYS: bool>(
        &mut self,
        simd: S,
        rays: &InstanceRays,
        node: &Node,
        parent: &StackEntry,
        found: &BlockHits,
    ) {
        let boxes = rays.instance.boxes::<S, SUB_RAYS>(node.boxes(simd), rays.tan_radius);
        let stored = StoredBoxes { min: boxes.grown.min.into(), max: boxes.grown.max.into() };

        // Each child gets room for all of the parent's masks.
        let room = parent.mask_count as usize;
        let free_mask = parent.free_mask as usize + LANES * room;
        self.reserve_masks(free_mask);
        let (earlier, handed_on) = self.masks.split_at_mut(parent.free_mask as usize);
        let mut counts = [0u32; LANES];
        let mut hand_on = |child: usize, mask: PacketMask| {
            handed_on[child * room + counts[child] as usize] = mask;
            counts[child] += u32::from(!mask.rays.is_empty());
        };
        for &mask in &earlier[parent.first_mask as usize..][..room] {
            let packet = usize::from(mask.packet);
            let local = &self.local_rays[usize::from(mask.active)];
            let limit_m = found.limit_m::<SUB_RAYS>(packet);
            let mut candidates = node.used;
            if mask.rays.size() > FEW_RAYS {
                let (frusta, lane) = (&self.frusta[packet / LANES], packet % LANES);
                let width_m = boxes.farthest_m * frusta.radii.0[lane] + rays.instance.spread_m;
                let axis = lane.vector(simd, &frusta.reciprocals);
                candidates = candidates.and(boxes.grown.frustum_test(axis, width_m, boxes.farthest_m));
            }
            if candidates.size() <= mask.rays.size() {
                // Test one box against all rays.
                for child in candidates {
                    let hit = stored.slab_test::<S, OWN_ORIGINS>(simd, child, local, AllLanes, limit_m);
                    hand_on(child, PacketMask { rays: LaneSet::of(hit).and(mask.rays), ..mask });
                }
            } else {
                // Test one ray against all boxes. Each box's lane collects a bit for each ray that meets it.
                let none = u32x16::splat(simd, 0);
                let mut rays_of = none;
                for ray in mask.rays {
                    let hit = stored.slab_test::<S, OWN_ORIGINS>(simd, AllLanes, local, ray, limit_m);
                    rays_of |= hit.select(u32x16::splat(simd, 1 << ray), none);
                }
                let children = candidates.without(LaneSet::of(rays_of.simd_eq(none)));
                let rays_of = Lanes::from(rays_of);
                children
                    .for_each(|child| hand_on(child, PacketMask { rays: LaneSet(rays_of.0[child] as u16), ..mask }));
            }
        }

        // Sort by counting: a child's place on the stack is the number of children that are farther. That needs
        // ranges that all differ, so the four lowest bits of each are replaced by its lane.
        let met = LaneSet::of(Lanes(counts).load(simd).simd_ne(0));
        let keys = boxes.nearest_m.max(1e-3).bitcast::<u32x16<S>>() & !15 | LANE_NUMBERS.load(simd);
        let keys = Lanes::from(keys.bitcast::<f32x16<S>>());
        let (nearest_m, error_m) = (Lanes::from(boxes.nearest_m), Lanes::from(boxes.error_m));
        let below = self.stack.len();
        self.stack.resize(below + met.size() as usize, StackEntry::default());
        for child in met {
            let farther = LaneSet::of(keys.load(simd).simd_gt(keys.0[child])).and(met);
            self.stack[below + farther.size() as usize] = StackEntry {
                child: node.children.0[child],
                nearest_m: nearest_m.0[child],
                error_m: error_m.0[child],
                first_mask: parent.free_mask + (child * room) as u32,
                mask_count: counts[child],
                free_mask: free_mask as u32,
            };
        }
    }

    #[inline(always)]
    fn intersect_leaf<S: Simd, const OWN_ORIGINS: bool, const SUB_RAYS: bool>(
        &mut self,
        simd: S,
        rays: &InstanceRays,
        entry: &StackEntry,
        uses_frusta: bool,
        found: &mut BlockHits,
    ) {
        let leaf = LeafId::new(rays.instance, rays.mesh, entry.child);
        let tan_radius = uses_frusta.then_some(rays.tan_radius);
        let mut side = Side::first(rays.mesh.sides);
        loop {
            self.triangles.set_up::<S, OWN_ORIGINS>(simd, leaf.leaf, rays.instance, side, entry.error_m, tan_radius);
            if self.triangles.facing.is_empty() {
                return;
            }
            for mask in &self.masks[entry.first_mask as usize..][..entry.mask_count as usize] {
                let (packet, active) = (usize::from(mask.packet), usize::from(mask.active));
                let local = &self.local_rays[active];
                let mut candidates = self.triangles.facing;
                if SUB_RAYS || mask.rays.size() > FEW_RAYS {
                    let (frusta, lane) = (&self.frusta[packet / LANES], packet % LANES);
                    candidates = self.triangles.in_frustum(simd, frusta.axes.get(lane), frusta.radii.0[lane]);
                }
                if !SUB_RAYS {
                    let group = RayGroup { local, active: mask.rays, min_range_m: rays.query.min_ranges_m.get(packet) };
                    self.triangles.intersect::<S, OWN_ORIGINS>(simd, leaf, candidates, group, &mut found.hits[packet]);
                } else if let Some(sub_rays) = rays.query.sub_rays.filter(|_| !candidates.is_empty()) {
                    let cross_axes = &mut self.cross_axes[active];
                    if !std::mem::replace(&mut self.has_cross_axes[active], true) {
                        rays.localise_cross_axes(simd, packet, local, cross_axes);
                    }
                    let places = packet * sub_rays.count()..(packet + 1) * sub_rays.count();
                    let min_ranges_m = rays.query.min_ranges_m.get(places.clone()).unwrap_or_default();
                    let beams = WideBeams { local, cross_axes, active: mask.rays, sub_rays, min_ranges_m };
                    let (hits, limit_m) = (&mut found.hits[places], &mut found.beam_limits_m[packet]);
                    self.triangles.intersect_sub_rays(simd, leaf, candidates, beams, hits, limit_m);
                }
            }
            // Some rays may start behind a two-sided triangle that the eye sees edge-on, so its other side gets a turn.
            if side != Side::TowardsEye || self.triangles.edge_on.is_empty() {
                return;
            }
            side = Side::AwayFromEye;
        }
    }
}

/// The boxes of a node in memory, from where one can be picked for all lanes.
struct StoredBoxes {
    min: Lanes3,
    max: Lanes3,
}

impl StoredBoxes {
    /// Which pairs of box and ray meet before the ray's limit.
    #[inline(always)]
    fn slab_test<S: Simd, const OWN_ORIGINS: bool>(
        &self,
        simd: S,
        child: impl Pick,
        rays: &LocalRays,
        ray: impl Pick,
        limit_m: &Lanes,
    ) -> mask32x16<S> {
        let mut boxes = Boxes { min: child.vector(simd, &self.min), max: child.vector(simd, &self.max) };
        if OWN_ORIGINS {
            boxes = boxes.relative_to(ray.vector(simd, &rays.origin_m));
        }
        boxes.slab_test(ray.vector(simd, &rays.reciprocal), ray.scalar(simd, limit_m))
    }
}
