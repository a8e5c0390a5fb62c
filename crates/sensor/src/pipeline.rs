//! The steps of one scan.

use osiray_config::{Carrier, HostBlocks, SensorConfig, SensorKind, Weather};
use osiray_models::tis::Errors;
use osiray_simd::random::Random;
use osiray_world::{Pose, SceneRequest, pose};

use super::{Sensor, SensorModel, clock::Tick, model, mounting, tracker::Sight};
use crate::osi::{Header, Mountings};

/// What the model has settled for one scan before it sees the scene.
struct Aim {
    random: Random,
    /// How far the scene must reach.
    max_range_m: f64,
    /// The drift and noise of a TIS.
    errors: Option<Errors>,
}

fn virtual_id(config: &SensorConfig, input: &Mountings) -> u64 {
    config.id.or(input.virtual_id).or(input.physical_id).unwrap_or(0)
}

fn physical_id(config: &SensorConfig, input: &Mountings) -> u64 {
    config.id.or(input.physical_id).or(input.virtual_id).unwrap_or(0)
}

impl Sensor {
    /// Makes the scan that ends at `tick`. None if the host is missing.
    pub(super) fn scan(&mut self, tick: Tick) -> Option<Header> {
        // Take the weather from the settings, and what they leave open from the input.
        let weather = self.weather();

        // Turn the pattern on to this scan, and draw the errors that hold for all of it.
        let aim = self.aim(tick);

        // Put the sensor on its host, and gather the movers, the static world and the ground within its reach.
        let header = self.build_scene(tick, &aim)?;

        // Cast the beams into that scene, and turn their hits into points or readings.
        self.measure(tick, &aim, weather)?;

        // List the objects that those came from.
        self.detect_objects(&header);
        Some(header)
    }

    fn weather(&mut self) -> Weather {
        let set = self.config.weather;
        let is_foul = [set.rain_mm_h, set.snow_mm_h, set.wetness].iter().any(|&amount| amount > Some(0.0))
            || set.visibility_m.is_some_and(|visibility_m| visibility_m < 10_000.0);
        if is_foul && self.config.lidar.detection.is_none() {
            let reason = match self.config.kind() {
                SensorKind::Lidar(_) => "this sensor has no lidar.detection",
                SensorKind::Tis(_) => "a TIS takes its losses from tis.attenuation_db_km",
            };
            self.warnings.once_for_sensor("ideal weather", || format!("the weather has no effect: {reason}"));
        }
        set.or(self.state.latest_weather).or(self.state.initial_weather)
    }

    fn aim(&mut self, tick: Tick) -> Aim {
        let config = &self.config;
        let random = Random::new(config.seed, physical_id(config, &self.state.mountings), tick.number);
        match &mut self.model {
            SensorModel::Lidar(lidar, encoder) => {
                if lidar.advance_to(tick.number) {
                    *encoder = model::encoder(config, lidar, self.workers.count());
                }
                Aim { random, max_range_m: config.range.max_m, errors: None }
            }
            SensorModel::Tis(tis) => {
                let errors = tis.errors(tick.cycle as f64 * config.scan.period_s(), random);
                Aim { random, max_range_m: tis.reach_m(&errors), errors: Some(errors) }
            }
        }
    }

    fn build_scene(&mut self, tick: Tick, aim: &Aim) -> Option<Header> {
        let Self { config, state, world, scene, content, ground, warnings, model, .. } = self;
        let (moment, host) = state.host_at(tick.end_ns, config)?;
        if host.rear_axle_m.is_none() && host.entry.is_some() {
            warnings.once("no rear axle", || {
                "the host has no bbcenter_to_rear, so mountings count from the centre of its box".into()
            });
        }
        let input = &state.mountings;
        let physical_mounting @ [position_m, angles_rad] = mounting::resolve(config, input, &host);
        let mounting = pose(host.rear_axle_m.unwrap_or_default() + position_m, angles_rad.into());
        let mounting = aim.errors.map_or(mounting, |errors| mounting * errors.turn());
        let host_blocks = mounting::host_blocks(config, input, &host);
        if host_blocks != HostBlocks::Not && mounting::faces_host(model.pattern(), &mounting, &host.object) {
            warnings.once_for_sensor("blind", || {
                "the sensor faces its own host, which blocks its beams; check its mounting, or set world.host_blocks to false".into()
            });
        }
        let request = SceneRequest {
            moment,
            host: &host,
            host_blocks,
            mounting,
            end_ns: tick.end_ns,
            duration_s: model.pattern().duration_s(),
            max_range_m: aim.max_range_m,
        };
        let mut memory = state.ground.clone();
        *content = world.build_scene(scene, state.statics_at(tick.end_ns), &request, ground, &mut memory, warnings);

        let virtual_mounting = input.virtual_.filter(|_| config.carrier == Carrier::Host);
        let header = Header {
            end_ns: tick.end_ns,
            cycle: tick.cycle,
            virtual_id: virtual_id(config, input),
            physical_id: physical_id(config, input),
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

    fn measure(&mut self, tick: Tick, aim: &Aim, weather: Weather) -> Option<()> {
        let Self { state, scene, content, model, workers, .. } = self;
        match model {
            SensorModel::Lidar(lidar, _) => lidar.scan(scene, weather, aim.random, workers),
            SensorModel::Tis(tis) => {
                let mut slots = std::mem::take(&mut state.slots);
                tis.scan(scene, state.moment(tick.end_ns)?, content, aim.errors.as_ref()?, &mut slots, workers);
                state.slots = slots;
            }
        }
        Some(())
    }

    /// The tracks are part of the state, so they go on whether or not anyone looks at them.
    fn detect_objects(&mut self, header: &Header) {
        let Self { config, state, warnings, scene, content, model, tracker, .. } = self;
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
        tracker.update(&sight, model, config.min_returns(), &state.tracks, warnings);
        tracker.remember(&mut state.tracks);
    }
}
