//! Hesai's angle and firing-time files.

use super::{Channel, Numbered, Parsed, in_order, numbered_channels};
use crate::sheet::{Column, Sheet};

const NUMBER: Column = Column { names: &["Channel", "Laser id"], limits: [0.0, 1e6] };
pub(super) const ELEVATION: Column =
    Column { names: &["Elevation", "Elevation (deg)", "vertical_angle"], limits: [-90.0, 90.0] };
const AZIMUTH: Column =
    Column { names: &["Azimuth", "Azimuth (deg)", "horizontal_angle_offset"], limits: [-360.0, 360.0] };
pub(super) const FIRING_TIME: Column = Column { names: &["fire time(us)", "fire time"], limits: [-1e6, 1e6] };

pub(super) fn channels(sheet: &Sheet) -> Parsed<Vec<Channel>> {
    let entry = |(line, [number, elevation_deg, clockwise_deg]): (u64, [f64; 3])| {
        let value = Channel { elevation_deg, azimuth_offset_deg: -clockwise_deg, ..Channel::default() };
        Numbered { line, number, value }
    };
    numbered_channels(sheet.rows([&NUMBER, &ELEVATION, &AZIMUTH])?.into_iter().map(entry).collect(), 1)
}

pub(super) fn firing_times(sheet: &Sheet, count: usize) -> Parsed<Vec<f64>> {
    let rows = sheet.rows([&NUMBER, &FIRING_TIME])?;
    if rows.len() != count {
        return Err(format!("it has times for {} channels, but the sensor has {count}", rows.len()));
    }
    in_order(rows.into_iter().map(|(line, [number, value])| Numbered { line, number, value }).collect(), 1)
}
