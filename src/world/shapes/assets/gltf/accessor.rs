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
pub struct View {
    buffer: usize,
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
    byte_stride: Option<usize>,
}

pub struct Data<'a> {
    pub accessors: &'a [Accessor],
    pub views: &'a [View],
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

impl Data<'_> {
    /// The elements of an accessor that should have `N` numbers to each.
    pub fn read<const N: usize>(&self, index: usize) -> Result<Vec<[f64; N]>, Fault> {
        /// An accessor with no buffer could ask for any amount of memory.
        const MAX_ZEROS: usize = 1 << 24;
        let Accessor { buffer_view, byte_offset, component_type, normalized, count, ref shape, ref sparse } =
            *item(self.accessors, index, "accessor")?;
        if ![("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("MAT4", 16)].contains(&(shape, N)) {
            return Err(format!("accessor {index} has the wrong type, {shape}"));
        }
        let mut elements = match buffer_view {
            Some(buffer_view) => self.elements(Run { buffer_view, byte_offset, component_type }, count)?,
            None if count <= MAX_ZEROS / N => vec![[0.0; N]; count],
            None => return Err(format!("accessor {index} has no buffer view")),
        };
        if let Some(Sparse { count, indices, values }) = *sparse {
            let values = self.elements(Run { component_type, ..values }, count)?;
            for ([place], value) in self.elements(indices, count)?.into_iter().zip(values) {
                *elements.get_mut(place as usize).ok_or("a sparse index is out of range")? = value;
            }
        }
        if normalized {
            let (_, one, _) = component(component_type)?;
            elements.iter_mut().flatten().for_each(|value| *value = (*value / one).max(-1.0));
        }
        Ok(elements)
    }

    fn elements<const N: usize>(&self, run: Run, count: usize) -> Result<Vec<[f64; N]>, Fault> {
        let (view, (size, _, number)) =
            (item(self.views, run.buffer_view, "buffer view")?, component(run.component_type)?);
        let buffer = item(self.buffers, view.buffer, "buffer")?;
        let bytes =
            buffer.get(view.byte_offset..).and_then(|rest| rest.get(..view.byte_length)?.get(run.byte_offset..));
        let starts = bytes.unwrap_or_default().chunks(view.byte_stride.unwrap_or(0).max(N * size));
        let whole = starts.take(count).filter(|bytes| bytes.len() >= N * size);
        let elements: Vec<_> = whole.map(|bytes| std::array::from_fn(|place| number(&bytes[place * size..]))).collect();
        if elements.len() < count {
            return Err(format!("buffer view {} is too short for its data, or its buffer is", run.buffer_view));
        }
        Ok(elements)
    }
}
