//! Scans as a ROS 2 bag: a folder with one MCAP file and its `metadata.yaml`.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use serde_json::json;

use super::container::{Container, Schema};
use super::viewer::{self, Link};
use super::{Content, Place, Scratch, Sink, ros};
use crate::files::guard::Guard;
use crate::files::sweep::Sweep;
use crate::files::{FileError, InFile};

const STORAGE: &str = "scans_0.mcap";
/// The files in the folder of a bag.
pub const BAG_FILES: [&str; 2] = [STORAGE, "metadata.yaml"];
/// That of Humble, which later releases read too.
const BAG_VERSION: u32 = 5;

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
}

/// ROS allows letters, digits and single underscores, and no digit first.
fn ros_name(name: &str) -> String {
    let words: Vec<&str> =
        name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_valid = words.first().is_some_and(|word| word.starts_with(char::is_alphabetic));
    format!("{}{}", if is_valid { "" } else { "sensor" }, words.join("_"))
}

impl BagSink {
    pub fn new(folder: &Path, guard: &Guard, content: Content) -> Result<Self, FileError> {
        let [storage, metadata] = BAG_FILES.map(|name| folder.join(name));
        // The metadata would no longer be that of the bag which is being read.
        if metadata.exists() {
            guard.check_folder(folder)?;
        }
        let names = |name: String| [format!("/{name}/points"), format!("sensor_{name}")];
        Ok(Self {
            container: Container::new(guard.create(&storage)?, "ros2", content.compression).in_file(&storage)?,
            metadata: guard.create(&metadata)?,
            sensors: content.names.iter().map(|name| names(ros_name(name))).collect(),
            cloud_definition: ros::cloud_definition(),
            transforms_definition: ros::transforms_definition(),
        })
    }
}

fn schema<'a>(name: &'a str, definition: &'a str) -> Schema<'a> {
    Schema { name, encoding: "ros2msg", definition: definition.as_bytes(), message_encoding: "cdr" }
}

impl Sink for BagSink {
    fn write(&mut self, place: Place, sweep: &mut Sweep, scratch: &mut Scratch) -> io::Result<()> {
        const DEFAULT_QOS: &[(&str, &str)] = &[("offered_qos_profiles", "")];
        let ([topic, frame], end_ns, placement) = (&self.sensors[place.source], sweep.end_ns(), sweep.placement());
        let (frame, to_sensor) = viewer::cloud_frame(&placement, VEHICLE, frame);
        let to_vehicle = Link { parent: WORLD, child: VEHICLE, pose: placement.vehicle() };
        let links: Vec<Link> = [to_vehicle].into_iter().chain(to_sensor).collect();
        ros::encode_transforms(&links, end_ns, &mut scratch.message);
        let channel = ("/tf", &schema(ros::TRANSFORMS, &self.transforms_definition), DEFAULT_QOS);
        self.container.write(channel, end_ns, &scratch.message)?;

        ros::encode_cloud(sweep, frame, &mut scratch.points, &mut scratch.message);
        self.container.write(
            (topic, &schema(ros::CLOUD, &self.cloud_definition), DEFAULT_QOS),
            end_ns,
            &scratch.message,
        )
    }

    fn finish(&mut self) -> io::Result<()> {
        let summary = self.container.finish()?;
        let totals = summary.stats.unwrap_or_default();
        let topics = totals.channel_message_counts.iter().map(|(id, count)| {
            let channel = &summary.channels[id];
            let kind = channel.schema.as_ref().map(|schema| &schema.name);
            let topic =
                json!({"name": channel.topic, "type": kind, "serialization_format": "cdr", "offered_qos_profiles": ""});
            json!({"topic_metadata": topic, "message_count": count})
        });
        let start = json!({"nanoseconds_since_epoch": totals.message_start_time});
        let duration = json!({"nanoseconds": totals.message_end_time - totals.message_start_time});
        let count = totals.message_count;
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
        self.metadata.write_all(serde_saphyr::to_string(&metadata).map_err(io::Error::other)?.as_bytes())
    }
}
