//! Means and medians of any number of values, in bounded memory.

use std::collections::BTreeMap;

#[derive(Debug, Clone, Copy, Default)]
pub struct Mean {
    sum: f64,
    count: u64,
}

impl Mean {
    /// NaN does not count.
    pub fn add(&mut self, value: f64) {
        if !value.is_nan() {
            *self = Self { sum: self.sum + value, count: self.count + 1 };
        }
    }

    pub fn join(&mut self, other: &Self) {
        *self = Self { sum: self.sum + other.sum, count: self.count + other.count };
    }

    pub fn value(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

impl FromIterator<f64> for Mean {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut mean = Self::default();
        values.into_iter().for_each(|value| mean.add(value));
        mean
    }
}

/// Counts values that are not negative, each rounded to within 0.1 %.
#[derive(Debug, Clone, Default)]
pub struct Median(BTreeMap<u32, u64>);

impl Median {
    const DROPPED_BITS: u32 = 14;

    pub fn add(&mut self, value: f64) {
        let rounded = ((value as f32).to_bits() + (1 << (Self::DROPPED_BITS - 1))) >> Self::DROPPED_BITS;
        *self.0.entry(rounded).or_default() += 1;
    }

    pub fn join(&mut self, other: &Self) {
        other.0.iter().for_each(|(&rounded, count)| *self.0.entry(rounded).or_default() += count);
    }

    pub fn count(&self) -> u64 {
        self.0.values().sum()
    }

    /// The lower of the two middle values.
    pub fn value(&self) -> Option<f64> {
        let (half, mut seen) = (self.count().div_ceil(2), 0);
        let middle = self.0.iter().find(|&(_, count)| {
            seen += count;
            seen >= half
        });
        middle.map(|(rounded, _)| f32::from_bits(rounded << Self::DROPPED_BITS).into())
    }
}
