//! The settings of patterns that have no rows and columns.

use serde::{Deserialize, Serialize};

use crate::check::{Checked, require, within};

/// One entry of a list of directions.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "[azimuth_deg, elevation_deg], with or without a time_s as a third value")]
pub struct Direction {
    /// Positive to the left.
    pub azimuth_deg: f64,
    /// Positive up.
    pub elevation_deg: f64,
    /// From the start of the list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_s: Option<f64>,
}

pub(super) fn check_directions(directions: &[Direction]) -> Checked {
    require(!directions.is_empty(), "scan.directions", "is empty")?;
    directions.iter().enumerate().try_for_each(|(index, direction)| {
        let key = |field| format!("scan.directions[{index}].{field}");
        within(&key("azimuth_deg"), direction.azimuth_deg, -360.0..=360.0)?;
        within(&key("elevation_deg"), direction.elevation_deg, -90.0..=90.0)?;
        within(&key("time_s"), direction.time_s.unwrap_or(0.0), 0.0..=1e6)?;
        let is_like_first = direction.time_s.is_some() == directions[0].time_s.is_some();
        require(is_like_first, &key("time_s"), "must be given for all directions or for none")
    })
}

/// Two turning prisms, one behind the other.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Rosette {
    /// How far each prism bends the beam.
    pub deflection_deg: [f64; 2],
    /// Turns a second. A positive one takes the beam from the left upwards.
    pub rotation_hz: [f64; 2],
}

impl Rosette {
    pub(super) fn check(&self) -> Checked {
        self.deflection_deg.iter().try_for_each(|&deg| within("scan.rosette.deflection_deg", deg, 0.0..=45.0))?;
        self.rotation_hz.iter().try_for_each(|&hz| within("scan.rosette.rotation_hz", hz, -1e5..=1e5))
    }
}
