//! The `osiray` program.

mod demo;
mod failure;
mod options;
mod pack;
mod plot;
mod run;
mod sensors;

use std::process::ExitCode;

use clap::Parser;

/// A lidar model for ASAM OSI: ground truth in, point clouds out.
///
/// Exit codes: 0 done, 1 bad data or I/O, 2 bad usage or settings.
#[derive(Parser)]
#[command(name = "osiray", version, verbatim_doc_comment)]
enum Command {
    /// Pack the FMU, drive a built-in street through it, and write a trace and a picture
    Demo(demo::Demo),
    /// Write an FMU
    Pack(pack::Pack),
    /// Simulate a trace of SensorView or GroundTruth
    Run(run::Run),
    /// List the presets, or print one sensor's effective settings
    Sensors(sensors::Sensors),
    /// Draw one scan of a trace
    Plot(plot::Plot),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Demo(command) => command.execute(),
        Command::Pack(command) => command.execute(),
        Command::Run(command) => command.execute(),
        Command::Sensors(command) => command.execute(),
        Command::Plot(command) => command.execute(),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
