//! One input message, decoded except for its static lists.

use prost::{DecodeError, Message};

use super::statics::{Encoded, ListKind};
use super::values::{is_within, vector};
use super::weather::weather;
use super::wire::for_each_field;
use super::{FrameError, objects, osi3};
use crate::config::Weather;
use crate::notes::Notes;
use crate::world::{Mover, NO_OBJECT, Vec3};

const GLOBAL_GROUND_TRUTH_TAG: u32 = 7;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InputKind {
    SensorView,
    GroundTruth,
}

/// A mounting as the input states it. The angles are roll, pitch and yaw.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct StatedMounting {
    pub position_m: Option<Vec3>,
    pub angles_rad: Option<Vec3>,
}

impl StatedMounting {
    /// All zeros count as absent: that is what producers send when they have nothing to say.
    fn new(message: Option<osi3::MountingPosition>) -> Result<Option<Self>, FrameError> {
        let Some(osi3::MountingPosition { position, orientation }) = message else { return Ok(None) };
        let (position_m, angles_rad) = (vector(position), vector(orientation));
        if !is_within(&position_m, 1e3) || !is_within(&angles_rad, 1e3) {
            return Err(FrameError("the mounting position is absurd or not a number".into()));
        }
        let stated = Self { position_m: position.map(|_| position_m), angles_rad: orientation.map(|_| angles_rad) };
        Ok((position_m != Vec3::zeros() || angles_rad != Vec3::zeros()).then_some(stated))
    }
}

/// What the input says of this sensor's ids and mountings.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Mountings {
    pub virtual_id: Option<u64>,
    pub physical_id: Option<u64>,
    pub virtual_: Option<StatedMounting>,
    pub physical: Option<StatedMounting>,
}

impl Mountings {
    /// `own_id` picks among the lidars; without it, the one with the virtual sensor's id, or else the first.
    fn new<'a>(
        (id, mounting): (Option<osi3::Identifier>, Option<osi3::MountingPosition>),
        lidars: impl Iterator<Item = &'a osi3::LidarSensorViewConfiguration> + Clone,
        own_id: Option<u64>,
    ) -> Result<Self, FrameError> {
        let virtual_id = valid_id(id);
        let mut lidar = lidars.clone().find(|lidar| valid_id(lidar.sensor_id) == own_id.or(virtual_id));
        lidar = lidar.or_else(|| lidars.clone().find(|lidar| own_id.is_none() || lidar.sensor_id.is_none()));
        Ok(Self {
            virtual_id,
            physical_id: lidar.and_then(|lidar| valid_id(lidar.sensor_id)),
            virtual_: StatedMounting::new(mounting)?,
            physical: StatedMounting::new(lidar.and_then(|lidar| lidar.mounting_position))?,
        })
    }

    /// From the master's answer in the configuration handshake.
    pub fn of_view_config(encoded: &[u8], own_id: Option<u64>) -> Result<Self, FrameError> {
        let config = osi3::SensorViewConfiguration::decode(encoded)?;
        Self::new((config.sensor_id, config.mounting_position), config.lidar_sensor_view_configuration.iter(), own_id)
    }

    pub fn or(self, earlier: Self) -> Self {
        Self {
            virtual_id: self.virtual_id.or(earlier.virtual_id),
            physical_id: self.physical_id.or(earlier.physical_id),
            virtual_: self.virtual_.or(earlier.virtual_),
            physical: self.physical.or(earlier.physical),
        }
    }
}

fn valid_id(id: Option<osi3::Identifier>) -> Option<u64> {
    id.map(|id| id.value()).filter(|&id| id != NO_OBJECT)
}

pub struct Input<'a> {
    pub time_ns: Option<i64>,
    /// The SensorView's, then the GroundTruth's.
    pub host_ids: [Option<u64>; 2],
    pub mountings: Mountings,
    pub weather: Weather,
    pub movers: Vec<Mover>,
    pub statics: Encoded<'a>,
}

impl<'a> Input<'a> {
    pub fn decode(
        kind: InputKind,
        encoded: &'a [u8],
        own_id: Option<u64>,
        notes: &mut Notes,
    ) -> Result<Self, FrameError> {
        let mut view = osi3::SensorView::default();
        let mut truth = osi3::GroundTruth::default();
        let mut statics = Encoded::default();
        let mut merge_truth = |encoded: &'a [u8]| -> Result<(), DecodeError> {
            for_each_field(encoded, |field| {
                match (ListKind::ALL.iter().position(|&kind| kind as u32 == field.tag), field.payload) {
                    (Some(list), Some(member)) => statics.lists[list].push(member),
                    _ => truth.merge(field.whole)?,
                }
                Ok(())
            })
        };
        match kind {
            InputKind::GroundTruth => merge_truth(encoded),
            InputKind::SensorView => for_each_field(encoded, |field| match (field.tag, field.payload) {
                (GLOBAL_GROUND_TRUTH_TAG, Some(truth)) => merge_truth(truth),
                _ => view.merge(field.whole),
            }),
        }
        .map_err(|error| FrameError(format!("not a valid {kind:?}: {error}")))?;

        statics.model_reference = truth.model_reference.unwrap_or_default();
        let out_of_range = || FrameError("the timestamp is more than 250 years from zero".into());
        let lidars = view.lidar_sensor_view.iter().filter_map(|lidar| lidar.view_configuration.as_ref());
        Ok(Self {
            time_ns: view
                .timestamp
                .or(truth.timestamp)
                .map(|time| time.to_ns().ok_or_else(out_of_range))
                .transpose()?,
            host_ids: [view.host_vehicle_id, truth.host_vehicle_id].map(valid_id),
            mountings: Mountings::new((view.sensor_id, view.mounting_position), lidars, own_id)?,
            weather: truth.environmental_conditions.map(weather).unwrap_or_default(),
            movers: truth.moving_object.into_iter().filter_map(|message| objects::mover(message, notes)).collect(),
            statics,
        })
    }
}
