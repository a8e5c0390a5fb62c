//! The static content that a producer has sent so far. What is sent again unchanged is compared, not decoded.

mod item;
mod marking;
mod road;
mod saved;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use item::ListKind;
use item::{Item, Member};
pub use saved::SavedStatics;

use super::FrameError;
use crate::notes::Notes;
use crate::world::StaticContent;

/// Of one list, as far as it is known at one time.
const MAX_MEMBERS: usize = 500_000;
const MAX_POINTS: usize = 5_000_000;

/// The static content of one message.
#[derive(Default)]
pub struct Encoded<'a> {
    /// The members of each of [`ListKind::ALL`].
    pub lists: [Vec<&'a [u8]>; ListKind::ALL.len()],
    /// Empty if the message names none.
    pub model_reference: String,
}

impl<'a> Encoded<'a> {
    /// One member past the limit is enough to refuse the list.
    pub fn add(&mut self, list: usize, member: &'a [u8]) {
        if self.lists[list].len() <= MAX_MEMBERS {
            self.lists[list].push(member);
        }
    }
}

type Items = Vec<Arc<Item>>;

/// Those of `older` that `newer` does not replace.
fn remaining(older: &Items, newer: &Items) -> Items {
    let replaced: BTreeSet<_> = newer.iter().map(|item| item.key()).collect();
    older.iter().filter(|item| !replaced.contains(&item.key())).cloned().collect()
}

fn overlay(older: &Items, newer: &Items) -> Items {
    [&remaining(older, newer)[..], newer].concat()
}

/// The members and points of a list so far.
#[derive(Default)]
struct Tally([usize; 2]);

impl Tally {
    fn add(&mut self, kind: ListKind, size: [usize; 2]) -> Result<(), FrameError> {
        for (at, (limit, unit)) in [(MAX_MEMBERS, "members"), (MAX_POINTS, "points")].into_iter().enumerate() {
            self.0[at] += size[at];
            if self.0[at] > limit {
                let name = kind.name();
                return Err(FrameError(format!(
                    "the list {name} has over {limit} {unit}; send only what is near the host"
                )));
            }
        }
        Ok(())
    }
}

#[derive(Debug, Clone, Default)]
struct List {
    /// From GroundTruthInit. These stay, unless frames take them over.
    initial: Items,
    /// As in the latest frame.
    sent: Items,
    /// From earlier frames, and neither replaced nor dropped since.
    earlier: Items,
    /// The producer has repeated an id of this list from one frame to the next.
    repeats: bool,
}

impl List {
    /// What frames have brought.
    fn known(&self) -> Items {
        [&self.earlier[..], &self.sent].concat()
    }

    fn was_sent(&self, encoded: &[&[u8]]) -> bool {
        self.sent.iter().map(|item| &*item.encoded).eq(encoded.iter().copied())
    }

    fn decode(&self, kind: ListKind, encoded: &[&[u8]], notes: &mut Notes) -> Result<Items, FrameError> {
        Tally::default().add(kind, [encoded.len(), 0])?;
        let known = self.initial.iter().chain(&self.earlier).chain(&self.sent);
        let decoded: BTreeMap<&[u8], &Arc<Item>> = known.map(|item| (&*item.encoded, item)).collect();
        let mut tally = Tally::default();
        let item = |encoded: &&[u8]| {
            let item = match decoded.get(encoded) {
                Some(&item) => item.clone(),
                None => Arc::new(Item::decode(kind, encoded, notes)?),
            };
            tally.add(kind, item.size()).map(|()| item)
        };
        encoded.iter().map(item).collect()
    }

    /// Puts all that is known into `content`, in an order that does not depend on how it arrived.
    fn publish(&self, kind: ListKind, content: &mut StaticContent) -> Result<(), FrameError> {
        let (mut items, mut tally) = (overlay(&self.initial, &self.known()), Tally::default());
        items.iter().try_for_each(|item| tally.add(kind, item.size()))?;
        items.sort_by(|a, b| a.order().cmp(&b.order()));
        let members = || items.iter().flat_map(|item| &item.members);
        let objects = || members().filter_map(Member::object).collect();
        match kind {
            ListKind::StationaryObjects => content.objects = objects(),
            ListKind::Signs => content.signs = objects(),
            ListKind::Lights => content.lights = objects(),
            ListKind::Markings => content.markings = objects(),
            ListKind::Boundaries => content.boundaries = members().filter_map(Member::boundary).collect(),
            ListKind::Lanes => content.lanes = members().filter_map(Member::lane).collect(),
        }
        Ok(())
    }
}

#[derive(Debug, Clone, Default)]
pub struct StaticMemory {
    lists: [Arc<List>; ListKind::ALL.len()],
    content: StaticContent,
}

impl StaticMemory {
    /// The memory with the content of GroundTruthInit.
    pub fn with_initial(&self, encoded: &Encoded, notes: &mut Notes) -> Result<Self, FrameError> {
        let mut memory = self.with_model(encoded);
        for ((list, kind), encoded) in memory.lists.iter_mut().zip(ListKind::ALL).zip(&encoded.lists) {
            Arc::make_mut(list).initial = list.decode(kind, encoded, notes)?;
            list.publish(kind, &mut memory.content)?;
        }
        Ok(memory)
    }

    /// The memory after a frame, or `None` if the frame changes nothing.
    ///
    /// A master that steps faster than its producer shows the same frame again, which says nothing about whether the
    /// producer repeats itself: hence `is_later_frame`.
    pub fn updated(
        &self,
        encoded: &Encoded,
        is_later_frame: bool,
        notes: &mut Notes,
    ) -> Result<Option<Self>, FrameError> {
        let settled: [bool; ListKind::ALL.len()] = std::array::from_fn(|index| {
            let (list, encoded) = (&self.lists[index], &encoded.lists[index]);
            list.was_sent(encoded) && (list.repeats || encoded.is_empty() || !is_later_frame)
        });
        let keeps_model = ["", &self.content.model_reference].contains(&encoded.model_reference.as_str());
        if keeps_model && !settled.contains(&false) {
            return Ok(None);
        }

        let mut memory = self.with_model(encoded);
        for (index, list) in memory.lists.iter_mut().enumerate().filter(|(index, _)| !settled[*index]) {
            let list = Arc::make_mut(list);
            let sent = list.decode(ListKind::ALL[index], &encoded.lists[index], notes)?;
            let previous: BTreeSet<_> = list.sent.iter().map(|item| item.key()).collect();
            list.repeats |= is_later_frame && sent.iter().any(|item| previous.contains(&item.key()));
            list.initial = remaining(&list.initial, &sent);
            list.earlier = remaining(&list.known(), &sent);
            list.sent = sent;
        }
        // Lights have a state, so even a producer that sends all else once repeats them.
        let mut kinds = memory.lists.iter().zip(ListKind::ALL);
        let sends_everything = kinds.any(|(list, kind)| list.repeats && kind != ListKind::Lights);
        for ((list, kind), is_settled) in memory.lists.iter_mut().zip(ListKind::ALL).zip(settled) {
            let drops_some = (sends_everything || list.repeats) && !list.earlier.is_empty();
            if drops_some {
                Arc::make_mut(list).earlier.clear();
            }
            if drops_some || !is_settled {
                list.publish(kind, &mut memory.content)?;
            }
        }
        Ok(Some(memory))
    }

    fn with_model(&self, encoded: &Encoded) -> Self {
        let mut memory = self.clone();
        if !encoded.model_reference.is_empty() {
            memory.content.model_reference.clone_from(&encoded.model_reference);
        }
        memory
    }

    pub fn content(&self) -> &StaticContent {
        &self.content
    }
}
