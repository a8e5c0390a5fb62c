//! From points that were hit to their signals, 16 at a time. Pencil beams and wide beams share this.

use std::f32::consts::PI;

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*};

use super::errors::BeamErrors;
use super::reading::{Reading, Signal};
use super::responses::Responses;
use super::targets::Target;
use crate::air::{DB_PER_LN, extinction_per_m};
use osiray_config::{ConfigError, TisConfig};
use osiray_simd::lanes::{Lanes, Vectors};
use osiray_simd::maths::{atan2, ln};
use osiray_world::{Kinematics, Vec3};

/// A vector in the middle of a short time, and its change in a second.
#[derive(Debug, Clone, Copy)]
pub struct Ramp {
    middle: [f32; 3],
    rate: [f32; 3],
}

impl Ramp {
    fn new(first: Vec3, last: Vec3, duration_s: f64) -> Self {
        let rate = if duration_s == 0.0 { Vec3::zeros() } else { (last - first) / duration_s };
        Self { middle: ((first + last) / 2.0).cast().into(), rate: rate.cast().into() }
    }

    #[inline(always)]
    fn at<S: Simd>(&self, delay_s: f32x16<S>) -> Vectors<S> {
        Vectors::splat(delay_s.simd, self.middle) + Vectors::splat(delay_s.simd, self.rate) * delay_s
    }
}

/// A target as the sensor has it through a short time, in the sensor's axes.
#[derive(Debug, Clone, Copy)]
pub struct RelativeMotion<V = Ramp> {
    centre_m: V,
    /// Of the sensor against that centre.
    velocity_m_s: V,
    angular_velocity_rad_s: V,
    axes: [V; 3],
}

impl RelativeMotion<Vec3> {
    fn at_one_time(sensor: &Kinematics, target: &Kinematics) -> Self {
        let from_world = sensor.pose.rotation.inverse().to_rotation_matrix().into_inner();
        let axes = from_world * target.pose.rotation.to_rotation_matrix().into_inner();
        Self {
            centre_m: from_world * (target.position_m() - sensor.position_m()),
            velocity_m_s: from_world * (sensor.velocity_m_s - target.velocity_m_s),
            angular_velocity_rad_s: from_world * target.angular_velocity_rad_s,
            axes: [0, 1, 2].map(|axis| axes.column(axis).into()),
        }
    }
}

impl RelativeMotion {
    /// Delays count from the middle of `times_s`, at whose ends the sensor is `sensor`.
    pub fn new(times_s: [f64; 2], sensor: &[Kinematics; 2], target: impl Fn(f64) -> Kinematics) -> Self {
        let duration_s = times_s[1] - times_s[0];
        let first = RelativeMotion::at_one_time(&sensor[0], &target(times_s[0]));
        let last = if duration_s == 0.0 { first } else { RelativeMotion::at_one_time(&sensor[1], &target(times_s[1])) };
        Self {
            centre_m: Ramp::new(first.centre_m, last.centre_m, duration_s),
            velocity_m_s: Ramp::new(first.velocity_m_s, last.velocity_m_s, duration_s),
            angular_velocity_rad_s: Ramp::new(first.angular_velocity_rad_s, last.angular_velocity_rad_s, duration_s),
            axes: [0, 1, 2].map(|axis| Ramp::new(first.axes[axis], last.axes[axis], duration_s)),
        }
    }
}

/// 16 points that were hit, in the frame that the sensor has when each beam fires.
pub struct HitPoints<S: Simd> {
    direction: Vectors<S>,
    /// Azimuth, elevation and range.
    place: [f32x16<S>; 3],
    translation_m_s: Vectors<S>,
    rotation_m_s: Vectors<S>,
    /// The way back to the sensor, in the target's axes.
    arrival: Vectors<S>,
}

impl<S: Simd> HitPoints<S> {
    #[inline(always)]
    pub fn new(direction: Vectors<S>, place: [f32x16<S>; 3]) -> Self {
        let zero = Vectors::splat(direction.x.simd, [0.0; 3]);
        Self { direction, place, translation_m_s: zero, rotation_m_s: zero, arrival: zero }
    }

    /// Gives some of the points to one target.
    #[inline(always)]
    pub fn assign(&mut self, lanes: mask32x16<S>, target: &RelativeMotion, delay_s: f32x16<S>) {
        let lever_m = self.direction * self.place[2] - target.centre_m.at(delay_s);
        let arrival = Vectors {
            x: -self.direction.dot(target.axes[0].at(delay_s)),
            y: -self.direction.dot(target.axes[1].at(delay_s)),
            z: -self.direction.dot(target.axes[2].at(delay_s)),
        };
        self.translation_m_s = Vectors::select(lanes, target.velocity_m_s.at(delay_s), self.translation_m_s);
        self.rotation_m_s =
            Vectors::select(lanes, lever_m.cross(target.angular_velocity_rad_s.at(delay_s)), self.rotation_m_s);
        self.arrival = Vectors::select(lanes, arrival, self.arrival);
    }
}

/// The signals of 16 points, before their cross-sections are known.
#[derive(Default)]
pub struct Signals([Lanes; Signal::COUNT]);

impl Signals {
    #[inline(always)]
    fn set<S: Simd>(&mut self, signal: Signal, values: f32x16<S>) {
        // Adding zero turns -0 into 0.
        self.0[signal as usize] = (values + 0.0).into();
    }

    #[inline(always)]
    fn set_vectors<S: Simd>(&mut self, [x, y, z]: [Signal; 3], vectors: Vectors<S>) {
        self.set(x, vectors.x);
        self.set(y, vectors.y);
        self.set(z, vectors.z);
    }
}

pub struct TisReceiver {
    pub responses: Responses,
    is_coherent: bool,
    has_response_model: bool,
    /// The energy loss of 1 m² at 1 m, by the radar equation: Skolnik, "Introduction to radar systems" (2001), 1.2.
    reference_db: f32,
    /// There and back.
    attenuation_db_m: f32,
    threshold_db: f32,
}

impl TisReceiver {
    pub fn new(config: &TisConfig) -> Result<Self, ConfigError> {
        let spreading = config.wavelength_m * config.wavelength_m / libm::pow(4.0 * std::f64::consts::PI, 3.0);
        Ok(Self {
            responses: Responses::new(config)?,
            is_coherent: config.coherent,
            has_response_model: config.response_model,
            reference_db: (2.0 * config.gain_db + DB_PER_LN * libm::log(spreading)) as f32,
            attenuation_db_m: (2.0 * DB_PER_LN * extinction_per_m(config.attenuation_db_km)) as f32,
            threshold_db: config.threshold_db.map_or(f32::MIN, |threshold_db| threshold_db as f32),
        })
    }

    /// Signals that are not measured are left as they are.
    #[inline(always)]
    pub fn measure<S: Simd>(
        &self,
        hits: &HitPoints<S>,
        errors: &BeamErrors<S>,
        time_s: f32x16<S>,
        signals: &mut Signals,
    ) {
        use Signal::*;
        let [azimuth_deg, elevation_deg, range_m] = errors.read(hits.place);
        signals.set(Time, time_s);
        signals.set_vectors([Range, Azimuth, Elevation], Vectors { x: range_m, y: azimuth_deg, z: elevation_deg });
        if self.is_coherent {
            let doppler_m_s = (hits.translation_m_s + hits.rotation_m_s).dot(hits.direction);
            signals.set(Doppler, doppler_m_s);
            signals.set_vectors([DopplerX, DopplerY, DopplerZ], hits.direction * doppler_m_s);
            signals.set_vectors([TranslationX, TranslationY, TranslationZ], hits.translation_m_s);
            signals.set_vectors([RotationX, RotationY, RotationZ], hits.rotation_m_s);
        }
        if self.has_response_model {
            let (path_m, Vectors { x, y, z }) = (hits.place[2], hits.arrival);
            let spreading_db = ln(path_m) * (-4.0 * DB_PER_LN as f32);
            signals.set(EnergyLoss, spreading_db - path_m * self.attenuation_db_m + self.reference_db);
            signals.set(Alpha, atan2(y + 0.0, x) * (180.0 / PI));
            signals.set(Beta, atan2(z, (x * x + y * y).sqrt()) * (180.0 / PI));
        }
    }

    #[inline(always)]
    pub fn reading(&self, signals: &Signals, lane: usize, beam_id: u32, target: &Target) -> Reading {
        let signals = std::array::from_fn(|signal| signals.0[signal].0[lane]);
        let mut reading = Reading {
            target_id: target.id,
            beam_id,
            target_type: target.kind,
            echo: 0,
            is_ground: target.is_ground,
            signals,
        };
        reading[Signal::Rcs] = self.responses.rcs_dbsm(target.model, reading[Signal::Alpha], reading[Signal::Beta]);
        reading[Signal::EnergyLoss] += reading[Signal::Rcs];
        reading
    }

    #[inline(always)]
    pub fn detects(&self, reading: &Reading) -> bool {
        reading[Signal::EnergyLoss] >= self.threshold_db
    }
}
