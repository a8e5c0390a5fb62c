//! Mutated and truncated files, through every reader. None may panic, or allocate what a header claims.

use std::path::Path;

use mcap::{Compression, WriteOptions};
use osiray::files::clouds::Scans;
use osiray::files::{Origin, Trace, TraceKind, TraceSelection};
use osiray_analysis::validate::{Calibration, Poses, read_boxes};
use rand::{Rng, SeedableRng, rngs::SmallRng};

use super::*;
use crate::common::memory::peak_bytes;

const CASES: usize = 400;
const MOST_BYTES: isize = 32 << 20;

fn mutated(whole: &[u8], random: &mut SmallRng) -> Vec<u8> {
    const WORDS: [&[u8]; 8] = [
        b"\xff\xff\xff\x3f",
        b"\xff\xff\xff\xff\xff\xff\xff\xff",
        b"\0\0\0\0",
        b"999999999999",
        b"nan",
        b"-1e308",
        b"\"",
        b"\n",
    ];
    let mut bytes = whole.to_vec();
    for _ in 0..random.random_range(1..=3) {
        // Headers are at the start, and indexes at the end.
        let near = random.random_range(0..bytes.len().min(400));
        let at = [near, bytes.len() - 1 - near, random.random_range(0..bytes.len())][random.random_range(0..3)];
        let word = WORDS[random.random_range(0..WORDS.len())];
        match random.random_range(0..8) {
            0 => bytes.truncate(at + 1),
            1 => drop(bytes.splice(at..at, word.iter().copied())),
            2..5 => bytes[at..].iter_mut().zip(word).for_each(|(byte, new)| *byte = *new),
            _ => bytes[at] = random.random(),
        }
    }
    bytes
}

/// `is_read` says whether the file was accepted.
fn survives(name: &str, whole: &[u8], is_read: impl Fn(&Path) -> bool) {
    let (folder, mut random) = (Folder::new(), SmallRng::seed_from_u64(7));
    let attempt = |content: &[u8]| fs::write(folder.path(name), content).map(|()| is_read(&folder.path(name))).unwrap();
    assert!(attempt(whole), "{name}");
    let refused = (0..CASES).filter(|case| {
        let (content, mut is_read) = (mutated(whole, &mut random), false);
        let bytes = peak_bytes(|| is_read = attempt(&content));
        assert!(bytes < MOST_BYTES, "{name}, case {case}: {bytes} bytes");
        !is_read
    });
    assert!(refused.count() > CASES / 20, "{name}");
}

fn is_cloud(path: &Path) -> bool {
    Scans::open(path, Default::default())
        .is_ok_and(|mut scans| std::iter::from_fn(|| scans.next_scan().transpose()).all(|scan| scan.is_ok()))
}

#[test]
fn traces() {
    let (folder, messages) = (with_trace(), encoded(&drive(4)));
    let is_trace = |path: &Path| {
        let choice = TraceSelection { wanted: TraceKind::SCENES, channel: None, stated: None };
        Trace::open(&Origin::File(path.into()), choice)
            .is_ok_and(|mut trace| std::iter::from_fn(|| trace.next_frame().transpose()).all(|frame| frame.is_ok()))
    };
    survives("a.osi", &read(&folder, "in.osi"), is_trace);
    survives("a.osi.xz", &forms::xz(&read(&folder, "in.osi")), is_trace);
    survives("a.txth", forms::text("osi3.GroundTruth", &messages).as_bytes(), is_trace);
    for compression in [None, Some(Compression::Lz4), Some(Compression::Zstd)] {
        let options = WriteOptions::new().chunk_size(Some(300)).compression(compression);
        survives("a.mcap", &mcap_file(options, &[("truth", "osi3.GroundTruth", &messages)]), is_trace);
    }
}

#[test]
fn clouds() {
    let folder = with_trace();
    for name in ["a.pcd", "a.ply", "a.las", "a.laz", "a.csv", "a.bin", "a.osi"] {
        folder.run(&format!("run in.osi {SMALL} --set scan.azimuth.count=3 -o {name}")).ends(0, "");
        survives(name, &read(&folder, name), is_cloud);
    }
    let pcd = "VERSION .7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 2\nHEIGHT 1\nPOINTS 2\nDATA ";
    survives("a.pcd", format!("{pcd}ascii\n1 2 3\n4 5 6\n").as_bytes(), is_cloud);
    survives(
        "a.pcd",
        format!("{pcd}binary_compressed\n\x19\0\0\0\x18\0\0\0\x17{}", "A".repeat(24)).as_bytes(),
        is_cloud,
    );
    let properties = "property float x\nproperty float y\nproperty float z";
    survives(
        "a.ply",
        format!("ply\nformat ascii 1.0\nelement vertex 1\n{properties}\nend_header\n1 2 3\n").as_bytes(),
        is_cloud,
    );
}

#[test]
fn tables() {
    let is_usable = |preset: &str, assignment: String| {
        let assignments = [&assignment, "scan.azimuth.count=2"];
        osiray::SensorConfig::load_with(preset, &assignments).and_then(osiray::Sensor::new).is_ok()
    };
    let array = "\x01\0\x25\0{'descr':'<f4','shape':(2,2),       }\0\0\0\0\0\0\0?\0\0\0?\0\0\0\0";
    for (name, content) in [
        ("a.csv", b"Channel,Elevation,Azimuth\n1,-10,2\n2,5.0,-1\n".to_vec()),
        ("a.csv", b"Time/s,Azimuth/deg,Zenith/deg\n0.05,1,85\n0.1,358,100\n".into()),
        ("a.yaml", b"lasers:\n- {laser_id: 0, vert_correction: -0.17, rot_correction: 0.03}\nnum_lasers: 1\n".into()),
        ("a.json", br#"{"beam_altitude_angles": [5, -10], "beam_azimuth_angles": [-1, 2]}"#.into()),
        ("a.npy", [b"\x93NUMPY", array.as_bytes()].concat()),
    ] {
        survives(name, &content, |path| is_usable("ideal", format!("scan.calibration={}", path.display())));
    }
    survives("a.csv", b"alpha,beta,rcs\n0,0,1\n90,0,2\n", |path| {
        is_usable("tis", format!("tis.responses={}", serde_json::json!([{ "file": path }])))
    });

    survives("a.csv", b"x,y,z,l,w,h,yaw,class\n1,2,3,4,2,1,0.5,car\n", |path| read_boxes(path, None).is_ok());
    survives("a.txt", b"0 1 2 3 0 0 0 1\n", |path| {
        Poses::open(path, None).and_then(|mut poses| poses.next_pose()).is_ok()
    });
    let (folder, kitti) = (Folder::new(), b"R0_rect: 1 0 0 0 1 0 0 0 1\nTr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0\n");
    survives("a.txt", kitti, |path| Calibration::read(path).is_ok());
    fs::write(folder.path("calib.txt"), kitti).unwrap();
    let calibration = Calibration::read(&folder.path("calib.txt")).unwrap();
    survives("a.txt", b"Car 0 0 0 1 2 3 4 1.5 1.8 4 2 1 20 0.1\n", |path| read_boxes(path, Some(&calibration)).is_ok());
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn a_laz_on_which_the_decompressor_panics_is_one_line_of_error() {
    let (folder, mut bytes) = (Folder::new(), fs::read(common::data("clouds/laspy_simple.laz")).unwrap());
    bytes[470..474].fill(0xff);
    fs::write(folder.path("a.laz"), bytes).unwrap();
    assert_eq!(folder.run("plot a.laz").ends(1, "it cannot be decoded").stderr.lines().count(), 1);
}

#[test]
fn a_frame_of_empty_members_is_not_decoded_whole() {
    let folder = Folder::new();
    let nested = |tag: u32, content: Vec<u8>| {
        let mut field = Vec::new();
        prost::encoding::bytes::encode(tag, &content, &mut field);
        field
    };
    let write = |name: &str, frame: Vec<u8>| {
        osiray::files::write_frame(&mut fs::File::create(folder.path(name)).unwrap(), &frame).unwrap();
    };
    write("a.osi", b"\x22\x00".repeat(500_000));
    write("b.osi", nested(26, nested(3, b"\x12\x00".repeat(500_000))));
    write("c.osi", nested(26, b"\x1a\x00".repeat(500_000)));
    let bytes = peak_bytes(|| assert!(["a.osi", "b.osi", "c.osi"].iter().all(|name| !is_cloud(&folder.path(name)))));
    assert!(bytes < MOST_BYTES, "{bytes} bytes");
}

#[test]
fn a_file_past_a_limit_is_refused_before_it_is_read() {
    let folder = with_trace();
    let pcd = |comment: &str, points: u64| {
        format!(
            "# {comment}\nVERSION .7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH {points}\nHEIGHT 1\nPOINTS {points}\nDATA ascii\n1 2 3\n"
        )
    };
    fs::write(folder.path("points.pcd"), pcd("", 200_000_000)).unwrap();
    fs::write(folder.path("scans.pcd"), pcd("osiray, 99999999999 scans", 1)).unwrap();
    fs::File::create(folder.path("beams.csv")).unwrap().set_len(300 << 20).unwrap();
    folder.run("plot points.pcd").ends(1, "more than 100000000 points in one scan");
    folder.run("plot scans.pcd").ends(1, "the limit is 10000000");
    folder.run("plot in.osi --set scan.calibration=beams.csv").ends(2, "larger than 256 MiB");
    folder.run("compare expected.osi expected.osi --cell 0.01 --reach 1000").ends(2, "--reach");
}
