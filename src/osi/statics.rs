//! The static content that a producer has sent so far. What is sent again unchanged is compared, not decoded.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use prost::{DecodeError, Message};

use super::{objects, osi3};
use crate::notes::Notes;
use crate::world::{Object, StaticContent};

/// The static lists of a GroundTruth, by their tags.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ListKind {
    StationaryObjects = 4,
}

impl ListKind {
    pub const ALL: [Self; 1] = [Self::StationaryObjects];
}

/// The encoded members of each of [`ListKind::ALL`].
pub type EncodedLists<'a> = [Vec<&'a [u8]>; ListKind::ALL.len()];

#[derive(Debug)]
struct Item {
    id: Option<u64>,
    encoded: Box<[u8]>,
    objects: Vec<Arc<Object>>,
}

impl Item {
    fn decode(kind: ListKind, encoded: &[u8], notes: &mut Notes) -> Result<Self, DecodeError> {
        let (id, objects) = match kind {
            ListKind::StationaryObjects => {
                let message = osi3::StationaryObject::decode(encoded)?;
                (message.id, Vec::from_iter(objects::stationary_object(message, notes)))
            }
        };
        Ok(Self {
            id: id.map(|id| id.value()),
            encoded: encoded.into(),
            objects: objects.into_iter().map(Arc::new).collect(),
        })
    }

    /// Items with one key replace each other. Ids need not be unique, so a key may stand for several items.
    fn key(&self) -> Result<u64, &[u8]> {
        self.id.ok_or(&self.encoded)
    }
}

type Items = Vec<Arc<Item>>;

/// `newer`, and those of `older` that it does not replace.
fn overlay(older: &Items, newer: &Items) -> Items {
    let replaced: BTreeSet<_> = newer.iter().map(|item| item.key()).collect();
    older.iter().filter(|item| !replaced.contains(&item.key())).chain(newer).cloned().collect()
}

#[derive(Debug, Clone, Default)]
struct List {
    /// From GroundTruthInit. These stay.
    initial: Items,
    /// As in the latest frame.
    sent: Items,
    known: Items,
    /// The producer has repeated an id of this list from one frame to the next.
    repeats: bool,
}

impl List {
    fn was_sent(&self, encoded: &[&[u8]]) -> bool {
        self.sent.iter().map(|item| &*item.encoded).eq(encoded.iter().copied())
    }

    fn decode(&self, kind: ListKind, encoded: &[&[u8]], notes: &mut Notes) -> Result<Items, DecodeError> {
        let decoded: BTreeMap<&[u8], &Arc<Item>> = self.known.iter().map(|item| (&*item.encoded, item)).collect();
        let item = |encoded: &&[u8]| match decoded.get(encoded) {
            Some(&item) => Ok(item.clone()),
            None => Item::decode(kind, encoded, notes).map(Arc::new),
        };
        encoded.iter().map(item).collect()
    }
}

#[derive(Debug, Clone, Default)]
pub struct StaticMemory {
    lists: [List; ListKind::ALL.len()],
}

impl StaticMemory {
    /// The memory with the content of GroundTruthInit.
    pub fn with_initial(&self, encoded: &EncodedLists, notes: &mut Notes) -> Result<Self, DecodeError> {
        let mut memory = self.clone();
        for ((list, kind), encoded) in memory.lists.iter_mut().zip(ListKind::ALL).zip(encoded) {
            list.initial = list.decode(kind, encoded, notes)?;
        }
        Ok(memory)
    }

    /// The memory after a frame, or `None` if the frame changes nothing.
    ///
    /// A master that steps faster than its producer shows the same frame again, which says nothing about whether the
    /// producer repeats itself: hence `is_later_frame`.
    pub fn updated(
        &self,
        encoded: &EncodedLists,
        is_later_frame: bool,
        notes: &mut Notes,
    ) -> Result<Option<Self>, DecodeError> {
        let is_settled = |(list, encoded): (&List, &Vec<&[u8]>)| {
            list.was_sent(encoded) && (list.repeats || encoded.is_empty() || !is_later_frame)
        };
        let settled: Vec<bool> = self.lists.iter().zip(encoded).map(is_settled).collect();
        if settled.iter().all(|&is_settled| is_settled) {
            return Ok(None);
        }

        let mut memory = self.clone();
        for (index, list) in memory.lists.iter_mut().enumerate().filter(|(index, _)| !settled[*index]) {
            let sent = list.decode(ListKind::ALL[index], &encoded[index], notes)?;
            let previous: BTreeSet<_> = list.sent.iter().map(|item| item.key()).collect();
            list.repeats |= is_later_frame && sent.iter().any(|item| previous.contains(&item.key()));
            list.known = overlay(&list.known, &sent);
            list.sent = sent;
        }
        let sends_everything = memory.lists.iter().any(|list| list.repeats);
        for list in memory.lists.iter_mut().filter(|list| sends_everything || list.repeats) {
            list.known = list.sent.clone();
        }
        Ok(Some(memory))
    }

    /// All that is known, in an order that does not depend on how it arrived.
    pub fn content(&self) -> StaticContent {
        let mut content = StaticContent::default();
        for list in &self.lists {
            let mut items = overlay(&list.initial, &list.known);
            items.sort_by(|a, b| (a.id, &a.encoded).cmp(&(b.id, &b.encoded)));
            content.objects.extend(items.iter().flat_map(|item| &item.objects).cloned());
        }
        content
    }
}
