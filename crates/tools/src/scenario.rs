//! A generated street, for the demo, the tests and the benchmarks.

use osiray_sensor::osi::osi3::lane_boundary::classification::Type as Boundary;
use osiray_sensor::osi::osi3::moving_object::vehicle_classification::Type as Vehicle;
use osiray_sensor::osi::osi3::stationary_object::classification::Type as Fixture;
use osiray_sensor::osi::osi3::{self, moving_object};

const LANE_WIDTH_M: f64 = 3.5;
const KERB_HEIGHT_M: f64 = 0.12;

/// A straight street along x with four lanes. The host drives in the second from the right, from the origin on.
#[derive(Debug, Clone, Copy)]
pub struct Street {
    pub length_m: f64,
    /// Not counting the host.
    pub cars: u32,
    pub buildings: u32,
    pub poles: u32,
    /// Of all traffic. The two left lanes go the other way.
    pub speed_m_s: f64,
    /// Adds lanes, trees, signs, pedestrians, and vehicles other than cars.
    pub is_furnished: bool,
}

impl Street {
    pub const HOST_ID: u64 = 1;
    pub const BENCHMARK: Self =
        Self { length_m: 400.0, cars: 100, buildings: 200, poles: 100, speed_m_s: 0.0, is_furnished: false };
    pub const DEMO: Self =
        Self { length_m: 240.0, cars: 36, buildings: 26, poles: 20, speed_m_s: 10.0, is_furnished: true };

    pub fn sensor_view(&self, time_ns: i64) -> osi3::SensorView {
        let truth = self.ground_truth(time_ns);
        osi3::SensorView {
            version: truth.version,
            timestamp: truth.timestamp,
            host_vehicle_id: truth.host_vehicle_id,
            global_ground_truth: Some(truth),
            ..Default::default()
        }
    }

    pub fn ground_truth(&self, time_ns: i64) -> osi3::GroundTruth {
        let time_s = time_ns as f64 / 1e9;
        let mut truth = osi3::GroundTruth {
            version: Some(osi3::InterfaceVersion::current()),
            timestamp: Some(osi3::Timestamp::from_ns(time_ns)),
            host_vehicle_id: Some(Self::HOST_ID.into()),
            moving_object: (0..=self.cars).map(|index| self.vehicle(index, time_s)).collect(),
            stationary_object: (0..self.buildings).map(|index| self.building(index)).collect(),
            ..Default::default()
        };
        let pole =
            |index| fixture(200_000 + index, Fixture::Pole, self.beside(index, self.poles, 7.6, 0.0), [0.2, 0.2, 6.0]);
        truth.stationary_object.extend((0..self.poles).map(pole));
        if self.is_furnished {
            self.furnish(&mut truth, time_s);
        }
        truth
    }

    /// The place of one of `count` things that stand in turn on the right and on the left.
    fn beside(&self, index: u32, count: u32, offset_m: f64, shift: f64) -> [f64; 2] {
        let along = (f64::from(index / 2) + shift) / f64::from(count.div_ceil(2));
        [self.length_m * (along - 0.5), if index.is_multiple_of(2) { -offset_m } else { offset_m }]
    }

    fn building(&self, index: u32) -> osi3::StationaryObject {
        // Where one row would be crowded, further rows stand behind it.
        let rows = (f64::from(self.buildings) * 8.0 / self.length_m).ceil() as u32;
        let (per_row, depth_m) = (self.buildings.div_ceil(rows), 8.0 + 4.0 * scatter(index, 1));
        let offset_m = 12.0 + 16.0 * f64::from(index / per_row) + 2.0 * scatter(index, 2) + depth_m / 2.0;
        let size_m = [9.0 + 5.0 * scatter(index, 3), depth_m, 6.0 + 14.0 * scatter(index, 4)];
        fixture(100_000 + index, Fixture::Building, self.beside(index % per_row, per_row, offset_m, 0.5), size_m)
    }

    fn vehicle(&self, index: u32, time_s: f64) -> osi3::MovingObject {
        let (lane, slot) = ((index + 1) % 4, f64::from(index / 4));
        let spacing_m = self.length_m / f64::from(self.cars / 4 + 1);
        let start_m = spacing_m * (slot + if lane == 1 { 0.0 } else { 0.25 + 0.35 * scatter(index, 5) });
        let (heading, yaw_rad) = if lane < 2 { (1.0, 0.0) } else { (-1.0, std::f64::consts::PI) };
        // Traffic that leaves the street at one end comes back at the other.
        let x_m = (start_m + heading * self.speed_m_s * time_s + self.length_m / 2.0).rem_euclid(self.length_m)
            - self.length_m / 2.0;
        let (kind, size_m) = match index {
            2 | 21 if self.is_furnished => (Vehicle::Van, [5.4, 2.0, 2.4]),
            5 | 30 if self.is_furnished => (Vehicle::Bus, [12.0, 2.55, 3.1]),
            7 | 18 if self.is_furnished => (Vehicle::HeavyTruck, [8.5, 2.5, 3.6]),
            _ => (Vehicle::Car, [4.5, 1.8, 1.5]),
        };
        let place_m = [x_m, (f64::from(lane) - 1.5) * LANE_WIDTH_M, 0.0];
        osi3::MovingObject {
            r#type: Some(moving_object::Type::Vehicle.into()),
            vehicle_classification: Some(moving_object::VehicleClassification { r#type: Some(kind.into()) }),
            vehicle_attributes: Some(moving_object::VehicleAttributes {
                bbcenter_to_rear: Some([-0.3 * size_m[0], 0.0, 0.35 - size_m[2] / 2.0].into()),
                ..Default::default()
            }),
            ..mover(Self::HOST_ID + u64::from(index), place_m, size_m, yaw_rad, heading * self.speed_m_s)
        }
    }

    fn furnish(&self, truth: &mut osi3::GroundTruth, time_s: f64) {
        for index in 0..self.poles {
            let tree_m = self.beside(index, self.poles, 10.3, 0.55);
            truth.stationary_object.push(fixture(300_000 + index, Fixture::Tree, tree_m, [3.5, 3.5, 6.5]));

            let [x_m, y_m] = self.beside(index, self.poles, 8.6, 0.3 + 0.5 * scatter(index, 6));
            let walker = mover(
                400_000 + u64::from(index),
                [x_m + 1.3 * time_s, y_m, KERB_HEIGHT_M],
                [0.6, 0.55, 1.75],
                0.0,
                1.3,
            );
            truth
                .moving_object
                .push(osi3::MovingObject { r#type: Some(moving_object::Type::Pedestrian.into()), ..walker });

            let [x_m, y_m] = self.beside(index, self.poles, 7.6, 0.0);
            let plate = osi3::BaseStationary {
                dimension: Some([0.02, 0.7, 0.7].into()),
                position: Some([x_m + 0.12 * y_m.signum(), y_m, 2.5].into()),
                orientation: Some([0.0, 0.0, if y_m < 0.0 { std::f64::consts::PI } else { 0.0 }].into()),
                ..Default::default()
            };
            let main_sign = Some(osi3::traffic_sign::MainSign { base: Some(plate), ..Default::default() });
            truth.traffic_sign.push(osi3::TrafficSign {
                id: Some((500_000 + u64::from(index)).into()),
                main_sign,
                ..Default::default()
            });
        }
        self.add_road(truth);
    }

    fn add_road(&self, truth: &mut osi3::GroundTruth) {
        use osi3::lane::classification::{Subtype, Type};
        use osi3::lane_boundary::{BoundaryPoint, Classification, boundary_point::Dash};
        let id = |index: u64| osi3::Identifier::from(600_000 + index);
        let half =
            [(9.6, Boundary::RoadEdge), (2.0 * LANE_WIDTH_M, Boundary::Curb), (LANE_WIDTH_M, Boundary::DashedLine)];
        let right = half.map(|(y_m, kind)| (-y_m, kind));
        for ((y_m, kind), index) in
            right.into_iter().chain([(0.0, Boundary::SolidLine)]).chain(half.into_iter().rev()).zip(0..)
        {
            let point = |step: u32| BoundaryPoint {
                position: Some(
                    [
                        4.0 * f64::from(step) - self.length_m / 2.0,
                        y_m,
                        if kind == Boundary::RoadEdge { KERB_HEIGHT_M } else { 0.0 },
                    ]
                    .into(),
                ),
                width: Some(0.15),
                height: Some(if kind == Boundary::Curb { KERB_HEIGHT_M } else { 0.0 }),
                dash: (kind == Boundary::DashedLine)
                    .then(|| if step.is_multiple_of(2) { Dash::Start } else { Dash::End }.into()),
            };
            truth.lane_boundary.push(osi3::LaneBoundary {
                id: Some(id(index)),
                boundary_line: (0..=(self.length_m / 4.0) as u32).map(point).collect(),
                classification: Some(Classification { r#type: Some(kind.into()) }),
            });
        }
        truth.lane.extend((0..6).map(|index| {
            let (kind, subtype) =
                if index % 5 == 0 { (Type::Nondriving, Subtype::Sidewalk) } else { (Type::Driving, Subtype::Normal) };
            let classification = osi3::lane::Classification {
                r#type: Some(kind.into()),
                subtype: Some(subtype.into()),
                right_lane_boundary_id: vec![id(index)],
                left_lane_boundary_id: vec![id(index + 1)],
                ..Default::default()
            };
            osi3::Lane { id: Some(id(100 + index)), classification: Some(classification) }
        }));
    }
}

/// A number from 0 to 1 that looks unrelated to those of other arguments.
fn scatter(index: u32, purpose: u32) -> f64 {
    (f64::from(index + 1) * f64::from(purpose * purpose + 1).sqrt() * 7.3).fract()
}

/// A box that stands at `foot_m` and moves along x.
fn mover(id: u64, [x_m, y_m, foot_m]: [f64; 3], size_m: [f64; 3], yaw_rad: f64, speed_m_s: f64) -> osi3::MovingObject {
    let base = osi3::BaseMoving {
        dimension: Some(size_m.into()),
        position: Some([x_m, y_m, foot_m + size_m[2] / 2.0].into()),
        orientation: Some([0.0, 0.0, yaw_rad].into()),
        velocity: Some([speed_m_s, 0.0, 0.0].into()),
        ..Default::default()
    };
    osi3::MovingObject { id: Some(id.into()), base: Some(base), ..Default::default() }
}

fn fixture(id: u32, kind: Fixture, [x_m, y_m]: [f64; 2], size_m: [f64; 3]) -> osi3::StationaryObject {
    let position = Some([x_m, y_m, size_m[2] / 2.0].into());
    osi3::StationaryObject {
        id: Some(u64::from(id).into()),
        base: Some(osi3::BaseStationary { dimension: Some(size_m.into()), position, ..Default::default() }),
        classification: Some(osi3::stationary_object::Classification { r#type: Some(kind.into()), material: None }),
        ..Default::default()
    }
}
