//! What is known to be hidden in one beam. It is a binary space partition (BSP) by planes through the origin, whose
//! leaves are convex cells, as in Chin and Feiner, "Near real-time shadow generation using BSP trees" (1989).
//!
//! It starts with the beam's outline alone, and learns of a triangle only when that has blocked a ray.

use std::ops::Range;

use super::facet::{DEPTH_MARGIN, Facet};
use super::polygon::{Polygon, Polygons};
use super::volume::BeamVolume;
use crate::Vec3;

/// The cell of all directions outside the beam.
const OUTSIDE: usize = 0;
pub const ROOT: usize = 1;

#[derive(Clone, Copy)]
enum CellKind {
    Outside,
    /// The cells above and below the plane.
    Split {
        normal: Vec3,
        sides: [usize; 2],
    },
    /// `section` is a cross-section of the cell. `occluder` is the plane behind which the cell is hidden: a point is
    /// behind it if their product is above 1. It is zero while nothing is known.
    Leaf {
        section: Polygon,
        occluder: Vec3,
    },
}

#[derive(Clone, Copy)]
struct Cell {
    content: CellKind,
    parent: usize,
    /// Nothing farther can be seen in it.
    horizon_m: f64,
}

/// A box at any angle.
pub struct OrientedBox {
    pub centre_m: Vec3,
    pub half_edges_m: [Vec3; 3],
}

impl OrientedBox {
    /// The least and the greatest product of `normal` with a point of the box.
    #[inline(always)]
    fn extent(&self, normal: Vec3) -> [f64; 2] {
        let [a, b, c] = &self.half_edges_m;
        let (middle, reach) =
            (normal.dot(&self.centre_m), normal.dot(a).abs() + normal.dot(b).abs() + normal.dot(c).abs());
        [middle - reach, middle + reach]
    }
}

#[derive(Default)]
pub struct BeamTree {
    cells: Vec<Cell>,
    /// The cell within the outline of a convex beam; the root for any other.
    inner: usize,
    pending_cells: Vec<usize>,
    pending_parts: Vec<(usize, Polygon)>,
}

impl BeamTree {
    pub fn restart(&mut self, volume: &BeamVolume, polygons: &mut Polygons) {
        self.cells.clear();
        self.cells.push(Cell { content: CellKind::Outside, parent: OUTSIDE, horizon_m: -1.0 });
        self.add_slices(volume, 0..volume.slice_count(), OUTSIDE, polygons);
        self.inner = if volume.slice_count() == 1 { self.cells.len() - 1 } else { ROOT };
    }

    fn add(&mut self, content: CellKind, parent: usize) -> usize {
        self.cells.push(Cell { content, parent, horizon_m: f64::INFINITY });
        self.cells.len() - 1
    }

    fn add_slices(
        &mut self,
        volume: &BeamVolume,
        slices: Range<usize>,
        mut parent: usize,
        polygons: &mut Polygons,
    ) -> usize {
        let first = self.cells.len();
        if slices.len() > 1 {
            let middle = slices.start + slices.len() / 2;
            let (sin, cos) = libm::sincos(volume.azimuth_rad(middle as f64));
            self.add(CellKind::Outside, parent);
            let halves = [middle..slices.end, slices.start..middle];
            let sides = halves.map(|half| self.add_slices(volume, half, first, polygons));
            self.cells[first].content = CellKind::Split { normal: Vec3::new(-sin, cos, 0.0), sides };
            return first;
        }
        let pyramid = volume.slice(slices.start);
        // The smaller the section, the sooner it is covered.
        let mut section = polygons.add(&pyramid.edges);
        for normal in volume.bevels() {
            section = polygons.clip(section, normal, 0.0).unwrap_or(section);
        }
        for normal in pyramid.sides {
            parent = self.add(CellKind::Split { normal, sides: [self.cells.len() + 1, OUTSIDE] }, parent);
        }
        self.add(CellKind::Leaf { section, occluder: Vec3::zeros() }, parent);
        first
    }

    /// Nothing farther can be seen in the beam.
    pub fn horizon_m(&self) -> f64 {
        self.cells[ROOT].horizon_m
    }

    /// False only if a box that is `nearest_m` away is wholly hidden. It has been tested against the beam's hull.
    pub fn may_show(&mut self, bounds: &OrientedBox, nearest_m: f64) -> bool {
        self.pending_cells.clear();
        let mut next = Some(self.inner);
        while let Some(index) = next.take().or_else(|| self.pending_cells.pop()) {
            let cell = &self.cells[index];
            match cell.content {
                _ if cell.horizon_m < nearest_m => {}
                CellKind::Leaf { occluder, .. } if bounds.extent(occluder)[0] <= 1.0 => return true,
                CellKind::Split { normal, sides: [above, below] } => {
                    let [least, greatest] = bounds.extent(normal);
                    next = (greatest >= 0.0).then_some(above);
                    if least <= 0.0 && self.cells[below].horizon_m >= nearest_m {
                        self.pending_cells.push(below);
                    }
                }
                _ => {}
            }
        }
        false
    }

    /// Cuts a polygon that lies in `cell` and is `nearest_m` away into the parts that may show, each with its leaf.
    pub fn clip_to_visible(
        &mut self,
        cell: usize,
        polygon: Polygon,
        nearest_m: f64,
        polygons: &mut Polygons,
        mut keep: impl FnMut(usize, Polygon, &Polygons),
    ) {
        let mut next = Some((cell, polygon));
        while let Some((index, polygon)) = next.take().or_else(|| self.pending_parts.pop()) {
            let is_open = |cell: usize| self.cells[cell].horizon_m >= nearest_m;
            match self.cells[index].content {
                CellKind::Leaf { occluder, .. } if is_open(index) => {
                    if let Some(part) = polygons.clip(polygon, -occluder, -1.0) {
                        keep(index, part, polygons);
                    }
                }
                CellKind::Split { normal, sides: [above, below] } => {
                    next = match polygons.split(polygon, normal, [is_open(above), is_open(below)]) {
                        [Some(upper), Some(lower)] => {
                            self.pending_parts.push((below, lower));
                            Some((above, upper))
                        }
                        [Some(upper), None] => Some((above, upper)),
                        [None, lower] => lower.map(|lower| (below, lower)),
                    };
                }
                _ => {}
            }
        }
    }

    /// Whether `point_m`, of a cell that was a leaf, is still not known to be hidden.
    pub fn is_open(&self, leaf: usize, point_m: Vec3) -> bool {
        matches!(self.cells[leaf].content, CellKind::Leaf { occluder, .. } if occluder.dot(&point_m) <= 1.0 + DEPTH_MARGIN / 2.0)
    }

    /// Adds to one leaf the shadow of a facet that blocks its direction `probe`. False if there is no room for it.
    pub fn add_shadow(&mut self, leaf: usize, facet: &Facet, probe: Vec3, polygons: &mut Polygons) -> bool {
        let CellKind::Leaf { mut section, occluder: old_occluder } = self.cells[leaf].content else { return false };
        let (occluder, mut cell, mut has_room) = (facet.plane / (1.0 + DEPTH_MARGIN), leaf, true);
        // The side that cuts deepest goes first, which leaves fewer slivers.
        let depth =
            |side: Vec3| (polygons.corners(section).iter().map(|corner| side.dot(corner)).fold(0.0, f64::min), side);
        let [a, b, c] = facet.shadow_sides(probe);
        let mut cuts = [depth(a), depth(b), depth(c), (0.0, occluder - old_occluder)];
        cuts.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, normal) in cuts {
            match polygons.split(section, normal, [true; 2]) {
                [Some(shaded), Some(rest)] => {
                    let sides = [shaded, rest]
                        .map(|section| self.add(CellKind::Leaf { section, occluder: old_occluder }, cell));
                    sides.iter().for_each(|&side| self.update_horizon(side, polygons));
                    self.cells[cell].content = CellKind::Split { normal, sides };
                    (cell, section) = (sides[0], shaded);
                }
                [shaded, _] => has_room &= shaded.is_some(),
            }
        }
        if has_room {
            self.cells[cell].content = CellKind::Leaf { section, occluder };
        }
        // The new cells, which are numbered after the leaf, all need a horizon. Above them, an unchanged one is the last.
        while cell != OUTSIDE {
            let before_m = self.cells[cell].horizon_m;
            self.update_horizon(cell, polygons);
            cell =
                if cell <= leaf && self.cells[cell].horizon_m == before_m { OUTSIDE } else { self.cells[cell].parent };
        }
        has_room
    }

    fn update_horizon(&mut self, cell: usize, polygons: &Polygons) {
        self.cells[cell].horizon_m = match self.cells[cell].content {
            CellKind::Split { sides: [a, b], .. } => self.cells[a].horizon_m.max(self.cells[b].horizon_m),
            CellKind::Leaf { section, occluder } if occluder != Vec3::zeros() => {
                let range_m = |direction: &Vec3| direction.norm() / occluder.dot(direction).max(f64::MIN_POSITIVE);
                polygons.corners(section).iter().map(range_m).fold(0.0, f64::max)
            }
            _ => return,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Sides;

    fn square_beam() -> (BeamTree, Polygons) {
        let (mut tree, mut polygons) = <(BeamTree, Polygons)>::default();
        tree.restart(&BeamVolume::new([std::f64::consts::FRAC_PI_2; 2], false), &mut polygons);
        (tree, polygons)
    }

    fn shade(tree: &mut BeamTree, polygons: &mut Polygons, corners: [[f64; 2]; 3], probe: Vec3) {
        let facet = Facet::new(corners.map(|[y, z]| Vec3::new(10.0, y, z)), Sides::Both).unwrap();
        assert!(tree.add_shadow(tree.inner, &facet, probe.normalize(), polygons));
    }

    /// Of a wall across the whole beam.
    fn visible_area_m2(tree: &mut BeamTree, polygons: &mut Polygons, x_m: f64) -> f64 {
        let wall = polygons.add(
            &[[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]].map(|[y, z]| Vec3::new(x_m, 99.0 * y, 99.0 * z)),
        );
        let mut area_m2 = 0.0;
        tree.clip_to_visible(ROOT, wall, x_m, polygons, |_, part, polygons| area_m2 += polygons.area(part));
        area_m2
    }

    #[test]
    fn a_triangle_hides_its_projection_and_nothing_before_it() {
        let (mut tree, mut polygons) = square_beam();
        shade(&mut tree, &mut polygons, [[0.0, 0.0], [4.0, 0.0], [0.0, 3.0]], Vec3::new(10.0, 1.0, 1.0));
        assert!((visible_area_m2(&mut tree, &mut polygons, 5.0) - 100.0).abs() < 1e-6);
        // At twice the range, the 6 m² of the triangle cover 24 m² of the beam's 1,600.
        assert!((visible_area_m2(&mut tree, &mut polygons, 20.0) - 1576.0).abs() < 0.01);
        let cube = |y: f64| OrientedBox {
            centre_m: Vec3::new(20.0, y, 2.0),
            half_edges_m: [Vec3::x(), Vec3::y() / 2.0, Vec3::z() / 2.0],
        };
        assert!(!tree.may_show(&cube(2.0), 19.0) && tree.may_show(&cube(0.0), 19.0));
        assert_eq!(tree.horizon_m(), f64::INFINITY);
    }

    #[test]
    fn a_wall_across_the_beam_puts_the_horizon_at_its_farthest_corner() {
        let (mut tree, mut polygons) = square_beam();
        shade(&mut tree, &mut polygons, [[-90.0, -30.0], [90.0, -30.0], [0.0, 90.0]], Vec3::x());
        assert!((tree.horizon_m() - 300_f64.sqrt()).abs() < 1e-3);
    }
}
