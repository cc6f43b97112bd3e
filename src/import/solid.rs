//! The `.solid` text format: `0 x y z` defines a vertex, and `1 a b c` a triangle with zero-based vertex indices.

use anyhow::{Result, bail, ensure};
use glam::DVec3;

use super::{
    ImportContext, limits, mesh_building,
    text::{self, LineTokens},
};
use crate::{
    geometry::{SeamMode, generate_normals, recenter_positions, split_distant_cluster},
    scene::{Mesh, Topology},
};

enum SolidRecord {
    Vertex(DVec3),
    Triangle([u32; 3]),
    /// A blank line or a comment.
    Empty,
}

#[derive(Default)]
struct SolidGeometry {
    vertices: Vec<DVec3>,
    indices: Vec<u32>,
}

pub fn read_solid(bytes: &[u8], context: &mut ImportContext) -> Result<()> {
    let text = text::decode_text(bytes);
    let (mut geometry, mut first_invalid_line) = (SolidGeometry::default(), None);
    text::parse_chunks(
        &text::split_chunks(text.as_bytes(), |_| true),
        context,
        0.8,
        |chunk| parse_chunk(chunk),
        |parsed| match parsed {
            Ok(SolidGeometry { vertices, indices }) => {
                (geometry.vertices.extend(vertices), geometry.indices.extend(indices)).0
            }
            Err(line) => first_invalid_line = first_invalid_line.or(Some(line)),
        },
    )?;
    // Skipping an invalid line could shift the index of every later vertex.
    if let Some(line) = first_invalid_line {
        let preceding_text = &text[..line.as_ptr().addr() - text.as_ptr().addr()];
        let line_number = 1 + preceding_text.matches('\n').count().max(preceding_text.matches('\r').count());
        bail!(
            "line {line_number} is neither a vertex, `0 x y z`, nor a triangle, `1 a b c`: {}",
            text::decode_name(line)
        );
    }
    let SolidGeometry { vertices, indices } = geometry;
    let vertex_count = vertices.len();
    ensure!(vertex_count > 0, "no vertices: no line begins with 0");
    limits::VERTICES.check_count(vertex_count).and(limits::PRIMITIVES.check_count(indices.len() / 3))?;
    if let Some(index) = indices.iter().find(|&&index| index as usize >= vertex_count) {
        bail!("vertex index {index} is out of range: the vertices are numbered from 0 to {}", vertex_count - 1);
    }

    let (origin, positions) = recenter_positions(vertices.iter().copied());
    let mut mesh = Mesh::new(Topology::Triangles, positions, indices, context.ensure_default_material());
    if mesh.indices.is_empty() {
        (mesh.topology, mesh.indices) = (Topology::Points, (0..vertex_count as u32).collect());
    }
    let seams = if vertex_count > mesh.primitive_count() { SeamMode::Join } else { SeamMode::Keep };
    let node = mesh_building::add_node(context, context.get_model_name(), None, origin);
    for (offset, mut part) in split_distant_cluster(mesh, |vertex| vertices[vertex] - origin) {
        if part.topology == Topology::Triangles {
            generate_normals(&mut part, &[], seams);
        }
        mesh_building::add_mesh_at(context, node, offset, part);
    }
    Ok(())
}

/// Whether the first record of `bytes` is a vertex or a triangle.
pub fn is_solid_text(bytes: &[u8]) -> bool {
    const PREFIX_BYTES: usize = 1 << 14;
    let prefix = text::decode_text(&bytes[..bytes.len().min(PREFIX_BYTES)]);
    text::split_lines(prefix.as_bytes())
        .map(parse_line)
        .find(|line| !matches!(line, Some(SolidRecord::Empty)))
        .flatten()
        .is_some()
}

/// The error is the first invalid line.
fn parse_chunk(chunk: &[u8]) -> Result<SolidGeometry, &[u8]> {
    let mut geometry = SolidGeometry::default();
    for line in text::split_lines(chunk) {
        match parse_line(line).ok_or(line)? {
            SolidRecord::Vertex(position) => geometry.vertices.push(position),
            SolidRecord::Triangle(corners) => geometry.indices.extend(corners),
            SolidRecord::Empty => {}
        }
    }
    Ok(geometry)
}

fn parse_line(line: &[u8]) -> Option<SolidRecord> {
    let mut tokens = LineTokens(&line[..memchr::memchr(b'#', line).unwrap_or(line.len())]);
    if tokens.trim_remainder().is_empty() {
        return Some(SolidRecord::Empty);
    }
    let (kind, values) = (tokens.next_number()?, tokens.next_vector().filter(|values| values.as_vec3().is_finite())?);
    match kind {
        _ if tokens.next().is_some() => None,
        0.0 => Some(SolidRecord::Vertex(values)),
        1.0 if values.as_uvec3().as_dvec3() == values => Some(SolidRecord::Triangle(values.as_uvec3().to_array())),
        _ => None,
    }
}
