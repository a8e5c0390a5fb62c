//! The sensor, or a rig, as a co-simulation FMU of FMI 2.0 or 3.0 that follows OSMP 1.6.

mod abi;
#[cfg(feature = "cli")]
mod description;
mod inlet;
mod instance;
mod layout;
#[cfg(feature = "cli")]
mod library;
mod logger;
#[cfg(feature = "cli")]
pub mod master;
mod outlet;
#[cfg(feature = "cli")]
mod pack;
mod record;
mod request;
mod running;
mod saved;
mod sectors;
mod slots;
mod state;
mod types;
mod values;
pub mod variables;

pub use layout::Layout;
pub use types::{Fmi, Status};
#[cfg(feature = "cli")]
pub use {library::Library, pack::Package};

pub const MODEL_IDENTIFIER: &str = "osiray";

/// Ties a model description to the library of the same release.
pub const GUID: &str = concat!("osiray-", env!("CARGO_PKG_VERSION"), "-6c1f0b52-93d4-4e7a-b8a5-2f1d7c40e9b3");
