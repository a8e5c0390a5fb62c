//! `osiray sensors`.

use osiray::{Sensor, SensorConfig, config::preset_names};

use crate::failure::{Outcome, print, tell};
use crate::options::Assignments;

#[derive(clap::Args)]
#[command(mut_arg("set", |set| set.requires("sensor")))]
pub struct Sensors {
    /// A preset's name, a sensor file, or inline JSON
    #[arg(value_name = "S")]
    sensor: Option<String>,
    #[command(flatten)]
    assignments: Assignments,
}

impl Sensors {
    pub fn execute(self) -> Outcome {
        let Some(sensor) = self.sensor else {
            let width = preset_names().map(str::len).max().unwrap_or(0);
            return preset_names()
                .try_for_each(|name| print(format_args!("{name:width$}  {}", SensorConfig::load(name)?.description)));
        };
        let sensor = Sensor::new(SensorConfig::load_with(&sensor, &self.assignments.set)?)?;
        let (config, pattern) = (sensor.config(), sensor.pattern());
        print(config.to_json())?;
        config.warnings.iter().for_each(|warning| tell("warning", warning));
        // Standard output stays a sensor file.
        let (beams, firings_hz) = (pattern.beams().len(), pattern.firing_count() as f64 * config.scan.rate_hz);
        tell("note", &format!("{beams} beams a scan, {firings_hz} firings a second"));
        Ok(())
    }
}
