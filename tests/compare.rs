//! `osiray compare` on clouds whose figures are known.

use crate::common;

use std::fs;

use common::program::Folder;
use common::{assert_near, base, block, truth};
use osiray::files::clouds::{CloudPoint, LoadedCloud};
use osiray_analysis::validate::Comparison;
use osiray_world::{NO_OBJECT, Vec3};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use serde_json::Value;

const LEVELS: [&str; 3] = ["point_cloud", "scan_grid", "occupancy_grid"];

fn figures(folder: &Folder, arguments: &str) -> Value {
    serde_json::from_str(&folder.run(&format!("compare {arguments} --json")).ends(0, "").stdout).unwrap()
}

fn number(figures: &Value, key: &str) -> f64 {
    key.split('.').fold(figures, |value, part| &value[part]).as_f64().unwrap_or_else(|| panic!("{key} in {figures}"))
}

fn with_files(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    files.iter().for_each(|(name, content)| fs::write(folder.path(name), content).unwrap());
    folder
}

/// Three returns and two, of which two directions are shared.
fn few_points() -> Folder {
    with_files(&[
        ("real.csv", "x,y,z,intensity\n10,0,0,20\n0,20,0,30\n-4,0,0,30\n"),
        ("sim.csv", "x,y,z,intensity\n11,0,0,30\n0,23,0,30\n"),
    ])
}

#[test]
fn the_figures_of_a_few_points_are_those_worked_out_by_formula() {
    let found = figures(&few_points(), "real.csv sim.csv");
    let correlation = |cells: f64| {
        (570.0 - 34.0 * 34.0 / cells) / ((516.0 - 34.0 * 34.0 / cells) * (650.0 - 34.0 * 34.0 / cells)).sqrt()
    };
    let expected = [
        ("overall_error", 1.0 + 3.0 + 4.0),
        ("cells", 720.0 * 361.0),
        ("observed_cells", 3.0),
        ("barons", correlation(720.0 * 361.0)),
        ("pearson", correlation(3.0)),
        ("mean_range_error_m", 2.0),
        ("median_range_error_m", 1.0),
        ("chamfer_m", ((1.0 + 3.0 + 15.0) / 3.0 + (1.0 + 3.0) / 2.0) / 2.0),
    ];
    expected.into_iter().for_each(|(key, value)| assert_near(number(&found["point_cloud"], key), value, 1e-9));
    for level in LEVELS {
        assert!(
            found[level]["cell_set"].as_str().unwrap().contains("own definition") && found[level]["cell_size"].is_f64()
        );
    }
}

#[test]
fn the_chamfer_distance_is_that_of_brute_force() {
    let mut random = SmallRng::seed_from_u64(1);
    for counts in [[1, 17], [33, 1000], [1500, 513]] {
        let clouds = counts.map(|count| {
            // Rounded, so that many points share a coordinate.
            let mut place = || {
                Vec3::from_fn(|axis, _| (random.random_range(-30.0..30.0_f64) / [1.0, 0.01, 20.0][axis]).round() + 0.5)
            };
            let points = (0..count).map(|_| CloudPoint {
                position_m: place(),
                intensity: 0.0,
                object_id: NO_OBJECT,
                ring: None,
            });
            LoadedCloud { points: points.collect(), pose: None }
        });
        let nearest_m = |from: &CloudPoint| {
            clouds[1].points.iter().map(|to| (to.position_m - from.position_m).norm()).fold(f64::MAX, f64::min)
        };
        let expected_m = clouds[0].points.iter().map(nearest_m).sum::<f64>() / f64::from(counts[0]);
        let mut comparison = Comparison::default();
        comparison.add(clouds.each_ref());
        assert_near(comparison.report().point_cloud.real_to_simulated_m.unwrap(), expected_m, 1e-6 * expected_m);
    }
}

/// The host drives 4 m a scan past a wall at `wall_y_m`, and turns a little.
fn drive(folder: &Folder, wall_y_m: f64, outputs: &[&str]) {
    let frame = |scan: u32| {
        let mut frame = truth(0.1 * f64::from(scan), vec![block(7, [10.0, wall_y_m, 1.0], [20.0, 1.0, 2.0])]);
        let host = base(&mut frame.moving_object[0]);
        host.position = Some([4.0 * f64::from(scan), 0.0, 0.75].into());
        host.orientation = Some([0.0, 0.0, 0.02 * f64::from(scan)].into());
        frame
    };
    folder.write_trace("in.osi", (0..6).map(frame));
    for output in outputs {
        folder
            .run(&format!(
                "run in.osi --sensor ideal --set scan.azimuth.count=720 --set scan.elevation.count=24 -o {output}"
            ))
            .ends(0, "");
    }
}

#[test]
fn a_sequence_is_accumulated_along_its_poses_in_any_of_their_forms() {
    let folder = Folder::new();
    drive(&folder, 8.1, &["real.pcd", "real.osi", "poses.tum"]);
    drive(&folder, 9.1, &["sim/{frame}.ply"]);
    let same = figures(&folder, "real.pcd real.pcd --poses poses.tum");
    for level in LEVELS {
        assert_eq!(["overall_error", "barons", "pearson"].map(|key| number(&same[level], key)), [0.0, 1.0, 1.0]);
    }
    let moved = figures(&folder, "real.pcd sim --poses poses.tum");
    assert_eq!([number(&moved, "scans"), number(&moved, "scan_grid.cells")], [6.0, 6.0 * 500.0 * 500.0]);
    assert_eq!(number(&moved, "occupancy_grid.cells"), 600.0 * 500.0);
    assert!(LEVELS.iter().all(|level| (0.3..0.9999).contains(&number(&moved[level], "barons"))), "{moved}");
    assert_eq!(moved["point_cloud"]["objects"]["each"][0]["name"], "7");

    let rows = |row: &dyn Fn(f64, f64) -> String| {
        (0..6).map(|scan| row(4.0 * f64::from(scan), 0.02 * f64::from(scan))).collect::<String>()
    };
    let matrices = rows(&|x, yaw| format!("{0} {1} 0 {x} {2} {0} 0 0 0 0 1 1.75\n", yaw.cos(), -yaw.sin(), yaw.sin()));
    // The camera's x is right, its y down and its z ahead.
    let cameras = rows(&|x, yaw| format!("{0} 0 {1} 0 0 1 0 0 {2} 0 {0} {x}\n", yaw.cos(), -yaw.sin(), yaw.sin()));
    let table = "X;Y;Z;Yaw (deg)\n".to_owned() + &rows(&|x, yaw| format!("{x};0;1.75;{}\n", yaw.to_degrees()));
    for (name, content) in [
        ("matrices.txt", &*matrices),
        ("cameras.txt", &cameras),
        ("table.csv", &table),
        ("calib.txt", "Tr: 0 -1 0 0 0 0 -1 0 1 0 0 0"),
    ] {
        fs::write(folder.path(name), content).unwrap();
    }
    let expected = number(&moved, "occupancy_grid.overall_error");
    for poses in ["matrices.txt", "table.csv", "cameras.txt --calibration calib.txt"] {
        let found = figures(&folder, &format!("real.pcd sim --poses {poses}"));
        assert_near(number(&found, "occupancy_grid.overall_error"), expected, 0.01 * expected);
    }
    assert_near(number(&figures(&folder, "real.osi sim"), "occupancy_grid.overall_error"), expected, 0.01 * expected);
    assert_eq!(number(&figures(&folder, "real.pcd sim"), "occupancy_grid.cells"), 500.0 * 500.0);
    folder.run("compare real.pcd sim --poses cameras.txt").ends(1, "need a calibration; see --calibration");
    folder.run("compare real.pcd sim/000000.ply").ends(1, "000000.ply has 1 scan, but real.pcd has more");
    folder.run("compare sim/000000.ply sim/000000.ply --poses poses.tum").ends(1, "more poses than");
}

#[test]
fn real_points_in_the_worlds_frame_are_brought_back() {
    let folder = with_files(&[
        ("world.csv", "500000,5400010,30\n499980,5400000,30\n"),
        ("sensor.csv", "10,0,0\n0,20,0\n"),
        ("pose.csv", "x,y,z,yaw_deg\n500000,5400000,30,90\n"),
    ]);
    let found = figures(&folder, "world.csv sensor.csv --poses pose.csv --real-in-world");
    assert_near(number(&found, "point_cloud.chamfer_m"), 0.0, 1e-6);
    folder.run("compare world.csv world.csv").ends(0, "map coordinates");
    folder.run("compare world.csv sensor.csv").ends(1, "world.csv: is in map coordinates");
}

#[test]
fn a_trace_may_count_elevation_upwards() {
    let folder = Folder::new();
    drive(&folder, 8.1, &["down.osi", "up.osi --set output.elevation_positive=up"]);
    let chamfer_m = |options| number(&figures(&folder, &format!("up.osi down.osi {options}")), "point_cloud.chamfer_m");
    assert!(chamfer_m("--elevation-up real") == 0.0 && chamfer_m("") > 1.0);
}

#[test]
fn objects_are_those_of_the_boxes() {
    let folder = few_points();
    let boxes = "id,class,x,y,z,length,width,height,yaw_deg\na,Car,10.5,0,0,0.5,3,2,90\nb,Van,0,20,0,1,1,2,0\n";
    fs::write(folder.path("boxes.csv"), boxes).unwrap();
    let found = &figures(&folder, "real.csv sim.csv --boxes boxes.csv --intensity-scale 2")["point_cloud"]["objects"];
    let expected = [
        ("classes.Car.count_error_percent", 0.0),
        ("classes.Car.real_intensity", 40.0),
        ("classes.Car.simulated_intensity", 30.0),
        ("classes.Car.median_range_error_m", 1.0),
        ("classes.Van.simulated_points", 0.0),
        ("classes.Van.median_range_error_m", 3.0),
        ("count_error_percent", 50.0),
    ];
    expected.into_iter().for_each(|(key, value)| assert_eq!(number(found, key), value, "{key}"));
}

#[test]
fn thresholds_decide_the_exit_code() {
    let folder = few_points();
    let compare = |options: &str| folder.run(&format!("compare real.csv sim.csv {options}"));
    compare("--max point_cloud.overall_error=8 --min point_cloud.barons=0.9").ends(0, "");
    let failed =
        compare("--json --max point_cloud.overall_error=7.9").ends(1, "overall_error is 8, and must be at most 7.9");
    assert!(serde_json::from_str::<Value>(&failed.stdout).is_ok());
    compare("--min point_cloud.barons=0.9999").ends(1, "must be at least");
    compare("--max point_cloud.objects.classes.Car.median_range_error_m=1").ends(1, "is not defined");
    compare("--min scan_grid.person=0.5").ends(2, "scan_grid.person is not a figure");
    compare("--cell 0").ends(2, "--cell: must be from");
    compare("-o report.pdf").ends(2, "must end in .html");
    fs::write(folder.path("sim.csv"), "x,y,z\n0,0,0\n").unwrap();
    compare("").ends(1, "sim.csv: holds no points");
}

#[test]
fn the_report_stands_alone_and_names_stay_text() {
    let folder = few_points();
    fs::write(folder.path("boxes.csv"), "id,class,x,y,z,l,w,h,yaw\n<i>one,<script>x</script>,10,0,0,4,2,2,0\n")
        .unwrap();
    fs::rename(folder.path("sim.csv"), folder.path("a&b.csv")).unwrap();
    folder
        .run("compare real.csv a&b.csv --boxes boxes.csv -o out/report.html --max point_cloud.chamfer_m=0")
        .ends(1, "");
    let page = fs::read_to_string(folder.path("out/report.html")).unwrap();
    assert!(page.contains("&lt;script&gt;x&lt;/script&gt; &lt;i&gt;one") && page.contains("a&amp;b.csv"));
    assert!(page.contains("FAILED: point_cloud.chamfer_m") && !page.contains("<script") && !page.contains("href"));
    assert_eq!([page.matches("src=\"data:image/png;base64,iVBOR").count(), page.matches("src=\"").count()], [9, 9]);
}
