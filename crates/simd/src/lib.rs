//! Arithmetic on 16 values at once, which gives the same bits with every instruction set.

pub mod lanes;
mod level;
pub mod maths;
pub mod noise;
pub mod random;

pub use level::Level;
