//! Reads Wavefront OBJ. Only the names of materials matter, so no .mtl file is needed.

use std::{collections::BTreeSet, path::Path};

use super::Fault;
use super::files::{self, in_file, without_bom};
use super::model::{Face, Model, Surface, check_vertex};
use super::role::Role;
use crate::Vec3;
use crate::outline::Outline;

/// A face with more corners is taken to be convex, which bounds the work.
const MAX_CONCAVE_CORNERS: usize = 10_000;

/// The text with its `mtllib` lines left out, and with each `usemtl` line as `tobj` expects it.
pub fn without_libraries(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for line in String::from_utf8_lossy(without_bom(bytes)).split(['\r', '\n']).map(str::trim) {
        match line.strip_prefix("usemtl").map(str::trim) {
            Some(name) => text.extend(["usemtl ", if name.is_empty() { "none" } else { name }, "\n"]),
            None if line.starts_with("mtllib") => {}
            None => text.extend([line, "\n"]),
        }
    }
    text
}

pub fn read(path: &Path) -> Result<Model, Fault> {
    let text = format!("mtllib names\n{}", without_libraries(&files::read(path)?));
    let (mut model, lines) = (Model::default(), text.lines().map(str::split_whitespace));
    let faces = lines.filter_map(|mut words| (words.next() == Some("f")).then(|| words.count().saturating_sub(2)));
    model.reserve(faces.sum())?;
    let names: BTreeSet<&str> = text.lines().filter_map(|line| line.strip_prefix("usemtl ")).collect();
    let library = |_: &Path| {
        let materials = names.iter().map(|&name| tobj::Material { name: name.into(), ..Default::default() });
        Ok((materials.collect(), names.iter().map(|&name| name.to_owned()).zip(0..).collect()))
    };
    let options = tobj::LoadOptions { ignore_points: true, ignore_lines: true, ..Default::default() };
    let (groups, _) =
        tobj::load_obj_buf(&mut text.as_bytes(), &options, library).map_err(|error| in_file(path, error))?;

    let names = Vec::from_iter(&names);
    for (surface, tobj::Model { mesh, name }) in groups.into_iter().enumerate() {
        let role = Role::of(&name);
        let name = mesh.material_id.and_then(|id| names.get(id)).map_or(name, |name| name.to_string());
        model.surfaces.push(Surface { name, ..Surface::default() });
        let position = |&index: &u32| mesh.positions.chunks_exact(3).nth(index as usize).map(Vec3::from_column_slice);
        let corners: Vec<Vec3> =
            mesh.indices.iter().map(position).collect::<Option<_>>().ok_or("a face has a bad index")?;
        corners.iter().try_for_each(check_vertex)?;
        // `tobj` lists no counts of corners if all faces are triangles.
        let mut counts = mesh.face_arities.iter().map(|&count| count as usize);
        let mut rest = &corners[..];
        while let Some((polygon, later)) = rest.split_at_checked(counts.next().unwrap_or(3)) {
            for corners in triangles(polygon) {
                model.push(Face::plain(corners, surface, role))?;
            }
            rest = later;
        }
    }
    Ok(model)
}

/// A fan where that covers the polygon, as it does any convex one.
fn triangles(polygon: &[Vec3]) -> Vec<[Vec3; 3]> {
    let fan: Vec<_> = (2..polygon.len()).map(|last| [polygon[0], polygon[last - 1], polygon[last]]).collect();
    let area = |[a, b, c]: &[Vec3; 3]| (b - a).cross(&(c - a));
    let normal: Vec3 = fan.iter().map(area).sum();
    if polygon.len() > MAX_CONCAVE_CORNERS || fan.iter().all(|triangle| area(triangle).dot(&normal) >= 0.0) {
        return fan;
    }
    concave_triangles(polygon, normal).unwrap_or(fan)
}

/// `None` if the polygon crosses itself.
fn concave_triangles(polygon: &[Vec3], normal: Vec3) -> Option<Vec<[Vec3; 3]>> {
    let axis = normal.iamax();
    let flat = |corner: &Vec3| Vec3::new(corner[(axis + 1) % 3], corner[(axis + 2) % 3] * normal[axis].signum(), 0.0);
    let corners: Vec<Vec3> = polygon.iter().map(flat).collect();
    let (triangles, is_whole) = Outline::new(&corners).triangles();
    is_whole.then(|| triangles.into_iter().map(|triangle| triangle.map(|at| polygon[at])).collect())
}
