//! Splits protobuf's text form into words, strings and signs. None of them spans two lines.

const SIGNS: &[u8] = b"{}<>[]:,;";

#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a [u8],
    /// Where the last token ends.
    pub position: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a [u8], position: usize) -> Self {
        Self { text, position }
    }

    pub fn peek(&self) -> Option<&'a [u8]> {
        self.clone().next()
    }

    /// Takes the next token if it starts with one of these bytes.
    pub fn take_any(&mut self, starts: &[u8]) -> Option<&'a [u8]> {
        let mut ahead = self.clone();
        ahead.next().filter(|token| starts.contains(&token[0])).inspect(|_| *self = ahead)
    }
}

/// How a token changes the depth of brackets.
pub fn nesting(token: &[u8]) -> isize {
    match token {
        b"{" | b"<" | b"[" => 1,
        b"}" | b">" | b"]" => -1,
        _ => 0,
    }
}

/// Up to its closing quote, or else to the end of its line.
fn string_length(text: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = text.get(length).filter(|&&byte| byte != b'\n') {
        length += if byte == b'\\' && text.get(length + 1).is_some_and(|&next| next != b'\n') { 2 } else { 1 };
        if byte == text[0] {
            break;
        }
    }
    length
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let mut rest = self.text[self.position..].trim_ascii_start();
        while rest.starts_with(b"#") {
            rest = rest[rest.iter().position(|&byte| byte == b'\n')?..].trim_ascii_start();
        }
        let ends_word = |byte: &u8| byte.is_ascii_whitespace() || SIGNS.contains(byte) || b"#\"'".contains(byte);
        let length = match rest.first()? {
            b'"' | b'\'' => string_length(rest),
            _ => rest.iter().position(ends_word).unwrap_or(rest.len()).max(1),
        };
        self.position = self.text.len() - rest.len() + length;
        Some(&rest[..length])
    }
}
