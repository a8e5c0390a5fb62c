//! OSI's classes of precipitation and fog as numbers.

use super::osi3::EnvironmentalConditions;
use super::osi3::environmental_conditions::{Fog, Precipitation};
use osiray_config::Weather;

const FREEZING_K: f64 = 273.15;
/// A temperature below this was never set, or is in degrees Celsius.
const COLDEST_K: f64 = 170.0;

/// Precipitation is the geometric middle of its class, and snow in frost. Unknown and absent classes give no number.
pub(super) fn weather(conditions: EnvironmentalConditions) -> Weather {
    let rate_mm_h = match conditions.precipitation() {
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
    let is_frost = (COLDEST_K..=FREEZING_K).contains(&conditions.temperature());
    let [rain_mm_h, snow_mm_h] = [!is_frost, is_frost].map(|falls| rate_mm_h.map(|it| if falls { it } else { 0.0 }));
    Weather { rain_mm_h, visibility_m, snow_mm_h, wetness: None }
}
