//! `osiray batch` on this machine. tests/interop/test_dask.py runs it on a cluster.

mod checks;
use crate::common;
mod resuming;
mod running;

use std::fs;
use std::path::Path;

use common::program::{Folder, Outcome};
use osiray_tools::scenario::Street;
use serde_json::{Value, json};

const STREET: Street = Street { cars: 6, buildings: 6, poles: 4, is_furnished: false, ..Street::DEMO };
/// What the manifests' `set` says, for `osiray run`.
const SMALL: &str = "--set scan.azimuth.count=60 --set scan.elevation.count=4";

fn write_trace(folder: &Folder, name: &str, scans: i64) {
    fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
    folder.write_trace(name, (0..scans).map(|scan| STREET.sensor_view(scan * 100_000_000)));
}

/// Two traces in `in/`.
fn campaign() -> Folder {
    let folder = Folder::new();
    write_trace(&folder, "in/a.osi", 3);
    write_trace(&folder, "in/b.osi", 2);
    folder
}

/// Writes `m.json`: a small manifest with `changes` in place of its keys.
fn write_manifest(folder: &Folder, changes: Value) {
    let mut manifest = json!({
        "traces": "in/*.osi",
        "sensors": ["ideal"],
        "set": {"scan.azimuth.count": 60, "scan.elevation.count": 4},
        "output": "out/{trace}.osi",
    });
    manifest.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    fs::write(folder.path("m.json"), manifest.to_string()).unwrap();
}

fn batch(folder: &Folder, changes: Value) -> Outcome {
    write_manifest(folder, changes);
    folder.run("batch m.json")
}

/// Requires success, and these totals under the table.
#[track_caller]
fn gives(outcome: Outcome, totals: &str) {
    let stdout = outcome.ends(0, "").stdout;
    assert!(stdout.lines().any(|line| line.split_once(": ").is_some_and(|(_, found)| found == totals)), "{stdout}");
}

fn read(folder: &Folder, name: &str) -> Vec<u8> {
    fs::read(folder.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

fn report(folder: &Folder) -> Vec<Value> {
    serde_json::from_slice::<Value>(&read(folder, "out/m.report.json")).unwrap()["jobs"].as_array().unwrap().clone()
}

/// Every file under `path` by its name from there, with its content.
fn tree(path: &Path) -> Vec<(String, Vec<u8>)> {
    let everything = format!("{}/**/*", glob::Pattern::escape(path.to_str().unwrap()));
    let files = glob::glob(&everything).unwrap().map(Result::unwrap).filter(|file| file.is_file());
    files.map(|file| (file.strip_prefix(path).unwrap().to_str().unwrap().into(), fs::read(file).unwrap())).collect()
}
