//! A rig's state as bytes: a magic, the format's number, a CRC-32 of the rest, and a protobuf message.

mod load;
mod messages;
mod save;
mod settings;

use prost::Message;

use super::{Rig, RigState};
use crate::osi::FrameError;

const MAGIC: &[u8; 12] = b"osiray state";
const FORMAT: u32 = 1;

/// Why a serialised state cannot be loaded.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum StateError {
    #[error("these bytes are not a state of osiray")]
    NotAState,
    #[error("the state has format {0}, and this release reads format {FORMAT}")]
    Format(u32),
    #[error("the state is damaged: {0}")]
    Damaged(String),
    #[error("the state was made with other settings: {0}")]
    OtherSettings(String),
}

impl From<FrameError> for StateError {
    fn from(error: FrameError) -> Self {
        Self::Damaged(error.0)
    }
}

fn damaged(cause: impl ToString) -> StateError {
    StateError::Damaged(cause.to_string())
}

impl Rig {
    /// A state as bytes, which are the same on every platform and which later releases load.
    pub fn save(state: &RigState) -> Vec<u8> {
        let message = save::rig(state).encode_to_vec();
        [&MAGIC[..], &FORMAT.to_le_bytes(), &crc32fast::hash(&message).to_le_bytes(), &message].concat()
    }

    /// Reads what [`Self::save`] gave for a rig with the same settings. Pass the result to [`Self::restore`].
    pub fn load(&mut self, bytes: &[u8]) -> Result<RigState, StateError> {
        let mut rest = bytes.strip_prefix(MAGIC).ok_or(StateError::NotAState)?;
        let mut word = || {
            let (word, after) = rest.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
            rest = after;
            Ok::<_, StateError>(u32::from_le_bytes(*word))
        };
        let (format, checksum) = (word()?, word()?);
        if format != FORMAT {
            return Err(StateError::Format(format));
        }
        if checksum != crc32fast::hash(rest) {
            return Err(damaged("its checksum does not match"));
        }
        let saved = messages::SavedRig::decode(rest).map_err(damaged)?;
        settings::compare(&saved.sensors, &self.settings, &self.names)?;
        // Warnings about what a state holds are passed on only if it loads.
        let mut notes = crate::notes::Notes::default();
        let sensors = load::rig(saved, &self.settings, &mut notes)?;
        self.notes.absorb(&mut notes, None);
        Ok(RigState { sensors, settings: self.settings.clone() })
    }
}
