//! Rigs: their files, their sameness with lone sensors, their saved state, and what they report beside points.

mod files;
mod objects;
mod sharing;
mod state;

use osiray::Sensor;
use osiray::config::RigConfig;
use osiray::osi::SensorDataBuffer;
use osiray::sensor::Rig;
use serde_json::{Value, json};

fn rig_of(sensors: Value) -> Rig {
    Rig::new(RigConfig::load(&json!({"sensors": sensors}).to_string()).unwrap()).unwrap()
}

/// Lidars and TIS with different rates, offsets, mountings and worlds, and with every kind of memory.
fn mixed() -> Value {
    let coarse = |rate_hz: f64| json!({"rate_hz": rate_hz, "azimuth": {"count": 90}, "elevation": {"count": 8}});
    let everything = json!({"objects": true, "logical_detections": true, "sensor_view": true});
    json!({
        "roof": {"scan": coarse(10.0), "weather": {"rain_mm_h": 20}, "output": everything},
        "rear": {"scan": coarse(7.0), "id": 3, "mounting": {"x_m": -1, "z_m": 0.5, "yaw_deg": 180}, "threads": 2},
        "boxes": {"extends": "ideal", "scan": coarse(2.0), "world": {"shapes": "box", "ground": "none", "static_content": "whole"}},
        "radar": {
            "extends": "tis",
            "scan": {"rate_hz": 25, "offset_s": 0.013},
            "mounting": {"x_m": 4, "z_m": 0.3},
            "output": everything,
            "tis": {"slots": "stable", "max_targets": 3, "drift": {"per_s": {"azimuth_deg": 0.5}}}
        }
    })
}

/// The SensorData and the table of every scan that has ended.
fn outputs(sensor: &mut Sensor) -> Vec<Vec<u8>> {
    let (mut outputs, mut buffer, mut table) = (Vec::new(), SensorDataBuffer::default(), Vec::new());
    while let Some(mut scan) = sensor.next_scan() {
        scan.encode(&mut buffer);
        scan.encode_table(&mut table);
        outputs.push([buffer.bytes(), &table].concat());
    }
    outputs
}
