//! The allowed values of a TIS's settings, and of the shared ones beside them.

use super::{ListedBeam, Percentages, Spherical, TisConfig};
use crate::check::{Checked, require, within};
use crate::{BeamShape, LidarConfig, MAX_READINGS, SensorConfig};

const MAX_RANGE_M: f64 = 1000.0;

impl TisConfig {
    #[doc(hidden)]
    pub fn check(&self, sensor: &SensorConfig) -> Checked {
        refuse_lidar_settings(sensor)?;
        require(!self.technology.trim().is_empty(), "tis.technology", "must be a name, such as radar or lidar")?;
        within("tis.max_targets", self.max_targets.unwrap_or(1).into(), 1.0..=100.0)?;
        within("tis.accuracy_percent", self.accuracy_percent, 0.5..=5.0)?;
        within("range.max_m", sensor.range.max_m, 0.01..=MAX_RANGE_M)?;
        let narrowest_deg = self.check_beams(sensor)?;
        let [azimuth_deg, elevation_deg] = narrowest_deg;
        for (key, size_deg, width_deg) in [
            ("tis.cells.azimuth_deg", self.cells.azimuth_deg, azimuth_deg),
            ("tis.cells.elevation_deg", self.cells.elevation_deg, elevation_deg),
        ] {
            let reason = format_args!("must be from 0 to {width_deg}, the smallest beam width, not {size_deg}");
            require((0.0..=width_deg).contains(&size_deg), key, reason)?;
        }
        within("tis.cells.range_m", self.cells.range_m, 0.0..=100.0)?;
        for (name, size) in Spherical::KEYS.into_iter().zip(self.cells.values()).filter(|(_, size)| *size > 0.0) {
            require(
                size >= 1e-4,
                &format!("tis.cells.{name}"),
                format_args!("must be 0 or at least 0.0001, not {size}"),
            )?;
        }
        self.check_errors()?;
        self.check_responses()
    }

    /// Returns the smallest widths.
    fn check_beams(&self, sensor: &SensorConfig) -> Result<[f64; 2], crate::ConfigError> {
        let (scan, beam) = (&sensor.scan, &sensor.beam);
        let shared = ListedBeam {
            azimuth_width_deg: Some(beam.azimuth_width_deg),
            elevation_width_deg: Some(beam.elevation_width_deg),
            ..ListedBeam::default()
        };
        check_widths("beam", &shared, beam.shape)?;
        let (count, key) = match &self.beams {
            Some(beams) => {
                require(!beams.is_empty(), "tis.beams", "is empty; null gives the even layout")?;
                beams.iter().enumerate().try_for_each(|(index, listed)| check_listed(index, listed, sensor))?;
                (beams.len() as u64, "tis.beams")
            }
            None => {
                require(!self.sort_beams, "tis.sort_beams", "needs tis.beams")?;
                check_fit(sensor)?;
                (u64::from(scan.azimuth.count) * u64::from(scan.elevation.count), "scan.azimuth.count")
            }
        };
        let reason =
            format_args!("gives {count} beams; times tis.max_targets that is over the limit of {MAX_READINGS}");
        require(count * u64::from(self.max_targets.unwrap_or(1)) <= MAX_READINGS, key, reason)?;
        let widths_deg = self.beams.as_deref().unwrap_or(std::slice::from_ref(&shared)).iter();
        let widths_deg = widths_deg.map(|listed| listed.form(beam).widths_deg());
        Ok(widths_deg.fold([f64::MAX; 2], |[a, b], [wide, high]| [a.min(wide), b.min(high)]))
    }

    fn check_errors(&self) -> Checked {
        let (drift, noise) = (&self.drift, &self.noise);
        for (axis, name) in Spherical::KEYS.into_iter().enumerate() {
            within(&format!("tis.drift.gaussian.{name}"), drift.gaussian.values()[axis], 0.0..=10.0)?;
            within(&format!("tis.drift.per_s.{name}"), drift.per_s.values()[axis], -10.0..=10.0)?;
            let (added, percent) = (noise.additive.values()[axis], noise.multiplicative.values()[axis]);
            within(&format!("tis.noise.additive.{name}"), added, 0.0..=10.0)?;
            let key = format!("tis.noise.multiplicative.{}", Percentages::KEYS[axis]);
            within(&key, percent, 0.0..=10.0)?;
            let reason = format_args!("cannot be used with tis.noise.additive.{name}; set one of the two to 0");
            require(added == 0.0 || percent == 0.0, &key, reason)?;
        }
        within("tis.noise.outgoing_percent", noise.outgoing_percent, 0.0..=100.0)
    }

    fn check_responses(&self) -> Checked {
        within("tis.wavelength_m", self.wavelength_m, 1e-7..=100.0)?;
        within("tis.gain_db", self.gain_db, -100.0..=200.0)?;
        within("tis.attenuation_db_km", self.attenuation_db_km, 0.0..=10_000.0)?;
        within("tis.threshold_db", self.threshold_db.unwrap_or(0.0), -500.0..=100.0)?;
        for (index, response) in self.responses.iter().enumerate() {
            response.check(&format!("tis.responses[{index}]"))?;
        }
        if !self.response_model {
            let usual = Self::default();
            return [
                ("tis.responses", self.responses.is_empty(), "[]"),
                ("tis.threshold_db", self.threshold_db.is_none(), "null"),
                ("tis.attenuation_db_km", self.attenuation_db_km == usual.attenuation_db_km, "0"),
                ("tis.gain_db", self.gain_db == usual.gain_db, "0"),
            ]
            .into_iter()
            .try_for_each(|(key, is_unset, unset)| {
                require(is_unset, key, format_args!("must be {unset} while tis.response_model is false"))
            });
        }
        let has_model = self.responses.iter().any(|response| self.uses(response) && !response.remove);
        let reason = format_args!(
            "has no model for \"{}\", so nothing would be seen; only radar has defaults. Add one, or set tis.response_model to false",
            self.technology
        );
        require(has_model || self.is_technology("radar"), "tis.responses", reason)
    }
}

fn refuse_lidar_settings(sensor: &SensorConfig) -> Checked {
    let (scan, output) = (&sensor.scan, &sensor.output);
    [
        ("lidar", sensor.lidar != LidarConfig::default()),
        ("scan.channels", scan.channels.is_some()),
        ("scan.directions", scan.directions.is_some()),
        ("scan.rosette", scan.rosette.is_some()),
        ("scan.points_per_s", scan.points_per_s.is_some()),
        ("scan.calibration", scan.calibration.is_some()),
        ("scan.firing_times", scan.firing_times.is_some()),
        ("output.organised", output.organised),
        ("output.deskew", output.deskew),
    ]
    .into_iter()
    .try_for_each(|(key, is_set)| {
        require(!is_set, key, "is for lidars, and this sensor has tis settings; build a TIS on the preset \"tis\"")
    })
}

/// Checks the widths that `stated` gives itself.
fn check_widths(prefix: &str, stated: &ListedBeam, shape: BeamShape) -> Checked {
    let [wide_key, high_key] = ["azimuth", "elevation"].map(|axis| format!("{prefix}.{axis}_width_deg"));
    let [wide_deg, high_deg] = [stated.azimuth_width_deg, stated.elevation_width_deg].map(|deg| deg.unwrap_or(0.0));
    within(&wide_key, wide_deg, 0.0..=if shape == BeamShape::Cone { 180.0 } else { 360.0 })?;
    within(&high_key, high_deg, 0.0..=180.0)?;
    let reason = "must be 0 for a pencil beam; the shapes cone, elliptic and pyramid have widths";
    require(shape != BeamShape::Pencil || wide_deg == 0.0, &wide_key, reason)?;
    require(shape != BeamShape::Pencil || high_deg == 0.0, &high_key, reason)?;
    let reason = "must be 0 or equal to azimuth_width_deg for a cone, which is round";
    require(shape != BeamShape::Cone || high_deg == 0.0 || high_deg == wide_deg, &high_key, reason)
}

fn check_listed(index: usize, listed: &ListedBeam, sensor: &SensorConfig) -> Checked {
    let (prefix, form) = (format!("tis.beams[{index}]"), listed.form(&sensor.beam));
    let key = |field| format!("{prefix}.{field}");
    within(&key("azimuth_deg"), listed.azimuth_deg, -360.0..=360.0)?;
    within(&key("elevation_deg"), listed.elevation_deg, -90.0..=90.0)?;
    check_widths(&prefix, listed, form.shape)?;
    within(&key("elevation_width_deg"), form.widths_deg()[1], 0.0..=180.0)?;
    let [min_m, max_m] = listed.range_m(&sensor.range);
    within(&key("max_m"), max_m, 0.01..=MAX_RANGE_M)?;
    require((0.0..max_m).contains(&min_m), &key("min_m"), format_args!("must be from 0 to below {max_m}, not {min_m}"))
}

/// The even layout keeps each beam within the field of view. One row of cones is as high as the cones are.
fn check_fit(SensorConfig { scan, beam, .. }: &SensorConfig) -> Checked {
    let ([wide_deg, high_deg], is_cone) = (beam.widths_deg(), beam.shape == BeamShape::Cone);
    let high_deg = if is_cone && scan.elevation.count == 1 { 0.0 } else { high_deg };
    [
        ("azimuth", "azimuth", wide_deg, scan.azimuth.fov_deg),
        (if is_cone { "azimuth" } else { "elevation" }, "elevation", high_deg, scan.elevation.fov_deg),
    ]
    .into_iter()
    .try_for_each(|(name, axis, width_deg, fov_deg)| {
        let reason = format_args!("must be from 0 to {fov_deg}, which is scan.{axis}.fov_deg, not {width_deg}");
        require(width_deg <= fov_deg, &format!("beam.{name}_width_deg"), reason)
    })
}
