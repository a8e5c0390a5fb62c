//! Everything that one scan can hit, and the path of the sensor through it.

use std::{ops::Range, sync::Arc};

use osiray_base::material::MaterialName;

use super::motion::{Sample, Track};
use super::{Bounds, Kinematics, Mesh, Pose, Vec3};

/// OSI's id for a surface that belongs to no object, such as the ground.
pub const NO_OBJECT: u64 = u64::MAX;

/// A mesh, stretched along its own axes and then placed.
#[derive(Debug, Clone)]
pub struct Part {
    pub mesh: Arc<Mesh>,
    /// Not negative.
    pub scale: Vec3,
    pub pose: Pose,
    /// `None` if nobody has stated it.
    pub paint: Option<Paint>,
    /// How deep the details may be that its triangles leave out. It is 0 for a mesh that is known to be exact.
    pub most_relief_m: f32,
}

/// How bright an object's main material is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Paint {
    pub material: MaterialName,
    /// At normal incidence.
    pub reflectivity: f32,
}

impl Part {
    pub fn new(mesh: Arc<Mesh>, pose: Pose) -> Self {
        Self { mesh, scale: Vec3::repeat(1.0), pose, paint: None, most_relief_m: 0.0 }
    }

    /// The bounds after stretching and before placing.
    pub fn local_bounds(&self) -> Bounds {
        let Bounds { min, max } = self.mesh.bounds;
        Bounds { min: min.component_mul(&self.scale), max: max.component_mul(&self.scale) }
    }
}

/// Names a track of a [`Scene`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TrackId(Range<usize>);

#[derive(Debug, Clone)]
pub struct Body {
    pub object_id: u64,
    /// Placed in the frame of the track, or of the world if there is none.
    pub part: Part,
    pub track: Option<TrackId>,
}

/// The box of a vehicle on tyres, which throws up spray.
#[derive(Debug, Clone)]
pub struct Vehicle {
    pub track: TrackId,
    pub size_m: Vec3,
}

/// Guessed terrain, which must hide no object.
#[derive(Debug, Clone)]
pub struct Backdrop {
    /// The bodies of the scene from this one on are that terrain.
    pub first_body: usize,
    pub ground: Arc<dyn GroundLine>,
}

/// Tells which part of a stationary object is in the ground.
pub trait GroundLine: std::fmt::Debug + Send + Sync {
    /// Below this height, a point of an object whose top is at `top_m` is in the ground.
    fn height_m(&self, point_m: Vec3, top_m: f64) -> f64;
}

#[derive(Debug, Clone)]
pub struct Scene {
    pub bodies: Vec<Body>,
    /// So many of the first bodies are the host's, and stop beams without giving a point.
    pub shadow_bodies: usize,
    /// The bodies from this one on are road, paint and terrain.
    pub first_ground: usize,
    pub backdrop: Option<Backdrop>,
    pub vehicles: Vec<Vehicle>,
    /// Of all that is drawn at random and belongs to the world.
    pub seed: u64,
    samples: Vec<Sample>,
    host: TrackId,
    /// The sensor's pose in the frame of the host's track.
    mounting: Pose,
}

impl Default for Scene {
    /// An empty world, with the sensor at rest at its origin.
    fn default() -> Self {
        let samples = vec![Sample::new(0.0, Kinematics::default())];
        Self {
            bodies: Vec::new(),
            shadow_bodies: 0,
            first_ground: usize::MAX,
            backdrop: None,
            vehicles: Vec::new(),
            seed: 0,
            samples,
            host: TrackId(0..1),
            mounting: Pose::identity(),
        }
    }
}

impl Scene {
    /// Further bodies are not traced: a body and a material must fit 32 bits together.
    pub const MAX_BODIES: usize = 4_000_000;

    /// Empties the scene, keeping its memory, and puts the sensor on a host that follows `samples`.
    pub fn restart(&mut self, samples: impl IntoIterator<Item = Sample>, mounting: Pose) -> TrackId {
        self.bodies.clear();
        self.vehicles.clear();
        (self.shadow_bodies, self.first_ground, self.backdrop) = (0, usize::MAX, None);
        self.samples.clear();
        self.host = self.add_track(samples);
        self.mounting = mounting;
        self.host.clone()
    }

    /// Adds a path through at least one sample, given in any order.
    pub fn add_track(&mut self, samples: impl IntoIterator<Item = Sample>) -> TrackId {
        let start = self.samples.len();
        self.samples.extend(samples);
        let added = &mut self.samples[start..];
        assert!(!added.is_empty(), "a track needs a sample");
        added.sort_unstable_by(|a, b| a.time_s.total_cmp(&b.time_s));
        Track::link(added);
        TrackId(start..self.samples.len())
    }

    /// The bodies that rays can hit, each with its index.
    pub(crate) fn traced_bodies(&self) -> impl Iterator<Item = (usize, &Body)> {
        self.bodies.iter().enumerate().take(Self::MAX_BODIES).filter(|(_, body)| body.part.mesh.root.is_some())
    }

    /// Whether a body is guessed terrain, which gives way to the objects behind it.
    pub(crate) fn is_backdrop(&self, body: usize) -> bool {
        self.backdrop.as_ref().is_some_and(|backdrop| body >= backdrop.first_body)
    }

    /// Below this height, an object at `point_m` is in the ground and behind the backdrop. Nothing that moves is.
    pub(crate) fn ground_line_m(&self, body: usize, point_m: Vec3) -> f64 {
        match (&self.backdrop, &self.bodies[body]) {
            (Some(backdrop), Body { part, track: None, .. }) if body < self.first_ground => {
                backdrop.ground.height_m(point_m, part.local_bounds().placed(&part.pose).max.z)
            }
            _ => f64::NEG_INFINITY,
        }
    }

    pub fn track(&self, id: &TrackId) -> Track<'_> {
        Track(&self.samples[id.0.clone()])
    }

    pub fn host_at(&self, time_s: f64) -> Kinematics {
        self.track(&self.host).at(time_s)
    }

    /// `time_s` is relative to the end of the scan, here and below.
    pub fn sensor_at(&self, time_s: f64) -> Kinematics {
        self.host_at(time_s).attached(&self.mounting)
    }

    pub fn body_at(&self, body: &Body, time_s: f64) -> Kinematics {
        match &body.track {
            Some(track) => self.track(track).at(time_s).attached(&body.part.pose),
            None => Kinematics { pose: body.part.pose, ..Kinematics::default() },
        }
    }

    /// Bounds that hold a body throughout the last `duration_s` of the scan.
    pub fn swept_bounds(&self, body: &Body, duration_s: f64) -> Bounds {
        let bounds = body.part.local_bounds().placed(&body.part.pose);
        body.track.as_ref().map_or(bounds, |track| self.sweep(track, &bounds, duration_s))
    }

    /// Bounds that hold the sensor throughout the last `duration_s` of the scan.
    pub fn sensor_bounds(&self, duration_s: f64) -> Bounds {
        self.sweep(&self.host, &Bounds::of([self.mounting.translation.vector]), duration_s)
    }

    fn sweep(&self, track: &TrackId, bounds: &Bounds, duration_s: f64) -> Bounds {
        let mut swept = Bounds::EMPTY;
        let mut previous: Option<Pose> = None;
        let mut bulge = 0.0;
        for pose in self.track(track).corners(duration_s) {
            swept = swept.joined(&bounds.placed(&pose));
            // A point that turns by an angle a leaves its chord by at most (1 - cos(a / 2)) times its radius.
            let cos_half_turn = previous.map_or(1.0, |from| from.rotation.dot(&pose.rotation).abs());
            bulge = f64::max(bulge, 2.0 * (1.0 - cos_half_turn));
            previous = Some(pose);
        }
        if bulge > 0.0 { swept.grown(bulge * bounds.reach_from(Vec3::zeros())) } else { swept }
    }
}
