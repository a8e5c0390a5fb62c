//! What a ray has hit.

use fearless_simd::{Simd, u32x16};
use osiray_base::material::Material;
use osiray_simd::lanes::{LANES, Lanes};

use crate::{Mesh, Scene, Vec3};

/// A body of the scene and one of the materials of its mesh, in 32 bits. It holds for as long as the scene does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SurfaceId(pub u32);

impl SurfaceId {
    /// Stands for a miss.
    pub const NONE: Self = Self(u32::MAX);

    /// Ids are in order of body.
    #[inline(always)]
    pub fn new(body: usize, material: u16) -> Self {
        Self((body * Mesh::MAX_MATERIALS) as u32 + u32::from(material))
    }

    /// An index into the scene's bodies.
    #[inline(always)]
    pub fn body(self) -> usize {
        self.0 as usize / Mesh::MAX_MATERIALS
    }

    /// The same for 16 ids.
    #[inline(always)]
    pub fn bodies<S: Simd>(ids: u32x16<S>) -> u32x16<S> {
        ids >> Mesh::MAX_MATERIALS.ilog2()
    }

    #[inline(always)]
    pub fn material(self, scene: &Scene) -> &Material {
        &scene.bodies[self.body()].part.mesh.materials[self.0 as usize % Mesh::MAX_MATERIALS]
    }
}

/// The first surface that a ray meets.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hit {
    pub range_m: f32,
    /// The cosine of the angle between the ray and the normal. It is positive.
    pub cos_incidence: f32,
    pub surface: SurfaceId,
    /// Its number in the body's mesh: see [`Mesh::triangle`].
    pub triangle: u32,
}

impl Hit {
    /// An index into the scene's bodies.
    pub fn body(&self) -> usize {
        self.surface.body()
    }

    /// The unit normal in the world's axes at `time_s`, on the side from which the ray came along `direction`.
    pub fn normal(&self, scene: &Scene, time_s: f64, direction: Vec3) -> Vec3 {
        let body = &scene.bodies[self.body()];
        let [a, b, c] = body.part.mesh.triangle(self.triangle).corners.map(|at| at.component_mul(&body.part.scale));
        let normal = scene.body_at(body, time_s).pose.rotation * (b - a).cross(&(c - a)).normalize();
        normal * -normal.dot(&direction).signum()
    }
}

/// The [`Hit`]s of 16 rays. Where the surface is [`SurfaceId::NONE`], the range is the greatest that was searched and
/// the other fields mean nothing.
#[derive(Debug, Clone, Copy, Default)]
pub struct HitPacket {
    pub range_m: Lanes,
    pub cos_incidence: Lanes,
    /// [`SurfaceId`]s.
    pub surface: Lanes<u32>,
    pub triangle: Lanes<u32>,
}

impl HitPacket {
    /// Makes every ray a miss.
    #[inline(always)]
    pub fn clear(&mut self, max_range_m: f32) {
        self.range_m = Lanes([max_range_m; LANES]);
        self.surface = Lanes([SurfaceId::NONE.0; LANES]);
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Option<Hit> {
        let surface = SurfaceId(self.surface.0[lane]);
        (surface != SurfaceId::NONE).then(|| Hit {
            range_m: self.range_m.0[lane],
            cos_incidence: self.cos_incidence.0[lane],
            surface,
            triangle: self.triangle.0[lane],
        })
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, hit: Hit) {
        self.range_m.0[lane] = hit.range_m;
        self.cos_incidence.0[lane] = hit.cos_incidence;
        self.surface.0[lane] = hit.surface.0;
        self.triangle.0[lane] = hit.triangle;
    }
}
