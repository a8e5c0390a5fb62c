//! Lorries, trailers, buses and rail vehicles.

use super::cabins::{room, seat_row};
use super::cars::{Flanks, Span, Station, hull, underbody};
use super::sketch::{RELIEF_M, Sketch};
use crate::shapes::axles::Axle;
use crate::{Material, Vec3};

/// Its front is upright up to the belt line, where it carries the windscreen.
const CAB: [Station; 3] = [
    ([0.0, 0.12, 0.78, 1.0, 1.0, 0.92], Span::Panel),
    ([0.9, 0.1, 0.78, 0.92, 1.0, 0.88], Span::Panel),
    ([1.0, 0.1, 0.78, 0.82, 0.9, 0.82], Span::Panel),
];

const COACH: [Station; 4] = [
    ([0.0, 0.14, 0.88, 0.95, 0.92, 0.8], Span::Panel),
    ([0.02, 0.11, 0.88, 1.0, 1.0, 0.86], Span::Panel),
    ([0.98, 0.09, 0.88, 1.0, 1.0, 0.86], Span::Panel),
    ([1.0, 0.1, 0.88, 0.93, 0.9, 0.78], Span::Panel),
];

const CARRIAGE: [Station; 6] = [
    ([0.0, 0.12, 0.4, 0.45, 0.65, 0.6], Span::RearWindow),
    ([0.035, 0.14, 0.8, 0.94, 0.92, 0.66], Span::Panel),
    ([0.06, 0.16, 0.82, 1.0, 1.0, 0.72], Span::Panel),
    ([0.94, 0.16, 0.82, 1.0, 1.0, 0.72], Span::Panel),
    ([0.965, 0.14, 0.8, 0.94, 0.92, 0.66], Span::RearWindow),
    ([1.0, 0.12, 0.4, 0.45, 0.65, 0.6], Span::Panel),
];

pub fn truck(sketch: &mut Sketch) {
    let cab_rear_m = cab(sketch);
    let deck_m = deck_height_m(sketch);
    chassis(sketch, cab_rear_m, deck_m);
    cargo(sketch, cab_rear_m - 0.015 * sketch.size_m.x, deck_m);
    tank(sketch, cab_rear_m, deck_m);
}

pub fn tractor(sketch: &mut Sketch) {
    let cab_rear_m = cab(sketch);
    let deck_m = deck_height_m(sketch);
    chassis(sketch, cab_rear_m, 0.9 * deck_m);
    tank(sketch, cab_rear_m, deck_m);
    // The mudguards and the fifth wheel.
    let Axle { x_m, radius_m, .. } = sketch.axles[0];
    sketch.slab([x_m - radius_m, x_m + radius_m], sketch.size_m.y / 2.0, [0.93 * deck_m, deck_m], &Material::Plastic);
}

pub fn trailer(sketch: &mut Sketch) {
    let (front_m, deck_m) = (sketch.size_m.x / 2.0, deck_height_m(sketch));
    let body_front_m = front_m - f64::min(1.2, 0.22 * sketch.size_m.x);
    chassis(sketch, body_front_m, deck_m);
    cargo(sketch, body_front_m, deck_m);
    let drawbar = [0.6 * deck_m, 0.75 * deck_m];
    sketch.slab([body_front_m, front_m], 0.03 * sketch.size_m.y, drawbar, &Material::Metal);
}

pub fn semitrailer(sketch: &mut Sketch) {
    let (length_m, deck_m) = (sketch.size_m.x, deck_height_m(sketch));
    chassis(sketch, 0.25 * length_m, deck_m);
    cargo(sketch, length_m / 2.0, deck_m);
    // The landing legs, wound up.
    for side in [-0.25, 0.25].map(|share| share * sketch.size_m.y) {
        let corners = [Vec3::new(0.23 * length_m, side, 0.3 * deck_m), Vec3::new(0.24 * length_m, 1.2 * side, deck_m)];
        sketch.block(corners, &Material::Metal);
    }
}

pub fn bus(sketch: &mut Sketch) {
    let [length_m, width_m, height_m] = sketch.size_m.into();
    let end_m = length_m / 2.0 - RELIEF_M;
    hull(sketch, &COACH, [-end_m, end_m], width_m / 2.0 - RELIEF_M, Flanks::Flat);
    underbody(sketch, 0.11 * height_m);
    sketch.wheels();
    let sill_m = deck_height_m(sketch).max(0.42 * height_m);
    window_row(sketch, 0.47 * length_m, [sill_m, 0.82 * height_m]);
    saloon(sketch, [0.2 * height_m, sill_m, 0.82 * height_m, 0.95 * height_m]);
    let pane_m = [-0.42 * width_m, 0.42 * width_m];
    sketch.end_panel(1.0, pane_m, [0.36 * height_m, 0.85 * height_m], &Material::Glass);
    sketch.end_panel(-1.0, pane_m, [0.6 * height_m, 0.85 * height_m], &Material::Glass);
    lamps_and_plate(sketch, 1.0, 0.16 * height_m);
    lamps_and_plate(sketch, -1.0, 0.25 * height_m);
}

pub fn rail_vehicle(sketch: &mut Sketch) {
    let [length_m, width_m, height_m] = sketch.size_m.into();
    let end_m = length_m / 2.0 - RELIEF_M;
    hull(sketch, &CARRIAGE, [-end_m, end_m], width_m / 2.0 - RELIEF_M, Flanks::Flat);
    window_row(sketch, 0.43 * length_m, [0.42 * height_m, 0.74 * height_m]);
    saloon(sketch, [0.2, 0.42, 0.74, 0.9].map(|share| share * height_m));
    let radius_m = (0.1 * height_m).min(0.03 * length_m);
    for end in [-1.0, 1.0] {
        let bogie_m = end * 0.33 * length_m;
        let frame_m = [bogie_m - 3.0 * radius_m, bogie_m + 3.0 * radius_m];
        sketch.slab(frame_m, 0.25 * width_m, [0.5 * radius_m, 0.16 * height_m], &Material::Metal);
        let axle = |x_m| Axle { x_m, radius_m, half_track_m: 0.28 * width_m, width_m: 0.05 * width_m, steering: 0.0 };
        sketch.axles.extend([bogie_m - 2.0 * radius_m, bogie_m + 2.0 * radius_m].map(axle));
        for side in [-width_m, width_m] {
            sketch.end_panel(end, [0.18 * side, 0.28 * side], [0.26 * height_m, 0.31 * height_m], &Material::Lamp);
        }
    }
    sketch.wheels();
}

/// The room of a bus or a carriage, from the heights of its floor, sills, lintels and ceiling. A third of its seats are taken.
fn saloon(sketch: &mut Sketch, heights_m: [f64; 4]) {
    let length_m = sketch.size_m.x;
    room(sketch, [-length_m / 2.0, length_m / 2.0], sketch.size_m.y / 2.0, heights_m, true);
    let rows = (length_m / 1.5).clamp(1.0, 16.0) as usize;
    for row in 0..rows {
        let x_m = ((row as f64 + 0.3) / rows as f64 - 0.5) * length_m;
        seat_row(sketch, x_m, heights_m[1] + 0.45, [row % 3 == 1, (rows - row) % 3 == 1]);
    }
}

/// Just above the tyres.
fn deck_height_m(sketch: &Sketch) -> f64 {
    2.2 * sketch.axles.iter().map(|axle| axle.radius_m).fold(0.0, f64::max)
}

/// Draws the cab and gives the place of its rear wall.
fn cab(sketch: &mut Sketch) -> f64 {
    let [length_m, width_m, height_m] = sketch.size_m.into();
    let (cab_m, front_m) = (f64::min(2.3, 0.4 * length_m), length_m / 2.0 - RELIEF_M);
    hull(sketch, &CAB, [front_m - cab_m, front_m], width_m / 2.0 - RELIEF_M, Flanks::Flat);
    let glass_m = [0.52 * height_m, 0.75 * height_m];
    sketch.end_panel(1.0, [-0.42 * width_m, 0.42 * width_m], glass_m, &Material::Glass);
    sketch.side_panels([front_m - 0.55 * cab_m, front_m - 0.12 * cab_m], glass_m, &Material::Glass);
    let heights_m = [0.3 * height_m, glass_m[0], glass_m[1], 0.85 * height_m];
    room(sketch, [front_m - cab_m, front_m], width_m / 2.0, heights_m, false);
    seat_row(sketch, front_m - 0.6 * cab_m, glass_m[0] + 0.5, [false, true]);
    lamps_and_plate(sketch, 1.0, 0.15 * height_m);
    front_m - cab_m
}

/// The wheels, the frame from the rear to `front_m`, and the rear bumper with its lamps.
fn chassis(sketch: &mut Sketch, front_m: f64, top_m: f64) {
    let (rear_m, width_m) = (RELIEF_M - sketch.size_m.x / 2.0, sketch.size_m.y);
    sketch.wheels();
    let front_m = sketch.axles.iter().map(|axle| axle.x_m + axle.radius_m).fold(front_m, f64::max);
    sketch.slab([rear_m, front_m.min(0.48 * sketch.size_m.x)], 0.2 * width_m, [0.45 * top_m, top_m], &Material::Metal);
    let bumper_m = [0.42 * top_m, 0.42 * top_m + 0.08 * width_m];
    sketch.slab([rear_m, rear_m + 0.01 * sketch.size_m.x], 0.47 * width_m, bumper_m, &Material::Metal);
    lamps_and_plate(sketch, -1.0, bumper_m[0] + 0.01 * width_m);
}

fn cargo(sketch: &mut Sketch, front_m: f64, deck_m: f64) {
    let (size_m, paint) = (sketch.size_m, sketch.material.clone());
    sketch.slab([-size_m.x / 2.0, front_m], size_m.y / 2.0, [deck_m, size_m.z], &paint);
}

/// The tanks and side guards in the gap ahead of the rear axles.
fn tank(sketch: &mut Sketch, cab_rear_m: f64, deck_m: f64) {
    if let [.., behind, front] = sketch.axles[..] {
        let gap_m = [behind.x_m + 1.4 * behind.radius_m, cab_rear_m.min(front.x_m - 1.4 * front.radius_m)];
        if gap_m[0] < gap_m[1] {
            sketch.slab(gap_m, 0.48 * sketch.size_m.y, [0.3 * deck_m, 0.85 * deck_m], &Material::Metal);
        }
    }
}

fn lamps_and_plate(sketch: &mut Sketch, end: f64, z_m: f64) {
    let width_m = sketch.size_m.y;
    sketch.number_plate(end, z_m);
    for side in [-width_m, width_m] {
        sketch.end_panel(end, [0.3 * side, 0.43 * side], [z_m, z_m + 0.06 * width_m], &Material::Lamp);
    }
}

/// Windows along both sides, out to `reach_m` from the middle.
fn window_row(sketch: &mut Sketch, reach_m: f64, heights_m: [f64; 2]) {
    let count = (2.0 * reach_m / 1.6).clamp(2.0, 24.0) as usize;
    let pitch_m = 2.0 * reach_m / count as f64;
    for start_m in (0..count).map(|window| window as f64 * pitch_m - reach_m) {
        sketch.side_panels([start_m + 0.05 * pitch_m, start_m + 0.95 * pitch_m], heights_m, &Material::Glass);
    }
}
