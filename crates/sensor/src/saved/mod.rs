//! A rig's state as bytes.

mod envelope;
mod load;
mod messages;
mod save;
mod settings;

pub use envelope::Envelope;

use super::{Rig, RigState};
use crate::osi::FrameError;

const ENVELOPE: Envelope = Envelope { magic: b"osiray state", version: 2 };

/// Why a serialised state cannot be loaded.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum StateError {
    /// They do not start as a state does.
    #[error("these bytes are not a serialised state of osiray")]
    NotAState,
    /// A later release has written it.
    #[error("the state has format version {found}, and this release reads versions up to {known}")]
    Format {
        /// Its version.
        found: u32,
        /// The latest that can be read.
        known: u32,
    },
    /// It is cut off or altered.
    #[error("the state is damaged: {0}")]
    Damaged(String),
    /// It does not fit these sensors.
    #[error("the state was made with other settings: {0}")]
    OtherSettings(String),
}

impl From<FrameError> for StateError {
    fn from(error: FrameError) -> Self {
        Self::Damaged(error.to_string())
    }
}

fn damaged(cause: impl ToString) -> StateError {
    StateError::Damaged(cause.to_string())
}

impl Rig {
    /// A state as bytes, which are the same on every platform and which later releases load.
    pub fn save(state: &RigState) -> Vec<u8> {
        ENVELOPE.seal(&save::rig(state))
    }

    /// Reads what [`Self::save`] gave for a rig with the same settings. Pass the result to [`Self::restore`].
    pub fn load(&mut self, bytes: &[u8]) -> Result<RigState, StateError> {
        let (saved, format): (messages::SavedRig, _) = ENVELOPE.open(bytes)?;
        let made_with = settings::compare(&saved.sensors, format, &self.settings, &self.names)?;
        // Warnings about what a state holds are passed on only if it loads.
        let mut warnings = osiray_base::warnings::Warnings::default();
        let sensors = load::rig(saved, &self.settings, &made_with, &mut warnings)?;
        self.warnings.absorb(&mut warnings, None);
        Ok(RigState { sensors, settings: self.settings.clone() })
    }
}
