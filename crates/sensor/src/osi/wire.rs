//! A look at a message's fields without decoding them.

use prost::DecodeError;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

/// One field of an encoded message.
pub struct Field<'a> {
    pub tag: u32,
    /// The key and the value: an encoded message of this one field.
    pub whole: &'a [u8],
    /// The content of a nested message or a string.
    pub payload: Option<&'a [u8]>,
}

#[doc(hidden)]
pub fn for_each_field<'a>(
    mut message: &'a [u8],
    mut visit: impl FnMut(Field<'a>) -> Result<(), DecodeError>,
) -> Result<(), DecodeError> {
    while !message.is_empty() {
        let start = message;
        let (tag, wire_type) = decode_key(&mut message)?;
        let mut value = message;
        skip_field(wire_type, tag, &mut message, DecodeContext::default())?;
        let payload = match wire_type {
            WireType::LengthDelimited => Some(decode_varint(&mut value).map(|length| &value[..length as usize])?),
            _ => None,
        };
        visit(Field { tag, whole: &start[..start.len() - message.len()], payload })?;
    }
    Ok(())
}
