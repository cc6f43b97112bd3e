//! Overrides values that exporters write unintentionally, and that would render a model black, dim or invisible.

use std::{ops::RangeInclusive, sync::Arc};

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    WarningKind,
    images::pixel_analysis::{AlphaCoverage, classify_alpha_coverage},
    repair::specialize_materials,
    warnings::{WarningList, describe_material},
};
use crate::scene::{
    AlphaMode, ColorChannel, IdVec, Image, ImageId, Material, MaterialLibrary, Mesh, Scene, TextureMap, TextureSlot,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum VertexColorKind {
    None,
    /// Uniform or baked shading, intended to multiply the base color.
    Grayscale,
    Chromatic,
}

impl VertexColorKind {
    fn from_mesh(mesh: &Mesh) -> Self {
        match mesh.colors.as_slice() {
            [] => Self::None,
            colors if colors.iter().all(|[red, green, blue, _]| red == green && green == blue) => Self::Grayscale,
            _ => Self::Chromatic,
        }
    }
}

pub fn apply_workarounds(scene: &mut Scene, library: &mut MaterialLibrary, warnings: &mut WarningList) {
    let MaterialLibrary { materials, images } = library;
    repair_vertex_colors(&mut scene.meshes, materials, warnings);
    specialize_materials(scene, materials, VertexColorKind::from_mesh, |material, colors| {
        let has_no_color = material.base_color == Material::default().base_color;
        if material.maps.contains_key(&TextureSlot::BaseColor) {
            reset_base_color(material, "base color map", warnings);
        } else if colors == VertexColorKind::Chromatic || (colors == VertexColorKind::Grayscale && has_no_color) {
            reset_base_color(material, "vertex colors", warnings);
        }
    });
    // If some surfaces are opaque, a fully transparent one may be intentional.
    let has_opaque_mesh = scene.meshes.iter().any(|mesh| materials[mesh.material].opacity == 1.0);
    let mut coverage_cache = FxHashMap::default();
    let mut get_coverage = |id, channel| {
        *coverage_cache.entry((id, channel)).or_insert_with(|| classify_alpha_coverage(&images[id], channel))
    };
    for material in materials.iter_mut() {
        if material.opacity == 0.0 && (!has_opaque_mesh || material.maps.contains_key(&TextureSlot::Opacity)) {
            warnings.add_note(
                WarningKind::HeuristicApplied,
                format!("The opacity of {} is zero; it is rendered opaque.", describe_material(material)),
            );
            (material.opacity, material.alpha_mode) = (1.0, AlphaMode::Opaque);
        }
        set_pixel_art_filter(material, images);
        resolve_opacity_map(material, &mut get_coverage, warnings);
        if material.emissive == Vec3::ZERO && material.maps.contains_key(&TextureSlot::Emissive) {
            material.emissive = Vec3::ONE;
        }
    }
}

/// These formats specify no texture filter. A tiny base color map is pixel art or a palette; a single row is a gradient.
fn set_pixel_art_filter(material: &mut Material, images: &IdVec<Arc<Image>>) {
    const SIDE_LENGTHS: RangeInclusive<u32> = 2..=16;
    let is_small = |map: &TextureMap| {
        [images[map.image].width, images[map.image].height].iter().all(|side| SIDE_LENGTHS.contains(side))
    };
    if material.maps.get(&TextureSlot::BaseColor).is_some_and(is_small) {
        material.maps.values_mut().filter(|map| is_small(map)).for_each(|map| map.sampler.nearest = true);
    }
}

/// In the tools that export these formats a map replaces the base color, which stays at the default gray or at black.
fn reset_base_color(material: &mut Material, replacement: &str, warnings: &mut WarningList) {
    // The darkest default gray of any exporter, in linear space.
    const MIN_DEFAULT_GRAY: f32 = 0.12;
    let color = material.base_color;
    let is_gray = color.max_element() - color.min_element() < 0.01;
    let is_black = color.max_element() < 0.002;
    if !(is_black || (is_gray && (MIN_DEFAULT_GRAY..1.0).contains(&color.min_element()))) {
        return;
    }
    if is_black {
        warnings.add_warning(
            WarningKind::HeuristicApplied,
            format!(
                "The black base color of {} would hide its {replacement}, and is ignored.",
                describe_material(material)
            ),
        );
    } else if color != Material::default().base_color {
        warnings.add_note(
            WarningKind::HeuristicApplied,
            format!("A material's default gray would darken its {replacement}, and is ignored."),
        );
    }
    material.base_color = Vec3::ONE;
}

fn repair_vertex_colors(meshes: &mut [Mesh], materials: &IdVec<Material>, warnings: &mut WarningList) {
    let is_black = |mesh: &Mesh| !mesh.colors.is_empty() && mesh.colors.iter().all(|color| color[..3] == [0; 3]);
    let is_all_black = meshes.iter().all(is_black);
    for mesh in meshes.iter_mut().filter(|mesh| !mesh.colors.is_empty()) {
        if materials[mesh.material].maps.contains_key(&TextureSlot::BaseColor) {
            // Scanners write the same colors twice, and games store masks in vertex colors. The product would be too dark.
            if mesh.colors.windows(2).any(|pair| pair[0] != pair[1]) {
                warnings.add_note(
                    WarningKind::HeuristicApplied,
                    "Vertex colors are ignored on meshes that have a base color map.",
                );
            }
            mesh.colors = Vec::new();
        } else if is_all_black {
            warnings.add_note(WarningKind::HeuristicApplied, "All vertex colors are black, and are ignored.");
            mesh.colors = Vec::new();
        } else if mesh.colors.iter().all(|color| color[3] == 0) {
            warnings.add_note(WarningKind::HeuristicApplied, "All vertex alpha values are zero, and are ignored.");
            mesh.colors.par_iter_mut().for_each(|color| color[3] = u16::MAX);
        }
    }
}

/// These formats specify neither the opacity channel nor whether to use alpha testing or blending.
fn resolve_opacity_map(
    material: &mut Material,
    get_coverage: &mut impl FnMut(ImageId, ColorChannel) -> AlphaCoverage,
    warnings: &mut WarningList,
) {
    let color_map = material.maps.get(&TextureSlot::BaseColor).cloned();
    let declared_map = material.maps.remove(&TextureSlot::Opacity);
    let is_declared = declared_map.is_some();
    let Some(mut map) =
        declared_map.or_else(|| color_map.clone().map(|map| TextureMap { channel: ColorChannel::Alpha, ..map }))
    else {
        return;
    };
    let is_color_map = color_map.is_some_and(|color_map| color_map.image == map.image);
    let mut coverage = get_coverage(map.image, map.channel);
    if map.channel == ColorChannel::Alpha
        && !is_color_map
        && matches!(coverage, AlphaCoverage::Opaque | AlphaCoverage::Transparent)
    {
        map.channel = ColorChannel::Red;
        coverage = get_coverage(map.image, map.channel);
    }
    let is_inverted = map.range[0] > map.range[1];
    let is_fully_transparent = coverage == if is_inverted { AlphaCoverage::Opaque } else { AlphaCoverage::Transparent };
    if is_fully_transparent {
        warnings.add_note(
            WarningKind::HeuristicApplied,
            format!("All alpha values of {} are zero, and are ignored.", describe_material(material)),
        );
    }
    let uses_map = matches!(coverage, AlphaCoverage::Cutout | AlphaCoverage::Blended)
        || (is_declared && coverage == AlphaCoverage::Translucent);
    if uses_map && !is_declared {
        warnings.add_note(
            WarningKind::HeuristicApplied,
            format!(
                "The base color map of {} has transparent texels, so its alpha is used as opacity.",
                describe_material(material)
            ),
        );
    }
    material.alpha_mode = match coverage {
        _ if material.opacity < 1.0 => AlphaMode::Blend,
        AlphaCoverage::Cutout => AlphaMode::Mask { cutoff: 0.5 },
        _ if uses_map => AlphaMode::Blend,
        _ if is_declared => AlphaMode::Opaque,
        _ => material.alpha_mode,
    };
    if uses_map {
        material.maps.insert(TextureSlot::Opacity, map);
    }
}
