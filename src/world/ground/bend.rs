//! Open terrain, made anew to pass through the undersides of boxes.

use std::sync::Arc;

use super::{Stance, has_terrain, height_on};
use crate::world::chunks::Chunks;
use crate::world::polyline::distance_m;
use crate::world::road::{Cover, Face, Net, Road, column};
use crate::world::shapes::MeshCache;
use crate::world::{Body, Bounds, Material, NO_OBJECT, Pose, Vec3};

/// A region is widened to this grid, so that the same terrain serves a moving sensor for a while.
const REGION_STEP_M: f64 = 64.0;

/// All that bent terrain depends on, but for the road.
#[derive(Debug, PartialEq)]
pub struct Bend {
    stances: Vec<Stance>,
    /// The plane that the terrain follows near the host, and how far the sensor sees from there.
    apron: Option<(Pose, f64)>,
    region: Bounds,
}

impl Bend {
    pub fn new(stances: Vec<Stance>, apron: Option<(Pose, f64)>, region: &Bounds) -> Self {
        let on_grid =
            |corner: Vec3, round: fn(f64) -> f64| (corner.xy() / REGION_STEP_M).map(round).push(0.0) * REGION_STEP_M;
        let widened = Bounds { min: on_grid(region.min, f64::floor), max: on_grid(region.max, f64::ceil) };
        Self { stances, apron, region: if apron.is_some() { *region } else { column(&widened, 0.0) } }
    }
}

/// A cache: what it gives never depends on what it holds.
#[derive(Debug, Default)]
pub struct BentTerrain {
    source: Option<(Arc<Road>, Bend)>,
    bodies: Vec<Body>,
    meshes: MeshCache,
}

impl BentTerrain {
    pub fn bodies(&mut self, road: &Arc<Road>, bend: Bend) -> &[Body] {
        if !self.source.as_ref().is_some_and(|source| Arc::ptr_eq(&source.0, road) && source.1 == bend) {
            self.bodies = terrain(road, &bend).into_bodies(NO_OBJECT, &mut self.meshes).collect();
            self.source = Some((road.clone(), bend));
            self.meshes.prune();
        }
        &self.bodies
    }
}

fn terrain(road: &Road, Bend { stances, apron, region }: &Bend) -> Chunks {
    /// Guessed points this close to a vehicle are dropped, so that the ground comes to it gently.
    const RUN_UP_M: f64 = 20.0;
    let mut open = Vec::new();
    road.surface.visit(region, |face| open.extend((face.cover == Cover::Open).then_some(face.corners)));
    let mut net = Net::default();
    road.rim().visit(&Bounds::of(open.iter().flatten().copied()), |edge| _ = net.add_line(edge));
    stances.iter().for_each(|stance| _ = net.add_line(&stance.outline_m()));

    let is_clear = |point: Vec3| stances.iter().all(|stance| distance_m(stance.foot_m(), point) > RUN_UP_M);
    let ring = |plane: &Pose, half_m: f64, net: &mut Net| {
        let step = |at: i32| Vec3::new(f64::from(at / 3 - 1), f64::from(at % 3 - 1), 0.0) * half_m;
        for point in (0..9).map(|at| plane.translation.vector + step(at)).filter(|&point| is_clear(point)) {
            net.add_point(point.xy().push(height_on(plane, point)));
        }
    };
    let mut taken = (Vec3::zeros(), 0.0);
    if let Some((plane, reach_m)) = *apron {
        let (centre, widest_m) = (plane.translation.vector, reach_m + 2.0 * RUN_UP_M);
        let half_m = road.rim().nearest_to(centre).map_or(widest_m, |rim| widest_m.min(distance_m(rim, centre) / 3.0));
        taken = (centre, 1.5 * half_m);
        ring(&plane, half_m, &mut net);
        if !has_terrain(road, region) {
            ring(&plane, widest_m, &mut net);
        }
    }
    // The points beyond the region stay, since they carry the terrain to its edge.
    let is_beyond = |point: Vec3| {
        !region.overlaps(&Bounds::of([point])) && apron.is_none_or(|(_, reach_m)| taken.1 < 1.5 * reach_m)
    };
    for point in open.into_iter().flatten() {
        if is_beyond(point) || is_clear(point) && distance_m(taken.0, point) > taken.1 {
            net.add_point(point);
        }
    }

    let material = if road.surface.is_empty() { Material::Asphalt } else { Material::Terrain };
    let mut chunks = Chunks::default();
    let faces = net.triangles().into_iter().filter_map(|at| Face::new(at.map(|index| net.points[index]), Cover::Open));
    for face in faces {
        // Under a bridge there is both a lane and open terrain.
        let found = road.surface.best_at(face.centre(), |_, cover| Some(std::cmp::Reverse(cover)));
        if found.is_none_or(|(_, cover)| cover == Cover::Open) {
            chunks.triangle(face.corners, &material);
        }
    }
    chunks
}
