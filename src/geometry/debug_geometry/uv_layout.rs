//! Draws meshes in UV space, with one tile for each material.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DAffine3, DVec3, Vec2, Vec3};

use crate::{
    math::BoundingBox,
    scene::{
        Material, MaterialId, MaterialLibrary, Mesh, Node, NodeMesh, NodeTransform, Scene, SceneInstance, TextureSlot,
        Topology,
    },
};

/// The fraction of its grid cell that a tile fills.
const CELL_FILL_FRACTION: f64 = 0.95;
/// The distance of the UV grid behind the triangles, in UV units.
const GRID_DEPTH: f32 = 1e-3;

/// The tiles face +Z and are arranged in rows, 1 unit apart. Without UVs, the result has one empty tile.
pub fn build_uv_layout(objects: &[SceneInstance], uv_set: usize) -> Scene {
    let (mut scene, mut appearance) = (Scene::default(), MaterialLibrary::default());
    let grid_material = appearance.materials.push(Material { base_color: Vec3::splat(0.35), ..Material::default() });
    let grid = scene.meshes.push(build_grid_mesh(grid_material));

    let mut tiles = Vec::new();
    for object in objects {
        let (mut by_material, materials) = (BTreeMap::<_, BTreeSet<_>>::new(), object.resolve_mesh_materials());
        for visible_mesh in object
            .iter_visible_meshes()
            .filter(|candidate| candidate.mesh.topology == Topology::Triangles && uv_set < candidate.mesh.uv_sets.len())
        {
            by_material.entry(materials[visible_mesh.mesh_id.index()]).or_default().insert(visible_mesh.mesh_id);
        }
        for (material, meshes) in by_material {
            let material = copy_base_color_material(&object.appearance, material, &mut appearance);
            tiles.push(
                meshes.iter().map(|&mesh| flatten_to_uv_space(&object.scene.meshes[mesh], uv_set, material)).collect(),
            );
        }
    }
    tiles.resize_with(tiles.len().max(1), Vec::new);

    let column_count = (tiles.len() as f64).sqrt().ceil() as usize;
    for (index, meshes) in tiles.into_iter().enumerate() {
        // UVs outside the unit square shrink the tile, so that it does not overlap its neighbors.
        let tile_meshes = meshes.iter().chain([&scene.meshes[grid]]);
        let bounds: BoundingBox = tile_meshes.map(|mesh| BoundingBox::from_vertices(&mesh.shape.positions)).collect();
        let transform = DAffine3::from_translation(DVec3::new(
            (index % column_count) as f64,
            -((index / column_count) as f64),
            0.0,
        )) * DAffine3::from_scale(DVec3::splat(CELL_FILL_FRACTION / bounds.size().max_element()))
            * DAffine3::from_translation(-bounds.center());
        let node = scene.nodes.push(Node { transform: NodeTransform::Matrix(transform), ..Node::default() });
        for mesh in meshes.into_iter().map(|mesh| scene.meshes.push(mesh)).chain([grid]) {
            scene.instances.push(NodeMesh::without_skin(node, mesh));
        }
    }
    Scene { appearance: appearance.into(), ..scene }
}

/// Copies only the base color, to an opaque material. It is double-sided, because UV islands may be mirrored.
fn copy_base_color_material(
    source: &MaterialLibrary,
    material: MaterialId,
    destination: &mut MaterialLibrary,
) -> MaterialId {
    let Material { base_color, maps, .. } = &source.materials[material];
    let mut copy = Material { base_color: *base_color, double_sided: true, ..Material::default() };
    if let Some(mut map) = maps.get(&TextureSlot::BaseColor).cloned() {
        map.image = destination.images.push(source.images[map.image].clone());
        copy.maps.insert(TextureSlot::BaseColor, map);
    }
    destination.materials.push(copy)
}

fn flatten_to_uv_space(mesh: &Mesh, uv_set: usize, material: MaterialId) -> Mesh {
    let position = |uv: &Vec2| if uv.is_finite() { Vec3::new(uv.x, -uv.y, 0.0) } else { Vec3::ZERO };
    let positions = mesh.uv_sets[uv_set].iter().map(position).collect();
    Mesh { uv_sets: mesh.uv_sets.clone(), ..Mesh::new(Topology::Triangles, positions, mesh.indices.clone(), material) }
}

/// The unit square of UV space, divided into 4 × 4 cells.
fn build_grid_mesh(material: MaterialId) -> Mesh {
    let lines = (0..=4)
        .map(|line| line as f32 / 4.0)
        .flat_map(|offset| [[offset, 0.0], [offset, 1.0], [0.0, offset], [1.0, offset]]);
    let positions: Vec<_> = lines.map(|[u, v]| Vec3::new(u, -v, -GRID_DEPTH)).collect();
    let indices = (0..positions.len() as u32).collect();
    Mesh::new(Topology::Lines, positions, indices, material)
}
