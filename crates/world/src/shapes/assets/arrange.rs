//! Brings a file's model into our axes, units and materials.

use std::{collections::BTreeMap, path::Path};

use super::files::Format;
use super::kind::Kind;
use super::model::{Face, Model, Surface, check_vertex};
use super::{Fault, gltf, keywords, obj, open_material, orientation, stl};
use crate::{Material, Part, Sides, Vec3, is_level};
use osiray_config::{AssetsConfig, MaterialName, ModelConfig, ModelSides};

/// A world model is cut into cubes of this size, each with its own origin, so that f32 keeps 0.02 mm.
const CELL_M: f64 = 256.0;

#[derive(Debug, PartialEq)]
pub enum Purpose {
    /// `material` is for the surfaces of which the asset tells nothing.
    Object {
        material: Material,
        kind: Kind,
    },
    World,
}

/// The model with x forward and z up, in metres, and with a material for every surface.
pub fn arranged(path: &Path, config: &ModelConfig, all: &AssetsConfig, purpose: &Purpose) -> Result<Model, Fault> {
    let format = Format::of(path).ok_or(Format::EXPECTED)?;
    let read_mesh = |path: &Path| {
        let mut model = match format {
            Format::Gltf | Format::OpenMaterial => gltf::read(path),
            Format::Obj => obj::read(path),
            Format::Stl => stl::read(path),
        }?;
        match config.sides {
            ModelSides::Auto if *purpose == Purpose::World => {}
            ModelSides::Auto => model.open_solids_from_within(),
            ModelSides::Front => model.faces.iter_mut().for_each(|face| face.sides = Sides::Front),
            ModelSides::Both => model.faces.iter_mut().for_each(|face| face.sides = Sides::Both),
        }
        Ok(model)
    };
    let mut model =
        if format == Format::OpenMaterial { open_material::read(path, &read_mesh) } else { read_mesh(path) }?;
    let corners = model.faces.iter().flat_map(|face| &face.corners);
    corners.chain(model.wheels.iter().map(|wheel| &wheel.centre)).try_for_each(check_vertex)?;
    if model.faces.iter().all(|Face { corners: [a, b, c], .. }| (b - a).cross(&(c - a)) == Vec3::zeros()) {
        return Err("it has no triangles".into());
    }

    let kind = if let Purpose::Object { kind, .. } = purpose { Some(*kind) } else { None };
    let axes = orientation::axes(config, format, &model, kind);
    model.transform(&(axes * config.unit_m.unwrap_or(1.0)).to_homogeneous());

    let usual = if let Purpose::Object { material, .. } = purpose { material } else { &Material::Concrete };
    for surface in &mut model.surfaces {
        let chosen = [&config.materials, &all.materials].into_iter().find_map(|table| chosen(table, &surface.name));
        let known = chosen.or(surface.material.take()).or_else(|| guessed(surface));
        surface.material = Some(known.unwrap_or_else(|| usual.clone()));
    }
    Ok(model)
}

/// What is transparent is glass, unless its name makes it a lamp's lens, a leaf or a decal.
fn guessed(surface: &Surface) -> Option<Material> {
    match keywords::material(&surface.name) {
        None | Some(Material::Plastic | Material::Metal | Material::Concrete) if surface.is_transparent => {
            Some(Material::Glass)
        }
        named => named,
    }
}

fn chosen(table: &BTreeMap<String, MaterialName>, name: &str) -> Option<Material> {
    let in_any_case = || table.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, material)| material);
    table.get(name).or_else(in_any_case).map(|&material| material.into())
}

/// No part has both level faces and others.
pub fn world_parts(model: &Model, origin_m: Vec3) -> Vec<Part> {
    let mut cells = BTreeMap::<([i64; 3], bool), Vec<&Face>>::new();
    for face in &model.faces {
        let cell = (face.corners.iter().sum::<Vec3>() / (3.0 * CELL_M)).map(|steps| steps.round() as i64);
        cells.entry((cell.into(), is_level(face.corners))).or_default().push(face);
    }
    let mut parts = Vec::new();
    for ((cell, _), faces) in &cells {
        let centre_m = Vec3::from(cell.map(|steps| steps as f64 * CELL_M));
        parts.extend(model.meshes(faces, centre_m).map(|mesh| Part::new(mesh.into(), (origin_m + centre_m).into())));
    }
    parts
}
