//! What is known to be hidden in one beam: a tree of planes through the origin that cuts the beam into convex cells.
//!
//! It starts with the beam's outline alone, and learns of a triangle only when that has blocked a ray.

use std::ops::Range;

use super::facet::{DEPTH_MARGIN, Facet};
use super::polygon::{Polygon, Polygons};
use super::volume::Volume;
use crate::Vec3;

/// The cell of all directions outside the beam.
const OUTSIDE: usize = 0;
pub const ROOT: usize = 1;

#[derive(Clone, Copy)]
enum Content {
    Outside,
    /// The cells above and below the plane.
    Split {
        normal: Vec3,
        sides: [usize; 2],
    },
    /// `window` holds its directions. A point is hidden if its product with `wall` is above 1.
    Leaf {
        window: Polygon,
        wall: Vec3,
    },
}

#[derive(Clone, Copy)]
struct Cell {
    content: Content,
    parent: usize,
    /// Nothing farther can be seen in it.
    horizon_m: f64,
}

/// A box at any angle.
pub struct Block {
    pub centre_m: Vec3,
    pub half_edges_m: [Vec3; 3],
}

impl Block {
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
pub struct Shadows {
    cells: Vec<Cell>,
    /// The cell within the outline of a convex beam; the root for any other.
    inner: usize,
    pending_cells: Vec<usize>,
    pending_parts: Vec<(usize, Polygon)>,
}

impl Shadows {
    pub fn restart(&mut self, volume: &Volume, polygons: &mut Polygons) {
        self.cells.clear();
        self.cells.push(Cell { content: Content::Outside, parent: OUTSIDE, horizon_m: -1.0 });
        self.add_slices(volume, 0..volume.slice_count(), OUTSIDE, polygons);
        self.inner = if volume.slice_count() == 1 { self.cells.len() - 1 } else { ROOT };
    }

    fn add(&mut self, content: Content, parent: usize) -> usize {
        self.cells.push(Cell { content, parent, horizon_m: f64::INFINITY });
        self.cells.len() - 1
    }

    fn add_slices(
        &mut self,
        volume: &Volume,
        slices: Range<usize>,
        mut parent: usize,
        polygons: &mut Polygons,
    ) -> usize {
        let first = self.cells.len();
        if slices.len() > 1 {
            let middle = slices.start + slices.len() / 2;
            let (sin, cos) = libm::sincos(volume.azimuth_rad(middle as f64));
            self.add(Content::Outside, parent);
            let halves = [middle..slices.end, slices.start..middle];
            let sides = halves.map(|half| self.add_slices(volume, half, first, polygons));
            self.cells[first].content = Content::Split { normal: Vec3::new(-sin, cos, 0.0), sides };
            return first;
        }
        let pyramid = volume.slice(slices.start);
        // The smaller the window, the sooner it is covered.
        let mut window = polygons.add(&pyramid.edges);
        for normal in volume.bevels() {
            window = polygons.clip(window, normal, 0.0).unwrap_or(window);
        }
        for normal in pyramid.sides {
            parent = self.add(Content::Split { normal, sides: [self.cells.len() + 1, OUTSIDE] }, parent);
        }
        self.add(Content::Leaf { window, wall: Vec3::zeros() }, parent);
        first
    }

    /// Nothing farther can be seen in the beam.
    pub fn horizon_m(&self) -> f64 {
        self.cells[ROOT].horizon_m
    }

    /// False only if a box that is `nearest_m` away is wholly hidden. It has been tested against the beam's hull.
    pub fn may_show(&mut self, block: &Block, nearest_m: f64) -> bool {
        self.pending_cells.clear();
        let mut next = Some(self.inner);
        while let Some(index) = next.take().or_else(|| self.pending_cells.pop()) {
            let cell = &self.cells[index];
            match cell.content {
                _ if cell.horizon_m < nearest_m => {}
                Content::Leaf { wall, .. } if block.extent(wall)[0] <= 1.0 => return true,
                Content::Split { normal, sides: [above, below] } => {
                    let [least, greatest] = block.extent(normal);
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
    pub fn sift(
        &mut self,
        (cell, polygon): (usize, Polygon),
        nearest_m: f64,
        polygons: &mut Polygons,
        mut keep: impl FnMut(usize, Polygon, &Polygons),
    ) {
        let mut next = Some((cell, polygon));
        while let Some((index, polygon)) = next.take().or_else(|| self.pending_parts.pop()) {
            let is_open = |cell: usize| self.cells[cell].horizon_m >= nearest_m;
            match self.cells[index].content {
                Content::Leaf { wall, .. } if is_open(index) => {
                    if let Some(part) = polygons.clip(polygon, -wall, -1.0) {
                        keep(index, part, polygons);
                    }
                }
                Content::Split { normal, sides: [above, below] } => {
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
        matches!(self.cells[leaf].content, Content::Leaf { wall, .. } if wall.dot(&point_m) <= 1.0 + DEPTH_MARGIN / 2.0)
    }

    /// Adds to one leaf the shadow of a facet that blocks its direction `probe`. False if there is no room for it.
    pub fn cast(&mut self, leaf: usize, blocker: &Facet, probe: Vec3, polygons: &mut Polygons) -> bool {
        let Content::Leaf { mut window, wall: old_wall } = self.cells[leaf].content else { return false };
        let (wall, mut cell, mut has_room) = (blocker.plane / (1.0 + DEPTH_MARGIN), leaf, true);
        // The side that cuts deepest goes first, which leaves fewer slivers.
        let depth =
            |side: Vec3| (polygons.corners(window).iter().map(|corner| side.dot(corner)).fold(0.0, f64::min), side);
        let [a, b, c] = blocker.shadow_sides(probe);
        let mut cuts = [depth(a), depth(b), depth(c), (0.0, wall - old_wall)];
        cuts.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, normal) in cuts {
            match polygons.split(window, normal, [true; 2]) {
                [Some(shaded), Some(rest)] => {
                    let sides = [shaded, rest].map(|window| self.add(Content::Leaf { window, wall: old_wall }, cell));
                    sides.iter().for_each(|&side| self.update_horizon(side, polygons));
                    self.cells[cell].content = Content::Split { normal, sides };
                    (cell, window) = (sides[0], shaded);
                }
                [shaded, _] => has_room &= shaded.is_some(),
            }
        }
        if has_room {
            self.cells[cell].content = Content::Leaf { window, wall };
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
            Content::Split { sides: [a, b], .. } => self.cells[a].horizon_m.max(self.cells[b].horizon_m),
            Content::Leaf { window, wall } if wall != Vec3::zeros() => {
                let range_m = |direction: &Vec3| direction.norm() / wall.dot(direction).max(f64::MIN_POSITIVE);
                polygons.corners(window).iter().map(range_m).fold(0.0, f64::max)
            }
            _ => return,
        };
    }
}
