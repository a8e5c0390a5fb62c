//! Lets a cross build name the FMU library that the program embeds.

use std::{env, io, path};

/// Without it, the program embeds the library of its own build.
const PREBUILT_LIBRARY: &str = "OSIRAY_FMU_LIBRARY";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={PREBUILT_LIBRARY}");
    println!("cargo::rustc-check-cfg=cfg(prebuilt_library)");
    if let Some(library) = env::var_os(PREBUILT_LIBRARY) {
        println!("cargo::rustc-cfg=prebuilt_library");
        println!("cargo::rustc-env=OSIRAY_PREBUILT_LIBRARY={}", path::absolute(library)?.display());
    }
    Ok(())
}
