//! Turns one message from text into bytes.
//!
//! `prost-reflect` reads each value. It refuses a whole message for one field that the schema lacks, and ours has only
//! a part of OSI, so the fields are picked out here.

use std::sync::LazyLock;

use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, FieldDescriptor, Kind, MessageDescriptor};

use super::tokens::{Tokens, nesting};
use crate::TraceKind;
use osiray_proto::{DESCRIPTORS, TEXT_DESCRIPTORS};

static SCHEMA: LazyLock<DescriptorPool> = LazyLock::new(|| {
    DescriptorPool::decode([DESCRIPTORS, TEXT_DESCRIPTORS].concat().as_slice()).expect("a valid schema")
});

pub fn message_of(kind: TraceKind) -> MessageDescriptor {
    SCHEMA.get_message_by_name(kind.schema_name()).expect("a message of the schema")
}

/// The field of this name, and then what the supplement has for it.
fn fields_named(message: &MessageDescriptor, name: &str) -> impl Iterator<Item = FieldDescriptor> {
    let supplement =
        std::iter::once_with(|| SCHEMA.get_message_by_name(&format!("supplement.{}", message.full_name())));
    [message.clone()].into_iter().chain(supplement.flatten()).filter_map(move |message| message.get_field_by_name(name))
}

fn unexpected(token: Option<&[u8]>, expected: &str) -> String {
    let found = token.map_or("the end".into(), |token| format!("\"{:.40}\"", String::from_utf8_lossy(token)));
    format!("expected {expected}, not {found}")
}

/// Appends the fields up to a closing bracket or the end. After an error, `tokens` stands at its cause.
pub fn encode_fields(tokens: &mut Tokens, message: &MessageDescriptor, out: &mut Vec<u8>) -> Result<(), String> {
    while tokens.peek().is_some_and(|token| nesting(token) >= 0) {
        // An extension's name stands in brackets.
        let name = if tokens.peek() == Some(b"[") { skip_brackets(tokens).map(|()| "")? } else { field_name(tokens)? };
        let has_colon = tokens.take_any(b":").is_some();
        if !has_colon && tokens.peek().is_none_or(|token| nesting(token) <= 0) {
            return Err(unexpected(tokens.next(), &format!("a colon or a bracket after \"{name:.40}\"")));
        }
        let is_list = tokens.take_any(b"[").is_some();
        while !is_list || tokens.take_any(b"]").is_none() {
            encode_value(tokens, message, name, out)?;
            tokens.take_any(b",");
            if !is_list {
                break;
            }
        }
        tokens.take_any(b",;");
    }
    Ok(())
}

fn field_name<'a>(tokens: &mut Tokens<'a>) -> Result<&'a str, String> {
    let token = tokens.next();
    let name = token.filter(|name| name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_'));
    name.and_then(|name| str::from_utf8(name).ok()).ok_or_else(|| unexpected(token, "the name of a field"))
}

fn skip_brackets(tokens: &mut Tokens) -> Result<(), String> {
    let mut depth = 0;
    let is_closed = tokens.any(|token| {
        depth += nesting(token);
        depth == 0
    });
    if is_closed { Ok(()) } else { Err(unexpected(None, "a closing bracket")) }
}

fn encode_value(tokens: &mut Tokens, message: &MessageDescriptor, name: &str, out: &mut Vec<u8>) -> Result<(), String> {
    if !matches!(tokens.peek(), Some(b"{" | b"<")) {
        return encode_scalar(&scalar(tokens)?, message, name, out);
    }
    let Some(field) = fields_named(message, name).next() else { return skip_brackets(tokens) };
    let Kind::Message(inner) = field.kind() else {
        return Err(unexpected(tokens.next(), &format!("a value of {name}")));
    };
    let (closing, mut content) = (if tokens.next() == Some(b"{") { b"}" } else { b">" }, Vec::new());
    encode_fields(tokens, &inner, &mut content)?;
    tokens.take_any(closing).ok_or_else(|| unexpected(tokens.next(), &format!("the end of {name}")))?;
    prost::encoding::bytes::encode(field.number(), &content, out);
    Ok(())
}

/// A word, or strings that follow each other.
fn scalar(tokens: &mut Tokens) -> Result<String, String> {
    let first = tokens.next();
    let mut text = first.filter(|token| nesting(token) == 0).ok_or_else(|| unexpected(first, "a value"))?.to_vec();
    while let Some(more) = tokens.take_any(b"\"'") {
        text.extend_from_slice(more);
    }
    Ok(String::from_utf8_lossy(&text).into())
}

fn encode_scalar(value: &str, message: &MessageDescriptor, name: &str, out: &mut Vec<u8>) -> Result<(), String> {
    // A name that an enumeration lacks counts as no value, as its number does in a binary trace.
    let is_word = value.starts_with(|letter: char| letter.is_ascii_alphabetic());
    let can_hold = |field: &FieldDescriptor| match field.kind() {
        Kind::Enum(names) if is_word => names.get_value_by_name(value).is_some(),
        _ => true,
    };
    let Some(field) = fields_named(message, name).find(can_hold) else { return Ok(()) };
    let parsed = DynamicMessage::parse_text_format(field.parent_message().clone(), &format!("{name}: {value}"));
    parsed
        .map_err(|error| format!("{name}: {:.100}", error.to_string()))?
        .encode(out)
        .map_err(|error| error.to_string())
}
