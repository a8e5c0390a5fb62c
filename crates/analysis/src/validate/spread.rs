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

    pub fn count(&self) -> u64 {
        self.count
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

    /// NaN does not count.
    pub fn add(&mut self, value: f64) {
        if value.is_nan() {
            return;
        }
        let rounded =
            ((value.clamp(0.0, 1e30).abs() as f32).to_bits() + (1 << (Self::DROPPED_BITS - 1))) >> Self::DROPPED_BITS;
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
        self.percentile(50)
    }

    /// The mean of this share of the values, from the least up.
    pub fn mean_of_lowest(&self, share: f64) -> Option<f64> {
        let wanted = self.count() as f64 * share;
        let mut left = wanted;
        let sums = self.0.iter().map(|(rounded, &count)| {
            let taken = left.min(count as f64);
            left -= taken;
            taken * f64::from(f32::from_bits(rounded << Self::DROPPED_BITS))
        });
        (wanted > 0.0).then(|| sums.sum::<f64>() / wanted)
    }

    /// The least value that has this share of all at or below it.
    pub fn percentile(&self, percent: u64) -> Option<f64> {
        let (wanted, mut seen) = ((self.count() * percent).div_ceil(100), 0);
        let middle = self.0.iter().find(|&(_, count)| {
            seen += count;
            seen >= wanted
        });
        middle.map(|(rounded, _)| f32::from_bits(rounded << Self::DROPPED_BITS).into())
    }
}

/// About `most` of the items, from all over. Steps of the golden ratio keep no beat with the rings of a scan.
pub fn evenly<T: Copy>(items: &[T], most: usize) -> impl Iterator<Item = T> {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let share = most as f64 / items.len() as f64;
    items.iter().zip(0..).filter(move |&(_, index)| (f64::from(index) * GOLDEN).fract() < share).map(|(&item, _)| item)
}

/// The value that has `share` of them below it. There must be one.
pub fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    let place = ((values.len() - 1) as f64 * share).round() as usize;
    *values.select_nth_unstable_by(place, f64::total_cmp).1
}
