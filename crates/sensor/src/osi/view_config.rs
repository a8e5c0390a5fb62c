//! What the sensor asks of the simulator in OSMP's configuration handshake.

use super::osi3;
use osiray_config::{Carrier, SensorConfig};

/// A producer that culls by range must reach this far beyond the sensor: it tests centres of objects that are partly
/// in range, and the road and terrain at the edge of the range rest on lanes beyond it.
const CULLING_MARGIN_M: f64 = 50.0;
/// A view counts from the host, which may be anywhere when the sensor stands in the world.
const WHOLE_WORLD_M: f64 = 1e6;

/// The sensor sees as far as these absolute azimuths and elevations, and this range.
pub fn view_config_request(
    config: &SensorConfig,
    half_angles_rad: [f64; 2],
    range_m: f64,
) -> osi3::SensorViewConfiguration {
    // OSI's fields of view are centred on the x axis, so a sensor that looks to one side needs a wider one.
    let [horizontal_rad, vertical_rad] = half_angles_rad.map(|half_rad| 2.0 * half_rad);
    let [_, _, _, angles @ ..] = config.mounting.values();
    // A part of a position cannot be asked for: the answer would fix the rest at zero.
    let position = config.mounting.position_m().map(Into::into);
    let orientation = (position.is_some() || angles.iter().any(Option::is_some))
        .then(|| angles.map(|deg| deg.unwrap_or(0.0).to_radians()).into());
    let period_ns = config.scan.period_ns();
    let request = osi3::SensorViewConfiguration {
        version: Some(osi3::InterfaceVersion::current()),
        sensor_id: config.id.map(Into::into),
        mounting_position: orientation.map(|_| osi3::MountingPosition { position, orientation }),
        field_of_view_horizontal: Some(horizontal_rad),
        field_of_view_vertical: Some(vertical_rad),
        range: Some(range_m + CULLING_MARGIN_M),
        update_cycle_time: Some(osi3::Timestamp::from_ns(period_ns)),
        update_cycle_offset: Some(osi3::Timestamp::from_ns(config.scan.offset_ns().rem_euclid(period_ns))),
        // The view of a technology would ask the simulator to trace the rays.
        ..Default::default()
    };
    match config.carrier {
        Carrier::Host => request,
        Carrier::World => osi3::SensorViewConfiguration {
            mounting_position: None,
            field_of_view_horizontal: Some(std::f64::consts::TAU),
            field_of_view_vertical: Some(std::f64::consts::PI),
            range: Some(WHOLE_WORLD_M),
            ..request
        },
    }
}
