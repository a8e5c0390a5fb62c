//! From a state to its messages.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::json;

use super::{messages::*, settings::essentials};
use crate::osi::{InputKind, StatedMounting, StaticMemory};
use crate::{RigState, State, tracker::Track};
use osiray_config::{SensorConfig, Weather};
use osiray_world::{Plane, Source};

pub fn rig(RigState { sensors, settings }: &RigState) -> SavedRig {
    // A frame that several sensors hold is stored once.
    let (mut frames, mut indices) = (Vec::new(), BTreeMap::new());
    let mut index_of = |source: &Arc<Source>| {
        *indices.entry(Arc::as_ptr(source)).or_insert_with(|| {
            frames.push(SavedFrame { time_ns: source.time_ns, movers: source.encoded.clone() });
            frames.len() as u32 - 1
        })
    };
    let mut statics: Vec<&Arc<StaticMemory>> = Vec::new();
    let mut statics_index = |memory| {
        let known = statics.iter().position(|known| Arc::ptr_eq(known, memory));
        statics.extend(known.is_none().then_some(memory));
        known.unwrap_or(statics.len() - 1) as u32
    };
    let saved = sensors.iter().zip(settings.iter()).map(|(state, config)| SavedSensor {
        statics: statics_index(&state.statics),
        earlier_statics: state.earlier_statics.as_ref().map(|(_, earlier)| statics_index(earlier)),
        ..sensor(state, config, &mut index_of)
    });
    let input = sensors.iter().find_map(|state| state.input.as_ref());
    SavedRig {
        sensors: saved.collect(),
        statics: statics[0].saved(),
        other_statics: statics[1..].iter().map(|memory| memory.saved()).collect(),
        frames,
        input: input.map(|input| input.encoded.clone()),
        input_is_ground_truth: input.is_some_and(|input| input.kind == InputKind::GroundTruth),
    }
}

fn plane(Plane { point_m, gradient }: &Plane) -> SavedPlane {
    SavedPlane { numbers: point_m.iter().chain(gradient).copied().collect() }
}

/// All but the indices of its statics.
fn sensor(state: &State, config: &SensorConfig, index_of: impl FnMut(&Arc<Source>) -> u32) -> SavedSensor {
    let State {
        clock,
        history,
        host,
        mountings,
        initial_weather,
        latest_weather,
        slots,
        tracks,
        ground,
        earlier_statics,
        untimed_checksum,
        statics: _,
        input: _,
    } = state;
    let (next_scan_number, next_cycle) = clock.next();
    let [id_in_view, id_in_ground_truth] = host.stated;
    let place = |id, mounting: Option<StatedMounting>| SavedPlace { id, mounting: mounting.map(Into::into) };
    let [initial_weather, latest_weather] =
        [initial_weather, latest_weather].map(|&Weather { rain_mm_h, visibility_m, snow_mm_h, wetness: _ }| {
            SavedWeather { rain_mm_h, visibility_m, snow_mm_h }
        });
    let slots = slots.0.iter().map(|&((target_id, target_type, beam_id), slot)| SavedSlot {
        target_id,
        target_type: json!(target_type).as_str().unwrap_or_default().into(),
        beam_id,
        slot: slot as u32,
    });
    let tracks = tracks.iter().map(|&Track { identity: (object_id, is_static, rank), tracking_id, first_seen_ns }| {
        SavedTrack { object_id, is_static, rank, tracking_id, first_seen_ns }
    });
    SavedSensor {
        settings: essentials(config).to_string(),
        next_scan_number,
        next_cycle,
        frames: history.lead_in().chain(history.sources()).map(index_of).collect(),
        lead_in: history.lead_in().count() as u32,
        host: SavedHost {
            id: host.id,
            is_stationary: host.is_stationary,
            id_in_view,
            id_in_ground_truth,
            class: host.sighting.map_or(0, |sighting| sighting.class),
            position_m: host.sighting.map_or(Vec::new(), |sighting| sighting.position_m.as_slice().into()),
            rival_m: host.sighting.and_then(|it| it.rival_m).map_or(Vec::new(), |rival_m| rival_m.as_slice().into()),
        },
        virtual_place: place(mountings.virtual_id, mountings.virtual_),
        physical_place: place(mountings.physical_id, mountings.physical),
        initial_weather,
        latest_weather,
        slots: slots.collect(),
        tracks: tracks.collect(),
        statics: 0,
        earlier_statics: None,
        statics_since_ns: earlier_statics.as_ref().map_or(0, |(since_ns, _)| *since_ns),
        untimed_checksum: *untimed_checksum,
        ground_contacts: ground.contacts.iter().map(plane).collect(),
        ground_plane: ground.plane.as_ref().map(plane),
    }
}
