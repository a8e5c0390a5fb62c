//! Beams and a scene in, first hits out.
//!
//! The tracer goes through the objects, not the rays. For one block of beams it finds the bodies in view and sorts
//! them from near to far. Each body then picks the tiles whose cones reach it and that nothing nearer has filled, and
//! takes those tiles down its own tree together. Nothing is rebuilt when a body moves.

mod backdrop;
mod beam;
mod caster;
mod cull;
mod geometry;
mod mesh;
mod motion;
mod placement;
mod scene;
mod target;
mod tiling;
pub mod tree;
mod triangles;
mod walk;
pub mod wide;
mod widening;

use fearless_simd::{Simd, f32x16, prelude::*};
use fearless_simd_macros::simd;

pub use caster::{Caster, Hit, first_hits};
pub use cull::View;
use placement::Viewpoint;
pub use placement::{Closing, Placement};

pub use beam::*;
pub use geometry::*;
pub use mesh::*;
pub use motion::*;
pub use osiray_base::material::*;
use osiray_simd::lanes::{LANES, Lanes, Lanes3, Vectors};
pub use scene::*;
pub use tiling::*;

/// What a ray met: one of the block's [`Placement`]s, and one of the materials of its mesh.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Surface(pub u32);

impl Surface {
    pub const NONE: Self = Self(u32::MAX);

    fn new(placement: usize, material: u16) -> Self {
        Self((placement * Mesh::MAX_MATERIALS) as u32 + u32::from(material))
    }

    pub fn placement(self) -> usize {
        self.0 as usize / Mesh::MAX_MATERIALS
    }

    pub fn material(self) -> usize {
        self.0 as usize % Mesh::MAX_MATERIALS
    }
}

/// The first hits of one tile.
#[derive(Debug, Clone, Copy, Default)]
pub struct HitTile {
    /// The maximum range where nothing was hit.
    pub range_m: Lanes,
    /// Meaningless where nothing was hit.
    pub cos_incidence: Lanes,
    /// [`Surface`]s.
    pub surface: Lanes<u32>,
}

/// The rays of one tile, in the frame that the sensor has in the middle of the block.
#[derive(Debug, Clone, Copy, Default)]
struct RayTile {
    pub direction: Lanes3,
    /// Not filled in when all rays of the block start at the frame's origin.
    pub origin_m: Lanes3,
}

/// The sub-rays of a wide beam.
#[derive(Debug, Clone, Default)]
pub struct Fan {
    /// Each as a unit vector along the beam, to its left and up.
    mixes: Vec<[f32; 3]>,
    /// Each to the left and up, on the plane at distance 1.
    offsets: Vec<[f32; 2]>,
    /// The tangent of the largest angle between a sub-ray and the beam's axis.
    radius_rad: f32,
}

impl Fan {
    /// Each of two or more offsets is to the left and up, on the plane at distance 1.
    pub fn new(offsets: impl Iterator<Item = [f32; 2]> + Clone) -> Self {
        let mixes =
            offsets.clone().map(|[left, up]| nalgebra::Vector3::new(1.0, left, up).normalize().into()).collect();
        Self {
            mixes,
            offsets: offsets.clone().collect(),
            radius_rad: offsets.map(|[left, up]| libm::hypotf(left, up)).fold(0.0, f32::max),
        }
    }

    /// Each sub-ray as a unit vector along its beam, to the left and up.
    pub fn directions(&self) -> &[[f32; 3]] {
        &self.mixes
    }

    pub fn radius_rad(&self) -> f32 {
        self.radius_rad
    }
}

/// One thread's working memory.
#[derive(Default)]
pub struct Tracer {
    viewpoint: Viewpoint,
    pub placements: Vec<Placement>,
    rays: Vec<RayTile>,
    /// For each tile and, within it, each sub-ray.
    pub hits: Vec<HitTile>,
    /// These two are for each tile of wide beams.
    across: Vec<[Lanes3; 2]>,
    limits_m: Vec<Lanes>,
    /// For each group: the farthest hit of each of its tiles.
    farthest_m: [Lanes; LANES],
    /// As `hits`, before a backdrop was drawn.
    unhidden: Vec<HitTile>,
    walker: walk::Walker,
}

impl Tracer {
    /// Finds the bodies that `block` may see. `slack_rad` bounds how far a cast will stray from the beams' directions.
    #[inline(always)]
    pub fn enter<S: Simd>(
        &mut self,
        simd: S,
        scene: &Scene,
        view: &View,
        tiling: &Tiling,
        block: &Block,
        slack_rad: f32,
    ) {
        self.viewpoint = Viewpoint::new(scene, block, tiling.largest_origin_m, slack_rad, view.max_range_m);
        self.placements.clear();
        view.place_candidates(simd, scene, block, &self.viewpoint, &mut self.placements);
        let order = |it: &Placement| (scene.is_backdrop(it.body), it.remoteness_m.to_bits(), it.body);
        self.placements.sort_unstable_by_key(order);
    }

    /// Traces one ray for each beam of the entered block, along `directions` in the sensor's frame.
    #[inline(always)]
    pub fn cast<S: Simd>(&mut self, simd: S, scene: &Scene, tiling: &Tiling, block: &Block, directions: &[Lanes3]) {
        self.draw_all::<S, false>(simd, scene, (tiling, block), directions, &Fan::default());
    }

    /// Traces every sub-ray of `fan` about each of `directions`, for little more than the cost of one.
    #[inline(always)]
    pub fn cast_wide<S: Simd>(
        &mut self,
        simd: S,
        scene: &Scene,
        tiling: &Tiling,
        block: &Block,
        directions: &[Lanes3],
        fan: &Fan,
    ) {
        self.draw_all::<S, true>(simd, scene, (tiling, block), directions, fan);
    }

    #[inline(always)]
    fn draw_all<S: Simd, const WIDE: bool>(
        &mut self,
        simd: S,
        scene: &Scene,
        (tiling, block): (&Tiling, &Block),
        directions: &[Lanes3],
        fan: &Fan,
    ) {
        aim(simd, self, (tiling, block), directions, fan.mixes.len().max(1));
        let first_backdrop = self.placements.partition_point(|placement| !scene.is_backdrop(placement.body));
        let Self { rays, across, hits, limits_m, farthest_m, .. } = self;
        let (delays_s, mut depths) =
            (&tiling.delays_s[block.tiles.clone()], walk::Depths { hits, limits_m, farthest_m });
        for (index, placement) in self.placements.iter().enumerate() {
            if index == first_backdrop {
                self.unhidden.clear();
                self.unhidden.extend_from_slice(depths.hits);
            }
            let mesh = &scene.bodies[placement.body].part.mesh;
            let target = target::Target { index, placement, mesh, block, delays_s, rays, fan, across };
            self.walker.draw::<S, WIDE>(simd, &target, &mut depths);
        }
        if first_backdrop < self.placements.len() {
            self.uncover_objects(simd, scene, fan.mixes.len().max(1));
        }
    }

    /// Puts the hits on the scene's shadow bodies before any minimum range, where they block and give no point.
    #[inline(always)]
    pub fn silence_shadow_bodies(&mut self, scene: &Scene) {
        const FAR_BEHIND_M: f32 = -1e4;
        for index in (0..self.placements.len()).filter(|&index| self.placements[index].body < scene.shadow_bodies) {
            for hits in &mut self.hits {
                for lane in 0..LANES {
                    let is_hit = Surface(hits.surface.0[lane]).placement() == index;
                    hits.range_m.0[lane] = if is_hit { FAR_BEHIND_M } else { hits.range_m.0[lane] };
                    hits.cos_incidence.0[lane] = if is_hit { 1.0 } else { hits.cos_incidence.0[lane] };
                }
            }
        }
    }

    /// The origins and directions, in the block's frame, of the rays that a tile fires along `direction`.
    #[inline(always)]
    pub fn ray<S: Simd>(&self, simd: S, tiling: &Tiling, tile: usize, direction: &Lanes3) -> [Vectors<S>; 2] {
        let (drift, delay_s) = (&self.viewpoint.drift, tiling.delays_s[tile].load(simd));
        let mut direction = direction.load(simd);
        let mut origin_m = Vectors::splat(simd, drift.velocity_m_s) * delay_s;
        if drift.turn_rad > 0.0 {
            direction = direction + direction.turn(drift.turn_rate_rad_s, delay_s);
        }
        if let Some(offset_m) = tiling.origins_m.get(tile) {
            let offset_m = offset_m.load(simd);
            origin_m = origin_m + offset_m + offset_m.turn(drift.turn_rate_rad_s, delay_s);
        }
        [origin_m, direction]
    }

    /// The rotation and then the shift from the block's frame to the sensor's at `time_s`.
    pub fn to_sensor_at(&self, scene: &Scene, time_s: f64) -> ([[f32; 3]; 3], [f32; 3]) {
        let sensor = scene.sensor_at(time_s);
        let from_world = sensor.pose.rotation.to_rotation_matrix().into_inner().transpose();
        let shift_m = from_world * (self.viewpoint.position_m - sensor.position_m());
        (placement::rows(&(from_world * self.viewpoint.to_world)), shift_m.cast().into())
    }

    pub fn closing_on_still_air(&self) -> &Closing {
        &self.viewpoint.closing_on_still_air
    }
}

/// Moves each ray to where the sensor is at its firing time, and clears the hits.
#[simd]
fn aim<S: Simd>(
    simd: S,
    tracer: &mut Tracer,
    (tiling, block): (&Tiling, &Block),
    directions: &[Lanes3],
    sub_rays: usize,
) {
    let max_range_m = Lanes::from(f32x16::splat(simd, tracer.viewpoint.max_range_m));
    tracer.farthest_m = [max_range_m; LANES];
    tracer.hits.resize(directions.len() * sub_rays, HitTile::default());
    for hits in &mut tracer.hits {
        (hits.range_m, hits.surface) = (max_range_m, Lanes([Surface::NONE.0; LANES]));
    }
    tracer.across.clear();
    tracer.limits_m.clear();
    if sub_rays > 1 {
        tracer.limits_m.resize(directions.len(), max_range_m);
        for direction in directions {
            let [left, up] = direction.load(simd).across();
            tracer.across.push([left.into(), up.into()]);
        }
    }
    tracer.rays.resize_with(directions.len().max(tracer.rays.len()), RayTile::default);

    for (index, (direction, tile)) in directions.iter().zip(block.tiles.clone()).enumerate() {
        if tracer.viewpoint.is_one_point() {
            tracer.rays[index].direction = *direction;
        } else {
            let [origin_m, direction] = tracer.ray(simd, tiling, tile, direction);
            tracer.rays[index] = RayTile { direction: direction.into(), origin_m: origin_m.into() };
        }
    }
}
