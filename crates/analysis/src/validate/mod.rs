//! Comparison of real and simulated scans, and the scene that lets a real scan be simulated again.

mod agreement;
mod box_table;
mod boxes;
mod comparison;
mod fit;
mod ground;
mod html;
mod kinds;
mod kitti;
mod nearest;
mod objects;
mod occupancy;
mod poses;
mod range_image;
mod report;
mod scene;
mod shape;
mod spread;

pub use agreement::Level;
pub use box_table::BOX_COLUMNS;
pub use boxes::{LabelledBox, label, read_boxes};
pub use comparison::{Comparison, Settings};
pub use fit::BoxFitter;
pub use ground::Ground;
pub use html::html;
pub use kitti::Calibration;
pub use objects::{Group, Object, Objects};
pub use poses::Poses;
pub use report::{CloudLevel, Report};
pub use scene::{Scene, drop_what_the_scene_lacks};
