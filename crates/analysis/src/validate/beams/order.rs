//! Rings for a scan that has no field for them, but holds one ring after the other, as KITTI's do.

use osiray_io::clouds::LoadedCloud;

use super::MeasuredBeams;

/// Each ring must turn once to the left, from straight ahead. Any other scan stays as it is.
pub fn number_rings_by_order(cloud: &mut LoadedCloud) {
    let azimuths = cloud.points.iter().map(|point| libm::atan2(point.position_m.y, point.position_m.x));
    let azimuths_deg: Vec<f64> = azimuths.map(|azimuth_rad| azimuth_rad.to_degrees().rem_euclid(360.0)).collect();
    let forwards = azimuths_deg.windows(2).filter(|pair| (0.01..2.0).contains(&(pair[1] - pair[0]))).count();
    let (mut ring, mut has_turned, mut last_deg) = (0_usize, false, 0.0);
    let rings = Vec::from_iter(azimuths_deg.iter().map(|&azimuth_deg| {
        // Near their start, the points of one ring may step back across it.
        if has_turned && azimuth_deg < last_deg - 20.0 {
            (ring, has_turned) = (ring + 1, false);
        }
        (has_turned, last_deg) = (has_turned || (10.0..350.0).contains(&azimuth_deg), azimuth_deg);
        ring
    }));
    if 10 * forwards > 9 * rings.len() && (1..MeasuredBeams::MOST_RINGS).contains(&ring) {
        cloud.points.iter_mut().zip(rings).for_each(|(point, ring)| point.ring = Some(ring as u16));
    }
}
