//! Pedestrians: their builds, their gait and their skeletons.

use crate::common;

use std::collections::BTreeSet;

use common::*;
use osiray::osi::osi3::moving_object::pedestrian_attributes::{Bone, bone::Type};
use osiray::osi::osi3::{self, moving_object::PedestrianAttributes};
use osiray_world::{Bounds, Vec3};

/// The sensor is at the height of the ground, so its points are in the world's coordinates.
const SIDE_ON: &str = "mounting.z_m=0 world.ground=none scan.azimuth.fov_deg=30 scan.azimuth.count=300 \
    scan.elevation.fov_deg=30 scan.elevation.center_deg=15 scan.elevation.count=300";

/// 6 m ahead, and facing left.
fn person(id: u64, speed_m_s: f64) -> osi3::MovingObject {
    let mut person = mover(id, [6.0, 0.0, 0.9], [0.9, 0.6, 1.8]);
    person.set_type(osi3::moving_object::Type::Pedestrian);
    base(&mut person).orientation = Some([0.0, 0.0, std::f64::consts::FRAC_PI_2].into());
    base(&mut person).velocity = Some([0.0, speed_m_s, 0.0].into());
    person
}

fn seen(person: osi3::MovingObject, time_s: f64) -> (Vec<Vec3>, Vec<String>) {
    let (mut sensor, mut truth) = (sensor("ideal", SIDE_ON), truth(time_s, vec![]));
    truth.moving_object.push(person);
    let points = points(&mut sensor, &truth);
    (points.iter().map(|point| point.position_m.map(f64::from).into()).collect(), sensor.take_warnings())
}

fn between_the_feet_m(person: osi3::MovingObject, time_s: f64) -> f64 {
    Bounds::of(seen(person, time_s).0.into_iter().filter(|point| point.z < 0.2)).size().y
}

#[test]
fn a_walker_takes_two_steps_in_a_stride_and_one_who_stands_takes_none() {
    let spans_m = |speed_m_s| {
        Vec::from_iter((0..12).map(|scan| between_the_feet_m(person(7, speed_m_s), f64::from(scan) / 10.0)))
    };
    let (walking, standing) = (spans_m(1.4), spans_m(0.0));
    assert!(standing.iter().all(|&span_m| span_m == standing[0] && span_m < 0.35));
    assert_eq!(walking[11], walking[0]);
    assert_eq!(walking.windows(2).filter(|pair| pair[0] < 0.6 && pair[1] >= 0.6).count(), 2, "{walking:?}");
    assert!(walking.iter().any(|&span_m| span_m < 0.35));
}

#[test]
fn people_differ() {
    let counts = BTreeSet::from_iter((2..14).map(|id| seen(person(id, 0.0), 0.0).0.len()));
    assert!(counts.len() >= 8, "{counts:?}");
}

/// The right arm points ahead, well out of the box.
fn pointing() -> PedestrianAttributes {
    use Type::*;
    let mut joints_m = vec![(Hip, [0.0, 0.0, 0.95]), (Neck, [0.0, 0.0, 1.52]), (Head, [0.0, 0.0, 1.6])];
    joints_m.extend([(UpperArmR, [0.0, -0.2, 1.45]), (LowerArmR, [0.3, -0.2, 1.45]), (FullHandR, [0.6, -0.2, 1.45])]);
    joints_m.extend([(UpperArmL, [0.0, 0.2, 1.45]), (LowerArmL, [0.0, 0.22, 1.15]), (FullHandL, [0.0, 0.22, 0.9])]);
    for (side_m, leg) in [(-0.1, [UpperLegR, LowerLegR, FullFootR]), (0.1, [UpperLegL, LowerLegL, FullFootL])] {
        joints_m.extend(leg.into_iter().zip([0.93, 0.5, 0.08].map(|z_m| [0.0, side_m, z_m])));
    }
    let bone =
        |(kind, at_m): (Type, [f64; 3])| Bone { r#type: Some(kind.into()), position: Some(at_m.into()), missing: None };
    PedestrianAttributes {
        bbcenter_to_root: Some([0.0, 0.0, -0.9].into()),
        skeleton_bone: joints_m.into_iter().map(bone).collect(),
    }
}

fn posed(change: impl FnOnce(&mut Vec<Bone>)) -> (Vec<Vec3>, Vec<String>) {
    let mut attributes = pointing();
    change(&mut attributes.skeleton_bone);
    seen(osi3::MovingObject { pedestrian_attributes: Some(attributes), ..person(7, 0.0) }, 0.0)
}

#[test]
fn a_skeleton_sets_the_pose() {
    let (points, warnings) = posed(|_| {});
    assert_eq!(warnings, [""; 0]);
    let (whole, arm) =
        (Bounds::of(points.iter().copied()), Bounds::of(points.into_iter().filter(|point| point.y > 0.25)));
    assert_near(whole.size().z, 1.78, 0.05);
    assert_near(arm.max.y, 0.67, 0.02);
    assert_near(arm.centre().z, 1.45, 0.01);
    assert_near(arm.centre().x, 6.2, 0.05);

    let reach_m = |(points, _): (Vec<Vec3>, _)| Bounds::of(points).max.y;
    assert_near(reach_m(posed(|bones| bones[5].missing = Some(true))), 0.3, 0.02);
    assert_near(reach_m(posed(|bones| _ = bones.remove(5))), 0.67, 0.02);
}

#[test]
fn a_skeleton_that_is_no_whole_person_at_the_box_gives_way_to_a_generated_figure() {
    let faults: [fn(&mut Vec<Bone>); 5] = [
        |bones| bones.truncate(9),
        |bones| {
            bones.iter_mut().for_each(|bone| bone.position.as_mut().unwrap().z = bone.position.map(|at| at.z() * 0.3))
        },
        |bones| bones[4].position = Some([f64::NAN; 3].into()),
        |bones| bones[1].position = Some([0.0, 0.0, 152.0].into()),
        |bones| bones.iter_mut().for_each(|bone| bone.position = Some([0.0; 3].into())),
    ];
    for fault in faults {
        let (points, warnings) = posed(fault);
        assert_eq!(points, seen(person(7, 0.0), 0.0).0);
        assert!(warnings[0].contains("skeleton of object 7"), "{warnings:?}");
    }
}
