//! A TIS's readings as comma-separated text.

use std::fs::File;
use std::io::{self, Write};

use super::{Place, Scratch, Sink};
use crate::output_scan::OutputScan;
use osiray_config::TisConfig;
use osiray_models::tis::Signal;
use osiray_world::NO_OBJECT;

pub const OPENING: &str = "frame,time_s,slot,beam_id,target_id,target_type";

pub struct ReadingsSink {
    file: File,
    /// The columns that follow the target's type.
    signals: Vec<Signal>,
}

impl ReadingsSink {
    pub fn new(mut file: File, config: &TisConfig) -> io::Result<Self> {
        let is_column = |signal: &Signal| *signal != Signal::Time && signal.is_measured(config);
        let signals: Vec<_> = Signal::ALL.into_iter().filter(is_column).collect();
        let names = Vec::from_iter([OPENING].into_iter().chain(signals.iter().map(|signal| signal.name())));
        file.write_all((names.join(",") + "\n").as_bytes())?;
        Ok(Self { file, signals })
    }
}

impl Sink for ReadingsSink {
    fn write(&mut self, Place { frame, .. }: Place, output: &mut OutputScan, scratch: &mut Scratch) -> io::Result<()> {
        let OutputScan::Scan(scan) = &*output else { return Err(io::ErrorKind::Unsupported.into()) };
        scratch.message.clear();
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(&mut scratch.message);
        let mut values = [0.0; Signal::COUNT];
        let filled = scan.readings().iter().zip(1_u32..).filter(|(reading, _)| !reading.is_empty());
        for ((reading, slot), point) in filled.zip(scan.points()) {
            let time_s = output.time_ns(&point) as f64 / 1e9;
            let target_id = (reading.target_id != NO_OBJECT).then_some(reading.target_id);
            values.iter_mut().zip(&self.signals).for_each(|(value, &signal)| *value = reading[signal]);
            let values = &values[..self.signals.len()];
            writer.serialize((frame, time_s, slot, reading.beam_id, target_id, reading.target_type, values))?;
        }
        writer.flush()?;
        self.file.write_all(writer.get_ref())
    }
}
