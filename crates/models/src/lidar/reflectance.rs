//! How much of a beam each material sends back, by incidence.

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*, u32x16};

use osiray_config::Reflectance;
use osiray_simd::lanes::LaneSet;
use osiray_tracer::{HitPacket, Scene, SensorMotion, SurfaceId};
use osiray_world::Material;

use super::measured::MeasuredTables;
use super::surfaces::SurfaceStore;

/// A retroreflector is at its full strength up to 45 degrees from its normal, and has none from 75.
const RETRO_COSINES: [f32; 2] = [0.258_819, std::f32::consts::FRAC_1_SQRT_2];

/// A material's reflectivity at incidence θ is `diffuse cos θ + rough + specular cos¹¹ θ`, plus `retro` where it works.
/// The specular lobe is that of Phong, "Illumination for computer generated pictures" (1975).
#[derive(Debug, Clone, Copy, Default)]
pub struct Lobes<T> {
    diffuse: T,
    rough: T,
    retro: T,
    specular: T,
}

impl Lobes<f32> {
    pub fn new(&Reflectance { diffuse, rough, retro, specular, .. }: &Reflectance, brightness: f64) -> Self {
        let [diffuse, rough, retro, specular] =
            [diffuse, rough, retro, specular].map(|part| (part * brightness) as f32);
        Self { diffuse, rough, retro, specular }
    }
}

/// The lobes of the surfaces last met in each lane. Neighbouring rays mostly meet the same again.
pub struct ReflectanceCache<S: Simd> {
    surfaces: u32x16<S>,
    lobes: Lobes<f32x16<S>>,
    /// Some lane has a retroreflective or a specular part.
    has_lobes: bool,
}

impl<S: Simd> ReflectanceCache<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = f32x16::splat(simd, 0.0);
        let lobes = Lobes { diffuse: zero, rough: zero, retro: zero, specular: zero };
        Self { surfaces: u32x16::splat(simd, SurfaceId::NONE.0), lobes, has_lobes: false }
    }

    #[inline(always)]
    pub fn simd(&self) -> S {
        self.surfaces.simd
    }

    #[inline(always)]
    fn replace(&mut self, lanes: mask32x16<S>, lobes: &Lobes<f32>, rough: f32x16<S>) {
        let (simd, old) = (self.simd(), self.lobes);
        self.lobes = Lobes {
            diffuse: lanes.select(f32x16::splat(simd, lobes.diffuse), old.diffuse),
            rough: lanes.select(rough, old.rough),
            retro: lanes.select(f32x16::splat(simd, lobes.retro), old.retro),
            specular: lanes.select(f32x16::splat(simd, lobes.specular), old.specular),
        };
    }

    #[inline(always)]
    fn reflectivity(&self, cos: f32x16<S>) -> f32x16<S> {
        let plain = self.lobes.diffuse * cos + self.lobes.rough;
        if !self.has_lobes {
            return plain;
        }
        let ([none, full], square) = (RETRO_COSINES, cos * cos);
        let fourth = square * square;
        plain
            + self.lobes.retro * ((cos - none) * (1.0 / (full - none))).max(0.0).min(1.0)
            + self.lobes.specular * (fourth * fourth) * (square * cos)
    }
}

/// Gives each surface's reflectivity: that of the white, diffuse target facing the sensor that would look as bright.
pub struct ReflectanceModel {
    pub surfaces: SurfaceStore,
    pub measured: MeasuredTables,
}

impl ReflectanceModel {
    /// Meaningless in lanes that hit nothing.
    #[inline(always)]
    pub fn reflectivity<S: Simd>(
        &mut self,
        cache: &mut ReflectanceCache<S>,
        scene: &Scene,
        sensor: &SensorMotion,
        hits: &HitPacket,
    ) -> f32x16<S> {
        let simd = cache.surfaces.simd;
        let (surfaces, cos_incidence) = (hits.surface.load(simd), hits.cos_incidence.load(simd));
        let unknown = LaneSet::of(surfaces.simd_ne(cache.surfaces) & surfaces.simd_ne(SurfaceId::NONE.0));
        for (mut surface, lanes) in unknown.distinct(surfaces) {
            let lobes = &self.surfaces.get(scene, sensor, SurfaceId(surface)).lobes;
            cache.replace(lanes, lobes, f32x16::splat(simd, lobes.rough));
            if let Material::Measured(measured) = SurfaceId(surface).material(scene) {
                // A table's value holds for this incidence only, so it stands in as a rough part and is not kept.
                let found = self.measured.look_up(measured, &hits.cos_incidence).load(simd);
                cache.replace(lanes & !found.is_nan(), &Lobes::default(), found);
                surface = SurfaceId::NONE.0;
            }
            cache.surfaces = lanes.select(u32x16::splat(simd, surface), cache.surfaces);
            cache.has_lobes = (cache.lobes.retro + cache.lobes.specular).simd_gt(0.0).any_true();
        }
        cache.reflectivity(cos_incidence)
    }
}
