//! The sensor, or a rig, as a co-simulation FMU of FMI 2.0 or 3.0 that follows OSMP 1.6.

mod contents;
#[allow(unsafe_code, reason = "OSMP passes messages by address")]
mod inlet;
pub mod instance;
#[allow(unsafe_code, reason = "it calls the master back")]
pub mod logger;
mod outlet;
mod record;
mod request;
mod running;
mod saved;
mod sectors;
mod slots;
pub mod state;
pub mod types;
mod values;
pub mod variables;

pub use contents::Contents;
pub use types::{Fmi, Status};

pub const MODEL_IDENTIFIER: &str = "osiray";

/// Ties a model description to the library of the same release.
pub const GUID: &str = concat!("osiray-", env!("CARGO_PKG_VERSION"), "-6c1f0b52-93d4-4e7a-b8a5-2f1d7c40e9b3");
