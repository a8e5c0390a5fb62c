//! The sensor models: where beams point, and what the lidar and the TIS measure along them.

#![forbid(unsafe_code)]

mod air;
mod body_cache;
pub mod cloud;
pub mod lidar;
pub mod scan;
pub mod tis;
