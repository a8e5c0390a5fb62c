//! The manifest, as it stands in its file.

use std::{collections::BTreeMap, fmt, path::Path};

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use osiray_config::{ConfigError, explain, json};
use osiray_io::Compression;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// Free text.
    #[serde(default)]
    pub description: String,
    pub(super) traces: Texts,
    pub(super) input_type: Option<InputType>,
    pub(super) channel: Option<String>,
    #[serde(default)]
    pub(super) sensors: Members<Value>,
    #[serde(default)]
    pub(super) rigs: Members<Value>,
    #[serde(default)]
    pub(super) set: Members<Value>,
    #[serde(default)]
    pub(super) sweep: Members<Members<Value>>,
    #[serde(default)]
    pub(super) output: Texts,
    pub(super) bag: Option<String>,
    #[serde(default)]
    pub(super) merge: bool,
    pub(super) compression: Option<String>,
    #[serde(default)]
    pub(super) assignment: Vec<Row>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum InputType {
    SensorView,
    GroundTruth,
}

/// One row of the assignment table.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Row {
    pub worker: String,
    pub sensors: Texts,
}

impl Manifest {
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        let origin = path.display().to_string();
        let unreadable = |error| ConfigError::Source(format!("cannot read the manifest {origin}: {error}"));
        let tree = Value::Object(json::parse(&json::read(path).map_err(unreadable)?, &origin)?);
        serde_path_to_error::deserialize(&tree).map_err(|error| match error.path().iter().count() {
            0 => ConfigError::Source(format!("{origin}: {}", error.inner())),
            _ => explain(&error, &Value::Null),
        })
    }

    /// The options of `osiray run` that all jobs share.
    pub(super) fn options(&self) -> Result<Vec<String>, ConfigError> {
        let input_type = self.input_type.map(|kind| match kind {
            InputType::SensorView => "--input-type=sensor-view".into(),
            InputType::GroundTruth => "--input-type=ground-truth".into(),
        });
        if let Some(name) = self.compression.as_ref().filter(|name| Compression::named(name).is_none()) {
            let valid = Compression::NAMES.map(|(name, _)| name).join(", ");
            return Err(ConfigError::setting("compression", format_args!("must be one of {valid}, not \"{name}\"")));
        }
        let channel = self.channel.iter().map(|channel| format!("--channel={channel}"));
        let compression = self.compression.iter().map(|name| format!("--compression={name}"));
        Ok(input_type.into_iter().chain(channel).chain(compression).collect())
    }
}

/// A list, or one text that stands for a list of one.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a text or a list of texts")]
pub(super) enum Texts {
    One(String),
    Many(Vec<String>),
}

impl Default for Texts {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl Texts {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Many(texts) => texts,
        }
    }
}

/// The members of an object with their names, or those of a list without.
#[derive(Debug)]
pub(super) struct Members<T>(pub Vec<(Option<String>, T)>);

impl<T> Default for Members<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Members<T> {
    /// For a `key` that takes only an object. Sorted, so that the order in the file changes no output or its name.
    pub fn by_setting(&self, key: &str) -> Result<BTreeMap<&str, &T>, ConfigError> {
        let members: Option<_> = self.0.iter().map(|(name, member)| Some((name.as_deref()?, member))).collect();
        members.ok_or_else(|| ConfigError::setting(key, "expected an object with settings as keys"))
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Members<T> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list or an object")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(member) = list.next_element()? {
            self.0.push((None, member));
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, member)) = map.next_entry()? {
            self.0.push((Some(name), member));
        }
        Ok(self)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Members<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}
