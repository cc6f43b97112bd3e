//! Decoding, tokenizing and parallel parsing for text formats.

use std::borrow::Cow;

use anyhow::Result;
use glam::DVec3;
use rayon::prelude::*;

use super::ImportContext;
use crate::util::file_system::escape_invalid_utf8;

const CHUNK_BYTES: usize = 1 << 20;

/// Removes any byte-order mark and escapes invalid UTF-8, so that names keep their bytes. Valid UTF-8 is not copied.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding.decode(bytes).0,
        None => escape_invalid_utf8(bytes),
    }
}

/// Returns the trimmed, non-empty lines. Accepts CR, LF and CRLF.
pub fn split_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr::memchr2_iter(b'\n', b'\r', text).chain([text.len()]);
    ends.map(move |end| LineTokens(&text[std::mem::replace(&mut start, end + 1)..end]).trim_remainder())
        .filter(|line| !line.is_empty())
}

/// Splits `text` for parallel parsing. Every chunk but the last ends with a line that satisfies `is_boundary`.
pub fn split_chunks(mut text: &[u8], is_boundary: impl Fn(&[u8]) -> bool) -> Vec<&[u8]> {
    let mut chunks = Vec::new();
    while !text.is_empty() {
        let min_length = CHUNK_BYTES.min(text.len());
        let mut start = min_length;
        let mut ends = memchr::memchr2_iter(b'\n', b'\r', &text[min_length..]).map(|end| min_length + end + 1);
        let end = ends.find(|&end| is_boundary(&text[std::mem::replace(&mut start, end)..end]));
        let chunk;
        (chunk, text) = text.split_at(end.unwrap_or(text.len()));
        chunks.push(chunk);
    }
    chunks
}

/// Parses `chunks` in parallel and passes the results to `consume` in order. It works in batches to bound memory, and
/// reports progress from 0 to `progress_fraction`.
pub fn parse_chunks<Chunk: Sync, Parsed: Send>(
    chunks: &[Chunk],
    context: &ImportContext,
    progress_fraction: f32,
    parse: impl Fn(&Chunk) -> Parsed + Sync,
    mut consume: impl FnMut(Parsed),
) -> Result<()> {
    let batch_size = 8 * rayon::current_num_threads();
    for (batch_index, batch) in chunks.chunks(batch_size).enumerate() {
        context.report_progress(progress_fraction * (batch_index * batch_size) as f32 / chunks.len() as f32)?;
        batch.par_iter().map(&parse).collect::<Vec<_>>().into_iter().for_each(&mut consume);
    }
    Ok(())
}

/// Also accepts a decimal comma, a trailing comma, and Fortran's `D` exponent.
pub fn parse_number(token: &[u8]) -> Option<f64> {
    fast_float2::parse(token).ok().or_else(|| {
        let normalize_byte = |&byte| match byte {
            b',' => b'.',
            b'D' | b'd' => b'e',
            _ => byte,
        };
        fast_float2::parse(token.strip_suffix(b",").unwrap_or(token).iter().map(normalize_byte).collect::<Vec<_>>())
            .ok()
    })
}

pub fn decode_name(bytes: &[u8]) -> String {
    escape_invalid_utf8(bytes).into_owned()
}

/// Includes control characters, because some files are padded with NUL or Ctrl+Z.
fn is_space(byte: u8) -> bool {
    byte <= b' '
}

/// An iterator over the remaining whitespace-separated tokens of a line.
#[derive(Clone, Copy)]
pub struct LineTokens<'a>(pub &'a [u8]);

impl<'a> LineTokens<'a> {
    /// Returns the trimmed remainder of the line, such as a name that contains spaces.
    pub fn trim_remainder(mut self) -> &'a [u8] {
        self.skip_spaces();
        &self.0[..self.0.iter().rposition(|&byte| !is_space(byte)).map_or(0, |last| last + 1)]
    }

    /// Consumes the next token, even if [`parse_number`] rejects it.
    #[inline]
    pub fn next_number(&mut self) -> Option<f64> {
        self.skip_spaces();
        match fast_float2::parse_partial(self.0) {
            Ok((value, length)) if self.0.get(length).copied().is_none_or(is_space) => {
                self.0 = &self.0[length..];
                Some(value)
            }
            _ => parse_number(self.next()?),
        }
    }

    pub fn next_vector(&mut self) -> Option<DVec3> {
        Some(DVec3::new(self.next_number()?, self.next_number()?, self.next_number()?))
    }

    #[inline]
    fn skip_spaces(&mut self) {
        self.0 = &self.0[self.0.iter().position(|&byte| !is_space(byte)).unwrap_or(self.0.len())..];
    }
}

impl<'a> Iterator for LineTokens<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        self.skip_spaces();
        let token;
        (token, self.0) = self.0.split_at(self.0.iter().position(|&byte| is_space(byte)).unwrap_or(self.0.len()));
        (!token.is_empty()).then_some(token)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_all_number_notations() {
        let mut tokens = LineTokens(b" +1.5\t1,5 15D-1 1.5, .15E+001 1.#QNAN 1.5");
        let numbers = [(); 8].map(|()| tokens.next_number());
        assert_eq!(numbers, [Some(1.5), Some(1.5), Some(1.5), Some(1.5), Some(1.5), None, Some(1.5), None]);
    }

    #[test]
    fn splits_on_any_line_ending() {
        assert!(split_lines(b" a b \r\n\nc\rd\n\x1a").eq([&b"a b"[..], b"c", b"d"]));
    }

    #[test]
    fn splits_chunks_only_at_accepted_lines() {
        let text = b"begin\nend\n".repeat(CHUNK_BYTES / 4);
        let chunks = split_chunks(&text, |line| line == b"end\n");
        assert!(chunks.len() == 3 && chunks.iter().all(|chunk| chunk.starts_with(b"begin")));
        assert!(chunks.concat() == text);
    }
}
