//! How a command goes wrong, and how that is told.

use std::io::{self, Write};
use std::process::ExitCode;

use osiray::config::ConfigError;
use osiray::files::{FileError, FileErrorKind, Parameter, ParameterError, Trace};

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    /// Bad data or I/O.
    Data(String),
    /// Bad usage or settings.
    Usage(String),
}

impl Failure {
    pub fn report(self) -> ExitCode {
        let (message, code) = match self {
            Self::Data(message) => (message, 1),
            Self::Usage(message) => (message, 2),
        };
        tell("error", &message);
        ExitCode::from(code)
    }
}

/// Makes errors of two things that would end the process, or speak, on their own.
pub fn prepare_process() {
    osiray::files::clouds::hush_decoder_panics();
    // SAFETY: ignoring a signal installs no handler. A write past the limit on a file's size now fails.
    #[cfg(unix)]
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN)
    };
}

/// One line on standard error. Text from a trace must not steer the terminal.
pub fn tell(kind: &str, message: &str) {
    // If this stream is closed, there is no one to tell.
    let _ = writeln!(io::stderr(), "{kind}: {}", message.replace(char::is_control, " "));
}

/// As `println!`, but a closed pipe is an error and not a panic.
pub fn print(text: impl std::fmt::Display) -> Outcome {
    writeln!(io::stdout(), "{text}").map_err(|error| Failure::Data(format!("standard output: {error}")))
}

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        Self::Usage(error.to_string())
    }
}

fn option_for(parameter: Parameter) -> &'static str {
    match parameter {
        Parameter::Channel => "--channel",
        Parameter::InputType => "--input-type",
        Parameter::Frame => "--frame",
        Parameter::Calibration => "--calibration",
        Parameter::Python => "--python",
        Parameter::Output => "--output",
        Parameter::Merge => "--merge",
    }
}

/// The message of an error, with the option that would put it right.
pub fn explained(error: &FileError) -> String {
    match error.kind {
        FileErrorKind::Parameter(parameter) => format!("{error}; see {}", option_for(parameter)),
        FileErrorKind::Io(_) | FileErrorKind::Content => error.to_string(),
    }
}

/// What the user should know of a trace at the start, with the option that picks otherwise.
pub fn note_on(trace: &Trace) -> Option<String> {
    let hint = trace.noted_parameter().map(|parameter| format!("; {} picks another", option_for(parameter)));
    trace.note().map(|note| format!("{note}{}", hint.unwrap_or_default()))
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        Self::Data(explained(&error))
    }
}

impl From<ParameterError> for Failure {
    fn from(error: ParameterError) -> Self {
        Self::Usage(format!("{}: {error}", option_for(error.parameter)))
    }
}
