//! Settings that a user has typed and that another setting, which they inherited, leaves without effect.

use serde_json::Value;

use super::{BeamShape, GroundMode, SensorConfig};

/// `typed` holds all settings but those of presets.
pub(super) fn ineffective_settings(typed: &Value, config: &SensorConfig) -> Vec<String> {
    let SensorConfig { scan, beam, lidar, .. } = config;
    let is_typed = |key: &str| key.split('.').try_fold(typed, |tree, name| tree.get(name)).is_some();
    let widths = &["beam.azimuth_width_deg", "beam.elevation_width_deg"][..];
    let rows = &["scan.elevation.count", "scan.elevation.fov_deg", "scan.elevation.center_deg"][..];
    let both_axes = &["scan.azimuth", "scan.elevation"][..];
    let rules = [
        (widths, "beam.shape", "is \"pencil\"", beam.shape == BeamShape::Pencil),
        (&widths[1..], "beam.shape", "is \"cone\"", beam.shape == BeamShape::Cone),
        (
            &["beam.shape"],
            widths[0],
            "is 0",
            beam.shape != BeamShape::Pencil && beam.widths_deg() == [0.0; 2] && config.tis.is_none(),
        ),
        (&["lidar.noise.range_at_limit_m"], "lidar.detection", "is not set", lidar.detection.is_none()),
        (&["lidar.paths.brightest_target"], "lidar.paths.depth", "is 0", lidar.paths.depth == 0),
        (&["output.min_returns"], "output.objects", "is false", !config.output.objects),
        (&["world.ground_height_m"], "world.ground", "is not \"flat\"", config.world.ground != GroundMode::Flat),
        (rows, "scan.channels", "is set", scan.channels.is_some()),
        (both_axes, "scan.rosette", "is set", scan.rosette.is_some()),
        (both_axes, "scan.directions", "is set", scan.directions.is_some()),
    ];
    let idle = rules.into_iter().filter(|&(_, cause, _, applies)| applies && !is_typed(cause));
    idle.filter_map(|(keys, cause, state, _)| {
        keys.iter().find(|key| is_typed(key)).map(|key| format!("{key} has no effect while {cause} {state}"))
    })
    .collect()
}
