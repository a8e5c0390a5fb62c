//! Full disks, closed pipes, and outputs that are inputs.

#![allow(unsafe_code, reason = "it calls C functions")]

use std::os::unix::{fs::symlink, process::CommandExt};
use std::process::Stdio;

use osiray::files::Format;

use super::*;

#[track_caller]
pub fn fails(command: &mut Command, cause: &str) {
    let output = command.output().unwrap();
    let told = String::from_utf8(output.stderr).unwrap();
    let is_clear = told.lines().last().is_some_and(|line| line.starts_with("error: ") && line.contains(cause));
    assert!(output.status.code() == Some(1) && is_clear && !told.contains("panicked"), "{command:?}: {told}");
}

/// No file that it writes can grow past `bytes`.
pub fn with_room_for(command: &mut Command, bytes: u64) -> &mut Command {
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    // SAFETY: the closure makes one system call.
    unsafe { command.pre_exec(move || Ok(_ = libc::setrlimit(libc::RLIMIT_FSIZE, &limit))) }
}

/// Each command that writes, and a file that it makes.
pub fn writers(folder: &Folder) -> Vec<(String, String)> {
    fs::write(folder.path("boxes.csv"), "x,y,z,l,w,h,yaw\n30,0,2.5,1,20,8,0\n").unwrap();
    let run = |ending: &str| (format!("run in.osi {SMALL} -o a.{ending}"), format!("a.{ending}"));
    let others = [
        (format!("run in.osi {SMALL} --compression lz4 -o b.mcap"), "b.mcap"),
        (format!("run in.osi {SMALL} --compression zstd -o c.mcap"), "c.mcap"),
        (format!("run in.osi {SMALL} --bag bag"), "bag/scans_0.mcap"),
        ("run in.osi --sensor tis -o tis.csv".into(), "tis.csv"),
        ("plot expected.osi -o a.png".into(), "a.png"),
        ("plot expected.osi --count 2 -o a.gif".into(), "a.gif"),
        ("compare expected.osi expected.osi --reach 5 -o a.html".into(), "a.html"),
        (format!("resimulate expected.osi --boxes boxes.csv --reach 5 {SMALL} -o again"), "again/report.html"),
    ];
    let others = others.into_iter().map(|(arguments, file)| (arguments, file.into()));
    Format::ENDINGS.iter().map(|(ending, _)| run(ending)).chain(others).collect()
}

#[test]
fn a_full_disk_is_an_error_wherever_it_strikes() {
    let folder = with_trace();
    for (arguments, file) in writers(&folder) {
        folder.run(&arguments).ends(0, "");
        let length = folder.path(&file).metadata().unwrap().len();
        for bytes in [length / 2, length - 1] {
            fails(with_room_for(&mut program(&folder, &arguments), bytes), "File too large");
        }
        // A new bag is written beside the earlier one, whatever its files are.
        if !arguments.contains("--bag") {
            fs::remove_file(folder.path(&file)).unwrap();
            symlink("/dev/full", folder.path(&file)).unwrap();
            fails(&mut program(&folder, &arguments), "No space left");
        }
    }
}

#[test]
fn a_closed_or_full_standard_output_is_an_error() {
    let folder = with_trace();
    let run = format!("run in.osi {SMALL} -o -");
    for arguments in [&run, "plot expected.osi", "compare expected.osi expected.osi --reach 5", "sensors"] {
        let (_, closed) = std::io::pipe().unwrap();
        fails(program(&folder, arguments).stdout(closed), "standard output: Broken pipe");
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        fails(program(&folder, arguments).stdout(full), "standard output: No space left");
    }
}

#[test]
fn no_way_of_naming_an_input_replaces_it() {
    let folder = with_trace();
    let trace = mcap_file(mcap::WriteOptions::new(), &[("truth", "osi3.GroundTruth", &encoded(&drive(3)))]);
    for name in ["bag", "clouds", "models"] {
        fs::create_dir(folder.path(name)).unwrap();
    }
    let files = [
        ("bag/own_0.mcap", trace.clone()),
        ("bag/metadata.yaml", "its own".into()),
        ("scans_0.mcap", trace),
        ("clouds/0.csv", "1,2,3\n".into()),
        (
            "models/car.gltf",
            r#"{"asset": {"version": "2.0"}, "buffers": [{"uri": "car.bin", "byteLength": 4}]}"#.into(),
        ),
        ("models/car.bin", "mesh".into()),
        ("in.osi", read(&folder, "in.osi")),
    ];
    files.iter().for_each(|(name, content)| fs::write(folder.path(name), content).unwrap());
    fs::hard_link(folder.path("in.osi"), folder.path("hard.pcd")).unwrap();
    symlink("in.osi", folder.path("soft.gif")).unwrap();
    symlink("clouds/0.csv", folder.path("soft.png")).unwrap();
    for arguments in [
        "run in.osi -o hard.pcd",
        r#"run in.osi --set world.assets.folders=["models"] -o models/car.bin"#,
        "run in.osi -o new/../in.osi",
        "plot in.osi --count 1 -o soft.gif",
        "plot clouds -o soft.png",
        "run bag/own_0.mcap --bag bag",
        "run scans_0.mcap --bag .",
    ] {
        fails(&mut program(&folder, &format!("{arguments} {SMALL}")), "an input, and is not overwritten");
    }
    let open = || Stdio::from(fs::File::options().read(true).append(true).open(folder.path("in.osi")).unwrap());
    fails(program(&folder, "run - -o in.osi").stdin(open()), "is an input");
    fails(program(&folder, "run in.osi -o -").stdout(open()), "is an input");
    assert!(files.iter().all(|(name, content)| read(&folder, name) == *content));
}

#[test]
fn outputs_that_would_mislead_are_refused_or_pointed_out() {
    let folder = Folder::new();
    folder.write_trace("in.osi", [-0.1, 0.0, 0.1].map(|time_s| common::truth(time_s, Vec::new())));
    let run = |options: &str| folder.run(&format!("run in.osi --sensor ibeo-lux --set scan.rate_hz=10 {options}"));
    run("-o o/a.csv -o o/s/../a.csv").ends(2, "written twice");
    run("-o b/scans_0.mcap --bag b").ends(2, "written twice");
    run("-o {frames}.pcd").ends(2, "unknown placeholder");
    run("-o a.mcap").ends(0, "no times before 0");
}

#[test]
fn a_merged_cloud_places_the_points_of_a_sensor_on_another_vehicle() {
    let (folder, mut truth) =
        (Folder::new(), common::truth(0.0, vec![common::block(9, [30.5, 0.0, 0.0], [1.0, 90.0, 90.0])]));
    truth.moving_object.push(common::mover(2, [12.0, 6.0, 0.75], common::CAR_M));
    folder.write_trace("in.osi", [truth]);
    let rig = r#"{"sensors":{"a":"ideal","b":{"extends":"ideal","host_id":2}}}"#;
    let run =
        |output: &str| folder.run(&format!("run in.osi --rig {rig} --set scan.azimuth.count=90 --merge -o {output}"));
    run("all.mcap").ends(2, "differ in host_id");
    run("all.csv").ends(0, "");
    let mut table = csv::Reader::from_path(folder.path("all.csv")).unwrap();
    let rows = table.deserialize::<std::collections::BTreeMap<String, String>>().map(Result::unwrap);
    let on_wall = Vec::from_iter(rows.filter(|row| row["object_id"] == "9"));
    assert!(on_wall.iter().any(|row| row["sensor"] == "1"));
    on_wall.iter().for_each(|row| common::assert_near(row["x"].parse::<f64>().unwrap(), 30.0, 1e-3));
}
