//! What happens past the limits, and that the manual states them.

use crate::common;
mod manual;
use crate::models;
use crate::roads;
mod soak;

use crate::common::memory::peak_bytes;
use models::{Folder, gltf, open_material};
use osiray::osi::{InputKind, Message, osi3};
use osiray_world::Material;
use osiray_world::shapes::Shapes;
use roads::{COARSE, Line, Probe, boundary, lane, on_road};
use serde_json::json;

#[test]
fn a_static_list_past_its_limit_costs_the_frame_and_changes_nothing() {
    let frame = |time_s| common::truth(time_s, vec![common::block(2, [9.0, 0.0, 1.0], [2.0; 3])]);
    let member = |tag: u32, encoded: Vec<u8>| {
        let mut field = Vec::new();
        prost::encoding::bytes::encode(tag, &encoded, &mut field);
        field
    };
    let long_line =
        member(9, boundary(7, Line::NoLine, (0..10_001).map(|at| [f64::from(at), 0.0, 0.0])).encode_to_vec());
    let cases = [
        (member(4, Vec::new()).repeat(2_000_000), "stationary_object has over 500000 members", 20 << 20),
        (long_line.repeat(500), "lane_boundary has over 5000000 points", 500 << 20),
    ];
    let expected = common::encoded(&mut common::sensor("ideal", COARSE), &frame(0.0));
    for (huge, words, most_bytes) in cases {
        let mut sensor = common::sensor("ideal", COARSE);
        let refuse = || assert!(sensor.feed(InputKind::GroundTruth, &huge, 0).unwrap_err().to_string().contains(words));
        let bytes = peak_bytes(refuse);
        assert!(bytes < most_bytes, "{words}: {bytes} bytes");
        assert!(common::encoded(&mut sensor, &frame(0.0)) == expected);
    }
}

#[test]
fn a_member_past_its_limit_costs_only_itself() {
    let mut truth = on_road(|_, _| 0.0);
    let mut polygon = common::block(2, [9.0, 0.0, 1.0], [2.0; 3]);
    polygon.base.as_mut().unwrap().base_polygon = (0..10_001).map(|at| [f64::from(at), 0.0].into()).collect();
    let named = osi3::StationaryObject {
        model_reference: Some("a".repeat(4097)),
        ..common::block(3, [20.0, 0.0, 1.0], [2.0; 3])
    };
    truth.stationary_object = vec![polygon, named];
    truth.lane_boundary.push(boundary(7, Line::SolidLine, (0..300_000).map(|at| [f64::from(at), 0.0, 0.0])));
    truth.lane_boundary.push(boundary(8, Line::SolidLine, (0..13).map(|at| [9e4 * f64::from(at), 0.0, 0.0])));
    let probe = Probe::new(&truth, "");
    probe.assert_top([9.0, 0.01], Material::Asphalt, 0.0, 1e-6);
    assert_eq!(probe.below([20.0, 0.1, 9.0]).object_id, 3);
    for words in ["over 10,000 points", "over 4096 bytes", "over 8 MiB", "over 1000 km"] {
        assert_eq!(probe.warned(words), 1, "{words}");
    }
}

#[test]
fn many_lanes_on_one_long_pair_of_boundaries_take_memory_for_few() {
    let mut truth = on_road(|x_m, _| (x_m / 9.0).sin());
    truth.lane.extend((0..5000).map(|at| lane(1000 + at, &[101], &[100])));
    assert!(peak_bytes(|| Probe::new(&truth, "").assert_top([0.0, -1.0], Material::Asphalt, 0.0, 0.01)) < 30 << 20);
}

#[test]
fn markings_as_large_as_a_hilly_map_take_no_more_memory_than_the_map() {
    let mut truth = common::truth(0.0, Vec::new());
    roads::add_road(&mut truth, 100, [-8000, 8000], |x, y| [x, y, (x / 9.0).sin() / 2.0]);
    let bare_bytes = peak_bytes(|| _ = Probe::new(&truth, ""));
    let marking = osi3::RoadMarking { id: None, base: roads::plate([0.0; 3], [16_000.0, 7.0, 0.0]) };
    truth.road_marking = vec![marking; 20];
    assert!(peak_bytes(|| _ = Probe::new(&truth, "")) < 2 * bare_bytes);
}

#[track_caller]
fn assert_refused(path: &str, words: &str) {
    let mut shapes = Shapes::default();
    let bytes = peak_bytes(|| _ = shapes.of_world(path));
    let warnings = shapes.take_warnings();
    assert!(bytes < 50 << 20 && warnings.len() == 1 && warnings[0].contains(words), "{bytes} bytes, {warnings:?}");
}

#[test]
fn an_asset_past_a_limit_is_refused_before_it_takes_the_memory() {
    let folder = Folder::new();
    std::fs::File::create(folder.path("huge.glb")).unwrap().set_len((2 << 30) + 1).unwrap();
    assert_refused(&folder.path("huge.glb"), "larger than 2 GiB");

    let mut zeros = gltf("the data.bin");
    zeros["accessors"][1] = json!({"componentType": 5125, "count": u64::MAX, "type": "SCALAR"});
    assert_refused(&folder.json("zeros.gltf", zeros), "more than 20000000 triangles");

    let mut repeated = gltf("the data.bin");
    repeated["meshes"][0]["primitives"] = vec![repeated["meshes"][0]["primitives"][0].clone(); 3000].into();
    (repeated["nodes"], repeated["scenes"]) = (vec![json!({"mesh": 0}); 3000].into(), json!([]));
    assert_refused(&folder.json("repeated.gltf", repeated), "more than 20000000 triangles");

    // Each asset holds the next 5000 times. Without a mesh, only its parts multiply.
    for (node, words) in
        [(json!({"name": "Root", "mesh": 0}), "it has more than"), (json!({"name": "Root"}), "materials and parts")]
    {
        let mut document = gltf("the data.bin");
        document["nodes"][0] = node;
        for level in 0..6 {
            let inner = json!({"referenceNode": "Root", "externalAssetUri": format!("{}.xoma", level + 1)});
            let count = if level < 5 { 5000 } else { 0 };
            folder.json(&format!("{level}.gltf"), document.clone());
            folder.json(&format!("{level}.xoma"), json!({"externalAssetReferences": vec![inner; count]}));
        }
        assert_refused(&folder.path("0.xoma"), words);
    }
}

#[test]
fn a_texture_is_refused_for_its_size_before_it_takes_the_memory() {
    for (width, words) in [(16_385, "over 16384 texels"), (16_384, "too short for its size")] {
        let (folder, mut image) = (Folder::new(), Vec::new());
        let asset = open_material(&folder);
        png::Encoder::new(&mut image, width, width)
            .write_header()
            .unwrap()
            .write_chunk(png::chunk::IDAT, &[0; 9])
            .unwrap();
        folder.write("halves.png", image);
        assert_refused(&asset, words);
    }
}
