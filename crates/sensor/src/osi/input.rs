//! One input message, decoded except for its static lists.

use prost::{DecodeError, Message};

use super::mountings::{Places, valid_id};
use super::statics::{Encoded, ListKind};
use super::weather::weather;
use super::wire::for_each_field;
use super::{FrameError, objects, osi3};
use osiray_base::warnings::Warnings;
use osiray_config::Weather;
use osiray_world::Mover;

/// No input may be longer.
pub const MAX_MESSAGE_BYTES: usize = 1 << 30;
/// In one frame.
pub const MAX_MOVING_OBJECTS: usize = 100_000;
/// In one SensorView.
const MAX_VIEWS: usize = 10_000;

pub(super) const GLOBAL_GROUND_TRUTH_TAG: u32 = 7;
/// Of the generic, radar and lidar views.
const VIEW_TAGS: [u32; 3] = [1000, 1001, 1002];
const MOVING_OBJECT_TAG: u32 = 5;

/// The OSI messages that a sensor takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InputKind {
    /// Ground truth with the ids and mountings of sensors.
    SensorView,
    /// Ground truth alone.
    GroundTruth,
}

pub struct Input<'a> {
    pub time_ns: Option<i64>,
    /// The SensorView's, then the GroundTruth's.
    pub host_ids: [Option<u64>; 2],
    pub places: Places,
    pub weather: Weather,
    pub movers: Vec<Mover>,
    /// A GroundTruth of the moving objects alone, as they were sent.
    pub encoded_movers: Vec<u8>,
    pub statics: Encoded<'a>,
}

fn within_limit(count: usize, limit: usize, what: &str) -> Result<(), FrameError> {
    if count <= limit {
        Ok(())
    } else {
        Err(FrameError::OverLimit(format!("it has {count} {what}; the limit is {limit}")))
    }
}

impl<'a> Input<'a> {
    pub fn decode(kind: InputKind, encoded: &'a [u8], warnings: &mut Warnings) -> Result<Self, FrameError> {
        within_limit(encoded.len(), MAX_MESSAGE_BYTES, "bytes")?;
        let mut view = osi3::SensorView::default();
        let mut truth = osi3::GroundTruth::default();
        let (mut statics, mut encoded_movers) = (Encoded::default(), Vec::new());
        // Past a limit members are only counted, since two bytes decode to hundreds.
        let (mut mover_count, mut view_count) = (0, 0);
        let mut merge_truth = |encoded: &'a [u8]| -> Result<(), DecodeError> {
            for_each_field(encoded, |field| {
                match (ListKind::ALL.iter().position(|&kind| kind as u32 == field.tag), field.payload) {
                    (Some(list), Some(member)) => statics.add(list, member),
                    _ if field.tag == MOVING_OBJECT_TAG => {
                        mover_count += 1;
                        if mover_count <= MAX_MOVING_OBJECTS {
                            encoded_movers.extend_from_slice(field.whole);
                            truth.merge(field.whole)?;
                        }
                    }
                    _ => truth.merge(field.whole)?,
                }
                Ok(())
            })
        };
        match kind {
            InputKind::GroundTruth => merge_truth(encoded),
            InputKind::SensorView => for_each_field(encoded, |field| {
                view_count += usize::from(VIEW_TAGS.contains(&field.tag));
                match (field.tag, field.payload) {
                    (GLOBAL_GROUND_TRUTH_TAG, Some(truth)) => merge_truth(truth),
                    _ if view_count > MAX_VIEWS => Ok(()),
                    _ => view.merge(field.whole),
                }
            }),
        }
        .map_err(|error| FrameError::Malformed(format!("not a valid {kind:?}: {error}")))?;
        within_limit(mover_count, MAX_MOVING_OBJECTS, "moving objects")?;
        within_limit(view_count, MAX_VIEWS, "views of physical sensors")?;

        statics.model_reference = truth.model_reference.unwrap_or_default();
        Ok(Self {
            time_ns: view
                .timestamp
                .filter(|time| time.to_ns() != Some(0))
                .or(truth.timestamp)
                .or(view.timestamp)
                .map(checked_ns)
                .transpose()?,
            host_ids: [view.host_vehicle_id, truth.host_vehicle_id].map(valid_id),
            places: Places::of_view(view)?,
            weather: truth.environmental_conditions.map(weather).unwrap_or_default(),
            movers: objects::movers(truth.moving_object, warnings),
            encoded_movers,
            statics,
        })
    }
}

/// Refuses a time that leaves no room for sums.
pub fn checked_ns(time: osi3::Timestamp) -> Result<i64, FrameError> {
    time.to_ns().ok_or(FrameError::Absurd("the timestamp is more than 250 years from zero"))
}
