//! Hesai's angle files. Their meaning is that which the maker's SDK gives them.

pub(super) mod binary;
pub(super) mod times;

use super::{Channel, Numbered, Parsed, numbered_channels};
use osiray_base::csv_table::{Column, CsvTable};

const NUMBER: Column = Column { names: &["Channel", "Laser id"], limits: [0.0, 1e6] };
const ELEVATION: Column = Column { names: &["Elevation", "Elevation (deg)", "vertical_angle"], limits: [-90.0, 90.0] };
const AZIMUTH: Column =
    Column { names: &["Azimuth", "Azimuth (deg)", "horizontal_angle_offset"], limits: [-360.0, 360.0] };

/// Newer units end their files with a line that holds a SHA-256.
pub(super) fn without_checksum(text: &str) -> &str {
    let is_filler = |letter: char| letter.is_whitespace() || ",;|\"".contains(letter);
    let is_checksum = |line: &str| line.len() == 64 && line.bytes().all(|digit| digit.is_ascii_hexdigit());
    let split = text.trim_end_matches(is_filler).rsplit_once('\n');
    split.filter(|(_, last)| is_checksum(last.trim_matches(is_filler))).map_or(text, |(table, _)| table)
}

/// They start with a line that holds a version. Its break stays, so that messages count lines as the file does.
pub(super) fn without_version(text: &str) -> &str {
    let has_version = text.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("EEFF"));
    text.find('\n').filter(|_| has_version).map_or(text, |end| &text[end..])
}

pub(super) fn has_angles(csv: &CsvTable) -> bool {
    csv.has(&ELEVATION)
}

pub(super) fn channels(csv: &CsvTable) -> Parsed<Vec<Channel>> {
    let entry = |(line, [number, elevation_deg, clockwise_deg]): (u64, [f64; 3])| {
        let value = Channel { elevation_deg, azimuth_offset_deg: -clockwise_deg, ..Channel::default() };
        Numbered { line, number, value }
    };
    numbered_channels(csv.rows([&NUMBER, &ELEVATION, &AZIMUTH])?.into_iter().map(entry).collect(), 1)
}
