//! A cluster hierarchy, in which the level of detail varies within one mesh without cracks.
//!
//! A mesh is split into small clusters. Adjacent clusters form a group, which is simplified with its border locked and
//! split into clusters again; those form the groups of the next level. Any group can thus be replaced by its simplified
//! clusters independently of its neighbours, and each level's groups span the borders of the previous level.

mod build;
mod closedness;
mod partition;
mod simplify;
#[cfg(test)]
mod tests;

use std::ops::Range;

use glam::{Vec3, Vec3A};
use rayon::prelude::*;

pub use self::build::LodMesh;
use crate::scene::Mesh;

/// The maximum number of points, lines or triangles in a cluster.
pub const CLUSTER_SIZE: usize = 256;

/// The clusters of every level of one mesh, in mesh space.
pub struct ClusterHierarchy {
    clusters: Vec<LodCluster>,
    groups: Vec<ClusterGroup>,
    /// Whether the mesh is known to be closed and outward-facing, so that no back face is visible from outside it.
    pub is_closed: bool,
}

pub struct LodCluster {
    pub indices: Range<u32>,
    pub bounds: ClusterBounds,
    /// The index of the group whose simplification produced this cluster. `None` at full detail.
    source_group: Option<u32>,
}

pub struct ClusterGroup {
    clusters: Range<u32>,
    /// The simplification error as a length; infinite if the group is not simplified. The error and the bounding sphere
    /// are at least those of the source groups, so a level is never selected together with one that it replaces.
    pub error: f32,
    pub center: Vec3,
    pub radius: f32,
}

/// A bounding box and a bounding sphere with the same centre.
#[derive(Clone, Copy)]
pub struct ClusterBounds {
    pub center: Vec3,
    pub half_size: Vec3,
    pub radius: f32,
}

impl ClusterHierarchy {
    /// Only full detail, split in file order. It is fast to build, and sufficient for culling.
    pub fn without_lods(mesh: &Mesh) -> Self {
        let chunk_length = CLUSTER_SIZE * mesh.topology.vertices_per_primitive();
        let build_cluster = |(index, indices): (usize, &[u32])| LodCluster {
            indices: (index * chunk_length) as u32..(index * chunk_length + indices.len()) as u32,
            bounds: ClusterBounds::from_indices(indices, &mesh.shape.positions),
            source_group: None,
        };
        let clusters: Vec<_> =
            mesh.indices.par_chunks(chunk_length).with_min_len(512).enumerate().map(build_cluster).collect();
        let group =
            ClusterGroup { clusters: 0..clusters.len() as u32, error: f32::INFINITY, center: Vec3::ZERO, radius: 0.0 };
        Self { clusters, groups: vec![group], is_closed: false }
    }

    /// Each cluster is a group of its own, which is dropped where `error` is allowed. The index ranges are consecutive.
    pub fn from_clusters(clusters: Vec<(Range<u32>, ClusterBounds)>, error: f32) -> Self {
        let split = |(index, (indices, bounds)): (u32, (_, ClusterBounds))| {
            let group =
                ClusterGroup { clusters: index..index + 1, error, center: bounds.center, radius: bounds.radius };
            (LodCluster { indices, bounds, source_group: None }, group)
        };
        let (clusters, groups) = (0..).zip(clusters).map(split).unzip();
        Self { clusters, groups, is_closed: false }
    }

    /// The clusters of every level, in index buffer order.
    pub fn clusters(&self) -> &[LodCluster] {
        &self.clusters
    }

    /// Each of [`Self::clusters`] with its own group and its source group.
    pub fn clusters_with_groups(&self) -> impl Iterator<Item = (&LodCluster, &ClusterGroup, Option<&ClusterGroup>)> {
        self.groups.iter().flat_map(move |group| {
            let clusters = self.clusters[group.clusters.start as usize..group.clusters.end as usize].iter();
            clusters
                .map(move |cluster| (cluster, group, cluster.source_group.map(|index| &self.groups[index as usize])))
        })
    }

    /// The total over all levels.
    pub fn index_count(&self) -> u32 {
        self.clusters.last().map_or(0, |cluster| cluster.indices.end)
    }

    /// The full-detail indices are at the start of the index buffer.
    pub fn full_detail_index_count(&self) -> u32 {
        let first_simplified = self.clusters.iter().find(|cluster| cluster.source_group.is_some());
        first_simplified.map_or(self.index_count(), |cluster| cluster.indices.start)
    }

    /// Returns the coarsest clusters that cover the mesh once, in index buffer order. `max_error` takes the centre and
    /// radius of a sphere, and must not return more for it than for any sphere inside it. A `max_error` of zero selects
    /// the mesh's own primitives.
    pub fn select_clusters(&self, max_error: impl Fn(Vec3, f32) -> f32 + Copy) -> impl Iterator<Item = &LodCluster> {
        let is_replaced = move |group: &ClusterGroup| group.error < max_error(group.center, group.radius);
        (self.groups.iter().filter(move |group| !is_replaced(group)))
            .flat_map(|group| &self.clusters[group.clusters.start as usize..group.clusters.end as usize])
            .filter(move |cluster| cluster.source_group.is_none_or(|group| is_replaced(&self.groups[group as usize])))
    }
}

impl ClusterBounds {
    fn from_indices(indices: &[u32], positions: &[Vec3]) -> Self {
        let points = || indices.iter().map(|&vertex| Vec3A::from(positions[vertex as usize]));
        let expand = |(min, max): (Vec3A, Vec3A), point| (min.min(point), max.max(point));
        let (min, max) = points().fold((Vec3A::INFINITY, Vec3A::NEG_INFINITY), expand);
        let center = min.midpoint(max);
        let radius = points().map(|point| point.distance_squared(center)).fold(0.0, f32::max).sqrt();
        Self { center: center.into(), half_size: (max - center).into(), radius }
    }
}
