//! Area-weighted sampling of points on a scene's triangles.

use glam::{DVec2, DVec3, Vec3};
use rayon::prelude::*;

use crate::{
    math::sampling::sample_r2,
    scene::{InstanceId, Mesh, Pose, Scene, Topology},
};

/// A point that is attached to a triangle, so that it can be evaluated in any pose.
pub struct SurfaceSample {
    instance: InstanceId,
    triangle_index: usize,
    /// The weights of the second and third corners.
    barycentric: DVec2,
}

/// In file space.
pub struct SurfacePoint {
    pub position: DVec3,
    /// The face normal, with arbitrary sign. Zero for a degenerate triangle.
    pub normal: DVec3,
}

impl SurfaceSample {
    pub fn evaluate_point(&self, scene: &Scene, pose: &Pose) -> SurfacePoint {
        let (mesh, posed) = (&scene.meshes[scene.instances[self.instance].mesh], pose.instance(self.instance));
        let positions = &posed.evaluate_shape(mesh).positions;
        let [a, b, c] = mesh.indices.as_chunks().0[self.triangle_index]
            .map(|vertex| posed.file_from_mesh.transform_point3(positions[vertex as usize].as_dvec3()));
        let position = a + (b - a) * self.barycentric.x + (c - a) * self.barycentric.y;
        SurfacePoint { position, normal: (b - a).cross(c - a).normalize_or_zero() }
    }
}

/// Returns `sample_count` stratified, deterministic samples, or none if the scene has no surface area.
/// An instance's scale counts as if it were uniform.
pub fn sample_surface(scene: &Scene, pose: &Pose, sample_count: usize) -> Vec<SurfaceSample> {
    let triangle_areas: Vec<_> = scene.meshes.par_iter().map(accumulate_triangle_areas).collect();
    let instance_areas = compute_prefix_sums(scene.instances.iter_with_ids().map(|(id, instance)| {
        let area_scale = pose.instance(id).file_from_mesh.matrix3.determinant().abs().powf(2.0 / 3.0);
        area_scale * triangle_areas[instance.mesh.index()].last().unwrap_or(&0.0)
    }));
    let create_sample = |sample_index: usize| {
        let (instance_index, remainder) =
            invert_distribution(&instance_areas, (sample_index as f64 + 0.5) / sample_count as f64)?;
        let instance = InstanceId::new(instance_index);
        let (triangle_index, _) =
            invert_distribution(&triangle_areas[scene.instances[instance].mesh.index()], remainder)?;
        // The unit square, folded onto a triangle. Point 0 of the sequence would lie on an edge.
        let point = sample_r2(sample_index as u32 + 1).as_dvec2();
        let barycentric = if point.element_sum() > 1.0 { 1.0 - point } else { point };
        Some(SurfaceSample { instance, triangle_index, barycentric })
    };
    (0..sample_count).filter_map(create_sample).collect()
}

fn accumulate_triangle_areas(mesh: &Mesh) -> Vec<f64> {
    let triangles = if mesh.topology == Topology::Triangles { mesh.indices.as_chunks().0 } else { &[] };
    compute_prefix_sums(triangles.iter().map(|triangle| {
        let [a, b, c] = triangle.map(|vertex| mesh.shape.positions[vertex as usize]).map(Vec3::as_dvec3);
        (b - a).cross(c - a).length() / 2.0
    }))
}

/// The inclusive prefix sums of `weights`.
fn compute_prefix_sums(weights: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut sum = 0.0;
    weights
        .map(|weight| {
            sum += weight;
            sum
        })
        .collect()
}

/// The index of the interval of `prefix_sums` that contains `fraction` of their total, and the fraction of that interval.
fn invert_distribution(prefix_sums: &[f64], fraction: f64) -> Option<(usize, f64)> {
    let target = fraction * prefix_sums.last()?;
    let index = prefix_sums.partition_point(|&sum| sum <= target);
    let start = index.checked_sub(1).map_or(0.0, |previous| prefix_sums[previous]);
    Some((index, (target - start) / (prefix_sums.get(index)? - start)))
}

#[cfg(test)]
mod tests {
    use glam::DAffine3;

    use super::*;
    use crate::geometry::fixtures::{create_cuboid, create_mesh, create_scale, create_scene};

    #[test]
    fn samples_are_distributed_by_area() {
        let large_copy = DAffine3::from_translation(DVec3::X * 10.0) * create_scale(3.0, 3.0, 3.0);
        let scene =
            create_scene([(create_mesh(create_cuboid(Vec3::ZERO, Vec3::ONE)), vec![DAffine3::IDENTITY, large_copy])]);
        let pose = Pose::from_rest_state(&scene);
        let points: Vec<_> =
            sample_surface(&scene, &pose, 600).iter().map(|sample| sample.evaluate_point(&scene, &pose)).collect();
        assert_eq!(points.iter().filter(|point| point.position.x < 5.0).count(), 60);
        assert_eq!(points.iter().filter(|point| point.position.z == 3.0 && point.normal == DVec3::Z).count(), 90);
    }
}
