//! The format-independent steps that follow a reader: repair, texture matching, tangents and image binding.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    ImportContext, ImportedModel, WarningKind, exporter_workarounds,
    images::{DecodedImage, pixel_analysis},
    light_exposure::choose_light_exposure,
    repair, texture_matching, udim,
};
use crate::{
    geometry::generate_tangents,
    scene::{IdVec, Image, ImageId, MAX_LIGHTS, MaterialId, MaterialLibrary, TextureContent, TextureSlot},
};

/// Steps that need no pixel data run first, while images are still being decoded.
pub fn finish_import(mut context: ImportContext) -> Result<ImportedModel> {
    context.progress.report_progress("Validating", 0.7)?;
    repair::repair_scene(&mut context)?;
    if context.format().uses_heuristics {
        texture_matching::match_textures(&mut context);
        udim::split_udim_tiles(&mut context);
    }
    set_light_exposure(&mut context);
    context.progress.report_progress("Generating tangents", 0.75)?;
    generate_missing_tangents(&mut context);
    let decoded = context.images.wait_for_images(&mut context.warnings)?;
    let images = attach_images(&mut context, &decoded);
    let mut library = MaterialLibrary { materials: std::mem::take(&mut context.materials), images };
    if context.format().uses_heuristics {
        exporter_workarounds::apply_workarounds(&mut context.scene, &mut library, &mut context.warnings);
    }
    context.scene.appearance = Arc::new(library);
    context.progress.report_progress("Done", 1.0)?;
    let (format, missing_textures) = (context.format().name, context.images.list_missing_names());
    let sources = std::mem::take(&mut *context.resolver.file_system.lock_dependencies());
    let image_files = context.images.take_files(&decoded);
    Ok(ImportedModel {
        scene: context.scene,
        format,
        warnings: context.warnings.into_vec(),
        missing_textures,
        sources,
        image_files,
    })
}

fn set_light_exposure(context: &mut ImportContext) {
    let light_count = context.scene.lights.len();
    if light_count > MAX_LIGHTS as usize {
        let message = format!("The file has {light_count} lights, and only the {MAX_LIGHTS} brightest are rendered.");
        context.add_note(WarningKind::UnsupportedFeature, message);
    }
    context.scene.light_exposure = choose_light_exposure(&context.scene);
    if context.scene.light_exposure < 0.0 {
        let (stops, divisor) = (-context.scene.light_exposure, context.scene.light_scale().recip());
        let message = format!(
            "The file's lights would overexpose the model, so they are dimmed by {stops:.1} stops (divided by {divisor:.1})."
        );
        context.add_note(WarningKind::HeuristicApplied, message);
    }
}

fn generate_missing_tangents(context: &mut ImportContext) {
    let ImportContext { scene, materials, images, .. } = context;
    let find_normal_map_uv_set = |material: MaterialId| {
        let mut maps = materials[material].maps.iter().filter(|(_, map)| !images.is_missing(map.image));
        maps.find(|(slot, _)| slot.content() == TextureContent::Direction).map(|(_, map)| map.uv_set)
    };
    let mut uv_sets: Vec<_> = scene.meshes.iter().map(|mesh| find_normal_map_uv_set(mesh.material)).collect();
    for &(mesh, material) in scene.variants.iter().flat_map(|variant| &variant.material_assignments) {
        uv_sets[mesh.index()] = uv_sets[mesh.index()].or(find_normal_map_uv_set(material));
    }
    scene.meshes.par_iter_mut().zip(uv_sets).for_each(|(mesh, uv_set)| {
        if let Some(uv_set) = uv_set.filter(|_| mesh.shape.tangents.is_empty()) {
            generate_tangents(mesh, uv_set);
        }
    });
}

/// Binds each map to the version of its image that its slot needs, and removes maps whose image failed to load.
fn attach_images(context: &mut ImportContext, decoded: &[Option<DecodedImage>]) -> IdVec<Arc<Image>> {
    let ImportContext { materials, warnings, possible_height_maps, ambiguous_normal_maps, relocated_images, .. } =
        context;
    let mut images = IdVec::default();
    let mut image_ids = FxHashMap::<*const Image, ImageId>::default();
    let mut normal_maps = FxHashMap::default();
    for material in materials.iter_mut() {
        for slot in TextureSlot::ALL {
            let Some(map) = material.maps.get_mut(&slot) else { continue };
            let Some(Some(decoded_image)) = decoded.get(map.image.index()) else {
                repair::remove_map(material, slot);
                continue;
            };
            let image = &decoded_image.image;
            let image = match slot.content() {
                TextureContent::Color
                    if let (TextureSlot::Emissive, Some(emissive)) = (slot, &decoded_image.emissive_image) =>
                {
                    material.emissive_strength *= emissive.scale;
                    if emissive.is_clipped {
                        let text =
                            format!("Values above {} in emissive map {} were clipped.", emissive.scale, image.name);
                        warnings.add_note(WarningKind::UnsupportedFeature, text);
                    }
                    &emissive.image
                }
                TextureContent::Color => decoded_image.srgb_image.as_ref().unwrap_or(image),
                TextureContent::Direction if possible_height_maps.contains(&map.image) => {
                    let is_ambiguous = ambiguous_normal_maps.contains(&map.image);
                    let (normals, flip_green) = normal_maps
                        .entry(map.image)
                        .or_insert_with(|| convert_to_normal_map(decoded_image, is_ambiguous));
                    if let Some(flip_green) = flip_green.filter(|&flip_green| flip_green != map.flip_green) {
                        let convention = if flip_green { "DirectX" } else { "OpenGL" };
                        warnings.add_note(
                            WarningKind::HeuristicApplied,
                            format!("The gradients of normal map {} indicate the {convention} convention.", image.name),
                        );
                        map.flip_green = flip_green;
                    }
                    normals
                }
                TextureContent::Direction | TextureContent::Scalar(_) => image,
            };
            map.requested_name = relocated_images.get(&map.image).cloned();
            map.image = *image_ids.entry(Arc::as_ptr(image)).or_insert_with(|| images.push(image.clone()));
        }
    }
    images
}

/// Converts `decoded` if it is a height map. Also returns the value for `flip_green`, if the pixels determine it.
fn convert_to_normal_map(decoded: &DecodedImage, is_green_ambiguous: bool) -> (Arc<Image>, Option<bool>) {
    let image = &decoded.image;
    if pixel_analysis::is_normal_map(image) {
        (image.clone(), is_green_ambiguous.then(|| pixel_analysis::detect_flipped_green_channel(image)).flatten())
    } else {
        (Arc::new(pixel_analysis::convert_heights_to_normals(image, decoded.height_map.as_deref())), Some(false))
    }
}
