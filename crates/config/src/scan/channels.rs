//! A table of channels, as it is written in a sensor file.

use std::fmt;

use serde::de::{self, MapAccess, Visitor, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::check::{Checked, require, within};

/// The most channels of one table.
pub const MAX_CHANNELS: usize = 1 << 16;
pub use osiray_base::MAX_ORIGIN_M;

/// One value for each channel of a group.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = r#"expected a number, a list of numbers, or {"from": A, "to": B}"#)]
pub enum Series {
    /// For every channel.
    Same(f64),
    /// Starts again when it runs out.
    Cycle(Vec<f64>),
    /// Even steps.
    Steps {
        /// The first channel's value.
        from: f64,
        /// The last channel's value.
        to: f64,
    },
}

impl Default for Series {
    fn default() -> Self {
        Self::Same(0.0)
    }
}

impl Series {
    /// The value of one of `count` channels.
    pub fn value(&self, index: usize, count: usize) -> f64 {
        match self {
            Self::Same(value) => *value,
            Self::Cycle(values) => values[index % values.len()],
            Self::Steps { from, to } => from + (to - from) * index as f64 / (count - 1) as f64,
        }
    }

    fn check(&self, key: &str, count: usize, limit: f64) -> Checked {
        let values = match self {
            Self::Same(value) => &[*value][..],
            Self::Cycle(values) => values,
            Self::Steps { from, to } => {
                require(count > 1, key, "\"from\" and \"to\" need a \"count\" of 2 or more beside this key")?;
                &[*from, *to]
            }
        };
        let reason = format_args!("has {} values for {count} channels", values.len());
        require((1..=count).contains(&values.len()), key, reason)?;
        values.iter().try_for_each(|&value| within(key, value, -limit..=limit))
    }
}

/// One or more channels. A bare number is one channel's elevation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ChannelGroup"))]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct ChannelGroup {
    /// Positive up.
    pub elevation_deg: Series,
    /// Without it, as many channels as elevations are listed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub count: Option<u32>,
    /// Positive to the left.
    #[serde(default, skip_serializing_if = "is_default")]
    pub azimuth_offset_deg: Series,
    /// When the channel fires within its column.
    #[serde(default, skip_serializing_if = "is_default")]
    pub delay_us: Series,
    /// Where the beam starts, in the frame that turns with the head: ahead, to the left and up.
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin_m: [Series; 3],
    /// The factors of a, a² and a³ that a tilted mirror adds to the elevation at azimuth a, all in degrees.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bend: [f64; 3],
    /// The sides of a mirror take turns, one scan each.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mirror_side: u8,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl ChannelGroup {
    /// How many channels it has.
    pub fn channel_count(&self) -> usize {
        match (self.count, &self.elevation_deg) {
            (Some(count), _) => count as usize,
            (None, Series::Cycle(values)) => values.len(),
            (None, _) => 1,
        }
    }

    fn check(&self, key: &str) -> Checked {
        let count = self.channel_count();
        within(&format!("{key}.count"), count as f64, 1.0..=MAX_CHANNELS as f64)?;
        self.elevation_deg.check(&format!("{key}.elevation_deg"), count, 90.0)?;
        self.azimuth_offset_deg.check(&format!("{key}.azimuth_offset_deg"), count, 360.0)?;
        self.delay_us.check(&format!("{key}.delay_us"), count, 1e6)?;
        self.bend.iter().try_for_each(|&factor| within(&format!("{key}.bend"), factor, -1.0..=1.0))?;
        let key = format!("{key}.origin_m");
        self.origin_m.iter().try_for_each(|series| series.check(&key, count, MAX_ORIGIN_M))?;
        (0..count).try_for_each(|index| {
            let [x, y, z] = self.origin_m.each_ref().map(|series| series.value(index, count));
            let reason = format_args!("must be within {MAX_ORIGIN_M} m of the sensor's origin");
            require((x * x + y * y + z * z).sqrt() <= MAX_ORIGIN_M, &key, reason)
        })
    }
}

pub(super) fn check(groups: &[ChannelGroup]) -> Checked {
    let count = groups.iter().map(ChannelGroup::channel_count).fold(0, usize::saturating_add);
    let reason = format_args!("must hold from 1 to {MAX_CHANNELS} channels, not {count}");
    require((1..=MAX_CHANNELS).contains(&count), "scan.channels", reason)?;
    groups.iter().enumerate().try_for_each(|(index, group)| group.check(&format!("scan.channels[{index}]")))
}

impl Serialize for ChannelGroup {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

// Written out, since an untagged enum would hide which key of a group is wrong.
impl<'de> Deserialize<'de> for ChannelGroup {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberOrGroup)
    }
}

struct NumberOrGroup;

impl<'de> Visitor<'de> for NumberOrGroup {
    type Value = ChannelGroup;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an elevation in degrees, or an object with \"elevation_deg\"")
    }

    fn visit_f64<E: de::Error>(self, elevation_deg: f64) -> Result<ChannelGroup, E> {
        Ok(ChannelGroup { elevation_deg: Series::Same(elevation_deg), ..ChannelGroup::default() })
    }

    fn visit_i64<E: de::Error>(self, elevation_deg: i64) -> Result<ChannelGroup, E> {
        self.visit_f64(elevation_deg as f64)
    }

    fn visit_u64<E: de::Error>(self, elevation_deg: u64) -> Result<ChannelGroup, E> {
        self.visit_f64(elevation_deg as f64)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<ChannelGroup, A::Error> {
        ChannelGroup::deserialize(MapAccessDeserializer::new(map))
    }
}
