//! RoboSense's angle.csv: a line for each channel with its elevation and, on most models, its azimuth offset.

use std::collections::BTreeSet;

use super::cells::Row;
use super::{Channel, Parsed, at_line, channel_count};

/// The file has no header, so its first row tells it from others.
pub(super) fn is_angle_file(rows: &[Row]) -> bool {
    rows.first().is_some_and(|row| row.cells.len() <= 2 && row.parsed(0).is_some())
}

pub(super) fn channels(rows: &[Row]) -> Parsed<Vec<Channel>> {
    let (columns, mut directions) = (rows[0].cells.len(), BTreeSet::new());
    let counts_from = |first: u32| rows.iter().zip(first..).all(|(row, number)| row.text(0) == number.to_string());
    if channel_count(rows.len())? > 2 && columns == 2 && (counts_from(0) || counts_from(1)) {
        return Err("it has no header, and its first column holds channel numbers, not elevations".into());
    }
    let channel = |(number, row): (usize, &Row)| {
        row.check_width(columns)?;
        let elevation_deg = row.number(0, "the elevation", [-90.0, 90.0])?;
        let clockwise_deg = if columns == 2 { row.number(1, "the azimuth offset", [-180.0, 180.0])? } else { 0.0 };
        // The maker's other tables, such as those of intensity, have no header either.
        if !directions.insert([elevation_deg, clockwise_deg].map(f64::to_bits)) {
            return Err(at_line(row.line, "a direction comes a second time, so this is no table of angles"));
        }
        Ok(Channel { number, elevation_deg, azimuth_offset_deg: -clockwise_deg, ..Channel::default() })
    };
    rows.iter().enumerate().map(channel).collect()
}
