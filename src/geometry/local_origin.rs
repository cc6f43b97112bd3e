//! Preserves the `f32` precision of models far from the origin, by storing positions relative to a local origin.

use glam::{DVec3, Vec3};

use rayon::prelude::*;

use super::split_mesh;
use crate::{math::BoundingBox, scene::Mesh};

/// At a distance of this many bounding radii, coordinates have lost four bits of precision.
const REBASE_DISTANCE_RATIO: f64 = 16.0;

/// Returns the center of `positions` if they are distant. Otherwise returns zero, which preserves the file's coordinates.
pub fn compute_local_origin(positions: impl IntoIterator<Item = DVec3>) -> DVec3 {
    let bounds = BoundingBox::from_points(positions.into_iter().filter(|position| position.is_finite()));
    let center = bounds.center();
    if center.length() > REBASE_DISTANCE_RATIO * bounds.radius() { center } else { DVec3::ZERO }
}

/// Returns the local origin, for use as a node's translation, and the positions relative to it.
pub fn recenter_positions(positions: impl Iterator<Item = DVec3> + Clone) -> (DVec3, Vec<Vec3>) {
    let origin = compute_local_origin(positions.clone());
    (origin, positions.map(|position| (position - origin).as_vec3()).collect())
}

/// The primitives of a mesh that are stored relative to a separate origin.
#[derive(Default)]
pub struct DistantCluster {
    /// In mesh space.
    pub origin: DVec3,
    /// Whether each primitive belongs to the cluster.
    pub mask: Vec<bool>,
}

/// One origin cannot serve both georeferenced data and a marker at (0, 0, 0). If `mesh` has a compact, distant cluster of
/// primitives that lost precision, this rebases the cluster's vertices to its center. The caller must then split the
/// mesh by the mask. `exact_position` returns a vertex position in double precision.
pub fn rebase_distant_cluster(mesh: &mut Mesh, exact_position: impl Fn(usize) -> DVec3) -> Option<DistantCluster> {
    /// Below this, single precision resolves a thousandth of a unit.
    const MIN_DISTANCE: f32 = 1e4;
    let positions = &mesh.shape.positions;
    let distance = |position: &Vec3| if position.is_finite() { position.abs().max_element() } else { 0.0 };
    let chunks = positions.par_chunks(1 << 16);
    let max_distance = chunks.map(|chunk| chunk.iter().map(distance).fold(0.0, f32::max)).reduce(|| 0.0, f32::max);
    if max_distance < MIN_DISTANCE {
        return None;
    }
    let is_distant = |vertex: usize| distance(&positions[vertex]) > max_distance / 2.0;
    let distant_vertices = || (0..positions.len()).filter(|&vertex| is_distant(vertex));
    let origin = compute_local_origin(distant_vertices().map(|vertex| positions[vertex].as_dvec3()));
    if origin == DVec3::ZERO || distant_vertices().all(|vertex| positions[vertex].as_dvec3() == exact_position(vertex))
    {
        return None;
    }

    let primitives = || mesh.indices.chunks(mesh.topology.vertices_per_primitive());
    let mask: Vec<_> = primitives().map(|corners| corners.iter().any(|&vertex| is_distant(vertex as usize))).collect();
    let mut is_rebased = vec![None; positions.len()];
    for (corners, &is_in_cluster) in primitives().zip(&mask) {
        // A vertex on both sides means one connected surface, such as a long rod, which must not be cut.
        if corners.iter().any(|&vertex| is_rebased[vertex as usize].replace(is_in_cluster) == Some(!is_in_cluster)) {
            return None;
        }
    }
    // A stray vertex at (0, 0, 0) may follow the cluster and lose precision, but only a small minority may.
    let rebased_vertices: Vec<_> = (0..positions.len()).filter(|&vertex| is_rebased[vertex] == Some(true)).collect();
    if 5 * rebased_vertices.iter().filter(|&&vertex| !is_distant(vertex)).count() >= rebased_vertices.len() {
        return None;
    }
    for vertex in rebased_vertices {
        mesh.shape.positions[vertex] = (exact_position(vertex) - origin).as_vec3();
    }
    Some(DistantCluster { origin, mask })
}

/// Applies [`rebase_distant_cluster`] and splits `mesh`. Returns one or two meshes, each with its origin.
pub fn split_distant_cluster(mut mesh: Mesh, exact_position: impl Fn(usize) -> DVec3) -> Vec<(DVec3, Mesh)> {
    let Some(cluster) = rebase_distant_cluster(&mut mesh, exact_position) else { return vec![(DVec3::ZERO, mesh)] };
    let meshes = split_mesh(mesh, &cluster.mask).into_iter();
    meshes.map(|(is_distant, mesh)| (if is_distant { cluster.origin } else { DVec3::ZERO }, mesh)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recentering_preserves_precision_of_large_coordinates() {
        let positions = [DVec3::new(500_000.001, 4_649_776.2, 12.0), DVec3::new(500_000.2, 4_649_776.003, 12.1)];
        let (origin, local) = recenter_positions(positions.into_iter().chain([DVec3::NAN]));
        for (position, local) in positions.into_iter().zip(local) {
            assert!(position.abs_diff_eq(origin + local.as_dvec3(), 1e-7));
        }
    }

    fn split_lines(positions: &[DVec3], indices: Vec<u32>) -> Vec<(DVec3, Mesh)> {
        let rounded = positions.iter().map(|position| position.as_vec3()).collect();
        let mesh = Mesh::new(crate::scene::Topology::Lines, rounded, indices, crate::scene::MaterialId::new(0));
        split_distant_cluster(mesh, |vertex| positions[vertex])
    }

    #[test]
    fn splits_distant_cluster_unless_connected() {
        let positions = [0.0, 0.001, 5_400_000.001, 5_400_000.002].map(DVec3::splat);
        let meshes = split_lines(&positions, vec![0, 1, 2, 3]);
        let restored = meshes
            .iter()
            .flat_map(|(origin, mesh)| mesh.shape.positions.iter().map(move |position| origin + position.as_dvec3()));
        assert_eq!(restored.zip(positions).filter(|(actual, expected)| actual.abs_diff_eq(*expected, 1e-7)).count(), 4);
        assert_eq!(split_lines(&positions, vec![0, 1, 1, 2, 2, 3]).len(), 1);
    }

    #[test]
    fn keeps_origin_of_nearby_model() {
        assert_eq!(compute_local_origin([DVec3::ONE, DVec3::splat(2.0)]), DVec3::ZERO);
        assert_eq!(compute_local_origin([]), DVec3::ZERO);
    }
}
