//! The channels of an MCAP file, and which one to read.

use std::collections::{BTreeMap, BTreeSet};

use ::mcap::records::op;

use super::records::Fields;
use super::{TraceKind, TraceSelection};
use osiray_sensor::osi::InputKind;

const LISTED: usize = 20;
/// Longer names are no use to anyone, and would let a small file fill the memory.
const NAME_BYTES: usize = 1024;

struct Channel {
    schema_id: u16,
    topic: String,
    encoding: String,
}

#[derive(Default)]
pub struct Channels {
    schemas: BTreeMap<u16, String>,
    channels: BTreeMap<u16, Channel>,
    /// How many messages each has, if that is known.
    counts: Option<BTreeMap<u16, u64>>,
}

/// One topic, which a file may have under several ids.
pub struct Picked {
    pub kind: TraceKind,
    pub ids: BTreeSet<u16>,
    /// Names it, if the user did not and there are others.
    pub note: Option<String>,
    /// Of a map that stays unread.
    pub warning: Option<String>,
    /// All channels of the file, for an error.
    pub listing: String,
}

fn name(fields: &mut Fields) -> Option<String> {
    fields.sized().map(|bytes| String::from_utf8_lossy(&bytes[..bytes.len().min(NAME_BYTES)]).into())
}

impl Channels {
    /// Takes what a record tells. `None` if it is too short.
    pub fn note(&mut self, opcode: u8, mut fields: Fields) -> Option<()> {
        let id = fields.number(2)? as u16;
        match opcode {
            op::SCHEMA => drop(self.schemas.insert(id, name(&mut fields)?)),
            op::CHANNEL => {
                let schema_id = fields.number(2)? as u16;
                self.channels
                    .insert(id, Channel { schema_id, topic: name(&mut fields)?, encoding: name(&mut fields)? });
            }
            op::MESSAGE => *self.counts.get_or_insert_default().entry(id).or_default() += 1,
            op::STATISTICS => {
                // The rest of the totals precedes the count of each channel, which may be left out.
                let mut counts = Fields(Fields(fields.0.get(40..)?).sized()?);
                while let Some((id, count)) = counts.number(2).zip(counts.number(8)) {
                    self.counts.get_or_insert_default().insert(id as u16, count);
                }
            }
            _ => {}
        }
        Some(())
    }

    /// A summary need not repeat the channels, nor their schemas.
    pub fn is_complete(&self) -> bool {
        let has_schema = |channel: &Channel| channel.schema_id == 0 || self.schemas.contains_key(&channel.schema_id);
        !self.channels.is_empty() && self.channels.values().all(has_schema)
    }

    fn schema(&self, channel: &Channel) -> &str {
        self.schemas.get(&channel.schema_id).map_or("no schema", String::as_str)
    }

    fn count(&self, id: u16) -> Option<u64> {
        self.counts.as_ref().map(|counts| counts.get(&id).copied().unwrap_or(0))
    }

    fn is_empty(&self, id: u16) -> bool {
        self.count(id) == Some(0)
    }

    /// It is named like one, or is a GroundTruth that is sent once beside the frames.
    fn is_map(&self, id: u16, channel: &Channel) -> bool {
        let names = format!("{} {}", channel.topic, self.schema(channel)).to_lowercase();
        let mut words = names.split(|letter: char| !letter.is_alphabetic());
        let is_named = words.any(|word| ["map", "xodr"].contains(&word) || word.contains("opendrive"));
        let is_static = self.schema(channel) == TraceKind::Input(InputKind::GroundTruth).schema_name();
        is_named && !self.is_empty(id) || is_static && self.count(id) == Some(1)
    }

    fn list(&self) -> String {
        let describe = |(&id, channel): (&u16, &Channel)| {
            let encoding =
                if channel.encoding == "protobuf" { String::new() } else { format!(", {}", channel.encoding) };
            let emptiness = if self.is_empty(id) { ", no messages" } else { "" };
            format!("\"{}\" ({}{encoding}{emptiness})", channel.topic, self.schema(channel))
        };
        let listed = self.channels.iter().take(LISTED).map(describe).collect::<Vec<_>>().join(", ");
        match self.channels.len() {
            0 => "it has no channels".into(),
            1..=LISTED => format!("it has {listed}"),
            count => format!("it has {listed} and {} more", count - LISTED),
        }
    }

    pub fn pick(&self, choice: TraceSelection) -> Result<Picked, Box<dyn std::error::Error>> {
        let stated = choice.stated.map(TraceKind::Input);
        let wanted = if stated.is_some() { stated.as_slice() } else { choice.wanted };
        // SensorData may carry what a sensor takes.
        let carrier = (stated.is_none() && choice.wanted == TraceKind::SCENES).then_some(&TraceKind::SensorData);
        for &kind in wanted.iter().chain(carrier) {
            let fits = |&(&id, channel): &(&u16, &Channel)| {
                (self.schema(channel), channel.encoding.as_str()) == (kind.schema_name(), "protobuf")
                    && choice.channel.is_none_or(|topic| topic == channel.topic)
                    && !self.is_empty(id)
            };
            let fitting = self.channels.iter().filter(fits);
            let Some((_, Channel { topic, .. })) = fitting.clone().next() else { continue };
            if fitting.clone().any(|(_, other)| other.topic != *topic) {
                let name = kind.schema_name();
                return Err(crate::Parameter::Channel
                    .error(format_args!("has several channels of {name}, so one must be named; {}", self.list()))
                    .into());
            }
            let others = self.channels.iter().filter(|(_, other)| other.topic != *topic);
            let (maps, rest): (Vec<_>, Vec<_>) = others.partition(|&(&id, other)| self.is_map(id, other));
            let has_rivals = rest.iter().any(|(_, other)| self.schema(other).starts_with("osi3."));
            let note = (choice.channel.is_none() && has_rivals).then(|| format!("reading the channel \"{topic}\""));
            let warning = maps.first().map(|(_, map)| {
                let (name, schema) = (&map.topic, self.schema(map));
                format!("the map in the channel \"{name}\" ({schema}) is not used; the world is what \"{topic}\" holds")
            });
            return Ok(Picked { kind, ids: fitting.map(|(&id, _)| id).collect(), note, warning, listing: self.list() });
        }
        let names = wanted.iter().map(|kind| kind.schema_name()).collect::<Vec<_>>().join(" or ");
        let topic = choice.channel.map_or(String::new(), |topic| format!(" \"{topic}\""));
        Err(format!("has no channel{topic} of {names}; {}", self.list()).into())
    }
}
