//! Draws one body: picks the tiles that may see it, and takes them down its tree together.
//!
//! At a node and at a leaf alike, a tile's cone first sifts the 16 boxes or triangles. Then either each that is left meets
//! the 16 rays, or each ray meets all 16 of them, whichever takes fewer tests.

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;

use super::HitTile;
use super::cull::{cones_meet_boxes, rays_meet_boxes};
use super::target::{LocalCones, Target};
use super::triangles::{Lines, LocalRays, Side, Triangles};
use crate::{Child, Leaf, Node, Sides};
use osiray_simd::lanes::{AllLanes, LANES, LaneSet, Lanes, Lanes3, Pick, Vectors};

/// For no more rays than this, testing their tile's cone first does not pay.
const FEW_RAYS: u32 = 2;

/// What the rays of one block have hit so far.
pub(super) struct Depths<'a> {
    /// For each tile and sub-ray.
    pub hits: &'a mut [HitTile],
    /// For each tile of wide beams: the farthest hit of each beam.
    pub limits_m: &'a mut [Lanes],
    /// For each group: the farthest hit of each of its tiles.
    pub farthest_m: &'a mut [Lanes; LANES],
}

impl Depths<'_> {
    /// Nothing beyond this can change what a tile's beams see.
    #[inline(always)]
    fn limit_m<const WIDE: bool>(&self, tile: usize) -> &Lanes {
        if WIDE { &self.limits_m[tile] } else { &self.hits[tile].range_m }
    }
}

/// Those rays of one tile that have come as far as some node or leaf.
#[derive(Clone, Copy, Default)]
struct Visit {
    tile: u8,
    /// The tile's place among the onlookers.
    onlooker: u8,
    rays: LaneSet,
}

/// A node or leaf that is still to be entered.
#[derive(Clone, Copy, Default)]
struct Pending {
    child: Child,
    nearest_m: f32,
    rounding_m: f32,
    first_visit: u32,
    visit_count: u32,
    /// The visits from here on belong to nothing that is pending.
    free_visit: u32,
}

#[derive(Default)]
pub(super) struct Walker {
    /// The tiles that may see the body.
    onlookers: Vec<u8>,
    /// For each group.
    cones: [LocalCones; LANES],
    /// These three are for each onlooker.
    local_rays: Vec<LocalRays>,
    local_across: Vec<[Lines; 2]>,
    has_local_across: Vec<bool>,
    visits: Vec<Visit>,
    pending: Vec<Pending>,
    triangles: Triangles,
}

impl Walker {
    #[inline(always)]
    pub fn draw<S: Simd, const WIDE: bool>(&mut self, simd: S, target: &Target, depths: &mut Depths) {
        let Some(root) = self.find_onlookers(simd, target, depths.farthest_m) else { return };
        if WIDE {
            self.walk::<S, true, true>(simd, target, root, depths);
        } else if target.placement.sensor_is_one_point && target.placement.drift.is_none() {
            self.walk::<S, false, false>(simd, target, root, depths);
        } else {
            self.walk::<S, true, false>(simd, target, root, depths);
        }
    }

    /// `None` if there are none.
    #[simd]
    fn find_onlookers<S: Simd>(&mut self, simd: S, target: &Target, farthest_m: &[Lanes; LANES]) -> Option<Pending> {
        self.onlookers.clear();
        let root = target.mesh.root.as_ref()?;
        let bounds = target.boxes::<S, false>(Vectors::splat(simd, root.min), Vectors::splat(simd, root.max));
        let reach_m = f32x16::splat(simd, target.placement.farthest_m);
        for group in target.cones_reaching(&target.block.groups, bounds.corners_m, reach_m).0 {
            let limit_m = farthest_m[group].load(simd);
            if limit_m.simd_lt(bounds.nearest_m).all_true() {
                continue;
            }
            let tiles;
            (tiles, self.cones[group]) =
                target.cones_reaching(&target.block.tile_cones[group], bounds.corners_m, limit_m);
            self.onlookers.extend(tiles.map(|lane| (group * LANES + lane) as u8));
        }
        let count = self.onlookers.len() as u32;
        (count > 0).then(|| Pending {
            child: root.child,
            nearest_m: bounds.nearest_m[0],
            rounding_m: bounds.rounding_m[0],
            first_visit: 0,
            visit_count: count,
            free_visit: count,
        })
    }

    #[simd]
    fn walk<S: Simd, const SPREAD: bool, const WIDE: bool>(
        &mut self,
        simd: S,
        target: &Target,
        root: Pending,
        depths: &mut Depths,
    ) {
        let count = self.onlookers.len();
        self.local_rays.resize_with(count.max(self.local_rays.len()), LocalRays::default);
        self.make_room(count);
        for (onlooker, (&tile, local)) in self.onlookers.iter().zip(&mut self.local_rays).enumerate() {
            target.localise::<S, SPREAD>(simd, tile.into(), local);
            self.visits[onlooker] = Visit { tile, onlooker: onlooker as u8, rays: LaneSet::ALL };
        }
        if WIDE {
            self.local_across.resize_with(count.max(self.local_across.len()), Default::default);
            self.has_local_across.clear();
            self.has_local_across.resize(count, false);
        }

        self.pending.push(root);
        while let Some(mut next) = self.pending.pop() {
            if let Some(after) = self.pending.last() {
                target.mesh.prefetch(after.child);
            }
            let most_rays = self.drop_stopped_rays::<S, WIDE>(simd, &mut next, depths);
            if most_rays == 0 {
                continue;
            }
            if next.child.is_leaf() {
                let leaf = &target.mesh.leaves[next.child.index()];
                self.draw_leaf::<S, SPREAD, WIDE>(simd, target, (leaf, &next), WIDE || most_rays > FEW_RAYS, depths);
            } else {
                self.open_node::<S, SPREAD, WIDE>(simd, target, &target.mesh.nodes[next.child.index()], &next, depths);
            }
        }
        for tile in self.onlookers.iter().map(|&tile| usize::from(tile)) {
            depths.farthest_m[tile / LANES].0[tile % LANES] = depths.limit_m::<WIDE>(tile).load(simd).reduce_max();
        }
    }

    #[inline(always)]
    fn make_room(&mut self, visits: usize) {
        if self.visits.len() < visits {
            self.visits.resize(2 * visits, Visit::default());
        }
    }

    /// Drops the rays that have by now hit something nearer. Gives the most that any visit keeps.
    #[inline(always)]
    fn drop_stopped_rays<S: Simd, const WIDE: bool>(&mut self, simd: S, next: &mut Pending, depths: &Depths) -> u32 {
        let visits = &mut self.visits[next.first_visit as usize..][..next.visit_count as usize];
        let (mut count, mut most_rays) = (0, 0);
        for index in 0..visits.len() {
            let visit = visits[index];
            let rays = visit
                .rays
                .and(LaneSet::of(depths.limit_m::<WIDE>(visit.tile.into()).load(simd).simd_ge(next.nearest_m)));
            // No branch: whether a visit is kept is close to random.
            visits[count] = Visit { rays, ..visit };
            count += usize::from(!rays.is_empty());
            most_rays = most_rays.max(rays.size());
        }
        next.visit_count = count as u32;
        most_rays
    }

    /// Hands the rays on to the children that they meet, and makes those pending with the nearest on top.
    #[inline(always)]
    fn open_node<S: Simd, const SPREAD: bool, const WIDE: bool>(
        &mut self,
        simd: S,
        target: &Target,
        node: &Node,
        from: &Pending,
        depths: &Depths,
    ) {
        let boxes = target.boxes::<S, WIDE>(node.min.load(simd), node.max.load(simd));
        let corners_m = [Lanes3::from(boxes.corners_m[0]), Lanes3::from(boxes.corners_m[1])];
        // Each child gets room for all visits.
        let room = from.visit_count as usize;
        let free_visit = from.free_visit as usize + LANES * room;
        self.make_room(free_visit);
        let (earlier, handed_on) = self.visits.split_at_mut(from.free_visit as usize);
        let mut counts = [0u32; LANES];
        let mut hand_on = |child: usize, visit: Visit| {
            handed_on[child * room + counts[child] as usize] = visit;
            counts[child] += u32::from(!visit.rays.is_empty());
        };
        for &visit in &earlier[from.first_visit as usize..][..room] {
            let (tile, local) = (usize::from(visit.tile), &self.local_rays[usize::from(visit.onlooker)]);
            let limit_m = depths.limit_m::<WIDE>(tile);
            let mut candidates = node.used;
            if visit.rays.size() > FEW_RAYS {
                let (cones, lane) = (&self.cones[tile / LANES], tile % LANES);
                let width_m = boxes.farthest_m * cones.radii.0[lane] + target.placement.spread_m;
                let axis = lane.vector(simd, &cones.reciprocals);
                candidates = candidates.and(cones_meet_boxes(axis, width_m, boxes.corners_m, boxes.farthest_m));
            }
            if candidates.size() <= visit.rays.size() {
                for child in candidates {
                    let rays = LaneSet::of(meet::<S, SPREAD>(simd, (&corners_m, child), (local, limit_m, AllLanes)));
                    hand_on(child, Visit { rays: rays.and(visit.rays), ..visit });
                }
            } else {
                let (none, mut rays_of) = (u32x16::splat(simd, 0), u32x16::splat(simd, 0));
                for ray in visit.rays {
                    let children = meet::<S, SPREAD>(simd, (&corners_m, AllLanes), (local, limit_m, ray));
                    rays_of |= children.select(u32x16::splat(simd, 1 << ray), none);
                }
                let (children, rays_of) =
                    (candidates.without(LaneSet::of(rays_of.simd_eq(none))), Lanes::from(rays_of));
                children.for_each(|child| hand_on(child, Visit { rays: LaneSet(rays_of.0[child] as u16), ..visit }));
            }
        }

        let met = LaneSet::of(Lanes(counts).load(simd).simd_ne(0));
        // With its lane in the lowest bits, a child's range differs from all others, and its place is a count.
        let order = boxes.nearest_m.max(1e-3).bitcast::<u32x16<S>>() & !15 | LANE_NUMBERS.load(simd);
        let (order, nearest_m, rounding_m) =
            (Lanes::from(order.bitcast::<f32x16<S>>()), Lanes::from(boxes.nearest_m), Lanes::from(boxes.rounding_m));
        let below = self.pending.len();
        self.pending.resize(below + met.size() as usize, Pending::default());
        for child in met {
            let farther = LaneSet::of(order.load(simd).simd_gt(order.0[child])).and(met);
            self.pending[below + farther.size() as usize] = Pending {
                child: node.children.0[child],
                nearest_m: nearest_m.0[child],
                rounding_m: rounding_m.0[child],
                first_visit: from.free_visit + (child * room) as u32,
                visit_count: counts[child],
                free_visit: free_visit as u32,
            };
        }
    }

    #[inline(always)]
    fn draw_leaf<S: Simd, const SPREAD: bool, const WIDE: bool>(
        &mut self,
        simd: S,
        target: &Target,
        (leaf, from): (&Leaf, &Pending),
        uses_cones: bool,
        depths: &mut Depths,
    ) {
        let mut side = if target.mesh.sides == Sides::Both { Side::TowardsEye } else { Side::Front };
        let cones_rad = uses_cones.then_some(target.fan.radius_rad);
        loop {
            self.triangles.set_up::<S, SPREAD>(simd, leaf, target.placement, side, from.rounding_m, cones_rad);
            if self.triangles.facing.is_empty() {
                return;
            }
            for visit in &self.visits[from.first_visit as usize..][..from.visit_count as usize] {
                let (tile, onlooker) = (usize::from(visit.tile), usize::from(visit.onlooker));
                let (local, mut candidates) = (&self.local_rays[onlooker], self.triangles.facing);
                if WIDE || visit.rays.size() > FEW_RAYS {
                    let (cones, lane) = (&self.cones[tile / LANES], tile % LANES);
                    candidates = self.triangles.in_cone(simd, cones.axes.get(lane), cones.radii.0[lane]);
                }
                let triangles = (candidates, leaf, target.index);
                if !WIDE {
                    self.triangles.draw::<S, SPREAD>(simd, triangles, (visit.rays, local), &mut depths.hits[tile]);
                } else if !candidates.is_empty() {
                    let across = &mut self.local_across[onlooker];
                    if !std::mem::replace(&mut self.has_local_across[onlooker], true) {
                        target.localise_across(simd, tile, local, across);
                    }
                    let count = target.fan.mixes.len();
                    let depths = (&mut depths.hits[tile * count..][..count], &mut depths.limits_m[tile]);
                    self.triangles.draw_wide(simd, triangles, (visit.rays, local, across), target.fan, depths);
                }
            }
            if side != Side::TowardsEye || self.triangles.edge_on.is_empty() {
                return;
            }
            side = Side::AwayFromEye;
        }
    }
}

const LANE_NUMBERS: Lanes<u32> = Lanes([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);

/// Which pairs of box and ray meet before the ray's limit.
#[inline(always)]
fn meet<S: Simd, const SPREAD: bool>(
    simd: S,
    ([min, max], child): (&[Lanes3; 2], impl Pick),
    (rays, limit_m, ray): (&LocalRays, &Lanes, impl Pick),
) -> mask32x16<S> {
    let mut corners_m = [child.vector(simd, min), child.vector(simd, max)];
    if SPREAD {
        let origin_m = ray.vector(simd, &rays.origin_m);
        corners_m = [corners_m[0] - origin_m, corners_m[1] - origin_m];
    }
    rays_meet_boxes(ray.vector(simd, &rays.reciprocal), corners_m, ray.scalar(simd, limit_m))
}
