//! What static content costs: per step when it is unchanged or culled by range, and to build. `OSIRAY_TEST_DATA` adds
//! real maps. An argument picks one part: `steady`, `culled` or `growth`.

#[path = "../tests/common/mod.rs"]
mod common;
#[path = "../tests/roads/mod.rs"]
mod roads;
#[path = "common/mod.rs"]
mod timing;

use osiray::files::TraceReader;
use osiray::osi::{InputKind, Message, SensorDataBuffer, osi3};
use osiray::{Sensor, SensorConfig};
use roads::culling::{LongRoad, culled};
use roads::{Line, boundary, car, lane, light, sign};
use timing::{race_ms, time_ms};

const STREETS_OF_A_TOWN: u64 = 19;

/// Lanes 3.5 m wide between lines that are dashed and solid in turn.
fn add_lanes(truth: &mut osi3::GroundTruth, lanes: u64, points: u32, place: impl Fn(f64, f64) -> [f64; 3]) {
    let id = 1_000_000 + truth.lane_boundary.len() as u64;
    let line =
        |across: f64| Vec::from_iter((0..points).map(|at| place(f64::from(at), 3.5 * (across - lanes as f64 / 2.0))));
    for at in 0..=lanes {
        let kind = if at % 2 == 0 { Line::SolidLine } else { Line::DashedLine };
        truth.lane_boundary.push(boundary(id + at, kind, line(at as f64)));
    }
    for at in 0..lanes {
        let mut lane = lane(1_000_000 + id + at, &[id + at + 1], &[id + at]);
        roads::class_of(&mut lane).centerline = line(at as f64 + 0.5).into_iter().map(Into::into).collect();
        truth.lane.push(lane);
    }
}

/// 1.5 km with 14 lanes and 800 posts.
fn highway() -> Vec<u8> {
    let place = |x_m: f64, y_m: f64| [x_m, y_m + x_m * x_m / 8000.0, 2.0 * (x_m / 300.0).sin()];
    let mut truth = common::truth(0.0, Vec::new());
    truth.moving_object.push(car(2, place(30.0, 3.5)));
    add_lanes(&mut truth, 14, 168, |at, left_m| place(9.0 * at - 750.0, left_m));
    truth.stationary_object.extend((0..800).map(|at: u32| {
        let [x_m, y_m, z_m] = place(3.75 * f64::from(at / 2) - 750.0, 50.0 * f64::from(at % 2) - 25.0);
        common::block(100 + u64::from(at), [x_m, y_m, z_m + 0.3], [0.0, 0.0, 0.6])
    }));
    truth.encode_to_vec()
}

/// Towns side by side, each of 171 lanes in winding streets on hills. The host is in the middle of the first.
fn towns(count: u64) -> Vec<u8> {
    let mut truth = common::truth(0.0, Vec::new());
    for street in 0..count * STREETS_OF_A_TOWN {
        let (town, at) = (street / STREETS_OF_A_TOWN, street % STREETS_OF_A_TOWN);
        let middle_m = [town % 4 * 5 + at % 5, town / 4 * 4 + at / 5].map(|cell| 140.0 * cell as f64 - 280.0);
        let place = |along_m: f64, left_m: f64| {
            let across_m = left_m + 6.0 * (along_m / 25.0).sin();
            let [x_m, y_m] = if at % 2 == 0 { [along_m, across_m] } else { [-across_m, along_m] };
            let [x_m, y_m] = [middle_m[0] + x_m, middle_m[1] + y_m];
            [x_m, y_m, 2.0 * (x_m / 90.0).sin() * (y_m / 70.0).sin()]
        };
        add_lanes(&mut truth, 9, 18, |at, left_m| place(7.0 * at - 60.0, left_m));
        for at in 0..12 {
            let [x_m, y_m, z_m] = place(10.0 * at as f64 - 55.0, 17.0);
            match (100 + 12 * street + at, at % 4) {
                (id, 0) => truth.traffic_sign.push(sign(id, [x_m, y_m, z_m + 2.0], [0.0, 0.6, 0.6])),
                (id, _) => truth.traffic_light.push(light(id, [x_m, y_m, z_m + 3.0])),
            }
        }
    }
    truth.encode_to_vec()
}

fn first_frame_of(trace: &str) -> Vec<u8> {
    TraceReader::open(&common::data(trace)).unwrap().next_frame().unwrap().unwrap().to_vec()
}

/// The default sensor, and a frame that it is given again and again at later times.
struct Drive {
    sensor: Sensor,
    frame: Vec<u8>,
    output: SensorDataBuffer,
    steps: i64,
}

impl Drive {
    fn new(frame: &[u8]) -> Self {
        let sensor = Sensor::new(SensorConfig::load("generic-64").unwrap()).unwrap();
        Self { sensor, frame: frame.to_vec(), output: SensorDataBuffer::default(), steps: 0 }
    }

    /// One that has had the static content once.
    fn without_statics(frame: &[u8]) -> Self {
        let mut drive = Self::new(frame);
        drive.step();
        let moving_object = osi3::GroundTruth::decode(frame).unwrap().moving_object;
        Self { frame: osi3::GroundTruth { moving_object, ..Default::default() }.encode_to_vec(), ..drive }
    }

    fn feed(&mut self) {
        // Of two timestamps in a message the last counts.
        let (length, timestamp) = (self.frame.len(), Some(osi3::Timestamp::from_ns(self.steps * 100_000_000)));
        osi3::GroundTruth { timestamp, ..Default::default() }.encode(&mut self.frame).unwrap();
        self.sensor.feed(InputKind::GroundTruth, &self.frame, 0).unwrap();
        self.frame.truncate(length);
        self.steps += 1;
    }

    fn step(&mut self) {
        self.feed();
        self.sensor.newest_scan().unwrap().encode(&mut self.output);
        assert!(self.output.bytes().len() > 1_000_000, "the scan hits the ground");
    }
}

fn unchanged(name: &str, frame: &[u8]) {
    let (mut with, mut without) = (Drive::new(frame), Drive::without_statics(frame));
    let [with_ms, without_ms] = race_ms([&mut || with.step(), &mut || without.step()]);
    let (size_kb, more_percent) = (frame.len() / 1000, 100.0 * (with_ms / without_ms - 1.0));
    println!(
        "{name}: a step takes {with_ms:.3} ms with {size_kb} kB of unchanged static content and {without_ms:.3} ms without: {more_percent:+.1} %"
    );
}

/// The least of several tries, each with a new sensor.
fn least_ms(frame: &[u8], work: impl Fn(&mut Drive)) -> f64 {
    (0..15).map(|_| Drive::new(frame)).map(|mut drive| time_ms(|| work(&mut drive))).fold(f64::MAX, f64::min)
}

fn first_frame(name: &str, frame: &[u8]) {
    let (lanes, first_ms) = (osi3::GroundTruth::decode(frame).unwrap().lane.len(), least_ms(frame, Drive::step));
    println!("{name}: the first step with {lanes} lanes takes {first_ms:.1} ms");
}

fn steady() {
    unchanged("Generated highway", &highway());
    let (small, large) = (towns(1), towns(10));
    first_frame("Generated town", &small);
    let [small_ms, large_ms] =
        [&small, &large].map(|frame| least_ms(frame, |drive| drive.sensor.feed_initial(frame).unwrap()));
    println!("Ten towns take {large_ms:.1} ms to build and one {small_ms:.1} ms: {:.1} times", large_ms / small_ms);
    let [mut small, mut large] = [&small, &large].map(|frame| Drive::without_statics(frame));
    let [small_ms, large_ms] = race_ms([&mut || small.step(), &mut || large.step()]);
    println!(
        "A step takes {large_ms:.3} ms in ten towns and {small_ms:.3} ms in one: {:.2} times",
        large_ms / small_ms
    );

    if std::env::var_os("OSIRAY_TEST_DATA").is_none() {
        return println!("The esmini maps are not timed: OSIRAY_TEST_DATA is not set");
    }
    unchanged("esmini's highway", &first_frame_of("traces/esmini_gt_highway_cutin_static_every_frame.osi"));
    first_frame("esmini's junctions", &first_frame_of("traces/esmini_gt_trailers_signs.osi"));
}

/// Frames at 100 Hz from a producer that sends what is within 250 m, against the same frames with everything in them.
fn culling(name: &str, frames: impl Iterator<Item = osi3::GroundTruth>) {
    let frames = Vec::from_iter(frames.map(|full| [culled(&full, 250.0), full].map(|frame| frame.encode_to_vec())));
    let [culled_ms, whole_ms] = [0, 1].map(|which| {
        let mut drive = Drive::new(&[]);
        let mut step = |frame: &[Vec<u8>; 2]| {
            drive.sensor.feed(InputKind::GroundTruth, &frame[which], 0).unwrap();
            drive.sensor.newest_scan().map(|mut scan| scan.encode(&mut drive.output)).is_some()
        };
        step(&frames[0]);
        let mut scans = 0;
        time_ms(|| scans = frames[1..].iter().filter(|frame| step(frame)).count()) / scans as f64
    });
    println!("{name}: a scan and its frames take {culled_ms:.1} ms when culled and {whole_ms:.1} ms when whole");
}

fn culled_by_range() {
    let road = LongRoad::new(30);
    culling(
        "Long road at 30 m/s",
        (0..1000).map(|step| road.frame(f64::from(step) / 100.0, 500.0 + 0.3 * f64::from(step))),
    );
    let town = osi3::GroundTruth::decode(&*towns(1)).unwrap();
    let frame = |step: u32| {
        let mut frame =
            osi3::GroundTruth { timestamp: common::truth(f64::from(step) / 100.0, vec![]).timestamp, ..town.clone() };
        common::base(&mut frame.moving_object[0]).position = Some([0.3 * f64::from(step) - 50.0, 0.0, 0.75].into());
        frame
    };
    culling("Town at 30 m/s", (0..300).map(frame));
}

fn outlined(id: u64, height_m: f64, points_m: impl Iterator<Item = [f64; 2]>) -> osi3::StationaryObject {
    let mut object = common::block(id, [20.0, 9.0, height_m / 2.0], [1.0, 1.0, height_m]);
    object
        .base
        .iter_mut()
        .zip([points_m])
        .for_each(|(base, points_m)| base.base_polygon = points_m.map(Into::into).collect());
    object
}

/// Awkward content at two sizes: the time should grow about as the size does.
fn growth() {
    type Add = fn(&mut osi3::GroundTruth, u32);
    let cases: [(&str, u32, Add); 7] = [
        ("boxes in one place", 1000, |truth, count| {
            truth
                .stationary_object
                .extend((0..count).map(|id| common::block(10 + u64::from(id), [20.0, 9.0, 1.0], [2.0; 3])));
        }),
        ("outlines in one place", 200, |truth, count| {
            let corners = [[0.0, 0.0], [5.0, 0.0], [5.0, 3.0], [0.0, 3.0]];
            truth.stationary_object.extend(
                (0..count).map(|id| outlined(10 + u64::from(id), 1.0 + f64::from(id) / 1e3, corners.into_iter())),
            );
        }),
        ("cars off the road", 1000, |truth, count| {
            let place = |id: u32| {
                [f64::from(id % 100) * 3.0 - 150.0, f64::from(id / 100) * 2.0 + 9.0, f64::from(id % 7) / 50.0]
            };
            truth.moving_object.extend((0..count).map(|id| car(10 + u64::from(id), place(id))));
        }),
        ("points of a winding rail", 1000, |truth, count| {
            let point = |at: u32| {
                [
                    f64::from(at.min(count - at)),
                    (f64::from(at.min(count - at)) / 90.0).sin() + f64::from(2 * at / count) / 10.0,
                ]
            };
            truth.stationary_object.push(outlined(10, 0.3, (0..count).map(point)));
        }),
        ("points of a ring", 1000, |truth, count| {
            let point = |at: u32| (std::f64::consts::TAU * f64::from(at) / f64::from(count)).sin_cos();
            truth.stationary_object.push(outlined(
                10,
                3.0,
                (0..count).map(point).map(|(sin, cos)| [80.0 * sin, 90.0 + 80.0 * cos]),
            ));
        }),
        ("lanes in one place", 20, |truth, count| {
            for at in (0..count).map(f64::from) {
                add_lanes(truth, 1, 18, |along, left_m| [7.0 * along + at / 99.0, left_m + (along + at).sin(), 0.0]);
            }
        }),
        ("kilometres to a stray end of a boundary", 9, |truth, count| {
            truth.lane_boundary[2].boundary_line[150].position =
                Some([700.0 * f64::from(count), 700.0 * f64::from(count), 0.0].into());
        }),
    ];
    for (name, count, add) in cases {
        let [small_ms, large_ms] = [count, 10 * count].map(|count| {
            let mut truth = roads::on_road(|x_m, _| x_m / 100.0);
            add(&mut truth, count);
            let mut drive = Drive::new(&truth.encode_to_vec());
            time_ms(|| drive.step())
        });
        println!(
            "The first step with {count} {name} takes {small_ms:.1} ms, and with ten times as many {large_ms:.1} ms"
        );
    }
}

fn main() {
    println!("generic-64 on one thread, {:?}", osiray_simd::Level::default());
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    for (name, part) in [("steady", steady as fn()), ("culled", culled_by_range), ("growth", growth)] {
        if wanted.as_ref().is_none_or(|wanted| wanted == name) {
            part();
        }
    }
}
