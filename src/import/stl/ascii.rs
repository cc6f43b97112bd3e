//! ASCII STL: one or more named solids, each a list of facets.

use anyhow::Result;
use glam::DVec3;

use crate::{
    geometry::{Triangulator, WeldedKeys, compute_local_origin, split_distant_cluster, weld_keys},
    import::{
        ImportContext, WarningKind, limits, mesh_building,
        text::{self, LineTokens},
    },
    scene::{Mesh, Topology},
};

pub fn read_ascii_stl(text: &[u8], context: &mut ImportContext) -> Result<()> {
    let chunks = text::split_chunks(text, |line| line.trim_ascii().eq_ignore_ascii_case(b"endfacet"));
    let mut contents = AsciiStlChunk::default();
    text::parse_chunks(
        &chunks,
        context,
        0.8,
        |chunk| AsciiStlChunk::parse_chunk(chunk),
        |chunk| contents.append_chunk(chunk),
    )?;
    limits::VERTICES.check_count(contents.corners.len())?;
    limits::NODES.check_count(contents.solids.len())?;
    if contents.invalid_facet_count > 0 {
        context.add_warning(
            WarningKind::CorruptData,
            format!("Invalid facets were skipped: {}.", contents.invalid_facet_count),
        );
    }
    if contents.is_terminated != Some(true) {
        context.add_warning(
            WarningKind::TruncatedData,
            "The STL file may be truncated: it does not end with \"endsolid\".",
        );
    }

    let origin = compute_local_origin(contents.corners.iter().copied());
    contents.solids.insert(0, (0, String::new()));
    for (solid_index, (start, name)) in contents.solids.iter().enumerate() {
        let end = contents.solids.get(solid_index + 1).map_or(contents.corners.len(), |next| next.0);
        if *start < end {
            add_solid(context, name, &contents.corners[*start..end], origin);
        }
    }
    Ok(())
}

fn add_solid(context: &mut ImportContext, name: &str, corners: &[DVec3], origin: DVec3) {
    // Adding zero converts −0 to +0.
    let WeldedKeys { unique_keys, indices } =
        weld_keys(corners.len(), |corner| (corners[corner] + 0.0).to_array().map(f64::to_bits));
    let get_exact_position = |vertex: usize| DVec3::from(unique_keys[vertex].map(f64::from_bits)) - origin;
    let positions = (0..unique_keys.len()).map(|vertex| get_exact_position(vertex).as_vec3()).collect();
    let mesh = Mesh::new(Topology::Triangles, positions, indices, context.ensure_default_material());
    let node = mesh_building::add_node(
        context,
        if name.is_empty() { context.get_model_name() } else { name.into() },
        None,
        origin,
    );
    split_distant_cluster(mesh, get_exact_position)
        .into_iter()
        .for_each(|(offset, part)| mesh_building::add_mesh_at(context, node, offset, part));
}

/// The parsed contents of a chunk, or of several consecutive chunks.
#[derive(Default)]
struct AsciiStlChunk {
    /// Three per triangle.
    corners: Vec<DVec3>,
    /// The first corner index and the name of each solid that starts in this chunk.
    solids: Vec<(usize, String)>,
    invalid_facet_count: usize,
    /// Whether `endsolid` follows the last vertex. `None` if the chunk has neither.
    is_terminated: Option<bool>,
}

impl AsciiStlChunk {
    fn parse_chunk(text: &[u8]) -> Self {
        let (mut chunk, mut polygon, mut triangulator) = (Self::default(), Vec::new(), Triangulator::default());
        for line in text::split_lines(text) {
            let mut tokens = LineTokens(line);
            while let Some(token) = tokens.next() {
                let is_keyword = |keyword: &[u8]| token.eq_ignore_ascii_case(keyword);
                if is_keyword(b"vertex") {
                    polygon.push(tokens.next_vector().unwrap_or(DVec3::NAN));
                    chunk.is_terminated = Some(false);
                } else if is_keyword(b"facet") || is_keyword(b"endloop") || is_keyword(b"endfacet") {
                    chunk.close_facet(&mut polygon, &mut triangulator);
                } else if is_keyword(b"solid") {
                    chunk.solids.push((chunk.corners.len(), text::decode_name(take_name(&mut tokens))));
                } else if is_keyword(b"endsolid") || (is_keyword(b"end") && tokens.next().is_some_and(is_solid_keyword))
                {
                    take_name(&mut tokens);
                    chunk.is_terminated = Some(true);
                }
            }
        }
        // An unterminated facet may end in a truncated number.
        chunk.invalid_facet_count += usize::from(!polygon.is_empty());
        chunk
    }

    fn close_facet(&mut self, polygon: &mut Vec<DVec3>, triangulator: &mut Triangulator) {
        if polygon.len() >= 3 && polygon.iter().all(|corner| corner.is_finite()) {
            let corners = triangulator.triangulate_polygon(polygon.iter().copied()).as_flattened();
            self.corners.extend(corners.iter().map(|&corner| polygon[corner as usize]));
        } else if !polygon.is_empty() {
            self.invalid_facet_count += 1;
        }
        polygon.clear();
    }

    fn append_chunk(&mut self, next: Self) {
        self.solids.extend(next.solids.into_iter().map(|(start, name)| (self.corners.len() + start, name)));
        self.corners.extend(next.corners);
        self.invalid_facet_count += next.invalid_facet_count;
        self.is_terminated = next.is_terminated.or(self.is_terminated);
    }
}

fn is_solid_keyword(token: &[u8]) -> bool {
    token.eq_ignore_ascii_case(b"solid")
}

/// A name ends at the end of its line, or at the first facet in a single-line file.
fn take_name<'a>(tokens: &mut LineTokens<'a>) -> &'a [u8] {
    let facet = tokens.0.windows(12).position(|window| window.eq_ignore_ascii_case(b"facet normal"));
    let name;
    (name, tokens.0) = tokens.0.split_at(facet.unwrap_or(tokens.0.len()));
    LineTokens(name).trim_remainder()
}
