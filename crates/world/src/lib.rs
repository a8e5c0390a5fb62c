//! Bodies, their shapes and materials, and how they move. Nothing here knows protobuf.

#![forbid(unsafe_code)]

mod chunks;
mod content;
mod ground;
mod history;
mod layer;
mod outline;
mod polyline;
mod repair;
mod road;
mod scene_builder;
pub mod shapes;
mod static_world;

pub use content::*;
pub use ground::{Ground, GroundMemory, Plane};
pub use history::{Arrival, History, JITTER_NS, Moment, Source};
pub use osiray_base::material::{Backscatter, Material, Measured};
pub use osiray_tracer::{
    Body, Bounds, Kinematics, Mesh, MeshBuilder, NO_OBJECT, Paint, Part, Pose, Rotation, Sample, Scene, Sides, Track,
    TrackId, Triangle, Vec2, Vec3, is_level, placed, pose,
};
pub use scene_builder::{Host, SceneBuilder, SceneRequest};
pub use shapes::Shapes;
pub use shapes::asset_files;
pub use static_world::StaticWorld;
