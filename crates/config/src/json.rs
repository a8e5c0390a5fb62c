//! The text of a settings file as a tree.

use std::{collections::BTreeSet, fmt, fs::File, io, io::Read, path::Path};

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{ConfigError, MAX_SETTINGS_BYTES};

pub fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_SETTINGS_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_SETTINGS_BYTES {
        return Err(io::Error::other(format!("it is over the limit of {} MiB", MAX_SETTINGS_BYTES >> 20)));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8 text; save it as UTF-8"))
}

pub fn is_inline(source: &str) -> bool {
    source.trim_start().starts_with('{')
}

/// `$schema` is for editors, and is dropped.
pub fn parse(text: &str, origin: &str) -> Result<Map<String, Value>, ConfigError> {
    let text = text.trim_start_matches('\u{feff}');
    let mut members: Map<String, Value> = serde_json::from_str(text)
        .map_err(|error| ConfigError::Source(format!("{origin} is not a JSON object: {error}")))?;
    serde_json::from_str::<UniqueKeys>(text).map_err(|error| ConfigError::Source(format!("{origin}: {error}")))?;
    members.shift_remove("$schema");
    Ok(members)
}

/// Any JSON in which no object has a key twice. A `Value` would keep the last and lose the first in silence.
struct UniqueKeys;

impl<'de> Deserialize<'de> for UniqueKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident($($value:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $value)?) -> Result<Self, E> {
            Ok(self)
        })*
    };
}

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    accept!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_seq<A: SeqAccess<'de>>(self, mut members: A) -> Result<Self, A::Error> {
        while members.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self, A::Error> {
        let mut keys = BTreeSet::new();
        while let Some(key) = members.next_key::<String>()? {
            if let Some(key) = keys.replace(key) {
                return Err(de::Error::custom(format_args!("the key \"{key}\" comes a second time")));
            }
            members.next_value::<Self>()?;
        }
        Ok(self)
    }
}
