//! Outlines extruded to solids.

use std::collections::BTreeSet;

use crate::outline::fill;
use crate::{Material, Mesh, MeshBuilder, Sides, Vec2, Vec3};

/// A solid from z = -0.5 to 0.5 over everything that `outline_m` winds around, be it concave, clockwise or crossing
/// itself. An outline around no area, or a tangle of thousands of crossings, becomes a wall along its line.
pub fn prism(outline_m: &[Vec2], material: &Material) -> Mesh {
    let ring_m: Vec<Vec3> = outline_m.iter().map(|point| point.push(0.0)).collect();
    let (up, mut mesh) = (Vec3::z() / 2.0, MeshBuilder::default());
    let wall = |[a, b]: [Vec3; 2]| [a - up, b - up, b + up, a + up];
    let (corners, triangles) = fill(&ring_m);
    if triangles.is_empty() {
        ring_m.windows(2).for_each(|pair| mesh.quad(wall([pair[0], pair[1]]), material));
        return mesh.build(Sides::Both);
    }
    for [a, b, c] in triangles.iter().map(|triangle| triangle.map(|at| corners[at])) {
        mesh.triangle([a + up, b + up, c + up], material);
        mesh.triangle([c - up, b - up, a - up], material);
    }
    let edges: BTreeSet<[usize; 2]> = triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
    for edge in edges.iter().filter(|&&[from, to]| !edges.contains(&[to, from])) {
        mesh.quad(wall(edge.map(|at| corners[at])), material);
    }
    mesh.build(Sides::Front)
}
