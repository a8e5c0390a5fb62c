//! Builds the scene of one scan from the static world and the recent frames.

use std::borrow::Cow;

use super::ground::{Foot, Ground, GroundMemory, Standing, Survey};
use super::repair::{Overlap, overlap, shuts_in, under_cover, warn_of_sensor_inside};
use super::shapes::Gait;
use super::{
    Body, Bounds, Class, Kinematics, Moment, Mover, Object, Part, Pose, Scene, Shapes, StaticWorld, TrackId, Vec3,
    placed,
};
use osiray_base::warnings::Warnings;
use osiray_config::{ConfigError, GroundMode, HostBlocks, WorldConfig};
use osiray_tracer::{Sample, Vehicle};

/// The object that carries the sensor.
#[derive(Clone)]
pub struct Host<'a> {
    /// Made up, and of no size, for a sensor that stands in the world.
    pub object: Cow<'a, Object>,
    /// Its entry in the frame; `None` unless it is a moving object.
    pub entry: Option<usize>,
    /// From the box's centre to the middle of the rear axle.
    pub rear_axle_m: Option<Vec3>,
}

/// What a scan needs to know of its sensor.
pub struct SceneRequest<'a> {
    pub moment: Moment<'a>,
    pub host: &'a Host<'a>,
    pub host_blocks: HostBlocks,
    /// The sensor's pose in the frame of the host's box.
    pub mounting: Pose,
    pub end_ns: i64,
    pub duration_s: f64,
    pub max_range_m: f64,
}

#[derive(Debug)]
pub struct SceneBuilder {
    pub config: WorldConfig,
    pub shapes: Shapes,
    parts: Vec<Part>,
}

impl SceneBuilder {
    pub fn new(config: WorldConfig) -> Result<Self, ConfigError> {
        Ok(Self { shapes: Shapes::new(&config)?, config, parts: Vec::new() })
    }

    /// `ground` is the sensor's own.
    pub fn build(
        &mut self,
        scene: &mut Scene,
        fixed: &StaticWorld,
        request: &SceneRequest,
        ground: &mut Ground,
        memory: &mut GroundMemory,
        warnings: &mut Warnings,
    ) {
        let host = self.add_host(scene, request);
        scene.seed = self.config.seed;
        let region = scene.sensor_bounds(request.duration_s).grown(request.max_range_m + 1.0);
        let others = self.add_movers(scene, request, warnings);
        request.moment.frame.entries.iter().for_each(|entry| fixed.warn_of_shared_id(entry.mover.object.id, warnings));
        self.add_static_objects(scene, fixed, request.host, &region, warnings);

        let has_model = !fixed.model.is_empty();
        let scenery = if has_model { &fixed.model.uprights } else { &fixed.road.uprights };
        scenery.visit(&region, |body| scene.bodies.push(body.clone()));
        let survey = Survey { fixed, host, others, region };
        scene.first_ground = scene.bodies.len();
        fixed.model.ground.visit(&region, |body| scene.bodies.push(body.clone()));
        match self.config.ground {
            GroundMode::Auto if !has_model => ground.add_inferred(&survey, memory, scene, warnings),
            GroundMode::Flat => ground.add_flat(&survey, self.config.ground_height_m, scene, warnings),
            _ => {}
        }
        if scene.bodies.len() > Scene::MAX_BODIES {
            warnings.once("bodies", || {
                format!("only {} parts of objects and ground are traced in a scan", Scene::MAX_BODIES)
            });
        }
        self.shapes.prune();
    }

    /// Starts the scene.
    fn add_host<'a>(&mut self, scene: &mut Scene, request: &SceneRequest<'a>) -> Option<Standing<'a>> {
        let SceneRequest { moment, host, .. } = request;
        let track = match host.entry {
            Some(entry) => scene.restart(moment.samples(entry, request.end_ns, request.duration_s), request.mounting),
            None => {
                let at_rest = Kinematics { pose: host.object.pose, ..Default::default() };
                scene.restart([Sample::new(0.0, at_rest)], request.mounting)
            }
        };
        add_vehicle(scene, &host.object, &track);
        if request.host_blocks != HostBlocks::Not {
            let stationary = || Cow::Owned(Mover { object: host.object.clone().into_owned(), ..Mover::default() });
            let mover = host.entry.map_or_else(stationary, |entry| Cow::Borrowed(&moment.frame.entries[entry].mover));
            self.add_mover(scene, &mover, under_cover(&mover, &request.mounting), &track, request.end_ns);
            scene.shadow_bodies = if request.host_blocks == HostBlocks::Shadow { scene.bodies.len() } else { 0 };
        }
        host.entry.map(|entry| standing(*moment, entry, &scene.host_at(0.0), true))
    }

    fn add_movers<'a>(
        &mut self,
        scene: &mut Scene,
        request: &SceneRequest<'a>,
        warnings: &mut Warnings,
    ) -> Vec<Standing<'a>> {
        let (moment, sensor_m, mut others) = (request.moment, scene.sensor_at(0.0).position_m(), Vec::new());
        for (index, entry) in moment.frame.entries.iter().enumerate() {
            let (mover, hide) = (&entry.mover, &self.config.hide);
            if request.host.entry == Some(index) || mover.object.is_hidden_by(hide) {
                continue;
            }
            if mover.is_ghost && hide.ghosts {
                warnings.once("ghost", || {
                    let Object { id, name, .. } = &mover.object;
                    format!("object {id}, {name:?}, is the ghost of a driver model, so beams pass through it and others like it")
                });
                continue;
            }
            let track = scene.add_track(moment.samples(index, request.end_ns, request.duration_s));
            let state = scene.track(&track).at(0.0);
            add_vehicle(scene, &mover.object, &track);
            others.push(standing(moment, index, &state, false));
            self.add_mover(
                scene,
                mover,
                overlap(mover, placed(&state.pose.inverse(), sensor_m), warnings),
                &track,
                request.end_ns,
            );
        }
        others
    }

    fn add_mover(&mut self, scene: &mut Scene, mover: &Mover, overlap: Overlap, track: &TrackId, end_ns: i64) {
        let speed_m_s = || scene.track(track).at(0.0).velocity_m_s.xy().norm();
        let gait = match mover.object.class {
            Class::Pedestrian => Gait::new(speed_m_s(), mover.velocity_m_s.is_some(), end_ns),
            _ => Gait::default(),
        };
        match overlap {
            Overlap::None => self.shapes.of_mover_in_motion(mover, gait, &mut self.parts),
            Overlap::Shortened(rest, offset) => {
                self.shapes.of_mover(&rest, &mut self.parts);
                self.parts.iter_mut().for_each(|part| part.pose = offset * part.pose);
            }
            Overlap::LeftOut => {}
        }
        let body = |part| Body { object_id: mover.object.id, part, track: Some(track.clone()) };
        scene.bodies.extend(self.parts.drain(..).map(body));
    }

    fn add_static_objects(
        &mut self,
        scene: &mut Scene,
        fixed: &StaticWorld,
        host: &Host,
        region: &Bounds,
        warnings: &mut Warnings,
    ) {
        let sensor_m = scene.sensor_at(0.0).position_m();
        for (index, group) in fixed.groups.iter().enumerate() {
            // A stationary host has been added already. Other objects may have its id, so its place counts too.
            let own = (index == 0 && host.entry.is_none()).then(|| (host.object.id, host.object.bounds().grown(0.1)));
            group.solids.visit(region, |body| {
                let (id, Part { pose, .. }) = (body.object_id, &body.part);
                let centre = || Bounds::of([placed(pose, body.part.local_bounds().centre())]);
                if own.is_some_and(|(host_id, bounds)| host_id == id && bounds.overlaps(&centre())) {
                    return;
                }
                if shuts_in(&body.part, sensor_m, || group.object(id).map(|object| object.class))
                    && !group.object(id).is_some_and(|object| self.shapes.is_two_sided(object))
                {
                    return warn_of_sensor_inside(id, warnings);
                }
                scene.bodies.push(body.clone());
            });
        }
    }
}

fn add_vehicle(scene: &mut Scene, object: &Object, track: &TrackId) {
    if object.class <= Class::Bus {
        scene.vehicles.push(Vehicle { track: track.clone(), size_m: object.size_m });
    }
}

fn standing<'a>(moment: Moment<'a>, entry: usize, state: &Kinematics, is_host: bool) -> Standing<'a> {
    let entry = &moment.frame.entries[entry];
    let object = &entry.mover.object;
    Standing {
        object,
        foot: Foot::of_mover(object, state, entry.path_m_s.unwrap_or_default(), is_host),
        is_falling: entry.is_falling,
        is_new: entry.is_new(),
    }
}
