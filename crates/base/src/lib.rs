//! What all layers share. Nothing here knows a sensor or a scene.

pub mod claim;
pub mod csv_table;
pub mod material;
pub mod placeholders;
pub mod sorting;
pub mod warnings;
#[allow(unsafe_code, reason = "it starts threads of the C library, and lends them a borrowed task")]
pub mod workers;

/// No beam starts farther from its sensor's origin.
pub const MAX_ORIGIN_M: f64 = 1.0;
