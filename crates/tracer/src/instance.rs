//! One body as some rays see it. Positions are subtracted in f64 here, and all that follows is f32.
//!
//! The *eye* is the point that the rays start at or near. *Local* coordinates are those of the mesh after stretching.

use fearless_simd::{Simd, f32x16};
use osiray_simd::lanes::Vectors;

use crate::geometry::rows;
use crate::motion::SteadyMotion;
use crate::slab::Boxes;
use crate::{Scene, SensorMotion, Vec3};

/// Six times u, the greatest relative error of one rounded f32 operation. `triangles` derives why.
pub(crate) const RELATIVE_ERROR: f32 = 3.0 * f32::EPSILON;

/// Bounds the error of a unit vector, and of a frustum's test against it. A direction is rounded to f32 (1 u), turned
/// by the sensor's motion (4 u) and into local axes (4 u). The frustum's axis takes as much, and its radius 4 u. That is
/// 22 u, or 1.3e-6.
pub(crate) const DIRECTION_ERROR_RAD: f32 = 2e-6;

#[derive(Clone, Copy, Default)]
pub(crate) struct Instance {
    /// An index into the scene's bodies.
    pub body: usize,
    /// Halfway between its nearest and its farthest point, so that the ground comes after what stands on it nearby.
    pub sort_key_m: f32,
    /// No hit on the body is farther than this.
    pub farthest_m: f32,
    /// From the axes of the rays to the local ones.
    pub to_local: [[f32; 3]; 3],
    /// In local coordinates.
    pub eye_m: [f32; 3],
    pub scale: [f32; 3],
    /// `None` if the body rests while the rays are fired.
    pub motion: Option<SteadyMotion>,
    /// A ray's origin and a point of the body part by at most this from where the eye and that point are in the middle
    /// of the block.
    pub spread_m: f32,
}

/// Boxes of an instance's BVH, relative to the eye.
pub(crate) struct NodeBoxes<S: Simd> {
    /// Grown so that neither rounding nor a sub-ray's offset loses a hit.
    pub grown: Boxes<S>,
    /// The error bound of a position within each.
    pub error_m: f32x16<S>,
    /// Every ray meets each between these two ranges, if at all.
    pub nearest_m: f32x16<S>,
    pub farthest_m: f32x16<S>,
}

impl Instance {
    /// For the rays of one block, which are in the sensor's axes.
    pub fn for_block(scene: &Scene, index: usize, sensor: &SensorMotion, max_range_m: f32) -> Self {
        let body = &scene.bodies[index];
        let duration_s = sensor.duration_s();
        let (pose, motion) = SteadyMotion::between(&sensor.body_at_ends(scene, body), duration_s);
        let world_to_local = pose.rotation.to_rotation_matrix().into_inner().transpose();
        let to_local = world_to_local * sensor.to_world;
        let eye_m = world_to_local * (sensor.position_m - pose.translation.vector);
        let bounds = body.part.local_bounds();

        // The spread is made of the ray's own origin, the sensor's way against the body, and the body's swing.
        // Traffic mostly moves alike, so the relative way is much less than either's own.
        let velocity_m_s = |motion: &SteadyMotion| Vec3::from(motion.velocity_m_s.map(f64::from));
        let relative_m_s = to_local * velocity_m_s(&sensor.motion) - velocity_m_s(&motion);
        let displacement_m = (relative_m_s.norm() * duration_s / 2.0) as f32;
        let swing_m =
            if motion.turn_rad > 0.0 { motion.turn_rad * bounds.reach_from(Vec3::zeros()) as f32 } else { 0.0 };
        // The two ways are subtracted in f32, each with the error of a direction.
        let error_m = DIRECTION_ERROR_RAD * (sensor.motion.reach_m + motion.reach_m);
        let spread_m = sensor.largest_origin_m + displacement_m + swing_m + error_m;
        let farthest_m = (bounds.reach_from(eye_m) as f32 + spread_m).min(max_range_m);

        Self {
            body: index,
            sort_key_m: (bounds.distance_to(eye_m) as f32 + farthest_m) / 2.0,
            farthest_m,
            to_local: rows(&to_local),
            eye_m: eye_m.cast().into(),
            scale: body.part.scale.cast().into(),
            motion: (motion != SteadyMotion::default()).then_some(motion),
            spread_m,
        }
    }

    /// Takes rays in local axes to where they are against the body, `delay_s` after the middle of the block. So the mesh
    /// stands still, and each ray is moved back by the body's motion.
    #[inline(always)]
    pub fn undo_motion<S: Simd>(&self, origin_m: &mut Vectors<S>, direction: &mut Vectors<S>, delay_s: f32x16<S>) {
        let Some(motion) = &self.motion else { return };
        let (simd, undo_s) = (delay_s.simd, -delay_s);
        *origin_m = *origin_m + Vectors::splat(simd, motion.velocity_m_s) * undo_s;
        if motion.turn_rad > 0.0 {
            let from_pivot_m = *origin_m + Vectors::splat(simd, self.eye_m);
            *origin_m = *origin_m + from_pivot_m.turn(motion.turn_rate_rad_s, undo_s);
            *direction = *direction + direction.turn(motion.turn_rate_rad_s, undo_s);
        }
    }

    /// Takes normals of the mesh into the axes of the rays, `delay_s` after the middle of the block.
    #[inline(always)]
    pub fn normals<S: Simd>(&self, of_mesh: Vectors<S>, delay_s: f32x16<S>) -> Vectors<S> {
        let ([sx, sy, sz], simd) = (self.scale, delay_s.simd);
        let mut local = of_mesh.scaled(Vectors::splat(simd, [sy * sz, sx * sz, sx * sy]));
        if let Some(motion) = &self.motion {
            local = local + local.turn(motion.turn_rate_rad_s, delay_s);
        }
        let [x, y, z] = self.to_local;
        (Vectors::splat(simd, x) * local.x + Vectors::splat(simd, y) * local.y + Vectors::splat(simd, z) * local.z)
            .normalised()
    }

    /// Stretches boxes of the mesh and takes them relative to the eye. With `SUB_RAYS`, a beam's axis meets each that
    /// one of its sub-rays meets, if those are within `tan_radius` of it.
    #[inline(always)]
    pub fn boxes<S: Simd, const SUB_RAYS: bool>(&self, of_mesh: Boxes<S>, tan_radius: f32) -> NodeBoxes<S> {
        let simd = of_mesh.min.x.simd;
        let eye_m = Vectors::splat(simd, self.eye_m);
        let boxes = of_mesh.scaled(Vectors::splat(simd, self.scale)).relative_to(eye_m);
        let far = boxes.max.max(-boxes.min);
        let error_m = (far.x + far.y + far.z + eye_m.taxicab_length()) * RELATIVE_ERROR;
        // The slab test rounds a coordinate six times (stretch, eye, margin, origin, reciprocal, product), which is one
        // error bound. Two more are a reserve for the widened edges within. Compare Ize, "Robust BVH ray
        // traversal" (2013).
        let mut margin_m = error_m * 3.0;
        // Growing a box moves its corners by the root of 3 times the margin.
        let range_error_m = margin_m * 2.0 + self.spread_m;
        let farthest_m = far.length() + range_error_m;
        if SUB_RAYS {
            margin_m += farthest_m * tan_radius;
        }
        NodeBoxes { grown: boxes.grown(margin_m), error_m, nearest_m: boxes.distance_m() - range_error_m, farthest_m }
    }
}
