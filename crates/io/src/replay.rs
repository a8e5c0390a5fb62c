//! Drives a rig with a trace.

use std::ops::ControlFlow;

use super::trace::Step;
use super::{FileError, Trace, TraceKind};
use osiray_sensor::osi::InputKind;
use osiray_sensor::{Rig, Scan, Sensor};

/// What a [`Replay`] tells its caller.
pub enum Event<'a, 'sensor> {
    /// Of the sensor with this index in the rig.
    Scan(usize, &'a mut Scan<'sensor>),
    /// Something that the user should know.
    Warning(String),
    /// All scans of the frames so far, which take this many bytes of a file, have been handed over. While a live
    /// source is silent it comes several times a second.
    Progress(u64),
}

/// What a [`Replay`] has gone through.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Summary {
    /// The frames that were read.
    pub frames: u64,
    /// The frames that were damaged, and the places at which frames were lost.
    pub faults: u64,
    /// The scans of all sensors.
    pub scans: u64,
}

#[derive(Clone, Copy, Default)]
struct Seen {
    host: bool,
    scan: bool,
}

/// Feeds a rig the frames of a trace, and hands over its scans.
pub struct Replay<'a> {
    rig: &'a mut Rig,
    summary: Summary,
    frozen_frames: u64,
    first_ns: Option<i64>,
    /// For each sensor.
    seen: Vec<Seen>,
    warnings: Vec<String>,
}

impl<'a> Replay<'a> {
    /// More faults than this are only counted.
    const FAULT_REPORTS: u64 = 10;

    /// Prepares to feed this rig.
    pub fn new(rig: &'a mut Rig) -> Self {
        let seen = vec![Seen::default(); rig.sensors().len()];
        Self { rig, summary: Summary::default(), frozen_frames: 0, first_ns: None, seen, warnings: Vec::new() }
    }

    /// Hands every scan to `handle`, once, until it breaks. A sensor that gives no scan by the end is an error.
    pub fn run(
        mut self,
        trace: &mut Trace,
        mut handle: impl FnMut(Event) -> Result<ControlFlow<()>, FileError>,
    ) -> Result<Summary, FileError> {
        self.warnings.extend(trace.take_warning());
        loop {
            let step = trace.step()?;
            let is_end = matches!(step, Step::End(_));
            match (step, trace.kind()?) {
                (Step::Frame(frame, time_ns), Some(TraceKind::Input(kind))) => self.feed(kind, &frame, time_ns),
                (Step::Lost(cause), _) => {
                    let risk = if self.summary.frames == 0 {
                        "; the static world is missing if only the first frame has it"
                    } else {
                        ""
                    };
                    self.fault(format!("input is lost before frame {}: {cause}{risk}", self.summary.frames))
                }
                (Step::End(remark), _) => self.warnings.extend(remark),
                _ => {}
            }
            let mut flow = ControlFlow::Continue(());
            for (index, sensor) in self.rig.sensors_mut().iter_mut().enumerate() {
                self.seen[index].host |= sensor.has_host();
                while flow.is_continue()
                    && let Some(mut scan) = sensor.next_scan()
                {
                    self.summary.scans += 1;
                    self.seen[index].scan = true;
                    flow = handle(Event::Scan(index, &mut scan))?;
                }
            }
            for event in self.warnings.drain(..).chain(self.rig.take_warnings()).map(Event::Warning) {
                let _ = handle(event)?;
            }
            // Datagrams cannot be sent again, so the frames that wait still get their scans.
            if flow.is_break() || handle(Event::Progress(trace.position()))?.is_break() && (is_end || !trace.close()) {
                return Ok(self.summary);
            }
            if is_end {
                return self.verdict().map_err(|cause| FileError::new(trace.name(), cause));
            }
        }
    }

    fn fault(&mut self, warning: String) {
        self.summary.faults += 1;
        self.warnings.extend((self.summary.faults <= Self::FAULT_REPORTS).then_some(warning));
    }

    fn feed(&mut self, kind: InputKind, frame: &[u8], stated_ns: Option<i64>) {
        // A trace has no master, so frames without any time are one scan of the fastest sensor apart.
        let (before_ns, number) = (self.rig.time_ns(), self.summary.frames);
        let period_ns = self.rig.sensors().iter().map(|sensor| sensor.config().scan.period_ns()).min().unwrap_or(0);
        let fallback_ns = stated_ns.or(before_ns.map(|time_ns| time_ns + period_ns)).unwrap_or(0);
        if let Err(cause) = self.rig.feed(kind, frame, fallback_ns) {
            self.fault(format!("frame {number} is dropped: {cause}"));
        } else if !frame.is_empty() && before_ns == self.rig.time_ns() {
            self.frozen_frames += 1;
            let warning = || format!("frame {number} has the timestamp of the one before; such frames add no scan");
            self.warnings.extend((self.frozen_frames == 1).then(warning));
        }
        self.summary.frames += 1;
        self.first_ns = self.first_ns.or(self.rig.time_ns());
    }

    fn verdict(&self) -> Result<Summary, String> {
        let Some(index) = self.seen.iter().position(|seen| !seen.scan) else { return Ok(self.summary) };
        let whose = if self.seen.len() > 1 { format!(" of {}", self.rig.names()[index]) } else { String::new() };
        Err(format!("gives no scan{whose}: {}", self.lack(&self.rig.sensors()[index], self.seen[index].host)))
    }

    fn lack(&self, sensor: &Sensor, had_host: bool) -> String {
        match (self.first_ns.zip(sensor.time_ns()), sensor.config().host_id) {
            (None, _) => format!("none of its {} frames is usable", self.summary.frames),
            (_, Some(id)) if !had_host => format!("it has no object {id}, which host_id names"),
            _ if !had_host => "it has no object that could carry the sensor".into(),
            (Some((first_ns, last_ns)), _) => {
                let [first_s, last_s, period_s] =
                    [first_ns, last_ns, sensor.config().scan.period_ns()].map(|ns| ns as f64 / 1e9);
                format!(
                    "no scan ends between {first_s} s and {last_s} s; scans end at scan.offset_s plus multiples of {period_s} s"
                )
            }
        }
    }
}
