//! Resolution cells.

use super::reading::{Reading, Signal};
use crate::air::DB_PER_LN;
use crate::scan::{Beam, wrapped};
use osiray_config::Spherical;

/// The numbers of a reading's cell in range, azimuth and elevation.
pub type ResolutionCell = [f64; 3];

/// Moves a reading to the middle of its range cell, and gives that cell's number.
#[inline(always)]
pub fn quantise_range(sizes: &Spherical, reading: &mut Reading) -> f64 {
    if sizes.range_m == 0.0 {
        return 0.0;
    }
    let number = (f64::from(reading[Signal::Range]) / sizes.range_m).floor();
    reading[Signal::Range] = ((number + 0.5) * sizes.range_m) as f32;
    number
}

/// Moves a reading to the middle of its cell. Angular cells count from the beam's right and lower edge, and none
/// lies beyond the beam.
pub fn quantise(sizes: &Spherical, beam: &Beam, widths_deg: [f64; 2], reading: &mut Reading) -> ResolutionCell {
    let mut angle = |signal: Signal, size_deg: f64, axis_rad: f64, width_deg: f64| {
        if size_deg == 0.0 {
            return 0.0;
        }
        let axis_deg = axis_rad.to_degrees();
        let from_edge_deg = wrapped(f64::from(reading[signal]) - axis_deg) + width_deg / 2.0;
        let number = (from_edge_deg / size_deg).floor().min((width_deg / size_deg - 1e-9).floor()).max(0.0);
        let middle_deg = (number * size_deg + ((number + 1.0) * size_deg).min(width_deg)) / 2.0;
        reading[signal] = wrapped(axis_deg - width_deg / 2.0 + middle_deg) as f32;
        number
    };
    let azimuth = angle(Signal::Azimuth, sizes.azimuth_deg, beam.azimuth_rad, widths_deg[0]);
    let elevation = angle(Signal::Elevation, sizes.elevation_deg, beam.elevation_rad, widths_deg[1]);
    [quantise_range(sizes, reading), azimuth, elevation]
}

/// Adds the power of `other` to a nearer reading of its cell.
pub fn merge(reading: &mut Reading, other: &Reading) {
    for signal in [Signal::EnergyLoss, Signal::Rcs] {
        let [a_db, b_db] = [reading[signal], other[signal]].map(f64::from);
        reading[signal] =
            (a_db.max(b_db) + DB_PER_LN * libm::log1p(libm::exp(-(a_db - b_db).abs() / DB_PER_LN))) as f32;
    }
}
