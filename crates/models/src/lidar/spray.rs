//! The spray that tyres throw up from a wet road.
//!
//! It is a plume behind each fast vehicle, which dims what lies behind it and gives clumps of weak echoes. Linnhoff and
//! others describe those in "Simulating road spray effects in automotive lidar sensor models" (2022). The numbers here
//! are estimates.

use fearless_simd::{Simd, f32x16, prelude::*, u32x16};
use osiray_simd::lanes::Vectors;
use osiray_simd::maths::exp;
use osiray_simd::noise::value_noise;
use osiray_simd::random::Random;
use osiray_tracer::{Block, Pose, Rays, Scene, SensorMotion, Transform, Vec3, placed};

use super::echo::{Echo, NO_HIT_M, SubRayReturn};

/// Spray starts at the first speed, and has the strength below at the second.
const SPEEDS_M_S: [f64; 2] = [10.0, 30.0];
/// The plume is as long as the vehicle drives in this time.
const HANG_S: f64 = 0.5;
const EXTINCTION_PER_M: f32 = 0.03;
/// The mean number of echoes along a metre of a beam.
const ECHOES_PER_M: f32 = 0.03;
const REFLECTIVITY: f32 = 0.02;
const CLUMP_M: f32 = 0.7;

/// The upper half of an ellipsoid on the road, in the frame of its centre.
struct Plume {
    to_plume: Transform,
    /// The reciprocals of its half axes.
    per_m: [f32; 3],
    strength: f32,
}

/// The plumes that one block may see.
#[derive(Default)]
pub struct Spray(Vec<Plume>);

impl Spray {
    pub fn gather(&mut self, scene: &Scene, block: &Block, sensor: &SensorMotion, wetness: f64) {
        self.0.clear();
        for vehicle in scene.vehicles.iter().take_while(|_| wetness > 0.0) {
            let (state, size_m) = (scene.track(&vehicle.track).at(sensor.middle_s()), vehicle.size_m);
            let speed_m_s = (state.pose.rotation.inverse() * state.velocity_m_s).x;
            let [least_m_s, usual_m_s] = SPEEDS_M_S;
            let strength = wetness * ((speed_m_s - least_m_s) / (usual_m_s - least_m_s)).min(2.0);
            let half_m = Vec3::new(speed_m_s.min(60.0) * HANG_S / 2.0, size_m.y / 2.0 + 0.5, size_m.z.clamp(0.5, 3.0));
            let pose = state.pose * Pose::from(Vec3::new(-size_m.x / 2.0 - 0.8 * half_m.x, 0.0, -size_m.z / 2.0));
            // A row of balls holds it more tightly than one would.
            let radius_m = libm::hypot(half_m.yz().max(), half_m.x / 4.0);
            let is_reached =
                |along: f64| sensor.may_reach(block, placed(&pose, Vec3::x() * along * half_m.x), radius_m);
            if strength > 0.0 && [-0.75, -0.25, 0.25, 0.75].into_iter().any(is_reached) {
                let per_m = half_m.map(f64::recip).cast().into();
                self.0.push(Plume { to_plume: sensor.to_frame(&pose), per_m, strength: strength as f32 });
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Dims the `returns` of a packet by the spray before `nearest_m`, and adds the spray's own.
    #[inline(always)]
    pub fn add<S: Simd>(
        &self,
        rays: Rays<S>,
        nearest_m: f32x16<S>,
        beam_ids: u32x16<S>,
        random: Random,
        returns: &mut Vec<SubRayReturn>,
    ) {
        let simd = beam_ids.simd;
        let (zero, no_hit_m) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, NO_HIT_M));
        let (mut crossed_m, mut echo_m) = (zero, no_hit_m);
        for (plume, label) in self.0.iter().zip(0..) {
            // In the plume's half axes it is a unit ball.
            let per_m = Vectors::splat(simd, plume.per_m);
            let origin = plume.to_plume.apply(rays.origin_m).scaled(per_m);
            let step = plume.to_plume.turn(rays.direction).scaled(per_m);
            let (squared, along) = (step.dot(step), -origin.dot(step));
            let discriminant = along * along - squared * (origin.dot(origin) - 1.0);
            if !discriminant.simd_gt(0.0).any_true() {
                continue;
            }
            let (middle_m, half_m) = (along / squared, discriminant.max(0.0).sqrt() / squared);
            let from_m = (middle_m - half_m).max(0.0);
            let chord_m = ((middle_m + half_m).min(nearest_m) - from_m).max(0.0);
            if !chord_m.simd_gt(0.0).any_true() {
                continue;
            }
            let [chance, along] = random.branch(label).uniforms(beam_ids);
            let at_m = from_m + chord_m * along;
            let place = (rays.origin_m + rays.direction * at_m) * (zero + 1.0 / CLUMP_M);
            // Log-normal, with a mean of 1.
            let density = exp(value_noise(place, u32x16::splat(simd, random.bits())).x * 1.5 - 1.125);
            let is_echo = chance.simd_lt(-exp(density * chord_m * (-ECHOES_PER_M * plume.strength)) + 1.0);
            echo_m = is_echo.select(at_m, no_hit_m).min(echo_m);
            crossed_m += chord_m * plume.strength;
        }
        if crossed_m.simd_gt(0.0).any_true() {
            let transmission = exp(crossed_m * (-2.0 * EXTINCTION_PER_M));
            for found in returns.iter_mut() {
                found.power = (found.power.load(simd) * transmission).into();
            }
            returns.push(SubRayReturn::unslanted(echo_m, zero + REFLECTIVITY, u32x16::splat(simd, Echo::<S>::CLUTTER)));
        }
    }
}
