//! The ground under a scan: a plane through its lowest points, bent to follow those that lie near it.

use nalgebra::Matrix3;

use osiray_base::sorting::sort_by_number;
use osiray_world::{Vec2, Vec3};

const NODES: usize = 101;
/// The plane is fitted this near to the sensor, where most of what is low is ground.
const SEED_REACH_M: f64 = 30.0;
const PLANE_TOLERANCES_M: [f64; 6] = [1.0, 0.6, 0.4, 0.3, 0.2, 0.15];
/// A lowest point this near to the surface so far is ground, and takes the surface further out.
const GROWTH_TOLERANCE_M: f64 = 0.25;
const GROWTH_ROUNDS: usize = 5;
/// Points this near above a node's lowest are the same surface with noise.
const ROUGHNESS_M: f64 = 0.05;

/// Heights in a frame whose origin is the sensor and whose z is about up.
#[derive(Debug, Clone)]
pub struct Ground {
    /// Slopes in x and y, and the height at the origin.
    plane: Vec3,
    /// Above the plane, row by row.
    offsets_m: Vec<f64>,
}

fn node_of(place_m: Vec2) -> Option<usize> {
    let [column, row] = [place_m.x, place_m.y].map(|along_m| (along_m + Ground::REACH_M) / Ground::STEP_M + 0.5);
    let inside = 0.0..NODES as f64;
    (inside.contains(&column) && inside.contains(&row)).then(|| row as usize * NODES + column as usize)
}

impl Ground {
    pub const STEP_M: f64 = 2.0;
    /// Beyond this in x or y the ground goes on as it is at the edge.
    pub const REACH_M: f64 = Self::STEP_M * (NODES / 2) as f64;
    /// What is higher above the ground than this is an obstacle.
    pub const CLEARANCE_M: f64 = 0.3;

    /// `None` if no point is within reach.
    pub fn fit(points_m: impl Iterator<Item = Vec3> + Clone) -> Option<Self> {
        let mut lowest: Vec<Option<Vec3>> = vec![None; NODES * NODES];
        let placed = points_m.filter_map(|point_m| Some((node_of(point_m.xy())?, point_m)));
        for (node, point_m) in placed.clone() {
            lowest[node] = lowest[node].filter(|low_m| low_m.z <= point_m.z).or(Some(point_m));
        }
        let plane = fit_plane(lowest.iter().flatten().copied().collect())?;
        let mut ground = Self { plane, offsets_m: vec![0.0; NODES * NODES] };

        // The sum of the heights above the plane of each node's ground points, and their number.
        let mut samples = vec![Vec2::zeros(); NODES * NODES];
        for (node, point_m) in placed {
            if lowest[node].is_some_and(|low_m| above(plane, point_m) - above(plane, low_m) < ROUGHNESS_M) {
                samples[node] += Vec2::new(above(plane, point_m), 1.0);
            }
        }
        for _ in 0..GROWTH_ROUNDS {
            let accepted = samples.iter().zip(&ground.offsets_m).map(|(sample, offset_m)| {
                let is_ground = sample.y > 0.0 && (sample.x / sample.y - offset_m).abs() < GROWTH_TOLERANCE_M;
                // A node with few points may have seen only a bumper.
                if is_ground { sample / sample.y.max(8.0) } else { Vec2::zeros() }
            });
            ground.offsets_m = smoothed(accepted.collect());
        }
        Some(ground)
    }

    pub fn height_m(&self, place_m: Vec2) -> f64 {
        let [(column, across), (row, along)] = [place_m.x, place_m.y].map(|at_m| {
            let steps = ((at_m + Self::REACH_M) / Self::STEP_M).clamp(0.0, (NODES - 1) as f64);
            let node = (steps as usize).min(NODES - 2);
            (node, steps - node as f64)
        });
        let in_row = |row: usize| {
            let at = row * NODES + column;
            self.offsets_m[at] * (1.0 - across) + self.offsets_m[at + 1] * across
        };
        self.plane.dot(&place_m.push(1.0)) + in_row(row) * (1.0 - along) + in_row(row + 1) * along
    }

    /// How high a point is above the ground.
    pub fn clearance_m(&self, point_m: Vec3) -> f64 {
        point_m.z - self.height_m(point_m.xy())
    }

    /// Whether a point is too high to be part of the ground.
    pub fn is_cleared_by(&self, point_m: Vec3) -> bool {
        self.clearance_m(point_m) > Self::CLEARANCE_M
    }
}

fn above(plane: Vec3, point_m: Vec3) -> f64 {
    point_m.z - plane.dot(&point_m.xy().push(1.0))
}

/// Starts level among the lower points, and keeps ever fewer outliers.
fn fit_plane(mut lows_m: Vec<Vec3>) -> Option<Vec3> {
    if lows_m.iter().any(|low_m| low_m.xy().norm() < SEED_REACH_M) {
        lows_m.retain(|low_m| low_m.xy().norm() < SEED_REACH_M);
    }
    sort_by_number(&mut lows_m, |low_m| low_m.z);
    let mut plane = Vec3::z() * lows_m.get(lows_m.len() / 4)?.z;
    for tolerance_m in PLANE_TOLERANCES_M {
        // Points along one line leave a slope open, which this pulls to 0.
        let (mut normal, mut right) = (Matrix3::from_diagonal(&Vec3::new(1.0, 1.0, 0.0)), Vec3::zeros());
        for low_m in lows_m.iter().filter(|&&low_m| above(plane, low_m).abs() < tolerance_m) {
            let terms = low_m.xy().push(1.0);
            normal += terms * terms.transpose();
            right += terms * low_m.z;
        }
        plane = normal.try_inverse().map_or(plane, |inverse| inverse * right);
    }
    Some(plane)
}

/// From weighted values and their weights. Near nodes count most, far ones fill gaps, and farther still comes 0.
fn smoothed(samples: Vec<Vec2>) -> Vec<f64> {
    let near = blurred(&samples, 1);
    let far = blurred(&blurred(&near, 4), 4);
    let sums = samples.iter().zip(&near).zip(&far).map(|((own, near), far)| own + near + far * 0.05);
    sums.map(|sum| sum.x / (sum.y + 1e-6)).collect()
}

fn blurred(values: &[Vec2], radius: usize) -> Vec<Vec2> {
    let blur_and_transpose = |values: &[Vec2]| -> Vec<Vec2> {
        let mean = |at: usize| {
            let (column, row) = (at / NODES, &values[at % NODES * NODES..][..NODES]);
            let run = &row[column.saturating_sub(radius)..NODES.min(column + radius + 1)];
            run.iter().sum::<Vec2>() / (2 * radius + 1) as f64
        };
        (0..NODES * NODES).map(mean).collect()
    };
    blur_and_transpose(&blur_and_transpose(values))
}
