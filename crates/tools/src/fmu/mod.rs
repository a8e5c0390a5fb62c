//! Packs FMUs, and drives them as a master does.

mod description;
mod library;
#[allow(unsafe_code, reason = "it calls the C functions of a library")]
pub mod master;
mod pack;

pub use library::Library;
use osiray_fmi::{Contents, Fmi, GUID, MODEL_IDENTIFIER, Status, logger, types, variables};
pub use pack::Package;
