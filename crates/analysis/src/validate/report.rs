//! The figures of a comparison, and their text.

use std::fmt;

use serde::Serialize;

use super::{Distributions, Level, Objects};

#[derive(Debug, Clone, Serialize)]
pub struct Report {
    pub scans: u64,
    /// Without poses the sensor is taken to stand still.
    pub has_poses: bool,
    /// Each scan is of a scene of its own.
    #[serde(skip)]
    pub is_set: bool,
    pub reach_m: f64,
    pub point_cloud: CloudLevel,
    pub scan_grid: Level,
    pub occupancy_grid: Level,
    /// Only a re-simulation has these two. This is one half of the real beams against the other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub noise_floor: Option<Box<Report>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distributions: Option<Distributions>,
}

#[derive(Debug, Clone, Serialize)]
pub struct CloudLevel {
    /// Of the range images.
    #[serde(flatten)]
    pub image: Level,
    pub real_points: u64,
    pub simulated_points: u64,
    /// These two are over the cells in which both sides have a return.
    pub mean_range_error_m: Option<f64>,
    pub median_range_error_m: Option<f64>,
    /// The mean of the two below, each of which is a mean distance to the other side's nearest point.
    pub chamfer_m: Option<f64>,
    pub real_to_simulated_m: Option<f64>,
    pub simulated_to_real_m: Option<f64>,
    pub objects: Objects,
}

impl Report {
    pub fn levels(&self) -> [(&'static str, &Level); 3] {
        [
            ("Point cloud", &self.point_cloud.image),
            ("Scan grid", &self.scan_grid),
            ("Occupancy grid", &self.occupancy_grid),
        ]
    }

    pub(super) fn summary(&self) -> String {
        let CloudLevel { real_points, simulated_points, .. } = self.point_cloud;
        let scans = match (self.scans, self.has_poses) {
            (1, _) => "1 scan".into(),
            (scans, _) if self.is_set => format!("{scans} scans, each of its own scene"),
            (scans, true) => format!("{scans} scans with poses"),
            (scans, false) => format!("{scans} scans without poses, so of a sensor that stands still"),
        };
        let floor = match self.noise_floor {
            Some(_) => " In brackets is the noise floor: one half of the real beams against the other.",
            None => "",
        };
        format!(
            "{scans}: {real_points} real and {simulated_points} simulated points. The grids reach {} m.{floor}",
            self.reach_m
        )
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}", self.summary())?;
        for table in self.tables() {
            let width = |column: usize| table.iter().map(|row| row[column].chars().count().min(60)).max().unwrap_or(0);
            for row in &table {
                // Names from a file must not steer the terminal.
                write!(out, "\n{:1$}", row[0].replace(char::is_control, " "), width(0))?;
                (1..row.len()).try_for_each(|column| write!(out, "  {:>1$}", row[column], width(column)))?;
            }
            writeln!(out)?;
        }
        write!(out, "\n{}", Level::CELL_SET)
    }
}
