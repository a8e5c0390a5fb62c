//! Sequences of OSI messages: `.osi` and MCAP files, standard input and UDP.

mod channels;
mod datagrams;
mod detect;
mod foreign;
mod live;
mod mcap;
mod origin;
mod osi;
mod outlines;
mod records;

use std::collections::VecDeque;
use std::fs::File;
use std::io::BufReader;
use std::net::UdpSocket;
use std::path::{Path, PathBuf};

pub use detect::TraceKind;
pub use origin::Origin;
pub use osi::{TraceReader, write_frame};
pub use outlines::decode_detections;

use super::{FileError, InFile};
use crate::osi::InputKind;
use live::Live;

/// What a source gives next.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// With the time that its container states.
    Frame(Vec<u8>, Option<i64>),
    /// Frames are missing here, for this reason.
    Lost(String),
    /// A live source has nothing yet.
    Waiting,
    /// With a remark on how it ended.
    End(Option<String>),
}

/// The error is the cause, without the source's name.
trait Source {
    fn step(&mut self) -> Result<Step, String>;

    /// How many bytes of a file have been read.
    fn position(&self) -> u64;
}

/// Which messages of a trace to take.
#[derive(Debug, Clone, Copy)]
pub struct Choice<'a> {
    /// The kinds that are of use, the preferred one first.
    pub wanted: &'static [TraceKind],
    /// The topic of an MCAP channel.
    pub channel: Option<&'a str>,
    /// What the trace holds, if the user says so.
    pub stated: Option<InputKind>,
}

/// An open trace.
pub struct Trace {
    name: PathBuf,
    source: Box<dyn Source>,
    wanted: &'static [TraceKind],
    kind: Option<TraceKind>,
    /// What was read to tell the kind.
    ahead: VecDeque<Result<Step, String>>,
    note: Option<String>,
}

impl Trace {
    pub fn open(origin: &Origin, choice: Choice) -> Result<Self, FileError> {
        let name = origin.name();
        Self::start(origin, choice, name.clone()).in_file(&name)
    }

    fn start(origin: &Origin, choice: Choice, name: PathBuf) -> Result<Self, Box<dyn std::error::Error>> {
        let (mut kind, mut note) = (choice.stated.map(TraceKind::Input), None);
        let source: Box<dyn Source> = match origin {
            Origin::File(path) => {
                foreign::refuse_by_name(path)?;
                let file = File::open(path)?;
                if file.metadata()?.is_file() && mcap::is_mcap(&file)? {
                    let mcap = mcap::Mcap::open(file, choice)?;
                    (kind, note) = (Some(mcap.kind()), mcap.note());
                    return Ok(Self {
                        name,
                        source: Box::new(mcap),
                        wanted: choice.wanted,
                        kind,
                        ahead: VecDeque::new(),
                        note,
                    });
                }
                Box::new(osi::Frames::new(BufReader::with_capacity(1 << 16, file)))
            }
            Origin::StandardInput { idle } => Box::new(Live::of_standard_input(*idle)),
            Origin::Udp { address, idle } => {
                let socket = UdpSocket::bind(address)?;
                note = Some(format!("listening on {}", socket.local_addr()?));
                kind = kind.or(Some(TraceKind::Input(InputKind::GroundTruth)));
                Box::new(Live::of_socket(socket, *idle)?)
            }
        };
        if choice.channel.is_some() {
            return Err("is not an MCAP file, so it has no --channel".into());
        }
        Ok(Self { name, source, wanted: choice.wanted, kind, ahead: VecDeque::new(), note })
    }

    pub fn name(&self) -> &Path {
        &self.name
    }

    /// What the user should know at the start: the channel that was picked, or the address that is listened on.
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }

    /// Which message it holds. `None` until a live source has given enough to tell.
    pub fn kind(&mut self) -> Result<Option<TraceKind>, FileError> {
        while self.kind.is_none() {
            match self.source.step() {
                Ok(Step::Waiting) => return Ok(None),
                step => self.ahead.push_back(step),
            }
            self.kind = detect::kind_of(self.ahead.make_contiguous(), &self.name).in_file(&self.name)?;
        }
        match self.kind {
            Some(TraceKind::SensorData) if !self.wanted.contains(&TraceKind::SensorData) => {
                Err("holds SensorData, a sensor's output; it takes SensorView or GroundTruth")
            }
            Some(kind) if !self.wanted.contains(&kind) => {
                Err("holds a scene and no scans; simulate it with `osiray run` first")
            }
            kind => Ok(kind),
        }
        .in_file(&self.name)
    }

    pub(super) fn step(&mut self) -> Result<Step, FileError> {
        if self.kind()?.is_none() {
            return Ok(Step::Waiting);
        }
        self.ahead.pop_front().unwrap_or_else(|| self.source.step()).in_file(&self.name)
    }

    /// For those who count frames, to whom a lost one is an error.
    pub fn next_frame(&mut self) -> Result<Option<Vec<u8>>, FileError> {
        loop {
            match self.step()? {
                Step::Frame(frame, _) => return Ok(Some(frame)),
                Step::Lost(cause) => return Err(FileError::new(&self.name, cause)),
                Step::Waiting => {}
                Step::End(_) => return Ok(None),
            }
        }
    }

    pub(super) fn position(&self) -> u64 {
        self.source.position()
    }
}
