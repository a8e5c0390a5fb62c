//! A state as bytes, the same in both versions of FMI and on every platform.

use std::{ffi::CString, sync::Arc};

use prost::Message;

use super::outlet::{Outlet, Published};
use super::state::{Memory, Phase, Snapshot, State};
use super::variables::{Key, Use, Value, Variable};
use super::{Contents, Fmi};
use osiray_sensor::{Envelope, Rig, StateError};

const ENVELOPE: Envelope = Envelope { magic: b"osiray FMU state", version: 1 };

#[derive(Message)]
struct Saved {
    #[prost(enumeration = "Phase", tag = "1")]
    phase: i32,
    #[prost(double, tag = "2")]
    time_s: f64,
    #[prost(uint64, tag = "3")]
    steps: u64,
    /// Of the parameters and inputs.
    #[prost(message, repeated, tag = "4")]
    values: Vec<SavedValue>,
    #[prost(bytes, optional, tag = "5")]
    request: Option<Vec<u8>>,
    #[prost(message, repeated, tag = "6")]
    outlets: Vec<SavedOutlet>,
    #[prost(uint32, tag = "7")]
    slots: u32,
    #[prost(uint32, tag = "8")]
    sectors: u32,
    #[prost(bytes, optional, tag = "9")]
    rig: Option<Vec<u8>>,
    #[prost(sint64, optional, tag = "10")]
    input_advanced_ns: Option<i64>,
}

#[derive(Message)]
struct SavedValue {
    /// As in FMI 3.
    #[prost(uint32, tag = "1")]
    reference: u32,
    /// Optional, so that -0 keeps its sign.
    #[prost(double, optional, tag = "2")]
    number: Option<f64>,
    /// Of a String or a Binary.
    #[prost(bytes, tag = "3")]
    bytes: Vec<u8>,
}

#[derive(Message)]
struct SavedOutlet {
    #[prost(bool, tag = "1")]
    is_valid: bool,
    #[prost(bool, tag = "2")]
    is_fresh: bool,
    #[prost(bytes, optional, tag = "3")]
    data: Option<Vec<u8>>,
    #[prost(uint32, tag = "4")]
    count: u32,
    #[prost(bytes, tag = "5")]
    table: Vec<u8>,
    #[prost(double, repeated, tag = "6")]
    slots: Vec<f64>,
    #[prost(double, repeated, tag = "7")]
    sectors_m: Vec<f64>,
}

impl From<&Outlet> for SavedOutlet {
    fn from(&Outlet { ref held, is_valid, is_fresh }: &Outlet) -> Self {
        let Some(scan) = held else { return Self::default() };
        let (table, slots, sectors_m) = (scan.table.clone(), scan.slots.clone(), scan.sectors_m.clone());
        Self { is_valid, is_fresh, data: Some(scan.data().into()), count: scan.count, table, slots, sectors_m }
    }
}

impl From<SavedOutlet> for Outlet {
    fn from(SavedOutlet { is_valid, is_fresh, data, count, table, slots, sectors_m }: SavedOutlet) -> Self {
        let scan = |data| Published { loaded: Some(data), count, table, slots, sectors_m, ..Default::default() };
        Self { held: data.map(scan).map(Arc::new), is_valid, is_fresh }
    }
}

fn is_saved(variable: &Variable) -> bool {
    matches!(variable.key.row().usage, Use::Fixed | Use::Tunable | Use::Input) && variable.key != Key::Record
}

fn saved_value(variable: Variable, state: &State) -> SavedValue {
    let (number, bytes) = match variable.key {
        Key::Binary(port) => (None, state.inlets.0[port as usize].copy()),
        _ => (Some(state.values[variable].number()), state.values[variable].text().to_bytes()),
    };
    SavedValue { reference: variable.reference(), number, bytes: bytes.into() }
}

fn damaged(reason: impl std::fmt::Display) -> String {
    StateError::Damaged(reason.to_string()).to_string()
}

impl Snapshot {
    pub fn serialise(&self) -> &[u8] {
        self.serialised.get_or_init(|| ENVELOPE.seal(&self.saved()))
    }

    fn saved(&self) -> Saved {
        let Self { contents, state, memory, .. } = self;
        let values = Variable::all(contents, Fmi::V3).filter(is_saved).map(|variable| saved_value(variable, state));
        Saved {
            phase: state.phase.into(),
            time_s: state.time_s,
            steps: state.steps,
            input_advanced_ns: state.input_advanced_ns,
            values: values.collect(),
            request: state.request.as_deref().map(Vec::from),
            outlets: state.outlets.iter().map(Into::into).collect(),
            slots: contents.slots,
            sectors: contents.sectors,
            rig: memory.as_ref().map(|memory| match memory {
                Memory::Live(state, _) => Rig::save(state),
                Memory::Serialised(bytes) => bytes.clone(),
            }),
        }
    }

    /// For an FMU with these `contents`.
    pub fn deserialise(bytes: &[u8], contents: &Arc<Contents>) -> Result<Self, String> {
        let (saved, _): (Saved, _) = ENVELOPE.open(bytes).map_err(|error| error.to_string())?;
        require_shape(contents, [saved.outlets.len(), saved.slots as usize, saved.sectors as usize])?;
        let phase = Phase::try_from(saved.phase).map_err(damaged)?;
        let is_whole = match phase {
            Phase::Instantiated | Phase::Initialising => saved.rig.is_none(),
            Phase::Stepping => saved.rig.is_some(),
            Phase::Terminated | Phase::Failed => true,
        };
        if !is_whole {
            return Err(damaged("its sensors do not fit its phase"));
        }
        let mut state = State {
            phase,
            time_s: saved.time_s,
            steps: saved.steps,
            input_advanced_ns: saved.input_advanced_ns,
            request: saved.request.map(Into::into),
            outlets: saved.outlets.into_iter().map(Into::into).collect(),
            ..State::new(contents)
        };
        for SavedValue { reference, number, bytes } in saved.values {
            let variable = Variable::find(reference, contents, Fmi::V3).filter(is_saved);
            let variable = variable.ok_or_else(|| damaged(format_args!("no value has the reference {reference}")))?;
            match (variable.key, Value::of_number(variable.key.row().kind, number.unwrap_or(0.0))) {
                (Key::Binary(port), _) => state.inlets.0[port as usize].set_bytes(&bytes),
                (_, Value::String(_)) => {
                    state.values.set(variable, Value::String(CString::new(bytes).map_err(damaged)?))
                }
                (_, value) => state.values.set(variable, value),
            }
        }
        let memory = saved.rig.map(Memory::Serialised);
        Ok(Self { contents: contents.clone(), state, memory, serialised: Default::default() })
    }

    pub fn require_contents(&self, contents: &Contents) -> Result<(), String> {
        require_shape(contents, shape(&self.contents))
    }
}

fn shape(contents: &Contents) -> [usize; 3] {
    [contents.sensors.len(), contents.slots as usize, contents.sectors as usize]
}

fn require_shape(contents: &Contents, of_state: [usize; 3]) -> Result<(), String> {
    let words =
        |[sensors, slots, sectors]: [usize; 3]| format!("{sensors} sensors, {slots} slots and {sectors} sectors");
    match shape(contents) {
        own if own == of_state => Ok(()),
        own => Err(format!("the state is of an FMU with {}, and this one has {}", words(of_state), words(own))),
    }
}
