//! Brings a file's model into our axes, units and materials.

use std::{collections::BTreeMap, path::Path};

use nalgebra::Matrix3;

use super::files::Format;
use super::model::{Face, Model, check_vertex};
use super::{Fault, gltf, keywords, obj, open_material};
use crate::config::{AssetsConfig, MaterialName, ModelAxis, ModelConfig, ModelSides};
use crate::world::{Bounds, Material, Part, Sides, Vec3};

/// A world model is cut into cubes of this size, each with its own origin, so that f32 keeps 0.02 mm.
const CELL_M: f64 = 256.0;

#[derive(Debug, PartialEq)]
pub enum Purpose {
    /// `material` is for the surfaces of which the asset tells nothing.
    Object {
        material: Material,
        is_vehicle: bool,
    },
    World,
}

/// The model with x forward and z up, in metres, and with a material for every surface.
pub fn arranged(path: &Path, config: &ModelConfig, all: &AssetsConfig, purpose: &Purpose) -> Result<Model, Fault> {
    let format = Format::of(path).ok_or(Format::EXPECTED)?;
    let read_mesh = |path: &Path| {
        let mut model = if Format::of(path) == Some(Format::Obj) { obj::read(path) } else { gltf::read(path) }?;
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

    let is_vehicle = matches!(purpose, Purpose::Object { is_vehicle: true, .. });
    let axes = axes(config, format, &model.bounds(), is_vehicle);
    model.transform(&(axes * config.unit_m.unwrap_or(1.0)).to_homogeneous());

    let usual = if let Purpose::Object { material, .. } = purpose { material } else { &Material::Concrete };
    for surface in &mut model.surfaces {
        let chosen = [&config.materials, &all.materials].into_iter().find_map(|table| chosen(table, &surface.name));
        let known = chosen.or(surface.material.take()).or_else(|| keywords::material(&surface.name));
        surface.material = Some(known.unwrap_or_else(|| usual.clone()));
    }
    Ok(model)
}

fn chosen(table: &BTreeMap<String, MaterialName>, name: &str) -> Option<Material> {
    let in_any_case = || table.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, material)| material);
    table.get(name).or_else(in_any_case).map(|&material| material.into())
}

fn direction(axis: ModelAxis) -> Vec3 {
    match axis {
        ModelAxis::X => Vec3::x(),
        ModelAxis::Y => Vec3::y(),
        ModelAxis::Z => Vec3::z(),
        ModelAxis::MinusX => -Vec3::x(),
        ModelAxis::MinusY => -Vec3::y(),
        ModelAxis::MinusZ => -Vec3::z(),
    }
}

pub fn are_parallel(a: ModelAxis, b: ModelAxis) -> bool {
    direction(a).dot(&direction(b)) != 0.0
}

/// The rotation from the file's axes to ours.
fn axes(config: &ModelConfig, format: Format, bounds: &Bounds, is_vehicle: bool) -> Matrix3<f64> {
    // OBJ has no convention, but a model mostly stands on its zero.
    let stands_on = |axis: usize| bounds.min[axis].abs() <= 0.02 * bounds.size()[axis];
    let is_y_up = format != Format::Obj || (stands_on(1) && !stands_on(2));
    let [usual, other] = if is_y_up { [ModelAxis::Y, ModelAxis::Z] } else { [ModelAxis::Z, ModelAxis::Y] };
    let is_taken = config.front.is_some_and(|front| are_parallel(front, usual));
    let up = direction(config.up.unwrap_or(if is_taken { other } else { usual }));

    let front = config.front.map(direction).unwrap_or_else(|| {
        let ahead = if up.x == 0.0 { Vec3::x() } else { Vec3::y() };
        // A vehicle that lies across x faces glTF's +z, or the -y of modelling programs with z up.
        let across = ahead.cross(&up);
        let [ahead_size, across_size] = [ahead, across].map(|axis| bounds.size().dot(&axis).abs());
        if is_vehicle && format != Format::OpenMaterial && across_size > 1.2 * ahead_size { across } else { ahead }
    });
    Matrix3::from_columns(&[front, up.cross(&front), up]).transpose()
}

pub fn world_parts(model: &Model, origin_m: Vec3) -> Vec<Part> {
    let mut cells = BTreeMap::<[i64; 3], Vec<&Face>>::new();
    for face in &model.faces {
        let cell = (face.corners.iter().sum::<Vec3>() / (3.0 * CELL_M)).map(|steps| steps.round() as i64);
        cells.entry(cell.into()).or_default().push(face);
    }
    let mut parts = Vec::new();
    for (cell, faces) in &cells {
        let centre_m = Vec3::from(cell.map(|steps| steps as f64 * CELL_M));
        parts.extend(model.meshes(faces, centre_m).map(|mesh| Part::new(mesh.into(), (origin_m + centre_m).into())));
    }
    parts
}
