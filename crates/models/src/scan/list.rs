//! Lists of free directions, which may run on through many scans.

use super::{Beam, Pattern, Sequence, firing_time_s, largest_angles, wrapped};
use osiray_base::sorting::sort_by_number;
use osiray_config::{ConfigError, Direction, FiringOrder, MAX_BEAMS, ScanConfig};

pub(super) const RATE_KEY: &str = "scan.points_per_s";
/// How far the times of a list may stray from a steady rate, as a share of the period.
const UNSTEADINESS: f64 = 0.001;

/// For patterns that are neither lists nor rosettes.
pub(super) fn refuse_settings(config: &ScanConfig) -> Result<(), ConfigError> {
    let reason = "is for directions and rosettes only; set it to null, as scan.azimuth.count sets the density here";
    config.points_per_s.map_or(Ok(()), |_| Err(ConfigError::setting(RATE_KEY, reason)))
}

/// A warning for a file that seems to hold many scans, since no sensor that follows a list is so fast.
pub(super) fn missing_rate(config: &ScanConfig, directions: &[Direction]) -> Option<String> {
    const FASTEST_PER_S: f64 = 1e6;
    let (count, has_rate) = (directions.len(), config.points_per_s.is_some() || directions[0].time_s.is_some());
    (!has_rate && count as f64 * config.rate_hz > FASTEST_PER_S).then(|| {
        format!("scan.calibration has no times, so every scan fires all its {count} directions; {RATE_KEY} sets a rate")
    })
}

/// One scan of beams that fire at a steady rate and point nowhere yet. `key` is the source of that rate.
pub(super) fn steady_beams(config: &ScanConfig, points_per_s: f64, key: &str) -> Result<Vec<Beam>, ConfigError> {
    let count = beam_count((points_per_s * config.period_s()).round(), key)?;
    let in_turn = |firing| Beam { time_s: firing_time_s(config, firing, count), firing, ..Beam::default() };
    Ok((0..count)
        .map(|index| if config.order == FiringOrder::Matrix { Beam::default() } else { in_turn(index) })
        .collect())
}

/// Beams that fire at the given times after the start of a scan, and point nowhere yet.
fn timed_beams(times_s: &[f64], period_s: f64) -> Vec<Beam> {
    let mut firings_s = times_s.to_vec();
    sort_by_number(&mut firings_s, |&time_s| time_s);
    firings_s.dedup();
    let firing = |time_s: f64| firings_s.partition_point(|&earlier_s| earlier_s < time_s) as u32;
    times_s
        .iter()
        .map(|&time_s| Beam { time_s: time_s - period_s, firing: firing(time_s), ..Beam::default() })
        .collect()
}

fn beam_count(count: f64, key: &str) -> Result<u32, ConfigError> {
    if (1.0..=MAX_BEAMS as f64).contains(&count) {
        return Ok(count as u32);
    }
    Err(ConfigError::setting(key, format_args!("gives {count} beams a scan; that must be from 1 to {MAX_BEAMS}")))
}

#[derive(Debug)]
pub(super) struct DirectionList {
    angles_rad: Vec<[f64; 2]>,
    per_scan: usize,
}

impl DirectionList {
    /// `directions` is not empty, and comes from the setting `key`.
    pub fn pattern(config: &ScanConfig, directions: &[Direction], key: &str) -> Result<Pattern, ConfigError> {
        let times_s: Option<Vec<f64>> = directions.iter().map(|direction| direction.time_s).collect();
        let period_s = config.period_s();
        let beams = match (times_s, config.points_per_s) {
            (None, None) => steady_beams(config, directions.len() as f64 / period_s, key)?,
            (None, Some(rate)) => steady_beams(config, rate, RATE_KEY)?,
            (Some(times_s), None) if times_s.iter().all(|&time_s| time_s <= period_s) => {
                beam_count(times_s.len() as f64, key)?;
                timed_beams(&times_s, period_s)
            }
            (Some(times_s), stated_rate) => {
                let in_turn = ScanConfig { order: FiringOrder::BeamsByRow, directions: None, ..config.clone() };
                steady_beams(&in_turn, steady_rate(&times_s, stated_rate, period_s, key)?, key)?
            }
        };
        let angles = |entry: &Direction| [wrapped(entry.azimuth_deg), entry.elevation_deg].map(f64::to_radians);
        let list = Self { angles_rad: directions.iter().map(angles).collect(), per_scan: beams.len() };
        Ok(Pattern::from_sequence(beams, list))
    }
}

/// Every scan has as many beams, so a list that spans several must keep to one rate.
fn steady_rate(times_s: &[f64], stated_rate: Option<f64>, period_s: f64, key: &str) -> Result<f64, ConfigError> {
    let span_s = times_s[times_s.len() - 1] - times_s[0];
    let rate = stated_rate.unwrap_or((times_s.len() - 1) as f64 / span_s);
    let is_on_time =
        |index: usize| (times_s[index] - times_s[0] - index as f64 / rate).abs() <= UNSTEADINESS * period_s;
    let Some(index) = (0..times_s.len()).find(|&index| !is_on_time(index)) else { return Ok(rate) };
    let stray = format!("direction {} is at {} s", index + 1, times_s[index]);
    Err(match stated_rate {
        Some(_) => {
            ConfigError::setting(RATE_KEY, format_args!("contradicts the times in {key}: {stray}; set it to null"))
        }
        None => ConfigError::setting(
            key,
            format_args!("times that go past one scan of {period_s} s must rise in even steps, but {stray}"),
        ),
    })
}

impl Sequence for DirectionList {
    /// The entry that the scan starts with.
    fn phase(&self, scan_number: i64) -> i64 {
        (i128::from(scan_number) * self.per_scan as i128).rem_euclid(self.angles_rad.len() as i128) as i64
    }

    fn aim(&self, first: i64, beams: &mut [Beam]) {
        let entries = self.angles_rad[first as usize..].iter().chain(self.angles_rad.iter().cycle());
        for (beam, &angles_rad) in beams.iter_mut().zip(entries) {
            [beam.azimuth_rad, beam.elevation_rad] = angles_rad;
        }
    }

    fn half_angles_rad(&self) -> [f64; 2] {
        largest_angles(self.angles_rad.iter().copied())
    }
}
