//! Mesh analysis: surface area, volume and watertightness.
//!
//! Vertices are matched by position, so UV, normal and material seams are not holes. Each mesh is analyzed once,
//! regardless of its instance count, and its open edges are then matched with those of all other instances.

mod edges;
mod integrals;
mod stitching;
#[cfg(test)]
mod tests;
mod winding;

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};
use rayon::prelude::*;

use self::{
    edges::{EdgeDefect, MeshEdgeDefects},
    integrals::SurfaceIntegrals,
};
use super::sample_surface;
use crate::{
    math::BoundingBox,
    scene::{Pose, Scene, Topology},
};

/// Limits the edges of each kind that are stored. The counts are not limited.
const MAX_LISTED_EDGES: usize = 1_000_000;
/// Limits the triangles that are revisited for non-uniformly scaled instances. Above it, their area is sampled.
const MAX_NONUNIFORM_TRIANGLES: usize = 100_000_000;
/// A unit vector that no face of a model is likely to be parallel or perpendicular to.
const OBLIQUE_DIRECTION: DVec3 = DVec3::new(0.464_835_27, 0.573_462_36, 0.674_588_09);

/// In file units, summed over all instances.
#[derive(Clone, Debug, Default)]
pub struct MeshAnalysis {
    pub area: f64,
    /// Whether `area` is an estimate, because of [`MAX_NONUNIFORM_TRIANGLES`].
    pub is_area_sampled: bool,
    /// Negative if the faces point inward. Meaningful only if the surface is watertight.
    pub signed_volume: f64,
    /// The number of triangles with zero area.
    pub degenerate_triangle_count: u64,
    /// Edges with only one face.
    pub open_edges: DefectEdgeList,
    /// Whether there were too many open edges to match between instances. If so, `open_edges` is an upper bound, and
    /// the surface may be watertight although [`Self::is_watertight`] is `false`.
    pub has_unstitched_edges: bool,
    /// Edges with more than two faces.
    pub non_manifold_edges: DefectEdgeList,
    /// Edges between two faces of opposite orientation.
    pub inconsistent_winding_edges: DefectEdgeList,
    /// The edge segments are relative to this point in file space.
    pub origin: DVec3,
    /// Why `signed_volume` is not the volume of the solid, although the surface is watertight.
    pub volume_error: Option<VolumeError>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VolumeError {
    #[error("solids overlap")]
    Overlap,
    #[error("some solids are inside out")]
    MixedOrientation,
    #[error("negative parts are not subtracted")]
    NegativeParts,
    #[error("there are too many faces to test for overlap")]
    TooComplex,
}

#[derive(Clone, Debug, Default)]
pub struct DefectEdgeList {
    pub count: u64,
    pub segments: Arc<Vec<[Vec3; 2]>>,
}

/// Triangles that are analyzed once, and the transforms of their instances.
struct InstancedTriangleSet<'a> {
    positions: &'a [Vec3],
    triangles: &'a [[u32; 3]],
    bounds: BoundingBox,
    /// From mesh space to file space, relative to [`MeshAnalysis::origin`].
    transforms: Vec<DAffine3>,
}

impl InstancedTriangleSet<'_> {
    fn fetch_corners(&self, triangle: &[u32; 3]) -> [DVec3; 3] {
        triangle.map(|vertex| self.positions[vertex as usize].as_dvec3())
    }
}

impl MeshAnalysis {
    pub fn from_pose(scene: &Scene, pose: &Pose) -> Self {
        Self::with_limits(scene, pose, stitching::MAX_STITCHED_EDGES, MAX_NONUNIFORM_TRIANGLES)
    }

    fn with_limits(scene: &Scene, pose: &Pose, max_stitched_edges: usize, max_nonuniform_triangles: usize) -> Self {
        let origin = pose.bounds.center();
        let triangle_sets = collect_triangle_sets(scene, pose, origin);
        let stride = triangle_sets
            .iter()
            .map(integrals::count_nonuniform_triangles)
            .sum::<usize>()
            .div_ceil(max_nonuniform_triangles)
            .max(1);
        let analyze = |triangle_set| {
            rayon::join(
                || SurfaceIntegrals::from_triangle_set(triangle_set, stride),
                || MeshEdgeDefects::from_triangle_set(triangle_set),
            )
        };
        let (integrals, defects): (Vec<_>, Vec<_>) = triangle_sets.par_iter().map(analyze).unzip();

        let SurfaceIntegrals { area, volume, degenerate_triangle_count } =
            integrals.into_iter().fold(SurfaceIntegrals::default(), SurfaceIntegrals::add_integrals);
        let mut analysis = Self { area, signed_volume: volume, degenerate_triangle_count, origin, ..Self::default() };
        analysis.is_area_sampled = stride > 1;
        for (InstancedTriangleSet { transforms, .. }, defects) in triangle_sets.iter().zip(&defects) {
            analysis.non_manifold_edges.add_instanced_edges(&defects.non_manifold, transforms);
            analysis.inconsistent_winding_edges.add_instanced_edges(&defects.inconsistent_winding, transforms);
        }
        stitching::stitch_open_edges(&triangle_sets, defects, max_stitched_edges, &mut analysis);
        if analysis.is_watertight() {
            let samples = sample_surface(scene, pose, winding::RAY_COUNT);
            let points: Vec<_> =
                samples.iter().map(|sample| sample.evaluate_point(scene, pose).position - origin).collect();
            let negative_parts = scene.has_negative_parts.then_some(VolumeError::NegativeParts);
            analysis.volume_error =
                negative_parts.or_else(|| winding::check_winding(&triangle_sets, &points, &analysis).err());
        }
        analysis
    }

    pub fn from_rest_pose(scene: &Scene) -> Self {
        Self::from_pose(scene, &Pose::from_rest_state(scene))
    }

    /// Whether the area is nonzero and every edge joins exactly two consistently oriented faces.
    pub fn is_watertight(&self) -> bool {
        self.area > 0.0
            && self.open_edges.count + self.non_manifold_edges.count + self.inconsistent_winding_edges.count == 0
    }

    /// The enclosed volume. `None` if the surface is not watertight or there is a [`Self::volume_error`].
    pub fn volume(&self) -> Option<f64> {
        (self.is_watertight() && self.volume_error.is_none()).then_some(self.signed_volume.abs())
    }

    pub fn is_inside_out(&self) -> bool {
        // A surface with a face on each side has a volume of only rounding error.
        self.is_watertight()
            && self.volume_error != Some(VolumeError::MixedOrientation)
            && self.signed_volume < -1e-9 * self.area.powf(1.5)
    }

    fn edges_mut(&mut self, defect: EdgeDefect) -> &mut DefectEdgeList {
        match defect {
            EdgeDefect::Open => &mut self.open_edges,
            EdgeDefect::NonManifold => &mut self.non_manifold_edges,
            EdgeDefect::InconsistentWinding => &mut self.inconsistent_winding_edges,
        }
    }
}

impl DefectEdgeList {
    fn add_edges(&mut self, count: u64, edges: impl Iterator<Item = [DVec3; 2]>) {
        let remaining_capacity = MAX_LISTED_EDGES - self.segments.len();
        self.count += count;
        Arc::make_mut(&mut self.segments)
            .extend(edges.take(remaining_capacity).map(|endpoints| endpoints.map(|endpoint| endpoint.as_vec3())));
    }

    fn add_instanced_edges(&mut self, edges: &[[Vec3; 2]], transforms: &[DAffine3]) {
        let transformed = transforms.iter().flat_map(|transform| {
            edges.iter().map(|endpoints| endpoints.map(|endpoint| transform.transform_point3(endpoint.as_dvec3())))
        });
        self.add_edges(edges.len() as u64 * transforms.len() as u64, transformed);
    }
}

/// Returns one set for each rigid triangle mesh, and one for each skinned or morphed instance.
fn collect_triangle_sets<'a>(scene: &'a Scene, pose: &'a Pose, origin: DVec3) -> Vec<InstancedTriangleSet<'a>> {
    let mut triangle_sets = Vec::<InstancedTriangleSet>::new();
    let mut rigid_set_indices = vec![None; scene.meshes.len()];
    for ((posed, shape), instance) in pose.iter_instances(scene).zip(scene.instances.iter()) {
        let mesh = &scene.meshes[instance.mesh];
        // Files hide instances by scaling them to zero.
        if mesh.topology != Topology::Triangles || posed.file_from_mesh.matrix3.to_cols_array() == [0.0; 9] {
            continue;
        }
        let cached_index =
            if posed.deformed.is_none() { &mut rigid_set_indices[instance.mesh.index()] } else { &mut None };
        let index = *cached_index.get_or_insert_with(|| {
            let (positions, triangles) = (&shape.positions[..], mesh.indices.as_chunks().0);
            triangle_sets.push(InstancedTriangleSet {
                positions,
                triangles,
                bounds: posed.bounds,
                transforms: Vec::new(),
            });
            triangle_sets.len() - 1
        });
        triangle_sets[index].transforms.push(DAffine3::from_translation(-origin) * posed.file_from_mesh);
    }
    triangle_sets
}
