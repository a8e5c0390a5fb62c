//! A producer that sends only what is near the host, and a long road for it.

use std::collections::BTreeSet;

use osiray::osi::osi3;
use osiray_world::{Vec2, Vec3, placed, pose};

use super::{Line, add_road, boundary, car, sign};
use crate::common;

fn vector(message: Option<impl Into<[f64; 3]>>) -> Vec3 {
    message.map_or(Vec3::zeros(), |message| message.into().into())
}

struct Circle {
    centre_m: Vec2,
    radius_m: f64,
}

impl Circle {
    fn meets_line(&self, line_m: impl Iterator<Item = Vec3>) -> bool {
        let line_m = Vec::from_iter(line_m.map(|point| point.xy() - self.centre_m));
        line_m.iter().zip(line_m.iter().skip(1).chain(line_m.last())).any(|(a, b)| {
            let share = (-a.dot(&(b - a)) / (b - a).norm_squared().max(1e-12)).clamp(0.0, 1.0);
            (a + (b - a) * share).norm() <= self.radius_m
        })
    }

    fn meets_box(&self, centre_m: Vec3, size_m: Vec3) -> bool {
        (centre_m.xy() - self.centre_m).norm() <= self.radius_m + size_m.norm() / 2.0
    }

    fn meets(&self, base: Option<&osi3::BaseStationary>) -> bool {
        base.is_some_and(|base| {
            let at = pose(vector(base.position), vector(base.orientation).into());
            let outline_m = base.base_polygon.iter().map(|point| placed(&at, Vec3::new(point.x(), point.y(), 0.0)));
            self.meets_box(vector(base.position), vector(base.dimension)) || self.meets_line(outline_m)
        })
    }
}

/// The members of `full` that come within `range_m` of its host, each one whole, and the boundaries of those lanes.
pub fn culled(full: &osi3::GroundTruth, range_m: f64) -> osi3::GroundTruth {
    let host = full.moving_object.iter().find(|object| object.id == full.host_vehicle_id).unwrap();
    let circle = Circle { centre_m: vector(host.base.as_ref().unwrap().position).xy(), radius_m: range_m };
    let is_near =
        |line: &&osi3::LaneBoundary| circle.meets_line(line.boundary_line.iter().map(|point| vector(point.position)));
    let near: BTreeSet<u64> = full.lane_boundary.iter().filter(is_near).map(|line| line.id.unwrap().value()).collect();

    let (mut frame, mut sent) = (full.clone(), near.clone());
    frame.lane.retain(|lane| {
        let stated = lane.classification.as_ref().unwrap();
        let ids = [&stated.left_lane_boundary_id, &stated.right_lane_boundary_id, &stated.free_lane_boundary_id];
        let ids = ids.into_iter().flatten().map(|id| id.value());
        let is_sent = ids.clone().any(|id| near.contains(&id))
            || circle.meets_line(stated.centerline.iter().map(|&point| vector(Some(point))));
        sent.extend(ids.filter(|_| is_sent));
        is_sent
    });
    frame.lane_boundary.retain(|line| sent.contains(&line.id.unwrap().value()));
    frame.stationary_object.retain(|object| circle.meets(object.base.as_ref()));
    frame.traffic_sign.retain(|sign| circle.meets(sign.main_sign.as_ref().and_then(|sign| sign.base.as_ref())));
    frame.traffic_light.retain(|light| circle.meets(light.base.as_ref()));
    frame.road_marking.retain(|marking| circle.meets(marking.base.as_ref()));
    frame
        .moving_object
        .retain(|it| it.base.iter().any(|base| circle.meets_box(vector(base.position), vector(base.dimension))));
    frame
}

/// A winding road on hills from x = 0, in pieces of 100 m with paint, a rail, a house, a sign and a parked car each.
pub struct LongRoad(osi3::GroundTruth);

impl LongRoad {
    fn place(along_m: f64, left_m: f64) -> [f64; 3] {
        [along_m, left_m + 40.0 * (along_m / 170.0).sin(), 4.0 * (along_m / 110.0).sin() + 0.02 * left_m]
    }

    pub fn new(pieces: i32) -> Self {
        let mut truth = common::truth(0.0, Vec::new());
        for piece in 0..pieces {
            let (id, span_m) = (100 + 10 * piece as u64, [100 * piece, 100 * piece + 100]);
            add_road(&mut truth, id, span_m, Self::place);
            let kinds = [Line::SolidLine, Line::DashedLine, Line::SolidLine];
            for (line, kind) in truth.lane_boundary.iter_mut().rev().zip(kinds) {
                line.classification = boundary(0, kind, []).classification;
            }
            let rail_m = (span_m[0]..=span_m[1]).step_by(10).map(|along_m| Self::place(along_m.into(), 4.0));
            truth.lane_boundary.push(boundary(id + 5, Line::GuardRail, rail_m));
            let above = |along_m: f64, left_m: f64, up_m: f64| {
                let [x_m, y_m, z_m] = Self::place(f64::from(span_m[0]) + along_m, left_m);
                [x_m, y_m, z_m + up_m]
            };
            truth.stationary_object.push(common::block(id + 6, above(30.0, -20.0, 3.0), [9.0, 8.0, 8.0]));
            truth.traffic_sign.push(sign(id + 7, above(60.0, -5.0, 2.0), [0.0, 0.9, 0.9]));
            truth.moving_object.push(car(id + 8, above(80.0, 1.75, 0.0)));
        }
        Self(truth)
    }

    /// All of it, with the host `along_m` from its start.
    pub fn frame(&self, time_s: f64, along_m: f64) -> osi3::GroundTruth {
        let mut frame = osi3::GroundTruth { timestamp: common::truth(time_s, Vec::new()).timestamp, ..self.0.clone() };
        let [x_m, y_m, z_m] = Self::place(along_m, -1.75);
        common::base(&mut frame.moving_object[0]).position = Some([x_m, y_m, z_m + 0.75].into());
        frame
    }
}
