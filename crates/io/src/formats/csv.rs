//! Points as comma-separated text. All cells are numbers, so none is ever quoted.

use crate::output_scan::Label;
use std::fs::File;
use std::io::{self, Write};

use super::record::RecordFields;
use super::{Place, Scratch, Sink};
use crate::output_scan::{OutputScan, Tags};
use osiray_models::cloud::Point;
use osiray_world::NO_OBJECT;

pub const HEADER: &str = "frame,time_s,x,y,z,intensity,reflectivity,range_m,azimuth_deg,elevation_deg,\
                      radial_velocity_m_s,pulse_width_m,ring,echo,beam_id,clutter,object_id,class";
/// More than any row takes.
const ROW_BYTES: usize = 1024;
/// Text is written while it is still in the cache.
const BLOCK_BYTES: usize = 1 << 18;

/// The four digits of each number below 10,000.
static DIGITS: [[u8; 4]; 10_000] = {
    let (mut digits, mut number) = ([[0; 4]; 10_000], 0);
    while number < digits.len() {
        let places = [number / 1000, number / 100 % 10, number / 10 % 10, number % 10];
        digits[number] =
            [places[0] as u8 + b'0', places[1] as u8 + b'0', places[2] as u8 + b'0', places[3] as u8 + b'0'];
        number += 1;
    }
    digits
};

/// Text in memory that has room for it. Each number is followed by a comma.
struct Row<'a> {
    text: &'a mut [u8],
    length: usize,
}

impl Row<'_> {
    /// Keeps the first `kept` of `bytes`. Copying all is faster, since their number is fixed.
    #[inline(always)]
    fn put(&mut self, bytes: &[u8], kept: usize) {
        self.text[self.length..][..bytes.len()].copy_from_slice(bytes);
        self.length += kept;
    }

    #[inline(always)]
    fn word(&mut self, text: &str) {
        self.put(text.as_bytes(), text.len());
    }

    #[inline(always)]
    fn digits(&mut self, number: u64) {
        match DIGITS.get(number as usize).filter(|_| number < 10_000) {
            Some(&digits) => {
                let zeros = usize::from(number < 10) + usize::from(number < 100) + usize::from(number < 1000);
                self.put(&(u32::from_le_bytes(digits) >> (8 * zeros)).to_le_bytes(), 4 - zeros);
            }
            None => self.word(itoa::Buffer::new().format(number)),
        }
    }

    #[inline(always)]
    fn whole(&mut self, number: u64) {
        self.digits(number);
        self.word(",");
    }

    /// With four decimals.
    #[inline(always)]
    fn decimal(&mut self, value: f64) {
        if value.abs() < 1e14 {
            let steps = (value.abs() * 1e4 + 0.5) as i64 as u64;
            self.put(b"-", usize::from((value < 0.0) & (steps > 0)));
            self.digits(steps / 10_000);
            self.word(".");
            self.put(&DIGITS[(steps % 10_000) as usize], 4);
        } else {
            self.word(zmij::Buffer::new().format(value));
        }
        self.word(",");
    }

    #[inline(always)]
    fn seconds(&mut self, time_ns: i64) {
        let (seconds, nanos) =
            (time_ns.unsigned_abs() / 1_000_000_000, (time_ns.unsigned_abs() % 1_000_000_000) as usize);
        self.put(b"-", usize::from(time_ns < 0));
        self.digits(seconds);
        self.put(&[b'.', DIGITS[nanos / 100_000_000][3]], 2);
        self.put(&DIGITS[nanos / 10_000 % 10_000], 4);
        self.put(&DIGITS[nanos % 10_000], 4);
        self.word(",");
    }

    #[inline(always)]
    fn measurements(&mut self, point: &Point, tags: Tags) {
        let [x, y, z] = point.position_m;
        for value in [x, y, z, point.intensity_percent, point.reflectivity_percent, point.range_m] {
            self.decimal(value.into());
        }
        self.decimal(point.azimuth_rad.to_degrees());
        self.decimal(point.elevation_rad.to_degrees());
        self.decimal(point.radial_velocity_m_s.into());
        self.decimal(point.pulse_width_m.into());
        for number in [point.ring, point.echo, point.beam_id, point.kind.clutter_code().into()] {
            self.whole(number.into());
        }
        if point.object_id != NO_OBJECT {
            self.digits(point.object_id);
        }
        self.word(",");
        self.whole(Label::of(point, tags.class).class.into());
    }

    #[inline(always)]
    fn end(&mut self) {
        self.text[self.length - 1] = b'\n';
    }
}

pub struct CsvSink {
    file: File,
    layout: RecordFields,
}

impl CsvSink {
    pub fn new(mut file: File, layout: RecordFields) -> io::Result<Self> {
        writeln!(file, "{HEADER}{}", if layout.has_sensors { ",sensor" } else { "" })?;
        Ok(Self { file, layout })
    }
}

impl Sink for CsvSink {
    fn write(&mut self, place: Place, scan: &mut OutputScan, scratch: &mut Scratch) -> io::Result<()> {
        scratch.points.resize(BLOCK_BYTES + ROW_BYTES, 0);
        let (mut length, mut is_empty, mut written) = (0, true, Ok(()));
        scan.for_each(|point, tags| {
            let mut row = Row { text: &mut scratch.points, length };
            row.whole(place.frame);
            row.seconds(scan.time_ns(point));
            row.measurements(point, tags);
            if self.layout.has_sensors {
                row.whole(tags.sensor.into());
            }
            row.end();
            (length, is_empty) = (row.length, false);
            if length >= BLOCK_BYTES {
                if written.is_ok() {
                    written = self.file.write_all(&scratch.points[..length]);
                }
                length = 0;
            }
        });
        written?;
        let mut row = Row { text: &mut scratch.points, length };
        // CSV has no header in which to count the scans, so an empty one leaves a row with no point in it.
        if is_empty && self.layout.has_frames {
            row.whole(place.frame);
            row.seconds(scan.end_ns());
            row.word("NaN,NaN,NaN,");
            row.word(&",".repeat(HEADER.split(',').count() - 5 + usize::from(self.layout.has_sensors)));
            row.end();
        }
        self.file.write_all(&row.text[..row.length])
    }
}
