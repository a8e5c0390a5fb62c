//! Triangles in the world's coordinates, cut into compact meshes that each have an origin of their own.

use std::{collections::BTreeMap, sync::Arc};

use super::{Body, Bounds, Material, MeshBuilder, Part, Sides, Vec3};

const SMALLEST_CELL_M: f64 = 128.0;

/// Only the side of a triangle from which its corners run counter-clockwise stops a beam.
#[derive(Default)]
pub struct Chunks {
    /// By the size of the cell and its place. Origins are whole metres, so a corner on a binary grid is the same
    /// point in every chunk that has it.
    cells: BTreeMap<[i64; 3], (Vec3, MeshBuilder)>,
}

impl Chunks {
    pub fn triangle(&mut self, corners: [Vec3; 3], material: &Material) {
        let bounds = Bounds::of(corners);
        // Large triangles go into larger cells, so that they do not swell the bounds of small ones.
        let mut cell_m = SMALLEST_CELL_M;
        while cell_m < bounds.size().xy().max() / 2.0 {
            cell_m *= 4.0;
        }
        let cell = (bounds.centre() / cell_m).map(f64::round);
        let origin_m = (cell.xy() * cell_m).push(bounds.centre().z.round());
        let key = [cell_m, cell.x, cell.y].map(|number| number as i64);
        let (origin_m, mesh) = self.cells.entry(key).or_insert_with(|| (origin_m, MeshBuilder::default()));
        mesh.triangle(corners.map(|corner| corner - *origin_m), material);
    }

    pub fn quad(&mut self, [a, b, c, d]: [Vec3; 4], material: &Material) {
        self.triangle([a, b, c], material);
        self.triangle([a, c, d], material);
    }

    pub fn into_bodies(self, object_id: u64) -> impl Iterator<Item = Body> {
        self.cells.into_values().map(move |(origin_m, mesh)| Body {
            object_id,
            part: Part::new(Arc::new(mesh.build(Sides::Front)), origin_m.into()),
            track: None,
        })
    }
}
