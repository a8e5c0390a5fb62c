//! The directions that a wide beam covers, in its own frame, where it points along x.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use crate::Vec3;

/// A flat fan is this thick to each side, which is well above the growth of a shadow.
const THINNEST_RAD: f64 = 5e-6;
const WIDEST_RAD: f64 = PI / 2.0 - 1e-4;
const SLICE_RAD: f64 = PI / 60.0;
/// A point counts as within an ellipse up to this share beyond it.
const ROUND_TOLERANCE: f64 = 1e-7;

#[derive(Debug, Clone, Copy)]
pub struct BeamVolume {
    half_angles_rad: [f64; 2],
    /// Of the half angles.
    tangents: [f64; 2],
    is_round: bool,
}

/// A pyramid with its apex at the origin.
pub struct Pyramid {
    /// Their normals point inwards.
    pub sides: [Vec3; 4],
    pub edges: [Vec3; 4],
}

impl Pyramid {
    fn new([wide, high]: [f64; 2], azimuth_rad: f64) -> Self {
        let (sin, cos) = libm::sincos(azimuth_rad);
        let turned = |[x, y, z]: [f64; 3]| Vec3::new(cos * x - sin * y, sin * x + cos * y, z);
        Self {
            sides: [[wide, -1.0, 0.0], [wide, 1.0, 0.0], [high, 0.0, -1.0], [high, 0.0, 1.0]].map(turned),
            edges: [[1.0, wide, high], [1.0, -wide, high], [1.0, -wide, -high], [1.0, wide, -high]].map(turned),
        }
    }
}

fn tangent(half_angle_rad: f64) -> f64 {
    libm::tan(half_angle_rad.clamp(THINNEST_RAD, WIDEST_RAD))
}

impl BeamVolume {
    /// `widths_rad` are full angles in azimuth and elevation.
    pub fn new(widths_rad: [f64; 2], is_round: bool) -> Self {
        let half_angles_rad = widths_rad.map(|width_rad| width_rad / 2.0);
        Self { half_angles_rad, tangents: half_angles_rad.map(tangent), is_round }
    }

    pub(super) fn widest_rad(&self) -> f64 {
        2.0 * self.half_angles_rad[0].max(self.half_angles_rad[1])
    }

    /// No pyramid spans half a circle, so such a beam is cut into an even number of slices. A cone is then a half space.
    pub(super) fn slice_count(&self) -> usize {
        let [wide_rad, high_rad] = self.half_angles_rad;
        let is_convex = wide_rad < PI / 2.0 || self.is_round && wide_rad == high_rad;
        if is_convex { 1 } else { 2 * (wide_rad / SLICE_RAD).ceil() as usize }
    }

    /// The azimuth at a place that is counted in slices from the right.
    pub(super) fn azimuth_rad(&self, place: f64) -> f64 {
        self.half_angles_rad[0] * (2.0 * place / self.slice_count() as f64 - 1.0)
    }

    pub(super) fn slice(&self, index: usize) -> Pyramid {
        if let Some(hull) = self.hull() {
            return hull;
        }
        let ([wide_rad, high_rad], azimuth_rad) = (self.half_angles_rad, self.azimuth_rad(index as f64 + 0.5));
        let across = azimuth_rad / wide_rad;
        let height = if self.is_round { (1.0 - across * across).sqrt() } else { 1.0 };
        Pyramid::new([wide_rad / self.slice_count() as f64, high_rad * height].map(tangent), azimuth_rad)
    }

    /// The pyramid around a convex beam.
    pub(super) fn hull(&self) -> Option<Pyramid> {
        (self.slice_count() == 1).then(|| Pyramid::new(self.tangents, 0.0))
    }

    fn is_ellipse(&self) -> bool {
        self.is_round && self.slice_count() == 1
    }

    /// The inward normal where the direction `(across, up)` from the middle of the unit circle touches the ellipse.
    fn touching(&self, across: f64, up: f64) -> Vec3 {
        Vec3::new(1.0, -across / self.tangents[0], -up / self.tangents[1])
    }

    /// Planes that take the corners off the hull of a round beam.
    pub(super) fn bevels(&self) -> impl Iterator<Item = Vec3> {
        let diagonals = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]].into_iter().filter(|_| self.is_ellipse());
        diagonals.map(|[across, up]| self.touching(across * FRAC_1_SQRT_2, up * FRAC_1_SQRT_2))
    }

    /// For a point of the hull that is outside the beam: the inward normal of a plane between the two.
    pub(super) fn cut_before(&self, point_m: Vec3) -> Option<Vec3> {
        let (across, up) = (point_m.y / self.tangents[0], point_m.z / self.tangents[1]);
        let radius = (across * across + up * up).sqrt();
        let is_outside = radius > point_m.x * (1.0 + ROUND_TOLERANCE) && self.is_ellipse();
        is_outside.then(|| self.touching(across / radius, up / radius))
    }
}
