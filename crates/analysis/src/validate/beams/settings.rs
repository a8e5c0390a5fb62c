//! Measured beams as a sensor's settings.

use super::{GivenBeams, MeasuredBeams, Verdict};
use osiray_base::sorting::sort_by_number;
use osiray_config::{Axis, ChannelGroup, ConfigError, Grid, ScanConfig, Series};

/// What a channel has beside its elevation and height.
#[derive(Clone, Copy, Default)]
struct Extras {
    azimuth_offset_deg: f64,
    delay_us: f64,
    /// Ahead and to the left.
    origin_m: [f64; 2],
}

fn rounded(value: f64, steps_per_unit: f64) -> Series {
    Series::Same((value * steps_per_unit).round() / steps_per_unit + 0.0)
}

/// Of a table of channels, from the top. A maker's file and a grid give none.
fn extras_of(scan: &ScanConfig) -> Vec<Extras> {
    let groups = scan.channels.iter().flatten().filter(|group| group.mirror_side == 0 && scan.calibration.is_none());
    let channels = groups.flat_map(|group| {
        let count = group.channel_count();
        (0..count).map(move |index| {
            let value = |series: &Series| series.value(index, count);
            let extras = Extras {
                azimuth_offset_deg: value(&group.azimuth_offset_deg),
                delay_us: value(&group.delay_us),
                origin_m: [value(&group.origin_m[0]), value(&group.origin_m[1])],
            };
            (value(&group.elevation_deg), extras)
        })
    });
    let mut channels = Vec::from_iter(channels);
    sort_by_number(&mut channels, |(elevation_deg, _)| -elevation_deg);
    channels.into_iter().map(|(_, extras)| extras).collect()
}

impl MeasuredBeams {
    /// `scan` with these beams. What a cloud does not show stays as given, where the rings correspond.
    pub fn settings(
        &self,
        scan: &ScanConfig,
        given: &GivenBeams,
        verdict: &Verdict,
    ) -> Result<ScanConfig, ConfigError> {
        let extras = extras_of(scan);
        let given_index = |index: usize| match &verdict.pairing {
            Some(pairing) => Some(pairing[index]),
            None => (given.rings.len() == self.rings.len()).then_some(index),
        };
        let seen =
            self.rings.iter().enumerate().map(|(index, ring)| (ring.fit.cone, ring.phase_rad, given_index(index)));
        let unseen = verdict.unseen(given.rings.len()).map(|index| (given.rings[index].cone, None, Some(index)));
        let channel = |(cone, phase_rad, index): (super::Cone, Option<f64>, Option<usize>)| {
            let Extras { azimuth_offset_deg, delay_us, origin_m: [ahead_m, left_m] } =
                index.and_then(|index| extras.get(index)).copied().unwrap_or_default();
            let (sin, cos) = libm::sincos(cone.elevation_rad);
            let up_m = ((cone.offset_m + ahead_m * sin) / cos).clamp(-0.5, 0.5);
            let channel = ChannelGroup {
                elevation_deg: rounded(cone.elevation_rad.to_degrees(), 1e3),
                azimuth_offset_deg: rounded(azimuth_offset_deg, 1e4),
                delay_us: rounded(delay_us, 1e3),
                origin_m: [ahead_m, left_m, up_m].map(|along_m| rounded(along_m, 1e3)),
                ..ChannelGroup::default()
            };
            (channel, phase_rad)
        };
        let mut channels = Vec::from_iter(seen.chain(unseen).map(channel));
        sort_by_number(&mut channels, |(channel, _)| -channel.elevation_deg.value(0, 1));
        let (mut channels, phases_rad): (Vec<_>, Vec<_>) = channels.into_iter().unzip();

        let is_covered = self.coverage.is_within(&given.coverage) && given.layout().is_some();
        let mut settings = ScanConfig {
            grid: Grid::Spherical,
            azimuth: self.azimuth(scan.azimuth, is_covered),
            window: scan.window.filter(|_| is_covered),
            channels: Some(channels.clone()),
            directions: None,
            rosette: None,
            points_per_s: None,
            calibration: None,
            firing_times: None,
            ..scan.clone()
        };
        // A cloud shows an offset only up to whole columns, so this takes the one nearest to that given.
        let aimed = GivenBeams::of(&settings)?;
        for ((channel, phase_rad), ring) in channels.iter_mut().zip(phases_rad).zip(aimed.rings) {
            let columns = phase_rad.map_or(0.0, |phase_rad| (phase_rad - ring.azimuth_rad) / self.step_rad());
            let shift_deg = (columns - columns.round()) * self.step_rad().to_degrees();
            channel.azimuth_offset_deg = rounded(channel.azimuth_offset_deg.value(0, 1) + shift_deg, 1e4);
        }
        settings.channels = Some(channels);
        Ok(settings)
    }

    /// A cropped scan does not narrow the sensor.
    fn azimuth(&self, given: Axis, is_covered: bool) -> Axis {
        let step_deg = 360.0 / f64::from(self.columns);
        match (given.fov_deg / step_deg).round() as u32 {
            steps if is_covered && steps < self.columns => {
                Axis { fov_deg: f64::from(steps) * step_deg, count: steps + 1, ..given }
            }
            _ => Axis { fov_deg: 360.0, count: self.columns, ..given },
        }
    }
}
