//! The sensor and each body as one block sees them. Positions are subtracted in f64 here; all that follows is f32.

use fearless_simd::{Simd, f32x16};
use nalgebra::Matrix3;

use crate::Block;
use crate::{Body, Kinematics, Pose, Rotation, Scene, Vec3};
use osiray_simd::lanes::Vectors;

/// Covers the rounding of directions and of their cones.
const ROUNDING_RAD: f32 = 2e-6;

/// Steady motion through a block, in the mover's own axes.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Drift {
    pub velocity_m_s: [f32; 3],
    pub turn_rate_rad_s: [f32; 3],
    /// How far it gets from the middle of the block.
    pub reach_m: f32,
    pub turn_rad: f32,
}

/// The pose in the middle of a block, and the drift that joins the poses at its ends.
fn middle_and_drift([from, to]: &[Kinematics; 2], duration_s: f64) -> (Pose, Drift) {
    if from.pose == to.pose {
        return (from.pose, Drift::default());
    }
    let mut turn = (from.pose.rotation.inverse() * to.pose.rotation).into_inner();
    turn *= turn.w.signum();
    let rotation = from.pose.rotation * Rotation::new_normalize(turn + Rotation::identity().into_inner());
    let shift_m = rotation.inverse() * (to.position_m() - from.position_m());
    // The angle is small, so two terms of the arcsine are enough. An exact zero lets the tracer skip the turn.
    let turn_rad = match from.pose.rotation == to.pose.rotation {
        true => Vec3::zeros(),
        false => turn.imag() * (2.0 + turn.imag().norm_squared() / 3.0),
    };
    let drift = Drift {
        velocity_m_s: (shift_m / duration_s).cast().into(),
        turn_rate_rad_s: (turn_rad / duration_s).cast().into(),
        reach_m: (shift_m.norm() / 2.0) as f32,
        turn_rad: (turn_rad.norm() / 2.0) as f32,
    };
    (Pose::from_parts(from.position_m().lerp(&to.position_m(), 0.5).into(), rotation), drift)
}

fn at_both_ends([first_s, last_s]: [f64; 2], at: impl Fn(f64) -> Kinematics) -> [Kinematics; 2] {
    let first = at(first_s);
    [first, if last_s == first_s { first } else { at(last_s) }]
}

pub(super) fn rows(matrix: &Matrix3<f64>) -> [[f32; 3]; 3] {
    matrix.transpose().cast().into()
}

/// The velocity of the sensor against a body during one block, in the block's frame.
#[derive(Debug, Clone, Copy, Default)]
pub struct Closing {
    velocity_m_s: [f32; 3],
    change_m_s2: [f32; 3],
}

impl Closing {
    /// All points of a rigid body that lie on one line have the same velocity along it, so no range is needed.
    fn new(sensor: &[Kinematics; 2], body: &[Kinematics; 2], to_world: &Matrix3<f64>, duration_s: f64) -> Self {
        let at = |end: usize| sensor[end].velocity_m_s - body[end].velocity_at(sensor[end].position_m());
        let [first, last] = [0, 1].map(|end| to_world.tr_mul(&at(end)));
        let change = if duration_s > 0.0 { (last - first) / duration_s } else { Vec3::zeros() };
        Self { velocity_m_s: first.lerp(&last, 0.5).cast().into(), change_m_s2: change.cast().into() }
    }

    /// How fast the surface that each ray hits comes nearer.
    #[inline(always)]
    pub fn along<S: Simd>(&self, direction: Vectors<S>, delay_s: f32x16<S>) -> f32x16<S> {
        let simd = delay_s.simd;
        (Vectors::splat(simd, self.velocity_m_s) + Vectors::splat(simd, self.change_m_s2) * delay_s).dot(direction)
    }
}

/// The sensor during one block. Its pose in the middle of the block is the block's frame.
#[derive(Default)]
pub(super) struct Viewpoint {
    times_s: [f64; 2],
    ends: [Kinematics; 2],
    pub position_m: Vec3,
    pub to_world: Matrix3<f64>,
    pub drift: Drift,
    pub closing_on_still_air: Closing,
    /// No ray starts farther than this from the frame's origin.
    pub spread_m: f32,
    largest_origin_m: f32,
    /// No ray leaves its cone by more than this.
    pub slack_rad: f32,
    pub max_range_m: f32,
}

impl Viewpoint {
    pub fn new(scene: &Scene, block: &Block, largest_origin_m: f32, slack_rad: f32, max_range_m: f32) -> Self {
        let ends = at_both_ends(block.times_s, |time_s| scene.sensor_at(time_s));
        let duration_s = block.times_s[1] - block.times_s[0];
        let (pose, drift) = middle_and_drift(&ends, duration_s);
        let to_world = pose.rotation.to_rotation_matrix().into_inner();
        Self {
            times_s: block.times_s,
            ends,
            position_m: pose.translation.vector,
            to_world,
            closing_on_still_air: Closing::new(&ends, &Default::default(), &to_world, duration_s),
            drift,
            spread_m: drift.reach_m + largest_origin_m,
            largest_origin_m,
            slack_rad: slack_rad + drift.turn_rad + ROUNDING_RAD,
            max_range_m,
        }
    }

    /// Whether all rays share one origin, which halves the work of a triangle test.
    pub fn is_one_point(&self) -> bool {
        self.spread_m == 0.0 && self.drift.turn_rad == 0.0
    }
}

/// One body during one block. Its "local" frame is the mesh's, after stretching, in the middle of the block.
pub struct Placement {
    /// An index into the scene's bodies.
    pub body: usize,
    pub closing: Closing,
    /// Halfway between its nearest and its farthest point, so that the ground comes after what stands on it nearby.
    pub(super) remoteness_m: f32,
    /// No hit on the body is farther than this.
    pub(super) farthest_m: f32,
    /// From the block's axes to the local ones.
    pub(super) to_local: [[f32; 3]; 3],
    /// The origin of the block's frame.
    pub(super) eye_m: [f32; 3],
    pub(super) scale: [f32; 3],
    pub(super) drift: Option<Drift>,
    pub(super) sensor_is_one_point: bool,
    /// No ray's origin and no point of the body part by more than this from where they are in the middle of the block.
    pub(super) spread_m: f32,
    pub(super) slack_rad: f32,
}

impl Placement {
    pub(super) fn new(scene: &Scene, index: usize, viewpoint: &Viewpoint) -> Self {
        let body: &Body = &scene.bodies[index];
        let duration_s = viewpoint.times_s[1] - viewpoint.times_s[0];
        let ends = at_both_ends(viewpoint.times_s, |time_s| scene.body_at(body, time_s));
        let (pose, drift) = middle_and_drift(&ends, duration_s);
        let world_to_local = pose.rotation.to_rotation_matrix().into_inner().transpose();
        let eye_m = world_to_local * (viewpoint.position_m - pose.translation.vector);
        let bounds = body.part.local_bounds();
        let swing_m = if drift.turn_rad > 0.0 { drift.turn_rad * bounds.reach_from(Vec3::zeros()) as f32 } else { 0.0 };
        // Only the motion of one against the other counts, and traffic mostly moves alike.
        let to_local = world_to_local * viewpoint.to_world;
        let [of_sensor_m_s, of_body_m_s] =
            [viewpoint.drift, drift].map(|drift| Vec3::from(drift.velocity_m_s.map(f64::from)));
        let parting_m = ((to_local * of_sensor_m_s - of_body_m_s).norm() * duration_s / 2.0) as f32;
        let spread_m =
            viewpoint.largest_origin_m + parting_m + swing_m + ROUNDING_RAD * (viewpoint.drift.reach_m + drift.reach_m);
        let farthest_m = (bounds.reach_from(eye_m) as f32 + spread_m).min(viewpoint.max_range_m);

        Self {
            body: index,
            closing: Closing::new(&viewpoint.ends, &ends, &viewpoint.to_world, duration_s),
            remoteness_m: (bounds.distance_to(eye_m) as f32 + farthest_m) / 2.0,
            farthest_m,
            to_local: rows(&to_local),
            eye_m: eye_m.cast().into(),
            scale: body.part.scale.cast().into(),
            drift: (drift != Drift::default()).then_some(drift),
            sensor_is_one_point: viewpoint.is_one_point(),
            spread_m,
            slack_rad: viewpoint.slack_rad,
        }
    }
}
