//! The query for incoherent rays, such as reflected ones: one ray at a time, from any origin.
//!
//! A top-level BVH over the bodies leads to their meshes. There the ray meets the same boxes and the same triangle test
//! as a packet does, with its own origin as the eye.

use fearless_simd::{Simd, f32x16, prelude::*};
use fearless_simd_macros::simd;
use osiray_simd::lanes::{LaneSet, Lanes, Vectors};
use osiray_simd::{Level, dispatch};

use crate::instance::Instance;
use crate::mesh::Child;
use crate::slab::{Boxes, reciprocal};
use crate::triangles::{LeafId, LocalRays, RayGroup, Side, Triangles};
use crate::{Bvh, Hit, HitPacket, Mesh, Scene, Vec3};

/// A ray in the world's coordinates.
#[derive(Debug, Clone, Copy)]
pub struct Ray {
    pub origin_m: Vec3,
    /// A unit vector.
    pub direction: Vec3,
    /// Relative to the end of the scan.
    pub time_s: f64,
    /// Only hits between these two count. A ray that leaves a surface needs a minimum above the rounding of its origin.
    pub min_range_m: f32,
    pub max_range_m: f32,
}

/// The top-level BVH of a scene, over the bounds that its bodies sweep in one scan.
pub struct SceneBvh<'a> {
    scene: &'a Scene,
    solid: BodyBvh,
    backdrop: BodyBvh,
}

struct BodyBvh {
    bvh: Bvh,
    /// For each item of the BVH: an index into the scene's bodies.
    bodies: Vec<usize>,
}

impl<'a> SceneBvh<'a> {
    /// Covers the rounding of the eye and the direction to f32, which is a few ten-millionths of a range of up to 10 km.
    const MARGIN_M: f64 = 0.01;

    /// It serves rays in the last `duration_s` of the scan.
    pub fn new(scene: &'a Scene, duration_s: f64) -> Self {
        let [solid, backdrop] = [false, true].map(|is_backdrop| {
            let members = scene.traced_bodies().filter(|(index, _)| scene.is_backdrop(*index) == is_backdrop);
            let swept =
                members.map(|(index, body)| (index, scene.swept_bounds(body, duration_s).grown(Self::MARGIN_M)));
            let (bodies, bounds): (_, Vec<_>) = swept.unzip();
            BodyBvh { bvh: Bvh::new(&bounds, 1), bodies }
        });
        Self { scene, solid, backdrop }
    }
}

/// A node or leaf that is still to be entered.
struct StackEntry {
    child: Child,
    nearest_m: f32,
    /// The error bound of a position within it.
    error_m: f32,
}

/// Casts single rays. It is one thread's working memory.
#[derive(Default)]
pub struct RayTracer {
    stack: Vec<StackEntry>,
    triangles: Triangles,
    /// The ray is in lane 0 of these three.
    local: LocalRays,
    min_range_m: Lanes,
    hits: HitPacket,
}

impl RayTracer {
    /// The first hit of a ray. It is the same at every `level`.
    pub fn cast(&mut self, level: Level, top: &SceneBvh, ray: &Ray) -> Option<Hit> {
        self.hits.clear(ray.max_range_m);
        self.min_range_m.0[0] = ray.min_range_m;
        self.intersect_bodies(level, top.scene, &top.solid, ray);

        // The backdrop hides no object above the ground.
        let is_uncovered = |hit: Hit| {
            let point_m = ray.origin_m + ray.direction * f64::from(hit.range_m);
            hit.body() < top.scene.first_ground && point_m.z >= top.scene.ground_line_m(hit.body(), point_m)
        };
        if !top.backdrop.bodies.is_empty() && !self.hits.get(0).is_some_and(is_uncovered) {
            self.intersect_bodies(level, top.scene, &top.backdrop, ray);
        }
        self.hits.get(0)
    }

    /// The first hit on the interior of one body's mesh, for a ray that has entered that body.
    pub fn cast_inside(&mut self, level: Level, scene: &Scene, body: usize, ray: &Ray) -> Option<Hit> {
        let interior = scene.bodies[body].part.mesh.interior.as_deref()?;
        self.hits.clear(ray.max_range_m);
        self.min_range_m.0[0] = ray.min_range_m;
        let instance = Instance::at_time(scene, body, ray.origin_m, ray.time_s);
        dispatch!(level, simd => self.intersect_mesh(simd, &instance, interior, ray.direction));
        self.hits.get(0).map(|hit| Hit { triangle: hit.triangle + Mesh::FIRST_INNER, ..hit })
    }

    fn intersect_bodies(&mut self, level: Level, scene: &Scene, BodyBvh { bvh, bodies }: &BodyBvh, ray: &Ray) {
        let limit_m = f64::from(self.hits.range_m.0[0]);
        bvh.least(
            |bounds| bounds.entry(ray.origin_m, ray.direction).filter(|&entry_m| entry_m <= limit_m),
            |item| {
                let instance = Instance::at_time(scene, bodies[item], ray.origin_m, ray.time_s);
                let mesh = &scene.bodies[instance.body].part.mesh;
                dispatch!(level, simd => self.intersect_mesh(simd, &instance, mesh, ray.direction));
                self.hits.range_m.0[0].into()
            },
        );
    }

    #[simd]
    fn intersect_mesh<S: Simd>(&mut self, simd: S, instance: &Instance, mesh: &Mesh, direction: Vec3) {
        let Some(root) = mesh.root else { return };
        let direction = Vectors::splat(simd, direction.cast().into()).transformed(&instance.to_local);
        let reciprocal = reciprocal(direction);
        self.local.axis.direction = direction.into();

        let error_m = instance.boxes::<S, false>(Boxes::splat(simd, root.min, root.max), 0.0).error_m[0];
        self.stack.push(StackEntry { child: root.child, nearest_m: 0.0, error_m });
        while let Some(StackEntry { child, nearest_m, error_m }) = self.stack.pop() {
            let limit_m = self.hits.range_m.0[0];
            if nearest_m > limit_m {
                continue;
            }
            if child.is_leaf() {
                let leaf = LeafId::new(instance, mesh, child);
                let ray =
                    RayGroup { local: &self.local, active: LaneSet::first(1), min_range_m: Some(&self.min_range_m) };
                self.triangles.set_up::<S, false>(simd, leaf.leaf, instance, Side::first(mesh.sides), error_m, None);
                self.triangles.intersect::<S, false>(simd, leaf, self.triangles.facing, ray, &mut self.hits);
            } else {
                let node = &mesh.nodes[child.index()];
                let boxes = instance.boxes::<S, false>(node.boxes(simd), 0.0);
                let met = LaneSet::of(boxes.grown.slab_test(reciprocal, f32x16::splat(simd, limit_m))).and(node.used);
                let below = self.stack.len();
                self.stack.extend(met.map(|lane| StackEntry {
                    child: node.children.0[lane],
                    nearest_m: boxes.nearest_m[lane],
                    error_m: boxes.error_m[lane],
                }));
                sort_nearest_last(&mut self.stack[below..]);
            }
        }
    }
}

fn sort_nearest_last(entries: &mut [StackEntry]) {
    entries.sort_by(|a, b| b.nearest_m.total_cmp(&a.nearest_m));
}
