//! Whole data sets, and the distributions of their surfaces.

use std::fs;

use osiray_world::Vec3;
use rand::{Rng, SeedableRng, rngs::SmallRng};

use super::{CALIBRATION, SENSOR, at, exact, figures, write_cloud};
use crate::common::program::Folder;
use crate::common::{assert_near, block, truth};

/// For each scan, where its one crate is and how much too near its label puts it.
const CRATES_M: [[f64; 2]; 3] = [[8.0, 0.02], [10.0, 0.08], [12.0, 0.05]];

fn label_row([x_m, error_m]: [f64; 2]) -> String {
    format!("Crate,{},0,-0.25,2,3,3,0\n", x_m - error_m)
}

/// velodyne/N.bin, each with N.boxes.csv beside it.
fn data_set() -> Folder {
    let folder = Folder::new();
    for (frame, place_m) in CRATES_M.into_iter().enumerate() {
        folder.write_trace("in.osi", [truth(0.0, vec![block(7, [place_m[0], 0.0, 1.5], [2.0, 3.0, 3.0])])]);
        folder.run(&format!("run in.osi {SENSOR} -o velodyne/{frame}.bin")).ends(0, "");
        let table = format!("class,x,y,z,l,w,h,yaw\n{}", label_row(place_m));
        fs::write(folder.path(&format!("velodyne/{frame}.boxes.csv")), table).unwrap();
    }
    folder
}

#[test]
fn figures_are_pooled_over_a_set_however_it_is_laid_out() {
    let folder = data_set();
    let run = |arguments: &str| figures(&folder, &format!("{arguments} {SENSOR} -o out")).0;
    let set = run("velodyne");
    let singles = [0, 1, 2].map(|frame| run(&format!("velodyne --frame {frame}")));
    for key in
        ["point_cloud.objects.real_points", "point_cloud.simulated_points", "occupancy_grid.overall_error", "scans"]
    {
        assert_near(at(&set, key), singles.iter().map(|single| at(single, key)).sum(), 1e-6);
    }
    assert_eq!(at(&set, "point_cloud.objects.classes.Crate.well_seen_objects"), 3.0);
    assert_near(at(&set, "point_cloud.objects.classes.Crate.median_object_range_error_m"), 0.05, 0.002);
    let mut errors = singles.each_ref().map(|single| at(single, "point_cloud.objects.count_error_percent"));
    errors.sort_by(f64::total_cmp);
    assert_near(at(&set, "point_cloud.objects.median_count_error_percent"), errors[1], 0.01);
    assert_eq!(run("velodyne/{frame}.bin"), set);

    let rows = CRATES_M.into_iter().zip(0..).map(|(place_m, frame)| format!("{frame},{}", label_row(place_m)));
    fs::write(folder.path("all.csv"), format!("frame,class,x,y,z,l,w,h,yaw\n{}", String::from_iter(rows))).unwrap();
    assert_eq!(run("velodyne --boxes all.csv"), set);
    fs::write(folder.path("late.csv"), format!("frame,class,x,y,z,l,w,h,yaw\n3,{}", label_row(CRATES_M[0]))).unwrap();
    assert!(figures(&folder, &format!("velodyne --boxes late.csv {SENSOR}")).1.contains("frame 3, but only 3 scans"));
    fs::write(
        folder.path("velodyne/2.boxes.csv"),
        format!("frame,class,x,y,z,l,w,h,yaw\n2,{}", label_row(CRATES_M[2])),
    )
    .unwrap();
    assert_eq!(run("velodyne"), set);

    ["label_2", "calib"].into_iter().for_each(|name| fs::create_dir(folder.path(name)).unwrap());
    for (frame, [x_m, error_m]) in CRATES_M.into_iter().enumerate() {
        fs::remove_file(folder.path(&format!("velodyne/{frame}.boxes.csv"))).unwrap();
        let label = format!("Crate 0 0 0 1 2 3 4 3 3 2 0 1.65 {} -1.5707963", x_m - error_m - 0.3);
        fs::write(folder.path(&format!("label_2/{frame}.txt")), label).unwrap();
        fs::write(folder.path(&format!("calib/{frame}.txt")), CALIBRATION).unwrap();
    }
    for arguments in [".", "velodyne --boxes label_2 --calibration calib"] {
        let key = "point_cloud.objects.median_object_range_error_m";
        assert_near(at(&run(arguments), key), at(&set, key), 1e-3);
    }
}

#[test]
fn a_fault_in_one_scan_of_a_set_names_it_and_replaces_nothing() {
    let folder = data_set();
    let run =
        |options: &str| folder.run(&format!("resimulate velodyne {SENSOR} --reach 20 --fit-boxes -o out {options}"));
    let text = run("--max distributions.classes.Crate.deep_inside_percent.real=1").ends(0, "wrote").stdout;
    let page = fs::read_to_string(folder.path("out/report.html")).unwrap();
    for words in ["3 scans, each of its own scene", "Median count error", "Noise floor", "Points deep inside"] {
        assert!(text.contains(words) && page.contains(words), "{words}");
    }
    run("--max noise_floor.point_cloud.chamfer_m=0").ends(1, "noise_floor.point_cloud.chamfer_m is");
    run("--max distributions.road.nonsense.real=0").ends(2, "is not a figure");
    run("--frame 3").ends(1, "--frame");

    let outputs = || {
        Vec::from_iter(fs::read_dir(folder.path("out")).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap()))
    };
    let before = outputs();
    assert_eq!(fs::read_to_string(folder.path("out/fitted-boxes.csv")).unwrap().lines().count(), 4);
    fs::write(folder.path("velodyne/2.bin"), []).unwrap();
    run("").ends(1, "2.bin: scan 2 of the recording shows no ground");
    fs::remove_file(folder.path("velodyne/1.boxes.csv")).unwrap();
    run("").ends(1, "1.bin: has no boxes");
    assert!(before.len() == 4 && outputs() == before);
}

/// A road 1.8 m down, and a wall at x = 10 m to the left. Each lacks a known share of its returns.
fn worked_out_scan(random: &mut SmallRng) -> Vec<(Vec3, usize)> {
    let mut points = Vec::new();
    for (ring, column) in (0..40).flat_map(|ring| (0..1201).map(move |column| (ring, column))) {
        let (elevation, azimuth) =
            ((-0.5 * (ring + 1) as f64).to_radians(), (0.1 * f64::from(column) - 60.0).to_radians());
        let way = Vec3::new(azimuth.cos() * elevation.cos(), azimuth.sin() * elevation.cos(), elevation.sin());
        let (road_m, wall_m) = (-1.8 / way.z, 10.0 / way.x);
        let is_wall = wall_m < road_m && (3.0..9.0).contains(&(way.y * wall_m));
        // Twelve uniform numbers add up to a normal one.
        let noise_m = 0.01 * ((0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0);
        let range_m = match (is_wall, random.random::<f64>()) {
            (true, ..0.2) => continue,
            (true, ..0.28) if way.z * wall_m > -1.4 && way.y * wall_m < 8.4 => wall_m + 0.6,
            (true, _) => wall_m,
            (false, ..0.3) if road_m > 20.0 => continue,
            (false, _) => road_m,
        };
        points.push((way * (range_m + noise_m), ring));
    }
    points
}

#[test]
fn distributions_show_what_was_put_into_the_scans() {
    let (folder, mut random) = (Folder::new(), SmallRng::seed_from_u64(1));
    fs::create_dir(folder.path("set")).unwrap();
    for frame in 0..2 {
        write_cloud(&folder, &format!("set/{frame}.csv"), worked_out_scan(&mut random));
        let table = "class,x,y,z,l,w,h,yaw\n<b>Wall,10.5,6,-0.3,1,6,3,0\n";
        fs::write(folder.path(&format!("set/{frame}.boxes.csv")), table).unwrap();
    }
    let scan =
        r#"{"azimuth":{"fov_deg":120,"count":1201},"elevation":{"fov_deg":19.5,"center_deg":-10.25,"count":40}}"#;
    let sensor = exact(&format!(r#""scan":{scan},"lidar":{{"noise":{{"range_m":0.02}}}}"#));
    let (found, told) = figures(&folder, &format!("set --sensor {sensor} -o out"));
    assert!(!told.contains("does not match"), "{told}");
    // Of the wall's returns, a tenth are deep where it is high and not at its edge, which is on about 0.8 of it.
    let expected = [
        ("classes.<b>Wall.no_return_percent", [20.0, 0.0], 1.5),
        ("classes.<b>Wall.deep_inside_percent", [8.0, 0.0], 1.5),
        ("classes.<b>Wall.jumps_percent", [21.5, 0.0], 3.5),
        ("road.range_noise_mm_5_to_10", [10.0, 20.0], 1.5),
        ("road.no_return_percent_10_to_20", [0.0, 0.0], 0.5),
        ("road.no_return_percent_20_to_30", [30.0, 0.0], 5.0),
    ];
    for (key, sides, tolerance) in expected {
        assert_near(at(&found, &format!("distributions.{key}.real")), sides[0], tolerance);
        assert_near(at(&found, &format!("distributions.{key}.simulated")), sides[1], tolerance);
        assert_near(at(&found, &format!("distributions.{key}.noise_floor")), 0.0, 2.0 * tolerance);
    }
    // Range noise lifts a point by the sine of its elevation, which is about 0.23 in the lane.
    assert_near(at(&found, "distributions.road.lane_height_mm.real"), 2.3, 0.8);
    // Two neighbours on the wall differ by their noise and its slope.
    assert_near(at(&found, "noise_floor.point_cloud.objects.median_range_error_m"), 0.018, 0.008);
    let page = fs::read_to_string(folder.path("out/report.html")).unwrap();
    assert!(page.contains("&lt;b&gt;Wall") && !page.contains("<b>"));
}
