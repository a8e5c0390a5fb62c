//! What is written as one scan: a sensor's own, or the merged cloud of a rig.

use super::merge::MergedCloud;
use osiray_models::lidar::{Point, PointKind};
use osiray_sensor::{Grid, Scan};
use osiray_world::{Class, NO_OBJECT, Pose};

/// What a point lies on, as the number of the field `class`, and as SemanticKITTI's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Label {
    pub class: u8,
    pub semantic_kitti: u8,
}

impl Label {
    /// Users store these numbers, so they never change.
    fn of(point: &Point, class: Option<Class>) -> Self {
        use Class::*;
        let (class, semantic_kitti) = match (point.kind, class) {
            (PointKind::Missing, _) => (0, 0),
            (PointKind::Clutter, _) => (0, 1),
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
    pub label: Label,
    /// In a merged cloud, the index in the rig of the sensor that measured it.
    pub sensor: u8,
}

/// Where a sensor is at the end of a scan.
#[derive(Debug, Clone, Copy)]
pub struct Placement {
    /// The centre of the host's box, in the world.
    pub host: Pose,
    /// The vehicle frame, in that of the box.
    pub rear_axle: Pose,
    /// The sensor in the vehicle frame; none for a merged cloud.
    pub mounting: Option<Pose>,
}

impl Placement {
    pub fn vehicle(&self) -> Pose {
        self.host * self.rear_axle
    }
}

pub enum Sweep<'a, 'sensor> {
    Scan(&'a mut Scan<'sensor>),
    Merged(&'a MergedCloud),
}

impl Sweep<'_, '_> {
    pub fn end_ns(&self) -> i64 {
        match self {
            Self::Scan(scan) => scan.end_ns(),
            Self::Merged(cloud) => cloud.end_ns,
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

    pub fn placement(&self) -> Placement {
        match self {
            Self::Scan(scan) => {
                let (host, sensor) = (scan.scene().host_at(0.0).pose, scan.scene().sensor_at(0.0).pose);
                let mounting = scan.mounting();
                let rear_axle_m = host.inv_mul(&sensor).translation.vector - mounting.translation.vector;
                Placement { host, rear_axle: rear_axle_m.into(), mounting: Some(mounting) }
            }
            Self::Merged(cloud) => cloud.placement,
        }
    }

    /// Every point, the empty slots of an organised cloud included.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(&Point, Tags)) {
        match self {
            Self::Scan(scan) => {
                // Neighbouring beams mostly hit the same few objects.
                let mut known = [None; 64];
                scan.points().for_each(|point| {
                    let (entry, key) =
                        (&mut known[point.object_id as usize % 64], (point.kind, point.object_id, point.is_ground));
                    let label = match *entry {
                        Some((known, label)) if known == key => label,
                        _ => entry.insert((key, label_of(scan, &point))).1,
                    };
                    visit(&point, Tags { label, sensor: 0 });
                });
            }
            Self::Merged(cloud) => cloud.points.iter().for_each(|(point, tags)| visit(point, *tags)),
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

fn label_of(scan: &Scan, point: &Point) -> Label {
    let class = (point.object_id != NO_OBJECT).then(|| scan.class_of(point.object_id).unwrap_or_default());
    Label::of(point, class)
}
