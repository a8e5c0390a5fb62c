//! Takes input for one sensor or for a rig's. What does not depend on the sensor is done once.

use std::sync::Arc;

use super::Sensor;
use crate::config::Mounting;
use crate::osi::{FrameError, Input, InputKind, Places, Received, checked_ns, osi3::Timestamp};
use crate::world::{Arrival, History};

/// `sensors` is never empty, here and below, and all of them have had the same input. So the first speaks for all.
pub fn initial(sensors: &mut [Sensor], ground_truth: &[u8]) -> Result<(), FrameError> {
    let Sensor { state, notes, .. } = &mut sensors[0];
    let input = Input::decode(InputKind::GroundTruth, ground_truth, notes)?;
    let statics = Arc::new(state.statics.with_initial(&input.statics, notes)?);
    for Sensor { config, state, notes, world, .. } in sensors {
        state.statics = statics.clone();
        state.weather[0] = input.weather;
        state.host.update(config.host_id, input.host_ids, &[], &Default::default(), notes);
        // Better now than in the first step.
        world.build(&statics, notes);
    }
    Ok(())
}

pub fn view_config(sensors: &mut [Sensor], view_config: &[u8]) -> Result<(), FrameError> {
    let places = Places::of_view_config(view_config)?;
    sensors.iter_mut().for_each(|sensor| sensor.state.mountings = places.of_sensor(sensor.config.id));
    Ok(())
}

pub fn frame(sensors: &mut [Sensor], kind: InputKind, frame: &[u8], fallback_time_ns: i64) -> Result<(), FrameError> {
    if frame.is_empty() {
        return Ok(());
    }
    let Sensor { state, notes, .. } = &mut sensors[0];
    let input = Input::decode(kind, frame, notes)?;
    let time_ns = input.time_ns.map_or_else(|| checked_ns(Timestamp::from_ns(fallback_time_ns)), Ok)?;
    let is_later_frame = state.clock.now_ns().is_none_or(|before_ns| time_ns > before_ns);
    let statics = state.statics.updated(&input.statics, is_later_frame, notes)?;
    let statics = statics.map_or_else(|| state.statics.clone(), Arc::new);

    for Sensor { config, state, notes, .. } in sensors.iter_mut() {
        state.statics = statics.clone();
        state.weather[1] = input.weather;
        state.mountings = input.places.of_sensor(config.id).or(state.mountings);
        if state.mountings.physical.is_none()
            && config.mounting == Mounting::default()
            && let Some(id) = input.places.mounted_ids().next()
        {
            notes.once_for_sensor("unmatched view", || format!("no mounting of the input's lidars is for this sensor; to take one, set id to that lidar's, such as {id}"));
        }
        state.host.update(config.host_id, input.host_ids, &input.movers, statics.content(), notes);
    }
    let mut arrival = Arrival::new(time_ns, input.movers, input.encoded_movers);
    let mut copy = None;
    for sensor in sensors {
        sensor.advance(&mut arrival);
        let passes_on = sensor.config.output.sensor_view && sensor.state.clock.due() > 0;
        sensor.state.input =
            passes_on.then(|| copy.get_or_insert_with(|| Arc::new(Received { kind, encoded: frame.into() })).clone());
        sensor.state.host.note_if_missing(sensor.config.host_id, sensor.has_host(), &mut sensor.notes);
    }
    Ok(())
}

impl Sensor {
    fn advance(&mut self, arrival: &mut Arrival) {
        let (Self { state, notes, .. }, time_ns) = (self, arrival.time_ns());
        if let Some(before_ns) = state.clock.now_ns().filter(|_| state.clock.is_break(time_ns)) {
            state.start_afresh();
            notes.once("time break", || {
                let [from_s, to_s] = [before_ns, time_ns].map(|ns| ns as f64 / 1e9);
                format!("time jumped from {from_s} s to {to_s} s, so the scans start afresh; inputs must be at most 2 s apart")
            });
        }
        state.clock.advance(time_ns);
        state.history.push(arrival);
        state.history.forget_before(state.clock.next_start_ns());

        if state.history.is_over_limit() {
            state.clock.skip_to_newest();
            state.history.forget_before(state.clock.next_start_ns());
            state.history.trim_to_limit();
            state.clock.skip_ended_before(state.history.sources().next().map_or(time_ns, |oldest| oldest.time_ns));
            notes.once_for_sensor("history", || {
                format!(
                    "over {} frames or {} poses have come since the last scan was taken, so older scans are skipped and the earliest poses of a scan may be extrapolated",
                    History::MAX_FRAMES,
                    History::MAX_POSES
                )
            });
        }
    }
}
