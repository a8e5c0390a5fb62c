//! The points that carry the ground on from the road, each at the height of the nearest point of the road.
//!
//! They lie on rays that go out from the lines, so they depend neither on the map's origin nor on far parts of the road.

use super::plan::LineRole;
use super::surface::HeightField;
use super::triangulation::Segments;
use crate::Vec3;
use crate::polyline::{distance_m, leftward};

/// The distances from the road of the rings of points. Each is also about the spacing within its ring.
const RINGS_M: [f64; 6] = [16.0, 48.0, 144.0, 432.0, 2000.0, 9000.0];
/// A ray must be clear of other lines to this multiple of a ring, so that no cliff forms between two roads.
const LOOKOUT: f64 = 1.5;
/// A ray ends where the road is nearer than this share of its length.
const CLEAR_SHARE: f64 = 0.9;
/// A ray that halved a corner would be equally near to two segments, and rounding would pick between them.
const SKEW_RAD: f64 = 0.0137;

pub fn points(lines: &[(LineRole, Vec<Vec3>)], lanes: &HeightField) -> Vec<Vec3> {
    let segments = lines.iter().flat_map(|(_, line)| {
        // A line of one point counts as a segment too.
        line.windows(2.min(line.len())).map(|pair| [pair[0], pair[pair.len() - 1]])
    });
    let (road, mut points) = (Segments::new(segments.collect()), Vec::new());
    for (_, line) in lines.iter().filter(|(role, _)| *role != LineRole::Middle) {
        let mut rays = rays_around(line);
        for ring_m in RINGS_M {
            // A ray that ends close to the one before it adds no point, and goes on only if that one does.
            let mut last: Option<(Vec3, bool)> = None;
            rays.retain(|[start, outward]| {
                let end = start + (outward + Vec3::z().cross(outward) * SKEW_RAD) * (LOOKOUT * ring_m);
                if let Some((_, is_clear)) = last.filter(|&(last_end, _)| distance_m(last_end, end) < ring_m) {
                    return is_clear;
                }
                let is_far = |&nearest: &Vec3| distance_m(nearest, end) >= CLEAR_SHARE * LOOKOUT * ring_m;
                let nearest = road.nearest_to(end).filter(is_far);
                let point = nearest.map(|nearest| nearest + (end - nearest).xy().push(0.0) / LOOKOUT);
                points.extend(point.filter(|&point| lanes.level_at(point).is_none()));
                last.insert((end, nearest.is_some())).1
            });
        }
    }
    points
}

/// Starts and directions: along the left of a line, around its end, back along its right and around its start.
fn rays_around(line: &[Vec3]) -> Vec<[Vec3; 2]> {
    let left = |at: usize| [line[at], leftward(line, at).try_normalize(0.0).unwrap_or(Vec3::y())];
    let mut side: Vec<[Vec3; 2]> = (0..line.len()).map(left).collect();
    let mut rays = Vec::new();
    for _ in 0..2 {
        let [end, left] = side[side.len() - 1];
        let ahead = left.cross(&Vec3::z());
        rays.extend(&side);
        rays.extend([ahead + left, ahead, ahead - left].map(|outward| [end, outward.normalize()]));
        side = side.into_iter().rev().map(|[start, left]| [start, -left]).collect();
    }
    rays
}
