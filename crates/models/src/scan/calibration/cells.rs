//! Tables that have no line of column names, cell by cell.

use super::{MAX_CHANNELS, Parsed, at_line, bounded};

/// A row of each channel, and a few of headings.
const MAX_ROWS: usize = MAX_CHANNELS + 8;
const MAX_CELLS: usize = 65;

/// It has at least one cell.
pub(super) struct Row {
    pub line: u64,
    pub cells: Vec<String>,
}

/// Without empty rows, comments, and the empty cells that end a row.
pub(super) fn rows(text: &str) -> Parsed<Vec<Row>> {
    // A spreadsheet's "#DIV/0!" is no comment.
    let lines = text.lines().zip(1..).filter(|(line, _)| line.split(' ').next() != Some("#"));
    let is_used = |&separator: &char| lines.clone().any(|(line, _)| line.trim().contains(separator));
    let separator = [';', '\t'].into_iter().find(is_used).unwrap_or(',');
    let mut rows = Vec::new();
    for (text, line) in lines {
        let is_filler = |letter: char| letter.is_whitespace() || letter == '"';
        let text = text.trim_end_matches(|letter| letter == separator || is_filler(letter));
        let cells = text.split(separator).take(MAX_CELLS + 1).map(|cell| cell.trim_matches(is_filler).to_owned());
        rows.extend((!text.is_empty()).then(|| Row { line, cells: cells.collect() }));
        if rows.len() > MAX_ROWS || rows.last().is_some_and(|row| row.cells.len() > MAX_CELLS) {
            return Err(at_line(line, format_args!("the limit is {MAX_CHANNELS} channels and {MAX_CELLS} columns")));
        }
    }
    Ok(rows)
}

impl Row {
    /// Empty beyond the end of the row.
    pub fn text(&self, place: usize) -> &str {
        self.cells.get(place).map_or("", String::as_str)
    }

    /// A comma in a cell is a decimal mark.
    pub fn parsed(&self, place: usize) -> Option<f64> {
        self.text(place).replace(',', ".").replace('\u{2212}', "-").parse().ok()
    }

    pub fn number(&self, place: usize, name: &str, [low, high]: [f64; 2]) -> Parsed<f64> {
        let value =
            self.parsed(place).ok_or_else(|| format!("{name} must be a number, not \"{:.40}\"", self.text(place)));
        value.and_then(|value| bounded(name, value, low, high)).map_err(|reason| at_line(self.line, reason))
    }

    pub fn check_width(&self, columns: usize) -> Parsed<()> {
        let reason = format_args!("it has {} values, but the table has {columns} columns", self.cells.len());
        if self.cells.len() == columns { Ok(()) } else { Err(at_line(self.line, reason)) }
    }
}
