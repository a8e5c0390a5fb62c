//! Convex polygons in space, seen from the origin.

use std::hint::select_unpredictable;

use crate::Vec3;

/// Names a polygon among [`Polygons`]. Its corners run clockwise as the origin sees them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Polygon {
    start: usize,
    end: usize,
}

/// The corners of all polygons of one beam. A polygon never changes; a cut adds another.
#[derive(Default)]
pub struct Polygons {
    corners: Vec<Vec3>,
    corners_used: usize,
}

impl Polygons {
    pub fn clear(&mut self) {
        self.corners_used = 0;
    }

    #[inline(always)]
    fn make_room(&mut self, corners: usize) {
        if self.corners.len() < self.corners_used + corners {
            self.corners.resize(2 * (self.corners_used + corners), Vec3::zeros());
        }
    }

    #[inline(always)]
    pub fn add(&mut self, corners: &[Vec3]) -> Polygon {
        let start = self.corners_used;
        self.make_room(corners.len());
        self.corners[start..][..corners.len()].copy_from_slice(corners);
        self.corners_used += corners.len();
        Polygon { start, end: self.corners_used }
    }

    #[inline(always)]
    pub fn corners(&self, polygon: Polygon) -> &[Vec3] {
        &self.corners[polygon.start..polygon.end]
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

    /// For a polygon with corners on both sides. See Sutherland and Hodgman, "Reentrant polygon clipping" (1974).
    fn cut(&mut self, polygon: Polygon, normal: Vec3, offset: f64) -> Polygon {
        let (start, count) = (self.corners_used, polygon.end - polygon.start);
        self.make_room(2 * count + 1);
        let (earlier, out) = self.corners.split_at_mut(start);
        let (mut from, mut kept) = (earlier[polygon.end - 1], 0);
        let mut before = normal.dot(&from) - offset;
        // No branches: which corners stay is close to random.
        for &to in &earlier[polygon.start..polygon.end] {
            let after = normal.dot(&to) - offset;
            out[kept] = from + (to - from) * (before / (before - after));
            kept += usize::from(before * after < 0.0);
            out[kept] = to;
            kept += usize::from(after >= 0.0);
            (from, before) = (to, after);
        }
        self.corners_used += kept;
        Polygon { start, end: self.corners_used }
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

/// The foot of the perpendicular from the origin if that is in the polygon, and otherwise the nearest point of an edge.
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
        let candidate = select_unpredictable((0.0 < along) & (along < length), from + edge * (along / length), to);
        best = select_unpredictable(candidate.norm_squared() < best.norm_squared(), candidate, best);
        from = to;
    }
    if holds_foot && area_m2 > NOISE_M2[1] { foot } else { best }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Polygons {
        pub fn area(&self, polygon: Polygon) -> f64 {
            let corners = self.corners(polygon);
            corners.windows(2).map(|pair| (pair[0] - corners[0]).cross(&(pair[1] - corners[0])).norm() / 2.0).sum()
        }
    }

    /// A square of 2 m at x = 4 m.
    fn square(polygons: &mut Polygons, left_m: f64) -> Polygon {
        polygons.add(&[[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]].map(|[y, z]| Vec3::new(4.0, left_m + y, z)))
    }

    #[test]
    fn a_split_keeps_the_area_and_a_plane_that_misses_keeps_the_polygon() {
        let mut polygons = Polygons::default();
        let whole = square(&mut polygons, 0.0);
        // The plane cuts off the corner beyond y + z = 1.
        let parts = polygons.split(whole, Vec3::new(-0.25, 1.0, 1.0), [true; 2]);
        assert_eq!(parts.map(|part| polygons.area(part.unwrap())), [0.5, 3.5]);
        assert_eq!(polygons.clip(whole, Vec3::y(), -1.0), Some(whole));
        assert_eq!(polygons.clip(whole, Vec3::y(), 1.0), None);
    }

    #[test]
    fn the_nearest_point_is_on_the_face_on_an_edge_or_at_the_minimum_range() {
        let (mut polygons, plane) = (Polygons::default(), Vec3::x() / 4.0);
        let [ahead, aside] = [0.0, 4.0].map(|left_m| square(&mut polygons, left_m));
        assert_eq!(polygons.nearest(ahead, plane, 0.0), Some(Vec3::new(4.0, 0.0, 0.0)));
        assert_eq!(polygons.nearest(aside, plane, 0.0), Some(Vec3::new(4.0, 3.0, 0.0)));
        let gated = polygons.nearest(aside, plane, 6.0).unwrap();
        assert!((gated.norm() - 6.0).abs() < 1e-12 && gated.x == 4.0 && gated.z.abs() <= 1.0);
        assert_eq!(polygons.nearest(aside, plane, 6.5), None);
    }
}
