//! The FMU's variables: one table for the getters, the setters, saved state and the model description.

use std::ffi::CString;

pub use super::inlet::{from_integers, to_integers};
use super::{Contents, Fmi, slots};
use osiray_config::Mounting;

/// One of OSMP's binary variables, which FMI 2 carries as three integers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Port {
    SensorViewIn,
    SensorDataOut,
    ViewConfigRequest,
    ViewConfig,
    GroundTruthInit,
    GroundTruthIn,
    TisDataOut,
}

impl Port {
    pub const ALL: [Self; 7] = [
        Self::SensorViewIn,
        Self::SensorDataOut,
        Self::ViewConfigRequest,
        Self::ViewConfig,
        Self::GroundTruthInit,
        Self::GroundTruthIn,
        Self::TisDataOut,
    ];
    pub const ROLES: [&str; 3] = ["base.lo", "base.hi", "size"];

    /// Its name, the type of its message, its use, and what it is for.
    fn row(self) -> (&'static str, &'static str, Use, &'static str) {
        const CONFIGURATION: &str = "SensorViewConfiguration";
        match self {
            Self::SensorViewIn => ("OSMPSensorViewIn", "SensorView", Use::Input, "The world, at each step"),
            Self::SensorDataOut => ("OSMPSensorDataOut", "SensorData", Use::Output, "The newest scan"),
            Self::ViewConfigRequest => {
                ("OSMPSensorViewInConfigRequest", CONFIGURATION, Use::Calculated, "The view that the FMU asks for")
            }
            Self::ViewConfig => {
                ("OSMPSensorViewInConfig", CONFIGURATION, Use::Fixed, "The view that the simulator has agreed to")
            }
            Self::GroundTruthInit => {
                ("OSMPGroundTruthInit", "GroundTruth", Use::Fixed, "The ground truth that never changes")
            }
            Self::GroundTruthIn => {
                ("GroundTruthIn", "GroundTruth", Use::Input, "The world at each step, used if there is no SensorView")
            }
            Self::TisDataOut => {
                ("TisDataOut", "osiray.TisData", Use::Output, "A TIS's table; see documentation/tis.proto")
            }
        }
    }

    pub fn name(self) -> &'static str {
        self.row().0
    }

    pub fn message_type(self) -> &'static str {
        self.row().1
    }

    pub fn usage(self) -> Use {
        self.row().2
    }
}

/// FMI's causality and variability, in the pairs that occur.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// A parameter that is set before the first step.
    Fixed,
    /// A parameter that may change between steps.
    Tunable,
    Calculated,
    Input,
    Output,
    Independent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Real,
    Integer,
    Boolean,
    String,
    Binary,
}

impl Type {
    pub fn name(self, fmi: Fmi) -> &'static str {
        match (self, fmi) {
            (Self::Real, Fmi::V2) => "Real",
            (Self::Real, Fmi::V3) => "Float64",
            (Self::Integer, Fmi::V2) => "Integer",
            (Self::Integer, Fmi::V3) => "Int32",
            (Self::Boolean, _) => "Boolean",
            (Self::String, _) => "String",
            (Self::Binary, _) => "Binary",
        }
    }
}

/// Of any variable but a Binary.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Real(f64),
    Integer(i32),
    Boolean(bool),
    String(CString),
}

impl Value {
    /// A Boolean is 0 or 1, and a String is empty.
    pub(super) fn of_number(kind: Type, number: f64) -> Self {
        match kind {
            Type::Real => Self::Real(number),
            Type::Integer => Self::Integer(number as i32),
            Type::Boolean => Self::Boolean(number != 0.0),
            Type::String | Type::Binary => Self::String(CString::default()),
        }
    }

    pub fn number(&self) -> f64 {
        match *self {
            Self::Real(value) => value,
            Self::Integer(value) => value.into(),
            Self::Boolean(value) => value.into(),
            Self::String(_) => 0.0,
        }
    }

    pub fn text(&self) -> &std::ffi::CStr {
        if let Self::String(text) = self { text } else { c"" }
    }
}

/// What a variable stands for. Indices count from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key {
    /// A port in FMI 3.
    Binary(Port),
    /// A part of a port in FMI 2, with an index into [`Port::ROLES`].
    Part(Port, usize),
    Valid,
    Fresh,
    Count,
    Sensor,
    Seed,
    Threads,
    MountingOverride,
    /// With an index into [`Mounting::KEYS`].
    Mounting(usize),
    WeatherOverride,
    Rain,
    Visibility,
    Snow,
    Wetness,
    Record,
    /// Only in FMI 3.
    Time,
    /// The slot, and one of its outputs.
    Slot(usize, usize),
    Sector(usize),
}

// Value references. Saved states hold them, so they never change: the ports' parts, then these in order.
const FIRST_SCALAR: usize = 3 * Port::ALL.len();
#[rustfmt::skip]
pub(super) const SCALARS: [Key; 20] = [
    Key::Valid, Key::Fresh, Key::Count, Key::Sensor, Key::Seed, Key::Threads, Key::MountingOverride,
    Key::Mounting(0), Key::Mounting(1), Key::Mounting(2), Key::Mounting(3), Key::Mounting(4), Key::Mounting(5),
    Key::WeatherOverride, Key::Rain, Key::Visibility, Key::Record, Key::Time, Key::Snow, Key::Wetness,
];
const FIRST_SLOT: usize = 1000;
const PER_SLOT: usize = 32;
const FIRST_SECTOR: usize = 500_000;
const PER_SENSOR: usize = 1_000_000;

/// The table's line for a [`Key`].
pub struct Row {
    /// The name is the stem, then any indices, then any member.
    stem: &'static str,
    member: Option<&'static str>,
    pub usage: Use,
    pub kind: Type,
    pub description: &'static str,
}

impl Key {
    pub fn row(self) -> Row {
        use {Type::*, Use::*};
        let (stem, member, usage, kind, description) = match self {
            Self::Binary(port) => (port.name(), None, port.usage(), Binary, port.row().3),
            Self::Part(port, role) => (port.name(), Some(Port::ROLES[role]), port.usage(), Integer, port.row().3),
            Self::Valid => ("valid", None, Output, Boolean, "Whether the output holds a scan"),
            Self::Fresh => ("fresh", None, Output, Boolean, "Whether the scan in the output is new in this step"),
            Self::Count => ("count", None, Output, Integer, "The number of detections in the scan in the output"),
            Self::Sensor => {
                ("sensor", None, Fixed, String, "A preset, a path or inline JSON; empty for what is packed")
            }
            Self::Seed => {
                ("seed", None, Fixed, Integer, "The seed of all randomness; -1 keeps the sensor file's setting")
            }
            Self::Threads => (
                "threads",
                None,
                Fixed,
                Integer,
                "The number of threads; 0 is one for each core, and -1 keeps the sensor file's setting",
            ),
            Self::MountingOverride => (
                "mounting",
                Some("override"),
                Tunable,
                Boolean,
                "Whether the six mounting variables replace the mounting from the sensor file and the input",
            ),
            Self::Mounting(index) => {
                let description = match index {
                    0..3 => {
                        "The sensor's position from the middle of the rear axle; used while mounting.override is true"
                    }
                    _ => "The sensor's angle about the vehicle's axes, as in OSI; used while mounting.override is true",
                };
                ("mounting", Some(Mounting::KEYS[index]), Tunable, Real, description)
            }
            Self::WeatherOverride => (
                "weather",
                Some("override"),
                Input,
                Boolean,
                "Whether the four weather variables replace the weather from the sensor file and the input",
            ),
            Self::Rain => {
                ("weather", Some("rain_mm_h"), Input, Real, "The rate of rainfall; used while weather.override is true")
            }
            Self::Visibility => (
                "weather",
                Some("visibility_m"),
                Input,
                Real,
                "The visibility, or 0 for clear air; used while weather.override is true",
            ),
            Self::Snow => (
                "weather",
                Some("snow_mm_h"),
                Input,
                Real,
                "The rate of snowfall, as melted water; used while weather.override is true",
            ),
            Self::Wetness => (
                "weather",
                Some("wetness"),
                Input,
                Real,
                "The share of the road under water, or 0 to let the rain set it; used while weather.override is true",
            ),
            Self::Record => ("record", None, Fixed, String, "An .osi file to write the scans to; empty for none"),
            Self::Time => ("time", None, Independent, Real, "The master's time"),
            Self::Slot(_, field) => {
                let (member, kind, description) = slots::field(field);
                ("slot", Some(member), Output, kind, description)
            }
            Self::Sector(_) => {
                ("sector", Some("range_m"), Output, Real, "The nearest obstacle, else the sensor's maximum range")
            }
        };
        Row { stem, member, usage, kind, description }
    }

    pub fn start(self) -> Value {
        Value::of_number(self.row().kind, if matches!(self, Self::Seed | Self::Threads) { -1.0 } else { 0.0 })
    }

    /// Whether each sensor of a rig has its own.
    pub fn is_per_sensor(self) -> bool {
        self.row().usage == Use::Output || matches!(self, Self::MountingOverride | Self::Mounting(_))
    }

    pub fn of(self, sensor: usize) -> Variable {
        Variable { key: self, sensor }
    }

    /// Its place in [`SCALARS`].
    pub(super) fn place(self) -> usize {
        SCALARS.iter().position(|&key| key == self).expect("a scalar")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Variable {
    pub key: Key,
    /// 0 for one that the sensors share.
    pub sensor: usize,
}

impl Variable {
    /// In order of value reference.
    pub fn all(contents: &Contents, fmi: Fmi) -> impl Iterator<Item = Self> {
        let places = (0..FIRST_SCALAR + SCALARS.len())
            .chain(FIRST_SLOT..FIRST_SLOT + PER_SLOT * contents.slots as usize)
            .chain(FIRST_SECTOR..FIRST_SECTOR + contents.sectors as usize);
        (0..contents.sensors.len())
            .flat_map(move |sensor| places.clone().map(move |place| sensor * PER_SENSOR + place))
            .filter_map(move |reference| Self::find(reference as u32, contents, fmi))
    }

    pub fn find(reference: u32, contents: &Contents, fmi: Fmi) -> Option<Self> {
        let (sensor, place) = (reference as usize / PER_SENSOR, reference as usize % PER_SENSOR);
        let key = match place {
            0..FIRST_SCALAR if fmi == Fmi::V2 => Key::Part(Port::ALL[place / 3], place % 3),
            0..FIRST_SCALAR => (place % 3 == 0).then(|| Key::Binary(Port::ALL[place / 3]))?,
            FIRST_SCALAR..FIRST_SLOT => *SCALARS.get(place - FIRST_SCALAR)?,
            FIRST_SLOT..FIRST_SECTOR => Key::Slot((place - FIRST_SLOT) / PER_SLOT, (place - FIRST_SLOT) % PER_SLOT),
            _ => Key::Sector(place - FIRST_SECTOR),
        };
        let exists = match key {
            Key::Time => fmi == Fmi::V3,
            Key::Slot(slot, field) => slot < contents.slots as usize && field < slots::FIELDS,
            Key::Sector(sector) => sector < contents.sectors as usize,
            _ => true,
        };
        (exists && (sensor == 0 || sensor < contents.sensors.len() && key.is_per_sensor())).then_some(key.of(sensor))
    }

    pub fn reference(self) -> u32 {
        let place = match self.key {
            Key::Binary(port) => 3 * port as usize,
            Key::Part(port, role) => 3 * port as usize + role,
            Key::Slot(slot, field) => FIRST_SLOT + slot * PER_SLOT + field,
            Key::Sector(sector) => FIRST_SECTOR + sector,
            scalar => FIRST_SCALAR + scalar.place(),
        };
        (self.sensor * PER_SENSOR + place) as u32
    }

    /// Such as `mounting.x_m`, and in a rig `mounting[2].x_m` or `sector[2,5].range_m`.
    pub fn name(self, contents: &Contents) -> String {
        let Row { stem, member, .. } = self.key.row();
        let sensor = (contents.is_rig() && self.key.is_per_sensor()).then_some(self.sensor);
        let own = if let Key::Slot(index, _) | Key::Sector(index) = self.key { Some(index) } else { None };
        let indices: Vec<_> = sensor.into_iter().chain(own).map(|index| (index + 1).to_string()).collect();
        let indices = if indices.is_empty() { String::new() } else { format!("[{}]", indices.join(",")) };
        format!("{stem}{indices}{}", member.map(|member| format!(".{member}")).unwrap_or_default())
    }
}
