//! One static list: what is known of it, and how the producer has been sending it.

use std::{collections::BTreeMap, sync::Arc};

use super::item::{Item, Key, ListKind};
use super::store::{Known, Store};
use crate::osi::FrameError;
use osiray_base::warnings::Warnings;

/// Of one list, as far as it is known at one time.
pub const MAX_MEMBERS: usize = 500_000;
const MAX_POINTS: usize = 5_000_000;
/// A member that has been sent so many times in a row is sent regularly. Twice may be for safety's sake.
pub const REGULAR: u8 = 3;
/// A list grows once so many frames have added to it, and none between them has taken away.
const GROWING: u8 = 16;

/// The members of a list in one message.
#[derive(Debug, Clone, Default)]
pub struct Sending {
    /// In the order of the message.
    pub items: Vec<Arc<Item>>,
    /// For each key: in how many sendings in a row it has been, up to [`REGULAR`].
    pub streaks: BTreeMap<Key, u8>,
    is_regular: bool,
}

impl Sending {
    pub fn new(items: Vec<Arc<Item>>, streak: impl Fn(&Key) -> u8) -> Self {
        let streaks = BTreeMap::from_iter(items.iter().map(|item| (item.key.clone(), streak(&item.key).min(REGULAR))));
        Self { is_regular: streaks.values().all(|&streak| streak == REGULAR), items, streaks }
    }
}

/// How the list of one frame compares with what was known. All are counts of keys.
#[derive(Debug, Clone, Copy, Default)]
pub struct Comparison {
    /// What frames had brought before.
    pub known: usize,
    pub sent: usize,
    /// Sent with the bytes that they had.
    pub repeated: usize,
    /// Sent and not known, even from GroundTruthInit.
    pub new: usize,
    /// The frame before lacked this list.
    pub follows_gap: bool,
    /// Up to the frame before, most of the list came regularly.
    pub was_regular: bool,
}

#[derive(Debug, Clone, Default)]
pub struct List {
    pub store: Store,
    /// The latest that had members.
    pub last: Arc<Sending>,
    /// That was in the latest frame.
    pub is_current: bool,
    /// Counts up to [`GROWING`].
    pub additions: u8,
}

fn check_size(kind: ListKind, size: [usize; 2]) -> Result<(), FrameError> {
    let limits = [(MAX_MEMBERS, "members"), (MAX_POINTS, "points")];
    size.into_iter().zip(limits).find(|(count, (limit, _))| count > limit).map_or(Ok(()), |(_, (limit, unit))| {
        Err(FrameError::OverLimit(format!(
            "the list {} has over {limit} {unit}; send only what is near the host",
            kind.name()
        )))
    })
}

impl List {
    fn is_last(&self, encoded: &[&[u8]]) -> bool {
        self.last.items.iter().map(|item| &*item.encoded).eq(encoded.iter().copied())
    }

    /// Whether a frame with this list would leave it as it is.
    pub fn is_settled_with(&self, encoded: &[&[u8]], is_new_frame: bool) -> bool {
        match encoded {
            [] => !self.is_current || !is_new_frame,
            _ => self.is_current && (self.last.is_regular || !is_new_frame) && self.is_last(encoded),
        }
    }

    /// What was in the last sending is compared, not decoded.
    pub fn decode(
        &self,
        kind: ListKind,
        encoded: &[&[u8]],
        warnings: &mut Warnings,
    ) -> Result<Vec<Arc<Item>>, FrameError> {
        check_size(kind, [encoded.len(), 0])?;
        let last = self.last.items.iter().filter(|_| !encoded.is_empty());
        let (last, mut size) = (BTreeMap::from_iter(last.map(|item| (&*item.encoded, item))), [0; 2]);
        let item = |encoded: &&[u8]| {
            let item = match last.get(encoded) {
                Some(&item) => item.clone(),
                None => self.shared(Item::decode(kind, encoded, warnings)?),
            };
            size = [0, 1].map(|at| size[at] + item.size()[at]);
            check_size(kind, size).map(|()| item)
        };
        encoded.iter().map(item).collect()
    }

    /// The known item with the same bytes, whose geometry has been built, or else this one.
    fn shared(&self, item: Item) -> Arc<Item> {
        let known = self.store.get(&item.key).map_or(&[][..], |known| &known.items);
        let place = known.binary_search_by(|known| known.encoded.cmp(&item.encoded));
        place.map_or_else(|_| Arc::new(item), |place| known[place].clone())
    }

    /// Puts `items` in the place of those with their keys.
    pub fn add(&mut self, items: &[Arc<Item>], is_initial: bool) -> Comparison {
        let mut comparison = Comparison { known: self.store.from_frames, ..Comparison::default() };
        let mut sorted = items.to_vec();
        sorted.sort_by(|a, b| (&a.key, &a.encoded).cmp(&(&b.key, &b.encoded)));
        for items in sorted.chunk_by(|a, b| a.key == b.key) {
            let known = self.store.get(&items[0].key);
            let is_repeated = known.is_some_and(|known| {
                known.items.iter().map(|item| &item.encoded).eq(items.iter().map(|item| &item.encoded))
            });
            comparison.sent += 1;
            comparison.repeated += usize::from(is_repeated);
            comparison.new += usize::from(known.is_none());
            if !is_repeated || known.is_some_and(|known| known.is_initial && !is_initial) {
                self.store.insert(items[0].key.clone(), Known { items: items.to_vec(), is_initial });
            }
        }
        comparison
    }

    /// Adds the list of a frame, and makes it the last sending if it has members.
    pub fn take(
        &mut self,
        kind: ListKind,
        encoded: &[&[u8]],
        is_new_frame: bool,
        warnings: &mut Warnings,
    ) -> Result<Comparison, FrameError> {
        if !encoded.is_empty() && self.is_settled_with(encoded, is_new_frame) {
            let sent = self.last.streaks.len();
            return Ok(Comparison { known: self.store.from_frames, sent, repeated: sent, ..Comparison::default() });
        }
        let items = self.decode(kind, encoded, warnings)?;
        let has_regulars = || self.last.streaks.values().any(|&streak| streak == REGULAR);
        let was_regular = self.is_current && has_regulars() && 2 * self.last.streaks.len() > self.store.from_frames;
        let comparison = Comparison { follows_gap: !self.is_current, was_regular, ..self.add(&items, false) };
        self.is_current = !items.is_empty() || self.is_current && !is_new_frame;
        if !items.is_empty() {
            let streak = |key: &Key| self.last.streaks.get(key).map_or(1, |streak| streak + u8::from(is_new_frame));
            self.last = Arc::new(Sending::new(items, streak));
        }
        Ok(comparison)
    }

    /// Ends a change.
    pub fn complete(&mut self, kind: ListKind, has_gained: bool, has_lost: bool) -> Result<(), FrameError> {
        if !self.grows() {
            self.additions = if has_lost { 0 } else { self.additions + u8::from(has_gained) };
        }
        check_size(kind, self.store.size)
    }

    pub fn grows(&self) -> bool {
        self.additions >= GROWING
    }
}
