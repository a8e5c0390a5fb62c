//! Points and lines with heights, joined into one sheet of triangles without holes.

use std::collections::BTreeMap;

use spade::handles::FixedVertexHandle;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation as _};

use super::surface::column;
use crate::polyline::{distance_m, nearest_on};
use crate::{Bounds, Vec3};
use osiray_tracer::Bvh;

/// On these grids a corner is exact in the f32 of every chunk that has it.
const STEPS_PER_METRE: Vec3 = Vec3::new(1024.0, 1024.0, 16384.0);

#[derive(Default)]
pub struct Triangulation {
    pub points: Vec<Vec3>,
    by_place: BTreeMap<[i64; 2], usize>,
    edges: Vec<[usize; 2]>,
}

impl Triangulation {
    /// Gives the point's index. Of points at one place, the first sets the height.
    pub fn add_point(&mut self, point: Vec3) -> usize {
        let steps = point.component_mul(&STEPS_PER_METRE).map(f64::round);
        *self.by_place.entry([steps.x as i64, steps.y as i64]).or_insert_with(|| {
            self.points.push(steps.component_div(&STEPS_PER_METRE));
            self.points.len() - 1
        })
    }

    /// Its segments become edges of triangles, unless they cross earlier ones.
    pub fn add_line(&mut self, line: &[Vec3]) -> Vec<usize> {
        let indices: Vec<usize> = line.iter().map(|&point| self.add_point(point)).collect();
        self.edges.extend(indices.windows(2).map(|pair| [pair[0], pair[1]]).filter(|[from, to]| from != to));
        indices
    }

    /// The constrained Delaunay triangles, counter-clockwise, as indices of points.
    pub fn triangles(&self) -> Vec<[usize; 3]> {
        let places = self.points.iter().map(|point| point - self.points[0]).map(|at| Point2::new(at.x, at.y));
        let Ok(mut sheet) =
            ConstrainedDelaunayTriangulation::<Point2<f64>>::bulk_load_cdt(places.collect(), Vec::new())
        else {
            return Vec::new();
        };
        for [from, to] in self.edges.iter().map(|edge| edge.map(FixedVertexHandle::from_index)) {
            sheet.try_add_constraint(from, to);
        }
        sheet.inner_faces().map(|face| face.vertices().map(|vertex| vertex.fix().index())).collect()
    }
}

/// Segments with an index by place.
#[derive(Debug, Default)]
pub struct Segments {
    segments: Vec<[Vec3; 2]>,
    bvh: Bvh,
}

impl Segments {
    pub const EMPTY: Self = Self { segments: Vec::new(), bvh: Bvh::EMPTY };

    pub fn new(segments: Vec<[Vec3; 2]>) -> Self {
        let flat = |segment: &[Vec3; 2]| Bounds::of(segment.map(|end| end.xy().push(0.0)));
        Self { bvh: Bvh::new(&segments.iter().map(flat).collect::<Vec<_>>(), 4), segments }
    }

    /// The nearest point on any of them, seen from above.
    pub fn nearest_to(&self, point: Vec3) -> Option<Vec3> {
        let on = |index: usize| nearest_on(self.segments[index], point);
        self.bvh.nearest(point.xy().push(0.0), |index| distance_m(on(index), point)).map(on)
    }

    /// Calls `visit` with at least those that are above or below `region`.
    pub fn visit(&self, region: &Bounds, mut visit: impl FnMut(&[Vec3; 2])) {
        self.bvh.visit(&column(region, 0.0), &mut |index| visit(&self.segments[index]));
    }
}
