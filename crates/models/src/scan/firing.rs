//! When the channels of a table fire within their column.

/// For each column of a cycle that repeats, the delay of each channel by its number. `None` is a channel that rests.
#[derive(Debug, Clone)]
pub(super) struct Cycle(pub Vec<Vec<Option<f64>>>);

impl Cycle {
    /// Of a sensor's modes, in microseconds, the slowest that fits into a column, or else the fastest.
    pub fn fitting(modes: Vec<Self>, column_s: f64) -> Option<Self> {
        let misfit = |cycle: &Self| {
            let overrun_us = cycle.span() - 1e6 * column_s;
            (overrun_us > 0.0, overrun_us.abs())
        };
        modes.into_iter().reduce(|best, mode| if misfit(&mode) < misfit(&best) { mode } else { best })
    }

    fn delays(&self) -> impl Iterator<Item = f64> {
        self.0.iter().flatten().flatten().copied()
    }

    fn first(&self) -> f64 {
        self.delays().fold(f64::MAX, f64::min)
    }

    /// From the first firing of a column to the last.
    pub fn span(&self) -> f64 {
        self.delays().fold(f64::MIN, f64::max) - self.first()
    }

    /// From microseconds to columns after the first firing. Delays that overrun a column shrink to fit.
    pub fn in_columns(mut self, column_s: f64) -> Self {
        let (first_us, column_us) = (self.first(), self.span().max(1e6 * column_s));
        self.0.iter_mut().flatten().flatten().for_each(|delay| *delay = (*delay - first_us) / column_us);
        self
    }

    pub fn delay(&self, firing: u32, channel: usize) -> Option<f64> {
        self.0[firing as usize % self.0.len()][channel]
    }
}
