//! The inverse sensor model: which cells of the ground plane a scan shows as occupied, and which as free.

use std::f64::consts::TAU;

use super::Ground;
use super::agreement::Tally;
use osiray_io::clouds::LoadedCloud;
use osiray_world::{Pose, Vec2};

/// A vehicle passes under what is higher.
const HEADROOM_M: f64 = 2.5;

/// Log-odds, in steps that take a probability of 0.5 to 0.7.
type Evidence = i8;
const ODDS_PER_STEP: f64 = 0.7 / 0.3;
const FREE: Evidence = -1;
const OCCUPIED: Evidence = 3;
const MOST_EVIDENCE: Evidence = 6;

/// A square of the world's cells.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Window {
    pub cell_m: f64,
    pub side: usize,
    /// The column and row of its first cell among the world's.
    pub corner: [i64; 2],
}

impl Window {
    pub fn around(centre_m: Vec2, reach_m: f64, cell_m: f64) -> Self {
        let half = (reach_m / cell_m).round().max(1.0);
        let corner = [centre_m.x, centre_m.y].map(|at_m| ((at_m / cell_m).round() - half) as i64);
        Self { cell_m, side: 2 * half as usize, corner }
    }

    fn index(&self, cell: [i64; 2]) -> Option<usize> {
        let along = |axis: usize| usize::try_from(cell[axis] - self.corner[axis]).ok().filter(|&at| at < self.side);
        Some(along(1)? * self.side + along(0)?)
    }

    fn index_at(&self, place_m: Vec2) -> Option<usize> {
        self.index([place_m.x, place_m.y].map(|at_m| (at_m / self.cell_m).floor() as i64))
    }

    /// Row by row.
    fn cells(self) -> impl Iterator<Item = [i64; 2]> {
        let along = move |axis: usize| self.corner[axis]..self.corner[axis] + self.side as i64;
        along(1).flat_map(move |row| along(0).map(move |column| [column, row]))
    }
}

/// `None` where nothing was observed.
pub type Grid = Vec<Option<Evidence>>;

/// A return between the ground's clearance and a vehicle's headroom occupies its cell. A lower one frees its cell.
/// Each sector is free up to its nearest obstacle or, if it has none, up to its farthest ground.
pub fn scan_grid(cloud: &LoadedCloud, pose: &Pose, window: Window, sector_deg: f64) -> Grid {
    let mut grid = vec![None; window.side * window.side];
    let (turn, sensor_m) = (pose.rotation.to_rotation_matrix(), pose.translation.vector.xy());
    let points_m = cloud.points.iter().map(|point| turn * point.position_m);
    let Some(ground) = Ground::fit(points_m.clone()) else { return grid };

    let sectors = (360.0 / sector_deg).round();
    let sector_of =
        |to_m: Vec2| (libm::atan2(to_m.y, to_m.x) / TAU * sectors + sectors + 0.5) as usize % sectors as usize;
    let mut seen_m = vec![(f64::INFINITY, 0.0_f64); sectors as usize];
    for point_m in points_m {
        let (height_m, range_m) = (ground.clearance_m(point_m), point_m.xy().norm());
        if height_m > HEADROOM_M {
            continue;
        }
        let (obstacle_m, ground_m) = &mut seen_m[sector_of(point_m.xy())];
        let evidence = if height_m > Ground::CLEARANCE_M {
            *obstacle_m = obstacle_m.min(range_m);
            OCCUPIED
        } else {
            *ground_m = ground_m.max(range_m);
            FREE
        };
        if let Some(index) = window.index_at(sensor_m + point_m.xy()) {
            grid[index] = grid[index].max(Some(evidence));
        }
    }
    for (evidence, cell) in grid.iter_mut().zip(window.cells()).filter(|(evidence, _)| evidence.is_none()) {
        let to_m = Vec2::from(cell.map(|at| (at as f64 + 0.5) * window.cell_m)) - sensor_m;
        let (obstacle_m, ground_m) = seen_m[sector_of(to_m)];
        *evidence = (to_m.norm() < if obstacle_m.is_finite() { obstacle_m } else { ground_m }).then_some(FREE);
    }
    grid
}

/// The real and the simulated grid of one window.
#[derive(Debug, Clone)]
pub struct Grids {
    pub window: Window,
    pub sides: [Grid; 2],
}

impl Grids {
    /// Each cell's two probabilities of being occupied, less 0.5.
    pub fn leanings(&self) -> impl Iterator<Item = [Option<f64>; 2]> {
        let table: [f64; 2 * MOST_EVIDENCE as usize + 1] = std::array::from_fn(|at| {
            0.5 - 1.0 / (1.0 + libm::pow(ODDS_PER_STEP, at as f64 - f64::from(MOST_EVIDENCE)))
        });
        let leaning = move |evidence: Evidence| table[(evidence + MOST_EVIDENCE) as usize];
        self.sides[0]
            .iter()
            .zip(&self.sides[1])
            .map(move |(real, simulated)| [real.map(leaning), simulated.map(leaning)])
    }

    pub fn count_into(&self, tally: &mut Tally) {
        self.leanings().for_each(|cell| tally.add(cell));
    }

    /// Moves to the window of `scan` and adds its evidence. The cells left behind are counted and forgotten, which
    /// keeps memory constant however far the sensor goes.
    pub fn accumulate(&mut self, scan: &Self, left_behind: &mut Tally) {
        let leaving = self.leanings().zip(self.window.cells()).filter(|&(_, cell)| scan.window.index(cell).is_none());
        leaving.for_each(|(leanings, _)| left_behind.add(leanings));
        for (known, news) in self.sides.iter_mut().zip(&scan.sides) {
            let joined = scan.window.cells().zip(news).map(|(cell, &new)| {
                let old = self.window.index(cell).and_then(|index| known[index]);
                old.zip(new).map(|(old, new)| (old + new).clamp(-MOST_EVIDENCE, MOST_EVIDENCE)).or(old).or(new)
            });
            *known = joined.collect();
        }
        self.window = scan.window;
    }
}
