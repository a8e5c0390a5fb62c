//! Takes a bundle of rays down the BVH of one mesh.
//!
//! They meet the same boxes and the same triangle test as a sensor's packets do. The origin of one of them is the eye.

use fearless_simd::{Simd, f32x16, prelude::*};
use fearless_simd_macros::simd;
use osiray_simd::lanes::{LaneSet, Lanes, Vectors};

use super::RayBundle;
use super::stack::{BoxRays, Stack, StackEntry};
use crate::instance::{Instance, RELATIVE_ERROR};
use crate::slab::{Boxes, reciprocal};
use crate::triangles::{LeafId, LocalRays, RayGroup, Side, Triangles};
use crate::{HitPacket, Mesh};

#[derive(Default)]
pub(super) struct MeshWalk {
    stack: Stack,
    triangles: Triangles,
    local: LocalRays,
}

impl MeshWalk {
    /// Records the hits of some `rays` of a bundle that are nearer than those in `hits`. `of_block` is the mesh's body.
    #[simd]
    pub fn intersect<S: Simd>(
        &mut self,
        simd: S,
        of_block: &Instance,
        mesh: &Mesh,
        bundle: &RayBundle,
        rays: LaneSet,
        hits: &mut HitPacket,
    ) {
        let Some(root) = mesh.root else { return };
        let instance = &self.localise(simd, of_block, bundle, rays);
        // Moments and origins are rounded in proportion to the spread.
        let origin_error_m = 2.0 * RELATIVE_ERROR * instance.spread_m;
        let error_m = instance.boxes::<S, false>(Boxes::splat(simd, root.min, root.max), 0.0).error_m[0];
        self.stack.push_root(root.child, rays, error_m);
        while let Some(StackEntry { child, rays: active, error_m, .. }) = self.stack.pop(simd, &hits.range_m) {
            if !child.is_leaf() {
                let node = &mesh.nodes[child.index()];
                let boxes = instance.boxes::<S, false>(node.boxes(simd), 0.0);
                let grown = boxes.grown.grown(f32x16::splat(simd, 2.0 * origin_error_m));
                let rays = BoxRays { origins_m: &self.local.origin_m, reciprocals: &self.local.reciprocal };
                self.stack.push_children(node, grown, &boxes.error_m.into(), rays, active, &hits.range_m);
                continue;
            }
            let (leaf, mut side) = (LeafId::new(instance, mesh, child), Side::first(mesh.sides));
            loop {
                self.triangles.set_up::<S, true>(simd, leaf.leaf, instance, side, error_m + origin_error_m, None);
                let group = RayGroup { local: &self.local, active, min_range_m: Some(&bundle.min_range_m) };
                self.triangles.intersect::<S, true>(simd, leaf, self.triangles.facing, group, hits);
                // Some rays may start on the other side of a two-sided triangle than the eye.
                if side != Side::TowardsEye || self.triangles.edge_on.is_empty() {
                    break;
                }
                side = Side::AwayFromEye;
            }
        }
    }

    /// Takes the rays into the body's coordinates at their own times. Gives the body as the first of them sees it.
    #[inline(always)]
    fn localise<S: Simd>(&mut self, simd: S, of_block: &Instance, bundle: &RayBundle, rays: LaneSet) -> Instance {
        let mut direction = bundle.directions.load(simd).transformed(&of_block.to_local);
        let mut origin_m = bundle.origins_m.load(simd).transformed(&of_block.to_local);
        of_block.undo_motion(&mut origin_m, &mut direction, bundle.delays_s.load(simd));
        let first_m = Vectors::splat(simd, origin_m.get(rays.lowest()));
        let eye_m = (first_m + Vectors::splat(simd, of_block.eye_m)).get(0);
        origin_m = origin_m - first_m;
        let spreads_m = Lanes::from(origin_m.length());
        self.local.origin_m = origin_m.into();
        self.local.axis.direction = direction.into();
        self.local.axis.moment_m = direction.cross(origin_m).into();
        self.local.reciprocal = reciprocal(direction).into();
        let spread_m = rays.fold(0.0, |most_m: f32, ray| most_m.max(spreads_m.0[ray]));
        Instance { eye_m, spread_m, motion: None, ..*of_block }
    }
}
