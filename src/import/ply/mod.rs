//! PLY, the Stanford polygon format: meshes, edges and point clouds.

mod ascii;
mod attributes;
mod compressed_splats;
mod faces;
mod header;
mod table;

use anyhow::{Context, Result, ensure};
use glam::{DVec3, Vec3};

use self::{
    faces::TriangulatedFaces,
    header::{PlyEncoding, PlyHeader},
    table::ElementTable,
};
use super::{ImportContext, WarningKind, limits, mesh_building, text};
use crate::{
    geometry::{DistantCluster, SeamMode, generate_normals, split_mesh},
    scene::{ColorChannel, Material, MaterialId, Mesh, TextureMap, TextureSlot, Topology},
};

pub fn read_ply(bytes: &[u8], context: &mut ImportContext) -> Result<()> {
    let is_binary = memchr::memmem::find(&bytes[..bytes.len().min(1 << 16)], b"binary_").is_some();
    let text = (!is_binary).then(|| text::decode_text(bytes));
    let (mut header, mut body) = PlyHeader::parse_header(text.as_deref().map_or(bytes, str::as_bytes))?;
    let encoding = header.encoding.context("the PLY header has no format line")?;
    let transcoded;
    if encoding == PlyEncoding::Ascii {
        transcoded = ascii::transcode_to_binary(body, &mut header.elements, context)?;
        body = &transcoded;
    }
    let tables = header
        .elements
        .iter()
        .map(|element| ElementTable::take_records(element, &mut body, encoding == PlyEncoding::BigEndian));
    let tables: Vec<_> = tables.collect();
    let is_truncated =
        |table: &&ElementTable| table.record_count < table.element.count && !table.element.properties.is_empty();
    if let Some(ElementTable { element, record_count, .. }) = tables.iter().find(is_truncated) {
        let cause = format!(
            "the header declares {} {} records, but the file contains {record_count}",
            element.count, element.name
        );
        ensure!(*record_count > 0 || element.name != "vertex", "truncated PLY file: {cause}");
        context.add_warning(WarningKind::TruncatedData, format!("Truncated PLY file: {cause}."));
    } else if !body.trim_ascii().is_empty() {
        context.add_warning(WarningKind::CorruptData, "Data after the declared records was ignored.");
    }
    PlyModel { tables: &tables, texture_names: &header.texture_names }.add_to_scene(context)
}

struct PlyModel<'a> {
    tables: &'a [ElementTable<'a>],
    texture_names: &'a [String],
}

impl PlyModel<'_> {
    fn find_table(&self, name: &str) -> Option<&ElementTable<'_>> {
        self.tables.iter().find(|table| table.element.name == name && table.record_count > 0)
    }

    fn add_to_scene(&self, context: &mut ImportContext) -> Result<()> {
        let vertices = self.find_table("vertex").context("the file has no vertices")?;
        limits::VERTICES.check_count(vertices.record_count)?;
        context.report_progress(0.6)?;
        let is_compressed = compressed_splats::is_compressed(vertices);
        let ((origin, positions), colors) = if is_compressed {
            let (positions, colors) = compressed_splats::decode_splats(vertices, self.find_table("chunk"))?;
            ((DVec3::ZERO, positions), colors)
        } else {
            (attributes::read_positions(vertices)?, attributes::read_colors(vertices))
        };
        let node = mesh_building::add_node(context, context.get_model_name(), None, origin);
        let mut mesh =
            Mesh { colors, ..Mesh::new(Topology::Triangles, positions, Vec::new(), context.ensure_default_material()) };
        mesh.shape.normals = attributes::read_normals(vertices);
        mesh.uv_sets.extend(attributes::read_uvs(vertices));
        context.report_progress(0.7)?;

        let lines = self
            .find_table("edge")
            .map(|edges| faces::read_edges(edges, &mesh))
            .filter(|lines| !lines.indices.is_empty());
        let faces = self.read_triangles(&mut mesh, context)?;
        context.report_progress(0.8)?;
        if let Some(lines) = lines {
            mesh_building::add_mesh(context, node, Mesh { topology: Topology::Lines, ..lines });
        } else if mesh.indices.is_empty() {
            if is_compressed || vertices.find_scalars(&[attributes::SPLAT_COLOR_PROPERTIES]).is_some() {
                context.add_note(WarningKind::UnsupportedFeature, "Gaussian splats are shown as points.");
            }
            (mesh.topology, mesh.indices) = (Topology::Points, (0..vertices.record_count as u32).collect());
        }
        if mesh.indices.is_empty() {
            return Ok(());
        }

        let cluster = attributes::rebase_positions(vertices, origin, &mut mesh);
        let is_surface = mesh.topology == Topology::Triangles;
        let materials = if is_surface { self.finish_surface(&mut mesh, &faces, context) } else { Vec::new() };
        if cluster.is_none() && materials.is_empty() {
            mesh_building::add_mesh(context, node, mesh);
            return Ok(());
        }
        let DistantCluster { origin, mask } = cluster.unwrap_or_default();
        let get_key =
            |primitive| (*materials.get(primitive).unwrap_or(&mesh.material), mask.get(primitive) == Some(&true));
        let keys: Vec<_> = (0..mesh.primitive_count()).map(get_key).collect();
        for ((material, is_distant), part) in split_mesh(mesh, &keys) {
            mesh_building::add_mesh_at(
                context,
                node,
                if is_distant { origin } else { DVec3::ZERO },
                Mesh { material, ..part },
            );
        }
        Ok(())
    }

    /// Moves the indices into `mesh`.
    fn read_triangles(&self, mesh: &mut Mesh, context: &mut ImportContext) -> Result<TriangulatedFaces> {
        let positions = &mesh.shape.positions;
        let mut faces = TriangulatedFaces::default();
        if let Some(table) = self.find_table("face") {
            limits::PRIMITIVES.check_count(table.record_count)?;
            faces = TriangulatedFaces::from_table(table, positions);
            faces.warning.into_iter().for_each(|warning| context.add_warning(WarningKind::CorruptData, warning));
            if faces.invalid_face_count > 0 {
                context.add_warning(
                    WarningKind::CorruptData,
                    format!("Faces with out-of-range vertex indices were skipped: {}.", faces.invalid_face_count),
                );
            }
        }
        let declares_faces = |table: &ElementTable| table.element.name == "face" && table.element.count > 0;
        if faces.indices.is_empty() && self.tables.iter().any(declares_faces) {
            context.add_warning(WarningKind::CorruptData, "No face has a readable list of three or more vertices.");
        }
        mesh.indices = std::mem::take(&mut faces.indices);
        mesh.indices.extend(
            self.find_table("tristrips")
                .into_iter()
                .flat_map(|table| faces::read_triangle_strips(table, positions.len())),
        );
        Ok(faces)
    }

    /// Returns the material of each triangle, or an empty vector if all use `mesh.material`.
    fn finish_surface(
        &self,
        mesh: &mut Mesh,
        faces: &TriangulatedFaces,
        context: &mut ImportContext,
    ) -> Vec<MaterialId> {
        if mesh.shape.normals.is_empty() {
            // A closed surface has half as many vertices as triangles. Far more means that faces do not share vertices.
            let is_split = !mesh.uv_sets.is_empty() || mesh.shape.positions.len() > mesh.primitive_count();
            generate_normals(mesh, &[], if is_split { SeamMode::Join } else { SeamMode::Keep });
        }
        let face_table = self.find_table("face").filter(|_| self.find_table("tristrips").is_none());
        if let Some(table) = face_table {
            faces.apply_face_attributes(table, mesh);
        }
        if mesh.uv_sets.is_empty() || self.texture_names.is_empty() {
            mesh_building::blend_vertex_alpha(context, mesh);
            return Vec::new();
        }

        let textures: Vec<_> = self.texture_names.iter().map(|name| add_textured_material(name, context)).collect();
        let Some(texture_indices) = face_table.and_then(|table| table.find_scalar(&["texnumber"])) else {
            mesh.material = textures[0];
            return Vec::new();
        };
        let get_material = |triangle: usize| {
            let texture_index = texture_indices.read_value(faces.get_source_corner(3 * triangle).0);
            textures.get(texture_index as usize).filter(|_| texture_index >= 0.0).copied().unwrap_or(mesh.material)
        };
        (0..mesh.primitive_count()).map(get_material).collect()
    }
}

fn add_textured_material(name: &str, context: &mut ImportContext) -> MaterialId {
    let image = context.request_image(name);
    if !context.has_image(image) {
        return context.ensure_default_material();
    }
    let maps = [(TextureSlot::BaseColor, TextureMap::new(image, ColorChannel::Red))].into();
    context.add_material(Material { name: name.into(), maps, base_color: Vec3::ONE, ..Material::default() })
}
