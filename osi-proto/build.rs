//! Compiles the schemas.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=.");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);

    let osi = protox::compile(["input.proto", "output.proto", "tis.proto"], ["."])?;
    fs::write(out_dir.join("osi3.descriptors"), osi.encode_to_vec())?;
    prost_build::Config::new().compile_fds(osi)?;

    let supplement = protox::compile(["supplement.proto"], ["text"])?;
    fs::write(out_dir.join("supplement.descriptors"), supplement.encode_to_vec())?;

    // Without comments, since rustdoc would take those of Google's timestamp for examples.
    let mut compiler = protox::Compiler::new(["foxglove"])?;
    let foxglove = compiler.include_imports(true).open_file("foxglove.proto")?.file_descriptor_set();
    fs::write(out_dir.join("foxglove.descriptors"), foxglove.encode_to_vec())?;
    Ok(prost_build::Config::new().compile_well_known_types().compile_fds(foxglove)?)
}
