//! One thread's work on wide beams.

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;

use super::cells::{self, ResolutionCell};
use super::errors::{AZIMUTH, ELEVATION};
use super::measure::{HitPoints, RelativeMotion, Signals};
use super::{Reading, TisScan};
use crate::scan::angles;
use osiray_config::BeamShape;
use osiray_simd::lanes::Vectors;
use osiray_tracer::{BeamQuery, BeamTracer, BeamVolume};
use osiray_world::{Rotation, Vec3};

#[derive(Default)]
pub struct WideWorker {
    tracer: BeamTracer,
    signals: Signals,
    /// The readings of one beam, near to far.
    found: Vec<(ResolutionCell, Reading)>,
}

impl WideWorker {
    /// Fires one beam. Its values fill all lanes, so that it is measured by the same code as pencil beams.
    #[simd]
    pub fn scan<S: Simd>(
        &mut self,
        simd: S,
        scan: &TisScan,
        groups: &[Option<usize>],
        index: usize,
        out: &mut Vec<Reading>,
    ) {
        let TisScan { scene, bounds, level, receiver, config, layout, .. } = *scan;
        let (beam, lobe, beam_id) = (&layout.pattern.beams()[index], &layout.lobes[index], index as u32 + 1);
        let all = |value: f64| f32x16::splat(simd, value as f32);
        let errors = scan.errors.of_beams(u32x16::splat(simd, beam_id));
        let [azimuth_rad, elevation_rad] =
            [(AZIMUTH, beam.azimuth_rad), (ELEVATION, beam.elevation_rad)].map(|(axis, angle_rad)| {
                angle_rad + f64::from(errors.stray_deg(axis, all(angle_rad.to_degrees()))[0]).to_radians()
            });
        let [min_m, max_m] = lobe.range_m.map(|limit_m| f64::from(errors.gate_m(all(limit_m))[0]).max(0.0));
        let (sensor, to_sensor) =
            (scene.sensor_at(beam.time_s), Rotation::from_euler_angles(0.0, -elevation_rad, azimuth_rad));
        let widths_deg = lobe.form.widths_deg();
        let volume = BeamVolume::new(widths_deg.map(f64::to_radians), lobe.form.shape != BeamShape::Pyramid);
        let seen = self.tracer.cast(BeamQuery {
            scene,
            bounds,
            groups,
            level,
            time_s: beam.time_s,
            pose: sensor.pose * to_sensor,
            volume: &volume,
            min_m,
            max_m,
            accuracy: config.accuracy_percent / 100.0,
        });

        let (most, merges) = (config.targets_per_beam(layout.lobes.len()), config.cells.range_m > 0.0);
        let is_full = |found: &[(ResolutionCell, Reading)]| {
            found.len() >= most && found.iter().filter(|(_, reading)| receiver.detects(reading)).count() >= most
        };
        self.found.clear();
        for hit in seen {
            let Some(target) = &scan.targets[hit.body] else { continue };
            let point_m: Vec3 = to_sensor * hit.point_m;
            let [azimuth_rad, elevation_rad] = angles(point_m.into());
            let place = [azimuth_rad.to_degrees(), elevation_rad.to_degrees(), point_m.norm()].map(all);
            let mut hits = HitPoints::new(Vectors::splat(simd, point_m.normalize().cast().into()), place);
            let at = |time_s| target.at(scene, &scene.bodies[hit.body], time_s);
            hits.assign(
                mask32x16::splat(simd, true),
                &RelativeMotion::new([beam.time_s; 2], &[sensor; 2], at),
                all(0.0),
            );
            receiver.measure(&hits, &errors, all(beam.time_s), &mut self.signals);
            let mut reading = receiver.reading(&self.signals, 0, beam_id, target);
            let cell = cells::quantise(&config.cells, beam, widths_deg, &mut reading);
            reading.keep_within(lobe.range_m.map(|limit_m| limit_m as f32));

            // A full beam goes on to the end of its last range cell, whose power must be whole.
            if self.found.last().is_some_and(|(last, _)| cell[0] > last[0]) && is_full(&self.found) {
                break;
            }
            match self.found.iter_mut().find(|(known, _)| merges && *known == cell) {
                Some((_, nearer)) if config.response_model => cells::merge(nearer, &reading),
                Some(_) => {}
                None => self.found.push((cell, reading)),
            }
            if lobe.is_pencil() || !merges && is_full(&self.found) {
                break;
            }
        }
        let detected = self.found.iter().filter(|(_, reading)| receiver.detects(reading)).take(most);
        out.extend(detected.zip(0..).map(|((_, reading), echo)| Reading { echo, ..*reading }));
    }
}
