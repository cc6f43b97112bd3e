//! Binary STL: an 80-byte header, a triangle count, and 50 bytes per triangle.

use anyhow::{Context, Result, ensure};
use glam::{Vec3, Vec4};

use crate::{
    geometry::{WeldedKeys, recenter_positions, to_position_key, weld_keys},
    import::{ImportContext, WarningKind, limits, mesh_building},
    math::color::encode_srgb,
    scene::{Material, Mesh, Topology},
};

/// A normal, three positions and a 16-bit attribute word.
type FacetRecord = [u8; 50];

/// Returns the header, the declared triangle count and the body.
fn split_header(bytes: &[u8]) -> Option<(&[u8; 80], usize, &[u8])> {
    let (header, remainder) = bytes.split_first_chunk()?;
    let (count, body) = remainder.split_first_chunk()?;
    Some((header, u32::from_le_bytes(*count) as usize, body))
}

pub fn has_exact_length(bytes: &[u8]) -> bool {
    split_header(bytes).is_some_and(|(_, count, body)| count.checked_mul(size_of::<FacetRecord>()) == Some(body.len()))
}

pub fn read_binary_stl(bytes: &[u8], context: &mut ImportContext) -> Result<()> {
    let (header, declared_count, body) =
        split_header(bytes).context("the file is shorter than the 84-byte STL header")?;
    let facets = select_facets(declared_count, body, context)?;
    let color_encoding = StlColorEncoding::detect_encoding(header, facets);
    context.report_progress(0.2)?;

    let WeldedKeys { unique_keys, indices } = weld_keys(3 * facets.len(), |corner| {
        let facet = &facets[corner / 3];
        let floats = &facet.as_chunks().0[3 + corner % 3 * 3..];
        let [x, y, z] = to_position_key(Vec3::from([0, 1, 2].map(|axis| f32::from_le_bytes(floats[axis]))));
        [x, y, z, if color_encoding.is_some() { read_attribute_word(facet).into() } else { 0 }]
    });
    context.report_progress(0.9)?;

    let positions = unique_keys.iter().map(|&[x, y, z, _]| Vec3::from([x, y, z].map(f32::from_bits)).as_dvec3());
    let (origin, positions) = recenter_positions(positions);
    let mut mesh = Mesh::new(Topology::Triangles, positions, indices, context.ensure_default_material());
    if let Some(color_encoding) = color_encoding {
        mesh.colors = unique_keys.iter().map(|vertex| color_encoding.decode_color(vertex[3] as u16)).collect();
    }
    let node = mesh_building::add_node(context, context.get_model_name(), None, origin);
    mesh_building::add_mesh(context, node, mesh);
    Ok(())
}

/// Streaming exporters leave the count at zero and downloads get truncated, so the file length takes precedence.
fn select_facets<'a>(declared_count: usize, body: &'a [u8], context: &mut ImportContext) -> Result<&'a [FacetRecord]> {
    let (facets, remainder) = body.as_chunks();
    let actual_count = facets.len();
    ensure!(actual_count > 0, "the file contains no triangles; the header declares {declared_count}");
    limits::VERTICES.check_count(3 * actual_count as u64)?;
    if !remainder.is_empty() {
        limits::PRIMITIVES.check_count(declared_count).context("not an STL file, or the header is corrupt")?;
    }
    if declared_count > actual_count {
        context.add_warning(
            WarningKind::TruncatedData,
            format!("Truncated STL file: the header declares {declared_count} triangles, but the file contains {actual_count}."),
        );
    } else if declared_count < actual_count {
        let is_padding = body[declared_count * size_of::<FacetRecord>()..].iter().all(|&byte| byte == 0);
        if declared_count > 0 && (is_padding || !remainder.is_empty()) {
            context.add_warning(
                WarningKind::HeuristicApplied,
                format!("Data after the {declared_count} declared triangles was ignored."),
            );
            return Ok(&facets[..declared_count]);
        }
        context.add_warning(
            WarningKind::HeuristicApplied,
            format!(
                "The header declares {declared_count} triangles, but the file contains {actual_count}. All were loaded."
            ),
        );
    }
    Ok(facets)
}

fn read_attribute_word(facet: &FacetRecord) -> u16 {
    u16::from_le_bytes([facet[48], facet[49]])
}

/// The layout of an RGB555 color in the attribute word.
#[derive(Clone, Copy)]
enum StlColorEncoding {
    /// VisCAM and SolidView: blue is in the low bits, and the top bit marks a valid color.
    VisCam,
    /// Materialise Magics: red is in the low bits, and the top bit selects the `COLOR=` value of the header.
    Magics { default_color: [u16; 4] },
    /// `COLOR=` in the header, with all attribute words zero, which does not mean black.
    Uniform([u16; 4]),
}

const TOP_BIT: u16 = 1 << 15;

impl StlColorEncoding {
    fn detect_encoding(header: &[u8], facets: &[FacetRecord]) -> Option<Self> {
        let mut attributes = facets.iter().map(read_attribute_word);
        let default_color = memchr::memmem::find(header, b"COLOR=").and_then(|start| header[start + 6..].first_chunk());
        match default_color.map(|&[red, green, blue]| mesh_building::decode_srgb_bytes([red, green, blue, u8::MAX])) {
            Some(default_color) if attributes.any(|word| word != 0) => Some(Self::Magics { default_color }),
            Some(default_color) => (default_color[..3] != [0; 3]).then_some(Self::Uniform(default_color)),
            None => attributes.any(|word| word & TOP_BIT != 0).then_some(Self::VisCam),
        }
    }

    fn decode_color(self, word: u16) -> [u16; 4] {
        let unpack = |shifts: [u16; 3]| {
            let [red, green, blue] = shifts.map(|shift| (((word >> shift & 31) * 255 + 15) / 31) as u8);
            mesh_building::decode_srgb_bytes([red, green, blue, u8::MAX])
        };
        match (self, word & TOP_BIT != 0) {
            (Self::VisCam, true) => unpack([10, 5, 0]),
            (Self::VisCam, false) => {
                mesh_building::decode_srgb_floats(Vec4::from((Material::default().base_color.map(encode_srgb), 1.0)))
            }
            (Self::Magics { .. }, false) => unpack([0, 5, 10]),
            (Self::Magics { default_color } | Self::Uniform(default_color), _) => default_color,
        }
    }
}
