//! The query for one wide beam: the nearest visible point of each object in it.
//!
//! Nothing is sampled. This is beam tracing, after Heckbert and Hanrahan, "Beam tracing polygonal objects" (1984), done
//! lazily. One heap, ordered by range, holds bodies, nodes of their BVHs, triangles, and the convex fragments of
//! triangles that lie in the beam. When a fragment comes first, its nearest point is the nearest of all that remain, and
//! one shadow ray tells whether it is visible. If not, the shadow of the triangle in the way is cut out of the beam, for
//! this fragment and for all that follow.

mod beam_tree;
mod facet;
mod instance;
mod polygon;
mod volume;

use std::{cmp::Reverse, collections::BinaryHeap};

use osiray_simd::{Level, dispatch};

pub use volume::BeamVolume;

use self::beam_tree::{BeamTree, ROOT};
use self::facet::Facet;
use self::instance::{BeamInstance, ShadowRay};
use self::polygon::{Polygon, Polygons};
use self::volume::Pyramid;
use crate::mesh::Child;
use crate::{Mesh, Pose, Scene, SceneBounds, Vec3};

/// A blocked fragment is given up when it is smaller than the accuracy's share of this, and of the beam's width.
const LARGEST_DETAIL_M: f64 = 0.5;

/// One firing of a wide beam.
#[derive(Clone, Copy)]
pub struct BeamQuery<'a> {
    pub scene: &'a Scene,
    pub bounds: &'a SceneBounds,
    /// For each body: equal for the bodies of one object, and `None` for a body that only blocks.
    pub groups: &'a [Option<usize>],
    pub level: Level,
    pub time_s: f64,
    /// Of the beam, in the world.
    pub pose: Pose,
    pub volume: &'a BeamVolume,
    /// What is nearer blocks, and is not reported.
    pub min_m: f64,
    pub max_m: f64,
    /// A share of 1.
    pub accuracy: f64,
}

/// The nearest visible point of one object.
#[derive(Debug, Clone, Copy)]
pub struct BeamHit {
    /// An index into the scene's bodies.
    pub body: usize,
    /// In the beam's frame.
    pub point_m: Vec3,
}

/// A convex part of a triangle that lies in one cell of the beam tree.
#[derive(Clone, Copy)]
struct Fragment {
    cell: usize,
    polygon: Polygon,
    plane: Vec3,
}

/// Something that may hold the next visible point.
#[derive(Clone, Copy)]
enum Candidate {
    Body,
    /// A lane of a node.
    Branch {
        node: usize,
        lane: usize,
    },
    Triangle {
        leaf: usize,
        lane: usize,
    },
    Fragment(Fragment, Vec3),
}

/// The body that a candidate belongs to, and its place among the instances.
#[derive(Clone, Copy)]
struct Owner {
    body: u32,
    instance: u32,
}

/// Items in order of a range that none of their points is nearer than, and then of arrival.
#[derive(Default)]
struct Queue {
    items: Vec<(Owner, Candidate)>,
    heap: BinaryHeap<Reverse<u128>>,
    max_m: f64,
}

impl Queue {
    fn push(&mut self, range_m: f64, owner: Owner, item: Candidate) {
        if range_m <= self.max_m {
            self.heap.push(Reverse(u128::from(range_m.abs().to_bits()) << 64 | self.items.len() as u128));
            self.items.push((owner, item));
        }
    }

    fn push_fragment(&mut self, owner: Owner, fragment: Fragment, polygons: &Polygons, min_m: f64) {
        if let Some(nearest_m) = polygons.nearest(fragment.polygon, fragment.plane, min_m) {
            self.push(nearest_m.norm(), owner, Candidate::Fragment(fragment, nearest_m));
        }
    }

    fn pop(&mut self) -> Option<(f64, (Owner, Candidate))> {
        self.heap.pop().map(|Reverse(key)| (f64::from_bits((key >> 64) as u64), self.items[key as usize]))
    }
}

/// Casts wide beams. It is one thread's working memory.
#[derive(Default)]
pub struct BeamTracer {
    queue: Queue,
    polygons: Polygons,
    beam_tree: BeamTree,
    /// The bodies that are nearer than the search has come, and not known to be hidden.
    instances: Vec<BeamInstance>,
    found_groups: Vec<usize>,
    last_occluder: Option<Facet>,
    pending_nodes: Vec<Child>,
}

impl BeamTracer {
    /// The objects that a beam sees, from near to far. Each is only searched for when it is asked for.
    pub fn cast<'a>(&'a mut self, query: BeamQuery<'a>) -> BeamHits<'a> {
        self.queue.items.clear();
        self.queue.heap.clear();
        self.queue.max_m = query.max_m;
        self.polygons.clear();
        self.beam_tree.restart(query.volume, &mut self.polygons);
        self.instances.clear();
        self.found_groups.clear();
        self.last_occluder = None;

        let (hull, eye_m) = (query.volume.hull(), query.pose.translation.vector);
        let sides = hull.as_ref().map_or([Vec3::zeros(); 4], |hull| hull.sides.map(|side| query.pose.rotation * side));
        let enqueue =
            |body, range_m: f32| self.queue.push(range_m.into(), Owner { body, instance: 0 }, Candidate::Body);
        dispatch!(query.level, simd => query.bounds.cull_by_pyramid(simd, eye_m, &sides, enqueue));
        BeamHits { memory: self, to_beam: query.pose.inverse(), hull, query }
    }
}

/// The objects that a beam sees, from near to far.
pub struct BeamHits<'a> {
    memory: &'a mut BeamTracer,
    query: BeamQuery<'a>,
    to_beam: Pose,
    hull: Option<Pyramid>,
}

impl Iterator for BeamHits<'_> {
    type Item = BeamHit;

    fn next(&mut self) -> Option<BeamHit> {
        loop {
            let horizon_m = self.memory.beam_tree.horizon_m();
            let (range_m, (owner, item)) = self.memory.queue.pop().filter(|(range_m, _)| *range_m <= horizon_m)?;
            let (body, group) = (owner.body as usize, self.query.groups[owner.body as usize]);
            let mesh = &*self.query.scene.bodies[body].part.mesh;
            let is_wanted = group.is_some_and(|group| !self.memory.found_groups.contains(&group));
            match item {
                Candidate::Body => self.instantiate(owner, body, is_wanted),
                _ if !is_wanted => {}
                Candidate::Branch { node, lane } => {
                    let (BeamTracer { beam_tree, instances, .. }, branch) =
                        (&mut *self.memory, mesh.nodes[node].branch(lane));
                    if beam_tree.may_show(&instances[owner.instance as usize].oriented_box(&branch), range_m) {
                        self.open(owner, mesh, branch.child, range_m);
                    }
                }
                Candidate::Triangle { leaf, lane } => {
                    if let Some(facet) = self.memory.instances[owner.instance as usize].facet(mesh, leaf, lane) {
                        let polygon = self.memory.polygons.add(&facet.corners_m);
                        self.clip_to_visible(owner, Fragment { cell: ROOT, polygon, plane: facet.plane }, range_m);
                    }
                }
                Candidate::Fragment(fragment, point_m) => {
                    if self.shows(owner, fragment, point_m) {
                        self.memory.found_groups.extend(group);
                        return Some(BeamHit { body, point_m });
                    }
                }
            }
        }
    }
}

impl BeamHits<'_> {
    fn instantiate(&mut self, owner: Owner, index: usize, is_wanted: bool) {
        let (BeamTracer { beam_tree, instances, .. }, scene) = (&mut *self.memory, self.query.scene);
        let body = &scene.bodies[index];
        let pose = self.to_beam * scene.body_at(body, self.query.time_s).pose;
        let Some(root) = &body.part.mesh.root else { return };
        let instance = BeamInstance::new(index, &body.part, &pose, self.hull.as_ref());
        let Some(range_m) = dispatch!(self.query.level, simd => instance.distance_m(simd, root)) else { return };
        if beam_tree.may_show(&instance.oriented_box(root), range_m) {
            let owner = Owner { instance: instances.len() as u32, ..owner };
            instances.push(instance);
            if is_wanted {
                self.open(owner, &body.part.mesh, root.child, range_m);
            }
        }
    }

    /// Queues what a node or leaf holds.
    fn open(&mut self, owner: Owner, mesh: &Mesh, child: Child, range_m: f64) {
        let (queue, instance) = (&mut self.memory.queue, &self.memory.instances[owner.instance as usize]);
        if child.is_leaf() {
            let leaf = child.index();
            let (lanes, nearest_m) = instance.candidates(self.query.level, mesh, leaf, self.hull.as_ref());
            for lane in lanes {
                queue.push(range_m.max(nearest_m.0[lane].into()), owner, Candidate::Triangle { leaf, lane });
            }
        } else {
            let node = child.index();
            let (lanes, nearest_m) = dispatch!(self.query.level, simd => instance.branches(simd, &mesh.nodes[node]));
            for lane in lanes {
                queue.push(range_m.max(nearest_m.0[lane].into()), owner, Candidate::Branch { node, lane });
            }
        }
    }

    /// Queues the parts of a fragment that are not known to be hidden.
    fn clip_to_visible(&mut self, owner: Owner, Fragment { cell, polygon, plane }: Fragment, range_m: f64) {
        let BeamTracer { queue, beam_tree, polygons, .. } = &mut *self.memory;
        beam_tree.clip_to_visible(cell, polygon, range_m, polygons, |cell, polygon, polygons| {
            queue.push_fragment(owner, Fragment { cell, polygon, plane }, polygons, self.query.min_m);
        });
    }

    /// Whether a fragment's nearest point is in the beam and visible. If not, queues what remains of the fragment.
    fn shows(&mut self, owner: Owner, fragment: Fragment, point_m: Vec3) -> bool {
        let BeamQuery { scene, pose, volume, min_m, accuracy, .. } = self.query;
        // A backdrop casts no shadow, so what is in the ground is cut off here, a little above its line.
        let ground = || {
            let in_world_m = crate::placed(&pose, point_m);
            let line_m = scene.ground_line_m(owner.body as usize, in_world_m);
            (in_world_m.z < line_m).then(|| (pose.rotation.inverse() * Vec3::z(), line_m + 0.002 - pose.translation.z))
        };
        let range_m = point_m.norm();
        if !self.memory.beam_tree.is_open(fragment.cell, point_m) {
            self.clip_to_visible(owner, fragment, range_m);
        } else if let Some((normal, offset)) = volume.cut_before(point_m).map(|side| (side, 0.0)).or_else(ground) {
            let BeamTracer { queue, polygons, .. } = &mut *self.memory;
            if let Some(polygon) =
                polygons.clip(fragment.polygon, normal, offset).filter(|&rest| rest != fragment.polygon)
            {
                queue.push_fragment(owner, Fragment { polygon, ..fragment }, polygons, min_m);
            }
        } else {
            let ray = ShadowRay::new(point_m);
            let Some(occluder) = self.occluder_of(&ray) else { return true };
            let BeamTracer { beam_tree, polygons, last_occluder, .. } = &mut *self.memory;
            *last_occluder = Some(occluder);
            let finest_m = accuracy * LARGEST_DETAIL_M.min(range_m * volume.widest_rad().min(1.0));
            let is_worth = polygons.corners(fragment.polygon).iter().any(|corner| (corner - point_m).norm() > finest_m);
            if beam_tree.add_shadow(fragment.cell, &occluder, ray.direction, polygons) && is_worth {
                self.clip_to_visible(owner, fragment, range_m);
            }
        }
        false
    }

    /// Plain bodies are tried first: their triangles are large, and hide more at once.
    fn occluder_of(&mut self, ray: &ShadowRay) -> Option<Facet> {
        let BeamTracer { instances, last_occluder, pending_nodes, .. } = &mut *self.memory;
        last_occluder.filter(|facet| ray.is_blocked_by(facet)).or_else(|| {
            [true, false].into_iter().find_map(|is_plain| {
                let solid = instances.iter().filter(|instance| !self.query.scene.is_backdrop(instance.body));
                let meshes = solid.map(|instance| (instance, &*self.query.scene.bodies[instance.body].part.mesh));
                let mut meshes = meshes.filter(|(_, mesh)| mesh.nodes.is_empty() == is_plain);
                meshes.find_map(|(instance, mesh)| instance.occluder_of(self.query.level, mesh, ray, pending_nodes))
            })
        })
    }
}
