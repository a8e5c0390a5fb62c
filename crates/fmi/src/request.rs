//! The one view that an FMU asks for on behalf of all its sensors.

use std::f64::consts::{PI, TAU};

use osiray_config::Mounting;
use osiray_sensor::osi::{Message, osi3::SensorViewConfiguration};
use osiray_world::Vec3;

/// How far from the rear axle a sensor may be whose place the input decides.
const UNKNOWN_PLACE_M: f64 = 10.0;

/// Encodes a view that holds each sensor's own, of which there is at least one.
pub fn covering(mut views: Vec<(Mounting, SensorViewConfiguration)>) -> Vec<u8> {
    if let [(_, only)] = &views[..] {
        return only.encode_to_vec();
    }
    let reach_m = |(mounting, view): &(Mounting, SensorViewConfiguration)| {
        let Mounting { x_m, y_m, z_m, .. } = *mounting;
        view.range() + Vec3::from([x_m, y_m, z_m].map(|axis_m| axis_m.unwrap_or(UNKNOWN_PLACE_M))).norm()
    };
    let range_m = views.iter().map(reach_m).fold(0.0, f64::max);
    views.sort_by_key(|(_, view)| view.update_cycle_time.map(|period| (period.seconds, period.nanos)));
    // The sensors look every way from different places, so the view is a sphere, at the pace of the fastest.
    let sphere = SensorViewConfiguration {
        sensor_id: None,
        mounting_position: None,
        field_of_view_horizontal: Some(TAU),
        field_of_view_vertical: Some(PI),
        range: Some(range_m),
        ..views.swap_remove(0).1
    };
    sphere.encode_to_vec()
}
