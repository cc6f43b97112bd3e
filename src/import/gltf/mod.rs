//! Imports glTF 2.0, as JSON or GLB. An invalid object is skipped with a warning, and the import continues.

mod accessor;
mod animation;
mod buffers;
mod cameras_and_lights;
mod container;
mod draco;
mod hierarchy;
mod material;
mod meshopt;
mod metadata;
mod primitive;
mod repair;
mod schema;
mod skin;
mod strided_view;
mod texture;

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicUsize, Ordering},
};

use anyhow::{Result, anyhow};
use rayon::prelude::*;

use self::{
    buffers::BufferStorage,
    hierarchy::NodeMap,
    material::GltfMaterialCache,
    metadata::encode_extras,
    primitive::DecodedPrimitive,
    schema::{GltfPrimitive, GltfRoot, JsonInteger},
};
use super::{ImportContext, WarningKind};
use crate::scene::{MaterialId, MaterialVariant, Mesh, MeshId};

/// The extensions that are implemented or do not affect rendering.
const KNOWN_EXTENSIONS: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_avif",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
    "MSFT_texture_dds",
    "VRM",
];

pub fn read_gltf(bytes: &[u8], context: &mut ImportContext) -> Result<()> {
    let (root, binary) = container::parse_container(bytes, context)?;
    warn_about_unknown_extensions(&root, context);
    let buffers = buffers::load_buffers(&root, binary, context);
    let storage = BufferStorage::new(&root, &buffers, bytes.len());
    context.scene.meters_per_unit = Some(1.0);
    context.scene.metadata = metadata::read_metadata(&root);

    let node_map = NodeMap::read_hierarchy(&storage, context)?;
    let meshes = read_meshes(&storage, &node_map.find_used_meshes(&root), context)?;
    let skins = skin::read_skins(&storage, &node_map, context);
    node_map.add_mesh_instances(&storage, &meshes, &skins, context)?;
    context.scene.clips = animation::read_clips(&storage, &node_map, context);
    storage.check_budget()
}

fn warn_about_unknown_extensions(root: &GltfRoot, context: &mut ImportContext) {
    let required: BTreeSet<_> = root.extensions_required.iter().collect();
    let declared = required.iter().copied().chain(&root.extensions_used);
    for name in declared.filter(|name| !KNOWN_EXTENSIONS.contains(&name.as_str())) {
        if required.contains(name) {
            context.add_warning(
                WarningKind::UnsupportedFeature,
                format!(
                    "The file requires the extension {name}, which is not supported: parts may be missing or wrong."
                ),
            );
        } else {
            context.add_note(
                WarningKind::UnsupportedFeature,
                format!("The optional extension {name} is not supported, and was ignored."),
            );
        }
    }
}

/// A primitive whose materials are converted, and whose geometry is yet to be decoded.
struct PendingPrimitive<'a> {
    mesh_index: usize,
    primitive: &'a GltfPrimitive,
    material: MaterialId,
    variant_materials: Vec<(usize, MaterialId)>,
}

/// Returns the scene meshes of each glTF mesh, one per primitive. Fails if no primitive is valid.
fn read_meshes(
    storage: &BufferStorage,
    used_meshes: &[usize],
    context: &mut ImportContext,
) -> Result<Vec<Vec<MeshId>>> {
    let root = storage.root;
    // Materials are converted first, so that their images decode concurrently with the geometry.
    let mut materials = GltfMaterialCache::new(storage);
    let mut primitives = Vec::new();
    for &mesh_index in used_meshes {
        for primitive in &root.meshes[mesh_index].primitives {
            let material = materials.get_or_convert(primitive.material, context);
            primitives.push(PendingPrimitive {
                mesh_index,
                primitive,
                material,
                variant_materials: materials.read_variant_materials(primitive, context),
            });
        }
    }
    let decoded = decode_primitives(storage, &primitives, context)?;
    materials.apply_image_fallbacks(context);

    let variants = root.extensions.variants.variants.iter();
    context.scene.variants = variants
        .map(|variant| MaterialVariant { name: variant.name.clone(), material_assignments: Vec::new() })
        .collect();
    let mut ids = vec![Vec::new(); root.meshes.len()];
    let mesh_extras: Vec<_> = root.meshes.iter().map(|mesh| encode_extras(&mesh.extras)).collect();
    let mut first_error = None;
    for (pending, decoded) in primitives.into_iter().zip(decoded) {
        let name = &root.meshes[pending.mesh_index].name;
        match decoded {
            Ok(DecodedPrimitive { mesh, warnings }) => {
                for warning in warnings {
                    context.warnings.record_warning(
                        warning
                            .with_text(format!("In {}, {warning}.", describe_object("mesh", pending.mesh_index, name))),
                    );
                }
                let (extras, primitive_extras) =
                    (mesh_extras[pending.mesh_index].clone(), encode_extras(&pending.primitive.extras));
                let id = context.scene.meshes.push(Mesh { name: name.clone(), extras, primitive_extras, ..mesh });
                ids[pending.mesh_index].push(id);
                for (variant, material) in pending.variant_materials {
                    context.scene.variants[variant].material_assignments.push((id, material));
                }
            }
            Err(error) => {
                context.add_warning(
                    WarningKind::from_error(&error),
                    format!("Part of {} was skipped: {error:#}.", describe_object("mesh", pending.mesh_index, name)),
                );
                first_error.get_or_insert(error);
            }
        }
    }
    first_error.filter(|_| context.scene.meshes.is_empty()).map_or(Ok(ids), Err)
}

/// Decodes in parallel. The outer error aborts the import; an inner error affects only that primitive.
fn decode_primitives(
    storage: &BufferStorage,
    primitives: &[PendingPrimitive],
    context: &ImportContext,
) -> Result<Vec<Result<DecodedPrimitive>>> {
    let started_count = AtomicUsize::new(0);
    let decode_primitive = |pending: &PendingPrimitive| {
        context.report_progress(started_count.fetch_add(1, Ordering::Relaxed) as f32 / primitives.len() as f32)?;
        let decoded = primitive::read_primitive(storage, pending.primitive, pending.material);
        storage.check_budget().map(|()| decoded)
    };
    primitives.par_iter().map(decode_primitive).collect()
}

/// Formats a glTF object for a message: by `name`, or by `index` if it is unnamed.
fn describe_object(kind: &str, index: usize, name: &str) -> String {
    if name.is_empty() { format!("{kind} {index}") } else { format!("{kind} \"{name}\"") }
}

/// Returns `list[index]`, or an error that names the `kind` of object.
fn resolve_index<'a, T>(list: &'a [T], index: JsonInteger, kind: &str) -> Result<&'a T> {
    list.get(index.0).ok_or_else(|| anyhow!("{kind} {} does not exist", index.0 as isize))
}
