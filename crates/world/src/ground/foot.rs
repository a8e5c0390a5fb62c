//! What one object says of the ground beneath it.

use super::plane::{Plane, SPRING_TILT};
use crate::{Bounds, Class, Kinematics, Object, Pose, Vec2, Vec3, placed};

/// The cosine of the largest tilt at which an object counts as upright: 25 degrees.
const UPRIGHT: f64 = 0.9;
/// No road is steeper.
const STEEPEST_GRADIENT: f64 = 0.35;
/// How far springs lift or lower a vehicle.
pub const SPRING_TRAVEL_M: f64 = 0.1;
/// Anything else that is this close to the ground rests on it.
const FIT_M: f64 = 0.05;
/// From the middle of a vehicle's contact with the ground to its edges.
const CONTACT_M: f64 = 2.5;
/// No footing is deeper.
const FOOTING_M: f64 = 1.05;
/// The ground is not held to the corners of anything larger.
const LARGEST_PATCH_M: f64 = 60.0;

/// How sure it is that the ground comes up to a foot. No foot should have ground above it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Support {
    /// A vehicle on its wheels, on ground of this gradient.
    Wheels(Vec2),
    /// The base of something that is built or grows on the ground.
    Base,
    /// People and things of no class mostly stand on the ground, but also on each other and on balconies.
    Likely,
    /// It may be at any height.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Foot {
    /// The middle of the underside, or the lowest corner of what is not upright.
    pub point_m: Vec3,
    /// From there to the middles of two neighbouring edges of the underside.
    half_axes_m: [Vec3; 2],
    pub support: Support,
    /// The height of a stationary object, whose lower part may be meant to be in the ground; else 0.
    pub fixed_height_m: f64,
    /// So much of it may be in any ground.
    pub footing_m: f64,
    /// It is large enough to have a basement.
    pub is_structure: bool,
}

impl Foot {
    fn new(bounds: &Bounds, pose: &Pose, support: Support) -> Self {
        let lowest_m = bounds.placed(pose).min.z;
        let is_upright = (pose.rotation * Vec3::z()).z >= UPRIGHT;
        let middle_m = placed(pose, bounds.centre().xy().push(bounds.min.z));
        let half_m = if bounds.size().xy().max() <= LARGEST_PATCH_M { bounds.size() / 2.0 } else { Vec3::zeros() };
        Self {
            point_m: if is_upright { middle_m } else { placed(pose, bounds.centre()).xy().push(lowest_m) },
            half_axes_m: [0, 1].map(|axis| pose.rotation * Vec3::ith(axis, half_m[axis]) * f64::from(is_upright)),
            support: if is_upright || support == Support::Unknown { support } else { Support::Likely },
            fixed_height_m: 0.0,
            footing_m: 0.0,
            is_structure: false,
        }
    }

    pub fn of_static(object: &Object) -> Self {
        use Class::*;
        let support = match object.class {
            Sign | Light | Reflector => Support::Unknown,
            Overhead | Other => Support::Likely,
            _ => Support::Base,
        };
        let fixed_height_m = object.bounds().size().z;
        let is_structure = matches!(object.class, Building | Wall | Overhead | Other) && fixed_height_m >= 3.0;
        let footing_m = FOOTING_M.min(fixed_height_m * if object.class == Kerb { 0.7 } else { 0.2 });
        Self { fixed_height_m, footing_m, is_structure, ..Self::new(&object.local_bounds(), &object.pose, support) }
    }

    /// `path_m_s` is the velocity that its poses show.
    pub fn of_mover(object: &Object, state: &Kinematics, path_m_s: Vec3, is_host: bool) -> Self {
        let has_wheels = match object.class {
            Class::OtherVehicle => false,
            // Many producers leave out the type of their host.
            Class::Other => is_host && object.size_m.x >= 1.0,
            class => class.is_vehicle(),
        };
        let support = match object.class {
            // These lean into a bend, so only their pitch tells of the ground.
            Class::Motorcycle | Class::Bicycle | Class::Scooter => {
                let heading = (state.pose.rotation * Vec3::x()).xy().try_normalize(1e-6).unwrap_or_default();
                Support::Wheels(heading * heading.dot(&gradient(&state.pose, path_m_s)))
            }
            _ if has_wheels => Support::Wheels(gradient(&state.pose, path_m_s)),
            Class::Pedestrian => Support::Likely,
            _ => Support::Unknown,
        };
        Self::new(&Bounds::about(Vec3::zeros(), object.size_m / 2.0), &state.pose, support)
    }

    /// Where a vehicle has been.
    pub fn of_contact(&Plane { point_m, gradient }: &Plane) -> Self {
        let half_axes_m = [Vec3::new(1.0, 0.0, gradient.x) * CONTACT_M, Vec3::new(0.0, 1.0, gradient.y) * CONTACT_M];
        let support = Support::Wheels(gradient);
        Self { point_m, half_axes_m, support, fixed_height_m: 0.0, footing_m: 0.0, is_structure: false }
    }

    /// A level square that only bounds the ground from above.
    pub fn of_patch(point_m: Vec3, half_m: f64) -> Self {
        let half_axes_m = [Vec3::x() * half_m, Vec3::y() * half_m];
        Self { half_axes_m, support: Support::Unknown, ..Self::of_contact(&Plane { point_m, gradient: Vec2::zeros() }) }
    }

    /// Whether it is that of a person or of anything else that moves without wheels.
    pub fn roams(&self) -> bool {
        self.fixed_height_m == 0.0 && self.gradient().is_none()
    }

    /// Whether it is a building's, and `point_m` is above or below it.
    pub fn houses(&self, point_m: Vec3) -> bool {
        let is_within = |axis: &Vec3| (point_m - self.point_m).xy().dot(&axis.xy()).abs() < axis.xy().norm_squared();
        self.is_structure && self.support == Support::Base && self.half_axes_m.iter().all(is_within)
    }

    pub fn gradient(&self) -> Option<Vec2> {
        if let Support::Wheels(gradient) = self.support { Some(gradient) } else { None }
    }

    pub fn rests_at(&self, height_m: f64) -> bool {
        (height_m - self.point_m.z).abs() <= if self.gradient().is_some() { SPRING_TRAVEL_M } else { FIT_M }
    }

    /// Its middle, and then its corners.
    pub fn patch_m(&self) -> [Vec3; 5] {
        let (middle, [ahead, left]) = (self.point_m, self.half_axes_m);
        [middle, middle + ahead + left, middle - ahead + left, middle - ahead - left, middle + ahead - left]
    }
}

/// That of the vehicle's floor. Some producers leave a vehicle level as it climbs, and then its path tells.
fn gradient(pose: &Pose, path_m_s: Vec3) -> Vec2 {
    let up = pose.rotation * Vec3::z();
    let (tilt, speed_m_s) = (-up.xy() / up.z.max(UPRIGHT), path_m_s.xy().norm());
    let (heading, climb) = (path_m_s.xy() / speed_m_s, path_m_s.z / speed_m_s);
    let is_climbing_level =
        tilt.norm() < 1e-6 && speed_m_s > 1.0 && (SPRING_TILT..STEEPEST_GRADIENT).contains(&climb.abs());
    if is_climbing_level { heading * climb } else { tilt }
}
