//! The road and the terrain around it, from lanes and their boundaries.

mod figures;
mod layout;
mod levels;
mod net;
mod paint;
mod sheet;
mod sides;
mod surface;
mod terrain;
mod uprights;

use std::sync::OnceLock;

use layout::Layout;
pub use net::{Net, Segments};
pub use paint::Painter;
pub use surface::{Cover, Face, Surface, column};

use super::chunks::Chunks;
use super::layer::Layer;
use super::polyline::length_m;
use super::shapes::MeshCache;
use super::{Boundary, Lane, List, NO_OBJECT};
use crate::notes::Notes;

#[derive(Debug, Default)]
pub struct Road {
    /// All ground, bridges included.
    pub surface: Surface,
    /// The faces of bridges come after so many others.
    grounded_faces: usize,
    rim: OnceLock<Segments>,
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
    pub fn new(boundaries: &List<Boundary>, lanes: &List<Lane>, meshes: &mut MeshCache, notes: &mut Notes) -> Self {
        let lengths_m = boundaries.iter().map(|boundary| length_m(&boundary.line_m()));
        let step_m = step_m(lengths_m.chain(lanes.iter().map(|lane| length_m(&lane.centre_line_m))).sum());
        let layout = Layout::new(boundaries, lanes, step_m, notes);
        let patches = Surface::new(layout.patches.iter().flat_map(|patch| patch.faces.iter().copied()).collect());
        let (lines, bridges) = levels::separate(&layout, &patches, step_m);
        let mut faces = sheet::faces(&lines, &if layout.lacks_lanes { Surface::default() } else { patches });
        let grounded_faces = faces.len();

        let [mut paved, mut terrain, mut uprights] = <[Chunks; 3]>::default();
        bridges.iter().for_each(|face| levels::add_deck(face, &mut paved));
        faces.extend(bridges);
        for face in &faces {
            let chunks = if face.cover == Cover::Open { &mut terrain } else { &mut paved };
            chunks.triangle(face.corners, face.cover.material());
        }
        let surface = Surface::new(faces);
        let steps_m = [step_m, uprights::post_spacing_m(boundaries)];
        for boundary in boundaries.iter() {
            Painter { ground: &surface, chunks: &mut paved, step_m }.boundary(boundary);
            uprights::add(boundary, steps_m, if boundary.kind.is_upright() { &mut uprights } else { &mut paved });
        }
        let [lanes, terrain, uprights] =
            [paved, terrain, uprights].map(|chunks| chunks.into_bodies(NO_OBJECT, meshes).collect());
        Self { surface, grounded_faces, rim: OnceLock::new(), lanes, terrain, uprights }
    }

    /// Where the open terrain meets the lanes. Only bent terrain needs it.
    pub fn rim(&self) -> &Segments {
        self.rim.get_or_init(|| sheet::rim(&self.surface.faces()[..self.grounded_faces]))
    }
}
