//! Frame 00 of PandaSet's sequence 001 (Hesai and Scale AI), and its simulation.

use std::{error::Error, f64::consts::FRAC_PI_2, fs, path::Path};

use nalgebra::Quaternion;
use osiray::files::InFile;
use osiray::files::clouds::{CloudPoint, CsvReader, Field, LoadedCloud, Parsed, read_fields};
use osiray::osi::{InputKind, Message};
use osiray::{Sensor, SensorConfig};
use osiray_analysis::validate::{Ground, LabelledBox, Scene, label};
use osiray_world::{NO_OBJECT, Pose, Rotation, Vec3};

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

// The data set's pose is not the optical centre. These come from fitting this frame's points to the beam table. They
// are in that pose's frame, whose x is right and y forward.
const CENTRE_M: Vec3 = Vec3::new(0.008, 0.8, 1.863);
const VELOCITY_M_S: Vec3 = Vec3::new(0.0, 7.74, 0.0);
const TILT_RAD: Vec3 = Vec3::new(0.014, 0.0012, 0.0);
/// When the head points ahead, counted from the frame's timestamp. It turns clockwise.
const AHEAD_S: f64 = -0.0491;
const TURN_DEG_S: f64 = 3600.0;
const COLUMN_DEG: f64 = 0.2;

/// A return, real or simulated.
#[derive(Clone, Copy)]
pub struct Return {
    /// In the sensor's frame at the time of its firing.
    pub point: CloudPoint,
    /// In the scene: the data set's world, shifted to have the sensor at its origin.
    pub place_m: Vec3,
}

impl Return {
    pub fn azimuth_deg(&self) -> f64 {
        self.point.angles_rad()[0].to_degrees()
    }

    /// The ground is fitted to the even columns alone.
    pub fn is_in_even_column(&self) -> bool {
        (self.azimuth_deg() / COLUMN_DEG).round() % 2.0 == 0.0
    }
}

/// The sensor's way through the scene.
struct Drive {
    heading: Rotation,
    /// Of the scene, in the data set's world.
    origin_m: Vec3,
}

impl Drive {
    fn read(path: &Path) -> Outcome<Self> {
        let poses: serde_json::Value = serde_json::from_slice(&fs::read(path)?)?;
        let number = |part: &str, key: &str| poses[0][part][key].as_f64().ok_or(format!("there is no {part}.{key}"));
        let [w, i, j, k] = ["w", "x", "y", "z"].map(|key| number("heading", key));
        let [x, y, z] = ["x", "y", "z"].map(|key| number("position", key));
        let heading = Rotation::new_normalize(Quaternion::new(w?, i?, j?, k?));
        Ok(Self { heading, origin_m: Vec3::new(x?, y?, z?) + heading * CENTRE_M })
    }

    fn sensor_at(&self, time_s: f64) -> Pose {
        let turn = self.heading * Rotation::new(TILT_RAD) * Rotation::new(Vec3::z() * FRAC_PI_2);
        Pose::from_parts((self.heading * VELOCITY_M_S * time_s).into(), turn)
    }
}

pub struct Frame {
    pub real: Vec<Return>,
    pub boxes: Vec<LabelledBox>,
    pub ground: Ground,
    drive: Drive,
}

impl Frame {
    pub fn read(folder: &Path) -> Outcome<Self> {
        let [poses, cuboids, cloud] = ["poses.json", "001_00_cuboids.csv", "001_00.pcd"].map(|name| folder.join(name));
        let drive = Drive::read(&poses).in_file(&poses)?;
        let boxes = read_cuboids(&cuboids, drive.origin_m).in_file(&cuboids)?;
        let mut real = Vec::new();
        for row in read_fields(&cloud, [&["x"], &["y"], &["z"], &["intensity"], &["t"], &["sensor"]], 6)? {
            let [x, y, z, intensity, time_s, sensor] = row?;
            let place_m = Vec3::new(x, y, z) - drive.origin_m;
            let position_m = drive.sensor_at(time_s).inverse_transform_point(&place_m.into()).coords;
            // Hesai counts diffuse targets in per cent and retroreflectors above that. The model stops at 100.
            let point =
                CloudPoint { position_m, intensity: intensity.min(100.0) as f32, object_id: NO_OBJECT, ring: None };
            real.extend((sensor == 0.0).then_some(Return { point, place_m }));
        }
        label_returns(&mut real, &boxes);
        let bare = real.iter().filter(|one| one.point.object_id == NO_OBJECT && one.is_in_even_column());
        let ground = Ground::fit(bare.map(|one| one.place_m)).ok_or("the scan has no points")?;
        Ok(Self { real, boxes, ground, drive })
    }

    /// Whether the world's x is at least its y. An object is wholly in the half of its centre.
    pub fn is_in_scored_half(&self, one: &Return) -> bool {
        let labelled = self.boxes.get(one.point.object_id.wrapping_sub(1) as usize);
        let world_m = labelled.map_or(one.place_m, |labelled| labelled.centre_m) + self.drive.origin_m;
        world_m.x >= world_m.y
    }

    /// Sweeps the sensor's field of view when and where the real head did.
    pub fn simulate(&self, mut config: SensorConfig, slack_m: f64) -> Outcome<Vec<Return>> {
        let azimuth = &config.scan.azimuth;
        let end_s = AHEAD_S - (azimuth.center_deg - azimuth.fov_deg / 2.0) / TURN_DEG_S;
        config.scan.rate_hz = TURN_DEG_S / azimuth.fov_deg;
        let period_ns = config.scan.period_ns();
        let (mut sensor, mut returns) = (Sensor::new(config)?, Vec::new());
        let tight: Vec<_> = self.boxes.iter().map(|labelled| labelled.tightened(slack_m)).collect();
        for time_ns in [0, period_ns] {
            let pose = self.drive.sensor_at(end_s - (period_ns - time_ns) as f64 / 1e9);
            let view = Scene { boxes: &tight, ground: &self.ground }.sensor_view(&pose, time_ns);
            sensor.feed(InputKind::SensorView, &view.encode_to_vec(), 0)?;
            let scan = sensor.next_scan().ok_or("the scene gives no scan")?;
            returns.clear();
            returns.extend(scan.points().map(|fired| {
                let point = CloudPoint::from(fired);
                let place_m = osiray_world::placed(&self.drive.sensor_at(end_s + fired.time_s), point.position_m);
                Return { point, place_m }
            }));
        }
        label_returns(&mut returns, &self.boxes);
        Ok(returns)
    }
}

fn label_returns(returns: &mut [Return], boxes: &[LabelledBox]) {
    let points = returns.iter().map(|one| CloudPoint { position_m: one.place_m, ..one.point }).collect();
    let mut placed = LoadedCloud { points, pose: None };
    label(&mut placed, boxes);
    returns.iter_mut().zip(placed.points).for_each(|(one, labelled)| one.point.object_id = labelled.object_id);
}

fn read_cuboids(path: &Path, origin_m: Vec3) -> Parsed<Vec<LabelledBox>> {
    #[rustfmt::skip]
    const FIELDS: [Field; 10] = [
        &["position.x"], &["position.y"], &["position.z"], &["dimensions.x"], &["dimensions.y"], &["dimensions.z"],
        &["yaw"], &["cuboids.sensor_id"], &["label"], &["uuid"],
    ];
    let (mut csv, mut boxes) = (CsvReader::open(path, FIELDS, FIELDS.len(), |_| None)?, Vec::new());
    while csv.advance()? {
        let [x, y, z, width, length, height, yaw_rad, sensor] = csv.numbers()?;
        // What moves is labelled once more for the other lidar.
        if sensor <= 0.0 {
            boxes.push(LabelledBox {
                id: boxes.len() as u64 + 1,
                name: csv.text(9).into(),
                class: csv.text(8).into(),
                centre_m: Vec3::new(x, y, z) - origin_m,
                size_m: Vec3::new(length, width, height),
                yaw_rad: yaw_rad + FRAC_PI_2,
                ..LabelledBox::default()
            });
        }
    }
    Ok(boxes)
}
