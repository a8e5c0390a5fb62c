//! Sequences of OSI messages: `.osi`, `.txth` and MCAP files, standard input and UDP.

mod carried;
mod channels;
mod datagrams;
mod detect;
mod file;
mod foreign;
mod live;
mod mcap;
mod origin;
mod osi;
mod outlines;
mod records;
#[allow(unsafe_code, reason = "it asks the system about a socket")]
mod socket;
mod text;

use std::collections::VecDeque;
use std::fs::File;
use std::io::Seek;
use std::net::UdpSocket;
use std::path::{Path, PathBuf};

pub use detect::TraceKind;
pub(super) use file::is_plain_trace;
pub use file::unpacked_name;
pub use origin::Origin;
pub use osi::TraceReader;
pub use outlines::decode_detections;

use super::{FileError, InFile};
use live::Live;
use osiray_sensor::osi::InputKind;

/// What a source gives next.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// With the time that its container states.
    Frame(Vec<u8>, Option<i64>),
    /// Frames are missing here, for this reason.
    Lost(String),
    /// There is nothing yet, as from a silent live source.
    Waiting,
    /// With a remark on how it ended.
    End(Option<String>),
}

/// The error is the cause, without the source's name.
trait FrameSource {
    fn step(&mut self) -> Result<Step, String>;

    /// Takes in no more. True if frames have been taken in that nobody could send again, and that it goes on to give.
    fn close(&mut self) -> bool {
        false
    }
}

/// Which messages of a trace to take.
#[derive(Debug, Clone, Copy)]
pub struct TraceSelection<'a> {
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
    source: Box<dyn FrameSource>,
    wanted: &'static [TraceKind],
    kind: Option<TraceKind>,
    /// What was read to tell the kind.
    ahead: VecDeque<Result<Step, String>>,
    /// Its frames are SensorData, and it gives the views in them.
    is_carried: bool,
    /// Those before the first view.
    viewless_frames: usize,
    /// Shares its position with the source.
    file: Option<File>,
    note: Option<String>,
    warning: Option<String>,
    /// The channels of an MCAP file.
    listing: Option<String>,
}

impl Trace {
    /// Opens a file or starts to listen.
    pub fn open(origin: &Origin, choice: TraceSelection) -> Result<Self, FileError> {
        let name = origin.name();
        Self::start(origin, choice, name.clone()).in_file(&name)
    }

    fn start(origin: &Origin, choice: TraceSelection, name: PathBuf) -> Result<Self, Box<dyn std::error::Error>> {
        let (mut kind, mut note) = (choice.stated.map(TraceKind::Input), None);
        let (mut same_file, mut warning, mut listing) = (None, None, None);
        let source: Box<dyn FrameSource> = match origin {
            Origin::File(path) => {
                foreign::refuse_by_name(path)?;
                let file = File::open(path)?;
                same_file = Some(file.try_clone()?);
                if file.metadata()?.is_file() && mcap::is_mcap(&file)? {
                    let mcap = mcap::Mcap::open(file, choice)?;
                    let channel = mcap.channel();
                    (kind, note) = (Some(channel.kind), channel.note.clone());
                    (warning, listing) = (channel.warning.clone(), Some(channel.listing.clone()));
                    Box::new(mcap)
                } else {
                    file::frames(path, file, kind)?
                }
            }
            Origin::StandardInput { idle } => Box::new(Live::of_standard_input(*idle)),
            Origin::Udp { address, idle } => {
                let socket = UdpSocket::bind(address)?;
                note = Some(format!("listening on {}", socket.local_addr()?));
                kind = kind.or(Some(TraceKind::Input(InputKind::GroundTruth)));
                Box::new(Live::of_socket(socket, *idle)?)
            }
        };
        if choice.channel.is_some() && listing.is_none() {
            return Err(crate::Parameter::Channel.error("is not an MCAP file, so it has no channels").into());
        }
        let (wanted, ahead) = (choice.wanted, VecDeque::new());
        Ok(Self {
            name,
            source,
            wanted,
            kind,
            ahead,
            is_carried: false,
            viewless_frames: 0,
            file: same_file,
            note,
            warning,
            listing,
        })
    }

    /// What errors call it.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// What the user should know at the start: the channel that was picked, or the address that is listened on.
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }

    /// The parameter that could change what [`Self::note`] tells of.
    pub fn noted_parameter(&self) -> Option<crate::Parameter> {
        self.listing.as_ref().map(|_| crate::Parameter::Channel)
    }

    /// Which message it gives. `None` until a live source has given enough to tell.
    pub fn kind(&mut self) -> Result<Option<TraceKind>, FileError> {
        while self.kind.is_none() {
            if !self.read_ahead() {
                return Ok(None);
            }
            self.kind = detect::kind_of(self.ahead.make_contiguous(), &self.name).in_file(&self.name)?;
        }
        match self.kind {
            Some(TraceKind::SensorData) if !self.wanted.contains(&TraceKind::SensorData) => self.find_views(),
            Some(kind) if !self.wanted.contains(&kind) => {
                Err(FileError::new(&self.name, "holds a scene and no scans; simulate it with `osiray run` first"))
            }
            kind => Ok(kind),
        }
    }

    /// False if a live source has nothing yet.
    fn read_ahead(&mut self) -> bool {
        let step = Some(self.source.step()).filter(|step| *step != Ok(Step::Waiting));
        step.map(|step| self.ahead.push_back(step)).is_some()
    }

    /// Makes it a trace of the views that its SensorData carries. Frames before the first view are of no use.
    fn find_views(&mut self) -> Result<Option<TraceKind>, FileError> {
        while self.viewless_frames < detect::FRAMES_TRIED {
            if self.ahead.is_empty() && !self.read_ahead() {
                return Ok(None);
            }
            match &self.ahead[0] {
                Ok(Step::Frame(data, _)) if carried::view_in(data).is_ok_and(|view| view.is_some()) => {
                    (self.kind, self.is_carried) = (Some(TraceKind::Input(InputKind::SensorView)), true);
                    return Ok(self.kind);
                }
                Ok(Step::End(_)) | Err(_) => break,
                _ => drop(self.ahead.pop_front()),
            }
            self.viewless_frames += 1;
        }
        let listing = self.listing.as_ref().map_or(String::new(), |listing| format!("; {listing}"));
        let cause = "holds SensorData, a sensor's output, with no SensorView in it; it takes SensorView or GroundTruth";
        Err(FileError::new(&self.name, format_args!("{cause}{listing}")))
    }

    pub(super) fn step(&mut self) -> Result<Step, FileError> {
        if self.kind()?.is_none() {
            return Ok(Step::Waiting);
        }
        let step = self.ahead.pop_front().unwrap_or_else(|| self.source.step()).in_file(&self.name)?;
        Ok(if self.is_carried { carried::unwrapped(step) } else { step })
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

    /// How many bytes of a file have been read.
    pub(super) fn position(&self) -> u64 {
        self.file.as_ref().and_then(|mut file| file.stream_position().ok()).unwrap_or(0)
    }

    /// Of what the file holds for a simulation and is not read.
    pub(super) fn take_warning(&mut self) -> Option<String> {
        self.warning.take()
    }

    /// As [`FrameSource::close`].
    pub(super) fn close(&mut self) -> bool {
        self.source.close()
    }
}
