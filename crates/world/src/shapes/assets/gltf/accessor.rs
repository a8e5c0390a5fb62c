//! The numbers in a glTF's buffers.

use std::borrow::Cow;

use serde::Deserialize;

use super::{Fault, item};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    buffer_view: Option<usize>,
    #[serde(default)]
    byte_offset: usize,
    component_type: u32,
    #[serde(default)]
    normalized: bool,
    count: usize,
    #[serde(rename = "type")]
    shape: String,
    sparse: Option<Sparse>,
}

#[derive(Deserialize)]
struct Sparse {
    count: usize,
    indices: Run,
    values: Run,
}

/// Where elements start.
#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "camelCase")]
struct Run {
    buffer_view: usize,
    #[serde(default)]
    byte_offset: usize,
    #[serde(default)]
    component_type: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BufferView {
    buffer: usize,
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
    byte_stride: Option<usize>,
}

pub struct Data<'a> {
    pub accessors: &'a [Accessor],
    pub views: &'a [BufferView],
    pub buffers: &'a [Cow<'a, [u8]>],
}

/// A type of number: its size in bytes, the value that stands for 1 where it is normalised, and its reader.
type Component = (usize, f64, fn(&[u8]) -> f64);

fn component(code: u32) -> Result<Component, Fault> {
    Ok(match code {
        5120 => (1, 127.0, |bytes| (bytes[0] as i8).into()),
        5121 => (1, 255.0, |bytes| bytes[0].into()),
        5122 => (2, 32767.0, |bytes| i16::from_le_bytes([bytes[0], bytes[1]]).into()),
        5123 => (2, 65535.0, |bytes| u16::from_le_bytes([bytes[0], bytes[1]]).into()),
        5125 => (4, 1.0, |bytes| u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into()),
        5126 => (4, 1.0, |bytes| f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into()),
        _ => return Err(format!("{code} is not a component type")),
    })
}

/// Elements at even steps in a buffer that is known to hold them all.
struct Strided<'a, const N: usize> {
    bytes: &'a [u8],
    stride: usize,
    component: Component,
    count: usize,
}

impl<const N: usize> Strided<'_, N> {
    fn get(&self, index: usize) -> [f64; N] {
        let (size, _, number) = self.component;
        std::array::from_fn(|place| number(&self.bytes[index * self.stride + place * size..]))
    }
}

/// The elements of an accessor, of `N` numbers each. They are read when asked for, so a count costs nothing.
pub struct Elements<'a, const N: usize> {
    pub count: usize,
    /// Without it, they are zeros.
    dense: Option<Strided<'a, N>>,
    /// Places in rising order, and what replaces the elements there.
    sparse: Option<(Strided<'a, 1>, Strided<'a, N>)>,
    /// The value that stands for 1, if they are normalised.
    one: Option<f64>,
}

impl<const N: usize> Elements<'_, N> {
    pub fn get(&self, index: usize) -> Option<[f64; N]> {
        if index >= self.count {
            return None;
        }
        let replaced = self.sparse.as_ref().and_then(|(places, values)| {
            let (mut low, mut high) = (0, places.count);
            while low < high {
                let middle = low.midpoint(high);
                (low, high) = if places.get(middle)[0] < index as f64 { (middle + 1, high) } else { (low, middle) };
            }
            (low < places.count && places.get(low)[0] == index as f64).then(|| values.get(low))
        });
        let element = replaced.or_else(|| self.dense.as_ref().map(|dense| dense.get(index))).unwrap_or([0.0; N]);
        Some(self.one.map_or(element, |one| element.map(|value| (value / one).max(-1.0))))
    }
}

impl<'a> Data<'a> {
    pub fn elements<const N: usize>(&self, index: usize) -> Result<Elements<'a, N>, Fault> {
        let Accessor { buffer_view, byte_offset, component_type, normalized, count, ref shape, ref sparse } =
            *item(self.accessors, index, "accessor")?;
        if ![("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("MAT4", 16)].contains(&(shape, N)) {
            return Err(format!("accessor {index} has the wrong type, {shape}"));
        }
        let dense =
            buffer_view.map(|buffer_view| self.strided(Run { buffer_view, byte_offset, component_type }, count));
        let sparse = sparse.as_ref().map(|&Sparse { count, indices, values }| {
            Ok::<_, Fault>((self.strided(indices, count)?, self.strided(Run { component_type, ..values }, count)?))
        });
        let one = normalized.then_some(component(component_type)?.1);
        Ok(Elements { count, dense: dense.transpose()?, sparse: sparse.transpose()?, one })
    }

    /// Empty if its buffer is too short for it.
    pub fn view(&self, index: usize) -> Result<&'a [u8], Fault> {
        let view = item(self.views, index, "buffer view")?;
        let rest = item(self.buffers, view.buffer, "buffer")?.get(view.byte_offset..);
        Ok(rest.and_then(|rest| rest.get(..view.byte_length)).unwrap_or_default())
    }

    fn strided<const N: usize>(&self, run: Run, count: usize) -> Result<Strided<'a, N>, Fault> {
        let (view, component) = (item(self.views, run.buffer_view, "buffer view")?, component(run.component_type)?);
        let (bytes, size) = (self.view(run.buffer_view)?.get(run.byte_offset..).unwrap_or_default(), N * component.0);
        let stride = view.byte_stride.unwrap_or(0).max(size);
        if count > bytes.len().checked_sub(size).map_or(0, |spare| spare / stride + 1) {
            return Err(format!("buffer view {} is too short for its data, or its buffer is", run.buffer_view));
        }
        Ok(Strided { bytes, stride, component, count })
    }
}
