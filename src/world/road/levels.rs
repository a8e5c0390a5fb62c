//! Which lines lie on the ground, and which lanes are bridges over others.

use super::layout::{Layout, Line, Role};
use super::surface::{Cover, Face, Surface, column};
use crate::world::chunks::Chunks;
use crate::world::polyline::{densified, distance_m, shifted};
use crate::world::{Bounds, Material, Vec3};

/// A lane this far above another is on a level of its own.
pub const CLEARANCE_M: f64 = 2.5;
/// A bridge leaves the ground this far before the lane that it crosses.
const ABUTMENT_M: f64 = 10.0;
const DECK_THICKNESS_M: f64 = 0.4;
/// A centre line that is nearer than this to the height between its sides adds nothing, and one that is farther is wrong.
const CAMBER_M: std::ops::RangeInclusive<f64> = 0.004..=0.3;

/// Whether any face of `lanes` that is near `bounds` and may be a level below passes `test`.
fn any_below(lanes: &Surface, bounds: &Bounds, margin_m: f64, test: impl Fn(&Face) -> bool) -> bool {
    let (mut region, mut found) = (column(bounds, margin_m), false);
    region.max.z = bounds.max.z - CLEARANCE_M;
    lanes.visit(&region, |face| found = found || test(face));
    found
}

fn crosses_over(lanes: &Surface, upper: &Face) -> bool {
    any_below(lanes, &Bounds::of(upper.corners), 0.0, |lower| {
        let shared = lower.within(upper);
        shared.len() > 2 && shared.iter().all(|&point| upper.nearest_to(point).z - point.z >= CLEARANCE_M)
    })
}

fn is_aloft(lanes: &Surface, point: Vec3) -> bool {
    any_below(lanes, &Bounds::of([point]), ABUTMENT_M, |lower| {
        let nearest = lower.nearest_to(point);
        distance_m(nearest, point) <= ABUTMENT_M && point.z - nearest.z >= CLEARANCE_M
    })
}

/// Lines for the ground to pass through, in order of their roles, and the faces of the lanes that leave it.
pub fn separate(layout: &Layout, lanes: &Surface, step_m: f64) -> (Vec<(Role, Vec<Vec3>)>, Vec<Face>) {
    let mut may_fly = vec![false; layout.lines.len()];
    for patch in layout.patches.iter().filter(|patch| patch.faces.iter().any(|face| crosses_over(lanes, face))) {
        patch.lines.iter().for_each(|&line| may_fly[line] = true);
    }
    let has_bridges = may_fly.contains(&true);

    let (mut grounded, mut flies) = (Vec::new(), vec![false; layout.lines.len()]);
    for (index, Line { points, role, lookout_m, .. }) in layout.lines.iter().enumerate() {
        let fine = (may_fly[index] || has_bridges && *role == Role::Loose).then(|| densified(points, step_m / 8.0));
        let fine = fine.filter(|fine| fine.iter().any(|&point| is_aloft(lanes, point)));
        flies[index] = fine.is_some();
        let points = fine.as_ref().unwrap_or(points);
        let lookouts = if *role == Role::Yielding { shifted(points, *lookout_m, 0.0) } else { Vec::new() };
        let is_paved = |&point: &Vec3| {
            let is_near = |height_m: f64| (height_m - point.z).abs() < CLEARANCE_M;
            lanes.best_at(point, |height_m, cover| (cover < Cover::Verge && is_near(height_m)).then_some(())).is_some()
        };
        let kept = |(at, &point): (usize, &Vec3)| {
            let is_dropped = flies[index] && is_aloft(lanes, point)
                || lookouts.get(at).is_some_and(is_paved)
                || *role == Role::Middle && !CAMBER_M.contains(&(lanes.settled(point).z - point.z).abs());
            (!is_dropped && *role != Role::Unused).then_some(point)
        };
        let kept: Vec<Option<Vec3>> = points.iter().enumerate().map(kept).collect();
        let runs = kept.split(Option::is_none).filter(|run| !run.is_empty());
        grounded.extend(runs.map(|run| (*role, run.iter().flatten().copied().collect())));
    }
    grounded.sort_by_key(|(role, _)| *role);

    let bridges = layout.patches.iter().filter(|patch| patch.cover != Cover::Verge);
    let bridges = bridges.filter(|patch| patch.lines.iter().any(|&line| flies[line]));
    (grounded, bridges.flat_map(|patch| patch.faces.iter().copied()).collect())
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
