//! Scans as an MCAP file by OSI's convention, with clouds and frames that Lichtblick and Foxglove draw.

use std::{fs::File, io};

use prost::Message;

use super::container::{Container, Schema};
use super::viewer::{self, Link, Number};
use super::{Content, Place, Scratch, Sink};
use crate::TraceKind;
use crate::output_scan::OutputScan;
use osiray_proto::foxglove::{self, packed_element_field::NumericType};
use osiray_proto::google;
use osiray_sensor::osi::{DESCRIPTORS, VERSION};

/// OSI asks for the version of Google's library, which is not used. This is the oldest that reads all channels.
const PROTOBUF_VERSION: &str = "3.0.0";

/// The frames of Lichtblick's OSI converter.
const WORLD: &str = "global";
const BOX_CENTRE: &str = "ego_vehicle_bb_center";
const REAR_AXLE: &str = "ego_vehicle_rear_axle";

fn schema<'a>(name: &'a str, definition: &'a [u8]) -> Schema<'a> {
    Schema { name, encoding: "protobuf", definition, message_encoding: "protobuf" }
}

struct Names {
    data_topic: String,
    cloud_topic: String,
    frame: String,
}

pub struct McapSink {
    container: Container,
    osi_version: String,
    sensors: Vec<Names>,
}

impl McapSink {
    pub fn new(file: File, content: Content) -> io::Result<Self> {
        let osi_version = VERSION.map(|part| part.to_string()).join(".");
        let mut container = Container::new(file, "", content.compression)?;
        let metadata = [
            ("version", osi_version.as_str()),
            ("min_osi_version", &osi_version),
            ("max_osi_version", &osi_version),
            ("min_protobuf_version", PROTOBUF_VERSION),
            ("max_protobuf_version", PROTOBUF_VERSION),
            ("description", "Simulated scans"),
            ("data_sources", "osiray"),
        ];
        container.add_metadata("net.asam.osi.trace", &metadata)?;
        let names = |name| Names {
            data_topic: format!("{name}.OSMPSensorDataOut"),
            cloud_topic: format!("{name}.PointCloud"),
            frame: format!("sensor_{name}"),
        };
        Ok(Self { container, osi_version, sensors: content.names.iter().map(names).collect() })
    }
}

fn timestamp(time_ns: i64) -> Option<google::protobuf::Timestamp> {
    let (seconds, nanos) = viewer::split_time(time_ns);
    Some(google::protobuf::Timestamp { seconds, nanos: nanos as i32 })
}

fn transform(Link { parent, child, pose }: Link, time_ns: i64) -> foxglove::FrameTransform {
    let (at_m, turn) = (pose.translation, pose.rotation);
    foxglove::FrameTransform {
        timestamp: timestamp(time_ns),
        parent_frame_id: parent.into(),
        child_frame_id: child.into(),
        translation: Some(foxglove::Vector3 { x: at_m.x, y: at_m.y, z: at_m.z }),
        rotation: Some(foxglove::Quaternion { x: turn.i, y: turn.j, z: turn.k, w: turn.w }),
    }
}

fn cloud(scan: &OutputScan, frame: &str, data: Vec<u8>) -> foxglove::PointCloud {
    let field = |(name, offset, number): (&str, u32, Number)| {
        let kind = match number {
            Number::U8 => NumericType::Uint8,
            Number::U16 => NumericType::Uint16,
            Number::F32 => NumericType::Float32,
            Number::F64 => NumericType::Float64,
        };
        foxglove::PackedElementField { name: name.into(), offset, r#type: kind.into() }
    };
    let unturned = foxglove::Quaternion { w: 1.0, ..Default::default() };
    foxglove::PointCloud {
        timestamp: timestamp(scan.end_ns()),
        frame_id: frame.into(),
        pose: Some(foxglove::Pose { position: Some(Default::default()), orientation: Some(unturned) }),
        point_stride: viewer::POINT_BYTES as u32,
        fields: viewer::fields(scan).map(field).collect(),
        data,
    }
}

impl Sink for McapSink {
    fn write(&mut self, place: Place, scan: &mut OutputScan, scratch: &mut Scratch) -> io::Result<()> {
        let (names, end_ns, pose) = (&self.sensors[place.source], scan.end_ns(), scan.pose());
        if let OutputScan::Scan(scan) = scan {
            scan.encode(&mut scratch.sensor_data);
            let metadata = [
                ("net.asam.osi.trace.channel.osi_version", self.osi_version.as_str()),
                ("net.asam.osi.trace.channel.protobuf_version", PROTOBUF_VERSION),
                ("net.asam.osi.trace.channel.description", "The detections of each scan"),
            ];
            let schema = schema(TraceKind::SensorData.schema_name(), DESCRIPTORS);
            self.container.write((&names.data_topic, &schema, &metadata), end_ns, scratch.sensor_data.bytes())?;
        }

        let (frame, to_sensor) = viewer::cloud_frame(&pose, REAR_AXLE, &names.frame);
        let links = [
            Link { parent: WORLD, child: BOX_CENTRE, pose: pose.host },
            Link { parent: BOX_CENTRE, child: REAR_AXLE, pose: pose.rear_axle },
        ];
        let transforms = links.into_iter().chain(to_sensor).map(|link| transform(link, end_ns)).collect();
        let channel = ("FrameTransforms", &schema("foxglove.FrameTransforms", foxglove::DESCRIPTORS), &[][..]);
        self.container.write(channel, end_ns, &foxglove::FrameTransforms { transforms }.encode_to_vec())?;

        viewer::pack_points(scan, &mut scratch.points);
        let cloud = cloud(scan, frame, std::mem::take(&mut scratch.points));
        scratch.message.clear();
        cloud.encode(&mut scratch.message)?;
        scratch.points = cloud.data;
        let schema = schema("foxglove.PointCloud", foxglove::DESCRIPTORS);
        self.container.write((&names.cloud_topic, &schema, &[]), end_ns, &scratch.message)?;
        self.container.seal()
    }

    fn finish(&mut self) -> io::Result<()> {
        self.container.finish()
    }
}
