//! The `fmi` crate imports the FMU.
