//! The `fmi` crate imports the FMU.

#![allow(unsafe_code, reason = "it calls C functions")]

mod common;

use std::fs::File;
use std::io::{Cursor, Read, Write};

use common::{encoded, program::Folder, sensor};
use osiray::osi::Message;
use osiray_fmi::variables::{Key, Port, from_integers, to_integers};
use osiray_tools::scenario::Street;

const SETTING: &str = "scan.azimuth.count=100";

/// A copy of the FMU without the annotations of its variables, which the crate cannot parse. In FMI 3 the same
/// goes for their units.
fn stripped(fmi: u8) -> Cursor<Vec<u8>> {
    let folder = Folder::new();
    folder.run(&format!("pack --fmi {fmi} --set {SETTING} -o a.fmu")).ends(0, "");
    let mut packed = zip::ZipArchive::new(File::open(folder.path("a.fmu")).unwrap()).unwrap();
    let mut copy = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut description = String::new();
    packed.by_name("modelDescription.xml").unwrap().read_to_string(&mut description).unwrap();
    let (head, variables) = description.split_once("<ModelVariables>").unwrap();
    let variables: String = variables.split("Annotations>").step_by(2).map(|kept| kept.trim_end_matches('<')).collect();
    let units = ["m", "deg", "mm/h", "s"].map(|unit| format!(" unit=\"{unit}\""));
    let variables = units.iter().filter(|_| fmi == 3).fold(variables, |text, unit| text.replace(unit, ""));
    copy.start_file("modelDescription.xml", zip::write::SimpleFileOptions::default()).unwrap();
    write!(copy, "{head}<ModelVariables>{variables}").unwrap();
    (1..packed.len()).for_each(|index| copy.raw_copy_file(packed.by_index(index).unwrap()).unwrap());
    copy.finish().unwrap()
}

/// `step` takes a GroundTruth and its time, and gives the output.
fn assert_gives_the_bytes_of_the_rust_api(mut step: impl FnMut(&[u8], f64) -> Vec<u8>) {
    let mut direct = sensor("generic-64", SETTING);
    for scan in 0..5 {
        let truth = Street::DEMO.ground_truth(scan * 100_000_000);
        assert!(step(&truth.encode_to_vec(), scan as f64 / 10.0) == encoded(&mut direct, &truth));
    }
}

#[test]
fn it_imports_and_steps_fmi_2() {
    use fmi::fmi2::{import::Fmi2Import, instance::CoSimulation, instance::Common};

    let import: Fmi2Import = fmi::import::new(stripped(2)).unwrap();
    let mut instance = import.instantiate_cs("lidar", false, false).unwrap();
    instance.setup_experiment(None, 0.0, None).unwrap();
    instance.enter_initialization_mode().unwrap();
    instance.exit_initialization_mode().unwrap();
    let references = |port| [0, 1, 2].map(|role| Key::Part(port, role).of(0).reference());
    assert_gives_the_bytes_of_the_rust_api(|truth, time_s| {
        let mut output = [0; 3];
        instance.set_integer(&references(Port::GroundTruthIn), &to_integers(truth)).unwrap();
        instance.do_step(time_s, 0.1, true).unwrap();
        instance.get_integer(&references(Port::SensorDataOut), &mut output).unwrap();
        // SAFETY: the output lasts beyond the next step.
        unsafe { from_integers(output) }.unwrap().into()
    });
    instance.terminate().unwrap();
}

#[test]
fn it_imports_and_steps_fmi_3() {
    use fmi::fmi3::{CoSimulation, Common, Fmi3Model, GetSet, import::Fmi3Import};

    let import: Fmi3Import = fmi::import::new(stripped(3)).unwrap();
    let mut instance = import.instantiate_cs("lidar", false, false, false, false, &[]).unwrap();
    instance.enter_initialization_mode(None, 0.0, None).unwrap();
    instance.exit_initialization_mode().unwrap();
    let reference = |port| [Key::Binary(port).of(0).reference()];
    assert_gives_the_bytes_of_the_rust_api(|truth, time_s| {
        let (mut output, mut reached_s) = (vec![0; 1 << 22], 0.0);
        instance.set_binary(&reference(Port::GroundTruthIn), &[truth]).unwrap();
        instance.do_step(time_s, 0.1, true, &mut false, &mut false, &mut false, &mut reached_s).unwrap();
        let sizes = instance.get_binary(&reference(Port::SensorDataOut), &mut [&mut output]).unwrap();
        assert_eq!(reached_s, time_s + 0.1);
        output[..sizes[0]].into()
    });
    instance.terminate().unwrap();
}
