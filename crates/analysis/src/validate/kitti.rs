//! KITTI's calibration and labels, which are in the frame of its rectified camera.

use std::path::Path;

use nalgebra::{Matrix3, Matrix3x4, Rotation3};

use super::LabelledBox;
use osiray_base::csv_table;
use osiray_io::clouds::Parsed;
use osiray_io::{FileError, InFile};
use osiray_world::{Pose, Rotation, Vec3};

pub struct Calibration {
    lidar_to_camera: Pose,
}

fn numbers(words: &[&str]) -> Result<Vec<f64>, String> {
    words.iter().map(|word| word.parse().map_err(|_| format!("\"{word:.40}\" is not a number"))).collect()
}

/// From the first three rows of a matrix, one after the other.
pub(super) fn rigid_motion(rows: &[f64; 12]) -> Result<Pose, String> {
    let matrix = Matrix3x4::from_row_slice(rows);
    let turn: Matrix3<f64> = matrix.fixed_columns::<3>(0).into();
    if (turn * turn.transpose()).is_identity(0.01) && turn.determinant() > 0.0 && rows.iter().all(|at| at.abs() < 1e9) {
        let rotation = Rotation::from_rotation_matrix(&Rotation3::from_matrix_unchecked(turn));
        return Ok(Pose::from_parts(Vec3::from(matrix.column(3)).into(), Rotation::new_normalize(*rotation)));
    }
    Err("the matrix is not a rotation and a shift, row by row".into())
}

impl Calibration {
    /// Takes the files of the object, tracking and odometry benchmarks.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        csv_table::text(path).map_err(Into::into).and_then(|text| Self::parse(&text)).in_file(path)
    }

    fn parse(text: &str) -> Parsed<Self> {
        let motion = |keys: &[&str]| {
            let mut lines = text
                .lines()
                .map(|line| line.split([':', ' ', '\t']).filter(|word| !word.is_empty()).collect::<Vec<_>>());
            let words = lines.find(|words| {
                keys.iter().any(|key| words.first().is_some_and(|word| word.eq_ignore_ascii_case(key)))
            })?;
            let motion = numbers(&words[1..]).and_then(|values| match values[..] {
                [a, b, c, d, e, f, g, h, i] => rigid_motion(&[a, b, c, 0.0, d, e, f, 0.0, g, h, i, 0.0]),
                _ => rigid_motion(values[..].try_into().map_err(|_| "a matrix has 9 or 12 numbers")?),
            });
            Some(motion.map_err(|cause| format!("{}: {cause}", words[0])))
        };
        // The odometry benchmark's matrix is rectified already.
        let lidar_to_camera =
            match (motion(&["Tr"]), motion(&["R0_rect", "R_rect"]), motion(&["Tr_velo_to_cam", "Tr_velo_cam"])) {
                (_, Some(rectify), Some(to_camera)) => rectify? * to_camera?,
                (Some(whole), ..) => whole?,
                _ => return Err("a KITTI calibration has the lines R0_rect and Tr_velo_to_cam, or Tr".into()),
            };
        Ok(Self { lidar_to_camera })
    }

    /// The lidar's pose in its own first frame, from the camera's in its.
    pub(super) fn lidar_pose(&self, camera: Pose) -> Pose {
        self.lidar_to_camera.inverse() * camera * self.lidar_to_camera
    }

    pub(super) fn read_labels(&self, path: &Path) -> Parsed<Vec<LabelledBox>> {
        let mut boxes = Vec::new();
        for (line, number) in csv_table::text(path)?.lines().zip(1..) {
            let words: Vec<&str> = line.split_whitespace().collect();
            if !words.is_empty() && !words.iter().take(3).any(|word| word.eq_ignore_ascii_case("DontCare")) {
                boxes.push(self.labelled(&words).map_err(|cause| format!("line {number}: {cause}"))?);
            }
        }
        Ok(boxes)
    }

    fn labelled(&self, words: &[&str]) -> Result<LabelledBox, String> {
        // A detector adds a score at the end, and the tracking benchmark a frame and an id at the start.
        let (frame, name, words) = match words.len() {
            15 | 16 => (None, "", words),
            17 | 18 => (Some(words[0].parse().map_err(|_| "the frame must be a whole number")?), words[1], &words[2..]),
            count => return Err(format!("a KITTI label has 15 to 18 values, not {count}")),
        };
        let values = numbers(&words[8..15])?;
        let [height, width, length, x, y, z, rotation_y] = std::array::from_fn(|at| values[at]);
        let (to_lidar, (sin, cos)) = (self.lidar_to_camera.inverse(), libm::sincos(rotation_y));
        let ahead = to_lidar * Vec3::new(cos, 0.0, -sin);
        let labelled = LabelledBox {
            name: name.into(),
            class: words[0].into(),
            centre_m: osiray_world::placed(&to_lidar, Vec3::new(x, y - height / 2.0, z)),
            size_m: Vec3::new(length, width, height),
            yaw_rad: libm::atan2(ahead.y, ahead.x),
            frame,
            ..LabelledBox::default()
        };
        labelled.check()
    }
}
