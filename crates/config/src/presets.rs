//! The sensors that are built in.

/// The sensor that is used when none is named, and that a file without `extends` builds on.
pub const DEFAULT_PRESET: &str = "generic-64";
/// What a file builds on instead if it has `tis` settings.
pub(super) const TIS_PRESET: &str = "tis";

macro_rules! presets {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../presets/", $name, ".json")))),*]
    };
}

const PRESETS: &[(&str, &str)] = presets![
    "ideal",
    "generic-64",
    "velodyne-vlp16",
    "velodyne-vlp32c",
    "velodyne-hdl32e",
    "velodyne-hdl64e",
    "velodyne-vls128",
    "ouster-os0",
    "ouster-os1",
    "ouster-os2",
    "hesai-pandar64",
    "hesai-xt32",
    "hesai-at128",
    "livox-mid40",
    "ibeo-lux",
    "valeo-scala1",
    "tis",
    "tis-long-range-radar",
    "tis-corner-radar",
    "tis-laser-scanner"
];

/// The names of all presets.
pub fn preset_names() -> impl Iterator<Item = &'static str> {
    PRESETS.iter().map(|(name, _)| *name)
}

pub(super) fn preset_text(name: &str) -> Option<&'static str> {
    PRESETS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, text)| *text)
}
