//! Hits in, measurements out.

mod cloud;

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;

pub use cloud::Point;
pub(crate) use cloud::{Cloud, PointTile};

use crate::config::RangeConfig;
use crate::lanes::{LaneSet, Vectors};
use crate::scan::{Block, Pattern};
use crate::trace::{Surface, Tracer, View};
use crate::workers::Workers;
use crate::world::{Material, Scene};

pub(crate) struct Lidar {
    pub pattern: Pattern,
    pub cloud: Cloud,
    pub level: Level,
    range: RangeConfig,
    view: View,
    /// One for each thread.
    tracers: Vec<Tracer>,
}

impl Lidar {
    pub fn new(pattern: Pattern, range: RangeConfig) -> Self {
        let cloud = Cloud { tiles: vec![PointTile::default(); pattern.tiling.directions.len()], ..Cloud::default() };
        Self { pattern, cloud, level: Level::new(), range, view: View::default(), tracers: Vec::new() }
    }

    pub fn scan(&mut self, scene: &Scene, workers: &Workers) {
        let Self { pattern, cloud, level, range, view, tracers } = self;
        view.update(scene, pattern.duration_s(), range.max_m);
        cloud.object_ids.clear();
        cloud.object_ids.extend(scene.bodies.iter().map(|body| body.object_id));
        let tiling = &pattern.tiling;
        tracers.resize_with(workers.count().min(tiling.blocks.len()), Tracer::default);

        let mut tiles = cloud.tiles.as_mut_slice();
        let jobs = tiling.blocks.iter().map_while(|block| Some((block, tiles.split_off_mut(..block.tiles.len())?)));
        workers.run(tracers, jobs, |tracer, (block, points)| {
            dispatch!(*level, simd => {
                tracer.enter(simd, scene, view, tiling, block, 0.0);
                tracer.cast(simd, scene, tiling, block, &tiling.directions[block.tiles.clone()]);
                measure(simd, scene, tracer, (pattern, block), range.min_m as f32, points);
            });
        });
    }
}

fn reflectivity(material: &Material) -> f32 {
    match material {
        Material::Asphalt | Material::Glass | Material::Rubber => 0.1,
        Material::SignSheeting | Material::NumberPlate => 1.0,
        _ => 0.4,
    }
}

#[simd]
fn measure<S: Simd>(
    simd: S,
    scene: &Scene,
    tracer: &Tracer,
    (pattern, block): (&Pattern, &Block),
    min_range_m: f32,
    points: &mut [PointTile],
) {
    let delays_s = &pattern.tiling.delays_s[block.tiles.clone()];
    for (((points, hits), rays), delay_s) in points.iter_mut().zip(&tracer.hits).zip(&tracer.rays).zip(delays_s) {
        let (surfaces, direction) = (hits.surface.load(simd), rays.direction.load(simd));
        let mut body = u32x16::splat(simd, Cloud::NO_RETURN);
        let (mut albedo, mut radial_velocity_m_s) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
        let mut pending = LaneSet::of(surfaces.simd_ne(Surface::NONE.0));
        while let Some(lane) = pending.next() {
            let surface = Surface(hits.surface.0[lane]);
            let (same, placement) = (surfaces.simd_eq(surface.0), &tracer.placements[surface.placement()]);
            pending = pending.without(LaneSet::of(same));
            let material = &scene.bodies[placement.body].part.mesh.materials[surface.material()];
            let closing = Vectors::splat(simd, placement.closing_m_s)
                + Vectors::splat(simd, placement.closing_change_m_s2) * delay_s.load(simd);
            body = same.select(u32x16::splat(simd, placement.body as u32), body);
            albedo = same.select(f32x16::splat(simd, reflectivity(material)), albedo);
            radial_velocity_m_s = same.select(closing.dot(direction), radial_velocity_m_s);
        }
        let too_near = hits.range_m.load(simd).simd_lt(min_range_m);
        *points = PointTile {
            range_m: hits.range_m,
            intensity_percent: (albedo * hits.cos_incidence.load(simd) * 100.0).min(100.0).into(),
            radial_velocity_m_s: radial_velocity_m_s.into(),
            body: too_near.select(u32x16::splat(simd, Cloud::NO_RETURN), body).into(),
        };
    }
}
