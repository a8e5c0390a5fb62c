//! A CSV file of numbers under a header.

use std::{fs, path::Path};

use csv::{ReaderBuilder, StringRecord, Trim};

/// The error is the reason, after its line where it has one.
pub type Parsed<T> = Result<T, String>;

pub fn bytes(path: &Path) -> Parsed<Vec<u8>> {
    fs::read(path).map_err(|error| error.to_string())
}

pub fn text(path: &Path) -> Parsed<String> {
    let text =
        String::from_utf8_lossy(&bytes(path)?).trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    if text.contains('\0') { Err("it is binary or UTF-16; save it as UTF-8 text".into()) } else { Ok(text) }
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

/// A column: the names that it goes by, the usual one first, and the values that it may hold.
pub struct Column {
    pub names: &'static [&'static str],
    pub limits: [f64; 2],
}

pub struct Sheet<'a> {
    header: StringRecord,
    header_line: u64,
    separator: u8,
    body: &'a str,
}

const SEPARATORS: &[u8] = b"\t;|,";

fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_lowercase()
}

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .delimiter(separator)
        .from_reader(text.as_bytes())
}

impl<'a> Sheet<'a> {
    /// The lines of `text` end in `\n`. One of `header_words` tells the header from a title above it, and
    /// `wanted` names the columns for the error if there is none.
    pub fn new(text: &'a str, header_words: &[&str], wanted: &str) -> Parsed<Self> {
        let mut body = text;
        for (line, header_line) in text.split_inclusive('\n').zip(1..) {
            body = &body[line.len()..];
            let is_header = header_words.iter().any(|word| line.to_lowercase().contains(word));
            let separator = SEPARATORS.iter().find(|&separator| line.trim().as_bytes().contains(separator));
            if let Some(&separator) = separator.filter(|_| is_header) {
                let header = reader(line, separator).headers().map_err(|error| at_line(header_line, error))?.clone();
                return Ok(Self { header, header_line, separator, body });
            }
        }
        Err(format!("there is no header line with a column of {wanted}"))
    }

    fn places(&self, column: &Column) -> Vec<usize> {
        let is_named = |title: &str| column.names.iter().any(|name| letters(name) == letters(title));
        (0..self.header.len()).filter(|&place| is_named(&self.header[place])).collect()
    }

    /// The number of columns that have a name.
    pub fn width(&self) -> usize {
        self.header.iter().filter(|title| !title.is_empty()).count()
    }

    pub fn has(&self, column: &Column) -> bool {
        !self.places(column).is_empty()
    }

    /// The line and the values of each row that is not empty; at least one.
    pub fn rows<const N: usize>(&self, columns: [&Column; N]) -> Parsed<Vec<(u64, [f64; N])>> {
        let mut places = [0; N];
        for (place, column) in places.iter_mut().zip(columns) {
            let found = self.places(column);
            let [only] = found[..] else {
                let reason = format_args!("expected one column \"{}\", found {}", column.names[0], found.len());
                return Err(at_line(self.header_line, reason));
            };
            *place = only;
        }
        let (mut rows, mut reader, mut record) = (Vec::new(), reader(self.body, self.separator), StringRecord::new());
        while reader.read_record(&mut record).map_err(|error| error.to_string())? {
            // Taken from the row's end, since its stated start lies before the empty lines above it.
            let end = reader.position();
            let line = self.header_line + end.line() - u64::from(self.body[..end.byte() as usize].ends_with('\n'));
            if record.iter().any(|cell| !cell.is_empty()) {
                rows.push((line, self.values(&record, columns, places).map_err(|reason| at_line(line, reason))?));
            }
        }
        if rows.is_empty() { Err(at_line(self.header_line, "no rows follow the header")) } else { Ok(rows) }
    }

    fn values<const N: usize>(
        &self,
        record: &StringRecord,
        columns: [&Column; N],
        places: [usize; N],
    ) -> Parsed<[f64; N]> {
        if record.iter().skip(self.header.len()).any(|cell| !cell.is_empty()) {
            return Err(format!("{} values stand under {} column names", record.len(), self.header.len()));
        }
        let mut values = [0.0; N];
        for ((value, column), place) in values.iter_mut().zip(columns).zip(places) {
            let (name, cell) = (&self.header[place], record.get(place).unwrap_or(""));
            // Where commas do not separate cells, they are decimal marks.
            let number = if self.separator == b',' { cell.parse() } else { cell.replace(',', ".").parse() };
            let number = number.map_err(|_| format!("{name} must be a number, not \"{cell}\""))?;
            *value = bounded(name, number, column.limits[0], column.limits[1])?;
        }
        Ok(values)
    }
}
