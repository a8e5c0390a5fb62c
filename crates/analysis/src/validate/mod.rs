//! Comparison of real and simulated scans, and the scene that lets a real scan be simulated again.

mod agreement;
mod boxes;
mod comparison;
mod ground;
mod html;
mod kitti;
mod nearest;
mod objects;
mod occupancy;
mod poses;
mod range_image;
mod report;
mod scene;
mod spread;

pub use agreement::Level;
pub use boxes::{LabelledBox, label, read_boxes};
pub use comparison::{Comparison, Settings};
pub use ground::Ground;
pub use html::html;
pub use kitti::Calibration;
pub use objects::{Group, Object, Objects};
pub use poses::Poses;
pub use report::{CloudLevel, Report};
pub use scene::{Scene, drop_what_the_scene_lacks};
