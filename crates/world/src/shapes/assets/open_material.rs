//! Reads ASAM OpenMATERIAL 3D: assets (.xoma), mappings (.xomm), materials (.xomp) and BRDF tables (.xompt).

use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};
use std::f64::consts::{PI, TAU};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use super::files::{self, Format, identity, in_file, named_by_path, read_json};
use super::model::{Face, Model, Surface};
use super::texture::{MAX_SPLITS, MAX_TEXTURES, Texture};
use super::{Fault, keywords};
use crate::{Backscatter, Material, Measured};

/// Assets may hold others to this depth. Deeper ones are taken to hold themselves.
const MAX_DEPTH: usize = 8;
/// How near a tabulated direction must be to that of the beam.
const TOLERANCE_RAD: f64 = 0.02;
/// A row with a larger BRDF is ignored. The best retroreflectors have about 1000 per steradian.
const MAX_BRDF: f64 = 1e6;
/// Of a mapping. It bounds the work.
const MAX_COLOURS: usize = 1024;

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct AssetFile {
    material_mapping_uri: Option<String>,
    material_texture_assignment: Vec<(String, String)>,
    #[serde(alias = "materialReplacement")]
    material_replacements: Vec<(String, String)>,
    external_asset_references: Vec<ExternalAsset>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ExternalAsset {
    reference_node: String,
    external_asset_uri: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mapping {
    #[serde(skip)]
    path: PathBuf,
    /// Rows of a key, a material's path and a description.
    material_mapping: Vec<Vec<String>>,
}

impl Mapping {
    fn read(asset: &Path, uri: &str) -> Result<Self, Fault> {
        let path = named_by_path(asset, uri)?;
        let mapping: Self = read_json(&path)?;
        if mapping.material_mapping.iter().any(|row| row.len() < 2) {
            return Err(in_file(&path, "a row lacks its key or its material"));
        }
        Ok(Self { path, ..mapping })
    }
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct MaterialFile {
    metadata: Metadata,
    material_properties: Properties,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Metadata {
    name: String,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Properties {
    brdf_uris: BTreeSet<String>,
}

#[derive(Deserialize)]
struct BrdfFile {
    brdf: Brdf,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Brdf {
    /// The wavelength, the incident zenith, the exit zenith, the exit azimuth and the BRDF. Each may be null.
    lookup_table: Vec<[Option<f64>; 5]>,
}

/// The model file that shares its name with an asset file.
pub fn mesh_path(asset: &Path) -> Option<PathBuf> {
    let endings = Format::ENDINGS.into_iter().filter(|(_, format)| *format == Format::Gltf);
    endings.map(|(ending, _)| asset.with_extension(ending)).find(|path| path.exists())
}

pub fn read(path: &Path, read_mesh: &dyn Fn(&Path) -> Result<Model, Fault>) -> Result<Model, Fault> {
    let mut reader = Reader { read_mesh, assets: BTreeMap::new(), materials: BTreeMap::new(), fault: None };
    let model = reader.asset(path, 0)?;
    let flaw = reader.fault.map(|fault| format!("some materials go by their names alone: {fault}"));
    Ok(Model { flaw: flaw.or(model.flaw), ..model })
}

#[derive(Default)]
struct KnownMaterial {
    name: String,
    tables: Vec<Backscatter>,
    /// The tables with each fallback that they have been given, for surfaces to share.
    measured: Vec<Arc<Measured>>,
}

/// Reads each file once, however often it is named.
struct Reader<'a> {
    read_mesh: &'a dyn Fn(&Path) -> Result<Model, Fault>,
    assets: BTreeMap<PathBuf, Model>,
    materials: BTreeMap<PathBuf, KnownMaterial>,
    fault: Option<Fault>,
}

impl Reader<'_> {
    /// A file that only describes materials does not cost the asset its shape.
    fn if_readable<T>(&mut self, file: Result<T, Fault>) -> Option<T> {
        file.map_err(|fault| _ = self.fault.get_or_insert(fault)).ok()
    }

    fn asset(&mut self, path: &Path, depth: usize) -> Result<Model, Fault> {
        if depth > MAX_DEPTH {
            return Err(in_file(path, "its external assets lead back to it"));
        }
        let asset: AssetFile = read_json(path)?;
        let mesh = mesh_path(path).ok_or_else(|| in_file(path, "no .gltf or .glb of its name lies beside it"))?;
        let mut model = (self.read_mesh)(&mesh)?;
        if let Some(uri) = &asset.material_mapping_uri
            && let Some(mapping) = self.if_readable(Mapping::read(path, uri))
        {
            self.map_materials(path, &asset, &mapping, &mut model)?;
        }
        let (mut held, mut faces, mut surfaces) = (Vec::new(), 0, 0);
        for ExternalAsset { reference_node, external_asset_uri } in &asset.external_asset_references {
            let node = model.nodes.get(reference_node);
            let transform = *node.ok_or_else(|| in_file(&mesh, format_args!("it has no node {reference_node}")))?;
            let inner_path = identity(&named_by_path(path, external_asset_uri)?);
            if !self.assets.contains_key(&inner_path) {
                let inner = self.asset(&inner_path, depth + 1)?;
                self.assets.insert(inner_path.clone(), inner);
            }
            let inner = &self.assets[&inner_path];
            (faces, surfaces) = (faces + inner.faces.len(), surfaces + inner.surfaces.len());
            model.check_room(faces, surfaces)?;
            held.push((inner_path, transform));
        }
        model.reserve(faces)?;
        for (inner_path, transform) in held {
            let (inner, first_surface) = (&self.assets[&inner_path], model.surfaces.len());
            for face in &inner.faces {
                model.push(Face {
                    surface: first_surface + face.surface,
                    mount: None,
                    ..face.transformed(&transform)
                })?;
            }
            model.surfaces.extend(inner.surfaces.iter().cloned());
            model.flaw = model.flaw.or_else(|| inner.flaw.clone());
        }
        Ok(model)
    }

    fn map_materials(
        &mut self,
        path: &Path,
        asset: &AssetFile,
        mapping: &Mapping,
        model: &mut Model,
    ) -> Result<(), Fault> {
        let rows = &mapping.material_mapping;
        // Of those with one key, the first counts.
        let by_key: BTreeMap<_, _> = rows.iter().rev().map(|row| (&row[0], row)).collect();
        let keys: BTreeMap<_, _> = asset.material_replacements.iter().rev().map(|(name, key)| (name, key)).collect();
        for surface in &mut model.surfaces {
            if let Some(row) = by_key.get(keys.get(&surface.name).copied().unwrap_or(&surface.name)) {
                surface.material = self.material(mapping, row, &surface.name);
            }
        }

        let coloured: Vec<(&Vec<String>, [u8; 3])> =
            rows.iter().filter_map(|row| Some((row, colour(&row[0])?))).collect();
        let palette: Vec<[u8; 3]> = coloured.iter().map(|(_, colour)| *colour).collect();
        if palette.len() > MAX_COLOURS || asset.material_texture_assignment.len() > MAX_TEXTURES {
            let fault = in_file(path, format_args!("it has over {MAX_TEXTURES} textures or {MAX_COLOURS} colours"));
            self.fault.get_or_insert(fault);
            return Ok(());
        }
        // A second texture for one material would split its faces all over again.
        let textures: BTreeMap<_, _> = asset.material_texture_assignment.iter().cloned().collect();
        for (name, uri) in textures.iter().filter(|_| !palette.is_empty()) {
            let texture = named_by_path(path, uri)
                .and_then(|path| Texture::decode(&files::read(&path)?).map_err(|fault| in_file(&path, fault)));
            let Some(texture) = self.if_readable(texture) else { continue };
            // The surface of each colour, made when it is first met.
            let mut surfaces = BTreeMap::new();
            for face in std::mem::take(&mut model.faces) {
                if model.surfaces[face.surface].name != *name {
                    model.push(face)?;
                    continue;
                }
                for (piece, colour) in texture.split(face, MAX_SPLITS, |texel| nearest(&palette, texel)) {
                    if let Entry::Vacant(entry) = surfaces.entry(colour) {
                        entry.insert(model.surfaces.len());
                        let material = self.material(mapping, coloured[colour].0, name);
                        model.surfaces.push(Surface { name: name.clone(), material, is_transparent: false });
                    }
                    model.push(Face { surface: surfaces[&colour], ..piece })?;
                }
            }
        }
        Ok(())
    }

    /// The material of a mapping's row; `None` if it has neither tables nor a telling name.
    fn material(&mut self, mapping: &Mapping, row: &[String], surface_name: &str) -> Option<Material> {
        let path = self.if_readable(named_by_path(&mapping.path, &row[1]));
        let mut unknown = KnownMaterial::default();
        let KnownMaterial { name, tables, measured } = path.map_or(&mut unknown, |path| self.material_file(&path));
        let fallback = [name.as_str(), row.get(2).map_or("", |description| description), surface_name]
            .into_iter()
            .find_map(keywords::material);
        if tables.is_empty() {
            return fallback;
        }
        let fallback = fallback.unwrap_or(Material::Concrete);
        let variant = measured.iter().position(|known| known.fallback == fallback).unwrap_or_else(|| {
            measured.push(Arc::new(Measured { fallback, tables: tables.clone() }));
            measured.len() - 1
        });
        Some(Material::Measured(measured[variant].clone()))
    }

    fn material_file(&mut self, path: &Path) -> &mut KnownMaterial {
        let known = self.materials.remove(path).unwrap_or_else(|| {
            let file: MaterialFile = self.if_readable(read_json(path)).unwrap_or_default();
            let tables =
                file.material_properties.brdf_uris.iter().map(|uri| read_json::<BrdfFile>(&named_by_path(path, uri)?));
            let rows =
                tables.filter_map(|table| self.if_readable(table)).flat_map(|table| table.brdf.lookup_table).collect();
            KnownMaterial { name: file.metadata.name, tables: backscatter(rows), measured: Vec::new() }
        });
        self.materials.entry(path.into()).or_insert(known)
    }
}

/// The nearest colour of a palette, since the borders in a texture are often blended.
fn nearest(palette: &[[u8; 3]], texel: [u8; 4]) -> usize {
    let distance = |&entry: &usize| (0..3).map(|at| u32::from(palette[entry][at].abs_diff(texel[at]))).sum::<u32>();
    (0..palette.len()).min_by_key(distance).unwrap_or(0)
}

/// Reads `rgb:R;G;B`.
fn colour(key: &str) -> Option<[u8; 3]> {
    let channels = key.strip_prefix("rgb:")?.split(';').map(|channel| channel.trim().parse().ok());
    channels.collect::<Option<Vec<u8>>>()?.try_into().ok()
}

/// The part of BRDF tables that leads back to the source: exit azimuth 0, and the exit zenith of the incidence.
fn backscatter(rows: Vec<[Option<f64>; 5]>) -> Vec<Backscatter> {
    // A null costs its row, but an exit along the normal needs no azimuth.
    let known = |[wavelength_m, incidence, zenith, azimuth, brdf]: [Option<f64>; 5]| {
        Some([wavelength_m?, incidence?, zenith?, azimuth.or(zenith.filter(|&zenith| zenith == 0.0))?, brdf?])
    };
    let mut rows: Vec<[f64; 5]> = rows.into_iter().filter_map(known).collect();
    // Along the normal, every azimuth is the same direction.
    let leads_back =
        |zenith: f64, azimuth: f64| azimuth.abs().min((TAU - azimuth).abs()) <= TOLERANCE_RAD || zenith == 0.0;
    rows.retain(|&[_, incidence, zenith, azimuth, brdf]| {
        leads_back(zenith, azimuth) && incidence.abs().max(zenith.abs()) <= PI && (0.0..=MAX_BRDF).contains(&brdf)
    });
    rows.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])).then(a[2].total_cmp(&b[2])));
    let at_incidence = |rows: &[[f64; 5]]| {
        let incidence_rad = rows[0][1];
        let (below, above) = rows.split_at(rows.partition_point(|row| row[2] < incidence_rad));
        let brdf = match (below.last(), above.first()) {
            (Some(low), Some(high)) => low[4] + (high[4] - low[4]) * (incidence_rad - low[2]) / (high[2] - low[2]),
            (low, high) => low.or(high).filter(|row| (row[2] - incidence_rad).abs() <= TOLERANCE_RAD)?[4],
        };
        Some([incidence_rad, PI * brdf])
    };
    let table = |rows: &[[f64; 5]]| Backscatter {
        wavelength_m: rows[0][0],
        by_incidence: rows.chunk_by(|a, b| a[1] == b[1]).filter_map(at_incidence).collect(),
    };
    rows.chunk_by(|a, b| a[0] == b[0]).map(table).filter(|table| !table.by_incidence.is_empty()).collect()
}
