//! Tells a table's header from the title above it, and finds its separator.

use std::cmp::Reverse;
use std::io;

use csv::{ByteRecord, ReaderBuilder, Terminator};

use super::{Field, Places, Read, Wanted};

const SEPARATORS: &[u8] = b"\t;|, ";
/// The header must lie within this many bytes.
pub const HEAD_LENGTH: usize = 1 << 16;

#[derive(Clone)]
pub struct Header {
    pub separator: u8,
    /// One for each column.
    pub names: Vec<String>,
    /// Of the title and the header.
    pub lines: usize,
}

pub fn reader<R: io::Read>(source: R, separator: u8) -> csv::Reader<R> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).terminator(Terminator::Any(b'\n')).delimiter(separator);
    builder.from_reader(source)
}

/// Runs of spaces count as one separator.
pub fn cells(record: &ByteRecord, separator: u8) -> impl Iterator<Item = &[u8]> {
    record.iter().map(<[u8]>::trim_ascii).filter(move |cell| separator != b' ' || !cell.is_empty())
}

/// A number without a decimal comma, and without the minus sign of typeset text.
pub fn plain(cell: &str) -> String {
    cell.replace(',', ".").replace('\u{2212}', "-")
}

fn split(line: &[u8], separator: u8) -> Vec<String> {
    let record = reader(line, separator).byte_headers().cloned().unwrap_or_default();
    let mut cells: Vec<String> = cells(&record, separator).map(|cell| String::from_utf8_lossy(cell).into()).collect();
    while cells.last().is_some_and(String::is_empty) {
        cells.pop();
    }
    cells
}

/// Each line that could be a header, split at each separator that it has, and whether it is a comment.
fn candidates(head: &[u8]) -> impl Iterator<Item = (Header, bool)> {
    head.split(|&byte| byte == b'\n').zip(1..).flat_map(|(line, lines)| {
        let comment = line.trim_ascii_start().strip_prefix(b"#");
        let text = comment.unwrap_or(line);
        let separators = SEPARATORS.iter().filter(|separator| text.trim_ascii().contains(separator));
        separators
            .map(move |&separator| (Header { separator, names: split(text, separator), lines }, comment.is_some()))
    })
}

impl Header {
    fn numbers(&self) -> usize {
        self.names.iter().filter(|cell| plain(cell).parse::<f64>().is_ok()).count()
    }

    /// The last line above the numbers that has one of `words` in it.
    pub fn with_word(head: &[u8], words: &[&str]) -> Option<Self> {
        let is_row = |header: &Self| header.numbers() > 1 && 2 * header.numbers() > header.names.len();
        let has_word = |name: &String| words.iter().any(|word| name.to_lowercase().contains(word));
        let above = candidates(head).take_while(|(header, is_comment)| *is_comment || !is_row(header));
        let fitting = above.filter(|(header, _)| header.names.len() > 1 && header.names.iter().any(has_word));
        fitting.min_by_key(|(header, is_comment)| (*is_comment, Reverse(header.lines))).map(|(header, _)| header)
    }

    /// By the first line that names the required fields, or that has only numbers.
    pub fn of_fields<const N: usize>(
        head: &[u8],
        wanted: Wanted<N>,
        unnamed: impl Fn(usize) -> Option<Field>,
    ) -> Read<(Self, Places<N>)> {
        let mut titles: Vec<Self> = Vec::new();
        for (mut header, is_comment) in candidates(head) {
            if let Ok(places) = wanted.places(&header.names) {
                return Ok((header, places));
            }
            let (columns, line) = (header.names.len(), header.lines);
            if is_comment || columns < 3 || header.numbers() < columns {
                titles.extend((!is_comment).then_some(header));
                continue;
            }
            // Names that are not understood may stand for another order or another unit.
            let above = titles.iter().rfind(|title| title.lines < line && title.separator == header.separator);
            if let Some(title) = above.filter(|title| title.names.len() == columns) {
                wanted.places(&title.names)?;
            }
            let names =
                unnamed(columns).ok_or_else(|| format!("line {line}: {columns} numbers stand under no header"))?;
            header.names.iter_mut().zip(names).for_each(|(cell, name)| *cell = name.to_string());
            return Ok((Self { lines: line - 1, ..header }, wanted.places(names)?));
        }
        if head.trim_ascii().is_empty() {
            return Err("is empty".into());
        }
        let widest = titles.iter().take(16).min_by_key(|title| (title.separator == b' ', Reverse(title.names.len())));
        widest.map(|title| wanted.places(&title.names)).transpose()?;
        Err("has no header".into())
    }
}
