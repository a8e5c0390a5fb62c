//! The nearest range in each cell of azimuth and elevation.

use osiray_io::clouds::LoadedCloud;

/// The whole sphere, row by row from the bottom, each from the right. Cells are centred on multiples of their size,
/// where sensors tend to put their beams.
#[derive(Debug, Clone)]
pub struct RangeImage {
    pub columns: usize,
    pub rows: usize,
    pub cell_deg: f64,
    /// Infinite where there is no return.
    ranges_m: Vec<f32>,
}

impl RangeImage {
    pub fn new(cloud: &LoadedCloud, cell_deg: f64) -> Self {
        let (columns, rows) = ((360.0 / cell_deg).round() as usize, 2 * (90.0 / cell_deg).round() as usize + 1);
        let mut ranges_m = vec![f32::INFINITY; columns * rows];
        for point in &cloud.points {
            let [across, up] = point.angles_rad().map(|angle| (angle.to_degrees() / cell_deg).round() as isize);
            let column = (across + columns as isize / 2).rem_euclid(columns as isize) as usize;
            let cell_m = &mut ranges_m[(rows / 2).saturating_add_signed(up).min(rows - 1) * columns + column];
            *cell_m = cell_m.min(point.position_m.norm() as f32);
        }
        Self { columns, rows, cell_deg, ranges_m }
    }

    pub fn ranges_m(&self) -> impl Iterator<Item = Option<f64>> {
        self.ranges_m.iter().map(|&range_m| range_m.is_finite().then_some(range_m.into()))
    }
}
