//! The triangles of a glTF's primitives.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Fault;
use super::accessor::{Data, Elements};
use crate::Vec3;

const LIST: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;

#[derive(Deserialize)]
pub struct Primitive {
    attributes: BTreeMap<String, usize>,
    indices: Option<usize>,
    material: Option<usize>,
    mode: Option<u32>,
}

pub struct PrimitiveTriangles<'a> {
    pub count: usize,
    pub material: Option<usize>,
    mode: u32,
    positions: Elements<'a, 3>,
    texture: Option<Elements<'a, 2>>,
    indices: Option<Elements<'a, 1>>,
}

impl Primitive {
    /// `None` if it has no triangles, as with points and lines.
    pub fn open<'a>(&self, data: &Data<'a>) -> Result<Option<PrimitiveTriangles<'a>>, Fault> {
        let (Some(&positions), mode @ LIST..=FAN) = (self.attributes.get("POSITION"), self.mode.unwrap_or(LIST)) else {
            return Ok(None);
        };
        let positions = data.elements(positions)?;
        let texture = self.attributes.get("TEXCOORD_0").map(|&accessor| data.elements(accessor)).transpose()?;
        let indices = self.indices.map(|accessor| data.elements(accessor)).transpose()?;
        let corners = indices.as_ref().map_or(positions.count, |indices| indices.count);
        let count = if mode == LIST { corners / 3 } else { corners.saturating_sub(2) };
        Ok((count > 0).then_some(PrimitiveTriangles {
            count,
            material: self.material,
            mode,
            positions,
            texture,
            indices,
        }))
    }
}

impl PrimitiveTriangles<'_> {
    /// Calls `visit` with the corners and texture coordinates of each.
    pub fn visit(&self, mut visit: impl FnMut([Vec3; 3], [[f32; 2]; 3]) -> Result<(), Fault>) -> Result<(), Fault> {
        let vertex =
            |place| self.indices.as_ref().and_then(|all| all.get(place)).map_or(place, |[index]| index as usize);
        let position = |vertex| {
            let fault =
                || format!("a triangle has the index {vertex}, but there are {} vertices", self.positions.count);
            self.positions.get(vertex).map(Vec3::from).ok_or_else(fault)
        };
        let texture_at = |vertex| self.texture.as_ref().and_then(|all| all.get(vertex)).unwrap_or_default();
        for at in 0..self.count {
            let places = match self.mode {
                FAN => [0, at + 1, at + 2],
                STRIP if at % 2 == 1 => [at + 1, at, at + 2],
                STRIP => [at, at + 1, at + 2],
                _ => [3 * at, 3 * at + 1, 3 * at + 2],
            };
            let vertices @ [a, b, c] = places.map(vertex);
            let texture = vertices.map(|vertex| texture_at(vertex).map(|value| value as f32));
            visit([position(a)?, position(b)?, position(c)?], texture)?;
        }
        Ok(())
    }
}
