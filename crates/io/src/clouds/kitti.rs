//! KITTI's `.bin`: x, y, z and a reflectance from 0 to 1, as 32-bit floats.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use super::fields::{Parsed, Rows, Wanted};

const POINT_LENGTH: u64 = 16;

pub fn open<const N: usize>(path: &Path, wanted: Wanted<N>) -> Parsed<Rows<N>> {
    let length = path.metadata()?.len();
    // nuScenes has five values to a point, which would often pass the check of the length.
    if path.file_stem().is_some_and(|stem| Path::new(stem).extension().is_some_and(|ending| ending == "pcd")) {
        return Err("is named like a nuScenes sweep; a .bin file must have KITTI's four values to a point".into());
    }
    if !length.is_multiple_of(POINT_LENGTH) {
        return Err(format!("has {length} bytes, but a KITTI scan has {POINT_LENGTH} to each point").into());
    }
    let places = wanted.places(&["x", "y", "z", "intensity"])?;
    let mut source = BufReader::with_capacity(1 << 16, File::open(path)?);
    Ok(Box::new((0..length / POINT_LENGTH).map(move |_| {
        let mut bytes = [[0; 4]; 4];
        source.read_exact(bytes.as_flattened_mut())?;
        let [x, y, z, reflectance] = bytes.map(|value| f64::from(f32::from_le_bytes(value)));
        Ok(places.pick(&[x, y, z, reflectance * 100.0]))
    })))
}
