//! Lanes and boundaries as the lines that give the ground its height and the patches that give it its cover.

use std::collections::{BTreeMap, BTreeSet};

use super::sides::{align, ends, joined, ring, strip};
use super::surface::{Cover, Face};
use crate::outline::filled;
use crate::polyline::{densified, distance_m, length_m, shifted, simplified};
use crate::{Boundary, BoundaryKind, Lane, LaneKind, List, Vec3};
use osiray_base::warnings::Warnings;

/// Of a lane that has only a centre line.
const HALF_WIDTH_M: f64 = 1.75;
/// Half of a wide lane.
const WIDEST_HALF_M: f64 = 2.25;
/// A margin that is wider than this is grass.
const WIDEST_PAVED_MARGIN_M: f64 = 8.0;
/// A sidewalk whose edges differ in height by this much has a kerb.
const KERB_HEIGHTS_M: std::ops::RangeInclusive<f64> = 0.05..=0.3;
/// The ground has one height at each place, so the face of a kerb leans back by this much.
const KERB_LEAN_M: f64 = 0.02;
/// Bounds the work of joining them, which is quadratic.
const MAX_BOUNDARIES_OF_A_SIDE: usize = 256;
/// Bounds the memory where very many lanes lie along one stretch of one boundary.
const MAX_LANES_OF_A_BOUNDARY: usize = 64;

/// Where lines cross, the earlier role prevails.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LineRole {
    /// The edge of a paved lane, or its centre line if it has no edges.
    Paved,
    Sidewalk,
    /// A boundary that is the side of no lane.
    Loose,
    /// The edge of a verge, or a guessed edge. It gives way to paved lanes.
    LowPriority,
    /// The centre line of a lane with two sides. It counts only where it adds to them.
    Middle,
    Unused,
}

pub struct Line {
    pub points: Vec<Vec3>,
    pub role: LineRole,
    /// How far to its left a low-priority line looks for a paved lane.
    pub probe_offset_m: f64,
    /// About how many of its points the patches along it have taken, all told.
    uses: usize,
}

pub struct Patch {
    pub faces: Vec<Face>,
    pub cover: Cover,
    pub lines: Vec<usize>,
}

#[derive(Default)]
pub struct RoadPlan {
    /// First one for each boundary, in their order.
    pub lines: Vec<Line>,
    pub patches: Vec<Patch>,
    /// There are only boundaries. Each has a patch along it, which serves to find bridges and to pave them.
    pub lacks_lanes: bool,
    /// The two corners of each end of each sidewalk.
    sidewalk_ends: Vec<[Vec3; 2]>,
}

impl RoadPlan {
    /// No segment of a line is longer than `step_m`.
    pub fn new(boundaries: &List<Boundary>, lanes: &List<Lane>, step_m: f64, warnings: &mut Warnings) -> Self {
        let mut plan = Self::default();
        let tidied = |line: &[Vec3]| densified(&simplified(line), step_m);
        for boundary in boundaries.iter() {
            plan.add_line(tidied(&boundary.line_m()), LineRole::Unused, 0.0);
        }
        let mut is_side = vec![false; boundaries.len()];
        for lane in lanes.iter() {
            let mut named = |ids: &[u64]| -> Vec<usize> {
                let found =
                    ids.iter().take(MAX_BOUNDARIES_OF_A_SIDE).filter_map(|&id| find(boundaries, id, lane, warnings));
                let is_usable = |Line { points, uses, .. }: &Line| {
                    points.len() > 1 && *uses < MAX_LANES_OF_A_BOUNDARY * points.len()
                };
                found.filter(|&line| is_usable(&plan.lines[line])).collect()
            };
            let (sides, free) = (lane.sides.each_ref().map(|ids| named(ids)), named(&lane.free));
            let pieces = |lines: &[usize]| lines.iter().map(|&line| &plan.lines[line].points[..]).collect();
            let centre = tidied(&lane.centre_line_m);
            match sides.each_ref().map(|lines| joined(pieces(lines))) {
                [Some(left), Some(right)] => {
                    // Not every producer says which lanes are sidewalks.
                    let has_kerb = sides.iter().flatten().any(|&line| boundaries[line].kind == BoundaryKind::Kerb);
                    let is_raised = || KERB_HEIGHTS_M.contains(&rise_m([&left, &right]).abs());
                    let is_sidewalk = lane.kind == LaneKind::Margin && has_kerb && is_raised();
                    let kind = if is_sidewalk { LaneKind::Sidewalk } else { lane.kind };
                    let middle = (kind == LaneKind::Paved).then(|| plan.add_line(centre, LineRole::Middle, 0.0));
                    plan.add_lane(kind, [left, right], sides.concat(), middle);
                }
                _ if centre.len() > 1 && free.len() < 2 => plan.add_centre_line(centre, sides.concat()),
                _ => {
                    let around = [free, sides.concat()].concat();
                    plan.add_patch(filled(&ring(pieces(&around))), Cover::Asphalt, around);
                    continue;
                }
            }
            sides.concat().into_iter().for_each(|line| is_side[line] = true);
        }
        plan.lacks_lanes = plan.patches.is_empty();
        // A rail or a wall beside the lanes may be given at any height, so it does not shape the ground.
        for (index, boundary) in boundaries.iter().enumerate().filter(|(index, _)| !is_side[*index]) {
            if plan.lacks_lanes || !boundary.kind.is_upright() {
                plan.lines[index].role = LineRole::Loose;
            }
            if plan.lacks_lanes && plan.lines[index].points.len() > 1 {
                let sides = [1.0, -1.0].map(|left| shifted(&plan.lines[index].points, left * WIDEST_HALF_M, 0.0));
                plan.add_patch(strip(&sides), Cover::Asphalt, vec![index]);
            }
        }
        plan.continue_sidewalks();
        plan
    }

    fn add_line(&mut self, points: Vec<Vec3>, role: LineRole, probe_offset_m: f64) -> usize {
        self.lines.push(Line { points, role, probe_offset_m, uses: 0 });
        self.lines.len() - 1
    }

    fn add_patch(&mut self, triangles: Vec<[Vec3; 3]>, cover: Cover, lines: Vec<usize>) {
        let faces: Vec<Face> = triangles.into_iter().filter_map(|corners| Face::new(corners, cover)).collect();
        lines.iter().for_each(|&line| self.lines[line].uses += faces.len().min(self.lines[line].points.len()));
        if !faces.is_empty() {
            self.patches.push(Patch { faces, cover, lines });
        }
    }

    fn promote(&mut self, lines: &[usize], role: LineRole) {
        lines.iter().for_each(|&line| self.lines[line].role = self.lines[line].role.min(role));
    }

    fn add_lane(&mut self, kind: LaneKind, mut sides: [Vec<Vec3>; 2], mut lines: Vec<usize>, middle: Option<usize>) {
        align(&mut sides);
        let triangles = strip(&sides);
        let area_m2: f64 = triangles.iter().map(|[a, b, c]| (b - a).xy().perp(&(c - a).xy()) / 2.0).sum();
        let (cover, role) = match kind {
            LaneKind::Sidewalk => return self.add_sidewalk(sides, area_m2.signum(), lines),
            LaneKind::Margin if area_m2.abs() > WIDEST_PAVED_MARGIN_M * length_m(&sides[0]) => {
                (Cover::Verge, LineRole::LowPriority)
            }
            _ => (Cover::Asphalt, LineRole::Paved),
        };
        self.promote(&lines, role);
        lines.extend(middle);
        self.add_patch(triangles, cover, lines);
    }

    /// A sidewalk shares its lower edge with the road, and is level with its upper one. `handedness` is 1 if the
    /// first side is on the left as the sides run, and else -1.
    fn add_sidewalk(&mut self, sides: [Vec<Vec3>; 2], handedness: f64, mut lines: Vec<usize>) {
        let [[a, b], [c, d]] = sides.each_ref().map(|side| ends(side));
        self.sidewalk_ends.extend([[a, c], [b, d]]);
        let rise_m = rise_m([&sides[0], &sides[1]]);
        let kerb_m = |rise_m: f64| if KERB_HEIGHTS_M.contains(&rise_m) { rise_m } else { 0.0 };
        let tops = [
            shifted(&sides[0], -handedness * KERB_LEAN_M, kerb_m(rise_m)),
            shifted(&sides[1], handedness * KERB_LEAN_M, kerb_m(-rise_m)),
        ];
        lines.extend(tops.map(|top| self.add_line(top, LineRole::Sidewalk, 0.0)));
        self.add_patch(strip(&sides), Cover::Sidewalk, lines);
    }

    fn add_centre_line(&mut self, centre: Vec<Vec3>, mut lines: Vec<usize>) {
        let sides = [1.0, -1.0].map(|left| shifted(&centre, left * HALF_WIDTH_M, 0.0));
        let triangles = strip(&sides);
        lines.push(self.add_line(centre, LineRole::Paved, 0.0));
        self.promote(&lines, LineRole::Paved);
        for (side, left) in sides.into_iter().zip([1.0, -1.0]) {
            lines.push(self.add_line(side, LineRole::LowPriority, left * HALF_WIDTH_M / 2.0));
        }
        self.add_patch(triangles, Cover::Asphalt, lines);
    }

    /// Two loose lines that go on from the two edges of a sidewalk are its way around the corner of a junction.
    fn continue_sidewalks(&mut self) {
        let place = |point: Vec3| <[i64; 3]>::from(point.map(|metres| (metres * 8.0).round() as i64));
        let mut starts: BTreeMap<_, Vec<(usize, Vec3)>> = BTreeMap::new();
        for (index, line) in self.lines.iter().enumerate() {
            if line.role == LineRole::Loose && line.points.len() > 1 {
                let [first, last] = ends(&line.points);
                starts.entry(place(first)).or_default().push((index, last));
                starts.entry(place(last)).or_default().push((index, first));
            }
        }
        let onward = |corners: &[Vec3; 2]| {
            let [left, right] = corners.map(|corner| starts.get(&place(corner)).into_iter().flatten().take(16));
            let pairs = left.flat_map(|a| right.clone().map(|b| (distance_m(a.1, b.1), [a.0.min(b.0), a.0.max(b.0)])));
            let (width_m, pair) = pairs.filter(|(_, [a, b])| a != b).min_by(|a, b| a.0.total_cmp(&b.0))?;
            (width_m < 2.0 * distance_m(corners[0], corners[1])).then_some(pair)
        };
        for pair in self.sidewalk_ends.iter().filter_map(onward).collect::<BTreeSet<_>>() {
            self.add_lane(LaneKind::Sidewalk, pair.map(|line| self.lines[line].points.clone()), pair.to_vec(), None);
        }
    }
}

/// How much higher the second side is than the first, at their ends.
fn rise_m(sides: [&[Vec3]; 2]) -> f64 {
    let [[a, b], [c, d]] = sides.map(ends);
    (c.z + d.z - a.z - b.z) / 2.0
}

/// The boundary that a lane means by an id: of several, one that lies flat, and then the nearest.
fn find(boundaries: &List<Boundary>, id: u64, lane: &Lane, warnings: &mut Warnings) -> Option<usize> {
    let namesakes =
        boundaries.partition_point(|other| other.id < id)..boundaries.partition_point(|other| other.id <= id);
    if namesakes.len() < 2 {
        return namesakes.last();
    }
    warnings.once("shared boundary id", || {
        format!("several lane boundaries have the id {id}; a lane takes the nearest that is not a wall or a rail")
    });
    let rank = |&index: &usize| {
        let Boundary { kind, points, .. } = &*boundaries[index];
        let away_m =
            |start: &Vec3| points.iter().map(|point| (point.position_m - start).norm()).fold(f64::MAX, f64::min);
        (kind.is_upright(), lane.centre_line_m.first().map(away_m).map(f64::to_bits))
    };
    namesakes.take(MAX_BOUNDARIES_OF_A_SIDE).min_by_key(rank)
}

impl BoundaryKind {
    pub(super) fn is_upright(self) -> bool {
        matches!(self, Self::GuardRail | Self::Barrier | Self::SoundBarrier | Self::Structure)
    }
}

impl Boundary {
    pub(super) fn line_m(&self) -> Vec<Vec3> {
        self.points.iter().map(|point| point.position_m).collect()
    }
}
