//! Makes one scan: sets its scene and has the model measure it.

use super::{Model, Sensor, State, clock::Tick, mounting, tracker::Sight, world::SharedWorld};
use crate::config::{SensorConfig, Weather};
use crate::notes::Notes;
use crate::osi::{Header, Mountings};
use crate::random::Random;
use crate::world::{Pose, Scene, Shot, pose};

/// What both kinds of sensor set their scene with.
struct Setting<'a> {
    config: &'a SensorConfig,
    state: &'a State,
    world: &'a SharedWorld,
    scene: &'a mut Scene,
    notes: &'a mut Notes,
    tick: Tick,
}

impl Setting<'_> {
    /// `turn` is how the sensor has drifted off its mounting. None if the host is missing.
    fn set(self, turn: Option<Pose>, duration_s: f64, max_range_m: f64) -> Option<Header> {
        let Self { config, state, world, scene, notes, tick } = self;
        let (moment, host) = state.host_from(tick.end_ns)?;
        if host.rear_axle_m.is_none() && host.entry.is_some() {
            notes.once("no rear axle", || {
                "the host has no bbcenter_to_rear, so mountings count from the centre of its box".into()
            });
        }
        let input = &state.mountings;
        let physical_mounting @ [position_m, angles_rad] = mounting::resolve(&config.mounting, input, &host);
        let mounting = pose(host.rear_axle_m.unwrap_or_default() + position_m, angles_rad.into());
        let mounting = turn.map_or(mounting, |turn| mounting * turn);
        let shot = Shot { host, mounting, end_ns: tick.end_ns, duration_s, max_range_m };
        world.set(scene, &state.statics, moment, &shot, notes);

        let virtual_mounting =
            input.virtual_.map(|stated| [stated.position_m, stated.angles_rad].map(Option::unwrap_or_default));
        let [virtual_id, physical_id] = sensor_ids(config, input);
        Some(Header {
            end_ns: tick.end_ns,
            cycle: tick.cycle,
            virtual_id,
            physical_id,
            virtual_mounting: virtual_mounting.unwrap_or(physical_mounting),
            physical_mounting,
            host: scene.host_at(0.0),
            host_size_m: host.object.size_m,
        })
    }
}

/// The virtual and the physical one.
fn sensor_ids(config: &SensorConfig, &Mountings { virtual_id, physical_id, .. }: &Mountings) -> [u64; 2] {
    [virtual_id.or(physical_id), physical_id.or(virtual_id)].map(|stated| config.id.or(stated).unwrap_or(0))
}

impl Sensor {
    fn weather(&mut self) -> Weather {
        let (set, [initial, latest]) = (self.config.weather, self.state.weather);
        let is_foul = set.rain_mm_h > Some(0.0) || set.visibility_m.is_some_and(|visibility_m| visibility_m < 10_000.0);
        if is_foul && self.config.lidar.detection.is_none() {
            let reason = match self.config.tis {
                None => "this sensor has no lidar.detection",
                Some(_) => "a TIS takes its losses from tis.attenuation_db_km",
            };
            self.notes.once_for_sensor("ideal weather", || format!("the weather has no effect: {reason}"));
        }
        set.or(latest).or(initial)
    }

    /// None if the host is missing.
    pub(super) fn scan(&mut self, tick: Tick) -> Option<Header> {
        let weather = self.weather();
        let Self { config, state, notes, world, scene, model, workers, .. } = self;
        let random = Random::new(config.seed, sensor_ids(config, &state.mountings)[1], tick.number);
        let setting = Setting { config, state, world, scene, notes, tick };
        match model {
            Model::Lidar(lidar, encoder) => {
                if lidar.advance_to(tick.number) {
                    *encoder = super::model::encoder(config, lidar, workers.count());
                }
                let header = setting.set(None, lidar.pattern.duration_s(), config.range.max_m)?;
                lidar.scan(scene, weather, random, workers);
                Some(header)
            }
            Model::Tis(tis) => {
                let errors = tis.errors(tick.cycle as f64 * config.scan.period_s(), random);
                let header = setting.set(Some(errors.turn()), tis.layout.pattern.duration_s(), tis.reach_m(&errors))?;
                let mut slots = std::mem::take(&mut state.slots);
                tis.scan((scene, state.moment(tick.end_ns)?, state.statics.content()), &errors, &mut slots, workers);
                state.slots = slots;
                Some(header)
            }
        }
    }

    /// Follows the objects of the scan that has just been made, whether or not anyone looks at them.
    pub(super) fn detect_objects(&mut self, header: &Header) {
        let Self { config, state, notes, scene, model, tracker, .. } = self;
        let Some((moment, host)) = state.host_from(header.end_ns).filter(|_| config.output.objects) else { return };
        let sight = Sight {
            scene,
            moment,
            statics: state.statics.content(),
            host: host.object,
            mounting: Pose::from(host.rear_axle_m.unwrap_or_default()) * Header::pose_of(header.virtual_mounting),
            end_ns: header.end_ns,
            duration_s: model.pattern().duration_s(),
            is_deskewed: config.output.deskew,
        };
        tracker.update(&sight, model, config.min_returns(), &state.tracks, notes);
        tracker.remember(&mut state.tracks);
    }
}
