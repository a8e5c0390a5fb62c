//! A finished scan, and the forms that it can be taken in.

use super::{Model, Sensor, lookup::namesakes};
use crate::osi::{
    DetectedObject, Header, Measured, SensorDataBuffer, append_logical_detections, append_objects, encode_detections,
    encode_table,
};
use osiray_config::SensorConfig;
use osiray_models::lidar::{Lidar, Point, PointKind};
use osiray_models::tis::Reading;
use osiray_world::{Class, Pose, Scene};

/// The shape of an organised cloud.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Grid {
    pub columns: usize,
    pub rows: usize,
    pub echoes: usize,
}

/// One finished scan.
pub struct Scan<'a> {
    pub(super) sensor: &'a mut Sensor,
    pub(super) header: Header,
}

impl Scan<'_> {
    pub fn config(&self) -> &SensorConfig {
        &self.sensor.config
    }

    pub fn end_ns(&self) -> i64 {
        self.header.end_ns
    }

    /// Counts the sensor's scans from 0, skipped ones included.
    pub fn cycle(&self) -> u64 {
        self.header.cycle
    }

    /// Only for an organised cloud.
    pub fn grid(&self) -> Option<Grid> {
        let Lidar { pattern, cloud, .. } = self.sensor.model.lidar()?;
        let (rows, echoes) = (pattern.rows() as usize, cloud.layout.echoes);
        cloud.layout.is_organised.then(|| Grid { columns: pattern.beams().len() / rows, rows, echoes })
    }

    /// A lidar's in order of beam and echo; a TIS's in order of slot.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        self.sensor.model.points()
    }

    /// The points without the empty slots of an organised cloud.
    pub fn returns(&self) -> impl Iterator<Item = Point> {
        self.points().filter(|point| point.kind != PointKind::Missing)
    }

    /// The slots of a TIS, up to the last that is not empty; none for a lidar.
    pub fn readings(&self) -> &[Reading] {
        self.sensor.readings()
    }

    /// The objects that the returns came from; none unless `output.objects` is set.
    pub fn objects(&self) -> &[DetectedObject] {
        &self.sensor.tracker.objects
    }

    /// The geometry that was traced.
    pub fn scene(&self) -> &Scene {
        &self.sensor.scene
    }

    /// The sensor's pose in the vehicle frame, whose origin is the middle of the host's rear axle.
    pub fn mounting(&self) -> Pose {
        Header::pose_of(self.header.physical_mounting)
    }

    /// The class of the object that a point's `object_id` names. Of objects that share an id, a moving one counts.
    pub fn class_of(&self, object_id: u64) -> Option<Class> {
        let moment = self.sensor.state.moment(self.header.end_ns)?;
        namesakes(object_id, moment, &self.sensor.content).next().map(|(_, object)| object.class)
    }

    /// Encodes the scan as an OSI SensorData.
    pub fn encode(&mut self, buffer: &mut SensorDataBuffer) {
        let Sensor { model, workers, config, .. } = self.sensor;
        match model {
            Model::Lidar(lidar, encoder) => encoder.encode(&self.header, &lidar.cloud, workers, buffer),
            Model::Tis(tis) => {
                let elevation_factor = config.output.elevation_positive.factor();
                encode_detections(&self.header, (&tis.config, tis.readings()), elevation_factor, buffer);
            }
        }
        self.append_options(buffer);
    }

    /// Adds what the settings ask for beside the detections.
    fn append_options(&self, buffer: &mut SensorDataBuffer) {
        let (Sensor { config, state, .. }, header) = (&*self.sensor, &self.header);
        if config.output.objects {
            append_objects(header, self.objects(), buffer);
        }
        if config.output.logical_detections {
            let (velocity, intensity) =
                config.tis.as_ref().map_or((true, true), |tis| (tis.coherent, tis.response_model));
            append_logical_detections(header, self.returns(), Measured { velocity, intensity }, buffer);
        }
        if let (Some(input), Some(time_ns)) = (&state.input, state.clock.now_ns()) {
            input.append(header, time_ns, state.host.id, buffer);
        }
    }

    /// Replaces `table` with an encoded [`crate::osi::TisData`], or empties it for a lidar.
    pub fn encode_table(&self, table: &mut Vec<u8>) {
        match &self.sensor.model {
            Model::Lidar(..) => table.clear(),
            Model::Tis(tis) => encode_table(&self.header, (&tis.config, tis.readings()), table),
        }
    }
}
