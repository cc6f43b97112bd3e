//! Converts a glTF primitive to a [`Mesh`] (glTF 2.0, section 3.7.2).

use anyhow::{Context, Result, bail, ensure};
use bytemuck::cast_vec;
use glam::{Vec2, Vec3, Vec4};

use super::{
    accessor::AccessorReader,
    buffers::BufferStorage,
    draco::DracoMesh,
    schema::{AttributeMap, GltfPrimitive},
    strided_view::{ComponentValue, ElementSelection},
};
use crate::{
    import::{ImportError, Warning, WarningKind, limits},
    scene::{JointInfluences, MAX_UV_SETS, MaterialId, Mesh, MeshShape, MorphTarget, Topology},
};

const TRIANGLES_MODE: usize = 4;

pub struct DecodedPrimitive {
    pub mesh: Mesh,
    /// The attributes that were skipped. Each text is a clause, to which the caller adds the mesh name.
    pub warnings: Vec<Warning>,
}

pub fn read_primitive(
    storage: &BufferStorage,
    primitive: &GltfPrimitive,
    material: MaterialId,
) -> Result<DecodedPrimitive> {
    let draco =
        primitive.extensions.draco.as_ref().map(|json| DracoMesh::decode_primitive(storage, json)).transpose()?;
    let positions = AccessorReader::new(
        storage,
        *primitive.attributes.get("POSITION").context("the primitive has no POSITION attribute")?,
    )?;
    let mut mode = primitive.mode.map_or(TRIANGLES_MODE, |mode| mode.0);
    let mut used_vertices = None;
    let (count, indices) = if let Some(draco) = &draco {
        // Draco decodes triangle strips as triangle lists.
        mode = mode.min(TRIANGLES_MODE);
        (draco.vertex_count(), Some(draco.collect_indices()).filter(|_| mode == TRIANGLES_MODE))
    } else {
        ensure!(
            positions.is_stored(),
            ImportError::new(
                WarningKind::UnsupportedFeature,
                "the POSITION accessor has no data, or requires an unsupported extension"
            )
        );
        positions.validate_bounds()?;
        limits::VERTICES.check_count(positions.count)?;
        let indices = primitive.indices.map(|index| AccessorReader::new(storage, index)?.read_all_elements::<u32, 1>());
        let mut indices = indices.transpose()?.map(Vec::into_flattened);
        used_vertices = indices.as_mut().and_then(|indices| compact_indices(indices, positions.count));
        (positions.count, indices)
    };

    let selection = used_vertices.as_deref().map_or(ElementSelection::First(count), ElementSelection::Indexed);
    let mut vertices =
        VertexAttributeReader { storage, attributes: &primitive.attributes, draco, selection, warnings: Vec::new() };
    let positions = cast_vec(vertices.read_attribute::<f32, 3>("POSITION")?);
    let (topology, indices) = convert_to_list_topology(mode, indices.unwrap_or_else(|| (0..count as u32).collect()))?;
    let mut mesh = Mesh::new(topology, positions, indices, material);
    vertices.add_attributes(&mut mesh);
    // Morph targets are never Draco-compressed.
    vertices.draco = None;
    mesh.morph_targets =
        primitive.targets.iter().map(|target| vertices.read_morph_target(target, &mesh.shape)).collect();
    Ok(DecodedPrimitive { mesh, warnings: vertices.warnings })
}

/// Exporters often share one vertex accessor among all primitives of a mesh. If `indices` references only a subset,
/// returns the referenced vertices and remaps `indices` to them. An out-of-range index stays out of range.
fn compact_indices(indices: &mut [u32], vertex_count: usize) -> Option<Vec<u32>> {
    let (first, last) = indices.iter().fold((u32::MAX, 0), |(first, last), &index| (first.min(index), last.max(index)));
    let end = (last as usize).saturating_add(1).min(vertex_count);
    if first == 0 && end == vertex_count && indices.len() >= vertex_count {
        return None;
    }
    // Stores the new index + 1, so that 0 means unreferenced and untouched pages are never committed.
    let mut remap = vec![0_u32; end.saturating_sub(first as usize)];
    let mut used_vertices = Vec::new();
    for index in indices {
        let Some(slot) = remap.get_mut((*index - first) as usize) else { continue };
        if *slot == 0 {
            used_vertices.push(*index);
            *slot = used_vertices.len() as u32;
        }
        *index = *slot - 1;
    }
    Some(used_vertices)
}

/// Converts line loops, strips and fans to line or triangle lists.
fn convert_to_list_topology(mode: usize, indices: Vec<u32>) -> Result<(Topology, Vec<u32>)> {
    let iter_segments = || indices.array_windows::<2>().flatten().copied();
    Ok(match mode {
        0 => (Topology::Points, indices),
        1 => (Topology::Lines, indices),
        2 => (
            Topology::Lines,
            iter_segments().chain(indices.last().into_iter().chain(indices.first()).copied()).collect(),
        ),
        3 => (Topology::Lines, iter_segments().collect()),
        TRIANGLES_MODE => (Topology::Triangles, indices),
        5 => {
            let orient_triangle = |(triangle_index, &[a, b, c]): (usize, &[u32; 3])| {
                if triangle_index % 2 == 0 { [a, b, c] } else { [a, c, b] }
            };
            (Topology::Triangles, indices.array_windows().enumerate().flat_map(orient_triangle).collect())
        }
        6 => (Topology::Triangles, indices.array_windows().skip(1).flat_map(|&[a, b]| [a, b, indices[0]]).collect()),
        _ => bail!("{mode} is not a primitive mode"),
    })
}

/// Reads the attributes of the vertices that one primitive references.
struct VertexAttributeReader<'a> {
    storage: &'a BufferStorage<'a>,
    attributes: &'a AttributeMap,
    draco: Option<DracoMesh<'a>>,
    selection: ElementSelection<'a>,
    warnings: Vec<Warning>,
}

impl<'a> VertexAttributeReader<'a> {
    /// Returns an empty list if the primitive has no attribute `name`.
    fn read_attribute<S: ComponentValue, const N: usize>(&self, name: &str) -> Result<Vec<[S; N]>> {
        let Some(&index) = self.attributes.get(name) else { return Ok(Vec::new()) };
        let mut accessor = AccessorReader::new(self.storage, index)?;
        // Integer colours must be normalized, but some exporters omit the flag.
        accessor.normalized |= name == "COLOR_0";
        let compressed = self.draco.as_ref().and_then(|draco| draco.read_attribute(name, accessor.normalized));
        compressed.unwrap_or_else(|| accessor.read_elements(self.selection))
    }

    /// Returns an empty list, and records a warning, if the attribute is invalid.
    fn read_optional_attribute<S: ComponentValue, const N: usize>(&mut self, name: &str) -> Vec<[S; N]> {
        self.read_attribute(name).unwrap_or_else(|error| {
            self.warnings
                .push(Warning::new_problem(WarningKind::from_error(&error), format!("{name} was skipped: {error:#}")));
            Vec::new()
        })
    }

    fn add_attributes(&mut self, mesh: &mut Mesh) {
        mesh.shape.normals = cast_vec(self.read_optional_attribute::<f32, 3>("NORMAL"));
        if !mesh.shape.normals.is_empty() {
            mesh.shape.tangents = self.read_optional_attribute("TANGENT").into_iter().map(Vec4::from_array).collect();
        }
        mesh.uv_sets = self.read_uv_sets();
        mesh.colors = self.read_colors();
        mesh.influence_sets =
            (0..).map(|set| self.read_joint_influences(set)).take_while(|set| !set.is_empty()).collect();
    }

    /// Materials reference UV sets by index, so a missing set before the last one is filled with zeros.
    fn read_uv_sets(&mut self) -> Vec<Vec<Vec2>> {
        const NAMES: [&str; MAX_UV_SETS] = ["TEXCOORD_0", "TEXCOORD_1", "TEXCOORD_2", "TEXCOORD_3"];
        let mut sets = Vec::from(NAMES.map(|name| cast_vec(self.read_optional_attribute::<f32, 2>(name))));
        sets.truncate(sets.iter().rposition(|set| !set.is_empty()).map_or(0, |last| last + 1));
        sets.iter_mut().for_each(|set| set.resize(self.selection.count(), Vec2::ZERO));
        sets
    }

    fn read_colors(&mut self) -> Vec<[u16; 4]> {
        let Some(&index) = self.attributes.get("COLOR_0") else { return Vec::new() };
        let quantize_color = |color: [f32; 4]| color.map(|channel| (channel * 65535.0 + 0.5) as u16);
        if AccessorReader::new(self.storage, index).is_ok_and(|accessor| accessor.component_count == 3) {
            self.read_optional_attribute("COLOR_0")
                .into_iter()
                .map(|[red, green, blue]| quantize_color([red, green, blue, 1.0]))
                .collect()
        } else {
            self.read_optional_attribute("COLOR_0").into_iter().map(quantize_color).collect()
        }
    }

    fn read_joint_influences(&mut self, set: usize) -> Vec<JointInfluences> {
        let joints = self.read_optional_attribute::<u32, 4>(&format!("JOINTS_{set}"));
        let weights = self.read_optional_attribute::<f32, 4>(&format!("WEIGHTS_{set}"));
        let pairs = joints.into_iter().zip(weights);
        pairs.map(|(joints, weights)| JointInfluences { joints: joints.map(|joint| joint as u16), weights }).collect()
    }

    fn read_morph_target(&mut self, target: &'a AttributeMap, shape: &MeshShape) -> MorphTarget {
        self.attributes = target;
        if target.keys().any(|name| name.starts_with("TEXCOORD") || name.starts_with("COLOR")) {
            self.warnings.push(Warning::new_note(
                WarningKind::UnsupportedFeature,
                "morph targets for colours and texture coordinates are not supported",
            ));
        }
        let mut read_offsets = |name, is_required: bool| -> Vec<Vec3> {
            if is_required { cast_vec(self.read_optional_attribute::<f32, 3>(name)) } else { Vec::new() }
        };
        let positions = read_offsets("POSITION", true);
        let normals = read_offsets("NORMAL", !shape.normals.is_empty());
        let tangents =
            read_offsets("TANGENT", !shape.tangents.is_empty()).iter().map(|offset| offset.extend(0.0)).collect();
        MorphTarget { offsets: MeshShape { positions, normals, tangents } }
    }
}
