//! Alone in its process, since it counts threads and memory.

#![allow(unsafe_code, reason = "it calls C functions")]
#![cfg(all(target_os = "linux", target_env = "gnu"))]

mod common;

use std::fs;

use osiray::osi::Message;
use osiray_fmi::Status;
use osiray_fmi::variables::{Port, Value};
use osiray_tools::fmu::{master::Fmu, master::SlaveState};
use osiray_tools::scenario::Street;

/// What the C library has handed out and not been given back, to this program and to the FMU alike.
fn heap_bytes() -> usize {
    // SAFETY: it only reads the allocator's counters.
    let heap = unsafe { libc::mallinfo2() };
    heap.uordblks + heap.hblkhd
}

#[test]
fn a_hundred_cycles_of_load_and_unload_leave_no_thread_file_or_memory_behind() {
    let folder = common::program::Folder::new();
    for fmi in [2, 3] {
        folder.run(&format!("pack --fmi {fmi} --set scan.azimuth.count=100 -o {fmi}.fmu")).ends(0, "");
    }
    let count = |what: &str| fs::read_dir(format!("/proc/self/{what}")).unwrap().count();
    let is_loaded = || fs::read_to_string("/proc/self/maps").unwrap().contains("/osiray.so");
    let (threads, files, frame) = (count("task"), count("fd"), Street::DEMO.sensor_view(0).encode_to_vec());
    let record = Value::String(std::ffi::CString::new(folder.path("scans.osi").to_str().unwrap()).unwrap());
    let cycle = |number: usize| {
        let fmu = Fmu::load(&folder.path(&format!("{}.fmu", 2 + number % 2))).unwrap();
        let (mut slave, mut state) = (fmu.instantiate().unwrap(), SlaveState::default());
        slave.set("threads", Value::Integer(4));
        slave.set("record", record.clone());
        assert_eq!((slave.initialise(), slave.step(Port::SensorViewIn, &frame, 0.0, 0.1)), (Status::Ok, Status::Ok));
        slave.get_state(&mut state);
        slave.deserialise(&slave.serialise(&state), &mut state);
        assert_eq!((slave.set_state(&state), slave.free_state(&mut state)), (Status::Ok, Status::Ok));
        assert!(is_loaded() && count("task") >= threads + 3);
        drop(slave);
        drop(fmu);
        assert!(!is_loaded());
    };
    // The C library keeps some memory from its first threads and its first loads.
    (0..10).for_each(cycle);
    let before = heap_bytes();
    (0..100).for_each(cycle);
    let grown = heap_bytes().saturating_sub(before);
    assert!(grown < 50_000, "{grown} bytes");
    assert_eq!(count("fd"), files);
    // A thread that has been joined stays listed for a moment.
    let has_settled = || {
        std::thread::sleep(std::time::Duration::from_millis(10));
        count("task") == threads
    };
    assert!((0..500).any(|_| has_settled()));
}
