//! Messages as an `.osi` file holds them.

use std::io::{self, Write};

/// The size of the length that stands before each message.
pub const LENGTH_BYTES: usize = size_of::<u32>();

/// Writes one encoded message after its length.
pub fn write_frame(out: &mut impl Write, message: &[u8]) -> io::Result<()> {
    out.write_all(&u32::try_from(message.len()).map_err(io::Error::other)?.to_le_bytes())?;
    out.write_all(message)
}
