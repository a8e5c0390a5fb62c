//! Lines through points in space. Directions and distances are those seen from above.

use super::{Vec2, Vec3};

pub fn distance_m(a: Vec3, b: Vec3) -> f64 {
    (a - b).xy().norm()
}

pub fn length_m(line: &[Vec3]) -> f64 {
    line.windows(2).map(|pair| distance_m(pair[0], pair[1])).sum()
}

pub fn direction(from: Vec3, to: Vec3) -> Vec2 {
    (to - from).xy().try_normalize(0.0).unwrap_or_default()
}

/// Where `point` lies along a segment: 0 beside its start and 1 beside its end.
pub fn share_along([a, b]: [Vec3; 2], point: Vec3) -> f64 {
    (point - a).xy().dot(&(b - a).xy()) / (b - a).xy().norm_squared().max(f64::MIN_POSITIVE)
}

pub fn nearest_on([a, b]: [Vec3; 2], point: Vec3) -> Vec3 {
    a + (b - a) * share_along([a, b], point).clamp(0.0, 1.0)
}

/// The line without the points that it passes within 5 mm of anyway. See Douglas and Peucker, "Algorithms for the
/// reduction of the number of points required to represent a digitized line or its caricature" (1973).
pub fn simplified(line: &[Vec3]) -> Vec<Vec3> {
    const TOLERANCE_M: f64 = 0.005;
    /// Bounds the method's worst case, which is quadratic.
    const WINDOW: usize = 256;
    let mut kept = Vec::from_iter(line.first().copied());
    let last = line.len().saturating_sub(1);
    let mut pending: Vec<_> = (0..last).step_by(WINDOW).rev().map(|from| (from, last.min(from + WINDOW))).collect();
    while let Some((from, to)) = pending.pop() {
        let miss = |at: usize| ((nearest_on([line[from], line[to]], line[at]) - line[at]).norm(), at);
        match (from + 1..to).map(miss).max_by(|a, b| a.0.total_cmp(&b.0)).filter(|worst| worst.0 > TOLERANCE_M) {
            Some((_, at)) => pending.extend([(at, to), (from, at)]),
            None => kept.push(line[to]),
        }
    }
    kept.dedup_by(|a, b| distance_m(*a, *b) < TOLERANCE_M);
    kept
}

/// The line with its segments cut into equal parts of at most `step_m`.
pub fn densified(line: &[Vec3], step_m: f64) -> Vec<Vec3> {
    let parts = line.windows(2).flat_map(|pair| {
        let count = (distance_m(pair[0], pair[1]) / step_m).ceil().max(1.0);
        (0..count as usize).map(move |part| pair[0] + (pair[1] - pair[0]) * (part as f64 / count))
    });
    parts.chain(line.last().copied()).collect()
}

/// The step from point `at` to the line that runs one metre to the left.
pub fn leftward(line: &[Vec3], at: usize) -> Vec3 {
    let before = direction(line[at.saturating_sub(1)], line[at]);
    let after = direction(line[at], line[(at + 1).min(line.len() - 1)]);
    let along = (before + after).try_normalize(1e-9).unwrap_or(after);
    // A mitre, cut short at a sharp bend.
    Vec3::new(-along.y, along.x, 0.0) / along.dot(&before).max(along.dot(&after)).max(0.5)
}

pub fn shifted(line: &[Vec3], left_m: f64, up_m: f64) -> Vec<Vec3> {
    (0..line.len()).map(|at| line[at] + leftward(line, at) * left_m + Vec3::z() * up_m).collect()
}
