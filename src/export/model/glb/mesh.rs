//! Meshes and their primitives (glTF 2.0, section 3.7). All instances of a shape share its accessors.

use std::borrow::Cow;

use glam::{DAffine3, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::{
    buffer::{FLOAT, GlbBuffer, UNSIGNED_INT, UNSIGNED_SHORT},
    json::{UniqueJsonArray, omit_default, parse_extras},
    material::GlbMaterialTable,
    variants::{VARIANTS_EXTENSION, VariantTable},
};
use crate::{
    export::model::mesh_instance::ExportMeshInstance,
    math::BoundingBox,
    scene::{Mesh, MeshShape, Topology},
};

/// The document's meshes, and the buffer, materials and variants that they refer to.
#[derive(Default)]
pub struct GlbMeshTable<'a> {
    pub meshes: UniqueJsonArray,
    pub buffer: GlbBuffer<'a>,
    pub materials: GlbMaterialTable,
    pub variants: VariantTable,
    /// Primitives without their materials, by shape and UV set count.
    geometries: FxHashMap<(*const MeshShape, usize), Value>,
    /// By object index and the shapes of the primitives.
    mesh_indices: FxHashMap<(usize, Vec<*const MeshShape>), usize>,
}

impl<'a> GlbMeshTable<'a> {
    /// Returns the output index of a mesh of `instances`. If `is_baked`, the linear part of their transform is applied to
    /// the vertices.
    pub fn add_mesh(&mut self, instances: &[&'a ExportMeshInstance<'a>], is_baked: bool) -> usize {
        let key =
            (instances[0].object_index, instances.iter().map(|instance| std::ptr::from_ref(instance.shape)).collect());
        if let Some(&index) = self.mesh_indices.get(&key).filter(|_| !is_baked) {
            return index;
        }
        let primitives: Vec<_> =
            instances.iter().map(|instance| self.serialize_primitive(instance, is_baked)).collect();
        let Mesh { name, extras, .. } = instances[0].mesh;
        let json = json!({ "name": omit_default(name.as_str(), ""), "primitives": primitives, "extras": parse_extras(extras) });
        let index = self.meshes.insert_item(json);
        self.mesh_indices.extend((!is_baked).then_some((key, index)));
        index
    }

    fn serialize_primitive(&mut self, instance: &'a ExportMeshInstance<'a>, is_baked: bool) -> Value {
        let mappings = self.variants.find_mappings(instance);
        let used_materials = mappings.keys().copied().chain([instance.material_id]);
        let maps = used_materials.flat_map(|material| instance.object.appearance.materials[material].maps.values());
        let uv_set_count = maps.map(|map| map.uv_set + 1).fold(instance.mesh.uv_sets.len(), usize::max);

        let key = (std::ptr::from_ref(instance.shape), uv_set_count);
        let cached = self.geometries.get(&key).filter(|_| !is_baked).cloned();
        let mut primitive = cached.unwrap_or_else(|| self.add_geometry(instance, uv_set_count, is_baked));
        if !is_baked {
            self.geometries.entry(key).or_insert_with(|| primitive.clone());
        }
        primitive["material"] = self.materials.add_material(instance, instance.material_id).into();
        primitive["extras"] = parse_extras(&instance.mesh.primitive_extras);
        if !mappings.is_empty() {
            let serialize_mapping = |(material, variants)| json!({ "material": self.materials.add_material(instance, material), "variants": variants });
            primitive["extensions"][VARIANTS_EXTENSION]["mappings"] =
                mappings.into_iter().map(serialize_mapping).collect();
        }
        primitive
    }

    fn add_geometry(&mut self, instance: &'a ExportMeshInstance<'a>, uv_set_count: usize, is_baked: bool) -> Value {
        let (mesh, shape, buffer) = (instance.mesh, instance.shape, &mut self.buffer);
        let (mut positions, mut normals) = (Cow::from(&shape.positions), Cow::from(&shape.normals));
        let (mut tangents, mut indices) = (shape.tangents.clone(), Cow::from(&mesh.indices));
        if is_baked {
            let DAffine3 { matrix3, .. } = instance.output_from_mesh;
            let transform_vector = |vector: Vec3| (matrix3 * vector.as_dvec3()).as_vec3();
            let handedness = if instance.is_mirrored { -1.0 } else { 1.0 };
            positions = positions.iter().map(|&position| transform_vector(position)).collect();
            normals = normals.iter().map(|&normal| instance.transform_normal(normal)).collect();
            tangents
                .iter_mut()
                .for_each(|tangent| *tangent = transform_vector(tangent.truncate()).extend(tangent.w * handedness));
            indices = (0..mesh.primitive_count())
                .flat_map(|primitive| instance.get_primitive_indices(primitive))
                .map(|vertex| vertex as u32)
                .collect();
        }

        let BoundingBox { min, max } = BoundingBox::from_vertices(&positions);
        let position = buffer.add_accessor(positions, FLOAT, "VEC3");
        (buffer.accessors[position]["min"], buffer.accessors[position]["max"]) = (json!(min), json!(max));
        let normalize_tangent = |tangent: &Vec4| tangent.truncate().normalize_or(Vec3::X).extend(tangent.w.signum());
        let tangents: Vec<_> = tangents.iter().map(normalize_tangent).collect();
        let mut attributes = json!({
            "POSITION": position,
            "NORMAL": (!normals.is_empty()).then(|| buffer.add_accessor(normals, FLOAT, "VEC3")),
            "TANGENT": (!tangents.is_empty()).then(|| buffer.add_accessor(tangents, FLOAT, "VEC4")),
            "COLOR_0": (!mesh.colors.is_empty()).then(|| buffer.add_accessor(&mesh.colors, UNSIGNED_SHORT, "VEC4")),
        });
        for set in 0..uv_set_count {
            // A map that the user has assigned to a mesh without UVs still needs a UV set.
            let uvs = mesh.uv_sets.get(set).map_or_else(|| vec![Vec2::ZERO; instance.vertex_count()].into(), Cow::from);
            attributes[format!("TEXCOORD_{set}")] = buffer.add_accessor(uvs, FLOAT, "VEC2").into();
        }
        let indices = if instance.vertex_count() < usize::from(u16::MAX) {
            buffer.add_accessor(indices.iter().map(|&index| index as u16).collect::<Vec<_>>(), UNSIGNED_SHORT, "SCALAR")
        } else {
            buffer.add_accessor(indices, UNSIGNED_INT, "SCALAR")
        };
        let mode = match mesh.topology {
            Topology::Points => 0,
            Topology::Lines => 1,
            Topology::Triangles => 4,
        };
        json!({ "attributes": attributes, "indices": indices, "mode": mode })
    }
}
