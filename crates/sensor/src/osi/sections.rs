//! OSI's `bounding_box_section`s as the sections of an object.

use super::osi3::{self, bounding_box::Type};
use super::values::{is_within, pose, vector};
use osiray_base::warnings::Warnings;
use osiray_world::{Bounds, Object, Pose, Section};

/// Of one object.
const MAX_SECTIONS: usize = 1000;
/// Mirrors and open doors leave the box by less than this.
const OVERHANG_M: f64 = 2.0;
/// A reading that departs from the standard must fit the box better by this much.
const BETTER_BY_M: f64 = 0.1;

/// In the object's frame. None if they cannot be its parts, so that its whole box stands in.
pub(super) fn sections(object: &Object, messages: &[osi3::BoundingBox], warnings: &mut Warnings) -> Vec<Section> {
    if messages.is_empty() {
        return Vec::new();
    }
    let sound = messages.len() <= MAX_SECTIONS && messages.iter().all(is_sound);
    let best = sound.then(|| best_reading(object, messages)).filter(|it| overhang_m(object, it) <= OVERHANG_M);
    best.map(|sections| with_body(object, sections)).unwrap_or_else(|| {
        warnings.once("sections", || {
            format!(
                "the bounding_box_sections of object {}, and of any like it, are ignored: they lie outside its box, lack a size, or are over {MAX_SECTIONS}",
                object.id
            )
        });
        Vec::new()
    })
}

/// Sections that span less than half of a vehicle's length are its mirrors or doors, whatever their type.
fn with_body(object: &Object, mut sections: Vec<Section>) -> Vec<Section> {
    let span = sections.iter().filter(|it| !it.is_attachment).map(bounds).reduce(|a, b| a.joined(&b));
    if object.class.is_vehicle() && span.is_some_and(|span| span.size().x < object.size_m.x / 2.0) {
        sections.iter_mut().for_each(|section| section.is_attachment = true);
    }
    sections
}

fn bounds(Section { pose, size_m, .. }: &Section) -> Bounds {
    Bounds::about(Default::default(), size_m / 2.0).placed(pose)
}

fn is_sound(message: &osi3::BoundingBox) -> bool {
    let size_m = vector(message.dimension);
    [size_m, vector(message.position), vector(message.orientation)].iter().all(|numbers| is_within(numbers, 1e9))
        && size_m.min() >= 0.0
        && size_m.max() > 0.0
}

/// OSI states a section's pose in the world. Producers also leave out an orientation that is the object's own, or
/// count from the object.
fn best_reading(object: &Object, messages: &[osi3::BoundingBox]) -> Vec<Section> {
    let stated = |message: &osi3::BoundingBox| pose(message.position, message.orientation);
    let in_world = |message: &osi3::BoundingBox| object.pose.inv_mul(&stated(message));
    let turned_along = |message: &osi3::BoundingBox| match message.orientation {
        Some(_) => in_world(message),
        None => in_world(message).translation.into(),
    };
    let read = |pose_of: &dyn Fn(&osi3::BoundingBox) -> Pose| {
        Vec::from_iter(messages.iter().map(|message| Section {
            pose: pose_of(message),
            size_m: vector(message.dimension),
            is_attachment: !matches!(
                message.contained_object_type(),
                Type::Unknown | Type::Other | Type::BaseStructure
            ),
        }))
    };
    [read(&turned_along), read(&stated)].into_iter().fold(read(&in_world), |best, other| {
        if overhang_m(object, &other) + BETTER_BY_M < overhang_m(object, &best) { other } else { best }
    })
}

/// How far the sections leave the object's box. A box of no size bounds only their distance.
fn overhang_m(object: &Object, sections: &[Section]) -> f64 {
    let of_section = |section: &Section| {
        if object.size_m.max() == 0.0 {
            return section.pose.translation.vector.norm() / 100.0;
        }
        let Bounds { min, max } = bounds(section);
        (max.sup(&-min) - object.size_m / 2.0).max()
    };
    sections.iter().map(of_section).fold(0.0, f64::max)
}
