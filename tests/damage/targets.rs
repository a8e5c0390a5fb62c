//! The step and each reader behind one function of bytes, which panics on a fault. A fuzzer can call it too.

use std::fs;

use osiray::config::RigConfig;
use osiray::osi::{InputKind, Message, SensorDataBuffer, osi3};
use osiray::sensor::Rig;
use osiray::{Scan, Sensor, SensorConfig};
use osiray_models::scan::Pattern;
use osiray_models::tis::Signal;
use serde_json::json;

use super::numbers::{Number, Schema};
use crate::common::{self, base, block};
use crate::models::{Folder, OBJ, glb, gltf, open_material};
use crate::roads::{Line, add_road, boundary, car, light, plate, sign};

/// A short road with one of everything, at `time_s`. The second mover has wheels, and the second block an outline.
pub fn furnished(time_s: f64) -> osi3::GroundTruth {
    let blocks = vec![block(10, [9.0, -6.0, 1.0], [2.0; 3]), block(11, [-9.0, 6.0, 1.0], [4.0, 4.0, 2.0])];
    let mut truth = common::truth(time_s, blocks);
    let outline_m = [[-2.0, -2.0], [2.0, -2.0], [0.0, 0.0], [-2.0, 2.0]];
    truth.stationary_object[1].base.as_mut().unwrap().base_polygon = outline_m.map(Into::into).to_vec();
    add_road(&mut truth, 100, [-12, 12], |x, y| [x, y, 0.0]);
    truth.lane_boundary[0].classification = boundary(0, Line::SolidLine, []).classification;
    truth.lane_boundary.push(boundary(110, Line::GuardRail, [[-12.0, -4.0, 0.0], [12.0, -4.0, 0.0]]));
    for point in truth.lane_boundary.iter_mut().flat_map(|line| &mut line.boundary_line) {
        (point.width, point.height, point.dash) = (Some(0.15), Some(0.7), Some(0));
    }
    truth.traffic_sign.push(sign(12, [-6.0, -5.0, 2.0], [0.0, 1.0, 1.0]));
    truth.traffic_light.push(light(13, [0.0, 4.0, 2.0]));
    truth.road_marking.push(osi3::RoadMarking { id: Some(14.into()), base: plate([5.0, -1.0, 0.0], [1.0, 2.0, 0.0]) });

    let wheel = |x_m: f64| osi3::moving_object::vehicle_attributes::WheelData {
        axle: Some(u32::from(x_m < 0.0)),
        index: Some(0),
        position: Some([x_m, -0.8, -0.4].into()),
        wheel_radius: Some(0.35),
        width: Some(0.2),
        orientation: Some([0.0; 3].into()),
    };
    truth.moving_object.push(car(2, [7.0, 1.75, 0.0]));
    truth.moving_object[1].vehicle_attributes = Some(osi3::moving_object::VehicleAttributes {
        bbcenter_to_rear: Some([-1.4, 0.0, -0.4].into()),
        wheel_data: vec![wheel(1.4), wheel(-1.4)],
    });
    for base in truth.moving_object.iter_mut().map(base) {
        base.velocity = Some([0.0; 3].into());
        [base.orientation, base.orientation_rate] = [Some([0.0; 3].into()); 2];
    }
    for base in truth.stationary_object.iter_mut().flat_map(|object| &mut object.base) {
        base.orientation = Some([0.0; 3].into());
    }
    truth
}

/// An ideal lidar, one with every effect, and a TIS with pencil beams and with wide ones.
pub fn rig() -> Rig {
    let scan = json!({"rate_hz": 10, "azimuth": {"count": 24}, "elevation": {"count": 4}});
    let sensors = json!({
        "ideal": {"extends": "ideal", "scan": scan},
        "physical": {
            "extends": "generic-64",
            "scan": scan,
            "lidar": {"returns": "all"},
            "weather": {"rain_mm_h": 50, "visibility_m": 200},
            "output": {"deskew": true, "objects": true, "logical_detections": true}
        },
        "pencil": {"extends": "tis", "scan": {"rate_hz": 10, "azimuth": {"count": 9}}, "mounting": {"z_m": 1}},
        "wide": {"extends": "tis-corner-radar", "scan": {"rate_hz": 10, "azimuth": {"count": 3}}, "beam": {"azimuth_width_deg": 50}}
    });
    Rig::new(RigConfig::load_with(&json!({"sensors": sensors}).to_string(), &[""; 0]).unwrap()).unwrap()
}

/// The magic and the version of the format.
const STATE_START: &[u8] = b"osiray state\x01\0\0\0";
const SENSOR: &str = r#"{"extends": "generic-64", "seed": 3, "mounting": {"z_m": 2, "yaw_deg": 10},
"scan": {"rate_hz": 10, "offset_s": 0, "azimuth": {"fov_deg": 90, "count": 8}, "elevation": {"center_deg": -9, "count": 2}},
"range": {"min_m": 0.5, "max_m": 90}, "beam": {"azimuth_width_deg": 0.2}, "weather": {"rain_mm_h": 9, "visibility_m": 300},
"lidar": {"sub_rays": 7, "echo_separation_m": 1, "wavelength_nm": 905, "materials": {"asphalt": {"diffuse": 0.1}},
"detection": {"range_m": 100, "reflectivity": 0.1, "spread_db": 2}, "quantisation": {"range_m": 0.01}}}"#;
const TIS: &str = r#"{"extends": "tis-corner-radar", "scan": {"azimuth": {"count": 3}}, "tis": {"max_targets": 2, "gain_db": 15,
"cells": {"range_m": 0.1}, "drift": {"per_s": {"range_m": 0.1}}, "noise": {"outgoing_percent": 50},
"responses": [{"class": "car", "table": {"alpha_deg": [0, 90], "rcs_dbsm": [[8, 20]]}}]}}"#;
const CALIBRATIONS: [(&str, &[u8]); 5] = [
    ("a.yaml", b"lasers:\n- {laser_id: 0, vert_correction: -0.17, rot_correction: 0.03, vert_offset_correction: 0.1}\n"),
    ("a.json", br#"{"beam_altitude_angles": [5, -10], "beam_azimuth_angles": [-1, 2], "lidar_origin_to_beam_origin_mm": 9}"#),
    ("a.csv", b"Channel,Elevation,Azimuth\n1,-10,2\n2,5.0,-1\n"),
    ("b.csv", b"Time/s,Azimuth/deg,Zenith/deg\n1,1,85\n2,358,100\n"),
    ("a.npy", b"\x93NUMPY\x01\0\x3c\0{'descr': '<f8', 'fortran_order': False, 'shape': (1, 2), }\n\0\0\0\0\0\0\xe0\x3f\0\0\0\0\0\0\xe0\x3f"),
];

#[derive(Debug, Clone, Copy)]
pub enum Target {
    Frame,
    /// A saved state without its header, whose checksum would stop all damage.
    State,
    Sensor,
    Calibration(&'static str),
    /// A file, and the asset that needs it.
    Asset(&'static str, &'static str),
}

pub struct Targets {
    /// Each with an input that it accepts.
    pub all: Vec<(Target, Vec<u8>)>,
    pub schema: Schema,
    folder: Folder,
    small: SensorConfig,
}

impl Targets {
    pub fn new() -> Self {
        let folder = Folder::new();
        open_material(&folder);
        let mut wheeled = gltf("");
        wheeled["buffers"][0] = json!({"byteLength": 104});
        wheeled["nodes"][0] =
            json!({"mesh": 0, "name": "Grp_Wheel_Steering_0_0", "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]});
        folder.write("wheel.glb", glb(&wheeled));
        folder.write("ell.obj", format!("{OBJ}v 4 1 0\nv 1 1 0\nv 1 2 0\ng ell\nf 2 5 6 7 3 1\n"));

        let mut rig = rig();
        for time_s in [0.0, 0.1, 0.2] {
            rig.sensors_mut().iter_mut().for_each(|sensor| _ = sensor.newest_scan());
            let frame = osi3::GroundTruth { lane: Vec::new(), lane_boundary: Vec::new(), ..furnished(time_s) };
            rig.feed(InputKind::GroundTruth, &frame.encode_to_vec(), 0).unwrap();
        }
        let state = Rig::save(&rig.state()).split_off(STATE_START.len() + 4);

        let mut all = vec![(Target::Frame, furnished(0.1).encode_to_vec()), (Target::State, state)];
        all.extend([SENSOR, TIS].map(|text| (Target::Sensor, text.into())));
        all.extend(CALIBRATIONS.map(|(name, content)| (Target::Calibration(name), content.into())));
        let own = ["shape.gltf", "wheel.glb", "ell.obj"].map(|name| (name, name));
        let needed = [
            "assets/shape.xoma",
            "tables/map.xomm",
            "tables/a.xomp",
            "tables/a_brdf.xompt",
            "halves.png",
            "the data.bin",
        ];
        for (file, asset) in own.into_iter().chain(needed.map(|name| (name, needed[0]))) {
            all.push((Target::Asset(file, asset), fs::read(folder.path(file)).unwrap()));
        }
        Self { all, schema: Schema::new(), folder, small: SensorConfig::load(SENSOR).unwrap() }
    }

    /// Gives target number `index` these bytes, and tells whether it took them without complaint.
    pub fn run(&self, index: usize, bytes: &[u8]) -> bool {
        match &self.all[index] {
            (Target::Frame, _) => {
                let mut rig = rig();
                self.step(&mut rig, InputKind::GroundTruth, &common::truth(0.0, Vec::new()).encode_to_vec());
                self.step(&mut rig, InputKind::GroundTruth, bytes)
            }
            (Target::State, _) => {
                let mut rig = rig();
                let Ok(state) = rig.load(&[STATE_START, &crc32fast::hash(bytes).to_le_bytes(), bytes].concat()) else {
                    return false;
                };
                rig.restore(state);
                rig.sensors_mut().iter_mut().filter_map(Sensor::next_scan).for_each(|scan| self.check(scan));
                self.step(&mut rig, InputKind::GroundTruth, &common::truth(0.3, Vec::new()).encode_to_vec())
            }
            (Target::Sensor, _) => {
                let is_small = |config: &SensorConfig| {
                    config.threads == 1
                        && Pattern::new(&config.scan).is_ok_and(|pattern| pattern.beams().len() < 10_000)
                };
                let config = SensorConfig::load(&self.folder.write("sensor.json", bytes)).ok().filter(is_small);
                config.is_some_and(|config| self.scan(config, ""))
            }
            (Target::Calibration(name), _) => {
                let mut config = self.small.clone();
                config.scan.calibration = Some(self.folder.write(name, bytes).into());
                self.scan(config, "")
            }
            (Target::Asset(file, asset), original) => {
                self.folder.write(file, bytes);
                let is_taken = self.scan(self.small.clone(), &self.folder.path(asset));
                self.folder.write(file, original);
                is_taken
            }
        }
    }

    /// Feeds a frame, and checks the newest scan of each sensor.
    pub fn step(&self, rig: &mut Rig, kind: InputKind, frame: &[u8]) -> bool {
        let is_taken = rig.feed(kind, frame, 100_000_000).is_ok();
        rig.sensors_mut().iter_mut().filter_map(Sensor::newest_scan).for_each(|scan| self.check(scan));
        is_taken
    }

    /// A car, and a wall with the same model that fills the view.
    fn scan(&self, config: SensorConfig, model_reference: &str) -> bool {
        let Ok(mut sensor) = Sensor::new(config) else { return false };
        let mut truth = common::truth(0.0, vec![block(3, [12.0, 0.0, 2.0], [4.0, 20.0, 4.0])]);
        truth.moving_object.push(car(2, [6.0, 1.0, 0.0]));
        truth.moving_object[1].model_reference = Some(model_reference.into());
        truth.stationary_object[0].model_reference = Some(model_reference.into());
        common::feed(&mut sensor, &truth);
        sensor.newest_scan().into_iter().for_each(|scan| self.check(scan));
        !sensor.take_warnings().iter().any(|warning| warning.contains("asset"))
    }

    fn check(&self, mut scan: Scan) {
        for point in scan.points() {
            let [x, y, z] = point.position_m;
            let numbers = [x, y, z, point.intensity_percent, point.reflectivity_percent, point.radial_velocity_m_s];
            assert!(numbers.iter().all(|number| number.is_finite()), "{point:?}");
        }
        for reading in scan.readings() {
            assert!(Signal::ALL.iter().all(|&signal| reading[signal].is_finite()), "{reading:?}");
        }
        let mut buffer = SensorDataBuffer::default();
        scan.encode(&mut buffer);
        self.schema.edited("SensorData", buffer.bytes(), &mut |path, number| {
            assert!(!matches!(number, Number::Real(value) if !value.is_finite()), "{path} is {number:?}");
        });
    }
}
