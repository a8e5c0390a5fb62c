//! Protobuf fields stored straight into memory, for messages that are written by the hundred thousand.

pub const LENGTH_DELIMITED: u8 = 2;
pub const DOUBLE: u8 = 1;
pub const VARINT: u8 = 0;

pub const fn key(tag: u8, wire_type: u8) -> u8 {
    tag << 3 | wire_type
}

/// Room for the longest detection and for stores that run past its end. It also keeps the length to one byte.
pub const WINDOW: usize = 128;

/// Appends to a detection in its window.
pub struct Cursor<'a> {
    pub window: &'a mut [u8; WINDOW],
    pub length: usize,
}

impl Cursor<'_> {
    /// Stores all of `bytes`, which is fastest, and keeps the first `length`.
    #[inline(always)]
    pub fn put_part<const N: usize>(&mut self, bytes: [u8; N], length: usize) {
        self.window[self.length..][..N].copy_from_slice(&bytes);
        self.length += length;
    }

    #[inline(always)]
    pub fn put<const N: usize>(&mut self, bytes: [u8; N]) {
        self.put_part(bytes, N);
    }

    #[inline(always)]
    pub fn double(&mut self, tag: u8, value: impl Into<f64>) {
        self.put([key(tag, DOUBLE)]);
        self.put(value.into().to_le_bytes());
    }

    /// An OSI `Identifier`.
    #[inline(always)]
    pub fn identifier(&mut self, tag: u8, mut value: u64) {
        self.put([key(tag, LENGTH_DELIMITED), 1 + prost::encoding::encoded_len_varint(value) as u8, key(1, VARINT)]);
        while value >= 0x80 {
            self.put([value as u8 | 0x80]);
            value >>= 7;
        }
        self.put([value as u8]);
    }
}
