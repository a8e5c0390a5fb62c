//! What the input says of the sensors' ids and mountings.

use prost::Message;

use super::values::{is_within, vector};
use super::{FrameError, osi3};
use osiray_world::{NO_OBJECT, Vec3};

/// A mounting as the input states it. The angles are roll, pitch and yaw.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct StatedMounting {
    pub position_m: Option<Vec3>,
    pub angles_rad: Option<Vec3>,
}

impl StatedMounting {
    pub fn new(message: Option<osi3::MountingPosition>) -> Result<Option<Self>, FrameError> {
        let Some(osi3::MountingPosition { position, orientation }) = message else { return Ok(None) };
        let (position_m, angles_rad) = (vector(position), vector(orientation));
        if !is_within(&position_m, 1e3) || !is_within(&angles_rad, 1e3) {
            return Err(FrameError::Absurd("the mounting position is absurd or not a number"));
        }
        Ok(Some(Self { position_m: position.map(|_| position_m), angles_rad: orientation.map(|_| angles_rad) }))
    }

    /// All zeros are what producers send when they have nothing to say.
    fn says_something(&self) -> bool {
        [self.position_m, self.angles_rad].iter().flatten().any(|part| *part != Vec3::zeros())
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

/// The kinds of view that a sensor can take its physical mounting from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Technology {
    Lidar,
    Radar,
    Generic,
}

#[derive(Clone, Copy, Default)]
struct Place {
    id: Option<u64>,
    mounting: Option<StatedMounting>,
}

impl Place {
    fn new(id: Option<osi3::Identifier>, mounting: Option<osi3::MountingPosition>) -> Result<Self, FrameError> {
        Ok(Self { id: valid_id(id), mounting: StatedMounting::new(mounting)? })
    }
}

/// Those of the virtual sensor and of every physical one in one message.
pub struct Places {
    virtual_: Place,
    physical: Vec<(Technology, Place)>,
}

impl Places {
    pub(super) fn of_view(view: osi3::SensorView) -> Result<Self, FrameError> {
        let osi3::SensorView {
            generic_sensor_view: generic, radar_sensor_view: radar, lidar_sensor_view: lidar, ..
        } = view;
        Self::new(&osi3::SensorViewConfiguration {
            sensor_id: view.sensor_id,
            mounting_position: view.mounting_position,
            generic_sensor_view_configuration: generic.iter().filter_map(|view| view.view_configuration).collect(),
            radar_sensor_view_configuration: radar.iter().filter_map(|view| view.view_configuration).collect(),
            lidar_sensor_view_configuration: lidar.iter().filter_map(|view| view.view_configuration).collect(),
            ..Default::default()
        })
    }

    /// From the master's answer in the configuration handshake.
    pub fn of_view_config(encoded: &[u8]) -> Result<Self, FrameError> {
        Self::new(&osi3::SensorViewConfiguration::decode(encoded)?)
    }

    fn new(config: &osi3::SensorViewConfiguration) -> Result<Self, FrameError> {
        let (lidars, radars) = (&config.lidar_sensor_view_configuration, &config.radar_sensor_view_configuration);
        let others = &config.generic_sensor_view_configuration;
        let views = (lidars.iter().map(|view| (Technology::Lidar, view.sensor_id, view.mounting_position)))
            .chain(radars.iter().map(|view| (Technology::Radar, view.sensor_id, view.mounting_position)))
            .chain(others.iter().map(|view| (Technology::Generic, view.sensor_id, view.mounting_position)));
        let physical = views.map(|(technology, id, mounting)| {
            let place = Place::new(id, mounting)?;
            Ok((technology, Place { mounting: place.mounting.filter(StatedMounting::says_something), ..place }))
        });
        let physical = physical.collect::<Result<_, FrameError>>()?;
        Ok(Self { virtual_: Place::new(config.sensor_id, config.mounting_position)?, physical })
    }

    /// The ids of the physical views that state a mounting.
    pub fn mounted_ids(&self) -> impl Iterator<Item = u64> {
        self.physical.iter().filter_map(|(_, place)| place.mounting.and(place.id))
    }

    /// A sensor with an id takes the view with that id, or else one without any. Among those that are left, it
    /// prefers its own technology, then a generic view, and then the virtual sensor's id.
    pub fn of_sensor(&self, own_id: Option<u64>, own: Technology) -> Mountings {
        let views = self.physical.iter().filter(|(_, place)| own_id.is_none() || [None, own_id].contains(&place.id));
        // A lidar that is told its place does not leave it for that of some radar.
        let is_placed = own == Technology::Lidar && self.virtual_.mounting.is_some_and(|it| it.says_something());
        let is_foreign = |id: Option<u64>| id.is_some() && ![own_id, self.virtual_.id].contains(&id);
        let views =
            views.filter(|(technology, it)| !(is_placed && *technology == Technology::Radar && is_foreign(it.id)));
        let best = views.min_by_key(|&&(technology, Place { id, .. })| {
            let lacks_own_id = own_id.is_some() && id.is_none();
            (lacks_own_id, technology != own, technology != Technology::Generic, id != self.virtual_.id)
        });
        let physical = best.map(|(_, place)| *place).unwrap_or_default();
        // Beside a physical mounting, zeros are meant: the virtual sensor's frame is the vehicle's.
        let virtual_ = self.virtual_.mounting.filter(|stated| stated.says_something() || physical.mounting.is_some());
        Mountings { virtual_id: self.virtual_.id, physical_id: physical.id, virtual_, physical: physical.mounting }
    }
}

pub(super) fn valid_id(id: Option<osi3::Identifier>) -> Option<u64> {
    id.map(|id| id.value()).filter(|&id| id != NO_OBJECT)
}
