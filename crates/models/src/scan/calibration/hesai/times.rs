//! Hesai's firing-time files: one time for each channel, or one for each mode and each column of a cycle.

use super::NUMBER;
use crate::scan::calibration::cells::{Row, rows};
use crate::scan::calibration::{Numbered, in_order, sheet};
use crate::scan::firing::Cycle;
use osiray_base::csv_table::{Column, CsvTable, Parsed, at_line};

const LIMITS_US: [f64; 2] = [-1e6, 1e6];
const LIMITS_NS: [f64; 2] = [-1e9, 1e9];
const TIME_US: Column =
    Column { names: &["fire time(us)", "fire time(\u{3bc}s)", "fire time(\u{b5}s)", "fire time"], limits: LIMITS_US };
const TIME_NS: Column = Column { names: &["fire time(ns)"], limits: LIMITS_NS };
const EVEN_SCANS: Column = Column { names: &["Even_fire time(ns)"], limits: LIMITS_NS };

/// The layouts whose headings take several lines.
enum ColumnOrder {
    /// The Pandar128's: nanoseconds for far and for near targets, and 0 for a channel that rests.
    ByRange,
    /// The OT128's: microseconds, and a dash for a channel that rests.
    ByState,
    /// The QT128's: for each column of the cycle, the channels that fire and their microseconds.
    Loops,
}

impl ColumnOrder {
    /// Also gives the rows from the one that names the modes, so a title does no harm.
    fn of(rows: &[Row]) -> Option<(Self, &[Row])> {
        let layouts = [
            (Self::ByRange, ["operation mode", "angle state"]),
            (Self::ByState, ["Operational State", "Azimuth State"]),
            (Self::Loops, ["Horizontal Resolution Mode", "Loop1"]),
        ];
        layouts.into_iter().find_map(|(layout, names)| {
            let are_named =
                |pair: &[Row]| pair.iter().zip(names).all(|(row, name)| row.text(0).eq_ignore_ascii_case(name));
            Some((layout, &rows[rows.windows(2).position(are_named)?..]))
        })
    }
}

pub fn are_in_rows(rows: &[Row]) -> bool {
    ColumnOrder::of(rows).is_some()
}

pub fn are_in_sheet(csv: &CsvTable) -> bool {
    [TIME_US, TIME_NS, EVEN_SCANS].iter().any(|column| csv.has(column))
}

/// The cycle of each of the sensor's modes, for `count` channels.
pub fn modes(text: &str, count: usize) -> Parsed<Vec<Cycle>> {
    let rows = rows(text)?;
    let modes = match ColumnOrder::of(&rows) {
        Some((ColumnOrder::ByRange, rows)) => by_mode(&rows[0], &rows[2..], 2, count, |row, place| {
            row.number(place, "a time", LIMITS_NS).map(|time_ns| (time_ns != 0.0).then_some(time_ns / 1e3))
        })?,
        Some((ColumnOrder::ByState, rows)) => by_mode(&rows[0], &rows[2..], 1, count, |row, place| {
            (row.text(place) != "-").then(|| row.number(place, "a time", LIMITS_US)).transpose()
        })?,
        Some((ColumnOrder::Loops, rows)) => vec![loops(&rows[1], &rows[2..], count)?],
        // The unit's Greek letter is lost in a file that is not UTF-8.
        None => vec![plain(&sheet(&text.replace("\u{fffd}s", "us"))?, count)?],
    };
    let is_idle = |&channel: &usize| modes.iter().any(|cycle| cycle.0.iter().all(|column| column[channel].is_none()));
    (0..count).find(is_idle).map_or(Ok(()), |channel| Err(format!("channel {} never fires", channel + 1)))?;
    Ok(modes)
}

fn of_channels<T>(entries: Vec<Numbered<T>>, count: usize) -> Parsed<Vec<T>> {
    if entries.len() != count {
        return Err(format!("it has times for {} channels, but the sensor has {count}", entries.len()));
    }
    in_order(entries, 1)
}

fn plain(csv: &CsvTable, count: usize) -> Parsed<Cycle> {
    if csv.has(&EVEN_SCANS) {
        return Err("its times differ between even and odd scans, as the ATX's do, and that is not modelled".into());
    }
    let (column, per_us) = if csv.has(&TIME_NS) { (TIME_NS, 1e3) } else { (TIME_US, 1.0) };
    let entry = |(line, [number, time]): (u64, [f64; 2])| Numbered { line, number, value: Some(time / per_us) };
    Ok(Cycle(vec![of_channels(csv.rows([&NUMBER, &column])?.into_iter().map(entry).collect(), count)?]))
}

/// `heading` names the mode of each cell. Of every `stride` cells the first counts, which is that of far targets.
fn by_mode(
    heading: &Row,
    rows: &[Row],
    stride: usize,
    count: usize,
    time_us: impl Fn(&Row, usize) -> Parsed<Option<f64>>,
) -> Parsed<Vec<Cycle>> {
    let number = |row: &Row| row.number(0, "a channel", NUMBER.limits);
    let entries = rows.iter().map(|row| Ok(Numbered { line: row.line, number: number(row)?, value: row }));
    let rows = of_channels(entries.collect::<Parsed<_>>()?, count)?;
    rows.iter().try_for_each(|row| row.check_width(heading.cells.len().max(2)))?;
    let mode = |place| Ok((heading.number(place, "a mode", [0.0, 255.0])?, place));
    let places: Vec<(f64, usize)> = (1..rows[0].cells.len()).step_by(stride).map(mode).collect::<Parsed<_>>()?;
    let column = |&(_, place): &(f64, usize)| rows.iter().map(|row| time_us(row, place)).collect();
    let modes = places.chunk_by(|a, b| a.0 == b.0);
    modes.map(|places| places.iter().map(column).collect::<Parsed<_>>().map(Cycle)).collect()
}

fn loops(heading: &Row, rows: &[Row], count: usize) -> Parsed<Cycle> {
    let mut columns = vec![vec![None; count]; heading.cells.len().div_ceil(2)];
    for row in rows {
        row.check_width(2 * columns.len())?;
        for (place, times_us) in (0..).step_by(2).zip(&mut columns) {
            let number = row.number(place, "a channel of this sensor", [0.0, count as f64])?;
            let time_us = row.number(place + 1, "a time", LIMITS_US)?;
            // Channel 0 fills the table up.
            let Some(channel) = (number as usize).checked_sub(1) else { continue };
            if number.fract() != 0.0 || times_us[channel].replace(time_us).is_some() {
                return Err(at_line(row.line, format_args!("channel {number} is listed twice or is no whole number")));
            }
        }
    }
    Ok(Cycle(columns))
}
