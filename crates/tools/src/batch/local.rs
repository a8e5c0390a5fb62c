//! Runs jobs on this machine.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{sync::mpsc, thread};

use super::{Ending, Plan};

/// Runs the pending jobs, `at_once` at a time and in order. `ended` gets each one's index in the plan.
pub fn run(plan: &Plan, at_once: usize, mut ended: impl FnMut(usize, Ending)) {
    let (pending, next) = (&plan.pending(), &AtomicUsize::new(0));
    let (sender, endings) = mpsc::channel();
    thread::scope(|scope| {
        for sender in vec![sender; at_once.min(pending.len())] {
            scope.spawn(move || {
                while let Some(&index) = pending.get(next.fetch_add(1, Ordering::Relaxed))
                    && sender.send((index, plan.entries[index].job.execute())).is_ok()
                {}
            });
        }
        endings.into_iter().for_each(|(index, ending)| ended(index, ending));
    });
}
