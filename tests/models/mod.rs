//! Small assets in every format, and a folder to write them into.

#![allow(dead_code, reason = "each test file uses its own part")]

use std::{f64::consts::PI, fs, path::PathBuf};

use osiray::SensorConfig;
use osiray_world::shapes::Shapes;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

/// A tetrahedron with its right angle at the origin, which shows how each axis has been turned.
const CORNERS: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 1.0]];
const INDICES: [u16; 12] = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3];
pub const OBJ: &str =
    "mtllib none.mtl\nv 0 0 0\nv 4 0 0\nv 0 2 0\nv 0 0 1\nusemtl Window_Glass\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

/// Texture coordinates follow the indices: u runs along x.
pub fn buffer() -> Vec<u8> {
    let floats = |values: &[f32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>();
    let texture = floats(&[0.0, 0.5, 1.0, 0.5, 0.0, 0.5, 0.0, 0.5]);
    [floats(CORNERS.as_flattened()), INDICES.map(u16::to_le_bytes).concat(), texture].concat()
}

pub fn gltf(uri: &str) -> Value {
    json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "name": "Root"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 2}, "indices": 1, "material": 0}]}],
        "materials": [{"name": "Shell", "doubleSided": true}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 48, "componentType": 5123, "count": 12, "type": "SCALAR"},
            {"bufferView": 0, "byteOffset": 72, "componentType": 5126, "count": 4, "type": "VEC2"}
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 104}],
        "buffers": [{"uri": uri, "byteLength": 104}]
    })
}

pub fn glb(document: &Value) -> Vec<u8> {
    let chunk = |kind: &[u8], mut content: Vec<u8>, padding: u8| {
        content.resize(content.len().next_multiple_of(4), padding);
        [&(content.len() as u32).to_le_bytes(), kind, &content].concat()
    };
    let chunks = [chunk(b"JSON", document.to_string().into_bytes(), b' '), chunk(b"BIN\0", buffer(), 0)].concat();
    [b"glTF", &2_u32.to_le_bytes()[..], &(chunks.len() as u32 + 12).to_le_bytes(), &chunks].concat()
}

pub struct Folder(pub TempDir);

impl Folder {
    /// With `shape.gltf` and its buffer.
    pub fn new() -> Self {
        let folder = Self(tempdir().unwrap());
        folder.write("the data.bin", buffer());
        folder.json("shape.gltf", gltf("the%20data.bin"));
        folder
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = PathBuf::from(self.path(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self.path(name)
    }

    pub fn json(&self, name: &str, content: Value) -> String {
        self.write(name, content.to_string())
    }

    /// A sensor whose file lies in this folder.
    pub fn config(&self, assets: Value) -> SensorConfig {
        let mounting = json!({"x_m": 0, "y_m": 0, "z_m": 1});
        let sensor = json!({"extends": "ideal", "scan": {"azimuth": {"count": 512}}, "mounting": mounting, "world": {"assets": assets}});
        SensorConfig::load(&self.json("sensor.json", sensor)).unwrap()
    }

    pub fn shapes(&self, assets: Value) -> Shapes {
        Shapes::new(&self.config(assets).world).unwrap()
    }
}

/// Writes `assets/shape.xoma`, whose left half is measured and whose right half is glass, with a second, plain shape
/// 10 m above it. What it needs lies outside its folder, and is named in every possible way.
pub fn open_material(folder: &Folder) -> String {
    let mut document = gltf("../the%20data.bin");
    document["nodes"] = json!([{"mesh": 0, "children": [1]}, {"name": "Hook", "translation": [0, 10, 0]}]);
    document["images"] = json!([{"uri": folder.path("colour.png")}]);
    folder.json("assets/shape.gltf", document);
    folder.write("other/inner.glb", glb(&gltf(&folder.path("the data.bin").replace('\\', "/"))));
    let inner =
        json!({"materialMappingUri": "..\\tables\\map.xomm", "materialReplacements": [["Shell", "rgb:0;0;255"]]});
    folder.json("other/inner.xoma", inner);

    let mut image = Vec::new();
    let mut encoder = png::Encoder::new(&mut image, 2, 1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&[255, 0, 0, 0, 0, 250]).unwrap();
    let rows = json!([
        ["rgb:255;0;0", "a.xomp", ""],
        ["rgb:0;0;255", folder.path("b.xomp"), "window"],
        ["unused", "gone.xomp", ""]
    ]);
    folder.json("tables/map.xomm", json!({"materialMapping": rows}));
    folder.json(
        "tables/a.xomp",
        json!({"metadata": {"name": "steel"}, "materialProperties": {"brdfUris": ["a_brdf.xompt"]}}),
    );
    folder.json("b.xomp", json!({"metadata": {"name": "B7"}, "materialProperties": {}}));
    let table =
        [[0.0, 0.0, 0.0, 0.3], [0.5, 0.4, 0.0, 0.1], [0.5, 0.5, PI, 9.0], [0.5, 0.8, 0.0, 0.5], [1.0, 0.2, 0.0, 7.0]];
    let table = table.map(|[incidence, zenith, azimuth, brdf]| [905e-9, incidence, zenith, azimuth, brdf]);
    folder.json("tables/a_brdf.xompt", json!({"brdf": {"lookupTable": table}}));
    let asset = json!({
        "materialMappingUri": "../tables/map.xomm",
        "materialTextureAssignment": [["Shell", folder.write("halves.png", image)]],
        "externalAssetReferences": [{"referenceNode": "Hook", "externalAssetUri": "../other/inner.xoma"}]
    });
    folder.json("assets/shape.xoma", asset)
}
