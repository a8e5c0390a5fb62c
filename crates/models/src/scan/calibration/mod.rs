//! Makers' calibration files, turned to this crate's conventions: degrees, azimuth to the left, elevation up.

mod cells;
mod hesai;
mod livox;
mod ouster;
mod robosense;
mod velodyne;

use std::path::Path;

use super::firing::Cycle;
use super::table::Channel;
use osiray_base::csv_table::{CsvTable, Parsed, at_line, bounded, bytes, text};
use osiray_base::sorting::sort_by_number;
use osiray_config::{ConfigError, Direction, MAX_CHANNELS, MAX_ORIGIN_M};

pub(super) const KEY: &str = "scan.calibration";
pub(super) const TIMES_KEY: &str = "scan.firing_times";

/// No list in it is empty.
pub(super) enum Calibration {
    /// The channels of each mirror side; a head that spins has one.
    Sides(Vec<Vec<Channel>>),
    Directions(Vec<Direction>),
}

impl From<Vec<Channel>> for Calibration {
    fn from(channels: Vec<Channel>) -> Self {
        Self::Sides(vec![channels])
    }
}

pub(super) fn read(path: &Path) -> Result<Calibration, ConfigError> {
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let calibration = match ending.as_str() {
        "yaml" | "yml" => text(path).and_then(|text| velodyne::channels(&text)).map(Calibration::from),
        "json" => text(path).and_then(|text| ouster::channels(&text)).map(Calibration::from),
        "csv" | "tsv" => text(path).and_then(|text| from_table(hesai::without_checksum(&text))),
        "dat" => bytes(path).and_then(|bytes| hesai::binary::read(&bytes)),
        "npy" => bytes(path).and_then(|bytes| livox::array(&bytes)).map(Calibration::Directions),
        _ => Err("the name must end in .yaml (Velodyne), .json (Ouster), .csv (Hesai, RoboSense, Livox), \
                  .dat (Hesai) or .npy (Livox)"
            .into()),
    };
    calibration.map_err(|reason| refusal(KEY, path, reason))
}

/// For each of the sensor's modes, the delays of its `count` channels in microseconds.
pub(super) fn read_firing_times(path: &Path, count: usize) -> Result<Vec<Cycle>, ConfigError> {
    let modes = text(path).and_then(|text| hesai::times::modes(hesai::without_checksum(&text), count));
    modes.map_err(|reason| refusal(TIMES_KEY, path, reason))
}

fn refusal(key: &str, path: &Path, reason: String) -> ConfigError {
    ConfigError::setting(key, format_args!("{}: {reason}", path.display()))
}

fn sheet(text: &str) -> Parsed<CsvTable<'_>> {
    CsvTable::new(text, &["azimuth", "angle_offset", "elevation", "fire"], "azimuths, elevations or fire times")
}

fn from_table(text: &str) -> Parsed<Calibration> {
    let misplaced = || format!("it holds firing times, not angles; give it as {TIMES_KEY}");
    match sheet(hesai::without_version(text)) {
        Ok(csv) if csv.has(&livox::ZENITH) || csv.has(&livox::TIME) => {
            livox::directions(&csv).map(Calibration::Directions)
        }
        Ok(csv) if hesai::has_angles(&csv) => hesai::channels(&csv).map(Calibration::from),
        Ok(csv) if hesai::times::are_in_sheet(&csv) => Err(misplaced()),
        csv => match cells::rows(text)? {
            rows if hesai::times::are_in_rows(&rows) => Err(misplaced()),
            rows if robosense::is_angle_file(&rows) => robosense::channels(&rows).map(Calibration::from),
            _ => {
                let neither = |reason| format!("{reason}, nor does it start with one or two angles as RoboSense's do");
                hesai::channels(&csv.map_err(neither)?).map(Calibration::from)
            }
        },
    }
}

fn origin(origin_m: [f64; 3]) -> Parsed<[f64; 3]> {
    let distance_m = origin_m.iter().map(|m| m * m).sum::<f64>().sqrt();
    bounded("a beam's distance from the sensor's origin in metres", distance_m, 0.0, MAX_ORIGIN_M).map(|_| origin_m)
}

fn channel_count(count: usize) -> Parsed<usize> {
    bounded("the number of channels", count as f64, 1.0, MAX_CHANNELS as f64).map(|_| count)
}

/// A value that a file gives for one channel.
struct Numbered<T> {
    line: u64,
    number: f64,
    value: T,
}

/// Sorts values by their channels' numbers, which must count up from `first` with no gap and no repeat.
fn in_order<T>(mut entries: Vec<Numbered<T>>, first: u32) -> Parsed<Vec<T>> {
    channel_count(entries.len())?;
    sort_by_number(&mut entries, |entry| entry.number);
    let place = |(Numbered { line, number, value }, expected): (Numbered<T>, u32)| match f64::from(expected) {
        expected if number == expected => Ok(value),
        expected if number > expected => {
            Err(at_line(line, format_args!("channel {expected} is missing before {number}")))
        }
        _ if number >= first.into() && number.fract() == 0.0 => {
            Err(at_line(line, format_args!("channel {number} is listed twice")))
        }
        _ => Err(at_line(line, format_args!("channels are whole numbers from {first}, not {number}"))),
    };
    entries.into_iter().zip(first..).map(place).collect()
}

/// As [`in_order`], and gives each channel its number.
fn numbered_channels(entries: Vec<Numbered<Channel>>, first: u32) -> Parsed<Vec<Channel>> {
    Ok(in_order(entries, first)?.into_iter().zip(0..).map(|(channel, number)| Channel { number, ..channel }).collect())
}
