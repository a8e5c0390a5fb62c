//! Rules for what producers send that cannot be meant literally. Each is logged once.

mod enclosure;
mod neighbours;
mod overlap;

pub use enclosure::shuts_in;
pub use neighbours::{Context, Neighbours};
pub use overlap::{Overlap, overlap, under_cover, warn_of_sensor_inside};

use super::chunks::Chunks;
use super::polyline::{densified, length_m};
use super::road::{Cover, HeightField};
use super::{Body, Class, Material, Object, Part, Shapes, Sides, Vec3, placed};
use osiray_base::warnings::Warnings;

const POST_WIDTH_M: f64 = 0.1;
/// A sign that is no taller than this, and lies on the ground, is paint.
const TALLEST_PAINT_M: f64 = 0.05;
const PAINT_LENGTH_M: f64 = 0.3;
/// Length, width and height for those that are zero.
const SIGN_M: Vec3 = Vec3::new(0.001, 0.6, 0.6);
const LAMP_M: Vec3 = Vec3::new(0.2, 0.3, 0.3);
/// An outline may stick out of its box by this much before it counts.
const OUTLINE_SLACK_M: f64 = 0.05;
/// An object whose underside stays this close to the ground has not lost its elevation.
const ELEVATION_SLACK_M: f64 = 0.1;
/// An outline that follows the road gets a corner at least this often, up to a number that bounds the work.
const DRAPE_STEP_M: f64 = 12.0;
const MAX_DRAPE_STEPS: f64 = 2000.0;

/// Warns of a box whose centre, not its bottom, is on the ground.
pub fn warn_of_if_half_buried(id: u64, depth_m: f64, height_m: f64, warnings: &mut Warnings) {
    if depth_m > 0.2 && (0.4..0.6).contains(&(depth_m / height_m)) {
        warnings.once("half buried", || {
            format!("object {id} is half buried, and others may be; a position in OSI is the centre of the box, not its bottom")
        });
    }
}

/// The marking that a flat sign on the ground stands for.
pub fn as_paint(sign: &Object, ground: &HeightField, warnings: &mut Warnings) -> Option<Object> {
    let foot_m = sign.foot_m();
    let is_flat = sign.size_m.z <= TALLEST_PAINT_M && sign.size_m.y > TALLEST_PAINT_M;
    // Without a road, only a height that is stated can tell paint from a plate of unknown size.
    let is_low = || ground.level_at(foot_m).map_or(sign.size_m.z > 0.0, |(height_m, _)| foot_m.z - height_m < 0.2);
    (sign.class == Class::Sign && is_flat && is_low()).then(|| {
        warnings.once("paint as sign", || {
            format!("traffic sign {} is flat and lies on the ground, so it and others like it are road paint", sign.id)
        });
        let length_m = if sign.size_m.x > 0.0 { sign.size_m.x } else { PAINT_LENGTH_M };
        Object { class: Class::Marking, size_m: Vec3::new(length_m, sign.size_m.y, 0.0), ..sign.clone() }
    })
}

fn leaves_its_box(object: &Object) -> bool {
    object.outline_m.iter().any(|point| (point.abs() - object.size_m.xy() / 2.0).max() > OUTLINE_SLACK_M)
}

/// An outline that was made from a map's road coordinates keeps its place and loses its elevation: it starts at
/// exactly z = 0, and its box does not describe it.
pub fn may_have_lost_elevation(object: &Object) -> bool {
    object.class != Class::Building && object.foot_m().z.abs() < 1e-3 && leaves_its_box(object)
}

/// The bodies of a static object, repaired. `context` is what its neighbours say of it.
pub fn bodies(
    object: &Object,
    context: Context,
    ground: &HeightField,
    shapes: &mut Shapes,
    warnings: &mut Warnings,
) -> Vec<Body> {
    let id = object.id;
    let mut note = |kind: &str, what: &str| {
        warnings.once(kind, || format!("object {id} {what}; the same goes for others like it"))
    };
    if object.is_parking_space {
        note("parking space", "is a parking space, so it is left out whatever its height");
        return Vec::new();
    }
    if context == Context::Painted
        || object.class == Class::Other && object.size_m.z == 0.0 && !object.outline_m.is_empty()
    {
        note(
            "painted area",
            "has no height or is drawn by road markings, so it is an area of the road and is left out",
        );
        return Vec::new();
    }
    if leaves_its_box(object) {
        note("outline leaves box", "has a base polygon that leaves its box, and the polygon is used");
    }

    let mut repaired = object.clone();
    if let Class::Sign | Class::Light = object.class {
        let usual_m = if object.class == Class::Sign { SIGN_M } else { LAMP_M };
        repaired.size_m = object.size_m.zip_map(&usual_m, |stated, usual| if stated > 0.0 { stated } else { usual });
        if object.size_m.yz().min() == 0.0 {
            note("sign without size", "is a sign or lamp without a width or height, and is given a usual one");
        }
    } else if neighbours::is_bare_post(object) {
        note("bare post", "has a height but no footprint, so it is a post 0.1 m wide");
        repaired.size_m = Vec3::new(POST_WIDTH_M, POST_WIDTH_M, object.size_m.z);
        repaired.class = if object.class == Class::Other { Class::Pole } else { object.class };
    }
    let (lift_m, material) = match context {
        Context::Roof { lift_m } => {
            note("roof", "is a slab that covers two taller walls, so it is a roof and is put on top of them");
            (lift_m, Some(Material::Concrete))
        }
        Context::Rail { lift_m } => {
            note("rail", "is a rail at the foot of a row of posts, so it is put at their top");
            (lift_m, Some(Material::Metal))
        }
        Context::Crown { lift_m } => {
            note("crown", "is a tree's outline at the foot of a trunk, so it is put on top of it");
            (lift_m, None)
        }
        Context::RoofWall => (0.0, Some(Material::Concrete)),
        Context::Alone | Context::Painted => (0.0, None),
    };
    repaired.material = repaired.material.or(material);
    repaired.pose.translation.z += lift_m;

    let mut parts = Vec::new();
    if may_have_lost_elevation(object) && !ground.is_empty() {
        let ring: Vec<Vec3> =
            object.outline_m.iter().chain(object.outline_m.first()).map(|point| point.push(0.0)).collect();
        let fine = densified(&ring, DRAPE_STEP_M.max(length_m(&ring) / MAX_DRAPE_STEPS));
        let is_off = |point: &Vec3| ground.settled(placed(&object.pose, *point)).z.abs() > ELEVATION_SLACK_M;
        if fine.iter().any(is_off) {
            note("lost elevation", "has an outline at z = 0 where the road is not, so it is made to follow the road");
            repaired.outline_m = fine[1..].iter().map(|point| point.xy()).collect();
            shapes.of_object(&repaired, &mut parts);
            return draped(&repaired, &parts, ground).into_bodies(id, &mut shapes.chunks).collect();
        }
    }
    if object.outline_m.is_empty()
        && let Some((height_m, cover)) = ground.level_at(object.foot_m())
        && cover != Cover::Open
    {
        warn_of_if_half_buried(id, height_m - object.foot_m().z, object.size_m.z, warnings);
    }
    shapes.of_object(&repaired, &mut parts);
    let body = |part: Part| Body { object_id: id, part: Part { pose: repaired.pose * part.pose, ..part }, track: None };
    parts.into_iter().map(body).collect()
}

/// The parts of an object with each corner raised by the ground's height there.
fn draped(object: &Object, parts: &[Part], ground: &HeightField) -> Chunks {
    let mut chunks = Chunks::default();
    for Part { mesh, scale, pose, .. } in parts {
        let raised = |corner: Vec3| {
            let point = placed(&(object.pose * pose), corner.component_mul(scale));
            point + Vec3::z() * ground.settled(point.xy().push(0.0)).z
        };
        for triangle in mesh.triangles() {
            let ([a, b, c], material) = (triangle.corners.map(raised), &mesh.materials[usize::from(triangle.material)]);
            chunks.triangle([a, b, c], material);
            if mesh.sides == Sides::Both {
                chunks.triangle([c, b, a], material);
            }
        }
    }
    chunks
}
