//! The parallel first pass over an OBJ file. It locates and validates the vertex statements, and collects the
//! properties of the whole file that later stages depend on.

use std::borrow::Cow;

use anyhow::Result;

use super::syntax::{for_each_statement, is_continued, parse_file_name, read_first_statement, strip_comment};
use crate::import::{
    ImportContext, mesh_building,
    text::{self, LineTokens},
};

pub const POSITION: usize = 0;
pub const UV: usize = 1;
pub const NORMAL: usize = 2;
/// Indexed by [`POSITION`], [`UV`] and [`NORMAL`], as are all per-attribute arrays.
pub const ATTRIBUTE_KEYWORDS: [&[u8]; 3] = [b"v", b"vt", b"vn"];

/// A vertex statement is read again for each batch that uses it, so a long trailing comment is truncated.
const MAX_VERTEX_STATEMENT_BYTES: usize = 1024;

pub type AttributeCounts = [usize; 3];

/// A run of complete statements that has more than vertex data.
pub struct ObjChunk<'a> {
    pub text: &'a [u8],
    pub preceding_counts: AttributeCounts,
}

#[derive(Default)]
pub struct ObjPrescan<'a> {
    pub text: &'a [u8],
    pub chunks: Vec<ObjChunk<'a>>,
    /// The byte offset of each vertex statement in `text`.
    statement_offsets: [Vec<usize>; 3],
    /// The number of values in each vertex statement, or 0 if its syntax is not one that tobj accepts.
    value_counts: [Vec<u8>; 3],
    /// The number of vertex statements that lack a coordinate.
    pub invalid_statement_count: usize,
    /// The argument of each `mtllib` statement.
    pub library_names: Vec<String>,
    pub material_statement_count: usize,
    /// The largest color component in any `v` statement.
    max_color_component: Option<f64>,
    /// ZBrush's vertex colors, by position index.
    pub polypaint_colors: Vec<[u8; 3]>,
}

impl<'a> ObjPrescan<'a> {
    pub fn scan_text(text: &'a [u8], context: &ImportContext) -> Result<Self> {
        let chunks = text::split_chunks(text, |line| !line.trim_ascii().is_empty() && !is_continued(line.trim_ascii()));
        let mut prescan = Self { text, ..Self::default() };
        let scan = |chunk: &&'a [u8]| Self::scan_chunk(chunk, text);
        text::parse_chunks(&chunks, context, 0.15, scan, |scanned| prescan.append_chunk(scanned))?;
        Ok(prescan)
    }

    pub fn count_attributes(&self) -> AttributeCounts {
        self.statement_offsets.each_ref().map(Vec::len)
    }

    /// Returns the length of the longest attribute array.
    pub fn count_vertices(&self) -> usize {
        self.count_attributes().into_iter().fold(0, usize::max)
    }

    /// Returns the value of a color component at full intensity, or `None` if the file has no vertex colors.
    pub fn detect_color_scale(&self) -> Option<f64> {
        let scale = self.max_color_component.map(|component| mesh_building::detect_color_scale([component]));
        scale.or((!self.polypaint_colors.is_empty()).then_some(255.0))
    }

    /// Returns the statement that defines item `index` of `attribute`, and its entry in `value_counts`.
    #[inline]
    pub fn read_vertex_statement(&self, attribute: usize, index: usize) -> (Cow<'a, [u8]>, u8) {
        let text = &self.text[self.statement_offsets[attribute][index]..];
        let statement = read_first_statement(&text[..text.len().min(MAX_VERTEX_STATEMENT_BYTES)]);
        (statement, self.value_counts[attribute][index])
    }

    fn scan_chunk(chunk: &'a [u8], text: &[u8]) -> Self {
        let (mut prescan, mut has_other_statements) = (Self::default(), false);
        for_each_statement(chunk, |first_line, keyword, arguments| {
            if let Some(attribute) = ATTRIBUTE_KEYWORDS.iter().position(|&candidate| candidate == keyword) {
                prescan.statement_offsets[attribute].push(first_line.as_ptr().addr() - text.as_ptr().addr());
                return prescan.scan_vertex_statement(attribute, first_line, arguments);
            }
            has_other_statements = true;
            match keyword {
                b"mtllib" => prescan.library_names.push(parse_file_name(arguments)),
                b"usemtl" => prescan.material_statement_count += 1,
                b"#MRGB" => {
                    let (hex_colors, _) = arguments.trim_remainder().as_chunks();
                    prescan.polypaint_colors.extend(hex_colors.iter().map(parse_polypaint_color));
                }
                _ => {}
            }
        });
        prescan.chunks.extend(has_other_statements.then_some(ObjChunk { text: chunk, preceding_counts: [0; 3] }));
        prescan
    }

    #[inline]
    fn scan_vertex_statement(&mut self, attribute: usize, first_line: &[u8], arguments: LineTokens) {
        let is_single_line = first_line.len() <= MAX_VERTEX_STATEMENT_BYTES && !is_continued(first_line);
        let value_count = if is_single_line { count_plain_values(arguments) } else { 0 };
        self.value_counts[attribute].push(value_count);
        if value_count == 3 || (value_count, attribute) == (2, UV) {
            return;
        }
        let mut arguments = strip_comment(arguments);
        let mut has_number = |is_optional: bool| {
            (is_optional && arguments.trim_remainder().is_empty()) || arguments.next_number().is_some()
        };
        let is_uv = attribute == UV;
        let is_complete = has_number(false) & has_number(is_uv) & (is_uv || has_number(false));
        self.invalid_statement_count += usize::from(!is_complete);
        if attribute == POSITION
            && let Some(color) = arguments.next_vector()
        {
            self.record_color_component(color.max_element());
        }
    }

    fn record_color_component(&mut self, component: f64) {
        self.max_color_component = Some(component.max(self.max_color_component.unwrap_or(0.0)));
    }

    fn append_chunk(&mut self, next: Self) {
        let preceding_counts = self.count_attributes();
        self.chunks.extend(next.chunks.into_iter().map(|chunk| ObjChunk { preceding_counts, ..chunk }));
        for attribute in [POSITION, UV, NORMAL] {
            self.statement_offsets[attribute].extend(&next.statement_offsets[attribute]);
            self.value_counts[attribute].extend(&next.value_counts[attribute]);
        }
        self.invalid_statement_count += next.invalid_statement_count;
        self.library_names.extend(next.library_names);
        self.material_statement_count += next.material_statement_count;
        next.max_color_component.into_iter().for_each(|component| self.record_color_component(component));
        self.polypaint_colors.extend(next.polypaint_colors);
    }
}

/// Returns the number of `arguments` if all are standard decimal numbers separated by spaces or tabs, and 0 otherwise.
#[inline]
fn count_plain_values(LineTokens(mut arguments): LineTokens) -> u8 {
    let mut value_count = 0_u8;
    while let [b' ' | b'\t', remainder @ ..] = arguments {
        let remainder = remainder.trim_ascii_start();
        let Ok((_, length)) = fast_float2::parse_partial::<f64, _>(remainder) else { return 0 };
        (arguments, value_count) = (&remainder[length..], value_count.saturating_add(1));
    }
    if arguments.is_empty() { value_count } else { 0 }
}

/// `digits` is hexadecimal MMRRGGBB, where MM is a sculpting mask.
fn parse_polypaint_color(digits: &[u8; 8]) -> [u8; 3] {
    let packed = str::from_utf8(digits).ok().and_then(|digits| u32::from_str_radix(digits, 16).ok());
    let [_, color @ ..] = packed.unwrap_or(u32::MAX).to_be_bytes();
    color
}
