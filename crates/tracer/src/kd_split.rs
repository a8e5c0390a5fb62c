//! The step by which packets and the top-level BVH are both ordered as k-d trees.

use nalgebra::Vector3;

/// The least and the greatest of some points, axis by axis.
pub fn extent(points: impl Iterator<Item = Vector3<f32>>) -> (Vector3<f32>, Vector3<f32>) {
    let empty = (Vector3::repeat(f32::MAX), Vector3::repeat(f32::MIN));
    points.fold(empty, |(low, high), point| (low.inf(&point), high.sup(&point)))
}

/// Halves items across their longest extent, between two runs of `unit`. Their `number` breaks ties.
pub fn split<T>(
    items: &mut [T],
    unit: usize,
    point: impl Fn(&T) -> Vector3<f32>,
    number: impl Fn(&T) -> usize,
) -> (&mut [T], &mut [T]) {
    let (low, high) = extent(items.iter().map(&point));
    let axis = (high - low).imax();
    let cut = items.len().div_ceil(unit) / 2 * unit;
    items.select_nth_unstable_by(cut, |a, b| point(a)[axis].total_cmp(&point(b)[axis]).then(number(a).cmp(&number(b))));
    items.split_at_mut(cut)
}
