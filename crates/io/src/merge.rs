//! One cloud in the vehicle frame from the scans of all sensors of a rig.
//!
//! A merged cloud ends whenever the slowest sensor ends a scan, and holds every scan that has ended since the one
//! before. So each point is in exactly one.

use super::output_scan::{OutputScan, ScanPose};
use osiray_base::sorting::sort_by_number;
use osiray_models::cloud::PointCloud;
use osiray_sensor::Rig;
use osiray_world::{Vec3, placed};

pub struct MergedCloud {
    pub pose: ScanPose,
    pub points: PointCloud,
}

/// A scan that waits for its merged cloud.
struct PendingScan {
    sensor: usize,
    /// Counts the breaks in time before it. No cloud spans one.
    epoch: u64,
    scan: MergedCloud,
}

pub struct Merger {
    periods_ns: Vec<i64>,
    slowest: usize,
    /// Of each sensor's latest scan since the last break.
    ends_ns: Vec<Option<i64>>,
    epoch: u64,
    parts: Vec<PendingScan>,
    spare: Vec<PointCloud>,
    merged: Option<MergedCloud>,
}

impl Merger {
    pub fn new(rig: &Rig) -> Self {
        let periods_ns: Vec<i64> = rig.sensors().iter().map(|sensor| sensor.config().scan.period_ns()).collect();
        let slowest = (0..periods_ns.len()).min_by_key(|&sensor| -periods_ns[sensor]).unwrap_or(0);
        let ends_ns = vec![None; periods_ns.len()];
        Self { periods_ns, slowest, ends_ns, epoch: 0, parts: Vec::new(), spare: Vec::new(), merged: None }
    }

    pub fn add(&mut self, sensor: usize, scan: &OutputScan) {
        let end_ns = scan.end_ns();
        if self.ends_ns[sensor].is_some_and(|before_ns| before_ns + self.periods_ns[sensor] != end_ns) {
            self.ends_ns.fill(None);
            self.epoch += 1;
        }
        self.ends_ns[sensor] = Some(end_ns);
        let mut points = self.spare.pop().unwrap_or_default();
        points.end_ns = end_ns;
        scan.for_each_return(|point, tags| points.push(point, tags.class, sensor as u8));
        let scan = MergedCloud { pose: scan.pose(), points };
        self.parts.push(PendingScan { sensor, epoch: self.epoch, scan });
    }

    /// The part with which the next cloud ends, if that is settled.
    fn closing(&self, is_end: bool) -> Option<&PendingScan> {
        let epoch = self.parts.first()?.epoch;
        let parts = self.parts.iter().filter(|part| part.epoch == epoch);
        let (first, last) = (
            parts.clone().min_by_key(|part| part.scan.points.end_ns)?,
            parts.clone().max_by_key(|part| part.scan.points.end_ns)?,
        );
        // The slowest sensor is silent while its host is missing.
        let is_overdue = last.scan.points.end_ns - first.scan.points.end_ns > 2 * self.periods_ns[self.slowest];
        let of_slowest = parts.clone().find(|part| part.sensor == self.slowest);
        of_slowest.or((is_end || is_overdue || epoch < self.epoch).then_some(last))
    }

    /// The next finished cloud. Call it when all scans of a frame have been added; `is_end` if no more will be.
    pub fn next_cloud(&mut self, is_end: bool) -> Option<&MergedCloud> {
        let &PendingScan { epoch, scan: MergedCloud { pose, points: PointCloud { end_ns, .. } }, .. } =
            self.closing(is_end)?;
        let mut points = self.merged.take().map(|before| before.points).unwrap_or_default();
        points.clear();
        points.end_ns = end_ns;
        let mut due: Vec<PendingScan> =
            self.parts.extract_if(.., |part| part.epoch == epoch && part.scan.points.end_ns <= end_ns).collect();
        sort_by_number(&mut due, |part| part.sensor as f64);
        for PendingScan { mut scan, .. } in due {
            let mounting = scan.pose.mounting.unwrap_or_default();
            let to_vehicle = match scan.pose.host == pose.host {
                true => mounting,
                false => pose.vehicle().inv_mul(&scan.pose.vehicle()) * mounting,
            };
            for position_m in &mut scan.points.position_m {
                *position_m = placed(&to_vehicle, Vec3::from(position_m.map(f64::from))).cast().into();
            }
            points.append(&mut scan.points);
            self.spare.push(scan.points);
        }
        Some(self.merged.insert(MergedCloud { pose: ScanPose { mounting: None, ..pose }, points }))
    }
}
