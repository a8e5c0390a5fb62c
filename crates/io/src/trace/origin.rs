//! Where a trace comes from.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

const ESMINI_PORT: u16 = 48198;
/// Nothing marks the end of a stream of datagrams.
const UDP_IDLE: Duration = Duration::from_secs(10);

/// A live origin ends when it has begun and is then silent for `idle`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    /// A file in any of the forms that traces have.
    File(PathBuf),
    /// `.osi` frames on standard input.
    StandardInput {
        /// `None` waits for ever.
        idle: Option<Duration>,
    },
    /// The UDP stream of esmini.
    Udp {
        /// Where to listen.
        address: SocketAddr,
        /// `None` waits for ever.
        idle: Option<Duration>,
    },
}

impl Origin {
    /// `-`, `udp:`, `udp:PORT`, `udp:ADDRESS:PORT`, or a path. An `idle` of zero means no limit.
    pub fn parse(text: &Path, idle: Option<Duration>) -> Result<Self, String> {
        let limit = |idle: Option<Duration>| idle.filter(|idle| !idle.is_zero());
        if text == Path::new("-") {
            return Ok(Self::StandardInput { idle: limit(idle) });
        }
        let Some(place) = text.to_str().and_then(|text| text.strip_prefix("udp:")) else {
            return Ok(Self::File(text.into()));
        };
        let place = place.trim_start_matches("//");
        let port = place.strip_prefix("localhost").unwrap_or(place).trim_start_matches(':');
        let on_loopback = if port.is_empty() { Some(ESMINI_PORT) } else { port.parse().ok() };
        let address = on_loopback.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|| place.parse().ok());
        let expected = || format!("{}: expected udp:, udp:PORT or udp:IP:PORT", text.display());
        Ok(Self::Udp { address: address.ok_or_else(expected)?, idle: limit(idle.or(Some(UDP_IDLE))) })
    }

    /// Its path, if it is a file.
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            _ => None,
        }
    }

    /// What errors call it.
    pub(super) fn name(&self) -> PathBuf {
        match self {
            Self::File(path) => path.clone(),
            Self::StandardInput { .. } => "standard input".into(),
            Self::Udp { address, .. } => format!("udp:{address}").into(),
        }
    }
}
