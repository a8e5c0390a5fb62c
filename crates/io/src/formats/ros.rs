//! The two messages of ROS 2 that a bag holds: their definitions, and their bytes in little-endian CDR.

use super::viewer::{self, Link, Number};
use crate::output_scan::OutputScan;

pub const CLOUD: &str = "sensor_msgs/msg/PointCloud2";
pub const TRANSFORMS: &str = "tf2_msgs/msg/TFMessage";

const HEADER_TYPES: [(&str, &str); 2] = [
    ("std_msgs/Header", "builtin_interfaces/Time stamp\nstring frame_id"),
    ("builtin_interfaces/Time", "int32 sec\nuint32 nanosec"),
];

/// A message's fields, and then those of each type that it uses.
fn definition(fields: &str, types: &[(&str, &str)]) -> String {
    let section = |(name, fields): &(&str, &str)| format!("{}\nMSG: {name}\n{fields}\n", "=".repeat(80));
    format!("{fields}\n{}", types.iter().chain(&HEADER_TYPES).map(section).collect::<String>())
}

pub fn cloud_definition() -> String {
    let fields = "std_msgs/Header header\nuint32 height\nuint32 width\nsensor_msgs/PointField[] fields\n\
                  bool is_bigendian\nuint32 point_step\nuint32 row_step\nuint8[] data\nbool is_dense";
    let field = "uint8 INT8=1\nuint8 UINT8=2\nuint8 INT16=3\nuint8 UINT16=4\nuint8 INT32=5\nuint8 UINT32=6\n\
                 uint8 FLOAT32=7\nuint8 FLOAT64=8\nstring name\nuint32 offset\nuint8 datatype\nuint32 count";
    definition(fields, &[("sensor_msgs/PointField", field)])
}

pub fn transforms_definition() -> String {
    let stamped = "std_msgs/Header header\nstring child_frame_id\ngeometry_msgs/Transform transform";
    let types = [
        ("geometry_msgs/TransformStamped", stamped),
        ("geometry_msgs/Transform", "geometry_msgs/Vector3 translation\ngeometry_msgs/Quaternion rotation"),
        ("geometry_msgs/Vector3", "float64 x\nfloat64 y\nfloat64 z"),
        ("geometry_msgs/Quaternion", "float64 x\nfloat64 y\nfloat64 z\nfloat64 w"),
    ];
    definition("geometry_msgs/TransformStamped[] transforms", &types)
}

struct Cdr<'a>(&'a mut Vec<u8>);

impl<'a> Cdr<'a> {
    const LITTLE_ENDIAN: [u8; 4] = [0, 1, 0, 0];

    fn new(message: &'a mut Vec<u8>) -> Self {
        message.clear();
        message.extend(Self::LITTLE_ENDIAN);
        Self(message)
    }

    /// A number lies at a multiple of its size, counted from after the opening.
    fn number<const N: usize>(&mut self, bytes: [u8; N]) {
        let opening = Self::LITTLE_ENDIAN.len();
        self.0.resize(opening + (self.0.len() - opening).next_multiple_of(N), 0);
        self.0.extend(bytes);
    }

    fn count(&mut self, count: usize) {
        self.number((count as u32).to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.count(text.len() + 1);
        self.0.extend(text.bytes().chain([0]));
    }

    fn header(&mut self, time_ns: i64, frame: &str) {
        let (seconds, nanos) = viewer::split_time(time_ns);
        self.number((seconds as i32).to_le_bytes());
        self.number(nanos.to_le_bytes());
        self.text(frame);
    }
}

/// `points` is working memory.
pub fn encode_cloud(scan: &OutputScan, frame: &str, points: &mut Vec<u8>, message: &mut Vec<u8>) {
    let (row, mut cdr) = (viewer::pack_points(scan, points), Cdr::new(message));
    let count = points.len() / viewer::POINT_BYTES;
    let width = row.unwrap_or(count);
    cdr.header(scan.end_ns(), frame);
    cdr.count(count.checked_div(width).unwrap_or(1));
    cdr.count(width);
    cdr.count(viewer::fields(scan).count());
    for (name, offset, number) in viewer::fields(scan) {
        cdr.text(name);
        cdr.number(offset.to_le_bytes());
        cdr.number([match number {
            Number::U8 => 2,
            Number::U16 => 4,
            Number::F32 => 7,
            Number::F64 => 8,
        }]);
        cdr.count(1);
    }
    let (is_big_endian, is_dense) = (false, row.is_none());
    cdr.number([is_big_endian.into()]);
    cdr.count(viewer::POINT_BYTES);
    cdr.count(viewer::POINT_BYTES * width);
    cdr.count(points.len());
    cdr.0.extend_from_slice(points);
    cdr.number([is_dense.into()]);
}

pub fn encode_transforms(links: &[Link], time_ns: i64, message: &mut Vec<u8>) {
    let mut cdr = Cdr::new(message);
    cdr.count(links.len());
    for Link { parent, child, pose } in links {
        cdr.header(time_ns, parent);
        cdr.text(child);
        let values = pose.translation.vector.iter().chain(&pose.rotation.coords);
        values.for_each(|value| cdr.number(value.to_le_bytes()));
    }
}
