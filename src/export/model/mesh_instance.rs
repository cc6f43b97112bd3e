//! One posed instance of a mesh, in the coordinates of the output file.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Mat3, Vec2, Vec3, Vec4};

use crate::{
    math::{BoundingBox, compute_cofactor_matrix},
    scene::{
        AlphaMode, Material, MaterialId, MaterialLibrary, Mesh, MeshId, MeshShape, NodeId, NodeMesh, SceneInstance,
        TextureMap, TextureSlot, VisibleMesh,
    },
};

#[derive(Clone)]
pub struct ExportMeshInstance<'a> {
    /// In [`ModelExport::objects`](super::ModelExport::objects).
    pub object_index: usize,
    pub object: &'a SceneInstance,
    pub node: NodeId,
    pub name: &'a str,
    pub mesh_id: MeshId,
    pub mesh: &'a Mesh,
    /// After skinning and morphing.
    pub shape: &'a MeshShape,
    pub material_id: MaterialId,
    pub output_from_mesh: DAffine3,
    pub bounds: BoundingBox,
    output_from_normal: Mat3,
    pub is_mirrored: bool,
}

/// Is equal for the same material, also across copies of an object.
pub type MaterialIdentity = (*const MaterialLibrary, MaterialId);

/// An index among the export's objects, with that object and its name.
type ObjectEntry<'a> = (usize, &'a (String, SceneInstance));

impl<'a> ExportMeshInstance<'a> {
    pub fn list_visible(entry @ (_, (_, object)): ObjectEntry<'a>) -> impl Iterator<Item = Self> {
        let materials = object.resolve_mesh_materials();
        let meshes = object.iter_visible_meshes().filter(|visible| !visible.mesh.indices.is_empty());
        meshes.map(move |VisibleMesh { id, posed, shape, .. }| {
            let instance = Self::new(entry, object.scene.instances[id], posed.file_from_mesh, &materials);
            Self { shape, bounds: posed.bounds.transform_by(&instance.output_from_mesh), ..instance }
        })
    }

    /// Lists the instances that the source file hides. They are not deformed, and have empty `bounds`.
    pub fn list_hidden(entry @ (_, (_, object)): ObjectEntry<'a>) -> impl Iterator<Item = Self> {
        let materials = object.resolve_mesh_materials();
        object.scene.hidden.instances.iter().map(move |&node_mesh| {
            // A skinned mesh ignores its node's transform. In the bind pose, every joint gives it the same one.
            let joint = node_mesh.skin.and_then(|skin| object.scene.skins[skin].joints.first());
            let (node, node_from_mesh) =
                joint.map_or((node_mesh.node, DAffine3::IDENTITY), |joint| (joint.node, joint.joint_from_mesh));
            Self::new(entry, node_mesh, object.pose.file_from_node(node) * node_from_mesh, &materials)
        })
    }

    fn new(
        (object_index, (object_name, object)): ObjectEntry<'a>,
        NodeMesh { node, mesh: mesh_id, .. }: NodeMesh,
        file_from_mesh: DAffine3,
        mesh_materials: &[MaterialId],
    ) -> Self {
        let (scene, output_from_mesh) = (&*object.scene, object.world_from_file * file_from_mesh);
        let (mesh, parent) =
            (&scene.meshes[mesh_id], scene.nodes[node].parent.map_or("", |parent| &scene.nodes[parent].name));
        let name = [&scene.nodes[node].name, &mesh.name, parent].into_iter().find(|name| !name.is_empty());
        let cofactors = compute_cofactor_matrix(output_from_mesh.matrix3);
        let is_mirrored = output_from_mesh.matrix3.determinant() < 0.0;
        let max_element = cofactors.abs().to_cols_array().into_iter().fold(f64::MIN_POSITIVE, f64::max);
        Self {
            object_index,
            object,
            node,
            name: name.unwrap_or(object_name),
            mesh_id,
            mesh,
            shape: &mesh.shape,
            material_id: mesh_materials[mesh_id.index()],
            output_from_mesh,
            bounds: BoundingBox::EMPTY,
            output_from_normal: (cofactors / if is_mirrored { -max_element } else { max_element }).as_mat3(),
            is_mirrored,
        }
    }

    pub fn material(&self) -> &'a Material {
        &self.object.appearance.materials[self.material_id]
    }

    pub fn get_material_identity(&self) -> MaterialIdentity {
        (Arc::as_ptr(&self.object.appearance), self.material_id)
    }

    pub fn vertex_count(&self) -> usize {
        self.shape.positions.len()
    }

    #[inline]
    pub fn transform_position(&self, vertex: usize) -> DVec3 {
        self.output_from_mesh.transform_point3(self.shape.positions[vertex].as_dvec3())
    }

    #[inline]
    pub fn transform_normal(&self, normal: Vec3) -> Vec3 {
        (self.output_from_normal * normal).normalize_or(Vec3::Y)
    }

    /// Reverses the order if the instance is mirrored, so that triangles stay counter-clockwise.
    #[inline]
    pub fn get_primitive_indices(&self, primitive: usize) -> impl Iterator<Item = usize> {
        let count = self.mesh.topology.vertices_per_primitive();
        let apply_winding = move |corner| if self.is_mirrored { count - 1 - corner } else { corner };
        (0..count).map(move |corner| self.mesh.indices[count * primitive + apply_winding(corner)] as usize)
    }

    #[inline]
    pub fn get_triangle_indices(&self, triangle: usize) -> [usize; 3] {
        let [a, b, c] = self.mesh.indices.as_chunks().0[triangle].map(|index| index as usize);
        if self.is_mirrored { [c, b, a] } else { [a, b, c] }
    }

    /// Returns the base colour map, if the mesh has its UV set.
    pub fn find_color_map(&self) -> Option<&'a TextureMap> {
        self.material().maps.get(&TextureSlot::BaseColor).filter(|map| map.uv_set < self.mesh.uv_sets.len())
    }

    /// Returns the vertex's transformed coordinates for `map`, or else those of the first UV set, with v pointing up.
    #[inline]
    pub fn compute_flipped_uv(&self, map: Option<&TextureMap>, vertex: usize) -> Vec2 {
        let uv = self.mesh.uv_sets.get(map.map_or(0, |map| map.uv_set)).map_or(Vec2::ZERO, |uvs| uvs[vertex]);
        let uv = map.map_or(uv, |map| map.uv_transform.transform_point2(uv));
        uv.with_y(1.0 - uv.y)
    }

    /// Returns whether it has vertex colours, or a base colour or opacity other than the default.
    pub fn is_colored(&self) -> bool {
        let material = self.material();
        !self.mesh.colors.is_empty() || material.base_color != Material::default().base_color || material.opacity < 1.0
    }

    /// Returns linear colour: white if the mesh has no vertex colours, and with alpha 1 if the material is opaque.
    #[inline]
    pub fn get_vertex_color(&self, vertex: usize) -> Vec4 {
        let color = self.mesh.colors.get(vertex).map_or(Vec4::ONE, |color| Vec4::from(color.map(f32::from)) / 65535.0);
        if self.material().alpha_mode == AlphaMode::Opaque { color.with_w(1.0) } else { color }
    }

    /// Returns the product of the vertex colour and the material's, in linear colour.
    #[inline]
    pub fn compute_color(&self, vertex: usize) -> Vec4 {
        let material = self.material();
        self.get_vertex_color(vertex) * material.base_color.extend(approximate_opacity(material))
    }
}

/// Approximates transmission by reduced opacity, for formats that have only alpha blending.
pub fn approximate_opacity(material: &Material) -> f32 {
    let opacity = if material.alpha_mode == AlphaMode::Blend { material.opacity } else { 1.0 };
    let is_transmission_uniform = !material.maps.contains_key(&TextureSlot::Transmission);
    opacity * if is_transmission_uniform { 1.0 - 0.7 * material.transmission } else { 1.0 }
}
