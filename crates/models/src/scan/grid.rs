//! Regular grids of beams and their firing orders.

use nalgebra::{Rotation3, Vector3};

use super::{Beam, angles, firing_time_s, wrapped};
use osiray_config::{Axis, FiringOrder, Grid, ScanConfig};

pub fn beams(config: &ScanConfig) -> Vec<Beam> {
    let (azimuth, elevation) = (&config.azimuth, &config.elevation);
    let plane_to_sensor =
        Rotation3::from_euler_angles(0.0, -elevation.center_deg.to_radians(), azimuth.center_deg.to_radians());
    let [half_width, half_height] = [azimuth, elevation].map(|axis| libm::tan(axis.fov_deg.to_radians() / 2.0));

    let cells = (0..azimuth.count).flat_map(|column| (0..elevation.count).map(move |row| (column, row)));
    let beam = |(column, row)| {
        let [azimuth_rad, elevation_rad] = match config.grid {
            Grid::Spherical => [wrapped(angle_deg(azimuth, column)), angle_deg(elevation, row)].map(f64::to_radians),
            Grid::Cartesian => {
                let on_plane =
                    Vector3::new(1.0, half_width * place(azimuth, column), half_height * place(elevation, row));
                angles((plane_to_sensor * on_plane).into())
            }
        };
        Beam { azimuth_rad, elevation_rad, ..unaimed_beam(config, elevation, column, row) }
    };
    cells.map(beam).collect()
}

fn steps(axis: &Axis) -> f64 {
    // The two edges of a full circle are one direction, which gets one beam.
    f64::from(if axis.fov_deg == 360.0 { axis.count } else { axis.count - 1 })
}

/// Where a beam lies on its axis, from 1 at the left or top edge to -1 at the other.
fn place(axis: &Axis, index: u32) -> f64 {
    if axis.count == 1 { 0.0 } else { (steps(axis) - 2.0 * f64::from(index)) / steps(axis) }
}

pub(super) fn angle_deg(axis: &Axis, index: u32) -> f64 {
    axis.center_deg + axis.fov_deg / 2.0 * place(axis, index)
}

/// How the angle changes from one firing to the next.
pub(super) fn step_deg(axis: &Axis) -> f64 {
    let step_deg = if axis.count == 1 { 0.0 } else { axis.fov_deg / steps(axis) };
    if axis.reverse { step_deg } else { -step_deg }
}

/// When a column or row has its turn, from 0.
pub(super) fn turn(axis: &Axis, index: u32) -> u32 {
    if axis.reverse { axis.count - 1 - index } else { index }
}

/// The beam of one cell, with its ring, its firing and the time of that.
pub(super) fn unaimed_beam(config: &ScanConfig, elevation: &Axis, column: u32, ring: u32) -> Beam {
    let (column, row) = (turn(&config.azimuth, column), turn(elevation, ring));
    let (columns, rows) = (config.azimuth.count, elevation.count);
    let (firing, firings) = match config.order {
        FiringOrder::Matrix => (0, 1),
        FiringOrder::Columns => (column, columns),
        FiringOrder::Rows => (row, rows),
        FiringOrder::BeamsByRow => (row * columns + column, rows * columns),
        FiringOrder::BeamsByColumn => (column * rows + row, rows * columns),
    };
    Beam { time_s: firing_time_s(config, firing, firings), ring, laser: ring, firing, ..Beam::default() }
}
