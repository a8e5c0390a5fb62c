//! One `osiray run`, from taking its turn to publishing its outputs. This is the same on every machine.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::{digest, unit::Unit, unit::file_stamp};
use osiray_io::{FileError, InFile};

/// In the root of the outputs, so that work in progress is on their file system and can be renamed into place.
pub(super) const STATE: &str = ".osiray-batch";
const RECORDS: &str = "records";
const WORK: &str = "work";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    /// Where the manifest lies. Other paths count from here.
    pub(super) folder: PathBuf,
    /// The folder of all outputs.
    pub(super) root: String,
    /// What `osiray run` takes, but for the outputs.
    pub(super) arguments: Vec<String>,
    /// Each option that names an output, with its path from the root.
    pub(super) outputs: Vec<(String, String)>,
    pub(super) units: Vec<Unit>,
    /// The files of its settings, each with the stamp that it had when the batch was planned.
    pub(super) sources: Vec<(PathBuf, Option<u64>)>,
    /// Of all that the output depends on.
    pub(super) digest: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    Pending,
    Ran,
    /// An earlier run had done it.
    UpToDate,
    Failed,
}

/// How a job has ended.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Ending {
    pub status: Status,
    pub seconds: Option<f64>,
    /// The Dask worker that had it.
    pub worker: Option<String>,
    pub error: Option<String>,
    pub warnings: Vec<String>,
}

impl Ending {
    pub(super) fn failed(error: impl ToString) -> Self {
        Self { status: Status::Failed, error: Some(error.to_string()), ..Self::default() }
    }

    /// From what the program has told on standard error.
    fn of(run: &Output) -> Self {
        let told = String::from_utf8_lossy(&run.stderr);
        let (warnings, rest): (Vec<&str>, _) = told.lines().partition(|line| line.starts_with("warning: "));
        let warnings = warnings.iter().map(|line| line.trim_start_matches("warning: ").into()).collect();
        let ending = match rest.iter().find_map(|line| line.strip_prefix("error: ")) {
            _ if run.status.success() => Self { status: Status::Ran, ..Self::default() },
            // What it wrote before the fault is not published.
            Some(error) => Self::failed(error.split("; wrote ").next().unwrap_or(error)),
            None => Self::failed(format!("the run ended with {} {}", run.status, rest.join(" ")).trim_end()),
        };
        Self { warnings, ..ending }
    }
}

/// What is kept of a finished job. Its file is also the job's lock; one that was cut off reads as no record.
#[derive(Serialize, Deserialize)]
struct Record {
    digest: u64,
    stamps: Vec<Option<u64>>,
    ending: Ending,
}

impl Job {
    fn root(&self) -> PathBuf {
        self.folder.join(&self.root)
    }

    /// Jobs that write the same output share their state, whichever manifest they come from.
    fn state(&self, kind: &str) -> PathBuf {
        self.root().join(STATE).join(kind).join(format!("{:016x}", digest(&self.outputs)))
    }

    fn stamps(&self) -> Vec<Option<u64>> {
        self.units.iter().map(|unit| unit.stamp(&self.root())).collect()
    }

    /// How it ended before, if nothing has changed since and its outputs are untouched.
    pub(super) fn earlier_ending(&self) -> Option<Ending> {
        self.ending_in(&File::open(self.state(RECORDS)).ok()?)
    }

    fn ending_in(&self, file: &File) -> Option<Ending> {
        let record: Record = serde_json::from_reader(io::BufReader::new(file)).ok()?;
        let holds = record.digest == self.digest && record.stamps == self.stamps() && !record.stamps.contains(&None);
        holds.then_some(Ending { status: Status::UpToDate, ..record.ending })
    }

    /// Runs it with this very program. If another process has it, waits for that one and does not repeat its work.
    pub fn execute(&self) -> Ending {
        self.try_execute().unwrap_or_else(Ending::failed)
    }

    fn try_execute(&self) -> Result<Ending, FileError> {
        let (record_path, work) = (self.state(RECORDS), self.state(WORK));
        let record = lock(&record_path).in_file(&record_path)?;
        if let Some(ending) = self.ending_in(&record) {
            return Ok(ending);
        }
        // What a killed attempt has left goes first. If some cannot go, it is in nobody's way.
        let _ = fs::remove_dir_all(&work);
        let attempt = fs::create_dir_all(&work).and_then(|()| tempfile::tempdir_in(&work)).in_file(&work)?;
        let ending = self.attempt(attempt.path(), &record);
        let _ = fs::remove_dir_all(&work);
        let ending = ending?;
        if ending.status == Status::Ran {
            let text = serde_json::json!(Record { digest: self.digest, stamps: self.stamps(), ending: ending.clone() });
            let rewritten = record.set_len(0).and_then(|()| (&record).rewind());
            rewritten.and_then(|()| (&record).write_all(text.to_string().as_bytes())).in_file(&record_path)?;
        }
        Ok(ending)
    }

    fn attempt(&self, place: &Path, record: &File) -> Result<Ending, FileError> {
        let (start, staged) = (Instant::now(), place.join("new"));
        let program = std::env::current_exe().in_file(Path::new("osiray"))?;
        let mut command = Command::new(&program);
        command.current_dir(&self.folder).arg("run").args(&self.arguments);
        // Relative, since the manifest's folder might have a placeholder's name.
        let relative = Path::new(".").join(staged.strip_prefix(&self.folder).unwrap_or(&staged));
        for (option, path) in &self.outputs {
            command.arg(option).arg(relative.join(path));
        }
        // Through its copy of the handle, a run that outlives this process holds the lock until it has ended.
        let run = record.try_clone().and_then(|lock| command.stdin(lock).output()).in_file(&program)?;
        let mut ending = Ending::of(&run);
        let has_changed = |(path, stamp): &&(PathBuf, Option<u64>)| {
            stamp.is_some() && file_stamp(&self.folder.join(path)).map(digest) != *stamp
        };
        if let Some((path, _)) = self.sources.iter().find(has_changed) {
            ending = Ending::failed(format_args!("{} has changed since the batch began; run it again", path.display()));
        }
        if ending.status == Status::Ran {
            // All are checked first, so that a job that fails replaces none.
            let is_first = record.metadata().is_ok_and(|record| record.len() == 0);
            self.units.iter().try_for_each(|unit| unit.check_replaceable(&self.root()))?;
            self.units.iter().filter(|_| is_first).try_for_each(|unit| unit.check_covered(&staged, &self.root()))?;
            for (index, unit) in self.units.iter().enumerate() {
                unit.publish(&staged, &self.root(), &place.join(format!("old-{index}")))?;
            }
        }
        Ok(Ending { seconds: Some(start.elapsed().as_secs_f64()), ..ending })
    }
}

/// The system releases the lock when its holder ends, however that happens.
fn lock(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    file.lock()?;
    Ok(file)
}

/// Removes what killed jobs have left under `root`, as far as it can.
pub(super) fn clear_abandoned_work(root: &Path) {
    for work in fs::read_dir(root.join(STATE).join(WORK)).into_iter().flatten().flatten() {
        let record = File::options().write(true).open(root.join(STATE).join(RECORDS).join(work.file_name()));
        if record.as_ref().is_ok_and(|record| record.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(work.path());
        }
    }
}
