//! A whole `fmi2DoStep` of the packed FMU as a TIS, under the loads that PreScan's manual calls heavy.

mod common;
#[path = "common/drive.rs"]
mod drive;
#[path = "common/scenes.rs"]
mod scenes;

use common::{memory_mb, step_ms};
use drive::{Drive, packed_fmu};
use scenes::{DRIVING, FURNISHED, frames};
use serde_json::{Value, json};

/// 100 cones over 120 degrees.
fn line(width_deg: f64, max_targets: u32) -> Value {
    json!({
        "scan": {"order": "beams-by-row", "rate_hz": 20, "azimuth": {"fov_deg": 120, "count": 100}},
        "beam": {"shape": "cone", "azimuth_width_deg": width_deg},
        "tis": {"max_targets": max_targets}
    })
}

/// Pencil beams over 120 x 30 degrees.
fn grid(order: &str, rows: u32, rate_hz: u32) -> Value {
    let (azimuth, elevation) = (json!({"fov_deg": 120, "count": 100}), json!({"fov_deg": 30, "count": rows}));
    json!({"scan": {"order": order, "rate_hz": rate_hz, "azimuth": azimuth, "elevation": elevation}, "tis": {}})
}

fn main() {
    let fmu = packed_fmu("2");
    println!("One thread, {:?}", osiray_simd::Level::default());
    let report = |name: &str, mut sensor: Value| {
        sensor["range"] = json!({"max_m": 200});
        // From the bumper, cars hide each other.
        let (roof, bumper) = (json!({}), json!({"x_m": 3.6, "y_m": 0, "z_m": 0.4}));

        for (scene, street, mounting) in
            [("roof", DRIVING, &roof), ("bumper", DRIVING, &bumper), ("furnished", FURNISHED, &bumper)]
        {
            sensor["mounting"] = mounting.clone();
            let config = scenes::sensor(&sensor.to_string(), &[]);
            let frames = frames(street, &config, |_| {});
            let mut drive = Drive::new(&fmu, &config, &frames);
            let step_ms = step_ms(frames.len(), || drive.step());
            let speed = 1e3 * drive.step_s / step_ms;
            println!("{name:34} {scene:9} {step_ms:6.2} ms {speed:6.1} x real time  ({})", drive.summary());
        }
    };
    report("1: 100 cones of 1.2 degrees", line(1.2, 5));
    report("2: matrix of 100 x 100", grid("matrix", 100, 30));
    report("3: Z-scan of 100 x 50", grid("beams-by-row", 50, 50));
    println!("peak memory so far: {:.0} MB", memory_mb("VmHWM"));
    report("1 with cones of 0.5 degrees", line(0.5, 5));
    report("1 with cones of 5 degrees", line(5.0, 5));
    report("1 with cones of 20 degrees", line(20.0, 5));
    for preset in ["tis-long-range-radar", "tis-corner-radar", "tis-laser-scanner"] {
        report(preset, json!({"extends": preset}));
    }
    println!("peak memory of this whole run: {:.0} MB", memory_mb("VmHWM"));
}
