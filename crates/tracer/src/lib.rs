//! The ray tracer: a [`Scene`] and rays in, hits out. docs/tracer.md explains it with a diagram.
//!
//! Every [`Mesh`] has a bounding volume hierarchy (BVH) that is built once. A body is an instance of a mesh, so nothing
//! is rebuilt when it moves. Three queries share the meshes:
//!
//! | Query | Takes | Gives |
//! |---|---|---|
//! | [`PacketTracer`] | The coherent rays of a sensor, one [`Block`] at a time | The first hit of each ray |
//! | [`RayTracer`] | Up to 16 rays from any origins | The first hit of each ray |
//! | [`BeamTracer`] | One cone or pyramid | The nearest visible point of each object in it |
//!
//! Each query picks its instruction set inside this crate, so its kernels are compiled here and nowhere else.

#![forbid(unsafe_code)]

mod beam;
mod beam_tracing;
mod bvh;
mod collapse;
mod geometry;
mod hit;
mod instance;
mod kd_split;
mod mesh;
mod motion;
mod packets;
mod rays;
mod scene;
mod scene_bounds;
mod slab;
mod triangles;

pub use self::bvh::Bvh;
pub use beam::{Beam, angles, direction};
pub use beam_tracing::{BeamHit, BeamHits, BeamQuery, BeamTracer, BeamVolume};
pub use geometry::{Bounds, Pose, Rotation, Vec2, Vec3, is_level, placed, pose};
pub use hit::{Hit, HitPacket, SurfaceId};
pub use mesh::{Mesh, MeshBuilder, Sides, Triangle};
pub use motion::{Kinematics, Sample, Track, is_teleport, rates_between};
pub use packets::{
    Block, PacketQuery, PacketTracer, PacketTree, PacketTreeBuilder, Rays, ScanTracer, SensorMotion, SubRays, Transform,
};
pub use rays::{Ray, RayBundle, RayTracer, SceneBvh};
pub use scene::{Backdrop, Body, GroundLine, NO_OBJECT, Paint, Part, Scene, TrackId, Vehicle};
pub use scene_bounds::SceneBounds;
