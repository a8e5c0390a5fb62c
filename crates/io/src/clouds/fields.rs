//! Any cloud file as rows of numbers, picked by the names of its fields.

use std::error::Error;
use std::io::BufRead;
use std::path::Path;

use super::{kitti, las, pcd, ply, text};
use crate::{FileError, InFile, has_ending};
pub use osiray_base::csv_table::Field;
pub(super) use osiray_base::csv_table::Wanted;

#[doc(hidden)]
pub type Parsed<T> = Result<T, Box<dyn Error>>;
pub(super) type Rows<const N: usize> = Box<dyn Iterator<Item = Parsed<[f64; N]>>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    Pcd,
    Ply,
    Las,
    Kitti,
    Text,
}

impl Encoding {
    const ENDINGS: [(&str, Self); 10] = [
        ("pcd", Self::Pcd),
        ("ply", Self::Ply),
        ("las", Self::Las),
        ("laz", Self::Las),
        ("bin", Self::Kitti),
        ("csv", Self::Text),
        ("tsv", Self::Text),
        ("txt", Self::Text),
        ("xyz", Self::Text),
        ("asc", Self::Text),
    ];

    pub fn of(path: &Path) -> Option<Self> {
        Self::ENDINGS.iter().find(|(ending, _)| has_ending(path, ending)).map(|&(_, encoding)| encoding)
    }
}

/// Streams the values of `fields`. The first `required` must be there; others are NaN if they are not.
pub fn read_fields<const N: usize>(
    path: &Path,
    fields: [Field; N],
    required: usize,
) -> Result<impl Iterator<Item = Result<[f64; N], FileError>> + use<N>, FileError> {
    let wanted = Wanted { fields, required };
    let rows = match Encoding::of(path) {
        Some(Encoding::Pcd) => pcd::open(path, wanted),
        Some(Encoding::Ply) => ply::open(path, wanted),
        Some(Encoding::Las) => las::open(path, wanted),
        Some(Encoding::Kitti) => kitti::open(path, wanted),
        Some(Encoding::Text) => text::open(path, wanted),
        None => {
            let endings = Encoding::ENDINGS.map(|(ending, _)| ending).join(", .");
            Err(format!("a point cloud must end in one of .osi, .mcap, .{endings}").into())
        }
    };
    let (rows, path) = (rows.in_file(path)?, path.to_owned());
    Ok(rows.map(move |row| row.in_file(&path)))
}

/// The next line that is not empty, which must hold `count` numbers.
pub(super) fn numbers_of_line(source: &mut impl BufRead, count: usize) -> Parsed<Vec<f64>> {
    let mut line = String::new();
    while line.trim().is_empty() {
        if source.read_line(&mut line)? == 0 {
            return Err("the file is cut off".into());
        }
    }
    let number = |word: &str| word.parse().map_err(|_| format!("\"{word:.40}\" is not a number"));
    let values = line.split_whitespace().map(number).collect::<Result<Vec<f64>, _>>()?;
    if values.len() == count { Ok(values) } else { Err(format!("it has {} values, not {count}", values.len()).into()) }
}

/// Names the point at which reading failed.
pub(super) fn at_point(number: u64, count: u64, cause: impl std::fmt::Display) -> Box<dyn Error> {
    format!("point {number} of {count} is damaged or missing: {cause}").into()
}
