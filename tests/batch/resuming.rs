//! What is done again, and what a batch survives.

use std::process::{Child, Command, Stdio};
use std::{thread, time::Duration};

use super::*;

#[test]
fn only_work_whose_inputs_or_outputs_have_changed_is_repeated() {
    let folder = campaign();
    let write = |name: &str, text: &str| fs::write(folder.path(name), text).unwrap();
    fs::create_dir(folder.path("assets")).unwrap();
    write("assets/car.gltf", r#"{"asset": {"version": "2.0"}, "buffers": [{"uri": "../car.bin", "byteLength": 1}]}"#);
    write("car.bin", "1");
    write("base.json", r#"{"seed": 1}"#);
    write("own.json", r#"{"extends": "base.json", "world": {"assets": {"folders": ["assets"]}}}"#);
    let again = || folder.run("batch m.json");
    gives(batch(&folder, json!({"sensors": ["ideal", "own.json"], "output": "out/{trace}-{sensor}.osi"})), "4 ran");
    let written = || folder.path("out/b-ideal.osi").metadata().unwrap().modified().unwrap();
    let first_written = written();
    gives(again(), "4 up to date");

    write("base.json", r#"{ "seed": 1, "threads": 2 }"#);
    gives(again(), "4 up to date");
    write("base.json", r#"{"seed": 2}"#);
    gives(again(), "2 up to date, 2 ran");
    write("car.bin", "2");
    gives(again(), "2 up to date, 2 ran");
    write_trace(&folder, "in/a.osi", 4);
    gives(again(), "2 up to date, 2 ran");
    write_trace(&folder, "in/c.osi", 1);
    gives(again(), "4 up to date, 2 ran");
    fs::remove_file(folder.path("out/a-own.osi")).unwrap();
    write("out/b-own.osi", "damaged");
    gives(again(), "4 up to date, 2 ran");
    assert_eq!(written(), first_written);
}

/// Other systems sign their programs.
#[cfg(target_os = "linux")]
#[test]
fn another_build_of_the_program_repeats_the_work() {
    let folder = campaign();
    gives(batch(&folder, json!({})), "2 ran");
    // A shell makes the copy, since a file that this process has open for writing could not be started.
    let script = r#"cp "$0" copy && ./copy batch m.json && echo >> copy && ./copy batch m.json"#;
    let mut shell = Command::new("sh");
    let told = shell.args(["-c", script, env!("CARGO_BIN_EXE_osiray")]).current_dir(folder.path("")).output().unwrap();
    let stdout = String::from_utf8(told.stdout).unwrap();
    let totals: Vec<_> = stdout.lines().filter(|line| line.starts_with("2 jobs")).collect();
    assert_eq!(totals, ["2 jobs: 2 up to date", "2 jobs: 2 ran"]);
}

#[test]
fn a_folder_of_frames_is_replaced_whole_or_not_at_all() {
    let folder = campaign();
    gives(batch(&folder, json!({"output": "out/{trace}/{frame}.pcd"})), "2 ran");
    let (before, whole) = (tree(&folder.path("out/a")), read(&folder, "in/b.osi"));
    fs::write(folder.path("in/a.osi"), &whole[..whole.len() - 1]).unwrap();
    folder.run("batch m.json").ends(1, "cut off");
    assert!(before.len() == 3 && tree(&folder.path("out/a")) == before);
    fs::write(folder.path("in/a.osi"), &whole).unwrap();
    gives(folder.run("batch m.json"), "1 up to date, 1 ran");
    assert!(tree(&folder.path("out/a")) == tree(&folder.path("out/b")));
}

fn start(folder: &Folder) -> Child {
    let mut program = Command::new(env!("CARGO_BIN_EXE_osiray"));
    program.args(["batch", "m.json"]).current_dir(folder.path("")).stdout(Stdio::piped()).stderr(Stdio::null());
    program.spawn().unwrap()
}

/// Twelve jobs of many files each. Their outputs in `out/` must come to equal those in `hand/`.
fn long_campaign() -> Folder {
    let folder = Folder::new();
    write_trace(&folder, "in/a.osi", 20);
    write_manifest(&folder, json!({"sweep": {"seed": Vec::from_iter(0..12)}, "output": "out/{seed}/{frame}.pcd"}));
    folder.run(&format!("run in/a.osi --sensor ideal {SMALL} -o hand/{{frame}}.pcd")).ends(0, "20 scans");
    folder
}

/// How many jobs have an output. Each must be whole.
fn whole_outputs(folder: &Folder) -> usize {
    let outputs = (0..12).map(|seed| folder.path(&format!("out/{seed}"))).filter(|output| output.exists());
    outputs.inspect(|output| assert!(tree(output) == tree(&folder.path("hand")), "{}", output.display())).count()
}

#[test]
fn a_batch_that_is_killed_at_any_moment_leaves_whole_outputs_and_carries_on() {
    let folder = long_campaign();
    for kill in 0..8 {
        let (mut program, work) = (start(&folder), folder.path("out/.osiray-batch/work"));
        // Most of a run's time is planning, so the wait starts when it has published one more output.
        let next = folder.path(&format!("out/{}", whole_outputs(&folder)));
        while !(next.exists() && work.exists()) && program.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(1));
        }
        thread::sleep(Duration::from_millis(3 * kill));
        program.kill().unwrap();
        program.wait().unwrap();
        assert!(whole_outputs(&folder) > 0);
    }
    folder.run("batch m.json").ends(0, "");
    assert_eq!(whole_outputs(&folder), 12);
    assert_eq!(fs::read_dir(folder.path("out/.osiray-batch/work")).unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn a_job_that_cannot_write_all_its_output_fails_alone() {
    let folder = campaign();
    write_manifest(&folder, json!({"sweep": {"scan.azimuth.count": [8, 4000]}, "output": "out/{trace}{sweep}.osi"}));
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -f 100; exec "$0" batch m.json"#, env!("CARGO_BIN_EXE_osiray")]);
    let stdout = String::from_utf8(shell.current_dir(folder.path("")).output().unwrap().stdout).unwrap();
    assert!(
        stdout.contains("2 ran, 2 failed") && !folder.path("out/ascan.azimuth.count=4000.osi").exists(),
        "{stdout}"
    );
    gives(folder.run("batch m.json"), "2 up to date, 2 ran");
}

#[test]
fn two_batches_at_once_do_each_job_once() {
    let folder = long_campaign();
    let ran = [start(&folder), start(&folder)].map(|program| {
        let told = program.wait_with_output().unwrap();
        assert!(told.status.success());
        String::from_utf8(told.stdout).unwrap().lines().filter(|row| row.starts_with("ran ")).count()
    });
    assert_eq!((ran[0] + ran[1], whole_outputs(&folder)), (12, 12));
}

#[test]
fn a_job_whose_sensor_file_has_changed_since_planning_fails() {
    let folder = campaign();
    fs::write(folder.path("own.json"), r#"{"extends": "ideal"}"#).unwrap();
    write_manifest(&folder, json!({"traces": "in/a.osi", "sensors": ["own.json"]}));
    folder.run("batch m.json").ends(0, "");
    fs::remove_file(folder.path("out/a.osi")).unwrap();
    // The job's lock holds the next batch between its planning, after which it tidies up, and its run.
    let record = fs::read_dir(folder.path("out/.osiray-batch/records")).unwrap().next().unwrap().unwrap().path();
    let (lock, abandoned) = (fs::File::open(&record).unwrap(), folder.path("out/.osiray-batch/work/0"));
    lock.lock().unwrap();
    fs::write(record.with_file_name("0"), "").unwrap();
    fs::create_dir_all(&abandoned).unwrap();
    thread::scope(|scope| {
        let running = scope.spawn(|| folder.run("batch m.json"));
        while abandoned.exists() && !running.is_finished() {
            thread::sleep(Duration::from_millis(5));
        }
        fs::write(folder.path("own.json"), r#"{"extends": "ideal", "seed": 2}"#).unwrap();
        lock.unlock().unwrap();
        assert!(running.join().unwrap().ends(1, "").stdout.contains("own.json has changed since the batch began"));
    });
    assert!(!folder.path("out/a.osi").exists());
}
