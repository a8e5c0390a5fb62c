//! The shape that each object is given.

mod assets;
mod axles;
mod cache;
mod prism;
mod procedural;
mod sizes;

use std::slice::from_ref;

use assets::Assets;
pub use assets::Bundle;
pub use assets::asset_files;
use axles::Axles;
pub(super) use cache::MeshCache;
pub use prism::prism;
use procedural::{ProceduralShape, Variant};

use super::{Bounds, Class, Material, MeshBuilder, Mover, Object, Paint, Part, Pose, Section, Sides, Vec2, Vec3};
use osiray_base::warnings::Warnings;
use osiray_config::{ConfigError, PaintConfig, ShapeMode, WorldConfig};
use osiray_simd::random::Random;

pub use procedural::Gait;

/// The relief of a generated shape is no deeper than this share of its smallest size.
const RELIEF_SHARE: f64 = 0.25;

/// Makes meshes and keeps them for reuse. It is a cache: what it gives never depends on what it holds.
#[derive(Debug, Default)]
pub struct Shapes {
    mode: ShapeMode,
    seed: u64,
    paint: PaintConfig,
    warnings: Warnings,
    assets: Assets,
    procedural_shapes: MeshCache,
    /// By the bits of the outline; a box has none.
    prisms: MeshCache,
    /// Pieces of the static world, by their triangles.
    pub(super) chunks: MeshCache,
}

impl Shapes {
    pub fn new(config: &WorldConfig) -> Result<Self, ConfigError> {
        let assets = Assets::new(&config.assets)?;
        Ok(Self { mode: config.shapes, seed: config.seed, paint: config.paint.clone(), assets, ..Self::default() })
    }

    /// The warnings since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.warnings.take()
    }

    /// The parts, in global coordinates, of the model that a GroundTruth names as its world; none if it does not load.
    pub fn of_world(&mut self, model_reference: &str) -> Vec<Part> {
        self.assets.world(model_reference, &mut self.warnings)
    }

    /// The parts of a stationary object, in the object's frame.
    pub fn of_object(&mut self, object: &Object, parts: &mut Vec<Part>) {
        self.add(object, None, Gait::default(), parts);
    }

    /// The parts of a moving object, in the frame of its box.
    pub fn of_mover(&mut self, mover: &Mover, parts: &mut Vec<Part>) {
        self.of_mover_in_motion(mover, Gait::default(), parts);
    }

    /// The same for one that may be walking.
    pub fn of_mover_in_motion(&mut self, mover: &Mover, gait: Gait, parts: &mut Vec<Part>) {
        self.add(&mover.object, Some(mover), gait, parts);
    }

    /// Whether the user wants the object's asset to be seen from within.
    pub fn is_two_sided(&mut self, object: &Object) -> bool {
        self.assets.is_two_sided(&object.model_reference, &mut self.warnings)
    }

    /// Forgets the meshes that nothing else holds, once there are many.
    pub fn prune(&mut self) {
        self.procedural_shapes.prune();
        self.prisms.prune();
        self.chunks.prune();
    }

    fn add(&mut self, object: &Object, mover: Option<&Mover>, gait: Gait, parts: &mut Vec<Part>) {
        let (material, first) = (object.material.clone().unwrap_or_else(|| usual_material(object.class)), parts.len());
        match self.assets.object(object, &material, &mut self.warnings) {
            Some(asset) => asset.fit(object, mover.map_or(&[], |mover| &mover.wheels), parts, &mut self.warnings),
            None => {
                let variant = Variant::new(object.class, Random::of_object(self.seed, object.id), gait);
                self.add_generated(object, mover, variant, material.clone(), parts);
                if self.mode == ShapeMode::Class {
                    for part in &mut parts[first..] {
                        part.most_relief_m = (RELIEF_SHARE * part.local_bounds().size().min()) as f32;
                    }
                }
            }
        }
        if let Some(reflectivity) = self.stated_reflectivity(object) {
            parts[first..]
                .iter_mut()
                .for_each(|part| part.paint = Some(Paint { material: material.name(), reflectivity }));
        }
    }

    /// From the settings, or else from its colour.
    fn stated_reflectivity(&self, object: &Object) -> Option<f32> {
        let PaintConfig { ids, models, classes } = &self.paint;
        let of_model =
            || assets::by_reference(models, &object.model_reference).filter(|_| !object.model_reference.is_empty());
        let set = ids.get(&object.id).or_else(of_model).or_else(|| classes.get(&object.class.into()));
        set.map(|&reflectivity| reflectivity as f32).or(object.reflectivity)
    }

    fn add_generated(
        &mut self,
        object: &Object,
        mover: Option<&Mover>,
        variant: Variant,
        material: Material,
        parts: &mut Vec<Part>,
    ) {
        let structures = Vec::from_iter(object.sections.iter().filter(|section| !section.is_attachment));
        // Some producers list only the mirrors or the load.
        if structures.is_empty() {
            let (whole, pose) = sizes::completed(object, mover.is_some(), &mut self.warnings);
            let part = self.generated(&whole, mover, variant, &material);
            parts.push(Part { pose: pose * part.pose, ..part });
        }
        let lowest = structures.iter().min_by(|a, b| a.pose.translation.z.total_cmp(&b.pose.translation.z));
        for section @ Section { pose, size_m, .. } in &object.sections {
            let is_main = lowest.is_some_and(|&lowest| std::ptr::eq(lowest, section));
            let (class, material) = match object.class {
                Class::Tree if is_main && object.sections.len() > 1 => (Class::Pole, &Material::Wood),
                Class::Tree | Class::Vegetation if !is_main => (Class::Vegetation, &material),
                class if is_main && structures.len() == 1 => (class, &material),
                _ => (Class::Other, &material),
            };
            let part = self.generated(&Object { class, size_m: *size_m, ..Object::default() }, None, variant, material);
            parts.push(Part { pose: pose * part.pose, ..part });
        }
    }

    fn generated(&mut self, object: &Object, mover: Option<&Mover>, variant: Variant, material: &Material) -> Part {
        if let Some(skeleton) =
            mover.and_then(|mover| mover.skeleton.as_deref()).filter(|_| self.mode == ShapeMode::Class)
        {
            // A pose hardly ever comes again, so it is not worth keeping.
            return Part::new(procedural::posed(skeleton, variant).into(), Pose::identity());
        }
        match ProceduralShape::of(object.class).filter(|_| self.mode == ShapeMode::Class && !keeps_outline(object)) {
            Some(procedural) => match sizes::lying(object) {
                Some((upright, pose)) => {
                    Part { pose, ..self.procedural(procedural, &upright, None, variant, material) }
                }
                None => self.procedural(procedural, object, mover, variant, material),
            },
            None => self.plain(object, mover.map_or(Vec3::zeros(), outline_origin_m), material),
        }
    }

    fn procedural(
        &mut self,
        procedural: ProceduralShape,
        object: &Object,
        mover: Option<&Mover>,
        variant: Variant,
        material: &Material,
    ) -> Part {
        let drawn_m = procedural.drawn_size_m(object.size_m);
        let axles = Axles::new(object.class, drawn_m, mover, &mut self.warnings);
        // A drawn size has so few digits that its top 18 bits hold it.
        let kind = drawn_m.iter().fold(object.class as u64, |word, length_m| word << 18 | length_m.to_bits() >> 46);
        let key = [kind, variant.key()].into_iter().chain(axles.words().iter().copied());
        let mesh =
            self.procedural_shapes.get(key, from_ref(material), || procedural.mesh(drawn_m, &axles, variant, material));
        Part { scale: object.size_m.component_div(&drawn_m), ..Part::new(mesh, Pose::identity()) }
    }

    /// The extruded outline, or else the box.
    fn plain(&mut self, object: &Object, outline_origin_m: Vec3, material: &Material) -> Part {
        let [first, _, ..] = object.outline_m[..] else {
            let mesh = self.prisms.get([].into_iter(), from_ref(material), || {
                let mut cube = MeshBuilder::default();
                cube.cuboid(&Bounds::about(Vec3::zeros(), Vec3::repeat(0.5)), material);
                cube.build(Sides::Front)
            });
            return Part { scale: object.size_m, ..Part::new(mesh, Pose::identity()) };
        };
        // An outline may lie far from its object's origin, where f32 is coarse.
        let outline_m = object.outline_m.iter().map(|point| point - first);
        let key = outline_m.clone().flat_map(|point| [point.x.to_bits(), point.y.to_bits()]);
        let mesh = self.prisms.get(key, from_ref(material), || prism(&outline_m.collect::<Vec<Vec2>>(), material));
        Part {
            scale: Vec3::new(1.0, 1.0, object.size_m.z),
            ..Part::new(mesh, (outline_origin_m + first.push(0.0)).into())
        }
    }
}

/// An outline says more than a box does about a building or a hedge, but extruding it would make a block of a car.
fn keeps_outline(object: &Object) -> bool {
    object.outline_m.len() >= 2 && !(object.class.is_road_user() && object.size_m.xy().min() > 0.0)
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
