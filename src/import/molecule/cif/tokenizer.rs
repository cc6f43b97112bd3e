//! A tokenizer for CIF 1.1.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CifToken<'a> {
    /// Empty for `?` (unknown) and `.` (inapplicable).
    Value(&'a [u8]),
    Tag(&'a [u8]),
    Loop,
    Data,
}

/// Iteration stops at a text field that is not terminated within `text`.
#[derive(Clone, Copy)]
pub struct CifTokenizer<'a> {
    /// Starts at the beginning of a line, or at the whitespace after a token.
    text: &'a [u8],
    pub position: usize,
}

impl<'a> CifTokenizer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, position: 0 }
    }

    pub fn remaining_text(&self) -> &'a [u8] {
        &self.text[self.position..]
    }

    /// Consumes the next token only if it is a value.
    #[inline]
    pub fn next_value(&mut self) -> Option<&'a [u8]> {
        let start = self.position;
        if let Some(CifToken::Value(value)) = self.next() {
            return Some(value);
        }
        self.position = start;
        None
    }

    pub fn peek(mut self) -> Option<CifToken<'a>> {
        self.next()
    }

    /// Returns the index of the first byte from `start` that satisfies `is_delimiter`, or the length of the text.
    #[inline]
    fn find_delimiter(&self, start: usize, is_delimiter: impl Fn(u8) -> bool) -> usize {
        self.text[start..].iter().position(|&byte| is_delimiter(byte)).map_or(self.text.len(), |length| start + length)
    }

    /// A quote closes a value only if whitespace follows, so `'O5''` needs no escape. An unclosed value ends at the
    /// line end.
    fn read_quoted_value(&mut self, start: usize) -> CifToken<'a> {
        let is_closing_quote = |index: usize| {
            self.text[index] == self.text[start] && self.text.get(index + 1).is_none_or(|&next| next <= b' ')
        };
        let end = (start + 1..self.text.len())
            .find(|&index| is_closing_quote(index) || is_line_ending(self.text[index]))
            .unwrap_or(self.text.len());
        self.position = end + usize::from(self.text.get(end) == Some(&self.text[start]));
        CifToken::Value(&self.text[start + 1..end])
    }

    fn read_text_field(&mut self, start: usize) -> Option<CifToken<'a>> {
        let field = &self.text[start + 1..];
        let length = memchr::memchr_iter(b';', field).find(|&index| is_line_ending(self.text[start + index]))?;
        self.position = start + length + 2;
        Some(CifToken::Value(field[..length].trim_ascii()))
    }
}

impl<'a> Iterator for CifTokenizer<'a> {
    type Item = CifToken<'a>;

    #[inline]
    fn next(&mut self) -> Option<CifToken<'a>> {
        loop {
            let start = self.find_delimiter(self.position, |byte| byte > b' ');
            match *self.text.get(start)? {
                b'#' => self.position = self.find_delimiter(start, is_line_ending),
                b'\'' | b'"' => return Some(self.read_quoted_value(start)),
                b';' if start == 0 || is_line_ending(self.text[start - 1]) => return self.read_text_field(start),
                _ => {
                    self.position = self.find_delimiter(start + 1, |byte| byte <= b' ');
                    return Some(classify_unquoted_token(&self.text[start..self.position]));
                }
            }
        }
    }
}

#[inline]
fn classify_unquoted_token(token: &[u8]) -> CifToken<'_> {
    match token {
        [b'.' | b'?'] => CifToken::Value(&[]),
        [b'_', ..] => CifToken::Tag(token),
        [_, _, _, _, b'_'] if token.eq_ignore_ascii_case(b"loop_") => CifToken::Loop,
        [_, _, _, _, b'_', ..] if token[..4].eq_ignore_ascii_case(b"data") => CifToken::Data,
        _ => CifToken::Value(token),
    }
}

fn is_line_ending(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

#[cfg(test)]
mod tests {
    use super::{CifToken::*, *};

    #[test]
    fn ignores_keywords_in_quotes_comments_and_text_fields() {
        let text = b"DATA_x # loop_\nloop_ _a.b 'O5'' \"_c d\" ? '?' a;b\r\n;\nloop_ ; x\n;\n;never closed";
        let expected = [Data, Loop, Tag(b"_a.b")].into_iter();
        assert!(
            CifTokenizer::new(text)
                .eq(expected.chain([&b"O5'"[..], b"_c d", b"", b"?", b"a;b", b"loop_ ; x"].map(Value)))
        );
    }
}
