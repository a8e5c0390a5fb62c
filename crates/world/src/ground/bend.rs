//! Open terrain, made anew to pass through anchors.

use std::sync::Arc;

use super::anchors::Evidence;
use super::foot::{SPRING_TRAVEL_M, Support};
use super::guess::Guess;
use crate::chunks::Chunks;
use crate::polyline::distance_m;
use crate::road::{Cover, Face, HeightField, Segments, Triangulation};
use crate::shapes::MeshCache;
use crate::{Body, Bounds, NO_OBJECT, Vec3};

/// Guessed points this close to an anchor are dropped, so that the ground comes to it gently.
const RUN_UP_M: f64 = 12.0;
/// Around something that only bounds the ground from above, the terrain climbs back by this gradient.
const HOLLOW_GRADIENT: f64 = 0.05;
/// A plane gets points this far apart, or farther if there would be more than so many along a side.
const GRID_M: f64 = 32.0;
const MOST_GRID_STEPS: f64 = 32.0;

/// All that bent terrain depends on.
#[derive(Debug, PartialEq)]
pub struct Bend {
    pub guess: Guess,
    pub anchors: Vec<Evidence>,
    pub region: Bounds,
}

/// A cache: what it gives never depends on what it holds.
#[derive(Debug, Default)]
pub struct BentTerrain {
    source: Option<Bend>,
    pub surface: Arc<HeightField>,
    pub bodies: Vec<Body>,
    meshes: MeshCache,
}

impl BentTerrain {
    pub fn follow(&mut self, bend: Bend) {
        if self.source.as_ref() != Some(&bend) {
            let (faces, mut chunks) = (bend.faces(), Chunks::default());
            faces.iter().for_each(|face| chunks.triangle(face.corners, bend.guess.material()));
            self.bodies = chunks.into_bodies(NO_OBJECT, &mut self.meshes).collect();
            (self.surface, self.source) = (Arc::new(HeightField::new(faces)), Some(bend));
            self.meshes.prune();
        }
    }
}

impl Bend {
    fn faces(&self) -> Vec<Face> {
        let (guess, guessed_m) = (&self.guess, self.guessed_points());
        let mut triangulation = Triangulation::default();
        guess
            .rim()
            .visit(&Bounds::of(guessed_m.iter().copied()), |edge| _ = triangulation.add_line(&guess.lowered(edge)));
        let is_sloped = matches!(guess, Guess::Plane(plane) if plane.gradient.norm() > 0.0);
        for anchor in &self.anchors {
            for point_m in anchor.foot.patch_m() {
                let Some(height_m) = guess.open_height_at(point_m) else { continue };
                // What fits the guess holds the terrain to it, without the noise that springs add to a vehicle's pose.
                if !anchor.fits() || is_sloped {
                    triangulation.add_point(point_m);
                } else if anchor.foot.gradient().is_none() || (point_m.z - height_m).abs() <= SPRING_TRAVEL_M {
                    triangulation.add_point(point_m.xy().push(height_m));
                }
            }
        }
        let rises = Rises::new(&self.anchors);
        guessed_m
            .into_iter()
            .filter_map(|point_m| rises.moved(point_m, guess.rim()))
            .for_each(|at| _ = triangulation.add_point(at));

        let faces = triangulation
            .triangles()
            .into_iter()
            .filter_map(|at| Face::new(at.map(|index| triangulation.points[index]), Cover::Open));
        faces.filter(|face| guess.is_open_at(face.centre())).collect()
    }

    /// Points of the first guess, whose triangles cover the region.
    fn guessed_points(&self) -> Vec<Vec3> {
        let mut points_m = Vec::new();
        match &self.guess {
            Guess::Lanes { road, .. } => road.surface.visit(&self.region, |face| {
                points_m.extend(self.guess.lowered(&face.corners).into_iter().filter(|_| face.cover == Cover::Open));
            }),
            Guess::Plane(plane) => {
                let Bounds { min, max } = self.region;
                let step_m = GRID_M * ((max - min).xy().max() / (GRID_M * MOST_GRID_STEPS)).ceil();
                let along = |axis: usize| {
                    ((min[axis] / step_m).floor() as i64..=(max[axis] / step_m).ceil() as i64)
                        .map(|at| at as f64 * step_m)
                };
                points_m
                    .extend(along(0).flat_map(|x_m| along(1).map(move |y_m| plane.settled(Vec3::new(x_m, y_m, 0.0)))));
            }
        }
        points_m
    }
}

/// The anchors by place, each with its rise above the first guess as its z.
struct Rises {
    firm: Segments,
    hollows: Segments,
}

impl Rises {
    fn new(anchors: &[Evidence]) -> Self {
        let index = |is_hollow: bool| {
            let anchors = anchors.iter().filter(|it| {
                is_hollow == (!it.fits() && it.rise_m < 0.0 && !matches!(it.foot.support, Support::Wheels(_)))
            });
            Segments::new(
                anchors.map(|it| [it.foot.point_m.xy().push(if it.fits() { 0.0 } else { it.rise_m }); 2]).collect(),
            )
        };
        Self { firm: index(false), hollows: index(true) }
    }

    /// A guessed point rises with the evidence that is nearest to it, which may be the road. None if it is dropped.
    fn moved(&self, point_m: Vec3, rim: &Segments) -> Option<Vec3> {
        let nearest = |index: &Segments| {
            index.nearest_to(point_m).map_or((f64::INFINITY, 0.0), |found| (distance_m(found, point_m), found.z))
        };
        let [(to_firm_m, firm_rise_m), (to_hollow_m, hollow_rise_m), (to_rim_m, _)] =
            [&self.firm, &self.hollows, rim].map(nearest);
        let mut rise_m = if to_firm_m < to_rim_m { firm_rise_m } else { 0.0 };
        if to_hollow_m < to_firm_m.min(to_rim_m) {
            rise_m = rise_m.min(hollow_rise_m + HOLLOW_GRADIENT * to_hollow_m);
        }
        (to_firm_m.min(to_hollow_m) > RUN_UP_M).then(|| point_m + Vec3::z() * rise_m)
    }
}
