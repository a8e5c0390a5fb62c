//! The YAML files of the ROS drivers for Velodyne's sensors.

use serde::Deserialize;
use serde_saphyr::Spanned;

use super::{Channel, Numbered, Parsed, at_line, bounded, numbered_channels, origin};

#[derive(Deserialize)]
struct File {
    lasers: Vec<Spanned<Laser>>,
    num_lasers: Option<Spanned<usize>>,
}

/// Radians and metres. The other corrections undo faults of the raw range and intensity, which are not simulated.
#[derive(Deserialize)]
struct Laser {
    laser_id: u32,
    vert_correction: f64,
    /// Positive to the left.
    rot_correction: f64,
    #[serde(default)]
    vert_offset_correction: f64,
    #[serde(default)]
    horiz_offset_correction: f64,
}

impl Laser {
    fn channel(&self) -> Parsed<Channel> {
        let elevation_rad = bounded("vert_correction, in radians,", self.vert_correction, -1.57, 1.57)?;
        let azimuth_rad = bounded("rot_correction, in radians,", self.rot_correction, -3.15, 3.15)?;
        // Both offsets are at right angles to the beam.
        let ((sin_up, cos_up), (sin_left, cos_left)) = (libm::sincos(elevation_rad), libm::sincos(azimuth_rad));
        let (ahead_m, left_m) = (-sin_up * self.vert_offset_correction, self.horiz_offset_correction);
        let up_m = cos_up * self.vert_offset_correction;
        Ok(Channel {
            elevation_deg: elevation_rad.to_degrees(),
            azimuth_offset_deg: azimuth_rad.to_degrees(),
            origin_m: origin([cos_left * ahead_m - sin_left * left_m, sin_left * ahead_m + cos_left * left_m, up_m])?,
            ..Channel::default()
        })
    }
}

pub(super) fn channels(text: &str) -> Parsed<Vec<Channel>> {
    let file: File = serde_saphyr::from_str(text).map_err(|error| error.without_snippet().to_string())?;
    if let Some(stated) = file.num_lasers.filter(|stated| stated.value != file.lasers.len()) {
        let reason = format_args!("num_lasers is {}, but {} are listed", stated.value, file.lasers.len());
        return Err(at_line(stated.referenced.line(), reason));
    }
    let entry = |laser: &Spanned<Laser>| {
        let line = laser.referenced.line();
        let value = laser.value.channel().map_err(|reason| at_line(line, reason))?;
        Ok(Numbered { line, number: laser.value.laser_id.into(), value })
    };
    numbered_channels(file.lasers.iter().map(entry).collect::<Parsed<_>>()?, 0)
}
