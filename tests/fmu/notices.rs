//! The notices of the crates in the FMU's library. `OSIRAY_UPDATE=1` gathers them anew.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use super::*;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/licenses/crates.txt");
const OPENING: &str = "The crates that osiray's library is linked with, and their licences. Where a crate has the Apache License, \
                       Version 2.0,\nits text is that of LICENSE-APACHE. Their other texts follow the list.\n\n";

fn cargo(arguments: &str) -> String {
    let mut command = Command::new(env!("CARGO"));
    command.args(arguments.split(' ')).args(["--locked", "--no-default-features"]);
    let output = command.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Each as "NAME vVERSION: LICENCE".
fn linked_crates(options: &str) -> BTreeSet<String> {
    let tree =
        cargo(&format!("tree -p osiray --edges normal,no-proc-macro --prefix none --format {{p}}:{{l}} {options}"));
    tree.lines()
        .filter(|line| !line.starts_with("osiray"))
        .map(|line| line.trim_end_matches(" (*)").replacen(':', ": ", 1))
        .collect()
}

/// The licences and notices among a crate's files, but for the bare Apache License.
fn texts_in(folder: &Path) -> Vec<String> {
    let is_notice =
        |name: &str| ["LICEN", "COPYING", "COPYRIGHT", "NOTICE"].iter().any(|start| name.starts_with(start));
    let paths = BTreeSet::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    let paths = paths.iter().filter(|path| is_notice(&path.file_name().unwrap().to_string_lossy().to_uppercase()));
    let texts =
        paths.flat_map(|path| if path.is_dir() { texts_in(path) } else { vec![fs::read_to_string(path).unwrap()] });
    texts.filter(|text| !text.trim_start().starts_with("Apache License")).map(|text| text.replace('\r', "")).collect()
}

fn gathered() -> String {
    let metadata: serde_json::Value = serde_json::from_str(&cargo("metadata --format-version 1")).unwrap();
    let (crates, mut owners) = (linked_crates("--target all"), BTreeMap::<String, (String, Vec<&str>)>::new());
    for name in crates.iter().map(|line| line.split_once(':').unwrap().0) {
        let is_named =
            |each: &&serde_json::Value| format!("{} v{}", each["name"], each["version"]).replace('"', "") == name;
        let package = metadata["packages"].as_array().unwrap().iter().find(is_named).unwrap();
        let mut texts = texts_in(Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap());
        let authors =
            Vec::from_iter(package["authors"].as_array().unwrap().iter().filter_map(|author| author.as_str()));
        texts.extend((texts.is_empty() && !authors.is_empty()).then(|| format!("By {}.", authors.join(", "))));
        for text in texts {
            owners.entry(text.split_whitespace().collect()).or_insert((text, Vec::new())).1.push(name);
        }
    }
    let mut sections = Vec::from_iter(owners.values());
    sections.sort_by_key(|(_, names)| names);
    let section =
        |(text, names): &(String, Vec<&str>)| format!("\n{:=<120}\n{}\n\n{}\n", "", names.join("\n"), text.trim());
    let list = crates.iter().map(|line| format!("- {line}\n"));
    [OPENING.into()].into_iter().chain(list).chain(sections.into_iter().map(section)).collect()
}

#[test]
fn the_notices_are_those_of_the_crates_that_are_linked() {
    if std::env::var_os("OSIRAY_UPDATE").is_some() {
        fs::write(FILE, gathered()).unwrap();
    }
    let notices = fs::read_to_string(FILE).unwrap();
    let listed =
        Vec::from_iter(notices.lines().skip(OPENING.lines().count()).map_while(|line| line.strip_prefix("- ")));
    // The list also has the crates of other platforms, which this machine may never have downloaded.
    let (linked, lock) = (linked_crates("--offline"), include_str!("../../Cargo.lock"));
    let is_locked = |line: &&str| {
        let (name, version) = line.split_once(':').and_then(|(package, _)| package.split_once(" v")).unwrap();
        lock.contains(&format!("name = \"{name}\"\nversion = \"{version}\""))
    };
    assert!(linked.iter().any(|line| line.starts_with("nalgebra v")));
    let missing = linked.iter().map(String::as_str).filter(|line| !listed.contains(line));
    let stale = Vec::from_iter(missing.chain(listed.iter().copied().filter(|line| !is_locked(line))));
    assert!(stale.is_empty(), "{stale:?}: run this test with OSIRAY_UPDATE=1");
}

#[test]
fn the_folder_of_licences_has_its_entry_point_and_all_that_it_names() {
    for fmu in both() {
        let folder = fmu.folder().join("documentation/licenses");
        let entry = fs::read_to_string(folder.join("license.txt")).unwrap();
        for name in ["LICENSE-MIT", "LICENSE-APACHE", "crates.txt"] {
            assert!(entry.contains(name) && folder.join(name).is_file(), "{name}");
        }
    }
}
