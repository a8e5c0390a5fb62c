//! Triangles that face the sky, and what lies above or below a place.

use crate::polyline::{distance_m, nearest_on};
use crate::{Bounds, Material, Vec3};
use osiray_tracer::Bvh;

/// What the ground is. Where lanes overlap, the earlier one shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cover {
    Asphalt,
    Sidewalk,
    /// A lane of grass.
    Verge,
    /// Beyond all lanes, where the height is a guess.
    Open,
}

impl Cover {
    pub fn material(self) -> &'static Material {
        match self {
            Self::Asphalt => &Material::Asphalt,
            Self::Sidewalk => &Material::Concrete,
            Self::Verge | Self::Open => &Material::Terrain,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Face {
    /// Counter-clockwise from above.
    pub corners: [Vec3; 3],
    pub cover: Cover,
}

/// Positive if `point` is left of the line from `a` to `b`.
fn leftness([a, b]: [Vec3; 2], point: Vec3) -> f64 {
    (b - a).xy().perp(&(point - a).xy())
}

impl Face {
    /// `None` if it covers no area. The order in which the corners are given makes no difference.
    pub fn new(mut corners: [Vec3; 3], cover: Cover) -> Option<Self> {
        corners.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
        let [a, b, c] = corners;
        let turn = leftness([a, b], c);
        (turn.abs() > 1e-9).then_some(Self { corners: if turn > 0.0 { [a, b, c] } else { [a, c, b] }, cover })
    }

    pub fn edges(&self) -> [[Vec3; 2]; 3] {
        let [a, b, c] = self.corners;
        [[a, b], [b, c], [c, a]]
    }

    pub fn centre(&self) -> Vec3 {
        self.corners.iter().sum::<Vec3>() / 3.0
    }

    pub fn area_m2(&self) -> f64 {
        leftness(self.edges()[0], self.corners[2]) / 2.0
    }

    fn covers(&self, point: Vec3) -> bool {
        self.edges().into_iter().all(|edge| leftness(edge, point) >= -1e-9)
    }

    /// The height of its plane.
    pub fn height_at(&self, point: Vec3) -> f64 {
        let [a, b, c] = self.corners;
        a.z + (leftness([c, a], point) * (b.z - a.z) + leftness([a, b], point) * (c.z - a.z)) / leftness([a, b], c)
    }

    /// Its point that is nearest to `point`, seen from above.
    pub fn nearest_to(&self, point: Vec3) -> Vec3 {
        if self.covers(point) {
            return point.xy().push(self.height_at(point));
        }
        let [a, b, c] = self.edges().map(|edge| nearest_on(edge, point));
        [b, c]
            .into_iter()
            .fold(a, |best, next| if distance_m(next, point) < distance_m(best, point) { next } else { best })
    }

    /// The corners of its part that lies above or below `window`. See Sutherland and Hodgman, "Reentrant
    /// polygon clipping" (1974).
    pub fn within(&self, window: &Face) -> Vec<Vec3> {
        if window.edges().into_iter().any(|edge| self.corners.iter().all(|&corner| leftness(edge, corner) <= 0.0)) {
            return Vec::new();
        }
        let mut polygon = self.corners.to_vec();
        for edge in window.edges() {
            let mut kept = Vec::with_capacity(6);
            for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
                let [from_left, to_left] = [from, to].map(|corner| leftness(edge, corner));
                kept.extend((from_left > 0.0).then_some(from));
                if (from_left > 0.0) != (to_left > 0.0) {
                    kept.push(from + (to - from) * (from_left / (from_left - to_left)));
                }
            }
            polygon = kept;
        }
        polygon
    }
}

/// All heights within `margin_m` of `bounds`, seen from above.
pub fn column(bounds: &Bounds, margin_m: f64) -> Bounds {
    let Bounds { min, max } = bounds.grown(margin_m);
    Bounds { min: min.xy().push(f64::MIN), max: max.xy().push(f64::MAX) }
}

#[derive(Debug, Default)]
pub struct HeightField {
    faces: Vec<Face>,
    bvh: Bvh,
}

impl HeightField {
    pub fn new(faces: Vec<Face>) -> Self {
        let bounds: Vec<Bounds> = faces.iter().map(|face| Bounds::of(face.corners)).collect();
        Self { bvh: Bvh::new(&bounds, 4), faces }
    }

    pub fn faces(&self) -> &[Face] {
        &self.faces
    }

    pub fn is_empty(&self) -> bool {
        self.faces.is_empty()
    }

    /// Calls `visit` with the faces whose bounds reach into `region`.
    pub fn visit(&self, region: &Bounds, mut visit: impl FnMut(&Face)) {
        self.bvh.visit(region, &mut |index| {
            if Bounds::of(self.faces[index].corners).overlaps(region) {
                visit(&self.faces[index]);
            }
        });
    }

    /// Of the faces above and below `point`, the height and cover of the one of least `rank`. Those without are passed over.
    pub fn best_at<R: PartialOrd>(&self, point: Vec3, rank: impl Fn(f64, Cover) -> Option<R>) -> Option<(f64, Cover)> {
        let mut best: Option<(R, (f64, Cover))> = None;
        self.visit(&column(&Bounds::of([point]), 0.0), |face| {
            if face.covers(point)
                && let height_m = face.height_at(point)
                && let Some(rank) = rank(height_m, face.cover)
                && best.as_ref().is_none_or(|best| rank < best.0)
            {
                best = Some((rank, (height_m, face.cover)));
            }
        });
        best.map(|(_, found)| found)
    }

    /// The height and cover of the level that is nearest to `point`.
    pub fn level_at(&self, point: Vec3) -> Option<(f64, Cover)> {
        self.best_at(point, |height_m, cover| Some(((height_m - point.z).abs(), cover)))
    }

    /// `point`, moved up or down onto the nearest level if there is one.
    pub fn settled(&self, point: Vec3) -> Vec3 {
        self.level_at(point).map_or(point, |(height_m, _)| point.xy().push(height_m))
    }
}
