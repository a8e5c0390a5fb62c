//! Builds of the FMU's library, and where each belongs in an FMU.

use std::env::consts;

use object::read::macho::{FatArch, MachOFatFile32};
use object::{Architecture, BinaryFormat, FileKind, Object, ObjectKind, ObjectSegment};

use super::{Fmi, GUID, MODEL_IDENTIFIER};

/// In the words of FMI 3.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Platform {
    system: &'static str,
    processor: &'static str,
}

impl Platform {
    /// The one that this code runs on.
    pub fn current() -> Self {
        Self { system: if consts::OS == "macos" { "darwin" } else { consts::OS }, processor: consts::ARCH }
    }

    /// Where its library lies in an FMU. FMI 2's folders tell only the width of the processor.
    pub fn path(self, fmi: Fmi) -> String {
        let Self { system, processor } = self;
        let (short, ending) = match system {
            "windows" => ("win", "dll"),
            "darwin" => (system, "dylib"),
            _ => (system, "so"),
        };
        let folder = match fmi {
            Fmi::V2 => format!("{short}{}", if processor == "x86" { 32 } else { 64 }),
            Fmi::V3 => format!("{processor}-{system}"),
        };
        format!("binaries/{folder}/{MODEL_IDENTIFIER}.{ending}")
    }
}

/// This crate's `cdylib`, of this release.
#[derive(Debug, Clone)]
pub struct Library {
    /// Several in a universal library for macOS.
    pub(super) platforms: Vec<Platform>,
    pub(super) bytes: Vec<u8>,
}

impl Library {
    /// Tells the platform from the file's own header. The error says what the file is instead.
    pub fn new(bytes: Vec<u8>) -> Result<Self, String> {
        let platforms = match FileKind::parse(&*bytes) {
            Ok(FileKind::MachOFat32) => universal(&bytes)?,
            Ok(FileKind::Elf32 | FileKind::Elf64 | FileKind::Pe32 | FileKind::Pe64 | FileKind::MachO64) => {
                vec![platform(&bytes)?]
            }
            _ => return Err("is not a shared library for Linux, Windows or macOS".into()),
        };
        let holds = |text: &str| bytes.windows(text.len()).any(|window| window == text.as_bytes());
        match GUID.split_once(env!("CARGO_PKG_VERSION")) {
            _ if holds(GUID) => Ok(Self { platforms, bytes }),
            Some((_, of_every_release)) if holds(of_every_release) => {
                Err(format!("is of another release of osiray than this one, {}", env!("CARGO_PKG_VERSION")))
            }
            _ => Err("is not osiray's library".into()),
        }
    }

    pub fn shares_a_platform_with(&self, other: &Self) -> bool {
        self.platforms.iter().any(|platform| other.platforms.contains(platform))
    }
}

fn damaged(error: object::Error) -> String {
    format!("is cut off or damaged: {error}")
}

fn platform(bytes: &[u8]) -> Result<Platform, String> {
    let file = object::File::parse(bytes).map_err(damaged)?;
    file.segments().try_for_each(|segment| segment.data().map(drop)).map_err(damaged)?;
    // A position-independent program is a shared object too, but names its loader.
    if file.kind() != ObjectKind::Dynamic || file.section_by_name(".interp").is_some() {
        return Err("is a program or an object file, not a shared library".into());
    }
    let system = match file.format() {
        BinaryFormat::Pe => "windows",
        BinaryFormat::MachO => "darwin",
        _ => "linux",
    };
    let processor = match file.architecture() {
        Architecture::I386 => "x86",
        Architecture::X86_64 => "x86_64",
        Architecture::Aarch64 => "aarch64",
        other => return Err(format!("is for a processor ({other:?}) other than x86, x86-64 and 64-bit Arm")),
    };
    Ok(Platform { system, processor })
}

fn universal(bytes: &[u8]) -> Result<Vec<Platform>, String> {
    match MachOFatFile32::parse(bytes).map_err(damaged)?.arches() {
        [] => Err("is a universal library with nothing in it".into()),
        parts => parts.iter().map(|part| platform(part.data(bytes).map_err(damaged)?)).collect(),
    }
}
