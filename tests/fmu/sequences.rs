//! Calls in any order, and instances on many threads.

use rand::{Rng, SeedableRng, rngs::SmallRng};

use super::*;

#[derive(Debug, Clone)]
enum Call {
    Enter,
    Exit,
    Terminate,
    Set(&'static str, Value),
    Step(Vec<u8>, f64),
}

fn random_call(random: &mut SmallRng, time_s: &mut f64) -> Call {
    let number = [0.0, -0.0, 2.0, 40.0, -1.0, f64::NAN, f64::INFINITY][random.random_range(0..7)];
    let real = ["mounting.z_m", "mounting.yaw_deg", "weather.rain_mm_h", "weather.visibility_m"];
    match random.random_range(0..40) {
        0..4 => Call::Enter,
        4..8 => Call::Exit,
        8 => Call::Terminate,
        9 => Call::Set("seed", Value::Integer(random.random_range(-2..3))),
        10 | 11 => Call::Set("sensor", text([SPINNING, SPINNING, "", "{"][random.random_range(0..4)])),
        12 => Call::Set(
            ["mounting.override", "weather.override"][random.random_range(0..2)],
            Value::Boolean(random.random()),
        ),
        13..16 => Call::Set(real[random.random_range(0..4)], Value::Real(number)),
        16 => Call::Step(vec![0xff; 7], *time_s),
        17 => Call::Step(Vec::new(), number),
        kind => {
            *time_s += if kind == 18 { random.random_range(-3.0..3.0) } else { 0.05 };
            let mut truth = world(*time_s);
            base(&mut truth.moving_object[0]).position = Some([*time_s * 0.5, 0.0, 0.75].into());
            // Static content comes and goes, and so must be remembered.
            truth.stationary_object.retain(|_| random.random_bool(0.3));
            Call::Step(truth.encode_to_vec(), *time_s)
        }
    }
}

/// Whether it was refused. A warning is given once, so it may or may not come again after a rollback.
fn make(slave: &mut Slave, call: &Call) -> bool {
    let status = match call {
        Call::Enter => slave.enter_initialisation(),
        Call::Exit => slave.exit_initialisation(&[]),
        Call::Terminate => slave.terminate(),
        Call::Set(name, value) => slave.set(name, value.clone()),
        Call::Step(input, time_s) => slave.step(Port::GroundTruthIn, input, *time_s, 0.05),
    };
    let log = slave.take_log();
    assert!(log.iter().all(|(_, message)| !message.contains("internal error")), "{call:?}: {log:?}");
    assert_eq!(status == Status::Error, log.iter().any(|(status, _)| *status == Status::Error));
    status == Status::Error
}

/// The oracle is a new instance of the other version that is given only the calls which no rollback or reset undid.
#[test]
fn any_calls_with_rollbacks_end_as_the_same_calls_without() {
    let (fmus, mut scans) = (both(), 0);
    for seed in 0..60 {
        let (mut random, mut time_s) = (SmallRng::seed_from_u64(seed as u64), 0.0);
        let mut slave = fmus[seed % 2].instantiate().unwrap();
        let (mut history, mut kept) = (Vec::new(), vec![(state_of(&slave), Vec::new())]);
        for _ in 0..150 {
            let pick = random.random_range(0..kept.len());
            match random.random_range(0..100) {
                0 => {
                    assert_eq!(slave.reset(), Status::Ok);
                    history.clear();
                }
                1..8 => kept.push((state_of(&slave), history.clone())),
                8..12 => assert_eq!(slave.deserialise(&slave.serialise(&kept[pick].0), &mut kept[pick].0), Status::Ok),
                12..16 => {
                    assert_eq!(slave.set_state(&kept[pick].0), Status::Ok, "{:?}", slave.take_log());
                    history = kept[pick].1.clone();
                }
                _ => {
                    let call = random_call(&mut random, &mut time_s);
                    let is_refused = make(&mut slave, &call);
                    history.push((call, is_refused, flags(&slave), slave.output().to_vec()));
                }
            }
        }
        for history in [&history, &kept.last().unwrap().1] {
            let mut plain = fmus[1 - seed % 2].instantiate().unwrap();
            for (index, (call, is_refused, shown, output)) in history.iter().enumerate() {
                let is_same =
                    make(&mut plain, call) == *is_refused && flags(&plain) == *shown && plain.output() == output;
                assert!(is_same, "seed {seed}, call {index}");
                scans += usize::from(shown[1]);
            }
        }
    }
    assert!(scans > 300, "{scans}");
}

#[test]
fn eight_instances_on_eight_threads_give_the_bytes_of_one() {
    for fmu in both() {
        let run = |threads: i32| {
            let mut slave = fmu.instantiate().unwrap();
            slave.set("sensor", text(SPINNING));
            slave.set("threads", Value::Integer(threads));
            slave.initialise();
            (0..10).map(|step| drive(&mut slave, step)).collect::<Vec<_>>()
        };
        let expected = run(1);
        assert!(!expected[9].is_empty());
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..8).map(|index| scope.spawn(move || run(1 + index % 3))).collect();
            assert!(threads.into_iter().all(|thread| thread.join().unwrap() == expected));
        });
    }
}
