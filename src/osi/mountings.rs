//! What the input says of the sensors' ids and mountings.

use prost::Message;

use super::values::{is_within, vector};
use super::{FrameError, osi3};
use crate::world::{NO_OBJECT, Vec3};

/// A mounting as the input states it. The angles are roll, pitch and yaw.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct StatedMounting {
    pub position_m: Option<Vec3>,
    pub angles_rad: Option<Vec3>,
}

impl StatedMounting {
    /// All zeros count as absent: that is what producers send when they have nothing to say.
    pub fn new(message: Option<osi3::MountingPosition>) -> Result<Option<Self>, FrameError> {
        let Some(osi3::MountingPosition { position, orientation }) = message else { return Ok(None) };
        let (position_m, angles_rad) = (vector(position), vector(orientation));
        if !is_within(&position_m, 1e3) || !is_within(&angles_rad, 1e3) {
            return Err(FrameError("the mounting position is absurd or not a number".into()));
        }
        let stated = Self { position_m: position.map(|_| position_m), angles_rad: orientation.map(|_| angles_rad) };
        Ok((position_m != Vec3::zeros() || angles_rad != Vec3::zeros()).then_some(stated))
    }
}

impl From<StatedMounting> for osi3::MountingPosition {
    fn from(stated: StatedMounting) -> Self {
        let [position, angles] = [stated.position_m, stated.angles_rad].map(|part| part.map(<[f64; 3]>::from));
        Self { position: position.map(Into::into), orientation: angles.map(Into::into) }
    }
}

/// Those of one sensor.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Mountings {
    pub virtual_id: Option<u64>,
    pub physical_id: Option<u64>,
    pub virtual_: Option<StatedMounting>,
    pub physical: Option<StatedMounting>,
}

impl Mountings {
    pub fn or(self, earlier: Self) -> Self {
        Self {
            virtual_id: self.virtual_id.or(earlier.virtual_id),
            physical_id: self.physical_id.or(earlier.physical_id),
            virtual_: self.virtual_.or(earlier.virtual_),
            physical: self.physical.or(earlier.physical),
        }
    }
}

type Place = (Option<u64>, Option<StatedMounting>);

/// Those of the virtual sensor and of every lidar in one message.
pub struct Places {
    virtual_: Place,
    lidars: Vec<Place>,
}

impl Places {
    pub(super) fn new<'a>(
        (id, mounting): (Option<osi3::Identifier>, Option<osi3::MountingPosition>),
        lidars: impl Iterator<Item = &'a osi3::LidarSensorViewConfiguration>,
    ) -> Result<Self, FrameError> {
        let place = |id, mounting| StatedMounting::new(mounting).map(|mounting| (valid_id(id), mounting));
        let lidars = lidars.map(|lidar| place(lidar.sensor_id, lidar.mounting_position));
        Ok(Self { virtual_: place(id, mounting)?, lidars: lidars.collect::<Result<_, _>>()? })
    }

    /// From the master's answer in the configuration handshake.
    pub fn of_view_config(encoded: &[u8]) -> Result<Self, FrameError> {
        let config = osi3::SensorViewConfiguration::decode(encoded)?;
        Self::new((config.sensor_id, config.mounting_position), config.lidar_sensor_view_configuration.iter())
    }

    /// The ids of the lidar views that state a mounting.
    pub fn mounted_ids(&self) -> impl Iterator<Item = u64> {
        self.lidars.iter().filter_map(|(id, mounting)| mounting.and(*id))
    }

    /// `own_id` picks among the lidars; without it, the one with the virtual sensor's id, or else the first.
    pub fn of_sensor(&self, own_id: Option<u64>) -> Mountings {
        let (virtual_id, virtual_) = self.virtual_;
        let lidar = self.lidars.iter().find(|(id, _)| *id == own_id.or(virtual_id));
        let lidar = lidar.or_else(|| self.lidars.iter().find(|(id, _)| own_id.is_none() || id.is_none()));
        let (physical_id, physical) = lidar.copied().unwrap_or_default();
        Mountings { virtual_id, physical_id, virtual_, physical }
    }
}

pub(super) fn valid_id(id: Option<osi3::Identifier>) -> Option<u64> {
    id.map(|id| id.value()).filter(|&id| id != NO_OBJECT)
}
