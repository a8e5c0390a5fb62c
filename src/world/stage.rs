//! Sets the scene of one scan from the static world and the recent frames.

use super::ground::{Ground, Stance};
use super::mend::{Overlap, note_sensor_inside, overlap, shuts_in};
use super::motion::Sample;
use super::{Body, Bounds, FixedWorld, Kinematics, Moment, Object, Part, Pose, Scene, Shapes, Vec3, placed};
use crate::config::{ConfigError, GroundMode, WorldConfig};
use crate::notes::Notes;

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
    ground: Ground,
    parts: Vec<Part>,
}

impl Stage {
    pub fn new(config: WorldConfig) -> Result<Self, ConfigError> {
        let shapes = Shapes::new(&config)?;
        Ok(Self { shapes, config, scene: Scene::default(), ground: Ground::default(), parts: Vec::new() })
    }

    pub fn set(&mut self, fixed: &FixedWorld, moment: Moment, shot: &Shot, notes: &mut Notes) {
        let host = shot.host;
        let track = match host.entry {
            Some(entry) => self.scene.restart(moment.samples(entry, shot.end_ns, shot.duration_s), shot.mounting),
            None => {
                let at_rest = Kinematics { pose: host.object.pose, ..Default::default() };
                self.scene.restart([Sample::new(0.0, at_rest)], shot.mounting)
            }
        };
        if let Some(entry) = host.entry.filter(|_| self.config.host_blocks) {
            self.shapes.of_mover(&moment.frame.entries[entry].mover, &mut self.parts);
            let body = |part| Body { object_id: host.object.id, part, track: Some(track.clone()) };
            self.scene.bodies.extend(self.parts.drain(..).map(body));
        }
        let in_range = self.scene.sensor_bounds(shot.duration_s).grown(shot.max_range_m + 1.0);
        self.add_movers(moment, shot, &in_range, notes);
        moment.frame.entries.iter().for_each(|entry| fixed.note_shared_id(entry.mover.object.id, notes));

        let stance = Stance::new(host.object, self.scene.host_at(0.0).pose);
        let sensor_m = self.scene.sensor_at(0.0).position_m();
        let bodies = &mut self.scene.bodies;
        for (index, group) in fixed.groups.iter().enumerate() {
            // Only a stationary object can be the host; a sign may have the same id.
            let hidden = (index == 0 && host.entry.is_none() && !self.config.host_blocks).then_some(host.object.id);
            group.solids.visit(&in_range, |body| {
                let id = body.object_id;
                if hidden == Some(id) {
                    return;
                }
                if shuts_in(&body.part, sensor_m, || group.object(id).map(|object| object.class))
                    && !group.object(id).is_some_and(|object| self.shapes.is_two_sided(object))
                {
                    return note_sensor_inside(id, notes);
                }
                bodies.push(body.clone());
            });
        }
        let has_model = !fixed.model.bodies.is_empty();
        let scenery = if has_model { &fixed.model } else { &fixed.road.uprights };
        scenery.visit(&in_range, |body| bodies.push(body.clone()));
        if !has_model && self.config.ground != GroundMode::None {
            self.scene.first_ground = bodies.len();
            self.ground.add(fixed, (stance, host.entry.is_some()), &in_range, bodies, notes);
        }
        if self.scene.bodies.len() > Scene::MAX_BODIES {
            notes.once("bodies", || {
                format!("only {} parts of objects and ground are traced in a scan", Scene::MAX_BODIES)
            });
        }
        self.shapes.prune();
    }

    fn add_movers(&mut self, moment: Moment, shot: &Shot, in_range: &Bounds, notes: &mut Notes) {
        let scene = &mut self.scene;
        let sensor_m = scene.sensor_at(0.0).position_m();
        self.ground.others.clear();
        let others = moment.frame.entries.iter().enumerate().filter(|(index, _)| shot.host.entry != Some(*index));
        for (index, entry) in others {
            let (mover, track) = (&entry.mover, scene.add_track(moment.samples(index, shot.end_ns, shot.duration_s)));
            let pose = scene.track(&track).at(0.0).pose;
            if in_range.overlaps(&Bounds::of([pose.translation.vector])) {
                self.ground.others.push(Stance::new(&mover.object, pose));
            }
            match overlap(mover, placed(&pose.inverse(), sensor_m), notes) {
                Overlap::None => self.shapes.of_mover(mover, &mut self.parts),
                Overlap::Shortened(trailer, offset) => {
                    self.shapes.of_mover(&trailer, &mut self.parts);
                    self.parts.iter_mut().for_each(|part| part.pose = offset * part.pose);
                }
                Overlap::LeftOut => {}
            }
            let body = |part| Body { object_id: mover.object.id, part, track: Some(track.clone()) };
            scene.bodies.extend(self.parts.drain(..).map(body));
        }
    }
}
