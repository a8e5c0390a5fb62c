//! Reads glTF and GLB.
//!
//! The `gltf` crate only splits the container here. Its document holds transforms in f32, which misplaces a world in
//! map coordinates by decimetres, and its readers panic on some broken files.

mod accessor;

use std::collections::{BTreeMap, BTreeSet};
use std::{borrow::Cow, path::Path};

use ::gltf::Glb;
use accessor::{Accessor, Data, View};
use data_url::DataUrl;
use nalgebra::{Matrix4, Quaternion};
use serde::Deserialize;

use super::Fault;
use super::files::{self, in_file, named_by_uri, parse_json};
use super::model::{Face, Freedom, Model, Mount, Surface, WheelNode, transformed};
use crate::world::{Rotation, Sides, Vec3};

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    extensions_required: Vec<String>,
    scene: usize,
    scenes: Vec<Scene>,
    nodes: Vec<Node>,
    meshes: Vec<Mesh>,
    skins: Vec<Skin>,
    materials: Vec<Material>,
    accessors: Vec<Accessor>,
    buffer_views: Vec<View>,
    buffers: Vec<Buffer>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Scene {
    nodes: Vec<usize>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Node {
    name: String,
    children: Vec<usize>,
    mesh: Option<usize>,
    skin: Option<usize>,
    matrix: Option<[f64; 16]>,
    translation: [f64; 3],
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
}

#[derive(Deserialize)]
struct Mesh {
    primitives: Vec<Primitive>,
}

#[derive(Deserialize)]
struct Primitive {
    attributes: BTreeMap<String, usize>,
    indices: Option<usize>,
    material: Option<usize>,
    mode: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Skin {
    joints: Vec<usize>,
    inverse_bind_matrices: Option<usize>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Material {
    name: String,
    double_sided: bool,
}

#[derive(Deserialize)]
struct Buffer {
    uri: Option<String>,
}

fn item<'a, T>(items: &'a [T], index: usize, kind: &str) -> Result<&'a T, Fault> {
    items.get(index).ok_or_else(|| format!("it has no {kind} {index}"))
}

/// The chunks of a GLB, or `None` for a file of another kind.
pub fn container(bytes: &[u8]) -> Result<Option<Glb<'_>>, Fault> {
    match bytes {
        [b'g', b'l', b'T', b'F', _, _, _, _, 0..12, 0, 0, 0, ..] => Err("its header gives too small a length".into()),
        [b'g', b'l', b'T', b'F', ..] => Glb::from_slice(bytes).map(Some).map_err(|error| error.to_string()),
        _ => Ok(None),
    }
}

pub fn read(path: &Path) -> Result<Model, Fault> {
    let bytes = files::read(path)?;
    let glb = container(&bytes).map_err(|fault| in_file(path, fault))?;
    let document: Document = parse_json(path, glb.as_ref().map_or(&bytes, |glb| &glb.json))?;
    let changes_geometry = |name: &&String| name.contains("compression") || name.contains("instancing");
    if let Some(extension) = document.extensions_required.iter().find(changes_geometry) {
        return Err(in_file(path, format_args!("{extension} is not supported; export the model without it")));
    }
    let buffer = |buffer: &Buffer| match &buffer.uri {
        None => glb.as_ref().and_then(|glb| glb.bin.as_deref()).map(Cow::from).ok_or("a buffer has no data".into()),
        Some(uri) => match DataUrl::process(uri) {
            Ok(url) => url.decode_to_vec().map(|(data, _)| data.into()).map_err(|error| in_file(path, error)),
            Err(_) => files::read(&named_by_uri(path, uri)?).map(Cow::from),
        },
    };
    let buffers: Vec<_> = document.buffers.iter().map(buffer).collect::<Result<_, Fault>>()?;
    let data = Data { accessors: &document.accessors, views: &document.buffer_views, buffers: &buffers };
    document.model(&data).map_err(|fault| in_file(path, fault))
}

/// Where a node is in the model, and the wheel that it follows.
type Placing = (Matrix4<f64>, Option<Mount>);

impl Document {
    fn model(&self, data: &Data) -> Result<Model, Fault> {
        let surface = |material: &Material| Surface { name: material.name.clone(), material: None };
        let mut model = Model { surfaces: self.materials.iter().map(surface).collect(), ..Model::default() };
        let placings = self.placings(&mut model)?;
        for (node, placing) in self.nodes.iter().zip(&placings) {
            let (Some(mesh), Some((transform, mount))) = (node.mesh, *placing) else { continue };
            let transform = node.skin.map_or(Ok(transform), |skin| self.bind_pose(skin, &placings, data))?;
            for primitive in &item(&self.meshes, mesh, "mesh")?.primitives {
                let material = primitive.material.map(|index| item(&self.materials, index, "material")).transpose()?;
                let sides =
                    if material.is_none_or(|material| material.double_sided) { Sides::Both } else { Sides::Front };
                let surface = primitive.material.unwrap_or_else(|| {
                    model.surfaces.push(Surface { name: node.name.clone(), material: None });
                    model.surfaces.len() - 1
                });
                primitive.visit_triangles(data, |corners, texture_at| {
                    model.push(Face { corners, texture_at, surface, sides, mount }.transformed(&transform))
                })?;
            }
        }
        Ok(model)
    }

    /// For each node; `None` for those outside the scene. Enters the named nodes and the wheels in `model`.
    fn placings(&self, model: &mut Model) -> Result<Vec<Option<Placing>>, Fault> {
        let roots = if self.scenes.is_empty() {
            self.orphans()
        } else {
            item(&self.scenes, self.scene, "scene")?.nodes.clone()
        };
        let mut placings = vec![None; self.nodes.len()];
        let mut pending: Vec<(usize, Placing)> =
            roots.into_iter().map(|root| (root, (Matrix4::identity(), None))).collect();
        while let Some((index, (parent, mount))) = pending.pop() {
            let node = item(&self.nodes, index, "node")?;
            let transform = parent * node.transform();
            let placing = (transform, wheel_mount(&node.name, &transform, &mut model.wheels).or(mount));
            if placings[index].replace(placing).is_some() {
                return Err(format!("node {index} is part of a cycle or has two parents"));
            }
            model.nodes.push((node.name.clone(), transform));
            pending.extend(node.children.iter().map(|&child| (child, placing)));
        }
        Ok(placings)
    }

    fn orphans(&self) -> Vec<usize> {
        let children: BTreeSet<_> = self.nodes.iter().flat_map(|node| &node.children).collect();
        (0..self.nodes.len()).filter(|node| !children.contains(node)).collect()
    }

    /// A skinned mesh is not animated: it keeps the pose in which it was modelled, and goes where its first joint is.
    fn bind_pose(&self, skin: usize, placings: &[Option<Placing>], data: &Data) -> Result<Matrix4<f64>, Fault> {
        let skin = item(&self.skins, skin, "skin")?;
        let joint =
            item(placings, *item(&skin.joints, 0, "joint")?, "node")?.map_or(Matrix4::identity(), |placing| placing.0);
        let Some(matrices) = skin.inverse_bind_matrices else { return Ok(joint) };
        Ok(joint * Matrix4::from_column_slice(item(&data.read::<16>(matrices)?, 0, "bind matrix")?))
    }
}

impl Node {
    fn transform(&self) -> Matrix4<f64> {
        self.matrix.map(|columns| Matrix4::from_column_slice(&columns)).unwrap_or_else(|| {
            let rotation =
                self.rotation.map_or(Rotation::identity(), |xyzw| Rotation::new_normalize(Quaternion::from(xyzw)));
            let scaling = Matrix4::new_nonuniform_scaling(&Vec3::from(self.scale.unwrap_or([1.0; 3])));
            Matrix4::new_translation(&Vec3::from(self.translation)) * rotation.to_homogeneous() * scaling
        })
    }
}

/// The wheel that a node with one of OpenMATERIAL's names moves with. The first node of a wheel gives its centre.
fn wheel_mount(name: &str, transform: &Matrix4<f64>, wheels: &mut Vec<WheelNode>) -> Option<Mount> {
    let kinds = [("Steering_Rotating_", Freedom::Rolls), ("Steering_", Freedom::Steers), ("", Freedom::Shifts)];
    let name = name.strip_prefix("Grp_Wheel_")?;
    let (numbers, freedom) = kinds.into_iter().find_map(|(kind, freedom)| Some((name.strip_prefix(kind)?, freedom)))?;
    let (axle, index) = numbers.split_once('_')?;
    let [axle, index] = [axle.parse::<u8>().ok()?, index.parse().ok()?].map(u32::from);
    let wheel = wheels.iter().position(|wheel| (wheel.axle, wheel.index) == (axle, index)).unwrap_or_else(|| {
        wheels.push(WheelNode { axle, index, centre: transformed(transform, Vec3::zeros()) });
        wheels.len() - 1
    });
    Some(Mount { wheel, freedom })
}

impl Primitive {
    /// Calls `visit` with the corners and texture coordinates of each triangle. Points and lines have none.
    fn visit_triangles(
        &self,
        data: &Data,
        mut visit: impl FnMut([Vec3; 3], [[f32; 2]; 3]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        const LIST: u32 = 4;
        const STRIP: u32 = 5;
        const FAN: u32 = 6;
        let (Some(&positions), mode @ LIST..=FAN) = (self.attributes.get("POSITION"), self.mode.unwrap_or(LIST)) else {
            return Ok(());
        };
        let positions = data.read::<3>(positions)?;
        let texture = self.attributes.get("TEXCOORD_0").map_or(Ok(Vec::new()), |&accessor| data.read::<2>(accessor))?;
        let indices: Vec<usize> = match self.indices {
            Some(accessor) => data.read::<1>(accessor)?.into_iter().map(|[index]| index as usize).collect(),
            None => (0..positions.len()).collect(),
        };
        if let Some(index) = indices.iter().find(|&&index| index >= positions.len()) {
            return Err(format!("a triangle has the index {index}, but there are {} vertices", positions.len()));
        }
        for first in (0..indices.len().saturating_sub(2)).step_by(if mode == LIST { 3 } else { 1 }) {
            let places = match mode {
                FAN => [0, first + 1, first + 2],
                STRIP if first % 2 == 1 => [first + 1, first, first + 2],
                _ => [first, first + 1, first + 2],
            };
            let vertices = places.map(|place| indices[place]);
            let texture_at =
                vertices.map(|vertex| texture.get(vertex).map_or([0.0; 2], |at| at.map(|value| value as f32)));
            visit(vertices.map(|vertex| positions[vertex].into()), texture_at)?;
        }
        Ok(())
    }
}
