//! What motion within a scan does to its points, against closed form.

use crate::common;

use common::*;
use osiray::osi::osi3;
use osiray_models::cloud::Point;

const SPINNING: &str =
    "scan.order=columns scan.azimuth.count=720 scan.elevation.count=9 world.ground=none mounting.x_m=2 mounting.z_m=1";

/// A motion in the plane: a place and a heading at the end of the scan, and their rates.
#[derive(Clone, Copy, Default)]
struct Motion {
    place_m: [f64; 2],
    velocity_m_s: [f64; 2],
    yaw_rate_rad_s: f64,
}

impl Motion {
    fn place_m(&self, time_s: f64) -> [f64; 2] {
        [0, 1].map(|axis| self.place_m[axis] + self.velocity_m_s[axis] * time_s)
    }

    fn apply(&self, mut object: osi3::MovingObject, time_s: f64) -> osi3::MovingObject {
        let ([x_m, y_m], base) = (self.place_m(time_s), base(&mut object));
        base.position = Some([x_m, y_m, 0.75].into());
        base.velocity = Some([self.velocity_m_s[0], self.velocity_m_s[1], 0.0].into());
        base.orientation = Some([0.0, 0.0, self.yaw_rate_rad_s * time_s].into());
        base.orientation_rate = Some([0.0, 0.0, self.yaw_rate_rad_s].into());
        object
    }

    fn to_world(self, [x_m, y_m]: [f64; 2], time_s: f64) -> [f64; 2] {
        let ((sin, cos), place_m) = ((self.yaw_rate_rad_s * time_s).sin_cos(), self.place_m(time_s));
        [place_m[0] + cos * x_m - sin * y_m, place_m[1] + sin * x_m + cos * y_m]
    }

    fn to_local(self, [x_m, y_m]: [f64; 2], time_s: f64) -> [f64; 2] {
        let ((sin, cos), place_m) = ((self.yaw_rate_rad_s * time_s).sin_cos(), self.place_m(time_s));
        [cos * (x_m - place_m[0]) + sin * (y_m - place_m[1]), cos * (y_m - place_m[1]) - sin * (x_m - place_m[0])]
    }
}

/// A scan of a wall whose face is at x = -1 of its own frame, after two frames or from one alone.
fn scan(settings: &str, [host_motion, wall_motion]: [Motion; 2], frames: usize) -> Vec<Point> {
    let mut sensor = sensor("ideal", &format!("{SPINNING} {settings}"));
    let frame = |time_s: f64| {
        let moving_object =
            vec![host_motion.apply(host(), time_s), wall_motion.apply(mover(2, [0.0; 3], [2.0, 90.0, 90.0]), time_s)];
        osi3::GroundTruth { moving_object, ..truth(1.0 + time_s, vec![]) }
    };
    if frames == 2 {
        feed(&mut sensor, &frame(-0.1));
    }
    let points = points(&mut sensor, &frame(0.0));
    assert!(points.len() > 1500);
    points
}

/// In the host's frame.
fn on_host_m(point: &Point) -> [f64; 2] {
    [2.0 + f64::from(point.position_m[0]), point.position_m[1].into()]
}

fn cases() -> [[Motion; 2]; 4] {
    let (still, wall) = (Motion::default(), Motion { place_m: [21.0, 0.0], ..Motion::default() });
    let turning = Motion { velocity_m_s: [30.0, 4.0], yaw_rate_rad_s: 0.8, ..still };
    [
        [still, Motion { velocity_m_s: [30.0, 0.0], ..wall }],
        [Motion { yaw_rate_rad_s: 1.0, ..still }, wall],
        [turning, wall],
        [turning, Motion { velocity_m_s: [-30.0, 9.0], yaw_rate_rad_s: -0.5, ..wall }],
    ]
}

#[test]
fn each_beam_sees_host_and_target_where_they_are_when_it_fires() {
    for (motions @ [host, wall], frames) in cases().into_iter().flat_map(|motions| [(motions, 1), (motions, 2)]) {
        for point in scan("", motions, frames) {
            let time_s = f64::from(point.beam_id / 9 + 1) / 720.0 * 0.1 - 0.1;
            assert_near(point.time_s, time_s, 1e-12);
            assert_near(wall.to_local(host.to_world(on_host_m(&point), time_s), time_s)[0], -1.0, 1e-3);
        }
    }
}

#[test]
fn radial_velocity_is_the_rate_at_which_the_point_that_was_hit_comes_nearer() {
    for motions @ [host, wall] in cases() {
        for point in scan("", motions, 2) {
            let on_wall_m = wall.to_local(host.to_world(on_host_m(&point), point.time_s), point.time_s);
            let range_m = |time_s: f64| {
                let (from, to) = (host.to_world([2.0, 0.0], time_s), wall.to_world(on_wall_m, time_s));
                (to[0] - from[0]).hypot(to[1] - from[1]).hypot(point.position_m[2].into())
            };
            assert_near(
                point.radial_velocity_m_s,
                (range_m(point.time_s - 1e-5) - range_m(point.time_s + 1e-5)) / 2e-5,
                2e-3,
            );
        }
    }
}

#[test]
fn deskewing_removes_the_hosts_motion_and_leaves_the_targets() {
    for motions @ [host, wall] in cases() {
        for point in scan("output.deskew=true", motions, 2) {
            assert_near(wall.to_local(host.to_world(on_host_m(&point), 0.0), point.time_s)[0], -1.0, 1e-3);
        }
    }
}
