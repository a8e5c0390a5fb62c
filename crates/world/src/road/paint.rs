//! Lane lines and road markings, laid on the ground.

use super::levels::CLEARANCE_M;
use super::surface::{Cover, Face, HeightField};
use crate::chunks::Chunks;
use crate::outline::filled;
use crate::polyline::{densified, shifted, simplified};
use crate::{Boundary, BoundaryKind, Bounds, Material, Object, Vec2, Vec3, placed};

const THICKNESS_M: f64 = 0.001;
/// Paint is cut along the ground's edges only where it would otherwise be farther from the ground than this.
const FLATNESS_M: f64 = 0.004;
/// Paint that would have to be cut into more pieces is left out, which bounds the memory.
const MAX_PIECES: usize = 4096;
/// Paint that is stated this near to the ground has not lost its elevation.
const ON_GROUND_M: f64 = 0.1;
/// For paint whose width is not stated.
const LINE_WIDTH_M: f64 = 0.12;

pub struct Painter<'a> {
    pub ground: &'a HeightField,
    pub chunks: &'a mut Chunks,
    /// The longest piece of a line.
    pub step_m: f64,
}

impl Painter<'_> {
    pub fn boundary(&mut self, boundary: &Boundary) {
        match boundary.kind {
            BoundaryKind::Line => {
                for stroke in boundary.strokes() {
                    self.stripe(&stroke.line_m, stroke.width_m);
                }
            }
            BoundaryKind::Dots => {
                for point in &boundary.points {
                    let half = Vec3::x() * point.width_m.max(LINE_WIDTH_M) / 2.0;
                    self.stripe(&[point.position_m - half, point.position_m + half], 2.0 * half.x);
                }
            }
            _ => {}
        }
    }

    pub fn marking(&mut self, marking: &Object) {
        let Object { pose, size_m, outline_m, figure, .. } = marking;
        let outline: Vec<Vec3> = marking.footprint_m().collect();
        // OSI turns a marking's x axis to the sky, and some producers leave its z axis there.
        let sky = pose.rotation.inverse() * Vec3::z();
        let up = sky.iamax();
        if outline_m.len() > 1 && (size_m.x == 0.0 && size_m.z == 0.0 && size_m.y > 0.0 || outline_m.len() == 2) {
            self.stripe(&outline, size_m.y);
        } else if outline_m.len() > 2 && up == 2 {
            filled(&outline).into_iter().for_each(|corners| self.triangle(corners));
        } else {
            // The top of OSI's picture is at +z. In a box whose z axis is up, it is at +x.
            let ahead = if up == 2 { Vec3::x() } else { Vec3::z() };
            let left = Vec3::ith(up, sky[up].signum()).cross(&ahead);
            let [ahead, left] = [ahead, left].map(|axis| axis.component_mul(size_m));
            for corners in figure.triangles(Vec2::new(ahead.norm(), left.norm())) {
                self.triangle(corners.map(|[x, y]| placed(pose, ahead * x + left * y)));
            }
        }
    }

    fn stripe(&mut self, line: &[Vec3], width_m: f64) {
        let width_m = if width_m > 0.0 { width_m } else { LINE_WIDTH_M };
        let line = densified(&simplified(line), self.step_m);
        let [left, right] = [0.5, -0.5].map(|share| shifted(&line, share * width_m, 0.0));
        for (left, right) in left.windows(2).zip(right.windows(2)) {
            self.quad([left[0], right[0], right[1], left[1]]);
        }
    }

    fn quad(&mut self, [a, b, c, d]: [Vec3; 4]) {
        self.triangle([a, b, c]);
        self.triangle([a, c, d]);
    }

    fn triangle(&mut self, corners: [Vec3; 3]) {
        // A corner that is over the edge of a bridge stays with the others.
        let shifts_m = corners.map(|corner| self.ground.settled(corner).z - corner.z);
        let least_m = shifts_m.into_iter().min_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or_default();
        let is_off = |at: usize| (shifts_m[at] - least_m).abs() > CLEARANCE_M && least_m.abs() < ON_GROUND_M;
        let settled = [0, 1, 2].map(|at| corners[at] + Vec3::z() * if is_off(at) { least_m } else { shifts_m[at] });
        let Some(paint) = Face::new(settled, Cover::Asphalt) else { return };
        let mut region = Bounds::of(paint.corners);
        (region.min.z, region.max.z) = (region.min.z - 1.0, region.max.z + 1.0);
        let mut pieces = Vec::new();
        self.ground.visit(&region, |face| pieces.extend(Some(face.within(&paint)).filter(|piece| !piece.is_empty())));
        let rises_m = pieces.iter().flatten().map(|&point| point.z - paint.height_at(point));
        let (lowest_m, highest_m) = rises_m.fold((0.0, 0.0), |(low, high), rise| (rise.min(low), rise.max(high)));

        let mut lay = |corners: [Vec3; 3], lift_m: f64| {
            self.chunks.triangle(corners.map(|corner| corner + Vec3::z() * lift_m), &Material::RoadPaint);
        };
        if highest_m - lowest_m <= FLATNESS_M {
            return lay(paint.corners, highest_m + THICKNESS_M);
        }
        for piece in pieces.iter().filter(|_| pieces.len() <= MAX_PIECES) {
            piece.windows(2).skip(1).for_each(|pair| lay([piece[0], pair[0], pair[1]], THICKNESS_M));
        }
    }
}

/// A stretch of a boundary without a gap, of one width and height.
pub struct Stroke {
    pub line_m: Vec<Vec3>,
    pub width_m: f64,
    pub height_m: f64,
}

impl Boundary {
    pub(super) fn strokes(&self) -> Vec<Stroke> {
        let mut strokes: Vec<Stroke> = Vec::new();
        for pair in self.points.windows(2).filter(|pair| !pair[0].starts_gap) {
            let (from, to) = (pair[0].position_m, pair[1].position_m);
            let (width_m, height_m) =
                (pair[0].width_m.midpoint(pair[1].width_m), pair[0].height_m.midpoint(pair[1].height_m));
            match strokes.last_mut() {
                Some(last) if (last.line_m.last(), last.width_m, last.height_m) == (Some(&from), width_m, height_m) => {
                    last.line_m.push(to);
                }
                _ => strokes.push(Stroke { line_m: vec![from, to], width_m, height_m }),
            }
        }
        strokes
    }
}
