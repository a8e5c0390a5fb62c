//! Bodies, their shapes and materials, and how they move. Nothing here knows protobuf.

#![forbid(unsafe_code)]

mod chunks;
mod content;
mod fixed;
mod ground;
mod history;
mod layer;
mod mend;
mod outline;
mod polyline;
mod road;
pub mod shapes;
mod stage;

pub use content::*;
pub use fixed::FixedWorld;
pub use ground::{Ground, GroundMemory, Plane};
pub use history::{Arrival, History, JITTER_NS, Moment, Source};
pub use osiray_base::material::{Backscatter, Material, Measured};
pub use osiray_trace::{
    Body, Bounds, Kinematics, Mesh, MeshBuilder, NO_OBJECT, Part, Pose, Rotation, Sample, Scene, Sides, Track, TrackId,
    Triangle, Vec2, Vec3, is_level, placed, pose,
};
pub use shapes::Shapes;
pub use shapes::asset_files;
pub use stage::{Host, Shot, Stage};
