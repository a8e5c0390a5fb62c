//! OSI's small messages to and from plain numbers. A field that is absent counts as zero.

use crate::{VERSION, osi3};

macro_rules! triple {
    ($message:ident: $a:ident, $b:ident, $c:ident) => {
        impl From<[f64; 3]> for osi3::$message {
            fn from([$a, $b, $c]: [f64; 3]) -> Self {
                Self { $a: Some($a), $b: Some($b), $c: Some($c) }
            }
        }

        impl From<osi3::$message> for [f64; 3] {
            fn from(message: osi3::$message) -> Self {
                [message.$a(), message.$b(), message.$c()]
            }
        }
    };
}

triple!(Vector3d: x, y, z);
triple!(Dimension3d: length, width, height);
triple!(Orientation3d: roll, pitch, yaw);
triple!(Spherical3d: distance, azimuth, elevation);

impl From<[f64; 2]> for osi3::Vector2d {
    fn from([x, y]: [f64; 2]) -> Self {
        Self { x: Some(x), y: Some(y) }
    }
}

impl From<u64> for osi3::Identifier {
    fn from(value: u64) -> Self {
        Self { value: Some(value) }
    }
}

impl osi3::Timestamp {
    pub fn from_ns(time_ns: i64) -> Self {
        Self { seconds: Some(time_ns.div_euclid(1_000_000_000)), nanos: Some(time_ns.rem_euclid(1_000_000_000) as u32) }
    }

    /// `None` beyond the year 2200 or so, which leaves room to add to the result.
    pub fn to_ns(&self) -> Option<i64> {
        (self.seconds().unsigned_abs() < 8_000_000_000)
            .then(|| self.seconds() * 1_000_000_000 + i64::from(self.nanos()))
    }
}

impl osi3::InterfaceVersion {
    pub fn current() -> Self {
        let [version_major, version_minor, version_patch] = VERSION.map(Some);
        Self { version_major, version_minor, version_patch }
    }
}
