//! Warnings that are given once.

use std::collections::BTreeSet;

#[derive(Debug, Clone)]
struct Warning {
    /// `None` if it concerns one sensor of a rig and not the others.
    shared_kind: Option<String>,
    message: String,
}

/// Collects warnings, keeping only the first of each kind.
#[derive(Debug, Clone, Default)]
pub struct Warnings {
    given: BTreeSet<String>,
    relayed: BTreeSet<String>,
    pending: Vec<Warning>,
}

impl Warnings {
    /// Bounds the memory where kinds come from the input, such as names of missing assets.
    const MAX_KINDS: usize = 1000;

    fn is_new(&mut self, kind: &str) -> bool {
        !self.given.contains(kind) && self.given.len() < Self::MAX_KINDS && self.given.insert(kind.to_owned())
    }

    /// A rig gives such a warning once, however many of its sensors come upon it.
    pub fn once(&mut self, kind: &str, message: impl FnOnce() -> String) {
        if self.is_new(kind) {
            self.pending.push(Warning { shared_kind: Some(kind.to_owned()), message: message() });
        }
    }

    /// For what depends on a sensor's settings or place. A rig gives it for each sensor, under that sensor's name.
    pub fn once_for_sensor(&mut self, kind: &str, message: impl FnOnce() -> String) {
        if self.is_new(kind) {
            self.pending.push(Warning { shared_kind: None, message: message() });
        }
    }

    /// Passes on what another collector has let through. That has bounded their number already.
    pub fn relay(&mut self, kind: String, message: String) {
        if self.relayed.insert(kind.clone()) {
            self.pending.push(Warning { shared_kind: Some(kind), message });
        }
    }

    /// Takes over the pending warnings of a rig's sensor, putting `name` before those that are its own.
    pub fn absorb(&mut self, sensor: &mut Self, name: Option<&String>) {
        for Warning { shared_kind, message } in sensor.pending.drain(..) {
            match (shared_kind, name) {
                (Some(kind), _) => self.relay(kind, message),
                (None, Some(name)) => {
                    self.pending.push(Warning { shared_kind: None, message: format!("{name}: {message}") })
                }
                (None, None) => self.pending.push(Warning { shared_kind: None, message }),
            }
        }
    }

    /// The warnings since the last call.
    pub fn take(&mut self) -> Vec<String> {
        self.pending.drain(..).map(|note| note.message).collect()
    }
}
