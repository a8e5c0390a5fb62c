//! A TIS's readings as plain outputs, for masters that cannot follow a pointer.

use super::variables::Type;
use osiray_models::tis::{Reading, Signal};

/// The integers of a slot, which come before its signals.
const INTEGERS: [(&str, &str); 4] = [
    ("beam_id", "From 1 in firing order; 0 in an empty slot"),
    ("target_id", "The low 32 bits of the ground truth's id; -1 for the ground"),
    ("target_id_high", "The high 32 bits of that id"),
    ("target_type", "A TargetType of documentation/tis.proto"),
];

/// How many outputs a slot has.
pub const FIELDS: usize = INTEGERS.len() + Signal::COUNT;

/// The name, the type and the description of one output of a slot.
pub fn field(index: usize) -> (&'static str, Type, &'static str) {
    match index.checked_sub(INTEGERS.len()).map(|index| Signal::ALL[index]) {
        None => (INTEGERS[index].0, Type::Integer, INTEGERS[index].1),
        Some(signal) => (signal.name(), Type::Real, signal.description()),
    }
}

/// The outputs of a slot, in order.
pub fn values(reading: &Reading) -> impl Iterator<Item = f64> {
    let &Reading { beam_id, target_id, target_type, .. } = reading;
    let integers = [beam_id as i32, target_id as i32, (target_id >> 32) as i32, target_type as i32];
    integers.map(f64::from).into_iter().chain(Signal::ALL.map(|signal| reading[signal].into()))
}
