//! People and animals.

use super::sketch::{Sketch, ellipse};
use crate::{Material, Vec3};

/// A person's joints, as x and z in shares of the box. Pairs are right, then left.
pub struct Posture {
    pub hip: [f64; 2],
    pub neck: [f64; 2],
    pub knees: [[f64; 2]; 2],
    pub feet: [[f64; 2]; 2],
    pub hands: [[f64; 2]; 2],
    /// The height that the person would have when standing, as a share of the box's.
    pub stature: f64,
    /// How far apart the knees and the hands are, where 1 is the width of the hips or shoulders.
    pub spread: f64,
}

/// Draws a person whose head reaches the top of the box.
pub fn person(sketch: &mut Sketch, posture: &Posture) {
    let (size_m, cloth) = (sketch.size_m, Material::Cloth);
    let stature_m = posture.stature * size_m.z;
    let at = |[x, z]: [f64; 2], y_m: f64| Vec3::new(x * size_m.x, y_m, z * size_m.z);
    let half_width_m = (0.15 * stature_m).min(size_m.y / 2.0);
    let half_depth_m = (0.075 * stature_m).min(size_m.x / 2.0);
    let (hip, neck) = (at(posture.hip, 0.0), at(posture.neck, 0.0));

    let chest = Vec3::y().cross(&(neck - hip)).normalize() * half_depth_m;
    let section = |[along, depth, width]: [f64; 3]| {
        ellipse(hip.lerp(&neck, along), chest * depth, Vec3::y() * width * half_width_m, 8)
    };
    sketch.solid(&[[-0.12, 0.9, 0.68], [0.35, 0.9, 0.62], [0.85, 1.0, 0.8], [1.03, 0.45, 0.3]].map(section), &cloth);
    let head_m = Vec3::new(0.75 * half_depth_m, (0.05 * stature_m).min(half_width_m), (size_m.z - neck.z) / 2.0);
    sketch.ball(neck + Vec3::new(0.15 * half_depth_m, 0.0, head_m.z), head_m, &cloth);

    let limb_m = (0.05 * stature_m).min(0.4 * half_width_m).min(half_depth_m);
    for (index, side) in [-1.0, 1.0].into_iter().enumerate() {
        let spread_m = |from_m: f64, radius_m: f64| side * (from_m * posture.spread).min(size_m.y / 2.0 - radius_m);
        let leg_m = spread_m(0.36 * half_width_m, limb_m);
        let (knee, foot) = (at(posture.knees[index], leg_m), at(posture.feet[index], leg_m));
        let thigh = at(posture.hip, side * 0.34 * half_width_m);
        sketch.tube(&[(thigh, limb_m), (knee, 0.75 * limb_m), (foot, 0.55 * limb_m)], 6, &cloth);

        let arm_m = 0.55 * limb_m;
        let shoulder = hip.lerp(&neck, 0.88) + Vec3::y() * side * (half_width_m - 1.3 * arm_m);
        let hand = at(posture.hands[index], spread_m(half_width_m - arm_m, arm_m));
        let elbow = shoulder.lerp(&hand, 0.5) - Vec3::new(0.015, 0.0, 0.015) * stature_m;
        sketch.tube(&[(shoulder, arm_m), (elbow, arm_m), (hand, 0.7 * arm_m)], 4, &cloth);
    }
}

/// In mid-stride, as far as the box has room for it.
pub fn pedestrian(sketch: &mut Sketch) {
    let [length_m, _, height_m] = sketch.size_m.into();
    let step = (0.5 - 0.03 * height_m / length_m).clamp(0.0, 0.2 * height_m / length_m);
    let posture = Posture {
        hip: [0.0, 0.52],
        neck: [0.0, 0.86],
        knees: [[0.65 * step, 0.28], [-0.3 * step, 0.28]],
        feet: [[step, 0.0], [-step, 0.0]],
        hands: [[-0.6 * step, 0.46], [0.7 * step, 0.48]],
        stature: 1.0,
        spread: 1.1,
    };
    person(sketch, &posture);
}

/// Four legs, a trunk, a neck and a head, in a unit cube.
pub fn animal(sketch: &mut Sketch) {
    let fur = sketch.material.clone();
    let section = |[x, z, half_width, half_height]: [f64; 4]| {
        ellipse(Vec3::new(x, 0.0, z), Vec3::y() * half_width, Vec3::z() * half_height, 8)
    };
    let trunk = [[-0.5, 0.6, 0.2, 0.07], [-0.4, 0.56, 0.46, 0.16], [-0.1, 0.54, 0.5, 0.17], [0.16, 0.56, 0.44, 0.18]];
    let head = [[0.27, 0.72, 0.24, 0.15], [0.34, 0.88, 0.24, 0.12], [0.42, 0.88, 0.2, 0.08], [0.5, 0.82, 0.1, 0.04]];
    sketch.solid(&[trunk, head].concat().into_iter().map(section).collect::<Vec<_>>(), &fur);
    for (x, y, stride) in [(-0.38, -0.26, -0.05), (-0.38, 0.26, 0.04), (0.12, -0.26, 0.05), (0.12, 0.26, -0.03)] {
        let ring = |[shift, z, girth]: [f64; 3]| {
            ellipse(Vec3::new(x + shift, y, z), Vec3::x() * 0.065 * girth, Vec3::y() * 0.17 * girth, 4)
        };
        sketch.solid(&[[stride, 0.0, 0.45], [0.0, 0.26, 0.5], [0.0, 0.52, 1.0]].map(ring), &fur);
    }
}
