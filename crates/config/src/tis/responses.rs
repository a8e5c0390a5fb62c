//! The settings of object response models.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::check::{Checked, require, within};

/// The class of a target. The numbers are those of `TisDataOut` and of the FMU's slots.
#[allow(missing_docs, reason = "the names say all")]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum TargetType {
    /// An empty slot.
    #[default]
    #[serde(skip_deserializing)]
    None,
    Car,
    Van,
    Truck,
    Tractor,
    Trailer,
    Semitrailer,
    Bus,
    RailVehicle,
    Motorcycle,
    Bicycle,
    Scooter,
    Wheelchair,
    OtherVehicle,
    Pedestrian,
    Animal,
    Tree,
    Vegetation,
    Pole,
    Pylon,
    Delineator,
    Barrier,
    Wall,
    Building,
    Overhead,
    Kerb,
    SpeedBump,
    Reflector,
    Sign,
    Light,
    Other,
    /// All that is no object: road, paint, terrain, and a model of the world.
    Ground,
}

/// One object response model. With none of `id`, `model_reference` and `class` it is for every object.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct Response {
    /// Without it, the sensor's.
    pub technology: Option<String>,
    /// For the object with this id.
    pub id: Option<u64>,
    /// For the objects with this model.
    pub model_reference: Option<String>,
    /// For the objects of this class.
    pub class: Option<TargetType>,
    /// The same from all sides.
    pub rcs_dbsm: Option<f64>,
    /// Cross-sections that depend on the side.
    pub table: Option<ResponseTable>,
    /// A table in a CSV or JSON file.
    pub file: Option<PathBuf>,
    /// These objects have no model: they block beams and are not seen.
    pub remove: bool,
}

/// Cross-sections over the angles from which the beam arrives.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ResponseTable {
    /// The azimuths, in the object's axes.
    pub alpha_deg: Vec<f64>,
    /// The elevations, in the object's axes.
    #[serde(default = "level")]
    pub beta_deg: Vec<f64>,
    /// A row for each beta, with a value for each alpha.
    pub rcs_dbsm: Vec<Vec<f64>>,
}

fn level() -> Vec<f64> {
    vec![0.0]
}

impl ResponseTable {
    #[doc(hidden)]
    pub const ALPHA_DEG: [f64; 2] = [-180.0, 360.0];
    #[doc(hidden)]
    pub const BETA_DEG: [f64; 2] = [-90.0, 90.0];
    #[doc(hidden)]
    pub const RCS_DBSM: [f64; 2] = [-100.0, 100.0];

    /// `prefix` comes before each key.
    pub fn check(&self, prefix: &str) -> Checked {
        let axes = [("alpha_deg", &self.alpha_deg, Self::ALPHA_DEG), ("beta_deg", &self.beta_deg, Self::BETA_DEG)];
        for (name, angles_deg, [low, high]) in axes {
            let key = format!("{prefix}{name}");
            angles_deg.iter().try_for_each(|&angle_deg| within(&key, angle_deg, low..=high))?;
            let is_rising = !angles_deg.is_empty() && angles_deg.is_sorted_by(|a, b| a < b);
            require(is_rising, &key, "must hold one or more angles in rising order, each once")?;
            require(angles_deg[angles_deg.len() - 1] - angles_deg[0] <= 360.0, &key, "must span at most 360 degrees")?;
        }
        let (rows, columns) = (self.beta_deg.len(), self.alpha_deg.len());
        let reason = format_args!("must have a row for each of the {rows} betas, not {} rows", self.rcs_dbsm.len());
        require(self.rcs_dbsm.len() == rows, &format!("{prefix}rcs_dbsm"), reason)?;
        self.rcs_dbsm.iter().enumerate().try_for_each(|(index, row)| {
            let key = format!("{prefix}rcs_dbsm[{index}]");
            let reason = format_args!("must have a value for each of the {columns} alphas, not {} values", row.len());
            require(row.len() == columns, &key, reason)?;
            row.iter().try_for_each(|&rcs_dbsm| check_rcs(&key, rcs_dbsm))
        })
    }
}

fn check_rcs(key: &str, rcs_dbsm: f64) -> Checked {
    within(key, rcs_dbsm, ResponseTable::RCS_DBSM[0]..=ResponseTable::RCS_DBSM[1])
}

impl Response {
    pub(super) fn check(&self, key: &str) -> Checked {
        let count = |given: &[bool]| given.iter().filter(|&&is_given| is_given).count();
        let choices = count(&[self.id.is_some(), self.model_reference.is_some(), self.class.is_some()]);
        require(choices <= 1, key, "must have at most one of id, model_reference and class")?;
        let sources = count(&[self.rcs_dbsm.is_some(), self.table.is_some(), self.file.is_some(), self.remove]);
        require(sources == 1, key, "must have exactly one of rcs_dbsm, table, file and \"remove\": true")?;
        check_rcs(&format!("{key}.rcs_dbsm"), self.rcs_dbsm.unwrap_or(0.0))?;
        self.table.as_ref().map_or(Ok(()), |table| table.check(&format!("{key}.table.")))
    }
}
