//! A finished scan, and the forms that it can be taken in.

use super::{Sensor, SensorModel, lookup::namesakes};
use crate::osi::{
    DetectedObject, Header, MeasuredFields, SensorDataBuffer, append_logical_detections, append_objects,
    encode_detections, encode_table,
};
use osiray_config::SensorConfig;
use osiray_config::SensorKind;
use osiray_models::cloud::{Grid, Point, PointCloud, PointKind};
use osiray_models::lidar::Lidar;
use osiray_models::tis::Reading;
use osiray_world::{Class, NO_OBJECT, Pose, Scene};

/// One finished scan.
pub struct Scan<'a> {
    pub(super) sensor: &'a mut Sensor,
    pub(super) header: Header,
}

impl Scan<'_> {
    /// The settings of its sensor.
    pub fn config(&self) -> &SensorConfig {
        &self.sensor.config
    }

    /// When it ends, on the input's clock.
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
        let (rows, echoes) = (pattern.rows() as usize, cloud.format.echoes);
        cloud.format.is_organised.then(|| Grid { columns: pattern.beams().len() / rows, rows, echoes })
    }

    /// A lidar's in order of beam and echo; a TIS's in order of slot.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        self.sensor.model.points()
    }

    /// The points without the empty slots of an organised cloud.
    pub fn returns(&self) -> impl Iterator<Item = Point> {
        self.points().filter(|point| point.kind != PointKind::Missing)
    }

    /// Visits each of [`Self::points`] with the class of its object.
    #[inline(always)]
    pub fn for_each_point(&self, mut visit: impl FnMut(&Point, Option<Class>)) {
        // Neighbouring beams mostly hit the same few objects.
        let mut known = [(NO_OBJECT, None); 64];
        self.points().for_each(|point| {
            let (id, entry) = (point.object_id, &mut known[point.object_id as usize % 64]);
            if entry.0 != id {
                *entry = (id, (id != NO_OBJECT).then(|| self.class_of(id).unwrap_or_default()));
            }
            visit(&point, entry.1);
        });
    }

    /// The same points as columns that the caller owns.
    pub fn cloud(&self) -> PointCloud {
        let mut cloud = PointCloud::default();
        self.fill(&mut cloud);
        cloud
    }

    /// As [`Self::cloud`], in the memory of an earlier one.
    pub fn fill(&self, cloud: &mut PointCloud) {
        cloud.clear();
        cloud.end_ns = self.end_ns();
        cloud.grid = self.grid();
        self.for_each_point(|point, class| cloud.push(point, class, 0));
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
    #[doc(hidden)]
    pub fn scene(&self) -> &Scene {
        &self.sensor.scene
    }

    /// The sensor's pose in the world at the end of the scan.
    pub fn pose(&self) -> Pose {
        self.scene().sensor_at(0.0).pose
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
            SensorModel::Lidar(lidar, encoder) => encoder.encode(&self.header, lidar, workers, buffer),
            SensorModel::Tis(tis) => {
                let elevation_factor = config.output.elevation_positive.factor();
                encode_detections(&self.header, &tis.config, tis.readings(), elevation_factor, buffer);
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
            let measured = match config.kind() {
                SensorKind::Lidar(_) => MeasuredFields { velocity: true, intensity: true },
                SensorKind::Tis(tis) => MeasuredFields { velocity: tis.coherent, intensity: tis.response_model },
            };
            append_logical_detections(header, self.returns(), measured, buffer);
        }
        if let (Some(input), Some(time_ns)) = (&state.input, state.clock.now_ns()) {
            input.append(header, time_ns, state.host.id, buffer);
        }
    }

    /// Replaces `table` with an encoded [`crate::osi::TisData`], or empties it for a lidar.
    pub fn encode_table(&self, table: &mut Vec<u8>) {
        match &self.sensor.model {
            SensorModel::Lidar(..) => table.clear(),
            SensorModel::Tis(tis) => encode_table(&self.header, &tis.config, tis.readings(), table),
        }
    }
}
