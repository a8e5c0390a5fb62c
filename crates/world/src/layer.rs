//! Bodies that stand still, with an index by place.

use super::{Body, Bounds};
use osiray_tracer::Bvh;

#[derive(Debug, Default)]
pub struct Layer {
    pub bodies: Vec<Body>,
    bounds: Vec<Bounds>,
    bvh: Bvh,
}

impl FromIterator<Body> for Layer {
    fn from_iter<I: IntoIterator<Item = Body>>(bodies: I) -> Self {
        let bodies = Vec::from_iter(bodies);
        let bounds: Vec<Bounds> = bodies.iter().map(|body| body.part.local_bounds().placed(&body.part.pose)).collect();
        Self { bvh: Bvh::new(&bounds, 4), bounds, bodies }
    }
}

impl Layer {
    /// Calls `visit` with the bodies that reach into `region`.
    pub fn visit(&self, region: &Bounds, mut visit: impl FnMut(&Body)) {
        self.visit_indices(region, |index| visit(&self.bodies[index]));
    }

    pub fn visit_indices(&self, region: &Bounds, mut visit: impl FnMut(usize)) {
        self.bvh.visit(region, &mut |index| {
            if self.bounds[index].overlaps(region) {
                visit(index);
            }
        });
    }
}
