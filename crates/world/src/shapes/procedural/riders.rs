//! Small vehicles with the person on them.

use super::figures::{Posture, person};
use super::sketch::{Sketch, mirrored};
use crate::shapes::axles::Axle;
use crate::{Material, Vec3};

pub fn motorcycle(sketch: &mut Sketch) {
    sketch.wheels();
    let section = |[x, half_width, bottom, top]: [f64; 4]| {
        let ([x_m, y_m, low_m], high_m) = (sketch.at([x, half_width, bottom]).into(), top * sketch.size_m.z);
        mirrored(x_m, &[[0.7 * y_m, low_m], [y_m, (low_m + high_m) / 2.0], [0.6 * y_m, high_m]])
    };
    let tail = [[-0.495, 0.12, 0.4, 0.58], [-0.22, 0.2, 0.4, 0.55], [-0.15, 0.24, 0.11, 0.53]];
    let nose = [[0.16, 0.3, 0.11, 0.64], [0.24, 0.3, 0.42, 0.7], [0.38, 0.12, 0.48, 0.62]];
    let rings: Vec<_> = [tail, nose].concat().into_iter().map(section).collect();
    sketch.solid(&rings, &sketch.material.clone());
    let [_, width_m, height_m] = sketch.size_m.into();
    sketch.end_panel(-1.0, [-0.1 * width_m, 0.1 * width_m], [0.4 * height_m, 0.5 * height_m], &Material::NumberPlate);
    sketch.end_panel(-1.0, [-0.07 * width_m, 0.07 * width_m], [0.52 * height_m, 0.56 * height_m], &Material::Lamp);
    sketch.block([sketch.at([0.37, -0.09, 0.51]), sketch.at([0.39, 0.09, 0.6])], &Material::Lamp);
    steering(sketch, [0.19, 0.7], 0.05);
    let posture = Posture {
        hip: [-0.15, 0.57],
        neck: [-0.01, 0.83],
        knees: [[0.05, 0.48]; 2],
        feet: [[-0.04, 0.2]; 2],
        hands: [[0.19, 0.7]; 2],
        stature: 1.15,
        spread: 2.4,
    };
    person(sketch, &posture);
}

pub fn bicycle(sketch: &mut Sketch) {
    for axle in sketch.axles.clone() {
        sketch.hoop(&axle, 0.0);
    }
    let [crank, saddle, head] =
        [[-0.05, 0.0, 0.17], [-0.15, 0.0, 0.54], [0.21, 0.0, 0.5]].map(|shares| sketch.at(shares));
    let (rear, tube_m) = (hub(&sketch.axles[0]), 0.012 * sketch.size_m.z);
    for (from, to) in [(rear, crank), (rear, saddle), (crank, saddle), (crank, head), (saddle, head)] {
        sketch.tube(&[(from, tube_m), (to, tube_m)], 3, &Material::Metal);
    }
    steering(sketch, [0.19, 0.6], tube_m);
    let posture = Posture {
        hip: [-0.14, 0.58],
        neck: [0.03, 0.86],
        knees: [[0.07, 0.5], [-0.01, 0.35]],
        feet: [[0.0, 0.25], [-0.09, 0.09]],
        hands: [[0.19, 0.6]; 2],
        stature: 1.02,
        spread: 1.3,
    };
    person(sketch, &posture);
}

/// A kick scooter, with its rider standing.
pub fn scooter(sketch: &mut Sketch) {
    sketch.wheels();
    sketch.block([sketch.at([-0.36, -0.16, 0.04]), sketch.at([0.3, 0.16, 0.08])], &Material::Plastic);
    steering(sketch, [0.27, 0.62], 0.012 * sketch.size_m.z);
    let posture = Posture {
        hip: [-0.08, 0.55],
        neck: [-0.02, 0.87],
        knees: [[0.03, 0.33], [-0.1, 0.33]],
        feet: [[0.05, 0.08], [-0.2, 0.08]],
        hands: [[0.27, 0.62]; 2],
        stature: 0.92,
        spread: 1.0,
    };
    person(sketch, &posture);
}

pub fn wheelchair(sketch: &mut Sketch) {
    let [length_m, width_m, height_m] = sketch.size_m.into();
    let radius_m = (0.23 * height_m).min(0.3 * length_m);
    let (x_m, tyre_m) = (radius_m - length_m / 2.0, 0.06 * width_m);
    let rear = Axle { x_m, radius_m, half_track_m: width_m / 2.0, width_m: tyre_m, steering: 0.0 };
    sketch.axles = vec![Axle { x_m: 0.24 * length_m, radius_m: 0.28 * radius_m, half_track_m: 0.36 * width_m, ..rear }];
    sketch.wheels();
    for side in [-1.0, 1.0] {
        sketch.hoop(&rear, side);
        let frame =
            [[0.24, 0.36 * side, 0.06], [0.16, 0.36 * side, 0.35]].map(|shares| (sketch.at(shares), tyre_m / 2.0));
        sketch.tube(&frame, 3, &Material::Metal);
    }
    let seat = [[-0.32, -0.38, 0.33], [0.16, 0.38, 0.38]];
    let back = [[-0.36, -0.38, 0.33], [-0.32, 0.38, 0.7]];
    let footrest = [[0.3, -0.3, 0.05], [0.5, 0.3, 0.07]];
    for corners in [seat, back, footrest] {
        sketch.block(corners.map(|shares| sketch.at(shares)), &Material::Plastic);
    }
    let posture = Posture {
        hip: [-0.19, 0.44],
        neck: [-0.2, 0.82],
        knees: [[0.24, 0.44]; 2],
        feet: [[0.38, 0.07]; 2],
        hands: [[0.04, 0.52]; 2],
        stature: 1.3,
        spread: 1.1,
    };
    person(sketch, &posture);
}

fn hub(axle: &Axle) -> Vec3 {
    Vec3::new(axle.x_m, 0.0, axle.radius_m)
}

/// The fork from the front hub up to a handlebar that spans the box at `x` and `z`.
fn steering(sketch: &mut Sketch, [x, z]: [f64; 2], fork_radius_m: f64) {
    let front = hub(&sketch.axles[sketch.axles.len() - 1]);
    sketch.tube(&[(front, fork_radius_m), (sketch.at([x, 0.0, z]), fork_radius_m)], 4, &Material::Metal);
    let ends = [-0.5, 0.5].map(|y| (sketch.at([x, y, z]), 0.01 * sketch.size_m.z));
    sketch.tube(&ends, 4, &Material::Metal);
}
