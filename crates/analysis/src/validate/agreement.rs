//! Overall error, Baron's cross-correlation and Pearson's correlation of two grids.

use serde::Serialize;

/// Sums over the cells of any number of grids. Values count from that of a cell that nobody observed, so such a cell
/// adds to nothing but the number of cells.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    cells: u64,
    observed_cells: u64,
    sums: [f64; 2],
    squares: [f64; 2],
    products: f64,
    error: f64,
}

/// How well the two sides agree at one level. A correlation is `None` if either side is constant.
#[derive(Debug, Clone, Serialize)]
pub struct Level {
    pub overall_error: f64,
    /// The overall error over the number of cells.
    pub mean_error: f64,
    pub barons: Option<f64>,
    pub pearson: Option<f64>,
    pub cell_size: f64,
    pub cell_unit: &'static str,
    pub cell_value: &'static str,
    pub cells: u64,
    pub observed_cells: u64,
    pub cell_set: &'static str,
}

impl Level {
    pub const CELL_SET: &str = "Overall error and Baron's run over all cells, Pearson's over the cells that either side \
                                observed. This is osiray's own definition.";
}

impl Tally {
    #[inline]
    pub fn add(&mut self, cell: [Option<f64>; 2]) {
        self.cells += 1;
        if cell.iter().any(Option::is_some) {
            let [real, simulated] = cell.map(Option::unwrap_or_default);
            self.observed_cells += 1;
            self.sums = [self.sums[0] + real, self.sums[1] + simulated];
            self.squares = [self.squares[0] + real * real, self.squares[1] + simulated * simulated];
            self.products += real * simulated;
            self.error += (simulated - real).abs();
        }
    }

    fn correlation(&self, cells: u64) -> Option<f64> {
        /// Less variance than this share of the mean square is rounding.
        const CONSTANT: f64 = 1e-9;
        let centred = |sum: f64, a: usize, b: usize| sum - self.sums[a] * self.sums[b] / cells as f64;
        let spreads = [0, 1].map(|side| centred(self.squares[side], side, side));
        let varies = (0..2).all(|side| spreads[side] > CONSTANT * self.squares[side]);
        varies.then(|| (centred(self.products, 0, 1) / (spreads[0] * spreads[1]).sqrt()).clamp(-1.0, 1.0))
    }

    pub fn level(&self, cell_size: f64, cell_unit: &'static str, cell_value: &'static str) -> Level {
        Level {
            overall_error: self.error,
            mean_error: self.error / self.cells.max(1) as f64,
            barons: self.correlation(self.cells),
            pearson: self.correlation(self.observed_cells),
            cell_size,
            cell_unit,
            cell_value,
            cells: self.cells,
            observed_cells: self.observed_cells,
            cell_set: Level::CELL_SET,
        }
    }
}
