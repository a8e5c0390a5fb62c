//! The bodies that are in range during one scan, and frustum culling among them.
//!
//! They are a flat list, tested 16 at a time. A scan asks it a few dozen times, which would not pay for a tree.

use fearless_simd::{Simd, f32x16, prelude::*};
use fearless_simd_macros::simd;
use osiray_base::MAX_ORIGIN_M;
use osiray_simd::lanes::{LANES, LaneSet, Lanes, Lanes3, Vectors};

use crate::geometry::rows;
use crate::slab::{Boxes, reciprocal};
use crate::{Block, Scene, SensorMotion, Vec3};

/// The bounds of 16 bodies, relative to the anchor.
#[derive(Default)]
struct BoundsBatch {
    min_m: Lanes3,
    max_m: Lanes3,
    /// From the anchor to the farthest corner.
    reach_m: Lanes,
    bodies: [u32; LANES],
    used: LaneSet,
}

impl BoundsBatch {
    #[inline(always)]
    fn boxes<S: Simd>(&self, simd: S) -> Boxes<S> {
        Boxes { min: self.min_m.load(simd), max: self.max_m.load(simd) }
    }
}

/// The bodies within range during one scan, as boxes in the world's axes about an anchor near the sensor.
#[derive(Default)]
pub struct SceneBounds {
    anchor_m: Vec3,
    batches: Vec<BoundsBatch>,
    pub(crate) max_range_m: f32,
}

impl SceneBounds {
    /// Covers the rounding of the boxes to f32. That is 6e-8 of a coordinate, or 0.6 mm at a range of 10 km.
    const MARGIN_M: f64 = 0.01;

    /// Takes in the bodies that come within `max_range_m` of the sensor in the last `duration_s` of the scan.
    pub fn update(&mut self, scene: &Scene, duration_s: f64, max_range_m: f64) {
        let sensor = scene.sensor_bounds(duration_s);
        self.anchor_m = sensor.centre();
        self.max_range_m = max_range_m as f32;
        self.batches.clear();
        let in_range = sensor.grown(max_range_m + MAX_ORIGIN_M);
        let mut count = 0;
        for (index, body) in scene.traced_bodies() {
            let bounds = scene.swept_bounds(body, duration_s).grown(Self::MARGIN_M);
            if !bounds.overlaps(&in_range) {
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
    pub(crate) fn cull_by_pyramid<S: Simd>(
        &self,
        simd: S,
        apex_m: Vec3,
        sides: &[Vec3; 4],
        mut visit: impl FnMut(u32, f32),
    ) {
        let apex_m = Vectors::splat(simd, (apex_m - self.anchor_m).cast().into());
        for batch in &self.batches {
            let boxes = batch.boxes(simd).relative_to(apex_m);
            let nearest_m = boxes.distance_m();
            boxes.pyramid_test(sides).and(batch.used).for_each(|lane| visit(batch.bodies[lane], nearest_m[lane]));
        }
    }

    /// Calls `visit` with each body that a ray of `block` may hit. No ray leaves its frustum by more than `slack_rad`.
    #[simd]
    pub(crate) fn cull_by_block<S: Simd>(
        &self,
        simd: S,
        block: &Block,
        sensor: &SensorMotion,
        slack_rad: f32,
        mut visit: impl FnMut(usize),
    ) {
        let to_world = rows(&sensor.to_world);
        let block_axis = reciprocal(Vectors::splat(simd, block.frustum.axis).transformed(&to_world));
        let group_axes = reciprocal(block.group_frusta.axes.load(simd).transformed(&to_world));
        let group_radii = block.group_frusta.radii.load(simd) + slack_rad;
        let offset_m = (sensor.position_m - self.anchor_m).cast::<f32>();
        let eye_m = Vectors::splat(simd, offset_m.into());
        let limit_m = f32x16::splat(simd, self.max_range_m);

        for batch in &self.batches {
            // Test 16 bodies against the frustum of the block. It is widest at the far side of each.
            let far_m = (batch.reach_m.load(simd) + (offset_m.norm() + sensor.spread_m)).min(limit_m);
            let width_m = far_m * (block.frustum.radius + slack_rad) + sensor.spread_m;
            for lane in batch.boxes(simd).relative_to(eye_m).frustum_test(block_axis, width_m, limit_m).and(batch.used)
            {
                // Test each that passes against the frusta of the block's 16 groups.
                let bounds = Boxes::splat(simd, batch.min_m.get(lane), batch.max_m.get(lane)).relative_to(eye_m);
                let groups = bounds.frustum_test(group_axes, group_radii * far_m[lane] + sensor.spread_m, limit_m);
                if !groups.and(LaneSet::first(block.group_frusta.count)).is_empty() {
                    visit(batch.bodies[lane] as usize);
                }
            }
        }
    }
}
