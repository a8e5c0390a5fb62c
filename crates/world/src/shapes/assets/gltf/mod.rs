//! Reads glTF and GLB.
//!
//! The `gltf` crate only splits the container here. Its document holds transforms in f32, which misplaces a world in
//! map coordinates by decimetres, and its readers panic on some broken files.

mod accessor;
mod cutout;
mod glb;
mod primitive;

use std::collections::BTreeSet;
use std::{borrow::Cow, path::Path};

use accessor::{Accessor, BufferView, Data};
use cutout::{Colour, Image, TextureSource};
use data_url::DataUrl;
pub use glb::{Glb, container};
use nalgebra::{Matrix4, Quaternion};
use primitive::{Primitive, PrimitiveTriangles};
use serde::Deserialize;

use super::Fault;
use super::files::{self, MAX_ASSET_BYTES, in_file, named_by_uri, parse_json};
use super::model::{Face, Freedom, Model, Mount, Surface, WheelNode, transformed};
use super::role::Role;
use crate::{Rotation, Sides, Vec3};

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    extensions_required: Vec<String>,
    scene: usize,
    scenes: Vec<GltfScene>,
    nodes: Vec<GltfNode>,
    meshes: Vec<Mesh>,
    skins: Vec<Skin>,
    materials: Vec<Material>,
    textures: Vec<TextureSource>,
    images: Vec<Image>,
    accessors: Vec<Accessor>,
    buffer_views: Vec<BufferView>,
    buffers: Vec<Buffer>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct GltfScene {
    nodes: Vec<usize>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct GltfNode {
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
    name: Option<String>,
    primitives: Vec<Primitive>,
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
    alpha_mode: String,
    alpha_cutoff: Option<f64>,
    pbr_metallic_roughness: Colour,
    extensions: cutout::Extensions,
}

#[derive(Deserialize)]
struct Buffer {
    uri: Option<String>,
}

fn item<'a, T>(items: &'a [T], index: usize, kind: &str) -> Result<&'a T, Fault> {
    items.get(index).ok_or_else(|| format!("it has no {kind} {index}"))
}

pub fn read(path: &Path) -> Result<Model, Fault> {
    let bytes = files::read(path)?;
    let glb = container(&bytes).map_err(|fault| in_file(path, fault))?;
    let document: Document = parse_json(path, glb.as_ref().map_or(&bytes, |glb| &glb.json))?;
    let changes_geometry = |name: &&String| name.contains("compression") || name.contains("instancing");
    if let Some(extension) = document.extensions_required.iter().find(changes_geometry) {
        return Err(in_file(path, format_args!("{extension} is not supported; export the model without it")));
    }
    let linked = |uri: &str| match DataUrl::process(uri) {
        Ok(url) => url.decode_to_vec().map(|(data, _)| data.into()).map_err(|error| in_file(path, error)),
        Err(_) => files::read(&named_by_uri(path, uri)?).map(Cow::from),
    };
    let buffer = |buffer: &Buffer| match &buffer.uri {
        None => glb.as_ref().and_then(|glb| glb.bin.as_deref()).map(Cow::from).ok_or("a buffer has no data".into()),
        Some(uri) => linked(uri),
    };
    let (mut buffers, mut total_bytes) = (Vec::new(), 0);
    for bytes in document.buffers.iter().map(buffer) {
        let bytes: Cow<[u8]> = bytes?;
        total_bytes += bytes.len();
        if total_bytes > MAX_ASSET_BYTES {
            return Err(in_file(path, "its buffers are larger than 2 GiB"));
        }
        buffers.push(bytes);
    }
    let data = Data { accessors: &document.accessors, views: &document.buffer_views, buffers: &buffers };
    let mut model = document.model(&data).map_err(|fault| in_file(path, fault))?;
    document.cut_out(&mut model, |image| match (&image.uri, image.buffer_view) {
        (Some(uri), _) => linked(uri),
        (None, view) => data.view(view.ok_or("it has no data")?).map(Cow::from),
    })?;
    Ok(model)
}

/// The URIs of the images that cut holes into a document's faces.
pub fn cutout_uris(tree: &serde_json::Value) -> BTreeSet<String> {
    let document = Document::deserialize(tree).unwrap_or_default();
    let cutouts = document.materials.iter().filter_map(|material| document.cutout(material));
    cutouts.filter_map(|cutout| document.images.get(cutout.image)?.uri.clone()).collect()
}

/// Where a node is in the model, the wheel that it follows, and what its name and those above it say.
type Placing = (Matrix4<f64>, Option<Mount>, Role);

impl Document {
    fn model(&self, data: &Data) -> Result<Model, Fault> {
        let surface = |material: &Material| Surface {
            name: material.name.clone(),
            material: None,
            is_transparent: material.is_transparent(),
        };
        let mut model = Model { surfaces: self.materials.iter().map(surface).collect(), ..Model::default() };
        let placings = self.placings(&mut model)?;
        let placed =
            self.nodes.iter().zip(&placings).filter_map(|(node, placing)| Some((node, node.mesh?, (*placing)?)));
        // A fault in a mesh counts only if the scene has it.
        let meshes: Vec<_> = self.meshes.iter().map(|mesh| mesh.open(data)).collect();
        let opened = |mesh: usize| item(&meshes, mesh, "mesh")?.as_ref().map_err(Fault::clone);
        let mut faces = 0_usize;
        for (_, mesh, _) in placed.clone() {
            faces = faces.saturating_add(opened(mesh)?.1);
        }
        model.reserve(faces)?;

        for (node, mesh, (transform, mount, role)) in placed {
            let role = role.within(Role::of(item(&self.meshes, mesh, "mesh")?.name.as_deref().unwrap_or_default()));
            let transform = node.skin.map_or(Ok(transform), |skin| self.bind_pose(skin, &placings, data))?;
            // For the primitives that have no material.
            let own_surface = model.surfaces.len();
            model.surfaces.push(Surface { name: node.name.clone(), ..Surface::default() });
            for triangles in &opened(mesh)?.0 {
                let material = triangles.material.map(|index| item(&self.materials, index, "material")).transpose()?;
                let sides =
                    if material.is_none_or(|material| material.double_sided) { Sides::Both } else { Sides::Front };
                let surface = triangles.material.unwrap_or(own_surface);
                triangles.visit(|corners, texture_at| {
                    model.push(Face { corners, texture_at, surface, sides, mount, role }.transformed(&transform))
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
            roots.into_iter().map(|root| (root, (Matrix4::identity(), None, Role::default()))).collect();
        while let Some((index, (parent, mount, role))) = pending.pop() {
            let node = item(&self.nodes, index, "node")?;
            let transform = parent * node.transform();
            let mount = wheel_mount(&node.name, &transform, &mut model.wheels).or(mount);
            let placing = (transform, mount, Role::of(&node.name).within(role));
            if placings[index].replace(placing).is_some() {
                return Err(format!("node {index} is part of a cycle or has two parents"));
            }
            model.nodes.entry(node.name.clone()).or_insert(transform);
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
        Ok(joint * Matrix4::from_column_slice(&data.elements::<16>(matrices)?.get(0).ok_or("it has no bind matrix")?))
    }
}

impl Mesh {
    /// Its primitives that have triangles, and how many those are.
    fn open<'a>(&self, data: &Data<'a>) -> Result<(Vec<PrimitiveTriangles<'a>>, usize), Fault> {
        let opened = self.primitives.iter().filter_map(|primitive| primitive.open(data).transpose());
        let primitives: Vec<PrimitiveTriangles> = opened.collect::<Result<_, _>>()?;
        let count = primitives.iter().map(|triangles| triangles.count).fold(0, usize::saturating_add);
        Ok((primitives, count))
    }
}

impl GltfNode {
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
    let number = |text: &str| text.parse::<u32>().ok().filter(|&number| number < 32);
    let [axle, index] = [number(axle)?, number(index)?];
    let wheel = wheels.iter().position(|wheel| (wheel.axle, wheel.index) == (axle, index)).unwrap_or_else(|| {
        wheels.push(WheelNode { axle, index, centre: transformed(transform, Vec3::zeros()) });
        wheels.len() - 1
    });
    Some(Mount { wheel, freedom })
}
