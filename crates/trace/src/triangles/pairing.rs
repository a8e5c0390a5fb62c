//! The two ways to fill 16 lanes with pairs of ray and triangle, and how each records its hits.

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*, u32x16};

use crate::Leaf;
use crate::{HitTile, Surface};
use osiray_simd::lanes::{AllLanes, LaneSet, Pick, apart};

/// Which pairs hit before their ray's nearest hit so far, at what range, and the cosine of the incidence.
pub type Found<S> = (mask32x16<S>, f32x16<S>, f32x16<S>);

pub trait Pairing: Copy {
    fn triangle(self) -> impl Pick;

    fn ray(self) -> impl Pick;

    fn record<S: Simd>(self, found: Found<S>, leaf: &Leaf, placement: usize, hits: &mut HitTile);
}

/// One triangle of a leaf, and all rays of a tile.
#[derive(Clone, Copy)]
pub struct OneTriangle(pub usize);

impl Pairing for OneTriangle {
    #[inline(always)]
    fn triangle(self) -> impl Pick {
        self.0
    }

    #[inline(always)]
    fn ray(self) -> impl Pick {
        AllLanes
    }

    #[inline(always)]
    fn record<S: Simd>(
        self,
        (hit, range_m, cos_incidence): Found<S>,
        leaf: &Leaf,
        placement: usize,
        hits: &mut HitTile,
    ) {
        let (simd, old, surface) = (range_m.simd, apart(hits), Surface::new(placement, leaf.materials[self.0]));
        *hits = HitTile {
            range_m: hit.select(range_m, old.range_m.load(simd)).into(),
            cos_incidence: hit.select(cos_incidence, old.cos_incidence.load(simd)).into(),
            surface: hit.select(u32x16::splat(simd, surface.0), old.surface.load(simd)).into(),
        };
    }
}

/// One ray of a tile, and some triangles of a leaf.
#[derive(Clone, Copy)]
pub struct OneRay(pub usize, pub LaneSet);

impl Pairing for OneRay {
    #[inline(always)]
    fn triangle(self) -> impl Pick {
        AllLanes
    }

    #[inline(always)]
    fn ray(self) -> impl Pick {
        self.0
    }

    #[inline(always)]
    fn record<S: Simd>(
        self,
        (hit, range_m, cos_incidence): Found<S>,
        leaf: &Leaf,
        placement: usize,
        hits: &mut HitTile,
    ) {
        let Self(ray, triangles) = self;
        for triangle in LaneSet::of(hit).and(triangles) {
            if range_m[triangle] < hits.range_m.0[ray] {
                hits.range_m.0[ray] = range_m[triangle];
                hits.cos_incidence.0[ray] = cos_incidence[triangle];
                hits.surface.0[ray] = Surface::new(placement, leaf.materials[triangle]).0;
            }
        }
    }
}
