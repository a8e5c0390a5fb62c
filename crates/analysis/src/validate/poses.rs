//! A file with the sensor's pose in the world for each scan.

use std::path::{Path, PathBuf};

use nalgebra::Quaternion;

use super::kitti::{Calibration, rigid_motion};
use osiray_io::clouds::{CsvReader, Field, Parsed};
use osiray_io::{FileError, InFile};
use osiray_world::{Pose, Rotation, Vec3, pose};

#[rustfmt::skip]
const FIELDS: [Field; 22] = [
    &["x", "x_m", "tx"], &["y", "y_m", "ty"], &["z", "z_m", "tz"],
    &["qx"], &["qy"], &["qz"], &["qw"],
    &["roll", "roll_rad"], &["pitch", "pitch_rad"], &["yaw", "yaw_rad"],
    &["roll_deg"], &["pitch_deg"], &["yaw_deg"],
    &["r11"], &["r12"], &["r13"], &["r21"], &["r22"], &["r23"], &["r31"], &["r32"], &["r33"],
];
const QUATERNION: usize = 3;
const RADIANS: usize = 7;
const DEGREES: usize = 10;
const MATRIX: usize = 13;

fn unnamed(columns: usize) -> Option<Field> {
    match columns {
        8 => Some(&["time", "x", "y", "z", "qx", "qy", "qz", "qw"]),
        12 | 16 => Some(&["r11", "r12", "r13", "x", "r21", "r22", "r23", "y", "r31", "r32", "r33", "z"]),
        _ => None,
    }
}

pub struct Poses<'a> {
    path: PathBuf,
    csv: CsvReader<{ FIELDS.len() }>,
    calibration: Option<&'a Calibration>,
    first_m: Option<Vec3>,
    count: u64,
}

impl<'a> Poses<'a> {
    /// With a `calibration`, matrices are the poses of KITTI's camera.
    pub fn open(path: &Path, calibration: Option<&'a Calibration>) -> Result<Self, FileError> {
        let csv = CsvReader::open(path, FIELDS, 3, unnamed).in_file(path)?;
        Ok(Self { path: path.into(), csv, calibration, first_m: None, count: 0 })
    }

    pub fn next_pose(&mut self) -> Result<Pose, FileError> {
        if !self.csv.advance().in_file(&self.path)? {
            return Err(FileError::new(&self.path, format_args!("has {} poses, but there are more scans", self.count)));
        }
        self.count += 1;
        self.of_row().in_file(&self.path)
    }

    /// Poses that are left over show that the rows are not those of the scans.
    pub fn finish(mut self) -> Result<(), FileError> {
        match self.csv.advance().in_file(&self.path)? {
            true => Err(FileError::new(&self.path, format_args!("has more poses than the {} scans", self.count))),
            false => Ok(()),
        }
    }

    fn of_row(&mut self) -> Parsed<Pose> {
        let values: [f64; FIELDS.len()] = self.csv.numbers()?;
        let csv = &self.csv;
        if let Some(field) = (0..FIELDS.len()).find(|&field| csv.has(field) && !(-1e9..1e9).contains(&values[field])) {
            return Err(csv.fault(format_args!("{} must be a number of less than 1e9", FIELDS[field][0])));
        }
        let values = values.map(|value| if value.is_nan() { 0.0 } else { value });
        let position_m = Vec3::from_column_slice(&values[..3]);
        let found = if csv.has(MATRIX) {
            let rows = std::array::from_fn(|at| values[if at % 4 == 3 { at / 4 } else { MATRIX + at - at / 4 }]);
            let stated = rigid_motion(&rows).map_err(|cause| csv.fault(cause))?;
            self.calibration.map_or(stated, |calibration| calibration.lidar_pose(stated))
        } else if csv.has(QUATERNION) {
            let turn = Quaternion::from(nalgebra::Vector4::from_column_slice(&values[QUATERNION..RADIANS]));
            if (turn.norm() - 1.0).abs() > 0.01 {
                return Err(csv.fault("qx, qy, qz and qw are not a unit quaternion"));
            }
            Pose::from_parts(position_m.into(), Rotation::new_normalize(turn))
        } else if csv.has(RADIANS + 2) || csv.has(DEGREES + 2) {
            if values[RADIANS..DEGREES].iter().any(|angle| angle.abs() > 7.0) {
                return Err(csv.fault("an angle is not in radians; name the columns roll_deg, pitch_deg and yaw_deg"));
            }
            let angle_rad = |at: usize| {
                if csv.has(RADIANS + at) { values[RADIANS + at] } else { values[DEGREES + at].to_radians() }
            };
            pose(position_m, [0, 1, 2].map(angle_rad))
        } else {
            return Err("there is no orientation: yaw, yaw_deg, or qx, qy, qz and qw".into());
        };
        let way_m = found.translation.vector - *self.first_m.get_or_insert(found.translation.vector);
        if csv.has(MATRIX) && self.calibration.is_none() && way_m.z.abs() > 1.0 + 3.0 * way_m.xy().norm() {
            return Err(osiray_io::Parameter::Calibration
                .error(csv.fault("the sensor moves along z; poses of KITTI's camera need a calibration"))
                .into());
        }
        Ok(found)
    }
}
