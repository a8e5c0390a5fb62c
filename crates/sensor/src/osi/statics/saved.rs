//! The memory of static content as a stored value. Users keep these, so a tag never changes its meaning.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use prost::Message;

use super::item::Item;
use super::list::{List, REGULAR, Sending};
use super::{ListKind, StaticMemory};
use crate::osi::FrameError;
use osiray_base::warnings::Warnings;

#[derive(Clone, PartialEq, Message)]
pub struct SavedStatics {
    #[prost(message, repeated, tag = "1")]
    lists: Vec<SavedList>,
    #[prost(string, tag = "2")]
    model_reference: String,
}

/// A [`List`], with each member as the producer encoded it.
#[derive(Clone, PartialEq, Message)]
struct SavedList {
    /// The list's tag in OSI's GroundTruth.
    #[prost(uint32, tag = "1")]
    kind: u32,
    #[prost(bytes = "vec", repeated, tag = "2")]
    initial: Vec<Vec<u8>>,
    /// From frames, but not in the last sending.
    #[prost(bytes = "vec", repeated, tag = "3")]
    earlier: Vec<Vec<u8>>,
    /// The last sending.
    #[prost(bytes = "vec", repeated, tag = "4")]
    sent: Vec<Vec<u8>>,
    /// All of that comes regularly. It stands for `streaks`, which format 1 lacks.
    #[prost(bool, tag = "5")]
    repeats: bool,
    /// For each key of the last sending, in order.
    #[prost(bytes = "vec", tag = "6")]
    streaks: Vec<u8>,
    /// The last sending was not in the latest frame.
    #[prost(bool, tag = "7")]
    has_paused: bool,
    #[prost(uint32, tag = "8")]
    additions: u32,
}

impl SavedList {
    fn new(list: &List, kind: ListKind) -> Self {
        let encoded = |item: &Arc<Item>| item.encoded.to_vec();
        let known = |is_initial: bool| {
            let known = list.store.iter().filter(|(key, _)| !list.last.streaks.contains_key(key));
            let known = known.filter(|(_, known)| known.is_initial == is_initial);
            known.flat_map(|(_, known)| &known.items).map(encoded).collect()
        };
        Self {
            kind: kind as u32,
            initial: known(true),
            earlier: known(false),
            sent: list.last.items.iter().map(encoded).collect(),
            repeats: false,
            streaks: list.last.streaks.values().copied().collect(),
            has_paused: !list.is_current,
            additions: list.additions.into(),
        }
    }

    fn load(&self, kind: ListKind, warnings: &mut Warnings) -> Result<List, FrameError> {
        let (mut list, mut items) = (List::default(), Vec::new());
        for (encoded, is_initial) in [(&self.initial, true), (&self.earlier, false), (&self.sent, false)] {
            items = list.decode(kind, &Vec::from_iter(encoded.iter().map(Vec::as_slice)), warnings)?;
            list.add(&items, is_initial);
        }
        let streaks = BTreeMap::from_iter(
            BTreeSet::from_iter(items.iter().map(|item| item.key.clone())).into_iter().zip(&self.streaks),
        );
        let otherwise = if self.repeats { REGULAR } else { 1 };
        list.is_current = !self.has_paused && !items.is_empty();
        list.last = Arc::new(Sending::new(items, |key| streaks.get(key).map_or(otherwise, |&&streak| streak)));
        list.additions = self.additions.try_into().unwrap_or(u8::MAX);
        list.complete(kind, false, false).map(|()| list)
    }
}

impl StaticMemory {
    pub fn saved(&self) -> SavedStatics {
        let lists = self.lists.iter().zip(ListKind::ALL).map(|(list, kind)| SavedList::new(list, kind)).collect();
        SavedStatics { lists, model_reference: self.model_reference.clone() }
    }

    /// A memory that holds the same content as the one that was saved, and takes further frames as that would.
    pub fn from_saved(saved: &SavedStatics, warnings: &mut Warnings) -> Result<Self, FrameError> {
        let mut memory = Self { model_reference: saved.model_reference.clone(), ..Self::default() };
        for (list, kind) in memory.lists.iter_mut().zip(ListKind::ALL) {
            if let Some(saved) = saved.lists.iter().find(|saved| saved.kind == kind as u32) {
                *list = saved.load(kind, warnings)?;
            }
        }
        memory.index_growing_lists();
        Ok(memory)
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;
    use crate::osi::osi3;
    use crate::osi::statics::{Encoded, Timing};

    #[test]
    fn a_restored_memory_goes_on_as_the_original_does() {
        let (mut random, warnings) = (SmallRng::seed_from_u64(1), &mut Warnings::default());
        let block = |id: u64| {
            let base = Some(osi3::BaseStationary { position: Some([id as f64; 3].into()), ..Default::default() });
            osi3::StationaryObject { id: Some((id / 2).into()), base, ..Default::default() }.encode_to_vec()
        };
        let blocks: Vec<_> = (0..24).map(block).collect();
        for _ in 0..200 {
            let mut memories = [StaticMemory::default(), StaticMemory::default()];
            let share = random.random_range(0.05..0.95);
            for step in 0..12 {
                let mut frame = Encoded { model_reference: "a".repeat(step % 3), ..Default::default() };
                // A light has the same first two fields as a stationary object.
                for list in [0, 2] {
                    frame.lists[list] =
                        blocks.iter().filter(|_| random.random_bool(share)).map(Vec::as_slice).collect();
                }
                let timing =
                    [Timing::Next, Timing::Again, Timing::Back][random.random_range(0..14_usize).saturating_sub(11)];
                let [original, restored] = memories.map(|memory| match step {
                    0 => memory.with_initial(&frame, warnings).unwrap(),
                    _ => memory
                        .updated(&frame, timing, Default::default(), warnings)
                        .unwrap()
                        .map_or(memory, |new| new.memory),
                });
                let stored = SavedStatics::decode(&*restored.saved().encode_to_vec()).unwrap();
                memories = [original, StaticMemory::from_saved(&stored, warnings).unwrap()];
                assert!(memories[0].saved() == memories[1].saved());
            }
        }
    }
}
