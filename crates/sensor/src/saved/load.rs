//! From messages to a state. Nothing in them is trusted: OSI passes the checks of any input, and the rest is checked here.

use std::sync::Arc;

use super::{StateError, damaged, messages::*};
use crate::osi::{Input, InputKind, Mountings, Received, StatedMounting, StaticMemory, checked_ns, osi3::Timestamp};
use crate::{State, clock::Clock, host::HostChoice, host::Sighting, tracker::Track};
use osiray_base::warnings::Warnings;
use osiray_config::{MAX_READINGS, SensorConfig, Weather};
use osiray_models::tis::SlotMemory;
use osiray_world::{Arrival, GroundMemory, History, Plane, Vec2, Vec3};

fn require(holds: bool, fault: &str) -> Result<(), StateError> {
    if holds { Ok(()) } else { Err(damaged(fault)) }
}

/// The rig's frames, each decoded when a sensor first needs it.
struct Frames(Vec<(SavedFrame, Option<Arrival>)>);

impl Frames {
    fn arrival(&mut self, index: u32, warnings: &mut Warnings) -> Result<&mut Arrival, StateError> {
        let (saved, arrival) = self.0.get_mut(index as usize).ok_or_else(|| damaged("a frame is missing"))?;
        match arrival {
            Some(arrival) => Ok(arrival),
            None => {
                let time_ns = checked_ns(Timestamp::from_ns(saved.time_ns))?;
                let input = Input::decode(InputKind::GroundTruth, &saved.movers, warnings)?;
                Ok(arrival.insert(Arrival::new(time_ns, input.movers, input.encoded_movers)))
            }
        }
    }

    /// Plays a sensor's frames into its history and its clock.
    fn replay(
        &mut self,
        saved: &SavedSensor,
        period_ns: i64,
        clock: &mut Clock,
        warnings: &mut Warnings,
    ) -> Result<History, StateError> {
        let (mut history, lead_in) = (History::default(), saved.lead_in as usize);
        require(lead_in <= 2 && lead_in < saved.frames.len().max(1), "a history has lost its frames")?;
        for (place, &index) in saved.frames.iter().enumerate() {
            let arrival = self.arrival(index, warnings)?;
            let follows = clock.now_ns() < Some(arrival.time_ns()) && !clock.is_break(arrival.time_ns());
            require(follows, "the frames of a history do not follow each other")?;
            history.push(arrival);
            clock.advance(arrival.time_ns(), history.previous_ns());
            if place == lead_in {
                history.forget_oldest(lead_in);
            }
            require(!history.is_over_limit(), "a history is too long")?;
        }
        let oldest_ns = history.sources().next().map(|source| source.time_ns);
        require(
            clock.resume(saved.next_scan_number, saved.next_cycle, period_ns, oldest_ns),
            "a clock does not fit its frames",
        )?;
        Ok(history)
    }
}

/// `made_with` are the settings that the state holds.
pub fn rig(
    saved: SavedRig,
    configs: &[SensorConfig],
    made_with: &[SensorConfig],
    warnings: &mut Warnings,
) -> Result<Vec<State>, StateError> {
    require(saved.other_statics.len() < 2 * configs.len(), "it holds static content of no sensor")?;
    let statics = [&saved.statics].into_iter().chain(&saved.other_statics);
    let statics =
        statics.map(|saved| StaticMemory::from_saved(saved, warnings).map(Arc::new)).collect::<Result<Vec<_>, _>>()?;
    let statics = |index: u32| statics.get(index as usize).cloned().ok_or_else(|| damaged("static content is missing"));
    let kind = if saved.input_is_ground_truth { InputKind::GroundTruth } else { InputKind::SensorView };
    let input = saved.input.map(|encoded| Arc::new(Received { kind, encoded }));
    if let Some(input) = &input {
        Input::decode(kind, &input.encoded, warnings)?;
    }
    let mut frames = Frames(saved.frames.into_iter().map(|frame| (frame, None)).collect());
    let sensor = |((saved, config), made_with): ((&SavedSensor, &SensorConfig), &SensorConfig)| {
        let mut clock = Clock::new(&config.scan);
        let history = frames.replay(saved, made_with.scan.period_ns(), &mut clock, warnings)?;
        let SavedHost { id, is_stationary, id_in_view, id_in_ground_truth, class, .. } = saved.host;
        let point_m = |saved: &[f64]| (!saved.is_empty()).then(|| coordinates(saved).map(Vec3::from)).transpose();
        let rival_m = point_m(&saved.host.rival_m)?;
        let sighting = point_m(&saved.host.position_m)?.map(|position_m| Sighting { class, position_m, rival_m });
        let since_ns = checked_ns(Timestamp::from_ns(saved.statics_since_ns))?;
        Ok(State {
            history,
            statics: statics(saved.statics)?,
            earlier_statics: saved.earlier_statics.map(statics).transpose()?.map(|earlier| (since_ns, earlier)),
            untimed_checksum: saved.untimed_checksum,
            ground: ground(saved)?,
            host: HostChoice { stated: [id_in_view, id_in_ground_truth], id, is_stationary, sighting },
            mountings: Mountings {
                virtual_id: saved.virtual_place.id,
                physical_id: saved.physical_place.id,
                virtual_: StatedMounting::new(saved.virtual_place.mounting)?,
                physical: StatedMounting::new(saved.physical_place.mounting)?,
            },
            initial_weather: weather(&saved.initial_weather)?,
            latest_weather: weather(&saved.latest_weather)?,
            slots: slots(&saved.slots)?,
            tracks: tracks(&saved.tracks, clock.next_start_ns().max(clock.now_ns().unwrap_or(i64::MIN)))?.into(),
            input: input.clone().filter(|_| config.output.sensor_view),
            clock,
        })
    };
    saved.sensors.iter().zip(configs).zip(made_with).map(sensor).collect()
}

fn coordinates<const N: usize>(numbers: &[f64]) -> Result<[f64; N], StateError> {
    let numbers = <[f64; N]>::try_from(numbers).ok().filter(|numbers| numbers.iter().all(|number| number.abs() <= 2e9));
    numbers.ok_or_else(|| damaged("a place is absurd"))
}

fn ground(saved: &SavedSensor) -> Result<GroundMemory, StateError> {
    let plane = |saved: &SavedPlane| {
        let [x_m, y_m, z_m, along_x, along_y] = coordinates(&saved.numbers)?;
        Ok::<_, StateError>(Plane { point_m: Vec3::new(x_m, y_m, z_m), gradient: Vec2::new(along_x, along_y) })
    };
    require(saved.ground_contacts.len() <= GroundMemory::MAX_CONTACTS, "it holds too much of the ground")?;
    let contacts = saved.ground_contacts.iter().map(plane).collect::<Result<Vec<_>, _>>()?;
    Ok(GroundMemory { contacts: contacts.into(), plane: saved.ground_plane.as_ref().map(plane).transpose()? })
}

fn weather(&SavedWeather { rain_mm_h, visibility_m, snow_mm_h }: &SavedWeather) -> Result<Weather, StateError> {
    let weather = Weather { rain_mm_h, visibility_m, snow_mm_h, wetness: None };
    weather.check().map(|()| weather).map_err(damaged)
}

fn slots(saved: &[SavedSlot]) -> Result<SlotMemory, StateError> {
    let slot = |saved: &SavedSlot| {
        let target_type = serde_json::from_value(saved.target_type.as_str().into());
        let target_type = target_type.map_err(|_| damaged("a slot's target is of no known type"))?;
        require(u64::from(saved.slot) < MAX_READINGS, "a slot is past the last")?;
        Ok(((saved.target_id, target_type, saved.beam_id), saved.slot as usize))
    };
    let slots = saved.iter().map(slot).collect::<Result<Vec<_>, StateError>>()?;
    require(slots.is_sorted_by_key(|(identity, _)| *identity), "the slots are out of order")?;
    let mut numbers: Vec<_> = saved.iter().map(|saved| saved.slot).collect();
    numbers.sort_unstable();
    require(numbers.is_sorted_by(|a, b| a < b), "two readings share a slot")?;
    Ok(SlotMemory(slots.into()))
}

fn tracks(saved: &[SavedTrack], last_end_ns: i64) -> Result<Vec<Track>, StateError> {
    let track = |&SavedTrack { object_id, is_static, rank, tracking_id, first_seen_ns }| Track {
        identity: (object_id, is_static, rank),
        tracking_id,
        first_seen_ns,
    };
    let tracks: Vec<_> = saved.iter().map(track).collect();
    require(tracks.is_sorted_by(|a, b| a.identity < b.identity), "the tracks are out of order")?;
    require(tracks.iter().all(|track| track.first_seen_ns <= last_end_ns), "a track starts in the future")?;
    Ok(tracks)
}
