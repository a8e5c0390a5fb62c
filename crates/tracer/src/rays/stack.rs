//! The nodes and leaves that a bundle of rays has still to enter.

use fearless_simd::{Simd, f32x16, prelude::*, u32x16};
use osiray_simd::lanes::{LANES, LaneSet, Lanes, Lanes3, Pick};

use crate::mesh::{Child, Node};
use crate::slab::Boxes;

#[derive(Clone, Copy, Default)]
pub(super) struct StackEntry {
    pub child: Child,
    pub rays: LaneSet,
    /// None of those rays enters it before this.
    pub nearest_m: f32,
    /// The error bound of a position within it.
    pub error_m: f32,
}

/// Rays as the slab test takes them.
#[derive(Clone, Copy)]
pub(super) struct BoxRays<'a> {
    pub origins_m: &'a Lanes3,
    pub reciprocals: &'a Lanes3,
}

#[derive(Default)]
pub(super) struct Stack(Vec<StackEntry>);

impl Stack {
    #[inline(always)]
    pub fn push_root(&mut self, child: Child, rays: LaneSet, error_m: f32) {
        self.0.push(StackEntry { child, rays, nearest_m: 0.0, error_m });
    }

    /// The next entry that some of its rays still reach, with those alone.
    #[inline(always)]
    pub fn pop<S: Simd>(&mut self, simd: S, limits_m: &Lanes) -> Option<StackEntry> {
        loop {
            let entry = self.0.pop()?;
            let rays = entry.rays.and(LaneSet::of(limits_m.load(simd).simd_ge(entry.nearest_m)));
            if !rays.is_empty() {
                return Some(StackEntry { rays, ..entry });
            }
        }
    }

    /// Tests each `active` ray against the 16 `boxes` of a node, and pushes those that are met with the nearest on top.
    #[inline(always)]
    pub fn push_children<S: Simd>(
        &mut self,
        node: &Node,
        boxes: Boxes<S>,
        errors_m: &Lanes,
        rays: BoxRays,
        active: LaneSet,
        limits_m: &Lanes,
    ) {
        let simd = boxes.min.x.simd;
        let (none, never_m) = (u32x16::splat(simd, 0), f32x16::splat(simd, f32::MAX));
        let (mut rays_of, mut nearest_m) = (none, never_m);
        for ray in active {
            let from_origin = boxes.relative_to(ray.vector(simd, rays.origins_m));
            let [entry_m, exit_m] = from_origin.span(ray.vector(simd, rays.reciprocals), ray.scalar(simd, limits_m));
            let is_met = entry_m.simd_le(exit_m);
            rays_of |= is_met.select(u32x16::splat(simd, 1 << (ray % LANES)), none);
            nearest_m = nearest_m.min(is_met.select(entry_m, never_m));
        }
        let (met, below) = (LaneSet::of(rays_of.simd_ne(none)).and(node.used), self.0.len());
        let (rays_of, nearest_m) = (Lanes::from(rays_of), Lanes::from(nearest_m));
        for lane in met {
            let (child, rays) = (node.children.0[lane], LaneSet(rays_of.0[lane] as u16));
            let entry = StackEntry { child, rays, nearest_m: nearest_m.0[lane], error_m: errors_m.0[lane] };
            // An insertion sort, since few are met.
            let mut place = self.0.len();
            self.0.push(entry);
            while place > below && self.0[place - 1].nearest_m < entry.nearest_m {
                self.0.swap(place - 1, place);
                place -= 1;
            }
        }
    }
}
