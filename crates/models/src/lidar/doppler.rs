//! How fast what a beam hits comes nearer.

use fearless_simd::{Simd, f32x16};
use osiray_simd::lanes::Vectors;
use osiray_tracer::{Kinematics, SensorMotion, Vec3};

/// The velocity of the sensor against one body during one block, in the block's axes.
#[derive(Debug, Clone, Copy)]
pub struct RelativeVelocity {
    velocity_m_s: [f32; 3],
    change_m_s2: [f32; 3],
}

impl RelativeVelocity {
    /// `body` is at the block's first and last firing. All points of a rigid body that lie on one line have the same
    /// velocity along it, so the body's is taken at the sensor and no range is needed.
    #[inline(never)]
    pub fn new(sensor: &SensorMotion, body: &[Kinematics; 2]) -> Self {
        let at = |end: usize| sensor.ends[end].velocity_m_s - body[end].velocity_at(sensor.ends[end].position_m());
        let [first, last] = [0, 1].map(|end| sensor.to_world.tr_mul(&at(end)));
        let change = if sensor.duration_s() > 0.0 { (last - first) / sensor.duration_s() } else { Vec3::zeros() };
        Self { velocity_m_s: first.lerp(&last, 0.5).cast().into(), change_m_s2: change.cast().into() }
    }

    /// Its part along each ray, which is fired `delay_s` after the middle of the block.
    #[inline(always)]
    pub fn along<S: Simd>(&self, direction: Vectors<S>, delay_s: f32x16<S>) -> f32x16<S> {
        let simd = delay_s.simd;
        (Vectors::splat(simd, self.velocity_m_s) + Vectors::splat(simd, self.change_m_s2) * delay_s).dot(direction)
    }
}

/// The velocities of a rigid body's points in the middle of one block, in the block's coordinates.
#[derive(Debug, Clone, Copy)]
pub struct VelocityField {
    at_origin_m_s: [f32; 3],
    angular_rad_s: [f32; 3],
}

impl VelocityField {
    pub fn new(sensor: &SensorMotion, body: &Kinematics) -> Self {
        let [at_origin_m_s, angular_rad_s] = [body.velocity_at(sensor.position_m), body.angular_velocity_rad_s]
            .map(|rate| sensor.to_world.tr_mul(&rate).cast().into());
        Self { at_origin_m_s, angular_rad_s }
    }

    #[inline(always)]
    pub fn at<S: Simd>(&self, points_m: Vectors<S>) -> Vectors<S> {
        let simd = points_m.x.simd;
        Vectors::splat(simd, self.at_origin_m_s) + Vectors::splat(simd, self.angular_rad_s).cross(points_m)
    }
}
