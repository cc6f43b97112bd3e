//! Converts Assimp meshes, with their joint weights and morph targets.

use anyhow::{Context, Result};
use glam::{DVec3, Vec3, Vec4};

use super::ffi::{AssimpRef, aiMesh, decode_string};
use crate::{
    geometry,
    import::{
        Warning, WarningKind,
        conventions::build_influence_sets,
        mesh_building::{decode_srgb_floats, detect_color_scale, flip_uv},
        polygons::PolygonMeshBuilder,
    },
    math::BoundingBox,
    scene::{JointInfluences, MAX_UV_SETS, MaterialId, Mesh, MeshShape, MorphTarget, Topology},
};

/// Returns one mesh per topology, and the origin to which their positions are relative.
pub fn convert_mesh(
    source: AssimpRef<aiMesh>,
    morph_targets: Vec<MorphTarget>,
    flat_faces: &[bool],
    warnings: &mut Vec<Warning>,
) -> Result<(DVec3, Vec<Mesh>)> {
    let (origin, positions) = geometry::recenter_positions(source.positions().iter().copied().map(Vec3::as_dvec3));
    if origin.length() * f64::from(f32::EPSILON) > BoundingBox::from_vertices(&positions).radius() / 100.0 {
        warnings.push(Warning::new_note(
            WarningKind::UnsupportedFeature,
            "Coordinates far from the origin are rounded to seven digits.",
        ));
    }
    let mut polygons = PolygonMeshBuilder::default();
    source.iter_faces().for_each(|face| polygons.add_face(face.indices(), &positions));
    warnings.extend(polygons.collect_warnings());
    let material = MaterialId::new(source.mMaterialIndex as usize);
    let mut attributes = Mesh {
        name: decode_string(&source.mName),
        morph_targets,
        ..Mesh::new(Topology::Points, positions, Vec::new(), material)
    };
    if source.normals().iter().any(|normal| normal.length_squared() > 0.0) {
        attributes.shape.normals = source.normals().iter().map(|normal| normal.normalize_or_zero()).collect();
    }
    apply_flat_normals(source, flat_faces, &mut attributes.shape);
    let uv_sets = source.iter_uv_sets().take(MAX_UV_SETS);
    attributes.uv_sets =
        uv_sets.map(|(_, set)| set.iter().map(|uv| flip_uv(uv.x.into(), uv.y.into())).collect()).collect();
    attributes.colors = convert_vertex_colors(source);
    attributes.influence_sets = convert_joint_influences(source)?;
    Ok((origin, polygons.build_meshes(&attributes)))
}

/// Assimp imports 3DS faces as triangles with unshared vertices, so face `i` owns vertices `3i` to `3i + 2`.
fn apply_flat_normals(source: AssimpRef<aiMesh>, flat_faces: &[bool], shape: &mut MeshShape) {
    let triangles = shape.positions.as_chunks().0.iter().zip(shape.normals.as_chunks_mut::<3>().0);
    if flat_faces.len() == source.mNumFaces as usize {
        for ((&[a, b, c], normals), _) in triangles.zip(flat_faces).filter(|(_, is_flat)| **is_flat) {
            normals.fill((b - a).cross(c - a).normalize_or_zero());
        }
    }
}

fn convert_vertex_colors(source: AssimpRef<aiMesh>) -> Vec<[u16; 4]> {
    let colors = source.colors().iter().map(|color| Vec4::new(color.r, color.g, color.b, color.a));
    let color_scale = detect_color_scale(colors.clone().map(|color| color.truncate().max_element().into())) as f32;
    colors.map(|color| decode_srgb_floats((color.truncate() / color_scale).extend(1.0))).collect()
}

/// Unweighted vertices are bound to the joint that follows the last bone.
fn convert_joint_influences(source: AssimpRef<aiMesh>) -> Result<Vec<Vec<JointInfluences>>> {
    let bone_count = u16::try_from(source.bones().count()).ok().context("a skin exceeds the limit of 65535 bones")?;
    if bone_count == 0 {
        return Ok(Vec::new());
    }
    let mut vertices = vec![Vec::new(); source.positions().len()];
    for (bone, joint) in source.bones().zip(0..=bone_count) {
        for weight in bone.weights() {
            vertices
                .get_mut(weight.mVertexId as usize)
                .into_iter()
                .for_each(|vertex| vertex.push((joint, weight.mWeight)));
        }
    }
    Ok(build_influence_sets(vertices.into_iter(), bone_count))
}

/// `target` stores offsets if `is_relative`, and otherwise absolute values. A vertex count mismatch yields no offsets.
pub fn convert_morph_target(
    base: AssimpRef<aiMesh>,
    target: Option<AssimpRef<aiMesh>>,
    is_relative: bool,
) -> MorphTarget {
    let compute_offsets = |attribute: fn(AssimpRef<aiMesh>) -> &'static [Vec3]| {
        let (from, to) = (attribute(base), target.map_or(&[][..], attribute));
        let compute_offset = |(&from, &to): (&Vec3, &Vec3)| if is_relative { to } else { to - from };
        if from.len() == to.len() { from.iter().zip(to).map(compute_offset).collect() } else { Vec::new() }
    };
    let (positions, normals) = (compute_offsets(AssimpRef::positions), compute_offsets(AssimpRef::normals));
    MorphTarget { offsets: MeshShape { positions, normals, ..MeshShape::default() } }
}
