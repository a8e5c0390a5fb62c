//! What the program does beside simulating.

pub mod batch;
pub mod fmu;
pub mod scenario;
