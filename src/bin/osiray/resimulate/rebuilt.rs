//! One scan of a recording with its scene, and the settings that it is simulated with.

use std::path::PathBuf;

use osiray::files::clouds::LoadedCloud;
use osiray::files::{FileError, InFile};
use osiray::osi::InputKind;
use osiray::{Scan, Sensor, SensorConfig};
use osiray_analysis::validate::{BoxFitter, Layout, Replica, label};

use super::recording::Frame;
use crate::failure::Outcome;

pub struct Rebuilt {
    /// Its place in the recording, from 0.
    pub number: u64,
    pub file: PathBuf,
    pub replica: Replica,
}

impl Rebuilt {
    /// Takes `slack_m` off each label, and then fits it if `is_fitted`.
    pub fn new(
        frame: Frame,
        config: &SensorConfig,
        layout: Option<&Layout>,
        slack_m: f64,
        is_fitted: bool,
    ) -> Outcome<Self> {
        let Frame { number, file, cloud, labels } = frame;
        let replica = Replica::new(cloud, labels).ok_or_else(|| {
            let scan = if number > 0 { format!("scan {number} of the recording ") } else { String::new() };
            let cause = "shows no ground below the sensor; it must be in the sensor's frame, with z up";
            FileError::new(&file, format_args!("{scan}{cause}"))
        })?;
        let mut rebuilt = Self { number, file, replica };
        let mut fitter = is_fitted.then(|| BoxFitter::new(&config.world)).transpose()?;
        let Replica { boxes, real, ground, .. } = &mut rebuilt.replica;
        for place in boxes {
            let tight = place.tightened(slack_m);
            *place = fitter.as_mut().and_then(|fitter| fitter.fit(&tight, real, layout, ground)).unwrap_or(tight);
        }
        Ok(rebuilt)
    }

    /// The settings for this scan.
    pub fn settings(&self, config: &SensorConfig) -> SensorConfig {
        let mut config = config.clone();
        // Each scene is its sensor's first, so all would have the same noise.
        config.seed = config.seed.wrapping_add(self.number);
        config
    }

    /// The scan of `view`, and its points as the labels assign them.
    pub fn scan<'a>(&self, sensor: &'a mut Sensor, view: &[u8]) -> Outcome<(Scan<'a>, LoadedCloud)> {
        sensor.feed(InputKind::SensorView, view, 0).in_file(&self.file)?;
        let scan = sensor.next_scan().ok_or_else(|| FileError::new(&self.file, "its scene gives no scan"))?;
        let mut cloud: LoadedCloud = scan.points().collect();
        label(&mut cloud, &self.replica.labels);
        Ok((scan, cloud))
    }
}
