//! The ground as one sheet: through the lines of the road, and on from its edges at their height.

use std::collections::BTreeSet;

use super::levels::CLEARANCE_M;
use super::plan::LineRole;
use super::surface::{Cover, Face, HeightField};
use super::terrain;
use super::triangulation::{Segments, Triangulation};
use crate::polyline::distance_m;
use crate::{Bounds, Vec3};

/// Roads that are farther apart than their terrain reaches have nothing between them.
const LARGEST_FACE_M: f64 = 16_384.0;
/// Boundaries that belong to no lane have road between them if they are this close.
const WIDEST_LOOSE_LANE_M: f64 = 8.0;
/// The ends of lanes have a junction between them if they are this close.
const WIDEST_JUNCTION_M: f64 = 30.0;

/// What a point of the sheet is to the road.
#[derive(Clone, Copy, Default)]
struct VertexOrigin {
    loose_line: Option<usize>,
    ends_lane: bool,
}

pub fn faces(lines: &[(LineRole, Vec<Vec3>)], lanes: &HeightField) -> Vec<Face> {
    let (mut triangulation, mut origins) = (Triangulation::default(), Vec::new());
    for (number, (role, line)) in lines.iter().enumerate() {
        let indices = triangulation.add_line(line);
        origins.resize(triangulation.points.len(), VertexOrigin::default());
        for (at, &index) in indices.iter().enumerate() {
            let origin = &mut origins[index];
            origin.loose_line = origin.loose_line.or((*role == LineRole::Loose).then_some(number));
            origin.ends_lane |= *role == LineRole::Paved && (at == 0 || at == indices.len() - 1);
        }
    }
    terrain::points(lines, lanes).into_iter().for_each(|point| _ = triangulation.add_point(point));
    origins.resize(triangulation.points.len(), VertexOrigin::default());

    let face = |indices: [usize; 3]| {
        let face = Face::new(indices.map(|index| triangulation.points[index]), Cover::Open)?;
        let centre = face.centre();
        let lane =
            lanes.best_at(centre, |height_m, cover| ((height_m - centre.z).abs() < CLEARANCE_M / 2.0).then_some(cover));
        let between = || is_between_lanes(&face, indices.map(|index| origins[index])).then_some(Cover::Asphalt);
        let cover = lane.map(|(_, cover)| cover).or_else(between).unwrap_or(Cover::Open);
        (Bounds::of(face.corners).size().xy().max() <= LARGEST_FACE_M).then_some(Face { cover, ..face })
    };
    triangulation.triangles().into_iter().filter_map(face).collect()
}

fn is_between_lanes(face: &Face, [a, b, c]: [VertexOrigin; 3]) -> bool {
    let longest_m = face.edges().into_iter().map(|[from, to]| distance_m(from, to)).fold(0.0, f64::max);
    // A face within the bend of one line is beside the road, not on it.
    let is_in_bend = a.loose_line.is_some() && a.loose_line == b.loose_line && b.loose_line == c.loose_line;
    let is_lane = [a, b, c].iter().all(|origin| origin.loose_line.is_some())
        && !is_in_bend
        && 2.0 * face.area_m2() <= WIDEST_LOOSE_LANE_M * longest_m;
    is_lane || a.ends_lane && b.ends_lane && c.ends_lane && longest_m <= WIDEST_JUNCTION_M
}

/// The edges that open terrain shares with other ground.
pub fn rim(faces: &[Face]) -> Segments {
    let key = |edge: [Vec3; 2]| edge.map(|end| [end.x.to_bits(), end.y.to_bits()]);
    let edges =
        |is_open: bool| faces.iter().filter(move |face| (face.cover == Cover::Open) == is_open).flat_map(Face::edges);
    let open: BTreeSet<_> = edges(true).map(key).collect();
    Segments::new(edges(false).filter(|&[from, to]| open.contains(&key([to, from]))).collect())
}
