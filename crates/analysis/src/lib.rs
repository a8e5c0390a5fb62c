//! Draws scans, and compares them with real ones.

#![forbid(unsafe_code)]

pub mod plot;
pub mod validate;
