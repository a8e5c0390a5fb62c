//! Point-cloud files, read and written.

use crate::common;

use std::{fs, path::Path};

use common::program::Folder;
use common::{assert_near, block, data, truth};
use osiray::files::FileError;
use osiray::files::clouds::{LoadedCloud, Scans};
use osiray_world::{NO_OBJECT, Vec3};

const SMALL: &str = "--set scan.azimuth.count=90 --set scan.elevation.count=8";
/// x, y, z and intensity.
const POINTS: [[f64; 4]; 2] = [[1.5, -2.25, 3.0, 40.0], [-4.0, 5.5, 0.125, 7.0]];

fn read(path: &Path) -> Result<Vec<LoadedCloud>, FileError> {
    let mut scans = Scans::open(path, Default::default())?;
    std::iter::from_fn(|| scans.next_scan().transpose()).collect()
}

fn read_content(name: &str, content: impl AsRef<[u8]>) -> Result<Vec<[f64; 4]>, FileError> {
    let folder = Folder::new();
    fs::write(folder.path(name), content).unwrap();
    let points = read(&folder.path(name))?.into_iter().flat_map(|cloud| cloud.points);
    Ok(points.map(|point| point.position_m.push(point.intensity.into()).into()).collect())
}

/// A trace in which object 7 comes nearer, so that no two scans are alike.
fn drive(scans: u32) -> Folder {
    let folder = Folder::new();
    let frame =
        |scan: u32| truth(0.1 * f64::from(scan), vec![block(7, [20.0 - f64::from(scan), 0.0, 2.0], [1.0, 9.0, 4.0])]);
    folder.write_trace("in.osi", (0..scans).map(frame));
    folder
}

#[test]
fn every_format_loads_back_as_the_same_scans() {
    let folder = drive(12);
    folder.run(&format!("run in.osi {SMALL} -o out.osi")).ends(0, "12 scans");
    let expected = read(&folder.path("out.osi")).unwrap();
    assert!(expected.len() == 12 && expected[0].points.iter().any(|point| point.object_id == 7));
    let outputs = ["a.pcd", "a.csv", "a.ply", "a.las", "a.LAZ", "b/{frame}.bin", "c-{frame}.laz", "d/{frame}.ply"];
    for (output, more) in outputs.into_iter().flat_map(|output| [(output, ""), (output, "--set output.organised=true")])
    {
        folder.run(&format!("run in.osi {SMALL} {more} -o {output}")).ends(0, "12 scans");
        let found = read(&folder.path(output.split('/').next().unwrap())).unwrap();
        assert_eq!(found.len(), 12, "{output}");
        for (found, expected) in found.iter().zip(&expected) {
            assert_eq!(found.points.len(), expected.points.len(), "{output} {more}");
            for wanted in expected.points.iter().step_by(7) {
                let same = found.points.iter().find(|point| (point.position_m - wanted.position_m).norm() < 2e-4);
                let same = same.unwrap_or_else(|| panic!("{output} lacks {wanted:?}"));
                assert_near(same.intensity, wanted.intensity.into(), 0.002);
                assert_eq!(same.object_id, if output.ends_with("bin") { NO_OBJECT } else { wanted.object_id });
            }
        }
    }
}

#[test]
fn plot_draws_a_scan_of_a_cloud_file() {
    let folder = drive(2);
    folder.run(&format!("run in.osi {SMALL} -o a.laz")).ends(0, "");
    let picture = |frame: u32| {
        folder.run(&format!("plot a.laz --frame {frame}")).ends(0, "");
        fs::read(folder.path("a.png")).unwrap()
    };
    assert!(picture(0).starts_with(b"\x89PNG") && picture(0) != picture(1));
    folder.run("plot a.laz --frame 2").ends(1, "has 2 scans");
}

#[test]
fn text_as_people_save_it_gives_the_same_cloud() {
    let veloview = "\"laser_id\",\"Points_m_XYZ:0\",\"Points_m_XYZ:1\",\"Points_m_XYZ:2\",\"azimuth\",\"intensity\"\n\
                    0,1.5,-2.25,3,9,40\n1,-4,5.5,0.125,9,7";
    let texts = [
        "x,y,z,intensity\n1.5,-2.25,3,40\n-4,5.5,0.125,7\n",
        "\u{feff}Scan of 3 May;;;\r\n\r\nX;Y;Z;Intensity\r\n1,5;-2,25;3;40\r\n;;;\r\n-4;5,5;0,125;7\r\n",
        "Intensity\tz [m]\ty [m]\tx [m]\tnote\n40\t3\t-2.25\t1.5\ta, b\n7\t0.125\t5.5\t-4\t\n",
        "//X , Y , Z , scalar_Intensity\n1.5 , -2.25 , 3 , 40\n0,0,0,9\nnan,NaN,nan,9\n,,,9\n-4 , 5.5 , 0.125 , 7",
        "# x y z i\n   1.5e0  -2.25 3 40\n\n  -4   5.5 0.125 7 \r\n",
        "my scan\n1.5 -2.25 3 40\n-4 5.5 0.125 7\n",
        "x,y,z,i\r1.5,\u{2212}2.25,3,40\r\u{2212}4,5.5,0.125,7\r",
        veloview,
    ];
    for text in texts {
        assert_eq!(read_content("a.csv", text).unwrap(), POINTS, "{text}");
    }
    let utf16: Vec<u8> = texts[1].encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read_content("a.TXT", utf16).unwrap(), POINTS);
}

#[test]
fn pcd_and_ply_load_in_text_with_padding_and_in_big_endian() {
    let pcd = "VERSION .7\r\nFIELDS _ x y z _ intensity\r\nSIZE 1 4 4 8 1 2\r\nTYPE U F F F U U\r\nCOUNT 2 1 1 1 1 1\r\n\
               WIDTH 3\r\nHEIGHT 1\r\nPOINTS 3\r\nDATA ascii\r\n0 0 1.5 -2.25 3 0 40\r\n0 0 nan nan nan 0 0\r\n0 0 -4 5.5 0.125 0 7";
    assert_eq!(read_content("a.pcd", pcd).unwrap(), POINTS);
    let header = |format: &str, count: usize| {
        let properties = ["x", "y", "z", "intensity"].map(|name| format!("property double {name}\n")).concat();
        format!(
            "ply\nformat {format} 1.0\nelement vertex {count}\n{properties}element face 0\nproperty list uchar int vertex_index\nend_header\n"
        )
    };
    let text = header("ascii", 3) + "1.5 -2.25 3 40\nnan nan nan 0\n-4 5.5 0.125 7\n";
    assert_eq!(read_content("a.ply", text).unwrap(), POINTS);
    let values = POINTS.as_flattened().iter().flat_map(|value| value.to_be_bytes());
    let binary: Vec<u8> = header("binary_big_endian", 2).bytes().chain(values).collect();
    assert_eq!(read_content("a.ply", binary).unwrap(), POINTS);
}

#[test]
fn a_bad_file_is_refused_with_its_name_and_the_cause() {
    let pcd =
        |rest: &str| format!("VERSION .7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 2\nHEIGHT 1\nPOINTS 2\n{rest}");
    let files = [
        ("a.csv", String::new(), "is empty"),
        ("a.csv", "north,east,up\n1,2,3\n".into(), "no field \"x\" among: north, east, up"),
        ("a.csv", "x [mm],y [mm],z [mm]\n1,2,3\n".into(), "no field \"x\""),
        ("a.csv", "x,y,z,X\n1,2,3,4\n".into(), "two fields \"x\""),
        ("a.csv", "x,y,z\r\n1,2,3\r\n\r\n1,two,3\r\n".into(), "line 4: y must be a number, not \"two\""),
        ("a.csv", "x,y,z\n# a note\n#N/A,2,3\n".into(), "line 3: x must be a number"),
        ("a.csv", "x,y,z\n1,5,2,5,3,5\n".into(), "line 2: it has 6 values"),
        ("a.csv", "x,y,z\n1,2,3\n1,2".into(), "line 3: it has 2 values"),
        ("a.csv", "x;y;z\n1,234;2.5;3\n".into(), "both points and commas"),
        ("a.csv", "frame,x,y,z\n1,1,2,3\n0,1,2,3\n".into(), "frame 0 follows frame 1"),
        ("a.pcd", pcd("DATA ascii\n1 2 3\n"), "point 2 of 2"),
        ("a.pcd", pcd("DATA binary\n123456789012345"), "point 2 of 2"),
        ("a.pcd", pcd("DATA binary_compressed\n\x02\0\0\0\x01\0\0\0\0a"), "does not hold the 2 points"),
        ("a.pcd", pcd("COUNT 1 1 99999999999\nDATA binary\n"), "more than 65536 values"),
        ("a.ply", "solid cube\n".into(), "no usable PLY header"),
        ("a.las", "LASF".into(), "no usable LAS header"),
        ("a.bin", "x".repeat(20), "has 20 bytes"),
        ("a.pcd.bin", "x".repeat(80), "nuScenes"),
        ("a.e57", String::new(), "must end in one of"),
    ];
    for (name, content, cause) in files {
        let error = read_content(name, content).expect_err(cause).to_string();
        assert!(error.contains(name) && error.contains(cause), "{error}");
    }
}

#[test]
fn a_cut_file_is_refused() {
    let folder = drive(1);
    for name in ["a.pcd", "a.ply", "a.las", "a.laz"] {
        folder.run(&format!("run in.osi {SMALL} -o {name}")).ends(0, "");
        let whole = fs::read(folder.path(name)).unwrap();
        assert!(read_content(name, &whole[..whole.len() / 2]).is_err(), "{name}");
    }
}

#[test]
fn empty_scans_keep_their_places() {
    let folder = Folder::new();
    let has_points = [false, true, false, false, true, false];
    let frame = |(scan, &is_near): (usize, &bool)| {
        let mut frame = truth(0.1 * scan as f64, vec![]);
        frame.moving_object.extend(is_near.then(|| common::mover(7, [9.0, 0.0, 2.0], [1.0, 9.0, 4.0])));
        frame
    };
    folder.write_trace("in.osi", has_points.iter().enumerate().map(frame));
    for name in ["a.pcd", "a.ply", "a.las", "a.laz", "a.csv", "{frame}.csv", "{frame}.laz"] {
        folder.run(&format!("run in.osi {SMALL} --sensor ideal --set world.ground=none -o {name}")).ends(0, "6 scans");
        let found: Vec<bool> = read(&folder.path(name)).unwrap().iter().map(|scan| !scan.points.is_empty()).collect();
        assert_eq!(found, has_points, "{name}");
    }
    let empty = fs::read_to_string(folder.path("000000.csv")).unwrap();
    assert!(empty.starts_with("frame,time_s,x,y,z,") && empty.lines().count() == 1);
}

#[test]
fn csv_holds_every_value_to_four_decimals() {
    let folder = Folder::new();
    let frames = [-0.1, 0.0].map(|time_s| truth(time_s, vec![block(u64::MAX - 1, [20.0, 0.0, 2.0], [1.0, 9.0, 4.0])]));
    folder.write_trace("in.osi", frames.clone());
    folder.run("run in.osi --set scan.azimuth.count=200 -o a.csv").ends(0, "2 scans");
    let mut sensor = common::sensor("generic-64", "scan.azimuth.count=200");
    let mut rows = csv::Reader::from_path(folder.path("a.csv")).unwrap().into_records();
    for (frame, end_s) in frames.iter().zip([-0.1, 0.0]) {
        for point in common::points(&mut sensor, frame) {
            let (row, [x, y, z]) = (rows.next().unwrap().unwrap(), point.position_m);
            let angles_deg = [point.azimuth_rad, point.elevation_rad].map(f64::to_degrees);
            let near = [x, y, z, point.intensity_percent, point.reflectivity_percent, point.range_m].map(f64::from);
            let far = [point.radial_velocity_m_s, point.pulse_width_m].map(f64::from);
            for (cell, value) in row.iter().skip(2).zip([&near[..], &angles_deg, &far].concat()) {
                assert_near(cell.parse::<f64>().unwrap(), value, 0.5001e-4);
            }
            assert_near(row[1].parse::<f64>().unwrap(), end_s + point.time_s, 1e-9);
            assert_eq!(row[14], point.beam_id.to_string());
            assert_eq!(row[16].parse().unwrap_or(NO_OBJECT), point.object_id);
        }
    }
    assert!(rows.next().is_none());
}

#[test]
fn files_are_taken_in_the_order_of_their_numbers() {
    let folder = Folder::new();
    for number in [10, 9, 100] {
        fs::write(folder.path(&format!("scan{number}.csv")), format!("{number},0,0\n")).unwrap();
    }
    for name in ["", "scan{frame}.csv"] {
        let firsts: Vec<Vec3> =
            read(&folder.path(name)).unwrap().iter().map(|cloud| cloud.points[0].position_m).collect();
        assert_eq!(firsts, [9.0, 10.0, 100.0].map(|x_m| Vec3::x() * x_m));
    }
}

/// Their values are held against other readers in `interop/test_validation.py`.
#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn other_peoples_clouds_load() {
    let stated = [
        ("pcl_lamppost.pcd", 1771),
        ("pcl_car6.pcd", 10_031),
        ("nebula_velodyne_vlp16.pcd", 14_831),
        ("nebula_velodyne_vlp32.pcd", 26_216),
        ("nebula_hesai_64.pcd", 93_591),
        ("nebula_hesai_at128.pcd", 10_198),
        ("ouster_OS-1-128_map.ply", 155_000),
        ("laspy_simple.las", 1065),
        ("laspy_simple.laz", 1065),
        ("libpointmatcher_car_cloud400.csv", 24_989),
        ("libpointmatcher_car_cloud401.csv", 25_193),
    ];
    let points = |name: &str| read(&data("clouds").join(name)).unwrap().remove(0).points;
    for (name, count) in stated {
        assert_eq!(points(name).len(), count, "{name}");
    }
    assert_eq!(points("laspy_simple.las"), points("laspy_simple.laz"));
    // It stores about 5,000 of its 69,792 points as zeros.
    assert!((64_000..65_500).contains(&points("small_gicp_source.ply").len()));
}
