//! The messages of one channel of an MCAP file, in the order of the file.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek};

use ::mcap::{MAGIC, records::op};

use super::channels::{Channels, Picked};
use super::records::{Fields, ReadState, Records};
use super::{FrameSource, Step, TraceSelection};

pub fn is_mcap(mut file: &File) -> io::Result<bool> {
    let mut opening = Vec::new();
    file.take(MAGIC.len() as u64).read_to_end(&mut opening)?;
    file.rewind()?;
    Ok(opening == MAGIC)
}

pub struct Mcap {
    records: Records,
    channel: Picked,
    /// The rest of a chunk.
    ready: VecDeque<Result<Step, String>>,
}

/// The channels from here on, and the first fault among the records.
fn survey(records: &mut Records) -> Result<(Channels, Option<String>), String> {
    let (mut channels, mut fault) = (Channels::default(), None);
    loop {
        match records.read(|opcode, fields| _ = channels.note(opcode, fields))? {
            ReadState::Whole => {}
            ReadState::Damaged(cause) => fault = fault.or(Some(cause)),
            ReadState::CutOff(cause) => return Ok((channels, fault.or(Some(cause)))),
            ReadState::Complete | ReadState::Unfinished => return Ok((channels, fault)),
        }
    }
}

fn message(mut fields: Fields, channel: &Picked) -> Option<Step> {
    fields.number(2).filter(|&id| channel.ids.contains(&(id as u16)))?;
    let [_sequence, _log_time_ns, publish_time_ns] = [4, 8, 8].map(|bytes| fields.number(bytes));
    // Writers that know no time state 0.
    let time_ns = Some(publish_time_ns?).filter(|time_ns| (1..1 << 62).contains(time_ns));
    Some(Step::Frame(fields.0.to_vec(), time_ns.map(|time_ns| time_ns as i64)))
}

impl Mcap {
    pub fn open(file: File, choice: TraceSelection) -> Result<Self, Box<dyn std::error::Error>> {
        let mut records = Records::new(file)?;
        let summary = if records.go_to_summary()? { survey(&mut records).ok() } else { None };
        let (channels, fault) = match summary.filter(|(channels, fault)| channels.is_complete() && fault.is_none()) {
            Some(summary) => summary,
            None => records.go_to_data().and_then(|()| survey(&mut records))?,
        };
        let with_fault = |lack: Box<dyn std::error::Error>| {
            if let Some(fault) = fault { format!("{fault}, and the rest {lack}").into() } else { lack }
        };
        let channel = channels.pick(choice).map_err(with_fault)?;
        records.go_to_data()?;
        Ok(Self { records, channel, ready: VecDeque::new() })
    }

    pub fn channel(&self) -> &Picked {
        &self.channel
    }
}

impl FrameSource for Mcap {
    fn step(&mut self) -> Result<Step, String> {
        loop {
            if let Some(step) = self.ready.pop_front() {
                return step;
            }
            let reading = self.records.read(|opcode, fields| {
                if opcode == op::MESSAGE {
                    self.ready.extend(message(fields, &self.channel).map(Ok));
                }
            })?;
            match reading {
                ReadState::Whole => {}
                ReadState::Damaged(cause) => self.ready = [Ok(Step::Lost(cause))].into(),
                ReadState::CutOff(cause) => self.ready.push_back(Err(cause)),
                ReadState::Complete => return Ok(Step::End(None)),
                ReadState::Unfinished => {
                    return Ok(Step::End(Some("the file ends before its summary, so messages may be missing".into())));
                }
            }
        }
    }
}
