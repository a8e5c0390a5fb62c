//! The points of a recorded SensorData.

use super::osi3::{self, DetectionClassification as Class};
use osiray_config::ElevationSign;
use osiray_models::cloud::{Point, PointKind};
use osiray_models::scan::direction;
use osiray_world::NO_OBJECT;

/// The detections of all its lidars and radars. OSI has no ring or firing time, so those are 0.
pub fn points_of(data: &osi3::SensorData, elevation_positive: ElevationSign) -> impl Iterator<Item = Point> {
    let features = data.feature_data.iter();
    let of_lidars = features.clone().flat_map(|features| &features.lidar_sensor).flat_map(|lidar| &lidar.detection);
    let of_radars = features.flat_map(|features| &features.radar_sensor).flat_map(|radar| &radar.detection);
    let as_lidars = of_radars.map(|&osi3::RadarDetection { object_id, position, radial_velocity, rcs, .. }| {
        let intensity = rcs.map(|rcs_dbsm| osiray_models::tis::intensity_percent(rcs_dbsm as f32).into());
        osi3::LidarDetection { object_id, position, radial_velocity, intensity, ..Default::default() }
    });
    of_lidars.copied().chain(as_lidars).filter_map(move |detection| {
        let position = detection
            .position
            .filter(|position| position.distance() > 0.0 && detection.classification() != Class::Invalid)?;
        let (azimuth_rad, elevation_rad) = (position.azimuth(), position.elevation() * elevation_positive.factor());
        let beam_id = detection.beam_id.map_or(0, |id| id.value() as u32);
        let position_m = direction(azimuth_rad, elevation_rad).map(|axis| (axis * position.distance()) as f32);
        position_m.iter().all(|axis| axis.is_finite()).then(|| Point {
            kind: match detection.classification() {
                Class::Clutter => PointKind::Clutter,
                Class::Other => PointKind::Ghost,
                _ => PointKind::Surface,
            },
            beam_id: beam_id % Point::ECHO_STEP,
            echo: beam_id / Point::ECHO_STEP,
            reflectivity_percent: detection.reflectivity() as f32,
            pulse_width_m: detection.echo_pulse_width() as f32,
            position_m,
            range_m: position.distance() as f32,
            azimuth_rad,
            elevation_rad,
            intensity_percent: detection.intensity() as f32,
            radial_velocity_m_s: detection.radial_velocity() as f32,
            object_id: detection.object_id.map_or(NO_OBJECT, |id| id.value()),
            ..Point::default()
        })
    })
}
