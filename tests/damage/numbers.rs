//! Every number in an encoded message, found by the schema's descriptors.

use std::collections::BTreeMap;

use osiray::osi::{DESCRIPTORS, Message};
use prost::encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint};

#[derive(prost::Message)]
struct Files {
    #[prost(message, repeated, tag = "1")]
    files: Vec<File>,
}

#[derive(prost::Message)]
struct File {
    #[prost(string, tag = "2")]
    package: String,
    #[prost(message, repeated, tag = "4")]
    types: Vec<Type>,
}

#[derive(prost::Message)]
struct Type {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, repeated, tag = "2")]
    fields: Vec<Field>,
    #[prost(message, repeated, tag = "3")]
    nested: Vec<Type>,
}

#[derive(prost::Message)]
struct Field {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(uint32, tag = "3")]
    tag: u32,
    #[prost(string, tag = "6")]
    type_name: String,
}

#[derive(Debug, Clone, Copy)]
pub enum Number {
    Real(f64),
    /// Also an id or an enumeration.
    Whole(u64),
}

/// The fields of each message, by its full name.
pub struct Schema(BTreeMap<String, Vec<Field>>);

impl Schema {
    pub fn new() -> Self {
        let files = Files::decode(DESCRIPTORS).unwrap().files.into_iter();
        let mut pending = Vec::from_iter(files.map(|file| (format!(".{}", file.package), file.types)));
        let mut types = BTreeMap::new();
        while let Some((scope, members)) = pending.pop() {
            for Type { name, fields, nested } in members {
                types.insert(format!("{scope}.{name}"), fields);
                pending.push((format!("{scope}.{name}"), nested));
            }
        }
        Self(types)
    }

    /// A message of the package `osi3` after `edit` has seen each number, with a path such as `.lane[2].id[0].value[0]`.
    pub fn edited(&self, name: &str, message: &[u8], edit: &mut dyn FnMut(&str, &mut Number)) -> Vec<u8> {
        self.edited_at("", &self.0[&format!(".osi3.{name}")], message, edit)
    }

    fn edited_at(
        &self,
        path: &str,
        fields: &[Field],
        mut rest: &[u8],
        edit: &mut dyn FnMut(&str, &mut Number),
    ) -> Vec<u8> {
        let (mut out, mut counts) = (Vec::new(), BTreeMap::new());
        while !rest.is_empty() {
            let (tag, wire_type) = decode_key(&mut rest).unwrap();
            let field = fields.iter().find(|field| field.tag == tag).expect("the schema has every field");
            let place = counts.entry(tag).and_modify(|count| *count += 1).or_insert(0);
            let path = format!("{path}.{}[{place}]", field.name);
            encode_key(tag, wire_type, &mut out);
            let mut number = match wire_type {
                WireType::Varint => Number::Whole(decode_varint(&mut rest).unwrap()),
                WireType::SixtyFourBit => {
                    Number::Real(f64::from_le_bytes(rest.split_off(..8).unwrap().try_into().unwrap()))
                }
                _ => {
                    let length = decode_varint(&mut rest).unwrap() as usize;
                    let (payload, inner) = (rest.split_off(..length).unwrap(), self.0.get(&field.type_name));
                    let payload =
                        inner.map_or_else(|| payload.to_vec(), |inner| self.edited_at(&path, inner, payload, edit));
                    encode_varint(payload.len() as u64, &mut out);
                    out.extend(payload);
                    continue;
                }
            };
            edit(&path, &mut number);
            match number {
                Number::Whole(value) => encode_varint(value, &mut out),
                Number::Real(value) => out.extend(value.to_le_bytes()),
            }
        }
        out
    }
}
