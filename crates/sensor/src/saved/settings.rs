//! Tells whether a state was made with a rig's settings.
//!
//! A state holds them as a sensor file, which is read as any other. So a key that a later release adds takes its default.
//! Where a default or a preset has changed since, the same sensor file now gives other settings: [`migrate`] knows them.

use serde_json::{Value, json};

use super::{StateError, messages::SavedSensor};
use osiray_config::{ConfigError, SensorConfig, visit_paths};

/// Without those that never show in the output, and with paths cut down to their last name.
pub fn essentials(config: &SensorConfig) -> Value {
    let mut tree = config.to_tree();
    tree["description"] = json!("");
    tree["unconfirmed"] = json!([]);
    tree["threads"] = json!(1);
    visit_paths(&mut tree, |_, path| {
        *path = path.rsplit(['/', '\\']).find(|name| !name.is_empty()).unwrap_or_default().into();
    });
    tree
}

/// The first key at which two unequal trees differ, with both values.
fn difference(key: &str, saved: &Value, current: &Value) -> String {
    let (Some(saved_members), Some(members)) = (saved.as_object(), current.as_object()) else {
        return format!("{key} was {:.80} and is now {:.80}", saved.to_string(), current.to_string());
    };
    let name = members.keys().chain(saved_members.keys()).find(|&name| saved.get(name) != current.get(name));
    name.map_or(key.into(), |name| {
        difference(format!("{key}.{name}").trim_start_matches('.'), &saved[name], &current[name])
    })
}

/// The numbers that some preset had in format 1, each with the one that it has now.
const REFITTED: [(&str, &[[f64; 2]]); 3] = [
    (
        "/lidar/noise/range_m",
        &[[0.015, 0.004], [0.015, 0.005], [0.015, 0.006], [0.02, 0.007], [0.02, 0.008], [0.01, 0.015]],
    ),
    ("/lidar/noise/range_at_limit_m", &[[0.03, 0.02], [0.04, 0.014], [0.04, 0.06], [0.05, 0.1]]),
    ("/lidar/detection/range_m", &[[50.0, 38.0]]),
];

const ADDED_TO_PRESETS: [&str; 5] = [
    "/lidar/detection/least_reflectivity",
    "/lidar/noise/intensity",
    "/lidar/noise/channel_gain",
    "/lidar/noise/channel_range_m",
    "/lidar/intensity_curve",
];

/// Brings the settings of a state of format 1 to what the same sensor file gives now.
fn migrate(saved: &mut Value, current: &Value) {
    let changed = [
        ("/world/host_blocks", json!(false), json!("shadow")),
        ("/tis/max_targets", json!(8), Value::Null),
        ("/tis/max_targets", json!(4), Value::Null),
        ("/lidar/surfaces", json!("plain"), json!("varied")),
        ("/lidar/paths/depth", json!(0), json!(2)),
        ("/lidar/detection/haze_reflectivity", json!(0.01), json!(0.03)),
    ];
    let refitted =
        REFITTED.iter().flat_map(|&(key, pairs)| pairs.iter().map(move |[old, new]| (key, json!(old), json!(new))));
    for (key, old, new) in changed.into_iter().chain(refitted) {
        if let Some(value) = saved.pointer_mut(key).filter(|value| **value == old && current.pointer(key) == Some(&new))
        {
            *value = new;
        }
    }
    // No state of that format can have set these, and the presets now do.
    for key in ADDED_TO_PRESETS {
        if let Some((value, now)) = saved.pointer_mut(key).zip(current.pointer(key)) {
            *value = now.clone();
        }
    }
    // An Ouster's metadata now sets these.
    if saved["scan"]["calibration"].as_str().is_some_and(|name| name.to_lowercase().ends_with(".json")) {
        for key in ["rate_hz", "azimuth", "window"] {
            saved["scan"][key] = current["scan"][key].clone();
        }
    }
}

/// Gives the settings that the state was made with.
pub fn compare(
    saved: &[SavedSensor],
    format: u32,
    configs: &[SensorConfig],
    names: &[String],
) -> Result<Vec<SensorConfig>, StateError> {
    if saved.len() != configs.len() {
        let reason = format!("it holds {} sensors, and this rig has {}", saved.len(), configs.len());
        return Err(StateError::OtherSettings(reason));
    }
    let sensor = |((saved, config), name): ((&SavedSensor, &SensorConfig), &String)| {
        let tree = serde_json::from_str(&saved.settings).map_err(|error| ConfigError::Source(error.to_string()));
        let made_with = tree
            .and_then(|tree| SensorConfig::from_tree(&tree))
            .map_err(|error| StateError::OtherSettings(format!("this release cannot read them: {error}")))?;
        let (mut saved, current) = (essentials(&made_with), essentials(config));
        if format == 1 {
            migrate(&mut saved, &current);
        }
        if saved != current {
            let key = if names.len() > 1 { format!("sensors.{name}") } else { String::new() };
            return Err(StateError::OtherSettings(difference(&key, &saved, &current)));
        }
        Ok(made_with)
    };
    saved.iter().zip(configs).zip(names).map(sensor).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_settings_of_each_refitted_preset_in_format_1_become_those_that_it_has_now() {
        for (preset, range_m, at_limit_m, reach_m) in [
            ("generic-64", 0.01, 0.04, 120.0),
            ("velodyne-vlp16", 0.015, 0.03, 50.0),
            ("velodyne-vlp32c", 0.015, 0.03, 100.0),
            ("velodyne-hdl32e", 0.015, 0.03, 50.0),
            ("velodyne-hdl64e", 0.02, 0.04, 50.0),
            ("velodyne-vls128", 0.015, 0.03, 220.0),
            ("ouster-os1", 0.01, 0.05, 45.0),
            ("hesai-pandar64", 0.02, 0.04, 200.0),
        ] {
            let current = essentials(&SensorConfig::load(preset).unwrap());
            let mut old = current.clone();
            let lidar = old["lidar"].as_object_mut().unwrap();
            lidar.retain(|key, _| !["surfaces", "paths", "intensity_curve"].contains(&key.as_str()));
            lidar["noise"].as_object_mut().unwrap().retain(|key, _| key.ends_with("_deg"));
            lidar["detection"].as_object_mut().unwrap().remove("least_reflectivity");
            lidar["noise"]["range_m"] = json!(range_m);
            lidar["noise"]["range_at_limit_m"] = json!(at_limit_m);
            lidar["detection"]["range_m"] = json!(reach_m);
            lidar["detection"]["haze_reflectivity"] = json!(0.01);
            let mut saved = essentials(&SensorConfig::from_tree(&old).unwrap());
            assert_ne!(saved, current);
            migrate(&mut saved, &current);
            assert_eq!(saved, current, "{preset}");
        }
    }
}
