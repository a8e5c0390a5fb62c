//! A lidar model for ASAM OSI: ground truth in, point clouds out.
//!
//! ```
//! use osiray::osi::{InputKind, Message, osi3};
//! use osiray::{Sensor, SensorConfig};
//!
//! let car = |id: u64, x_m: f64| osi3::MovingObject {
//!     id: Some(id.into()),
//!     base: Some(osi3::BaseMoving {
//!         position: Some([x_m, 0.0, 0.75].into()),
//!         dimension: Some([4.5, 1.8, 1.5].into()),
//!         ..Default::default()
//!     }),
//!     ..Default::default()
//! };
//! let truth = osi3::GroundTruth {
//!     host_vehicle_id: Some(1.into()),
//!     moving_object: vec![car(1, 0.0), car(2, 20.0)],
//!     ..Default::default()
//! };
//!
//! let mut sensor = Sensor::new(SensorConfig::load("generic-64")?)?;
//! sensor.feed(InputKind::GroundTruth, &truth.encode_to_vec(), 0)?;
//! let scan = sensor.next_scan().expect("a scan ends at time 0");
//! assert!(scan.points().filter(|point| point.object_id == 2).count() > 100);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

#[allow(unsafe_code, reason = "it is the C boundary")]
mod abi;

#[doc(inline)]
pub use osiray_config::SensorConfig;
#[cfg(feature = "cli")]
#[doc(inline)]
pub use osiray_io as files;
#[doc(inline)]
pub use osiray_sensor::{Scan, Sensor, osi};
#[doc(inline)]
pub use {osiray_config as config, osiray_sensor as sensor};

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct ManualExample;
