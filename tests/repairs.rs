//! What real producers send, and what is made of it.

use crate::common;
use crate::roads;

use common::{HOST, assert_near, base, block, mover, points, sensor, truth};
use osiray::files::TraceReader;
use osiray::osi::osi3::moving_object::vehicle_classification::Type as Vehicle;
use osiray::osi::osi3::stationary_object::classification::Type as Fixture;
use osiray::osi::{InputKind, osi3};
use osiray_world::Material::{Asphalt, Concrete, Metal, RoadPaint};
use osiray_world::NO_OBJECT;
use roads::{COARSE, Probe, car, light, on_road, plate, sign};

const AHEAD: [f64; 3] = [1.0, 0.0, 0.0];

fn outlined(mut object: osi3::StationaryObject, outline_m: &[[f64; 2]]) -> osi3::StationaryObject {
    object.base.as_mut().unwrap().base_polygon = outline_m.iter().map(|&point| point.into()).collect();
    object
}

fn of_type(kind: Fixture, object: osi3::StationaryObject) -> osi3::StationaryObject {
    let classification = osi3::stationary_object::Classification { r#type: Some(kind.into()), material: None };
    osi3::StationaryObject { classification: Some(classification), ..object }
}

/// A strip from x = 20 to 120 as esmini sends it: at z = 0, with its origin and box elsewhere.
fn strip(id: u64, [right_m, left_m]: [f64; 2], height_m: f64) -> osi3::StationaryObject {
    let outline_m = [[20.0, right_m], [120.0, right_m], [120.0, left_m], [20.0, left_m]];
    outlined(block(id, [0.0, 0.0, height_m / 2.0], [0.0, 0.0, height_m]), &outline_m)
}

fn crest(x_m: f64, _: f64) -> f64 {
    4.0 * (1.0 - (x_m / 40.0).cos())
}

#[test]
fn posts_get_a_footprint_and_a_rail_rides_on_them_over_a_crest() {
    let mut truth = on_road(crest);
    let post = |at: u32| {
        let x_m = 22.0 + 4.0 * f64::from(at);
        block(20 + u64::from(at), [x_m, -3.0, crest(x_m, 0.0) + 0.275], [0.0, 0.0, 0.55])
    };
    truth.stationary_object = (0..20).map(post).chain([strip(10, [-3.03, -2.97], 0.2)]).collect();
    let probe = Probe::new(&truth, "");
    for x_m in [24.0, 60.0, 116.0] {
        probe.assert_top([x_m, -3.0], Metal, crest(x_m, 0.0) + 0.55, 0.05);
    }
    let found = probe.ray([30.0, 0.0, crest(30.0, 0.0) + 0.2], [0.0, -1.0, 0.0]).unwrap();
    assert_eq!(found.object_id, 22);
    assert_near(found.distance_m, 2.95, 0.02);
    assert_eq!(["no footprint", "follow the road", "row of posts"].map(|words| probe.warned(words)), [1; 3]);
}

#[test]
fn a_tunnel_follows_the_road_with_its_roof_on_its_walls() {
    for height_m in [crest, |_, _| 0.0] {
        let mut truth = on_road(height_m);
        let parts = [strip(10, [-3.5, -3.0], 4.5), strip(11, [3.0, 3.5], 4.5), strip(12, [-3.5, 3.5], 2.0)];
        truth.stationary_object = parts.map(|part| of_type(Fixture::Barrier, part)).to_vec();
        let probe = Probe::new(&truth, "");
        for x_m in [25.0, 70.0, 115.0] {
            let eye_m = [x_m, 0.3, height_m(x_m, 0.0) + 1.0];
            let [floor, wall, roof] =
                [[0.0, 0.0, -1.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(|to| probe.ray(eye_m, to).unwrap());
            assert_eq!([floor.object_id, wall.object_id, roof.object_id], [NO_OBJECT, 11, 12]);
            assert_near(roof.distance_m, 3.5, 0.06);
        }
        assert_eq!(probe.warned("is a roof"), 1);
    }
}

#[test]
fn parking_spaces_and_painted_areas_vanish_and_real_obstacles_stay_solid() {
    let bay = [[-2.0, -3.0], [2.0, -3.0], [2.0, 3.0], [-2.0, 3.0]];
    let mut space = block(10, [10.0, 0.0, 2.0], [4.0, 6.0, 4.0]);
    space.source_reference = vec![osi3::ExternalReference { identifier: vec!["restrictions:".into()] }];
    let crossing = outlined(block(11, [20.0, 0.0, 2.0], [0.0, 0.0, 4.0]), &bay);
    let edge = |from: usize| {
        let base = outlined(block(0, [20.0, 0.0, 0.0], [0.0, 0.2, 0.0]), &bay[from..from + 2]).base;
        osi3::RoadMarking { id: Some((30 + from as u64).into()), base }
    };
    let obstacles = [
        block(12, [30.0, 0.0, 2.0], [4.0, 6.0, 4.0]),
        outlined(block(12, [30.0, 0.0, 2.0], [0.0, 0.0, 4.0]), &bay),
        of_type(Fixture::Wall, outlined(block(12, [30.0, 0.0, 1.0], [4.0, 6.0, 2.0]), &bay)),
        osi3::StationaryObject {
            source_reference: space.source_reference.clone(),
            ..of_type(Fixture::Barrier, block(12, [30.0, 0.0, 1.0], [4.0, 6.0, 2.0]))
        },
        // It stands exactly on the painted area.
        outlined(block(12, [20.0, 0.0, 1.0], [4.0, 6.0, 2.0]), &bay),
    ];
    for obstacle in obstacles {
        let face_m = obstacle.base.as_ref().unwrap().position.unwrap().x() - 2.0;
        let stationary_object = vec![space.clone(), crossing.clone(), obstacle];
        let truth =
            osi3::GroundTruth { stationary_object, road_marking: vec![edge(0), edge(2)], ..on_road(|_, _| 0.0) };
        let probe = Probe::new(&truth, "");
        let found = probe.ray([0.0, 0.1, 1.0], AHEAD).unwrap();
        assert_eq!((found.object_id, found.distance_m.round()), (12, face_m));
        assert_eq!([probe.warned("parking space"), probe.warned("area of the road")], [1, 1]);
    }
}

#[test]
fn an_object_that_osi_describes_properly_is_never_moved() {
    let mut truth = on_road(crest);
    let outline_m = [[-20.0, -1.0], [20.0, -1.0], [20.0, 1.0], [-20.0, 1.0]];
    truth.stationary_object = vec![outlined(block(10, [60.0, 0.0, 5.0], [40.0, 2.0, 10.0]), &outline_m)];
    let probe = Probe::new(&truth, "");
    probe.assert_top([70.0, 0.1], Concrete, 10.0, 1e-3);
    assert_eq!(probe.warnings, [""; 0]);
}

#[test]
fn a_rotated_concave_outline_is_extruded_where_it_lies_with_a_warning_if_it_leaves_its_box() {
    let corner = [[0.0, 0.0], [6.0, 0.0], [6.0, 2.0], [2.0, 2.0], [2.0, 6.0], [0.0, 6.0]];
    for (size_m, warnings) in [(12.0, 0), (6.0, 1)] {
        let mut object = outlined(block(10, [20.0, 0.0, 1.0], [size_m, size_m, 2.0]), &corner);
        object.base.as_mut().unwrap().orientation = Some([0.0, 0.0, std::f64::consts::FRAC_PI_2].into());
        let probe = Probe::new(&truth(0.0, vec![object]), "");
        assert_near(probe.ray([0.0, 1.0, 1.2], AHEAD).unwrap().distance_m, 14.0, 1e-3);
        assert_near(probe.ray([0.0, 4.0, 1.2], AHEAD).unwrap().distance_m, 18.0, 1e-3);
        probe.assert_top([16.0, 4.0], Asphalt, 0.0, 1e-3);
        assert_eq!(probe.warned("leaves its box"), warnings);
    }
}

#[test]
fn signs_and_lamps_get_a_size_and_flat_signs_are_paint() {
    let mut truth = on_road(|_, _| 0.0);
    truth.traffic_sign =
        vec![sign(10, [20.0, 2.0, 2.0], [0.0, 0.0, 0.6]), sign(11, [9.0, 0.0, 0.01], [0.0, 6.0, 0.02])];
    let below =
        osi3::traffic_sign::SupplementarySign { base: plate([20.0, 2.0, 1.4], [0.0, 0.6, 0.3]), ..Default::default() };
    truth.traffic_sign[0].supplementary_sign.push(below);
    truth.traffic_light = vec![light(12, [20.0, -2.0, 3.0])];
    let probe = Probe::new(&truth, "");
    for (y_m, z_m, id) in [(2.2, 2.0, 10), (2.2, 1.4, 10), (-2.01, 3.0, 12)] {
        let found = probe.ray([0.0, y_m, z_m], AHEAD).unwrap();
        assert_eq!((found.object_id, found.distance_m.round()), (id, 20.0));
    }
    probe.assert_top([9.1, 2.9], RoadPaint, 0.0, 0.002);
    assert_eq!([probe.warned("road paint"), probe.warned("usual one")], [1, 1]);
}

#[test]
fn a_sign_of_no_length_is_hit_where_it_stands() {
    let truth =
        osi3::GroundTruth { traffic_sign: vec![sign(10, [20.0, 0.0, 2.0], [0.0, 1.0, 1.0])], ..on_road(|_, _| 0.0) };
    let probe = Probe::new(&truth, "");
    assert_near(probe.ray([0.0, 0.1, 2.0], AHEAD).unwrap().distance_m, 20.0, 1e-3);
    assert_near(probe.ray([40.0, 0.1, 2.0], [-1.0, 0.0, 0.0]).unwrap().distance_m, 20.0, 1e-3);
}

#[test]
fn the_bank_of_an_overpass_does_not_bury_an_object_beside_it() {
    let mut truth = on_road(|_, _| 0.0);
    roads::add_road(&mut truth, 200, [-200, 200], |along_m, left_m| [30.0 - left_m, along_m, 6.0]);
    // The wall reaches as far below the ground as above it, and leaves it alone.
    truth.stationary_object =
        vec![block(10, [15.0, 20.0, 1.0], [2.0; 3]), block(11, [-150.0, 8.0, 0.0], [9.0, 1.0, 9.0])];
    let probe = Probe::new(&truth, "");
    assert_eq!(probe.ray([0.0, 0.0, 1.8], [0.6, 0.8, -0.01]).unwrap().object_id, 10);
    probe.assert_top([15.0, 20.0], Concrete, 2.0, 1e-3);
    probe.assert_top([30.0, 20.0], Asphalt, 6.0, 1e-3);
    assert_near(probe.below([-150.0, 7.0, 9.0]).height_m, 0.0, 0.01);
}

#[test]
fn an_outline_of_one_repeated_point_leaves_the_box() {
    let probe = Probe::new(&truth(0.0, vec![outlined(block(10, [20.0, 0.0, 1.0], [2.0; 3]), &[[0.0; 2]; 4])]), "");
    assert_near(probe.ray([0.0, 0.1, 1.0], AHEAD).unwrap().distance_m, 19.0, 1e-3);
}

#[test]
fn a_host_far_above_the_road_draws_a_warning() {
    let warnings = [-0.5, -300.0].map(|road_m| Probe::new(&on_road(|_, _| road_m), "").warned("the host floats"));
    assert_eq!(warnings, [0, 1]);
}

#[test]
fn an_id_may_serve_several_types() {
    let mut truth = on_road(|_, _| 0.0);
    truth.stationary_object = vec![block(HOST, [20.0, 0.0, 1.0], [2.0; 3]), block(100, [20.0, 4.0, 1.0], [2.0; 3])];
    truth.traffic_sign = vec![sign(HOST, [20.0, -4.0, 1.0], [0.0, 1.0, 1.0])];
    let probe = Probe::new(&truth, "");
    assert_eq!([0.1, 4.1, -4.1].map(|y_m| probe.ray([0.0, y_m, 1.0], AHEAD).unwrap().object_id), [HOST, 100, HOST]);
    assert_eq!(probe.warned("share ids"), 1);
}

#[test]
fn half_buried_objects_draw_a_warning_and_a_buried_host_lowers_the_ground() {
    for mut truth in [truth(0.0, Vec::new()), on_road(|_, _| 0.0)] {
        truth.moving_object.push(car(2, [20.0, 0.0, 0.0]));
        assert_eq!(Probe::new(&truth, "").warned("buried"), 0);
        truth.moving_object[1] = car(2, [20.0, 0.0, -0.75]);
        assert_eq!(Probe::new(&truth, "").warned("object 2 is half buried"), 1);
        base(&mut truth.moving_object[0]).position = Some([0.0; 3].into());
        Probe::new(&truth, "").assert_top([10.0, 1.0], Asphalt, -0.75, 1e-3);
    }
    let centred = osi3::GroundTruth { moving_object: vec![car(HOST, [0.0, 0.0, -0.75])], ..truth(0.0, Vec::new()) };
    assert_eq!(Probe::new(&centred, "").warned("half buried"), 1);
    let sunk =
        osi3::GroundTruth { stationary_object: vec![block(3, [20.0, 0.0, 0.0], [2.0; 3])], ..on_road(|_, _| 0.0) };
    assert_eq!(Probe::new(&sunk, "").warned("object 3 is half buried"), 1);
}

#[test]
fn a_trailer_that_overlaps_the_sensor_is_seen_from_in_front() {
    let mut truth = truth(0.0, vec![block(9, [21.0, 0.0, 2.0], [2.0, 9.0, 4.0])]);
    let mut trailer =
        osi3::MovingObject { base: mover(2, [-5.0, 0.0, 1.8], [12.0, 2.5, 3.6]).base, ..car(2, [0.0; 3]) };
    trailer.vehicle_classification =
        Some(osi3::moving_object::VehicleClassification { r#type: Some(Vehicle::Semitrailer.into()) });
    truth.moving_object.push(trailer);
    let mut sensor = sensor("ideal", "range.min_m=0.01");
    let cloud = points(&mut sensor, &truth);
    assert!(cloud.iter().filter(|point| point.object_id == 9).count() > 1000);
    let nose_m = cloud.iter().filter(|point| point.object_id == 2).map(|point| point.position_m[0]).reduce(f32::max);
    assert_near(nose_m.unwrap(), -0.4, 0.2);
    assert!(sensor.take_warnings().iter().any(|warning| warning.contains("trailer 2 overlaps")));
}

#[test]
fn no_volume_blinds_a_sensor_inside_it() {
    let target = block(9, [21.0, 0.0, 2.0], [2.0, 9.0, 4.0]);
    let on_target = |truth: &osi3::GroundTruth| {
        points(&mut sensor("ideal", COARSE), truth).iter().filter(|point| point.object_id == 9).count()
    };
    let expected = on_target(&truth(0.0, vec![target.clone()]));
    assert!(expected > 10);
    for kind in [Fixture::Other, Fixture::Building, Fixture::Wall, Fixture::Vegetation, Fixture::Barrier] {
        let around = of_type(kind, block(2, [0.0, 0.0, 2.0], [8.0, 8.0, 4.0]));
        assert_eq!(on_target(&truth(0.0, vec![target.clone(), around])), expected, "{kind:?}");
    }
    let mut crash = truth(0.0, vec![target]);
    crash
        .moving_object
        .push(osi3::MovingObject { base: mover(2, [1.0, 0.0, 1.8], [9.0, 2.5, 3.6]).base, ..car(2, [0.0; 3]) });
    assert_eq!(on_target(&crash), expected);
}

#[test]
fn the_host_gives_points_only_on_request() {
    let on_host = |settings: &str| -> Vec<f32> {
        let cloud = points(&mut sensor("ideal", settings), &truth(0.0, Vec::new()));
        cloud.iter().filter(|point| point.object_id == HOST).map(|point| point.position_m[2]).collect()
    };
    assert_eq!(on_host(""), [0.0; 0]);
    let roof = on_host("world.host_blocks=true");
    assert!(roof.len() > 1000);
    roof.into_iter().for_each(|height_m| assert_near(height_m, -0.25, 1e-3));
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn in_esmini_traces_no_static_object_stands_where_vehicles_drive() {
    for name in ["parking", "tunnels", "trailers_signs", "highway_cutin"] {
        let mut reader = TraceReader::open(&common::data(&format!("traces/esmini_gt_{name}.osi"))).unwrap();
        let (mut sensor, mut checked) = (sensor("ideal", &format!("{COARSE} range.max_m=2000")), 0);
        let mut statics = None;
        while let Some(frame) = reader.next_frame().unwrap() {
            sensor.feed(InputKind::GroundTruth, frame, 0).unwrap();
            let truth: osi3::GroundTruth = osiray::osi::Message::decode(frame).unwrap();
            let Some(scan) = sensor.newest_scan() else { continue };
            let is_static = |id: u64| truth.moving_object.iter().all(|mover| mover.id != Some(id.into()));
            let statics = statics.get_or_insert_with(|| Probe::of(scan.scene(), is_static));
            for base in truth.moving_object.iter().filter_map(|mover| mover.base.as_ref()) {
                // From inside a solid, the first front face above is never its own, and from above it is its top.
                let [x_m, y_m, z_m] = base.position.unwrap().into();
                let ceiling = statics.ray([x_m, y_m, z_m], [0.0, 0.0, 1.0]);
                let from_m = ceiling.map_or(1e3, |ceiling| ceiling.height_m - 0.01);
                assert_eq!(statics.below([x_m, y_m, from_m]).object_id, NO_OBJECT, "{name} at {x_m}, {y_m}");
                checked += 1;
            }
        }
        assert!(checked > 90, "{name}: {checked}");
    }
}
