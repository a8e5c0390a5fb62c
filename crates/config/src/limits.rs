//! How much a sensor or a rig may ask for.

/// Of one sensor, times its returns per beam.
pub const MAX_BEAMS: usize = 1 << 23;
/// A TIS's beams times its targets per beam.
pub const MAX_READINGS: u64 = 1 << 20;
/// The most sensors of one rig.
pub const MAX_SENSORS: usize = 256;
/// Of all sensors of a rig together.
pub const MAX_RIG_BEAMS: usize = 1 << 25;
/// Of a sensor file or a rig file.
pub const MAX_SETTINGS_BYTES: u64 = 1 << 26;
