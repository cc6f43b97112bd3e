//! Test meshes with known dimensions.

use glam::{DAffine3, DVec3, Vec3};

use crate::scene::{MaterialId, Mesh, Node, NodeMesh, NodeTransform, Scene, Topology};

pub fn create_mesh(triangles: impl IntoIterator<Item = [Vec3; 3]>) -> Mesh {
    let positions: Vec<_> = triangles.into_iter().flatten().collect();
    let indices = (0..positions.len() as u32).collect();
    Mesh::new(Topology::Triangles, positions, indices, MaterialId::new(0))
}

/// Two triangles for each face, in the order -X, +X, -Y, +Y, -Z, +Z.
pub fn create_cuboid(min: Vec3, max: Vec3) -> Vec<[Vec3; 3]> {
    let corner = |bits: u32| Vec3::select(glam::BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), max, min);
    let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).map(|corners| corners.map(corner)).collect()
}

pub fn reverse_winding(triangles: Vec<[Vec3; 3]>) -> Vec<[Vec3; 3]> {
    triangles.into_iter().map(|[a, b, c]| [a, c, b]).collect()
}

/// Adds each mesh once, with a node for each of its transforms.
pub fn create_scene(meshes: impl IntoIterator<Item = (Mesh, Vec<DAffine3>)>) -> Scene {
    let mut scene = Scene::default();
    for (mesh, transforms) in meshes {
        let mesh = scene.meshes.push(mesh);
        for transform in transforms {
            let node = scene.nodes.push(Node { transform: NodeTransform::Matrix(transform), ..Node::default() });
            scene.instances.push(NodeMesh::without_skin(node, mesh));
        }
    }
    scene
}

pub fn create_single_mesh_scene(triangles: Vec<[Vec3; 3]>) -> Scene {
    create_scene([(create_mesh(triangles), vec![DAffine3::IDENTITY])])
}

pub fn create_scale(x: f64, y: f64, z: f64) -> DAffine3 {
    DAffine3::from_scale(DVec3::new(x, y, z))
}
