//! All that a rollback restores.

use std::sync::{Arc, OnceLock};

use super::Contents;
use super::inlet::Inlets;
use super::outlet::Outlet;
use super::values::Values;
use osiray_sensor::RigState;

/// Saved states hold these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, prost::Enumeration)]
pub enum Phase {
    Instantiated = 0,
    Initialising = 1,
    Stepping = 2,
    Terminated = 3,
    Failed = 4,
}

/// What the master sees of an instance. A clone shares every large buffer.
#[derive(Clone)]
pub struct State {
    pub phase: Phase,
    pub time_s: f64,
    pub steps: u64,
    /// The master's time when the input's time last changed.
    pub input_advanced_ns: Option<i64>,
    pub values: Values,
    pub inlets: Inlets,
    /// None until it has been worked out from the current parameters.
    pub request: Option<Arc<[u8]>>,
    /// One for each sensor.
    pub outlets: Vec<Outlet>,
}

impl State {
    pub fn new(contents: &Contents) -> Self {
        Self {
            phase: Phase::Instantiated,
            time_s: 0.0,
            steps: 0,
            input_advanced_ns: None,
            values: Values::new(contents),
            inlets: Inlets::default(),
            request: None,
            outlets: vec![Outlet::default(); contents.sensors.len()],
        }
    }
}

/// What the sensors remember.
pub enum Memory {
    /// With the identity of the rig that it is from, which alone can take it as it is.
    Live(RigState, Arc<()>),
    Serialised(Vec<u8>),
}

/// An `fmi2FMUstate` or an `fmi3FMUState`. It reads no memory of the master's, and can outlive its instance.
pub struct Snapshot {
    pub contents: Arc<Contents>,
    pub state: State,
    /// From the end of initialisation.
    pub memory: Option<Memory>,
    /// A master asks for the size and then for the bytes, which are made once.
    pub serialised: OnceLock<Vec<u8>>,
}
