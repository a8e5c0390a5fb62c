//! People and animals.

use super::Variant;
use super::sketch::{Sketch, ellipse};
use crate::{Material, Mesh, Skeleton, Vec3};

/// How stout a person of each style is, and how far their coat hangs below the hip, as a share of the trunk.
const BUILDS: [[f64; 2]; Variant::STYLES] = [[1.0, 0.12], [0.88, 0.12], [1.15, 0.2], [1.05, 0.5]];

/// The half axes of a person's trunk.
struct Girth {
    half_width_m: f64,
    half_depth_m: f64,
    stature_m: f64,
}

impl Girth {
    fn new(stature_m: f64, variant: Variant) -> Self {
        let stoutness = BUILDS[variant.style][0];
        Self {
            half_width_m: 0.15 * stature_m * stoutness.sqrt(),
            half_depth_m: 0.075 * stature_m * stoutness,
            stature_m,
        }
    }

    fn leg_m(&self) -> f64 {
        (0.05 * self.stature_m).min(0.4 * self.half_width_m).min(self.half_depth_m)
    }
}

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

/// Puts flesh on a skeleton. `head_m` is the height of the head above the neck.
fn flesh(sketch: &mut Sketch, skeleton: &Skeleton, girth: &Girth, head_m: f64) {
    let (Skeleton { hip_m, neck_m, arms_m, legs_m, .. }, cloth) = (skeleton, Material::Cloth);
    let (spine, hem) = ((neck_m - hip_m).normalize(), BUILDS[sketch.variant.style][1]);
    let shoulders = [arms_m, legs_m].into_iter().find_map(|[right, left]| Some(left.first()? - right.first()?));
    let chest = shoulders.and_then(|across| across.cross(&spine).try_normalize(1e-6)).unwrap_or(Vec3::x());
    let section = |[along, depth, width]: [f64; 3]| {
        let across = spine.cross(&chest) * width * girth.half_width_m;
        ellipse(hip_m.lerp(neck_m, along), chest * depth * girth.half_depth_m, across, 8)
    };
    sketch.solid(&[[-hem, 0.9, 0.68], [0.35, 0.9, 0.62], [0.85, 1.0, 0.8], [1.03, 0.45, 0.3]].map(section), &cloth);
    let radii_m = Vec3::new(0.75 * girth.half_depth_m, (0.05 * girth.stature_m).min(girth.half_width_m), head_m / 2.0);
    let upwards = (skeleton.head_m - neck_m).try_normalize(1e-6).unwrap_or(spine);
    sketch.ball(neck_m + upwards * radii_m.z + chest * 0.15 * girth.half_depth_m, radii_m, &cloth);

    for (limbs_m, tapers, sides) in [(legs_m, [1.0, 0.75, 0.55], 6), (arms_m, [0.55, 0.55, 0.4], 4)] {
        for joints_m in limbs_m.iter().filter(|joints_m| joints_m.len() > 1) {
            let joints = joints_m.iter().zip(tapers).map(|(&joint_m, taper)| (joint_m, taper * girth.leg_m()));
            sketch.tube(&Vec::from_iter(joints), sides, &cloth);
        }
    }
}

/// A person in the pose that the input states, in the frame of their box.
pub fn posed(skeleton: &Skeleton, variant: Variant) -> Mesh {
    // The trunk is a third of a person's height, and the head and neck are a seventh.
    let stature_m = (skeleton.neck_m - skeleton.hip_m).norm() / 0.32;
    let mut sketch = Sketch::new(Vec3::zeros(), Vec::new(), variant, Material::Cloth);
    // Hands and feet carry their limbs on.
    let mut whole = skeleton.clone();
    for joints_m in whole.arms_m.iter_mut().chain(&mut whole.legs_m) {
        if let [_, middle_m, end_m] = &mut joints_m[..] {
            *end_m += (*end_m - *middle_m).cap_magnitude(0.04 * stature_m);
        }
    }
    flesh(&mut sketch, &whole, &Girth::new(stature_m, variant), 0.15 * stature_m);
    sketch.finish_unboxed()
}

/// Draws a person whose head reaches the top of the box.
pub fn person(sketch: &mut Sketch, posture: &Posture) {
    let size_m = sketch.size_m;
    let mut girth = Girth::new(posture.stature * size_m.z, sketch.variant);
    girth.half_width_m = girth.half_width_m.min(size_m.y / 2.0);
    girth.half_depth_m = girth.half_depth_m.min(size_m.x / 2.0);
    let at = |[x, z]: [f64; 2], y_m: f64| Vec3::new(x * size_m.x, y_m, z * size_m.z);
    let (hip_m, neck_m) = (at(posture.hip, 0.0), at(posture.neck, 0.0));
    let mut skeleton = Skeleton { hip_m, neck_m, head_m: neck_m + Vec3::z(), ..Skeleton::default() };
    for (index, side) in [-1.0, 1.0].into_iter().enumerate() {
        let spread_m = |from_m: f64, radius_m: f64| side * (from_m * posture.spread).min(size_m.y / 2.0 - radius_m);
        let leg_m = spread_m(0.36 * girth.half_width_m, girth.leg_m());
        let thigh = at(posture.hip, side * 0.34 * girth.half_width_m);
        skeleton.legs_m[index] = vec![thigh, at(posture.knees[index], leg_m), at(posture.feet[index], leg_m)];

        let arm_m = 0.55 * girth.leg_m();
        let shoulder = hip_m.lerp(&neck_m, 0.88) + Vec3::y() * side * (girth.half_width_m - 1.3 * arm_m);
        let hand = at(posture.hands[index], spread_m(girth.half_width_m - arm_m, arm_m));
        let elbow = shoulder.lerp(&hand, 0.5) - Vec3::new(0.015, 0.0, 0.015) * girth.stature_m;
        skeleton.arms_m[index] = vec![shoulder, elbow, hand];
    }
    flesh(sketch, &skeleton, &girth, size_m.z - neck_m.z);
}

/// At some point of a stride, as far as the box has room for it.
pub fn pedestrian(sketch: &mut Sketch) {
    let [length_m, _, height_m] = sketch.size_m.into();
    let step = (0.5 - 0.03 * height_m / length_m).clamp(0.0, 0.25 * height_m / length_m);
    let (sin, cos) = libm::sincos(sketch.variant.phase_rad());
    // A leg swings forward with its knee bent and its foot off the ground. Each arm goes with the other leg.
    let legs = match sketch.variant.is_standing {
        true => [[0.25 * cos, 0.0], [-0.25 * cos, 0.0]],
        false => [[cos, (-sin).max(0.0)], [-cos, sin.max(0.0)]],
    };
    let posture = Posture {
        hip: [0.0, 0.52],
        neck: [0.0, 0.86],
        knees: legs.map(|[ahead, lift]| [(0.175 + 0.475 * ahead + 0.35 * lift) * step, 0.28 + 0.02 * lift]),
        feet: legs.map(|[ahead, lift]| [(ahead - 0.2 * lift) * step, 0.05 * lift]),
        hands: legs.map(|[ahead, _]| [(0.05 - 0.65 * ahead) * step, 0.47 - 0.01 * ahead]),
        stature: 1.0,
        spread: 1.35,
    };
    person(sketch, &posture);

    // Half of all people carry something, on their back or in one hand.
    let bag_m = match sketch.variant.style {
        1 => [[-0.16, -0.08, 0.58], [-0.06, 0.08, 0.82]],
        2 => [[-0.08, -0.22, 0.27], [0.1, -0.15, 0.45]],
        _ => return,
    };
    sketch.block(bag_m.map(|corner| Vec3::from(corner) * height_m), &Material::Cloth);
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
