//! The two ways to fill 16 lanes with pairs of ray and triangle, and how each records its hits.

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*, u32x16};
use osiray_simd::lanes::{AllLanes, LANES, LaneSet, Pick, opaque};

use crate::instance::Instance;
use crate::mesh::{Child, Leaf};
use crate::{Hit, HitPacket, Mesh, SurfaceId};

/// A leaf, with what names its triangles in a hit.
#[derive(Clone, Copy)]
pub struct LeafId<'a> {
    pub leaf: &'a Leaf,
    first_surface: u32,
    first_triangle: u32,
}

impl<'a> LeafId<'a> {
    #[inline(always)]
    pub fn new(instance: &Instance, mesh: &'a Mesh, child: Child) -> Self {
        Self {
            leaf: &mesh.leaves[child.index()],
            first_surface: SurfaceId::new(instance.body, 0).0,
            first_triangle: (child.index() * LANES) as u32,
        }
    }

    #[inline(always)]
    fn surface(self, lane: usize) -> SurfaceId {
        SurfaceId(self.first_surface + u32::from(self.leaf.materials[lane]))
    }

    #[inline(always)]
    fn triangle(self, lane: usize) -> u32 {
        self.first_triangle + lane as u32
    }
}

/// The results of 16 tests.
pub struct Intersections<S: Simd> {
    /// The pairs that meet before their ray's nearest hit so far.
    pub is_hit: mask32x16<S>,
    pub range_m: f32x16<S>,
    pub cos_incidence: f32x16<S>,
}

pub trait Pairing: Copy {
    fn triangle(self) -> impl Pick;

    fn ray(self) -> impl Pick;

    fn record<S: Simd>(self, found: Intersections<S>, leaf: LeafId, hits: &mut HitPacket);
}

/// One triangle of a leaf, and all rays of a packet.
#[derive(Clone, Copy)]
pub struct OneTriangle {
    pub triangle: usize,
}

impl Pairing for OneTriangle {
    #[inline(always)]
    fn triangle(self) -> impl Pick {
        self.triangle
    }

    #[inline(always)]
    fn ray(self) -> impl Pick {
        AllLanes
    }

    #[inline(always)]
    fn record<S: Simd>(self, found: Intersections<S>, leaf: LeafId, hits: &mut HitPacket) {
        let Intersections { is_hit, range_m, cos_incidence } = found;
        let (simd, old) = (range_m.simd, opaque(hits));
        let surface = u32x16::splat(simd, leaf.surface(self.triangle).0);
        let triangle = u32x16::splat(simd, leaf.triangle(self.triangle));
        *hits = HitPacket {
            range_m: is_hit.select(range_m, old.range_m.load(simd)).into(),
            cos_incidence: is_hit.select(cos_incidence, old.cos_incidence.load(simd)).into(),
            surface: is_hit.select(surface, old.surface.load(simd)).into(),
            triangle: is_hit.select(triangle, old.triangle.load(simd)).into(),
        };
    }
}

/// One ray of a packet, and some triangles of a leaf.
#[derive(Clone, Copy)]
pub struct OneRay {
    pub ray: usize,
    pub triangles: LaneSet,
}

impl Pairing for OneRay {
    #[inline(always)]
    fn triangle(self) -> impl Pick {
        AllLanes
    }

    #[inline(always)]
    fn ray(self) -> impl Pick {
        self.ray
    }

    #[inline(always)]
    fn record<S: Simd>(self, found: Intersections<S>, leaf: LeafId, hits: &mut HitPacket) {
        for lane in LaneSet::of(found.is_hit).and(self.triangles) {
            let (range_m, cos_incidence) = (found.range_m[lane], found.cos_incidence[lane]);
            if range_m < hits.range_m.0[self.ray] {
                let (surface, triangle) = (leaf.surface(lane), leaf.triangle(lane));
                hits.set(self.ray, Hit { range_m, cos_incidence, surface, triangle });
            }
        }
    }
}
