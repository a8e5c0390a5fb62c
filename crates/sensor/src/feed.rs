//! Takes input for one sensor or for a rig's. What does not depend on the sensor is done once.

use std::sync::Arc;

use super::{Sensor, State};
use crate::osi::{FrameError, Input, InputKind, Places, Received, StaticMemory, Timing, checked_ns, osi3::Timestamp};
use osiray_config::{Carrier, Mounting, StaticMode, Weather};
use osiray_world::{Arrival, History};

/// Something for each sensor, which `make` gives once for all that take static content in the same way.
fn by_static_mode<T: Clone>(
    sensors: &mut [Sensor],
    mut make: impl FnMut(&mut Sensor, StaticMode) -> Result<T, FrameError>,
) -> Result<Vec<T>, FrameError> {
    let mut made: Vec<(StaticMode, T)> = Vec::new();
    for sensor in sensors {
        let mode = sensor.config.world.static_content;
        let known = made.iter().find(|(known, _)| *known == mode).map(|(_, value)| value.clone());
        made.push((mode, known.map_or_else(|| make(sensor, mode), Ok)?));
    }
    Ok(made.into_iter().map(|(_, value)| value).collect())
}

/// `sensors` is never empty, here and below, and all of them have had the same input. So the first speaks for all.
pub fn initial(sensors: &mut [Sensor], ground_truth: &[u8]) -> Result<(), FrameError> {
    let input = Input::decode(InputKind::GroundTruth, ground_truth, &mut sensors[0].warnings)?;
    let statics = by_static_mode(sensors, |Sensor { state, warnings, .. }, _| {
        state.statics.with_initial(&input.statics, warnings).map(Arc::new)
    })?;
    for (Sensor { config, state, warnings, world, .. }, statics) in sensors.iter_mut().zip(statics) {
        state.initial_weather = input.weather;
        state.host.update(config.host_id, input.host_ids, &[], &StaticMemory::default(), warnings);
        // Better now than in the first step.
        world.build(&statics, warnings);
        state.statics = statics;
    }
    Ok(())
}

pub fn view_config(sensors: &mut [Sensor], view_config: &[u8]) -> Result<(), FrameError> {
    let places = Places::of_view_config(view_config)?;
    for sensor in sensors {
        sensor.state.mountings = places.of_sensor(sensor.config.id, sensor.technology());
    }
    Ok(())
}

pub fn frame(sensors: &mut [Sensor], kind: InputKind, frame: &[u8], fallback_time_ns: i64) -> Result<(), FrameError> {
    if frame.is_empty() {
        return Ok(());
    }
    let input = Input::decode(kind, frame, &mut sensors[0].warnings)?;
    let time_ns = input.time_ns.map_or_else(|| checked_ns(Timestamp::from_ns(fallback_time_ns)), Ok)?;
    let checksum = input.time_ns.is_none().then(|| crc32fast::hash(frame));
    let timing = sensors[0].state.timing(time_ns, checksum);
    let updates = by_static_mode(sensors, |Sensor { state, warnings, .. }, mode| {
        let updated = state.statics.updated(&input.statics, timing, mode, warnings)?;
        Ok(updated.map_or_else(|| (state.statics.clone(), false), |new| (Arc::new(new.memory), new.is_new_map)))
    })?;

    for (sensor, (statics, is_new_map)) in sensors.iter_mut().zip(updates) {
        sensor.state.take_statics(statics, time_ns);
        sensor.state.untimed_checksum = checksum;
        if is_new_map {
            (sensor.state.latest_weather, sensor.state.host.id) = (Weather::default(), None);
        }
        sensor.take_surroundings(&input, timing);
    }
    let mut arrival = Arrival::new(time_ns, input.movers, input.encoded_movers);
    let mut copy = None;
    for sensor in sensors {
        sensor.advance(&mut arrival);
        let passes_on = sensor.config.output.sensor_view && sensor.state.clock.due() > 0;
        sensor.state.input =
            passes_on.then(|| copy.get_or_insert_with(|| Arc::new(Received { kind, encoded: frame.into() })).clone());
        sensor.state.host.warn_if_missing(sensor.config.host_id, sensor.has_host(), &mut sensor.warnings);
    }
    Ok(())
}

/// Whether a frame from the past has only come late. A new run starts further back, or at zero.
fn is_straggler(time_ns: i64, now_ns: i64) -> bool {
    const LATEST_NS: i64 = 250_000_000;
    now_ns.saturating_sub(time_ns) <= LATEST_NS.min(time_ns)
}

impl State {
    /// `checksum` is that of a frame without a timestamp, whose bytes alone show that it has come before.
    fn timing(&self, time_ns: i64, checksum: Option<u32>) -> Timing {
        match self.clock.now_ns() {
            Some(now_ns) if self.clock.is_break(time_ns) && time_ns > now_ns => Timing::Leap,
            Some(now_ns) if self.clock.is_break(time_ns) && !is_straggler(time_ns, now_ns) => Timing::Back,
            Some(now_ns) if time_ns <= now_ns || checksum.is_some() && checksum == self.untimed_checksum => {
                Timing::Again
            }
            _ => Timing::Next,
        }
    }
}

impl Sensor {
    /// Takes the weather, the mountings and the host from a frame.
    fn take_surroundings(&mut self, input: &Input, timing: Timing) {
        let technology = self.technology();
        let Self { config, state, warnings, .. } = self;
        state.latest_weather = input.weather.or(state.latest_weather);
        state.mountings = input.places.of_sensor(config.id, technology).or(state.mountings);
        if config.carrier == Carrier::World {
            return;
        }
        if state.mountings.physical.is_none()
            && config.mounting == Mounting::default()
            && let Some(id) = input.places.mounted_ids().next()
        {
            warnings.once_for_sensor("unmatched view", || format!("no mounting of the input's sensors is for this one; to take one, set id to that sensor's, such as {id}"));
        }
        if matches!(timing, Timing::Back | Timing::Leap) {
            state.host.sighting = None;
        }
        state.host.update(config.host_id, input.host_ids, &input.movers, &state.statics, warnings);
    }

    fn advance(&mut self, arrival: &mut Arrival) {
        let (Self { state, warnings, .. }, time_ns) = (self, arrival.time_ns());
        if let Some(before_ns) = state.clock.now_ns().filter(|_| state.clock.is_break(time_ns)) {
            state.start_afresh();
            warnings.once("time break", || {
                let [from_s, to_s] = [before_ns, time_ns].map(|ns| ns as f64 / 1e9);
                format!("time jumped from {from_s} s to {to_s} s, so the scans start afresh; inputs must be at most 2 s apart")
            });
        }
        state.history.push(arrival);
        state.clock.advance(time_ns, state.history.previous_ns());
        state.history.forget_before(state.clock.next_start_ns());

        if state.history.is_over_limit() {
            state.clock.skip_to_newest();
            state.history.forget_before(state.clock.next_start_ns());
            state.history.trim_to_limit();
            state.clock.skip_ended_before(state.history.sources().next().map_or(time_ns, |oldest| oldest.time_ns));
            warnings.once_for_sensor("history", || {
                format!(
                    "over {} frames or {} poses have come since the last scan was taken, so older scans are skipped and the earliest poses of a scan may be extrapolated",
                    History::MAX_FRAMES,
                    History::MAX_POSES
                )
            });
        }
    }
}
