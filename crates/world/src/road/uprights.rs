//! Kerbs, guard rails and walls that stand on lane boundaries.

use crate::chunks::Chunks;
use crate::polyline::{densified, direction, length_m, shifted, simplified};
use crate::{Boundary, BoundaryKind, List, Material, Vec3};

const POST_WIDTH_M: f64 = 0.08;
/// How deep they reach, so that no gap opens where the ground is a little lower than their line.
const FOOTING_M: f64 = 0.1;

/// The distance between the posts of guard rails. It grows past 400 km of rail, to bound the memory.
pub fn post_spacing_m(boundaries: &List<Boundary>) -> f64 {
    let rails = boundaries.iter().filter(|boundary| boundary.kind == BoundaryKind::GuardRail);
    f64::max(4.0, rails.map(|rail| length_m(&rail.line_m())).sum::<f64>() / 1e5)
}

pub fn add(boundary: &Boundary, [step_m, post_spacing_m]: [f64; 2], chunks: &mut Chunks) {
    // The width and height of one that states none. A structure's height cannot be guessed.
    let (usual_width_m, usual_height_m, material) = match boundary.kind {
        BoundaryKind::Kerb => (0.15, 0.12, Material::Concrete),
        BoundaryKind::GuardRail => (0.1, 0.75, Material::Metal),
        BoundaryKind::Barrier => (0.4, 0.8, Material::Concrete),
        BoundaryKind::SoundBarrier => (0.2, 3.0, Material::Concrete),
        BoundaryKind::Structure => (0.2, 0.0, Material::Concrete),
        BoundaryKind::Unmarked | BoundaryKind::Line | BoundaryKind::Dots => return,
    };
    for stroke in boundary.strokes() {
        let stated_or = |stated_m: f64, usual_m: f64| if stated_m > 0.0 { stated_m } else { usual_m };
        let (width_m, height_m) =
            (stated_or(stroke.width_m, usual_width_m), stated_or(stroke.height_m, usual_height_m));
        let line = densified(&simplified(&stroke.line_m), step_m);
        if boundary.kind == BoundaryKind::GuardRail {
            beam(&line, width_m, [0.45 * height_m, height_m], &material, chunks);
            for pair in densified(&line, post_spacing_m).windows(2) {
                let across = [pair[0], pair[0] + direction(pair[0], pair[1]).push(0.0) * POST_WIDTH_M];
                beam(&across, POST_WIDTH_M, [-FOOTING_M, 0.5 * height_m], &material, chunks);
            }
        } else if height_m > 0.0 {
            beam(&line, width_m, [-FOOTING_M, height_m], &material, chunks);
        }
    }
}

/// A rectangle swept along a line.
fn beam(line: &[Vec3], width_m: f64, [bottom_m, top_m]: [f64; 2], material: &Material, chunks: &mut Chunks) {
    let section = [(0.5, bottom_m), (0.5, top_m), (-0.5, top_m), (-0.5, bottom_m)];
    let rails = section.map(|(share, up_m)| shifted(line, share * width_m, up_m));
    for side in 0..if bottom_m > 0.0 { 4 } else { 3 } {
        for (a, b) in rails[side].windows(2).zip(rails[(side + 1) % 4].windows(2)) {
            chunks.quad([a[0], b[0], b[1], a[1]], material);
        }
    }
    if let Some(last) = line.len().checked_sub(1) {
        chunks.quad([3, 2, 1, 0].map(|rail| rails[rail][0]), material);
        chunks.quad([0, 1, 2, 3].map(|rail| rails[rail][last]), material);
    }
}
