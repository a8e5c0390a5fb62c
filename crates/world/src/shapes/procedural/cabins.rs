//! What lies behind windows: rooms, seats and the people on them.

use super::sketch::{Sketch, mirrored};
use crate::{Material, Vec3};

/// A room across the middle of the box, with windows in its sides between two heights, and at its ends if `is_open`.
pub fn room(sketch: &mut Sketch, ends_m: [f64; 2], half_width_m: f64, heights_m: [f64; 4], is_open: bool) {
    let half = heights_m.map(|z_m| [half_width_m, z_m]);
    let wall = if is_open { Material::Glass } else { Material::Trim };
    let material = |_, face| if face == 1 || face == 5 { Material::Glass } else { Material::Trim };
    sketch.hollow(|sketch| sketch.loft(&ends_m.map(|x_m| mirrored(x_m, &half)), &wall, material));
}

/// The back of a seat and its head rest, whose top is at `top_m`, and maybe the chest and head of a person before it.
pub fn seat(sketch: &mut Sketch, top_m: Vec3, is_taken: bool) {
    let at = |x_m: f64, y_m: f64, z_m: f64| top_m + Vec3::new(x_m, y_m, z_m);
    sketch.inside(|sketch| {
        sketch.block([at(-0.06, -0.25, -0.8), at(0.1, 0.25, -0.22)], &Material::Trim);
        sketch.block([at(-0.08, -0.13, -0.2), at(0.03, 0.13, 0.0)], &Material::Trim);
        if is_taken {
            sketch.block([at(0.1, -0.21, -0.75), at(0.3, 0.21, -0.24)], &Material::Cloth);
            sketch.block([at(0.08, -0.075, -0.2), at(0.26, 0.075, 0.03)], &Material::Cloth);
        }
    });
}

/// Two seats side by side, of which the left is the driver's.
pub fn seat_row(sketch: &mut Sketch, x_m: f64, top_m: f64, [right, left]: [bool; 2]) {
    for (side, is_taken) in [(-1.0, right), (1.0, left)] {
        seat(sketch, Vec3::new(x_m, side * 0.2 * sketch.size_m.y, top_m), is_taken);
    }
}
