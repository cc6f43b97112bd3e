//! Transcodes an ASCII PLY body to binary in parallel, so that one reader handles both.

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::header::{PlyElement, PlyProperty, ScalarType};
use crate::import::{
    ImportContext, WarningKind,
    text::{self, LineTokens},
};

/// Returns the body in little-endian binary, and updates the stored types in `elements` to match.
pub fn transcode_to_binary(text: &[u8], elements: &mut [PlyElement], context: &mut ImportContext) -> Result<Vec<u8>> {
    for property in elements.iter_mut().flat_map(|element| &mut element.properties) {
        // Georeferenced coordinates are often declared as `float` but written in double precision.
        property.stored_type = if property.declared_type.is_float() { ScalarType::F64 } else { ScalarType::I32 };
        property.length_type = property.length_type.map(|_| ScalarType::I32);
    }
    let chunks = text::split_chunks(text, |_| true);
    let line_counts: Vec<usize> = chunks.par_iter().map(|chunk| text::split_lines(chunk).count()).collect();
    let line_count = line_counts.iter().sum();
    let first_lines = line_counts.iter().scan(0, |next, count| Some(std::mem::replace(next, *next + count)));
    let chunks: Vec<_> = chunks.into_iter().zip(first_lines).collect();

    let value_count: usize = iterate_records(elements, 0).take(line_count).map(<[_]>::len).sum();
    ensure!(value_count <= text.len(), "the body has far fewer values than the header declares");

    let (mut body, mut invalid_line_count) = (Vec::new(), 0);
    let transcode_chunk = |&(chunk, first_line): &(&[u8], usize)| {
        let mut binary = Vec::with_capacity(chunk.len());
        let lines = text::split_lines(chunk).zip(iterate_records(elements, first_line));
        let invalid_line_count = lines
            .filter(|(line, properties)| {
                let mut tokens = LineTokens(line);
                !transcode_record(&mut tokens, properties, &mut binary) || tokens.next().is_some()
            })
            .count();
        (binary, invalid_line_count)
    };
    text::parse_chunks(&chunks, context, 0.6, transcode_chunk, |parsed| {
        body.extend(parsed.0);
        invalid_line_count += parsed.1;
    })?;
    if invalid_line_count > 0
        && let Some(body) = transcode_ignoring_lines(text, elements)
    {
        return Ok(body);
    }
    if iterate_records(elements, 0).take(line_count).count() < line_count {
        context.add_warning(WarningKind::CorruptData, "Lines after the declared records were ignored.");
    }
    if invalid_line_count > 0 {
        context.add_warning(
            WarningKind::CorruptData,
            format!("Lines that do not match the declared properties: {invalid_line_count}."),
        );
    }
    Ok(body)
}

/// For a file whose records span or share lines. Returns `None` unless the value count matches `elements` exactly,
/// because in a corrupt file only line breaks prevent an invalid record from shifting all later ones.
fn transcode_ignoring_lines(text: &[u8], elements: &[PlyElement]) -> Option<Vec<u8>> {
    let (mut tokens, mut body) = (LineTokens(text), Vec::new());
    let is_complete =
        iterate_records(elements, 0).all(|properties| transcode_record(&mut tokens, properties, &mut body));
    (is_complete && tokens.next().is_none()).then_some(body)
}

/// Returns the properties of each record after the first `skip_count`.
fn iterate_records(elements: &[PlyElement], mut skip_count: usize) -> impl Iterator<Item = &[PlyProperty]> {
    elements.iter().filter(|element| !element.properties.is_empty()).flat_map(move |element| {
        let skipped_count = skip_count.min(element.count);
        skip_count -= skipped_count;
        std::iter::repeat_n(&element.properties[..], element.count - skipped_count)
    })
}

/// Always writes a complete record, with an invalid list as an empty one. Returns whether `tokens` had all its values.
fn transcode_record(tokens: &mut LineTokens, properties: &[PlyProperty], binary: &mut Vec<u8>) -> bool {
    let mut is_valid = true;
    for property in properties {
        let first_value = tokens.next_number();
        if property.length_type.is_none() {
            push_value(binary, property, first_value.unwrap_or(f64::NAN));
            is_valid &= first_value.is_some();
            continue;
        }
        let (start, length) = (binary.len(), first_value.map_or(-1, |length| length as i32));
        binary.extend(length.to_le_bytes());
        if length < 0
            || !(0..length).all(|_| tokens.next_number().map(|value| push_value(binary, property, value)).is_some())
        {
            binary.truncate(start);
            binary.extend(0_i32.to_le_bytes());
            is_valid = false;
        }
    }
    is_valid
}

fn push_value(binary: &mut Vec<u8>, property: &PlyProperty, value: f64) {
    match property.stored_type {
        ScalarType::F64 => binary.extend_from_slice(&value.to_le_bytes()),
        // Converts through `i64`, so that a packed color keeps its top bit.
        _ => binary.extend_from_slice(&(value as i64 as i32).to_le_bytes()),
    }
}
