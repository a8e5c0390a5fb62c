//! The backscatter of an asset's measured materials.

use std::sync::Arc;

use osiray_simd::lanes::Lanes;
use osiray_world::Measured;

/// Steps of a table. They are even in the root of the cosine, so finest at grazing angles.
const STEPS: usize = 256;

pub struct MeasuredTables {
    wavelength_m: f64,
    /// For the materials met so far.
    tables: Vec<(Arc<Measured>, Vec<f32>)>,
}

impl MeasuredTables {
    pub fn new(wavelength_nm: f64) -> Self {
        Self { wavelength_m: wavelength_nm * 1e-9, tables: Vec::new() }
    }

    /// The reflectivities, or NaN where the material's tables say nothing.
    /// Out of line, or the compiler works out the places for every material.
    #[inline(never)]
    pub fn look_up(&mut self, measured: &Arc<Measured>, cos_incidence: &Lanes) -> Lanes {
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
    use osiray_world::{Backscatter, Material};

    use super::*;

    #[test]
    fn a_material_follows_the_table_of_its_wavelength_as_far_as_that_goes() {
        let table = |wavelength_m, scale: f64| Backscatter {
            wavelength_m,
            by_incidence: vec![[0.5, 0.2 * scale], [1.5, 0.6 * scale]],
        };
        let tables = vec![table(850e-9, 9.0), table(905e-9, 1.0)];
        let measured = Arc::new(Measured { fallback: Material::CarPaint, tables });
        let found = |wavelength_nm, incidence_rad: f32| {
            let cos = libm::cosf(incidence_rad);
            MeasuredTables::new(wavelength_nm).look_up(&measured, &Lanes([cos; 16])).0[0] / cos
        };
        assert!((found(905.0, 1.0) / 0.4 - 1.0).abs() < 0.015 && (found(905.0, 1.45) / 0.58 - 1.0).abs() < 0.015);
        assert!(found(905.0, 0.2).is_nan() && found(1550.0, 1.0).is_nan());
    }
}
