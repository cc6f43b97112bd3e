//! Generates normals for each primitive class, and splits it into one mesh per node and material.

use anyhow::Result;
use glam::{DVec3, Vec2, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    back_faces::find_paired_triangles,
    faces::{PerPrimitiveClass, PrimitiveAssignments, SceneAssignments},
    merge::MergedGeometry,
};
use crate::{
    geometry::{SeamMode, SmoothingMode, compute_local_origin, generate_normals, split_mesh, weld_vertices},
    import::{ImportContext, WarningKind, mesh_building},
    math::BoundingBox,
    scene::{MaterialId, Mesh, NodeId, NodeTransform, Topology},
};

/// `file_vertex_count` is the length of the file's longest attribute array.
pub fn add_to_scene(
    assignments: SceneAssignments,
    geometry: PerPrimitiveClass<MergedGeometry>,
    file_vertex_count: usize,
    context: &mut ImportContext,
) -> Result<()> {
    let origin = compute_local_origin(geometry.iter().flatten().flat_map(|merged| &merged.positions).copied());
    context.scene.nodes[assignments.root].transform = NodeTransform::from_translation(origin);

    let mut single_sided_meshes = FxHashSet::default();
    let topologies = [Topology::Points, Topology::Lines, Topology::Triangles];
    for ((topology, classes), geometry) in topologies.into_iter().zip(assignments.classes).zip(geometry) {
        for (PrimitiveAssignments { owners, smoothing_modes }, mut merged) in classes.into_iter().zip(geometry) {
            let Some(&(_, material)) = owners.first() else { continue };
            context.report_progress(0.9)?;
            if let Some(message) = merged.triangulator.warning() {
                context.add_warning(WarningKind::CorruptData, message);
            }
            let paired_mask =
                find_paired_triangles(&std::mem::take(&mut merged.face_signatures), |triangle| owners[triangle].1);
            let batch_count = merged.batch_count;
            let (mut mesh, cluster) = merged.into_mesh(topology, origin, material);
            // Each batch has its own copy of a shared vertex, which is significant if the faces have no spatial order.
            if batch_count > 1 && mesh.shape.positions.len() > file_vertex_count + file_vertex_count / 8 {
                mesh = weld_preserving_order(&mesh);
            }
            generate_missing_normals(&mut mesh, &smoothing_modes);
            let cluster = cluster.unwrap_or_default();
            for (key, mut submesh) in split_by_key(mesh, &owners, &paired_mask, &cluster.mask) {
                remove_padding_attributes(&mut submesh);
                single_sided_meshes.extend(key.is_paired.then_some(context.scene.meshes.len()));
                let offset = if key.is_distant { cluster.origin } else { DVec3::ZERO };
                mesh_building::add_mesh_at(context, key.node, offset, Mesh { material: key.material, ..submesh });
            }
        }
    }
    set_glass_thickness(context);
    make_single_sided(&single_sided_meshes, context);
    Ok(())
}

/// The properties that all primitives of one mesh share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ObjMeshKey {
    node: NodeId,
    material: MaterialId,
    is_paired: bool,
    is_distant: bool,
}

/// `paired_mask` and `distant_mask` may be empty.
fn split_by_key(
    mesh: Mesh,
    owners: &[(NodeId, MaterialId)],
    paired_mask: &[bool],
    distant_mask: &[bool],
) -> Vec<(ObjMeshKey, Mesh)> {
    let create_key = |(node, material)| ObjMeshKey { node, material, is_paired: false, is_distant: false };
    if !paired_mask.contains(&true) && distant_mask.is_empty() {
        return split_mesh(mesh, owners).into_iter().map(|(owner, submesh)| (create_key(owner), submesh)).collect();
    }
    let keys = owners.iter().enumerate().map(|(primitive, &owner)| {
        let [is_paired, is_distant] = [paired_mask, distant_mask].map(|mask| mask.get(primitive) == Some(&true));
        ObjMeshKey { is_paired, is_distant, ..create_key(owner) }
    });
    split_mesh(mesh, &keys.collect::<Vec<_>>())
}

/// Copies a material if other meshes also use it.
fn make_single_sided(mesh_indices: &FxHashSet<usize>, context: &mut ImportContext) {
    let other_meshes = context.scene.meshes.iter().enumerate().filter(|(index, _)| !mesh_indices.contains(index));
    let shared: FxHashSet<_> = other_meshes.map(|(_, mesh)| mesh.material).collect();
    let mut copies = FxHashMap::default();
    for (_, mesh) in context.scene.meshes.iter_mut().enumerate().filter(|(index, _)| mesh_indices.contains(index)) {
        if shared.contains(&mesh.material) {
            let original = mesh.material;
            mesh.material =
                *copies.entry(original).or_insert_with(|| context.materials.push(context.materials[original].clone()));
        }
        context.materials[mesh.material].double_sided = false;
    }
}

/// MTL has no thickness, so refractive glass takes the smallest extent of its thinnest mesh. A flat pane gets zero.
fn set_glass_thickness(context: &mut ImportContext) {
    for mesh in context.scene.meshes.iter() {
        let material = &mut context.materials[mesh.material];
        if material.thickness > 0.0 {
            let extent = BoundingBox::from_vertices(&mesh.shape.positions).size().min_element();
            material.thickness = material.thickness.min(extent as f32);
        }
    }
}

/// Keeps the vertices in the order of the file's corners, which may differ from that of the triangles.
fn weld_preserving_order(mesh: &Mesh) -> Mesh {
    let welded = weld_vertices(mesh, &Vec::from_iter(0..mesh.shape.positions.len() as u32));
    Mesh { indices: mesh.indices.iter().map(|&vertex| welded.indices[vertex as usize]).collect(), ..welded }
}

fn generate_missing_normals(mesh: &mut Mesh, smoothing_modes: &[SmoothingMode]) {
    if mesh.shape.normals.iter().any(|&normal| normal != Vec3::ZERO) {
        return;
    }
    mesh.shape.normals = Vec::new();
    let is_flat = !smoothing_modes.is_empty() && smoothing_modes.iter().all(|&mode| mode == SmoothingMode::Flat);
    if mesh.topology == Topology::Triangles && !is_flat {
        generate_normals(mesh, smoothing_modes, SeamMode::Join);
    }
}

/// Removes attributes that were filled with defaults only because other meshes have them.
fn remove_padding_attributes(submesh: &mut Mesh) {
    submesh.uv_sets.retain(|uvs| uvs.iter().any(|&uv| uv != Vec2::ZERO));
    if submesh.colors.iter().all(|&color| color == [u16::MAX; 4]) {
        submesh.colors = Vec::new();
    }
}
