//! Alone in its process, since it counts threads.

#![cfg(target_os = "linux")]

mod common;

use std::fs;

use osiray::fmu::variables::{Port, Value};
use osiray::fmu::{Status, master::Fmu};
use osiray::{osi::Message, scenario::Street};

#[test]
fn freeing_an_instance_joins_its_threads_and_the_library_unloads() {
    let folder = common::program::Folder::new();
    folder.run("pack --set scan.azimuth.count=300 -o a.fmu").ends(0, "");
    let threads = || fs::read_dir("/proc/self/task").unwrap().count();
    let is_loaded = || fs::read_to_string("/proc/self/maps").unwrap().contains("linux64/osiray.so");
    let (before, frame) = (threads(), Street::DEMO.sensor_view(0).encode_to_vec());
    for _ in 0..20 {
        let fmu = Fmu::load(&folder.path("a.fmu")).unwrap();
        let mut slave = fmu.instantiate().unwrap();
        slave.set("threads", Value::Integer(4));
        assert_eq!((slave.initialise(), slave.step(Port::SensorViewIn, &frame, 0.0, 0.1)), (Status::Ok, Status::Ok));
        assert!(is_loaded() && threads() >= before + 3);
        drop(slave);
        drop(fmu);
        assert!(!is_loaded());
    }
    // A thread that has been joined stays listed for a moment.
    let has_settled = || {
        std::thread::sleep(std::time::Duration::from_millis(10));
        threads() == before
    };
    assert!((0..500).any(|_| has_settled()));
}
