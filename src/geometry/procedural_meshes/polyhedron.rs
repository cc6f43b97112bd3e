//! The Platonic solids. The face normals of each are the vertices of its dual.

use std::f32::consts::GOLDEN_RATIO;

use glam::{Quat, Vec3, Vec3Swizzles, vec3};

use super::mesh_builder::{add_face, create_triangle_mesh};
use crate::scene::Mesh;

/// The dodecahedron's triangle count.
pub const MAX_TRIANGLE_COUNT: u64 = 36;

pub fn build_tetrahedron(values: &[f32]) -> Mesh {
    let (corners, opposite): (Vec<_>, Vec<_>) =
        generate_cube_vertices().into_iter().partition(|corner| corner.element_product() > 0.0);
    build_face_down_polyhedron(&corners, &opposite, values[0])
}

pub fn build_cube(values: &[f32]) -> Mesh {
    build_polyhedron(&generate_cube_vertices(), &permute_axes_and_signs(Vec3::X), values[0])
}

pub fn build_octahedron(values: &[f32]) -> Mesh {
    build_polyhedron(&permute_axes_and_signs(Vec3::X), &generate_cube_vertices(), values[0])
}

pub fn build_dodecahedron(values: &[f32]) -> Mesh {
    build_face_down_polyhedron(&generate_dodecahedron_vertices(), &generate_icosahedron_vertices(), values[0])
}

pub fn build_icosahedron(values: &[f32]) -> Mesh {
    build_face_down_polyhedron(&generate_icosahedron_vertices(), &generate_dodecahedron_vertices(), values[0])
}

/// The vertices and indices of an icosahedron with a vertex at each pole.
pub fn build_polar_icosahedron() -> (Vec<Vec3>, Vec<u32>) {
    let corners = generate_icosahedron_vertices();
    let faces =
        generate_dodecahedron_vertices().into_iter().flat_map(|normal| find_face_vertices(&corners, normal)).collect();
    (rotate_directions(&corners, Quat::from_rotation_arc(corners[0], Vec3::Y)), faces)
}

fn generate_cube_vertices() -> Vec<Vec3> {
    permute_signs(Vec3::ONE)
}

fn generate_icosahedron_vertices() -> Vec<Vec3> {
    permute_axes_and_signs(vec3(0.0, 1.0, GOLDEN_RATIO))
}

fn generate_dodecahedron_vertices() -> Vec<Vec3> {
    [generate_cube_vertices(), permute_axes_and_signs(vec3(0.0, GOLDEN_RATIO, GOLDEN_RATIO.recip()))].concat()
}

/// Returns every distinct sign combination of the normalized `direction`.
fn permute_signs(direction: Vec3) -> Vec<Vec3> {
    let signs = |component: f32| if component == 0.0 { vec![0.0] } else { vec![component, -component] };
    let [xs, ys, zs] = &direction.normalize().to_array().map(signs);
    xs.iter().flat_map(|&x| ys.iter().flat_map(move |&y| zs.iter().map(move |&z| vec3(x, y, z)))).collect()
}

/// Applies [`permute_signs`] to the three cyclic permutations of the axes.
fn permute_axes_and_signs(direction: Vec3) -> Vec<Vec3> {
    [direction, direction.yzx(), direction.zxy()].map(permute_signs).concat()
}

fn rotate_directions(directions: &[Vec3], rotation: Quat) -> Vec<Vec3> {
    directions.iter().map(|&direction| rotation * direction).collect()
}

/// The indices of the vertices that are furthest along `normal`, counter-clockwise around it.
fn find_face_vertices(corners: &[Vec3], normal: Vec3) -> Vec<u32> {
    let height = corners.iter().map(|corner| corner.dot(normal)).fold(0.0, f32::max);
    let corner = |index: u32| corners[index as usize];
    let mut face: Vec<_> =
        (0..corners.len() as u32).filter(|&index| corner(index).dot(normal) > height - 0.01).collect();
    let (tangent, bitangent) = normal.any_orthonormal_pair();
    let angle = |&index: &u32| corner(index).dot(bitangent).atan2(corner(index).dot(tangent));
    face.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
    face
}

fn build_face_down_polyhedron(corners: &[Vec3], normals: &[Vec3], radius: f32) -> Mesh {
    let rotation = Quat::from_rotation_arc(normals[0], Vec3::NEG_Y);
    build_polyhedron(&rotate_directions(corners, rotation), &rotate_directions(normals, rotation), radius)
}

fn build_polyhedron(corners: &[Vec3], normals: &[Vec3], radius: f32) -> Mesh {
    let mut mesh = create_triangle_mesh(Vec::new(), Vec::new());
    for &normal in normals {
        let mut face_vertices: Vec<_> =
            find_face_vertices(corners, normal).iter().map(|&index| corners[index as usize] * radius).collect();
        // The first edge defines the u axis, so start at the lowest edge to keep textures upright.
        let edge_height = |&edge: &usize| face_vertices[edge].y + face_vertices[(edge + 1) % face_vertices.len()].y;
        let lowest = (0..face_vertices.len()).min_by(|a, b| edge_height(a).total_cmp(&edge_height(b)));
        face_vertices.rotate_left(lowest.unwrap_or(0));
        add_face(&mut mesh, &face_vertices, normal);
    }
    mesh
}
