//! What is refused before anything runs.

use super::*;

#[test]
fn a_faulty_manifest_is_refused_with_its_cause_and_writes_nothing() {
    let folder = campaign();
    fs::write(folder.path("table.csv"), "no table").unwrap();
    let rig = json!({"car": {"sensors": {"front": "ideal", "rear": "ideal"}}});
    let row = |worker: &str, sensors: Value| json!({"worker": worker, "sensors": sensors});
    let thousand: Vec<u32> = (0..1000).collect();
    let cases = [
        (json!({"sweeps": {}}), "sweeps: unknown key; did you mean \"sweep\"?"),
        (json!({"traces": 3}), "traces: expected a text or a list"),
        (json!({"traces": []}), "traces: is empty"),
        (json!({"traces": ["in/a.osi", "in/c.osi"]}), "\"in/c.osi\" matches no file"),
        (json!({"traces": "in"}), "is a folder"),
        (json!({"sensors": ["ideel"]}), "the nearest preset is \"ideal\""),
        (json!({"sensors": ["ideal", "ideal"]}), "two have the name \"ideal\""),
        (json!({"sensors": [{"seed": 1}]}), "sensors: one has no name"),
        (json!({"sensors": {"x": {"scan": {"calibration": "table.csv"}}}}), "table.csv"),
        (json!({"sweep": {"sead": [1]}}), "did you mean \"seed\"?"),
        (json!({"sweep": {"seed": []}}), "sweep.seed: has no values"),
        (json!({"sweep": {"seed": 1}}), "sweep.seed: invalid type"),
        (json!({"sweep": {"range.max_m": [50, -1]}}), "with range.max_m=-1: range.max_m: must be from"),
        (json!({"sweep": {"seed": thousand, "id": thousand}}), "at most 1000000 jobs"),
        (json!({"sweep": {"seed": [1, 2]}}), "(in/a.osi, ideal, seed=2) would both write \"a.osi\""),
        (json!({"sensors": {"x": "ideal", "X": "ideal"}, "output": "out/{trace}{sensor}.osi"}), "would both write"),
        (json!({"sensors": ["ideal", "tis"], "output": "out/{trace}/{sensor}{frame}.csv"}), "would both write \"a\""),
        (json!({"sensors": [], "rigs": rig}), "rig \"car\": output: a.osi takes one sensor and the rig has 2"),
        (json!({"sensors": [], "rigs": rig, "merge": true}), "merge: SensorData cannot hold a merged cloud"),
        (
            json!({"output": ["out/{trace}.osi", "out/{trace}.OSI"]}),
            "two outputs of (in/a.osi, ideal) would both write",
        ),
        (json!({"output": "out/{trace}/scans.osi", "bag": "out/{trace}"}), "would both write \"a\""),
        (json!({"output": []}), "output: is missing"),
        (json!({"compression": "zip"}), "must be one of none, lz4, zstd"),
        (json!({"output": "out/{trace}_{frame}.pcd"}), "needs a folder for each job's frames"),
        (json!({"output": "out/{traces}.osi"}), "did you mean {trace}?"),
        (json!({"output": "out/{trace.osi"}), "brace"),
        (json!({"output": "out/{trace}.txt"}), "must end in one of"),
        (json!({"output": "out/{trace}/../../in/{trace}.osi"}), "leads out of \"./out/\""),
        (json!({"output": "in/{trace}.osi"}), "would replace the input"),
        (json!({"output": "out/../in/{trace}.osi"}), "would replace the input"),
        (json!({"traces": "in/a.osi", "sensors": {"in": "ideal"}, "output": "{sensor}/{frame}.osi"}), "the input"),
        (json!({"output": "in/{trace}-scans.osi"}), "would take \"in/a-scans.osi\" for a trace"),
        (
            json!({"assignment": [row("a", json!(["idea"])), row("b", json!("gone"))]}),
            "\"ideal\". In row 2: there is no",
        ),
        (json!({"assignment": [row("a", json!("ideal")), row("b", json!("ideal"))]}), "already assigned in row 1"),
        (json!({"assignment": [row(" ", json!("ideal"))]}), "row 1: \"worker\" is empty"),
        (json!({"assignment": [row("a", json!([]))]}), "row 1: \"sensors\" is empty"),
        (json!({"assignment": [row("a", json!([""]))]}), "a name in \"sensors\" is empty"),
        (json!({"assignment": [{"workr": "a"}]}), "did you mean \"worker\"?"),
        (json!({"rigs": rig, "assignment": [row("a", json!("rear"))]}), "part of a rig; assign \"car\""),
    ];
    let before = tree(&folder.path("in"));
    for (changes, cause) in cases {
        batch(&folder, changes).ends(2, cause);
    }
    assert!(!folder.path("out").exists() && tree(&folder.path("in")) == before);
}

#[cfg(unix)]
#[test]
fn an_input_is_not_replaced_through_a_link() {
    let folder = campaign();
    std::os::unix::fs::symlink("in", folder.path("out")).unwrap();
    batch(&folder, json!({})).ends(2, "would replace the input");
}

#[test]
fn a_folder_with_other_files_in_it_is_not_replaced() {
    let folder = campaign();
    gives(batch(&folder, json!({"output": "out/{trace}/{frame}.pcd"})), "2 ran");
    fs::write(folder.path("out/a/notes.txt"), "mine").unwrap();
    gives(folder.run("batch m.json"), "2 up to date");
    write_trace(&folder, "in/a.osi", 1);
    folder.run("batch m.json").ends(2, "notes.txt: is not this job's");
    assert_eq!(tree(&folder.path("out/a")).len(), 4);
}

#[test]
fn a_dry_run_lists_the_jobs_and_writes_nothing() {
    let folder = campaign();
    let seeds: Vec<u32> = (0..500).collect();
    write_manifest(&folder, json!({"sweep": {"seed": seeds}, "output": "out/{trace}/{seed}.osi"}));
    let outcome = folder.run("batch m.json --dry-run");
    assert!(outcome.stdout.contains("out/a/24.osi") && outcome.stdout.contains("and 975 more"), "{}", outcome.stdout);
    gives(outcome, "1000 to run");
    assert!(!folder.path("out").exists());
}

#[test]
fn dask_is_used_only_with_a_scheduler_that_is_named() {
    let folder = campaign();
    batch(&folder, json!({"assignment": [{"worker": "a", "sensors": "ideal"}]})).ends(0, "without --scheduler");
    folder.run("batch m.json --scheduler=").ends(2, "expected tcp://");
    folder.run("batch m.json --tls-ca ca.pem --tls-cert me.pem").ends(2, "--scheduler");
}

#[test]
fn an_output_may_not_replace_the_buffer_of_an_asset() {
    let folder = campaign();
    fs::create_dir(folder.path("out")).unwrap();
    fs::write(folder.path("out/a.bin"), [0; 4]).unwrap();
    let gltf = json!({"asset": {"version": "2.0"}, "buffers": [{"uri": "out/a.bin", "byteLength": 4}]});
    fs::write(folder.path("car.gltf"), gltf.to_string()).unwrap();
    let sensors = json!({"s": {"extends": "ideal", "world": {"assets": {"models": {"car": "car.gltf"}}}}});
    batch(&folder, json!({"sensors": sensors, "output": "out/{trace}.bin"})).ends(2, "would replace the input");
}
