//! Campaigns: traces x sensors x sweeps.
//!
//! A [`Manifest`] becomes a [`Plan`] of [`Job`]s, each one `osiray run`. They run on [`local`] threads or on [`dask`]
//! workers, and either way [`Job::execute`] publishes their outputs. A [`Report`] tells how each ended.

mod assignment;
pub mod dask;
mod entry;
mod job;
pub mod local;
mod manifest;
mod outputs;
mod pattern;
mod plan;
mod report;
mod setups;
mod traces;
mod unit;

use std::hash::{DefaultHasher, Hash, Hasher};

use rayon::iter::ParallelIterator;

pub use entry::Entry;
pub use job::{Ending, Job, Status};
pub use manifest::Manifest;
pub use plan::Plan;
pub use report::Report;

/// Equal within one build of the program, which is as long as finished work counts.
fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Unlike rayon's own, it gives the same fault every time.
fn all_or_first_fault<T: Send, E: Send>(outcomes: impl ParallelIterator<Item = Result<T, E>>) -> Result<Vec<T>, E> {
    outcomes.collect::<Vec<_>>().into_iter().collect()
}
