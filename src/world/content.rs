//! The world as a producer describes it, before it becomes geometry.

use std::sync::Arc;

use super::{Material, Pose, Vec2, Vec3};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    Car,
    Van,
    Truck,
    /// The towing unit of an articulated lorry.
    Tractor,
    Trailer,
    Semitrailer,
    Bus,
    /// A tram or a train.
    RailVehicle,
    Motorcycle,
    Bicycle,
    Scooter,
    Wheelchair,
    /// A vehicle of any other kind.
    OtherVehicle,
    Pedestrian,
    Animal,
    Tree,
    Vegetation,
    Pole,
    /// A traffic cone.
    Pylon,
    Delineator,
    Barrier,
    Wall,
    Building,
    /// A bridge or a gantry.
    Overhead,
    Kerb,
    SpeedBump,
    Reflector,
    Sign,
    /// One lamp of a traffic light.
    Light,
    /// Paint on the road.
    Marking,
    #[default]
    Other,
}

/// Anything that has a box. All its numbers are finite and its sizes are not negative.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Object {
    pub id: u64,
    pub class: Class,
    /// Of the box's centre.
    pub pose: Pose,
    pub size_m: Vec3,
    /// In the object's frame; empty if the box is all there is.
    pub outline_m: Vec<Vec2>,
    /// What the producer says it is made of.
    pub material: Option<Material>,
    pub model_reference: String,
    /// The map calls it a parking space.
    pub is_parking_space: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Wheel {
    /// From the front, starting at 0.
    pub axle: u32,
    /// From the right, starting at 0.
    pub index: u32,
    /// Of its centre, in the frame of the vehicle's box. The rotation holds steering and spin.
    pub pose: Pose,
    pub radius_m: f64,
    pub width_m: f64,
}

/// An object of one frame that may be elsewhere in the next.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Mover {
    pub object: Object,
    /// In the world's axes; `None` where the producer does not state it.
    pub velocity_m_s: Option<Vec3>,
    pub angular_velocity_rad_s: Option<Vec3>,
    /// From the box's centre to the middle of the rear axle.
    pub rear_axle_m: Option<Vec3>,
    pub wheels: Vec<Wheel>,
}

/// What does not move, each list in order of id.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct StaticContent {
    pub objects: Vec<Arc<Object>>,
}

impl Class {
    pub fn is_vehicle(self) -> bool {
        self <= Self::OtherVehicle
    }
}
