//! What the program does beside simulating.

pub mod batch;
pub mod fmu;
pub mod plot;
pub mod scenario;
pub mod validate;
