//! The nearest of many points. A tree of tight boxes stays quick where one cloud has things that the other lacks.

use osiray_io::clouds::LoadedCloud;
use osiray_world::Vec3;

const LEAF_POINTS: usize = 16;

type Place = [f32; 3];

pub struct Nearest {
    /// Each node owns a run of these, and its two children the halves of that run.
    points: Vec<(Place, u32)>,
    /// The lowest and highest corner of each node. Those of node n's children are at 2n + 1 and 2n + 2.
    boxes: Vec<[Place; 2]>,
}

struct Search {
    from: Place,
    squared: f32,
    found: Option<u32>,
}

impl Nearest {
    fn new(places: impl Iterator<Item = Vec3>) -> Self {
        let mut points: Vec<(Place, u32)> = places.map(|place| place.cast::<f32>().into()).zip(0..).collect();
        let mut boxes = vec![[[0.0; 3]; 2]; 2 * points.len().div_ceil(LEAF_POINTS).next_power_of_two()];
        split(&mut points, &mut boxes, 0);
        Self { points, boxes }
    }

    pub fn by_position(cloud: &LoadedCloud) -> Self {
        Self::new(cloud.points.iter().map(|point| point.position_m))
    }

    /// Takes unit vectors. For small angles their distance is the angle in radians.
    pub fn by_direction(cloud: &LoadedCloud) -> Self {
        Self::new(cloud.points.iter().map(|point| point.position_m.normalize()))
    }

    /// The index of the nearest point that is less than `limit` away, and its distance.
    pub fn within(&self, from: Vec3, limit: f64) -> Option<(usize, f64)> {
        let mut search = Search { from: from.cast::<f32>().into(), squared: (limit * limit) as f32, found: None };
        self.visit(0, &self.points, &mut search);
        search.found.map(|index| (index as usize, f64::from(search.squared).sqrt()))
    }

    fn visit(&self, node: usize, points: &[(Place, u32)], search: &mut Search) {
        let from = search.from;
        if points.len() <= LEAF_POINTS {
            for &(place, index) in points {
                let squared = squared_length(|axis| place[axis] - from[axis]);
                if squared < search.squared {
                    (search.squared, search.found) = (squared, Some(index));
                }
            }
            return;
        }
        let child = |node: usize, points| {
            let [low, high] = self.boxes[node];
            (squared_length(|axis| (low[axis] - from[axis]).max(from[axis] - high[axis]).max(0.0)), node, points)
        };
        let (first, second) = points.split_at(points.len() / 2);
        let (a, b) = (child(2 * node + 1, first), child(2 * node + 2, second));
        for (squared, node, points) in if a.0 <= b.0 { [a, b] } else { [b, a] } {
            if squared < search.squared {
                self.visit(node, points, search);
            }
        }
    }
}

#[inline(always)]
fn squared_length(along: impl Fn(usize) -> f32) -> f32 {
    let (x, y, z) = (along(0), along(1), along(2));
    x * x + y * y + z * z
}

fn split(points: &mut [(Place, u32)], boxes: &mut [[Place; 2]], node: usize) {
    let (mut low, mut high) = ([f32::MAX; 3], [f32::MIN; 3]);
    for (place, _) in &*points {
        for axis in 0..3 {
            (low[axis], high[axis]) = (low[axis].min(place[axis]), high[axis].max(place[axis]));
        }
    }
    boxes[node] = [low, high];
    if points.len() > LEAF_POINTS {
        let (longest, half) = ((nalgebra::Vector3::from(high) - nalgebra::Vector3::from(low)).imax(), points.len() / 2);
        points.select_nth_unstable_by(half, |a, b| a.0[longest].total_cmp(&b.0[longest]));
        let (first, second) = points.split_at_mut(half);
        split(first, boxes, 2 * node + 1);
        split(second, boxes, 2 * node + 2);
    }
}
