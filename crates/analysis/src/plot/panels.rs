//! The panels of a scan's picture.

use plotters::prelude::*;

use super::canvas::{Area, Drawn, INK, axes, heat, legend, text};
use super::raster::Raster;
use super::view::{Angles, View};
use osiray_base::sorting::sort_by_number;
use osiray_models::cloud::Point;

/// Fewer, as from a radar, would be lost as single pixels.
const FEW_POINTS: usize = 1000;

/// The points in rising order of `key`, so that those drawn last lie on top.
fn sorted(points: &[Point], key: impl Fn(&Point) -> f32) -> Vec<&Point> {
    let mut sorted: Vec<&Point> = points.iter().collect();
    sort_by_number(&mut sorted, |point| key(point).into());
    sorted
}

fn by_intensity(point: &Point) -> RGBColor {
    heat((point.intensity_percent / 100.0).sqrt())
}

pub fn from_above(area: &Area, points: &[Point], view: &View, extent_m: f32) -> Drawn {
    let field = axes(area, "From above, by height", ("x, m", -extent_m..extent_m), ("y, m", -extent_m..extent_m))?;
    let low_m = view.floor_m;
    legend(area, &format!("{low_m} m"), &format!("{} m", low_m + 5.0))?;
    for &Point { position_m: [x, y, z], .. } in sorted(points, |point| point.position_m[2]) {
        if x.abs().max(y.abs()) < extent_m {
            let colour = heat((z - low_m) / 5.0);
            match points.len() < FEW_POINTS {
                true => field.draw(&Circle::new((x, y), 2, colour.filled()))?,
                false => field.draw_pixel((x, y), &colour)?,
            }
        }
    }
    Ok(field.draw(&Circle::new((0.0, 0.0), 3, INK.filled()))?)
}

/// As a camera would see the cloud that flies behind and above the sensor.
pub fn from_behind(area: &Area, points: &[Point]) -> Drawn {
    const CAMERA_M: [f32; 3] = [-11.0, -4.0, 7.0];
    const YAW_RAD: f32 = 0.16;
    const PITCH_RAD: f32 = 0.33;
    area.draw_text("From behind, by intensity", &text(16), (12, 8))?;
    legend(area, "0", "100 %")?;
    let view = area.margin(30, 12, 12, 12);
    let (width, height) = (view.dim_in_pixel().0 as f32, view.dim_in_pixel().1 as f32);
    let to_camera = nalgebra::Rotation3::from_euler_angles(0.0, PITCH_RAD, YAW_RAD).inverse();
    let seen =
        |point: &Point| to_camera * (nalgebra::Vector3::from(point.position_m) - nalgebra::Vector3::from(CAMERA_M));
    for point in sorted(points, |point| -seen(point).x) {
        let seen_m = seen(point);
        let (x, y) = (width * (0.5 - 0.95 * seen_m.y / seen_m.x), height / 2.0 - width * 0.95 * seen_m.z / seen_m.x);
        if seen_m.x > 1.0 && (0.0..width - 1.0).contains(&x) && (0.0..height - 1.0).contains(&y) {
            (0..2).try_for_each(|below| view.draw_pixel((x as i32, y as i32 + below), &by_intensity(point)))?;
        }
    }
    Ok(())
}

pub fn range_image(area: &Area, points: &[Point], view: &View) -> Drawn {
    let [near_m, far_m] = view.ranges_m;
    legend(area, &format!("{near_m} m"), &format!("{far_m} m"))?;
    by_angles(area, "Range, on a logarithmic scale", points, view, |point| {
        heat(libm::logf(point.range_m / near_m) / libm::logf(far_m / near_m))
    })
}

pub fn intensity_image(area: &Area, points: &[Point], view: &View) -> Drawn {
    legend(area, "0", "100 %")?;
    by_angles(area, "Intensity", points, view, by_intensity)
}

/// Each point as a cell at its azimuth and elevation, as large as the step between beams.
fn by_angles(area: &Area, caption: &str, points: &[Point], view: &View, colour: impl Fn(&Point) -> RGBColor) -> Drawn {
    let [(right, left), (bottom, top)] = view.angles.map(|Angles { low, high, step }| {
        let margin = (step / 2.0).max(0.01);
        (low - margin, high + margin)
    });
    let field =
        axes(area, caption, ("azimuth, degrees to the left", left..right), ("elevation, degrees", bottom..top))?;
    let field = field.strip_coord_spec();
    let size_px = <[u32; 2]>::from(field.dim_in_pixel()).map(|pixels| pixels as usize);
    let raster = Raster::new(points, size_px, [left..right, top..bottom], view.angles[1].step);
    for (index, point) in raster.pixels.iter().enumerate() {
        let place = ((index % raster.width) as i32, (index / raster.width) as i32);
        point.iter().try_for_each(|point| field.draw_pixel(place, &colour(point)))?;
    }
    Ok(())
}
