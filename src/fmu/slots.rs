//! A TIS's readings as plain outputs, for masters that cannot follow a pointer.
//!
//! The library answers for every slot. How many the model description lists is a choice when the FMU is packed.

use super::variables::{Key, Use, Value, Variable};
use crate::tis::{Reading, Signal};

pub const MAX_SLOTS: u32 = 10_000;
const FIRST_REFERENCE: u32 = 1000;
const REFERENCES_PER_SLOT: u32 = 32;

/// The integers of a slot, which come before its signals.
const INTEGERS: [(&str, &str); 4] = [
    ("beam_id", "From 1 in firing order; 0 in an empty slot"),
    ("target_id", "The low 32 bits of the ground truth's id; -1 for the ground"),
    ("target_id_high", "The high 32 bits of that id"),
    ("target_type", "A TargetType of documentation/tis.proto"),
];
const FIELDS: usize = INTEGERS.len() + Signal::COUNT;

/// One output of one slot. Both count from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SlotField {
    slot: u32,
    field: usize,
}

impl SlotField {
    /// The outputs of the first `slots` slots.
    pub fn all(slots: u32) -> impl Iterator<Item = Self> {
        (0..slots).flat_map(|slot| (0..FIELDS).map(move |field| Self { slot, field }))
    }

    pub fn of_reference(reference: u32) -> Option<Self> {
        let place = reference.checked_sub(FIRST_REFERENCE)?;
        let (slot, field) = (place / REFERENCES_PER_SLOT, (place % REFERENCES_PER_SLOT) as usize);
        (slot < MAX_SLOTS && field < FIELDS).then_some(Self { slot, field })
    }

    pub fn reference(self) -> u32 {
        FIRST_REFERENCE + self.slot * REFERENCES_PER_SLOT + self.field as u32
    }

    fn signal(self) -> Option<Signal> {
        self.field.checked_sub(INTEGERS.len()).map(|index| Signal::ALL[index])
    }

    pub fn value(self, readings: &[Reading]) -> Value {
        let reading = readings.get(self.slot as usize).copied().unwrap_or_default();
        let Reading { beam_id, target_id, target_type, .. } = reading;
        let integers = [beam_id as i32, target_id as i32, (target_id >> 32) as i32, target_type as i32];
        self.signal().map_or_else(|| Value::Integer(integers[self.field]), |signal| Value::Real(reading[signal].into()))
    }

    pub fn variable(self) -> Variable {
        let (name, description) =
            self.signal().map_or_else(|| INTEGERS[self.field], |signal| (signal.name(), signal.description()));
        Variable::new(
            Key::Slot(self),
            format!("slot[{}].{name}", self.slot + 1),
            Use::Output,
            self.value(&[]),
            description,
        )
    }
}
