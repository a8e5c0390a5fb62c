//! The FMU's variables: one table for the getters, the setters and the model description.

pub use super::slots::{MAX_SLOTS, SlotField};
use crate::config::Mounting;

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
        match self {
            Self::SensorViewIn => ("OSMPSensorViewIn", "SensorView", Use::Input, "The world, at each step"),
            Self::SensorDataOut => ("OSMPSensorDataOut", "SensorData", Use::Output, "The newest scan"),
            Self::ViewConfigRequest => (
                "OSMPSensorViewInConfigRequest",
                "SensorViewConfiguration",
                Use::Calculated,
                "The view that the sensor asks for",
            ),
            Self::ViewConfig => {
                ("OSMPSensorViewInConfig", "SensorViewConfiguration", Use::Fixed, "The view that it is given")
            }
            Self::GroundTruthInit => ("OSMPGroundTruthInit", "GroundTruth", Use::Fixed, "Content that never changes"),
            Self::GroundTruthIn => {
                ("GroundTruthIn", "GroundTruth", Use::Input, "The world, where there is no SensorView")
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

    /// The value references of its three integers, in the order of [`Self::ROLES`].
    pub fn references(self) -> [u32; 3] {
        [0, 1, 2].map(|role| 3 * self as u32 + role)
    }
}

/// An address and a size as the three integers of a binary variable.
pub fn to_integers(bytes: &[u8]) -> [i32; 3] {
    let address = if bytes.is_empty() { 0 } else { bytes.as_ptr().expose_provenance() as u64 };
    [address as u32 as i32, (address >> 32) as u32 as i32, bytes.len() as i32]
}

/// The bytes that the three integers of a binary variable point to; `None` if the size is negative.
///
/// # Safety
/// Unless the address or the size is 0, they must describe memory that stays readable for `'a`.
pub unsafe fn from_integers<'a>([low, high, size]: [i32; 3]) -> Option<&'a [u8]> {
    let (address, size) = (u64::from(high as u32) << 32 | u64::from(low as u32), usize::try_from(size).ok()?);
    if address == 0 || size == 0 {
        return Some(&[]);
    }
    // SAFETY: the caller's promise.
    Some(unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(address as usize), size) })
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
}

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Real(f64),
    Integer(i32),
    Boolean(bool),
    String(std::ffi::CString),
}

impl Value {
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Real(_) => "Real",
            Self::Integer(_) => "Integer",
            Self::Boolean(_) => "Boolean",
            Self::String(_) => "String",
        }
    }
}

/// What a variable stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key {
    /// With an index into [`Port::ROLES`].
    Binary(Port, usize),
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
    Slot(SlotField),
}

#[derive(Debug, Clone)]
pub struct Variable {
    pub key: Key,
    pub name: String,
    pub usage: Use,
    pub start: Value,
    pub unit: Option<&'static str>,
    pub description: &'static str,
}

impl Variable {
    /// The ending of the name tells the unit.
    pub(super) fn new(key: Key, name: String, usage: Use, start: Value, description: &'static str) -> Self {
        let units = [
            ("_m", "m"),
            ("_deg", "deg"),
            ("_mm_h", "mm/h"),
            ("_m_s", "m/s"),
            ("_s", "s"),
            ("_db", "dB"),
            ("_dbsm", "dBsm"),
        ];
        let unit = units.into_iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, unit)| unit);
        Self { key, name, usage, start, unit, description }
    }
}

/// All variables but those of slots. A variable's value reference is its place in the list.
pub fn table() -> Vec<Variable> {
    let mut table = Vec::new();
    let mut add = |key, name: &str, usage, start, description| {
        table.push(Variable::new(key, name.into(), usage, start, description));
    };
    for port in Port::ALL {
        let (name, _, usage, description) = port.row();
        for (index, role) in Port::ROLES.into_iter().enumerate() {
            add(Key::Binary(port, index), &format!("{name}.{role}"), usage, Value::Integer(0), description);
        }
    }
    let no = || Value::Boolean(false);
    add(Key::Valid, "valid", Use::Output, no(), "The output holds a scan");
    add(Key::Fresh, "fresh", Use::Output, no(), "That scan is new in this step");
    add(Key::Count, "count", Use::Output, Value::Integer(0), "The number of detections in that scan");
    let empty = Value::String(Default::default());
    add(Key::Sensor, "sensor", Use::Fixed, empty, "A preset, a path or inline JSON; empty for the packed sensor");
    add(Key::Seed, "seed", Use::Fixed, Value::Integer(-1), "The seed of all randomness; -1 keeps the sensor file's");
    add(Key::Threads, "threads", Use::Fixed, Value::Integer(-1), "0 for one on each core; -1 keeps the sensor file's");
    add(Key::MountingOverride, "mounting.override", Use::Tunable, no(), "The six mounting values replace all others");
    for (index, key) in Mounting::KEYS.into_iter().enumerate() {
        let description = "From the middle of the rear axle; counts while mounting.override is true";
        add(Key::Mounting(index), &format!("mounting.{key}"), Use::Tunable, Value::Real(0.0), description);
    }
    add(Key::WeatherOverride, "weather.override", Use::Input, no(), "The two weather values replace all others");
    let description = "Counts while weather.override is true";
    add(Key::Rain, "weather.rain_mm_h", Use::Input, Value::Real(0.0), description);
    let description = "0 for clear air; counts while weather.override is true";
    add(Key::Visibility, "weather.visibility_m", Use::Input, Value::Real(0.0), description);
    table
}
