//! MCAP files, read and written. Other people's readers and writers are in `interop/test_traces.py`.

use mcap::{Compression, Summary, WriteOptions};

use super::*;
use crate::common::program::frames;

const TRUTH: &str = "osi3.GroundTruth";

/// Runs `content` as `in.mcap`, into `out.osi`.
fn run(folder: &Folder, content: &[u8], options: &str) -> common::program::Outcome {
    fs::write(folder.path("in.mcap"), content).unwrap();
    folder.run(&format!("run in.mcap {SMALL} {options} -o out.osi"))
}

#[test]
fn every_layout_of_a_file_gives_the_scans_of_the_osi_trace() {
    let (folder, messages) = (with_trace(), encoded(&drive(9)));
    let untimed: Vec<_> = drive(9).into_iter().map(|frame| osi3::GroundTruth { timestamp: None, ..frame }).collect();
    let small = || WriteOptions::new().chunk_size(Some(500));
    let layouts = [
        (small(), &messages),
        (small().compression(Some(Compression::Lz4)), &messages),
        (small().compression(None), &messages),
        (small().use_chunks(false), &messages),
        (small().emit_summary_records(false), &messages),
        (small().repeat_schemas(false), &messages),
        (small(), &encoded(&untimed)),
    ];
    for (options, messages) in layouts {
        let channels =
            [("camera", "foxglove.RawImage", &[vec![9; 300]][..]), ("truth", TRUTH, messages), ("idle", TRUTH, &[])];
        run(&folder, &mcap_file(options, &channels), "").ends(0, "5 scans");
        assert!(read(&folder, "out.osi") == read(&folder, "expected.osi"));
    }
}

#[test]
fn a_channel_is_picked_or_the_refusal_lists_them() {
    let (folder, messages) = (with_trace(), encoded(&drive(9)));
    let data = frames(&folder.path("expected.osi"));
    let channels =
        [("long", TRUTH, &messages[..]), ("short", TRUTH, &messages[..3]), ("scans", "osi3.SensorData", &data)];
    let file = mcap_file(WriteOptions::new(), &channels);
    run(&folder, &file, "").ends(1, "one must be named; it has \"long\" (osi3.GroundTruth), \"short\"");
    run(&folder, &file, "").ends(1, "; see --channel");
    run(&folder, &file, "--channel short").ends(0, "2 scans");
    run(&folder, &file, "--channel scans").ends(1, "with no SensorView in it");
    run(&folder, &file, "--channel none").ends(1, "no channel \"none\" of osi3.SensorView or osi3.GroundTruth");
    folder.run("plot in.mcap --channel scans --frame 5").ends(1, "has 5 scans");
    folder.run("compare in.mcap expected.osi --max point_cloud.chamfer_m=0").ends(0, "");
    folder.run("compare in.mcap expected.osi --channel long").ends(1, "no channel \"long\" of osi3.SensorData");
    run(&folder, &mcap_file(WriteOptions::new(), &channels[1..]), "").ends(0, "reading the channel \"short\"");
    run(&folder, &mcap_file(WriteOptions::new(), &channels[2..]), "").ends(1, "it has \"scans\" (osi3.SensorData)");
    run(&folder, &mcap_file(WriteOptions::new(), &[]), "").ends(1, "it has no channels");
    folder.run("run in.osi --channel long -o out.osi").ends(1, "is not an MCAP file");
}

#[test]
fn a_cut_or_a_damaged_chunk_costs_only_what_it_hits() {
    let (folder, messages) = (with_trace(), encoded(&drive(9)));
    let file = mcap_file(WriteOptions::new().chunk_size(Some(100)).compression(None), &[("truth", TRUTH, &messages)]);
    let chunks = Summary::read(&file).unwrap().unwrap().chunk_indexes;
    let start = |frame: u64| {
        chunks.iter().find(|chunk| chunk.message_start_time == frame * 50_000_000).unwrap().chunk_start_offset as usize
    };
    let expected = frames(&folder.path("expected.osi"));
    run(&folder, &file[..file.len() - 100], "").ends(0, "5 scans");
    run(&folder, &file[..start(6)], "").ends(0, "ends before its summary").ends(0, "3 scans");
    run(&folder, &file[..start(6) + 90], "").ends(1, &format!("cut off in the record at byte {}", start(6)));
    assert!(frames(&folder.path("out.partial.osi")) == expected[..3]);

    let mut damaged = file.clone();
    damaged[start(5) + 120] ^= 1;
    run(&folder, &damaged, "").ends(0, &format!("before frame 5: the chunk at byte {} is damaged", start(5)));
    folder.run("compare out.osi expected.osi --reach 5 --max point_cloud.chamfer_m=1e-5").ends(0, "");
    let mut lying = file.clone();
    lying[start(5) + 25..][..8].copy_from_slice(&(1_u64 << 40).to_le_bytes());
    run(&folder, &lying, "").ends(0, "exceeds limit").ends(0, "5 scans");
}

#[test]
fn what_is_written_is_repeatable_and_reads_back() {
    let folder = with_trace();
    for compression in ["none", "lz4", "zstd"] {
        for (name, threads) in [("a", 1), ("b", 2)] {
            let options = format!("--compression {compression} --set threads={threads}");
            folder.run(&format!("run in.osi {SMALL} {options} -o {name}.mcap --bag {name}")).ends(0, "5 scans");
        }
        for ending in [".mcap", "/scans_0.mcap", "/metadata.yaml"] {
            assert!(read(&folder, &format!("a{ending}")) == read(&folder, &format!("b{ending}")), "{ending}");
        }
        folder.run("compare a.mcap expected.osi --max point_cloud.chamfer_m=0").ends(0, "");
    }
}

#[test]
fn a_file_of_the_wrong_kind_is_refused_as_what_it_is() {
    let folder = with_trace();
    folder
        .run(&format!("run in.osi {SMALL} -o a.pcd -o a.ply -o a.laz -o a.csv -o a.bin -o a.mcap --bag bag"))
        .ends(0, "");
    folder.run("pack -o a.fmu").ends(0, "");
    fs::write(folder.path("text.mcap"), "version {\n  version_major: 3\n}\n").unwrap();
    fs::write(folder.path("huge.osi"), [0, 0, 0, 0x80, 1]).unwrap();
    for (name, found) in [
        ("a.pcd", "PCD point cloud"),
        ("a.ply", "PLY file"),
        ("a.laz", "LAS point cloud"),
        ("a.csv", "text that starts \"frame,time_s"),
        ("a.bin", "KITTI"),
        ("a.fmu", "such as an FMU"),
        ("text.mcap", "text that starts \"version {\""),
        ("a.mcap", "\"ideal.OSMPSensorDataOut\" (osi3.SensorData)"),
        ("bag", "ROS 2 bag"),
        ("bag/scans_0.mcap", "\"/ideal/points\" (sensor_msgs/msg/PointCloud2, cdr)"),
        (".", "is a folder"),
        ("huge.osi", "claims 2147483648 bytes, and the limit is"),
    ] {
        folder.run(&format!("run {name} -o out.osi")).ends(1, found);
    }
    assert!(!folder.path("out.osi").exists());
}
