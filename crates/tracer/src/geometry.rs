//! Positions, rotations and bounds, in f64.

use nalgebra::{Isometry3, Matrix3, UnitQuaternion, Vector2, Vector3};

pub type Vec2 = Vector2<f64>;
pub type Vec3 = Vector3<f64>;
pub type Rotation = UnitQuaternion<f64>;
/// Takes local coordinates to those of the parent frame.
pub type Pose = Isometry3<f64>;

/// A pose from a position and OSI's roll, pitch and yaw.
pub fn pose(position_m: Vec3, [roll_rad, pitch_rad, yaw_rad]: [f64; 3]) -> Pose {
    Pose::from_parts(position_m.into(), Rotation::from_euler_angles(roll_rad, pitch_rad, yaw_rad))
}

/// Where a local point lies in the parent frame.
pub fn placed(pose: &Pose, local_m: Vec3) -> Vec3 {
    pose.rotation * local_m + pose.translation.vector
}

/// A matrix as the rows that the SIMD kernels multiply by.
pub(crate) fn rows(matrix: &Matrix3<f64>) -> [[f32; 3]; 3] {
    matrix.transpose().cast().into()
}

/// Whether a triangle slopes by less than 30 degrees, so that it is a floor or a ceiling and no obstacle.
pub fn is_level([a, b, c]: [Vec3; 3]) -> bool {
    let normal = (b - a).cross(&(c - a));
    normal.z * normal.z > 0.75 * normal.norm_squared()
}

/// A box along the axes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub const EMPTY: Self =
        Self { min: Vec3::new(f64::MAX, f64::MAX, f64::MAX), max: Vec3::new(f64::MIN, f64::MIN, f64::MIN) };

    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.joined(&Self { min: point, max: point }))
    }

    pub fn about(centre: Vec3, half_size: Vec3) -> Self {
        Self { min: centre - half_size, max: centre + half_size }
    }

    pub fn centre(&self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    #[inline(always)]
    pub fn joined(&self, other: &Self) -> Self {
        Self { min: self.min.inf(&other.min), max: self.max.sup(&other.max) }
    }

    #[inline(always)]
    pub fn grown(&self, margin: f64) -> Self {
        Self { min: self.min.add_scalar(-margin), max: self.max.add_scalar(margin) }
    }

    #[inline(always)]
    pub fn overlaps(&self, other: &Self) -> bool {
        // Without branches, since in a tree the answer is close to random.
        (0..3).fold(true, |all, axis| all & (self.min[axis] <= other.max[axis]) & (other.min[axis] <= self.max[axis]))
    }

    /// The bounds of this box once it is moved to `pose`.
    #[inline(always)]
    pub fn placed(&self, pose: &Pose) -> Self {
        let rotation = pose.rotation.to_rotation_matrix().into_inner();
        Self::about(rotation * self.centre() + pose.translation.vector, rotation.abs() * self.size() / 2.0)
    }

    /// Where a ray enters the box, in lengths of its direction: 0 if it starts inside. This is the slab test.
    pub fn entry(&self, origin: Vec3, direction: Vec3) -> Option<f64> {
        let direction = direction.map(|along| if along == 0.0 { f64::MIN_POSITIVE } else { along });
        let [a, b] = [self.min, self.max].map(|corner| (corner - origin).component_div(&direction));
        Some(a.inf(&b).max().max(0.0)).filter(|&entry| entry <= a.sup(&b).min())
    }

    /// The distance from `point` to the farthest corner.
    #[inline(always)]
    pub fn reach_from(&self, point: Vec3) -> f64 {
        (self.min - point).abs().sup(&(self.max - point).abs()).norm()
    }

    /// The distance from `point` to the box; 0 inside it.
    #[inline(always)]
    pub fn distance_to(&self, point: Vec3) -> f64 {
        (self.min - point).sup(&(point - self.max)).sup(&Vec3::zeros()).norm()
    }
}
