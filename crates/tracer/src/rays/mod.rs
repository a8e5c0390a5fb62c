//! The query for rays from any origin, such as reflected ones.
//!
//! They are cast in *bundles* of up to 16. The rays of a bundle may differ in every way, but the more alike they are,
//! the more work they share.

mod mesh_walk;
mod scene_bvh;
mod stack;

use fearless_simd::Simd;
use osiray_simd::lanes::{LaneSet, Lanes, Lanes3, Vectors};
use osiray_simd::{Level, dispatch};

pub use scene_bvh::SceneBvh;

use self::mesh_walk::MeshWalk;
use self::stack::{BoxRays, Stack};
use crate::geometry::rows;
use crate::instance::Instance;
use crate::slab::reciprocal;
use crate::{Hit, HitPacket, Mesh, Scene, SensorMotion, SurfaceId, Vec3};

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

/// The same for up to 16 rays, in the coordinates of a block.
#[derive(Debug, Clone, Copy, Default)]
pub struct RayBundle {
    pub origins_m: Lanes3,
    pub directions: Lanes3,
    /// From the middle of the block.
    pub delays_s: Lanes,
    pub min_range_m: Lanes,
    pub max_range_m: Lanes,
    pub active: LaneSet,
}

const CACHED: usize = 64;

/// The bodies that the rays of one block have met lately.
struct Instances(Box<[Instance; CACHED]>);

impl Default for Instances {
    fn default() -> Self {
        Self(Box::new([Instance { body: usize::MAX, ..Instance::default() }; CACHED]))
    }
}

impl Instances {
    #[inline(always)]
    fn get(&mut self, scene: &Scene, sensor: &SensorMotion, body: usize) -> &Instance {
        let instance = &mut self.0[body % CACHED];
        if instance.body != body {
            *instance = Instance::for_block(scene, body, sensor, f32::MAX);
        }
        instance
    }
}

/// Casts rays from any origin. It is one thread's working memory. Hits are the same at every `level`.
#[derive(Default)]
pub struct RayTracer {
    instances: Instances,
    stack: Stack,
    walk: MeshWalk,
}

impl RayTracer {
    /// The first hit of a single ray.
    pub fn cast(&mut self, level: Level, top: &SceneBvh, ray: &Ray) -> Option<Hit> {
        let (mut bundle, mut hits) =
            (RayBundle { active: LaneSet::first(1), ..RayBundle::default() }, HitPacket::default());
        bundle.directions.set(0, ray.direction.cast().into());
        (bundle.min_range_m.0[0], bundle.max_range_m.0[0]) = (ray.min_range_m, ray.max_range_m);
        self.start_block();
        self.cast_bundle(level, top, &SensorMotion::at_rest(ray.origin_m, ray.time_s), &bundle, None, &mut hits);
        hits.get(0)
    }

    /// Must come before the calls below whenever their scene or their `sensor` has changed.
    pub fn start_block(&mut self) {
        self.instances.0.iter_mut().for_each(|instance| instance.body = usize::MAX);
    }

    /// Finds the first hit of each ray. The rays may have `entered` surfaces. If one then meets the interior of that body's
    /// mesh, no other body counts.
    pub fn cast_bundle(
        &mut self,
        level: Level,
        top: &SceneBvh,
        sensor: &SensorMotion,
        bundle: &RayBundle,
        entered: Option<&Lanes<u32>>,
        hits: &mut HitPacket,
    ) {
        hits.clear(0.0);
        // A triangle is tested against all lanes, so those that are not active must reach nothing.
        bundle.active.for_each(|ray| hits.range_m.0[ray] = bundle.max_range_m.0[ray]);
        dispatch!(level, simd => {
            let mut outside = bundle.active;
            if let Some(entered) = entered {
                outside = outside.without(self.intersect_interiors(simd, top.scene, sensor, bundle, entered, hits));
            }
            if !outside.is_empty() {
                self.intersect_scene(simd, top, sensor, bundle, outside, hits);
            }
        });
    }

    /// Gives the rays that end there.
    #[inline(always)]
    fn intersect_interiors<S: Simd>(
        &mut self,
        simd: S,
        scene: &Scene,
        sensor: &SensorMotion,
        bundle: &RayBundle,
        entered: &Lanes<u32>,
        hits: &mut HitPacket,
    ) -> LaneSet {
        let (surfaces, mut ended) = (entered.load(simd), LaneSet::default());
        for (body, lanes) in bundle.active.distinct(SurfaceId::bodies(surfaces)) {
            let Some(interior) = &scene.bodies[body as usize].part.mesh.interior else { continue };
            let (rays, mut found) = (LaneSet::of(lanes).and(bundle.active), *hits);
            self.walk.intersect(
                simd,
                self.instances.get(scene, sensor, body as usize),
                interior,
                bundle,
                rays,
                &mut found,
            );
            for (ray, hit) in rays.filter_map(|ray| Some((ray, found.get(ray)?))) {
                hits.set(ray, Hit { triangle: hit.triangle + Mesh::FIRST_INNER, ..hit });
                ended = ended.or(LaneSet::one(ray));
            }
        }
        ended
    }

    #[inline(always)]
    fn intersect_scene<S: Simd>(
        &mut self,
        simd: S,
        top: &SceneBvh,
        sensor: &SensorMotion,
        bundle: &RayBundle,
        active: LaneSet,
        hits: &mut HitPacket,
    ) {
        let (scene, to_world) = (top.scene, rows(&sensor.to_world));
        let eye_m = Vectors::splat(simd, (sensor.position_m - top.anchor_m).cast().into());
        let origins_m = Lanes3::from(bundle.origins_m.load(simd).transformed(&to_world) + eye_m);
        let directions = bundle.directions.load(simd).transformed(&to_world);
        let reciprocals = Lanes3::from(reciprocal(directions));
        let in_world = BoxRays { origins_m: &origins_m, reciprocals: &reciprocals };

        let (mut found, mut solid) = (*hits, HitPacket::default());
        for root in [top.solid, top.backdrop] {
            solid = found;
            let Some(root) = root else { continue };
            self.stack.push_root(root, active, 0.0);
            while let Some((body, rays)) = top.next_body(simd, &mut self.stack, in_world, &found.range_m) {
                let (instance, mesh) = (self.instances.get(scene, sensor, body), &scene.bodies[body].part.mesh);
                self.walk.intersect(simd, instance, mesh, bundle, rays, &mut found);
            }
        }

        // The backdrop hides no object above the ground.
        for (ray, hit) in active.filter_map(|ray| Some((ray, found.get(ray)?))) {
            let is_uncovered = |behind: &Hit| {
                let [origin_m, direction] =
                    [origins_m.get(ray), directions.get(ray)].map(|it| Vec3::from(it.map(f64::from)));
                let point_m = top.anchor_m + origin_m + direction * f64::from(behind.range_m);
                behind.body() < scene.first_ground && point_m.z >= scene.ground_line_m(behind.body(), point_m)
            };
            let uncovered = solid.get(ray).filter(|behind| scene.is_backdrop(hit.body()) && is_uncovered(behind));
            hits.set(ray, uncovered.unwrap_or(hit));
        }
    }

    /// The unit normals of some hits in the block's axes, on either side. They are `delays_s` after its middle.
    #[inline(always)]
    pub fn normals<S: Simd>(
        &mut self,
        simd: S,
        (scene, sensor): (&Scene, &SensorMotion),
        hits: &HitPacket,
        rays: LaneSet,
        delays_s: &Lanes,
    ) -> Vectors<S> {
        let mut normals = Vectors::splat(simd, [0.0; 3]);
        for (body, lanes) in rays.distinct(SurfaceId::bodies(hits.surface.load(simd))) {
            let (mesh, mut of_mesh) = (&scene.bodies[body as usize].part.mesh, Lanes3::default());
            LaneSet::of(lanes).and(rays).for_each(|ray| of_mesh.set(ray, mesh.normal(hits.triangle.0[ray])));
            let found =
                self.instances.get(scene, sensor, body as usize).normals(of_mesh.load(simd), delays_s.load(simd));
            normals = Vectors::select(lanes, found, normals);
        }
        normals
    }
}
