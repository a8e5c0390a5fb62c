//! `osiray batch`, and the command that it gives to Dask's workers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, num::NonZeroUsize, thread};

use indicatif::{ProgressBar, ProgressStyle};
use osiray::files::InFile;
use osiray_tools::batch::dask::{Cluster, Order};
use osiray_tools::batch::{Ending, Manifest, Plan, Report, Status, local};

use crate::failure::{Failure, Outcome, print, tell};

/// More kinds of warning than this stand only in the report.
const MAX_WARNINGS: usize = 10;

#[derive(clap::Args)]
pub struct Batch {
    /// A JSON file that lists traces, sensors, sweeps and the output
    manifest: PathBuf,
    /// How many jobs run at once on this machine [default: one for each core]
    #[arg(short, long, value_name = "N", conflicts_with = "scheduler")]
    jobs: Option<NonZeroUsize>,
    /// Check the manifest and list the jobs, but write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    dask: DaskOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Dask")]
struct DaskOptions {
    /// Run on the workers of this scheduler: tcp://HOST:PORT or tls://HOST:PORT
    #[arg(long, value_name = "ADDRESS", value_parser = scheduler_address)]
    scheduler: Option<String>,
    /// The certificate of the authority that has signed the scheduler's
    #[arg(long, value_name = "FILE", requires_all = ["scheduler", "tls_cert"])]
    tls_ca: Option<PathBuf>,
    /// This client's certificate
    #[arg(long, value_name = "FILE", requires = "tls_ca")]
    tls_cert: Option<PathBuf>,
    /// Its key, unless the certificate's file holds it
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// How long to wait for the scheduler, and for a worker that is needed but absent
    #[arg(long, value_name = "SECONDS", default_value_t = 30, requires = "scheduler")]
    wait: u32,
    /// A Python that has dask[distributed]
    #[arg(long, value_name = "PROGRAM", requires = "scheduler")]
    #[arg(default_value = if cfg!(windows) { "python" } else { "python3" })]
    python: PathBuf,
    /// This program, as the workers find it
    #[arg(long, value_name = "PROGRAM", default_value = "osiray", requires = "scheduler")]
    worker_program: String,
}

fn scheduler_address(text: &str) -> Result<String, &'static str> {
    match text.split_once("://") {
        Some((scheme, place)) if !scheme.is_empty() && !place.is_empty() => Ok(text.into()),
        _ => Err("expected tcp://HOST:PORT or tls://HOST:PORT"),
    }
}

impl DaskOptions {
    fn cluster(self) -> Outcome<Option<Cluster>> {
        let Some(scheduler) = self.scheduler else { return Ok(None) };
        if self.tls_ca.is_some() && !["tls://", "wss://"].iter().any(|scheme| scheduler.starts_with(scheme)) {
            return Err(Failure::Usage(format!(
                "--scheduler: {scheduler} is not encrypted; with --tls-ca, use tls://"
            )));
        }
        let tls = [self.tls_ca, self.tls_cert, self.tls_key];
        tls.iter().flatten().try_for_each(|path| path.metadata().map(drop).in_file(path))?;
        Ok(Some(Cluster {
            scheduler,
            tls,
            wait_s: self.wait,
            python: self.python,
            program: self.worker_program,
            launcher: include_str!("../../../python/osiray_dask.py"),
        }))
    }
}

impl Batch {
    pub fn execute(self) -> Outcome {
        let cluster = self.dask.cluster()?;
        let mut plan = plan(&self.manifest)?;
        if self.dry_run {
            return print(Report(&plan));
        }
        if cluster.is_none() && plan.has_pins() {
            tell("warning", "the assignment has no effect without --scheduler: every job runs on this machine");
        }
        plan.tidy()?;
        let mut progress = Progress::new(&plan);
        let mut outcome = Ok(());
        match cluster {
            _ if plan.pending().is_empty() => {}
            Some(cluster) => outcome = cluster.run(&plan, |index, ending| progress.add(index, ending)),
            None => {
                let at_once = self.jobs.or(thread::available_parallelism().ok()).map_or(1, usize::from);
                local::run(&plan, at_once, |index, ending| progress.add(index, ending));
            }
        }
        let endings = progress.finish();
        if endings.is_empty() {
            outcome.clone()?;
        }
        endings.into_iter().for_each(|(index, ending)| plan.entries[index].ending = ending);

        let report = Report(&plan);
        let saved = plan.tidy().and_then(|()| report.save());
        tell_warnings(&plan);
        print(&report)?;
        outcome.and(saved)?;
        let place = plan.report_path.display();
        match report.count(Status::Failed) + report.count(Status::Pending) {
            0 => print(format_args!("The report is {place}")),
            lacking => Err(Failure::Data(format!("{lacking} of {} jobs failed; see {place}", plan.entries.len()))),
        }
    }
}

/// Plans from within the manifest's folder, where its jobs will run, so that paths mean the same to both.
fn plan(path: &Path) -> Outcome<Plan> {
    let manifest = Manifest::load(path)?;
    let (before, whole) = (env::current_dir().in_file(path)?, std::path::absolute(path).in_file(path)?);
    env::set_current_dir(whole.parent().unwrap_or(&before)).in_file(path)?;
    let plan = Plan::new(&manifest, Path::new(whole.file_name().unwrap_or_default()));
    env::set_current_dir(&before).in_file(&before)?;
    Ok(plan?)
}

/// A bar on a terminal, and a line for each job in a log.
struct Progress<'a> {
    plan: &'a Plan,
    bar: ProgressBar,
    endings: Vec<(usize, Ending)>,
}

impl<'a> Progress<'a> {
    fn new(plan: &'a Plan) -> Self {
        let style =
            ProgressStyle::with_template("{wide_bar} {pos} of {len} jobs, {eta} left").expect("a valid template");
        let bar = ProgressBar::new(plan.pending().len() as u64).with_style(style);
        bar.tick();
        Self { plan, bar, endings: Vec::new() }
    }

    fn add(&mut self, index: usize, ending: Ending) {
        self.bar.inc(1);
        let count = format!("{} of {}", self.bar.position(), self.bar.length().unwrap_or(0));
        let name = self.plan.entries[index].name();
        match &ending.error {
            Some(error) => self.bar.suspend(|| tell("failed", &format!("{count}: {name}: {error}"))),
            None if self.bar.is_hidden() => tell("done", &format!("{count}: {name}")),
            None => {}
        }
        self.endings.push((index, ending));
    }

    fn finish(self) -> Vec<(usize, Ending)> {
        self.bar.finish_and_clear();
        self.endings
    }
}

/// Each warning once, however many jobs have given it.
fn tell_warnings(plan: &Plan) {
    let mut warnings = BTreeMap::new();
    for entry in plan.entries.iter().filter(|entry| entry.ending.status != Status::UpToDate) {
        entry.ending.warnings.iter().for_each(|warning| warnings.entry(warning).or_insert((entry, 0)).1 += 1);
    }
    for (warning, (first, jobs)) in warnings.iter().take(MAX_WARNINGS) {
        let others = if *jobs > 1 { format!(" and {} more", jobs - 1) } else { String::new() };
        tell("warning", &format!("{}{others}: {warning}", first.name()));
    }
    if warnings.len() > MAX_WARNINGS {
        tell("warning", &format!("the report holds {} more warnings", warnings.len() - MAX_WARNINGS));
    }
}

#[derive(clap::Args)]
pub struct BatchJob {
    order: String,
}

impl BatchJob {
    pub fn execute(self) -> Outcome {
        print(serde_json::json!(Order::carry_out(&self.order).map_err(Failure::Data)?))
    }
}
