//! The bounds of an asset without what stands out from it: a vehicle's mirrors, and a person's arms.

use super::kind::Kind;
use super::model::{Model, edge_in_slab};
use crate::{Bounds, Vec3};

/// All that is below this share of the height belongs to the trunk: wheels, bumpers and legs.
const LOW_SHARE: f64 = 0.35;
/// How far a mirror stands out, as shares of the width. Less is the curve of a flank, and more is no mirror.
const MIRROR_REACH: [f64; 2] = [0.015, 0.25];
const SLICES: usize = 64;
/// Half the depth of a person's chest and half the width of the shoulders, as shares of the height.
const HALF_CHEST: [f64; 2] = [0.09, 0.13];

/// `model` has x forward and z up, and lies in `whole`.
pub fn trunk(model: &Model, whole: &Bounds, kind: Kind) -> Bounds {
    let height = whole.size().z;
    let Some(low) = model.slab(2, [whole.min.z, whole.min.z + LOW_SHARE * height]) else { return *whole };
    if kind == Kind::Person {
        let chest = Bounds::about(low.centre(), Vec3::new(HALF_CHEST[0], HALF_CHEST[1], 1.0) * height).joined(&low);
        return Bounds { min: chest.min.sup(&whole.min), max: chest.max.inf(&whole.max) };
    }
    let mut body = model.bounds_of(|face| !face.role.is_mirror).unwrap_or(*whole);
    if kind == Kind::Coach {
        // Most meshes do not name their mirrors. Those of a bus hang ahead of it.
        let [right, left] = broad_reach(model, whole, 1, 0, SLICES / 8);
        let [_, ahead] = broad_reach(model, whole, 0, 1, SLICES / 4);
        (body.min.y, body.max.y, body.max.x) = (body.min.y.max(right), body.max.y.min(left), body.max.x.min(ahead));
    }
    let body = body.joined(&low);
    let [least, most] = MIRROR_REACH.map(|share| share * body.size().y);
    let edge = |whole: f64, body: f64| if (least..=most).contains(&(whole - body).abs()) { body } else { whole };
    Bounds { min: whole.min.zip_map(&body.min, edge), max: whole.max.zip_map(&body.max, edge) }
}

/// The least and the most that the model reaches on `axis` over `run` slices in a row, which are cut across `along`.
fn broad_reach(model: &Model, whole: &Bounds, axis: usize, along: usize, run: usize) -> [f64; 2] {
    let (start, step) = (whole.min[along], whole.size()[along] / SLICES as f64);
    let slice_at = |point: &Vec3| (((point[along] - start) / step) as usize).min(SLICES - 1);
    let mut slices = [Bounds::EMPTY; SLICES];
    for edge in model.edges() {
        let [from, to] = edge.each_ref().map(slice_at);
        for (index, slice) in slices.iter_mut().enumerate().take(from.max(to) + 1).skip(from.min(to)) {
            let limits = [index, index + 1].map(|index| start + index as f64 * step);
            *slice = slice.joined(&Bounds::of(edge_in_slab(edge, along, limits).into_iter().flatten()));
        }
    }
    let runs = || slices.windows(run).map(|run| run.iter());
    [
        runs().map(|run| run.map(|slice| slice.min[axis]).fold(f64::MIN, f64::max)).fold(f64::MAX, f64::min),
        runs().map(|run| run.map(|slice| slice.max[axis]).fold(f64::MAX, f64::min)).fold(f64::MIN, f64::max),
    ]
}
