//! One beam of a sensor.

/// One beam of a scan, in the sensor's frame.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Beam {
    /// Positive to the left, in (-pi, pi].
    pub azimuth_rad: f64,
    /// Positive up.
    pub elevation_rad: f64,
    /// When it fires, relative to the end of the scan: never positive.
    pub time_s: f64,
    /// Where it leaves the sensor.
    pub origin_m: [f32; 3],
    /// Its row, 0 at the top.
    pub ring: u32,
    /// The laser that fires it: the maker's number from 0 if a maker's file gives one, and otherwise its ring.
    pub laser: u32,
    /// The firing sequence that it belongs to, counted from 0 in order of time. The lasers of one column of a spinning
    /// lidar are one sequence.
    pub firing: u32,
}

impl Beam {
    pub fn direction(&self) -> [f64; 3] {
        direction(self.azimuth_rad, self.elevation_rad)
    }

    pub fn angles_rad(&self) -> [f64; 2] {
        [self.azimuth_rad, self.elevation_rad]
    }
}

/// The unit vector of an azimuth (positive left) and an elevation (positive up).
pub fn direction(azimuth_rad: f64, elevation_rad: f64) -> [f64; 3] {
    let (sin_azimuth, cos_azimuth) = libm::sincos(azimuth_rad);
    let (sin_elevation, cos_elevation) = libm::sincos(elevation_rad);
    [cos_elevation * cos_azimuth, cos_elevation * sin_azimuth, sin_elevation]
}

/// The azimuth and elevation of a vector: the inverse of [`direction`].
pub fn angles([x, y, z]: [f64; 3]) -> [f64; 2] {
    [libm::atan2(y, x), libm::atan2(z, (x * x + y * y).sqrt())]
}
