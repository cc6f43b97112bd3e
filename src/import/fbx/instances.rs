//! Instantiates meshes, NURBS surfaces and curves on their nodes.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{
    PARSE_PROGRESS_FRACTION, UfbxMemoryLimit, conversions::*, deformers, material::FbxMaterialCache, mesh::FbxGeometry,
    nodes,
};
use crate::{
    geometry,
    import::{
        ImportContext, WarningKind,
        conventions::{self, ensure_origin_node},
        limits,
    },
    scene::{MaterialId, Mesh, MeshId, NodeId, NodeMesh, Topology},
};

/// A scene node, and the blend channels whose shapes are its morph targets.
pub type MorphBinding<'a> = (NodeId, Vec<&'a ufbx::BlendChannel>);

pub fn add_mesh_instances<'a>(
    file: &'a ufbx::Scene,
    memory_limit: UfbxMemoryLimit,
    context: &mut ImportContext,
) -> Result<Vec<MorphBinding<'a>>> {
    let mut instancer = MeshInstancer {
        materials: FbxMaterialCache::new(file),
        is_node_hidden: resolve_hidden_nodes(file, context),
        vertex_count: 0,
    };
    let mut morph_bindings = Vec::new();
    for (index, mesh) in file.meshes.iter().enumerate() {
        context.report_progress(
            PARSE_PROGRESS_FRACTION + (1.0 - PARSE_PROGRESS_FRACTION) * index as f32 / file.meshes.len() as f32,
        )?;
        let mesh_nodes = instancer.instantiate_mesh(mesh, &mesh.element, context)?;
        let channels: Vec<_> = deformers::iter_blend_channels(mesh).collect();
        morph_bindings
            .extend(mesh_nodes.into_iter().filter(|_| !channels.is_empty()).map(|node| (node, channels.clone())));
    }
    for surface in &file.nurbs_surfaces {
        context.report_progress(1.0)?;
        let (temp_allocator, result_allocator) =
            (memory_limit.to_allocator_options(), memory_limit.to_allocator_options());
        let options = ufbx::TessellateSurfaceOpts { temp_allocator, result_allocator, ..Default::default() };
        match ufbx::tessellate_nurbs_surface(surface, options) {
            Ok(mesh) => drop(instancer.instantiate_mesh(&mesh, &surface.element, context)?),
            Err(error) => context.add_warning(
                WarningKind::CorruptData,
                format!("A NURBS surface was skipped: {}.", super::describe_error(&error)),
            ),
        }
    }
    if !file.nurbs_trim_surfaces.is_empty() {
        context.add_warning(
            WarningKind::UnsupportedFeature,
            "Trimmed NURBS surfaces are not supported. Convert them to polygons before exporting.",
        );
    }
    if !file.cache_deformers.is_empty() {
        context.add_note(WarningKind::UnsupportedFeature, "Geometry cache animation is not supported.");
    }
    let uses_dual_quaternions = |skin: &ufbx::SkinDeformer| {
        matches!(skin.skinning_method, ufbx::SkinningMethod::DualQuaternion | ufbx::SkinningMethod::BlendedDqLinear)
    };
    if file.skin_deformers.into_iter().any(uses_dual_quaternions) {
        context.add_note(
            WarningKind::UnsupportedFeature,
            "Dual-quaternion skinning is approximated by linear blend skinning, so twisted joints may lose volume.",
        );
    }
    add_curves(file, memory_limit, context);
    Ok(morph_bindings)
}

fn resolve_hidden_nodes(file: &ufbx::Scene, context: &mut ImportContext) -> Vec<bool> {
    let mut is_node_hidden = nodes::find_hidden_nodes(file);
    let mesh_nodes = || file.meshes.iter().flat_map(|mesh| mesh.element.instances.iter());
    match mesh_nodes().filter(|node| is_node_hidden[to_node_id(node).index()]).count() {
        0 => {}
        count if count < mesh_nodes().count() => {
            context.add_note(
                WarningKind::HeuristicApplied,
                format!("Hidden meshes, lower levels of detail and collision meshes were skipped: {count}."),
            );
        }
        _ => {
            context.add_note(
                WarningKind::HeuristicApplied,
                "Every mesh in the file is hidden, so visibility flags were ignored.",
            );
            is_node_hidden.fill(false);
        }
    }
    is_node_hidden
}

struct MeshInstancer<'a> {
    materials: FbxMaterialCache<'a>,
    is_node_hidden: Vec<bool>,
    vertex_count: usize,
}

impl MeshInstancer<'_> {
    /// Instantiates `source` on each visible node of `owner`. Returns the nodes that own the instances.
    fn instantiate_mesh(
        &mut self,
        source: &ufbx::Mesh,
        owner: &ufbx::Element,
        context: &mut ImportContext,
    ) -> Result<Vec<NodeId>> {
        let nodes: Vec<_> =
            owner.instances.iter().filter(|node| !self.is_node_hidden[to_node_id(node).index()]).collect();
        if nodes.is_empty() {
            return Ok(Vec::new());
        }
        let mut geometry = FbxGeometry::new(source)?;
        let mut meshes = FxHashMap::<(usize, MaterialId), MeshId>::default();
        let mut mesh_nodes = Vec::new();
        for (node_index, node) in nodes.iter().enumerate() {
            let mesh_node = ensure_origin_node(&mut context.scene, to_node_id(node), geometry.origin);
            context.scene.nodes[mesh_node].morph_weights = deformers::compute_default_weights(source);
            let skin =
                deformers::convert_skin(source, node, geometry.origin).map(|skin| context.scene.skins.push(skin));
            for (index, submesh) in geometry.submeshes.iter_mut().enumerate() {
                // A node can override the materials of a shared mesh.
                let material =
                    node.materials.get(submesh.material_slot).or(source.materials.get(submesh.material_slot));
                let material = self.materials.get_or_convert(material.map(|material| &**material), source, context);
                let mesh = match meshes.get(&(index, material)) {
                    Some(&mesh) => mesh,
                    None => {
                        let is_last_use = node_index + 1 == nodes.len();
                        let mesh = if is_last_use { submesh.take_mesh() } else { submesh.mesh.clone() };
                        let mesh =
                            self.add_mesh(Mesh { name: node.element.name.to_string(), material, ..mesh }, context)?;
                        *meshes.entry((index, material)).or_insert(mesh)
                    }
                };
                let node = conventions::ensure_origin_node(&mut context.scene, mesh_node, submesh.offset);
                context.scene.instances.push(NodeMesh { node, mesh, skin });
            }
            limits::INSTANCES.check_count(context.scene.instances.len())?;
            mesh_nodes.push(mesh_node);
        }
        Ok(mesh_nodes)
    }

    fn add_mesh(&mut self, mesh: Mesh, context: &mut ImportContext) -> Result<MeshId> {
        self.vertex_count += mesh.shape.positions.len();
        limits::VERTICES.check_count(self.vertex_count)?;
        Ok(context.scene.meshes.push(mesh))
    }
}

/// In a file with surfaces, curves are rig controls or construction lines, so they are imported only if there is no
/// surface.
fn add_curves(file: &ufbx::Scene, memory_limit: UfbxMemoryLimit, context: &mut ImportContext) {
    if !context.scene.instances.is_empty() {
        if !file.line_curves.is_empty() || !file.nurbs_curves.is_empty() {
            context.add_note(
                WarningKind::UnsupportedFeature,
                "Curves were skipped, because the file also contains surfaces.",
            );
        }
        return;
    }
    for curve in &file.line_curves {
        add_curve(curve, &curve.element, context);
    }
    for curve in &file.nurbs_curves {
        let (temp_allocator, result_allocator) =
            (memory_limit.to_allocator_options(), memory_limit.to_allocator_options());
        let options = ufbx::TessellateCurveOpts { temp_allocator, result_allocator, span_subdivision: 8 };
        match ufbx::tessellate_nurbs_curve(curve, options) {
            Ok(lines) => add_curve(&lines, &curve.element, context),
            Err(error) => context.add_warning(
                WarningKind::CorruptData,
                format!("A NURBS curve was skipped: {}.", super::describe_error(&error)),
            ),
        }
    }
}

fn add_curve(curve: &ufbx::LineCurve, owner: &ufbx::Element, context: &mut ImportContext) {
    let (origin, positions) = geometry::recenter_positions(curve.control_points.iter().copied().map(to_dvec3));
    let segments = curve
        .segments
        .iter()
        .map(|segment| &(*curve.point_indices)[segment.index_begin as usize..][..segment.num_indices as usize]);
    let indices = segments.flat_map(|segment| segment.windows(2).flatten().copied()).collect();
    let material = context.ensure_default_material();
    let mesh = context.scene.meshes.push(Mesh::new(Topology::Lines, positions, indices, material));
    for node in &owner.instances {
        let mesh_node = ensure_origin_node(&mut context.scene, to_node_id(node), origin);
        context.scene.instances.push(NodeMesh::without_skin(mesh_node, mesh));
    }
}
