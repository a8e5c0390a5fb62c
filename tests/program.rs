//! The commands, as a user types them.

use crate::common;

use std::fs;

use common::program::{Folder, frames};
use common::*;
use osiray::osi::{Message, osi3};
use osiray_tools::scenario::Street;

const SMALL: &str = "--sensor ideal --set scan.azimuth.count=90 --set scan.elevation.count=8";

/// Five frames as SensorView and as GroundTruth, under names that give no hint.
fn with_traces() -> Folder {
    let (folder, times_ns) = (Folder::new(), (0..5).map(|step| step * 100_000_000));
    folder.write_trace("view.osi", times_ns.clone().map(|time_ns| Street::DEMO.sensor_view(time_ns)));
    folder.write_trace("truth.osi", times_ns.map(|time_ns| Street::DEMO.ground_truth(time_ns)));
    folder
}

fn pixels_of(folder: &Folder, name: &str) -> Vec<u8> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(fs::read(folder.path(name)).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    pixels
}

fn is_picture(folder: &Folder, name: &str) -> bool {
    pixels_of(folder, name).chunks(3).filter(|pixel| pixel[0].abs_diff(pixel[2]) > 60).count() > 50_000
}

#[test]
fn the_demo_gives_through_the_fmu_what_run_gives() {
    let folder = Folder::new();
    let outcome = folder.run("demo").ends(0, "");
    assert!(outcome.stdout.contains("10 scans") && outcome.stderr.is_empty(), "{}", outcome.stderr);
    assert!(is_picture(&folder, "osiray-demo/scan.png"));
    folder.run("run osiray-demo/street.osi -o again.osi").ends(0, "10 scans");
    assert!(frames(&folder.path("again.osi")) == frames(&folder.path("osiray-demo/scans.osi")));
}

#[test]
fn sensor_view_and_ground_truth_are_told_apart_even_under_a_wrong_name() {
    let folder = with_traces();
    fs::rename(folder.path("truth.osi"), folder.path("a_sv_b.osi")).unwrap();
    folder.run(&format!("run view.osi {SMALL} -o a.osi")).ends(0, "5 scans");
    folder.run(&format!("run a_sv_b.osi {SMALL} -o b.osi")).ends(0, "5 scans");
    assert_eq!(frames(&folder.path("a.osi")), frames(&folder.path("b.osi")));
}

#[test]
fn all_formats_hold_the_same_points() {
    let folder = with_traces();
    for output in ["all.osi", "all.CSV", "all.pcd", "{sensor}/{frame}.pcd"] {
        folder.run(&format!("run view.osi {SMALL} -o {output}")).ends(0, "5 scans");
    }
    let scans: Vec<_> =
        frames(&folder.path("all.osi")).iter().map(|frame| osi3::SensorData::decode(&**frame).unwrap()).collect();
    let detections: Vec<_> = scans.iter().flat_map(|scan| &lidar_data(scan).detection).collect();

    let mut table = csv::Reader::from_path(folder.path("all.CSV")).unwrap();
    let rows: Vec<std::collections::BTreeMap<String, Option<f64>>> = table.deserialize().map(Result::unwrap).collect();
    assert_eq!(rows.len(), detections.len());
    for (row, detection) in rows.iter().zip(&detections) {
        let [range_m, azimuth, down]: [f64; 3] = detection.position.unwrap().into();
        assert_near(row["x"].unwrap(), range_m * down.cos() * azimuth.cos(), 1e-4);
        assert_near(row["y"].unwrap(), range_m * down.cos() * azimuth.sin(), 1e-4);
        assert_near(row["z"].unwrap(), -range_m * down.sin(), 1e-4);
        assert_eq!(row["beam_id"], Some(detection.beam_id.unwrap().value() as f64));
    }
    for (name, count) in [("all.pcd", detections.len()), ("ideal/000004.pcd", lidar_data(&scans[4]).detection.len())] {
        assert!(
            String::from_utf8_lossy(&fs::read(folder.path(name)).unwrap()).contains(&format!("\nPOINTS {count}\n"))
        );
    }
}

#[test]
fn a_cut_off_trace_keeps_its_scans_and_says_where_it_broke() {
    let folder = with_traces();
    let whole = fs::read(folder.path("view.osi")).unwrap();
    let three: usize = frames(&folder.path("view.osi"))[..3].iter().map(|frame| 4 + frame.len()).sum();
    for extra in [2, 100] {
        fs::write(folder.path("cut.osi"), &whole[..three + extra]).unwrap();
        folder
            .run(&format!("run cut.osi {SMALL} -o out.osi"))
            .ends(1, &format!("cut off: frame 3, at byte {three}"))
            .ends(1, "wrote 3 scans");
        assert_eq!(frames(&folder.path("out.osi")).len(), 3);
    }
}

#[test]
fn a_damaged_frame_costs_that_frame_only() {
    let folder = with_traces();
    let mut bytes = fs::read(folder.path("view.osi")).unwrap();
    let second = 8 + frames(&folder.path("view.osi"))[0].len();
    bytes[second..second + 50].fill(0xff);
    fs::write(folder.path("view.osi"), bytes).unwrap();
    folder.run(&format!("run view.osi {SMALL} -o out.osi")).ends(0, "frame 1 is dropped").ends(0, "5 scans");
}

#[test]
fn bad_data_ends_with_1_and_bad_usage_with_2_and_neither_replaces_a_file() {
    let folder = with_traces();
    folder.run(&format!("run view.osi {SMALL} -o out.osi")).ends(0, "");
    let before = ["out.osi", "view.osi"].map(|name| fs::read(folder.path(name)).unwrap());
    fs::write(folder.path("empty.osi"), "").unwrap();
    fs::write(folder.path("text.osi"), "This is not a trace.").unwrap();
    folder.write_trace("a_gt_b.osi", [osi3::GroundTruth { moving_object: vec![], ..truth(0.0, vec![]) }]);
    folder.write_trace("short.osi", [truth(0.01, vec![]), truth(0.02, vec![])]);
    for (arguments, code, message) in [
        ("run missing.osi -o out.osi", 1, "missing.osi: "),
        ("run empty.osi -o out.osi", 1, "is empty"),
        ("run text.osi -o out.osi", 1, "not an .osi trace"),
        ("run out.osi -o other.osi", 1, "holds SensorData"),
        ("run a_gt_b.osi -o out.osi", 1, "no object that could carry the sensor"),
        ("run short.osi -o out.osi", 1, "no scan ends between 0.01 s and 0.02 s"),
        ("run view.osi --set host_id=999 -o out.osi", 1, "no object 999"),
        ("run view.osi -o ./view.osi", 1, "is an input"),
        ("plot out.osi --frame 5", 1, "has 5 scans"),
        ("run view.osi --set scan.rate_hz=-1 -o out.osi", 2, "scan.rate_hz"),
        ("run view.osi -o out.txt", 2, ".osi, .pcd"),
        ("run view.osi", 2, "--output"),
        ("pack -o out.osi", 2, ".fmu"),
        ("sensors idea", 2, "\"ideal\""),
    ] {
        folder.run(arguments).ends(code, message);
    }
    assert!(before == ["out.osi", "view.osi"].map(|name| fs::read(folder.path(name)).unwrap()));
}

#[test]
fn sensors_lists_presets_and_prints_a_sensor_file() {
    let folder = Folder::new();
    assert!(folder.run("sensors").ends(0, "").stdout.contains("generic-64"));
    let printed =
        folder.run("sensors generic-64 --set seed=4").ends(0, "115200 beams a scan, 18000 firings a second").stdout;
    assert_eq!(osiray::SensorConfig::load(&printed).unwrap(), config("generic-64", "seed=4"));
}

#[test]
fn plot_draws_recorded_and_simulated_scans() {
    let folder = with_traces();
    folder.run("run view.osi -o out.osi").ends(0, "");
    folder.run("plot out.osi --frame 2").ends(0, "");
    folder.run("plot truth.osi --frame 2 --extent 30 -o pictures/b.png").ends(0, "");
    assert!(is_picture(&folder, "out.png") && is_picture(&folder, "pictures/b.png"));
}

#[test]
fn a_range_image_has_no_stripes_and_shows_what_is_missing() {
    let folder = Folder::new();
    // Walls all round, which every beam hits, but for a slit straight ahead.
    let walls = [
        ([9.0, 5.25, 0.0], [1.0, 9.5, 60.0]),
        ([9.0, -5.25, 0.0], [1.0, 9.5, 60.0]),
        ([-9.0, 0.0, 0.0], [1.0, 20.0, 60.0]),
        ([0.0, 9.0, 0.0], [20.0, 1.0, 60.0]),
        ([0.0, -9.0, 0.0], [20.0, 1.0, 60.0]),
    ];
    let walls = walls.into_iter().zip(10..).map(|((centre_m, size_m), id)| block(id, centre_m, size_m));
    folder.write_trace("in.osi", [truth(0.0, walls.collect())]);
    for sensor in ["ouster-os1", "velodyne-vlp32c", "hesai-at128"] {
        let options = format!("--sensor {sensor} --set lidar.detection=null --set world.ground=none");
        folder.run(&format!("plot in.osi {options} -o a.png")).ends(0, "");
        let pixels = pixels_of(&folder, "a.png");
        let dark_share = |columns: std::ops::Range<usize>| {
            let places = (730..860).flat_map(|y| columns.clone().map(move |x| 3 * (1600 * y + x)));
            places.clone().filter(|&at| pixels[at..at + 3].iter().all(|&part| part < 60)).count() as f64
                / places.count() as f64
        };
        let shares = [150..700, 950..1500, 820..830].map(dark_share);
        assert!(shares[0] + shares[1] < 0.001 && shares[2] > 0.99, "{sensor}: {shares:?}");
    }
}

#[test]
fn an_animation_keeps_its_pace_and_its_scales() {
    let folder = Folder::new();
    // A wall comes into range, so scales that followed each scan would change.
    let frame = |step: u32| {
        truth(0.1 * f64::from(step), vec![block(7, [300.0 - 50.0 * f64::from(step), 0.0, 20.0], [1.0, 300.0, 40.0])])
    };
    folder.write_trace("in.osi", (0..6).map(frame));
    folder.run(&format!("plot in.osi {SMALL} --frame 1 --every 2 -o a.gif")).ends(0, "");
    let decoder = gif::DecodeOptions::new().read_info(fs::File::open(folder.path("a.gif")).unwrap()).unwrap();
    let pictures: Vec<_> = decoder.into_iter().map(Result::unwrap).collect();
    assert_eq!(pictures.iter().map(|picture| picture.delay).collect::<Vec<_>>(), [20; 3]);
    let scales = |picture: &gif::Frame| -> Vec<u8> {
        let rows = picture.buffer.chunks(picture.width.into()).enumerate().skip(36);
        rows.flat_map(|(y, row)| if (682..704).contains(&y) { row } else { &row[..56] }).copied().collect()
    };
    assert!(pictures[0].buffer != pictures[2].buffer && scales(&pictures[0]) == scales(&pictures[2]));
    folder.run("plot in.osi --count 2").ends(2, ".gif");
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn every_real_trace_gives_clouds_with_objects_in_them() {
    let traces = fs::read_dir(data("traces")).unwrap().map(|entry| entry.unwrap().path());
    let traces: Vec<_> =
        traces.filter(|path| path.extension().is_some_and(|ending| ending == "osi" || ending == "mcap")).collect();
    assert!(traces.len() >= 27);
    for trace in traces {
        let folder = Folder::new();
        let options =
            "--sensor ideal --set scan.azimuth.count=600 --set scan.elevation.count=32 --set scan.rate_hz=2 -o out.osi";
        folder.run_with(["run", trace.to_str().unwrap()].into_iter().chain(options.split(' '))).ends(0, "wrote");
        let scans: Vec<_> =
            frames(&folder.path("out.osi")).iter().map(|frame| osi3::SensorData::decode(&**frame).unwrap()).collect();
        assert!(scans.iter().all(|scan| lidar_data(scan).detection.len() > 5000), "{trace:?}");
        let mut detections = scans.iter().flat_map(|scan| &lidar_data(scan).detection);
        // In these the host is alone.
        let is_alone = ["one_moving_object", "StopLine", "LaneBoundaries"]
            .iter()
            .any(|name| trace.to_string_lossy().contains(name));
        assert_eq!(
            detections.any(|detection| detection.object_id.unwrap().value() != u64::MAX),
            !is_alone,
            "{trace:?}"
        );
    }
}

#[test]
fn a_sensor_that_cannot_run_is_not_packed_and_its_files_are_not_overwritten() {
    let folder = with_traces();
    let files = [
        ("keep.fmu", "an earlier FMU"),
        ("bad.yaml", "lasers: 3"),
        ("unit.csv", "Channel,Elevation,Azimuth\n1,-5,0\n"),
    ];
    files.iter().for_each(|(name, content)| fs::write(folder.path(name), content).unwrap());
    for file in ["bad.yaml", "typo.yaml"] {
        folder.run(&format!("pack --set scan.calibration={file} -o keep.fmu")).ends(2, "scan.calibration");
    }
    folder.run("run view.osi --set scan.calibration=unit.csv -o unit.csv").ends(1, "is an input");
    assert!(files.iter().all(|(name, content)| fs::read_to_string(folder.path(name)).unwrap() == *content));
}
