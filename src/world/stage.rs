//! Sets the scene of one scan from the static world and the recent frames.

use std::sync::Arc;

use super::motion::Sample;
use super::{Body, FixedWorld, Kinematics, Material, Mesh, MeshBuilder, Moment, NO_OBJECT, Object, Part, Pose, Scene};
use super::{Shapes, Sides, Vec3, placed};
use crate::config::{ConfigError, GroundMode, WorldConfig};

/// The object that carries the sensor.
#[derive(Clone, Copy)]
pub struct Host<'a> {
    pub object: &'a Object,
    /// Its entry in the frame; `None` for a stationary object.
    pub entry: Option<usize>,
    /// From the box's centre to the middle of the rear axle.
    pub rear_axle_m: Option<Vec3>,
}

/// What a scan needs to know of its sensor.
pub struct Shot<'a> {
    pub host: Host<'a>,
    /// The sensor's pose in the frame of the host's box.
    pub mounting: Pose,
    pub end_ns: i64,
    pub duration_s: f64,
    pub max_range_m: f64,
}

#[derive(Debug)]
pub struct Stage {
    config: WorldConfig,
    pub shapes: Shapes,
    pub scene: Scene,
    /// From -1 to 1 in x and y.
    ground_square: Arc<Mesh>,
    parts: Vec<Part>,
}

impl Stage {
    pub fn new(config: WorldConfig) -> Result<Self, ConfigError> {
        let mut square = MeshBuilder::default();
        square.quad(
            [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|[x, y]| Vec3::new(x, y, 0.0)),
            &Material::Asphalt,
        );
        let ground_square = Arc::new(square.build(Sides::Front));
        Ok(Self { shapes: Shapes::new(&config)?, config, scene: Scene::default(), ground_square, parts: Vec::new() })
    }

    pub fn set(&mut self, fixed: &FixedWorld, moment: Moment, shot: &Shot) {
        let (scene, host) = (&mut self.scene, shot.host);
        let samples = |entry| moment.samples(entry, shot.end_ns, shot.duration_s);
        match host.entry {
            Some(entry) => scene.restart(samples(entry), shot.mounting),
            None => scene.restart(
                [Sample::new(0.0, Kinematics { pose: host.object.pose, ..Default::default() })],
                shot.mounting,
            ),
        };

        for (index, entry) in moment.frame.entries.iter().enumerate().filter(|(index, _)| host.entry != Some(*index)) {
            let (object_id, track) = (entry.mover.object.id, Some(scene.add_track(samples(index))));
            self.shapes.of_mover(&entry.mover, &mut self.parts);
            scene.bodies.extend(self.parts.drain(..).map(|part| Body { object_id, part, track: track.clone() }));
        }

        let in_range = scene.sensor_bounds(shot.duration_s).grown(shot.max_range_m + 1.0);
        let stationary_host = host.entry.is_none().then_some(host.object.id);
        fixed.visit_bodies(&in_range, |body| {
            if stationary_host != Some(body.object_id) {
                scene.bodies.push(body.clone());
            }
        });

        if self.config.ground != GroundMode::None {
            let mut pose = scene.host_at(0.0).pose;
            pose.translation.vector = placed(&pose, Vec3::z() * -host.object.size_m.z / 2.0);
            let reach_m =
                scene.sensor_bounds(shot.duration_s).reach_from(pose.translation.vector) + shot.max_range_m + 1.0;
            let part = Part { mesh: self.ground_square.clone(), scale: Vec3::new(reach_m, reach_m, 1.0), pose };
            scene.bodies.push(Body { object_id: NO_OBJECT, part, track: None });
        }
        self.shapes.prune();
    }
}
