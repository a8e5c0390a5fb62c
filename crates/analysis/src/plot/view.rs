//! The scales of a picture. The frames of an animation share one set, so that nothing jumps.

use std::collections::BTreeSet;

use osiray_models::cloud::{Point, PointKind};

/// The azimuths or the elevations that have points, in degrees.
#[derive(Debug, Clone, Copy)]
pub(super) struct Angles {
    pub low: f32,
    pub high: f32,
    /// The usual one between neighbours.
    pub step: f32,
}

#[derive(Debug, Clone, Copy)]
pub struct View {
    pub(super) points: usize,
    /// Nearly all points are nearer than this.
    pub(super) reach_m: f32,
    pub(super) farthest_m: f32,
    pub(super) fastest_m_s: f32,
    /// The ends of the scale of ranges.
    pub(super) ranges_m: [f32; 2],
    /// The start of the scale of heights.
    pub(super) floor_m: f32,
    /// The least and the greatest x and y.
    pub(super) corners_m: [(f32, f32); 2],
    pub(super) angles: [Angles; 2],
}

/// The value that this share of all values lie below; 0 if there are none.
pub(super) fn quantile(values: impl Iterator<Item = f32>, share: f32) -> f32 {
    let mut values: Vec<f32> = values.filter(|value| !value.is_nan()).collect();
    let index = ((values.len() as f32 - 1.0) * share).max(0.0) as usize;
    let last = values.len().checked_sub(1);
    last.map_or(0.0, |last| *values.select_nth_unstable_by(index.min(last), f32::total_cmp).1)
}

pub(super) fn angles_deg(point: &Point) -> [f32; 2] {
    [point.azimuth_rad, point.elevation_rad].map(|angle| angle.to_degrees() as f32)
}

impl View {
    pub fn of(points: &[Point]) -> Self {
        // No scale reaches farther, whatever a file holds.
        const LARGEST: f32 = 1e9;
        let of = |value: fn(&Point) -> f32, share| quantile(points.iter().map(value), share).clamp(-LARGEST, LARGEST);
        let range_m = |share| of(|point| point.range_m, share);
        let angles = [0, 1].map(|axis| {
            let centidegrees = |point| (angles_deg(point)[axis] * 100.0).round() as i16;
            let all: BTreeSet<i16> = points.iter().map(centidegrees).collect();
            let degrees = || all.iter().map(|&angle| f32::from(angle) / 100.0);
            let step = quantile(degrees().zip(degrees().skip(1)).map(|(a, b)| b - a), 0.5);
            Angles { low: degrees().next().unwrap_or(0.0), high: degrees().next_back().unwrap_or(0.0), step }
        });
        let near_m = range_m(0.0).floor().max(1.0);
        Self {
            points: points.len(),
            reach_m: range_m(0.97),
            farthest_m: range_m(1.0),
            fastest_m_s: of(|point| point.radial_velocity_m_s.abs(), 1.0),
            ranges_m: [near_m, range_m(0.995).ceil().max(near_m + 1.0)],
            floor_m: of(|point| if point.kind == PointKind::Ghost { f32::NAN } else { point.position_m[2] }, 0.05)
                .floor(),
            corners_m: [0.0, 1.0]
                .map(|end| (of(|point| point.position_m[0], end), of(|point| point.position_m[1], end))),
            angles,
        }
    }

    /// Scales that hold both.
    pub fn joined(self, other: Self) -> Self {
        let [fuller, other] = if self.points >= other.points { [self, other] } else { [other, self] };
        if other.points == 0 {
            return fuller;
        }
        let angles = [0, 1].map(|axis| {
            let (own, other) = (fuller.angles[axis], other.angles[axis]);
            Angles { low: own.low.min(other.low), high: own.high.max(other.high), ..own }
        });
        let ([low, high], [other_low, other_high]) = (fuller.corners_m, other.corners_m);
        Self {
            corners_m: [
                (low.0.min(other_low.0), low.1.min(other_low.1)),
                (high.0.max(other_high.0), high.1.max(other_high.1)),
            ],
            reach_m: fuller.reach_m.max(other.reach_m),
            farthest_m: fuller.farthest_m.max(other.farthest_m),
            fastest_m_s: fuller.fastest_m_s.max(other.fastest_m_s),
            ranges_m: [fuller.ranges_m[0].min(other.ranges_m[0]), fuller.ranges_m[1].max(other.ranges_m[1])],
            angles,
            ..fuller
        }
    }
}
