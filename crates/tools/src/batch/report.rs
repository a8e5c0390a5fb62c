//! How a batch stands: as a table, and as JSON.

use std::{fmt, fs};

use super::{Entry, Plan, Status, job::STATE};
use osiray_io::{FileError, InFile};

/// The table shows this many jobs of each status.
const MAX_ROWS: usize = 25;
/// Failures come last, where they stay in view.
const STATUSES: [(Status, &str); 4] =
    [(Status::UpToDate, "up to date"), (Status::Ran, "ran"), (Status::Pending, "to run"), (Status::Failed, "failed")];

pub struct Report<'a>(pub &'a Plan);

impl Report<'_> {
    fn with(&self, status: Status) -> impl Iterator<Item = &Entry> {
        self.0.entries.iter().filter(move |entry| entry.ending.status == status)
    }

    pub fn count(&self, status: Status) -> usize {
        self.with(status).count()
    }

    /// Replaces the plan's report file in one step.
    pub fn save(&self) -> Result<(), FileError> {
        let Plan { entries, root, report_path } = self.0;
        #[derive(serde::Serialize)]
        struct Saved<'a> {
            jobs: &'a [Entry],
        }
        let steps = || {
            let folder = tempfile::tempdir_in(root.join(STATE))?;
            let staged = folder.path().join("report");
            fs::write(&staged, serde_json::to_vec_pretty(&Saved { jobs: entries })?)?;
            fs::rename(staged, report_path)
        };
        steps().in_file(report_path)
    }
}

const HEADINGS: [&str; 7] = ["Status", "TraceFile", "Sensor", "Sweep", "Worker", "Seconds", "Output, or cause"];

fn row(status: &str, Entry { trace, sensor, sweep_name, outputs, ending, .. }: &Entry) -> [String; 7] {
    let seconds = ending.seconds.map(|seconds| format!("{seconds:.1}")).unwrap_or_default();
    let result = ending.error.clone().unwrap_or_else(|| outputs.join(", "));
    let cells = [status, trace, sensor, sweep_name, ending.worker.as_deref().unwrap_or_default(), &seconds, &result];
    // Names and messages must not steer the terminal.
    cells.map(|cell| cell.replace(char::is_control, " "))
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (mut rows, mut totals) = (vec![HEADINGS.map(String::from)], Vec::new());
        for (status, word) in STATUSES {
            let count = self.count(status);
            rows.extend(self.with(status).take(MAX_ROWS).map(|entry| row(word, entry)));
            if count > MAX_ROWS {
                let mut more: [String; 7] = Default::default();
                (more[0], more[1]) = (word.into(), format!("and {} more", count - MAX_ROWS));
                rows.push(more);
            }
            totals.extend((count > 0).then(|| format!("{count} {word}")));
        }
        let is_used = |column: &usize| rows[1..].iter().any(|row| !row[*column].is_empty());
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let columns: Vec<_> = (0..HEADINGS.len()).filter(is_used).map(|column| (column, width(column))).collect();
        for row in &rows {
            let padded = |&(column, width): &(usize, usize)| {
                format!("{}{}", row[column], " ".repeat(width + 2 - row[column].chars().count()))
            };
            writeln!(out, "{}", columns.iter().map(padded).collect::<String>().trim_end())?;
        }
        let jobs = self.0.entries.len();
        write!(out, "\n{jobs} job{}: {}", if jobs == 1 { "" } else { "s" }, totals.join(", "))
    }
}
