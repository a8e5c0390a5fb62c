//! Makes one scan: sets its scene and has the model measure it.

use super::{Model, Sensor, clock::Tick, mounting, tracker::Sight};
use crate::osi::{Header, Mountings};
use osiray_config::{Carrier, HostBlocks, SensorConfig, Weather};
use osiray_simd::random::Random;
use osiray_world::{Pose, Shot, pose};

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

    /// Sets the scene of a scan. `turn` is how the sensor has drifted off its mounting. None if the host is missing.
    fn set_scene(&mut self, tick: Tick, turn: Option<Pose>, max_range_m: f64) -> Option<Header> {
        let Self { config, state, world, scene, content, ground, notes, model, .. } = self;
        let (moment, host) = state.host_at(tick.end_ns, config)?;
        if host.rear_axle_m.is_none() && host.entry.is_some() {
            notes.once("no rear axle", || {
                "the host has no bbcenter_to_rear, so mountings count from the centre of its box".into()
            });
        }
        let input = &state.mountings;
        let physical_mounting @ [position_m, angles_rad] = mounting::resolve(config, input, &host);
        let mounting = pose(host.rear_axle_m.unwrap_or_default() + position_m, angles_rad.into());
        let mounting = turn.map_or(mounting, |turn| mounting * turn);
        let host_blocks = mounting::host_blocks(config, input, &host);
        if host_blocks != HostBlocks::Not && mounting::faces_host(model.pattern(), &mounting, &host.object) {
            notes.once_for_sensor("blind", || {
                "the sensor faces its own host, which blocks its beams; check its mounting, or set world.host_blocks to false".into()
            });
        }
        let (end_ns, duration_s) = (tick.end_ns, model.pattern().duration_s());
        let shot = Shot { moment, host: &host, host_blocks, mounting, end_ns, duration_s, max_range_m };
        let mut memory = state.ground.clone();
        *content = world.set(scene, state.statics_at(end_ns), &shot, (ground, &mut memory), notes);

        let virtual_mounting = input.virtual_.filter(|_| config.carrier == Carrier::Host);
        let [virtual_id, physical_id] = sensor_ids(config, input);
        let header = Header {
            end_ns,
            cycle: tick.cycle,
            virtual_id,
            physical_id,
            virtual_mounting: virtual_mounting.map_or(physical_mounting, |stated| {
                [stated.position_m, stated.angles_rad].map(Option::unwrap_or_default)
            }),
            physical_mounting,
            host: scene.host_at(0.0),
            host_size_m: host.object.size_m,
        };
        state.ground = memory;
        Some(header)
    }

    /// None if the host is missing.
    pub(super) fn scan(&mut self, tick: Tick) -> Option<Header> {
        let (weather, config) = (self.weather(), &self.config);
        let random = Random::new(config.seed, sensor_ids(config, &self.state.mountings)[1], tick.number);
        let (errors, max_range_m) = match &mut self.model {
            Model::Lidar(lidar, encoder) => {
                if lidar.advance_to(tick.number) {
                    *encoder = super::model::encoder(config, lidar, self.workers.count());
                }
                (None, config.range.max_m)
            }
            Model::Tis(tis) => {
                let errors = tis.errors(tick.cycle as f64 * config.scan.period_s(), random);
                (Some(errors), tis.reach_m(&errors))
            }
        };
        let header = self.set_scene(tick, errors.map(|errors| errors.turn()), max_range_m)?;
        let Self { state, scene, content, model, workers, .. } = self;
        match model {
            Model::Lidar(lidar, _) => lidar.scan(scene, weather, random, workers),
            Model::Tis(tis) => {
                let mut slots = std::mem::take(&mut state.slots);
                tis.scan((scene, state.moment(tick.end_ns)?, content), &errors?, &mut slots, workers);
                state.slots = slots;
            }
        }
        Some(header)
    }

    /// Follows the objects of the scan that has just been made, whether or not anyone looks at them.
    pub(super) fn detect_objects(&mut self, header: &Header) {
        let Self { config, state, notes, scene, content, model, tracker, .. } = self;
        let Some((moment, host)) = state.host_at(header.end_ns, config).filter(|_| config.output.objects) else {
            return;
        };
        let sight = Sight {
            scene,
            moment,
            statics: content,
            host: &host.object,
            mounting: Pose::from(host.rear_axle_m.unwrap_or_default()) * Header::pose_of(header.virtual_mounting),
            end_ns: header.end_ns,
            duration_s: model.pattern().duration_s(),
            is_deskewed: config.output.deskew,
        };
        tracker.update(&sight, model, config.min_returns(), &state.tracks, notes);
        tracker.remember(&mut state.tracks);
    }
}
