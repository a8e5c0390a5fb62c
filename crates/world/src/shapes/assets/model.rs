//! An asset's triangles while it is being loaded, whatever its format.

use std::collections::BTreeMap;

use nalgebra::Matrix4;

use super::Fault;
use super::role::Role;
use crate::{Bounds, Material, Mesh, MeshBuilder, Sides, Triangle, Vec3};

/// Bounds the memory where a small file places one mesh very many times.
const MAX_FACES: usize = 20_000_000;
const MAX_SURFACES: usize = 1_000_000;

#[derive(Debug, Clone, Default)]
pub struct Model {
    pub faces: Vec<Face>,
    pub surfaces: Vec<Surface>,
    pub wheels: Vec<WheelNode>,
    /// The named nodes, each with its transform to the model's frame.
    pub nodes: BTreeMap<String, Matrix4<f64>>,
    /// What the first fault in a file that only describes its surfaces has cost, and that fault.
    pub flaw: Option<Fault>,
}

#[derive(Debug, Clone, Copy)]
pub struct Face {
    pub corners: [Vec3; 3],
    pub texture_at: [[f32; 2]; 3],
    /// An index into the model's surfaces.
    pub surface: usize,
    pub sides: Sides,
    pub mount: Option<Mount>,
    pub role: Role,
}

/// A material of the file.
#[derive(Debug, Clone, Default)]
pub struct Surface {
    pub name: String,
    /// Where the asset says more than a name.
    pub material: Option<Material>,
    /// The file says that light passes through it.
    pub is_transparent: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct WheelNode {
    pub axle: u32,
    pub index: u32,
    pub centre: Vec3,
}

/// How a face follows one of the model's wheels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mount {
    pub wheel: usize,
    pub freedom: Freedom,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Freedom {
    Shifts,
    Steers,
    Rolls,
}

pub fn transformed(transform: &Matrix4<f64>, point: Vec3) -> Vec3 {
    (transform * point.push(1.0)).xyz()
}

pub fn check_vertex(vertex: &Vec3) -> Result<(), Fault> {
    let is_sane = vertex.iter().all(|value| value.abs() < 1e12);
    if is_sane { Ok(()) } else { Err("it has a vertex that is not a number within 1e12".into()) }
}

/// The part of an edge that lies between two values on an axis.
pub fn edge_in_slab([from, to]: [Vec3; 2], axis: usize, [low, high]: [f64; 2]) -> Option<[Vec3; 2]> {
    let clipped = |end: Vec3| match end[axis].max(low).min(high) {
        value if value == end[axis] => end,
        value => from.lerp(&to, (value - from[axis]) / (to[axis] - from[axis])),
    };
    (from[axis].max(to[axis]) >= low && from[axis].min(to[axis]) <= high).then(|| [from, to].map(clipped))
}

impl Face {
    /// Of a format that has no sides, textures or moving wheels.
    pub fn plain(corners: [Vec3; 3], surface: usize, role: Role) -> Self {
        Self { corners, texture_at: [[0.0; 2]; 3], surface, sides: Sides::Both, mount: None, role }
    }

    pub fn transformed(mut self, transform: &Matrix4<f64>) -> Self {
        self.corners = self.corners.map(|corner| transformed(transform, corner));
        let [x, y, z] = [0, 1, 2].map(|axis| transform.column(axis).xyz());
        // A mirror turns a face inside out.
        if x.cross(&y).dot(&z) < 0.0 {
            self.corners.reverse();
            self.texture_at.reverse();
        }
        self
    }
}

impl Model {
    /// Whether it can take so many more faces and surfaces. Readers ask before they make them.
    pub fn check_room(&self, faces: usize, surfaces: usize) -> Result<(), Fault> {
        if self.faces.len().saturating_add(faces) > MAX_FACES {
            return Err(format!("it has more than {MAX_FACES} triangles"));
        }
        if self.surfaces.len() + surfaces > MAX_SURFACES {
            return Err(format!("it has more than {MAX_SURFACES} materials and parts"));
        }
        Ok(())
    }

    pub fn reserve(&mut self, faces: usize) -> Result<(), Fault> {
        self.check_room(faces, 0)?;
        self.faces.try_reserve(faces).map_err(|_| "there is not enough memory for its triangles".into())
    }

    pub fn push(&mut self, face: Face) -> Result<(), Fault> {
        self.reserve(1)?;
        self.faces.push(face);
        Ok(())
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.faces.iter().flat_map(|face| face.corners))
    }

    /// `None` if no face is wanted.
    pub fn bounds_of(&self, wanted: impl Fn(&Face) -> bool) -> Option<Bounds> {
        bounds_if_any(self.faces.iter().filter(|face| wanted(face)).flat_map(|face| face.corners))
    }

    /// The bounds of what lies between two values on an axis.
    pub fn slab(&self, axis: usize, limits: [f64; 2]) -> Option<Bounds> {
        bounds_if_any(self.edges().filter_map(|edge| edge_in_slab(edge, axis, limits)).flatten())
    }

    pub fn edges(&self) -> impl Iterator<Item = [Vec3; 2]> {
        self.faces.iter().flat_map(|&Face { corners: [a, b, c], .. }| [[a, b], [b, c], [c, a]])
    }

    pub fn transform(&mut self, transform: &Matrix4<f64>) {
        self.faces.iter_mut().for_each(|face| *face = face.transformed(transform));
        self.wheels.iter_mut().for_each(|wheel| wheel.centre = transformed(transform, wheel.centre));
    }

    /// Makes one-sided each connected piece that is closed and faces outwards. From outside nothing changes, and a
    /// sensor inside it sees out.
    pub fn open_solids_from_within(&mut self) {
        let mut numbers = BTreeMap::new();
        let mut number = |corner: Vec3| {
            let next = numbers.len();
            *numbers.entry(<[u64; 3]>::from(corner.map(|value| (value + 0.0).to_bits()))).or_insert(next)
        };
        let faces: Vec<[usize; 3]> = self.faces.iter().map(|face| face.corners.map(&mut number)).collect();
        let mut parents: Vec<usize> = (0..numbers.len()).collect();
        let mut edges = Vec::with_capacity(3 * faces.len());
        for (from, to) in faces.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
            let [from_root, to_root] = [from, to].map(|corner| root(&mut parents, corner));
            parents[from_root] = to_root;
            edges.push(((from.min(to), from.max(to)), from.cmp(&to) as i32));
        }
        edges.sort_unstable();

        // An open piece gets no volume.
        let mut volumes = vec![0.0; parents.len()];
        for (face, corners) in self.faces.iter().zip(&faces) {
            volumes[root(&mut parents, corners[0])] += face.corners[0].cross(&face.corners[1]).dot(&face.corners[2]);
        }
        for uses in edges.chunk_by(|a, b| a.0 == b.0).filter(|uses| uses.iter().map(|edge| edge.1).sum::<i32>() != 0) {
            volumes[root(&mut parents, uses[0].0.0)] = 0.0;
        }
        for (face, corners) in self.faces.iter_mut().zip(&faces) {
            if volumes[root(&mut parents, corners[0])] > 0.0 {
                face.sides = Sides::Front;
            }
        }
    }

    /// Meshes of some faces about `origin`: one of the one-sided and one of the two-sided, as far as there are any.
    pub fn meshes(&self, faces: &[&Face], origin: Vec3) -> impl Iterator<Item = Mesh> {
        let mesh = move |sides| {
            let mut mesh = MeshBuilder::default();
            // Measured materials are slow to compare, so each surface is looked up once.
            let mut indices = BTreeMap::new();
            for face in faces.iter().filter(|face| face.sides == sides) {
                let corners = face.corners.map(|corner| corner - origin);
                if let Some(&material) = indices.get(&face.surface) {
                    mesh.triangles.push(Triangle { corners, material });
                } else if let Some(material) = &self.surfaces[face.surface].material {
                    mesh.triangle(corners, material);
                    indices.insert(face.surface, mesh.triangles[mesh.triangles.len() - 1].material);
                }
            }
            mesh.build(sides)
        };
        [Sides::Front, Sides::Both].into_iter().map(mesh).filter(|mesh| mesh.triangles().next().is_some())
    }
}

fn bounds_if_any(points: impl Iterator<Item = Vec3>) -> Option<Bounds> {
    Some(Bounds::of(points)).filter(|bounds| *bounds != Bounds::EMPTY)
}

fn root(parents: &mut [usize], mut item: usize) -> usize {
    while parents[item] != item {
        parents[item] = parents[parents[item]];
        item = parents[item];
    }
    item
}
