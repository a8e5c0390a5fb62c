//! STL, transparent textures, and gaps in OpenMATERIAL's tables.

use std::{f64::consts::PI, fs};

use osiray_world::shapes::Shapes;
use osiray_world::{Class, Material, Sides};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use serde_json::json;

use super::packing::unpacked;
use super::{area_m2, assert_bounds, assert_one_warning, faces, object, parts, plain};
use crate::common::assert_near;
use crate::models::{Folder, gltf, open_material};

const TETRAHEDRON: [[[f32; 3]; 3]; 4] = {
    let [origin, x, y, z] = [[0.0; 3], [4.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 1.0]];
    [[origin, y, x], [origin, x, z], [origin, z, y], [x, y, z]]
};

fn binary_stl(title: &str) -> Vec<u8> {
    let record = |corners: &[[f32; 3]; 3]| {
        let numbers = [0.0; 3].iter().chain(corners.as_flattened());
        Vec::from_iter(numbers.flat_map(|number: &f32| number.to_le_bytes()).chain([0, 0]))
    };
    [format!("{title:80}").into_bytes(), 4_u32.to_le_bytes().into(), TETRAHEDRON.each_ref().map(record).concat()]
        .concat()
}

fn text_stl(name: &str, triangles: &[[[f32; 3]; 3]]) -> String {
    let facet = |corners: &[[f32; 3]; 3]| {
        let vertices = String::from_iter(corners.map(|[x, y, z]| format!("  vertex {x:e} {y} {z}\n")));
        format!("facet normal 0 0 1\n outer loop\n{vertices} endloop\nendfacet\n")
    };
    format!("solid{name}\n{}endsolid{name}\n", String::from_iter(triangles.iter().map(facet)))
}

#[test]
fn every_way_of_saving_stl_gives_the_same_solid() {
    let (folder, text) = (Folder::new(), text_stl(" part", &TETRAHEDRON));
    let files = [
        binary_stl(""),
        binary_stl("solid part\n"),
        text.clone().into(),
        format!("\u{feff}\n{}", text.to_uppercase().replace('\n', "\r\n")).into(),
        text_stl("", &TETRAHEDRON).replace("normal 0 0 1", "normal nan nan nan").into(),
        (text_stl(" a", &TETRAHEDRON[..1]) + &text_stl(" b", &TETRAHEDRON[1..])).into(),
    ];
    for content in files {
        let parts = parts(&mut Shapes::default(), &object(&folder.write("a.STL", content), Class::Other, [0.0; 3]));
        assert_bounds(&parts, [-2.0, -1.0, 0.0], [2.0, 1.0, 1.0]);
        assert_near(area_m2(&parts, |_| true), 7.0 + 21f64.sqrt(), 1e-6);
        assert_eq!(parts[0].mesh.sides, Sides::Front);
    }
    let named = plain(&mut Shapes::default(), &folder.write("b.stl", text_stl(" Glass", &TETRAHEDRON)));
    assert_eq!(faces(&named)[0].1, Material::Glass);
}

#[test]
fn stl_is_found_through_folders_and_models_also_when_packed() {
    let folder = Folder::new();
    folder.write("meshes/box.stl", binary_stl("solid"));
    folder.write("other.stl", text_stl("", &TETRAHEDRON));
    let (_place, config) = unpacked(&folder.config(json!({"folders": ["meshes"], "models": {"car": "other.stl"}})));
    drop(folder);
    let mut shapes = Shapes::new(&config.world).unwrap();
    for reference in ["box.stl", "../models/box.osgb", "car"] {
        assert_eq!(faces(&plain(&mut shapes, reference)).len(), 4, "{reference}");
    }
}

#[test]
fn damaged_stl_gives_a_finite_mesh_or_one_warning() {
    let (folder, mut random) = (Folder::new(), SmallRng::seed_from_u64(1));
    for whole in [binary_stl(""), text_stl(" part", &TETRAHEDRON).into()] {
        for case in 0..200 {
            let (mut bytes, at, mut shapes) =
                (whole.clone(), random.random_range(0..whole.len() - 9), Shapes::default());
            if case % 4 == 0 {
                bytes.truncate(at);
            } else {
                bytes[at] = random.random();
            }
            let faces = faces(&plain(&mut shapes, &folder.write("a.stl", bytes)));
            assert!(faces.iter().flat_map(|face| face.0).all(|corner| corner.amax() < 1.001));
            if case % 4 == 0 || faces.len() == 12 {
                assert_one_warning(&mut shapes, &["a.stl"]);
            }
        }
    }
}

#[test]
fn what_a_texture_makes_transparent_lets_beams_pass_also_when_packed() {
    // The texture's right half lies on the tip beyond x = 2, a tetrahedron of half the size less its base.
    let (whole_m2, tip_m2) = (7.0 + 21f64.sqrt(), (6.0 + 21f64.sqrt()) / 4.0);
    let write = |mode: &str, alpha: u8| {
        let (folder, mut document, mut image) = (Folder::new(), gltf("the data.bin"), Vec::new());
        let mut encoder = png::Encoder::new(&mut image, 2, 1);
        encoder.set_color(png::ColorType::Rgba);
        encoder.write_header().unwrap().write_image_data(&[0, 99, 0, 255, 0, 99, 0, alpha]).unwrap();
        folder.write("leaf 1.png", image);
        document["materials"][0] =
            json!({"alphaMode": mode, "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}});
        (document["textures"], document["images"]) = (json!([{"source": 0}]), json!([{"uri": "leaf%201.png"}]));
        folder.json("card.gltf", document);
        folder
    };
    for (mode, alpha, hole_m2) in [("MASK", 100, tip_m2), ("BLEND", 0, tip_m2), ("BLEND", 100, 0.0), ("OPAQUE", 0, 0.0)]
    {
        let (_place, config) = unpacked(&write(mode, alpha).config(json!({"models": {"card": "card.gltf"}})));
        let mut shapes = Shapes::new(&config.world).unwrap();
        assert_near(area_m2(&shapes.of_world("card"), |_| true), whole_m2 - hole_m2, 0.02);
        assert_eq!(shapes.take_warnings(), [""; 0]);
    }
    let (folder, mut shapes) = (write("MASK", 0), Shapes::default());
    fs::remove_file(folder.path("leaf 1.png")).unwrap();
    assert_near(area_m2(&shapes.of_world(&folder.path("card.gltf")), |_| true), whole_m2, 1e-6);
    assert_one_warning(&mut shapes, &["card.gltf", "leaf 1.png", "stay whole"]);
}

#[test]
fn a_null_in_a_brdf_table_costs_only_its_row() {
    for column in 0..5 {
        let (folder, mut shapes) = (Folder::new(), Shapes::default());
        let asset = open_material(&folder);
        let mut rows = json!([[9e-7, 0, 0, null, 0.3], [9e-7, 0.5, 0.5, 0, 0.2], [9e-7, 1, 1, 0, 0.1]]);
        rows[1][column] = json!(null);
        folder.json("tables/a_brdf.xompt", json!({"brdf": {"lookupTable": rows}}));
        let tables = faces(&shapes.of_world(&asset)).into_iter().find_map(|face| match face.1 {
            Material::Measured(measured) => Some(measured.tables.clone()),
            _ => None,
        });
        assert_eq!(tables.unwrap()[0].by_incidence, [[0.0, 0.3 * PI], [1.0, 0.1 * PI]]);
        assert_eq!(shapes.take_warnings(), [""; 0]);
    }
}

#[test]
fn a_transparent_gltf_material_is_glass_unless_its_name_says_otherwise() {
    let tinted = |alpha: f64| json!({"baseColorFactor": [1, 1, 1, alpha]});
    for (material, expected) in [
        (json!({"alphaMode": "BLEND", "pbrMetallicRoughness": tinted(0.3)}), Material::Glass),
        (
            json!({"name": "plastic", "extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}}}),
            Material::Glass,
        ),
        (json!({"name": "headlight", "alphaMode": "BLEND", "pbrMetallicRoughness": tinted(0.3)}), Material::Lamp),
        (json!({"alphaMode": "BLEND", "pbrMetallicRoughness": tinted(0.95)}), Material::Concrete),
        (json!({"pbrMetallicRoughness": tinted(0.3)}), Material::Concrete),
    ] {
        let (folder, mut document) = (Folder::new(), gltf("the data.bin"));
        document["materials"][0] = material;
        folder.json("pane.gltf", document);
        assert_eq!(faces(&Shapes::default().of_world(&folder.path("pane.gltf")))[0].1, expected);
    }
}
