//! Reads the point clouds that people have, one scan at a time.

mod fields;
mod kitti;
mod las;
mod las_sizes;
mod pcd;
mod ply;
mod sequence;
mod table;
mod text;

#[doc(hidden)]
pub use fields::{Field, Parsed, read_fields};
#[doc(hidden)]
pub use las::hush_decoder_panics;
pub(super) use las::{EXTRA_BYTES, EXTRA_BYTES_ENTRY, LAS_STEPS_PER_PERCENT};
pub use sequence::{Scans, is_cloud};
pub(super) use table::{signature, signed_scans};

#[doc(hidden)]
pub use osiray_base::csv_table::CsvReader;
use osiray_models::cloud::Point;
use osiray_world::{Pose, Vec3};

/// One point of a cloud file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CloudPoint {
    /// As the file gives it, which may be in a map's coordinates.
    pub position_m: Vec3,
    /// NaN if the file has none.
    pub intensity: f32,
    /// [`osiray_world::NO_OBJECT`] if the file does not say.
    pub object_id: u64,
    /// The laser that measured it, if the file says.
    pub ring: Option<u16>,
}

impl CloudPoint {
    /// Azimuth, positive left, and elevation, positive up.
    pub fn angles_rad(&self) -> [f64; 2] {
        let at_m = self.position_m;
        [libm::atan2(at_m.y, at_m.x), libm::atan2(at_m.z, at_m.xy().norm())]
    }

    /// With 0 for what a cloud does not hold.
    pub fn to_point(&self) -> Point {
        let [azimuth_rad, elevation_rad] = self.angles_rad();
        Point {
            position_m: self.position_m.cast::<f32>().into(),
            range_m: self.position_m.norm() as f32,
            azimuth_rad,
            elevation_rad,
            intensity_percent: self.intensity.max(0.0),
            object_id: self.object_id,
            ..Point::default()
        }
    }

    /// Sensors store a missing return as zeros or as NaN.
    fn is_return(&self) -> bool {
        const FARTHEST_M: f64 = 1e9;
        self.position_m != Vec3::zeros() && self.position_m.iter().all(|axis| axis.abs() < FARTHEST_M)
    }
}

impl From<Point> for CloudPoint {
    fn from(point: Point) -> Self {
        Self {
            position_m: point.position_m.map(f64::from).into(),
            intensity: point.intensity_percent,
            object_id: point.object_id,
            ring: point.ring.try_into().ok(),
        }
    }
}

/// One scan.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct LoadedCloud {
    /// Without the missing returns.
    pub points: Vec<CloudPoint>,
    /// Of the sensor in the world, if that is known.
    pub pose: Option<Pose>,
}

impl FromIterator<Point> for LoadedCloud {
    fn from_iter<I: IntoIterator<Item = Point>>(points: I) -> Self {
        Self { points: points.into_iter().map(CloudPoint::from).filter(CloudPoint::is_return).collect(), pose: None }
    }
}

impl LoadedCloud {
    /// The middle of a cloud that is in map coordinates: one whose points all lie over a kilometre from the origin.
    pub fn far_centre_m(&self) -> Option<Vec3> {
        let is_far = !self.points.is_empty() && self.points.iter().all(|point| point.position_m.norm() > 1000.0);
        is_far.then(|| self.points.iter().map(|point| point.position_m).sum::<Vec3>() / self.points.len() as f64)
    }

    /// Takes the points from the frame in which `pose` is given into that pose's own.
    pub fn move_into(&mut self, pose: &Pose) {
        for point in &mut self.points {
            point.position_m = pose.inverse_transform_point(&point.position_m.into()).coords;
        }
    }
}
