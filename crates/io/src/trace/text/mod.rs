//! OSI's `.txth` files: messages in protobuf's text form, with nothing between them.

mod encode;
mod tokens;

use std::io::{BufRead, Read};

use prost_reflect::MessageDescriptor;

use super::{FrameSource, Step, TraceKind};
use encode::{encode_fields, message_of};
use osiray_sensor::osi::InputKind;
use tokens::{Tokens, nesting};

/// Of one frame, and so of one line.
const MAX_TEXT_BYTES: usize = 1 << 28;

/// A kind of message that the file may hold.
struct Candidate {
    message: MessageDescriptor,
    /// How many of the outermost fields so far it has.
    matches: u64,
}

/// The outermost fields of a frame so far, as far as the schema has them.
#[derive(Default)]
struct Outline {
    /// Each with whether it may come again.
    fields: Vec<(String, bool)>,
}

impl Outline {
    /// False if the field starts the next frame: it has been there, and is not a list that only lists have followed.
    fn add(&mut self, name: &str, is_list: bool) -> bool {
        if let Some((_, may_repeat)) = self.fields.iter().find(|(known, _)| known == name) {
            return *may_repeat;
        }
        self.fields.iter_mut().for_each(|(_, may_repeat)| *may_repeat &= is_list);
        self.fields.push((name.into(), is_list));
        true
    }
}

pub struct TextFrames<R> {
    source: R,
    /// The likelier one first, where fields fit several.
    candidates: Vec<Candidate>,
    /// Whole lines. The next frame begins at `start`, which is in line `line`.
    text: Vec<u8>,
    start: usize,
    line: usize,
}

fn line_breaks(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte == b'\n').count()
}

impl<R: BufRead> TextFrames<R> {
    pub fn new(source: R, stated: Option<TraceKind>) -> Self {
        let all =
            [TraceKind::Input(InputKind::GroundTruth), TraceKind::Input(InputKind::SensorView), TraceKind::SensorData];
        let kinds = all.into_iter().filter(|&kind| stated.is_none_or(|stated| stated == kind));
        let candidates = kinds.map(|kind| Candidate { message: message_of(kind), matches: 0 }).collect();
        Self { source, candidates, text: Vec::new(), start: 0, line: 1 }
    }

    /// False at the end of the file.
    fn read_line(&mut self) -> Result<bool, String> {
        self.text.drain(..std::mem::take(&mut self.start));
        let room = MAX_TEXT_BYTES + 1 - self.text.len();
        let read = self.source.by_ref().take(room as u64).read_until(b'\n', &mut self.text);
        match read.map_err(|error| format!("cannot be read in the frame from line {}: {error}", self.line))? {
            length if length == room => {
                Err(format!("the frame from line {} has over {MAX_TEXT_BYTES} bytes", self.line))
            }
            length => Ok(length > 0),
        }
    }

    /// The length of the next frame; `None` at the end of the file.
    fn measure_frame(&mut self) -> Result<Option<usize>, String> {
        let (mut outline, mut length) = (Outline::default(), 0);
        let (mut depth, mut awaits_value, mut is_blank) = (0, false, true);
        loop {
            let mut tokens = Tokens::new(&self.text[self.start..], length);
            while let Some(token) = tokens.next() {
                if let (0, false, Ok(name)) = (depth, awaits_value, str::from_utf8(token)) {
                    let field = self.candidates.iter().find_map(|kind| kind.message.get_field_by_name(name));
                    if field.is_some_and(|field| !outline.add(name, field.is_list())) {
                        return Ok(Some(tokens.position - token.len()));
                    }
                    let has_it = |kind: &&mut Candidate| kind.message.get_field_by_name(name).is_some();
                    self.candidates.iter_mut().filter(has_it).for_each(|kind| kind.matches += 1);
                }
                (depth, awaits_value, is_blank) = ((depth + nesting(token)).max(0), token == b":", false);
            }
            length = self.text.len() - self.start;
            if self.read_line()? {
                continue;
            }
            return match (is_blank, outline.fields.is_empty(), depth > 0 || awaits_value) {
                (true, ..) => Ok(None),
                (_, true, _) => Err("holds no OSI message in text form".into()),
                (.., true) => Err(format!("is cut off in the frame from line {}", self.line)),
                _ => Ok(Some(length)),
            };
        }
    }
}

impl<R: BufRead> FrameSource for TextFrames<R> {
    fn step(&mut self) -> Result<Step, String> {
        let Some(length) = self.measure_frame()? else { return Ok(Step::End(None)) };
        let (text, mut frame) = (&self.text[self.start..][..length], Vec::new());
        let likeliest = self.candidates.iter().rev().max_by_key(|kind| kind.matches).expect("there is a candidate");
        let mut tokens = Tokens::new(text, 0);
        let encoded = encode_fields(&mut tokens, &likeliest.message, &mut frame)
            .and_then(|()| tokens.next().map_or(Ok(()), |_| Err("a bracket closes nothing".into())));
        let step = match encoded {
            Ok(()) => Step::Frame(frame, None),
            Err(cause) => Step::Lost(format!("line {}: {cause}", self.line + line_breaks(&text[..tokens.position]))),
        };
        self.line += line_breaks(text);
        self.start += length;
        Ok(step)
    }
}
