//! A table in a text file, as people and spreadsheets save it, one row at a time.

use std::fmt::Display;
use std::io::{self, Cursor, Read as _};

use csv::ByteRecord;

use super::Read;
use super::header::{HEAD_LENGTH, Header, cells, plain, reader};
use super::names::Places;

/// The columns `N` of a table.
pub struct CsvReader<const N: usize> {
    reader: csv::Reader<Box<dyn io::Read>>,
    record: ByteRecord,
    header: Header,
    places: Places<N>,
    /// Whether a decimal point, and whether a decimal comma, has been met.
    marks: [bool; 2],
}

/// Text whose lines end in a carriage return alone.
struct ReturnsAsFeeds(Box<dyn io::Read>);

fn feed_lines(text: &mut [u8]) {
    text.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
}

impl io::Read for ReturnsAsFeeds {
    fn read(&mut self, text: &mut [u8]) -> io::Result<usize> {
        self.0.read(text).inspect(|&length| feed_lines(&mut text[..length]))
    }
}

/// Whether a cell marks its row as one that a spreadsheet has computed from the others, as in "Total" or "Car Average:".
fn is_summary_label(cell: &[u8]) -> bool {
    const WORDS: [&str; 10] =
        ["total", "totals", "subtotal", "sum", "mean", "average", "median", "summe", "gesamt", "mittelwert"];
    // Most cells are numbers.
    if !cell.first().is_some_and(u8::is_ascii_alphabetic) {
        return false;
    }
    let mut words = cell.split(|byte| b" :(".contains(byte));
    words.any(|word| WORDS.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes())))
}

impl<const N: usize> CsvReader<N> {
    /// The first `required` of `fields` must be there. `unnamed` names the columns of a table that has no header,
    /// by their number.
    pub fn open(
        path: &std::path::Path,
        fields: [super::Field; N],
        required: usize,
        unnamed: impl Fn(usize) -> Option<super::Field>,
    ) -> Read<Self> {
        let source = encoding_rs_io::DecodeReaderBytes::new(std::fs::File::open(path)?);
        Self::new(source, |head| Header::of_fields(head, super::Wanted { fields, required }, unnamed))
    }

    /// `find` is given the start of the text.
    pub(super) fn new(
        mut source: impl io::Read + 'static,
        find: impl FnOnce(&[u8]) -> Read<(Header, Places<N>)>,
    ) -> Read<Self> {
        let mut head = Vec::new();
        source.by_ref().take(HEAD_LENGTH as u64).read_to_end(&mut head)?;
        let mut source: Box<dyn io::Read> = Box::new(source);
        if !head.contains(&b'\n') && head.contains(&b'\r') {
            feed_lines(&mut head);
            source = Box::new(ReturnsAsFeeds(source));
        }
        let (header, places) = find(&head)?;
        let skipped = head.split_inclusive(|&byte| byte == b'\n').take(header.lines).map(<[u8]>::len).sum();
        let body = Cursor::new(head.split_off(skipped)).chain(source).chain(&b"\n"[..]);
        let reader = reader::<Box<dyn io::Read>>(Box::new(body), header.separator);
        Ok(Self { reader, record: ByteRecord::new(), header, places, marks: [false; 2] })
    }

    /// Goes to the next row of data; false at the end.
    pub fn advance(&mut self) -> Read<bool> {
        while self.reader.read_byte_record(&mut self.record)? {
            let cells = || cells(&self.record, self.header.separator);
            let (count, columns) = (cells().count(), self.header.names.len());
            // A spreadsheet's "#DIV/0!" in a whole row is no comment.
            let is_comment = matches!(self.record[0], [b'#'] | [b'#', b' ', ..])
                || self.record[0].starts_with(b"#") && count != columns;
            if is_comment || cells().all(<[u8]>::is_empty) || cells().any(is_summary_label) {
                continue;
            }
            if count < columns || cells().skip(columns).any(|cell| !cell.is_empty()) {
                return Err(self.fault(format_args!("it has {count} values, but the table has {columns} columns")));
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// Of the present row.
    pub(super) fn line(&self) -> u64 {
        self.header.lines as u64 + self.reader.position().line() - 1
    }

    /// Names the line of the present row.
    pub fn fault(&self, cause: impl Display) -> Box<dyn std::error::Error> {
        super::at_line(self.line(), cause).into()
    }

    pub fn has(&self, field: usize) -> bool {
        self.places.0[field].is_some()
    }

    /// Empty for a field that the table lacks.
    pub fn text(&self, field: usize) -> std::borrow::Cow<'_, str> {
        let cell = self.places.0[field].and_then(|place| match self.header.separator {
            b' ' => cells(&self.record, b' ').nth(place),
            _ => self.record.get(place).map(<[u8]>::trim_ascii),
        });
        String::from_utf8_lossy(cell.unwrap_or_default())
    }

    /// The first `M` fields of the row; NaN where a cell is empty or the table lacks the field.
    pub fn numbers<const M: usize>(&mut self) -> Read<[f64; M]> {
        let (mut values, mut marks) = ([f64::NAN; M], self.marks);
        for (field, value) in values.iter_mut().enumerate() {
            let cell = self.text(field);
            if cell.is_empty() {
                continue;
            }
            let has_comma = self.header.separator != b',' && cell.contains(',');
            let name = self.places.0[field].map_or("", |place| &self.header.names[place]);
            let parsed = if has_comma || !cell.is_ascii() { plain(&cell).parse() } else { cell.parse() };
            *value = parsed.map_err(|_| self.fault(format_args!("{name} must be a number, not \"{cell:.40}\"")))?;
            marks = [marks[0] || cell.contains('.'), marks[1] || has_comma];
            if marks == [true; 2] {
                return Err(self.fault(format_args!(
                    "{name} is \"{cell}\", but the file has both points and commas in numbers; use one decimal mark and no grouping"
                )));
            }
        }
        self.marks = marks;
        Ok(values)
    }
}
