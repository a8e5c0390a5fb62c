//! The tracer by itself, with no sensor around it.

use osiray_simd::{Level, dispatch};

use super::{Fan, HitTile, Surface, Tracer, View};
use crate::Scene;
use crate::Tiling;
use osiray_simd::lanes::LANES;

/// The first surface that a beam meets.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hit {
    pub range_m: f32,
    pub cos_incidence: f32,
    /// An index into the scene's bodies.
    pub body: usize,
}

/// Traces the beams of one pattern, or each sub-ray of each, on the calling thread.
pub struct Caster<'a> {
    level: Level,
    tiling: &'a Tiling,
    fan: Option<&'a Fan>,
    tracer: Tracer,
    view: View,
    /// For each tile and sub-ray.
    hits: Vec<HitTile>,
    /// For each block: the body of each of its placements.
    bodies: Vec<Vec<usize>>,
}

impl<'a> Caster<'a> {
    pub fn new(level: Level, tiling: &'a Tiling, fan: Option<&'a Fan>) -> Self {
        let (tracer, view, hits) = Default::default();
        Self { level, tiling, fan, tracer, view, hits, bodies: vec![Vec::new(); tiling.blocks.len()] }
    }

    pub fn cast(&mut self, scene: &Scene, max_range_m: f64) {
        let Self { level, tiling, fan, tracer, view, hits, bodies } = self;
        view.update(scene, tiling.duration_s(), max_range_m);
        hits.clear();
        for (block, bodies) in tiling.blocks.iter().zip(bodies) {
            let directions = &tiling.directions[block.tiles.clone()];
            dispatch!(*level, simd => {
                tracer.enter(simd, scene, view, tiling, block, fan.map_or(0.0, Fan::radius_rad));
                match fan {
                    Some(fan) => tracer.cast_wide(simd, scene, tiling, block, directions, fan),
                    None => tracer.cast(simd, scene, tiling, block, directions),
                }
            });
            hits.extend_from_slice(&tracer.hits);
            bodies.clear();
            bodies.extend(tracer.placements.iter().map(|placement| placement.body));
        }
    }

    /// Of the latest cast, in order of beam and sub-ray.
    pub fn hits(&self) -> impl Iterator<Item = Option<Hit>> {
        let (tiling, sub_rays) = (self.tiling, self.fan.map_or(1, |fan| fan.mixes.len()));
        tiling.slots.iter().flat_map(move |&slot| {
            let (tile, lane) = (slot as usize / LANES, slot as usize % LANES);
            let bodies = &self.bodies[tiling.blocks.partition_point(|block| block.tiles.end <= tile)];
            self.hits[tile * sub_rays..][..sub_rays].iter().map(move |hits| {
                let surface = Surface(hits.surface.0[lane]);
                (surface != Surface::NONE).then(|| Hit {
                    range_m: hits.range_m.0[lane],
                    cos_incidence: hits.cos_incidence.0[lane],
                    body: bodies[surface.placement()],
                })
            })
        })
    }
}

/// The hits of one cast with the instruction set `level`.
pub fn first_hits(
    level: Level,
    tiling: &Tiling,
    fan: Option<&Fan>,
    scene: &Scene,
    max_range_m: f64,
) -> Vec<Option<Hit>> {
    let mut caster = Caster::new(level, tiling, fan);
    caster.cast(scene, max_range_m);
    caster.hits().collect()
}
