//! The user's 3D assets: finding, reading, fitting and packing them.

mod common;

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::{f64::consts::PI, fs, sync::Arc};

use common::assert_near;
use osiray::osi::{InputKind, osi3};
use osiray::world::shapes::Shapes;
use osiray::world::{Bounds, Class, Material, Mover, Object, Part, Sides, Vec3, Wheel, placed, pose};
use osiray::{Sensor, SensorConfig};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

/// A tetrahedron with its right angle at the origin, which shows how each axis has been turned.
const CORNERS: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 1.0]];
const INDICES: [u16; 12] = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3];
const OBJ: &str =
    "mtllib none.mtl\nv 0 0 0\nv 4 0 0\nv 0 2 0\nv 0 0 1\nusemtl Window_Glass\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

/// Texture coordinates follow the indices: u runs along x.
fn buffer() -> Vec<u8> {
    let floats = |values: &[f32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>();
    let texture = floats(&[0.0, 0.5, 1.0, 0.5, 0.0, 0.5, 0.0, 0.5]);
    [floats(CORNERS.as_flattened()), INDICES.map(u16::to_le_bytes).concat(), texture].concat()
}

fn gltf(uri: &str) -> Value {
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

fn glb(document: &Value) -> Vec<u8> {
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
    gltf::Glb { header, json: document.to_string().into_bytes().into(), bin: Some(buffer().into()) }.to_vec().unwrap()
}

struct Folder(TempDir);

impl Folder {
    /// With `shape.gltf` and its buffer.
    fn new() -> Self {
        let folder = Self(tempdir().unwrap());
        folder.write("the data.bin", buffer());
        folder.json("shape.gltf", gltf("the%20data.bin"));
        folder
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = PathBuf::from(self.path(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self.path(name)
    }

    fn json(&self, name: &str, content: Value) -> String {
        self.write(name, content.to_string())
    }

    /// A sensor whose file lies in this folder.
    fn config(&self, assets: Value) -> SensorConfig {
        let mounting = json!({"x_m": 0, "y_m": 0, "z_m": 1});
        let sensor = json!({"extends": "ideal", "scan": {"azimuth": {"count": 512}}, "mounting": mounting, "world": {"assets": assets}});
        SensorConfig::load(&self.json("sensor.json", sensor)).unwrap()
    }

    fn shapes(&self, assets: Value) -> Shapes {
        Shapes::new(&self.config(assets).world).unwrap()
    }
}

fn object(reference: &str, class: Class, size_m: [f64; 3]) -> Mover {
    let object = Object { class, size_m: size_m.into(), model_reference: reference.into(), ..Object::default() };
    Mover { object, ..Mover::default() }
}

fn parts(shapes: &mut Shapes, mover: &Mover) -> Vec<Part> {
    let mut parts = Vec::new();
    shapes.of_mover(mover, &mut parts);
    parts
}

fn plain(shapes: &mut Shapes, reference: &str) -> Vec<Part> {
    parts(shapes, &object(reference, Class::Other, [2.0; 3]))
}

fn faces(parts: &[Part]) -> Vec<([Vec3; 3], Material)> {
    let mut faces = Vec::new();
    for Part { mesh, scale, pose } in parts {
        let corner = |corner: Vec3| placed(pose, corner.component_mul(scale));
        faces.extend(
            mesh.triangles().map(|face| (face.corners.map(corner), mesh.materials[face.material as usize].clone())),
        );
    }
    faces
}

fn bounds(parts: &[Part]) -> Bounds {
    Bounds::of(faces(parts).into_iter().flat_map(|face| face.0))
}

fn area_m2(parts: &[Part], keep: impl Fn(&Material) -> bool) -> f64 {
    faces(parts).iter().filter(|face| keep(&face.1)).map(|([a, b, c], _)| (b - a).cross(&(c - a)).norm() / 2.0).sum()
}

#[track_caller]
fn assert_bounds(parts: &[Part], min: [f64; 3], max: [f64; 3]) {
    let found = bounds(parts);
    assert!((found.min - Vec3::from(min)).amax() < 1e-4 && (found.max - Vec3::from(max)).amax() < 1e-4, "{found:?}");
}

#[track_caller]
fn assert_one_warning(shapes: &mut Shapes, words: &[&str]) {
    let warnings = shapes.take_warnings();
    assert!(warnings.len() == 1 && words.iter().all(|word| warnings[0].contains(word)), "{words:?}: {warnings:?}");
}

#[test]
fn references_resolve_through_folders_the_table_and_absolute_paths_to_one_shared_mesh() {
    let folder = Folder::new();
    let path = folder.write("meshes/cars/red.obj", OBJ);
    let table = json!({"car_white.osgb": "meshes/cars/red.obj", "G70": {"file": "meshes/cars/red.obj"}, "van": path});
    let mut shapes = folder.shapes(json!({"folders": ["meshes"], "models": table}));
    let first = plain(&mut shapes, &path);
    assert_eq!(faces(&first).len(), 4);
    assert_bounds(&first, [-1.0; 3], [1.0; 3]);
    let url = url::Url::from_file_path(&path).unwrap().to_string();
    let others =
        ["cars/red.obj", "../../x/cars/red.obj", "C:\\assets\\cars\\red.obj", "/elsewhere/cars/red.osgb", "cars/red"];
    for reference in others.into_iter().chain(["../models/Car_White.osgb", "G70", "a/van.fbx", &url]) {
        assert!(Arc::ptr_eq(&plain(&mut shapes, reference)[0].mesh, &first[0].mesh), "{reference}");
    }
    assert_eq!(shapes.take_warnings(), [""; 0]);
    // Neither part of a name nor a way out of the folder counts.
    for reference in ["caravan.osgb", "../shape.gltf"] {
        assert_eq!(faces(&plain(&mut shapes, reference)).len(), 12);
        assert_one_warning(&mut shapes, &[reference]);
    }
}

#[test]
fn without_assets_all_names_draw_one_warning_and_a_missing_path_its_own() {
    let (folder, mut shapes) = (Folder::new(), Shapes::default());
    for reference in ["../models/a.osgb", "../models/b.osgb", "G70", ""] {
        plain(&mut shapes, reference);
        assert!(shapes.of_world(reference).is_empty());
    }
    assert_one_warning(&mut shapes, &["a.osgb", "world.assets"]);
    assert_eq!(faces(&plain(&mut shapes, &folder.path("shape.gltf"))).len(), 4);
    plain(&mut shapes, &folder.path("gone.glb"));
    assert_one_warning(&mut shapes, &["gone.glb"]);
}

#[test]
fn every_container_and_way_of_saving_gives_the_same_shape() {
    let folder = Folder::new();
    let mut embedded = gltf("");
    embedded["buffers"][0] = json!({"byteLength": 104});
    let escaped: String = buffer().iter().map(|byte| format!("%{byte:02x}")).collect();
    let mut strip = gltf("the data.bin");
    strip["meshes"][0]["primitives"][0]["mode"] = 5.into();
    strip["accessors"][1] = json!({"bufferView": 1, "componentType": 5121, "count": 6, "type": "SCALAR"});
    strip["bufferViews"].as_array_mut().unwrap().push(json!({"buffer": 1, "byteLength": 6}));
    strip["buffers"].as_array_mut().unwrap().push(json!({"uri": "data:application/octet-stream;base64,AAIBAwAC"}));
    let untidy =
        format!("\u{feff}{}", OBJ.replace("mtllib none.mtl\n", "").replace(' ', "\t").replace('\n', " \r\n\r\n"));
    let paths = [
        folder.path("shape.gltf"),
        folder.write("b.GLB", glb(&embedded)),
        folder.write("c.glTF", format!("\u{feff}{:#}", gltf(&format!("data:,{escaped}")))),
        folder.json("d.gltf", strip),
        folder.write("e.obj", OBJ),
        folder.write("f.OBJ", untidy),
        folder.write("old.obj", OBJ.replace('\n', "\r")),
        folder.write("g.obj", [b"# caf\xe9\n", OBJ.as_bytes()].concat()),
    ];
    let mut shapes = Shapes::default();
    for path in paths {
        let parts = parts(&mut shapes, &object(&path, Class::Other, [0.0; 3]));
        let volume_m3: f64 = faces(&parts).iter().map(|([a, b, c], _)| a.cross(b).dot(c) / 6.0).sum();
        assert_near(volume_m3, 8.0 / 6.0, 1e-6);
        assert_eq!(parts[0].mesh.sides, Sides::Front, "a closed solid does not blind a sensor inside it");
    }
    assert_eq!(shapes.take_warnings(), [""; 0]);
}

#[test]
fn a_concave_face_keeps_its_area_and_both_its_sides() {
    let ell = "v 4 0 0\nv 4 1 0\nv 1 1 0\nv 1 3 0\nv 0 3 0\nv 0 0 0\nf 1 2 3 4 5 6\n";
    let folder = Folder::new();
    let parts = Shapes::default().of_world(&folder.write("ell.obj", ell));
    assert_near(area_m2(&parts, |_| true), 6.0, 1e-9);
    assert_eq!(parts[0].mesh.sides, Sides::Both);
}

#[test]
fn axes_units_and_origin_place_a_world() {
    let folder = Folder::new();
    folder.write("shape.obj", OBJ);
    let world = |name: &str, settings: Value| {
        folder.shapes(json!({"folders": ["."], "models": {"shape": settings}})).of_world(name)
    };
    assert_bounds(&world("shape.gltf", json!({})), [0.0, -1.0, 0.0], [4.0, 0.0, 2.0]);
    assert_bounds(&world("shape.obj", json!({})), [0.0; 3], [4.0, 2.0, 1.0]);
    assert_bounds(&world("shape.gltf", json!({"front": "z"})), [0.0; 3], [1.0, 4.0, 2.0]);
    let settings = json!({"up": "z", "front": "-y", "unit_m": 0.5, "origin_m": [10, 20, 30]});
    assert_bounds(&world("shape.gltf", settings), [9.0, 20.0, 30.0], [10.0, 22.0, 30.5]);
}

#[test]
fn a_world_in_map_coordinates_keeps_its_precision() {
    let folder = Folder::new();
    let mut far = gltf("the data.bin");
    far["nodes"] =
        json!([{"children": [1], "translation": [500_000.123, 0, -5_000_000.456]}, {"mesh": 0, "scale": [-1, 1, 1]}]);
    let parts = Shapes::default().of_world(&folder.json("far.gltf", far));
    assert_bounds(&parts, [499_996.123, 4_999_999.456, 0.0], [500_000.123, 5_000_000.456, 2.0]);
    let origin = bounds(&parts).centre();
    let volume_m3: f64 =
        faces(&parts).iter().map(|([a, b, c], _)| (a - origin).cross(&(b - origin)).dot(&(c - origin))).sum();
    assert!(volume_m3 > 0.0, "a mirrored node still faces outwards");
}

#[test]
fn materials_follow_the_user_then_keywords_then_the_class() {
    let folder = Folder::new();
    let material = |name: &str, assets: Value| {
        let path = folder.write("named.obj", OBJ.replace("Window_Glass", name));
        faces(&parts(&mut folder.shapes(assets), &object(&path, Class::Car, common::CAR_M))).remove(0).1
    };
    use Material::*;
    let names = [
        "WindowGlass.001",
        "Wheels3",
        "window_trim",
        "Light_Head_Lens",
        "Road_Paint",
        "Road_Blank_Light",
        "Street",
        "LightGray",
    ];
    assert_eq!(
        names.map(|name| material(name, json!({}))),
        [Glass, Rubber, Plastic, Lamp, RoadPaint, Asphalt, CarPaint, CarPaint]
    );
    assert_eq!(material("Glass", json!({"materials": {"glass": "wood"}})), Wood);
    let both = json!({"materials": {"Glass": "wood"}, "models": {"named": {"materials": {"Glass": "sign-sheeting"}}}});
    assert_eq!(material("Glass", both), SignSheeting);
}

#[test]
fn a_broken_asset_draws_one_warning_that_names_it_and_the_class_shape_stands_in() {
    let folder = Folder::new();
    let edits = [
        ("/nodes/0", json!({"mesh": 0, "children": [0]}), "cycle"),
        ("/nodes/0/mesh", json!(7), "mesh 7"),
        ("/nodes/0", json!({"mesh": 0, "scale": [1e300, 1, 1]}), "vertex"),
        ("/accessors/0/count", json!(3), "index 3"),
        ("/accessors/0/count", json!(u64::MAX), "too short"),
        ("/accessors/0/type", json!("VEC2"), "wrong type"),
        ("/accessors/1/count", json!(0), "no triangles"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9), "accessor 9"),
        ("/bufferViews/0/byteLength", json!(999), "too short"),
        ("/buffers/0/uri", json!("gone.bin"), "gone.bin"),
        ("/buffers/0/uri", json!("."), "not a regular file"),
        ("/buffers/0/uri", json!("made-up:data.bin"), "not a local file"),
    ];
    let mut cases = Vec::new();
    for (index, (pointer, value, words)) in edits.into_iter().enumerate() {
        let mut document = gltf("the data.bin");
        *document.pointer_mut(pointer).unwrap() = value;
        cases.push((folder.json(&format!("broken{index}.gltf"), document), words));
    }
    fs::create_dir(folder.path("folder.glb")).unwrap();
    let holds_itself =
        json!({"externalAssetReferences": [{"referenceNode": "Root", "externalAssetUri": "shape.xoma"}]});
    cases.extend([
        (folder.path("folder.glb"), "not a regular file"),
        (folder.write("cut.glb", &glb(&gltf(""))[..60]), "cut.glb"),
        (folder.write("tiny.glb", b"glTF\x02\0\0\0\x04\0\0\0"), "length"),
        (folder.write("pointer.gltf", "version 1"), "line 1"),
        (folder.write("index.obj", "v 0 0 0\nf 1 2 3\n"), "out of bounds"),
        (folder.write("empty.obj", ""), "no triangles"),
        (folder.json("draco.gltf", json!({"extensionsRequired": ["KHR_draco_mesh_compression"]})), "draco_mesh"),
        (folder.json("alone.xoma", json!({})), "beside it"),
        (folder.json("shape.xoma", holds_itself), "lead back"),
    ]);
    let mut shapes = Shapes::default();
    let likeness = parts(&mut shapes, &object("", Class::Car, common::CAR_M)).remove(0).mesh;
    for (path, words) in cases {
        assert!(
            Arc::ptr_eq(&parts(&mut shapes, &object(&path, Class::Car, common::CAR_M))[0].mesh, &likeness),
            "{path}"
        );
        plain(&mut shapes, &path);
        assert!(shapes.of_world(&path).is_empty());
        assert_one_warning(&mut shapes, &[Path::new(&path).file_name().unwrap().to_str().unwrap(), words]);
    }
}

#[test]
fn wrong_settings_name_their_key() {
    let folder = Folder::new();
    let cases = [
        (json!({"folders": ["gone"]}), "world.assets.folders[0]"),
        (json!({"models": {"a": "a.fbx"}}), "world.assets.models.a.file"),
        (json!({"models": {"a": {"up": "z", "front": "-z"}}}), "world.assets.models.a.front"),
        (json!({"models": {"a": {"unit_m": 0}}}), "world.assets.models.a.unit_m"),
    ];
    for (assets, key) in cases {
        assert!(Sensor::new(folder.config(assets)).err().unwrap().to_string().starts_with(key), "{key}");
    }
    let error = SensorConfig::load(r#"{"world": {"assets": {"models": {"a": {"unit": 1}}}}}"#).unwrap_err().to_string();
    assert!(error.contains("world.assets.models.a.unit") && error.contains("unit_m"), "{error}");
}

/// Writes `assets/shape.xoma`, whose left half is measured and whose right half is glass, with a second, plain shape
/// 10 m above it. What it needs lies outside its folder, and is named in every possible way.
fn open_material(folder: &Folder) -> String {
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

#[test]
fn open_material_assigns_tables_by_texture_and_holds_other_assets() {
    let (folder, mut shapes) = (Folder::new(), Shapes::default());
    let parts = shapes.of_world(&open_material(&folder));
    assert_eq!(shapes.take_warnings(), [""; 0]);
    assert_bounds(&parts, [0.0, -1.0, 0.0], [4.0, 0.0, 12.0]);
    // Beyond x = 2 lies a tetrahedron of half the size, less its base.
    let (whole_m2, base_m2) = (7.0 + 21f64.sqrt(), 1.0);
    assert_near(area_m2(&parts, |_| true), 2.0 * whole_m2, 1e-4);
    assert_near(area_m2(&parts, |material| *material == Material::Glass), whole_m2 + (whole_m2 - base_m2) / 4.0, 0.02);

    let Some(Material::Measured(measured)) =
        faces(&parts).into_iter().map(|face| face.1).find(|m| *m != Material::Glass)
    else {
        panic!("no measured material")
    };
    assert_eq!(
        (&measured.fallback, measured.tables.len(), measured.tables[0].wavelength_m),
        (&Material::Metal, 1, 905e-9)
    );
    let [[0.0, head_on], [0.5, oblique]] = measured.tables[0].by_incidence[..] else { panic!("{measured:?}") };
    assert_near(head_on, 0.3 * PI, 1e-12);
    assert_near(oblique, 0.2 * PI, 1e-12);
}

#[test]
fn a_missing_material_file_draws_one_warning_and_leaves_the_shape() {
    use Material::{Concrete, Glass, Metal};
    let cases = [
        ("tables/a_brdf.xompt", [Metal, Glass]),
        ("tables/a.xomp", [Concrete, Glass]),
        ("halves.png", [Concrete, Glass]),
        ("tables/map.xomm", [Concrete, Concrete]),
    ];
    for (name, expected) in cases {
        let (folder, mut shapes) = (Folder::new(), Shapes::default());
        let asset = open_material(&folder);
        fs::remove_file(folder.path(name)).unwrap();
        let parts = shapes.of_world(&asset);
        assert_bounds(&parts, [0.0, -1.0, 0.0], [4.0, 0.0, 12.0]);
        assert_eq!(area_m2(&parts, |material| !expected.contains(material)), 0.0, "{name}");
        assert!(expected.iter().all(|wanted| area_m2(&parts, |material| material == wanted) > 1.0), "{name}");
        assert_one_warning(&mut shapes, &["shape.xoma", name.rsplit('/').next().unwrap()]);
    }
}

#[test]
fn an_open_mesh_that_shuts_the_sensor_in_is_not_hit_but_a_tunnel_or_a_yard_is() {
    let corners = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\n";
    let [roof, flanks, ends] = ["f 5 6 7 8\n", "f 1 2 6 5\nf 3 4 8 7\n", "f 2 3 7 6\nf 4 1 5 8\n"];
    let inwards = "f 8 7 6 5\nf 5 6 2 1\nf 7 8 4 3\nf 6 7 3 2\nf 8 5 1 4\n";
    let cases = [
        ([roof, flanks, ends].concat(), "auto", false),
        ([roof, flanks, ends].concat(), "both", true),
        ([roof, flanks].concat(), "auto", true),
        ([flanks, ends].concat(), "auto", true),
        (inwards.into(), "auto", true),
    ];
    for (faces, sides, is_hit) in cases {
        let folder = Folder::new();
        let file = folder.write("hall.obj", format!("{corners}{faces}"));
        let mut sensor =
            Sensor::new(folder.config(json!({"models": {"hall": {"file": file, "sides": sides}}}))).unwrap();
        let hall = osi3::StationaryObject {
            model_reference: Some("hall".into()),
            ..common::block(2, [1.0, 0.0, 2.5], [20.0, 8.0, 5.0])
        };
        let points = common::points(&mut sensor, &common::truth(0.0, vec![hall]));
        assert_eq!(points.iter().any(|point| point.object_id == 2), is_hit, "{sides} {faces}");
        assert_eq!(sensor.take_warnings().iter().any(|warning| warning.contains("inside object 2")), !is_hit);
    }
}

fn packed(config: &SensorConfig) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    osiray::fmu::Package::from(config.clone()).write(&mut bytes).unwrap();
    bytes.into_inner()
}

#[test]
fn a_packed_sensor_gives_the_same_scan_without_its_files() {
    let set_up = || {
        let folder = Folder::new();
        open_material(&folder);
        folder.write("assets/deep er/red.obj", OBJ.replace("none.mtl", &folder.path("none.mtl")));
        folder.write("assets/broken.glb", "no");
        folder.write("assets/huge.osgb", "not needed");
        fs::create_dir(folder.path("empty")).unwrap();
        let config = folder
            .config(json!({"folders": ["empty", "assets"], "models": {"car": {"file": "shape.gltf", "front": "-x"}}}));
        (folder, config)
    };
    let mut truth = common::truth(0.0, vec![]);
    for (id, reference) in (2..).zip(["../x/shape.xoma", "deep er/red.osgb", "car.osgb", "broken.glb"]) {
        let object = common::mover(id, [8.0, 5.0 * id as f64 - 17.0, 1.0], [3.0, 3.0, 2.0]);
        truth.moving_object.push(osi3::MovingObject { model_reference: Some(reference.into()), ..object });
    }
    let scan = |config: SensorConfig| {
        let mut sensor = Sensor::new(config).unwrap();
        common::feed(&mut sensor, &truth);
        let scan = sensor.newest_scan().unwrap();
        let parts: Vec<_> = scan.scene().bodies.iter().map(|body| body.part.clone()).collect();
        (scan.points().collect::<Vec<_>>(), faces(&parts), sensor.take_warnings().len())
    };
    let ((folder, config), (_elsewhere, same_config)) = (set_up(), set_up());
    let (bytes, expected, origin) = (packed(&config), scan(config), folder.0.path().file_name().unwrap().to_owned());
    assert!(bytes == packed(&same_config));
    assert!(expected.1.iter().any(|face| matches!(face.1, Material::Measured(_))) && expected.2 == 1);
    drop(folder);

    let (unpacked, mut archive) = (tempdir().unwrap(), zip::ZipArchive::new(Cursor::new(bytes)).unwrap());
    archive.extract(unpacked.path()).unwrap();
    for index in 0..archive.len() {
        let mut content = Vec::new();
        std::io::copy(&mut archive.by_index(index).unwrap(), &mut content).unwrap();
        let text = String::from_utf8_lossy(&content);
        assert!(!text.contains(origin.to_str().unwrap()) && !text.contains("not needed"), "{text}");
    }
    assert!(
        scan(SensorConfig::load(unpacked.path().join("resources/sensor.json").to_str().unwrap()).unwrap()) == expected
    );
}

#[test]
fn a_calibration_file_is_packed_with_its_ending() {
    let folder = Folder::new();
    let path = folder.write("unit 7.csv", "Channel,Elevation,Azimuth\n1,3.5,0\n2,-11.25,1\n");
    let config = SensorConfig::load(&json!({"scan": {"calibration": path}}).to_string()).unwrap();
    let unpacked = tempdir().unwrap();
    zip::ZipArchive::new(Cursor::new(packed(&config))).unwrap().extract(unpacked.path()).unwrap();
    drop(folder);
    let config = SensorConfig::load(unpacked.path().join("resources/sensor.json").to_str().unwrap()).unwrap();
    let sensor = Sensor::new(config).unwrap();
    let lowest_rad = sensor.pattern().beams().iter().map(|beam| beam.elevation_rad).fold(0.0, f64::min);
    assert_near(lowest_rad.to_degrees(), -11.25, 1e-6);
}

#[test]
fn a_world_model_stands_in_for_the_ground() {
    let folder = Folder::new();
    folder.write("site.obj", "v -900 -900 -2\nv 900 -900 -2\nv 900 900 -2\nv -900 900 -2\nusemtl Asphalt\nf 1 2 3 4\n");
    let truth = osi3::GroundTruth { model_reference: Some("../models/site.osgb".into()), ..common::truth(0.0, vec![]) };
    let points = common::points(&mut Sensor::new(folder.config(json!({"folders": ["."]}))).unwrap(), &truth);
    assert!(points.len() > 10_000 && points.iter().all(|point| (point.position_m[2] + 3.0).abs() < 1e-3));
}

#[test]
fn packing_a_missing_file_is_an_error_that_names_it() {
    let config = Folder::new().config(json!({"models": {"car": "gone.glb"}}));
    let error = osiray::fmu::Package::from(config).write(Cursor::new(Vec::new())).unwrap_err().to_string();
    assert!(error.contains("world.assets.models") && error.contains("gone.glb"), "{error}");
}

fn mesh_path(name: &str) -> String {
    common::data("meshes").join(name).to_str().unwrap().into()
}

/// Triangles and extents as trimesh counts them; the extents in the file's own axes and units.
const MESHES: [(&str, usize, [f64; 3]); 17] = [
    ("openmaterial/vehicle_example/vehicle_example.gltf", 50_760, [3.85, 1.30, 1.62]),
    ("openmaterial/human_example/human_example.gltf", 46_496, [0.37, 1.78, 1.09]),
    ("openmaterial/example_asset.gltf", 492, [2.0, 3.0, 2.0]),
    ("CesiumMilkTruck.glb", 3624, [4.87, 2.58, 2.79]),
    ("gazebo/Hybrid.obj", 2180, [201.2, 461.8, 153.7]),
    ("gazebo/hatchback.obj", 788, [84.3, 157.5, 61.7]),
    ("gazebo/suv.obj", 1514, [43.4, 83.7, 35.9]),
    ("gazebo/bus.obj", 1040, [270.8, 1248.6, 369.8]),
    ("gazebo/stop_light.obj", 260, [25.4, 33.2, 76.2]),
    ("car_demo/mcity.obj", 7333, [2299.8, 3641.9, 76.2]),
    ("kaykit/bench.gltf", 44, [0.40, 0.10, 0.15]),
    ("kaykit/building_A.gltf", 828, [2.0, 1.65, 2.0]),
    ("kaykit/dumpster.gltf", 126, [0.57, 0.32, 0.35]),
    ("kaykit/firehydrant.gltf", 180, [0.14, 0.22, 0.13]),
    ("kaykit/streetlight.gltf", 176, [0.27, 0.96, 0.07]),
    ("kaykit/trafficlight_A.gltf", 508, [0.17, 0.73, 0.15]),
    ("smallpine/scene.gltf", 1650, [58.4, 75.0, 57.3]),
];

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn public_meshes_load_whole_and_are_scanned_in_their_boxes() {
    for (name, triangles, [x, y, z]) in MESHES {
        let parts = Shapes::default().of_world(&mesh_path(name));
        // Triangles without an area are left out.
        assert!((triangles * 99 / 100..=triangles).contains(&faces(&parts).len()), "{name}: {}", faces(&parts).len());
        let extents = if name.ends_with("obj") { Vec3::new(x, y, z) } else { Vec3::new(x, z, y) };
        assert!(
            (bounds(&parts).size() - extents).amax() < if x > 10.0 { 0.06 } else { 0.006 },
            "{name}: {:?}",
            bounds(&parts)
        );

        let mut block = common::block(2, [6.0, 0.0, 1.0], [3.0, 2.0, 2.0]);
        block.model_reference = Some(mesh_path(name));
        let mut sensor = common::sensor("ideal", "mounting.x_m=0 mounting.y_m=0 mounting.z_m=2.5 world.ground=none");
        let points = common::points(&mut sensor, &common::truth(0.0, vec![block]));
        let hits = Bounds::of(
            points.iter().map(|point| Vec3::from(point.position_m.map(f64::from)) - Vec3::new(6.0, 0.0, -1.5)),
        );
        assert!(
            points.len() > 100 && hits.min.abs().sup(&hits.max.abs()) < Vec3::new(1.501, 1.001, 1.001),
            "{name}: {hits:?}"
        );
        assert_eq!(sensor.take_warnings(), [""; 0]);
    }
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn a_vehicle_that_lies_across_x_is_turned_and_its_glass_is_in_front() {
    let parts =
        parts(&mut Shapes::default(), &object(&mesh_path("gazebo/Hybrid.obj"), Class::Car, [4.618, 2.012, 1.537]));
    assert!((parts[0].scale * 100.0 - Vec3::repeat(1.0)).amax() < 1e-3, "{:?}", parts[0].scale);
    let glass = Bounds::of(faces(&parts).into_iter().filter(|face| face.1 == Material::Glass).flat_map(|face| face.0));
    assert!(glass.max.x < -glass.min.x, "the bonnet is longer than the tail: {glass:?}");
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn the_example_asset_has_the_measured_backscatter() {
    let parts = Shapes::default().of_world(&mesh_path("openmaterial/example_asset.xoma"));
    assert!(area_m2(&parts, |material| *material == Material::Metal) > 5.0);
    let measured = faces(&parts)
        .into_iter()
        .find_map(|face| if let Material::Measured(m) = face.1 { Some(m) } else { None })
        .unwrap();
    let table = &measured.tables.iter().find(|table| table.wavelength_m == 905e-9).unwrap().by_incidence;
    assert_eq!((table.len(), table[0]), (5, [1.500983, 0.0013255 * PI]));
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn wheel_nodes_follow_wheel_data_and_stay_round_and_in_the_box() {
    let mut shapes = Shapes::default();
    let mut car = object(&mesh_path("openmaterial/vehicle_example/vehicle_example.xoma"), Class::Car, [5.0, 1.62, 1.3]);
    let front_left_tyre = |parts: &[Part]| {
        let is_tyre = |part: &&Part| part.mesh.materials.contains(&Material::Rubber) && part.pose.translation.y > 0.3;
        parts.iter().filter(is_tyre).find(|part| part.pose.translation.x > 1.0).unwrap().clone()
    };
    let size_m = bounds(&[front_left_tyre(&parts(&mut shapes, &car))]).size();
    assert!((size_m.x - 0.661).abs() < 0.01 && (size_m.z - 0.661).abs() < 0.01, "{size_m:?}");

    let stated = pose(Vec3::new(1.6, 0.55, -0.28), [0.0, 2.0, 0.3]);
    car.wheels = vec![Wheel { axle: 0, index: 1, pose: stated, ..Wheel::default() }];
    let tyre = front_left_tyre(&parts(&mut shapes, &car));
    assert!((tyre.pose.to_homogeneous() - stated.to_homogeneous()).amax() < 1e-9, "{:?}", tyre.pose);
    car.wheels[0].pose = pose(Vec3::new(1.6, 0.7, -0.4), [0.0, 2.0, 0.7]);
    assert_bounds(&parts(&mut shapes, &car), [-2.5, -0.81, -0.65], [2.5, 0.81, 0.65]);
    assert_eq!(shapes.take_warnings(), [""; 0]);

    car.wheels[0].pose = pose(Vec3::zeros(), [0.0; 3]);
    assert_near(front_left_tyre(&parts(&mut shapes, &car)).pose.translation.x, 1.254 * 5.0 / 3.85456, 0.002);
    assert_one_warning(&mut shapes, &["wheel data"]);
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn the_open_material_scenario_runs_with_its_car() {
    let name = "openmaterial/scenario_example/20250320T135754Z_sv_360_2112_140_scenario_example_two_vehicles.osi";
    let (trace, folders) = (fs::read(mesh_path(name)).unwrap(), json!({"folders": [mesh_path("openmaterial")]}));
    let mut sensor = Sensor::new(Folder::new().config(folders)).unwrap();
    let (mut rest, mut hits) = (&trace[..], 0);
    while let Some((length, later)) = rest.split_first_chunk() {
        let frame;
        (frame, rest) = later.split_at(u32::from_le_bytes(*length) as usize);
        sensor.feed(InputKind::SensorView, frame, 0).unwrap();
        while let Some(scan) = sensor.next_scan() {
            let car: Vec<_> = scan.scene().bodies.iter().filter(|body| body.track.is_some()).collect();
            assert!(car.iter().map(|body| body.part.mesh.triangles().count()).sum::<usize>() > 50_000);
            hits += scan.points().filter(|point| point.object_id == car[0].object_id).count();
        }
    }
    assert!(hits > 1000, "{hits}");
    // The scenario's world is not among the test data.
    assert!(
        sensor.take_warnings().iter().all(|warning| !warning.contains("vehicle_example") && !warning.contains("wheel"))
    );
}
