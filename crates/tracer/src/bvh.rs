//! A binary bounding volume hierarchy (BVH). The `bvh` crate builds it by the surface area heuristic, and it is then
//! flattened with several items to a leaf.

use std::ops::Range;

use bvh::aabb::{Aabb, Bounded};
use bvh::bounding_hierarchy::BHShape;
use bvh::bvh::BvhNode;

use super::{Bounds, Vec3};

#[derive(Debug, Clone)]
pub(crate) enum BvhContent {
    /// The index of the first of two neighbouring nodes.
    Children(u32),
    /// A range of [`Bvh::items`].
    Items(Range<u32>),
}

/// Node 0 is the root. A tree of no items has no nodes.
#[derive(Debug, Clone, Default)]
pub struct Bvh {
    pub(crate) nodes: Vec<(Bounds, BvhContent)>,
    /// Indices into the list that the tree was built from.
    items: Vec<u32>,
}

struct Shape(Aabb<f64, 3>, usize);

impl Bounded<f64, 3> for Shape {
    fn aabb(&self) -> Aabb<f64, 3> {
        self.0
    }
}

impl BHShape<f64, 3> for Shape {
    fn set_bh_node_index(&mut self, index: usize) {
        self.1 = index;
    }

    fn bh_node_index(&self) -> usize {
        self.1
    }
}

impl Bvh {
    pub const EMPTY: Self = Self { nodes: Vec::new(), items: Vec::new() };

    /// Item `i` has `bounds[i]`, and a leaf has up to `leaf_size` items.
    pub fn new(bounds: &[Bounds], leaf_size: usize) -> Self {
        let count = bounds.len() as u32;
        if bounds.len() <= leaf_size {
            let root = bounds.iter().copied().reduce(|a, b| a.joined(&b)).map(|all| (all, BvhContent::Items(0..count)));
            return Self { nodes: Vec::from_iter(root), items: (0..count).collect() };
        }
        let mut shapes: Vec<_> =
            bounds.iter().map(|b| Shape(Aabb::with_bounds(b.min.into(), b.max.into()), 0)).collect();
        let source = bvh::bvh::Bvh::build(&mut shapes).nodes;

        // `bvh` stores a subtree of n items in 2n - 1 consecutive nodes, so its leaves in order are consecutive too.
        let item = |node: &BvhNode<f64, 3>| match node {
            BvhNode::Leaf { shape_index, .. } => Some(*shape_index as u32),
            BvhNode::Node { .. } => None,
        };
        let items: Vec<u32> = source.iter().filter_map(item).collect();
        let mut nodes = vec![(Bounds::EMPTY, BvhContent::Items(0..count))];
        let mut pending = vec![(0, 0, 0..count)];
        while let Some((node, source_node, range)) = pending.pop() {
            if let BvhNode::Node { child_l_index: left, child_r_index: right, .. } = source[source_node]
                && range.len() > leaf_size
            {
                let cut = range.start + (right - left).div_ceil(2) as u32;
                nodes[node].1 = BvhContent::Children(nodes.len() as u32);
                for (source_child, range) in [(left, range.start..cut), (right, cut..range.end)] {
                    pending.push((nodes.len(), source_child, range.clone()));
                    nodes.push((Bounds::EMPTY, BvhContent::Items(range)));
                }
            }
        }

        let mut tree = Self { nodes, items };
        for node in (0..tree.nodes.len()).rev() {
            tree.nodes[node].0 = match &tree.nodes[node].1 {
                &BvhContent::Children(first) => tree.nodes[first as usize].0.joined(&tree.nodes[first as usize + 1].0),
                BvhContent::Items(range) => tree.leaf(range).fold(Bounds::EMPTY, |all, item| all.joined(&bounds[item])),
            };
        }
        tree
    }

    pub(crate) fn leaf(&self, range: &Range<u32>) -> impl Iterator<Item = usize> {
        self.items[range.start as usize..range.end as usize].iter().map(|&item| item as usize)
    }

    /// Calls `visit` with the items of every leaf that overlaps `region`.
    pub fn visit(&self, region: &Bounds, visit: &mut impl FnMut(usize)) {
        self.visit_from(0, region, visit);
    }

    /// The item of least `distance`, which is never below the distance from `point` to the item's bounds.
    pub fn nearest(&self, point: Vec3, distance: impl Fn(usize) -> f64) -> Option<usize> {
        let mut best = (f64::MAX, None);
        if !self.nodes.is_empty() {
            self.nearest_from(0, point, &distance, &mut best);
        }
        best.1
    }

    fn nearest_from(
        &self,
        node: usize,
        point: Vec3,
        distance: &impl Fn(usize) -> f64,
        best: &mut (f64, Option<usize>),
    ) {
        match &self.nodes[node].1 {
            BvhContent::Items(range) => {
                for found in self.leaf(range).map(|item| (distance(item), Some(item))) {
                    *best = if found < *best { found } else { *best };
                }
            }
            &BvhContent::Children(first) => {
                let [a, b] =
                    [first as usize, first as usize + 1].map(|child| (self.nodes[child].0.distance_to(point), child));
                for (least, child) in if a <= b { [a, b] } else { [b, a] } {
                    if least <= best.0 {
                        self.nearest_from(child, point, distance, best);
                    }
                }
            }
        }
    }

    fn visit_from(&self, node: usize, region: &Bounds, visit: &mut impl FnMut(usize)) {
        match self.nodes.get(node).filter(|(bounds, _)| bounds.overlaps(region)) {
            Some((_, BvhContent::Items(range))) => self.leaf(range).for_each(visit),
            Some(&(_, BvhContent::Children(first))) => {
                self.visit_from(first as usize, region, visit);
                self.visit_from(first as usize + 1, region, visit);
            }
            None => {}
        }
    }
}
