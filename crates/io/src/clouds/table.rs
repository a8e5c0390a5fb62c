//! Splits the points of one file into scans.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::fields::{Field, read_fields};
use super::{CloudPoint, LoadedCloud};
use crate::{FileError, InFile};
use osiray_world::{NO_OBJECT, Vec3};

const FIELDS: [Field; 7] = [
    &["x", "x_m", "Points_m_XYZ:0", "Points:0", "position.x"],
    &["y", "y_m", "Points_m_XYZ:1", "Points:1", "position.y"],
    &["z", "z_m", "Points_m_XYZ:2", "Points:2", "position.z"],
    &["intensity", "scalar_intensity", "i", "reflectivity", "reflectance"],
    &["object_id", "scalar_object_id"],
    &["frame"],
    &["ring", "scalar_ring", "laser_id", "laser_number"],
];
const REQUIRED_FIELDS: usize = 3;
const FRAME: usize = 5;

const MAX_SCAN_POINTS: usize = 100_000_000;
const MAX_SCANS: u64 = 10_000_000;

const SIGNATURE: [&str; 2] = ["osiray, ", " scans"];
/// In PCD, PLY and LAS, the signature lies within this many bytes.
const SIGNATURE_BYTES: u64 = 128;

/// How our files name their maker. An empty scan has no point to carry its number, so this counts the scans.
pub fn signature(scans: u64) -> String {
    SIGNATURE.join(&scans.to_string())
}

/// The scans that the signature in the start of a file counts.
pub fn signed_scans(opening: &str) -> Option<u64> {
    opening.split_once(SIGNATURE[0])?.1.split_once(SIGNATURE[1])?.0.parse().ok()
}

fn stated_scans(path: &Path) -> Result<Option<u64>, FileError> {
    let mut opening = Vec::new();
    File::open(path).and_then(|file| file.take(SIGNATURE_BYTES).read_to_end(&mut opening)).in_file(path)?;
    match signed_scans(&String::from_utf8_lossy(&opening)) {
        Some(scans) if scans > MAX_SCANS => Err(format!("states {scans} scans, and the limit is {MAX_SCANS}")),
        scans => Ok(scans),
    }
    .in_file(path)
}

/// Each run of one `frame` number is a scan. In a file that counts its scans, so is each number that has no point.
pub fn scans(path: &Path) -> Result<impl Iterator<Item = Result<LoadedCloud, FileError>> + use<>, FileError> {
    let (mut rows, path) = (read_fields(path, FIELDS, REQUIRED_FIELDS)?.peekable(), path.to_owned());
    let (stated, mut numbers) = (stated_scans(&path)?, 0..);
    Ok(std::iter::from_fn(move || {
        let number = numbers.next()?;
        let next = rows.peek().map(|row| row.as_ref().map_or(f64::NAN, |row| row[FRAME]));
        let frame = match (next, stated) {
            (None, _) => return (number < stated.unwrap_or(1)).then(|| Ok(LoadedCloud::default())),
            (Some(frame), Some(scans)) if number < scans && frame > number as f64 => {
                return Some(Ok(LoadedCloud::default()));
            }
            (Some(frame), _) => frame,
        };
        let too_many = || FileError::new(&path, format_args!("has more than {MAX_SCAN_POINTS} points in one scan"));
        if frame.is_nan() && rows.size_hint().0 > MAX_SCAN_POINTS {
            return Some(Err(too_many()));
        }
        let mut cloud = LoadedCloud::default();
        while let Some(row) = rows.next_if(|row| !row.as_ref().is_ok_and(|row| row[FRAME] > frame)) {
            let [x, y, z, intensity, id, own, ring] = match row {
                Ok(_) if cloud.points.len() == MAX_SCAN_POINTS => return Some(Err(too_many())),
                Ok(row) => row,
                Err(error) => return Some(Err(error)),
            };
            if own < frame {
                let cause = format_args!("a point of frame {own} follows frame {frame}; sort the points by frame");
                return Some(Err(FileError::new(&path, cause)));
            }
            let object_id = if id >= 0.0 { id as u64 } else { NO_OBJECT };
            // Some tools write -1 for a ring that they do not know.
            let ring = Some(ring as u16).filter(|&whole| f64::from(whole) == ring);
            let point = CloudPoint { position_m: Vec3::new(x, y, z), intensity: intensity as f32, object_id, ring };
            cloud.points.extend(point.is_return().then_some(point));
        }
        Some(Ok(cloud))
    }))
}
