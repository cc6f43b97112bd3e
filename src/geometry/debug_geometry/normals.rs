//! Lines that show vertex normals, or face normals for a flat-shaded mesh.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

use crate::{
    math::sampling::sample_r2,
    scene::{OverlayLines, SceneInstance, Topology, VisibleMesh},
};

/// More lines would obscure the model, so larger models are subsampled.
const MAX_NORMAL_COUNT: usize = 20_000;

pub fn build_normal_lines(objects: &[SceneInstance], length: f32) -> OverlayLines {
    let (mut meshes, mut total_count) = (Vec::new(), 0);
    for object in objects {
        for visible_mesh in object.iter_visible_meshes() {
            meshes.push((total_count, object, visible_mesh));
            total_count += count_normals(visible_mesh);
        }
    }
    let sample_count = total_count.min(MAX_NORMAL_COUNT);
    let build_segment = |sample_index: usize| {
        // Jitter within each stratum, because a fixed stride would alias with a regular grid.
        let [start, end] = [sample_index, sample_index + 1]
            .map(|sample_index| (sample_index as u64 * total_count as u64 / sample_count as u64) as usize);
        let index = (start + (sample_r2(sample_index as u32).x * (end - start) as f32) as usize).min(end - 1);
        let (first_index, object, visible_mesh) =
            meshes[meshes.partition_point(|(first_index, ..)| *first_index <= index) - 1];
        let (point, normal) = evaluate_normal(visible_mesh, index - first_index);
        let world_from_mesh = object.world_from_file * visible_mesh.posed.file_from_mesh;
        let normal = (world_from_mesh.matrix3.inverse().transpose() * normal.as_dvec3()).try_normalize()?;
        let point = world_from_mesh.transform_point3(point.as_dvec3());
        Some([point, point + normal * f64::from(length)].map(|end: DVec3| end.as_vec3()))
    };
    OverlayLines {
        segments: Arc::new((0..sample_count).filter_map(build_segment).collect()),
        world_from_local: DAffine3::IDENTITY,
        color: [96, 255, 170],
        width: 1.0,
        hidden_opacity: 0.0,
    }
}

fn count_normals(VisibleMesh { mesh, shape, .. }: VisibleMesh) -> usize {
    if shape.normals.is_empty() && mesh.topology == Topology::Triangles {
        mesh.primitive_count()
    } else {
        shape.normals.len()
    }
}

fn evaluate_normal(VisibleMesh { mesh, shape, .. }: VisibleMesh, index: usize) -> (Vec3, Vec3) {
    if let Some(&normal) = shape.normals.get(index) {
        return (shape.positions[index], normal);
    }
    let [a, b, c] = [0, 1, 2].map(|corner| shape.positions[mesh.indices[3 * index + corner] as usize]);
    ((a + b + c) / 3.0, (b - a).normalize_or_zero().cross((c - a).normalize_or_zero()))
}
