//! Triangles in the world's coordinates, cut into compact meshes that each have an origin of their own.

use std::{collections::BTreeMap, sync::Arc};

use super::shapes::MeshCache;
use super::{Body, Bounds, Material, Mesh, MeshBuilder, Part, Sides, Triangle, Vec3};

const SMALLEST_CELL_M: f64 = 128.0;

/// Only the side of a triangle from which its corners run counter-clockwise stops a beam.
#[derive(Default)]
pub struct Chunks {
    /// By the size of the cell and its place.
    cells: BTreeMap<[i64; 3], MeshBuilder>,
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
        let key = [cell_m, cell.x, cell.y].map(|number| number as i64);
        self.cells.entry(key).or_default().triangle(corners, material);
    }

    pub fn quad(&mut self, [a, b, c, d]: [Vec3; 4], material: &Material) {
        self.triangle([a, b, c], material);
        self.triangle([a, c, d], material);
    }

    /// A chunk whose triangles are in `cache`, in whatever order they came, is not built again.
    pub fn into_bodies(self, object_id: u64, cache: &mut MeshCache) -> impl Iterator<Item = Body> {
        self.cells.into_iter().map(move |([cell_m, x, y], mut cell)| {
            cell.triangles.sort_by_key(|triangle| {
                triangle.corners.map(|corner| [corner.x, corner.y, corner.z].map(f64::to_bits))
            });
            // Origins are whole metres, so a corner on a binary grid is the same point in every chunk that has it.
            let origin_m = Vec3::new((x * cell_m) as f64, (y * cell_m) as f64, cell.triangles[0].corners[0].z.round());
            Body { object_id, part: Part::new(mesh(&cell, origin_m, cache), origin_m.into()), track: None }
        })
    }
}

fn mesh(cell: &MeshBuilder, origin_m: Vec3, cache: &mut MeshCache) -> Arc<Mesh> {
    let mut local = MeshBuilder::default();
    for Triangle { corners, material } in &cell.triangles {
        let corners = corners.map(|corner| (corner - origin_m).map(|value| f64::from(value as f32)));
        local.triangle(corners, &cell.materials[usize::from(*material)]);
    }
    let words = |triangle: &Triangle| {
        let [a, b, c] = triangle.corners.map(|at| [at.x, at.y, at.z].map(|value| u64::from((value as f32).to_bits())));
        let pairs = [[a[0], a[1]], [a[2], b[0]], [b[1], b[2]], [c[0], c[1]], [c[2], triangle.material.into()]];
        pairs.map(|[high, low]| high << 32 | low)
    };
    cache.get(local.triangles.iter().flat_map(words), &local.materials, || local.clone().build(Sides::Front))
}
