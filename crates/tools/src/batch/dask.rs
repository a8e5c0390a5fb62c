//! Runs jobs on a Dask cluster: this side of the launcher, and what a worker's command does.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{fmt::Display, fs};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Ending, Job, Plan, job::STATE};
use osiray_io::{FileError, InFile};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The command of the program that takes an [`Order`].
pub const WORKER_COMMAND: &str = "batch-job";

pub struct Cluster {
    pub scheduler: String,
    /// The certificate authority, and this client's certificate and key.
    pub tls: [Option<PathBuf>; 3],
    /// How long the scheduler or a worker may be absent.
    pub wait_s: u32,
    /// An interpreter that has Dask.
    pub python: PathBuf,
    /// The program, as workers find it.
    pub program: String,
    /// The Python script that submits the jobs.
    pub launcher: &'static str,
}

/// What a worker is asked to do. Without a job it only shows that it could do one.
#[derive(Serialize, Deserialize)]
pub struct Order {
    version: String,
    /// A folder beside the outputs that exists while the batch runs.
    token: PathBuf,
    job: Option<Job>,
}

impl Order {
    pub fn carry_out(json: &str) -> Result<Ending, String> {
        let order: Self = serde_json::from_str(json)
            .map_err(|error| format!("osiray {VERSION} does not understand the batch's order: {error}"))?;
        if order.version != VERSION {
            return Err(format!("it has osiray {VERSION}, and the batch has {}", order.version));
        }
        if !order.token.is_dir() {
            return Err(format!("it does not share the batch's storage: there is no {}", order.token.display()));
        }
        Ok(order.job.as_ref().map(Job::execute).unwrap_or_default())
    }
}

/// One line from the launcher.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    /// No job can run, or none any more.
    Fault(String),
    /// `text` is a command's standard output if it succeeded, and else the cause.
    Ended { index: usize, worker: Option<String>, succeeded: bool, text: String },
}

impl Cluster {
    /// Runs the pending jobs. `ended` gets each one's index in the plan.
    pub fn run(&self, plan: &Plan, mut ended: impl FnMut(usize, Ending)) -> Result<(), FileError> {
        let token = tempfile::Builder::new().prefix("run-").tempdir_in(plan.root.join(STATE)).in_file(&plan.root)?;
        // Alone in a folder, since Python imports first from beside its script.
        let private = tempfile::tempdir().in_file(&std::env::temp_dir())?;
        let script = private.path().join("osiray_dask.py");
        fs::write(&script, self.launcher).in_file(&script)?;
        let command = |job: Option<&Job>| {
            let order = Order { version: VERSION.into(), token: token.path().into(), job: job.cloned() };
            serde_json::to_string(&order).map(|order| json!([self.program, WORKER_COMMAND, order])).in_file(&plan.root)
        };
        let task = |index: usize| {
            let entry = &plan.entries[index];
            Ok(json!({"index": index, "pin": entry.pin, "command": command(Some(&entry.job))?}))
        };
        let tasks: Vec<_> = plan.pending().into_iter().map(task).collect::<Result<_, FileError>>()?;
        let tls = self.tls.each_ref().map(|path| path.as_deref().map(Path::to_string_lossy));
        let request = json!({"scheduler": self.scheduler, "tls": tls, "wait_s": self.wait_s, "probe": command(None)?, "tasks": tasks});

        let launcher = Command::new(&self.python).arg(&script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut launcher = launcher.map_err(|error| self.python_fault(error))?;
        let fault = converse(&mut launcher, &request.to_string(), &mut ended);
        // Waiting closes its input, at which it ends.
        let status = launcher.wait().map_err(|error| self.python_fault(error))?;
        match fault {
            Ok(Some(fault)) => Err(FileError::new(self.scheduler.as_ref(), fault)),
            _ if !status.success() => Err(self.python_fault(format_args!("the launcher ended with {status}"))),
            other => other.map(drop).map_err(|error| self.python_fault(error)),
        }
    }

    fn python_fault(&self, cause: impl Display) -> FileError {
        FileError::of(
            &self.python,
            osiray_io::Parameter::Python.error(format_args!("{cause}; a Python that has dask[distributed] is needed")),
        )
    }
}

/// Hands over the request and follows the launcher to its end. Gives the fault that it has told, if any.
fn converse(launcher: &mut Child, request: &str, ended: &mut impl FnMut(usize, Ending)) -> io::Result<Option<String>> {
    let (Some(input), Some(output)) = (&mut launcher.stdin, launcher.stdout.take()) else { return Ok(None) };
    writeln!(input, "{request}")?;
    let mut fault = None;
    for line in BufReader::new(output).lines() {
        match serde_json::from_str(&line?)? {
            Event::Fault(cause) => fault = Some(cause),
            Event::Ended { index, worker, succeeded, text } => {
                let ending = serde_json::from_str(&text).ok().filter(|_| succeeded);
                ended(index, Ending { worker, ..ending.unwrap_or_else(|| Ending::failed(text)) });
            }
        }
    }
    Ok(fault)
}
