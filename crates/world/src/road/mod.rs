//! The road and the terrain around it, from lanes and their boundaries.

mod figures;
mod height_field;
mod levels;
mod paint;
mod plan;
mod sides;
mod surface;
mod terrain;
mod triangulation;
mod uprights;

use std::sync::OnceLock;

use levels::Levels;
pub use paint::Painter;
use plan::RoadPlan;
pub use surface::{Cover, Face, HeightField, column};
pub use triangulation::{Segments, Triangulation};

use super::chunks::Chunks;
use super::layer::Layer;
use super::polyline::length_m;
use super::shapes::MeshCache;
use super::{NO_OBJECT, StaticContent};
use osiray_base::warnings::Warnings;

#[derive(Debug, Default)]
pub struct Road {
    /// All ground, bridges included.
    pub surface: HeightField,
    /// The faces of bridges and tunnels come after so many others.
    grounded_faces: usize,
    pub has_tunnels: bool,
    rim: OnceLock<Segments>,
    /// The height of flat land that it was laid out for.
    land_m: Option<f64>,
    /// With their lines and kerbs.
    pub lanes: Layer,
    pub terrain: Layer,
    /// Guard rails and walls.
    pub uprights: Layer,
}

/// The longest piece that lines of this total length are cut into. It grows past 10,000 km, to bound the memory.
pub fn step_m(total_length_m: f64) -> f64 {
    64.0 * (total_length_m / 1e7).max(1.0)
}

impl Road {
    /// `land_m` is the height of the land around, if that is flat. It tells tunnels from bridges.
    pub fn new(content: &StaticContent, land_m: Option<f64>, meshes: &mut MeshCache, warnings: &mut Warnings) -> Self {
        let StaticContent { boundaries, lanes, .. } = content;
        let lengths_m = boundaries.iter().map(|boundary| length_m(&boundary.line_m()));
        let step_m = step_m(lengths_m.chain(lanes.iter().map(|lane| length_m(&lane.centre_line_m))).sum());
        let plan = RoadPlan::new(boundaries, lanes, step_m, warnings);
        let patches = HeightField::new(plan.patches.iter().flat_map(|patch| patch.faces.iter().copied()).collect());
        let Levels { lines, decks, has_tunnels } = levels::separate(&plan, &patches, step_m, land_m);
        let no_lanes = HeightField::default();
        let mut faces = height_field::faces(&lines, if plan.lacks_lanes { &no_lanes } else { &patches });
        if has_tunnels {
            let decks = HeightField::new(decks.clone());
            faces.retain(|face| !levels::is_portal(face, &decks));
        }
        let grounded_faces = faces.len();

        let [mut paved, mut terrain, mut uprights] = <[Chunks; 3]>::default();
        decks.iter().for_each(|face| levels::add_deck(face, &mut paved));
        faces.extend(decks);
        for face in &faces {
            let chunks = if face.cover == Cover::Open { &mut terrain } else { &mut paved };
            chunks.triangle(face.corners, face.cover.material());
        }
        let surface = HeightField::new(faces);
        let steps_m = [step_m, uprights::post_spacing_m(boundaries)];
        for boundary in boundaries.iter() {
            Painter { ground: &surface, chunks: &mut paved, step_m }.boundary(boundary);
            uprights::add(boundary, steps_m, if boundary.kind.is_upright() { &mut uprights } else { &mut paved });
        }
        let [lanes, terrain, uprights] =
            [paved, terrain, uprights].map(|chunks| chunks.into_bodies(NO_OBJECT, meshes).collect());
        Self { surface, grounded_faces, has_tunnels, rim: OnceLock::new(), land_m, lanes, terrain, uprights }
    }

    /// Whether it would be the same on land of this height.
    pub fn suits(&self, land_m: Option<f64>) -> bool {
        self.land_m == land_m || self.grounded_faces == self.surface.faces().len()
    }

    /// Where the open terrain meets the lanes. Only bent terrain needs it.
    pub fn rim(&self) -> &Segments {
        self.rim.get_or_init(|| height_field::rim(&self.surface.faces()[..self.grounded_faces]))
    }
}
