//! Tables of channels, swept over the azimuth axis.

use super::firing::Cycle;
use super::{Beam, Pattern, Sequence, calibration, grid, largest_angles, wrapped};
use osiray_base::sorting::sort_by_number;
use osiray_config::{Axis, ChannelGroup, ConfigError, FiringOrder, MAX_BEAMS, NEEDS_CHANNELS, ScanConfig};

const WINDOW_KEY: &str = "scan.window";

/// One laser, in the terms of [`ChannelGroup`].
#[derive(Debug, Clone, Default)]
pub(super) struct Channel {
    /// The maker's number, counted from 0; the ring, where there is no maker's file.
    pub number: usize,
    pub elevation_deg: f64,
    pub azimuth_offset_deg: f64,
    pub delay_us: f64,
    pub origin_m: [f64; 3],
    pub bend: [f64; 3],
    pub deviation: Option<Deviation>,
}

/// What a unit's optics add to a channel's azimuth and elevation, at even steps of the head's azimuth that repeat.
#[derive(Debug, Clone)]
pub(super) struct Deviation {
    pub first_deg: f64,
    pub step_deg: f64,
    pub angles_deg: Vec<[f64; 2]>,
}

impl Deviation {
    fn at(&self, head_deg: f64) -> [f64; 2] {
        let (count, steps) = (self.angles_deg.len() as i64, (head_deg - self.first_deg) / self.step_deg);
        let [before, after] =
            [0, 1].map(|next| self.angles_deg[(steps.floor() as i64 + next).rem_euclid(count) as usize]);
        [0, 1].map(|axis| before[axis] + (after[axis] - before[axis]) * (steps - steps.floor()))
    }
}

/// The channels of each mirror side, from the top.
pub(super) struct Table {
    sides: Vec<Vec<Channel>>,
}

fn sort_from_top(channels: &mut [Channel]) {
    sort_by_number(channels, |channel| -channel.elevation_deg);
}

impl Table {
    pub fn written(groups: &[ChannelGroup]) -> Self {
        let last_side = groups.iter().map(|group| group.mirror_side).max().unwrap_or(0);
        let mut sides = vec![Vec::new(); usize::from(last_side) + 1];
        for group in groups {
            let count = group.channel_count();
            sides[usize::from(group.mirror_side)].extend((0..count).map(|index| Channel {
                number: 0,
                elevation_deg: group.elevation_deg.value(index, count),
                azimuth_offset_deg: group.azimuth_offset_deg.value(index, count),
                delay_us: group.delay_us.value(index, count),
                origin_m: group.origin_m.each_ref().map(|series| series.value(index, count)),
                bend: group.bend,
                deviation: None,
            }));
        }
        for channels in &mut sides {
            sort_from_top(channels);
            channels.iter_mut().zip(0..).for_each(|(channel, ring)| channel.number = ring);
        }
        Self { sides }
    }

    /// Makers' angle files hold no firing times, so those of a `nominal` table of the same size are kept.
    pub fn calibrated(mut sides: Vec<Vec<Channel>>, nominal: Option<&[ChannelGroup]>) -> Self {
        let nominal = nominal.map(|groups| Self::written(groups).sides.swap_remove(0)).unwrap_or_default();
        for channels in &mut sides {
            sort_from_top(channels);
            if nominal.len() == channels.len() {
                channels.iter_mut().zip(&nominal).for_each(|(channel, nominal)| channel.delay_us = nominal.delay_us);
            }
        }
        Self { sides }
    }

    /// For patterns that are not tables.
    pub fn refuse_settings(config: &ScanConfig) -> Result<(), ConfigError> {
        let key = config.firing_times.as_ref().map(|_| calibration::TIMES_KEY).or(config.window.map(|_| WINDOW_KEY));
        key.map_or(Ok(()), |key| Err(ConfigError::setting(key, NEEDS_CHANNELS)))
    }

    pub fn pattern(self, config: &ScanConfig) -> Result<Pattern, ConfigError> {
        self.check(config)?;
        let lags = self.lags(config)?;
        let sides: Vec<_> = self.sides.iter().map(|channels| sweep(config, channels, &lags)).collect();
        if sides[0].is_empty() {
            let key = if config.window.is_some() { WINDOW_KEY } else { calibration::TIMES_KEY };
            return Err(ConfigError::setting(key, "no beam fires in any column of scan.azimuth"));
        }
        if sides.iter().flatten().any(|beam| beam.elevation_rad.abs() > 90_f64.to_radians()) {
            let key = if config.calibration.is_some() { calibration::KEY } else { "scan.channels" };
            return Err(ConfigError::setting(key, "a bend takes beams past the pole at 90 degrees"));
        }
        let is_ineffective = config.firing_times.is_some() && config.order != FiringOrder::Columns;
        let warning =
            is_ineffective.then(|| "scan.firing_times has no effect while scan.order is not \"columns\"".into());
        Ok(Pattern { warning, ..Pattern::from_sequence(sides[0].clone(), MirrorSides(sides)) })
    }

    /// When each channel fires after its column's first, in columns.
    fn lags(&self, config: &ScanConfig) -> Result<Cycle, ConfigError> {
        let (channels, column_s) = (&self.sides[0], column_s(config));
        let modes = config.firing_times.as_deref().map(|path| calibration::read_firing_times(path, channels.len()));
        let stated = Cycle::fitting(modes.transpose()?.unwrap_or_default(), column_s);
        let mut delays_us = vec![Some(0.0); channels.len()];
        if config.order != FiringOrder::Columns {
            return Ok(Cycle(vec![delays_us]));
        }
        channels.iter().for_each(|channel| delays_us[channel.number] = Some(channel.delay_us));
        Ok(stated.unwrap_or(Cycle(vec![delays_us])).in_columns(column_s))
    }

    fn check(&self, config: &ScanConfig) -> Result<(), ConfigError> {
        let delays_us = |side: usize| self.sides[side].iter().map(|channel| channel.delay_us);
        if let Some(side) = (1..self.sides.len()).find(|&side| !delays_us(side).eq(delays_us(0))) {
            let reason = format_args!("mirror side {side} must have as many channels as side 0, with the same delays");
            return Err(ConfigError::setting("scan.channels", reason));
        }
        let channels: usize = self.sides.iter().map(Vec::len).sum();
        let beams = channels as u64 * u64::from(config.azimuth.count);
        if beams > MAX_BEAMS as u64 {
            let reason = format_args!("times {channels} channels gives {beams} beams; the limit is {MAX_BEAMS}");
            return Err(ConfigError::setting("scan.azimuth.count", reason));
        }
        Ok(())
    }
}

fn column_s(config: &ScanConfig) -> f64 {
    config.period_s() / f64::from(config.azimuth.count)
}

fn sweep(config: &ScanConfig, channels: &[Channel], lags: &Cycle) -> Vec<Beam> {
    let azimuth = &config.azimuth;
    let rings = Axis { count: channels.len() as u32, ..config.elevation };
    let (column_s, last_lag) = (column_s(config), lags.span());

    let beam = |(column, ring): (u32, u32)| {
        let channel = &channels[ring as usize];
        let lag = lags.delay(grid::turn(azimuth, column), channel.number)?;
        // The head turns on while the column fires.
        let head_deg = grid::angle_deg(azimuth, column) + lag * grid::step_deg(azimuth);
        let [left_deg, up_deg] =
            channel.deviation.as_ref().map_or([0.0; 2], |deviation| deviation.at(wrapped(head_deg)));
        let azimuth_deg = wrapped(head_deg + channel.azimuth_offset_deg + left_deg);
        let bend_deg = channel.bend.iter().rev().fold(0.0, |sum, factor| (sum + factor) * azimuth_deg);
        let (sin, cos) = libm::sincos(head_deg.to_radians());
        let [ahead_m, left_m, up_m] = channel.origin_m;
        let unaimed = grid::unaimed_beam(config, &rings, column, ring);
        let time_s = unaimed.time_s - (last_lag - lag) * column_s;
        Some(Beam {
            azimuth_rad: azimuth_deg.to_radians(),
            elevation_rad: (channel.elevation_deg + bend_deg + up_deg).to_radians(),
            time_s: time_s.max(-config.period_s()),
            origin_m: [cos * ahead_m - sin * left_m, sin * ahead_m + cos * left_m, up_m].map(|m| m as f32),
            laser: channel.number as u32,
            ..unaimed
        })
    };
    let fires = |&column: &u32| config.window.is_none_or(|window| window.holds(grid::angle_deg(azimuth, column)));
    let columns = (0..azimuth.count).filter(fires);
    columns.flat_map(|column| (0..rings.count).map(move |ring| (column, ring))).filter_map(beam).collect()
}

/// The beams of each mirror side.
#[derive(Debug)]
struct MirrorSides(Vec<Vec<Beam>>);

impl Sequence for MirrorSides {
    fn phase(&self, scan_number: i64) -> i64 {
        scan_number.rem_euclid(self.0.len() as i64)
    }

    fn aim(&self, side: i64, beams: &mut [Beam]) {
        beams.copy_from_slice(&self.0[side as usize]);
    }

    fn half_angles_rad(&self) -> [f64; 2] {
        largest_angles(self.0.iter().flatten().map(Beam::angles_rad))
    }
}
