//! Finds what an export format does not support, and reports it.

use std::collections::BTreeSet;

use super::{ExportFormat, mesh_instance::ExportMeshInstance};
use crate::{
    scene::{Material, Scene, SceneInstance, SceneMetadata, TextureSampler, TextureSlot, Topology, WrapMode},
    util::text_sanitization,
};

#[derive(Clone, Copy, PartialEq)]
pub enum ExportFeature {
    Points,
    /// Points, if the model has no other primitives.
    PointCloud,
    Lines,
    Colors,
    Opacity,
    PbrParameters,
    ColorMaps,
    OtherMaps,
    /// Every wrap mode and filter.
    Samplers,
    /// Only the wrap mode that clamps both axes.
    ClampedMaps,
    /// More than one set of texture coordinates.
    UvSets,
    /// Whether a material's back faces are culled.
    Sidedness,
    /// Without instancing each copy is written in full, which loses nothing.
    Instances,
    Variants,
    Lights,
    Cameras,
    HiddenNodes,
    Extras,
    Copyright,
}

/// Removes the `instances` whose topology `format` does not support. Returns warnings about all data that is lost.
pub fn remove_unsupported_features(
    format: &ExportFormat,
    objects: &[(String, SceneInstance)],
    instances: &mut Vec<ExportMeshInstance>,
) -> Vec<String> {
    let lacks = |feature| !format.features.contains(&feature);
    let any_instance = |predicate: &dyn Fn(&ExportMeshInstance) -> bool| instances.iter().any(predicate);
    let any_scene = |predicate: fn(&Scene) -> bool| objects.iter().any(|(_, object)| predicate(&object.scene));
    let has_topology = |topology| any_instance(&|instance| instance.mesh.topology == topology);
    let has_map =
        |predicate: fn(&TextureSlot) -> bool| any_instance(&|instance| instance.material().maps.keys().any(predicate));
    let supports_maps = !lacks(ExportFeature::ColorMaps);
    let loses_sampler = |is_unsupported: &dyn Fn(TextureSampler) -> bool| {
        let is_written = |slot: TextureSlot| slot == TextureSlot::BaseColor || !lacks(ExportFeature::OtherMaps);
        supports_maps
            && lacks(ExportFeature::Samplers)
            && any_instance(&|instance| {
                instance.material().maps.iter().any(|(&slot, map)| is_written(slot) && is_unsupported(map.sampler))
            })
    };
    let supports_wrap =
        |wrap| wrap == [WrapMode::Repeat; 2] || (wrap == [WrapMode::Clamp; 2] && !lacks(ExportFeature::ClampedMaps));
    let is_single_sided = |instance: &ExportMeshInstance| {
        instance.mesh.topology == Topology::Triangles && !instance.material().double_sided
    };
    let is_point_cloud = !has_topology(Topology::Lines) && !has_topology(Topology::Triangles);
    let (drops_points, drops_lines) = (
        lacks(ExportFeature::Points) && (lacks(ExportFeature::PointCloud) || !is_point_cloud),
        lacks(ExportFeature::Lines),
    );

    let losses = [
        (drops_points && has_topology(Topology::Points), "points"),
        (drops_lines && has_topology(Topology::Lines), "lines"),
        (lacks(ExportFeature::Colors) && any_instance(&|instance| instance.is_colored()), "colours"),
        (
            lacks(ExportFeature::Opacity)
                && any_instance(&|instance| instance.material().uses_slot(TextureSlot::Opacity)),
            "opacity",
        ),
        (
            lacks(ExportFeature::PbrParameters) && any_instance(&|instance| has_pbr_parameters(instance.material())),
            "PBR parameters, such as roughness",
        ),
        (lacks(ExportFeature::ColorMaps) && has_map(|_| true), "textures"),
        (
            supports_maps && lacks(ExportFeature::OtherMaps) && has_map(|&slot| slot > TextureSlot::Opacity),
            "maps other than base colour",
        ),
        (loses_sampler(&|sampler| !supports_wrap(sampler.wrap)), "wrap modes (clamped or mirrored textures repeat)"),
        (loses_sampler(&|sampler| sampler.nearest), "nearest-neighbour texture filtering"),
        (
            supports_maps && lacks(ExportFeature::UvSets) && any_instance(&|instance| instance.mesh.uv_sets.len() > 1),
            "additional UV sets",
        ),
        (
            supports_maps && lacks(ExportFeature::Sidedness) && any_instance(&is_single_sided),
            "single-sided materials (back-face culling)",
        ),
        (lacks(ExportFeature::Variants) && any_scene(|scene| !scene.variants.is_empty()), "variants"),
        (lacks(ExportFeature::Lights) && any_scene(|scene| !scene.lights.is_empty()), "lights"),
        (lacks(ExportFeature::Cameras) && any_scene(|scene| !scene.cameras.is_empty()), "cameras"),
        (lacks(ExportFeature::HiddenNodes) && any_scene(|scene| !scene.hidden.instances.is_empty()), "hidden nodes"),
        (lacks(ExportFeature::Extras) && any_scene(has_extras), "extras and XMP metadata"),
        (
            lacks(ExportFeature::Copyright) && any_scene(|scene| scene.metadata.copyright.is_some()),
            "the copyright notice",
        ),
    ];
    let lost_names: Vec<_> = losses.into_iter().filter_map(|(is_lost, name)| is_lost.then_some(name)).collect();
    let mut warnings = Vec::new();
    if !lost_names.is_empty() {
        warnings.push(format!(
            "{} does not support the following, which are omitted: {}.",
            format.name,
            lost_names.join("; ")
        ));
    }
    let unread_data =
        BTreeSet::from_iter(objects.iter().flat_map(|(_, object)| &object.scene.metadata.unread_data).cloned());
    if !unread_data.is_empty() {
        let list = text_sanitization::sanitize_line(&Vec::from_iter(unread_data).join("; "));
        warnings.push(format!("The following are not imported from the source, and are omitted: {list}."));
    }
    if any_scene(|scene| scene.has_negative_parts) {
        warnings.push("The source's negative parts are omitted, and are not subtracted from the model.".to_owned());
    }
    let can_deform = |instance: &ExportMeshInstance| {
        !instance.mesh.influence_sets.is_empty() || !instance.mesh.morph_targets.is_empty()
    };
    if any_scene(|scene| !scene.clips.is_empty()) || any_instance(&can_deform) {
        warnings.push("Animation, skins and morph targets are omitted: the model is written in one pose.".to_owned());
    }
    instances.retain(|instance| match instance.mesh.topology {
        Topology::Points => !drops_points,
        Topology::Lines => !drops_lines,
        Topology::Triangles => true,
    });
    warnings
}

/// Returns whether `material` differs from the default in more than its base colour, opacity, sidedness and maps.
fn has_pbr_parameters(material: &Material) -> bool {
    let Material { name, base_color, opacity, alpha_mode, double_sided, maps, extras, .. } = material.clone();
    *material != Material { name, base_color, opacity, alpha_mode, double_sided, maps, extras, ..Material::default() }
}

fn has_extras(scene: &Scene) -> bool {
    let SceneMetadata { xmp_packet, asset_extras, root_extras, scene_extras, .. } = &scene.metadata;
    ([xmp_packet, asset_extras, root_extras, scene_extras].into_iter())
        .chain(scene.nodes.iter().map(|node| &node.extras))
        .chain(scene.meshes.iter().flat_map(|mesh| [&mesh.extras, &mesh.primitive_extras]))
        .chain(scene.appearance.materials.iter().map(|material| &material.extras))
        .any(Option::is_some)
}
