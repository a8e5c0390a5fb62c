//! Pictures of scans.

mod animation;
mod beams;
mod canvas;
mod grid;
mod panels;
mod raster;
mod view;

pub use animation::Animation;
pub use beams::TisPicture;
pub use canvas::{Drawn, Picture};
pub use grid::{Axis, GridPicture, Shading};
pub use view::View;

use osiray_models::cloud::Point;

/// One scan from above, from behind and as range and intensity images.
pub struct ScanPicture<'a> {
    pub title: &'a str,
    pub points: &'a [Point],
    pub view: View,
    /// Half the width of the bird's-eye view. Without it, enough for nearly all points.
    pub extent_m: Option<f32>,
}

impl ScanPicture<'_> {
    pub fn draw(&self) -> Drawn<Picture> {
        let extent_m = self.extent_m.unwrap_or((self.view.reach_m / 10.0).ceil().max(1.0) * 10.0);
        Picture::new((1600, 1160), |area| {
            area.draw_text(self.title, &canvas::text(20), (62, 10))?;
            let (top, bottom) = area.margin(36, 0, 0, 0).split_vertically(644);
            let (left, right) = top.split_horizontally(640);
            let (range, intensity) = bottom.split_vertically(240);
            panels::from_above(&left, self.points, &self.view, extent_m)?;
            panels::from_behind(&right, self.points)?;
            panels::range_image(&range, self.points, &self.view)?;
            panels::intensity_image(&intensity, self.points, &self.view)
        })
    }
}
