//! A pedestrian's bones as joints.

use super::osi3::moving_object::{PedestrianAttributes, pedestrian_attributes::bone::Type as Bone};
use super::values::vector;
use osiray_base::warnings::Warnings;
use osiray_world::{Bounds, Object, Skeleton, Vec3};

/// An outstretched limb may be this far outside the stated box.
const REACH_M: f64 = 1.0;
/// Even the joints of someone who squats span this share of their box.
const LEAST_FILL: f64 = 0.4;
/// From the hip to the neck, for anyone from an infant to a giant.
const TRUNK_M: std::ops::RangeInclusive<f64> = 0.1..=1.2;

/// `None` if there are no bones, or if they would not make a whole person who is at the box.
pub(super) fn skeleton(
    attributes: &PedestrianAttributes,
    object: &Object,
    warnings: &mut Warnings,
) -> Option<Skeleton> {
    if attributes.skeleton_bone.is_empty() {
        return None;
    }
    let skeleton = joints(attributes).filter(|skeleton| {
        let is_near = |joint_m: Vec3| (joint_m.abs() - object.size_m / 2.0).iter().all(|&beyond_m| beyond_m <= REACH_M);
        let fills_box = Bounds::of(skeleton.joints_m()).size().max() >= LEAST_FILL * object.size_m.max();
        fills_box && TRUNK_M.contains(&(skeleton.neck_m - skeleton.hip_m).norm()) && skeleton.joints_m().all(is_near)
    });
    if skeleton.is_none() {
        warnings.once("skeleton", || {
            format!(
                "the skeleton of object {} lacks a trunk or limbs, or does not fit its box, so a generated figure stands in, as for any other like it",
                object.id
            )
        });
    }
    skeleton
}

fn joints(attributes: &PedestrianAttributes) -> Option<Skeleton> {
    let find = |kind: Bone| attributes.skeleton_bone.iter().find(|bone| bone.r#type == Some(kind.into()));
    let joint_m = |kind: Bone| {
        let bone = find(kind).filter(|bone| !bone.missing() && bone.position.is_some())?;
        Some(vector(attributes.bbcenter_to_root) + vector(bone.position))
    };
    // A limb that is merely left out would make the person harder to see than they are.
    let limb_m = |bones: [Bone; 3]| {
        let joints_m = Vec::from_iter(bones.into_iter().map_while(joint_m));
        match joints_m[..] {
            [_, _, _] => Some(joints_m),
            _ if find(bones[joints_m.len()]).is_some_and(|bone| bone.missing()) => Some(joints_m),
            [first_m, second_m] => Some(vec![first_m, second_m, second_m * 2.0 - first_m]),
            _ => None,
        }
    };
    let neck_m = joint_m(Bone::Neck)?;
    Some(Skeleton {
        hip_m: joint_m(Bone::Hip)?,
        neck_m,
        head_m: joint_m(Bone::Head).unwrap_or(neck_m),
        arms_m: [
            limb_m([Bone::UpperArmR, Bone::LowerArmR, Bone::FullHandR])?,
            limb_m([Bone::UpperArmL, Bone::LowerArmL, Bone::FullHandL])?,
        ],
        legs_m: [
            limb_m([Bone::UpperLegR, Bone::LowerLegR, Bone::FullFootR])?,
            limb_m([Bone::UpperLegL, Bone::LowerLegL, Bone::FullFootL])?,
        ],
    })
}
