//! Drives a sensor with a recorded trace.

use std::ops::ControlFlow;
use std::path::Path;

use super::{FileError, TraceReader};
use crate::osi::InputKind;
use crate::sensor::{Scan, Sensor};

pub enum Event<'a, 'sensor> {
    Scan(&'a mut Scan<'sensor>),
    Warning(String),
    /// How many bytes of the trace have been simulated.
    Progress(u64),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Summary {
    pub frames: u64,
    pub damaged_frames: u64,
    pub scans: u64,
}

pub struct Replay<'a> {
    pub path: &'a Path,
    pub kind: InputKind,
}

impl Replay<'_> {
    /// More damaged frames than this are only counted.
    const DAMAGE_REPORTS: u64 = 10;

    /// Hands every scan to `handle`, once, until it breaks. A trace that gives no scan is an error.
    pub fn run(
        &self,
        sensor: &mut Sensor,
        mut handle: impl FnMut(Event) -> Result<ControlFlow<()>, FileError>,
    ) -> Result<Summary, FileError> {
        let (mut reader, mut summary) = (TraceReader::open(self.path)?, Summary::default());
        let period_ns = sensor.config().scan.period_ns();
        let (mut had_host, mut first_ns, mut frozen_frames) = (false, None, 0);
        while let Some(frame) = reader.next_frame()? {
            // A trace has no master, so frames without a timestamp are one scan apart.
            let before_ns = sensor.time_ns();
            let fed = sensor.feed(self.kind, frame, before_ns.map_or(0, |time_ns| time_ns + period_ns));
            let mut warnings = Vec::new();
            if let Err(cause) = fed {
                summary.damaged_frames += 1;
                let warning = format!("frame {} is dropped: {cause}", summary.frames);
                warnings.extend((summary.damaged_frames <= Self::DAMAGE_REPORTS).then_some(warning));
            } else if !frame.is_empty() && before_ns == sensor.time_ns() {
                frozen_frames += 1;
                let warning =
                    format!("frame {} has the timestamp of the one before; such frames add no scan", summary.frames);
                warnings.extend((frozen_frames == 1).then_some(warning));
            }
            summary.frames += 1;
            had_host |= sensor.has_host();
            first_ns = first_ns.or(sensor.time_ns());

            let mut flow = ControlFlow::Continue(());
            while flow.is_continue()
                && let Some(mut scan) = sensor.next_scan()
            {
                summary.scans += 1;
                flow = handle(Event::Scan(&mut scan))?;
            }
            for event in warnings.into_iter().chain(sensor.take_warnings()).map(Event::Warning) {
                let _ = handle(event)?;
            }
            if flow.is_break() || handle(Event::Progress(reader.position()))?.is_break() {
                break;
            }
        }

        let lack = match (first_ns.zip(sensor.time_ns()), sensor.config().host_id) {
            _ if summary.scans > 0 => return Ok(summary),
            (None, _) => format!("none of its {} frames is a usable {:?}", summary.frames, self.kind),
            (_, Some(id)) if !had_host => format!("it has no object {id}, which host_id names"),
            _ if !had_host => "it has no object that could carry the sensor".into(),
            (Some((first_ns, last_ns)), _) => {
                let [first_s, last_s, period_s] = [first_ns, last_ns, period_ns].map(|ns| ns as f64 / 1e9);
                format!(
                    "no scan ends between {first_s} s and {last_s} s; scans end at scan.offset_s plus multiples of {period_s} s"
                )
            }
        };
        Err(FileError::new(self.path, format_args!("gives no scan: {lack}")))
    }
}
