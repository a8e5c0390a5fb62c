//! Hesai's binary angle files. Numbers are little-endian, and azimuths run clockwise, with 90 degrees ahead.

use crate::scan::calibration::{Calibration, channel_count};
use crate::scan::table::{Channel, Deviation};
use osiray_base::csv_table::{Parsed, bounded};
use osiray_config::Direction;

const CHECKSUM_BYTES: usize = 32;
const MAX_MIRROR_SIDES: usize = 8;

pub fn read(bytes: &[u8]) -> Parsed<Calibration> {
    let [0xee, 0xff, major, minor, rest @ ..] = bytes else {
        return Err("it is not one of Hesai's correction files, which start with the bytes EE FF".into());
    };
    let mut reader = Reader(rest);
    let calibration = match (major, minor) {
        (1, 5) => at128(&mut reader),
        (2, 1) => ft120(&mut reader),
        (4, 2) => atx(&mut reader),
        _ => Err(format!("Hesai's format {major}.{minor} is not read, only 1.5 (AT128), 2.1 (FT120) and 4.2 (ATX)")),
    }?;
    match reader.0.len() {
        CHECKSUM_BYTES => Ok(calibration),
        left => Err(format!("{left} bytes follow its angles, where a checksum has {CHECKSUM_BYTES}")),
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn bytes<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or("it ends before its angles do")?;
        self.0 = rest;
        Ok(*bytes)
    }

    fn angles_deg<const N: usize, T: Into<f64>>(
        &mut self,
        count: usize,
        decode: fn([u8; N]) -> T,
        unit_deg: f64,
    ) -> Parsed<Vec<f64>> {
        bounded("the unit of its angles in degrees", unit_deg, 1e-6, 3.0)?;
        (0..count).map(|_| bounded("an angle", decode(self.bytes()?).into() * unit_deg, -360.0, 360.0)).collect()
    }
}

fn elevation(elevation_deg: f64) -> Parsed<f64> {
    bounded("an elevation", elevation_deg, -90.0, 90.0)
}

fn channels(elevations_deg: &[f64], offsets_deg: impl Iterator<Item = f64>) -> Parsed<Vec<Channel>> {
    channel_count(elevations_deg.len())?;
    let channel = |(number, (&elevation_deg, azimuth_offset_deg))| {
        Ok(Channel { number, elevation_deg: elevation(elevation_deg)?, azimuth_offset_deg, ..Channel::default() })
    };
    elevations_deg.iter().zip(offsets_deg).enumerate().map(channel).collect()
}

/// A mirror whose sides take turns. Each channel has corrections for every second degree of the mirror's turn.
fn at128(reader: &mut Reader) -> Parsed<Calibration> {
    const SAMPLES: usize = 180;
    let [count, sides, .., resolution] = reader.bytes::<12>()?.map(usize::from);
    bounded("the number of mirror sides", sides as f64, 1.0, MAX_MIRROR_SIDES as f64)?;
    let [coarse_deg, fine_deg] = [100.0, 25_600.0].map(|steps| resolution as f64 / steps);
    let starts_and_ends_deg = reader.angles_deg(2 * sides, u32::from_le_bytes, fine_deg)?;
    // Unlike all others, these offsets count to the left.
    let offsets_deg = reader.angles_deg(count, i32::from_le_bytes, fine_deg)?;
    let nominal = channels(&reader.angles_deg(count, i32::from_le_bytes, fine_deg)?, offsets_deg.into_iter())?;
    let clockwise_deg = reader.angles_deg(count * SAMPLES, i8::from_le_bytes, coarse_deg)?;
    let up_deg = reader.angles_deg(count * SAMPLES, i8::from_le_bytes, coarse_deg)?;

    let side = |start_deg: &f64| {
        let corrected = |channel: &Channel| {
            let samples = (0..SAMPLES).map(|sample| channel.number * SAMPLES + sample);
            let angles_deg = samples.map(|at| [-clockwise_deg[at], up_deg[at]]).collect();
            // The beam turns twice as far as the mirror, and points left at the start of a side.
            let deviation = Deviation { first_deg: 90.0 + 2.0 * start_deg, step_deg: -4.0, angles_deg };
            Channel { deviation: Some(deviation), ..channel.clone() }
        };
        nominal.iter().map(corrected).collect()
    };
    Ok(Calibration::Sides(starts_and_ends_deg[..sides].iter().map(side).collect()))
}

/// Even and odd scans have their own offsets.
fn atx(reader: &mut Reader) -> Parsed<Calibration> {
    let [_, _, count, low, high] = reader.bytes()?;
    let unit_deg = 1.0 / f64::from(u16::from_le_bytes([low, high]));
    let mut column = || reader.angles_deg(count.into(), i16::from_le_bytes, unit_deg);
    let (clockwise_deg, elevations_deg) = ([column()?, column()?], column()?);
    let sides = clockwise_deg.iter().map(|side| channels(&elevations_deg, side.iter().map(|deg| -deg)));
    sides.collect::<Parsed<_>>().map(Calibration::Sides)
}

/// Nothing moves, so each pixel has its direction, column after column.
fn ft120(reader: &mut Reader) -> Parsed<Calibration> {
    let [_, _, columns, rows, resolution] = reader.bytes()?.map(usize::from);
    let count = channel_count(columns * rows)?;
    let mut angles_deg = || reader.angles_deg(count, i32::from_le_bytes, resolution as f64 / 100.0);
    let direction = |(clockwise_deg, elevation_deg): (f64, f64)| {
        Ok(Direction { azimuth_deg: 90.0 - clockwise_deg, elevation_deg: elevation(elevation_deg)?, time_s: None })
    };
    angles_deg()?.into_iter().zip(angles_deg()?).map(direction).collect::<Parsed<_>>().map(Calibration::Directions)
}
