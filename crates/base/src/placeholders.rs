//! What stands for something else in the name of an output.

/// The name of a sensor.
pub const SENSOR: &str = "{sensor}";
/// The number of a scan.
pub const FRAME: &str = "{frame}";
