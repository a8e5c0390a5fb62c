//! The order of a scan's readings.

use std::sync::Arc;

use super::reading::{Reading, Signal};
use osiray_config::TargetType;

/// No batch has more readings than this many bits can count.
const PLACE_BITS: u32 = 12;
pub const MOST_IN_BATCH: usize = 1 << PLACE_BITS;

/// What stays the same about a reading from scan to scan: its object, and its beam unless it is the object's nearest.
type SlotKey = (u64, TargetType, u32);

/// The slot of each reading of the last scan, in order of identity.
#[derive(Debug, Clone, Default)]
pub struct SlotMemory(pub Arc<Vec<(SlotKey, usize)>>);

#[derive(Default)]
pub struct Slots {
    pub readings: Vec<Reading>,
    keys: Vec<u64>,
    by_range: Vec<Reading>,
    /// With the place by range, and then with the slot.
    identities: Vec<(SlotKey, usize)>,
    /// The slot of each reading by range, if it has kept one.
    kept: Vec<Option<usize>>,
}

impl Slots {
    /// Equal ranges go by beam.
    pub fn sort_by_range(&mut self, batches: &[Vec<Reading>]) {
        self.keys.clear();
        for (batch, number) in batches.iter().zip(0_u64..) {
            let places = batch.iter().zip(number << PLACE_BITS..);
            self.keys.extend(places.map(|(reading, place)| u64::from(reading[Signal::Range].to_bits()) << 32 | place));
        }
        self.keys.sort_unstable();
        let reading = |key: &u64| &batches[(*key as u32 >> PLACE_BITS) as usize][*key as usize % MOST_IN_BATCH];
        for equals in self.keys.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|equals| equals.len() > 1) {
            equals.sort_unstable_by_key(|key| (reading(key).beam_id, reading(key).echo));
        }
        self.readings.clear();
        self.readings.extend(self.keys.iter().map(reading));
    }

    /// Moves sorted readings to the slots that they had. New ones take the lowest free slots, the nearest first.
    pub fn keep_places(&mut self, memory: &mut SlotMemory) {
        let Self { readings, by_range, identities, kept, .. } = self;
        std::mem::swap(readings, by_range);
        identities.clear();
        identities.extend(
            by_range.iter().zip(0..).map(|(reading, rank)| ((reading.target_id, reading.target_type, 0), rank)),
        );
        identities.sort_unstable();
        for object in identities.chunk_by_mut(|a, b| a.0 == b.0) {
            object[1..].iter_mut().for_each(|(identity, rank)| identity.2 = by_range[*rank].beam_id);
        }
        identities.sort_unstable();

        readings.clear();
        kept.clear();
        kept.resize(by_range.len(), None);
        let mut earlier = memory.0.iter().peekable();
        for &(identity, rank) in identities.iter() {
            while earlier.next_if(|(known, _)| *known < identity).is_some() {}
            if let Some(&(_, slot)) = earlier.next_if(|(known, _)| *known == identity) {
                readings.resize(readings.len().max(slot + 1), Reading::default());
                (readings[slot], kept[rank]) = (by_range[rank], Some(slot));
            }
        }
        let mut free = 0;
        for (reading, slot) in by_range.iter().zip(kept.iter_mut()).filter(|(_, slot)| slot.is_none()) {
            free += readings[free..].iter().take_while(|held| !held.is_empty()).count();
            readings.resize(readings.len().max(free + 1), Reading::default());
            (readings[free], *slot) = (*reading, Some(free));
        }
        let held = Arc::make_mut(&mut memory.0);
        held.clear();
        held.extend(identities.iter().filter_map(|&(identity, rank)| Some((identity, kept[rank]?))));
    }
}
