//! The recent frames, linked so that each moving object can be followed back through them.

use std::{collections::VecDeque, ops::Range, sync::Arc};

use super::motion::{Sample, is_teleport, rates_between};
use super::{Kinematics, Mover};

#[derive(Debug)]
pub struct Entry {
    pub mover: Mover,
    state: Kinematics,
    /// By more than 1 m/s since the frame before.
    has_moved: bool,
    /// The same object in the frame before, unless it is new or has been teleported.
    earlier: Option<usize>,
}

/// One frame's moving objects as the producer encoded them, which is how they are saved.
#[derive(Debug)]
pub struct Source {
    pub time_ns: i64,
    pub encoded: Vec<u8>,
}

/// A frame's own source and those of the two frames before it, which together settle all that it holds.
type Lineage = [Option<Arc<Source>>; 3];

#[derive(Debug)]
pub struct Frame {
    pub time_ns: i64,
    /// In order of id.
    pub entries: Vec<Entry>,
    lineage: Lineage,
}

impl Frame {
    fn new(time_ns: i64, mut movers: Vec<Mover>, previous: Option<&Self>, lineage: Lineage) -> Self {
        movers.sort_by_key(|mover| mover.object.id);
        // Objects that share an id are paired off in the order that they were sent in.
        let mut unpaired = previous.iter().flat_map(|frame| frame.entries.iter().enumerate()).peekable();
        let elapsed_s = previous.map_or(0.0, |frame| seconds(time_ns - frame.time_ns));

        let entry = |mover: Mover| {
            let (id, pose) = (mover.object.id, mover.object.pose);
            while unpaired.next_if(|(_, entry)| entry.mover.object.id < id).is_some() {}
            let before = unpaired.next_if(|(_, entry)| entry.mover.object.id == id);
            let earlier = before.filter(|(_, entry)| {
                let [then_m_s, now_m_s] =
                    [&entry.mover, &mover].map(|mover| mover.velocity_m_s.map(|velocity| velocity.norm()));
                let speed_m_s = then_m_s.into_iter().chain(now_m_s).reduce(f64::max);
                // Some producers state a velocity of zero for objects that do move.
                !is_teleport(
                    &entry.state.pose,
                    &pose,
                    speed_m_s.filter(|&speed_m_s| speed_m_s > 0.0 || !entry.has_moved),
                    elapsed_s,
                )
            });
            let has_moved = before
                .is_some_and(|(_, entry)| (entry.state.position_m() - pose.translation.vector).norm() > elapsed_s);
            let seen =
                || earlier.map(|(_, entry)| rates_between(&entry.state.pose, &pose, elapsed_s)).unwrap_or_default();
            let state = Kinematics {
                pose,
                velocity_m_s: mover.velocity_m_s.unwrap_or_else(|| seen().0),
                angular_velocity_rad_s: mover.angular_velocity_rad_s.unwrap_or_else(|| seen().1),
            };
            Entry { mover, state, has_moved, earlier: earlier.map(|(index, _)| index) }
        };
        let entries = movers.into_iter().map(entry).collect();
        Self { time_ns, entries, lineage }
    }

    /// The first entry with this id.
    pub fn find(&self, id: u64) -> Option<usize> {
        let index = self.entries.partition_point(|entry| entry.mover.object.id < id);
        self.entries.get(index).is_some_and(|entry| entry.mover.object.id == id).then_some(index)
    }
}

/// A frame on its way into the histories of a rig. Those that agree on the frames before it share one copy.
pub struct Arrival {
    source: Arc<Source>,
    /// Until the first frame takes them.
    movers: Vec<Mover>,
    frames: Vec<Arc<Frame>>,
}

impl Arrival {
    pub fn new(time_ns: i64, movers: Vec<Mover>, encoded: Vec<u8>) -> Self {
        Self { source: Arc::new(Source { time_ns, encoded }), movers, frames: Vec::new() }
    }

    pub fn time_ns(&self) -> i64 {
        self.source.time_ns
    }

    fn frame_after(&mut self, previous: Option<&Frame>) -> Arc<Frame> {
        let [last, last_but_one, _] = previous.map(|frame| frame.lineage.clone()).unwrap_or_default();
        let lineage = [Some(self.source.clone()), last, last_but_one];
        let addresses = |lineage: &Lineage| lineage.each_ref().map(|source| source.as_ref().map(Arc::as_ptr));
        if let Some(frame) = self.frames.iter().find(|frame| addresses(&frame.lineage) == addresses(&lineage)) {
            return frame.clone();
        }
        let movers = match self.frames.first() {
            Some(frame) => frame.entries.iter().map(|entry| entry.mover.clone()).collect(),
            None => std::mem::take(&mut self.movers),
        };
        let frame = Arc::new(Frame::new(self.time_ns(), movers, previous, lineage));
        self.frames.push(frame.clone());
        frame
    }
}

#[derive(Debug, Clone, Default)]
pub struct History {
    frames: VecDeque<Arc<Frame>>,
    /// The entries of all frames.
    poses: usize,
}

fn seconds(duration_ns: i64) -> f64 {
    duration_ns as f64 / 1e9
}

impl History {
    /// Twice what the slowest scan needs at steps of 1 ms.
    pub const MAX_FRAMES: usize = 20_000;
    pub const MAX_POSES: usize = 2_000_000;

    /// Adds a frame, which replaces any that is not older.
    pub fn push(&mut self, arrival: &mut Arrival) {
        self.remove(self.frames.partition_point(|frame| frame.time_ns < arrival.time_ns())..self.frames.len());
        let frame = arrival.frame_after(self.frames.back().map(Arc::as_ref));
        self.poses += frame.entries.len();
        self.frames.push_back(frame);
    }

    fn remove(&mut self, frames: Range<usize>) {
        self.poses -= self.frames.drain(frames).map(|frame| frame.entries.len()).sum::<usize>();
    }

    pub fn forget_oldest(&mut self, count: usize) {
        self.remove(0..count);
    }

    /// Of its frames, oldest first.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.frames.iter().filter_map(|frame| frame.lineage[0].as_ref())
    }

    /// The sources of up to two forgotten frames. Pushing these and [`Self::sources`] gives the same frames again.
    pub fn lead_in(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.frames.front().into_iter().flat_map(|frame| frame.lineage[1..].iter().rev().flatten())
    }

    /// Drops the frames that no time from `time_ns` on depends on. The last two stay, for a frame that is sent again.
    pub fn forget_before(&mut self, time_ns: i64) {
        let needed = self.frames.partition_point(|frame| frame.time_ns <= time_ns).saturating_sub(1);
        self.forget_oldest(needed.min(self.frames.len().saturating_sub(2)));
    }

    pub fn is_over_limit(&self) -> bool {
        self.frames.len() > Self::MAX_FRAMES || self.poses > Self::MAX_POSES
    }

    /// Drops the oldest frames.
    pub fn trim_to_limit(&mut self) {
        while self.is_over_limit() {
            self.forget_oldest(1);
        }
    }

    /// The first frame from `time_ns` on.
    pub fn moment(&self, time_ns: i64) -> Option<Moment<'_>> {
        let index = self.frames.partition_point(|frame| frame.time_ns < time_ns);
        self.frames.get(index).map(|frame| Moment { frame, index, history: self })
    }
}

/// One frame and what led up to it.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub frame: &'a Frame,
    index: usize,
    history: &'a History,
}

impl Moment<'_> {
    /// The samples of one entry, newest first, that cover `duration_s` before `end_ns`.
    pub fn samples(self, entry: usize, end_ns: i64, duration_s: f64) -> impl Iterator<Item = Sample> {
        let (mut next, mut later) = (Some(entry), None::<Kinematics>);
        self.history.frames.range(..=self.index).rev().map_while(move |frame| {
            let (entry, time_s) = (&frame.entries[next?], seconds(frame.time_ns - end_ns));
            next = entry.earlier.filter(|_| time_s > -duration_s);
            let mut state = entry.state;
            // Rates that a first frame does not state only show in the next.
            if let Some(later) = later.filter(|_| entry.earlier.is_none()) {
                state.velocity_m_s = entry.mover.velocity_m_s.unwrap_or(later.velocity_m_s);
                state.angular_velocity_rad_s =
                    entry.mover.angular_velocity_rad_s.unwrap_or(later.angular_velocity_rad_s);
            }
            later = Some(state);
            Some(Sample::new(time_s, state))
        })
    }
}
