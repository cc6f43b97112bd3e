//! The triangles of one visible cluster, in a form that worker threads can read.

use glam::{Mat3A, Mat4, Vec3, Vec3A};

use super::cluster_culling::{VisibleCluster, unpack_world_from_mesh};
use crate::{
    render::{
        View,
        opengl::gpu_scene::{DrawLists, MeshSetRef},
    },
    scene::{Mesh, MeshShape, Topology},
};

/// The vertices of a cluster tend to have neighbouring indices, so the cache is direct-mapped.
const VERTEX_CACHE_SIZE: usize = 256;

pub struct ClusterGeometry<'a> {
    pub mesh: &'a Mesh,
    /// In the instance's current pose.
    pub shape: &'a MeshShape,
    pub triangles: &'a [[u32; 3]],
    /// To homogeneous coordinates in which pixel centres are integers.
    pub pixel_from_mesh: Mat4,
    /// The cofactors of the transform to world space.
    pub normal_transform: Mat3A,
    /// The sign of the screen-space area of a face that is culled, or zero if none is.
    pub culled_winding: i32,
}

/// From world positions relative to the eye.
pub fn compute_pixel_from_offset(view: &View) -> Mat4 {
    let half_size = view.size.as_vec2() / 2.0;
    Mat4::from_translation((half_size - 0.5).extend(0.0))
        * Mat4::from_scale(half_size.extend(1.0))
        * view.clip_from_offset()
}

#[inline]
pub fn compute_cofactors(Mat3A { x_axis, y_axis, z_axis }: Mat3A) -> Mat3A {
    Mat3A::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis))
}

impl<'a> ClusterGeometry<'a> {
    /// `None` for points and lines, and for levels of detail whose indices only the driver holds.
    pub fn new(
        meshes: MeshSetRef<'a>,
        cluster: &VisibleCluster,
        lists: &DrawLists,
        pixel_from_offset: Mat4,
    ) -> Option<Self> {
        if meshes.pool.layout.topology != Topology::Triangles {
            return None;
        }
        let (set, batch) = (&meshes.set.draw_set, &meshes.set.batches[cluster.batch_index as usize]);
        let instance = &set.instances[cluster.instance_index as usize];
        let mesh = &meshes.object.scene.meshes[meshes.pool.mesh_ids[instance.mesh_index as usize]];
        let indices = if set.geometry.has_lods {
            &set.geometry.pinned_lod_indices.as_ref()?[set.find_mesh(instance).first_index as usize..]
        } else {
            &mesh.indices[..]
        };
        let mut offset_from_mesh = unpack_world_from_mesh(instance);
        offset_from_mesh.w_axis -= lists.view.eye.extend(0.0);
        let culls_back_faces = lists.culls_back_faces(batch, meshes.materials.state(batch.material));
        Some(Self {
            mesh,
            shape: meshes.object.pose.instance(meshes.set.instance_id(cluster.instance_index)).evaluate_shape(mesh),
            triangles: indices[cluster.indices.start as usize..cluster.indices.end as usize].as_chunks().0,
            pixel_from_mesh: pixel_from_offset * offset_from_mesh,
            normal_transform: compute_cofactors(Mat3A::from_mat4(offset_from_mesh)),
            culled_winding: i32::from(culls_back_faces) * if batch.is_mirrored { 1 } else { -1 },
        })
    }

    /// Calls `visit` with the index and the vertices of each triangle. `convert` receives a pixel position and a depth,
    /// which exceeds 1 in front of the near plane and behind the eye.
    #[inline]
    pub fn for_each_projected_triangle<Vertex: Copy + Default>(
        &self,
        convert: impl Fn(Vec3A) -> Vertex,
        mut visit: impl FnMut(usize, [Vertex; 3]),
    ) {
        let mut cached_indices = [u32::MAX; VERTEX_CACHE_SIZE];
        let mut cached_vertices = [Vertex::default(); VERTEX_CACHE_SIZE];
        for (triangle_index, triangle) in self.triangles.iter().enumerate() {
            let mut vertices = [Vertex::default(); 3];
            for (vertex, &index) in vertices.iter_mut().zip(triangle) {
                let slot = index as usize % VERTEX_CACHE_SIZE;
                if cached_indices[slot] != index {
                    cached_indices[slot] = index;
                    cached_vertices[slot] = convert(self.project(self.shape.positions[index as usize]));
                }
                *vertex = cached_vertices[slot];
            }
            visit(triangle_index, vertices);
        }
    }

    #[inline]
    fn project(&self, position: Vec3) -> Vec3A {
        let clip = self.pixel_from_mesh * position.extend(1.0);
        if clip.w > 0.0 { Vec3A::from_vec4(clip) / clip.w } else { 2.0 * Vec3A::Z }
    }
}
