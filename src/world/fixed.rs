//! Static content as geometry, with an index by place.

use super::tree::Tree;
use super::{Body, Bounds, Part, Shapes, StaticContent};

#[derive(Debug, Default)]
pub struct FixedWorld {
    pub content: StaticContent,
    bodies: Vec<Body>,
    tree: Tree,
}

impl FixedWorld {
    pub fn new(content: StaticContent, shapes: &mut Shapes) -> Self {
        let (mut bodies, mut parts) = (Vec::new(), Vec::new());
        for object in &content.objects {
            shapes.of_object(object, &mut parts);
            let placed = |part: Part| Part { pose: object.pose * part.pose, ..part };
            bodies.extend(parts.drain(..).map(|part| Body { object_id: object.id, part: placed(part), track: None }));
        }
        let bounds: Vec<Bounds> = bodies.iter().map(|body| body.part.local_bounds().placed(&body.part.pose)).collect();
        Self { content, tree: Tree::new(&bounds, 4), bodies }
    }

    /// Calls `visit` with at least the bodies that reach into `region`.
    pub fn visit_bodies(&self, region: &Bounds, mut visit: impl FnMut(&Body)) {
        self.tree.visit(region, &mut |index| visit(&self.bodies[index]));
    }
}
