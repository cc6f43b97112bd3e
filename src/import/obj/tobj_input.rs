//! Builds tobj's input for one batch of faces from the file's own statements.
//!
//! A statement is copied byte for byte unless tobj would reject or misread it. The exception is a batch that starts in
//! the middle of the vertex data: it gets only the vertices that it uses, so its face indices must be rebased.
//! Otherwise every thread would have to parse all the vertices before its own.

use std::io::Write;

use super::{
    faces::{CornerIndices, FaceBatch, FaceLayout},
    prescan::{ATTRIBUTE_KEYWORDS, NORMAL, ObjPrescan, POSITION, UV},
    syntax::strip_comment,
};
use crate::{
    geometry::compact_indices,
    import::text::{self, LineTokens},
};

/// Reuses its buffers across batches.
pub struct TobjInputBuilder<'a> {
    prescan: &'a ObjPrescan<'a>,
    color_scale: Option<f64>,
    remap_table: Vec<u32>,
    output: Vec<u8>,
}

impl<'a> TobjInputBuilder<'a> {
    pub fn new(prescan: &'a ObjPrescan) -> Self {
        let remap_table = vec![0; prescan.count_vertices()];
        Self { prescan, color_scale: prescan.detect_color_scale(), remap_table, output: Vec::new() }
    }

    pub fn build_input(&mut self, batch: &FaceBatch) -> &[u8] {
        self.output.clear();
        let has_attribute = [true, batch.layout.has_uvs, batch.layout.has_normals];
        let mut local_indices = [POSITION, UV, NORMAL].map(|attribute| -> Vec<_> {
            let corners = batch.corners.iter().take_while(|_| has_attribute[attribute]);
            corners.map(|corner| corner[attribute] - 1).collect()
        });
        let used_indices = local_indices.each_mut().map(|indices| compact_indices(indices, &mut self.remap_table));
        let prefix_lengths =
            used_indices.each_ref().map(|indices| indices.iter().max().map_or(0, |&max| max as usize + 1));
        let unused_count = prefix_lengths.iter().sum::<usize>() - used_indices.iter().map(Vec::len).sum::<usize>();

        // Parsing an unused vertex costs about as much as rebasing a few faces.
        if unused_count <= batch.faces.len() / 4 {
            for (attribute, length) in prefix_lengths.into_iter().enumerate() {
                (0..length).for_each(|index| self.write_vertex_statement(attribute, index));
            }
            self.copy_faces(batch);
        } else {
            for (attribute, indices) in used_indices.iter().enumerate() {
                indices.iter().for_each(|&index| self.write_vertex_statement(attribute, index as usize));
            }
            self.write_rebased_faces(batch, &local_indices);
        }
        &self.output
    }

    fn copy_faces(&mut self, FaceBatch { layout, corners, faces }: &FaceBatch) {
        let attribute_count = 1 + usize::from(layout.has_uvs) + usize::from(layout.has_normals);
        let mut corners = corners.iter().copied();
        for &(corner_count, line) in faces {
            let face_corners = corners.by_ref().take(corner_count as usize);
            if is_plain_face(line, attribute_count * corner_count as usize) {
                face_corners.for_each(drop);
                self.copy_line(line);
            } else {
                self.write_face(*layout, face_corners);
            }
        }
    }

    /// `local_indices` has the zero-based index of each corner, for the attributes in the layout of `batch`.
    fn write_rebased_faces(&mut self, batch: &FaceBatch, local_indices: &[Vec<u32>; 3]) {
        let rebase_corner =
            |corner: usize| local_indices.each_ref().map(|indices| indices.get(corner).map_or(0, |index| index + 1));
        let mut corners = (0..batch.corners.len()).map(rebase_corner);
        for &(corner_count, _) in &batch.faces {
            self.write_face(batch.layout, corners.by_ref().take(corner_count as usize));
        }
    }

    #[inline]
    fn write_face(&mut self, layout: FaceLayout, corners: impl Iterator<Item = CornerIndices>) {
        self.output.push(b'f');
        for [position, uv, normal] in corners {
            self.write_integer(b' ', position);
            if layout.has_uvs {
                self.write_integer(b'/', uv);
            } else if layout.has_normals {
                self.output.push(b'/');
            }
            if layout.has_normals {
                self.write_integer(b'/', normal);
            }
        }
        self.output.push(b'\n');
    }

    fn write_vertex_statement(&mut self, attribute: usize, index: usize) {
        let (statement, value_count) = self.prescan.read_vertex_statement(attribute, index);
        // tobj requires a color on every position or on none, and divides a position by a fourth value, although that
        // weight applies only to curves. It ignores extra values in `vt` and `vn`.
        let is_valid = match attribute {
            POSITION => value_count == if self.color_scale.is_some() { 6 } else { 3 },
            UV => value_count >= 2,
            _ => value_count >= 3,
        };
        if is_valid { self.copy_line(&statement) } else { self.repair_vertex_statement(attribute, index, &statement) }
    }

    fn repair_vertex_statement(&mut self, attribute: usize, index: usize, statement: &[u8]) {
        let mut arguments = strip_comment(LineTokens(statement));
        arguments.next();
        self.output.extend_from_slice(ATTRIBUTE_KEYWORDS[attribute]);
        self.copy_number(arguments.next());
        if attribute == UV {
            self.copy_number(arguments.next().or(Some(b"0")));
        } else {
            (0..2).for_each(|_| self.copy_number(arguments.next()));
        }
        if let Some(color_scale) = self.color_scale.filter(|_| attribute == POSITION) {
            self.write_color(arguments, index, color_scale);
        }
        self.output.push(b'\n');
    }

    /// Writes the color in `arguments`, or else the polypaint color of the position, or else white.
    fn write_color(&mut self, arguments: LineTokens, position_index: usize, color_scale: f64) {
        if { arguments }.next_vector().is_some() {
            return arguments.take(3).for_each(|token| self.copy_number(Some(token)));
        }
        for component in self.prescan.polypaint_colors.get(position_index).copied().unwrap_or([u8::MAX; 3]) {
            if color_scale == 255.0 {
                self.write_integer(b' ', component.into());
            } else {
                _ = write!(self.output, " {}", f64::from(component) / 255.0);
            }
        }
    }

    /// A missing or invalid `token` becomes NaN, so that later vertices keep their indices.
    #[inline]
    fn copy_number(&mut self, token: Option<&[u8]>) {
        self.output.push(b' ');
        match token {
            Some(token) if fast_float2::parse::<f64, _>(token).is_ok() => self.output.extend_from_slice(token),
            _ => _ = write!(self.output, "{:e}", token.and_then(text::parse_number).unwrap_or(f64::NAN)),
        }
    }

    #[inline]
    fn copy_line(&mut self, line: &[u8]) {
        self.output.extend_from_slice(line);
        self.output.push(b'\n');
    }

    #[inline]
    fn write_integer(&mut self, separator: u8, value: u32) {
        self.output.push(separator);
        self.output.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
    }
}

/// Whether `line` is an `f` or `l` statement of exactly `index_count` absolute indices. If it has any more, the face
/// reader has dropped an index or split the statement.
fn is_plain_face(line: &[u8], index_count: usize) -> bool {
    // A polyline is checked once for each of its segments, so the cost must not depend on its length.
    const MAX_BYTES_PER_INDEX: usize = 32;
    let [b'f' | b'l', b' ' | b'\t', arguments @ ..] = line else { return false };
    let is_separator = |byte: &u8| matches!(byte, b' ' | b'\t' | b'/');
    arguments.len() <= MAX_BYTES_PER_INDEX * index_count
        && arguments.iter().all(|byte| byte.is_ascii_digit() || is_separator(byte))
        && arguments.split(is_separator).filter(|field| !field.is_empty()).count() == index_count
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::import::{
        ImportContext,
        obj::{faces::FaceReader, mtl::MtlMaterialTable},
    };

    fn build_inputs(text: &str) -> Vec<String> {
        let mut context = ImportContext::create_for_test();
        let prescan = ObjPrescan::scan_text(text.as_bytes(), &context).unwrap();
        let mut face_reader = FaceReader::new(&prescan, MtlMaterialTable::default(), &mut context);
        let mut builder = TobjInputBuilder::new(&prescan);
        let batches = std::iter::from_fn(|| face_reader.read_batch().unwrap());
        batches.map(|batch| String::from_utf8(builder.build_input(&batch).into()).unwrap()).collect()
    }

    #[test]
    fn copies_valid_statements_unchanged() {
        for text in [
            "v  0.50 0 0\nv\t1e0 0 0\nv 0 +1 0\nvt 0 1 0\nvn 0 0 1.0\nf  3/1/1\t1/1/1 02/1/1\n",
            "v 0 0 0 0.25 0.5 1\nv 1 0 0 1 1 1\nl 2  1\n",
        ] {
            assert_eq!(build_inputs(text), [text]);
        }
    }

    #[test]
    fn rewrites_only_statements_that_need_repair() {
        let text = "v  0 0 0\nv 1,5 0 0 # comment\nv 0 1 0 2\nf  1 2 3\nf -1 -2 -3\nf 1/1 2/1 3/1\nf 1 2 \\\n3\n";
        assert_eq!(build_inputs(text), ["v  0 0 0\nv 1.5e0 0 0\nv 0 1 0\nf  1 2 3\nf 3 2 1\nf 1 2 3\nf 1 2 3\n"]);
    }

    #[test]
    fn rebases_indices_of_later_batches() {
        let inputs = build_inputs("v 0 0 0\nv 1 0 0\nv  2 0 0\nv  3 0 0\nl 1 2\np 4 3\n");
        assert_eq!(inputs, ["v 0 0 0\nv 1 0 0\nl 1 2\n", "v  3 0 0\nv  2 0 0\nf 1\nf 2\n"]);
    }
}
