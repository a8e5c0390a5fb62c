//! Warnings that are given once.

use std::collections::BTreeSet;

/// Collects warnings, keeping only the first of each kind.
#[derive(Debug, Clone, Default)]
pub struct Notes {
    given: BTreeSet<String>,
    pending: Vec<String>,
}

impl Notes {
    /// Bounds the memory where kinds come from the input, such as names of missing assets.
    const MAX_KINDS: usize = 1000;

    pub fn once(&mut self, kind: &str, message: impl FnOnce() -> String) {
        if !self.given.contains(kind) && self.given.len() < Self::MAX_KINDS {
            self.given.insert(kind.to_owned());
            self.pending.push(message());
        }
    }

    /// The warnings since the last call.
    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.pending)
    }
}
