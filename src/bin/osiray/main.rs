//! The `osiray` program.

mod batch;
mod compare;
mod completions;
mod demo;
#[allow(unsafe_code, reason = "it sets how signals are handled")]
mod failure;
#[allow(unsafe_code, reason = "it asks how signals are handled")]
mod interruption;
mod options;
mod pack;
mod plot;
mod resimulate;
mod run;
mod sensors;
mod verdict;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// A lidar model for ASAM OSI: ground truth in, point clouds out.
///
/// Exit codes: 0 done, 1 bad data, I/O or a failed threshold, 2 bad usage or settings.
#[derive(Parser)]
#[command(name = "osiray", version, verbatim_doc_comment)]
enum Command {
    /// Pack the FMU, drive a built-in street through it, and write a trace and a picture
    Demo(demo::Demo),
    /// Write an FMU
    Pack(pack::Pack),
    /// Simulate a trace of SensorView or GroundTruth
    Run(run::Run),
    /// Simulate many traces with many sensors and settings, on this machine or on a Dask cluster
    Batch(batch::Batch),
    /// List the presets, or print one sensor's effective settings
    Sensors(sensors::Sensors),
    /// Draw one scan of a trace or a point cloud
    Plot(plot::Plot),
    /// Compare real scans with simulated ones, as point clouds, scan grids and occupancy grids
    Compare(compare::Compare),
    /// Rebuild a real scan's scene from its labelled boxes, simulate it, and compare the two
    Resimulate(resimulate::Resimulate),
    /// Print a script that makes a shell complete commands and options
    Completions(completions::Completions),
    #[command(name = osiray_tools::batch::dask::WORKER_COMMAND, hide = true)]
    BatchJob(batch::BatchJob),
}

fn main() -> ExitCode {
    failure::prepare_process();
    let outcome = match Command::parse() {
        Command::Demo(command) => command.execute(),
        Command::Pack(command) => command.execute(),
        Command::Run(command) => command.execute(),
        Command::Batch(command) => command.execute(),
        Command::Sensors(command) => command.execute(),
        Command::Plot(command) => command.execute(),
        Command::Compare(command) => command.execute(),
        Command::Resimulate(command) => command.execute(),
        Command::Completions(command) => command.execute(&Command::command()),
        Command::BatchJob(command) => command.execute(),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
