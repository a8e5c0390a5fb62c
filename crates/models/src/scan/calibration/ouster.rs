//! The beams in Ouster's sensor metadata, flat or nested. Its mode is read with the settings.

use serde::Deserialize;
use serde_json::Value;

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
    /// The nested layout has `prod_line` in here.
    #[serde(default)]
    sensor_info: Value,
    #[serde(default)]
    prod_line: Value,
}

/// The first OS1 has 64 channels, and its smaller models use some of each four. Firmware 1.12 lists them all, and only
/// the model's name tells which: "OS-1-32-A02" uses numbers 0 and 2, counted from the lowest of the four.
fn used_of_four(model: &str) -> Option<[bool; 4]> {
    let (count, digits) = model.strip_prefix("OS-1-")?.split_once("-A")?;
    let used = ['3', '2', '1', '0'].map(|digit| digits.contains(digit));
    (count.parse() == Ok(16 * digits.len()) && used.contains(&true)).then_some(used)
}

/// The altitudes and azimuths of the channels that fire.
fn in_use(mut angles_deg: Vec<[f64; 2]>, model: Option<&str>) -> Parsed<Vec<[f64; 2]>> {
    // Firmware 1.13 lists the others as zeros. A single pair of zeros is a beam that looks ahead.
    if angles_deg.iter().filter(|&&angles| angles == [0.0; 2]).count() > 1 {
        angles_deg.retain(|&angles| angles != [0.0; 2]);
    } else if let Some(used) = model.and_then(used_of_four).filter(|_| angles_deg.len() == 64) {
        let channels = angles_deg.into_iter().zip(used.into_iter().cycle());
        angles_deg = channels.filter_map(|(angles, is_used)| is_used.then_some(angles)).collect();
    }
    if angles_deg.is_empty() { Err("all its angles are 0, so no channel is in use".into()) } else { Ok(angles_deg) }
}

pub(super) fn channels(text: &str) -> Parsed<Vec<Channel>> {
    let mut metadata: Metadata = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let model = metadata.sensor_info["prod_line"].as_str().or(metadata.prod_line.as_str()).map(str::to_owned);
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
    let channel = |(number, [elevation_deg, clockwise_deg]): (usize, [f64; 2])| Channel {
        number,
        elevation_deg,
        azimuth_offset_deg: -clockwise_deg,
        origin_m,
        ..Channel::default()
    };
    let angles_deg = altitudes.into_iter().zip(azimuths).map(|(altitude, azimuth)| [altitude.0, azimuth.0]).collect();
    Ok(in_use(angles_deg, model.as_deref())?.into_iter().enumerate().map(channel).collect())
}
