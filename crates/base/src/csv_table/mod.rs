//! Tables in text files, as people and spreadsheets save them.

mod header;
mod names;
mod reader;

use std::io::{Cursor, Read as _};
use std::{error::Error, fs::File, path::Path};

use encoding_rs_io::DecodeReaderBytes;

use header::{HEAD_LENGTH, Header};
pub use names::Wanted;
use names::letters_and_digits;
pub use names::{Field, Places};
pub use reader::CsvReader;

/// Of a file that is read whole.
const MAX_TABLE_BYTES: u64 = 1 << 28;

/// The error is the reason, after its line where it has one.
pub type Parsed<T> = Result<T, String>;
/// The same where I/O may fail too.
type Read<T> = Result<T, Box<dyn Error>>;

pub fn bytes(path: &Path) -> Parsed<Vec<u8>> {
    let read = || -> Read<Vec<u8>> {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        // A device states no length.
        if file.metadata()?.len() > MAX_TABLE_BYTES
            || file.take(MAX_TABLE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_TABLE_BYTES
        {
            return Err(format!("it is larger than {} MiB", MAX_TABLE_BYTES >> 20).into());
        }
        Ok(bytes)
    };
    read().map_err(|error| error.to_string())
}

/// With `\n` at the ends of its lines.
pub fn text(path: &Path) -> Parsed<String> {
    let mut decoded = Vec::new();
    DecodeReaderBytes::new(&*bytes(path)?).read_to_end(&mut decoded).map_err(|error| error.to_string())?;
    let text = String::from_utf8_lossy(&decoded).replace("\r\n", "\n").replace('\r', "\n");
    let refusal = "it is binary, or UTF-16 with no byte-order mark; save it as UTF-8 text";
    if text.contains('\0') { Err(refusal.into()) } else { Ok(text) }
}

pub fn at_line(line: u64, reason: impl std::fmt::Display) -> String {
    format!("line {line}: {reason}")
}

pub fn bounded(name: &str, value: f64, low: f64, high: f64) -> Parsed<f64> {
    if (low..=high).contains(&value) {
        Ok(value)
    } else {
        Err(format!("{name} must be from {low} to {high}, not {value}"))
    }
}

/// A column, and the values that it may hold.
pub struct Column {
    pub names: Field,
    pub limits: [f64; 2],
}

/// A small table of numbers, whose header says which columns to read.
pub struct CsvTable<'a> {
    text: &'a str,
    header: Header,
}

impl<'a> CsvTable<'a> {
    /// One of `header_words` tells the header from a title above it, and `wanted` names the columns for the error if
    /// there is none.
    pub fn new(text: &'a str, header_words: &[&str], wanted: &str) -> Parsed<Self> {
        let header = Header::with_word(&text.as_bytes()[..text.len().min(HEAD_LENGTH)], header_words);
        Ok(Self { text, header: header.ok_or_else(|| format!("there is no header line with a column of {wanted}"))? })
    }

    fn places(&self, column: &Column) -> Vec<usize> {
        let is_named =
            |title: &str| column.names.iter().any(|name| letters_and_digits(name) == letters_and_digits(title));
        (0..self.header.names.len()).filter(|&place| is_named(&self.header.names[place])).collect()
    }

    /// The number of columns that have a name.
    pub fn width(&self) -> usize {
        self.header.names.iter().filter(|title| !title.is_empty()).count()
    }

    pub fn has(&self, column: &Column) -> bool {
        !self.places(column).is_empty()
    }

    /// The line and the values of each row that is not empty; at least one.
    pub fn rows<const N: usize>(&self, columns: [&Column; N]) -> Parsed<Vec<(u64, [f64; N])>> {
        let (mut places, header_line) = ([0; N], self.header.lines as u64);
        for (place, column) in places.iter_mut().zip(columns) {
            let found = self.places(column);
            let [only] = found[..] else {
                let reason = format_args!("expected one column \"{}\", found {}", column.names[0], found.len());
                return Err(at_line(header_line, reason));
            };
            *place = only;
        }
        let rows = self.read(columns, places).map_err(|error| error.to_string())?;
        if rows.is_empty() { Err(at_line(header_line, "no rows follow the header")) } else { Ok(rows) }
    }

    fn read<const N: usize>(&self, columns: [&Column; N], places: [usize; N]) -> Read<Vec<(u64, [f64; N])>> {
        let found = (self.header.clone(), Places(places.map(Some)));
        let (mut reader, mut rows) = (CsvReader::new(Cursor::new(self.text.to_owned()), |_| Ok(found))?, Vec::new());
        while reader.advance()? {
            let values: [f64; N] = reader.numbers()?;
            for (field, Column { limits: [low, high], .. }) in columns.into_iter().enumerate() {
                let name = &self.header.names[places[field]];
                if reader.text(field).is_empty() {
                    return Err(reader.fault(format_args!("{name} must be a number, not \"\"")));
                }
                bounded(name, values[field], *low, *high).map_err(|reason| reader.fault(reason))?;
            }
            rows.push((reader.line(), values));
        }
        Ok(rows)
    }
}
