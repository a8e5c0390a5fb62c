//! What a sensor remembers.

use std::sync::Arc;

use super::{clock::Clock, host::HostChoice, tracker::Tracks};
use crate::config::{ScanConfig, Weather};
use crate::osi::{Mountings, Received, StaticMemory};
use crate::tis::SlotMemory;
use crate::world::{History, Host, Moment};

/// All that a sensor remembers of its inputs. A clone is cheap, and is a rollback point.
#[derive(Debug, Clone)]
pub struct State {
    pub(super) clock: Clock,
    pub(super) history: History,
    pub(super) statics: Arc<StaticMemory>,
    pub(super) host: HostChoice,
    pub(super) mountings: Mountings,
    /// Of GroundTruthInit, and of the latest frame.
    pub(super) weather: [Weather; 2],
    pub(super) slots: SlotMemory,
    pub(super) tracks: Tracks,
    /// The latest input, if a scan is to pass it on.
    pub(super) input: Option<Arc<Received>>,
}

impl State {
    pub(super) fn new(scan: &ScanConfig) -> Self {
        Self {
            clock: Clock::new(scan),
            history: History::default(),
            statics: Arc::default(),
            host: HostChoice::default(),
            mountings: Mountings::default(),
            weather: Default::default(),
            slots: SlotMemory::default(),
            tracks: Tracks::default(),
            input: None,
        }
    }

    /// Forgets what does not outlast a break in time.
    pub(super) fn start_afresh(&mut self) {
        self.history = History::default();
        self.slots = SlotMemory::default();
        self.tracks = Tracks::default();
    }

    /// The frame that a scan which ends at `time_ns` is made from.
    pub(super) fn moment(&self, time_ns: i64) -> Option<Moment<'_>> {
        self.history.moment(time_ns - self.clock.tolerance_ns())
    }

    pub(super) fn host_from(&self, time_ns: i64) -> Option<(Moment<'_>, Host<'_>)> {
        let moment = self.moment(time_ns)?;
        Some((moment, self.host.find(moment, self.statics.content())?))
    }
}
