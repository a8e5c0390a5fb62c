//! Points as text, with or without a header.

use std::path::Path;

use super::CsvReader;
use super::fields::{Parsed, Rows, Wanted};

pub fn open<const N: usize>(path: &Path, wanted: Wanted<N>) -> Parsed<Rows<N>> {
    let unnamed = |count| -> &[&str] { if count == 4 { &["x", "y", "z", "intensity"] } else { &["x", "y", "z"] } };
    let mut csv = CsvReader::open(path, wanted.fields, wanted.required, |count| (count >= 3).then(|| unnamed(count)))?;
    Ok(Box::new(std::iter::from_fn(move || match csv.advance() {
        Ok(has_row) => has_row.then(|| csv.numbers()),
        Err(cause) => Some(Err(cause)),
    })))
}
