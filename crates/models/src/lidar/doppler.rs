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
