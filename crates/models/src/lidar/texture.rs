//! What a surface does to a beam at the very place where it is hit: its patches, its relief, its gloss and its gaps.
//!
//! Textures are random fields in the coordinates of the body, so they move with it and all sensors see the same.
//! Relief only shifts a point along its beam. It casts no shadow, so it can hide nothing.

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*, u32x16};

use osiray_config::{MaterialName, Reflectance};
use osiray_simd::lanes::{LaneSet, Vectors};
use osiray_simd::maths::exp;
use osiray_simd::noise::{cell_noise, value_noise};
use osiray_simd::random::normal_quantile;
use osiray_tracer::{HitPacket, Scene, SensorMotion, SurfaceId, Transform, Vec3};

use super::surfaces::SurfaceStore;

/// Fixed textures repeat after this, which keeps their coordinates exact to 0.1 mm in f32.
const PERIOD_M: f64 = 1024.0;
/// Keeps the seams away from round coordinates, where roads and walls lie.
const SEAM_M: f64 = -317.31;
/// Shears the lattice, so that no flat face lies in one of its planes. Patches are half as high as they are long.
const SHEAR: [[f32; 3]; 3] = [[0.87, 0.46, 0.13], [-0.44, 0.89, 0.21], [0.11, -0.07, 1.98]];
const GRAINS_PER_PATCH: f32 = 5.0;

/// What is left of the reflectivity in a dark patch.
const DARK_GAIN: f32 = 0.03;
/// The glint falls to a quarter at this angle from the gloss's normal, which strays from the triangle's by the second.
const GLINT_RAD: f32 = 0.05;
const WAVINESS_RAD: f32 = 0.12;
/// Relief is seen as if the cosine of the incidence were at least this, on the ground and on objects.
const LEAST_COSINES: [f32; 2] = [0.05, 0.5];

/// Water's reflectance at normal incidence, for a refractive index of 1.33.
const WATER_MIRROR: f32 = 0.02;
/// A wet surface is about half as bright, as water reflects light back into it. See Lekner and Dorf, "Why some things
/// are darker when wet" (1988).
const WET_GAIN: f32 = 0.5;
/// Under a film, asphalt is darker still, as its grains lose their own gloss. This is fitted to scans of a wet road.
const FILM_GAIN: f32 = 0.15;
/// From this wetness on, all of the road is damp.
const DAMP_WETNESS: f64 = 0.1;

/// Declares the numbers of a material that vary from lane to lane.
macro_rules! finish {
    ($($(#[$doc:meta])* $name:ident,)+) => {
        #[derive(Debug, Clone, Copy, Default)]
        pub struct Finish<T = f32> {
            $($(#[$doc])* $name: T,)+
        }

        impl<S: Simd> Finish<f32x16<S>> {
            #[inline(always)]
            fn splat(simd: S, one: &Finish) -> Self {
                Self { $($name: f32x16::splat(simd, one.$name),)+ }
            }

            #[inline(always)]
            fn replace(&mut self, lanes: mask32x16<S>, one: &Finish) {
                $(self.$name = lanes.select(f32x16::splat(self.$name.simd, one.$name), self.$name);)+
            }
        }
    };
}

finish! {
    patches_per_m,
    patch_spread,
    grain_spread,
    /// The noise above which it is dark.
    dark_level,
    /// The noise below which it is open.
    open_level,
    relief_m,
    roughness_m,
    /// No point of an object lies farther behind its triangle.
    most_relief_m,
    glint,
    mirror,
    transmittance,
    /// 1 if water stands on it.
    paved,
}

/// The value that a field is below on this share of a surface. No field reaches that of none or all.
fn level(share: f64) -> f32 {
    normal_quantile(share) as f32
}

impl Finish {
    pub fn new(name: MaterialName, &Reflectance { mirror, transmittance, texture, .. }: &Reflectance) -> Self {
        Self {
            patches_per_m: texture.size_m.recip() as f32,
            patch_spread: texture.patch_spread as f32,
            grain_spread: texture.grain_spread as f32,
            dark_level: -level(texture.dark_share),
            open_level: level(texture.open_share),
            relief_m: texture.relief_m as f32,
            roughness_m: texture.roughness_m as f32,
            most_relief_m: 0.0,
            glint: texture.glint as f32,
            mirror: mirror as f32,
            transmittance: transmittance as f32,
            paved: matches!(name, MaterialName::Asphalt | MaterialName::RoadPaint).into(),
        }
    }

    pub fn on_body(self, most_relief_m: f32, has_gaps: bool) -> Self {
        Self { most_relief_m, open_level: if has_gaps { self.open_level } else { f32::MIN }, ..self }
    }
}

/// The water on the road.
#[derive(Debug, Clone, Copy)]
pub struct Water {
    /// It stands where the road's relief is below this.
    level: f32,
    /// What is left of the reflectivity elsewhere.
    damp_gain: f32,
}

impl Water {
    /// `None` for a dry road.
    pub fn new(wetness: f64) -> Option<Self> {
        let dampness = (wetness / DAMP_WETNESS).min(1.0) as f32;
        (wetness > 0.0).then(|| Self { level: level(wetness), damp_gain: 1.0 - (1.0 - WET_GAIN) * dampness })
    }
}

/// What becomes of 16 beams at their hits. It is meaningless in lanes that hit nothing.
#[derive(Clone, Copy)]
pub struct Interaction<S: Simd> {
    /// The surface's reflectivity is multiplied by the first, and then the second is added.
    pub gain: f32x16<S>,
    pub glint: f32x16<S>,
    /// How far behind the triangle the echo is.
    pub depth_m: f32x16<S>,
    /// The shares of an echo from further on that are left after passing the surface twice, or being mirrored twice.
    pub passed: f32x16<S>,
    pub mirrored: f32x16<S>,
}

/// The textures as one block sees them.
pub struct Textures<'a> {
    scene: &'a Scene,
    sensor: &'a SensorMotion,
    water: Option<Water>,
    /// From the block's coordinates to the world's, less whole periods.
    to_fixed: Transform,
}

impl<'a> Textures<'a> {
    pub fn new(scene: &'a Scene, sensor: &'a SensorMotion, water: Option<Water>) -> Self {
        let origin_m: Vec3 = sensor.position_m.map(|at_m| (at_m / PERIOD_M).floor() * PERIOD_M + SEAM_M);
        Self { scene, sensor, water, to_fixed: sensor.to_frame(&origin_m.into()) }
    }

    /// `points_m` are the hits in the block's coordinates, `delay_s` after its middle. Unless `can_pass`, gaps are
    /// closed, since what lies behind them will not be seen. `None` if nothing is hit.
    #[inline(always)]
    pub fn interact<S: Simd>(
        &self,
        store: &mut SurfaceStore,
        hits: &HitPacket,
        points_m: Vectors<S>,
        delay_s: f32x16<S>,
        can_pass: bool,
    ) -> Option<Interaction<S>> {
        let simd = delay_s.simd;
        let (surfaces, cos) = (hits.surface.load(simd), hits.cos_incidence.load(simd));
        let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));

        // Find each lane's material, and its place on the body.
        let mut place_m = self.to_fixed.apply(points_m);
        place_m = place_m - (place_m * (one / PERIOD_M as f32)).floor() * (one * PERIOD_M as f32);
        let (mut finish, mut key) = (None::<Finish<f32x16<S>>>, u32x16::splat(simd, 0));
        for (id, lanes) in LaneSet::of(surfaces.simd_ne(SurfaceId::NONE.0)).distinct(surfaces) {
            let surface = store.get(self.scene, self.sensor, SurfaceId(id));
            match &mut finish {
                Some(finish) => finish.replace(lanes, &surface.finish),
                None => finish = Some(Finish::splat(simd, &surface.finish)),
            }
            key = lanes.select(u32x16::splat(simd, surface.key), key);
            if let Some(frame) = &surface.frame {
                let on_body_m = frame.to_body.apply(points_m) - Vectors::splat(simd, frame.velocity_m_s) * delay_s;
                place_m = Vectors::select(lanes, on_body_m, place_m);
            }
        }
        let finish = finish?;
        let place = place_m.transformed(&SHEAR) * finish.patches_per_m;
        let (patch, grain) = (value_noise(place, key), cell_noise(place * (one * GRAINS_PER_PATCH), key + 1_u32));

        // Brightness comes from the first fields, and dark patches and gaps from a mix of the second.
        let mut gain = exp(patch.x * finish.patch_spread + grain.x * finish.grain_spread);
        let mixed = patch.y * 0.8 + grain.y * 0.6;
        gain = mixed.simd_gt(finish.dark_level).select(gain * DARK_GAIN, gain);
        let open = if can_pass { ((finish.open_level - mixed) * 4.0 + 0.5).max(0.0).min(1.0) } else { zero };
        let tilt = patch.z * WAVINESS_RAD;
        let nearness =
            one * (GLINT_RAD * GLINT_RAD) / ((one - cos * cos).max(0.0) + tilt * tilt + GLINT_RAD * GLINT_RAD);

        // The ground rises and falls. An object's relief lies below its outline.
        let first_ground = SurfaceId::new(self.scene.first_ground.min(Scene::MAX_BODIES), 0);
        let is_ground = surfaces.simd_ge(first_ground.0);
        let height_m = patch.z * finish.relief_m + grain.z * finish.roughness_m;
        let [on_ground, on_object] = LEAST_COSINES;
        let depth_m = height_m / cos.max(is_ground.select(one * on_ground, one * on_object));
        let depth_m = is_ground.select(-depth_m, depth_m.abs().min(finish.most_relief_m));

        // Fresnel's reflectance, after Schlick, "An inexpensive BRDF model for physically-based rendering" (1994).
        let slant = one - cos;
        let grazing = slant * slant * (slant * slant) * slant;
        let mut mirror = finish.mirror;
        if let Some(water) = self.water {
            // A film covers the grains that face the beam, so the road below it is diffuse.
            let is_paved = finish.paved.simd_gt(0.0) & is_ground;
            let is_flooded = is_paved & patch.z.simd_lt(water.level);
            let through_film = cos * (one - grazing) * (one - grazing) * FILM_GAIN;
            gain *= is_flooded.select(through_film, is_paved.select(one * water.damp_gain, one));
            mirror = is_flooded.select(one * WATER_MIRROR, mirror);
        }
        let grazing = mirror.simd_gt(0.0).select(grazing, zero);
        let (mirrored, passed) = (mirror + (one - mirror) * grazing, finish.transmittance * (one - grazing));
        let solid = one - open;
        Some(Interaction {
            gain: gain * solid,
            glint: finish.glint * nearness * nearness * solid,
            depth_m,
            // Light comes back through the gap by which it went in, so a gap counts once.
            passed: passed * passed * solid + open,
            mirrored: mirrored * mirrored * solid,
        })
    }
}
