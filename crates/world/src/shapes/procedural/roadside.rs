//! Street furniture and buildings.

use super::sketch::{Sketch, ellipse, mirrored};
use crate::{Material, Vec3};

pub fn pole(sketch: &mut Sketch) {
    sketch.solid(&sketch.turned(&[[0.0, 1.0], [1.0, 1.0]], 8), &sketch.material.clone());
}

/// A cone with a reflective band, on a square foot.
pub fn pylon(sketch: &mut Sketch) {
    sketch.slab([-0.5, 0.5], 0.5, [0.0, 0.05], &Material::Rubber);
    banded(sketch, &[0.05, 0.5, 0.75, 1.0].map(|z| [z, 0.75 - 0.62 * z]), 8);
}

/// A post with a reflector near its top.
pub fn delineator(sketch: &mut Sketch) {
    banded(sketch, &[0.0, 0.7, 0.87, 1.0].map(|z| [z, 1.0]), 8);
}

/// A turned shape with sheeting between its second and third rings.
fn banded(sketch: &mut Sketch, profile: &[[f64; 2]], sides: usize) {
    let material = sketch.material.clone();
    let band = |ring, _| if ring == 1 { Material::SignSheeting } else { material.clone() };
    sketch.loft(&sketch.turned(profile, sides), &material, band);
}

/// A guard rail if it is of metal or wood and a tapered wall if not. What is too large or small to be either is a block.
pub fn barrier(sketch: &mut Sketch) {
    sketch.lengthwise(|sketch| {
        let ([length_m, width_m, height_m], material) = (sketch.size_m.into(), sketch.material.clone());
        if !(0.5..=1.5).contains(&height_m) || width_m > 1.0 || length_m < 1.5 {
            return sketch.slab([-length_m / 2.0, length_m / 2.0], width_m / 2.0, [0.0, height_m], &material);
        }
        if !matches!(material, Material::Metal | Material::Wood) {
            return profiled(sketch, &[[0.5, 0.0], [0.5, 0.1], [0.24, 0.35], [0.15, 1.0]]);
        }
        sketch.slab([-length_m / 2.0, length_m / 2.0], width_m / 2.0, [0.56 * height_m, height_m], &material);
        let posts = (length_m / 2.0).clamp(2.0, 256.0) as usize;
        for x_m in (0..posts).map(|post| ((post as f64 + 0.5) / posts as f64 - 0.5) * length_m) {
            sketch.slab([x_m - 0.04, x_m + 0.04], (width_m / 2.0).min(0.06), [0.0, 0.56 * height_m], &material);
        }
    });
}

pub fn speed_bump(sketch: &mut Sketch) {
    sketch.lengthwise(|sketch| profiled(sketch, &[[0.5, 0.0], [0.33, 0.65], [0.12, 1.0]]));
}

/// One cross-section along the whole box, from its left half in shares of the box.
fn profiled(sketch: &mut Sketch, half: &[[f64; 2]]) {
    let ring = |x: f64| {
        let [x_m, width_m, height_m] = sketch.at([x, 1.0, 1.0]).into();
        let half: Vec<_> = half.iter().map(|[y, z]| [y * width_m, z * height_m]).collect();
        [vec![Vec3::x() * x_m], mirrored(x_m, &half)].concat()
    };
    sketch.solid(&[-0.5, 0.5].map(ring), &sketch.material.clone());
}

/// Walls with windows in the lower storeys, which are the ones that a vehicle's sensor sees.
pub fn building(sketch: &mut Sketch) {
    const STOREY_M: f64 = 3.0;
    const ROOM_M: f64 = 3.5;
    let size_m = sketch.size_m;
    let storeys = (size_m.z / STOREY_M).min(3.0) as usize;
    let sills = (0..storeys).flat_map(|storey| [1.0, 2.3].map(|z_m| storey as f64 * STOREY_M + z_m));

    let corners = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]].map(|[x, y]| sketch.at([x, y, 0.0]));
    // Each point round the walls, and whether a window starts there.
    let mut plan = Vec::new();
    for (index, from) in corners.into_iter().enumerate() {
        let wall = corners[(index + 1) % 4] - from;
        let windows = if storeys > 0 { (wall.norm() / 3.5).min(5.0) as usize } else { 0 };
        plan.push((from, false));
        for window in 0..windows {
            let edge = |share: f64| from + wall * ((window as f64 + share) / windows as f64);
            plan.extend([(edge(0.3), true), (edge(0.7), false)]);
        }
    }
    let ring = |z_m: f64| plan.iter().map(|(point, _)| point + Vec3::z() * z_m).collect();
    // The floor and the roof close on their middles, since the walls' points lie in straight lines.
    let middle = |z_m: f64| vec![Vec3::z() * z_m; plan.len()];
    let levels = [0.0].into_iter().chain(sills).chain([size_m.z]);
    let rings: Vec<Vec<Vec3>> = [middle(0.0)].into_iter().chain(levels.map(ring)).chain([middle(size_m.z)]).collect();
    let wall = sketch.material.clone();
    sketch.loft(&rings, &wall, |ring, point| {
        let is_window = ring % 2 == 0 && (2..=2 * storeys).contains(&ring) && plan[point].1;
        if is_window { Material::Glass } else { wall.clone() }
    });

    // Its rooms are one hall round a core.
    let core_m = size_m.xy().map(|side_m| (side_m / 2.0 - ROOM_M).max(0.25 * side_m));
    if storeys > 0 {
        sketch.hollow(|sketch| sketch.block([corners[0], corners[2] + Vec3::z() * size_m.z], &Material::Concrete));
        sketch.inside(|sketch| sketch.slab([-core_m.x, core_m.x], core_m.y, [0.0, size_m.z], &Material::Concrete));
    }
}

/// A plate at the front of the box, with sheeting towards +x and bare metal behind.
pub fn sign(sketch: &mut Sketch) {
    let ring = |x_m: f64| rectangle(sketch, x_m);
    let front_m = sketch.size_m.x / 2.0;
    let (front, back) = (ring(front_m), ring(front_m - sketch.size_m.x.min(0.03)));
    sketch.face(&front, Vec3::x(), &sketch.material.clone());
    casing(sketch, &front, &back, &Material::Metal);
}

/// A round lens, flush with the front of a square housing so that it shows even if the box has no depth.
pub fn light(sketch: &mut Sketch) {
    let (front, back) = (rectangle(sketch, 0.5), rectangle(sketch, -0.5));
    let centre = Vec3::new(0.5, 0.0, 0.5);
    let lens = ellipse(centre, (front[0] - centre) * 0.6, (front[1] - centre) * 0.6, 8);
    sketch.face(&lens, Vec3::x(), &Material::Lamp);
    let housing = sketch.material.clone();
    for corner in 0..4 {
        let [before, at, after] = [7, 8, 9].map(|step| lens[(2 * corner + step) % 8]);
        sketch.face(&[front[corner], before, at, after, front[(corner + 1) % 4]], Vec3::x(), &housing);
    }
    casing(sketch, &front, &back, &housing);
}

/// The box's cross-section at `x_m`.
fn rectangle(sketch: &Sketch, x_m: f64) -> [Vec3; 4] {
    [[-0.5, 0.0], [0.5, 0.0], [0.5, 1.0], [-0.5, 1.0]].map(|[y, z]| sketch.at([0.0, y, z]) + Vec3::x() * x_m)
}

/// All faces of a box but its front.
fn casing(sketch: &mut Sketch, front: &[Vec3; 4], back: &[Vec3; 4], material: &Material) {
    sketch.face(back, -Vec3::x(), material);
    for (from, to) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
        let outwards = front[from] - front[(from + 3) % 4];
        sketch.face(&[front[from], front[to], back[to], back[from]], outwards, material);
    }
}
