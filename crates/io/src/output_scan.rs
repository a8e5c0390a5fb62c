//! What is written as one scan: a sensor's own, or the merged cloud of a rig.

use super::merge::MergedCloud;
use osiray_models::cloud::{Point, PointKind};
use osiray_sensor::{Grid, Scan};
use osiray_world::{Class, Pose};

/// What a point lies on, as the number of the field `class`, and as SemanticKITTI's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Label {
    pub class: u8,
    pub semantic_kitti: u8,
}

impl Label {
    /// Users store these numbers, so they never change.
    #[inline(always)]
    pub fn of(point: &Point, class: Option<Class>) -> Self {
        use Class::*;
        let (class, semantic_kitti) = match (point.kind, class) {
            (PointKind::Missing, _) => (0, 0),
            (PointKind::Clutter | PointKind::Ghost, _) => (0, 1),
            (_, None) => (31, if point.is_ground { 40 } else { 0 }),
            (_, Some(class)) => match class {
                Car => (1, 10),
                Van => (2, 10),
                Truck => (3, 18),
                Tractor => (4, 18),
                Trailer => (5, 20),
                Semitrailer => (6, 20),
                Bus => (7, 13),
                RailVehicle => (8, 16),
                Motorcycle => (9, 15),
                Bicycle => (10, 11),
                Scooter => (11, 20),
                Wheelchair => (12, 20),
                OtherVehicle => (13, 20),
                Pedestrian => (14, 30),
                Animal => (15, 99),
                Tree => (16, 70),
                Vegetation => (17, 70),
                Pole => (18, 80),
                Pylon => (19, 99),
                Delineator => (20, 80),
                Barrier => (21, 51),
                Wall => (22, 51),
                Building => (23, 50),
                Overhead => (24, 52),
                Kerb => (25, 48),
                SpeedBump => (26, 40),
                Reflector => (27, 99),
                Sign => (28, 81),
                Light => (29, 99),
                Other => (30, 99),
                Marking => (32, 60),
            },
        };
        Self { class, semantic_kitti }
    }
}

/// What a cloud file says of a point beside its measurements.
#[derive(Debug, Clone, Copy)]
pub struct Tags {
    pub class: Option<Class>,
    /// In a merged cloud, the index in the rig of the sensor that measured it.
    pub sensor: u8,
}

/// Where a sensor is at the end of a scan.
#[derive(Debug, Clone, Copy)]
pub struct ScanPose {
    /// The centre of the host's box, in the world.
    pub host: Pose,
    /// The vehicle frame, in that of the box.
    pub rear_axle: Pose,
    /// The sensor in the vehicle frame; none for a merged cloud.
    pub mounting: Option<Pose>,
}

impl ScanPose {
    pub fn vehicle(&self) -> Pose {
        self.host * self.rear_axle
    }
}

pub enum OutputScan<'a, 'sensor> {
    Scan(&'a mut Scan<'sensor>),
    Merged(&'a MergedCloud),
}

impl OutputScan<'_, '_> {
    pub fn end_ns(&self) -> i64 {
        match self {
            Self::Scan(scan) => scan.end_ns(),
            Self::Merged(cloud) => cloud.points.end_ns,
        }
    }

    /// When a point was measured, on the input's clock.
    pub fn time_ns(&self, point: &Point) -> i64 {
        self.end_ns() + (point.time_s * 1e9 + 0.5_f64.copysign(point.time_s)) as i64
    }

    pub fn grid(&self) -> Option<Grid> {
        match self {
            Self::Scan(scan) => scan.grid(),
            Self::Merged(_) => None,
        }
    }

    pub fn pose(&self) -> ScanPose {
        match self {
            Self::Scan(scan) => {
                let (host, sensor) = (scan.scene().host_at(0.0).pose, scan.scene().sensor_at(0.0).pose);
                let mounting = scan.mounting();
                let rear_axle_m = host.inv_mul(&sensor).translation.vector - mounting.translation.vector;
                ScanPose { host, rear_axle: rear_axle_m.into(), mounting: Some(mounting) }
            }
            Self::Merged(cloud) => cloud.pose,
        }
    }

    /// Every point, the empty slots of an organised cloud included.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(&Point, Tags)) {
        match self {
            Self::Scan(scan) => scan.for_each_point(|point, class| visit(point, Tags { class, sensor: 0 })),
            Self::Merged(MergedCloud { points, .. }) => {
                for ((point, &class), &sensor) in points.points().zip(&points.class).zip(&points.sensor) {
                    visit(&point, Tags { class, sensor });
                }
            }
        }
    }

    #[inline(always)]
    pub fn for_each_return(&self, mut visit: impl FnMut(&Point, Tags)) {
        self.for_each(|point, tags| {
            if point.kind != PointKind::Missing {
                visit(point, tags);
            }
        });
    }
}
