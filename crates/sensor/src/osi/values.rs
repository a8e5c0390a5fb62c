//! OSI's small messages as vectors and poses. A field that is absent counts as zero.

use super::osi3;
use osiray_world::{Pose, Vec3};

pub(super) fn vector(message: Option<impl Into<[f64; 3]>>) -> Vec3 {
    message.map_or(Vec3::zeros(), |message| message.into().into())
}

pub(super) fn pose(position: Option<osi3::Vector3d>, orientation: Option<osi3::Orientation3d>) -> Pose {
    osiray_world::pose(vector(position), vector(orientation).into())
}

/// Whether all components are numbers within `limit` of zero.
pub(super) fn is_within(vector: &Vec3, limit: f64) -> bool {
    vector.iter().all(|component| component.abs() <= limit)
}
