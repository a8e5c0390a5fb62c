//! Which way an asset faces, and which part of it fills the box.

use osiray_world::shapes::Shapes;
use osiray_world::{Bounds, Class, Material, Part, Vec3};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use serde_json::json;

use super::{assert_bounds, bounds, faces, object, parts};
use crate::common::{CAR_M, assert_near};
use crate::models::{Folder, gltf};

/// A name and two corners, with x ahead and z up. What is named glass can be found again by its material.
type Block = (&'static str, [f64; 3], [f64; 3]);
/// Takes our axes to a file's.
type Axes = fn(Vec3) -> Vec3;

const FACING_X: Axes = |at| at;
const FACING_Y: Axes = |at| Vec3::new(-at.y, at.x, at.z);
const FACING_MINUS_X: Axes = |at| Vec3::new(-at.x, -at.y, at.z);
const FACING_MINUS_Y: Axes = |at| Vec3::new(at.y, -at.x, at.z);
const Y_UP_FACING_Z: Axes = |at| Vec3::new(at.y, at.z, at.x);
const Y_UP_FACING_X: Axes = |at| Vec3::new(at.x, at.z, -at.y);

const BODY: Block = ("Body", [-2.25, -0.9, 0.0], [2.25, 0.9, 1.5]);
const WINDSCREEN: Block = ("Glass", [1.0, -0.5, 1.0], [1.2, 0.5, 1.4]);
const PERSON: [Block; 3] = [
    ("Legs", [-0.1, -0.2, 0.0], [0.1, 0.2, 0.9]),
    ("Chest", [-0.12, -0.22, 0.9], [0.12, 0.22, 1.8]),
    ("Glass", [0.1, -0.05, 1.6], [0.12, 0.05, 1.7]),
];

fn triangles(&(_, min, max): &Block, axes: Axes) -> Vec<Vec3> {
    let corner = |index: usize| axes(Vec3::from_fn(|axis, _| [min, max][index >> axis & 1][axis]));
    let quads = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    quads.into_iter().flat_map(|[a, b, c, d]| [a, b, c, a, c, d]).map(corner).collect()
}

fn obj(folder: &Folder, blocks: &[Block], axes: Axes) -> String {
    let group = |block: &Block| {
        let face = |corners: &[Vec3]| {
            String::from_iter(corners.iter().map(|at| format!("v {} {} {}\n", at.x, at.y, at.z))) + "f -3 -2 -1\n"
        };
        format!("g {}\n{}", block.0, String::from_iter(triangles(block, axes).chunks(3).map(face)))
    };
    folder.write("blocks.obj", String::from_iter(blocks.iter().map(group)))
}

/// Each block is an unnamed child of a node with its name.
fn nodes(folder: &Folder, blocks: &[Block], axes: Axes) -> String {
    let corners = blocks.iter().flat_map(|block| triangles(block, axes));
    let bytes =
        Vec::from_iter(corners.flat_map(|at| [at.x, at.y, at.z]).flat_map(|value| (value as f32).to_le_bytes()));
    let each = |item: &dyn Fn(usize) -> serde_json::Value| Vec::from_iter((0..blocks.len()).map(item));
    let leaves = each(&|at| json!({"mesh": at}));
    let document = json!({
        "nodes": ([leaves, each(&|at| json!({"name": blocks[at].0, "children": [at]}))].concat()),
        "materials": each(&|at| json!({"name": blocks[at].0})),
        "meshes": each(&|at| json!({"primitives": [{"attributes": {"POSITION": at}, "material": at}]})),
        "accessors": each(&|at| json!({"bufferView": 0, "byteOffset": 432 * at, "componentType": 5126, "count": 36, "type": "VEC3"})),
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{"uri": "blocks.bin"}]
    });
    folder.write("blocks.bin", bytes);
    folder.json("blocks.gltf", document)
}

fn fitted(path: &str, class: Class, size_m: [f64; 3]) -> Vec<Part> {
    let mut shapes = Shapes::default();
    let parts = parts(&mut shapes, &object(path, class, size_m));
    assert_eq!(shapes.take_warnings(), [""; 0]);
    parts
}

#[track_caller]
fn assert_upright_and_facing_ahead(parts: &[Part], case: &str) {
    let glass = faces(parts).into_iter().filter(|face| face.1 == Material::Glass).flat_map(|face| face.0);
    let centre_m = Bounds::of(glass).centre();
    assert!(centre_m.x > 0.05 && centre_m.y.abs() < 1e-3 && centre_m.z > 0.1, "{case}: {centre_m:?}");
}

#[test]
fn mirrors_stand_out_of_the_box_whether_or_not_they_are_named() {
    let (folder, mut random) = (Folder::new(), SmallRng::seed_from_u64(1));
    for case in 0..24 {
        let (name, class) =
            [("Grp_Mirror_Side_Left_0", Class::Other), ("Body", Class::Car), ("", Class::Truck)][case % 3];
        let [x_m, z_m, left_m, right_m] =
            [-1.0..1.5, 0.7..1.2, 0.05..0.4, 0.05..0.4].map(|span| random.random_range(span));
        let left = (name, [x_m, 0.9, z_m], [x_m + 0.2, 0.9 + left_m, z_m + 0.12]);
        let right = (name, [x_m, -0.9 - right_m, z_m], [x_m + 0.2, -0.9, z_m + 0.12]);
        let blocks = [BODY, left, right];
        let path = if case % 2 == 0 { obj(&folder, &blocks, FACING_X) } else { nodes(&folder, &blocks, Y_UP_FACING_Z) };
        assert_bounds(&fitted(&path, class, CAR_M), [-2.25, -0.9 - right_m, -0.75], [2.25, 0.9 + left_m, 0.75]);
        // This box was measured with the mirrors.
        let half_m = 0.9 + (left_m + right_m) / 2.0;
        assert_bounds(&fitted(&path, class, [4.5, 2.0 * half_m, 1.5]), [-2.25, -half_m, -0.75], [2.25, half_m, 0.75]);
    }
}

#[test]
fn what_is_no_mirror_stays_in_the_box() {
    let folder = Folder::new();
    for (class, blocks) in [
        (Class::Car, [BODY, ("Wheel", [1.0, 0.8, 0.0], [1.3, 1.05, 0.3])]),
        (Class::Truck, [BODY, ("Load", [-2.0, -1.1, 1.0], [-0.5, 1.1, 1.5])]),
        (Class::Bicycle, [BODY, ("Handlebar", [1.0, -1.1, 1.0], [1.1, 1.1, 1.1])]),
        (Class::Pole, [("Post", [0.0; 3], [0.1, 0.1, 2.5]), ("Mirror", [0.0, -0.4, 2.0], [0.1, 0.5, 3.0])]),
    ] {
        let parts = fitted(&obj(&folder, &blocks, FACING_X), class, [4.0, 1.0, 2.0]);
        assert_bounds(&parts, [-2.0, -0.5, -1.0], [2.0, 0.5, 1.0]);
    }
}

#[test]
fn outstretched_arms_do_not_squeeze_a_person() {
    let folder = Folder::new();
    let path = obj(&folder, &[&PERSON[..], &[("Arms", [-0.05, -0.3, 1.4], [0.05, 0.9, 1.5])]].concat(), FACING_X);
    for width_m in [0.5, 0.8, 1.2] {
        assert_near(bounds(&fitted(&path, Class::Pedestrian, [0.24, width_m, 1.8])).size().y, 1.2, 1e-6);
    }
    let narrow = fitted(&path, Class::Pedestrian, [0.24, 0.468, 1.8]);
    assert_bounds(&narrow, [-0.12, -0.3, -0.9], [0.12, 0.9, 0.9]);
    assert_near(bounds(&fitted(&path, Class::Pedestrian, [0.24, 1.5, 1.8])).size().y, 1.5, 1e-6);
}

#[test]
fn the_names_of_wheels_tell_the_front_and_the_top() {
    let folder = Folder::new();
    let centred_y_up: Axes = |at| Vec3::new(-at.y, at.z - 0.7, -at.x);
    for [front, rear] in [
        ["Wheel_Front", "Wheel_Rear"],
        ["tyre.FL", "tyre.RR"],
        ["FLWheel", "Part"],
        ["Part", "rearwheels"],
        ["Wheel_F_L", "Wheel_R_L"],
    ] {
        let wheels = [(front, [1.0, -0.9, 0.0], [1.6, 0.9, 0.6]), (rear, [-1.6, -0.9, 0.0], [-1.0, 0.9, 0.6])];
        let blocks = [BODY, WINDSCREEN, wheels[0], wheels[1], ("Steering_Wheel", [0.5, 0.2, 1.0], [0.6, 0.5, 1.3])];
        for axes in [FACING_X, FACING_Y, FACING_MINUS_X, FACING_MINUS_Y, centred_y_up] {
            assert_upright_and_facing_ahead(&fitted(&obj(&folder, &blocks, axes), Class::Van, CAR_M), front);
        }
        assert_upright_and_facing_ahead(&fitted(&nodes(&folder, &blocks, centred_y_up), Class::Other, CAR_M), front);
    }
    for [front, rear] in [["Grp_Wheel_0_0", "Grp_Wheel_1_0"], ["Headlights", "Bumper_Rear"]] {
        let blocks =
            [BODY, WINDSCREEN, (front, [2.0, -0.9, 0.0], [2.2, 0.9, 0.6]), (rear, [-2.2, -0.9, 0.0], [-2.0, 0.9, 0.6])];
        assert_upright_and_facing_ahead(&fitted(&nodes(&folder, &blocks, centred_y_up), Class::Car, CAR_M), front);
    }
}

#[test]
fn without_names_the_shape_tells_the_front_and_then_the_formats_convention() {
    let folder = Folder::new();
    let striding = [&PERSON[..], &[("Step", [-0.45, -0.2, 0.0], [0.45, 0.2, 0.3])]].concat();
    let kiosk = [("Body", [-1.2, -1.2, 0.0], [1.2, 1.2, 1.5]), WINDSCREEN];
    let cases: [(&[Block], _, _, &[Axes]); _] = [
        (&[BODY, WINDSCREEN], Class::Car, [2.0; 3], &[Y_UP_FACING_Z, Y_UP_FACING_X]),
        (&[BODY, WINDSCREEN], Class::Other, CAR_M, &[Y_UP_FACING_Z, Y_UP_FACING_X]),
        (&striding, Class::Pedestrian, [0.9, 0.5, 1.8], &[Y_UP_FACING_Z, Y_UP_FACING_X]),
        (&kiosk, Class::Building, [3.0, 5.0, 3.0], &[Y_UP_FACING_Z]),
    ];
    for (blocks, class, size_m, all_axes) in cases {
        for &axes in all_axes {
            assert_upright_and_facing_ahead(
                &fitted(&nodes(&folder, blocks, axes), class, size_m),
                &format!("{class:?}"),
            );
        }
    }
    let centred_y_up: Axes = |at| Vec3::new(at.y, at.z - 0.9, at.x);
    for axes in [FACING_X, FACING_MINUS_Y, centred_y_up] {
        assert_upright_and_facing_ahead(
            &fitted(&obj(&folder, &PERSON, axes), Class::Pedestrian, [0.5, 0.5, 1.8]),
            "OBJ",
        );
    }
    let marked = [kiosk[0], kiosk[1], ("Grp_Root", [0.0; 3], [0.1; 3])];
    assert_upright_and_facing_ahead(&fitted(&nodes(&folder, &marked, Y_UP_FACING_X), Class::Other, [2.0; 3]), "marked");
}

#[test]
fn a_stated_front_wins_over_names() {
    let folder = Folder::new();
    let mut document = gltf("the data.bin");
    document["nodes"][0]["name"] = "Grp_Root".into();
    let models = json!({"models": {"a": {"file": folder.json("a.gltf", document), "front": "z"}}});
    let parts = parts(&mut folder.shapes(models), &object("a", Class::Car, [0.0; 3]));
    assert_bounds(&parts, [-0.5, -2.0, 0.0], [0.5, 2.0, 2.0]);
}
