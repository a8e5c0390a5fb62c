//! Which point each pixel of a range image shows.
//!
//! Channels are staggered in azimuth and unevenly spaced in elevation, and a file does not say how. So each point is
//! widened to the step within its own row, and heightened to the spacing that most columns have at its elevation. What
//! stays empty is where beams have found nothing.

use std::ops::Range;

use super::view::{angles_deg, quantile};
use osiray_base::sorting::sort_by_number;
use osiray_models::cloud::Point;

/// A cell is a little larger than the step, or rounding to pixels leaves lines.
const OVERLAP: f32 = 1.15;
/// No scanner leaves a gap between channels that is so many times as wide as both gaps beside it.
const SUDDEN: f32 = 3.0;
/// The least and the greatest spacing that points on no grid are taken to have, as those of a radar.
const SCATTERED_PX: [f32; 2] = [3.0, 6.0];

pub struct Raster<'a> {
    pub width: usize,
    /// Row by row from the top.
    pub pixels: Vec<Option<&'a Point>>,
}

impl<'a> Raster<'a> {
    /// Each range runs from the first pixel's edge to the last one's. `row_step_deg` counts where no column shows one.
    pub fn new(
        points: &'a [Point],
        [width, height]: [usize; 2],
        edges_deg: [Range<f32>; 2],
        row_step_deg: f32,
    ) -> Self {
        let to_px = |angle_deg: f32, edges: &Range<f32>, size: usize| {
            (angle_deg - edges.start) / (edges.end - edges.start) * size as f32
        };
        let mut rows = vec![Vec::new(); height];
        for point in points {
            let [azimuth_deg, elevation_deg] = angles_deg(point);
            let row = (to_px(elevation_deg, &edges_deg[1], height) as usize).min(height - 1);
            rows[row].push((to_px(azimuth_deg, &edges_deg[0], width), point));
        }
        rows.iter_mut().for_each(|row| sort_by_number(row, |entry| entry.0.into()));

        let (step_px, is_grid) = azimuth_step_px(&rows);
        let mut raster = Self { width, pixels: vec![None; width * height] };
        for (row, pixels) in rows.iter().zip(raster.pixels.chunks_mut(width)) {
            row.iter().for_each(|&(x, point)| paint(pixels, x, OVERLAP * step_px / 2.0, point));
        }
        let row_step_px = to_px(edges_deg[1].start - row_step_deg, &edges_deg[1], height);
        let bounded =
            |spacing_px: f32| if is_grid { spacing_px } else { spacing_px.clamp(SCATTERED_PX[0], SCATTERED_PX[1]) };
        let spacings_px = raster.row_spacings_px().into_iter().map(|found| bounded(found.unwrap_or(row_step_px)));
        raster.heighten(&Vec::from_iter(spacings_px));
        raster
    }

    fn column(&self, x: usize) -> impl Iterator<Item = (usize, &'a Point)> {
        self.pixels[x..].iter().step_by(self.width).enumerate().filter_map(|(y, point)| Some((y, (*point)?)))
    }

    /// For each row of pixels, how far apart the points above and below it usually are.
    fn row_spacings_px(&self) -> Vec<Option<f32>> {
        let mut spacings = vec![Vec::new(); self.pixels.len() / self.width];
        for x in 0..self.width {
            let rows = Vec::from_iter(self.column(x).map(|(y, _)| y));
            let gap = |at: usize| Some((rows.get(at.checked_add(1)?)? - rows[at]) as f32);
            for (at, pair) in rows.windows(2).enumerate() {
                // Channels spread out gradually, so a sudden gap is the sky between two things.
                let beside = [gap(at.wrapping_sub(1)), gap(at + 1)].into_iter().flatten().reduce(f32::max);
                let own = (pair[1] - pair[0]) as f32;
                let spacing = beside.filter(|beside| own > SUDDEN * beside).unwrap_or(own);
                spacings[pair[0] + 1..pair[1]].iter_mut().for_each(|row| row.push(spacing));
            }
            // Where a row has a point, no gap needs closing.
            self.column(x).for_each(|(y, _)| spacings[y].push(1.0));
        }
        let medians =
            Vec::from_iter(spacings.into_iter().map(|row| (!row.is_empty()).then(|| quantile(row.into_iter(), 0.5))));
        // A channel that starts off the origin strays into the next row where it hits something near.
        let around = |y: usize| medians[y.saturating_sub(1)..medians.len().min(y + 2)].iter().flatten().copied();
        (0..medians.len()).map(|y| medians[y].and(around(y).reduce(f32::max))).collect()
    }

    /// Gives each empty pixel the nearest point of its column, if that is within half the spacing.
    fn heighten(&mut self, spacings_px: &[f32]) {
        for x in 0..self.width {
            let column = Vec::from_iter(self.column(x));
            for (y, spacing_px) in spacings_px.iter().enumerate() {
                let next = column.partition_point(|&(own, _)| own < y);
                let neighbours = &column[next.saturating_sub(1)..column.len().min(next + 1)];
                let nearest = neighbours.iter().min_by_key(|(own, _)| own.abs_diff(y));
                let is_near = |(own, _): &&(usize, _)| own.abs_diff(y) as f32 <= OVERLAP * spacing_px / 2.0;
                self.pixels[y * self.width + x] = nearest.filter(is_near).map(|&(_, point)| point);
            }
        }
    }
}

/// The usual step between neighbours in a row, and whether they keep to it.
fn azimuth_step_px(rows: &[Vec<(f32, &Point)>]) -> (f32, bool) {
    // The echoes of one beam have none between them.
    let gaps =
        || rows.iter().flat_map(|row| row.windows(2).map(|pair| pair[1].0 - pair[0].0)).filter(|&gap| gap > 0.01);
    // Where two staggered channels share a row, half of the gaps are shorter.
    let [usual, long] = [0.6, 0.8].map(|share| quantile(gaps(), share));
    if usual > 0.9 * long { (long, true) } else { (long.clamp(SCATTERED_PX[0], SCATTERED_PX[1]), false) }
}

/// Covers the pixels whose middles lie within `reach_px` of `x`, and at least its own. The nearest point lies on top.
fn paint<'a>(row: &mut [Option<&'a Point>], x: f32, reach_px: f32, point: &'a Point) {
    let reach_px = reach_px.max(0.5);
    let [first, end] = [x - reach_px, x + reach_px].map(|edge| (edge.round() as usize).min(row.len()));
    for pixel in &mut row[first..end] {
        *pixel = pixel.filter(|other| other.range_m <= point.range_m).or(Some(point));
    }
}
