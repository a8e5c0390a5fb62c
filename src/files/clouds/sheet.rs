//! A table in a text file, as people and spreadsheets save it, one row at a time.

use std::fmt::Display;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use csv::{ByteRecord, ReaderBuilder, Terminator};
use encoding_rs_io::DecodeReaderBytes;

use super::fields::{Field, Parsed, Places, Wanted};

const SEPARATORS: &[u8] = b"\t;|, ";
/// The header must lie within this many bytes.
const HEAD_LENGTH: u64 = 1 << 16;

/// The columns `N` of a table.
pub struct Sheet<const N: usize> {
    reader: csv::Reader<Box<dyn Read>>,
    record: ByteRecord,
    layout: Layout<N>,
    fields: [Field; N],
    /// Whether a decimal point, and whether a decimal comma, has been met.
    marks: [bool; 2],
}

struct Layout<const N: usize> {
    separator: u8,
    places: Places<N>,
    columns: usize,
    /// Of the title and the header.
    lines_before: usize,
}

fn reader<R: Read>(source: R, separator: u8) -> csv::Reader<R> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).terminator(Terminator::Any(b'\n')).delimiter(separator);
    builder.from_reader(source)
}

/// Runs of spaces count as one separator.
fn cells(record: &ByteRecord, separator: u8) -> impl Iterator<Item = &[u8]> {
    record.iter().map(<[u8]>::trim_ascii).filter(move |cell| separator != b' ' || !cell.is_empty())
}

fn split(line: &[u8], separator: u8) -> Vec<String> {
    let record = reader(line, separator).byte_headers().cloned().unwrap_or_default();
    let mut cells: Vec<String> = cells(&record, separator).map(|cell| String::from_utf8_lossy(cell).into()).collect();
    while cells.last().is_some_and(String::is_empty) {
        cells.pop();
    }
    cells
}

impl<const N: usize> Layout<N> {
    /// By the first line that names the required fields, or that has only numbers.
    fn find(head: &[u8], wanted: Wanted<N>, unnamed: impl Fn(usize) -> Option<Field>) -> Parsed<Self> {
        let mut titles: Vec<&[u8]> = Vec::new();
        for (index, line) in head.split(|&byte| byte == b'\n').enumerate() {
            let title = line.trim_ascii_start().strip_prefix(b"#").unwrap_or(line);
            for &separator in SEPARATORS {
                let names = split(title, separator);
                if let Ok(places) = wanted.places(&names) {
                    return Ok(Self { separator, places, columns: names.len(), lines_before: index + 1 });
                }
                let values = split(line, separator);
                let is_number = |cell: &String| cell.replace(',', ".").parse::<f64>().is_ok();
                if values.len() < 3 || !values.iter().all(is_number) {
                    continue;
                }
                // Names that are not understood may stand for another order or another unit.
                let above = titles.last().filter(|line| !line.starts_with(b"#")).map(|line| split(line, separator));
                if let Some(names) = above.filter(|names| names.len() == values.len()) {
                    wanted.places(&names)?;
                }
                let lack = || format!("line {}: {} numbers stand under no header", index + 1, values.len());
                let places = wanted.places(unnamed(values.len()).ok_or_else(lack)?)?;
                return Ok(Self { separator, places, columns: values.len(), lines_before: index });
            }
            titles.extend(Some(line).filter(|line| !line.trim_ascii().is_empty()));
        }
        let widest = titles.iter().take(8).flat_map(|line| SEPARATORS[..4].iter().map(|&at| split(line, at))).rev();
        wanted.places(&widest.max_by_key(Vec::len).ok_or("is empty")?)?;
        Err("has no header".into())
    }
}

impl<const N: usize> Sheet<N> {
    /// The first `required` of `fields` must be there. `unnamed` names the columns of a table that has no header,
    /// by their number.
    pub fn open(
        path: &Path,
        fields: [Field; N],
        required: usize,
        unnamed: impl Fn(usize) -> Option<Field>,
    ) -> Parsed<Self> {
        let (mut source, mut head) = (DecodeReaderBytes::new(File::open(path)?), Vec::new());
        source.by_ref().take(HEAD_LENGTH).read_to_end(&mut head)?;
        if !head.contains(&b'\n') && head.trim_ascii().contains(&b'\r') {
            return Err("its lines end in a carriage return alone; save it with LF or CRLF".into());
        }
        let layout = Layout::find(&head, Wanted { fields, required }, unnamed)?;
        let skipped = head.split_inclusive(|&byte| byte == b'\n').take(layout.lines_before).map(<[u8]>::len).sum();
        let body = Cursor::new(head.split_off(skipped)).chain(source).chain(&b"\n"[..]);
        let reader = reader::<Box<dyn Read>>(Box::new(body), layout.separator);
        Ok(Self { reader, record: ByteRecord::new(), layout, fields, marks: [false; 2] })
    }

    /// Goes to the next row that holds something; false at the end.
    pub fn advance(&mut self) -> Parsed<bool> {
        while self.reader.read_byte_record(&mut self.record)? {
            let cells = || cells(&self.record, self.layout.separator);
            let (count, columns) = (cells().count(), self.layout.columns);
            // A spreadsheet's "#DIV/0!" in a whole row is no comment.
            let is_comment = matches!(self.record[0], [b'#'] | [b'#', b' ', ..])
                || self.record[0].starts_with(b"#") && count != columns;
            if is_comment || cells().all(<[u8]>::is_empty) {
                continue;
            }
            if count < columns || cells().skip(columns).any(|cell| !cell.is_empty()) {
                return Err(self.fault(format_args!("it has {count} values, but the table has {columns} columns")));
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// Names the line of the present row.
    pub fn fault(&self, cause: impl Display) -> Box<dyn std::error::Error> {
        format!("line {}: {cause}", self.layout.lines_before as u64 + self.reader.position().line() - 1).into()
    }

    pub fn has(&self, field: usize) -> bool {
        self.layout.places.0[field].is_some()
    }

    fn cell<'a>(record: &'a ByteRecord, layout: &Layout<N>, field: usize) -> std::borrow::Cow<'a, str> {
        let cell = layout.places.0[field].and_then(|place| match layout.separator {
            b' ' => cells(record, b' ').nth(place),
            _ => record.get(place).map(<[u8]>::trim_ascii),
        });
        String::from_utf8_lossy(cell.unwrap_or_default())
    }

    /// Empty for a field that the table lacks.
    pub fn text(&self, field: usize) -> String {
        Self::cell(&self.record, &self.layout, field).into()
    }

    /// The first `M` fields of the row; NaN where a cell is empty or the table lacks the field.
    pub fn numbers<const M: usize>(&mut self) -> Parsed<[f64; M]> {
        let mut values = [f64::NAN; M];
        for (field, value) in values.iter_mut().enumerate() {
            let cell = Self::cell(&self.record, &self.layout, field);
            if cell.is_empty() {
                continue;
            }
            let has_comma = self.layout.separator != b',' && cell.contains(',');
            let (name, parsed) =
                (self.fields[field][0], if has_comma { cell.replace(',', ".").parse() } else { cell.parse() });
            *value = parsed.map_err(|_| self.fault(format_args!("{name} must be a number, not \"{cell:.40}\"")))?;
            self.marks = [self.marks[0] || cell.contains('.'), self.marks[1] || has_comma];
            if self.marks == [true; 2] {
                return Err(self.fault(format_args!(
                    "{name} is \"{cell}\", but the file has both points and commas in numbers; use one decimal mark and no grouping"
                )));
            }
        }
        Ok(values)
    }
}
