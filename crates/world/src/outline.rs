//! Closed lines, seen from above, and the triangles that fill them.

use std::collections::BTreeMap;

use spade::handles::FixedVertexHandle;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};

use super::{Bounds, Vec3};
use osiray_base::sorting::sort_by_number;
use osiray_tracer::Bvh;

const MAX_CROSSINGS: usize = 2000;
/// Snapping merges the points that differ only by rounding.
const STEPS_PER_METRE: f64 = 8192.0;

/// A closed line with an index of its edges. It may be concave, clockwise or cross itself.
pub struct Outline<'a> {
    corners: &'a [Vec3],
    bvh: Bvh,
}

fn edge(corners: &[Vec3], at: usize) -> [Vec3; 2] {
    [corners[at], corners[(at + 1) % corners.len()]]
}

fn flat_bounds(points: [Vec3; 2]) -> Bounds {
    Bounds::of(points.map(|point| point.xy().push(0.0)))
}

impl<'a> Outline<'a> {
    pub fn new(corners: &'a [Vec3]) -> Self {
        let bounds: Vec<Bounds> = (0..corners.len()).map(|at| flat_bounds(edge(corners, at))).collect();
        Self { corners, bvh: Bvh::new(&bounds, 16) }
    }

    /// Whether it winds around `point`.
    pub fn encloses(&self, point: Vec3) -> bool {
        let mut winding = 0;
        self.bvh.visit(&flat_bounds([point, Vec3::new(f64::MAX, point.y, 0.0)]), &mut |at| {
            let [a, b] = edge(self.corners, at);
            let is_left = (b - a).xy().perp(&(point - a).xy()) > 0.0;
            winding += match (a.y <= point.y, b.y <= point.y) {
                (true, false) if is_left => 1,
                (false, true) if !is_left => -1,
                _ => 0,
            };
        });
        winding != 0
    }

    /// The triangles within it, counter-clockwise, as indices of corners; and whether they keep to all its edges. An
    /// edge that crosses an earlier one is left out, since Spade's own splitting of such edges can panic.
    pub fn triangles(&self) -> (Vec<[usize; 3]>, bool) {
        let (mut by_place, mut distinct) = (BTreeMap::new(), Vec::new());
        let vertex = |(at, corner): (usize, &Vec3)| {
            *by_place.entry([corner.x, corner.y].map(|value| (value + 0.0).to_bits())).or_insert_with(|| {
                distinct.push(at);
                FixedVertexHandle::from_index(distinct.len() - 1)
            })
        };
        let vertices: Vec<_> = self.corners.iter().enumerate().map(vertex).collect();
        let places = distinct.iter().map(|&at| Point2::new(self.corners[at].x, self.corners[at].y)).collect();
        let Ok(mut sheet) = ConstrainedDelaunayTriangulation::<Point2<f64>>::bulk_load_cdt(places, Vec::new()) else {
            return (Vec::new(), false);
        };
        let mut is_whole = true;
        for (&from, &to) in vertices.iter().zip(vertices.iter().cycle().skip(1)).filter(|(from, to)| from != to) {
            is_whole &= !sheet.try_add_constraint(from, to).is_empty();
        }
        let faces = sheet.inner_faces().map(|face| face.vertices().map(|vertex| distinct[vertex.fix().index()]));
        let is_inside = |face: &[usize; 3]| self.encloses(face.iter().map(|&at| self.corners[at]).sum::<Vec3>() / 3.0);
        (faces.filter(is_inside).collect(), is_whole)
    }

    /// Its corners, and one more wherever it crosses itself; none if it does that too often.
    fn with_crossings(&self) -> Vec<Vec3> {
        let mut corners = Vec::new();
        for [from, to] in (0..self.corners.len()).map(|at| edge(self.corners, at)) {
            let (along, mut shares) = ((to - from).xy(), vec![0.0]);
            self.bvh.visit(&flat_bounds([from, to]), &mut |other| {
                let [other_from, other_to] = edge(self.corners, other);
                let (other_along, offset) = ((other_to - other_from).xy(), (other_from - from).xy());
                let both = [other_along, along].map(|edge| offset.perp(&edge) / along.perp(&other_along));
                shares.extend(both.iter().all(|&share| share > 0.0 && share < 1.0).then_some(both[0]));
            });
            sort_by_number(&mut shares, |&share| share);
            corners.extend(shares.into_iter().map(|share| from + (to - from) * share));
            if corners.len() > self.corners.len() + 2 * MAX_CROSSINGS {
                return Vec::new();
            }
        }
        corners
    }
}

/// Corners, and triangles between them, that cover all that a closed line winds around. There are none for a tangle
/// of thousands of crossings.
pub fn fill(ring_m: &[Vec3]) -> (Vec<Vec3>, Vec<[usize; 3]>) {
    let snapped = |ring_m: &[Vec3]| -> Vec<Vec3> {
        let snap = |point: &Vec3| ((point.xy() * STEPS_PER_METRE).map(f64::round) / STEPS_PER_METRE).push(point.z);
        ring_m.iter().map(snap).collect()
    };
    let corners = snapped(ring_m);
    let outline = Outline::new(&corners);
    if let (triangles, true) = outline.triangles() {
        return (corners, triangles);
    }
    let corners = snapped(&outline.with_crossings());
    let (triangles, _) = Outline::new(&corners).triangles();
    (corners, triangles)
}

/// The triangles of [`fill`].
pub fn filled(ring_m: &[Vec3]) -> Vec<[Vec3; 3]> {
    let (corners, triangles) = fill(ring_m);
    triangles.into_iter().map(|triangle| triangle.map(|at| corners[at])).collect()
}
