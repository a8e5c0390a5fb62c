//! Traces in and out: MCAP, rigs, live input, and what goes wrong with files.

use crate::common;
mod damage;
mod forms;
#[cfg(target_os = "linux")]
mod keeping;
mod live;
mod mcap_files;
mod rigs;
#[cfg(target_os = "linux")]
mod writing;

use std::collections::BTreeMap;
use std::{fs, process::Command};

use common::program::Folder;
use common::{base, block, truth};
use osiray::osi::{Message, osi3};

const SMALL: &str = "--sensor ideal --set scan.azimuth.count=90 --set scan.elevation.count=8";
const SPEED_M_S: f64 = 10.0;
/// The near face of object 7.
const WALL_X_M: f64 = 29.5;

/// The host drives at a wall, with a frame every 50 ms.
fn drive(frames: u32) -> Vec<osi3::GroundTruth> {
    let frame = |step: u32| {
        let time_s = 0.05 * f64::from(step);
        let mut frame = truth(time_s, vec![block(7, [WALL_X_M + 0.5, 0.0, 4.0], [1.0, 20.0, 8.0])]);
        base(&mut frame.moving_object[0]).position = Some([SPEED_M_S * time_s, 0.0, 0.75].into());
        frame
    };
    (0..frames).map(frame).collect()
}

fn encoded(frames: &[impl Message]) -> Vec<Vec<u8>> {
    frames.iter().map(Message::encode_to_vec).collect()
}

/// With `in.osi`, and its five scans in `expected.osi`.
fn with_trace() -> Folder {
    let folder = Folder::new();
    folder.write_trace("in.osi", drive(9));
    folder.run(&format!("run in.osi {SMALL} -o expected.osi")).ends(0, "5 scans");
    folder
}

fn read(folder: &Folder, name: &str) -> Vec<u8> {
    fs::read(folder.path(name)).unwrap()
}

fn program(folder: &Folder, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_osiray"));
    command.args(arguments.split_whitespace()).current_dir(folder.path(""));
    command
}

/// An empty cell is NaN.
fn rows(folder: &Folder, name: &str) -> Vec<BTreeMap<String, f64>> {
    let filled =
        |row: BTreeMap<String, Option<f64>>| row.into_iter().map(|(key, cell)| (key, cell.unwrap_or(f64::NAN)));
    csv::Reader::from_path(folder.path(name)).unwrap().deserialize().map(|row| filled(row.unwrap()).collect()).collect()
}

/// Each channel is a topic, a schema's name and messages, which are 50 ms apart.
fn mcap_file(options: mcap::WriteOptions, channels: &[(&str, &str, &[Vec<u8>])]) -> Vec<u8> {
    let mut writer = options.compression_threads(0).create(std::io::Cursor::new(Vec::new())).unwrap();
    let mut add = |&(topic, schema, _): &(&str, &str, _)| {
        let schema_id = writer.add_schema(schema, "protobuf", b"").unwrap();
        writer.add_channel(schema_id, topic, "protobuf", &BTreeMap::new()).unwrap()
    };
    let ids: Vec<u16> = channels.iter().map(&mut add).collect();
    for index in 0..channels.iter().map(|(.., messages)| messages.len()).max().unwrap_or(0) {
        for (&channel_id, (.., messages)) in ids.iter().zip(channels).filter(|(_, (.., all))| index < all.len()) {
            let time_ns = 50_000_000 * index as u64;
            let header =
                mcap::records::MessageHeader { channel_id, sequence: 0, log_time: time_ns, publish_time: time_ns };
            writer.write_to_known_channel(&header, &messages[index]).unwrap();
        }
    }
    writer.finish().unwrap();
    writer.into_inner().into_inner()
}
