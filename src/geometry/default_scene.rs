//! The default scene, shown when no file is open: a gold trefoil knot and three spheres on a plinth.

use std::{f32::consts::TAU, sync::Arc};

use glam::{DVec3, Mat3, Vec2, Vec3, vec2, vec3};

use crate::scene::{Material, MaterialId, MaterialLibrary, Mesh, Node, NodeMesh, NodeTransform, Scene, Topology};

const PLINTH_HEIGHT: f32 = 0.1;

pub fn build_default_scene() -> Scene {
    let (mut scene, mut appearance) = (Scene::default(), MaterialLibrary::default());
    let mut add_object =
        |name: &str, material: Material, position: Vec3, resolution, surface: &dyn Fn(Vec2) -> Vec3| {
            let material =
                appearance.materials.push(Material { name: name.to_owned(), double_sided: false, ..material });
            let mesh = scene.meshes.push(tessellate_surface(resolution, surface, material));
            let transform = NodeTransform::from_translation(DVec3::from(position));
            let node = scene.nodes.push(Node { name: name.to_owned(), transform, ..Node::default() });
            scene.instances.push(NodeMesh::without_skin(node, mesh));
        };
    let create_material =
        |base_color, metallic, roughness| Material { base_color, metallic, roughness, ..Material::default() };

    add_object(
        "Gold",
        create_material(vec3(1.0, 0.71, 0.29), 1.0, 0.24),
        vec3(0.0, 0.93, -0.08),
        [220, 28],
        &evaluate_knot,
    );
    add_object("Slate", create_material(vec3(0.075, 0.08, 0.105), 0.0, 0.5), Vec3::ZERO, [96, 24], &evaluate_plinth);
    for (name, material, position, radius) in [
        (
            "Lacquer",
            Material { clearcoat: 1.0, ..create_material(vec3(0.07, 0.06, 0.62), 0.0, 0.4) },
            vec2(-0.42, 0.56),
            0.2,
        ),
        ("Chrome", create_material(Vec3::splat(0.9), 1.0, 0.06), vec2(0.68, 0.2), 0.16),
        ("Porcelain", create_material(vec3(0.8, 0.78, 0.74), 0.0, 0.3), vec2(0.3, 0.68), 0.11),
    ] {
        let sphere = |uv: Vec2| revolve_profile(Vec2::from_angle((uv.y - 0.5) * TAU / 2.0) * radius, uv.x);
        add_object(name, material, vec3(position.x, PLINTH_HEIGHT + radius, position.y), [48, 24], &sphere);
    }
    Scene { appearance: Arc::new(appearance), ..scene }
}

/// Rotates `profile`, a radius and a height, around the Y axis.
fn revolve_profile(profile: Vec2, turns: f32) -> Vec3 {
    Mat3::from_rotation_y(turns * TAU) * vec3(0.0, profile.y, profile.x)
}

/// A disc with a rounded rim.
fn evaluate_plinth(uv: Vec2) -> Vec3 {
    let rim = Vec2::from_angle(((uv.y - 0.5) * 1.5).clamp(-0.5, 0.5) * TAU / 2.0) * PLINTH_HEIGHT / 2.0;
    let radial_scale = ((0.5 - (uv.y - 0.5).abs()) * 8.0).min(1.0);
    revolve_profile(vec2((0.95 + rim.x) * radial_scale, PLINTH_HEIGHT / 2.0 + rim.y), uv.x)
}

/// A tube around a (2, 3) torus knot.
fn evaluate_knot(uv: Vec2) -> Vec3 {
    let centerline = |turns: f32| {
        let tube_angle = Vec2::from_angle(3.0 * turns * TAU);
        (Vec2::from_angle((2.0 * turns + 0.25) * TAU) * (0.52 + 0.24 * tube_angle.x)).extend(0.24 * tube_angle.y)
    };
    let (previous, current, next) = (centerline(uv.x - 0.01), centerline(uv.x), centerline(uv.x + 0.01));
    let tangent = (next - previous).normalize();
    let side = tangent.cross(current.with_z(0.0)).normalize();
    let ring_offset = Vec2::from_angle(uv.y * TAU) * 0.14;
    Mat3::from_rotation_y(0.3) * (current + side * ring_offset.x + side.cross(tangent) * ring_offset.y)
}

/// Tessellates a parametric surface over the unit square, with normals from finite differences.
fn tessellate_surface([columns, rows]: [u32; 2], surface: &dyn Fn(Vec2) -> Vec3, material: MaterialId) -> Mesh {
    const STEP: f32 = 1e-3;
    let grid = (0..=rows).flat_map(|row| {
        (0..=columns).map(move |column| vec2(column as f32 / columns as f32, row as f32 / rows as f32))
    });
    let uvs: Vec<_> = grid.collect();
    let cells = (0..rows).flat_map(|row| (0..columns).map(move |column| row * (columns + 1) + column));
    let triangle_offsets = [[0, 1, columns + 2], [0, columns + 2, columns + 1]];
    let triangles = cells.flat_map(|corner| triangle_offsets.map(|offsets| offsets.map(|offset| corner + offset)));
    let positions: Vec<_> = uvs.iter().map(|&uv| surface(uv)).collect();
    // Cells are degenerate at poles and where the profile is constant.
    let has_area = |triangle: &[u32; 3]| {
        let [first, second, third] = triangle.map(|index| positions[index as usize]);
        (second - first).cross(third - first).length() > 1e-7
    };
    let indices = triangles.filter(has_area).flatten().collect();
    let mut mesh = Mesh::new(Topology::Triangles, positions, indices, material);
    let normal = |uv: &Vec2| {
        // The derivative in u vanishes at a pole.
        let uv = uv.with_y(uv.y.clamp(STEP, 1.0 - STEP));
        let derivative = |axis: Vec2| surface(uv + axis * STEP) - surface(uv - axis * STEP);
        derivative(Vec2::X).normalize().cross(derivative(Vec2::Y)).normalize()
    };
    mesh.shape.normals = uvs.iter().map(normal).collect();
    mesh.uv_sets = vec![uvs];
    mesh
}
