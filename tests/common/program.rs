//! The `osiray` program, run in a folder of its own.

use std::{fs, path::Path, path::PathBuf, process::Command};

use osiray::files::{TraceReader, write_frame};
use osiray::osi::Message;

pub struct Folder(tempfile::TempDir);

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Requires this exit code, and this text on standard error.
    #[track_caller]
    pub fn ends(self, code: i32, message: &str) -> Self {
        assert!(self.code == code && self.stderr.contains(message), "exit code {}: {}", self.code, self.stderr);
        self
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("osiray é ").tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Arguments are separated by spaces.
    pub fn run(&self, arguments: &str) -> Outcome {
        self.run_with(arguments.split_whitespace())
    }

    pub fn run_with<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Outcome {
        let output =
            Command::new(env!("CARGO_BIN_EXE_osiray")).args(arguments).current_dir(self.0.path()).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { code: output.status.code().expect("no signal"), stdout, stderr }
    }

    pub fn write_trace(&self, name: &str, messages: impl IntoIterator<Item = impl Message>) {
        let mut file = fs::File::create(self.path(name)).unwrap();
        messages.into_iter().for_each(|message| write_frame(&mut file, &message.encode_to_vec()).unwrap());
    }
}

pub fn frames(path: &Path) -> Vec<Vec<u8>> {
    let mut reader = TraceReader::open(path).unwrap();
    std::iter::from_fn(|| reader.next_frame().unwrap().map(Vec::from)).collect()
}
