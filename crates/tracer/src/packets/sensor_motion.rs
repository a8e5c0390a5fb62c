//! The sensor during one block, and the rays that it fires as it moves.

use fearless_simd::Simd;
use nalgebra::{Matrix3, Vector3};
use osiray_simd::lanes::{Lanes3, Vectors};

use super::{Block, PacketTree};
use crate::geometry::rows;
use crate::motion::SteadyMotion;
use crate::{Body, Kinematics, Pose, Scene, Vec3};

/// The sensor during one block. Its coordinates in the middle of the block are the *block's coordinates*.
pub struct SensorMotion {
    times_s: [f64; 2],
    /// At the first and the last firing.
    pub ends: [Kinematics; 2],
    /// These two lead from the block's coordinates to the world's.
    pub position_m: Vec3,
    pub to_world: Matrix3<f64>,
    pub(crate) motion: SteadyMotion,
    pub(crate) largest_origin_m: f32,
    /// No ray starts farther than this from the block's origin.
    pub(crate) spread_m: f32,
}

/// Sixteen rays in a block's coordinates.
#[derive(Clone, Copy)]
pub struct Rays<S: Simd> {
    pub origin_m: Vectors<S>,
    pub direction: Vectors<S>,
}

/// A rotation and then a shift.
#[derive(Debug, Clone, Copy, Default)]
pub struct Transform {
    rotation: [[f32; 3]; 3],
    shift_m: [f32; 3],
}

impl Transform {
    #[inline(always)]
    pub fn turn<S: Simd>(&self, directions: Vectors<S>) -> Vectors<S> {
        directions.transformed(&self.rotation)
    }

    #[inline(always)]
    pub fn apply<S: Simd>(&self, points_m: Vectors<S>) -> Vectors<S> {
        self.turn(points_m) + Vectors::splat(points_m.x.simd, self.shift_m)
    }
}

fn at_ends([first_s, last_s]: [f64; 2], at: impl Fn(f64) -> Kinematics) -> [Kinematics; 2] {
    let first = at(first_s);
    [first, if last_s == first_s { first } else { at(last_s) }]
}

impl SensorMotion {
    pub fn new(scene: &Scene, packet_tree: &PacketTree, block: &Block) -> Self {
        let ends = at_ends(block.times_s, |time_s| scene.sensor_at(time_s));
        let (pose, motion) = SteadyMotion::between(&ends, block.times_s[1] - block.times_s[0]);
        Self {
            times_s: block.times_s,
            ends,
            position_m: pose.translation.vector,
            to_world: pose.rotation.to_rotation_matrix().into_inner(),
            motion,
            largest_origin_m: packet_tree.largest_origin_m,
            spread_m: motion.reach_m + packet_tree.largest_origin_m,
        }
    }

    /// For rays in the world's axes that all leave at `time_s`, with origins that count from `position_m`.
    pub fn at_rest(position_m: Vec3, time_s: f64) -> Self {
        Self {
            times_s: [time_s; 2],
            ends: [Kinematics { pose: position_m.into(), ..Kinematics::default() }; 2],
            position_m,
            to_world: Matrix3::identity(),
            motion: SteadyMotion::default(),
            largest_origin_m: 0.0,
            spread_m: 0.0,
        }
    }

    /// From the block's first firing to its last.
    pub fn duration_s(&self) -> f64 {
        self.times_s[1] - self.times_s[0]
    }

    /// The time that the delays of its rays count from.
    pub fn middle_s(&self) -> f64 {
        self.times_s[0].midpoint(self.times_s[1])
    }

    /// A body at the times of [`Self::ends`].
    pub fn body_at_ends(&self, scene: &Scene, body: &Body) -> [Kinematics; 2] {
        at_ends(self.times_s, |time_s| scene.body_at(body, time_s))
    }

    /// Whether all rays start at the block's origin, which halves the work of a triangle test.
    pub(crate) fn has_shared_origin(&self) -> bool {
        self.spread_m == 0.0 && self.motion.turn_rad == 0.0
    }

    /// The rays that a packet fires along `direction`, each from where the sensor is at its own firing time.
    #[inline(always)]
    pub fn rays<S: Simd>(&self, simd: S, packet_tree: &PacketTree, packet: usize, direction: &Lanes3) -> Rays<S> {
        let SteadyMotion { velocity_m_s, turn_rate_rad_s, turn_rad, .. } = self.motion;
        let delay_s = packet_tree.delays_s[packet].load(simd);
        let mut direction = direction.load(simd);
        let mut origin_m = Vectors::splat(simd, velocity_m_s) * delay_s;
        if turn_rad > 0.0 {
            direction = direction + direction.turn(turn_rate_rad_s, delay_s);
        }
        if let Some(offset_m) = packet_tree.origins_m.get(packet) {
            let offset_m = offset_m.load(simd);
            origin_m = origin_m + offset_m + offset_m.turn(turn_rate_rad_s, delay_s);
        }
        Rays { origin_m, direction }
    }

    /// From the block's coordinates to those of a frame that has this pose in the world.
    pub fn to_frame(&self, pose: &Pose) -> Transform {
        let from_world = pose.rotation.to_rotation_matrix().into_inner().transpose();
        Transform {
            rotation: rows(&(from_world * self.to_world)),
            shift_m: (from_world * (self.position_m - pose.translation.vector)).cast().into(),
        }
    }

    /// Whether some ray of its block may pass through a ball in the world.
    pub fn may_reach(&self, block: &Block, centre_m: Vec3, radius_m: f64) -> bool {
        let centre_m = self.to_world.tr_mul(&(centre_m - self.position_m)).cast::<f32>();
        // A ray that passes within r of a point at distance d is within 2 r / d of its direction.
        let (radius_m, distance_m) = (radius_m as f32 + self.spread_m, centre_m.norm());
        let offset_m = (centre_m - Vector3::from(block.frustum.axis) * distance_m).norm();
        distance_m <= radius_m
            || offset_m <= (block.frustum.radius + self.motion.turn_rad) * distance_m + 2.0 * radius_m
    }
}
