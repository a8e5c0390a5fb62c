//! A TIS's readings as OSI detections and as its own table, byte for byte as `prost` would write them.

use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint};

use super::cursor::{Cursor, LENGTH_DELIMITED, WINDOW, key};
use super::output::{Header, LIDAR_SENSOR_TAG, RADAR_SENSOR_TAG};
use super::{SensorDataBuffer, TisData};
use osiray_config::TisConfig;
use osiray_models::tis::{Reading, Signal, intensity_percent};

const BEAM_ID_TAG: u32 = 4;
const TARGET_ID_TAG: u32 = 5;
const TARGET_TYPE_TAG: u32 = 6;
const FIRST_SIGNAL_TAG: u32 = 7;

/// So many readings stay in the fastest cache while each of their columns is written.
const READINGS_AT_ONCE: usize = 128;

/// `elevation_factor` turns an upward elevation into the output's.
pub fn encode_detections(
    header: &Header,
    config: &TisConfig,
    readings: &[Reading],
    elevation_factor: f64,
    buffer: &mut SensorDataBuffer,
) {
    let is_lidar = config.is_technology("lidar");
    let (out, mut length, mut count) = (buffer.room((readings.len() + 1) * WINDOW), 0, 0);
    for reading in readings.iter().filter(|reading| !reading.is_empty()) {
        let window = out[length..].first_chunk_mut().expect("a window for each reading");
        let (mut cursor, [azimuth_rad, elevation_rad]) = (Cursor { window, length: 0 }, reading.angles_rad());
        cursor.put([key(2, LENGTH_DELIMITED), 0]);
        cursor.double(1, 1.0);
        cursor.identifier(2, reading.target_id);
        cursor.put([key(3, LENGTH_DELIMITED), 27]);
        cursor.double(1, reading[Signal::Range]);
        cursor.double(2, azimuth_rad);
        // Adding zero turns -0 into 0.
        cursor.double(3, elevation_rad * elevation_factor + 0.0);
        if config.coherent && !is_lidar {
            cursor.double(5, reading[Signal::Doppler]);
        }
        if config.response_model {
            cursor.double(7, if is_lidar { intensity_percent(reading[Signal::Rcs]) } else { reading[Signal::Rcs] });
        }
        if config.coherent && is_lidar {
            cursor.double(12, reading[Signal::Doppler]);
        }
        if is_lidar {
            cursor.identifier(
                13,
                u64::from(reading.beam_id + u32::from(reading.echo) * osiray_models::cloud::Point::ECHO_STEP),
            );
        }
        cursor.window[1] = cursor.length as u8 - 2;
        length += cursor.length;
        count += 1;
    }
    buffer.complete(header, if is_lidar { LIDAR_SENSOR_TAG } else { RADAR_SENSOR_TAG }, length, count);
}

/// Appends a packed field of zeros, and returns where its values start.
fn add_column(out: &mut Vec<u8>, tag: u32, length: usize) -> usize {
    encode_key(tag, WireType::LengthDelimited, out);
    encode_varint(length as u64, out);
    out.resize(out.len() + length, 0);
    out.len() - length
}

fn fill<const N: usize>(column: &mut [u8], first: usize, readings: &[Reading], value: impl Fn(&Reading) -> [u8; N]) {
    for (bytes, reading) in column[first * N..].as_chunks_mut().0.iter_mut().zip(readings) {
        *bytes = value(reading);
    }
}

/// Replaces `out` with an encoded [`TisData`].
pub fn encode_table(header: &Header, config: &TisConfig, readings: &[Reading], out: &mut Vec<u8>) {
    let opening = TisData {
        scan_end_ns: Some(header.end_ns),
        cycle_counter: Some(header.cycle),
        sensor_id: Some(header.physical_id),
        ..TisData::default()
    };
    out.clear();
    opening.encode(out).expect("a Vec grows");
    if readings.is_empty() {
        return;
    }
    let [beam_ids, target_ids, target_types] = [(BEAM_ID_TAG, 4), (TARGET_ID_TAG, 8), (TARGET_TYPE_TAG, 1)]
        .map(|(tag, width)| add_column(out, tag, width * readings.len()));
    let signals = Signal::ALL.map(|signal| {
        signal
            .is_measured(config)
            .then(|| (signal, add_column(out, FIRST_SIGNAL_TAG + signal as u32, 4 * readings.len())))
    });
    for (readings, first) in readings.chunks(READINGS_AT_ONCE).zip((0..).step_by(READINGS_AT_ONCE)) {
        fill(&mut out[beam_ids..], first, readings, |reading| reading.beam_id.to_le_bytes());
        fill(&mut out[target_ids..], first, readings, |reading| reading.target_id.to_le_bytes());
        fill(&mut out[target_types..], first, readings, |reading| [reading.target_type as u8]);
        for (signal, start) in signals.into_iter().flatten() {
            fill(&mut out[start..], first, readings, |reading| reading[signal].to_le_bytes());
        }
    }
}
