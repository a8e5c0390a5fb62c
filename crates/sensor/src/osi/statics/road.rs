//! OSI's lanes and boundaries as the world's. One whose numbers are absurd is left out, with a warning.

use crate::osi::objects::{MAX_COORDINATE_M, MAX_SIZE_M};
use crate::osi::osi3::{self, lane, lane_boundary};
use crate::osi::values::{is_within, vector};
use osiray_base::warnings::Warnings;
use osiray_world::{Boundary, BoundaryKind, BoundaryPoint, Lane, LaneKind, NO_OBJECT, Vec3};

/// Of a line of paint or a wall.
const MAX_WIDTH_OR_HEIGHT_M: f64 = 100.0;
const MAX_LENGTH_M: f64 = 1e6;
/// A line that goes out by this much and comes straight back has a stray point.
const STRAY_M: f64 = 1000.0;

/// The points of a line without the stray ones; none if the rest is absurd too.
fn usable<T: Copy>(points: Vec<T>, position_m: fn(T) -> Vec3, name: &str, id: u64, warnings: &mut Warnings) -> Vec<T> {
    let is_stray = |at: usize| {
        let Some(&[before, point, after]) = points.get(at.saturating_sub(1)..at + 2) else { return false };
        let [before, point, after] = [before, point, after].map(position_m);
        (point - before).norm() > STRAY_M.max(10.0 * (after - before).norm())
    };
    let mut kept = Vec::with_capacity(points.len());
    kept.extend((0..points.len()).filter(|&at| !is_stray(at)).map(|at| points[at]));
    let steps_m = || kept.windows(2).map(|pair| (position_m(pair[1]) - position_m(pair[0])).norm());
    let is_usable = kept.iter().all(|&point| is_within(&position_m(point), MAX_COORDINATE_M))
        && steps_m().all(|step_m| step_m <= MAX_SIZE_M)
        && steps_m().sum::<f64>() <= MAX_LENGTH_M;
    if !is_usable {
        warnings.once(name, || {
            format!("{name} {id} is left out, as is any other like it: a point is not a number within 1e9 m or is over 100 km from the next, or the line is over 1000 km long")
        });
        return Vec::new();
    }
    if kept.len() < points.len() {
        warnings.once("stray point", || {
            format!("{name} {id} has a point over 1 km off its line, which is left out, as is any other like it")
        });
    }
    kept
}

pub fn boundary(message: &osi3::LaneBoundary, warnings: &mut Warnings) -> Option<Boundary> {
    use lane_boundary::{boundary_point::Dash, classification::Type};
    let (id, stated) = (message.id.map_or(NO_OBJECT, |id| id.value()), message.classification.unwrap_or_default());
    let kind = match stated.r#type() {
        Type::SolidLine | Type::DashedLine => BoundaryKind::Line,
        Type::BottsDots => BoundaryKind::Dots,
        Type::Curb => BoundaryKind::Kerb,
        Type::GuardRail => BoundaryKind::GuardRail,
        Type::Barrier => BoundaryKind::Barrier,
        Type::SoundBarrier => BoundaryKind::SoundBarrier,
        Type::Structure => BoundaryKind::Structure,
        _ => BoundaryKind::Unmarked,
    };
    let mut last = BoundaryPoint { position_m: Vec3::zeros(), width_m: 0.0, height_m: 0.0, starts_gap: true };
    let states_dashes = message.boundary_line.iter().any(|point| point.dash() >= Dash::Start);
    let point = |point: &lane_boundary::BoundaryPoint| {
        let sane = |size_m: Option<f64>| size_m.filter(|size_m| (0.0..=MAX_WIDTH_OR_HEIGHT_M).contains(size_m));
        let is_gap = match point.dash() {
            Dash::Start | Dash::Continue => false,
            Dash::End | Dash::Gap => true,
            // Where no point says which it is, the points start and end dashes in turn.
            Dash::Unknown | Dash::Other => last.starts_gap == states_dashes,
        };
        last = BoundaryPoint {
            position_m: vector(point.position),
            width_m: sane(point.width).unwrap_or(last.width_m),
            height_m: sane(point.height).unwrap_or(last.height_m),
            starts_gap: is_gap && stated.r#type() == Type::DashedLine,
        };
        last
    };
    let points: Vec<_> = message.boundary_line.iter().filter(|point| point.position.is_some()).map(point).collect();
    let points = usable(points, |point| point.position_m, "lane boundary", id, warnings);
    (!points.is_empty()).then_some(Boundary { id, kind, points })
}

pub fn lane(message: osi3::Lane, warnings: &mut Warnings) -> Option<Lane> {
    use lane::classification::{Subtype, Type};
    let (id, stated) = (message.id.map_or(NO_OBJECT, |id| id.value()), message.classification?);
    let kind = match (stated.r#type(), stated.subtype()) {
        (_, Subtype::Sidewalk) => LaneKind::Sidewalk,
        (Type::Driving | Type::Intersection, _) => LaneKind::Paved,
        (_, Subtype::Border | Subtype::Unknown | Subtype::Other) => LaneKind::Margin,
        _ => LaneKind::Paved,
    };
    let ids = |ids: &[osi3::Identifier]| ids.iter().map(|id| id.value()).collect();
    let centre_line_m = stated.centerline.iter().map(|&point| vector(Some(point))).collect();
    let centre_line_m = usable(centre_line_m, |point| point, "the centre line of lane", id, warnings);
    let sides = [ids(&stated.left_lane_boundary_id), ids(&stated.right_lane_boundary_id)];
    Some(Lane { id, kind, centre_line_m, sides, free: ids(&stated.free_lane_boundary_id) })
}
