//! Embeds the shared library of a package in that package's own program.
//!
//! Cargo does not tell a program where its package's `cdylib` is, and building that a second time doubles a build.
//! But one run of `rustc` writes the `cdylib` and the `rlib` side by side, and Cargo names the `rlib` on the command
//! line of the `rustc` that compiles the program. A macro runs inside that `rustc`, so it can read the path there.

#![forbid(unsafe_code)]

use std::path::{Path, PathBuf};
use std::{env, fs};

use proc_macro::{Literal, TokenStream};

/// The bytes of the `cdylib` of the named crate, as a `&'static [u8]`.
///
/// They are empty if there is none: in `cargo check`, or on a target without shared libraries.
#[proc_macro]
pub fn shared_library_of(crate_name: TokenStream) -> TokenStream {
    let library = rlib(&crate_name.to_string()).and_then(|rlib| shared_library_beside(&rlib));
    let code = match library.as_deref().and_then(Path::to_str) {
        Some(path) => format!("include_bytes!({})", Literal::string(path)),
        None => "&[]".into(),
    };
    code.parse().expect("an expression")
}

fn rlib(crate_name: &str) -> Option<PathBuf> {
    let prefix = format!("{crate_name}=");
    let arguments = env::args_os().filter_map(|argument| argument.into_string().ok()).flat_map(expanded);
    let mut paths = arguments.filter_map(|argument| argument.strip_prefix(&prefix).map(PathBuf::from));
    std::path::absolute(paths.find(|path| path.extension().is_some_and(|ending| ending == "rlib"))?).ok()
}

/// A command line that is too long for the system stands in a file, which `@` names.
fn expanded(argument: String) -> Vec<String> {
    match argument.strip_prefix('@').and_then(|path| fs::read_to_string(path).ok()) {
        Some(lines) => lines.lines().map(String::from).collect(),
        None => vec![argument],
    }
}

fn shared_library_beside(rlib: &Path) -> Option<PathBuf> {
    let name = rlib.file_stem()?.to_str()?.strip_prefix("lib")?;
    let candidates = [format!("lib{name}.so"), format!("lib{name}.dylib"), format!("{name}.dll")];
    candidates.into_iter().map(|file_name| rlib.with_file_name(file_name)).find(|path| path.is_file())
}
