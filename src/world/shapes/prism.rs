//! Outlines extruded to solids.

use spade::handles::{FaceHandle, PossiblyOuterTag};
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};

use crate::world::{Material, Mesh, MeshBuilder, Sides, Vec2, Vec3};

type Cdt = ConstrainedDelaunayTriangulation<Point2<f64>>;

const MAX_CROSSINGS: usize = 2000;

/// A solid from z = -0.5 to 0.5 over everything that `outline_m` winds around, be it concave, clockwise or crossing
/// itself. An outline around no area, or a tangle of thousands of crossings, becomes a wall along its line.
pub fn prism(outline_m: &[Vec2], material: &Material) -> Mesh {
    let at = |point: Point2<f64>, z: f64| Vec3::new(point.x, point.y, z);
    let wall = |[a, b]: [Point2<f64>; 2]| [at(a, -0.5), at(b, -0.5), at(b, 0.5), at(a, 0.5)];
    let mut mesh = MeshBuilder::default();

    let triangulation = triangulate(outline_m);
    let is_inside = |face: FaceHandle<PossiblyOuterTag, _, _, _, _>| {
        face.as_inner()
            .map(|face| face.center())
            .is_some_and(|centre| encloses(outline_m, Vec2::new(centre.x, centre.y)))
    };
    let inside: Vec<bool> = triangulation.all_faces().map(is_inside).collect();
    for face in triangulation.inner_faces().filter(|face| inside[face.index()]) {
        let [a, b, c] = face.positions();
        mesh.triangle([a, b, c].map(|corner| at(corner, 0.5)), material);
        mesh.triangle([c, b, a].map(|corner| at(corner, -0.5)), material);
        for edge in face.adjacent_edges().into_iter().filter(|edge| !inside[edge.rev().face().index()]) {
            mesh.quad(wall(edge.positions()), material);
        }
    }
    if !mesh.triangles.is_empty() {
        return mesh.build(Sides::Front);
    }
    for pair in outline_m.windows(2) {
        mesh.quad(wall([pair[0], pair[1]].map(|point| Point2::new(point.x, point.y))), material);
    }
    mesh.build(Sides::Both)
}

/// Empty if the outline crosses itself too often.
fn triangulate(outline_m: &[Vec2]) -> Cdt {
    let (triangulation, is_whole) = constrained(outline_m);
    if is_whole {
        triangulation
    } else {
        with_crossings(outline_m).map_or_else(Cdt::new, |outline_m| constrained(&outline_m).0)
    }
}

/// Leaves out the edges that cross earlier ones, and tells whether there were none. Spade's own splitting of such
/// edges can panic.
fn constrained(outline_m: &[Vec2]) -> (Cdt, bool) {
    let (mut triangulation, mut crossings) = (Cdt::new(), 0);
    // Snapping merges the points that differ only by rounding.
    let snapped = |value: f64| (value * 8192.0).round() / 8192.0;
    let insert = |point: &Vec2| triangulation.insert(Point2::new(snapped(point.x), snapped(point.y))).ok();
    let corners: Vec<_> = outline_m.iter().filter_map(insert).collect();
    for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)).filter(|(from, to)| from != to) {
        crossings += usize::from(triangulation.try_add_constraint(from, to).is_empty());
    }
    (triangulation, crossings == 0)
}

/// The same outline with a corner wherever it crosses itself.
fn with_crossings(outline_m: &[Vec2]) -> Option<Vec<Vec2>> {
    let edges = || outline_m.iter().zip(outline_m.iter().cycle().skip(1)).map(|(from, to)| (from, to - from));
    let mut corners_m = Vec::new();
    for (from, along) in edges() {
        let crossing = |(other_from, other_along): (&Vec2, Vec2)| {
            let shares = [other_along, along].map(|edge| (other_from - from).perp(&edge) / along.perp(&other_along));
            shares.iter().all(|&share| share > 0.0 && share < 1.0).then_some(shares[0])
        };
        let mut shares: Vec<f64> = edges().filter_map(crossing).chain([0.0]).collect();
        shares.sort_by(f64::total_cmp);
        corners_m.extend(shares.into_iter().map(|share| from + along * share));
        if corners_m.len() > outline_m.len() + 2 * MAX_CROSSINGS {
            return None;
        }
    }
    Some(corners_m)
}

/// Whether a closed outline winds around `point`.
pub fn encloses(outline: &[Vec2], point: Vec2) -> bool {
    let crossing = |(a, b): (&Vec2, &Vec2)| {
        let is_left = (b - a).perp(&(point - a)) > 0.0;
        match (a.y <= point.y, b.y <= point.y) {
            (true, false) if is_left => 1,
            (false, true) if !is_left => -1,
            _ => 0,
        }
    };
    outline.iter().zip(outline.iter().cycle().skip(1)).map(crossing).sum::<i32>() != 0
}
