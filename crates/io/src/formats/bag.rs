//! Scans as a ROS 2 bag: a folder with one MCAP file and its `metadata.yaml`.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use serde_json::{Value, json};

use super::container::{Container, Schema};
use super::viewer::{self, Link};
use super::whole::write_at;
use super::{Content, Place, Scratch, Sink, is_signed, ros};
use crate::FileError;
use crate::output_scan::OutputScan;

const STORAGE: &str = "scans_0.mcap";
/// The files in the folder of a bag.
pub const BAG_FILES: [&str; 2] = [STORAGE, "metadata.yaml"];
/// That of Humble, which later releases read too.
const BAG_VERSION: u32 = 5;
const TRANSFORMS_TOPIC: &str = "/tf";

/// The frames of REP 105.
const WORLD: &str = "map";
const VEHICLE: &str = "base_link";

pub struct BagSink {
    container: Container,
    metadata: File,
    /// The topic and the frame of each sensor.
    sensors: Vec<[String; 2]>,
    cloud_definition: String,
    transforms_definition: String,
    /// The topic, the type and the number of messages of each channel, in the order of their first messages.
    topics: Vec<(String, &'static str, u64)>,
    /// Of the earliest and the latest message.
    times_ns: Option<[i64; 2]>,
}

/// ROS allows letters, digits and single underscores, and no digit first.
fn ros_name(name: &str) -> String {
    let words: Vec<&str> =
        name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_valid = words.first().is_some_and(|word| word.starts_with(char::is_alphabetic));
    format!("{}{}", if is_valid { "" } else { "sensor" }, words.join("_"))
}

/// Refuses a folder that holds the files of a bag which osiray has not written.
pub fn check_bag_is_ours(folder: &Path) -> Result<(), FileError> {
    let [storage, metadata] = BAG_FILES.map(|name| folder.join(name));
    let has_content = |path: &Path| path.metadata().is_ok_and(|file| file.len() > 0);
    let names_only_storage = || {
        let stated: Value = serde_saphyr::from_str(&osiray_base::csv_table::text(&metadata).ok()?).ok()?;
        Some(stated["rosbag2_bagfile_information"]["relative_file_paths"] == json!([STORAGE]))
    };
    // ROS gives its own file the same name in a folder called "scans".
    if has_content(&storage) && !is_signed(&storage) || has_content(&metadata) && names_only_storage() != Some(true) {
        return Err(FileError::new(folder, "holds a bag that osiray did not write, and is not overwritten"));
    }
    Ok(())
}

impl BagSink {
    pub fn new(folder: &Path, content: Content) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let [storage, metadata] = BAG_FILES.map(|name| File::create(folder.join(name)));
        let names = |name: String| [format!("/{name}/points"), format!("sensor_{name}")];
        Ok(Self {
            container: Container::new(storage?, "ros2", content.compression)?,
            metadata: metadata?,
            sensors: content.names.iter().map(|name| names(ros_name(name))).collect(),
            cloud_definition: ros::cloud_definition(),
            transforms_definition: ros::transforms_definition(),
            topics: Vec::new(),
            times_ns: None,
        })
    }

    fn count(&mut self, topic: String, kind: &'static str, time_ns: i64) {
        match self.topics.iter_mut().find(|(known, ..)| *known == topic) {
            Some((.., count)) => *count += 1,
            None => self.topics.push((topic, kind, 1)),
        }
        let [first_ns, last_ns] = self.times_ns.unwrap_or([time_ns; 2]);
        self.times_ns = Some([first_ns.min(time_ns), last_ns.max(time_ns)]);
    }

    fn update_metadata(&self) -> io::Result<()> {
        let topics = self.topics.iter().map(|(name, kind, count)| {
            let topic = json!({"name": name, "type": kind, "serialization_format": "cdr", "offered_qos_profiles": ""});
            json!({"topic_metadata": topic, "message_count": count})
        });
        // MCAP has no times before 0.
        let [first_ns, last_ns] = self.times_ns.unwrap_or_default().map(|time_ns| time_ns.max(0));
        let start = json!({"nanoseconds_since_epoch": first_ns});
        let duration = json!({"nanoseconds": last_ns - first_ns});
        let count: u64 = self.topics.iter().map(|(.., count)| count).sum();
        let metadata = json!({"rosbag2_bagfile_information": {
            "version": BAG_VERSION,
            "storage_identifier": "mcap",
            "duration": duration,
            "starting_time": start,
            "message_count": count,
            "topics_with_message_count": topics.collect::<Vec<_>>(),
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [STORAGE],
            "files": [{"path": STORAGE, "starting_time": start, "duration": duration, "message_count": count}],
        }});
        // One write covers the text before, so that the file is whole at all times.
        let mut text = serde_saphyr::to_string(&metadata).map_err(io::Error::other)?.into_bytes();
        text.resize(text.len().max(self.metadata.metadata()?.len() as usize), b'\n');
        write_at(&self.metadata, 0, &text)
    }
}

fn schema<'a>(name: &'a str, definition: &'a str) -> Schema<'a> {
    Schema { name, encoding: "ros2msg", definition: definition.as_bytes(), message_encoding: "cdr" }
}

impl Sink for BagSink {
    fn write(&mut self, place: Place, scan: &mut OutputScan, scratch: &mut Scratch) -> io::Result<()> {
        const DEFAULT_QOS: &[(&str, &str)] = &[("offered_qos_profiles", "")];
        let ([topic, frame], end_ns, pose) = (&self.sensors[place.source], scan.end_ns(), scan.pose());
        let (frame, to_sensor) = viewer::cloud_frame(&pose, VEHICLE, frame);
        let to_vehicle = Link { parent: WORLD, child: VEHICLE, pose: pose.vehicle() };
        let links: Vec<Link> = [to_vehicle].into_iter().chain(to_sensor).collect();
        ros::encode_transforms(&links, end_ns, &mut scratch.message);
        let channel = (TRANSFORMS_TOPIC, &schema(ros::TRANSFORMS, &self.transforms_definition), DEFAULT_QOS);
        self.container.write(channel, end_ns, &scratch.message)?;

        ros::encode_cloud(scan, frame, &mut scratch.points, &mut scratch.message);
        let channel = (topic.as_str(), &schema(ros::CLOUD, &self.cloud_definition), DEFAULT_QOS);
        self.container.write(channel, end_ns, &scratch.message)?;
        self.container.seal()?;

        let topic = topic.clone();
        self.count(TRANSFORMS_TOPIC.into(), ros::TRANSFORMS, end_ns);
        self.count(topic, ros::CLOUD, end_ns);
        self.update_metadata()
    }

    fn finish(&mut self) -> io::Result<()> {
        self.container.finish()
    }
}
