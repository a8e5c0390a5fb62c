//! The recent frames, linked so that each moving object can be followed back through them.

use std::{collections::VecDeque, sync::Arc};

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

#[derive(Debug)]
pub struct Frame {
    pub time_ns: i64,
    /// In order of id.
    pub entries: Vec<Entry>,
}

impl Frame {
    /// The first entry with this id.
    pub fn find(&self, id: u64) -> Option<usize> {
        let index = self.entries.partition_point(|entry| entry.mover.object.id < id);
        self.entries.get(index).is_some_and(|entry| entry.mover.object.id == id).then_some(index)
    }
}

#[derive(Debug, Clone, Default)]
pub struct History {
    frames: VecDeque<Arc<Frame>>,
}

fn seconds(duration_ns: i64) -> f64 {
    duration_ns as f64 / 1e9
}

impl History {
    /// Adds a frame, which replaces any that is not older.
    pub fn push(&mut self, time_ns: i64, mut movers: Vec<Mover>) {
        self.frames.truncate(self.frames.partition_point(|frame| frame.time_ns < time_ns));
        movers.sort_by_key(|mover| mover.object.id);
        let previous = self.frames.back();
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
        self.frames.push_back(Arc::new(Frame { time_ns, entries }));
    }

    pub fn clear(&mut self) {
        self.frames.clear();
    }

    /// Drops the frames that no time from `time_ns` on depends on. The last two stay, for a frame that is sent again.
    pub fn forget_before(&mut self, time_ns: i64) {
        let needed = self.frames.partition_point(|frame| frame.time_ns <= time_ns).saturating_sub(1);
        self.frames.drain(..needed.min(self.frames.len().saturating_sub(2)));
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
