//! The top-level BVH, which leads rays from any origin to the bodies that they may hit.
//!
//! It serves one scan, so it is built for speed: bodies are cut in halves by their centres until 16 share a node.

use fearless_simd::Simd;
use nalgebra::Vector3;
use osiray_simd::lanes::{LANES, LaneSet, Lanes};

use super::stack::{BoxRays, Stack};
use crate::kd_split::{extent, split};
use crate::mesh::{Branch, Child, Node};
use crate::{Bounds, Scene, Vec3};

/// It holds the bounds that the bodies of a scene sweep in one scan.
pub struct SceneBvh<'a> {
    pub(super) scene: &'a Scene,
    /// Its boxes count from here.
    pub(super) anchor_m: Vec3,
    /// Its leaves are bodies.
    nodes: Vec<Node>,
    pub(super) solid: Option<Child>,
    pub(super) backdrop: Option<Child>,
}

impl<'a> SceneBvh<'a> {
    /// Covers the rounding of rays and boxes to f32, which is a few ten-millionths of a range of up to 10 km.
    const MARGIN_M: f64 = 0.01;

    /// It serves rays near the sensor in the last `duration_s` of the scan.
    pub fn new(scene: &'a Scene, duration_s: f64) -> Self {
        let (anchor_m, mut nodes) = (scene.sensor_at(0.0).position_m(), Vec::new());
        let [solid, backdrop] = [false, true].map(|is_backdrop| {
            let members = scene.traced_bodies().filter(|(index, _)| scene.is_backdrop(*index) == is_backdrop);
            let mut leaves = Vec::from_iter(members.map(|(index, body)| {
                let Bounds { min, max } = scene.swept_bounds(body, duration_s).grown(Self::MARGIN_M);
                Branch {
                    min: (min - anchor_m).cast().into(),
                    max: (max - anchor_m).cast().into(),
                    child: Child::leaf(index),
                }
            }));
            (!leaves.is_empty()).then(|| add_node(&mut leaves, &mut nodes).child)
        });
        Self { scene, anchor_m, nodes, solid, backdrop }
    }

    /// The next body on the `stack` whose bounds some rays meet within their limits, and those rays.
    #[inline(always)]
    pub(super) fn next_body<S: Simd>(
        &self,
        simd: S,
        stack: &mut Stack,
        rays: BoxRays,
        limits_m: &Lanes,
    ) -> Option<(usize, LaneSet)> {
        loop {
            let entry = stack.pop(simd, limits_m)?;
            if entry.child.is_leaf() {
                return Some((entry.child.index(), entry.rays));
            }
            let node = &self.nodes[entry.child.index()];
            stack.push_children(node, node.boxes(simd), &Lanes::default(), rays, entry.rays, limits_m);
        }
    }
}

/// Adds the nodes over some leaves, and gives the top one.
fn add_node(leaves: &mut [Branch], nodes: &mut Vec<Node>) -> Branch {
    let each = LANES.pow((leaves.len() - 1).max(1).ilog(LANES));
    halve(leaves, each);
    let branches = Vec::from_iter(
        leaves.chunks_mut(each).map(|part| if let [only] = part { *only } else { add_node(part, nodes) }),
    );
    let (min, max) = extent(branches.iter().flat_map(|branch| [branch.min, branch.max]).map(Vector3::from));
    nodes.push(Node::new(branches));
    Branch { min: min.into(), max: max.into(), child: Child::node(nodes.len() - 1) }
}

/// Orders leaves as a k-d tree whose cuts fall between runs of `each`.
fn halve(leaves: &mut [Branch], each: usize) {
    if each == 1 || leaves.len() <= each {
        return;
    }
    let centre = |leaf: &Branch| Vector3::from(leaf.min) + Vector3::from(leaf.max);
    let (left, right) = split(leaves, each, centre, |leaf| leaf.child.index());
    halve(left, each);
    halve(right, each);
}
