//! Tests of rays and cones against boxes, and with them the choice of the bodies that a block may see.

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*};
use fearless_simd_macros::simd;

use super::placement::{Placement, Viewpoint, rows};
use crate::Block;
use crate::{Scene, Vec3};
use osiray_base::MAX_ORIGIN_M;
use osiray_simd::lanes::{LANES, LaneSet, Lanes, Lanes3, Vectors};

/// Reciprocals that stay finite, so that a ray in the plane of a box's face gives no NaN.
#[inline(always)]
pub(super) fn reciprocal<S: Simd>(direction: Vectors<S>) -> Vectors<S> {
    #[inline(always)]
    fn of<S: Simd>(value: f32x16<S>) -> f32x16<S> {
        f32x16::splat(value.simd, 1.0) / value.abs().max(1e-20).copysign(value)
    }
    Vectors { x: of(direction.x), y: of(direction.y), z: of(direction.z) }
}

/// The lanes whose ray from the origin meets its box within `limit_m`.
#[inline(always)]
pub(super) fn rays_meet_boxes<S: Simd>(
    reciprocal: Vectors<S>,
    [min, max]: [Vectors<S>; 2],
    limit_m: f32x16<S>,
) -> mask32x16<S> {
    let (a, b) = (min.scaled(reciprocal), max.scaled(reciprocal));
    let entry = a.x.min(b.x).max(a.y.min(b.y)).max(a.z.min(b.z).max(0.0));
    let exit = a.x.max(b.x).min(a.y.max(b.y)).min(a.z.max(b.z).min(limit_m));
    entry.simd_le(exit)
}

/// The same for cones: a ray of a cone meets a box only if the axis meets the box grown by the cone's width there.
#[inline(always)]
pub(super) fn cones_meet_boxes<S: Simd>(
    reciprocal_axis: Vectors<S>,
    width_m: f32x16<S>,
    [min, max]: [Vectors<S>; 2],
    limit_m: f32x16<S>,
) -> LaneSet {
    LaneSet::of(rays_meet_boxes(reciprocal_axis, [min.plus_all(-width_m), max.plus_all(width_m)], limit_m))
}

/// The boxes that reach above each of four planes through the origin, and the distance to each box.
#[inline(always)]
pub(super) fn boxes_within<S: Simd>(sides: &[Vec3; 4], [min, max]: [Vectors<S>; 2]) -> (LaneSet, f32x16<S>) {
    let (simd, mut lanes) = (min.x.simd, LaneSet::ALL);
    for side in sides {
        let side = Vectors::splat(simd, [side.x as f32, side.y as f32, side.z as f32]);
        let heights = min.scaled(side).max(max.scaled(side));
        lanes = lanes.and(LaneSet::of((heights.x + heights.y + heights.z).simd_ge(0.0)));
    }
    (lanes, min.max(-max).max(Vectors::splat(simd, [0.0; 3])).length())
}

#[derive(Default)]
struct BoundsBatch {
    min_m: Lanes3,
    max_m: Lanes3,
    /// From the anchor to the farthest corner.
    reach_m: Lanes,
    bodies: [u32; LANES],
    used: LaneSet,
}

/// The bodies within range during one scan, as boxes in the world's axes about an anchor near the sensor.
#[derive(Default)]
pub struct View {
    anchor_m: Vec3,
    batches: Vec<BoundsBatch>,
    pub(super) max_range_m: f32,
}

impl View {
    /// Covers the rounding of the boxes to f32 at the largest range.
    const MARGIN_M: f64 = 0.01;

    pub fn update(&mut self, scene: &Scene, duration_s: f64, max_range_m: f64) {
        let sensor = scene.sensor_bounds(duration_s);
        self.anchor_m = sensor.centre();
        self.max_range_m = max_range_m as f32;
        self.batches.clear();
        let in_range = sensor.grown(max_range_m + MAX_ORIGIN_M);
        let mut count = 0;
        for (index, body) in scene.bodies.iter().enumerate().take(Scene::MAX_BODIES) {
            let bounds = scene.swept_bounds(body, duration_s).grown(Self::MARGIN_M);
            if body.part.mesh.root.is_none() || !bounds.overlaps(&in_range) {
                continue;
            }
            self.batches.resize_with(count / LANES + 1, BoundsBatch::default);
            let (batch, lane) = (&mut self.batches[count / LANES], count % LANES);
            batch.min_m.set(lane, (bounds.min - self.anchor_m).cast().into());
            batch.max_m.set(lane, (bounds.max - self.anchor_m).cast().into());
            batch.reach_m.0[lane] = bounds.reach_from(self.anchor_m) as f32;
            batch.bodies[lane] = index as u32;
            batch.used = LaneSet::first(lane + 1);
            count += 1;
        }
    }

    /// Calls `visit` with each body that may be within a pyramid, and a range that it is not nearer than.
    #[simd]
    pub(super) fn visit_within<S: Simd>(
        &self,
        simd: S,
        apex_m: Vec3,
        sides: &[Vec3; 4],
        mut visit: impl FnMut(u32, f32),
    ) {
        let apex_m = Vectors::splat(simd, (apex_m - self.anchor_m).cast().into());
        for batch in &self.batches {
            let (lanes, nearest_m) =
                boxes_within(sides, [batch.min_m.load(simd) - apex_m, batch.max_m.load(simd) - apex_m]);
            lanes.and(batch.used).for_each(|lane| visit(batch.bodies[lane], nearest_m[lane]));
        }
    }

    /// Tests 16 bodies at a time against the block's cone, and those that pass against the cones of its groups.
    #[simd]
    pub(super) fn place_candidates<S: Simd>(
        &self,
        simd: S,
        scene: &Scene,
        block: &Block,
        viewpoint: &Viewpoint,
        placements: &mut Vec<Placement>,
    ) {
        let to_world = rows(&viewpoint.to_world);
        let block_axis = reciprocal(Vectors::splat(simd, block.axis).transformed(&to_world));
        let group_axes = reciprocal(block.groups.axes.load(simd).transformed(&to_world));
        let group_radii = block.groups.radii.load(simd) + viewpoint.slack_rad;
        let offset_m = (viewpoint.position_m - self.anchor_m).cast::<f32>();
        let eye_m = Vectors::splat(simd, offset_m.into());
        let limit_m = f32x16::splat(simd, self.max_range_m);

        for batch in &self.batches {
            let far_m = (batch.reach_m.load(simd) + (offset_m.norm() + viewpoint.spread_m)).min(limit_m);
            let width_m = far_m * (block.radius + viewpoint.slack_rad) + viewpoint.spread_m;
            let boxes = [batch.min_m.load(simd) - eye_m, batch.max_m.load(simd) - eye_m];
            for lane in cones_meet_boxes(block_axis, width_m, boxes, limit_m).and(batch.used) {
                let min = Vectors::splat(simd, batch.min_m.get(lane)) - eye_m;
                let max = Vectors::splat(simd, batch.max_m.get(lane)) - eye_m;
                let width_m = group_radii * far_m[lane] + viewpoint.spread_m;
                let groups = cones_meet_boxes(group_axes, width_m, [min, max], limit_m);
                if !groups.and(LaneSet::first(block.groups.count)).is_empty() {
                    placements.push(Placement::new(scene, batch.bodies[lane] as usize, viewpoint));
                }
            }
        }
    }
}
