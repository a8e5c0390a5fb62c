//! The shapes that are generated for each class, and extruded outlines.

use crate::common;

use std::collections::BTreeMap;
use std::sync::Arc;

use common::assert_near;
use osiray::config::{ShapeMode, WorldConfig};
use osiray::osi::osi3::{self, moving_object::vehicle_classification::Type as Vehicle};
use osiray_world::shapes::{Shapes, prism};
use osiray_world::{Bounds, Class, Material, Mover, Object, Part, Sides, Vec2, Vec3, Wheel, placed, pose};
use proptest::prelude::*;

const CLASSES: [(Class, [f64; 3]); 25] = [
    (Class::Car, [4.7, 1.85, 1.45]),
    (Class::Car, [4.3, 1.85, 1.62]),
    (Class::Van, [5.4, 2.0, 2.3]),
    (Class::Truck, [10.0, 2.55, 3.7]),
    (Class::Tractor, [6.0, 2.5, 3.6]),
    (Class::Trailer, [3.6, 1.8, 1.5]),
    (Class::Semitrailer, [13.6, 2.55, 4.0]),
    (Class::Bus, [12.0, 2.55, 3.1]),
    (Class::RailVehicle, [20.0, 2.65, 3.5]),
    (Class::Motorcycle, [2.2, 0.8, 1.5]),
    (Class::Bicycle, [1.8, 0.6, 1.75]),
    (Class::Scooter, [1.15, 0.55, 1.9]),
    (Class::Wheelchair, [1.1, 0.68, 1.3]),
    (Class::Pedestrian, [0.6, 0.5, 1.8]),
    (Class::Animal, [1.6, 0.45, 1.3]),
    (Class::Tree, [5.0, 5.0, 8.0]),
    (Class::Vegetation, [1.5, 5.0, 1.5]),
    (Class::Pole, [0.2, 0.2, 3.0]),
    (Class::Pylon, [0.4, 0.4, 0.7]),
    (Class::Delineator, [0.1, 0.12, 1.0]),
    (Class::Barrier, [8.0, 0.2, 0.75]),
    (Class::Building, [16.0, 10.0, 10.0]),
    (Class::SpeedBump, [0.5, 3.0, 0.07]),
    (Class::Sign, [0.03, 0.7, 0.7]),
    (Class::Light, [0.2, 0.3, 0.3]),
];

type Faces = Vec<([Vec3; 3], Material)>;

fn mover(class: Class, size_m: [f64; 3]) -> Mover {
    Mover { object: Object { class, size_m: size_m.into(), ..Object::default() }, ..Mover::default() }
}

fn part(shapes: &mut Shapes, mover: &Mover) -> Part {
    let mut parts = Vec::new();
    shapes.of_mover(mover, &mut parts);
    assert_eq!(parts.len(), 1);
    parts.remove(0)
}

fn faces_of(part: &Part) -> Faces {
    let corner = |corner: Vec3| placed(&part.pose, corner.component_mul(&part.scale));
    part.mesh
        .triangles()
        .map(|face| (face.corners.map(corner), part.mesh.materials[face.material as usize].clone()))
        .collect()
}

fn faces(mover: &Mover) -> Faces {
    faces_of(&part(&mut Shapes::default(), mover))
}

fn bounds(faces: &Faces, keep: impl Fn(&Vec3, &Material) -> bool) -> Bounds {
    Bounds::of(
        faces.iter().flat_map(|(corners, material)| corners.iter().copied().filter(|corner| keep(corner, material))),
    )
}

fn volume_m3(faces: &Faces) -> f64 {
    faces.iter().map(|([a, b, c], _)| a.cross(b).dot(c) / 6.0).sum()
}

/// The range and material of the first face that looks at a ray, by Möller and Trumbore's test.
fn cast(faces: &Faces, from: [f64; 3], direction: Vec3) -> Option<(f64, Material)> {
    let hit = |([a, b, c], material): &([Vec3; 3], Material)| {
        let (ab, ac, offset) = (b - a, c - a, Vec3::from(from) - a);
        let (p, q) = (direction.cross(&ac), offset.cross(&ab));
        let [u, v, range_m] = [offset.dot(&p), direction.dot(&q), ac.dot(&q)].map(|value| value / ab.dot(&p));
        (ab.dot(&p) > 0.0 && u >= 0.0 && v >= 0.0 && u + v <= 1.0 && range_m > 0.0).then(|| (range_m, material.clone()))
    };
    faces.iter().filter_map(hit).min_by(|a, b| a.0.total_cmp(&b.0))
}

#[test]
fn every_class_fills_its_box_with_few_triangles() {
    for (class, size_m) in CLASSES {
        let faces = faces(&mover(class, size_m));
        let bounds = bounds(&faces, |_, _| true);
        assert!(bounds.size().component_div(&Vec3::from(size_m)).min() > 0.88, "{class:?}: {bounds:?}");
        assert_near(bounds.min.z, -size_m[2] / 2.0, 0.02);
        assert!(faces.len() <= if class == Class::Car { 500 } else { 640 }, "{class:?}: {}", faces.len());
        assert!(volume_m3(&faces) > 0.0, "{class:?}");
    }
}

#[test]
fn shapes_are_closed_but_for_their_plates_lamps_rims_and_panes() {
    for (class, size_m) in CLASSES {
        // Each edge of a closed surface is run through once in each direction.
        let mut balance = BTreeMap::<_, (i32, Vec<Material>)>::new();
        for (corners, material) in faces(&mover(class, size_m)) {
            for edge in 0..3 {
                let [a, b] =
                    [edge, (edge + 1) % 3].map(|at| <[i64; 3]>::from(corners[at].map(|m| (m * 1e5).round() as i64)));
                let entry = balance.entry((a.min(b), a.max(b))).or_default();
                entry.0 += a.cmp(&b) as i32;
                entry.1.push(material.clone());
            }
        }
        for (edge, (_, materials)) in balance.iter().filter(|(_, (balance, _))| *balance != 0) {
            use Material::*;
            let is_applied = materials.iter().any(|material| matches!(material, NumberPlate | Lamp | Metal | Glass));
            assert!(is_applied && class.is_vehicle(), "{class:?} is open at {edge:?}");
        }
    }
}

#[test]
fn a_sensor_inside_a_shape_sees_out() {
    for (class, size_m) in CLASSES.into_iter().filter(|(class, _)| (Class::Car..=Class::RailVehicle).contains(class)) {
        let faces = faces(&mover(class, size_m));
        let eye = [if class == Class::Tractor { 2.0 } else { 0.0 }, 0.01, 0.25 * size_m[2]];
        assert!(cast(&faces, [eye[0], 9.0, eye[2]], -Vec3::y()).is_some(), "{class:?} is there");
        for direction in [Vec3::y(), -Vec3::y(), -Vec3::x(), Vec3::z()] {
            assert_eq!(cast(&faces, eye, direction), None, "{class:?}");
        }
    }
}

fn vehicle(id: u64, kind: Vehicle, centre_m: [f64; 3], size_m: [f64; 3], yaw_rad: f64) -> osi3::MovingObject {
    let mut object = common::mover(id, centre_m, size_m);
    object.set_type(osi3::moving_object::Type::Vehicle);
    object.vehicle_classification.get_or_insert_default().set_type(kind);
    common::base(&mut object).orientation = Some([0.0, 0.0, yaw_rad].into());
    object
}

/// The points on object 2, in the frame of its box, from a sensor at `height_m`.
fn scan(object: osi3::MovingObject, height_m: f64, settings: &str) -> Vec<Vec3> {
    let base = object.base.clone().unwrap();
    let at = base.position.unwrap();
    let to_box =
        pose(Vec3::new(at.x(), at.y(), at.z() - height_m), [0.0, 0.0, base.orientation.unwrap().yaw()]).inverse();
    let mut truth = common::truth(0.0, vec![]);
    truth.moving_object.push(object);
    let mounting = format!("mounting.x_m=0 mounting.y_m=0 mounting.z_m={height_m}");
    let mut sensor =
        common::sensor("ideal", &format!("{mounting} scan.azimuth.fov_deg=90 scan.azimuth.count=600 {settings}"));
    let points = common::points(&mut sensor, &truth).into_iter().filter(|point| point.object_id == 2);
    points.map(|point| placed(&to_box, point.position_m.map(f64::from).into())).collect()
}

/// CARLA issue 1535: cars look like boxes.
#[test]
fn a_scanned_car_has_a_bonnet_a_cabin_and_ground_clearance() {
    let heights_m = |settings: &str, [from_m, to_m]: [f64; 2]| {
        let points =
            scan(vehicle(2, Vehicle::Car, [8.0, 0.0, 0.75], common::CAR_M, 90f64.to_radians()), 0.75, settings);
        let bounds = Bounds::of(points.into_iter().filter(|point| (from_m..to_m).contains(&point.x)));
        [bounds.min.z + 0.75, bounds.max.z + 0.75]
    };
    let ([sill_m, roof_m], [_, bonnet_m], [tyre_m, _]) =
        (heights_m("", [-0.5, 0.2]), heights_m("", [1.5, 1.9]), heights_m("", [1.2, 1.5]));
    assert!((0.12..0.28).contains(&sill_m) && roof_m > 1.44, "{sill_m} {roof_m}");
    assert!((0.8..1.05).contains(&bonnet_m) && tyre_m < 0.05, "{bonnet_m} {tyre_m}");
    let [bottom_m, top_m] = heights_m("world.shapes=box", [1.5, 1.9]);
    assert!(bottom_m < 0.05 && top_m > 1.44);
}

/// CARLA issue 1647: the points of wheels fall outside the label's box.
#[test]
fn hits_lie_within_the_box_even_on_steered_wheels_that_are_stated_outside_it() {
    for (kind, size_m) in
        [(Vehicle::Car, common::CAR_M), (Vehicle::HeavyTruck, [8.0, 2.5, 3.2]), (Vehicle::Bicycle, [1.8, 0.4, 1.7])]
    {
        for yaw_rad in [0.4, 1.6, 2.9, 4.5] {
            let mut object = vehicle(2, kind, [9.0, 0.0, size_m[2] / 2.0], size_m, yaw_rad);
            let wheel = |[x, y]: [f64; 2]| osi3::moving_object::vehicle_attributes::WheelData {
                position: Some([x * size_m[0], y * size_m[1], -size_m[2] / 2.0].into()),
                orientation: Some([0.0, 1.0, 0.6].into()),
                wheel_radius: Some(0.4),
                ..Default::default()
            };
            let places = [[0.46, -0.52], [0.46, 0.52], [-0.3, -0.52], [-0.3, 0.52]];
            object.vehicle_attributes.get_or_insert_default().wheel_data = places.map(wheel).into();
            let points = scan(object, 1.0, "");
            assert!(points.len() > 100);
            assert!(points.iter().all(|point| (point.abs() - Vec3::from(size_m) / 2.0).max() < 1e-4));
        }
    }
}

#[test]
fn parts_have_their_materials() {
    let material = |class, size_m, from, direction| cast(&faces(&mover(class, size_m)), from, direction).unwrap().1;
    let car = |from, direction| material(Class::Car, common::CAR_M, from, direction);
    assert_eq!(car([0.7, 0.01, 5.0], -Vec3::z()), Material::Glass);
    assert_eq!(car([1.5, 0.01, 5.0], -Vec3::z()), Material::CarPaint);
    assert_eq!(car([0.0, 5.0, 0.45], -Vec3::y()), Material::Glass);
    assert_eq!(car([9.0, 0.01, -0.37], -Vec3::x()), Material::NumberPlate);
    assert_eq!(car([-9.0, 0.01, -0.13], Vec3::x()), Material::NumberPlate);
    assert_eq!(car([-9.0, 0.66, 0.15], Vec3::x()), Material::Lamp);
    assert_eq!(car([1.37, 5.0, -0.7], -Vec3::y()), Material::Rubber);
    // Producers send signs and lights with no depth.
    for depth_m in [0.0, 0.2] {
        let flat = |class, from, direction| material(class, [depth_m, 0.6, 0.6], from, direction);
        assert_eq!(flat(Class::Sign, [5.0, 0.1, 0.0], -Vec3::x()), Material::SignSheeting);
        assert_eq!(flat(Class::Sign, [-5.0, 0.1, 0.0], Vec3::x()), Material::Metal);
        assert_eq!(flat(Class::Light, [5.0, 0.1, 0.01], -Vec3::x()), Material::Lamp);
        assert_eq!(flat(Class::Light, [5.0, 0.28, 0.27], -Vec3::x()), Material::Plastic);
        assert_eq!(flat(Class::Light, [-5.0, 0.1, 0.01], Vec3::x()), Material::Plastic);
    }
}

fn with_wheels(mut mover: Mover, places_m: [f64; 2], half_track_m: f64, radius_m: f64, steering_rad: f64) -> Mover {
    for (axle, index) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let centre_m = Vec3::new(places_m[axle as usize], (f64::from(index) * 2.0 - 1.0) * half_track_m, -0.4);
        let pose = pose(centre_m, [0.0, 2.5, if axle == 0 { steering_rad } else { 0.0 }]);
        mover.wheels.push(Wheel { axle, index, pose, radius_m, width_m: 0.2 });
    }
    mover
}

fn front_left_tyre(faces: &Faces) -> Bounds {
    bounds(faces, |corner, material| *material == Material::Rubber && corner.x > 0.0 && corner.y > 0.0)
}

#[test]
fn wheels_are_round_and_where_osi_says() {
    for size_m in [[3.9, 1.8, 1.5], [5.3, 1.8, 1.3], [4.43, 1.8, 1.93]] {
        let mut shapes = Shapes::default();
        let car = with_wheels(mover(Class::Car, size_m), [1.2, -1.4], 0.74, 0.37, 0.0);
        let tyre = front_left_tyre(&faces_of(&part(&mut shapes, &car)));
        assert!((tyre.centre() - Vec3::new(1.2, 0.74, 0.37 - size_m[2] / 2.0)).amax() < 0.015, "{tyre:?}");
        assert_near(tyre.size().z, 0.74, 0.02);
        // A decagon that stands on a corner is this much narrower than high.
        assert_near(tyre.size().x / tyre.size().z, 72f64.to_radians().sin(), 0.02);
        assert_eq!(shapes.take_warnings(), [""; 0]);
    }
}

#[test]
fn front_wheels_steer() {
    let faces = faces(&with_wheels(mover(Class::Car, common::CAR_M), [1.2, -1.4], 0.74, 0.35, 0.35));
    let half = |side: f64| {
        bounds(&faces, |at, material| {
            *material == Material::Rubber && at.x > 0.0 && at.y > 0.0 && (at.x - 1.2) * side > 0.22
        })
        .centre()
    };
    let heading = half(1.0) - half(-1.0);
    assert_near(heading.y.atan2(heading.x), 0.35, 0.05);
}

#[test]
fn bad_wheel_data_is_mended_and_reported_once() {
    let car = mover(Class::Car, common::CAR_M);
    let usual = front_left_tyre(&faces(&car));
    let usual_m = [0.305 * 4.5, -0.285 * 4.5];
    let cases = [
        ([0.0, 0.0], 0.0, 0.0, "axles are missing"),
        ([3.0, -1.3], 0.8, 0.33, "outside the box"),
        (usual_m, 0.79, 0.0, "radius"),
        (usual_m, 0.79, 3.3, "radius"),
        (usual_m, 0.4, 0.33, "track"),
    ];
    for (places_m, half_track_m, radius_m, named) in cases {
        let (mut shapes, car) = (Shapes::default(), with_wheels(car.clone(), places_m, half_track_m, radius_m, 0.0));
        part(&mut shapes, &car);
        let tyre = front_left_tyre(&faces_of(&part(&mut shapes, &car)));
        assert!((tyre.min - usual.min).amax() < 0.03 && (tyre.max - usual.max).amax() < 0.03, "{named}: {tyre:?}");
        let warnings = shapes.take_warnings();
        assert!(warnings.len() == 1 && warnings[0].contains(named), "{warnings:?}");
    }
}

#[test]
fn meshes_are_shared_and_the_cache_is_bounded() {
    let mut shapes = Shapes::default();
    let held = part(&mut shapes, &mover(Class::Car, [4.5, 1.8, 1.5])).mesh;
    let mut seen = Vec::new();
    for step in 0..3000 {
        let size_m = [3.0 + f64::from(step % 50) * 0.07, 1.8, 1.3 + f64::from(step / 50) * 0.035];
        seen.push(Arc::downgrade(&part(&mut shapes, &mover(Class::Trailer, size_m)).mesh));
        shapes.prune();
    }
    assert!(seen.iter().filter(|mesh| mesh.strong_count() > 0).count() < 1100);
    assert!(Arc::ptr_eq(&held, &part(&mut shapes, &mover(Class::Car, [4.501, 1.8, 1.5])).mesh));
}

fn outline(points: &[[f64; 2]]) -> Vec<Vec2> {
    points.iter().map(|&point| point.into()).collect()
}

const ELL: [[f64; 2]; 6] = [[0.0, 0.0], [4.0, 0.0], [4.0, 1.0], [1.0, 1.0], [1.0, 3.0], [0.0, 3.0]];

#[test]
fn outlines_shape_buildings_but_not_cars_unless_boxes_are_asked_for() {
    let outlined = |class| {
        let mut mover = mover(class, [8.0, 6.0, 2.0]);
        mover.object.outline_m = outline(&ELL);
        mover
    };
    assert_near(volume_m3(&faces(&outlined(Class::Building))), 12.0, 1e-6);
    assert!(faces(&outlined(Class::Car)).iter().any(|(_, material)| *material == Material::Glass));
    let mut boxes = Shapes::new(&WorldConfig { shapes: ShapeMode::Box, ..Default::default() }).unwrap();
    assert_near(volume_m3(&faces_of(&part(&mut boxes, &outlined(Class::Car)))), 12.0, 1e-6);
    for (class, size_m) in CLASSES {
        assert_near(volume_m3(&faces_of(&part(&mut boxes, &mover(class, size_m)))), size_m.iter().product(), 1e-6);
    }
    assert_eq!(faces(&mover(Class::Other, [1.0, 2.0, 3.0])).len(), 12);
}

#[test]
fn prisms_have_the_area_that_their_outlines_wind_around() {
    let clockwise: Vec<_> = ELL.into_iter().rev().collect();
    let closed_and_doubled = [&ELL[..2], &ELL[1..], &ELL[..1]].concat();
    let bow_tie = [[0.0, 0.0], [2.0, 2.0], [2.0, 0.0], [0.0, 2.0]];
    let two_squares = [
        [0.0, 0.0],
        [1.0, 0.0],
        [1.0, 1.0],
        [0.0, 1.0],
        [0.0, 0.0],
        [3.0, 0.0],
        [4.0, 0.0],
        [4.0, 1.0],
        [3.0, 1.0],
        [3.0, 0.0],
    ];
    let cases: [(&[[f64; 2]], f64); 5] =
        [(&ELL, 6.0), (&clockwise, 6.0), (&closed_and_doubled, 6.0), (&bow_tie, 2.0), (&two_squares, 2.0)];
    for (points, area_m2) in cases {
        let faces = faces_of(&Part::new(
            prism(&outline(points), &Material::Concrete).into(),
            pose(Vec3::repeat(7.0), [0.0; 3]),
        ));
        assert_near(volume_m3(&faces), area_m2, 1e-6);
    }
}

#[test]
fn two_points_make_a_wall_with_two_sides() {
    let wall = prism(&outline(&[[1.0, 1.0], [4.0, 5.0]]), &Material::Concrete);
    let area_m2: f64 =
        wall.triangles().map(|face| face.corners).map(|[a, b, c]| (b - a).cross(&(c - a)).norm() / 2.0).sum();
    assert_eq!((wall.sides, area_m2), (Sides::Both, 5.0));
}

#[test]
fn an_outline_far_from_its_origin_keeps_its_precision() {
    let mut far = mover(Class::Wall, [0.0, 0.0, 2.0]);
    far.object.outline_m = outline(&ELL.map(|[x, y]| [x + 500_000.123, y + 5_000_000.456]));
    let (range_m, _) = cast(&faces(&far), [500_010.0, 5_000_002.0, 0.1], -Vec3::x()).unwrap();
    assert_near(range_m, 10.0 - 1.123, 1e-4);
}

proptest! {
    #[test]
    fn no_shape_leaves_any_box(
        index in 0..CLASSES.len(),
        size_m in prop::array::uniform3(prop_oneof![1e-4..0.1, 0.1..20.0, 20.0..1e5]),
        wheels in prop::option::of((prop::array::uniform2(-6.0..6.0), -2.0..2.0, -1.0..2.0, -4.0..4.0)),
    ) {
        let mut mover = mover(CLASSES[index].0, size_m);
        if let Some((places_m, half_track_m, radius_m, steering_rad)) = wheels {
            mover = with_wheels(mover, places_m, half_track_m, radius_m, steering_rad);
        }
        let faces = faces(&mover);
        prop_assert!(!faces.is_empty());
        let half_m = Vec3::from(size_m) * (0.5 + 1e-6);
        prop_assert!(faces.iter().flat_map(|face| face.0).all(|corner| corner.abs() <= half_m));
    }

    /// Corners on a small grid give every kind of touching, overlapping and crossing.
    #[test]
    fn any_outline_gives_a_closed_prism(points in prop::collection::vec(prop::array::uniform2(0..7), 3..14)) {
        let points: Vec<_> = points.iter().map(|point| point.map(|step| f64::from(step) * 0.37)).collect();
        let mesh = Arc::new(prism(&outline(&points), &Material::Concrete));
        // Only a closed surface encloses the same volume wherever it is.
        let [here, there] = [0.0, 9.0].map(|m| volume_m3(&faces_of(&Part::new(mesh.clone(), pose(Vec3::new(m, 2.0 * m, m), [0.0; 3])))));
        prop_assert!(mesh.sides == Sides::Both || (here > 0.0 && (here - there).abs() < 1e-4));
    }
}
