//! How a comparison is printed, judged and drawn.

use std::{path::Path, path::PathBuf};

use osiray::config::ConfigError;
use osiray::files::{Draft, InFile};
use osiray_analysis::validate::{Comparison, Report, Settings, html};
use serde_json::{Value, json};

use crate::failure::{Failure, Outcome, print, tell};

#[derive(clap::Args)]
pub struct Scoring {
    /// The size of a cell of the scan grid and the occupancy grid, in metres
    #[arg(long = "cell", default_value_t = Settings::default().cell_m, value_name = "M")]
    cell_m: f64,
    /// The size of a cell of the range image, in degrees; at least the step between two columns of beams
    #[arg(long, default_value_t = Settings::default().cell_deg, value_name = "DEG")]
    cell_deg: f64,
    /// How far the grids reach from the sensor in x and y, in metres
    #[arg(long = "reach", default_value_t = Settings::default().reach_m, value_name = "M")]
    reach_m: f64,
    /// Multiplies the real intensities, to bring them to per cent
    #[arg(long, default_value_t = 1.0, value_name = "FACTOR")]
    pub intensity_scale: f32,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// Fail if a figure of --json is below this, such as scan_grid.pearson=0.9; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = threshold)]
    min: Vec<(String, f64)>,
    /// Fail if a figure of --json is above this, such as point_cloud.chamfer_m=0.1; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = threshold)]
    max: Vec<(String, f64)>,
}

fn pointer(key: &str) -> String {
    format!("/{}", key.replace('.', "/"))
}

fn threshold(text: &str) -> Result<(String, f64), String> {
    let (key, limit) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    let limit =
        limit.trim().parse().ok().filter(|limit: &f64| limit.is_finite()).ok_or("the value must be a number")?;
    // Classes come from the user's boxes. Each has the figures of all objects together.
    let key = key.trim();
    let general = match key.split_once(".classes.").map(|(start, rest)| (start, Vec::from_iter(rest.rsplit('.')))) {
        Some(("distributions", ends)) if ends.len() > 2 => format!("distributions.objects.{}.{}", ends[1], ends[0]),
        Some((start, ends)) if ends.len() > 1 && start.ends_with(".objects") => format!("{start}.{}", ends[0]),
        _ => key.into(),
    };
    match json!(Comparison::default().of_replicas(false).report()).pointer(&pointer(&general)) {
        Some(Value::Null | Value::Number(_)) => Ok((key.into(), limit)),
        _ => Err(format!("{key} is not a figure of --json")),
    }
}

impl Scoring {
    pub fn start(&self) -> Outcome<Comparison> {
        if !(self.intensity_scale > 0.0 && self.intensity_scale.is_finite()) {
            return Err(Failure::Usage("--intensity-scale: must be above 0".into()));
        }
        let settings = Settings { cell_m: self.cell_m, cell_deg: self.cell_deg, reach_m: self.reach_m };
        Comparison::new(settings).map_err(|error| match error {
            // Each option is named like its setting, but for the unit of metres.
            ConfigError::Setting { key, reason } => {
                Failure::Usage(format!("--{}: {reason}", key.trim_end_matches("_m").replace('_', "-")))
            }
            other => other.into(),
        })
    }

    /// Whether each threshold is met, and a sentence on it. A figure that is not defined meets none.
    fn verdicts(&self, report: &Report) -> Vec<(bool, String)> {
        let figures = json!(report);
        let judge = |(key, limit): &(String, f64), bound: &str, holds: fn(&f64, &f64) -> bool| {
            let found = figures.pointer(&pointer(key)).and_then(Value::as_f64);
            let found_text = found.map_or("not defined".into(), |found| found.to_string());
            (
                found.is_some_and(|found| holds(&found, limit)),
                format!("{key} is {found_text}, and must be {bound} {limit}"),
            )
        };
        let lows = self.min.iter().map(|threshold| judge(threshold, "at least", f64::ge));
        lows.chain(self.max.iter().map(|threshold| judge(threshold, "at most", f64::le))).collect()
    }

    /// The HTML report that is to be `path`. `names` are those of the two sides.
    pub fn page(&self, comparison: &Comparison, names: [&str; 2], path: &Path, inputs: &[PathBuf]) -> Outcome<Draft> {
        let line = |(is_met, text): &(bool, String)| format!("{}: {text}", if *is_met { "Met" } else { "FAILED" });
        let verdicts: Vec<String> = self.verdicts(&comparison.report()).iter().map(line).collect();
        Ok(Draft::of(html(comparison, names, &verdicts).in_file(path)?.as_bytes(), path, inputs)?)
    }

    /// Prints the figures. A threshold that is missed is an error.
    pub fn finish(&self, comparison: &Comparison) -> Outcome {
        let report = comparison.report();
        let verdicts = self.verdicts(&report);
        if report.scan_grid.observed_cells == 0 {
            tell("warning", "the grids are empty: no point lies within --reach of the sensor");
        }
        print(if self.json { format!("{:#}", json!(report)) } else { report.to_string() })?;
        let failed: Vec<String> = verdicts.into_iter().filter(|(is_met, _)| !is_met).map(|(_, text)| text).collect();
        if failed.is_empty() { Ok(()) } else { Err(Failure::Data(failed.join("; "))) }
    }
}
