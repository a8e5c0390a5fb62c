//! A picture of a grid of values.

use std::io::Write;

use plotters::prelude::*;

use super::canvas::{AXES_PX, Drawn, Picture, axes, heat, legend_of, mixed};

#[derive(Debug, Clone, Copy)]
pub struct Axis {
    pub label: &'static str,
    /// Of the first cell's start and the last cell's end.
    pub edges: [f64; 2],
    pub cells: usize,
}

#[derive(Debug, Clone, Copy)]
pub enum Shading {
    /// Metres, on a logarithmic scale.
    Range,
    /// A probability less 0.5.
    Occupancy,
    Difference {
        most: f64,
        unit: &'static str,
    },
}

impl Shading {
    const RANGES_M: [f64; 2] = [2.0, 150.0];

    /// Where a value lies on the scale, from 0 to 1.
    fn share(self, value: f64) -> f64 {
        match self {
            Self::Range => libm::log(value / Self::RANGES_M[0]) / libm::log(Self::RANGES_M[1] / Self::RANGES_M[0]),
            Self::Occupancy => value + 0.5,
            Self::Difference { most, .. } => 0.5 + 0.5 * value / most,
        }
    }

    fn colour(self, share: f32) -> RGBColor {
        match self {
            Self::Range => heat(share),
            Self::Occupancy => mixed(&[RGBColor(52, 84, 128), RGBColor(36, 40, 50), RGBColor(255, 235, 130)], share),
            Self::Difference { .. } => {
                mixed(&[RGBColor(70, 170, 255), RGBColor(52, 55, 62), RGBColor(255, 110, 60)], share)
            }
        }
    }

    fn ends(self) -> [String; 2] {
        match self {
            Self::Range => Self::RANGES_M.map(|range_m| format!("{range_m} m")),
            Self::Occupancy => ["free".into(), "occupied".into()],
            Self::Difference { most, unit } => [format!("-{most}{unit}"), format!("+{most}{unit}")],
        }
    }
}

pub struct GridPicture<'a> {
    pub title: &'a str,
    pub x: Axis,
    pub y: Axis,
    /// Row by row from the bottom. `None` is left empty.
    pub values: &'a [Option<f64>],
    pub shading: Shading,
    pub height_px: u32,
}

impl GridPicture<'_> {
    const FIELD_PX: u32 = 500;
    /// The height at which the field is a square.
    pub const SQUARE_HEIGHT_PX: u32 = Self::FIELD_PX + AXES_PX.1;

    pub fn write_png(&self, out: impl Write) -> Drawn {
        let Self { x, y, shading, .. } = *self;
        let labelled = |axis: Axis| (axis.label, axis.edges[0] as f32..axis.edges[1] as f32);
        Picture::new((Self::FIELD_PX + AXES_PX.0, self.height_px), |area| {
            let field = axes(area, self.title, labelled(x), labelled(y))?.strip_coord_spec();
            let [low, high] = shading.ends();
            legend_of(area, &low, &high, |share| shading.colour(share))?;
            let (width, height) = field.dim_in_pixel();
            let cells_under = |pixel: u32, pixels: u32, axis: Axis| {
                let [first, end] = [pixel, pixel + 1].map(|edge| edge as usize * axis.cells / pixels as usize);
                first..end.max(first + 1)
            };
            for (across, up) in (0..height).flat_map(|up| (0..width).map(move |across| (across, up))) {
                let rows = cells_under(up, height, y);
                let under = rows.flat_map(|row| &self.values[row * x.cells..][cells_under(across, width, x)]);
                // Where a pixel has several cells, a thin obstacle or a large difference must not vanish.
                if let Some(&value) = under.flatten().max_by(|a, b| a.abs().total_cmp(&b.abs())) {
                    let colour = shading.colour(shading.share(value) as f32);
                    field.draw_pixel((across as i32, (height - 1 - up) as i32), &colour)?;
                }
            }
            Ok(())
        })?
        .write_png(out)
    }
}
