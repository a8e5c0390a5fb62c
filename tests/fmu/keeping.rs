//! What `record` does with an earlier recording, and our master with the memory that it is lent.

use common::program::frames;

use super::*;

#[test]
fn an_earlier_recording_goes_only_when_a_new_one_has_ended_well() {
    let ([fmu, _], folder) = (both(), Folder::new());
    let [path, aside] = ["a.osi", "a.earlier.osi"].map(|name| folder.path(name));
    let start = || started_with(&fmu, &[("record", path.to_str().unwrap())]);
    fs::write(&path, "earlier").unwrap();
    drop(start());
    assert_eq!(fs::read(&path).unwrap(), b"earlier");

    // Up to here a crash would leave both.
    let mut slave = start();
    let first = drive(&mut slave, 0);
    assert!(fs::read(&aside).unwrap() == b"earlier" && frames(&path) == [first.clone()]);
    let state = state_of(&slave);
    assert_eq!(slave.terminate(), Status::Ok);
    assert!(!aside.exists());
    slave.reset();

    let mut resumed = start();
    resumed.set_state(&state);
    let second = drive(&mut resumed, 2);
    drop(resumed);
    assert!(frames(&aside) == [first] && frames(&path) == [second]);
}

#[test]
fn the_master_keeps_no_address_that_it_was_lent_for_initialisation() {
    for fmu in both() {
        let output = |lent: &[Port]| {
            let (mut slave, mut memory) = (fmu.instantiate().unwrap(), world(0.0).encode_to_vec());
            let parameters = Vec::from_iter(lent.iter().map(|&port| (port, &memory[..])));
            // The first call is out of order.
            assert_eq!(slave.exit_initialisation(&parameters), Status::Error);
            memory.fill(0xff);
            slave.enter_initialisation();
            assert_eq!(slave.exit_initialisation(&[(Port::SensorViewIn, &memory)]), Status::Ok);
            assert_eq!(slave.step(Port::GroundTruthIn, &world(0.0).encode_to_vec(), 0.0, 0.1), Status::Ok);
            slave.output().to_vec()
        };
        assert!(output(&[Port::GroundTruthInit, Port::SensorViewIn]) == output(&[]));
    }
}
