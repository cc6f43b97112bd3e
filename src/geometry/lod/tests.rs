use std::{collections::HashMap, f32::consts::TAU};

use glam::{Vec2, Vec3};

use super::LodMesh;
use crate::scene::{MaterialId, Mesh, Topology};

const TUBE_RADIUS: f32 = 0.4;

/// The torus has two UV seams, along which vertices are duplicated.
fn create_torus(row_count: u32) -> Mesh {
    let uvs: Vec<_> = (0..=row_count)
        .flat_map(|v| (0..=row_count).map(move |u| Vec2::new(u as f32, v as f32) / row_count as f32))
        .collect();
    let position = |uv: &Vec2| {
        let [ring, tube] = uv.fract().to_array().map(|fraction| Vec2::from_angle(fraction * TAU));
        (ring * (1.0 + TUBE_RADIUS * tube.x)).extend(TUBE_RADIUS * tube.y)
    };
    let corners = (0..row_count).flat_map(|v| (0..row_count).map(move |u| v * (row_count + 1) + u));
    let indices = corners
        .flat_map(|first_vertex| {
            [0, 1, row_count + 2, 0, row_count + 2, row_count + 1].map(|offset| first_vertex + offset)
        })
        .collect();
    let mesh = Mesh::new(Topology::Triangles, uvs.iter().map(position).collect(), indices, MaterialId::new(0));
    Mesh { uv_sets: vec![uvs], ..mesh }
}

fn sort_triangles(indices: &[u32]) -> Vec<[u32; 3]> {
    let mut triangles = indices.as_chunks().0.to_vec();
    triangles.sort_unstable();
    triangles
}

#[test]
fn lod_selection_is_watertight_and_within_error_bound() {
    let mesh = create_torus(200);
    let lod_mesh = LodMesh::build_levels(&mesh, || false).unwrap();
    assert_eq!(sort_triangles(&lod_mesh.select_indices(|_, _| 0.0)), sort_triangles(&mesh.indices));
    assert_eq!(lod_mesh.indices[..mesh.indices.len()], lod_mesh.select_indices(|_, _| 0.0));

    let (eye, mut previous_count) = (Vec3::new(1.6, 0.0, 0.0), mesh.indices.len());
    for slope in [0.002, 0.008, 0.03] {
        let indices = lod_mesh.select_indices(|center, radius| slope * (center.distance(eye) - radius));
        assert!(indices.len() < std::mem::replace(&mut previous_count, indices.len()), "{slope}");
        let mut edge_balances = HashMap::new();
        for triangle in indices.as_chunks::<3>().0 {
            let corners = triangle.map(|vertex| mesh.shape.positions[vertex as usize]);
            for edge in 0..3 {
                let [from, to] = [edge, (edge + 1) % 3].map(|corner| corners[corner].to_array().map(f32::to_bits));
                *edge_balances.entry((from.min(to), from.max(to))).or_insert(0) += from.cmp(&to) as i32;
            }
            let centroid = corners.iter().sum::<Vec3>() / 3.0;
            let error = (Vec2::new(centroid.truncate().length() - 1.0, centroid.z).length() - TUBE_RADIUS).abs();
            assert!(error < 2e-4 + 2.0 * slope * centroid.distance(eye), "error {error} at slope {slope}");
            let [a, b, c] = triangle.map(|vertex| mesh.uv_sets[0][vertex as usize]);
            assert!((a - b).abs().max((a - c).abs()).max_element() < 0.5, "a triangle spans a UV seam");
        }
        assert!(edge_balances.values().all(|&sum| sum == 0), "unpaired edge at slope {slope}");
    }
    assert!(lod_mesh.select_indices(|_, _| 1.0).len() < mesh.indices.len() / 100);
}

#[test]
fn decimated_point_cloud_covers_the_original() {
    let positions = create_torus(150).shape.positions;
    let cloud =
        Mesh::new(Topology::Points, positions.clone(), (0..positions.len() as u32).collect(), MaterialId::new(0));
    let selected = LodMesh::build_levels(&cloud, || false).unwrap().select_indices(|_, _| 0.08);
    assert!(selected.len() < positions.len() / 3, "{}", selected.len());
    for point in positions.iter().step_by(97) {
        assert!(selected.iter().any(|&vertex| positions[vertex as usize].distance(*point) < 0.2));
    }
}

#[test]
fn cancelled_build_returns_none() {
    assert!(LodMesh::build_levels(&create_torus(20), || true).is_none());
}

#[test]
fn is_closed_requires_watertight_outward_facing_components() {
    let is_closed = |modify: fn(&mut Mesh)| {
        let mut mesh = create_torus(60);
        modify(&mut mesh);
        LodMesh::build_levels(&mesh, || false).unwrap().hierarchy.is_closed
    };
    assert!(is_closed(|_| {}));
    assert!(!is_closed(|mesh| mesh.indices.truncate(mesh.indices.len() - 3)));
    assert!(!is_closed(|mesh| mesh.indices.swap(0, 1)));
    assert!(!is_closed(|mesh| mesh.indices.reverse()));
    // Adds a small mirrored copy, whose faces point inward.
    assert!(!is_closed(|mesh| {
        let count = mesh.shape.positions.len() as u32;
        mesh.indices.extend(mesh.indices.clone().iter().map(|vertex| vertex + count));
        mesh.shape.positions.extend(mesh.shape.positions.clone().iter().map(|position| 3.0 - position * 0.1));
        mesh.uv_sets.clear();
    }));
}
