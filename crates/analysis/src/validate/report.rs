//! The figures of a comparison, and the tables that show them.

use std::fmt;

use serde::Serialize;

use super::{Group, Level, Objects};

#[derive(Debug, Clone, Serialize)]
pub struct Report {
    pub scans: u64,
    /// Without poses the sensor is taken to stand still.
    pub has_poses: bool,
    pub reach_m: f64,
    pub point_cloud: CloudLevel,
    pub scan_grid: Level,
    pub occupancy_grid: Level,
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

/// Rows of cells. The first is the header, and the first cell of each names it.
pub(super) type Table = Vec<Vec<String>>;

fn figure(value: Option<f64>, decimals: usize, unit: &str) -> String {
    value.map_or("n/a".into(), |value| format!("{value:.decimals$}{unit}"))
}

fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Table {
    [header.map(String::from)].into_iter().chain(rows).map(Vec::from).collect()
}

pub(super) fn group_table<'a>(title: &str, groups: impl IntoIterator<Item = (String, &'a Group)>) -> Table {
    let header =
        [title, "Real points", "Simulated", "Count error", "Real intensity", "Simulated", "Median range error"];
    let row = |(name, group): (String, &Group)| {
        [
            name,
            group.real_points.to_string(),
            group.simulated_points.to_string(),
            figure(group.count_error_percent, 1, " %"),
            figure(group.real_intensity, 1, ""),
            figure(group.simulated_intensity, 1, ""),
            figure(group.median_range_error_m, 3, " m"),
        ]
    };
    table(header, groups.into_iter().map(row))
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
            (scans, true) => format!("{scans} scans with poses"),
            (scans, false) => format!("{scans} scans without poses, so of a sensor that stands still"),
        };
        format!(
            "{scans}: {real_points} real and {simulated_points} simulated points. The grids reach {} m.",
            self.reach_m
        )
    }

    pub(super) fn tables(&self) -> Vec<Table> {
        let level_row = |(name, level): (&str, &Level)| {
            [
                name.into(),
                format!("{} {}", level.cell_size, level.cell_unit),
                level.cells.to_string(),
                level.observed_cells.to_string(),
                format!("{:.1}", level.overall_error),
                format!("{:.5}", level.mean_error),
                figure(level.barons, 4, ""),
                figure(level.pearson, 4, ""),
            ]
        };
        let header = ["Level", "Cell", "Cells", "Observed", "Overall error", "Per cell", "Baron's", "Pearson's"];
        let (cloud, objects) = (&self.point_cloud, &self.point_cloud.objects);
        let mut figures = vec![
            ["Range-image error, median".into(), figure(cloud.median_range_error_m, 3, " m")],
            ["Range-image error, mean".into(), figure(cloud.mean_range_error_m, 3, " m")],
            ["Chamfer distance".into(), figure(cloud.chamfer_m, 3, " m")],
        ];
        if objects.all.well_seen_objects > 0 {
            let Group { well_seen_objects, mean_count_error_percent, mean_intensity_error_percent, .. } = objects.all;
            figures.extend([
                [format!("Objects with {} real points or more", Group::LEAST_POINTS), well_seen_objects.to_string()],
                ["Their mean count error".into(), figure(mean_count_error_percent, 1, " %")],
                ["Their mean intensity error".into(), figure(mean_intensity_error_percent, 1, " %")],
            ]);
        }
        let mut tables = vec![table(header, self.levels().map(level_row)), table(["Point cloud", "Value"], figures)];
        if !objects.each.is_empty() {
            let classes = objects.classes.iter().map(|(class, group)| (class.clone(), group));
            tables.push(group_table("Objects", classes.chain([("All".into(), &objects.all)])));
        }
        tables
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
