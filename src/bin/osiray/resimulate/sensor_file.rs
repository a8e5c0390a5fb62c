//! `--write-sensor`: a sensor file with what a recording shows of its lidar.

use std::path::Path;

use osiray::config::{DEFAULT_PRESET, LidarConfig, preset_names};
use osiray::{Sensor, SensorConfig};
use osiray_analysis::validate::{GivenBeams, Reach, Road, match_noise, match_reach};
use serde_json::{Map, Value, json};

use super::beams::Beams;
use super::rebuilt::Rebuilt;
use crate::failure::{Failure, Outcome, tell};

/// `config` with the beams, the reach and the range noise of `sample`. What it does not show stays, with a warning.
pub fn measure(config: &SensorConfig, beams: &Beams, sample: &[Rebuilt]) -> Outcome<SensorConfig> {
    let Some(layout) = &beams.layout else {
        let cause = "it needs the scans of a spinning lidar with the field ring, whose beams can be measured";
        return Err(Failure::Data(format!("--write-sensor: {cause}")));
    };
    let mut config = SensorConfig { scan: beams.measured.as_ref().unwrap_or(&config.scan).clone(), ..config.clone() };
    let mut real = Road::default();
    sample.iter().for_each(|rebuilt| real.add(&rebuilt.replica.real, Some(layout), &rebuilt.replica));

    let layout = GivenBeams::of(&config.scan)?.layout();
    let mut simulate = |lidar: &LidarConfig| -> Outcome<Road> {
        let mut road = Road::default();
        for rebuilt in sample {
            let settings = rebuilt.settings(&SensorConfig { lidar: lidar.clone(), ..config.clone() });
            let view = rebuilt.replica.view(settings.scan.offset_ns());
            let (_, cloud) = rebuilt.scan(&mut Sensor::new(settings)?, &view)?;
            road.add(&cloud, layout.as_ref(), &rebuilt.replica);
        }
        Ok(road)
    };
    let mut lidar = config.lidar.clone();
    let reach = match_reach(&mut lidar, &real, &mut simulate)?;
    match (reach, lidar.detection.map(|detection| detection.range_m)) {
        (Reach::Measured, Some(range_m)) => tell("note", &format!("measured lidar.detection.range_m = {range_m}")),
        (Reach::AtLeast, Some(range_m)) => {
            tell(
                "warning",
                &format!(
                    "the road ahead does not fade, so the true reach may be more than lidar.detection.range_m = {range_m}"
                ),
            );
        }
        _ => tell("warning", "the road ahead does not show the reach, so lidar.detection stays as it is"),
    }
    if match_noise(&mut lidar, &real, &mut simulate)? {
        let (near_m, far_m) = (lidar.noise.range_m, lidar.noise.range_at_limit_m);
        tell("note", &format!("measured lidar.noise.range_m = {near_m} and range_at_limit_m = {far_m}"));
    } else {
        tell("warning", "too few points lie on the road ahead, so lidar.noise stays as it is");
    }
    config.lidar = lidar;
    config.check()?;
    Ok(config)
}

/// What must be merged over `base` to give `tree`.
fn changes(base: &Value, tree: &Value) -> Option<Value> {
    match (base, tree) {
        (Value::Object(base), Value::Object(tree)) => {
            let changed = |(key, own): (&String, &Value)| {
                Some((key.clone(), changes(base.get(key).unwrap_or(&Value::Null), own)?))
            };
            Some(Map::from_iter(tree.iter().filter_map(changed)))
                .filter(|members| !members.is_empty())
                .map(Value::Object)
        }
        _ => (base != tree).then(|| tree.clone()),
    }
}

/// The preset or the file that `source`, which is what `--sensor` takes, is or extends.
fn base_of(source: &str) -> String {
    match serde_json::from_str::<Value>(source) {
        Ok(inline @ Value::Object(_)) => inline["extends"].as_str().map_or(DEFAULT_PRESET.into(), base_of),
        _ if source.trim_start().starts_with('{') => DEFAULT_PRESET.into(),
        _ => source.into(),
    }
}

/// The text of the file at `path` that loads as `config`.
pub fn text(config: &SensorConfig, source: &str, path: &Path) -> Outcome<String> {
    let base = base_of(source);
    let (given, tree) = (SensorConfig::load(&base)?, config.to_tree());
    let extends = if preset_names().any(|preset| preset == base) {
        base
    } else {
        // A file names another from its own folder.
        let absolute = |path: &Path| std::path::absolute(path).unwrap_or(path.into());
        let (base, path) = (absolute(base.as_ref()), absolute(path));
        let below = path.parent().and_then(|folder| base.strip_prefix(folder).ok());
        below.map_or(base.clone(), |below| Path::new(".").join(below)).to_string_lossy().into()
    };
    let mut file = json!({ "extends": extends });
    if let Some(Value::Object(members)) = changes(&given.to_tree(), &tree) {
        members.into_iter().for_each(|(key, value)| file[key] = value);
    }
    // A maker's file may have stated these, and they go with it.
    if given.scan.calibration != config.scan.calibration {
        ["rate_hz", "azimuth", "window"].into_iter().for_each(|key| file["scan"][key] = tree["scan"][key].clone());
    }
    Ok(format!("{file:#}\n"))
}
