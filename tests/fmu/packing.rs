//! What goes into the archive, and the files that are made from the table of variables.

use osiray_fmi::variables::{Key, Type, Use, Variable};
use osiray_fmi::{Contents, Fmi, GUID};
use osiray_tools::fmu::{Library, Package};

use super::*;

/// `rewrite` makes the current content of a committed file from its old one.
fn assert_current(name: &str, rewrite: impl Fn(&str) -> String) {
    let path = format!("{}/{name}", env!("CARGO_MANIFEST_DIR"));
    let committed = fs::read_to_string(&path).unwrap().replace('\r', "");
    match std::env::var_os("OSIRAY_UPDATE") {
        Some(_) => fs::write(&path, rewrite(&committed)).unwrap(),
        None => assert!(committed == rewrite(&committed), "{name}: run this test with OSIRAY_UPDATE=1"),
    }
}

#[test]
fn the_committed_model_description_is_current() {
    assert_current("modelDescription.xml", |_| Package::from(config("generic-64", "")).model_description());
}

#[test]
fn the_manuals_table_of_variables_is_current() {
    const HEAD: &str = "| Name | Type | Kind | In a rig | Meaning |\n|---|---|---|---|---|\n";
    let [lone, rig] = [1, 2].map(|count| Contents { sensors: vec![String::new(); count], slots: 0, sectors: 1 });
    let line = |variable: Variable| {
        let row = variable.key.row();
        let kind = match row.usage {
            Use::Fixed => "parameter",
            Use::Tunable => "tunable",
            Use::Calculated => "calculated",
            Use::Input => "input",
            Use::Output => "output",
            Use::Independent => "FMI 3 only",
        };
        let in_rig =
            if variable.key.is_per_sensor() { format!("`{}`", variable.key.of(1).name(&rig)) } else { "shared".into() };
        format!(
            "| `{}` | {} | {kind} | {in_rig} | {} |\n",
            variable.name(&lone),
            row.kind.name(Fmi::V2),
            row.description
        )
    };
    let table: String = Variable::all(&lone, Fmi::V3).map(line).collect();
    assert_current("docs/fmu.md", |page| {
        let (before, rest) = page.split_once(HEAD).unwrap();
        format!("{before}{HEAD}{table}\n{}", rest.split_once("\n\n").unwrap().1)
    });
}

#[test]
fn a_reference_leads_back_to_its_variable() {
    let contents = Contents { sensors: vec![String::new(); 3], slots: 2, sectors: 5 };
    for (fmi, count) in [(Fmi::V2, 40 + 2 * 16 + 3 * 49), (Fmi::V3, 27 + 2 * 12 + 3 * 49)] {
        let all: Vec<_> = Variable::all(&contents, fmi).collect();
        assert_eq!(all.len(), count);
        assert!(all.iter().all(|&variable| Variable::find(variable.reference(), &contents, fmi) == Some(variable)));
        assert_eq!(all.iter().any(|variable| variable.key.row().kind == Type::Binary), fmi == Fmi::V3);
        let beyond =
            [Key::Valid.of(3), Key::Seed.of(1), Key::Slot(2, 0).of(0), Key::Slot(0, 22).of(0), Key::Sector(5).of(0)];
        assert!(beyond.iter().all(|variable| Variable::find(variable.reference(), &contents, fmi).is_none()));
    }
}

#[test]
fn packing_twice_gives_the_same_bytes() {
    let folder = Folder::new();
    let [a, b] = ["a.fmu", "b.fmu"].map(|name| {
        folder.run(&format!("pack -o {name}")).ends(0, "");
        fs::read(folder.path(name)).unwrap()
    });
    assert!(a == b);
}

/// A header of zeros but for `fields`, and then `text`.
fn binary(fields: &[(usize, &[u8])], text: &str) -> Vec<u8> {
    let mut bytes = [&[0; 512], text.as_bytes()].concat();
    fields.iter().for_each(|(start, field)| bytes[*start..][..field.len()].copy_from_slice(field));
    bytes
}

fn dll(machine: u16, text: &str) -> Vec<u8> {
    binary(
        &[
            (0, b"MZ"),
            (0x3c, &[128]),
            (128, b"PE"),
            (132, &machine.to_le_bytes()),
            (148, &[112]),
            (151, &[0x20]),
            (152, &[0x0b, 2]),
        ],
        text,
    )
}

fn dylib(processor: u8) -> Vec<u8> {
    binary(&[(0, b"\xcf\xfa\xed\xfe"), (4, &[processor, 0, 0, 1]), (12, &[6])], GUID)
}

#[test]
fn each_library_goes_into_the_folder_of_its_platform() {
    let (intel, arm) = (dylib(7), dylib(12));
    let [first, second, size] = [512, 512 + intel.len(), intel.len()].map(|number| (number as u32).to_be_bytes());
    let head =
        binary(&[(0, b"\xca\xfe\xba\xbe"), (7, &[2]), (16, &first), (20, &size), (36, &second), (40, &size)], "");
    let elf = |machine| binary(&[(0, b"\x7fELF\x02\x01\x01"), (16, &[3]), (18, &[machine])], GUID);
    for (bytes, in_2, in_3) in [
        (dll(0x8664, GUID), "win64/osiray.dll", &["x86_64-windows/osiray.dll"][..]),
        (dll(0x14c, GUID), "win32/osiray.dll", &["x86-windows/osiray.dll"]),
        (elf(62), "linux64/osiray.so", &["x86_64-linux/osiray.so"]),
        (elf(183), "linux64/osiray.so", &["aarch64-linux/osiray.so"]),
        (arm.clone(), "darwin64/osiray.dylib", &["aarch64-darwin/osiray.dylib"]),
        (
            [head, intel, arm].concat(),
            "darwin64/osiray.dylib",
            &["aarch64-darwin/osiray.dylib", "x86_64-darwin/osiray.dylib"],
        ),
    ] {
        for (fmi, expected) in [(Fmi::V2, &[in_2][..]), (Fmi::V3, in_3)] {
            let package =
                Package { fmi, libraries: vec![Library::new(bytes.clone()).unwrap()], ..config("ideal", "").into() };
            assert!(
                package.binaries().unwrap().keys().map(|path| &path["binaries/".len()..]).eq(expected.iter().copied())
            );
        }
        assert!((0..bytes.len() / 2).all(|length| Library::new(bytes[..length].into()).is_err()));
    }
}

#[test]
fn pack_adds_libraries_and_refuses_the_wrong_ones() {
    let folder = Folder::new();
    let write = |name: &str, bytes: &[u8]| fs::write(folder.path(name), bytes).unwrap();
    write("32.dll", &dll(0x14c, GUID));
    let fmu = pack(&folder, "--library 32.dll");
    assert!(fs::read(fmu.folder().join("binaries/win32/osiray.dll")).unwrap() == dll(0x14c, GUID));
    let own = fs::read_dir(fmu.folder().join("binaries")).unwrap().map(|entry| entry.unwrap().path());
    let own = own.filter(|path| !path.ends_with("win32")).flat_map(|path| fs::read_dir(path).unwrap()).next();
    let mut own = fs::read(own.unwrap().unwrap().path()).unwrap();

    for (bytes, cause) in [
        (b"text".to_vec(), "is not a shared library"),
        (fs::read(env!("CARGO_BIN_EXE_osiray")).unwrap(), "is a program"),
        (dll(0x8664, "another model"), "is not osiray's library"),
        (dll(0x8664, &GUID.replace(env!("CARGO_PKG_VERSION"), "0.0.0")), "is of another release"),
        (dll(0x200, GUID), "is for a processor (Unknown)"),
        (own[..own.len() / 2].into(), "is cut off"),
        // One segment, of 4096 bytes.
        (
            binary(&[(0, &dylib(7)[..16]), (16, &[1]), (20, &[72]), (32, &[0x19]), (36, &[72]), (81, &[16])], GUID),
            "is cut off",
        ),
    ] {
        write("wrong", &bytes);
        folder.run("pack --library wrong -o b.fmu").ends(1, &format!("wrong: {cause}"));
    }
    write("intel", &dylib(7));
    write("arm", &dylib(12));
    folder.run("pack --library intel --library arm -o b.fmu").ends(2, "two libraries would be binaries/darwin64");
    folder.run("pack --fmi 4 -o b.fmu").ends(2, "must be 2 or 3");

    own.extend(b"another build");
    write("own", &own);
    folder.run("pack --library own -o b.fmu").ends(0, "");
    let mut archive = zip::ZipArchive::new(fs::File::open(folder.path("b.fmu")).unwrap()).unwrap();
    assert!((0..archive.len()).any(|index| archive.by_index(index).unwrap().size() == own.len() as u64));
}
