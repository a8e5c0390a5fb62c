//! One body as the rays of one block meet it.

use fearless_simd::{Simd, f32x16, prelude::*};

use super::cull::{cones_meet_boxes, reciprocal};
use super::placement::Placement;
use super::triangles::{Lines, LocalRays};
use super::{Fan, RayTile};
use crate::Mesh;
use crate::{Block, Cones};
use osiray_simd::lanes::{LaneSet, Lanes, Lanes3, Vectors};

/// The rounding error of a position after a few f32 operations, as a share of the coordinates involved.
const RELATIVE_ROUNDING: f32 = 1.5 * f32::EPSILON;

pub(super) struct Target<'a> {
    /// The placement's place among those of the block.
    pub index: usize,
    pub placement: &'a Placement,
    pub mesh: &'a Mesh,
    pub block: &'a Block,
    pub delays_s: &'a [Lanes],
    pub rays: &'a [RayTile],
    pub fan: &'a Fan,
    /// For each tile of wide beams: the directions to the left and up.
    pub across: &'a [[Lanes3; 2]],
}

/// Sixteen boxes relative to the eye.
pub(super) struct Boxes<S: Simd> {
    /// Grown beyond rounding and the beams' width.
    pub corners_m: [Vectors<S>; 2],
    /// The error of a position within each.
    pub rounding_m: f32x16<S>,
    /// Every ray meets each between these two ranges, if at all.
    pub nearest_m: f32x16<S>,
    pub farthest_m: f32x16<S>,
}

/// The cones of the tiles of one group.
#[derive(Clone, Copy, Default)]
pub(super) struct LocalCones {
    pub axes: Lanes3,
    pub reciprocals: Lanes3,
    pub radii: Lanes,
}

impl Target<'_> {
    /// Boxes of the mesh as the eye sees them.
    #[inline(always)]
    pub fn boxes<S: Simd, const WIDE: bool>(&self, min: Vectors<S>, max: Vectors<S>) -> Boxes<S> {
        let (simd, Placement { scale, eye_m, spread_m, .. }) = (min.x.simd, self.placement);
        let (scale, eye_m) = (Vectors::splat(simd, *scale), Vectors::splat(simd, *eye_m));
        let (min, max) = (min.scaled(scale) - eye_m, max.scaled(scale) - eye_m);
        let (far, gap) = (max.max(-min), min.max(-max).max(Vectors::splat(simd, [0.0; 3])));
        let rounding_m = (far.x + far.y + far.z + eye_m.taxicab_length()) * RELATIVE_ROUNDING;
        let mut margin_m = rounding_m * 4.0;
        let stray_m = margin_m * 2.0 + *spread_m;
        let farthest_m = far.length() + stray_m;
        if WIDE {
            margin_m += farthest_m * self.fan.radius_rad;
        }
        let corners_m = [min.plus_all(-margin_m), max.plus_all(margin_m)];
        Boxes { corners_m, rounding_m, nearest_m: gap.length() - stray_m, farthest_m }
    }

    /// The cones that reach `bounds` before their `limit_m`, and all of them in the local frame.
    #[inline(always)]
    pub fn cones_reaching<S: Simd>(
        &self,
        cones: &Cones,
        bounds: [Vectors<S>; 2],
        limit_m: f32x16<S>,
    ) -> (LaneSet, LocalCones) {
        let (simd, placement) = (limit_m.simd, self.placement);
        let (axes, radii) =
            (cones.axes.load(simd).transformed(&placement.to_local), cones.radii.load(simd) + placement.slack_rad);
        let (reciprocals, width_m) = (reciprocal(axes), radii * limit_m.min(placement.farthest_m) + placement.spread_m);
        let reaching = cones_meet_boxes(reciprocals, width_m, bounds, limit_m).and(LaneSet::first(cones.count));
        (reaching, LocalCones { axes: axes.into(), reciprocals: reciprocals.into(), radii: radii.into() })
    }

    /// Expresses a tile's rays in the frame that the body has when each of them is fired.
    #[inline(always)]
    pub fn localise<S: Simd, const SPREAD: bool>(&self, simd: S, tile: usize, local: &mut LocalRays) {
        let (placement, rays) = (self.placement, &self.rays[tile]);
        let mut direction = rays.direction.load(simd).transformed(&placement.to_local);
        if SPREAD {
            let mut origin_m = match placement.sensor_is_one_point {
                true => Vectors::splat(simd, [0.0; 3]),
                false => rays.origin_m.load(simd).transformed(&placement.to_local),
            };
            if let Some(drift) = &placement.drift {
                let undo_s = -self.delays_s[tile].load(simd);
                origin_m = origin_m + Vectors::splat(simd, drift.velocity_m_s) * undo_s;
                if drift.turn_rad > 0.0 {
                    origin_m = origin_m
                        + (origin_m + Vectors::splat(simd, placement.eye_m)).turn(drift.turn_rate_rad_s, undo_s);
                    direction = direction + direction.turn(drift.turn_rate_rad_s, undo_s);
                }
            }
            local.origin_m = origin_m.into();
            local.axis.moment_m = direction.cross(origin_m).into();
        }
        local.axis.direction = direction.into();
        if !self.mesh.nodes.is_empty() {
            local.reciprocal = reciprocal(direction).into();
        }
    }

    /// The same for the directions across wide beams. How these turn within a block is too little to count.
    #[inline(always)]
    pub fn localise_across<S: Simd>(&self, simd: S, tile: usize, local: &LocalRays, lines: &mut [Lines; 2]) {
        for (lines, direction) in lines.iter_mut().zip(&self.across[tile]) {
            let direction = direction.load(simd).transformed(&self.placement.to_local);
            *lines = Lines { direction: direction.into(), moment_m: direction.cross(local.origin_m.load(simd)).into() };
        }
    }
}
