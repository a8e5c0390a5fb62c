//! Triangles in the form that the tracer traverses: a BVH with up to 16 boxes to a node and 16 triangles to a leaf.

use super::bvh::{Bvh, BvhContent};
use super::collapse::Collapse;
use super::slab::Boxes;
use super::{Bounds, Vec3};
use fearless_simd::Simd;
use osiray_base::material::Material;
use osiray_simd::lanes::{LANES, LaneSet, Lanes, Lanes3, prefetch};

/// Which side of a triangle stops a beam.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sides {
    /// Only the side from which its corners run counter-clockwise. A solid is then invisible from within.
    Front,
    Both,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Triangle {
    pub corners: [Vec3; 3],
    /// An index into the mesh's materials.
    pub material: u16,
}

/// Triangles while they are being collected.
#[derive(Debug, Clone, Default)]
pub struct MeshBuilder {
    pub triangles: Vec<Triangle>,
    pub materials: Vec<Material>,
}

impl MeshBuilder {
    pub fn triangle(&mut self, corners: [Vec3; 3], material: &Material) {
        let known = self.materials.iter().position(|known| known == material);
        if known.is_none() && self.materials.len() < Mesh::MAX_MATERIALS {
            self.materials.push(material.clone());
        }
        self.triangles.push(Triangle { corners, material: known.unwrap_or(self.materials.len() - 1) as u16 });
    }

    pub fn quad(&mut self, [a, b, c, d]: [Vec3; 4], material: &Material) {
        self.triangle([a, b, c], material);
        self.triangle([a, c, d], material);
    }

    /// A box with its faces outwards.
    pub fn cuboid(&mut self, bounds: &Bounds, material: &Material) {
        let corner = |index: usize| Vec3::from_fn(|axis, _| [bounds.min, bounds.max][index >> axis & 1][axis]);
        for face in [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]] {
            self.quad(face.map(corner), material);
        }
    }

    /// Triangles without an area, or with a corner that is not finite, are left out.
    pub fn build(mut self, sides: Sides) -> Mesh {
        for triangle in &mut self.triangles {
            // Normals and bounds must be those of the corners as they are stored.
            triangle.corners = triangle.corners.map(|corner| corner.cast::<f32>().cast());
        }
        self.triangles.retain(|triangle| normal(triangle).is_some());
        let bounds: Vec<Bounds> = self.triangles.iter().map(|triangle| Bounds::of(triangle.corners)).collect();
        let tree = Bvh::new(&bounds, LANES);

        let bounds = tree.nodes.first().map_or(Bounds::of([Vec3::zeros()]), |root| root.0);
        let (mut nodes, mut leaves) = (Vec::new(), Vec::new());
        // Forks of the binary tree, in the order of the nodes that they become.
        let mut forks = Vec::new();
        let mut branch = |index: usize, forks: &mut Vec<usize>| {
            let (bounds, content) = &tree.nodes[index];
            let child = match content {
                BvhContent::Children(_) => {
                    forks.push(index);
                    Child::node(forks.len() - 1)
                }
                BvhContent::Items(range) => {
                    leaves.push(Leaf::new(tree.leaf(range).map(|item| &self.triangles[item])));
                    Child::leaf(leaves.len() - 1)
                }
            };
            Branch { min: bounds.min.cast().into(), max: bounds.max.cast().into(), child }
        };
        let collapse = Collapse::new(&tree);
        let root = (!tree.nodes.is_empty()).then(|| branch(0, &mut forks));
        while let Some(&fork) = forks.get(nodes.len()) {
            nodes.push(Node::new(collapse.branches(fork).into_iter().map(|index| branch(index, &mut forks))));
        }
        Mesh { root, nodes, leaves, materials: self.materials, sides, bounds, interior: None }
    }

    /// The same, with the triangles from `first_inner` on as the mesh's interior.
    pub fn build_with_interior(mut self, sides: Sides, first_inner: usize) -> Mesh {
        let inner = Self { triangles: self.triangles.split_off(first_inner), materials: self.materials.clone() };
        let interior = (!inner.triangles.is_empty()).then(|| Box::new(inner.build(sides)));
        Mesh { interior, ..self.build(sides) }
    }
}

fn normal(Triangle { corners: [a, b, c], .. }: &Triangle) -> Option<Vec3> {
    let (ab, ac) = (b - a, c - a);
    ab.cross(&ac).try_normalize(1e-9 * ab.norm() * ac.norm()).filter(|normal| normal.sum().is_finite())
}

/// Names a node or a leaf of a mesh.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Child(u32);

impl Child {
    pub fn node(index: usize) -> Self {
        Self(2 * index as u32)
    }

    pub fn leaf(index: usize) -> Self {
        Self(2 * index as u32 + 1)
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.0 % 2 == 1
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize / 2
    }
}

/// A child, and the box that holds it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Branch {
    pub min: [f32; 3],
    pub max: [f32; 3],
    pub child: Child,
}

/// Up to 16 branches side by side.
#[derive(Debug, Clone, Default)]
pub(crate) struct Node {
    pub min: Lanes3,
    pub max: Lanes3,
    pub children: Lanes<Child>,
    pub used: LaneSet,
}

impl Node {
    pub fn new(branches: impl IntoIterator<Item = Branch>) -> Self {
        let mut node = Self::default();
        for (lane, branch) in branches.into_iter().enumerate() {
            node.min.set(lane, branch.min);
            node.max.set(lane, branch.max);
            node.children.0[lane] = branch.child;
            node.used = LaneSet::first(lane + 1);
        }
        node
    }

    #[inline(always)]
    pub fn boxes<S: Simd>(&self, simd: S) -> Boxes<S> {
        Boxes { min: self.min.load(simd), max: self.max.load(simd) }
    }

    #[inline(always)]
    pub fn branch(&self, lane: usize) -> Branch {
        Branch { min: self.min.get(lane), max: self.max.get(lane), child: self.children.0[lane] }
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Leaf {
    pub corners: [Lanes3; 3],
    /// Computed in f64, since f32 gives a long, thin triangle a poor normal.
    pub normals: Lanes3,
    pub materials: [u16; LANES],
    pub used: LaneSet,
}

impl Leaf {
    fn triangle(&self, lane: usize) -> Triangle {
        Triangle {
            corners: self.corners.each_ref().map(|corners| corners.get(lane).map(f64::from).into()),
            material: self.materials[lane],
        }
    }

    fn triangles(&self) -> impl Iterator<Item = Triangle> {
        self.used.map(|lane| self.triangle(lane))
    }

    fn new<'a>(triangles: impl Iterator<Item = &'a Triangle>) -> Self {
        let mut leaf = Self::default();
        for (lane, triangle) in triangles.enumerate() {
            for (corners, corner) in leaf.corners.iter_mut().zip(triangle.corners) {
                corners.set(lane, corner.cast().into());
            }
            leaf.normals.set(lane, normal(triangle).unwrap_or_default().cast().into());
            leaf.materials[lane] = triangle.material;
            leaf.used = LaneSet::first(lane + 1);
        }
        leaf
    }
}

/// A shape in its own frame, which any number of bodies can share. Coordinates are f32, so keep them near the origin.
#[derive(Debug)]
pub struct Mesh {
    /// `None` for a mesh of no triangles.
    pub(crate) root: Option<Branch>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) leaves: Vec<Leaf>,
    pub materials: Vec<Material>,
    pub sides: Sides,
    pub bounds: Bounds,
    /// What only a ray that has passed through this mesh's surface can meet, such as seats. It has the same materials.
    pub interior: Option<Box<Mesh>>,
}

impl Mesh {
    /// Further materials are taken for the last of these.
    pub const MAX_MATERIALS: usize = 1 << 10;

    /// The interior's triangles are numbered from here.
    pub const FIRST_INNER: u32 = 1 << 31;

    #[inline(always)]
    pub(crate) fn prefetch(&self, child: Child) {
        match child.is_leaf() {
            true => prefetch(self.leaves.as_ptr().wrapping_add(child.index())),
            false => prefetch(self.nodes.as_ptr().wrapping_add(child.index())),
        }
    }

    /// The triangle that a hit names. Its number is 16 times its leaf plus its lane, so not all numbers are used.
    pub fn triangle(&self, number: u32) -> Triangle {
        self.leaf(number).triangle(number as usize % LANES)
    }

    /// Its unit normal.
    #[inline]
    pub(crate) fn normal(&self, number: u32) -> [f32; 3] {
        self.leaf(number).normals.get(number as usize % LANES)
    }

    #[inline]
    fn leaf(&self, number: u32) -> &Leaf {
        match (&self.interior, number.checked_sub(Self::FIRST_INNER)) {
            (Some(interior), Some(number)) => &interior.leaves[number as usize / LANES],
            _ => &self.leaves[number as usize / LANES],
        }
    }

    pub fn triangles(&self) -> impl Iterator<Item = Triangle> {
        self.leaves.iter().flat_map(Leaf::triangles)
    }

    /// The triangles of the leaves whose bounds are `wanted`, as are all bounds that hold those.
    pub fn triangles_in(&self, wanted: impl Fn(&Bounds) -> bool) -> impl Iterator<Item = Triangle> {
        let mut pending = Vec::from_iter(self.root);
        let next_leaf = move || loop {
            let Branch { min, max, child } = pending.pop()?;
            if !wanted(&Bounds { min: min.map(f64::from).into(), max: max.map(f64::from).into() }) {
                continue;
            }
            if child.is_leaf() {
                return Some(&self.leaves[child.index()]);
            }
            let node = &self.nodes[child.index()];
            pending.extend(node.used.map(|lane| node.branch(lane)));
        };
        std::iter::from_fn(next_leaf).flat_map(Leaf::triangles)
    }
}
