//! The settings of the weather.

use serde::{Deserialize, Serialize};

use super::check::{Checked, within};

/// A number that is given wins over the class in the ground truth.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct Weather {
    /// The rate of rainfall.
    pub rain_mm_h: Option<f64>,
    /// The meteorological optical range, at which 5 % of visible light is left.
    pub visibility_m: Option<f64>,
    /// The rate of snowfall, as melted water.
    pub snow_mm_h: Option<f64>,
    /// The share of the road that is under a film of water. Without it, the rain sets it.
    pub wetness: Option<f64>,
}

impl Weather {
    /// At this visibility the air has no effect at all.
    pub const CLEAR_VISIBILITY_M: f64 = 1e9;

    /// Key by key: this weather's, else `other`'s. Rain and snow go together, so that no rain means no precipitation.
    pub fn or(self, other: Self) -> Self {
        let falling = if self.rain_mm_h.or(self.snow_mm_h).is_some() { self } else { other };
        Self {
            rain_mm_h: falling.rain_mm_h,
            visibility_m: self.visibility_m.or(other.visibility_m),
            snow_mm_h: falling.snow_mm_h,
            wetness: self.wetness.or(other.wetness),
        }
    }

    /// The stated wetness, or else an estimate: rain of 10 mm/h covers half of the road.
    pub fn road_wetness(&self) -> f64 {
        self.wetness.or(self.rain_mm_h.map(|rain_mm_h| rain_mm_h / (rain_mm_h + 10.0))).unwrap_or(0.0)
    }

    /// Names the first value that is out of its range.
    pub fn check(&self) -> Checked {
        let limits = [
            ("weather.rain_mm_h", self.rain_mm_h, 0.0..=1000.0),
            ("weather.visibility_m", self.visibility_m, 1.0..=Self::CLEAR_VISIBILITY_M),
            ("weather.snow_mm_h", self.snow_mm_h, 0.0..=200.0),
            ("weather.wetness", self.wetness, 0.0..=1.0),
        ];
        limits.into_iter().try_for_each(|(key, value, allowed)| value.map_or(Ok(()), |it| within(key, it, allowed)))
    }
}
