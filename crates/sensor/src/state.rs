//! What a sensor remembers.

use std::sync::Arc;

use super::{clock::Clock, host::HostChoice, mounting, tracker::Tracks};
use crate::osi::{Mountings, Received, StaticMemory};
use osiray_config::{Carrier, ScanConfig, SensorConfig, Weather};
use osiray_models::tis::SlotMemory;
use osiray_world::{GroundMemory, History, Host, JITTER_NS, Moment};

/// All that a sensor remembers of its inputs. A clone is cheap, and is a rollback point.
#[derive(Debug, Clone)]
pub struct State {
    pub(super) clock: Clock,
    pub(super) history: History,
    pub(super) statics: Arc<StaticMemory>,
    /// What was known before the frame of this time, while a scan that ended before it has not been taken.
    pub(super) earlier_statics: Option<(i64, Arc<StaticMemory>)>,
    /// Of the latest frame, if that has no timestamp.
    pub(super) untimed_checksum: Option<u32>,
    pub(super) ground: GroundMemory,
    pub(super) host: HostChoice,
    pub(super) mountings: Mountings,
    /// Of GroundTruthInit.
    pub(super) initial_weather: Weather,
    /// The latest that frames have stated.
    pub(super) latest_weather: Weather,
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
            earlier_statics: None,
            untimed_checksum: None,
            ground: GroundMemory::default(),
            host: HostChoice::default(),
            mountings: Mountings::default(),
            initial_weather: Weather::default(),
            latest_weather: Weather::default(),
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
        self.ground = GroundMemory::default();
        self.earlier_statics = None;
    }

    /// Takes the static content after the frame of `time_ns`.
    pub(super) fn take_statics(&mut self, statics: Arc<StaticMemory>, time_ns: i64) {
        let before = std::mem::replace(&mut self.statics, statics);
        if self.clock.now_ns().is_some() && !before.has_content_of(&self.statics) {
            self.earlier_statics = Some((time_ns, before));
        }
        self.earlier_statics.take_if(|(since_ns, _)| self.clock.next_end_ns() >= *since_ns - JITTER_NS);
    }

    /// The static content of the scan that ends at `time_ns`.
    pub(super) fn statics_at(&self, time_ns: i64) -> &Arc<StaticMemory> {
        let earlier = self.earlier_statics.as_ref().filter(|(since_ns, _)| time_ns < since_ns - JITTER_NS);
        earlier.map_or(&self.statics, |(_, statics)| statics)
    }

    /// The frame that a scan which ends at `time_ns` is made from.
    pub(super) fn moment(&self, time_ns: i64) -> Option<Moment<'_>> {
        self.history.moment(time_ns - self.clock.tolerance_ns())
    }

    pub(super) fn host_at(&self, time_ns: i64, config: &SensorConfig) -> Option<(Moment<'_>, Host<'_>)> {
        let moment = self.moment(time_ns)?;
        Some(match config.carrier {
            Carrier::Host => (moment, self.host.find(moment, self.statics_at(time_ns))?),
            Carrier::World => (moment, mounting::stand(&config.mounting)),
        })
    }
}
