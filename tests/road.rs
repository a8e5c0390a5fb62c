//! The road, its paint and the terrain, against the surfaces that their boundaries were taken from.

use crate::common;
use crate::roads;

use std::f64::consts::PI;

use common::{HOST, assert_near, base, points, sensor, truth};
use osiray::files::TraceReader;
use osiray::osi::osi3::lane::classification::{Subtype, Type as LaneType};
use osiray::osi::osi3::lane_boundary::boundary_point::Dash;
use osiray::osi::{InputKind, Message, osi3};
use osiray_world::Material::{Asphalt, Concrete, Metal, RoadPaint, Terrain};
use osiray_world::{NO_OBJECT, Vec3, placed, pose};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use roads::{COARSE, Line, Probe, add_road, boundary, car, class_of, lane, on_road, plate};

/// Hills 2 m high, banked by 6 %.
fn hills(x_m: f64, y_m: f64) -> f64 {
    2.0 * (x_m / 40.0).sin() + 0.06 * y_m
}

fn set_kind(boundary: &mut osi3::LaneBoundary, kind: Line, width_m: f64, height_m: f64) {
    boundary.classification = Some(osi3::lane_boundary::Classification { r#type: Some(kind.into()) });
    (boundary.boundary_line[0].width, boundary.boundary_line[0].height) = (Some(width_m), Some(height_m));
}

#[test]
fn the_road_has_its_height_and_banking_and_the_terrain_goes_on_from_its_edge() {
    let probe = Probe::new(&on_road(hills), "");
    for x_m in (-190..190).step_by(7).map(f64::from) {
        for y_m in [-3.3, -1.0, 0.4, 3.3] {
            probe.assert_top([x_m, y_m], Asphalt, hills(x_m, y_m), 0.012);
        }
        probe.assert_top([x_m, 3.7], Terrain, hills(x_m, 3.5), 0.03);
        probe.assert_top([x_m, -25.0], Terrain, hills(x_m, -3.5), 0.5);
    }
}

#[test]
fn a_centre_line_gives_its_lane_a_camber_unless_it_is_far_off() {
    for (raised_m, expected_m) in [(0.1, 0.1), (1.0, 0.0)] {
        let mut truth = on_road(|_, _| 0.0);
        class_of(&mut truth.lane[1]).centerline.iter_mut().for_each(|point| point.z = Some(raised_m));
        Probe::new(&truth, "").assert_top([9.0, 1.75], Asphalt, expected_m, 0.001);
    }
}

#[test]
fn a_tilted_host_on_a_slope_sees_the_ranges_of_closed_form() {
    let slope = 0.1_f64;
    let mut truth = on_road(|x_m, _| slope * x_m);
    let tilt = pose(Vec3::zeros(), [0.0, -slope.atan(), 0.0]);
    let host = base(&mut truth.moving_object[0]);
    host.position = Some(<[f64; 3]>::from(placed(&tilt, Vec3::z() * 0.75)).into());
    host.orientation = Some([0.0, -slope.atan(), 0.0].into());
    let cloud = points(&mut sensor("ideal", &format!("{COARSE} mounting.z_m=2")), &truth);
    assert!(cloud.len() > 800);
    cloud.iter().for_each(|point| assert_near(point.position_m[2], -2.0, 0.001));
}

#[test]
fn no_beam_slips_through_the_ground_and_map_coordinates_change_no_range() {
    let scan = |[east_m, north_m]: [f64; 2]| {
        let mut truth = truth(0.0, Vec::new());
        add_road(&mut truth, 100, [-300, 300], |x, y| [east_m + x, north_m + y + x * x / 900.0, hills(x, y)]);
        set_kind(&mut truth.lane_boundary[1], Line::DashedLine, 0.15, 0.0);
        base(&mut truth.moving_object[0]).position = Some([east_m, north_m, 0.75].into());
        let settings =
            "scan.azimuth.count=1024 scan.elevation.fov_deg=40 scan.elevation.center_deg=-34 mounting.z_m=40";
        points(&mut sensor("ideal", settings), &truth)
    };
    let (home, away) = (scan([0.0, 0.0]), scan([500_000.0, 5_000_000.0]));
    assert_eq!([home.len(), away.len()], [1024 * 128; 2]);
    // A beam at the very edge of paint may meet it in one scan and the road, 1 mm lower, in the other.
    let moved = home.iter().zip(&away).filter(|(a, b)| (a.range_m - b.range_m).abs() > 0.001).count();
    assert!(moved < 5, "{moved} ranges differ");
}

#[test]
fn sides_may_come_in_pieces_in_any_order_and_direction_and_stop_short() {
    let mut truth = truth(0.0, Vec::new());
    truth.lane_boundary = vec![
        boundary(10, Line::NoLine, [[60.0, 2.0, 0.0], [-20.0, 2.0, 0.0]]),
        boundary(11, Line::NoLine, [[20.0, -2.0, 0.0], [50.0, -2.0, 0.0]]),
        boundary(12, Line::NoLine, [[20.0, -2.0, 0.0], [-20.0, -2.0, 0.0]]),
        boundary(13, Line::NoLine, [[-20.0, -6.0, 0.0], [60.0, -6.0, 0.0]]),
    ];
    truth.lane = vec![lane(20, &[10], &[11, 12]), lane(21, &[12, 11], &[13])];
    let probe = Probe::new(&truth, "");
    for x_m in [-19.0, 5.0, 35.0, 59.0] {
        [1.8, -1.8, -5.8].into_iter().for_each(|y_m| probe.assert_top([x_m, y_m], Asphalt, 0.0, 1e-6));
        [2.2, -6.2].into_iter().for_each(|y_m| probe.assert_top([x_m, y_m], Terrain, 0.0, 1e-6));
    }
}

#[test]
fn a_junction_is_filled_between_its_free_boundaries() {
    let mut truth = truth(0.0, Vec::new());
    let mut junction = lane(50, &[], &[]);
    class_of(&mut junction).r#type = Some(LaneType::Intersection.into());
    for (arm, [c, s]) in (0..).zip([[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]]) {
        let turned = |x: f64, y: f64| [c * x - s * y, s * x + c * y, 0.02 * (c * x - s * y)];
        add_road(&mut truth, 100 + 10 * arm, [20, 100], turned);
        let bend = (0..=6).map(|at| f64::from(15 * at).to_radians().sin_cos());
        let corner = bend.map(|(sin, cos)| turned(20.0 - 16.5 * sin, 20.0 - 16.5 * cos));
        truth.lane_boundary.push(boundary(60 + arm, Line::RoadEdge, corner));
        class_of(&mut junction).free_lane_boundary_id.push((60 + arm).into());
    }
    truth.lane.push(junction);
    let probe = Probe::new(&truth, "");
    for [x_m, y_m] in [[0.5, 0.1], [7.0, 7.0], [-7.0, 7.0], [19.0, 3.0], [-3.0, -19.0]] {
        probe.assert_top([x_m, y_m], Asphalt, 0.02 * x_m, 0.001);
    }
    probe.assert_top([10.0, 10.1], Terrain, 0.2, 0.05);
}

#[test]
fn an_overpass_has_two_levels_and_an_underside() {
    let ramp = |along_m: f64| 6.0 * (1.5 - along_m.abs() / 100.0).clamp(0.0, 1.0);
    let mut truth = on_road(|_, _| 0.0);
    add_road(&mut truth, 200, [-200, 200], |along_m, left_m| [40.0 - left_m, along_m, ramp(along_m)]);
    [1, 4].into_iter().for_each(|at| set_kind(&mut truth.lane_boundary[at], Line::SolidLine, 0.2, 0.0));
    let mut centre_lines = osi3::GroundTruth { lane_boundary: Vec::new(), ..truth.clone() };
    centre_lines.moving_object.push(car(2, [60.0, 1.0, 0.0]));
    let boundaries = osi3::GroundTruth { lane: Vec::new(), ..truth.clone() };
    for probe in [&truth, &centre_lines, &boundaries].map(|truth| Probe::new(truth, "")) {
        for y_m in (-190..190).step_by(3).map(f64::from) {
            probe.assert_top([41.0, y_m], Asphalt, ramp(y_m), 0.06);
        }
        let under = probe.below([41.0, 1.0, 3.0]);
        assert_eq!((under.material, under.height_m), (Asphalt, 0.0));
        assert_near(probe.ray([41.0, 1.0, 3.0], [0.0, 0.0, 1.0]).unwrap().height_m, 5.6, 0.001);
        assert_eq!(probe.ray([0.0, -2.0, 2.0], [1.0, 0.0, 0.0]), None);
    }
    let probe = Probe::new(&truth, "");
    probe.assert_top([40.05, 0.05], RoadPaint, 6.0, 0.002);
    assert_eq!(probe.below([40.05, 0.05, 3.0]).material, RoadPaint);

    // Half of a line at the edge of the deck has nothing under it.
    set_kind(&mut truth.lane_boundary[3], Line::SolidLine, 0.2, 0.0);
    let probe = Probe::new(&truth, "");
    (5..40).for_each(|y_m| assert_eq!(probe.below([43.55, f64::from(y_m) + 0.3, 3.0]).material, Terrain));
}

#[test]
fn kerbs_sidewalks_and_rails_have_their_heights() {
    let mut truth = on_road(|_, _| 0.0);
    set_kind(&mut truth.lane_boundary[0], Line::GuardRail, 0.1, 0.6);
    truth.lane_boundary.push(boundary(110, Line::NoLine, [[-300.0, 5.5, 0.12], [300.0, 5.5, 0.12]]));
    truth.lane.push(lane(111, &[110], &[102]));
    class_of(&mut truth.lane[2]).subtype = Some(Subtype::Sidewalk.into());
    let probe = Probe::new(&truth, "");
    probe.assert_top([9.0, 3.45], Asphalt, 0.0, 1e-3);
    probe.assert_top([9.0, 3.55], Concrete, 0.12, 1e-3);
    probe.assert_top([9.0, 8.0], Terrain, 0.12, 0.01);
    probe.assert_top([9.0, -3.5], Metal, 0.6, 1e-3);
    assert_near(probe.ray([9.0, 0.0, 0.5], [0.0, -1.0, 0.0]).unwrap().distance_m, 3.45, 1e-3);
    assert_eq!(probe.ray([9.0, 0.0, 0.2], [0.0, -1.0, 0.0]), None, "a beam passes between the posts");

    set_kind(&mut truth.lane_boundary[0], Line::Curb, 0.2, 0.2);
    set_kind(&mut truth.lane_boundary[2], Line::Curb, 0.1, 0.12);
    let unnamed = class_of(&mut truth.lane[2]);
    (unnamed.r#type, unnamed.subtype) = (Some(LaneType::Nondriving.into()), None);
    let probe = Probe::new(&truth, "");
    probe.assert_top([9.0, -3.45], Concrete, 0.2, 1e-3);
    probe.assert_top([9.0, 3.8], Concrete, 0.12, 1e-3);
}

#[test]
fn dashes_alternate_unless_their_points_say_otherwise_and_lie_on_the_road() {
    let painted = |truth: &osi3::GroundTruth| {
        let probe = Probe::new(truth, "");
        probe.assert_top([2.0, 0.11], Asphalt, hills(2.0, 0.11), 0.01);
        [2.0, 6.0, 10.0, 14.0, 18.0].map(|x_m| {
            let found = probe.below([x_m, 0.09, 9.0]);
            assert_near(found.height_m, hills(x_m, 0.09), 0.015);
            found.material == RoadPaint
        })
    };
    let mut truth = on_road(hills);
    set_kind(&mut truth.lane_boundary[1], Line::SolidLine, 0.2, 0.02);
    assert_eq!(painted(&truth), [true; 5]);
    set_kind(&mut truth.lane_boundary[1], Line::DashedLine, 0.2, 0.02);
    assert_eq!(painted(&truth), [false, true, false, true, false], "x = 0 is the 76th point");
    let dashes = [Dash::Start, Dash::Continue, Dash::End, Dash::Gap, Dash::Start];
    truth.lane_boundary[1].boundary_line[75..].iter_mut().zip(dashes).for_each(|(point, dash)| point.set_dash(dash));
    assert_eq!(painted(&truth), [true, true, false, false, true]);
}

#[test]
fn markings_are_boxes_that_face_the_sky_or_lines_with_a_width() {
    let mut truth = on_road(hills);
    let mut stop_line = plate([20.0, 0.0, hills(20.0, 0.0)], [0.0, 6.0, 0.5]).unwrap();
    stop_line.orientation = Some([0.0, -PI / 2.0, 0.0].into());
    let mut bay = plate([30.0, 0.0, 0.0], [0.0, 0.2, 0.0]).unwrap();
    bay.base_polygon = [[0.0, -3.0], [0.0, 3.0], [5.0, 3.0]].map(Into::into).to_vec();
    truth.road_marking = [stop_line, bay].map(|base| osi3::RoadMarking { id: None, base: Some(base) }).to_vec();
    let probe = Probe::new(&truth, "");
    for [x_m, y_m] in [[20.2, 2.9], [19.8, -2.9], [30.05, 0.3], [34.0, 3.05]] {
        probe.assert_top([x_m, y_m], RoadPaint, hills(x_m, y_m), 0.015);
    }
    for [x_m, y_m] in [[20.3, 0.1], [20.0, 3.1], [32.0, 1.0]] {
        probe.assert_top([x_m, y_m], Asphalt, hills(x_m, y_m), 0.015);
    }
    assert_eq!(Probe::new(&truth, "world.ground=none").ray([20.0, 0.0, 9.0], [0.0, 0.0, -1.0]), None);
}

#[test]
fn arrows_crossings_and_text_leave_most_of_their_box_bare() {
    // OSI's type of marking and of sign; places that are painted, and places that are not.
    type Places = &'static [[f64; 2]];
    let cases: [([u8; 2], [Places; 2]); 5] = [
        ([3, 22], [&[[18.0, 0.1], [21.1, 0.8]], &[[18.0, 0.8], [22.3, 0.8]]]),
        ([3, 20], [&[[18.0, -0.5], [21.5, 0.9]], &[[18.0, 0.5], [21.5, -0.9]]]),
        ([3, 87], [&[[17.7, 0.9], [22.3, -0.9]], &[[18.2, 0.1], [21.8, 0.1]]]),
        ([7, 0], [&[[19.0, -0.95], [21.0, 0.95]], &[[19.0, -0.75], [21.0, 0.75]]]),
        ([3, 17], [&[[17.7, 0.9], [18.2, 0.1], [22.3, -0.9]], &[[17.4, 0.1]]]),
    ];
    // The same box with its z axis up, and as OSI wants it: x to the sky and z along the road.
    let boxes = [([5.0, 2.0, 0.0], [0.0; 3]), ([0.0, 2.0, 5.0], [0.0, -PI / 2.0, PI])];
    for ([kind, sign], [painted, bare]) in cases {
        for (size_m, angles_rad) in boxes {
            let mut base = plate([20.0, 0.0, 0.0], size_m).unwrap();
            base.orientation = Some(angles_rad.into());
            let mut marking = osi3::RoadMarking { id: None, base: Some(base) }.encode_to_vec();
            marking.extend([3 << 3 | 2, 4, 1 << 3, kind, 2 << 3, sign]);
            let mut frame = on_road(|_, _| 0.0).encode_to_vec();
            prost::encoding::bytes::encode(8, &marking, &mut frame);
            let mut sensor = sensor("ideal", COARSE);
            sensor.feed(InputKind::GroundTruth, &frame, 0).unwrap();
            let probe = Probe::of(sensor.newest_scan().unwrap().scene(), |_| true);
            painted.iter().for_each(|&place| probe.assert_top(place, RoadPaint, 0.0, 0.002));
            bare.iter().for_each(|&place| probe.assert_top(place, Asphalt, 0.0, 0.002));
        }
    }
}

#[test]
fn centre_lines_alone_or_boundaries_alone_give_the_road() {
    let centre_lines = osi3::GroundTruth { lane_boundary: Vec::new(), ..on_road(hills) };
    let boundaries = osi3::GroundTruth { lane: Vec::new(), ..on_road(hills) };
    for probe in [centre_lines, boundaries].map(|truth| Probe::new(&truth, "")) {
        for x_m in (-150..150).step_by(13).map(f64::from) {
            [-1.7, 0.1, 1.7].into_iter().for_each(|y_m| probe.assert_top([x_m, y_m], Asphalt, hills(x_m, y_m), 0.015));
            probe.assert_top([x_m, 5.0], Terrain, hills(x_m, 3.0), 0.15);
        }
    }
}

#[test]
fn where_no_road_is_the_ground_meets_every_car_and_has_no_holes() {
    // No road; a road 30 m away; one out of range; one beyond its terrain.
    for road_y_m in [None, Some(-30.0), Some(-900.0), Some(-1e5)] {
        let mut truth = truth(0.0, Vec::new());
        road_y_m.into_iter().for_each(|away_m| add_road(&mut truth, 100, [-300, 300], |x, y| [x, y + away_m, 3.0]));
        let feet_m = [[0.0, 0.0, 0.0], [20.0, 4.0, -1.0], [-40.0, 0.0, 2.0], [90.0, 30.0, 1.0]];
        truth.moving_object.extend((1..4).map(|at| car(HOST + at as u64, feet_m[at])));
        truth.moving_object.push(car(9, [-40.0, 0.5, 3.6]));
        let mut sensor = sensor("ideal", COARSE);
        common::feed(&mut sensor, &truth);
        let probe = Probe::of(sensor.newest_scan().unwrap().scene(), |id| id == NO_OBJECT);
        for [x_m, y_m, foot_m] in feet_m {
            [-2.2, 2.2]
                .into_iter()
                .for_each(|dx| assert_near(probe.below([x_m + dx, y_m, 50.0]).height_m, foot_m, 0.01));
        }
        for at in 0..41 * 41 {
            let found = probe.below([f64::from(at / 41 - 20) * 9.9, f64::from(at % 41 - 20) * 9.9, 50.0]);
            assert!((-9.0..9.0).contains(&found.height_m), "{found:?}");
        }
        if road_y_m == Some(-30.0) {
            probe.assert_top([0.0, -27.0], Asphalt, 3.0, 1e-6);
        }
    }
}

#[test]
fn a_pitching_host_does_not_tilt_the_ground_through_the_other_cars() {
    let mut truth = truth(0.0, Vec::new());
    base(&mut truth.moving_object[0]).orientation = Some([0.0, -0.02, 0.0].into());
    truth.moving_object.push(car(2, [60.0, 0.0, 0.0]));
    Probe::new(&truth, "").assert_top([150.0, 20.0], Asphalt, 0.0, 0.001);
}

#[test]
fn any_tangle_of_lanes_gives_ground_without_holes() {
    let mut random = SmallRng::seed_from_u64(1);
    for round in 0..150 {
        // A coarse grid makes points coincide and lines overlap.
        let scale_m = [0.004, 1.0, 30.0][round % 3];
        let mut truth = truth(0.0, Vec::new());
        let line = |random: &mut SmallRng| -> Vec<[f64; 3]> {
            let count = random.random_range(0..7);
            let mut point = || [scale_m, scale_m, 2.0].map(|unit_m| unit_m * f64::from(random.random_range(-3..4)));
            (0..count).map(|_| point()).collect()
        };
        for id in 0..8 {
            let kind = Line::try_from(random.random_range(0..16)).unwrap();
            truth.lane_boundary.push(boundary(id % 7, kind, line(&mut random)));
            let [left, right, free] = [(); 3].map(|_| Vec::from_iter((0..8).filter(|_| random.random_bool(0.15))));
            let mut lane = lane(id, &left, &right);
            let stated = class_of(&mut lane);
            (stated.r#type, stated.subtype) = (Some(random.random_range(0..5)), Some(random.random_range(0..9)));
            stated.free_lane_boundary_id = free.into_iter().map(Into::into).collect();
            stated.centerline = line(&mut random).into_iter().map(Into::into).collect();
            truth.lane.push(lane);
        }
        let probe = Probe::new(&truth, "");
        (0..60).for_each(|_| {
            _ = probe.below([random.random_range(-120.0..120.0), random.random_range(-120.0..120.0), 99.0])
        });
    }
}

#[test]
fn an_absurd_boundary_costs_only_itself() {
    for absurd_m in [f64::NAN, 1e300, 9e8] {
        let mut truth = on_road(hills);
        truth.lane_boundary.push(boundary(7, Line::GuardRail, [[0.0, 0.0, 0.0], [absurd_m, 0.0, 0.0]]));
        let probe = Probe::new(&truth, "");
        probe.assert_top([30.0, 0.0], Asphalt, hills(30.0, 0.0), 0.012);
        assert_eq!(probe.warned("lane boundary 7 is left out"), 1);
    }
}

#[test]
fn a_boundary_point_far_off_its_line_paves_nothing_and_leaves_the_road() {
    for (at, warnings) in [(80, 1), (150, 0)] {
        let mut truth = on_road(hills);
        truth.lane_boundary[2].boundary_line[at].position = Some([20.0, 90_000.0, 0.0].into());
        let probe = Probe::new(&truth, "");
        probe.assert_top([21.0, 3.0], Asphalt, hills(21.0, 3.0), 0.012);
        probe.assert_top([20.0, 30.0], Terrain, hills(20.0, 3.5), 0.5);
        assert_eq!(probe.warned("off its line"), warnings);
    }
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn in_esmini_traces_every_vehicle_stands_on_the_road_and_the_sensor_sees_out() {
    let names = "crest_outlines highway_cutin parking swarm_dense traffic_signs trailers_signs tunnels \
                 urban_junction_pedestrian vehicle_outlines";
    for name in names.split_whitespace() {
        let mut reader = TraceReader::open(&common::data(&format!("traces/esmini_gt_{name}.osi"))).unwrap();
        let mut sensor = sensor("ideal", &format!("{COARSE} range.max_m=2000"));
        let (mut worst_m, mut vehicles) = (0.0_f64, 0);
        while let Some(frame) = reader.next_frame().unwrap() {
            sensor.feed(InputKind::GroundTruth, frame, 0).unwrap();
            let (truth, time_ns) = (osi3::GroundTruth::decode(frame).unwrap(), sensor.time_ns().unwrap());
            let Some(scan) = sensor.newest_scan().filter(|scan| (scan.end_ns() - time_ns).abs() < 1000) else {
                continue;
            };
            let far = scan.points().filter(|point| point.range_m > 5.0).count();
            assert!(far > 200, "{name}: only {far} points are beyond 5 m at {time_ns} ns");
            let ground = Probe::of(scan.scene(), |id| id == NO_OBJECT);
            for vehicle in truth.moving_object.iter().filter(|it| it.r#type() == osi3::moving_object::Type::Vehicle) {
                let base = vehicle.base.as_ref().unwrap();
                let at = pose(<[f64; 3]>::from(base.position.unwrap()).into(), base.orientation.unwrap().into());
                let foot_m = placed(&at, Vec3::z() * -base.dimension.unwrap().height() / 2.0);
                // esmini starts the box of this one model 0.15 m above the road, even on one that is flat at z = 0.
                let clearance_m = if vehicle.model_reference().ends_with("/car_trailer.osgb") { 0.15 } else { 0.0 };
                let gap_m = foot_m.z - clearance_m - ground.below((foot_m + Vec3::z()).into()).height_m;
                assert!(gap_m.abs() < 0.08, "{name}: {:?} is {gap_m} m above the ground at {time_ns} ns", vehicle.id);
                (worst_m, vehicles) = (worst_m.max(gap_m.abs()), vehicles + 1);
            }
        }
        assert!(vehicles > 40, "{name}: {vehicles}");
        println!("{name}: at most {worst_m:.3} m under {vehicles} boxes");
    }
}
