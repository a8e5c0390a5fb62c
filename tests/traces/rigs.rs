//! `osiray run --rig`, and its merged cloud.

use super::*;
use crate::common::assert_near;

const GRID: &str = r#""extends": "ideal", "scan": {"azimuth": {"count": 90}, "elevation": {"count": 8}, "rate_hz""#;

/// A sensor at 20 Hz, and one at 10 Hz that is turned to the left.
fn with_rig() -> (Folder, [String; 2]) {
    let folder = with_trace();
    let sensors = [
        format!(r#"{{{GRID}: 20}}, "id": 1, "mounting": {{"x_m": 2, "y_m": 0, "z_m": 1}}}}"#),
        format!(r#"{{{GRID}: 10}}, "id": 2, "mounting": {{"x_m": 0, "y_m": 1, "z_m": 2, "yaw_deg": 90}}}}"#),
    ];
    let rig = format!(r#"{{"sensors": {{"fast": {}, "slow": {}}}}}"#, sensors[0], sensors[1]);
    fs::write(folder.path("rig.json"), rig).unwrap();
    (folder, sensors)
}

#[test]
fn each_sensor_gives_the_files_of_a_run_on_its_own() {
    let (folder, sensors) = with_rig();
    folder.run("run in.osi --rig rig.json -o {sensor}.osi -o {sensor}/{frame}.pcd -o all.mcap").ends(0, "14 scans");
    for (name, sensor) in ["fast", "slow"].into_iter().zip(&sensors) {
        folder.run_with(["run", "in.osi", "--sensor", sensor, "-o", "lone.osi", "-o", "lone/{frame}.pcd"]).ends(0, "");
        for ending in [".osi", "/000004.pcd"] {
            assert!(read(&folder, &format!("{name}{ending}")) == read(&folder, &format!("lone{ending}")));
        }
        let channel = format!("--channel {name}.OSMPSensorDataOut");
        folder.run(&format!("compare all.mcap lone.osi {channel} --max point_cloud.chamfer_m=0")).ends(0, "");
    }
    for (options, message) in [
        ("-o all.pcd", "put {sensor} in it"),
        ("-o {frame}.mcap", "put {sensor} in it"),
        ("-o {sensor}.pcd -o ./{sensor}.pcd", "would be written twice"),
        ("--merge -o {sensor}.osi", "--merge"),
        ("--sensor ideal -o all.mcap", "cannot be used with"),
    ] {
        folder.run(&format!("run in.osi --rig rig.json {options}")).ends(2, message);
    }
    folder.run("run in.osi --rig rig.json --set sensors.slow.host_id=99 -o {sensor}.mcap").ends(1, "no scan of slow");
}

#[test]
fn the_merged_cloud_has_every_point_once_in_the_vehicle_frame_of_its_end() {
    let (folder, _) = with_rig();
    // The last frame gives a scan of the fast sensor alone, and then time starts again.
    folder.write_trace("in.osi", [drive(6), drive(3)].concat());
    folder.run("run in.osi --rig rig.json --merge -o {sensor}.csv -o alone.csv -o {sensor}.tum").ends(0, "");
    assert!(read(&folder, "alone.csv") == read(&folder, "merged.csv"));
    let trajectory = String::from_utf8(read(&folder, "merged.tum")).unwrap();
    let ends_s: Vec<f64> = trajectory.lines().map(|line| line.split(' ').next().unwrap().parse().unwrap()).collect();
    assert_eq!(ends_s, [0.0, 0.1, 0.2, 0.25, 0.0, 0.1]);

    let merged = rows(&folder, "merged.csv");
    for (sensor, name) in [(0.0, "fast.csv"), (1.0, "slow.csv")] {
        let (own, taken) = (rows(&folder, name), merged.iter().filter(|row| row["sensor"] == sensor));
        assert_eq!(taken.clone().count(), own.len());
        let mut on_wall = 0;
        for (row, own) in taken.zip(&own) {
            assert!(["time_s", "beam_id", "range_m", "class"].iter().all(|&key| row[key] == own[key]));
            if row["object_id"] == 7.0 {
                assert_near(row["x"], WALL_X_M - SPEED_M_S * ends_s[row["frame"] as usize], 1e-3);
                on_wall += 1;
            } else {
                assert_near(row["z"], 0.0, 1e-3);
            }
        }
        assert!(on_wall > 50);
    }
}

#[test]
fn points_carry_the_class_of_their_object() {
    let (folder, mut scene) = (Folder::new(), drive(1));
    let mut walker = common::mover(70_000, [5.0, 0.0, 0.9], [0.6, 0.6, 1.8]);
    walker.set_type(osi3::moving_object::Type::Pedestrian);
    scene[0].moving_object.push(walker);
    folder.write_trace("in.osi", scene);
    folder.run(&format!("run in.osi {SMALL} --set world.shapes=box -o a.csv -o a.label -o a.bin")).ends(0, "");
    let (points, labels) = (rows(&folder, "a.csv"), read(&folder, "a.label"));
    assert_eq!([labels.len() / 4, read(&folder, "a.bin").len() / 16], [points.len(); 2]);
    let halves = |label: &[u8; 4]| [0, 2].map(|at| u16::from_le_bytes([label[at], label[at + 1]]));
    let found = points.iter().zip(labels.as_chunks().0).map(|(row, label)| {
        (if row["object_id"].is_nan() { -1 } else { row["object_id"] as i64 }, row["class"] as u8, halves(label))
    });
    let expected = [(-1, 31, [40, 0]), (7, 30, [99, 8]), (70_000, 14, [30, 4466])];
    assert_eq!(std::collections::BTreeSet::from_iter(found), expected.into());
}
