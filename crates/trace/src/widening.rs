//! Chooses which forks of a binary tree become nodes of 16 branches.
//!
//! The chance that a ray meets a box goes with its area, so the choice is that of least total area. It is found from
//! the leaves up, by the method of Ylitie, Karras and Laine (2017).

use super::tree::{Content, Tree};
use osiray_simd::lanes::LANES;

pub struct Widening<'a> {
    tree: &'a Tree,
    /// For each node of the tree: the least area of the wide nodes in it, if it may take 1, 2, ... of its parent's branches.
    areas: Vec<[f32; LANES]>,
}

impl<'a> Widening<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let mut this = Self { tree, areas: vec![[0.0; LANES]; tree.nodes.len()] };
        for (node, (bounds, content)) in tree.nodes.iter().enumerate().rev() {
            if let &Content::Children(first) = content {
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

    /// The nodes of the tree that are the branches of the wide node at `fork`.
    pub fn branches(&self, fork: usize) -> Vec<usize> {
        let (mut found, mut pending) = (Vec::new(), vec![(fork, LANES)]);
        while let Some((node, branches)) = pending.pop() {
            match self.tree.nodes[node].1 {
                Content::Children(first) if node == fork || self.areas[node][branches - 1] < self.areas[node][0] => {
                    let (first, share) = (first as usize, self.best_share(first as usize, branches).1);
                    pending.extend([(first + 1, branches - share), (first, share)]);
                }
                _ => found.push(node),
            }
        }
        found
    }
}
