//! Collapses a binary BVH into one with up to 16 children to a node.
//!
//! The chance that a ray meets a box goes with its area, so the forks that stay are those of least total area. They are
//! found from the leaves up by dynamic programming, as in Ylitie, Karras and Laine, "Efficient incoherent ray traversal
//! on GPUs through compressed wide BVHs" (2017).

use super::bvh::{Bvh, BvhContent};
use osiray_simd::lanes::LANES;

pub struct Collapse<'a> {
    tree: &'a Bvh,
    /// For each node of the tree: the least area of the collapsed nodes in it, if it may take 1, 2, ... of its parent's branches.
    areas: Vec<[f32; LANES]>,
}

impl<'a> Collapse<'a> {
    pub fn new(tree: &'a Bvh) -> Self {
        let mut this = Self { tree, areas: vec![[0.0; LANES]; tree.nodes.len()] };
        for (node, (bounds, content)) in tree.nodes.iter().enumerate().rev() {
            if let &BvhContent::Children(first) = content {
                let whole = bounds.size().dot(&bounds.size().yzx()) as f32 + this.best_share(first as usize, LANES).0;
                this.areas[node] = std::array::from_fn(|more| this.best_share(first as usize, more + 1).0.min(whole));
            }
        }
        this
    }

    /// The least area of two neighbouring nodes with so many `branches` between them, and how many go to the first.
    fn best_share(&self, first: usize, branches: usize) -> (f32, usize) {
        let area = |share: usize| (self.areas[first][share - 1] + self.areas[first + 1][branches - share - 1], share);
        (1..branches).map(area).fold((f32::INFINITY, 1), |best, other| if other.0 < best.0 { other } else { best })
    }

    /// The nodes of the tree that are the branches of the collapsed node at `fork`.
    pub fn branches(&self, fork: usize) -> Vec<usize> {
        let (mut found, mut pending) = (Vec::new(), vec![(fork, LANES)]);
        while let Some((node, branches)) = pending.pop() {
            match self.tree.nodes[node].1 {
                BvhContent::Children(first) if node == fork || self.areas[node][branches - 1] < self.areas[node][0] => {
                    let (first, share) = (first as usize, self.best_share(first as usize, branches).1);
                    pending.extend([(first + 1, branches - share), (first, share)]);
                }
                _ => found.push(node),
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Bounds, Vec3};

    fn row_of_cubes(count: usize) -> Bvh {
        Bvh::new(&Vec::from_iter((0..count).map(|x| Bounds::about(Vec3::x() * x as f64, Vec3::repeat(0.4)))), 1)
    }

    fn items_below(tree: &Bvh, collapse: &Collapse, node: usize) -> Vec<usize> {
        match &tree.nodes[node].1 {
            BvhContent::Items(range) => tree.leaf(range).collect(),
            BvhContent::Children(_) => {
                let branches = collapse.branches(node);
                assert!((2..=LANES).contains(&branches.len()));
                branches.into_iter().flat_map(|branch| items_below(tree, collapse, branch)).collect()
            }
        }
    }

    #[test]
    fn sixteen_leaves_share_one_node() {
        assert_eq!(Collapse::new(&row_of_cubes(16)).branches(0).len(), 16);
    }

    #[test]
    fn every_item_stays_in_exactly_one_leaf() {
        for count in [2, 17, 255, 1000] {
            let tree = row_of_cubes(count);
            let mut items = items_below(&tree, &Collapse::new(&tree), 0);
            items.sort();
            assert_eq!(items, Vec::from_iter(0..count));
        }
    }
}
