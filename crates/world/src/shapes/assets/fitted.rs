//! An object's asset, stretched to its box, with wheels that follow OSI's wheel data.

use std::{collections::BTreeMap, sync::Arc};

use nalgebra::Quaternion;

use super::kind::Kind;
use super::model::{Face, Freedom, Model, WheelNode};
use super::trunk::trunk;
use crate::{Bounds, Mesh, Object, Part, Pose, Rotation, Vec3, Wheel};
use osiray_base::warnings::Warnings;

#[derive(Debug)]
pub struct FittedAsset {
    kind: Kind,
    size_m: Vec3,
    /// Without mirrors or arms. This and all below is about the centre of the asset's bounds.
    trunk_m: Bounds,
    body: Vec<Arc<Mesh>>,
    wheels: Vec<AssetWheel>,
}

#[derive(Debug)]
struct AssetWheel {
    axle: u32,
    index: u32,
    centre_m: Vec3,
    /// Of the cylinder that holds all its meshes.
    radius_m: f64,
    half_width_m: f64,
    /// About its centre.
    meshes: Vec<(Freedom, Arc<Mesh>)>,
}

impl FittedAsset {
    pub fn new(model: Model, kind: Kind) -> Self {
        let bounds = model.bounds();
        let wheel = |node: &WheelNode| AssetWheel {
            axle: node.axle,
            index: node.index,
            centre_m: node.centre - bounds.centre(),
            radius_m: 0.0,
            half_width_m: 0.0,
            meshes: Vec::new(),
        };
        let trunk_m = trunk(&model, &bounds, kind);
        let trunk_m = Bounds { min: trunk_m.min - bounds.centre(), max: trunk_m.max - bounds.centre() };
        let mut asset = Self {
            kind,
            size_m: bounds.size(),
            trunk_m,
            body: Vec::new(),
            wheels: model.wheels.iter().map(wheel).collect(),
        };
        let mut groups = BTreeMap::<_, Vec<&Face>>::new();
        model.faces.iter().for_each(|face| groups.entry(face.mount).or_default().push(face));
        for (mount, faces) in groups {
            let Some(mount) = mount else {
                asset.body.extend(model.meshes(&faces, bounds.centre()).map(Arc::new));
                continue;
            };
            let (wheel, centre_m) = (&mut asset.wheels[mount.wheel], model.wheels[mount.wheel].centre);
            for offset_m in faces.iter().flat_map(|face| face.corners).map(|corner| corner - centre_m) {
                wheel.radius_m = wheel.radius_m.max(offset_m.xz().norm());
                wheel.half_width_m = wheel.half_width_m.max(offset_m.y.abs());
            }
            wheel.meshes.extend(model.meshes(&faces, centre_m).map(|mesh| (mount.freedom, Arc::new(mesh))));
        }
        asset.wheels.retain(|wheel| !wheel.meshes.is_empty());
        asset
    }

    /// The part of the asset that is to fill a box of this size.
    fn filling_m(&self, box_m: Vec3) -> Bounds {
        let (whole_m, scale) = (Bounds::about(Vec3::zeros(), self.size_m / 2.0), box_m.component_div(&self.size_m));
        let outer_share = Vec3::from_fn(|axis, _| match self.kind {
            // Arms are in the box as far as it has room for them on a person of its height.
            Kind::Person => {
                let trunk_m = self.trunk_m.size()[axis];
                let share = (box_m[axis] / scale.z - trunk_m) / (self.size_m[axis] - trunk_m);
                if share.is_nan() { 1.0 } else { share.clamp(0.0, 1.0) }
            }
            // OSI's box leaves mirrors out, but one with the proportions of the whole asset was measured with them.
            _ => f64::from(u8::from(scale.max() <= 1.01 * scale.min())),
        });
        let corner = |trunk_m: Vec3, whole_m: Vec3| {
            whole_m + (trunk_m - whole_m).component_mul(&outer_share.map(|share| 1.0 - share))
        };
        Bounds { min: corner(self.trunk_m.min, whole_m.min), max: corner(self.trunk_m.max, whole_m.max) }
    }

    /// Adds the parts, in the frame of the object's box.
    pub fn fit(&self, object: &Object, wheels: &[Wheel], parts: &mut Vec<Part>, warnings: &mut Warnings) {
        let filling_m = self.filling_m(object.size_m);
        // Where the box gives no size, the asset keeps its proportions; with no height, it stands on the position.
        let stated = object.size_m.component_div(&filling_m.size());
        // A flat asset has no size but for rounding, and stretching that would leave the range of f32.
        let is_stated = |scale: &f64| scale.is_normal() && *scale < 1e12;
        let otherwise = stated.iter().copied().filter(is_stated).reduce(f64::min).unwrap_or(1.0);
        let scale = stated.map(|scale| if is_stated(&scale) { scale } else { otherwise });
        let half_m = filling_m.size().component_mul(&scale) / 2.0;
        let centre_m = Vec3::z() * if object.size_m.z > 0.0 { 0.0 } else { half_m.z };
        let shift_m = -filling_m.centre().component_mul(&scale);
        parts.extend(
            self.body.iter().map(|mesh| Part { scale, ..Part::new(mesh.clone(), (centre_m + shift_m).into()) }),
        );

        for wheel in &self.wheels {
            let round = scale.z.min(half_m.x.min(half_m.z) / wheel.radius_m);
            let stated = wheels.iter().find(|stated| (stated.axle, stated.index) == (wheel.axle, wheel.index));
            let usual = Pose::from(wheel.centre_m.component_mul(&scale) + shift_m);
            let pose =
                stated.map_or(usual, |stated| credible(stated, usual, wheel.radius_m * round, object.id, warnings));

            let hub = pose.rotation * Vec3::y();
            let reach_m = hub.map(|cos| {
                wheel.radius_m * round * (1.0 - cos * cos).max(0.0).sqrt() + wheel.half_width_m * scale.y * cos.abs()
            });
            let room_m = (half_m - reach_m).sup(&Vec3::zeros());
            let position_m = centre_m + pose.translation.vector.sup(&-room_m).inf(&room_m);
            parts.extend(wheel.meshes.iter().map(|(freedom, mesh)| {
                let rotation = match freedom {
                    Freedom::Shifts => Rotation::identity(),
                    Freedom::Steers => {
                        Rotation::new_normalize(Quaternion::from_parts(1.0 + hub.y, Vec3::y().cross(&hub)))
                    }
                    Freedom::Rolls => pose.rotation,
                };
                let pose = Pose::from_parts(position_m.into(), rotation);
                Part { scale: Vec3::new(round, scale.y, round), ..Part::new(mesh.clone(), pose) }
            }));
        }
    }
}

/// OSI's pose of a wheel, as far as that leaves it in the asset's arch and pointing forwards.
fn credible(stated: &Wheel, usual: Pose, radius_m: f64, id: u64, warnings: &mut Warnings) -> Pose {
    let is_in_arch = (stated.pose.translation.vector - usual.translation.vector).norm() <= 0.5 * radius_m;
    let is_upright = (stated.pose.rotation * Vec3::y()).y >= 0.5;
    if !(is_in_arch && is_upright) {
        warnings.once("asset wheels", || {
            format!("the wheel data of object {id}, and of any like it, does not suit its asset, whose wheels keep their places")
        });
    }
    Pose::from_parts(
        if is_in_arch { stated.pose.translation } else { usual.translation },
        if is_upright { stated.pose.rotation } else { usual.rotation },
    )
}
