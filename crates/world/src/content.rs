//! The world as a producer describes it, before it becomes geometry.

use std::sync::Arc;

use super::{Bounds, Material, Pose, Vec2, Vec3, placed};
use osiray_config::{Hide, TargetType};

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

/// What a road marking draws.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Figure {
    #[default]
    Solid,
    /// With a head for each way that it points.
    Arrow { left: bool, ahead: bool, right: bool },
    /// The stripes of a zebra crossing.
    Crossing,
    /// Text or a symbol, of thin strokes.
    Lettering,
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
    /// If there are any, they hold all of it, and the rest of the box is empty.
    pub sections: Vec<Section>,
    /// What the producer says it is made of.
    pub material: Option<Material>,
    /// How bright its colour makes it in the near infrared, from 0 to 1; `None` if it has no colour.
    pub reflectivity: Option<f32>,
    pub model_reference: String,
    /// In the scenario or the map; empty if it has none.
    pub name: String,
    /// The map calls it a parking space.
    pub is_parking_space: bool,
    /// Of a road marking.
    pub figure: Figure,
}

/// A box around one part of an object.
#[derive(Debug, Clone, PartialEq)]
pub struct Section {
    /// Of its centre, in the object's frame.
    pub pose: Pose,
    pub size_m: Vec3,
    /// Cargo, a door, a mirror, an arm or a crown, as against the main structure.
    pub is_attachment: bool,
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

/// A person's joints, in the frame of the box. Pairs are right, then left, and a limb has as many joints as are known.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Skeleton {
    pub hip_m: Vec3,
    pub neck_m: Vec3,
    /// The base of the skull.
    pub head_m: Vec3,
    /// Shoulder, elbow and wrist.
    pub arms_m: [Vec<Vec3>; 2],
    /// Hip joint, knee and ankle.
    pub legs_m: [Vec<Vec3>; 2],
}

impl Skeleton {
    pub fn joints_m(&self) -> impl Iterator<Item = Vec3> + Clone {
        let limbs_m = self.arms_m.iter().chain(&self.legs_m).flatten().copied();
        [self.hip_m, self.neck_m, self.head_m].into_iter().chain(limbs_m)
    }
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
    pub skeleton: Option<Box<Skeleton>>,
    /// It only shows a driver model where to go.
    pub is_ghost: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BoundaryKind {
    /// Nothing but the edge of a lane.
    Unmarked,
    /// Paint, solid or in dashes.
    Line,
    /// A stud at each point.
    Dots,
    Kerb,
    GuardRail,
    Barrier,
    SoundBarrier,
    /// The wall of a tunnel or a building.
    Structure,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BoundaryPoint {
    pub position_m: Vec3,
    pub width_m: f64,
    pub height_m: f64,
    /// The stretch to the next point is a gap between dashes.
    pub starts_gap: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Boundary {
    pub id: u64,
    pub kind: BoundaryKind,
    pub points: Vec<BoundaryPoint>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LaneKind {
    /// For driving, parking or stopping on.
    Paved,
    Sidewalk,
    /// A border, or a lane of no stated use.
    Margin,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Lane {
    pub id: u64,
    pub kind: LaneKind,
    pub centre_line_m: Vec<Vec3>,
    /// The ids of the boundaries on its left and on its right.
    pub sides: [Vec<u64>; 2],
    /// The ids of the boundaries that are on neither side, as around a junction.
    pub free: Vec<u64>,
}

/// In order of id. Versions of a list share the members that they have in common.
pub type List<T> = Arc<[Arc<T>]>;

/// Whether two lists are equal. Members that they share are not looked into.
pub fn is_same<T: PartialEq>(a: &List<T>, b: &List<T>) -> bool {
    Arc::ptr_eq(a, b) || a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| Arc::ptr_eq(a, b) || a == b)
}

/// What does not move.
#[derive(Debug, Clone, Default)]
pub struct StaticContent {
    pub objects: List<Object>,
    /// One for each plate.
    pub signs: List<Object>,
    /// One for each lamp.
    pub lights: List<Object>,
    pub markings: List<Object>,
    pub boundaries: List<Boundary>,
    pub lanes: List<Lane>,
    /// Names a model of the whole static world.
    pub model_reference: String,
}

/// The members of `upper`, and those of `lower` whose id it does not have.
fn overlaid<T>(upper: &List<T>, lower: &List<T>, id: fn(&T) -> u64) -> List<T> {
    if upper.is_empty() || lower.is_empty() {
        return if lower.is_empty() { upper } else { lower }.clone();
    }
    let is_replaced = |own: u64| own != super::NO_OBJECT && upper.binary_search_by_key(&own, |other| id(other)).is_ok();
    let kept = lower.iter().filter(|member| !is_replaced(id(member)));
    sorted(upper.iter().chain(kept), id)
}

fn sorted<'a, T: 'a>(members: impl Iterator<Item = &'a Arc<T>>, id: fn(&T) -> u64) -> List<T> {
    let mut members = Vec::from_iter(members.cloned());
    members.sort_by_key(|member| id(member));
    members.into()
}

impl StaticContent {
    /// The same with each list in order of id.
    pub fn sorted(&self) -> Self {
        let objects = |list: &List<Object>| sorted(list.iter(), |object| object.id);
        Self {
            objects: objects(&self.objects),
            signs: objects(&self.signs),
            lights: objects(&self.lights),
            markings: objects(&self.markings),
            boundaries: sorted(self.boundaries.iter(), |boundary| boundary.id),
            lanes: sorted(self.lanes.iter(), |lane| lane.id),
            model_reference: self.model_reference.clone(),
        }
    }

    /// This content with that of `map` below it. Where a list of both has an id, this one's members count.
    pub fn over(&self, map: &Self) -> Self {
        let objects = |own, of_map| overlaid(own, of_map, |object: &Object| object.id);
        Self {
            objects: objects(&self.objects, &map.objects),
            signs: objects(&self.signs, &map.signs),
            lights: objects(&self.lights, &map.lights),
            markings: objects(&self.markings, &map.markings),
            boundaries: overlaid(&self.boundaries, &map.boundaries, |boundary| boundary.id),
            lanes: overlaid(&self.lanes, &map.lanes, |lane| lane.id),
            model_reference: if self.model_reference.is_empty() { map } else { self }.model_reference.clone(),
        }
    }
}

impl Object {
    /// The middle of its box's underside.
    pub fn foot_m(&self) -> Vec3 {
        placed(&self.pose, Vec3::z() * -self.size_m.z / 2.0)
    }

    /// In its own frame. An outline may lie far outside the stated box, and it is the outline that is hit.
    pub fn local_bounds(&self) -> Bounds {
        let half_m = self.size_m / 2.0;
        if self.outline_m.len() < 2 {
            return Bounds::about(Vec3::zeros(), half_m);
        }
        Bounds::of(self.outline_m.iter().flat_map(|point| [point.push(-half_m.z), point.push(half_m.z)]))
    }

    /// In the world.
    pub fn bounds(&self) -> Bounds {
        self.local_bounds().placed(&self.pose)
    }

    /// The corners of its outline in the world, at the height of its underside.
    pub fn footprint_m(&self) -> impl Iterator<Item = Vec3> {
        self.outline_m.iter().map(|point| placed(&self.pose, point.push(-self.size_m.z / 2.0)))
    }

    pub fn is_hidden_by(&self, hide: &Hide) -> bool {
        hide.ids.contains(&self.id)
            || hide.classes.contains(&self.class.into())
            || !self.name.is_empty() && hide.names.contains(&self.name)
    }
}

impl Class {
    pub fn is_vehicle(self) -> bool {
        self <= Self::OtherVehicle
    }

    pub fn is_road_user(self) -> bool {
        self <= Self::Animal
    }
}

macro_rules! target_types {
    ($($class:ident),*) => {
        impl From<Class> for TargetType {
            fn from(class: Class) -> Self {
                match class {
                    $(Class::$class => Self::$class,)*
                    Class::Marking => Self::Ground,
                }
            }
        }
    };
}

target_types! {
    Car, Van, Truck, Tractor, Trailer, Semitrailer, Bus, RailVehicle, Motorcycle, Bicycle, Scooter, Wheelchair,
    OtherVehicle, Pedestrian, Animal, Tree, Vegetation, Pole, Pylon, Delineator, Barrier, Wall, Building, Overhead,
    Kerb, SpeedBump, Reflector, Sign, Light, Other
}
