//! Reads STL, binary or text.

use std::{io::Cursor, path::Path};

use super::Fault;
use super::files::{self, in_file, without_bom};
use super::model::{Face, Model, Surface};
use super::role::Role;
use crate::Vec3;

const TITLE_BYTES: usize = 80;
const TRIANGLE_BYTES: usize = 50;

pub fn read(path: &Path) -> Result<Model, Fault> {
    let (mut model, mut bytes) = (Model::default(), files::read(path)?);
    // Many binary files start with "solid" too, and `stl_io` would take them for text. Only they have zero bytes.
    let read = if bytes.contains(&0) {
        model.reserve(bytes.len().saturating_sub(TITLE_BYTES + 4) / TRIANGLE_BYTES)?;
        bytes.iter_mut().take(TITLE_BYTES).for_each(|byte| *byte = 0);
        add_solid(&mut model, "", &bytes)
    } else {
        add_text(&mut model, &String::from_utf8_lossy(without_bom(&bytes)))
    };
    read.map(|()| model).map_err(|fault| in_file(path, fault))
}

/// `stl_io` reads one solid, in lower case and with finite normals, so it is given each in that form.
fn add_text(model: &mut Model, text: &str) -> Result<(), Fault> {
    let mut open: Option<(&str, String)> = None;
    for line in text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()) {
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match (&word.to_ascii_lowercase()[..], &mut open) {
            ("solid", None) => open = Some((rest, "solid part\n".into())),
            (_, None) => return Err(format!("expected \"solid\", not \"{line:.40}\"")),
            ("endsolid", Some((name, solid))) => {
                solid.push_str("endsolid\n");
                add_solid(model, name, solid.as_bytes())?;
                open = None;
            }
            ("facet", Some((_, solid))) => solid.push_str("facet normal 0 0 0\n"),
            (_, Some((_, solid))) => solid.extend([&line.to_ascii_lowercase(), "\n"]),
        }
    }
    open.map_or(Ok(()), |_| Err("it ends before \"endsolid\"".into()))
}

fn add_solid(model: &mut Model, name: &str, bytes: &[u8]) -> Result<(), Fault> {
    let (surface, role, mut source) = (model.surfaces.len(), Role::of(name), Cursor::new(bytes));
    model.check_room(0, 1)?;
    model.surfaces.push(Surface { name: name.into(), ..Surface::default() });
    let unreadable = |error: std::io::Error| match error.kind() {
        std::io::ErrorKind::UnexpectedEof => "it ends before its triangles do".into(),
        _ => format!("{:.200}", error.to_string()),
    };
    for triangle in stl_io::create_stl_reader(&mut source).map_err(unreadable)? {
        let corners = triangle.map_err(unreadable)?.vertices.map(|vertex| Vec3::from(vertex.0.map(f64::from)));
        model.push(Face::plain(corners, surface, role))?;
    }
    Ok(())
}
