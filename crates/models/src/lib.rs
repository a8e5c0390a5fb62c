//! The sensor models: where beams point, and what the lidar and the TIS measure along them.

#![forbid(unsafe_code)]

mod air;
pub mod lidar;
pub mod scan;
pub mod tis;
