//! Culls single triangles against the depth of earlier phases.
//!
//! In a crowded assembly most parts show through a few gaps. llvmpipe takes longer than this to reject a small triangle.

use std::convert::identity;

use glam::Vec3Swizzles;
use rayon::prelude::*;

use super::{
    cluster_culling::VisibleCluster,
    cluster_geometry::{ClusterGeometry, compute_pixel_from_offset},
    occlusion_buffer::OcclusionBuffer,
};
use crate::render::opengl::gpu_scene::{DrawLists, MeshSetRef};

/// In pixels: more than the rasterizer's snapping can move a vertex.
const MARGIN: f32 = 1.0 / 16.0;

/// Clusters whose ranges are into `indices`, instead of their meshes' own.
#[derive(Default)]
pub struct CulledTriangles {
    pub clusters: Vec<VisibleCluster>,
    pub indices: Vec<u32>,
}

/// Removes from `clusters` those of meshes with at most `max_index_count` indices, and returns what is left of them.
pub fn cull_triangles(
    (meshes, lists): (MeshSetRef, &DrawLists),
    clusters: &mut Vec<&VisibleCluster>,
    occlusion: &OcclusionBuffer,
    max_index_count: usize,
) -> CulledTriangles {
    let (pixel_from_offset, mut jobs) = (compute_pixel_from_offset(&lists.view), Vec::new());
    clusters.retain(|&cluster| {
        let geometry = ClusterGeometry::new(meshes, cluster, lists, pixel_from_offset);
        geometry.filter(|it| it.mesh.indices.len() <= max_index_count).map(|it| jobs.push((cluster, it))).is_none()
    });
    let cull = |(cluster, geometry)| (cluster, find_visible_indices(&geometry, occlusion));
    let results: Vec<_> = jobs.into_par_iter().with_min_len(16).map(cull).collect();

    let mut culled = CulledTriangles::default();
    for (cluster, indices) in results.into_iter().filter(|(_, indices)| !indices.is_empty()) {
        let start = culled.indices.len() as u32;
        culled.indices.extend(indices);
        culled.clusters.push(VisibleCluster { indices: start..culled.indices.len() as u32, ..*cluster });
    }
    culled
}

fn find_visible_indices(geometry: &ClusterGeometry, occlusion: &OcclusionBuffer) -> Vec<u32> {
    let mut visible = Vec::with_capacity(3 * geometry.triangles.len());
    geometry.for_each_projected_triangle(identity, |triangle_index, [a, b, c]| {
        let (min, max) = (a.min(b).min(c), a.max(b).max(c));
        let area = (b - a).xy().perp_dot((c - a).xy());
        let is_back_face = area * geometry.culled_winding as f32 > MARGIN * (max - min).xy().element_sum();
        if max.z > 1.0 || !(is_back_face || occlusion.occludes_rect([min.xy() - MARGIN, max.xy() + MARGIN], max.z)) {
            visible.extend(geometry.triangles[triangle_index]);
        }
    });
    visible
}
