//! Which of the shapes of its class an object has, and where it is in its stride.

use osiray_simd::random::Random;

use crate::Class;

/// A stride of two steps is drawn in so many poses.
const POSES: u32 = 12;
/// Below the first speed a person stands, and above the second runs.
const SPEEDS_M_S: [f64; 2] = [0.2, 2.5];
/// How long a stride takes in walking and in running.
const STRIDES_NS: [i64; 2] = [1_100_000_000, 720_000_000];

/// How far all who move alike have come in their strides, beyond where each of them started.
#[derive(Debug, Clone, Copy, Default)]
pub struct Gait {
    poses: u32,
    is_standing: bool,
}

impl Gait {
    /// Someone who is at rest but has no stated speed may have been caught in mid-stride.
    pub fn new(speed_m_s: f64, is_stated: bool, time_ns: i64) -> Self {
        let stride_ns = STRIDES_NS[usize::from(speed_m_s > SPEEDS_M_S[1])];
        let poses = time_ns.rem_euclid(stride_ns) * i64::from(POSES) / stride_ns;
        let is_at_rest = speed_m_s < SPEEDS_M_S[0];
        Self { poses: if is_at_rest { 0 } else { poses as u32 }, is_standing: is_at_rest && is_stated }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Variant {
    /// From 0 to 3: a car's body and passengers, a person's build, a tree's crown.
    pub style: usize,
    pose: u32,
    pub is_standing: bool,
}

impl Variant {
    pub const STYLES: usize = 4;

    /// `random` is the object's own.
    pub fn new(class: Class, random: Random, gait: Gait) -> Self {
        let [style, start] = [0, 1].map(|label| random.branch(u64::MAX - label).bits());
        let has_styles = matches!(class, Class::Car | Class::Pedestrian | Class::Tree);
        Self {
            style: if has_styles { style as usize % Self::STYLES } else { 0 },
            pose: if class == Class::Pedestrian { (start % POSES + gait.poses) % POSES } else { 0 },
            is_standing: gait.is_standing,
        }
    }

    pub fn key(self) -> u64 {
        (self.style as u64) << 33 | u64::from(self.is_standing) << 32 | u64::from(self.pose)
    }

    /// 0 with the right foot farthest ahead.
    pub fn phase_rad(self) -> f64 {
        std::f64::consts::TAU * f64::from(self.pose) / f64::from(POSES)
    }
}
