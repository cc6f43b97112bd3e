//! Builds the levels of detail, finest first.

use glam::{Quat, Vec3};
use rayon::prelude::*;

use super::{
    CLUSTER_SIZE, ClusterBounds, ClusterGroup, ClusterHierarchy, LodCluster,
    closedness::is_closed_mesh,
    partition::{IndexedPoint, partition_points},
    simplify::simplify_primitives,
};
use crate::scene::{Mesh, Topology};

/// In clusters. The locked border is a smaller fraction of a larger group.
const GROUP_SIZE: usize = 32;
/// A level with more clusters than this is simplified to a quarter of its size, because intermediate levels would take
/// most of the build time.
const LARGE_LEVEL_CLUSTER_COUNT: usize = 8192;
/// A simplified group that retains more than this fraction of its indices is discarded, to save memory.
const MAX_RETAINED_RATIO: f32 = 0.85;
/// The closedness test is skipped if the coarse level has more indices than this.
const MAX_CLOSEDNESS_TEST_INDICES: usize = 6_000_000;

pub struct LodMesh {
    pub hierarchy: ClusterHierarchy,
    /// The vertex indices of every level. They start with the mesh's own primitives, reordered into clusters.
    pub indices: Vec<u32>,
}

struct UngroupedCluster {
    indices: Vec<u32>,
    bounds: ClusterBounds,
    source_group: Option<u32>,
}

impl LodMesh {
    /// Returns `None` soon after `is_cancelled` returns `true`.
    pub fn build_levels(mesh: &Mesh, is_cancelled: impl Fn() -> bool + Sync) -> Option<Self> {
        let hierarchy = ClusterHierarchy { clusters: Vec::new(), groups: Vec::new(), is_closed: false };
        let mut lod_mesh = Self { hierarchy, indices: Vec::with_capacity(mesh.indices.len() * 3 / 2) };
        let mut level = (!is_cancelled()).then(|| split_into_clusters(mesh, &mesh.indices, None))?;
        // The split axes rotate with each level. Otherwise group borders would coincide, and never be simplified.
        let (mut orientation, rotation) =
            (Quat::IDENTITY, Quat::from_axis_angle(Vec3::new(1.0, 2.0, 3.0).normalize(), 1.0));
        while !level.is_empty() {
            let mut centers: Vec<IndexedPoint> =
                level.iter().map(|cluster| orientation * cluster.bounds.center).zip(0..).collect();
            let members_of = |part: &[IndexedPoint]| part.iter().map(|&(_, index)| &level[index as usize]).collect();
            let groups: Vec<Vec<&UngroupedCluster>> =
                partition_points(&mut centers, GROUP_SIZE).into_iter().map(members_of).collect();
            let (target_ratio, first_group) =
                (if level.len() > LARGE_LEVEL_CLUSTER_COUNT { 0.25 } else { 0.6 }, lod_mesh.hierarchy.groups.len());
            let simplify = |(index, members): (usize, &Vec<&UngroupedCluster>)| {
                (!is_cancelled()).then(|| simplify_group(mesh, members, target_ratio, (first_group + index) as u32))
            };
            let simplified: Vec<_> = groups.par_iter().enumerate().map(simplify).collect::<Option<_>>()?;
            groups.iter().zip(&simplified).for_each(|(members, (error, _))| lod_mesh.add_group(members, *error));
            level = simplified.into_iter().flat_map(|(_, clusters)| clusters).collect();
            orientation = rotation * orientation;
        }
        // Simplification neither opens nor closes a hole, so a coarse level gives the same result as the full mesh.
        let error = 2e-3 * lod_mesh.hierarchy.groups.last().map_or(0.0, |group| group.radius);
        let coarse_indices = lod_mesh.select_indices(|_, _| error);
        lod_mesh.hierarchy.is_closed = mesh.topology == Topology::Triangles
            && coarse_indices.len() <= MAX_CLOSEDNESS_TEST_INDICES
            && is_closed_mesh(&mesh.shape.positions, &coarse_indices);
        Some(lod_mesh)
    }

    /// The indices of the clusters that [`ClusterHierarchy::select`] gives.
    pub fn select_indices(&self, max_error: impl Fn(Vec3, f32) -> f32 + Copy) -> Vec<u32> {
        let offsets = self.hierarchy.select_clusters(max_error).flat_map(|cluster| cluster.indices.clone());
        offsets.map(|offset| self.indices[offset as usize]).collect()
    }

    fn add_group(&mut self, members: &[&UngroupedCluster], simplification_error: f32) {
        let ClusterHierarchy { clusters, groups, .. } = &mut self.hierarchy;
        let sources = || members.iter().filter_map(|member| member.source_group).map(|group| &groups[group as usize]);
        let center = members.iter().map(|member| member.bounds.center).sum::<Vec3>() / members.len() as f32;
        let spheres = members.iter().map(|member| (member.bounds.center, member.bounds.radius));
        let spheres = spheres.chain(sources().map(|source| (source.center, source.radius)));
        let radius = spheres.map(|(other, radius)| center.distance(other) + radius).fold(0.0, f32::max);
        let error = sources().map(|source| source.error).fold(0.0, f32::max).hypot(simplification_error);
        let first_cluster = clusters.len() as u32;
        for &&UngroupedCluster { ref indices, bounds, source_group } in members {
            let start = self.indices.len() as u32;
            self.indices.extend(indices);
            clusters.push(LodCluster { indices: start..self.indices.len() as u32, bounds, source_group });
        }
        // The margin keeps the error above that of the source groups despite rounding.
        groups.push(ClusterGroup {
            clusters: first_cluster..clusters.len() as u32,
            error: error * 1.001,
            center,
            radius,
        });
    }
}

/// Returns the simplification error of a group and its new clusters, or infinity and none if it cannot be simplified.
fn simplify_group(
    mesh: &Mesh,
    members: &[&UngroupedCluster],
    target_ratio: f32,
    group: u32,
) -> (f32, Vec<UngroupedCluster>) {
    let indices: Vec<u32> = members.iter().flat_map(|member| &member.indices).copied().collect();
    match simplify_primitives(mesh, &indices, target_ratio) {
        (simplified, error)
            if !simplified.is_empty() && simplified.len() as f32 <= MAX_RETAINED_RATIO * indices.len() as f32 =>
        {
            (error, split_into_clusters(mesh, &simplified, Some(group)))
        }
        _ => (f32::INFINITY, Vec::new()),
    }
}

/// Primitives keep their order within a cluster, which preserves vertex cache locality.
fn split_into_clusters(mesh: &Mesh, indices: &[u32], source_group: Option<u32>) -> Vec<UngroupedCluster> {
    let (positions, corner_count) = (&mesh.shape.positions, mesh.topology.vertices_per_primitive());
    let sum_positions = |primitive: &[u32]| primitive.iter().map(|&vertex| positions[vertex as usize]).sum();
    let mut centers: Vec<IndexedPoint> = indices.chunks(corner_count).map(sum_positions).zip(0..).collect();
    let build_cluster = |part: &[IndexedPoint]| {
        let primitives = part.iter().map(|&(_, index)| &indices[index as usize * corner_count..][..corner_count]);
        let indices = primitives.collect::<Vec<_>>().concat();
        UngroupedCluster { bounds: ClusterBounds::from_indices(&indices, positions), indices, source_group }
    };
    partition_points(&mut centers, CLUSTER_SIZE).into_par_iter().with_min_len(GROUP_SIZE).map(build_cluster).collect()
}
