//! Streams a text file, optionally gzipped, in chunks of complete lines.

use std::{
    cell::Cell,
    io::{self, Read},
    rc::Rc,
};

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;

use crate::import::{ImportContext, limits, text};

const CHUNK_BYTES: usize = 8 << 20;
/// The maximum size of one line or text field.
const MAX_ITEM_BYTES: usize = 64 << 20;

pub struct ChunkedTextReader<'a> {
    reader: Box<dyn Read + 'a>,
    /// Bytes that have been read but not consumed.
    buffer: Vec<u8>,
    text_bytes: u64,
    is_at_end: bool,
    is_gzipped: bool,
    file_bytes: u64,
    file_bytes_read: Rc<Cell<u64>>,
}

/// Counts the compressed bytes read, for progress reporting and the decompression ratio limit.
struct CountingReader<R>(R, Rc<Cell<u64>>);

impl<R: Read> Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.update(|sum| sum + count as u64))
    }
}

impl<'a> ChunkedTextReader<'a> {
    /// `prefix` is the start of the model file, or the whole file if it is inside a zip.
    pub fn open(prefix: &'a [u8], context: &ImportContext) -> Result<Self> {
        let (source, path) = (&context.resolver.file_system, &context.resolver.model_path);
        let file_bytes = source.get_file_size(path).context("this is not a regular file")?;
        limits::FILE_BYTES.check_count(file_bytes)?;
        let file: Box<dyn Read> =
            if source.is_zipped(path) { Box::new(prefix) } else { Box::new(source.open_file(path)?) };
        let (file_bytes_read, is_gzipped) = (Rc::<Cell<u64>>::default(), prefix.starts_with(b"\x1f\x8b"));
        let file = CountingReader(file, file_bytes_read.clone());
        let reader: Box<dyn Read> = if is_gzipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        Ok(Self {
            reader,
            buffer: Vec::new(),
            text_bytes: 0,
            is_at_end: false,
            is_gzipped,
            file_bytes,
            file_bytes_read,
        })
    }

    /// Reads the first chunk without consuming it.
    pub fn peek_first_chunk(&mut self, context: &ImportContext) -> Result<&[u8]> {
        self.read_next_chunk(context)?;
        // Only a file that was saved by an editor or a shell has a byte order mark, so it is small enough to read
        // whole.
        if encoding_rs::Encoding::for_bom(&self.buffer).is_some() {
            while !self.is_at_end {
                self.read_next_chunk(context)?;
            }
            self.buffer = text::decode_text(&self.buffer).into_owned().into_bytes();
        }
        Ok(&self.buffer)
    }

    /// Calls `consume(chunk, is_last)`, which returns the number of bytes that it consumed. The remainder starts the
    /// next chunk.
    pub fn process_chunks(
        &mut self,
        context: &ImportContext,
        mut consume: impl FnMut(&[u8], bool) -> Result<usize>,
    ) -> Result<()> {
        while !self.is_at_end {
            normalize_spaces(&mut self.buffer);
            let complete_length = memchr::memrchr2(b'\n', b'\r', &self.buffer).map_or(0, |end| end + 1);
            let consumed_length = consume(&self.buffer[..complete_length], false)?;
            self.buffer.drain(..consumed_length);
            ensure!(self.buffer.len() < MAX_ITEM_BYTES, "a line or text field exceeds {MAX_ITEM_BYTES} bytes");
            self.read_next_chunk(context)?;
        }
        normalize_spaces(&mut self.buffer);
        consume(&self.buffer, true).map(drop)
    }

    fn read_next_chunk(&mut self, context: &ImportContext) -> Result<()> {
        self.buffer.reserve(CHUNK_BYTES);
        let read = self.reader.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut self.buffer);
        let count = if self.is_gzipped { read.context("the gzip data is truncated or corrupt")? } else { read? };
        (self.is_at_end, self.text_bytes) = (count < CHUNK_BYTES, self.text_bytes + count as u64);
        if self.is_gzipped {
            limits::check_decompression(self.file_bytes_read.get(), self.text_bytes)?;
        }
        context.report_progress(0.9 * self.file_bytes_read.get() as f32 / self.file_bytes as f32)
    }
}

/// Replaces Unicode spaces, and the Latin-1 no-break space, with ASCII spaces. Text that was copied from a web page has
/// them, and each would otherwise join two tokens or shift the remaining columns of its line.
fn normalize_spaces(text: &mut Vec<u8>) {
    if text.is_ascii() {
        return;
    }
    let mut normalized = Vec::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        normalized.extend(
            chunk.valid().replace(|character: char| !character.is_ascii() && character.is_whitespace(), " ").bytes(),
        );
        normalized.extend(if chunk.invalid() == b"\xa0" { b" " } else { chunk.invalid() });
    }
    *text = normalized;
}
