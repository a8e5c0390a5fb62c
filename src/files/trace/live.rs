//! Input that is still being made. A thread takes it in, so that none is lost while a scan is computed.

use std::io::{self, ErrorKind};
use std::net::UdpSocket;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::datagrams::Joiner;
use super::osi::Frames;
use super::{Source, Step};

/// How often the caller gets the chance to stop.
const POLL: Duration = Duration::from_millis(50);
/// The datagrams of one frame follow each other faster than this.
const PAUSE: Duration = Duration::from_millis(20);
/// A sender of datagrams cannot be made to wait. Frames beyond this backlog are dropped.
const BACKLOG_BYTES: usize = 1 << 30;
const QUEUE_ENTRY_BYTES: usize = 128;

pub struct Live {
    steps: Receiver<Result<Step, String>>,
    /// Of datagrams, the bytes that wait in `steps`.
    backlog: Option<Arc<AtomicUsize>>,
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
        socket.set_read_timeout(Some(PAUSE))?;
        #[cfg(unix)]
        widen_buffer(&socket);
        let ((sender, steps), backlog) = (mpsc::channel(), Arc::new(AtomicUsize::new(0)));
        let live = Self { steps, backlog: Some(backlog.clone()), idle, heard: None };
        thread::spawn(move || {
            let (mut joiner, mut datagram, mut is_full) = (Joiner::default(), vec![0; 1 << 16], false);
            let mut give = |step: Step| {
                let was_full = std::mem::replace(&mut is_full, backlog.load(Relaxed) > BACKLOG_BYTES);
                if !(was_full && is_full) {
                    let step =
                        if is_full { Step::Lost("the scans are too far behind the sender".into()) } else { step };
                    backlog.fetch_add(weight(&step), Relaxed);
                    let _ = sender.send(Ok(step));
                }
            };
            while Arc::strong_count(&backlog) > 1 {
                match socket.recv(&mut datagram) {
                    Ok(length) => joiner.take(&datagram[..length], &mut give),
                    Err(error) => match error.kind() {
                        ErrorKind::WouldBlock | ErrorKind::TimedOut => joiner.pause(&mut give),
                        ErrorKind::Interrupted => {}
                        _ => return drop(sender.send(Err(error.to_string()))),
                    },
                }
            }
        });
        Ok(live)
    }
}

/// A frame with a map in it comes as one burst, which the usual buffer does not hold. The system may grant less.
#[cfg(unix)]
fn widen_buffer(socket: &UdpSocket) {
    use std::os::fd::AsRawFd;
    let grants = |bytes: libc::c_int| {
        let (value, length) = ((&raw const bytes).cast(), size_of_val(&bytes) as libc::socklen_t);
        // SAFETY: the socket is open, and `value` points to `length` bytes.
        unsafe { libc::setsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, libc::SO_RCVBUF, value, length) == 0 }
    };
    let _ = [64 << 20, 4 << 20].into_iter().any(grants);
}

impl Source for Live {
    fn step(&mut self) -> Result<Step, String> {
        match self.steps.recv_timeout(POLL) {
            Ok(step) => {
                self.heard = Some(Instant::now());
                if let (Some(backlog), Ok(step)) = (&self.backlog, &step) {
                    backlog.fetch_sub(weight(step), Relaxed);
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

    fn position(&self) -> u64 {
        0
    }
}
