//! What surrounds a stored message: a magic, then the format's version and a CRC-32 of the rest as little-endian u32.

use prost::Message;

use super::{StateError, damaged};

#[doc(hidden)]
pub struct Envelope {
    pub magic: &'static [u8],
    pub version: u32,
}

impl Envelope {
    pub fn seal(&self, message: &impl Message) -> Vec<u8> {
        let mut bytes = [self.magic, &self.version.to_le_bytes(), &[0; 4]].concat();
        let start = bytes.len();
        bytes.reserve_exact(message.encoded_len());
        message.encode(&mut bytes).expect("a Vec grows");
        let checksum = crc32fast::hash(&bytes[start..]);
        bytes[start - 4..start].copy_from_slice(&checksum.to_le_bytes());
        bytes
    }

    /// Gives the message and its version, which may be an earlier one.
    pub fn open<M: Message + Default>(&self, bytes: &[u8]) -> Result<(M, u32), StateError> {
        let mut rest = bytes.strip_prefix(self.magic).ok_or(StateError::NotAState)?;
        let mut word = || {
            let (word, after) = rest.split_first_chunk().ok_or_else(|| damaged("it is cut off"))?;
            rest = after;
            Ok::<_, StateError>(u32::from_le_bytes(*word))
        };
        let (found, checksum) = (word()?, word()?);
        if !(1..=self.version).contains(&found) {
            return Err(StateError::Format { found, known: self.version });
        }
        if checksum != crc32fast::hash(rest) {
            return Err(damaged("its checksum is wrong, so it is cut off or changed"));
        }
        Ok((M::decode(rest).map_err(damaged)?, found))
    }
}
