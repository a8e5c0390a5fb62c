//! The solids that procedural shapes are made of.

use osiray_base::sorting::sort_by_number;
use std::f64::consts::TAU;

use super::Variant;
use crate::shapes::axles::Axle;
use crate::{Bounds, Material, Mesh, MeshBuilder, Sides, Triangle, Vec3};

/// How far plates, lamps and windows stand out from the surface that carries them.
pub const RELIEF_M: f64 = 0.01;

/// A drawing in metres: x forward and y left from the middle of the box, z up from its bottom.
pub struct Sketch {
    pub size_m: Vec3,
    /// From the rear to the front.
    pub axles: Vec<Axle>,
    /// Of the main surfaces.
    pub material: Material,
    pub variant: Variant,
    mesh: MeshBuilder,
    /// What is only seen through windows and gaps.
    interior: Vec<Triangle>,
}

/// `count` points on the ellipse with the half axes `first` and `second`, starting on `first`.
pub fn ellipse(centre: Vec3, first: Vec3, second: Vec3, count: usize) -> Vec<Vec3> {
    let point = |index| {
        let (sin, cos) = libm::sincos(TAU * index as f64 / count as f64);
        centre + first * cos + second * sin
    };
    (0..count).map(point).collect()
}

/// A cross-section at `x_m` from its left half, given as y and z from the bottom up.
pub fn mirrored(x_m: f64, half: &[[f64; 2]]) -> Vec<Vec3> {
    let left = half.iter().map(|&[y, z]| Vec3::new(x_m, y, z));
    left.clone().chain(left.rev().map(|point| Vec3::new(x_m, -point.y, point.z))).collect()
}

impl Sketch {
    pub fn new(size_m: Vec3, mut axles: Vec<Axle>, variant: Variant, material: Material) -> Self {
        sort_by_number(&mut axles, |axle| axle.x_m);
        Self { size_m, axles, material, variant, mesh: MeshBuilder::default(), interior: Vec::new() }
    }

    /// A point from its shares of the box: x and y from -0.5 to 0.5, z from 0 to 1.
    pub fn at(&self, shares: [f64; 3]) -> Vec3 {
        self.size_m.component_mul(&Vec3::from(shares))
    }

    /// A closed solid through `rings` of equal length. The first and the last must be wholly in view of their own first
    /// point. `material` is asked for each face by the ring and the point at which it starts.
    pub fn loft(&mut self, rings: &[Vec<Vec3>], ends: &Material, material: impl Fn(usize, usize) -> Material) {
        let start = self.mesh.triangles.len();
        for (ring, pair) in rings.windows(2).enumerate() {
            for point in 0..pair[0].len() {
                let next = (point + 1) % pair[0].len();
                let [a, b, c, d] = [pair[0][point], pair[0][next], pair[1][next], pair[1][point]];
                // The left and right halves fold a bent face along mirrored diagonals.
                self.mesh.quad(
                    if 2 * next <= pair[0].len() && next > 0 { [a, b, c, d] } else { [b, c, d, a] },
                    &material(ring, point),
                );
            }
        }
        let (first, last) = (&rings[0], &rings[rings.len() - 1]);
        for point in 2..first.len() {
            self.mesh.triangle([first[0], first[point], first[point - 1]], ends);
            self.mesh.triangle([last[0], last[point - 1], last[point]], ends);
        }
        let added = &mut self.mesh.triangles[start..];
        let volume: f64 = added.iter().map(|face| face.corners[0].cross(&face.corners[1]).dot(&face.corners[2])).sum();
        if volume < 0.0 {
            added.iter_mut().for_each(|face| face.corners.reverse());
        }
    }

    pub fn solid(&mut self, rings: &[Vec<Vec3>], material: &Material) {
        self.loft(rings, material, |_, _| material.clone());
    }

    /// A box between two opposite corners.
    pub fn block(&mut self, corners: [Vec3; 2], material: &Material) {
        self.mesh.cuboid(&Bounds::of(corners), material);
    }

    /// A box across the middle.
    pub fn slab(&mut self, [x0, x1]: [f64; 2], half_width_m: f64, [z0, z1]: [f64; 2], material: &Material) {
        self.block([Vec3::new(x0, -half_width_m, z0), Vec3::new(x1, half_width_m, z1)], material);
    }

    /// A limb or a tube through joints, each with its radius.
    pub fn tube(&mut self, joints: &[(Vec3, f64)], sides: usize, material: &Material) {
        let overall = joints[joints.len() - 1].0 - joints[0].0;
        let across = if overall.y.abs() > overall.xz().norm() { Vec3::x() } else { Vec3::y() };
        let ring = |(index, &(centre, radius_m)): (usize, &(Vec3, f64))| {
            let along = joints[(index + 1).min(joints.len() - 1)].0 - joints[index.saturating_sub(1)].0;
            let second = along.cross(&across).normalize();
            ellipse(centre, second.cross(&along).normalize() * radius_m, second * radius_m, sides)
        };
        self.solid(&joints.iter().enumerate().map(ring).collect::<Vec<_>>(), material);
    }

    /// Level ellipses about the box's upright axis, each from its height and its diameter as shares of the box.
    pub fn turned(&self, profile: &[[f64; 2]], sides: usize) -> Vec<Vec<Vec3>> {
        let ring = |&[z, diameter]: &[f64; 2]| {
            ellipse(
                self.at([0.0, 0.0, z]),
                self.at([diameter / 2.0, 0.0, 0.0]),
                self.at([0.0, diameter / 2.0, 0.0]),
                sides,
            )
        };
        profile.iter().map(ring).collect()
    }

    /// An egg with the half axes `radii_m`.
    pub fn ball(&mut self, centre: Vec3, radii_m: Vec3, material: &Material) {
        let ring = |[z, girth]: [f64; 2]| {
            ellipse(centre + Vec3::z() * z * radii_m.z, Vec3::x() * girth * radii_m.x, Vec3::y() * girth * radii_m.y, 6)
        };
        self.solid(&[[-1.0, 0.5], [-0.35, 1.0], [0.5, 0.95], [1.0, 0.4]].map(ring), material);
    }

    /// A flat, convex face that is seen from the side to which `facing` points.
    pub fn face(&mut self, corners: &[Vec3], facing: Vec3, material: &Material) {
        for pair in corners[1..].windows(2) {
            let is_facing = (pair[0] - corners[0]).cross(&(pair[1] - corners[0])).dot(&facing) > 0.0;
            self.mesh.triangle(
                if is_facing { [corners[0], pair[0], pair[1]] } else { [corners[0], pair[1], pair[0]] },
                material,
            );
        }
    }

    /// A rectangle on the front of the box, or with an `end` of -1 on its rear.
    pub fn end_panel(&mut self, end: f64, [y0, y1]: [f64; 2], [z0, z1]: [f64; 2], material: &Material) {
        let corners = [[y0, z0], [y1, z0], [y1, z1], [y0, z1]].map(|[y, z]| Vec3::new(end * self.size_m.x / 2.0, y, z));
        self.face(&corners, Vec3::x() * end, material);
    }

    /// A rectangle on each side of the box.
    pub fn side_panels(&mut self, [x0, x1]: [f64; 2], [z0, z1]: [f64; 2], material: &Material) {
        for side in [-1.0, 1.0] {
            let corners =
                [[x0, z0], [x1, z0], [x1, z1], [x0, z1]].map(|[x, z]| Vec3::new(x, side * self.size_m.y / 2.0, z));
            self.face(&corners, Vec3::y() * side, material);
        }
    }

    /// A European plate of 520 x 110 mm whose lower edge is at `z_m`.
    pub fn number_plate(&mut self, end: f64, z_m: f64) {
        let half_width_m = f64::min(0.26, 0.2 * self.size_m.y);
        self.end_panel(
            end,
            [-half_width_m, half_width_m],
            [z_m, z_m + half_width_m * 11.0 / 26.0],
            &Material::NumberPlate,
        );
    }

    /// The wheels of all axles, with tyres and rims.
    pub fn wheels(&mut self) {
        for axle in self.axles.clone() {
            let sides: &[f64] = if axle.half_track_m > 0.0 { &[-1.0, 1.0] } else { &[0.0] };
            sides.iter().for_each(|&side| self.wheel(&axle, side));
        }
    }

    fn wheel(&mut self, axle: &Axle, side: f64) {
        let (centre, ahead, hub) = self.wheel_frame(axle, side);
        let disc = |offset_m: f64, radius_m: f64, count| {
            ellipse(centre + hub * offset_m, -Vec3::z() * radius_m, ahead * radius_m, count)
        };
        let tyre_m = axle.width_m / 2.0 * 0.95;
        self.solid(&[-tyre_m, tyre_m].map(|offset_m| disc(offset_m, axle.radius_m, 10)), &Material::Rubber);
        for outwards in [-1.0, 1.0].into_iter().filter(|outwards| outwards * side >= 0.0) {
            self.face(&disc(outwards * axle.width_m / 2.0, 0.66 * axle.radius_m, 6), hub * outwards, &Material::Metal);
        }
    }

    /// A wheel with spokes, which are too thin to draw.
    pub fn hoop(&mut self, axle: &Axle, side: f64) {
        let (centre, ahead, hub) = self.wheel_frame(axle, side);
        let (half_width, inner) =
            (hub * axle.width_m / 2.0, 1.0 - axle.width_m / axle.radius_m.max(2.0 * axle.width_m));
        let spokes = ellipse(Vec3::zeros(), -Vec3::z() * axle.radius_m, ahead * axle.radius_m, 12);
        let section =
            |spoke: &Vec3| vec![centre + spoke - half_width, centre + spoke + half_width, centre + spoke * inner];
        self.solid(&spokes.iter().chain(&spokes[..1]).map(section).collect::<Vec<_>>(), &Material::Rubber);
    }

    /// A wheel's centre, its heading and its hub's direction. A steered wheel moves inwards to stay in the box.
    fn wheel_frame(&self, axle: &Axle, side: f64) -> (Vec3, Vec3, Vec3) {
        let (sin, cos) = (axle.steering, (1.0 - axle.steering * axle.steering).sqrt());
        let room_m = (self.size_m.y / 2.0 - axle.radius_m * sin.abs() - axle.width_m / 2.0 * cos).max(0.0);
        let centre = Vec3::new(axle.x_m, side * axle.half_track_m.min(room_m), axle.radius_m);
        (centre, Vec3::new(cos, sin, 0.0), Vec3::new(-sin, cos, 0.0))
    }

    /// Draws what only a beam can meet that has passed a window or a gap.
    pub fn inside(&mut self, draw: impl FnOnce(&mut Self)) {
        let start = self.mesh.triangles.len();
        draw(self);
        self.interior.extend(self.mesh.triangles.drain(start..));
    }

    /// The same for solids that are seen from within.
    pub fn hollow(&mut self, draw: impl FnOnce(&mut Self)) {
        let start = self.interior.len();
        self.inside(draw);
        self.interior[start..].iter_mut().for_each(|face| face.corners.reverse());
    }

    /// Draws along x what lies along the longer side of the box.
    pub fn lengthwise(&mut self, draw: impl FnOnce(&mut Self)) {
        if self.size_m.x >= self.size_m.y {
            return draw(self);
        }
        self.size_m.swap_rows(0, 1);
        draw(self);
        self.size_m.swap_rows(0, 1);
        for triangle in self.mesh.triangles.iter_mut().chain(&mut self.interior) {
            triangle.corners = triangle.corners.map(|corner| Vec3::new(-corner.y, corner.x, corner.z));
        }
    }

    /// The mesh as it was drawn, with no box.
    pub fn finish_unboxed(self) -> Mesh {
        self.mesh.build(Sides::Front)
    }

    /// The mesh about the centre of the box. Whatever an odd box has no room for is pressed into it.
    pub fn finish(mut self) -> Mesh {
        let (half_m, first_inner) = (self.size_m / 2.0, self.mesh.triangles.len());
        self.mesh.triangles.append(&mut self.interior);
        for corner in self.mesh.triangles.iter_mut().flat_map(|triangle| &mut triangle.corners) {
            *corner = (*corner - Vec3::z() * half_m.z).sup(&-half_m).inf(&half_m);
        }
        self.mesh.build_with_interior(Sides::Front, first_inner)
    }
}
