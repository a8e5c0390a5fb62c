//! The vertices of a PLY file, in text or in either byte order.

use std::{fs::File, io::BufReader, path::Path};

use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{ElementDef, Encoding, Property, PropertyAccess, PropertyAccessResult, PropertyType};

use super::fields::{Parsed, Rows, Wanted, at_point, numbers_of_line};

struct Values(Vec<f64>);

impl PropertyAccess for Values {
    fn new() -> Self {
        Self(Vec::with_capacity(16))
    }

    fn set_property(&mut self, _: &str, property: Property) -> PropertyAccessResult {
        self.0.push(match property {
            Property::Double(value) => value,
            Property::Int(value) => value.into(),
            Property::UInt(value) => value.into(),
            narrow => narrow.to_f32_lossy().map_or(f64::NAN, f64::from),
        });
        PropertyAccessResult::Set
    }
}

fn has_lists(element: &ElementDef) -> bool {
    element.properties.values().any(|property| matches!(property.data_type, PropertyType::List(..)))
}

fn read_element(source: &mut BufReader<File>, element: &ElementDef, encoding: Encoding) -> Parsed<Vec<f64>> {
    Ok(match encoding {
        // The crate's own reader of text takes no NaN, which is how missing returns are stored.
        Encoding::Ascii => numbers_of_line(source, element.properties.len())?,
        Encoding::BinaryBigEndian => Parser::<Values>::new().read_big_endian_element(source, element)?.0,
        Encoding::BinaryLittleEndian => Parser::<Values>::new().read_little_endian_element(source, element)?.0,
    })
}

pub fn open<const N: usize>(path: &Path, wanted: Wanted<N>) -> Parsed<Rows<N>> {
    let mut reader = Reader::new(BufReader::with_capacity(1 << 16, File::open(path)?));
    let header = Parser::<Values>::new().read_header(&mut reader);
    let header = header.map_err(|cause| format!("has no usable PLY header: {:.200}", cause.to_string()))?;
    let (mut source, encoding) = (reader.into_inner(), header.encoding);
    for element in header.elements.into_values().filter(|element| !element.properties.is_empty()) {
        if has_lists(&element) {
            return Err(format!("its element \"{}\" has a list among or before the vertices", element.name).into());
        }
        if !element.name.eq_ignore_ascii_case("vertex") {
            (0..element.count).try_for_each(|_| read_element(&mut source, &element, encoding).map(drop))?;
            continue;
        }
        let (places, count) = (wanted.places(&element.properties.keys().collect::<Vec<_>>())?, element.count as u64);
        return Ok(Box::new((1..=count).map(move |number| {
            let values = read_element(&mut source, &element, encoding);
            values.map(|values| places.pick(&values)).map_err(|cause| at_point(number, count, cause))
        })));
    }
    Err("has no element \"vertex\"".into())
}
