//! OSI detections, the table, the FMU's slots, and the program.

use std::fs;

use osiray::config::TargetType;
use osiray::osi::{Message, SensorDataBuffer, TisData, points_of, tis_data};
use osiray_fmi::Status;
use osiray_fmi::variables::{Port, Value};
use osiray_models::tis::Signal::{self, *};
use osiray_tools::fmu::master::Fmu;
use osiray_tools::scenario::Street;

use super::*;
use crate::common::program::Folder;
use crate::common::{assert_near, feed, sensor, truth};

/// Two scans of the street, and of the second the readings, the SensorData and the table.
fn drive(sensor: &mut Sensor) -> (Vec<Reading>, Vec<u8>, Vec<u8>) {
    scan(sensor, &Street::DEMO.ground_truth(0));
    feed(sensor, &Street::DEMO.ground_truth(200_000_000));
    let (mut scan, mut buffer, mut table) = (sensor.newest_scan().unwrap(), SensorDataBuffer::default(), vec![1]);
    scan.encode(&mut buffer);
    scan.encode_table(&mut table);
    (scan.readings().to_vec(), buffer.bytes().to_vec(), table)
}

#[test]
fn detections_are_the_bytes_that_prost_writes() {
    let ground = r#"scan.elevation.count=9 tis.responses=[{"class":"ground","rcs_dbsm":-20}]"#;
    for (preset, assignments) in [
        ("tis-long-range-radar", ""),
        ("tis-corner-radar", "tis.coherent=false output.elevation_positive=up"),
        ("tis-corner-radar", r#"tis.technology=Lidar tis.responses=[{"rcs_dbsm":3}]"#),
        ("tis-laser-scanner", ""),
        ("tis", ground),
    ] {
        let mut sensor = sensor(preset, assignments);
        let (readings, bytes, _) = drive(&mut sensor);
        let (tis, sign) = (sensor.config().tis.as_ref().unwrap(), sensor.config().output.elevation_positive);
        let readings: Vec<_> = readings.into_iter().filter(|reading| !reading.is_empty()).collect();
        assert!(readings.len() > 20);
        let radar = |reading: &Reading| {
            let [azimuth_deg, elevation_deg] = [Azimuth, Elevation].map(|signal| f64::from(reading[signal]));
            let place =
                [reading[Range].into(), azimuth_deg.to_radians(), elevation_deg.to_radians() * sign.factor() + 0.0];
            osi3::RadarDetection {
                existence_probability: Some(1.0),
                object_id: Some(reading.target_id.into()),
                position: Some(place.into()),
                radial_velocity: tis.coherent.then_some(reading[Doppler].into()),
                rcs: tis.response_model.then_some(reading[Rcs].into()),
            }
        };
        let lidar = |reading: &Reading| {
            let osi3::RadarDetection { existence_probability, object_id, position, radial_velocity, rcs } =
                radar(reading);
            let beam_id = Some((u64::from(reading.beam_id) + (u64::from(reading.echo) << 24)).into());
            let intensity = rcs.map(|rcs_dbsm| (rcs_dbsm as f32 + 50.0).into());
            osi3::LidarDetection {
                existence_probability,
                object_id,
                position,
                radial_velocity,
                beam_id,
                intensity,
                ..Default::default()
            }
        };
        let mut expected = osi3::SensorData::decode(&*bytes).unwrap();
        let features = expected.feature_data.as_mut().unwrap();
        assert_eq!(features.lidar_sensor.len() + features.radar_sensor.len(), 1);
        let header = if tis.is_technology("lidar") {
            features.lidar_sensor[0].detection = readings.iter().map(lidar).collect();
            features.lidar_sensor[0].header
        } else {
            features.radar_sensor[0].detection = readings.iter().map(radar).collect();
            features.radar_sensor[0].header
        };
        assert_eq!(header.unwrap().number_of_valid_detections(), readings.len() as u32);
        assert!(expected.encode_to_vec() == bytes, "{preset} {assignments}");
        assert!(
            points_of(&expected, sign).map(|point| point.range_m).eq(readings.iter().map(|reading| reading[Range]))
        );
    }
}

#[test]
fn the_table_is_the_bytes_that_prost_writes() {
    for (preset, assignments) in
        [("tis-long-range-radar", "id=7"), ("tis-laser-scanner", "id=7"), ("tis", "id=7 range.max_m=1")]
    {
        let mut sensor = sensor(preset, assignments);
        let (readings, _, bytes) = drive(&mut sensor);
        let has_all = preset != "tis-laser-scanner";
        let column = |signal: Signal| readings.iter().map(|reading| reading[signal]).collect();
        let optional = |signal| if has_all { column(signal) } else { Vec::new() };
        let expected = TisData {
            scan_end_ns: Some(200_000_000),
            cycle_counter: Some(if has_all { 4 } else { 5 }),
            sensor_id: Some(7),
            beam_id: readings.iter().map(|reading| reading.beam_id).collect(),
            target_id: ids(&readings),
            target_type: readings.iter().map(|reading| reading.target_type as i32).collect(),
            time_s: column(Time),
            range_m: column(Range),
            azimuth_deg: column(Azimuth),
            elevation_deg: column(Elevation),
            doppler_m_s: optional(Doppler),
            doppler_x_m_s: optional(DopplerX),
            doppler_y_m_s: optional(DopplerY),
            doppler_z_m_s: optional(DopplerZ),
            translation_x_m_s: optional(TranslationX),
            translation_y_m_s: optional(TranslationY),
            translation_z_m_s: optional(TranslationZ),
            rotation_x_m_s: optional(RotationX),
            rotation_y_m_s: optional(RotationY),
            rotation_z_m_s: optional(RotationZ),
            energy_loss_db: optional(EnergyLoss),
            rcs_dbsm: optional(Rcs),
            alpha_deg: optional(Alpha),
            beta_deg: optional(Beta),
        };
        assert!(expected.encode_to_vec() == bytes, "{preset}");
    }
}

#[test]
fn target_types_have_the_numbers_of_the_schema() {
    for number in 1..=TargetType::Ground as i32 {
        let name = tis_data::TargetType::try_from(number).unwrap().as_str_name()["TARGET_TYPE_".len()..].to_lowercase();
        assert_eq!(serde_json::from_value::<TargetType>(name.replace('_', "-").into()).unwrap() as i32, number);
    }
}

#[test]
fn bytes_depend_on_neither_threads_nor_instruction_set() {
    let errors = "tis.noise.outgoing_percent=40 tis.drift.gaussian.azimuth_deg=0.3 tis.slots=stable";
    let dense =
        "scan.order=beams-by-row scan.azimuth.count=300 scan.elevation.count=40 tis.noise.additive.elevation_deg=0.2";
    for (preset, own) in [("tis-corner-radar", ""), ("tis-long-range-radar", ""), ("tis", dense)] {
        let expected = drive(&mut sensor(preset, &format!("{errors} {own}")));
        for threads in [2, 5] {
            assert!(drive(&mut sensor(preset, &format!("{errors} {own} threads={threads}"))) == expected, "{preset}");
        }
        for level in osiray_simd::Level::available() {
            let mut sensor = sensor(preset, &format!("{errors} {own}"));
            sensor.set_simd_level(level);
            assert!(drive(&mut sensor) == expected, "{preset} {level:?}");
        }
    }
}

#[test]
fn the_fmu_publishes_the_table_and_its_slots() {
    let folder = Folder::new();
    fs::write(folder.path("car.csv"), "alpha,rcs\n0,4\n180,9").unwrap();
    fs::write(
        folder.path("s.json"),
        r#"{"extends": "tis-long-range-radar", "tis": {"responses": [{"class": "car", "file": "car.csv"}]}}"#,
    )
    .unwrap();
    folder.run("pack --sensor s.json --slots 200 -o a.fmu").ends(0, "");
    let mut direct = Sensor::new(SensorConfig::load(folder.path("s.json").to_str().unwrap()).unwrap()).unwrap();
    let (readings, bytes, table) = drive(&mut direct);
    fs::remove_file(folder.path("car.csv")).unwrap();
    let fmu = Fmu::load(&folder.path("a.fmu")).unwrap();
    let description = fs::read_to_string(fmu.folder().join("modelDescription.xml")).unwrap();
    assert!(description.contains("slot[200].beta_deg") && !description.contains("slot[201]"));
    assert!(fmu.folder().join("documentation/tis.proto").exists());

    let mut slave = fmu.instantiate().unwrap();
    assert_eq!((slave.initialise(), slave.get("slot[1].range_m")), (Status::Ok, Value::Real(0.0)));
    // The last step holds the scan before it.
    for time_ns in [0, 200_000_000, 210_000_000] {
        slave.step(
            Port::GroundTruthIn,
            &Street::DEMO.ground_truth(time_ns).encode_to_vec(),
            time_ns as f64 / 1e9,
            0.01,
        );
    }
    assert!(slave.output() == bytes && slave.table() == table);
    for (reading, slot) in readings.iter().chain([&Reading::default()]).zip(1..) {
        let get = |name: &str| slave.get(&format!("slot[{slot}].{name}"));
        let integers = [reading.beam_id as i32, reading.target_id as i32, 0, reading.target_type as i32];
        assert_eq!(["beam_id", "target_id", "target_id_high", "target_type"].map(get), integers.map(Value::Integer));
        assert_eq!(
            Signal::ALL.map(|signal| get(signal.name())),
            Signal::ALL.map(|signal| Value::Real(reading[signal].into()))
        );
    }
    assert_eq!(slave.set("slot[1].range_m", Value::Real(1.0)), Status::Error);
    slave.step(Port::GroundTruthIn, &[0xff; 9], 0.25, 0.05);
    assert_eq!((slave.table().len(), slave.get("slot[1].beam_id")), (0, Value::Integer(0)));

    folder.run("pack --slots 2 -o b.fmu").ends(2, "--slots: only a TIS has slots");
    folder.run("pack --sensor s.json -o b.fmu").ends(2, "tis.responses[0].file");
}

#[test]
fn the_program_prints_the_firing_rate() {
    let z_scan = "sensors tis --set scan.azimuth.count=100 --set scan.elevation.count=50 --set scan.rate_hz=50";
    for (order, firings) in [("beams-by-row", 250_000), ("columns", 5000), ("rows", 2500), ("matrix", 50)] {
        Folder::new()
            .run(&format!("{z_scan} --set scan.order={order}"))
            .ends(0, &format!("5000 beams a scan, {firings} firings"));
    }
}

#[test]
fn points_are_the_readings_in_the_sensors_frame() {
    let mut sensor = tis("scan.azimuth.count=3 scan.elevation.count=2 scan.elevation.fov_deg=20");
    let points = common::points(&mut sensor, &truth(0.0, vec![wall(10.0)]));
    assert_eq!(points.len(), 6);
    for point in points {
        assert_near(point.position_m[0], 10.0, 1e-4);
        assert_eq!((point.ring, point.object_id), (u32::from(point.position_m[2] < 0.0), 9));
    }
}

#[test]
fn the_program_writes_readings_as_csv_and_draws_them() {
    let folder = Folder::new();
    folder.write_trace("in.osi", [0.0, 0.05].map(|time_s| truth(time_s, vec![wall(10.0)])));
    let line = "--sensor tis --set scan.azimuth.count=2 --set mounting.x_m=0 --set tis.response_model=false --set tis.coherent=false";
    folder.run(&format!("run in.osi {line} --set scan.azimuth.fov_deg=0 -o out.csv")).ends(0, "2 scans");
    assert_eq!(
        Vec::from_iter(fs::read_to_string(folder.path("out.csv")).unwrap().lines()),
        [
            "frame,time_s,slot,beam_id,target_id,target_type,range_m,azimuth_deg,elevation_deg",
            "0,-0.025,1,1,9,other,10.0,0.0,0.0",
            "0,0.0,2,2,9,other,10.0,0.0,0.0",
            "1,0.025,1,1,9,other,10.0,0.0,0.0",
            "1,0.05,2,2,9,other,10.0,0.0,0.0",
        ]
    );

    let picture = |arguments: &str| {
        folder.run(&format!("plot {arguments} -o a.png")).ends(0, "");
        fs::read(folder.path("a.png")).unwrap()
    };
    // With nothing in range, only the beams can differ.
    let blind = "in.osi --sensor tis --set range.max_m=5";
    assert!(picture(blind) != picture(&format!("{blind} --set beam.shape=cone --set beam.azimuth_width_deg=1")));
    assert!(picture("in.osi --sensor tis") != picture("in.osi --sensor tis --set mounting.yaw_deg=9"));
    let demo = folder.run("demo --sensor tis").ends(0, "");
    assert!(demo.stdout.contains("10 scans") && !demo.stdout.contains(" 0 points"), "{}", demo.stdout);
}
