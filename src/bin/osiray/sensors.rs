//! `osiray sensors`.

use osiray::config::{RigConfig, json_schema, preset_names};
use osiray::{SensorConfig, sensor::Rig};

use crate::failure::{Outcome, print, tell};
use crate::options::Assignments;

#[derive(clap::Args)]
#[command(mut_arg("set", |set| set.requires("subject")))]
pub struct Sensors {
    /// A preset's name, a sensor file, or inline JSON
    #[arg(value_name = "S", group = "subject")]
    sensor: Option<String>,
    /// Print the settings of this rig, with the ids that its sensors get
    #[arg(long, value_name = "FILE", group = "subject")]
    rig: Option<String>,
    /// Print the JSON Schema of sensor files and rig files
    #[arg(long, conflicts_with_all = ["subject", "set"])]
    schema: bool,
    #[command(flatten)]
    assignments: Assignments,
}

impl Sensors {
    pub fn execute(self) -> Outcome {
        let (settings, config) = match (&self.sensor, &self.rig) {
            (Some(sensor), _) => {
                let config = SensorConfig::load_with(sensor, &self.assignments.set)?;
                (config.to_json(), RigConfig::single(sensor, config))
            }
            (_, Some(rig)) => {
                RigConfig::load_with(rig, &self.assignments.set).map(|config| (config.to_json(), config))?
            }
            _ if self.schema => return print(json_schema()),
            _ => return list_presets(),
        };
        let mut rig = Rig::new(config)?;
        print(settings)?;
        // Standard output stays a file that loads.
        rig.take_warnings().iter().for_each(|warning| tell("warning", warning));
        for (name, sensor) in rig.names().iter().zip(rig.sensors()) {
            let (name, pattern) =
                (if self.rig.is_some() { format!("{name}: ") } else { String::new() }, sensor.pattern());
            let firings_hz = pattern.firing_count() as f64 * sensor.config().scan.rate_hz;
            tell("note", &format!("{name}{} beams a scan, {firings_hz} firings a second", pattern.beams().len()));
        }
        Ok(())
    }
}

fn list_presets() -> Outcome {
    let width = preset_names().map(str::len).max().unwrap_or(0);
    preset_names().try_for_each(|name| print(format_args!("{name:width$}  {}", SensorConfig::load(name)?.description)))
}
