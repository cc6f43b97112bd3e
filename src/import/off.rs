//! OFF, as in section 4.2.5 of the Geomview manual: polygons or points, with per-vertex or per-face colors.

use anyhow::{Context, Result, ensure};
use glam::{DVec3, DVec4, Vec2};

use super::{
    ImportContext, WarningKind, limits, mesh_building,
    polygons::PolygonMeshBuilder,
    text::{self, LineTokens},
};
use crate::{
    geometry::select_vertices,
    scene::{Mesh, Topology},
};

/// The sRGB color of an uncolored vertex or face in a file that has colors.
const DEFAULT_COLOR: DVec4 = DVec4::new(0.7, 0.7, 0.7, 1.0);

pub fn read_off(bytes: &[u8], context: &mut ImportContext) -> Result<()> {
    let text = text::decode_text(bytes);
    let uncommented = text::split_lines(text.as_bytes()).filter_map(|line| line.split(|&byte| byte == b'#').next());
    let mut lines = uncommented.filter(|line| !line.is_empty()).map(LineTokens);
    let mut header = OffHeader::parse_lines(&mut lines)?;
    let mut lines = lines.peekable();
    lines.peek().into_iter().for_each(|&line| header.detect_attribute_order(line));
    let vertices = lines.by_ref().take(header.vertex_count).map(|line| header.parse_vertex(line));
    let vertices: Vec<_> = vertices.collect::<Option<_>>().context("a vertex has too few values")?;
    ensure!(
        vertices.len() == header.vertex_count,
        "truncated OFF file: the header declares {} vertices, but the file contains {}",
        header.vertex_count,
        vertices.len()
    );
    context.report_progress(0.4)?;
    let mut faces: Vec<_> = lines.take(header.face_count).filter_map(OffFace::parse_line).collect();
    if faces.len() < header.face_count {
        context.add_warning(
            WarningKind::TruncatedData,
            format!(
                "Truncated or corrupt OFF file: the header declares {} faces, but the file contains {}.",
                header.face_count,
                faces.len()
            ),
        );
    }
    if faces.is_empty() {
        faces.extend((0..vertices.len() as u32).map(|vertex| OffFace { corners: vec![vertex], color: None }));
    }
    context.report_progress(0.7)?;

    let mut positions: Vec<_> = vertices.iter().map(|vertex| vertex.position).collect();
    let mut attributes = Mesh::new(Topology::Points, Vec::new(), Vec::new(), context.ensure_default_material());
    attributes.shape.normals = vertices.iter().filter_map(|vertex| Some(vertex.normal?.as_vec3())).collect();
    attributes.uv_sets = vec![vertices.iter().filter_map(|vertex| vertex.uv).collect()];
    attributes.uv_sets.retain(|set| !set.is_empty());
    attributes.colors = normalize_colors(vertices.iter().map(|vertex| vertex.color));
    if attributes.colors.windows(2).all(|pair| pair[0] == pair[1]) && faces.iter().any(|face| face.color.is_some()) {
        attributes = apply_face_colors(&attributes, &mut positions, &mut faces);
    }
    mesh_building::blend_vertex_alpha(context, &mut attributes);
    let mut polygons = PolygonMeshBuilder::default();
    faces.iter().for_each(|face| polygons.add_face(&face.corners, &positions));
    context.record_warnings(polygons.collect_warnings());
    let node = mesh_building::add_node(context, context.get_model_name(), None, DVec3::ZERO);
    for (origin, mesh) in polygons.build_recentered_meshes(attributes, &positions) {
        mesh_building::add_mesh_at(context, node, origin, mesh);
    }
    Ok(())
}

struct OffHeader {
    has_normals: bool,
    has_uvs: bool,
    /// Geomview puts the normal before the color. MeshLab puts it after, and writes the keyword `NCOFF`.
    has_normal_last: bool,
    vertex_count: usize,
    face_count: usize,
}

struct OffVertex {
    position: DVec3,
    normal: Option<DVec3>,
    color: Option<OffColor>,
    uv: Option<Vec2>,
}

impl OffHeader {
    /// The keyword, `[ST][C][N]OFF`, is optional. The counts may follow it on the same line, even without a space.
    fn parse_lines<'a>(lines: &mut impl Iterator<Item = LineTokens<'a>>) -> Result<Self> {
        let LineTokens(first_line) = lines.next().context("the file contains only comments")?;
        let keyword = memchr::memmem::find(first_line, b"OFF");
        let (prefix, remainder) = keyword.map_or((&[][..], first_line), |offset| {
            (&first_line[..offset], LineTokens(&first_line[offset + 3..]).trim_remainder())
        });
        ensure!(!remainder.starts_with(b"BINARY"), "binary OFF is not supported; export it as text, or as PLY");
        ensure!(prefix.iter().all(|letter| b"STCN".contains(letter)), "only three-dimensional OFF is supported");
        let mut counts =
            if remainder.is_empty() { lines.next().context("truncated OFF header")? } else { LineTokens(remainder) };
        let (vertex_count, face_count) = counts
            .next_number()
            .zip(counts.next_number())
            .context("invalid OFF header: expected the vertex and face counts")?;
        limits::VERTICES.check_count(vertex_count as i64).and(limits::PRIMITIVES.check_count(face_count as i64))?;
        let (has_normals, has_uvs) = (prefix.contains(&b'N'), prefix.contains(&b'T'));
        let has_normal_last = prefix.ends_with(b"NC");
        Ok(Self {
            has_normals,
            has_uvs,
            has_normal_last,
            vertex_count: vertex_count as usize,
            face_count: face_count as usize,
        })
    }

    /// Exporters contradict their own keyword, so if only one order gives a unit-length normal, that order is used.
    fn detect_attribute_order(&mut self, first_vertex: LineTokens) {
        let has_unit_normal = |has_normal_last| {
            let vertex = Self { has_normal_last, ..*self }.parse_vertex(first_vertex);
            vertex.and_then(|vertex| vertex.normal).is_some_and(|normal| (normal.length() - 1.0).abs() < 0.01)
        };
        self.has_normal_last ^= !has_unit_normal(self.has_normal_last) && has_unit_normal(!self.has_normal_last);
    }

    /// A color has three or four components, so the attributes after it are indexed from the end of the line.
    fn parse_vertex(&self, mut tokens: LineTokens) -> Option<OffVertex> {
        let position = tokens.next_vector()?;
        let numbers: Vec<_> = tokens.map_while(text::parse_number).collect();
        let (remainder, uv) = numbers.split_at(numbers.len().checked_sub(if self.has_uvs { 2 } else { 0 })?);
        let (color, normal) = match (self.has_normals, self.has_normal_last) {
            (false, _) => (remainder, None),
            (true, false) => remainder.split_first_chunk().map(|(normal, color)| (color, Some(*normal)))?,
            (true, true) => remainder.split_last_chunk().map(|(color, normal)| (color, Some(*normal)))?,
        };
        let uv = uv.first_chunk().map(|&[u, v]| mesh_building::flip_uv(u, v));
        Some(OffVertex {
            position,
            normal: normal.map(DVec3::from_array),
            color: OffColor::from_numbers(color.iter().copied()),
            uv,
        })
    }
}

#[derive(Clone, Copy)]
struct OffColor {
    rgb: DVec3,
    alpha: Option<f64>,
}

impl OffColor {
    fn from_numbers(mut numbers: impl Iterator<Item = f64>) -> Option<Self> {
        Some(Self { rgb: DVec3::new(numbers.next()?, numbers.next()?, numbers.next()?), alpha: numbers.next() })
    }
}

struct OffFace {
    corners: Vec<u32>,
    color: Option<OffColor>,
}

impl OffFace {
    fn parse_line(mut tokens: LineTokens) -> Option<Self> {
        let count = tokens.next_number().filter(|&count| count >= 1.0)? as usize;
        let corner = |_| tokens.next_number().filter(|&corner| corner >= 0.0).map(|corner| corner as u32);
        let corners = (0..count).map(corner).collect::<Option<_>>()?;
        // A single number is an index into a color map that the file does not contain, and is ignored.
        Some(Self { corners, color: OffColor::from_numbers(tokens.map_while(text::parse_number)) })
    }
}

/// Returns an empty vector if all `colors` are `None`.
fn normalize_colors(colors: impl Iterator<Item = Option<OffColor>> + Clone) -> Vec<[u16; 4]> {
    let Some(max_color) = colors.clone().flatten().map(|color| color.rgb).reduce(DVec3::max) else { return Vec::new() };
    let color_scale = mesh_building::detect_color_scale(max_color.to_array());
    let alpha_scale = mesh_building::detect_color_scale(colors.clone().filter_map(|color| color?.alpha));
    let normalize =
        |OffColor { rgb, alpha }| (rgb / color_scale).extend(alpha.map_or(1.0, |alpha| alpha / alpha_scale));
    colors.map(|color| mesh_building::decode_srgb_floats(color.map_or(DEFAULT_COLOR, normalize).as_vec4())).collect()
}

/// Duplicates the vertices of each face and assigns them the face color.
fn apply_face_colors(attributes: &Mesh, positions: &mut Vec<DVec3>, faces: &mut [OffFace]) -> Mesh {
    let (mut source_vertices, mut corner_colors) = (Vec::new(), Vec::new());
    let face_colors = normalize_colors(faces.iter().map(|face| face.color));
    for (face, color) in faces.iter_mut().zip(face_colors) {
        for corner in &mut face.corners {
            if (*corner as usize) < positions.len() {
                source_vertices.push(*corner);
                corner_colors.push(color);
                *corner = source_vertices.len() as u32 - 1;
            } else {
                *corner = u32::MAX;
            }
        }
    }
    *positions = source_vertices.iter().map(|&vertex| positions[vertex as usize]).collect();
    Mesh { colors: corner_colors, ..select_vertices(attributes, &source_vertices, Vec::new()) }
}
