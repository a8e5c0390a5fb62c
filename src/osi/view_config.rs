//! What the sensor asks of the simulator in OSMP's configuration handshake.

use super::osi3;
use crate::config::SensorConfig;

/// The sensor sees as far as these absolute azimuths and elevations, and this range.
pub fn view_config_request(
    config: &SensorConfig,
    half_angles_rad: [f64; 2],
    range_m: f64,
) -> osi3::SensorViewConfiguration {
    // OSI's fields of view are centred on the x axis, so a sensor that looks to one side needs a wider one.
    let [horizontal_rad, vertical_rad] = half_angles_rad.map(|half_rad| 2.0 * half_rad);
    let [x, y, z, angles @ ..] = config.mounting.values();
    // A part of a position cannot be asked for: the answer would fix the rest at zero.
    let position = x.zip(y).zip(z).map(|((x, y), z)| [x, y, z].into());
    let orientation =
        angles.iter().any(Option::is_some).then(|| angles.map(|deg| deg.unwrap_or(0.0).to_radians()).into());
    let period_ns = config.scan.period_ns();
    osi3::SensorViewConfiguration {
        version: Some(osi3::InterfaceVersion::current()),
        sensor_id: config.id.map(Into::into),
        mounting_position: (position.is_some() || orientation.is_some())
            .then_some(osi3::MountingPosition { position, orientation }),
        field_of_view_horizontal: Some(horizontal_rad),
        field_of_view_vertical: Some(vertical_rad),
        range: Some(range_m),
        update_cycle_time: Some(osi3::Timestamp::from_ns(period_ns)),
        update_cycle_offset: Some(osi3::Timestamp::from_ns(config.scan.offset_ns().rem_euclid(period_ns))),
        // That would ask the simulator to trace the rays.
        lidar_sensor_view_configuration: Vec::new(),
    }
}
