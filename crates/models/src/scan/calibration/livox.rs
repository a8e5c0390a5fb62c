//! Livox's scan patterns: the maker's CSV, and NumPy arrays of the same directions.

use super::{Direction, Parsed, bounded};
use osiray_base::csv_table::{Column, CsvTable};

pub(super) const TIME: Column = Column { names: &["Time/s", "Time"], limits: [0.0, 1e9] };
const AZIMUTH: Column = Column { names: &["Azimuth/deg", "Azimuth"], limits: [-360.0, 360.0] };
pub(super) const ZENITH: Column = Column { names: &["Zenith/deg", "Zenith"], limits: [0.0, 180.0] };

pub(super) fn directions(csv: &CsvTable) -> Parsed<Vec<Direction>> {
    let rows = csv.rows([&TIME, &AZIMUTH, &ZENITH])?;
    // Some of the maker's files count samples under the heading of time.
    let is_timed = rows.iter().any(|(_, [time, ..])| time.fract() != 0.0);
    let direction = |(_, [time, azimuth_deg, zenith_deg]): (u64, [f64; 3])| Direction {
        azimuth_deg,
        elevation_deg: 90.0 - zenith_deg,
        time_s: is_timed.then_some(time),
    };
    Ok(rows.into_iter().map(direction).collect())
}

/// The header of a .npy file, with no spaces, and the data after it.
///
/// The `npyz` crate would parse it as any Python literal, in a time that grows exponentially with its depth: a dozen
/// braces take seconds. That must not happen inside a master.
fn split_header(bytes: &[u8]) -> Option<(String, &[u8])> {
    let (length, rest) = match bytes.strip_prefix(b"\x93NUMPY")? {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return None,
    };
    let (header, data) = rest.split_at_checked(length as usize)?;
    Some((String::from_utf8_lossy(header).replace(' ', ""), data))
}

/// N rows of azimuth and elevation in radians.
pub(super) fn array(bytes: &[u8]) -> Parsed<Vec<Direction>> {
    let (header, data) = split_header(bytes).ok_or("it is not a NumPy array")?;
    let field = |start: &str, end: char| header.split_once(start).and_then(|(_, rest)| rest.split(end).next());
    let shape = field("'shape':(", ')').unwrap_or("");
    let rows = shape.strip_suffix(",2").and_then(|rows| rows.parse::<usize>().ok()).filter(|&rows| rows > 0);
    let rows = rows.ok_or_else(|| format!("the shape must be (N,2), not ({shape})"))?;
    let values: Vec<f64> = match field("'descr':'", '\'').unwrap_or("") {
        "<f4" => data.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect(),
        "<f8" => data.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect(),
        other => return Err(format!("the type must be float32 or float64, little-endian, not \"{other}\"")),
    };
    if values.len() / 2 != rows {
        return Err(format!("the header states {rows} rows, but there are {}", values.len() / 2));
    }
    let is_by_column = header.contains("'fortran_order':True");
    let direction = |row: usize| {
        let places = if is_by_column { [row, rows + row] } else { [2 * row, 2 * row + 1] };
        // The limits are a little over a turn and a right angle, which float32 rounds up.
        let azimuth_deg = bounded("the azimuth in radians", values[places[0]], -6.3, 6.3)?.to_degrees();
        let elevation_deg = bounded("the elevation in radians", values[places[1]], -1.571, 1.571)?.to_degrees();
        Parsed::Ok(Direction { azimuth_deg, elevation_deg: elevation_deg.clamp(-90.0, 90.0), time_s: None })
    };
    (0..rows).map(|row| direction(row).map_err(|reason| format!("row {}: {reason}", row + 1))).collect()
}
