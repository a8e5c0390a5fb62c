//! Pictures of scans.

mod beams;
mod canvas;
mod grid;
mod views;

use std::io::Write;

pub use beams::TisPicture;
pub use canvas::Drawn;
pub use grid::{Axis, GridPicture, Shading};

use crate::lidar::Point;

/// One scan from above, from behind and as range and intensity images.
pub struct ScanPicture<'a> {
    pub title: &'a str,
    pub points: &'a [Point],
    /// Half the width of the bird's-eye view. Without it, enough for nearly all points.
    pub extent_m: Option<f32>,
}

impl ScanPicture<'_> {
    pub fn write_png(&self, out: impl Write) -> Drawn {
        let extent_m = self.extent_m.unwrap_or_else(|| {
            let reach_m = views::quantile(self.points.iter().map(|point| point.range_m), 0.97);
            (reach_m / 10.0).ceil().max(1.0) * 10.0
        });
        canvas::write_png(out, (1600, 1160), |area| {
            area.draw_text(self.title, &canvas::text(20), (62, 10))?;
            let (top, bottom) = area.margin(36, 0, 0, 0).split_vertically(644);
            let (left, right) = top.split_horizontally(640);
            let (range, intensity) = bottom.split_vertically(240);
            views::from_above(&left, self.points, extent_m)?;
            views::from_behind(&right, self.points)?;
            views::range_image(&range, self.points)?;
            views::intensity_image(&intensity, self.points)
        })
    }
}
