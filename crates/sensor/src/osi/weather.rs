//! OSI's classes of rain and fog as numbers.

use super::osi3::EnvironmentalConditions;
use super::osi3::environmental_conditions::{Fog, Precipitation};
use osiray_config::Weather;

/// Rain is the geometric middle of its class. Unknown and absent classes give no number.
pub(super) fn weather(conditions: EnvironmentalConditions) -> Weather {
    let rain_mm_h = match conditions.precipitation() {
        Precipitation::Unknown | Precipitation::Other => None,
        Precipitation::None => Some(0.0),
        Precipitation::VeryLight => Some(0.22),
        Precipitation::Light => Some(1.0),
        Precipitation::Moderate => Some(3.9),
        Precipitation::Heavy => Some(17.0),
        Precipitation::VeryHeavy => Some(71.0),
        Precipitation::Extreme => Some(149.0),
    };
    let visibility_m = match conditions.fog() {
        Fog::Unknown | Fog::Other => None,
        Fog::ExcellentVisibility => Some(Weather::CLEAR_VISIBILITY_M),
        Fog::GoodVisibility => Some(25_000.0),
        Fog::ModerateVisibility => Some(7000.0),
        Fog::PoorVisibility => Some(3000.0),
        Fog::Mist => Some(1500.0),
        Fog::Light => Some(600.0),
        Fog::Thick => Some(125.0),
        Fog::Dense => Some(25.0),
    };
    Weather { rain_mm_h, visibility_m }
}
