//! The shape that each object is given.

mod prism;

use std::{collections::BTreeMap, sync::Arc};

pub use prism::{encloses, prism};

use super::{Bounds, Class, Material, Mesh, MeshBuilder, Mover, Object, Part, Pose, Sides, Vec2, Vec3};
use crate::config::{ConfigError, WorldConfig};
use crate::notes::Notes;

/// Makes meshes and keeps them for reuse. It is a cache: what it gives never depends on what it holds.
#[derive(Debug, Default)]
pub struct Shapes {
    notes: Notes,
    cubes: Vec<Arc<Mesh>>,
    /// By the bits of the outline.
    prisms: BTreeMap<Vec<[u64; 2]>, Vec<Arc<Mesh>>>,
}

impl Shapes {
    pub fn new(_config: &WorldConfig) -> Result<Self, ConfigError> {
        Ok(Self::default())
    }

    /// The warnings since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.notes.take()
    }

    /// The parts, in global coordinates, of the model that a GroundTruth names as its world; none if it does not load.
    pub fn of_world(&mut self, _model_reference: &str) -> Vec<Part> {
        Vec::new()
    }

    /// The parts of a stationary object, in the object's frame.
    pub fn of_object(&mut self, object: &Object, parts: &mut Vec<Part>) {
        parts.push(self.plain(object, Vec3::zeros()));
    }

    /// The parts of a moving object, in the frame of its box.
    pub fn of_mover(&mut self, mover: &Mover, parts: &mut Vec<Part>) {
        parts.push(self.plain(&mover.object, outline_origin_m(mover)));
    }

    /// Forgets the meshes that nothing else holds.
    pub fn prune(&mut self) {
        self.prisms.retain(|_, meshes| meshes.iter().any(|mesh| Arc::strong_count(mesh) > 1));
    }

    /// The extruded outline, or else the box.
    fn plain(&mut self, object: &Object, outline_origin_m: Vec3) -> Part {
        let material = object.material.clone().unwrap_or_else(|| usual_material(object.class));
        let [first, _, ..] = object.outline_m[..] else {
            let mesh = shared(&mut self.cubes, &material, || {
                let mut cube = MeshBuilder::default();
                cube.cuboid(&Bounds::about(Vec3::zeros(), Vec3::repeat(0.5)), &material);
                cube.build(Sides::Front)
            });
            return Part { mesh, scale: object.size_m, pose: Pose::identity() };
        };
        // An outline may lie far from its object's origin, where f32 is coarse.
        let key = object.outline_m.iter().map(|point| [point.x.to_bits(), point.y.to_bits()]).collect();
        let mesh = shared(self.prisms.entry(key).or_default(), &material, || {
            prism(&object.outline_m.iter().map(|point| point - first).collect::<Vec<Vec2>>(), &material)
        });
        Part { mesh, scale: Vec3::new(1.0, 1.0, object.size_m.z), pose: (outline_origin_m + first.push(0.0)).into() }
    }
}

fn shared(meshes: &mut Vec<Arc<Mesh>>, material: &Material, make: impl FnOnce() -> Mesh) -> Arc<Mesh> {
    meshes.iter().find(|mesh| mesh.materials.first() == Some(material)).cloned().unwrap_or_else(|| {
        let mesh = Arc::new(make());
        meshes.push(mesh.clone());
        mesh
    })
}

/// OSI puts an outline's origin at the box's centre and esmini at the rear axle. The one that fits the box is taken.
fn outline_origin_m(Mover { object, rear_axle_m, .. }: &Mover) -> Vec3 {
    let overhang_m = |origin: Vec2| {
        let beyond = |point: &Vec2| ((point + origin).abs() - object.size_m.xy() / 2.0).max();
        object.outline_m.iter().map(beyond).fold(0.0, f64::max)
    };
    let axle_m = rear_axle_m.map(|axle| axle.xy()).filter(|&axle| overhang_m(axle) + 0.05 < overhang_m(Vec2::zeros()));
    axle_m.unwrap_or_default().push(0.0)
}

fn usual_material(class: Class) -> Material {
    use Class::*;
    match class {
        Car | Van | Truck | Tractor | Trailer | Semitrailer | Bus | RailVehicle | Motorcycle | OtherVehicle => {
            Material::CarPaint
        }
        Bicycle | Scooter | Wheelchair | Pedestrian | Animal => Material::Cloth,
        Tree | Vegetation => Material::Foliage,
        Pole | Barrier => Material::Metal,
        Pylon | Delineator | Light | SpeedBump => Material::Plastic,
        Sign | Reflector => Material::SignSheeting,
        Marking => Material::RoadPaint,
        Wall | Building | Overhead | Kerb | Other => Material::Concrete,
    }
}
