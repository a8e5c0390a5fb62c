//! From the boundaries that a lane names to two sides that run together, and the triangles between them.

use crate::Vec3;
use crate::polyline::{direction, distance_m, length_m, nearest_on, share_along};
use osiray_base::sorting::sort_by_number;

/// The longest gap that a dashed line leaves at the end of its lane, or before the next boundary of its side.
const MAX_GAP_M: f64 = 20.0;
/// Sides that are farther apart than this have no lane between them.
const WIDEST_LANE_M: f64 = 250.0;

/// Here and below, every line has at least two points.
pub fn ends(line: &[Vec3]) -> [Vec3; 2] {
    [line[0], line[line.len() - 1]]
}

/// Goes on from the end of `line` with the nearest piece, either way round, for as long as one `fits`.
fn extend(line: &mut Vec<Vec3>, pieces: &mut Vec<&[Vec3]>, fits: impl Fn([Vec3; 2], [Vec3; 2]) -> bool) {
    loop {
        let last = [line[line.len() - 2], line[line.len() - 1]];
        let ways = pieces.iter().enumerate().flat_map(|(index, piece)| {
            [(index, false, [piece[0], piece[1]]), (index, true, [piece[piece.len() - 1], piece[piece.len() - 2]])]
        });
        let gap_m = |first: [Vec3; 2]| distance_m(last[1], first[0]);
        let next = ways.filter(|way| fits(last, way.2)).min_by(|a, b| gap_m(a.2).total_cmp(&gap_m(b.2)));
        let Some((index, is_reversed, _)) = next else { return };
        let start = line.len();
        line.extend(pieces.remove(index));
        if is_reversed {
            line[start..].reverse();
        }
        line.dedup_by(|a, b| distance_m(*a, *b) < 1e-3);
    }
}

/// The pieces of one side, joined end to end. A piece that runs beside another, as in a double line, is left out.
pub fn joined(mut pieces: Vec<&[Vec3]>) -> Option<Vec<Vec3>> {
    sort_by_number(&mut pieces, |piece| length_m(piece));
    let mut line = pieces.pop()?.to_vec();
    for _ in 0..2 {
        extend(&mut line, &mut pieces, |[a, b], [c, d]| {
            let onward = direction(a, b);
            distance_m(b, c) <= MAX_GAP_M && onward.dot(&direction(c, d)) > 0.0 && onward.dot(&(c - b).xy()) > -1.0
        });
        line.reverse();
    }
    Some(line)
}

/// The pieces around a junction as one closed line, which crosses the mouth of each road.
pub fn ring(mut pieces: Vec<&[Vec3]>) -> Vec<Vec3> {
    let Some(mut line) = pieces.pop().map(<[Vec3]>::to_vec) else { return Vec::new() };
    extend(&mut line, &mut pieces, |_, _| true);
    line
}

/// Makes two sides run the same way, and start and end abreast.
pub fn align([left, right]: &mut [Vec<Vec3>; 2]) {
    let ([a, b], [c, d]) = (ends(left), ends(right));
    let gain_m = distance_m(a, c) + distance_m(b, d) - distance_m(a, d) - distance_m(b, c);
    // The ends of a closed track do not tell.
    let is_closed = distance_m(a, b) < MAX_GAP_M && length_m(left) > 4.0 * MAX_GAP_M;
    if if is_closed { direction(a, left[1]).dot(&direction(c, right[1])) < 0.0 } else { gain_m > 0.0 } {
        right.reverse();
    }
    for _ in 0..2 {
        level_ends(left, right);
        level_ends(right, left);
        left.reverse();
        right.reverse();
    }
}

/// Where `long` goes on past the end of `short`, `short` follows it over a gap; beyond that `long` is another lane's.
fn level_ends(short: &mut Vec<Vec3>, long: &mut Vec<Vec3>) {
    let [_, end] = ends(short);
    let segment = |at: usize| [long[at - 1], long[at]];
    let Some(at) = (1..long.len()).rev().find(|&at| share_along(segment(at), end) > 0.0) else { return };
    let abreast = nearest_on(segment(at), end);
    let overhang_m = distance_m(abreast, long[at]) + length_m(&long[at..]);
    if overhang_m > MAX_GAP_M {
        long.truncate(at);
        long.push(abreast);
    } else if overhang_m > 0.5 {
        short.extend(long[at..].iter().map(|point| point + (end - abreast)));
    }
}

/// The strip between two aligned sides, taking the shorter rung at each step.
pub fn strip([left, right]: &[Vec<Vec3>; 2]) -> Vec<[Vec3; 3]> {
    let (mut left, mut right, mut triangles) = (&left[..], &right[..], Vec::new());
    loop {
        let (a, b) = (left[0], right[0]);
        let side = match (left.get(1), right.get(1)) {
            (None, None) => return triangles,
            (Some(&on_left), Some(&on_right)) if distance_m(on_left, b) > distance_m(a, on_right) => &mut right,
            (None, _) => &mut right,
            _ => &mut left,
        };
        *side = &side[1..];
        let is_near = |other: Vec3| distance_m(other, side[0]) <= WIDEST_LANE_M;
        triangles.extend((is_near(a) && is_near(b)).then_some([a, b, side[0]]));
    }
}
