//! Input that is still being made. A thread takes it in, so that none is lost while a scan is computed.

use std::io;
use std::net::UdpSocket;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::datagrams::Joiner;
use super::osi::Frames;
use super::socket::{Arrival, Socket};
use super::{FrameSource, Step};

/// How often the caller gets the chance to stop.
const POLL: Duration = Duration::from_millis(50);
/// The datagrams of one frame follow each other faster than this.
const PAUSE: Duration = Duration::from_millis(20);
/// A sender of datagrams cannot be made to wait. Frames beyond this backlog are dropped.
const BACKLOG_BYTES: usize = 1 << 30;
const QUEUE_ENTRY_BYTES: usize = 128;

/// The frames that have been taken in and wait for their scans.
#[derive(Default)]
struct Backlog {
    bytes: AtomicUsize,
    /// No more are wanted.
    is_closed: AtomicBool,
}

pub struct Live {
    steps: Receiver<Result<Step, String>>,
    /// Of datagrams.
    backlog: Option<Arc<Backlog>>,
    idle: Option<Duration>,
    /// Since when nothing has come, once something has.
    heard: Option<Instant>,
}

fn weight(step: &Step) -> usize {
    QUEUE_ENTRY_BYTES + if let Step::Frame(frame, _) = step { frame.len() } else { 0 }
}

impl Live {
    /// The thread may be waiting for input when the process ends, so it is not joined.
    pub fn of_standard_input(idle: Option<Duration>) -> Self {
        let (sender, steps) = mpsc::sync_channel(1);
        thread::spawn(move || {
            let mut frames = Frames::new(io::stdin().lock());
            loop {
                let step = frames.step();
                let is_last = !matches!(step, Ok(Step::Frame(..)));
                if sender.send(step).is_err() || is_last {
                    break;
                }
            }
        });
        Self { steps, backlog: None, idle, heard: None }
    }

    pub fn of_socket(socket: UdpSocket, idle: Option<Duration>) -> io::Result<Self> {
        let mut socket = Socket::new(socket, PAUSE)?;
        let ((sender, steps), backlog) = (mpsc::channel(), Arc::new(Backlog::default()));
        let live = Self { steps, backlog: Some(backlog.clone()), idle, heard: None };
        thread::spawn(move || {
            let (mut joiner, mut memory, mut is_full) = (Joiner::default(), vec![0; 1 << 16], false);
            let mut give = |step: Step| {
                let was_full = std::mem::replace(&mut is_full, backlog.bytes.load(Relaxed) > BACKLOG_BYTES);
                if !(was_full && is_full) {
                    let step =
                        if is_full { Step::Lost("the scans are too far behind the sender".into()) } else { step };
                    backlog.bytes.fetch_add(weight(&step), Relaxed);
                    let _ = sender.send(Ok(step));
                }
            };
            while !backlog.is_closed.load(Relaxed) {
                let Arrival { datagram, overflow } = match socket.receive(&mut memory) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    Err(error) => return drop(sender.send(Err(error.to_string()))),
                    Ok(arrival) => arrival,
                };
                overflow.into_iter().for_each(|cause| joiner.gap(cause, &mut give));
                match datagram {
                    Some(datagram) => joiner.take(datagram, &mut give),
                    None => joiner.pause(&mut give),
                }
            }
            joiner.pause(&mut give);
        });
        Ok(live)
    }
}

impl FrameSource for Live {
    fn step(&mut self) -> Result<Step, String> {
        match self.steps.recv_timeout(POLL) {
            Ok(step) => {
                self.heard = Some(Instant::now());
                if let (Some(backlog), Ok(step)) = (&self.backlog, &step) {
                    backlog.bytes.fetch_sub(weight(step), Relaxed);
                }
                step
            }
            Err(RecvTimeoutError::Timeout) => {
                let is_over = self.heard.zip(self.idle).is_some_and(|(heard, idle)| heard.elapsed() >= idle);
                Ok(if is_over { Step::End(None) } else { Step::Waiting })
            }
            Err(RecvTimeoutError::Disconnected) => Ok(Step::End(None)),
        }
    }

    fn close(&mut self) -> bool {
        self.backlog.as_ref().inspect(|backlog| backlog.is_closed.store(true, Relaxed)).is_some()
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.close();
    }
}
