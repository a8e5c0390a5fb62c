//! Builds of the FMU's library, and where each belongs in an FMU.

use std::env::consts;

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
        let platforms = match bytes.first_chunk() {
            Some(b"\x7fELF") => vec![elf(&bytes)?],
            Some([b'M', b'Z', ..]) => vec![portable_executable(&bytes)?],
            Some(b"\xcf\xfa\xed\xfe") => vec![mach_o(&bytes)?],
            Some(b"\xca\xfe\xba\xbe") => universal(&bytes)?,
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

const PROGRAM: &str = "is a program or an object file, not a shared library";

fn part(file: &[u8], start: u64, length: u64) -> Result<&[u8], String> {
    let range = usize::try_from(start).ok().zip(usize::try_from(length).ok());
    range.and_then(|(start, length)| file.get(start..)?.get(..length)).ok_or_else(|| "is cut off or damaged".into())
}

fn little_endian(file: &[u8], start: u64, length: u64) -> Result<u64, String> {
    Ok(part(file, start, length)?.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
}

fn platform(system: &'static str, machine: u64, known: &[(u64, &'static str)]) -> Result<Platform, String> {
    let found = known.iter().find(|(code, _)| *code == machine).map(|&(_, processor)| Platform { system, processor });
    found.ok_or_else(|| format!("is for a processor (type {machine:#x}) other than x86, x86-64 and 64-bit Arm"))
}

fn elf(file: &[u8]) -> Result<Platform, String> {
    const SHARED_OBJECT: u64 = 3;
    const INTERPRETER: u64 = 3;
    let platform = platform("linux", little_endian(file, 18, 2)?, &[(3, "x86"), (62, "x86_64"), (183, "aarch64")])?;
    let word = if platform.processor == "x86" { 4 } else { 8 };
    let table = |index: u64| {
        let sizes = 30 + 3 * word + 4 * index;
        let (size, count) = (little_endian(file, sizes, 2)?, little_endian(file, sizes + 2, 2)?);
        let entries = part(file, little_endian(file, 24 + (1 + index) * word, word)?, size * count)?;
        Ok::<_, String>(entries.chunks(size.max(1) as usize))
    };
    // The table of sections comes last, so a file that has it is whole.
    let (mut segments, _) = (table(0)?, table(1)?);
    // A position-independent program is a shared object too, but names its loader.
    let is_program = segments.any(|segment| little_endian(segment, 0, 4) == Ok(INTERPRETER));
    if is_program || little_endian(file, 16, 2)? != SHARED_OBJECT { Err(PROGRAM.into()) } else { Ok(platform) }
}

fn portable_executable(file: &[u8]) -> Result<Platform, String> {
    const IS_DLL: u64 = 0x2000;
    const SECTION_SIZE: u64 = 40;
    let header = little_endian(file, 0x3c, 4)?;
    let field = |offset, length| little_endian(file, header + offset, length);
    if part(file, header, 4)? != b"PE\0\0" || field(22, 2)? & IS_DLL == 0 {
        return Err(PROGRAM.into());
    }
    for index in 0..field(6, 2)? {
        let section = 24 + field(20, 2)? + index * SECTION_SIZE;
        part(file, field(section + 20, 4)?, field(section + 16, 4)?)?;
    }
    platform("windows", field(4, 2)?, &[(0x14c, "x86"), (0x8664, "x86_64"), (0xaa64, "aarch64")])
}

fn mach_o(file: &[u8]) -> Result<Platform, String> {
    const DYLIB: u64 = 6;
    const SEGMENT: u64 = 0x19;
    if little_endian(file, 12, 4)? != DYLIB {
        return Err(PROGRAM.into());
    }
    let mut command = 32;
    for _ in 0..little_endian(file, 16, 4)? {
        if little_endian(file, command, 4)? == SEGMENT {
            part(file, little_endian(file, command + 40, 8)?, little_endian(file, command + 48, 8)?)?;
        }
        command += little_endian(file, command + 4, 4)?.max(8);
    }
    platform("darwin", little_endian(file, 4, 4)?, &[(0x0100_0007, "x86_64"), (0x0100_000c, "aarch64")])
}

fn universal(file: &[u8]) -> Result<Vec<Platform>, String> {
    let field = |start| little_endian(file, start, 4).map(|number| u64::from((number as u32).swap_bytes()));
    (0..field(4)?.max(1)).map(|index| mach_o(part(file, field(16 + 20 * index)?, field(20 + 20 * index)?)?)).collect()
}
