//! How much of a beam each material sends back.

use std::sync::Arc;

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*, u32x16};

use osiray_config::{LidarConfig, MaterialName, Reflectance};
use osiray_simd::lanes::{LaneSet, Lanes};
use osiray_tracer::{HitPacket, SurfaceId};
use osiray_world::{Material, Measured};

/// A retroreflector is at its full strength up to 45 degrees from its normal, and has none from 75.
const RETRO_COSINES: [f32; 2] = [0.258_819, std::f32::consts::FRAC_1_SQRT_2];

/// Steps of a measured material's table. They are even in the root of the cosine, so finest at grazing angles.
const STEPS: usize = 256;

/// A material's reflectivity at incidence θ is `diffuse cos θ + rough`, plus `retro` where it works.
#[derive(Debug, Clone, Copy)]
struct Lobes<T> {
    diffuse: T,
    rough: T,
    retro: T,
}

/// The diffuse, rough and retroreflective parts by default.
fn usual(name: MaterialName) -> [f32; 3] {
    match name {
        MaterialName::Asphalt => [0.02, 0.055, 0.0],
        MaterialName::Terrain => [0.08, 0.12, 0.0],
        MaterialName::RoadPaint => [0.25, 0.25, 0.0],
        MaterialName::Concrete => [0.15, 0.08, 0.0],
        MaterialName::Metal => [0.2, 0.02, 0.0],
        MaterialName::Plastic => [0.25, 0.02, 0.0],
        MaterialName::Wood => [0.15, 0.1, 0.0],
        MaterialName::Foliage => [0.1, 0.12, 0.0],
        MaterialName::CarPaint => [0.15, 0.0, 0.0],
        MaterialName::Glass => [0.008, 0.0, 0.0],
        MaterialName::Rubber => [0.02, 0.01, 0.0],
        MaterialName::Cloth => [0.15, 0.08, 0.0],
        MaterialName::SignSheeting => [0.5, 0.0, 10.0],
        MaterialName::NumberPlate => [0.5, 0.0, 5.0],
        MaterialName::Lamp => [0.2, 0.0, 1.0],
    }
}

/// The lobes of the surfaces last met in each lane. Neighbouring rays mostly meet the same again.
pub struct ReflectanceCache<S: Simd> {
    surfaces: u32x16<S>,
    lobes: Lobes<f32x16<S>>,
    has_retro: bool,
}

impl<S: Simd> ReflectanceCache<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = f32x16::splat(simd, 0.0);
        let lobes = Lobes { diffuse: zero, rough: zero, retro: zero };
        Self { surfaces: u32x16::splat(simd, SurfaceId::NONE.0), lobes, has_retro: false }
    }

    #[inline(always)]
    pub fn simd(&self) -> S {
        self.surfaces.simd
    }

    #[inline(always)]
    fn replace(&mut self, lanes: mask32x16<S>, diffuse: f32, rough: f32x16<S>, retro: f32) {
        let (simd, old) = (self.simd(), self.lobes);
        self.lobes = Lobes {
            diffuse: lanes.select(f32x16::splat(simd, diffuse), old.diffuse),
            rough: lanes.select(rough, old.rough),
            retro: lanes.select(f32x16::splat(simd, retro), old.retro),
        };
    }

    #[inline(always)]
    fn reflectivity(&self, cos_incidence: f32x16<S>) -> f32x16<S> {
        let plain = self.lobes.diffuse * cos_incidence + self.lobes.rough;
        if !self.has_retro {
            return plain;
        }
        let [none, full] = RETRO_COSINES;
        plain + self.lobes.retro * ((cos_incidence - none) * (1.0 / (full - none))).max(0.0).min(1.0)
    }
}

/// Gives each surface's reflectivity: that of the white, diffuse target facing the sensor that would look as bright.
pub struct ReflectanceModel {
    lobes: [Lobes<f32>; MaterialName::COUNT],
    wavelength_m: f64,
    /// For the measured materials met so far; NaN where they say nothing.
    tables: Vec<(Arc<Measured>, Vec<f32>)>,
}

impl ReflectanceModel {
    pub fn new(config: &LidarConfig) -> Self {
        let lobes = MaterialName::ALL.map(|name| {
            let set = |it: &Reflectance| [it.diffuse, it.rough, it.retro].map(|part| part as f32);
            let [diffuse, rough, retro] = config.materials.get(&name).map_or(usual(name), set);
            Lobes { diffuse, rough, retro }
        });
        Self { lobes, wavelength_m: config.wavelength_nm * 1e-9, tables: Vec::new() }
    }

    /// Meaningless in lanes that hit nothing.
    #[inline(always)]
    pub fn reflectivity<'a, S: Simd>(
        &mut self,
        cache: &mut ReflectanceCache<S>,
        hits: &HitPacket,
        material_of: impl Fn(SurfaceId) -> &'a Material,
    ) -> f32x16<S> {
        let simd = cache.surfaces.simd;
        let (surfaces, cos_incidence) = (hits.surface.load(simd), hits.cos_incidence.load(simd));
        let unknown = LaneSet::of(surfaces.simd_ne(cache.surfaces) & surfaces.simd_ne(SurfaceId::NONE.0));
        for (mut surface, lanes) in unknown.distinct(surfaces) {
            let material = material_of(SurfaceId(surface));
            let Lobes { diffuse, rough, retro } = self.lobes[material.name() as usize];
            cache.replace(lanes, diffuse, f32x16::splat(simd, rough), retro);
            if let Material::Measured(measured) = material {
                // A table's value holds for this incidence only, so it stands in as a rough part and is not kept.
                let found = self.look_up(measured, &hits.cos_incidence).load(simd);
                cache.replace(lanes & !found.is_nan(), 0.0, found, 0.0);
                surface = SurfaceId::NONE.0;
            }
            cache.surfaces = lanes.select(u32x16::splat(simd, surface), cache.surfaces);
            cache.has_retro = cache.lobes.retro.simd_gt(0.0).any_true();
        }
        cache.reflectivity(cos_incidence)
    }

    /// Out of line, or the compiler works out the places for every material.
    #[inline(never)]
    fn look_up(&mut self, measured: &Arc<Measured>, cos_incidence: &Lanes) -> Lanes {
        let table = self.table(measured);
        Lanes(cos_incidence.0.map(|cos| table[usize::from((cos.sqrt() * STEPS as f32 + 0.5) as u16).min(STEPS)]))
    }

    fn table(&mut self, measured: &Arc<Measured>) -> &[f32] {
        let index = self.tables.iter().position(|(known, _)| Arc::ptr_eq(known, measured)).unwrap_or_else(|| {
            self.tables.push((measured.clone(), tabulate(measured, self.wavelength_m)));
            self.tables.len() - 1
        });
        &self.tables[index].1
    }
}

/// From the table of the nearest wavelength, if that is within a tenth of the sensor's.
fn tabulate(measured: &Measured, wavelength_m: f64) -> Vec<f32> {
    let distance_m = |table: &&osiray_world::Backscatter| (table.wavelength_m - wavelength_m).abs();
    let near = measured.tables.iter().filter(|table| distance_m(table) <= wavelength_m / 10.0);
    let rows = near.min_by(|a, b| distance_m(a).total_cmp(&distance_m(b))).map_or(&[][..], |table| &table.by_incidence);
    let at = |step: usize| {
        let cos_incidence = (step * step) as f64 / (STEPS * STEPS) as f64;
        let incidence_rad = libm::acos(cos_incidence);
        let &[[from_rad, from], [to_rad, to]] =
            rows.windows(2).find(|pair| (pair[0][0]..=pair[1][0]).contains(&incidence_rad))?
        else {
            return None;
        };
        Some(((from + (to - from) * (incidence_rad - from_rad) / (to_rad - from_rad)) * cos_incidence) as f32)
    };
    (0..=STEPS).map(|step| at(step).unwrap_or(f32::NAN)).collect()
}

#[cfg(test)]
mod tests {
    use osiray_simd::{Level, dispatch};

    use super::*;
    use osiray_world::Backscatter;

    #[test]
    fn the_manual_states_the_defaults() {
        let table = include_str!("../../../../docs/lidar.md")
            .lines()
            .skip_while(|line| !line.starts_with("| Material"))
            .skip(2);
        let rows: Vec<&str> = table.take_while(|line| !line.is_empty()).collect();
        assert_eq!(rows.len(), MaterialName::COUNT);
        for row in rows {
            let name = row.split('`').nth(1).unwrap();
            let [diffuse, rough, retro] = usual(serde_json::from_value(name.into()).unwrap());
            assert_eq!(row, format!("| `{name}` | {diffuse} | {rough} | {retro} |"));
        }
    }

    #[test]
    fn a_measured_material_follows_the_table_of_its_wavelength_and_else_its_fallback() {
        let table = |wavelength_m, scale: f64| Backscatter {
            wavelength_m,
            by_incidence: vec![[0.5, 0.2 * scale], [1.5, 0.6 * scale]],
        };
        let tables = vec![table(850e-9, 9.0), table(905e-9, 1.0)];
        let material = Material::Measured(Arc::new(Measured { fallback: Material::CarPaint, tables }));
        for (wavelength_nm, incidence_rad, expected) in
            [(905.0, 1.0_f32, 0.4), (905.0, 1.45, 0.58), (905.0, 0.2, 0.15), (1550.0, 1.0, 0.15)]
        {
            let mut surfaces = ReflectanceModel::new(&LidarConfig { wavelength_nm, ..LidarConfig::default() });
            let hits = HitPacket { cos_incidence: Lanes([libm::cosf(incidence_rad); 16]), ..HitPacket::default() };
            let found = dispatch!(Level::default(), simd => surfaces.reflectivity(&mut ReflectanceCache::new(simd), &hits, |_| &material)[0]);
            assert!((found / (expected * libm::cosf(incidence_rad)) - 1.0).abs() < 0.015, "{found} at {incidence_rad}");
        }
    }
}
