//! The memory of static content as a stored value. Users keep these, so a tag never changes its meaning.

use std::sync::Arc;

use prost::Message;

use super::{Items, List, ListKind, StaticMemory};
use crate::notes::Notes;
use crate::osi::FrameError;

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
    #[prost(bytes = "vec", repeated, tag = "3")]
    earlier: Vec<Vec<u8>>,
    #[prost(bytes = "vec", repeated, tag = "4")]
    sent: Vec<Vec<u8>>,
    #[prost(bool, tag = "5")]
    repeats: bool,
}

impl StaticMemory {
    pub fn saved(&self) -> SavedStatics {
        let encoded = |items: &Items| items.iter().map(|item| item.encoded.to_vec()).collect();
        let list = |(list, kind): (&Arc<List>, ListKind)| SavedList {
            kind: kind as u32,
            initial: encoded(&list.initial),
            earlier: encoded(&list.earlier),
            sent: encoded(&list.sent),
            repeats: list.repeats,
        };
        let lists = self.lists.iter().zip(ListKind::ALL).map(list).collect();
        SavedStatics { lists, model_reference: self.content.model_reference.clone() }
    }

    /// A memory that holds the same content as the one that was saved, and takes further frames as that would.
    pub fn from_saved(saved: &SavedStatics, notes: &mut Notes) -> Result<Self, FrameError> {
        let mut memory = Self::default();
        memory.content.model_reference.clone_from(&saved.model_reference);
        for (list, kind) in memory.lists.iter_mut().zip(ListKind::ALL) {
            let Some(saved) = saved.lists.iter().find(|saved| saved.kind == kind as u32) else { continue };
            let mut decoded =
                |encoded: &[Vec<u8>]| list.decode(kind, &Vec::from_iter(encoded.iter().map(Vec::as_slice)), notes);
            let (initial, earlier, sent) = (decoded(&saved.initial)?, decoded(&saved.earlier)?, decoded(&saved.sent)?);
            *list = Arc::new(List { initial, earlier, sent, repeats: saved.repeats });
            list.publish(kind, &mut memory.content)?;
        }
        Ok(memory)
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;
    use crate::osi::osi3;
    use crate::osi::statics::Encoded;

    #[test]
    fn a_restored_memory_goes_on_as_the_original_does() {
        let (mut random, notes) = (SmallRng::seed_from_u64(1), &mut Notes::default());
        let block = |id: u64| {
            let base = Some(osi3::BaseStationary { position: Some([id as f64; 3].into()), ..Default::default() });
            osi3::StationaryObject { id: Some((id / 2).into()), base, ..Default::default() }.encode_to_vec()
        };
        let blocks: Vec<_> = (0..24).map(block).collect();
        for _ in 0..200 {
            let mut memories = [StaticMemory::default(), StaticMemory::default()];
            for step in 0..8 {
                let mut frame = Encoded { model_reference: "a".repeat(step % 3), ..Default::default() };
                // A light has the same first two fields as a stationary object.
                for list in [0, 2] {
                    frame.lists[list] = blocks.iter().filter(|_| random.random_bool(0.1)).map(Vec::as_slice).collect();
                }
                let [original, restored] = memories.map(|memory| match step {
                    0 => memory.with_initial(&frame, notes).unwrap(),
                    _ => memory.updated(&frame, true, notes).unwrap().unwrap_or(memory),
                });
                let stored = SavedStatics::decode(&*restored.saved().encode_to_vec()).unwrap();
                memories = [original, StaticMemory::from_saved(&stored, notes).unwrap()];
                assert_eq!(format!("{:?}", memories[0].content), format!("{:?}", memories[1].content));
            }
        }
    }
}
