//! Convex polygons in space, seen from the origin.

use crate::world::Vec3;

/// Names a polygon among [`Polygons`]. Its corners run clockwise as the origin sees them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Polygon {
    start: usize,
    end: usize,
}

/// The corners of all polygons of one beam. A polygon never changes; a cut adds another.
#[derive(Default)]
pub struct Polygons(Vec<Vec3>);

impl Polygons {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn add(&mut self, corners: &[Vec3]) -> Polygon {
        self.0.extend_from_slice(corners);
        Polygon { start: self.0.len() - corners.len(), end: self.0.len() }
    }

    pub fn corners(&self, polygon: Polygon) -> &[Vec3] {
        &self.0[polygon.start..polygon.end]
    }

    /// Whether any corner's product with `normal` is above `offset`, and whether any is below.
    #[inline(always)]
    fn reach(&self, polygon: Polygon, normal: Vec3, offset: f64) -> [bool; 2] {
        let heights = self.corners(polygon).iter().map(|corner| normal.dot(corner));
        heights.fold([false; 2], |[above, below], height| [above | (height > offset), below | (height < offset)])
    }

    /// The part whose product with `normal` is above `offset`; `polygon` itself if that is all of it.
    #[inline(always)]
    pub fn clip(&mut self, polygon: Polygon, normal: Vec3, offset: f64) -> Option<Polygon> {
        match self.reach(polygon, normal, offset) {
            [true, true] => Some(self.cut(polygon, normal, offset)),
            [is_above, _] => is_above.then_some(polygon),
        }
    }

    /// The parts above and below a plane through the origin, where they are `wanted`.
    #[inline(always)]
    pub fn split(&mut self, polygon: Polygon, normal: Vec3, wanted: [bool; 2]) -> [Option<Polygon>; 2] {
        match self.reach(polygon, normal, 0.0) {
            [true, true] => {
                [wanted[0].then(|| self.cut(polygon, normal, 0.0)), wanted[1].then(|| self.cut(polygon, -normal, 0.0))]
            }
            [is_above, _] => [(is_above && wanted[0]).then_some(polygon), (!is_above && wanted[1]).then_some(polygon)],
        }
    }

    /// For a polygon with corners on both sides.
    fn cut(&mut self, polygon: Polygon, normal: Vec3, offset: f64) -> Polygon {
        let (start, mut from) = (self.0.len(), self.0[polygon.end - 1]);
        let mut before = normal.dot(&from) - offset;
        for index in polygon.start..polygon.end {
            let to = self.0[index];
            let after = normal.dot(&to) - offset;
            if before * after < 0.0 {
                self.0.push(from + (to - from) * (before / (before - after)));
            }
            if after >= 0.0 {
                self.0.push(to);
            }
            (from, before) = (to, after);
        }
        Polygon { start, end: self.0.len() }
    }

    /// The nearest point that is at least `min_m` away. The product of `plane` with each corner is 1.
    pub fn nearest(&self, polygon: Polygon, plane: Vec3, min_m: f64) -> Option<Vec3> {
        let corners = self.corners(polygon);
        let nearest = nearest(corners, plane);
        if nearest.norm_squared() >= min_m * min_m {
            return Some(nearest);
        }
        // Every point at the minimum range is as good as any other: take that on the way to the farthest corner.
        let farthest = corners.iter().max_by(|a, b| a.norm_squared().total_cmp(&b.norm_squared()))?;
        (farthest.norm_squared() > min_m * min_m).then(|| {
            let way = (farthest - nearest).normalize();
            let along_m = nearest.dot(&way);
            nearest + way * ((along_m * along_m + min_m * min_m - nearest.norm_squared()).sqrt() - along_m)
        })
    }
}

fn nearest(corners: &[Vec3], plane: Vec3) -> Vec3 {
    /// Twice the areas that rounding alone can give, and that it certainly cannot.
    const NOISE_M2: [f64; 2] = [1e-13, 1e-9];
    let depth_m = 1.0 / plane.norm();
    let (normal, foot) = (plane * depth_m, plane * (depth_m * depth_m));
    let mut from = corners[corners.len() - 1];
    let (mut best, mut holds_foot, mut area_m2) = (from, true, 0.0);
    for &to in corners {
        let edge = to - from;
        let wedge_m2 = (from - foot).cross(&edge).dot(&normal);
        (holds_foot, area_m2) = (holds_foot & (wedge_m2 > -NOISE_M2[0]), area_m2 + wedge_m2);
        let (along, length) = (-from.dot(&edge), edge.norm_squared());
        let candidate = if 0.0 < along && along < length { from + edge * (along / length) } else { to };
        if candidate.norm_squared() < best.norm_squared() {
            best = candidate;
        }
        from = to;
    }
    if holds_foot && area_m2 > NOISE_M2[1] { foot } else { best }
}
