//! The binary container of glTF 2.0: a header, a chunk of JSON, and perhaps a chunk of data.

use std::borrow::Cow;

use super::Fault;

const MAGIC: &[u8; 4] = b"glTF";
const JSON: &[u8; 4] = b"JSON";
const BIN: &[u8; 4] = b"BIN\0";
const HEADER_BYTES: usize = 12;

pub struct Glb<'a> {
    pub json: Cow<'a, [u8]>,
    pub bin: Option<Cow<'a, [u8]>>,
}

fn word(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

/// The content of the chunk of this type that `bytes` start with, and what follows it.
fn chunk<'a>(bytes: &'a [u8], kind: &[u8; 4]) -> Option<(&'a [u8], &'a [u8])> {
    bytes.get(4..)?.strip_prefix(kind)?.split_at_checked(word(bytes, 0)?)
}

/// The chunks of a GLB, or `None` for a file of another kind.
pub fn container(bytes: &[u8]) -> Result<Option<Glb<'_>>, Fault> {
    if !bytes.starts_with(MAGIC) {
        return Ok(None);
    }
    if let Some(version) = word(bytes, 4).filter(|&version| version != 2) {
        return Err(format!("it is a GLB of version {version}, not 2"));
    }
    let chunks = word(bytes, 8).and_then(|length| bytes.get(HEADER_BYTES..length));
    let (json, rest) =
        chunks.and_then(|chunks| chunk(chunks, JSON)).ok_or("it is cut off, or its header is damaged")?;
    let has_bin = rest.get(4..8) == Some(BIN);
    let bin = has_bin.then(|| chunk(rest, BIN).ok_or("its binary chunk is cut off")).transpose()?;
    Ok(Some(Glb { json: json.into(), bin: bin.map(|(bin, _)| bin.into()) }))
}

impl Glb<'_> {
    /// `None` if it is over 4 GiB.
    pub fn encoded(&self) -> Option<Vec<u8>> {
        let mut bytes = [&MAGIC[..], &2_u32.to_le_bytes(), &[0; 4]].concat();
        let chunks = [(JSON, Some(&self.json), b' '), (BIN, self.bin.as_ref(), 0)];
        for (kind, content, padding) in chunks {
            let Some(content) = content else { continue };
            let length = content.len().next_multiple_of(4);
            bytes.extend(u32::try_from(length).ok()?.to_le_bytes().iter().chain(kind).chain(&**content));
            bytes.resize(bytes.len().next_multiple_of(4), padding);
        }
        let length = u32::try_from(bytes.len()).ok()?;
        bytes[8..HEADER_BYTES].copy_from_slice(&length.to_le_bytes());
        Some(bytes)
    }
}
