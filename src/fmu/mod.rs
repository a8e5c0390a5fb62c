//! The sensor as an FMI 2.0 co-simulation FMU that follows OSMP 1.6.

mod abi;
#[cfg(feature = "cli")]
mod description;
mod instance;
mod logger;
#[cfg(feature = "cli")]
pub mod master;
#[cfg(feature = "cli")]
mod pack;
mod slots;
mod types;
mod values;
pub mod variables;

#[cfg(feature = "cli")]
pub use description::model_description;
#[cfg(feature = "cli")]
pub use pack::pack;
pub use types::Status;

pub const MODEL_IDENTIFIER: &str = "osiray";

/// Ties a model description to the library of the same release.
pub const GUID: &str = concat!("osiray-", env!("CARGO_PKG_VERSION"), "-6c1f0b52-93d4-4e7a-b8a5-2f1d7c40e9b3");

/// The packed sensor, in the FMU's resources.
const PACKED_SENSOR: &str = "sensor.json";
