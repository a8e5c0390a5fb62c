//! Draws one body: picks the tiles that may see it, and takes them down its tree together.

use std::ops::Range;

use fearless_simd::{Simd, f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::cull::{cones_meet_boxes, rays_meet_boxes, reciprocal};
use super::placement::Placement;
use super::triangles::{Lines, LocalRays, Side, Triangles};
use super::{Fan, HitTile, RayTile};
use crate::lanes::{LANES, LaneSet, Lanes, Lanes3, Vectors};
use crate::scan::{Block, Cones};
use crate::world::{Mesh, Node, Sides};

/// The rounding error of a position after a few f32 operations, as a share of the coordinates involved.
const RELATIVE_ROUNDING: f32 = 1.5 * f32::EPSILON;

pub(super) struct Target<'a> {
    /// The placement's place among those of the block.
    pub index: usize,
    pub placement: &'a Placement,
    pub mesh: &'a Mesh,
    pub block: &'a Block,
    pub delays_s: &'a [Lanes],
    pub rays: &'a [RayTile],
    pub fan: &'a Fan,
    /// For each tile of wide beams: the directions to the left and up.
    pub across: &'a [[Lanes3; 2]],
}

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
    fn limit_m<S: Simd, const WIDE: bool>(&self, simd: S, tile: usize) -> f32x16<S> {
        if WIDE { self.limits_m[tile].load(simd) } else { self.hits[tile].range_m.load(simd) }
    }
}

impl Target<'_> {
    /// A node's box relative to the eye, grown beyond rounding and the beams' width, and the rounding error of a position within it.
    #[inline(always)]
    fn box_of<S: Simd, const WIDE: bool>(&self, simd: S, node: &Node) -> ([Vectors<S>; 2], f32) {
        let Placement { scale, eye_m, .. } = self.placement;
        let (mut min, mut max, mut size_m) = ([0.0; 3], [0.0; 3], 0.0);
        for axis in 0..3 {
            min[axis] = node.min[axis] * scale[axis] - eye_m[axis];
            max[axis] = node.max[axis] * scale[axis] - eye_m[axis];
            size_m += if -min[axis] > max[axis] { -min[axis] } else { max[axis] } + eye_m[axis].abs();
        }
        let rounding_m = RELATIVE_ROUNDING * size_m;
        let mut margin_m = 4.0 * rounding_m;
        if WIDE {
            let far = |axis: usize| (min[axis] * min[axis]).max(max[axis] * max[axis]);
            margin_m += ((far(0) + far(1) + far(2)).sqrt() + self.placement.spread_m) * self.fan.radius_rad;
        }
        for axis in 0..3 {
            min[axis] -= margin_m;
            max[axis] += margin_m;
        }
        ([Vectors::splat(simd, min), Vectors::splat(simd, max)], rounding_m)
    }

    /// The squared distance from the eye to a node's middle, times four.
    #[inline(always)]
    fn remoteness(&self, node: &Node) -> f32 {
        let Placement { scale, eye_m, .. } = self.placement;
        let offset = |axis: usize| (node.min[axis] + node.max[axis]) * scale[axis] - 2.0 * eye_m[axis];
        offset(0) * offset(0) + offset(1) * offset(1) + offset(2) * offset(2)
    }

    /// The cones that reach `bounds` before their `limit_m`, and their axes in the local frame.
    #[inline(always)]
    fn cones_reaching<S: Simd>(&self, cones: &Cones, bounds: [Vectors<S>; 2], limit_m: f32x16<S>) -> (LaneSet, Lanes3) {
        let (simd, placement) = (limit_m.simd, self.placement);
        let axes = cones.axes.load(simd).transformed(&placement.to_local);
        let width_m =
            (cones.radii.load(simd) + placement.slack_rad) * limit_m.min(placement.farthest_m) + placement.spread_m;
        (cones_meet_boxes(reciprocal(axes), width_m, bounds, limit_m).and(LaneSet::first(cones.count)), axes.into())
    }

    /// Expresses a tile's rays in the frame that the body has when each of them is fired.
    #[inline(always)]
    fn localise<S: Simd, const SPREAD: bool>(&self, simd: S, tile: usize, local: &mut LocalRays) {
        let (placement, rays) = (self.placement, &self.rays[tile]);
        let mut direction = rays.direction.load(simd).transformed(&placement.to_local);
        if SPREAD {
            let mut origin_m = match placement.sensor_is_one_point {
                true => Vectors::splat(simd, [0.0; 3]),
                false => rays.origin_m.load(simd).transformed(&placement.to_local),
            };
            if let Some(drift) = &placement.drift {
                let undo_s = -self.delays_s[tile].load(simd);
                origin_m = origin_m + Vectors::splat(simd, drift.velocity_m_s) * undo_s;
                if drift.turn_rad > 0.0 {
                    origin_m = origin_m
                        + (origin_m + Vectors::splat(simd, placement.eye_m)).turn(drift.turn_rate_rad_s, undo_s);
                    direction = direction + direction.turn(drift.turn_rate_rad_s, undo_s);
                }
            }
            local.origin_m = origin_m.into();
            local.axis.moment_m = direction.cross(origin_m).into();
        }
        local.axis.direction = direction.into();
        if self.mesh.nodes.len() > 1 {
            local.reciprocal = reciprocal(direction).into();
        }
    }

    /// The same for the directions across wide beams. How these turn within a block is too little to count.
    #[inline(always)]
    fn localise_across<S: Simd>(&self, simd: S, tile: usize, local: &LocalRays, lines: &mut [Lines; 2]) {
        for (lines, direction) in lines.iter_mut().zip(&self.across[tile]) {
            let direction = direction.load(simd).transformed(&self.placement.to_local);
            *lines = Lines { direction: direction.into(), moment_m: direction.cross(local.origin_m.load(simd)).into() };
        }
    }
}

/// A tile that may see the body, with its cone in the local frame.
#[derive(Clone, Copy)]
struct Onlooker {
    tile: usize,
    axis: [f32; 3],
    radius: f32,
    has_local_across: bool,
}

/// The rays of one onlooker that have come as far as some node.
#[derive(Clone, Copy, Default)]
struct Visit {
    onlooker: u16,
    rays: LaneSet,
}

#[derive(Default)]
pub(super) struct Walker {
    onlookers: Vec<Onlooker>,
    /// For each onlooker.
    local_rays: Vec<LocalRays>,
    local_across: Vec<[Lines; 2]>,
    /// The visits of every node on the path from the root, one list after another.
    visits: Vec<Visit>,
    /// Nodes still to be entered, each with its parent's visits.
    pending: Vec<(u32, Range<usize>)>,
    triangles: Triangles,
}

impl Walker {
    #[inline(always)]
    pub fn draw<S: Simd, const WIDE: bool>(&mut self, simd: S, target: &Target, depths: &mut Depths) {
        self.find_onlookers(simd, target, depths.farthest_m);
        if self.onlookers.is_empty() {
            return;
        }
        if WIDE {
            self.walk::<S, true, true>(simd, target, depths);
        } else if target.placement.sensor_is_one_point && target.placement.drift.is_none() {
            self.walk::<S, false, false>(simd, target, depths);
        } else {
            self.walk::<S, true, false>(simd, target, depths);
        }
    }

    #[simd]
    fn find_onlookers<S: Simd>(&mut self, simd: S, target: &Target, farthest_m: &[Lanes; LANES]) {
        self.onlookers.clear();
        let (bounds, _) = target.box_of::<S, false>(simd, &target.mesh.nodes[0]);
        let (groups, _) =
            target.cones_reaching(&target.block.groups, bounds, f32x16::splat(simd, target.placement.farthest_m));
        for group in groups {
            let (cones, limit_m) = (&target.block.tile_cones[group], farthest_m[group].load(simd));
            if limit_m.simd_lt(target.placement.nearest_m - target.placement.spread_m).all_true() {
                continue;
            }
            let (tiles, axes) = target.cones_reaching(cones, bounds, limit_m);
            for lane in tiles {
                let radius = cones.radii.0[lane] + target.placement.slack_rad;
                self.onlookers.push(Onlooker {
                    tile: group * LANES + lane,
                    axis: axes.get(lane),
                    radius,
                    has_local_across: false,
                });
            }
        }
    }

    #[simd]
    fn walk<S: Simd, const SPREAD: bool, const WIDE: bool>(&mut self, simd: S, target: &Target, depths: &mut Depths) {
        let count = self.onlookers.len();
        self.local_rays.resize_with(count.max(self.local_rays.len()), LocalRays::default);
        for (onlooker, local) in self.onlookers.iter().zip(&mut self.local_rays) {
            target.localise::<S, SPREAD>(simd, onlooker.tile, local);
        }
        if WIDE && self.local_across.len() < count {
            self.local_across.resize_with(count, Default::default);
        }
        self.make_room(count);
        for (visit, onlooker) in self.visits[..count].iter_mut().zip(0..) {
            *visit = Visit { onlooker, rays: LaneSet::ALL };
        }

        let nodes = &target.mesh.nodes;
        self.pending.push((0, 0..count));
        while let Some((index, from_parent)) = self.pending.pop() {
            let node = &nodes[index as usize];
            let (bounds, rounding_m) = target.box_of::<S, WIDE>(simd, node);
            // The cones have already been tested against the root.
            let visits = if index == 0 {
                from_parent
            } else {
                self.narrow::<S, SPREAD, WIDE>(simd, from_parent, bounds, depths)
            };
            if visits.is_empty() {
                continue;
            }
            if node.is_leaf {
                self.draw_leaf::<S, SPREAD, WIDE>(simd, target, (node, rounding_m), visits, depths);
            } else {
                let [left, right] = [node.index, node.index + 1];
                let left_is_nearer =
                    target.remoteness(&nodes[left as usize]) <= target.remoteness(&nodes[right as usize]);
                let (near, far) = if left_is_nearer { (left, right) } else { (right, left) };
                self.pending.extend([(far, visits.clone()), (near, visits)]);
            }
        }
        for &Onlooker { tile, .. } in &self.onlookers {
            depths.farthest_m[tile / LANES].0[tile % LANES] = depths.limit_m::<S, WIDE>(simd, tile).reduce_max();
        }
    }

    #[inline(always)]
    fn make_room(&mut self, visits: usize) {
        if self.visits.len() < visits {
            self.visits.resize(2 * visits, Visit::default());
        }
    }

    /// Appends, after `visits`, those of them that meet `bounds` before their nearest hit so far.
    #[inline(always)]
    fn narrow<S: Simd, const SPREAD: bool, const WIDE: bool>(
        &mut self,
        simd: S,
        visits: Range<usize>,
        bounds: [Vectors<S>; 2],
        depths: &Depths,
    ) -> Range<usize> {
        self.make_room(visits.end + visits.len());
        let (earlier, kept) = self.visits.split_at_mut(visits.end);
        let mut count = 0;
        for visit in &earlier[visits.start..] {
            let onlooker = usize::from(visit.onlooker);
            let (local, mut bounds) = (&self.local_rays[onlooker], bounds);
            if SPREAD {
                let origin_m = local.origin_m.load(simd);
                bounds = [bounds[0] - origin_m, bounds[1] - origin_m];
            }
            let rays = rays_meet_boxes(
                local.reciprocal.load(simd),
                bounds,
                depths.limit_m::<S, WIDE>(simd, self.onlookers[onlooker].tile),
            );
            // No branch: whether a tile is kept is close to random.
            kept[count] = Visit { rays, ..*visit };
            count += usize::from(!rays.is_empty());
        }
        visits.end..visits.end + count
    }

    #[inline(always)]
    fn draw_leaf<S: Simd, const SPREAD: bool, const WIDE: bool>(
        &mut self,
        simd: S,
        target: &Target,
        (node, rounding_m): (&Node, f32),
        visits: Range<usize>,
        depths: &mut Depths,
    ) {
        let leaf = &target.mesh.leaves[node.index as usize];
        let mut side = if target.mesh.sides == Sides::Both { Side::TowardsEye } else { Side::Front };
        loop {
            self.triangles.set_up(simd, leaf, target.placement, side, rounding_m, target.fan.radius_rad);
            if self.triangles.facing.is_empty() {
                return;
            }
            for visit in &self.visits[visits.clone()] {
                let index = usize::from(visit.onlooker);
                let (onlooker, local) = (&mut self.onlookers[index], &self.local_rays[index]);
                let candidates = self.triangles.in_cone(simd, onlooker.axis, onlooker.radius);
                let (tile, triangles) = (onlooker.tile, (candidates, leaf, target.index));
                if !WIDE {
                    self.triangles.draw::<S, SPREAD>(simd, triangles, (visit.rays, local), &mut depths.hits[tile]);
                } else if !candidates.is_empty() {
                    let across = &mut self.local_across[index];
                    if !std::mem::replace(&mut onlooker.has_local_across, true) {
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
