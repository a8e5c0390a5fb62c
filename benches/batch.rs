//! How a batch gains from a second core, and how long 100,000 jobs take to plan.

mod common;

use std::fs::{self, File};
use std::{path::Path, process::Command};

use common::time_ms;
use osiray::{files::write_frame, osi::Message};
use osiray_tools::scenario::Street;
use serde_json::{Value, json};

const ROUNDS: usize = 5;

fn write_traces(folder: &Path, traces: usize, scans: i64) {
    fs::create_dir_all(folder).unwrap();
    for trace in 0..traces {
        let mut file = File::create(folder.join(format!("{trace}.osi"))).unwrap();
        for scan in 0..scans {
            write_frame(&mut file, &Street::DEMO.sensor_view(scan * 100_000_000).encode_to_vec()).unwrap();
        }
    }
}

/// The seconds that the whole command takes, with no earlier output. It must end with `totals`.
fn batch_s(folder: &Path, manifest: &Value, option: &str, totals: &str) -> f64 {
    fs::write(folder.join("m.json"), manifest.to_string()).unwrap();
    let mut program = Command::new(env!("CARGO_BIN_EXE_osiray"));
    program.args(["batch", "m.json", option]).current_dir(folder);
    let elapsed_ms = time_ms(|| {
        let told = program.output().unwrap();
        assert!(String::from_utf8_lossy(&told.stdout).contains(totals), "{told:?}");
    });
    if folder.join("out").exists() {
        fs::remove_dir_all(folder.join("out")).unwrap();
    }
    elapsed_ms / 1e3
}

fn median(mut values: [f64; ROUNDS]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[ROUNDS / 2]
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_traces(&folder.join("drives"), 4, 50);
    let manifest = json!({"traces": "drives/*.osi", "sweep": {"seed": [1, 2]}, "output": "out/{trace}/{seed}.pcd"});
    let rounds = [(); ROUNDS].map(|()| ["-j1", "-j2"].map(|jobs| batch_s(folder, &manifest, jobs, "8 ran")));
    let [one_s, two_s] = [0, 1].map(|column| median(rounds.map(|round| round[column])));
    println!("8 jobs of 50 scans: {one_s:.2} s on one core, {two_s:.2} s on two, {:.2} times as fast", one_s / two_s);

    write_traces(&folder.join("many"), 1000, 1);
    let sensors = ["generic-64", "velodyne-vlp16", "ouster-os1", "tis"];
    for (shape, traces, seeds) in [("1000 traces", "many/*.osi", 5), ("one trace", "many/0.osi", 5000)] {
        let sweep = json!({"weather.rain_mm_h": [0, 1, 5, 10, 25], "seed": Vec::from_iter(0..seeds)});
        let output = "out/{trace}/{sensor}/{sweep}.osi";
        let manifest = json!({"traces": traces, "sensors": sensors, "sweep": sweep, "output": output});
        let seconds = median([(); ROUNDS].map(|()| batch_s(folder, &manifest, "--dry-run", "100000 to run")));
        println!("Planning 100,000 jobs on {shape}: {seconds:.2} s");
    }
}
