//! A bounding volume hierarchy of all triangles in world space, in the layout of `shaders/ray_tracing/intersect.glsl`.

use std::time::Duration;

use glam::{Affine2, Affine3A, Mat3A, UVec3, UVec4, Vec2, Vec3, Vec3A};
use half::f16;
use obvhs::{
    BvhBuildParams,
    aabb::Aabb,
    bvh2::{Bvh2, builder::build_bvh2},
};
use rayon::prelude::*;

use crate::scene::{Mesh, MeshShape, SceneInstance, Topology, VisibleMesh};

/// The UV set index and the UV transform of a material's downscaled textures.
pub type UvMapping = (usize, Affine2);

pub struct Bvh {
    /// XYZ are the bounds in cells, with the minimum in the low 16 bits and the maximum in the high 16 bits. W is the
    /// end index of an interior node's subtree, or a leaf's triangle count (high 3 bits) and first triangle.
    pub nodes: Vec<UVec4>,
    /// Rows 0 to 2 are the first vertex and two edges, each with a vertex normal in W. Row 3 is the three UVs, then the
    /// material index and the vertex colour.
    pub triangles: Vec<[UVec4; 4]>,
    pub grid_origin: Vec3,
    pub cell_size: Vec3,
}

/// One instance of a mesh.
struct BvhMeshInstance<'a> {
    mesh: &'a Mesh,
    shape: &'a MeshShape,
    world_from_mesh: Affine3A,
    world_from_normal: Mat3A,
    material: usize,
    uv_mapping: UvMapping,
}

impl Bvh {
    /// `uv_mappings` has an entry for each material of each object, in order. `objects` must contain a triangle.
    pub fn build(objects: &[SceneInstance], uv_mappings: &[UvMapping]) -> Self {
        let instances = collect_instances(objects, uv_mappings);
        let faces = instances
            .iter()
            .zip(0u32..)
            .flat_map(|(instance, index)| (0..instance.mesh.primitive_count() as u32).map(move |face| (index, face)));
        let faces: Vec<_> = faces.collect();
        let aabbs = faces
            .par_iter()
            .map(|&(instance, face)| Aabb::from_points(&instances[instance as usize].transform_face(face).1));
        let aabbs: Vec<_> = aabbs.collect();
        // For millions of triangles, a higher-quality BVH costs more build time than it saves in traversal.
        let preset =
            if aabbs.len() < 500_000 { BvhBuildParams::fast_build() } else { BvhBuildParams::very_fast_build() };
        let parameters = BvhBuildParams { max_prims_per_leaf: 4, collapse_traversal_cost: 1.0, ..preset };
        let tree = build_bvh2(&aabbs, parameters, &mut Duration::default());
        drop(aabbs);

        let triangles = tree.primitive_indices.par_iter().map(|&index| {
            let (instance, face) = faces[index as usize];
            instances[instance as usize].pack_face(face)
        });
        let root_bounds = tree.nodes[0].aabb();
        // For a flat model far from the origin, the cell size must still exceed the precision of `f32`.
        let min_extent = Vec3::from(root_bounds.min).abs() / 16.0 + 1e-3;
        let cell_size = Vec3::from(root_bounds.max - root_bounds.min).max(min_extent) / 65000.0;
        let mut bvh = Self {
            nodes: Vec::new(),
            triangles: triangles.collect(),
            grid_origin: Vec3::from(root_bounds.min) - 2.0 * cell_size,
            cell_size,
        };
        bvh.flatten_nodes(&tree);
        bvh
    }

    /// Appends the nodes of `tree` in depth-first order, with quantized bounds.
    fn flatten_nodes(&mut self, tree: &Bvh2) {
        enum Task {
            Visit(usize),
            EndSubtree(usize),
        }
        let mut tasks = vec![Task::Visit(0)];
        while let Some(task) = tasks.pop() {
            match task {
                Task::EndSubtree(root) => self.nodes[root].w = self.nodes.len() as u32,
                Task::Visit(index) => {
                    let node = &tree.nodes[index];
                    if node.prim_count == 0 {
                        let first = node.first_index as usize;
                        tasks.extend([Task::EndSubtree(self.nodes.len()), Task::Visit(first + 1), Task::Visit(first)]);
                    }
                    let [min, max] = [node.aabb().min, node.aabb().max]
                        .map(|bound| ((Vec3::from(bound) - self.grid_origin) / self.cell_size).as_uvec3());
                    let packed_bounds: UVec3 = (min - 1) | (max + 2) << 16;
                    self.nodes.push(packed_bounds.extend(node.prim_count << 29 | node.first_index));
                }
            }
        }
    }
}

fn collect_instances<'a>(objects: &'a [SceneInstance], uv_mappings: &[UvMapping]) -> Vec<BvhMeshInstance<'a>> {
    let (mut instances, mut first_material) = (Vec::new(), 0);
    for object @ SceneInstance { appearance, world_from_file, .. } in objects {
        let mesh_materials = object.resolve_mesh_materials();
        for VisibleMesh { mesh_id, mesh, posed, shape, .. } in object.iter_visible_meshes() {
            let world_from_mesh = *world_from_file * posed.file_from_mesh;
            let material = first_material + mesh_materials[mesh_id.index()].index();
            if mesh.topology == Topology::Triangles {
                let axes = world_from_mesh.matrix3;
                let world_from_normal = (axes / axes.determinant().abs().cbrt()).inverse().transpose().as_mat3().into();
                let world_from_mesh = world_from_mesh.as_affine3a();
                instances.push(BvhMeshInstance {
                    mesh,
                    shape,
                    world_from_mesh,
                    world_from_normal,
                    material,
                    uv_mapping: uv_mappings[material],
                });
            }
        }
        first_material += appearance.materials.len();
    }
    instances
}

impl BvhMeshInstance<'_> {
    /// Returns the vertex indices and world positions of `face`, counter-clockwise even under a mirroring transform.
    fn transform_face(&self, face: u32) -> ([usize; 3], [Vec3A; 3]) {
        let order = if self.world_from_mesh.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
        let vertices = order.map(|offset| self.mesh.indices[3 * face as usize + offset] as usize);
        (vertices, vertices.map(|vertex| self.world_from_mesh.transform_point3a(self.shape.positions[vertex].into())))
    }

    fn pack_face(&self, face: u32) -> [UVec4; 4] {
        let (vertices, [a, b, c]) = self.transform_face(face);
        let pack_row = |vector: Vec3A, vertex: usize| {
            let normal = self.shape.normals.get(vertex).map(|&normal| self.world_from_normal * Vec3A::from(normal));
            let bits = (normal.unwrap_or_default().normalize_or_zero() * 511.0).round().as_ivec3().as_uvec3() & 1023;
            UVec3::from(vector.to_array().map(f32::to_bits)).extend(bits.x | bits.y << 10 | bits.z << 20)
        };
        let attributes = UVec3::from(self.pack_uvs(vertices))
            .extend(self.material.min(0xffff) as u32 | self.pack_color(vertices) << 16);
        [pack_row(a, vertices[0]), pack_row(b - a, vertices[1]), pack_row(c - a, vertices[2]), attributes]
    }

    fn pack_uvs(&self, vertices: [usize; 3]) -> [u32; 3] {
        let (set, transform) = self.uv_mapping;
        let uvs = vertices
            .map(|vertex| transform.transform_point2(self.mesh.uv_sets.get(set).map_or(Vec2::ZERO, |uvs| uvs[vertex])));
        // Half floats lose precision far from zero. A shift by an even integer does not affect repeat or mirror
        // wrapping.
        let shift = ((uvs[0] / 2.0).trunc() - uvs[0].signum()).copysign(uvs[0])
            * Vec2::from(uvs[0].abs().cmpgt(Vec2::splat(4.0)))
            * 2.0;
        uvs.map(|uv| bytemuck::cast((uv - shift).to_array().map(f16::from_f32)))
    }

    /// Packs the square root of the mean vertex colour as RGB565.
    fn pack_color(&self, vertices: [usize; 3]) -> u32 {
        let colors = vertices.map(|vertex| {
            self.mesh.colors.get(vertex).map_or(Vec3::splat(65535.0), |color| Vec3::from_slice(&color.map(f32::from)))
        });
        let mean = colors.into_iter().sum::<Vec3>() / (3.0 * 65535.0);
        let bits = (mean.sqrt() * Vec3::new(31.0, 63.0, 31.0)).round().as_uvec3();
        bits.x | bits.y << 5 | bits.z << 11
    }
}
