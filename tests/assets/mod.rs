//! The user's 3D assets: finding, reading and fitting them.

use crate::common;
mod fitting;
mod formats;
use crate::models;
mod packing;
mod public;

use std::{f64::consts::PI, fs, path::Path, sync::Arc};

use common::assert_near;
use models::{Folder, OBJ, buffer, glb, gltf, open_material};
use osiray::osi::osi3;
use osiray::{Sensor, SensorConfig};
use osiray_world::shapes::Shapes;
use osiray_world::{Bounds, Class, Material, Mover, Object, Part, Sides, Vec3, placed};
use serde_json::{Value, json};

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
    for Part { mesh, scale, pose, .. } in parts {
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
fn a_sparse_accessor_replaces_elements_of_its_buffer_or_of_zeros() {
    let folder = Folder::new();
    let mut document = gltf("the data.bin");
    // The place is the third index, a 1, and the value is the last corner.
    let [place, value] =
        [json!({"bufferView": 0, "byteOffset": 52, "componentType": 5123}), json!({"bufferView": 0, "byteOffset": 36})];
    document["accessors"][0]["sparse"] = json!({"count": 1, "indices": place, "values": value});
    assert_bounds(&Shapes::default().of_world(&folder.json("a.gltf", document)), [0.0, -1.0, 0.0], [0.0, 0.0, 2.0]);

    let mut document = gltf("the data.bin");
    // The last three indices are 1, 2 and 3.
    let [places, values] =
        [json!({"bufferView": 0, "byteOffset": 66, "componentType": 5123}), json!({"bufferView": 0, "byteOffset": 12})];
    let sparse = json!({"count": 3, "indices": places, "values": values});
    document["accessors"][0] = json!({"componentType": 5126, "count": 4, "type": "VEC3", "sparse": sparse});
    assert_near(
        area_m2(&Shapes::default().of_world(&folder.json("b.gltf", document)), |_| true),
        7.0 + 21f64.sqrt(),
        1e-6,
    );
}

#[cfg(unix)]
#[test]
fn a_reference_to_a_pipe_or_a_device_is_not_opened() {
    let (folder, mut shapes) = (Folder::new(), Shapes::default());
    assert!(std::process::Command::new("mkfifo").arg(folder.path("pipe.obj")).status().unwrap().success());
    std::os::unix::fs::symlink("/dev/null", folder.path("device.glb")).unwrap();
    for path in [folder.path("pipe.obj"), folder.path("device.glb"), folder.json("piped.gltf", gltf("pipe.obj"))] {
        assert_eq!(faces(&plain(&mut shapes, &path)).len(), 12);
        assert_one_warning(&mut shapes, &["not a regular file"]);
    }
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
        ("/nodes", json!([{"children": [1, 1]}, {"children": [2, 2]}, {"mesh": 0}]), "two parents"),
        ("/bufferViews/0", json!({"buffer": 0, "byteLength": 104, "byteStride": u64::MAX}), "too short"),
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
        (folder.write("tiny.glb", b"glTF\x02\0\0\0\x04\0\0\0"), "cut off"),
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

#[test]
fn a_building_with_no_floor_is_not_seen_from_within_however_large_it_is() {
    let folder = Folder::new();
    let hall = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\n\
                f 5 6 7 8\nf 1 2 6 5\nf 3 4 8 7\nf 2 3 7 6\nf 4 1 5 8\n";
    let r#type = Some(osi3::stationary_object::classification::Type::Building.into());
    let building = osi3::StationaryObject {
        model_reference: Some(folder.write("hall.obj", hall)),
        classification: Some(osi3::stationary_object::Classification { r#type, material: None }),
        ..common::block(2, [1.0, 0.0, 2.5], [150.0, 90.0, 5.0])
    };
    let mut sensor = Sensor::new(folder.config(json!({}))).unwrap();
    assert!(common::points(&mut sensor, &common::truth(0.0, vec![building])).iter().all(|point| point.object_id != 2));
    assert!(sensor.take_warnings().iter().any(|warning| warning.contains("inside object 2")));
}

#[test]
fn a_world_model_stands_in_for_the_ground() {
    let folder = Folder::new();
    folder.write("site.obj", "v -900 -900 -2\nv 900 -900 -2\nv 900 900 -2\nv -900 900 -2\nusemtl Asphalt\nf 1 2 3 4\n");
    let truth = osi3::GroundTruth { model_reference: Some("../models/site.osgb".into()), ..common::truth(0.0, vec![]) };
    let points = common::points(&mut Sensor::new(folder.config(json!({"folders": ["."]}))).unwrap(), &truth);
    assert!(points.len() > 10_000 && points.iter().all(|point| (point.position_m[2] + 3.0).abs() < 1e-3));
}
