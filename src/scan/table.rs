//! Tables of channels, swept over the azimuth axis.

use super::{Beam, Pattern, Sequence, calibration, grid, largest_angles, wrapped};
use crate::config::{Axis, ChannelGroup, ConfigError, FiringOrder, MAX_BEAMS, ScanConfig};

/// One laser, in the terms of [`ChannelGroup`].
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Channel {
    /// The maker's number, counted from 0; the ring, where there is no maker's file.
    pub number: usize,
    pub elevation_deg: f64,
    pub azimuth_offset_deg: f64,
    pub delay_us: f64,
    pub origin_m: [f64; 3],
    pub bend: [f64; 3],
}

/// The channels of each mirror side, from the top.
pub(super) struct Table {
    sides: Vec<Vec<Channel>>,
}

fn sort_from_top(channels: &mut [Channel]) {
    channels.sort_by(|a, b| b.elevation_deg.total_cmp(&a.elevation_deg));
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
            }));
        }
        for channels in &mut sides {
            sort_from_top(channels);
            channels.iter_mut().zip(0..).for_each(|(channel, ring)| channel.number = ring);
        }
        Self { sides }
    }

    /// Makers' angle files hold no firing times, so those of a `nominal` table of the same size are kept.
    pub fn calibrated(mut channels: Vec<Channel>, nominal: Option<&[ChannelGroup]>) -> Self {
        sort_from_top(&mut channels);
        let nominal = nominal.map(|groups| Self::written(groups).sides.swap_remove(0)).unwrap_or_default();
        if nominal.len() == channels.len() {
            channels.iter_mut().zip(nominal).for_each(|(channel, nominal)| channel.delay_us = nominal.delay_us);
        }
        Self { sides: vec![channels] }
    }

    /// For patterns that are not tables.
    pub fn refuse_settings(config: &ScanConfig) -> Result<(), ConfigError> {
        let reason = "needs channels, from scan.channels or scan.calibration";
        config.firing_times.as_ref().map_or(Ok(()), |_| Err(ConfigError::setting(calibration::TIMES_KEY, reason)))
    }

    pub fn pattern(mut self, config: &ScanConfig) -> Result<Pattern, ConfigError> {
        self.check(config)?;
        if let Some(path) = &config.firing_times {
            let delays_us = calibration::read_firing_times(path, self.sides[0].len())?;
            self.sides.iter_mut().flatten().for_each(|channel| channel.delay_us = delays_us[channel.number]);
        }
        let sides: Vec<_> = self.sides.iter().map(|channels| sweep(config, channels)).collect();
        if sides.iter().flatten().any(|beam| beam.elevation_rad.abs() > 90_f64.to_radians()) {
            return Err(ConfigError::setting("scan.channels", "a bend takes beams past the pole at 90 degrees"));
        }
        Ok(Pattern::from_sequence(sides[0].clone(), Sides(sides)))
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

/// When each channel fires after the column's first, in columns. Delays that overrun a column shrink to fit.
fn lags(config: &ScanConfig, channels: &[Channel], column_s: f64) -> Vec<f64> {
    if config.order != FiringOrder::Columns {
        return vec![0.0; channels.len()];
    }
    let delays_us = channels.iter().map(|channel| channel.delay_us);
    let first_us = delays_us.clone().fold(f64::MAX, f64::min);
    let column_us = delays_us.clone().fold(1e6 * column_s, |span_us, delay_us| span_us.max(delay_us - first_us));
    delays_us.map(|delay_us| (delay_us - first_us) / column_us).collect()
}

fn sweep(config: &ScanConfig, channels: &[Channel]) -> Vec<Beam> {
    let azimuth = &config.azimuth;
    let rings = Axis { count: channels.len() as u32, ..config.elevation };
    let column_s = config.period_s() / f64::from(azimuth.count);
    let lags = lags(config, channels, column_s);
    let last_lag = lags.iter().copied().fold(0.0, f64::max);

    let beam = |(column, ring): (u32, u32)| {
        let (channel, lag) = (&channels[ring as usize], lags[ring as usize]);
        // The head turns on while the column fires.
        let head_deg = grid::angle_deg(azimuth, column) + lag * grid::step_deg(azimuth);
        let azimuth_deg = wrapped(head_deg + channel.azimuth_offset_deg);
        let bend_deg = channel.bend.iter().rev().fold(0.0, |sum, factor| (sum + factor) * azimuth_deg);
        let (sin, cos) = libm::sincos(head_deg.to_radians());
        let [ahead_m, left_m, up_m] = channel.origin_m;
        let time_s = grid::cell_time_s(config, &rings, column, ring) - (last_lag - lag) * column_s;
        Beam {
            azimuth_rad: azimuth_deg.to_radians(),
            elevation_rad: (channel.elevation_deg + bend_deg).to_radians(),
            time_s: time_s.max(-config.period_s()),
            origin_m: [cos * ahead_m - sin * left_m, sin * ahead_m + cos * left_m, up_m].map(|m| m as f32),
            ring,
        }
    };
    (0..azimuth.count).flat_map(|column| (0..rings.count).map(move |ring| (column, ring))).map(beam).collect()
}

/// The beams of each mirror side.
#[derive(Debug)]
struct Sides(Vec<Vec<Beam>>);

impl Sequence for Sides {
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
