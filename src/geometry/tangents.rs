//! MikkTSpace tangent generation (Mikkelsen, "Simulation of Wrinkled Surfaces Revisited", 2008).

use bytemuck::cast_slice;
use glam::Vec4;
use meshopt::TangentOptions;

use super::vertices::duplicate_vertices;
use crate::scene::{Mesh, Topology};

/// Generates tangents for `uv_set`, appending vertices where adjacent triangles disagree, as at a mirror seam.
/// Does nothing unless the mesh has triangles, normals and that UV set.
pub fn generate_tangents(mesh: &mut Mesh, uv_set: usize) {
    let Some(uvs) = mesh.uv_sets.get(uv_set) else { return };
    if mesh.topology != Topology::Triangles || mesh.shape.normals.is_empty() {
        return;
    }
    let (positions, normals) = (cast_slice(&mesh.shape.positions), cast_slice(&mesh.shape.normals));
    let corner_tangents = meshopt::generate_tangents(
        Some(&mesh.indices),
        positions,
        normals,
        cast_slice(uvs),
        TangentOptions::Compatible,
    );
    // MikkTSpace's bitangent follows v, which points down the image here. glTF's bitangent points up.
    assign_tangents(mesh, corner_tangents.into_iter().map(|[x, y, z, sign]| Vec4::new(x, y, z, -sign)));
}

/// The first tangent keeps the vertex, and each different tangent gets a duplicate.
fn assign_tangents(mesh: &mut Mesh, corner_tangents: impl Iterator<Item = Vec4>) {
    let mut tangents = vec![None; mesh.shape.positions.len()];
    let mut copies = rustc_hash::FxHashMap::default();
    let mut sources = Vec::new();
    for (index, tangent) in mesh.indices.iter_mut().zip(corner_tangents) {
        if *tangents[*index as usize].get_or_insert(tangent) != tangent {
            *index = *copies.entry((*index, tangent.to_array().map(f32::to_bits))).or_insert_with(|| {
                sources.push(*index);
                tangents.push(Some(tangent));
                tangents.len() as u32 - 1
            });
        }
    }
    duplicate_vertices(mesh, &sources);
    mesh.shape.tangents = tangents.into_iter().map(|tangent| tangent.unwrap_or(Vec4::X + Vec4::W)).collect();
}

#[cfg(test)]
mod tests {
    use glam::{Vec2, Vec3};

    use super::*;
    use crate::scene::{Id, JointInfluences, MeshShape, MorphTarget};

    /// Two triangles that face +Z and share an edge along the Y axis, with upright UVs.
    fn create_triangle_pair(compute_u: fn(f32) -> f32) -> Mesh {
        let positions = vec![Vec3::ZERO, Vec3::Y, Vec3::X, Vec3::NEG_X];
        let uvs = positions.iter().map(|position| Vec2::new(compute_u(position.x), 1.0 - position.y)).collect();
        let mut mesh = Mesh::new(Topology::Triangles, positions, vec![0, 2, 1, 0, 1, 3], Id::new(0));
        (mesh.shape.normals, mesh.uv_sets) = (vec![Vec3::Z; 4], vec![uvs]);
        mesh
    }

    #[test]
    fn tangent_frame_follows_gltf_convention() {
        let mut mesh = create_triangle_pair(|x| x);
        generate_tangents(&mut mesh, 0);
        assert_eq!(mesh.shape.tangents.len(), 4);
        assert!(mesh.shape.tangents.iter().all(|tangent| tangent.abs_diff_eq(Vec4::new(1.0, 0.0, 0.0, 1.0), 1e-6)));
    }

    #[test]
    fn splits_mirror_seam_with_skin_and_morph_data() {
        let mut mesh = create_triangle_pair(f32::abs);
        mesh.influence_sets =
            vec![(0..4).map(|joint| JointInfluences { joints: [joint; 4], weights: [0.25; 4] }).collect()];
        let offsets = MeshShape { positions: mesh.shape.positions.clone(), ..MeshShape::default() };
        mesh.morph_targets = vec![MorphTarget { offsets }];
        generate_tangents(&mut mesh, 0);

        assert_eq!(mesh.indices, [0, 2, 1, 4, 5, 3]);
        for (&index, side) in mesh.indices.iter().zip([1.0, 1.0, 1.0, -1.0, -1.0, -1.0]) {
            assert!(mesh.shape.tangents[index as usize].abs_diff_eq(Vec4::new(side, 0.0, 0.0, side), 1e-6));
        }
        assert_eq!(mesh.morph_targets[0].offsets.positions, mesh.shape.positions);
        assert_eq!(mesh.influence_sets[0][4..], mesh.influence_sets[0][..2]);
    }
}
