//! What is known to be hidden in one beam: a tree of planes through the origin that cuts the beam into convex cells.
//!
//! It starts with the beam's outline alone, and learns of a triangle only when that has blocked a ray.

use std::ops::Range;

use nalgebra::Matrix3;

use super::facet::{DEPTH_MARGIN, Facet};
use super::polygon::{Polygon, Polygons};
use super::volume::Volume;
use crate::world::Vec3;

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
    /// One to a column.
    pub half_edges_m: Matrix3<f64>,
}

impl Block {
    /// The least and the greatest product of `normal` with a point of the box.
    fn extent(&self, normal: Vec3) -> [f64; 2] {
        let (middle, reach) = (normal.dot(&self.centre_m), self.half_edges_m.tr_mul(&normal).abs().sum());
        [middle - reach, middle + reach]
    }
}

#[derive(Default)]
pub struct Shadows {
    cells: Vec<Cell>,
    pending_cells: Vec<usize>,
    pending_parts: Vec<(usize, Polygon)>,
}

impl Shadows {
    pub fn restart(&mut self, volume: &Volume, polygons: &mut Polygons) {
        self.cells.clear();
        self.cells.push(Cell { content: Content::Outside, parent: OUTSIDE, horizon_m: -1.0 });
        self.add_slices(volume, 0..volume.slice_count(), OUTSIDE, polygons);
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
        let mut window = polygons.add(&pyramid.edges);
        for normal in volume.bevels() {
            window = polygons.clip(window, normal, 0.0).unwrap_or(window);
        }
        for normal in pyramid.sides.into_iter().chain(volume.bevels()) {
            parent = self.add(Content::Split { normal, sides: [self.cells.len() + 1, OUTSIDE] }, parent);
        }
        self.add(Content::Leaf { window, wall: Vec3::zeros() }, parent);
        first
    }

    /// Nothing farther can be seen in the beam.
    pub fn horizon_m(&self) -> f64 {
        self.cells[ROOT].horizon_m
    }

    /// False only if a box that is `nearest_m` away is wholly hidden or outside the beam.
    pub fn may_show(&mut self, block: &Block, nearest_m: f64) -> bool {
        self.pending_cells.clear();
        let mut next = Some(ROOT);
        while let Some(index) = next.take().or_else(|| self.pending_cells.pop()) {
            let cell = &self.cells[index];
            match cell.content {
                _ if cell.horizon_m < nearest_m => {}
                Content::Leaf { wall, .. } if block.extent(wall)[0] <= 1.0 => return true,
                Content::Split { normal, sides: [above, below] } => {
                    let [least, greatest] = block.extent(normal);
                    next = (greatest >= 0.0).then_some(above);
                    self.pending_cells.extend((least <= 0.0 && below != OUTSIDE).then_some(below));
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
        self.pending_parts.push((cell, polygon));
        while let Some((index, polygon)) = self.pending_parts.pop() {
            let is_open = |cell: usize| self.cells[cell].horizon_m >= nearest_m;
            match self.cells[index].content {
                Content::Leaf { wall, .. } if is_open(index) => {
                    if let Some(part) = polygons.clip(polygon, -wall, -1.0) {
                        keep(index, part, polygons);
                    }
                }
                Content::Split { normal, sides } => {
                    let parts = match sides.map(is_open) {
                        [true, true] => polygons.split(polygon, normal),
                        [true, false] => [polygons.clip(polygon, normal, 0.0), None],
                        [false, true] => [None, polygons.clip(polygon, -normal, 0.0)],
                        [false, false] => [None, None],
                    };
                    self.pending_parts
                        .extend(sides.into_iter().zip(parts).filter_map(|(side, part)| Some((side, part?))));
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
        for normal in blocker.shadow_sides(probe).into_iter().chain([wall - old_wall]) {
            match polygons.split(window, normal) {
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
        // Cells are numbered after their parents, so an unchanged horizon above the leaf ends the way up.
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
