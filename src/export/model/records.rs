//! Formats long sequences of records in parallel and writes them in order.

use std::io::{self, Write};

use glam::DVec3;
use rayon::prelude::*;

const RECORDS_PER_BATCH: usize = 1 << 13;

/// `append_record` appends the bytes of the record at an index.
pub fn write_records(
    file: &mut dyn Write,
    record_count: usize,
    append_record: impl Fn(usize, &mut Vec<u8>) + Sync,
) -> io::Result<()> {
    let format_batch = |&start: &usize| {
        let mut bytes = Vec::new();
        (start..record_count.min(start + RECORDS_PER_BATCH)).for_each(|index| append_record(index, &mut bytes));
        bytes
    };
    let batch_starts: Vec<_> = (0..record_count).step_by(RECORDS_PER_BATCH).collect();
    batch_starts.chunks(8 * rayon::current_num_threads()).try_for_each(|chunk| {
        chunk.par_iter().map(format_batch).collect::<Vec<_>>().iter().try_for_each(|bytes| file.write_all(bytes))
    })
}

/// Appends each number after a space, with the fewest digits that round-trip.
#[inline]
pub fn push_numbers<const N: usize>(line: &mut Vec<u8>, numbers: [impl zmij::Float; N]) {
    for number in numbers {
        line.push(b' ');
        let mut buffer = zmij::Buffer::new();
        let digits = buffer.format(number);
        line.extend_from_slice(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
    }
}

#[inline]
pub fn push_position(line: &mut Vec<u8>, position: DVec3, is_double: bool) {
    if is_double { push_numbers(line, position.to_array()) } else { push_numbers(line, position.as_vec3().to_array()) }
}

#[inline]
pub fn push_index(line: &mut Vec<u8>, separator: u8, index: usize) {
    line.push(separator);
    line.extend_from_slice(itoa::Buffer::new().format(index).as_bytes());
}
