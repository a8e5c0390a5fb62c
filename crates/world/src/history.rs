//! The recent frames, linked so that each moving object can be followed back through them.

use std::{collections::VecDeque, ops::Range, sync::Arc};

use super::{Kinematics, Mover, Vec3};
use osiray_tracer::{Sample, is_teleport, rates_between};

/// Timestamps are taken to be off by up to this much.
pub const JITTER_NS: i64 = 10_000_000;
/// Of moving objects that share one id, only so many are told apart.
const MAX_NAMESAKES: usize = 16;
/// Rates above these contradict a stated zero.
const EVIDENT_M_S: f64 = 0.1;
const EVIDENT_RAD_S: f64 = 0.01;
/// Half of gravity. Neither a crest nor a spring lets a vehicle drop faster.
const FALLING_M_S2: f64 = 4.9;

#[derive(Debug)]
pub struct Entry {
    pub mover: Mover,
    state: Kinematics,
    /// Its mean velocity since the frame before, if it was in that.
    pub path_m_s: Option<Vec3>,
    pub is_falling: bool,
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

/// A stated rate of zero gives way to evident motion: some producers always state that.
fn rate(stated: Option<Vec3>, evident: f64, seen: impl FnOnce() -> Vec3) -> Vec3 {
    match stated {
        Some(rate) if rate != Vec3::zeros() => rate,
        Some(zero) => Some(seen()).filter(|seen| seen.norm() > evident).unwrap_or(zero),
        None => seen(),
    }
}

impl Entry {
    pub fn is_new(&self) -> bool {
        self.earlier.is_none()
    }

    /// `before` is the same object in the frame that was `elapsed_s` earlier, with its place there.
    fn new(mover: Mover, before: Option<(usize, &Self)>, elapsed_s: f64) -> Self {
        let pose = mover.object.pose;
        let earlier = before.filter(|(_, entry)| {
            let [then_m_s, now_m_s] = [&entry.mover, &mover].map(|mover| mover.velocity_m_s.map(|it| it.norm()));
            let speed_m_s = then_m_s.into_iter().chain(now_m_s).reduce(f64::max);
            let has_stood = entry.path_m_s.is_some_and(|path_m_s| path_m_s.norm() <= 1.0);
            !is_teleport(
                &entry.state.pose,
                &pose,
                speed_m_s.filter(|&speed_m_s| speed_m_s > 0.0 || has_stood),
                elapsed_s,
            )
        });
        let path_m_s = before.map(|(_, entry)| (pose.translation.vector - entry.state.position_m()) / elapsed_s);
        let paths_m_s = path_m_s.zip(before.and_then(|(_, entry)| entry.path_m_s));
        let is_falling = paths_m_s.is_some_and(|(now, then)| then.z - now.z > FALLING_M_S2 * elapsed_s);
        let seen = || earlier.map(|(_, entry)| rates_between(&entry.state.pose, &pose, elapsed_s)).unwrap_or_default();
        let state = Kinematics {
            pose,
            velocity_m_s: rate(mover.velocity_m_s, EVIDENT_M_S, || earlier.and(path_m_s).unwrap_or_default()),
            angular_velocity_rad_s: rate(mover.angular_velocity_rad_s, EVIDENT_RAD_S, || seen().1),
        };
        Self { mover, state, path_m_s, is_falling, earlier: earlier.map(|(index, _)| index) }
    }
}

impl Frame {
    fn new(time_ns: i64, mut movers: Vec<Mover>, previous: Option<&Self>, lineage: Lineage) -> Self {
        movers.sort_by_key(|mover| mover.object.id);
        let elapsed_s = previous.map_or(0.0, |frame| seconds(time_ns - frame.time_ns));
        let entry = |mover: Mover| {
            let before = previous.and_then(|frame| {
                frame.nearest(mover.object.id, mover.object.pose.translation.vector).map(|at| (at, &frame.entries[at]))
            });
            Entry::new(mover, before, elapsed_s)
        };
        Self { time_ns, entries: movers.into_iter().map(entry).collect(), lineage }
    }

    /// The first entry with this id.
    pub fn find(&self, id: u64) -> Option<usize> {
        self.namesakes(id).next()
    }

    /// The entries with this id.
    pub fn namesakes(&self, id: u64) -> impl Iterator<Item = usize> {
        let first = self.entries.partition_point(|entry| entry.mover.object.id < id);
        (first..self.entries.len()).take_while(move |&at| self.entries[at].mover.object.id == id).take(MAX_NAMESAKES)
    }

    /// Of the entries with this id, the one that is nearest to a place.
    fn nearest(&self, id: u64, place_m: Vec3) -> Option<usize> {
        self.namesakes(id).min_by_key(|&at| (self.entries[at].state.position_m() - place_m).norm_squared().to_bits())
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

    /// The time of the frame before the latest.
    pub fn previous_ns(&self) -> Option<i64> {
        self.frames.back()?.lineage[1].as_ref().map(|source| source.time_ns)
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

    /// The frame that says which objects there are at `time_ns`: the first from then on, unless that is later than
    /// jitter explains. What it is the first to have would then appear before it exists, so the one before it counts.
    pub fn moment(&self, time_ns: i64) -> Option<Moment<'_>> {
        let next = self.frames.partition_point(|frame| frame.time_ns < time_ns);
        let is_near = self.frames.get(next).is_some_and(|frame| frame.time_ns - time_ns <= JITTER_NS);
        let index = if is_near { next } else { next.saturating_sub(1) };
        self.frames.get(index).map(|frame| Moment { frame, index, next, history: self })
    }
}

/// One frame and those around it.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub frame: &'a Frame,
    index: usize,
    /// Of the first frame that is not before the moment, whether or not that has come.
    next: usize,
    history: &'a History,
}

impl Moment<'_> {
    /// The samples of one entry, newest first, that cover `duration_s` before `end_ns`.
    pub fn samples(self, entry: usize, end_ns: i64, duration_s: f64) -> impl Iterator<Item = Sample> {
        let following = self.history.frames.get(self.next).filter(|_| self.next > self.index).and_then(|frame| {
            let mut namesakes = frame.namesakes(self.frame.entries[entry].mover.object.id);
            namesakes.find(|&at| frame.entries[at].earlier == Some(entry))
        });
        let (newest, entry) = following.map_or((self.index, entry), |entry| (self.next, entry));
        let (mut next, mut later) = (Some(entry), None::<Kinematics>);
        self.history.frames.range(..=newest).rev().map_while(move |frame| {
            let (entry, time_s) = (&frame.entries[next?], seconds(frame.time_ns - end_ns));
            next = entry.earlier.filter(|_| time_s > -duration_s);
            let mut state = entry.state;
            // Rates that a first frame does not state only show in the next.
            if let Some(later) = later.filter(|_| entry.earlier.is_none()) {
                let Mover { velocity_m_s, angular_velocity_rad_s, .. } = entry.mover;
                let is_seen = |stated: Option<Vec3>| stated.is_none_or(|rate| rate == Vec3::zeros());
                state.velocity_m_s = if is_seen(velocity_m_s) { later.velocity_m_s } else { state.velocity_m_s };
                if is_seen(angular_velocity_rad_s) {
                    state.angular_velocity_rad_s = later.angular_velocity_rad_s;
                }
            }
            later = Some(state);
            Some(Sample::new(time_s, state))
        })
    }
}
