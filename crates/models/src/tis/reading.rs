//! One reading and its signals.

use std::ops::{Index, IndexMut};

use crate::cloud::Point;
use crate::scan::{Beam, direction};
use osiray_config::{TargetType, TisConfig};

/// What a sensor must have for a signal to be measured.
#[derive(Clone, Copy)]
enum Needs {
    Nothing,
    Coherence,
    ResponseModel,
}

macro_rules! signals {
    ($($signal:ident, $name:literal, $needs:ident, $description:literal;)*) => {
        /// The numbers of a reading. Vectors are in the sensor's axes, and velocities count towards the sensor.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Signal {
            $(#[doc = $description] $signal),*
        }

        impl Signal {
            pub const COUNT: usize = [$($name),*].len();
            pub const ALL: [Self; Self::COUNT] = [$(Self::$signal),*];
            const ROWS: [(&str, Needs, &str); Self::COUNT] = [$(($name, Needs::$needs, $description)),*];
        }
    };
}

signals! {
    Time, "time_s", Nothing, "When the beam fired, from the end of the scan";
    Range, "range_m", Nothing, "The range of the point";
    Azimuth, "azimuth_deg", Nothing, "Its azimuth, positive to the left";
    Elevation, "elevation_deg", Nothing, "Its elevation, positive up";
    Doppler, "doppler_m_s", Coherence, "How fast the point comes nearer";
    DopplerX, "doppler_x_m_s", Coherence, "Doppler times the line of sight, in x";
    DopplerY, "doppler_y_m_s", Coherence, "Doppler times the line of sight, in y";
    DopplerZ, "doppler_z_m_s", Coherence, "Doppler times the line of sight, in z";
    TranslationX, "translation_x_m_s", Coherence, "The velocity of the sensor less that of the target's centre, in x";
    TranslationY, "translation_y_m_s", Coherence, "The velocity of the sensor less that of the target's centre, in y";
    TranslationZ, "translation_z_m_s", Coherence, "The velocity of the sensor less that of the target's centre, in z";
    RotationX, "rotation_x_m_s", Coherence, "Minus the velocity of the point about the target's centre, in x";
    RotationY, "rotation_y_m_s", Coherence, "Minus the velocity of the point about the target's centre, in y";
    RotationZ, "rotation_z_m_s", Coherence, "Minus the velocity of the point about the target's centre, in z";
    EnergyLoss, "energy_loss_db", ResponseModel, "Received over transmitted power";
    Rcs, "rcs_dbsm", ResponseModel, "The target's cross-section";
    Alpha, "alpha_deg", ResponseModel, "The azimuth that the beam arrives from, in the target's axes";
    Beta, "beta_deg", ResponseModel, "The elevation that the beam arrives from, in the target's axes";
}

impl Signal {
    /// As in `TisDataOut`, in CSV files and in the FMU's slots.
    pub fn name(self) -> &'static str {
        Self::ROWS[self as usize].0
    }

    pub fn description(self) -> &'static str {
        Self::ROWS[self as usize].2
    }

    /// A signal that is not measured is 0 in a [`Reading`], and is left out of messages and files.
    pub fn is_measured(self, config: &TisConfig) -> bool {
        match Self::ROWS[self as usize].1 {
            Needs::Nothing => true,
            Needs::Coherence => config.coherent,
            Needs::ResponseModel => config.response_model,
        }
    }
}

/// For outputs that are made for lidars: 0 at -50 dBsm and 100 at 50 dBsm.
pub fn intensity_percent(rcs_dbsm: f32) -> f32 {
    (rcs_dbsm + 50.0).clamp(0.0, 100.0)
}

/// The content of one slot. The default is an empty slot.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Reading {
    /// The ground truth's id, or [`osiray_world::NO_OBJECT`].
    pub target_id: u64,
    /// Counts from 1 in firing order; 0 in an empty slot.
    pub beam_id: u32,
    pub target_type: TargetType,
    /// Counts the readings of one beam from 0, near to far.
    pub echo: u8,
    pub(super) is_ground: bool,
    pub(super) signals: [f32; Signal::COUNT],
}

impl Index<Signal> for Reading {
    type Output = f32;

    fn index(&self, signal: Signal) -> &f32 {
        &self.signals[signal as usize]
    }
}

impl IndexMut<Signal> for Reading {
    fn index_mut(&mut self, signal: Signal) -> &mut f32 {
        &mut self.signals[signal as usize]
    }
}

impl Reading {
    /// Neither noise, drift nor a cell takes a range outside the limits of its beam.
    #[inline(always)]
    pub(super) fn keep_within(&mut self, [min_m, max_m]: [f32; 2]) {
        self[Signal::Range] = self[Signal::Range].max(min_m).min(max_m);
    }

    pub fn is_empty(&self) -> bool {
        self.beam_id == 0
    }

    /// Azimuth and elevation.
    pub fn angles_rad(&self) -> [f64; 2] {
        [Signal::Azimuth, Signal::Elevation].map(|signal| f64::from(self[signal]).to_radians())
    }

    pub fn point(&self, beam: &Beam) -> Point {
        let ([azimuth_rad, elevation_rad], range_m) = (self.angles_rad(), self[Signal::Range]);
        Point {
            beam_id: self.beam_id,
            ring: beam.ring,
            echo: self.echo.into(),
            time_s: beam.time_s,
            position_m: direction(azimuth_rad, elevation_rad).map(|axis| axis as f32 * range_m),
            range_m,
            azimuth_rad,
            elevation_rad,
            intensity_percent: intensity_percent(self[Signal::Rcs]),
            radial_velocity_m_s: self[Signal::Doppler],
            object_id: self.target_id,
            is_ground: self.is_ground,
            ..Point::default()
        }
    }
}
