//! Ouster's sensor metadata, flat or nested.

use serde::Deserialize;

use super::{Channel, Parsed, bounded, channel_count, origin};

/// Checked as it is parsed, so that the parser names the line.
#[derive(Deserialize)]
#[serde(try_from = "f64")]
struct Degrees(f64);

impl TryFrom<f64> for Degrees {
    type Error = String;

    fn try_from(value: f64) -> Parsed<Self> {
        bounded("a beam's angle", value, -90.0, 90.0).map(Self)
    }
}

#[derive(Deserialize)]
#[serde(expecting = "an object of Ouster's metadata")]
struct Metadata {
    /// The nested layout has the other fields in here.
    beam_intrinsics: Option<Box<Metadata>>,
    beam_altitude_angles: Option<Vec<Degrees>>,
    beam_azimuth_angles: Option<Vec<Degrees>>,
    lidar_origin_to_beam_origin_mm: Option<f64>,
    /// Row by row, in millimetres. Newer firmware adds it, for sensors whose beams also start higher up.
    beam_to_lidar_transform: Option<[f64; 16]>,
}

pub(super) fn channels(text: &str) -> Parsed<Vec<Channel>> {
    let mut metadata: Metadata = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let beams = metadata.beam_intrinsics.take().map_or(metadata, |nested| *nested);
    let altitudes = beams.beam_altitude_angles.ok_or("it is not Ouster's metadata: beam_altitude_angles is missing")?;
    let azimuths = beams.beam_azimuth_angles.ok_or("beam_azimuth_angles is missing")?;
    if channel_count(altitudes.len())? != azimuths.len() {
        return Err(format!(
            "there are {} beam_altitude_angles but {} beam_azimuth_angles",
            altitudes.len(),
            azimuths.len()
        ));
    }
    let origin_mm = match beams.beam_to_lidar_transform {
        Some(transform) => [transform[3], transform[7], transform[11]],
        None => [beams.lidar_origin_to_beam_origin_mm.unwrap_or(0.0), 0.0, 0.0],
    };
    let origin_m = origin(origin_mm.map(|mm| mm / 1000.0))?;
    let channel = |(number, (Degrees(elevation_deg), Degrees(clockwise_deg))): (usize, (Degrees, Degrees))| Channel {
        number,
        elevation_deg,
        azimuth_offset_deg: -clockwise_deg,
        origin_m,
        ..Channel::default()
    };
    Ok(altitudes.into_iter().zip(azimuths).enumerate().map(channel).collect())
}
