//! Compressed traces, traces in text form, and views inside SensorData. Protobuf's own text is in `interop/test_traces.py`.

use std::io::Read;

use liblzma::stream::{LzmaOptions, Stream};
use osiray::files::{Origin, Trace, TraceKind, TraceSelection};
use prost_reflect::{DescriptorPool, DynamicMessage, text_format::FormatOptions};
use rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

use super::*;

/// With a small dictionary, which keeps the decoder's memory small too.
pub fn xz(bytes: &[u8]) -> Vec<u8> {
    liblzma::encode_all(bytes, 0).unwrap()
}

fn lzma(bytes: &[u8]) -> Vec<u8> {
    let (encoder, mut packed) = (Stream::new_lzma_encoder(&LzmaOptions::new_preset(0).unwrap()).unwrap(), Vec::new());
    liblzma::read::XzEncoder::new_stream(bytes, encoder).read_to_end(&mut packed).unwrap();
    packed
}

/// As the library prints them, with nothing between them.
pub fn text(schema: &str, frames: &[Vec<u8>]) -> String {
    let message = DescriptorPool::decode(osiray::osi::DESCRIPTORS).unwrap().get_message_by_name(schema).unwrap();
    let printed = |frame: &Vec<u8>| {
        let decoded = DynamicMessage::decode(message.clone(), &frame[..]).unwrap();
        decoded.to_text_format_with_options(&FormatOptions::new().pretty(true)) + "\n"
    };
    frames.iter().map(printed).collect()
}

#[track_caller]
fn gives_the_expected_scans(folder: &Folder, name: &str, content: impl AsRef<[u8]>) {
    fs::write(folder.path(name), content).unwrap();
    folder.run(&format!("run {name} {SMALL} -o out.osi")).ends(0, "5 scans");
    assert!(read(folder, "out.osi") == read(folder, "expected.osi"), "{name}");
}

#[test]
fn every_form_of_a_trace_gives_the_same_scans() {
    let folder = with_trace();
    let (binary, text) = (read(&folder, "in.osi"), text("osi3.GroundTruth", &encoded(&drive(9))));
    gives_the_expected_scans(&folder, "a.osi.xz", xz(&binary));
    gives_the_expected_scans(&folder, "a.LZMA", lzma(&binary));
    gives_the_expected_scans(&folder, "joined.xz", [xz(&binary[..100]), xz(&binary[100..])].concat());
    gives_the_expected_scans(&folder, "a.txth", &text);
    gives_the_expected_scans(&folder, "a.txth.xz", xz(text.as_bytes()));
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    gives_the_expected_scans(&folder, "a.txth", Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes)));

    fs::write(folder.path("scans.osi.xz"), xz(&read(&folder, "expected.osi"))).unwrap();
    folder.run("compare scans.osi.xz expected.osi --reach 5 --max point_cloud.chamfer_m=0").ends(0, "");
    fs::write(folder.path("m.json"), r#"{"traces": "*.txth.xz", "sensors": ["tis"], "output": "o/{trace}.osi"}"#)
        .unwrap();
    folder.run("batch m.json").ends(0, "");
    assert!(folder.path("o/a.osi").exists());
}

#[test]
fn a_damaged_or_greedy_file_is_answered_with_the_place_and_the_cause() {
    let folder = with_trace();
    let (binary, text) = (read(&folder, "in.osi"), text("osi3.GroundTruth", &encoded(&drive(9))));
    let (packed, mut greedy) = (xz(&binary), lzma(&binary));
    // The size of its dictionary.
    greedy[1..5].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    let last = text.rfind("height: ").unwrap();
    let line = text[..last].lines().count();
    for (name, content, code, cause) in [
        ("a.xz", packed[..packed.len() - 5].into(), 1, "premature eof; wrote 5 scans"),
        ("a.xz", binary.clone(), 1, "cannot be read in frame 0"),
        ("a.lzma", greedy, 1, "memory limit"),
        ("a.xz", xz(&[0xff; 1 << 20]), 1, "and the limit is"),
        ("a.txth", binary, 1, "holds no OSI message in text form"),
        ("a.txth", Vec::new(), 1, "is empty"),
        ("a.txth", text[..last].into(), 1, "is cut off in the frame from line"),
        (
            "a.txth",
            format!("{}height: tall{}", &text[..last], &text[last + 8..]).into(),
            0,
            &format!("line {line}: height: "),
        ),
    ] {
        fs::write(folder.path(name), content).unwrap();
        folder.run(&format!("run {name} {SMALL} -o out.osi")).ends(code, cause);
    }
    fs::File::create(folder.path("a.txth")).unwrap().set_len(300 << 20).unwrap();
    folder.run("run a.txth -o out.osi").ends(1, "has over 268435456 bytes");
}

#[test]
fn neither_layout_nor_unknown_fields_change_what_a_text_says() {
    const UNKNOWN: [&str; 7] = [
        "proj_string: \"} timestamp { # \\\" \" 'more'",
        "future < timestamp { seconds: 3 } list: [{ a: 1 }, { a: -inf }] >",
        "1001: 0x1f;",
        "[some.extension] { id: 4 },",
        "numbers: [1, 2.5e-3]",
        "word: timestamp",
        "# timestamp { \"\n",
    ];
    let (folder, sent, mut random) = (Folder::new(), drive(4), SmallRng::seed_from_u64(14));
    let printed = text("osi3.GroundTruth", &encoded(&sent));
    for case in 0..200 {
        let (mut varied, has_angles) = (String::new(), random.random_bool(0.5));
        for line in printed.lines() {
            let line = if has_angles { line.replace('{', "<").replace('}', ">") } else { line.into() };
            let extra = UNKNOWN.choose(&mut random).filter(|_| random.random_bool(0.2));
            varied.extend([&line, " ", extra.unwrap_or(&""), [" ", "\n", "\r\n\n\t"].choose(&mut random).unwrap()]);
        }
        fs::write(folder.path("a.txth"), &varied).unwrap();
        let choice = TraceSelection { wanted: TraceKind::SCENES, channel: None, stated: None };
        let mut trace = Trace::open(&Origin::File(folder.path("a.txth")), choice).unwrap();
        let found = std::iter::from_fn(|| trace.next_frame().unwrap());
        assert_eq!(Vec::from_iter(found.map(|frame| osi3::GroundTruth::decode(&*frame).unwrap())), sent, "case {case}");
    }
}

#[test]
fn sensor_data_that_carries_its_view_is_simulated() {
    let folder = with_trace();
    // The time is outside the view, a first view has no ground truth, and some frames have none at all.
    let wrap = |truth: osi3::GroundTruth| {
        let timestamp = truth.timestamp;
        let truth = Some(osi3::GroundTruth { timestamp: None, ..truth });
        let view = osi3::SensorView { global_ground_truth: truth, ..Default::default() };
        let bare = osi3::SensorData { timestamp, ..Default::default() };
        [bare.clone(), osi3::SensorData { sensor_view: vec![Default::default(), view], ..bare }]
    };
    let frames = Vec::from_iter(drive(9).into_iter().flat_map(wrap));
    folder.write_trace("data.osi", frames.clone());
    gives_the_expected_scans(&folder, "a.osi", read(&folder, "data.osi"));
    gives_the_expected_scans(&folder, "a.txth", text("osi3.SensorData", &encoded(&frames)));
    let channels = [("data", "osi3.SensorData", &encoded(&frames)[..])];
    gives_the_expected_scans(&folder, "a.mcap", mcap_file(mcap::WriteOptions::new(), &channels));

    folder.run(&format!("run in.osi {SMALL} --set output.sensor_view=true -o chained.osi")).ends(0, "");
    folder.run(&format!("run chained.osi {SMALL} -o out.osi")).ends(0, "5 scans");
    folder.run("compare out.osi expected.osi --reach 5 --max point_cloud.chamfer_m=1e-5").ends(0, "");
}

#[test]
fn a_map_that_is_not_used_draws_a_warning() {
    let (folder, frames) = (with_trace(), encoded(&drive(9)));
    for (topic, schema, messages, is_told) in [
        ("roads", "osi3.MapAsamOpenDrive", &frames[..1], true),
        ("/world/map", "std_msgs/msg/String", &frames[..2], true),
        ("init", "osi3.GroundTruth", &frames[..1], true),
        ("roads", "osi3.MapAsamOpenDrive", &frames[..0], false),
        ("heatmap", "foxglove.RawImage", &frames[..1], false),
    ] {
        let channels = [("truth", "osi3.GroundTruth", &frames[..]), (topic, schema, messages)];
        fs::write(folder.path("a.mcap"), mcap_file(mcap::WriteOptions::new(), &channels)).unwrap();
        let told = folder.run(&format!("run a.mcap {SMALL} --channel truth -o out.osi")).ends(0, "5 scans").stderr;
        assert_eq!(told.contains(&format!("warning: the map in the channel \"{topic}\"")), is_told, "{told}");
    }
}
