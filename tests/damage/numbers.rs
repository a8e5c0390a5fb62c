//! Every number in an encoded message, found by the schema's descriptors.

use std::collections::BTreeMap;

use osiray::osi::DESCRIPTORS;
use prost::encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint};
use prost_reflect::{DescriptorPool, MessageDescriptor};

#[derive(Debug, Clone, Copy)]
pub enum Number {
    Real(f64),
    /// Also an id or an enumeration.
    Whole(u64),
}

pub struct Schema(DescriptorPool);

impl Schema {
    pub fn new() -> Self {
        Self(DescriptorPool::decode(DESCRIPTORS).unwrap())
    }

    /// A message of the package `osi3` after `edit` has seen each number, with a path such as `.lane[2].id[0].value[0]`.
    pub fn edited(&self, name: &str, message: &[u8], edit: &mut dyn FnMut(&str, &mut Number)) -> Vec<u8> {
        self.edited_at("", &self.0.get_message_by_name(&format!("osi3.{name}")).unwrap(), message, edit)
    }

    fn edited_at(
        &self,
        path: &str,
        descriptor: &MessageDescriptor,
        mut rest: &[u8],
        edit: &mut dyn FnMut(&str, &mut Number),
    ) -> Vec<u8> {
        let (mut out, mut counts) = (Vec::new(), BTreeMap::new());
        while !rest.is_empty() {
            let (tag, wire_type) = decode_key(&mut rest).unwrap();
            let field = descriptor.get_field(tag).expect("the schema has every field");
            let place = counts.entry(tag).and_modify(|count| *count += 1).or_insert(0);
            let path = format!("{path}.{}[{place}]", field.name());
            encode_key(tag, wire_type, &mut out);
            let mut number = match wire_type {
                WireType::Varint => Number::Whole(decode_varint(&mut rest).unwrap()),
                WireType::SixtyFourBit => {
                    Number::Real(f64::from_le_bytes(rest.split_off(..8).unwrap().try_into().unwrap()))
                }
                _ => {
                    let length = decode_varint(&mut rest).unwrap() as usize;
                    let (payload, inner) = (rest.split_off(..length).unwrap(), field.kind());
                    let payload = inner
                        .as_message()
                        .map_or_else(|| payload.to_vec(), |inner| self.edited_at(&path, inner, payload, edit));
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
