//! The first guess of the ground, before any object has bent it.

use std::sync::Arc;

use super::plane::Plane;
use crate::road::{Cover, HeightField, Road, Segments};
use crate::{Material, Vec3};

static NO_RIM: Segments = Segments::EMPTY;

#[derive(Debug, Clone)]
pub enum Guess {
    /// The terrain that goes on from the lanes. Both are lowered by `drop_m` for a host that is sunk in them.
    Lanes {
        road: Arc<Road>,
        drop_m: f64,
    },
    Plane(Plane),
}

impl PartialEq for Guess {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Lanes { road, drop_m }, Self::Lanes { road: other, drop_m: other_m }) => {
                Arc::ptr_eq(road, other) && drop_m == other_m
            }
            (Self::Plane(plane), Self::Plane(other)) => plane == other,
            _ => false,
        }
    }
}

impl Guess {
    /// Without a road, all ground is paved.
    pub fn material(&self) -> &'static Material {
        if matches!(self, Self::Plane(_)) { &Material::Asphalt } else { &Material::Terrain }
    }

    /// The edges of the lanes.
    pub fn rim(&self) -> &Segments {
        if let Self::Lanes { road, .. } = self { road.rim() } else { &NO_RIM }
    }

    /// Points of the road, where they are drawn.
    pub fn lowered<const N: usize>(&self, points_m: &[Vec3; N]) -> [Vec3; N] {
        let drop_m = if let Self::Lanes { drop_m, .. } = self { *drop_m } else { 0.0 };
        points_m.map(|point_m| point_m - Vec3::z() * drop_m)
    }

    /// The height and cover of the level that is nearest to a point.
    pub fn level_at(&self, point_m: Vec3) -> Option<(f64, Cover)> {
        match self {
            Self::Lanes { road, drop_m } => {
                road.surface.level_at(point_m + Vec3::z() * *drop_m).map(|(height_m, cover)| (height_m - drop_m, cover))
            }
            Self::Plane(plane) => Some((plane.height_at(point_m), Cover::Open)),
        }
    }

    /// The lowest height that it or the `bent` terrain has at a place.
    pub fn lowest_m(&self, bent: Option<&HeightField>, point_m: Vec3) -> Option<f64> {
        let deep_m = point_m.xy().push(-1e9);
        let levels = [self.level_at(deep_m), bent.and_then(|bent| bent.level_at(deep_m))];
        levels.into_iter().flatten().map(|(height_m, _)| height_m).reduce(f64::min)
    }

    /// `None` on a lane.
    pub fn open_height_at(&self, point_m: Vec3) -> Option<f64> {
        self.level_at(point_m).filter(|&(_, cover)| cover == Cover::Open).map(|(height_m, _)| height_m)
    }

    /// Whether there is open terrain above or below a point. At a bridge there is a lane as well.
    pub fn is_open_at(&self, point_m: Vec3) -> bool {
        let Self::Lanes { road, .. } = self else { return true };
        let found = road.surface.best_at(point_m, |_, cover| Some(std::cmp::Reverse(cover)));
        found.is_none_or(|(_, cover)| cover == Cover::Open)
    }
}

/// The guess, and what the anchors have made of it.
#[derive(Debug)]
pub struct Terrain {
    pub guess: Guess,
    pub bent: Option<Arc<HeightField>>,
}

impl osiray_tracer::GroundLine for Terrain {
    /// A point is in the ground only by every level and guess at its place. What is wholly below a lane stands under a
    /// bridge.
    fn height_m(&self, point_m: Vec3, top_m: f64) -> f64 {
        let lowest_m = self.guess.lowest_m(self.bent.as_deref(), point_m);
        lowest_m.filter(|&lowest_m| lowest_m < top_m).unwrap_or(f64::NEG_INFINITY)
    }
}
