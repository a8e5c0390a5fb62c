//! Which lines lie on the ground, and which lanes are bridges or tunnels.
//!
//! Two lanes conflict if no natural slope could join them. The upper one is then on a bridge, unless it lies at the
//! level of the land around, which puts the lower one in a tunnel.

use std::collections::VecDeque;

use super::plan::{Line, LineRole, RoadPlan};
use super::surface::{Cover, Face, HeightField, column};
use crate::chunks::Chunks;
use crate::polyline::{densified, distance_m, shifted};
use crate::{Bounds, Material, Vec3};
use osiray_base::sorting::sort_by_number;
use osiray_tracer::Bvh;

/// A lane this far above another is on a level of its own.
pub const CLEARANCE_M: f64 = 2.5;
/// A tunnel's road is at least this far below the land.
const HEADROOM_M: f64 = 4.5;
/// An embankment is at least so many times as wide as it is high, up to a width that bounds the search.
const RUN_PER_RISE: f64 = 3.0;
const WIDEST_BANK_M: f64 = 40.0;
/// Lanes this near, seen from above, cross each other.
const CROSSING_M: f64 = 4.0;
/// A bridge or a tunnel goes on for at most so far from a lane that it crosses, or across the road from one beside it.
const SPAN_M: f64 = 300.0;
const WIDTH_M: f64 = 20.0;
/// A road that has climbed so much from its bridge is on a hill.
const HILL_M: f64 = 3.0;
const DECK_THICKNESS_M: f64 = 0.4;
/// A centre line that is nearer than this to the height between its sides adds nothing, and one that is farther is wrong.
const CAMBER_M: std::ops::RangeInclusive<f64> = 0.004..=0.3;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Level {
    Ground,
    Bridge,
    /// Under land of this height.
    Tunnel(f64),
}

#[derive(Default)]
pub struct Levels {
    /// For the ground to pass through, in order of their roles.
    pub lines: Vec<(LineRole, Vec<Vec3>)>,
    /// The faces of the lanes that leave the ground.
    pub decks: Vec<Face>,
    pub has_tunnels: bool,
}

/// A conflict between a point of a line and the nearest point of a lower lane.
#[derive(Clone, Copy)]
struct Conflict {
    upper: Vec3,
    lower: Vec3,
}

impl Conflict {
    fn below(upper: Vec3, lanes: &HeightField) -> Option<Self> {
        let (mut region, mut nearest) = (column(&Bounds::of([upper]), WIDEST_BANK_M), None::<Vec3>);
        region.max.z = upper.z - CLEARANCE_M;
        lanes.visit(&region, |face| {
            let lower = face.nearest_to(upper);
            let (rise_m, run_m) = (upper.z - lower.z, distance_m(upper, lower));
            if rise_m >= CLEARANCE_M.max(run_m / RUN_PER_RISE) && nearest.is_none_or(|it| run_m < distance_m(upper, it))
            {
                // A banked or very steep lane joins the two itself.
                let middle = upper.lerp(&lower, 0.5);
                if lanes.level_at(middle).is_none_or(|(height_m, _)| (height_m - middle.z).abs() > 0.3 * rise_m) {
                    nearest = Some(lower);
                }
            }
        });
        nearest.map(|lower| Self { upper, lower })
    }

    /// The level that it gives to a point of the road that leaves the ground. `land_m` is the height of flat land.
    fn level_of(&self, point: Vec3, land_m: Option<f64>) -> Level {
        let Self { upper, lower } = self;
        if self.is_tunnel(land_m) {
            let is_under = point.z <= upper.z - HEADROOM_M && distance_m(point, *lower) <= SPAN_M;
            return if is_under { Level::Tunnel(upper.z) } else { Level::Ground };
        }
        let reach_m = if distance_m(*upper, *lower) <= CROSSING_M { SPAN_M } else { WIDTH_M };
        let is_aloft =
            (lower.z + CLEARANCE_M..=upper.z + HILL_M).contains(&point.z) && distance_m(point, *upper) <= reach_m;
        if is_aloft { Level::Bridge } else { Level::Ground }
    }

    fn is_tunnel(&self, land_m: Option<f64>) -> bool {
        self.upper.z - self.lower.z >= HEADROOM_M && land_m.is_some_and(|land_m| (self.upper.z - land_m).abs() <= 1.0)
    }
}

/// The level of each of `points`, which are `spacing_m` apart along the road. Each conflict spreads along it.
fn spread(points: &[Vec3], mut conflicts: Vec<Conflict>, spacing_m: f64, land_m: Option<f64>) -> Vec<Level> {
    let bvh = Bvh::new(&Vec::from_iter(points.iter().map(|&point| Bounds::of([point]))), 4);
    let mut levels = vec![Level::Ground; points.len()];
    sort_by_number(&mut conflicts, |it| distance_m(it.upper, it.lower));
    let (crossings, beside) =
        conflicts.split_at(conflicts.partition_point(|it| distance_m(it.upper, it.lower) <= CROSSING_M));
    for conflicts in [crossings, beside] {
        let start = |it: &Conflict| (if it.is_tunnel(land_m) { it.lower } else { it.upper }, *it);
        let mut front = VecDeque::from_iter(conflicts.iter().map(start));
        while let Some((from, conflict)) = front.pop_front() {
            let around = Bounds::about(from, Vec3::new(spacing_m, spacing_m, CLEARANCE_M));
            bvh.visit(&around, &mut |index| {
                let level = conflict.level_of(points[index], land_m);
                if level != Level::Ground
                    && levels[index] == Level::Ground
                    && around.overlaps(&Bounds::of([points[index]]))
                {
                    levels[index] = level;
                    front.push_back((points[index], conflict));
                }
            });
        }
    }
    levels
}

/// For each line that leaves the ground: closely spaced points along it, with their levels.
fn off_ground(
    plan: &RoadPlan,
    lanes: &HeightField,
    step_m: f64,
    land_m: Option<f64>,
) -> Vec<Option<Vec<(Vec3, Level)>>> {
    let spacing_m = step_m / 8.0;
    let fine =
        |line: &Line| if line.role == LineRole::Unused { Vec::new() } else { densified(&line.points, spacing_m) };
    let lines = Vec::from_iter(plan.lines.iter().map(fine));
    let edges =
        plan.lines.iter().zip(&lines).filter(|(line, _)| line.role != LineRole::Middle).flat_map(|(_, fine)| fine);
    let conflicts = Vec::from_iter(edges.filter_map(|&point| Conflict::below(point, lanes)));
    if conflicts.is_empty() {
        return vec![None; lines.len()];
    }
    let mut levels = spread(&lines.concat(), conflicts, 1.25 * spacing_m, land_m).into_iter();
    let levelled = lines.into_iter().map(|line| Vec::from_iter(line.into_iter().zip(levels.by_ref())));
    levelled.map(|line| line.iter().any(|&(_, level)| level != Level::Ground).then_some(line)).collect()
}

/// `land_m` is the height of the land around, if that is flat.
pub fn separate(plan: &RoadPlan, lanes: &HeightField, step_m: f64, land_m: Option<f64>) -> Levels {
    let (off_ground, mut levels) = (off_ground(plan, lanes, step_m, land_m), Levels::default());
    let is_paved = |point: Vec3| {
        let is_near = |height_m: f64| (height_m - point.z).abs() < CLEARANCE_M;
        lanes.best_at(point, |height_m, cover| (cover < Cover::Verge && is_near(height_m)).then_some(())).is_some()
    };
    let mut add = |role: LineRole, points: Vec<Option<Vec3>>| {
        let runs = points.split(Option::is_none).filter(|run| !run.is_empty());
        levels.lines.extend(runs.map(|run| (role, run.iter().flatten().copied().collect())));
    };
    for (Line { points, role, probe_offset_m, .. }, fine) in plan.lines.iter().zip(&off_ground) {
        let whole = || points.iter().map(|&point| (point, Level::Ground)).collect();
        let (points, line_levels): (Vec<Vec3>, Vec<Level>) = fine.clone().unwrap_or_else(whole).into_iter().unzip();
        let probes = if *role == LineRole::LowPriority { shifted(&points, *probe_offset_m, 0.0) } else { Vec::new() };
        let kept = |(at, &point): (usize, &Vec3)| {
            let is_dropped = line_levels[at] != Level::Ground
                || probes.get(at).copied().is_some_and(is_paved)
                || *role == LineRole::Middle && !CAMBER_M.contains(&(lanes.settled(point).z - point.z).abs());
            (!is_dropped && *role != LineRole::Unused).then_some(point)
        };
        add(*role, points.iter().enumerate().map(kept).collect());
        // Over a tunnel the land goes on.
        let lid = |(point, level): (&Vec3, &Level)| match *level {
            Level::Tunnel(height_m) if *role != LineRole::Middle => {
                Some(point.xy().push(height_m)).filter(|&it| !is_paved(it))
            }
            _ => None,
        };
        add(LineRole::LowPriority, points.iter().zip(&line_levels).map(lid).collect());
    }
    sort_by_number(&mut levels.lines, |(role, _)| f64::from(*role as u8));
    levels.has_tunnels = off_ground.iter().flatten().flatten().any(|(_, level)| matches!(level, Level::Tunnel(_)));

    let decks = plan.patches.iter().filter(|patch| patch.cover != Cover::Verge);
    let decks = decks.filter(|patch| patch.lines.iter().any(|&line| off_ground[line].is_some()));
    levels.decks = decks.flat_map(|patch| patch.faces.iter().copied()).collect();
    levels
}

/// Whether a face of the ground climbs from a lane to the land above it, and would wall up the mouth of a tunnel.
pub fn is_portal(face: &Face, decks: &HeightField) -> bool {
    let (centre, lowest_m) = (face.centre(), Bounds::of(face.corners).min.z);
    let is_its_foot = |height_m: f64| centre.z - height_m > 1.0 && (lowest_m - height_m).abs() < 1.5;
    // Taking away a face that reaches beyond the lanes would leave a hole.
    let mut rim = face.edges().into_iter().flat_map(|[from, to]| [from, from.lerp(&to, 0.5)]);
    face.cover == Cover::Open
        && decks.best_at(centre, |height_m, _| is_its_foot(height_m).then_some(())).is_some()
        && rim.all(|point| decks.level_at(point.lerp(&centre, 0.05)).is_some())
}

/// The underside and the edges of a face of a bridge. Where the bridge rests on the ground they are buried.
pub fn add_deck(face: &Face, chunks: &mut Chunks) {
    let down = Vec3::z() * -DECK_THICKNESS_M;
    let [a, b, c] = face.corners;
    chunks.triangle([c + down, b + down, a + down], &Material::Concrete);
    // Set down a little, so that an edge between two faces never shows through the road.
    let brim = Vec3::z() * -0.01;
    for [from, to] in face.edges() {
        chunks.quad([from + down, to + down, to + brim, from + brim], &Material::Concrete);
    }
}
