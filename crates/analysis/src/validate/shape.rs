//! The shape that osiray gives a labelled box, and where a beam meets it.

use nalgebra::Matrix3;

use super::LabelledBox;
use super::kinds::{Kind, kind_of};
use osiray_simd::Level;
use osiray_tracer::{Ray, RayTracer, SceneBvh};
use osiray_world::{Body, Bounds, Mover, Object, Scene, Shapes, Vec3};

/// One object alone, in the frame of its box.
pub struct Shape {
    scene: Scene,
    pub place: LabelledBox,
}

impl Shape {
    pub fn of(place: &LabelledBox, shapes: &mut Shapes) -> Self {
        let (kind, class) = kind_of(place);
        let object = Object { id: place.id, class, pose: place.pose(), size_m: place.size_m, ..Object::default() };
        let mut parts = Vec::new();
        match kind {
            Kind::Fixture(_) => shapes.of_object(&object, &mut parts),
            Kind::Vehicle(_) | Kind::Mover(_) => shapes.of_mover(&Mover { object, ..Mover::default() }, &mut parts),
        }
        let mut scene = Scene::default();
        scene.bodies.extend(parts.into_iter().map(|part| Body { object_id: place.id, part, track: None }));
        Self { scene, place: place.clone() }
    }

    pub fn caster(&self) -> Caster<'_> {
        let mut caster = Caster {
            bodies: SceneBvh::new(&self.scene, 0.0),
            tracer: RayTracer::default(),
            level: Level::default(),
            drawn_m: self.place.size_m,
            centre_m: Vec3::zeros(),
            to_shape: Matrix3::identity(),
        };
        caster.stretch_to(&self.place);
        caster
    }
}

/// Where a beam meets the outside of a shape.
pub struct Meeting {
    /// How much farther the beam went on.
    pub behind_m: f64,
    pub cos_incidence: f64,
}

/// Moves and stretches the rays and not the shape, so that trying another box builds nothing.
pub struct Caster<'a> {
    bodies: SceneBvh<'a>,
    tracer: RayTracer,
    level: Level,
    drawn_m: Vec3,
    centre_m: Vec3,
    to_shape: Matrix3<f64>,
}

impl Caster<'_> {
    pub fn stretch_to(&mut self, place: &LabelledBox) {
        let unturn = place.pose().rotation.inverse().to_rotation_matrix();
        self.to_shape = Matrix3::from_diagonal(&self.drawn_m.component_div(&place.size_m)) * unturn;
        self.centre_m = place.centre_m;
    }

    /// The beam from `origin_m` through `end_m`, both in the scan's frame.
    pub fn cast(&mut self, origin_m: Vec3, end_m: Vec3) -> Option<Meeting> {
        let way_m = self.to_shape * (end_m - origin_m);
        let ray = Ray {
            origin_m: self.to_shape * (origin_m - self.centre_m),
            direction: way_m.try_normalize(0.0)?,
            time_s: 0.0,
            min_range_m: 0.0,
            max_range_m: 10_000.0,
        };
        let hit = self.tracer.cast(self.level, &self.bodies, &ray)?;
        let behind_m = (1.0 - f64::from(hit.range_m) / way_m.norm()) * (end_m - origin_m).norm();
        Some(Meeting { behind_m, cos_incidence: hit.cos_incidence.into() })
    }
}

/// A box with a margin, which tells quickly whether a beam crosses it.
pub struct Surroundings {
    centre_m: Vec3,
    unturn: Matrix3<f64>,
    bounds: Bounds,
}

impl Surroundings {
    pub fn of(place: &LabelledBox, margin_m: f64) -> Self {
        let unturn = place.pose().rotation.inverse().to_rotation_matrix().into_inner();
        Self {
            centre_m: place.centre_m,
            unturn,
            bounds: Bounds::about(Vec3::zeros(), place.size_m / 2.0).grown(margin_m),
        }
    }

    /// Where a beam enters it, in lengths of `way`.
    pub fn entry(&self, origin_m: Vec3, way: Vec3) -> Option<f64> {
        let from_m = origin_m - self.centre_m;
        // Nearly all beams miss the sphere around it.
        let is_near = from_m.cross(&way).norm_squared() <= self.bounds.max.norm_squared() * way.norm_squared();
        is_near.then(|| self.bounds.entry(self.unturn * from_m, self.unturn * way))?
    }
}
