//! The look that all pictures share, and their way into a PNG file.

use std::{error::Error, io::Write, ops::Range};

use plotters::coord::{Shift, types::RangedCoordf32};
use plotters::prelude::*;

pub type Drawn<T = ()> = Result<T, Box<dyn Error>>;
pub type Area<'a> = DrawingArea<BitMapBackend<'a>, Shift>;
/// An area that takes the units of its axes.
pub type Field<'a> = DrawingArea<BitMapBackend<'a>, Cartesian2d<RangedCoordf32, RangedCoordf32>>;

pub const BACKGROUND: RGBColor = RGBColor(16, 18, 24);
pub const GRID: RGBColor = RGBColor(42, 46, 56);
pub const INK: RGBColor = RGBColor(205, 210, 220);

/// The room that [`axes`] takes from an area, in width and in height.
pub const AXES_PX: (u32, u32) = (74, 78);

pub fn text(size_px: u32) -> TextStyle<'static> {
    ("sans-serif", size_px).into_font().color(&INK)
}

/// From blue through green to red, for a share from 0 to 1. All of it shows on the dark background.
pub fn heat(share: f32) -> RGBColor {
    const STOPS: [RGBColor; 6] = [
        RGBColor(66, 92, 190),
        RGBColor(40, 170, 225),
        RGBColor(60, 215, 140),
        RGBColor(225, 225, 70),
        RGBColor(250, 140, 50),
        RGBColor(245, 70, 80),
    ];
    mixed(&STOPS, share)
}

/// The colour at a share from 0 to 1 of the way through `stops`.
pub fn mixed(stops: &[RGBColor], share: f32) -> RGBColor {
    let place = if share > 0.0 { share.min(1.0) * (stops.len() - 1) as f32 } else { 0.0 };
    let (from, to) = (stops[place as usize], stops[place.ceil() as usize]);
    let mix = |from: u8, to: u8| (f32::from(from) + (f32::from(to) - f32::from(from)) * place.fract()) as u8;
    RGBColor(mix(from.0, to.0), mix(from.1, to.1), mix(from.2, to.2))
}

/// Draws a caption, a grid and two labelled axes.
pub fn axes<'a>(area: &Area<'a>, caption: &str, x: (&str, Range<f32>), y: (&str, Range<f32>)) -> Drawn<Field<'a>> {
    area.draw_text(caption, &text(16), (62, 8))?;
    let mut builder = ChartBuilder::on(area);
    builder.margin(12).margin_top(30).x_label_area_size(36).y_label_area_size(50);
    let mut chart = builder.build_cartesian_2d(x.1, y.1)?;
    let label = |value: &f32| format!("{}", (value * 100.0).round() / 100.0 + 0.0);
    let mut mesh = chart.configure_mesh();
    mesh.x_desc(x.0).y_desc(y.0).x_label_formatter(&label).y_label_formatter(&label).label_style(text(13));
    mesh.y_labels(area.dim_in_pixel().1 as usize / 60)
        .max_light_lines(0)
        .bold_line_style(GRID)
        .axis_style(GRID)
        .draw()?;
    Ok(chart.plotting_area().clone())
}

/// A strip of [`heat`] in the top right corner, with the values at its ends.
pub fn legend(area: &Area, low: &str, high: &str) -> Drawn {
    legend_of(area, low, high, heat)
}

pub fn legend_of(area: &Area, low: &str, high: &str, colour: impl Fn(f32) -> RGBColor) -> Drawn {
    let left = area.dim_in_pixel().0 as i32 - 200;
    for step in 0..120 {
        area.draw(&Rectangle::new([(left + step, 12), (left + step + 1, 22)], colour(step as f32 / 119.0).filled()))?;
    }
    let low_width = area.estimate_text_size(low, &text(13))?.0 as i32;
    area.draw_text(low, &text(13), (left - 8 - low_width, 10))?;
    Ok(area.draw_text(high, &text(13), (left + 128, 10))?)
}

/// Rows of red, green and blue, from the top.
pub struct Picture {
    pub(super) width: u16,
    pub(super) height: u16,
    pub(super) pixels: Vec<u8>,
}

impl Picture {
    /// Lets `draw` fill it.
    pub(super) fn new((width, height): (u32, u32), draw: impl FnOnce(&Area) -> Drawn) -> Drawn<Self> {
        plotters::style::register_font("sans-serif", FontStyle::Normal, dejavu::sans::regular())
            .map_err(|_| "unusable font")?;
        let mut picture = Self { width: width.try_into()?, height: height.try_into()?, pixels: Vec::new() };
        picture.pixels.resize(width as usize * height as usize * 3, 0);
        {
            let area = BitMapBackend::with_buffer(&mut picture.pixels, (width, height)).into_drawing_area();
            area.fill(&BACKGROUND)?;
            draw(&area)?;
        }
        Ok(picture)
    }

    pub fn write_png(&self, out: impl Write) -> Drawn {
        let mut encoder = png::Encoder::new(out, self.width.into(), self.height.into());
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.pixels)?;
        Ok(writer.finish()?)
    }
}
