//! The labelled boxes of a scan.

use std::collections::BTreeMap;
use std::path::Path;

use super::Calibration;
use osiray_io::clouds::{CsvReader, Field, LoadedCloud, Parsed};
use osiray_io::{FileError, InFile, has_ending};
use osiray_world::{NO_OBJECT, Pose, Vec3, placed, pose};

/// Range noise and mirrors stick out of a box by this much.
const MARGIN_M: f64 = 0.1;
/// This much at the bottom of a box is left out, since it holds the road.
const SOLE_M: f64 = 0.2;
/// A sum in a table may be off by this much.
const ROUNDING_M: f64 = 0.06;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct LabelledBox {
    /// Counts from 1. Boxes of one name share it.
    pub id: u64,
    pub name: String,
    pub class: String,
    pub centre_m: Vec3,
    /// Length, width and height.
    pub size_m: Vec3,
    /// Of its length, from x towards y.
    pub yaw_rad: f64,
    /// As in OSI: positive lowers its front.
    pub pitch_rad: f64,
    /// Positive lifts its left side.
    pub roll_rad: f64,
    /// The scan that it belongs to, counted from 0; `None` for every scan.
    pub frame: Option<u64>,
}

impl LabelledBox {
    /// Roll, pitch and yaw.
    pub fn angles_rad(&self) -> [f64; 3] {
        [self.roll_rad, self.pitch_rad, self.yaw_rad]
    }

    pub fn pose(&self) -> Pose {
        pose(self.centre_m, self.angles_rad())
    }

    /// Labels are often drawn with room to spare. This takes `slack_m` off each side and off the top, but leaves at
    /// least half of each size.
    pub fn tightened(&self, slack_m: f64) -> Self {
        let size_m = (self.size_m - Vec3::new(2.0, 2.0, 1.0) * slack_m).sup(&(self.size_m / 2.0));
        Self { size_m, centre_m: placed(&self.pose(), Vec3::z() * (size_m.z - self.size_m.z) / 2.0), ..self.clone() }
    }

    pub(super) fn check(self) -> Result<Self, String> {
        if !self.size_m.iter().all(|&side_m| side_m > 0.0 && side_m <= 1000.0) {
            return Err("length, width and height must be above 0 and at most 1000 m".into());
        }
        if ![self.pitch_rad, self.roll_rad].iter().all(|tilt_rad| tilt_rad.abs() <= 7.0) {
            return Err("pitch and roll must be numbers, of at most a whole turn".into());
        }
        let is_placed = self.centre_m.iter().chain([&self.yaw_rad]).all(|value| value.abs() < 1e9);
        if is_placed { Ok(self) } else { Err("x, y, z and the yaw must be numbers".into()) }
    }
}

/// Puts each point on the first box that holds it, or on no object.
pub fn label(cloud: &mut LoadedCloud, boxes: &[LabelledBox]) {
    let prepare = |labelled: &LabelledBox| {
        let half_m = labelled.size_m.map(|side_m| side_m / 2.0 + MARGIN_M);
        let unturn = labelled.pose().rotation.inverse().to_rotation_matrix();
        (labelled.centre_m, half_m.norm(), half_m, unturn, labelled.id)
    };
    let boxes: Vec<_> = boxes.iter().map(prepare).collect();
    for point in &mut cloud.points {
        let holder = boxes.iter().find(|(centre_m, radius_m, half_m, unturn, _)| {
            (point.position_m.x - centre_m.x).abs() <= *radius_m && {
                let to_m = unturn * (point.position_m - centre_m);
                to_m.x.abs() <= half_m.x
                    && to_m.y.abs() <= half_m.y
                    && (MARGIN_M + SOLE_M - half_m.z..=half_m.z).contains(&to_m.z)
            }
        });
        point.object_id = holder.map_or(NO_OBJECT, |&(.., id)| id);
    }
}

/// Reads KITTI labels from a `.txt` file, and a table from any other. The boxes are in the sensor's frame.
pub fn read_boxes(path: &Path, calibration: Option<&Calibration>) -> Result<Vec<LabelledBox>, FileError> {
    let mut boxes = match (has_ending(path, "txt"), calibration) {
        (true, Some(calibration)) => calibration.read_labels(path),
        (true, None) => Err(osiray_io::Parameter::Calibration
            .error("KITTI labels are in the camera's frame, so they need a calibration")
            .into()),
        (false, _) => read_table(path),
    }
    .in_file(path)?;
    let mut ids = BTreeMap::new();
    for (labelled, number) in boxes.iter_mut().zip(1..) {
        if labelled.name.is_empty() {
            labelled.name = format!("#{number}");
        }
        labelled.id = *ids.entry(labelled.name.clone()).or_insert(number);
    }
    Ok(boxes)
}

fn read_table(path: &Path) -> Parsed<Vec<LabelledBox>> {
    const FIELDS: [Field; 15] = [
        &["x", "x_m", "center_x", "centre_x"],
        &["y", "y_m", "center_y", "centre_y"],
        &["z", "z_m", "center_z", "centre_z"],
        &["length", "length_m", "l"],
        &["width", "width_m", "w"],
        &["height", "height_m", "h"],
        &["yaw", "yaw_rad", "heading"],
        &["yaw_deg", "heading_deg"],
        &["pitch", "pitch_rad"],
        &["pitch_deg"],
        &["roll", "roll_rad"],
        &["roll_deg"],
        &["frame"],
        &["class", "label", "type", "category"],
        &["id", "track_id", "uuid", "name"],
    ];
    let [yaw, pitch, roll, frame, class, name] = [6, 8, 10, 12, 13, 14];
    let (mut csv, mut boxes) = (CsvReader::open(path, FIELDS, 6, |_| None)?, Vec::new());
    if csv.has(yaw) == csv.has(yaw + 1) {
        return Err("there must be one column \"yaw\", in radians, or \"yaw_deg\"".into());
    }
    if let Some(angle) = [pitch, roll].into_iter().find(|&angle| csv.has(angle) && csv.has(angle + 1)) {
        return Err(format!("there must be one column \"{0}\", in radians, or \"{0}_deg\"", FIELDS[angle][0]).into());
    }
    let mut sums_m = [0.0_f64; 6];
    while csv.advance()? {
        let values @ [x, y, z, length, width, height, .., number] = csv.numbers::<13>()?;
        if let Some(angle) = [yaw, pitch, roll].into_iter().find(|&angle| values[angle].abs() > 7.0) {
            let (name, value) = (FIELDS[angle][0], values[angle]);
            return Err(csv.fault(format_args!("a {name} of {value} is not in radians; name the column {name}_deg")));
        }
        let angle_rad = |angle: usize| if csv.has(angle) { values[angle] } else { values[angle + 1].to_radians() };
        // A box without a tilt is level.
        let tilt_rad =
            |angle| if csv.text(angle).is_empty() && csv.text(angle + 1).is_empty() { 0.0 } else { angle_rad(angle) };
        if csv.has(frame) && number as u64 as f64 != number {
            return Err(csv.fault("frame must be a whole number, counted from 0"));
        }
        let labelled = LabelledBox {
            id: 0,
            name: csv.text(name).into(),
            class: csv.text(class).into(),
            centre_m: Vec3::new(x, y, z),
            size_m: Vec3::new(length, width, height),
            yaw_rad: angle_rad(yaw),
            pitch_rad: tilt_rad(pitch),
            roll_rad: tilt_rad(roll),
            frame: csv.has(frame).then_some(number as u64),
        };
        let extent_m = [x, y, z, length, width, height];
        // One box may equal the one before it, in the next frame.
        if boxes.len() > 1 && sums_m.iter().zip(extent_m).all(|(sum_m, own_m)| (sum_m - own_m).abs() < ROUNDING_M) {
            return Err(csv.fault("it holds the sums of the rows above, and is no box; delete it"));
        }
        sums_m.iter_mut().zip(extent_m).for_each(|(sum_m, own_m)| *sum_m += own_m);
        boxes.push(labelled.check().map_err(|cause| csv.fault(cause))?);
    }
    Ok(boxes)
}
