//! The azimuths that scans cover.

use osiray_io::clouds::LoadedCloud;
use osiray_world::Vec3;

/// A sector this wide without any point has been cut off, or is blocked.
const LEAST_GAP_DEG: usize = 20;

/// For each degree of azimuth from 0, whether it is covered.
#[derive(Debug, Clone)]
pub struct Coverage([bool; 360]);

fn degree_of(azimuth_rad: f64) -> usize {
    (azimuth_rad.to_degrees().round() as i64).rem_euclid(360) as usize
}

impl Coverage {
    pub fn of<'a>(clouds: impl IntoIterator<Item = &'a LoadedCloud>) -> Self {
        let points = clouds.into_iter().flat_map(|cloud| &cloud.points);
        Self::of_azimuths(points.map(|point| libm::atan2(point.position_m.y, point.position_m.x)))
    }

    pub(super) fn of_azimuths(azimuths_rad: impl Iterator<Item = f64>) -> Self {
        let mut is_met = [false; 360];
        azimuths_rad.for_each(|azimuth_rad| is_met[degree_of(azimuth_rad)] = true);
        let empty_deg = |from: usize, step: usize| (0..360).take_while(|at| !is_met[(from + at * step) % 360]).count();
        Self(std::array::from_fn(|degree| empty_deg(degree, 1) + empty_deg(degree, 359) <= LEAST_GAP_DEG))
    }

    pub fn holds(&self, point_m: Vec3) -> bool {
        self.holds_azimuth(libm::atan2(point_m.y, point_m.x))
    }

    pub(super) fn holds_azimuth(&self, azimuth_rad: f64) -> bool {
        self.0[degree_of(azimuth_rad)]
    }

    /// Whether `other` covers about all that this does.
    pub(super) fn is_within(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).filter(|&(&own, other)| own && !other).count() < LEAST_GAP_DEG / 2
    }
}
