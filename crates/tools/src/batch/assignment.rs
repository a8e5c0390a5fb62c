//! The table that pins sensors and rigs to named workers.

use std::collections::BTreeMap;

use super::{manifest::Row, setups::Setup};
use osiray_config::{ConfigError, nearest};

/// The worker of each assigned sensor or rig. An error points out every faulty row.
pub fn pins<'a>(rows: &'a [Row], setups: &[Setup]) -> Result<BTreeMap<&'a str, &'a str>, ConfigError> {
    let devices: BTreeMap<&str, &Setup> = setups.iter().map(|setup| (&setup.device.name[..], setup)).collect();
    let (mut rows_by_name, mut faults) = (BTreeMap::new(), Vec::new());
    for (index, row) in rows.iter().enumerate() {
        let mut fault = |reason: String| faults.push(format!("row {}: {reason}", index + 1));
        let names = row.sensors.all();
        if row.worker.trim().is_empty() {
            fault("\"worker\" is empty".into());
        }
        if names.is_empty() {
            fault("\"sensors\" is empty".into());
        }
        for name in names {
            if name.trim().is_empty() {
                fault("a name in \"sensors\" is empty".into());
            } else if !devices.contains_key(&name[..]) {
                fault(match devices.iter().find(|(_, setup)| setup.device.is_rig && setup.sensors.contains(name)) {
                    Some((rig, _)) => format!("\"{name}\" runs as part of a rig; assign \"{rig}\""),
                    None => {
                        let meant = nearest(name, devices.keys().copied()).unwrap_or_default();
                        format!("there is no sensor \"{name}\"; the nearest is \"{meant}\"")
                    }
                });
            } else if let Some(earlier) = rows_by_name.insert(&name[..], index) {
                fault(format!("\"{name}\" is already assigned in row {}", earlier + 1));
            }
        }
    }
    match faults.is_empty() {
        true => Ok(rows_by_name.into_iter().map(|(name, index)| (name, rows[index].worker.trim())).collect()),
        false => Err(ConfigError::setting("assignment", faults.join(". In "))),
    }
}
