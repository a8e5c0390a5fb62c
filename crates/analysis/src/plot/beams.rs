//! The picture of a TIS's scan.

use std::collections::BTreeSet;

use plotters::prelude::*;

use super::View;
use super::canvas::{AXES_PX, Area, Drawn, INK, Picture, axes, heat, legend, text};
use osiray_models::cloud::Point;
use osiray_models::tis::BeamLayout;

pub const BEAM: RGBColor = RGBColor(120, 150, 200);
const ARC_STEP_RAD: f32 = 0.02;

/// The beams and readings from above, and the readings by range and Doppler velocity.
pub struct TisPicture<'a> {
    pub title: &'a str,
    pub layout: &'a BeamLayout,
    pub points: &'a [Point],
    pub view: View,
    /// How far the beams are drawn. Without it, a little past the farthest reading.
    pub extent_m: Option<f32>,
}

impl TisPicture<'_> {
    pub fn draw(&self) -> Drawn<Picture> {
        let farthest_m = (self.view.points > 0).then_some(self.view.farthest_m);
        let fitting_m =
            farthest_m.map_or(self.layout.max_range_m() as f32, |range_m| (range_m / 10.0 + 0.5).ceil() * 10.0);
        let extent_m = self.extent_m.unwrap_or(fitting_m);
        let fastest_m_s = self.view.fastest_m_s.floor() + 1.0;
        Picture::new((1200, 640), |area| {
            area.draw_text(self.title, &text(20), (62, 10))?;
            let (left, right) = area.margin(36, 0, 0, 0).split_horizontally(780);
            let by_doppler = axes(
                &right,
                "By range and Doppler",
                ("range, m", 0.0..extent_m),
                ("m/s, towards the sensor", -fastest_m_s..fastest_m_s),
            )?;
            legend(&left, &format!("{} m/s", -fastest_m_s), &format!("{fastest_m_s} m/s"))?;
            let from_above = self.draw_beams(&left, extent_m)?;
            for point in self.points.iter().filter(|point| point.range_m <= extent_m) {
                let ([x_m, y_m, _], speed_m_s) = (point.position_m, point.radial_velocity_m_s);
                let (radius_px, style) =
                    (if self.view.points > 500 { 1 } else { 3 }, heat(0.5 + 0.5 * speed_m_s / fastest_m_s).filled());
                from_above.draw(&Circle::new((x_m, y_m), radius_px, style))?;
                by_doppler.draw(&Circle::new((point.range_m, speed_m_s), radius_px, style))?;
            }
            Ok(from_above.draw(&Circle::new((0.0, 0.0), 3, INK.filled()))?)
        })
    }

    /// The closed outline of each beam. Beams that lie above each other are drawn once.
    fn outlines_m(&self, extent_m: f32) -> Vec<Vec<(f32, f32)>> {
        let sectors = self.layout.pattern.beams().iter().zip(&self.layout.lobes).map(|(beam, lobe)| {
            let [azimuth_rad, width_rad] = [beam.azimuth_rad, lobe.form.widths_deg()[0].to_radians()];
            [azimuth_rad, width_rad, lobe.range_m[0], lobe.range_m[1]].map(|value| (value as f32).to_bits())
        });
        let outline = |sector: [u32; 4]| {
            let [azimuth_rad, width_rad, min_m, max_m] = sector.map(f32::from_bits);
            let steps = (width_rad / ARC_STEP_RAD).ceil().max(1.0) as u32;
            let at = move |range_m: f32, step: u32| {
                let (sin, cos) = libm::sincosf(azimuth_rad + width_rad * (step as f32 / steps as f32 - 0.5));
                (cos * range_m.min(extent_m), sin * range_m.min(extent_m))
            };
            let (outer, inner) = ((0..=steps).map(|step| at(max_m, step)), (0..=steps).map(|step| at(min_m, step)));
            outer.chain(inner.rev()).chain([at(max_m, 0)]).collect()
        };
        BTreeSet::from_iter(sectors).into_iter().map(outline).collect()
    }

    /// Both axes have the same scale, and hold all beams and readings.
    fn draw_beams<'a>(&self, area: &Area<'a>, extent_m: f32) -> Drawn<super::canvas::Field<'a>> {
        let outlines_m = self.outlines_m(extent_m);
        let corners_m = self.view.corners_m.map(|(x, y)| (x.clamp(-extent_m, extent_m), y.clamp(-extent_m, extent_m)));
        let places_m = outlines_m.iter().flatten().copied().chain(corners_m);
        let [left_m, right_m, low_m, high_m] = places_m.fold([0.0_f32; 4], |[left, right, low, high], (x, y)| {
            [left.min(x), right.max(x), low.min(y), high.max(y)]
        });
        let (width_px, height_px) =
            ((area.dim_in_pixel().0 - AXES_PX.0) as f32, (area.dim_in_pixel().1 - AXES_PX.1) as f32);
        let half_m_px = 0.52 * f32::max((right_m - left_m) / width_px, (high_m - low_m) / height_px).max(1e-5);
        let span = |from_m: f32, to_m: f32, pixels: f32| {
            (from_m + to_m) / 2.0 - half_m_px * pixels..(from_m + to_m) / 2.0 + half_m_px * pixels
        };
        let (x, y) = (("x, m", span(left_m, right_m, width_px)), ("y, m", span(low_m, high_m, height_px)));
        let field = axes(area, "Beams and readings from above, by Doppler", x, y)?;
        let strength = (10.0 / outlines_m.len() as f64).clamp(0.06, 0.35);
        for outline_m in outlines_m {
            field.draw(&Polygon::new(outline_m.clone(), BEAM.mix(strength / 3.0)))?;
            field.draw(&PathElement::new(outline_m, BEAM.mix(strength)))?;
        }
        Ok(field)
    }
}
