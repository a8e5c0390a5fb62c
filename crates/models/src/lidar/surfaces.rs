//! How much of a beam each material sends back.

use std::sync::Arc;

use fearless_simd::{Simd, f32x16, prelude::*, u32x16};

use osiray_config::{LidarConfig, MaterialName, Reflectance};
use osiray_simd::lanes::{LaneSet, Lanes};
use osiray_trace::{HitTile, Surface};
use osiray_world::{Material, Measured};

/// A retroreflector is at its full strength up to 45 degrees from its normal, and has none from 75.
const RETRO_COSINES: [f32; 2] = [0.258_819, std::f32::consts::FRAC_1_SQRT_2];

/// Steps of a measured material's table. They are even in the root of the cosine, so finest at grazing angles.
const STEPS: usize = 256;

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

/// The parts of the reflectivity of the surfaces last met in each lane. Neighbouring rays mostly meet the same again.
pub struct Coats<S: Simd> {
    surfaces: u32x16<S>,
    parts: [f32x16<S>; 3],
    has_retro: bool,
}

impl<S: Simd> Coats<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { surfaces: u32x16::splat(simd, Surface::NONE.0), parts: [f32x16::splat(simd, 0.0); 3], has_retro: false }
    }

    #[inline(always)]
    fn reflectivity(&self, cos_incidence: f32x16<S>) -> f32x16<S> {
        let ([diffuse, rough, retro], [none, full]) = (self.parts, RETRO_COSINES);
        let plain = diffuse * cos_incidence + rough;
        if !self.has_retro {
            return plain;
        }
        plain + retro * ((cos_incidence - none) * (1.0 / (full - none))).max(0.0).min(1.0)
    }
}

/// Gives each surface's reflectivity: that of the white, diffuse target facing the sensor that would look as bright.
pub struct Surfaces {
    overrides: [Option<[f32; 3]>; MaterialName::COUNT],
    wavelength_m: f64,
    /// For the measured materials met so far; NaN where they say nothing.
    tables: Vec<(Arc<Measured>, Vec<f32>)>,
}

impl Surfaces {
    pub fn new(config: &LidarConfig) -> Self {
        let mut overrides = [None; MaterialName::COUNT];
        for (&name, &Reflectance { diffuse, rough, retro }) in &config.materials {
            overrides[name as usize] = Some([diffuse, rough, retro].map(|part| part as f32));
        }
        Self { overrides, wavelength_m: config.wavelength_nm * 1e-9, tables: Vec::new() }
    }

    /// Meaningless in lanes that hit nothing.
    #[inline(always)]
    pub fn reflectivity<'a, S: Simd>(
        &mut self,
        coats: &mut Coats<S>,
        hits: &HitTile,
        material_of: impl Fn(Surface) -> &'a Material,
    ) -> f32x16<S> {
        let simd = coats.surfaces.simd;
        let (surfaces, cos_incidence) = (hits.surface.load(simd), hits.cos_incidence.load(simd));
        let mut pending = LaneSet::of(surfaces.simd_ne(coats.surfaces) & surfaces.simd_ne(Surface::NONE.0));
        while let Some(lane) = pending.next() {
            let surface = Surface(hits.surface.0[lane]);
            let (same, material) = (surfaces.simd_eq(surface.0), material_of(surface));
            pending = pending.without(LaneSet::of(same));
            let name = material.name();
            for (lanes, part) in coats.parts.iter_mut().zip(self.overrides[name as usize].unwrap_or(usual(name))) {
                *lanes = same.select(f32x16::splat(simd, part), *lanes);
            }
            let mut known = surface;
            if let Material::Measured(measured) = material {
                // A table's value holds for this incidence only, so it stands in as a rough part and is not kept.
                let found = self.look_up(measured, &hits.cos_incidence).load(simd);
                let zero = f32x16::splat(simd, 0.0);
                for (lanes, part) in coats.parts.iter_mut().zip([zero, found, zero]) {
                    *lanes = (same & !found.is_nan()).select(part, *lanes);
                }
                known = Surface::NONE;
            }
            coats.surfaces = same.select(u32x16::splat(simd, known.0), coats.surfaces);
            coats.has_retro = coats.parts[2].simd_gt(0.0).any_true();
        }
        coats.reflectivity(cos_incidence)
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
        let cos_incidence = (step as f64 / STEPS as f64).powi(2);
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
            let mut surfaces = Surfaces::new(&LidarConfig { wavelength_nm, ..LidarConfig::default() });
            let hits = HitTile { cos_incidence: Lanes([incidence_rad.cos(); 16]), ..HitTile::default() };
            let found = dispatch!(Level::default(), simd => surfaces.reflectivity(&mut Coats::new(simd), &hits, |_| &material)[0]);
            assert!((found / (expected * incidence_rad.cos()) - 1.0).abs() < 0.015, "{found} at {incidence_rad}");
        }
    }
}
