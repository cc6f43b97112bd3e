//! Parses a texture's file name into a base name and a role, such as `crate` and `roughness`.

use std::{mem::replace, sync::LazyLock};

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::scene::{
    ColorChannel::{self, *},
    TextureSlot,
};

/// The mapping of an image channel to a material slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextureUsage {
    pub slot: TextureSlot,
    pub channel: ColorChannel,
    /// Gloss instead of roughness, or a DirectX normal map. `None` for a normal map whose name gives no convention.
    pub is_inverted: Option<bool>,
}

const fn create_usage(slot: TextureSlot, channel: ColorChannel) -> TextureUsage {
    TextureUsage { slot, channel, is_inverted: Some(false) }
}

const fn create_inverted_usage(slot: TextureSlot, channel: ColorChannel) -> TextureUsage {
    TextureUsage { slot, channel, is_inverted: Some(true) }
}

const AMBIGUOUS_NORMAL: TextureUsage = TextureUsage { slot: TextureSlot::Normal, channel: Red, is_inverted: None };

/// Lowercase role suffixes without separators. If two images match a slot, the earlier row takes precedence.
/// A suffix marked `t:` is tentative unless the name has Unreal's `T_` prefix; one marked `?:` is always tentative.
#[rustfmt::skip]
const ROLE_SUFFIXES: &[(&str, &[TextureUsage])] = {
    use TextureSlot::*;
    &[
        ("basecolor basecolour albedo albedotransparency alb color colour col bc", &[create_usage(BaseColor, Red)]),
        ("diffuse diffusecolor diff dif d base basemap maintex t:c t:b ?:a", &[create_usage(BaseColor, Red)]),
        ("normalgl normalopengl normalogl norgl nrmgl", &[create_usage(Normal, Red)]),
        ("normaldx normaldirectx nordx nrmdx", &[create_inverted_usage(Normal, Red)]),
        ("normal normals norm nor nrm nml n ddn", &[AMBIGUOUS_NORMAL]),
        ("bump", &[AMBIGUOUS_NORMAL]),
        ("roughness rough rgh t:r", &[create_usage(Roughness, Red)]),
        ("glossiness gloss smoothness", &[create_inverted_usage(Roughness, Red)]),
        ("metallic metalness metalic metal met t:m t:mt", &[create_usage(Metallic, Red)]),
        ("ambientocclusion occlusion mixedao ao occ", &[create_usage(Occlusion, Red)]),
        ("emissive emission emissivecolor emissioncolor emit t:e", &[create_usage(Emissive, Red)]),
        ("opacity opacitymask alpha", &[create_usage(Opacity, Alpha)]),
        ("orm arm occlusionroughnessmetallic occlusionroughnessmetalness aoroughnessmetallic aoroughmetal",
            &[create_usage(Occlusion, Red), create_usage(Roughness, Green), create_usage(Metallic, Blue)]),
        ("metallicroughness roughnessmetallic metalroughness metalrough", &[create_usage(Roughness, Green), create_usage(Metallic, Blue)]),
        ("rma rmao", &[create_usage(Roughness, Red), create_usage(Metallic, Green), create_usage(Occlusion, Blue)]),
        ("mra mrao", &[create_usage(Metallic, Red), create_usage(Roughness, Green), create_usage(Occlusion, Blue)]),
        ("metallicsmoothness metallicgloss metalsmoothness", &[create_usage(Metallic, Red), create_inverted_usage(Roughness, Alpha)]),
        ("maskmap", &[create_usage(Metallic, Red), create_usage(Occlusion, Green), create_inverted_usage(Roughness, Alpha)]),
        ("specularsmoothness specgloss", &[create_inverted_usage(Roughness, Alpha)]),
        // Unused, but listed so that `crate_specular_color` is not parsed as the base color of `crate_specular`.
        ("specular specularcolor spec height displacement disp", &[]),
    ]
};

/// The row in [`ROLE_SUFFIXES`] and the marker of each suffix.
static SUFFIX_LOOKUP: LazyLock<FxHashMap<&str, (usize, &str)>> = LazyLock::new(|| {
    let rows = ROLE_SUFFIXES.iter().enumerate();
    let marked = rows.flat_map(|(rank, (suffixes, _))| suffixes.split(' ').map(move |suffix| (rank, suffix)));
    let split = marked.map(|(rank, suffix)| (rank, suffix.split_once(':').unwrap_or(("", suffix))));
    split.map(|(rank, (marker, suffix))| (suffix, (rank, marker))).collect()
});
/// In bytes, including a trailing `texture`.
const MAX_ROLE_LENGTH: usize = 40;

/// The prefixes that game engines give to texture, material and mesh assets.
const ASSET_PREFIXES: [&str; 8] = ["t", "tx", "tex", "m", "mi", "mat", "sm", "sk"];

/// One interpretation of a file name.
#[derive(Clone, Debug, PartialEq)]
pub struct ParsedTextureName {
    /// The name of the model or material, as [`extract_base_name`] returns it.
    pub base_name: String,
    /// The suffix that identifies the map type.
    pub role: String,
    pub usages: &'static [TextureUsage],
    /// Lower values take precedence.
    pub rank: usize,
    /// Unreal's normal maps use the DirectX convention.
    pub is_unreal: bool,
    /// The role is a single letter or has no separator before it, so other files must confirm it.
    pub is_tentative: bool,
}

/// Returns the definite interpretations, longest role first: `rusty_metal_rough` may be the roughness map of
/// `rusty_metal` or the metallic-roughness map of `rusty`.
pub fn parse_texture_name(stem: &str) -> Vec<ParsedTextureName> {
    list_name_interpretations(stem).into_iter().filter(|parsed_name| !parsed_name.is_tentative).collect()
}

/// Like [`parse_texture_name`], including tentative interpretations.
pub fn list_name_interpretations(stem: &str) -> Vec<ParsedTextureName> {
    let (is_unreal, words) = (stem.starts_with("T_"), split_name_words(stem));
    let name = words.concat();
    let word_starts: Vec<_> = words.iter().scan(0, |end, word| Some(replace(end, *end + word.len()))).collect();
    let parse_at = |start: usize| {
        let (base_name, role) = name.split_at_checked(start)?;
        let short_role = role.strip_suffix("map").or(role.strip_suffix("texture")).unwrap_or(role);
        let &(rank, marker) = SUFFIX_LOOKUP.get(role).or(SUFFIX_LOOKUP.get(short_role))?;
        let is_separated = word_starts.contains(&start);
        let is_after_digit = base_name.ends_with(|character: char| character.is_ascii_digit());
        let is_plausible = if is_separated { start > 0 || role.len() > 1 } else { is_after_digit || role.len() > 1 };
        is_plausible.then(|| ParsedTextureName {
            base_name: base_name.to_owned(),
            role: role.to_owned(),
            usages: ROLE_SUFFIXES[rank].1,
            rank,
            is_unreal,
            is_tentative: !is_separated || marker == "?" || marker == "t" && !is_unreal,
        })
    };
    (name.len().saturating_sub(MAX_ROLE_LENGTH)..name.len()).filter_map(parse_at).collect()
}

/// Removes the prefixes, tags and separators that differ among model, material and image names: `SM_Crate_2K` is `crate`.
pub fn extract_base_name(name: &str) -> String {
    split_name_words(name).concat()
}

fn split_name_words(name: &str) -> Vec<String> {
    let name: String = name.nfc().collect();
    let mut parts: Vec<_> = name.split(|character: char| !character.is_alphanumeric()).collect();
    parts.retain(|part| !part.is_empty() && !is_tag(&part.to_lowercase()));
    let has_prefix = parts.len() > 1 && ASSET_PREFIXES.contains(&parts[0].to_lowercase().as_str());
    let mut words = Vec::new();
    for part in &parts[usize::from(has_prefix)..] {
        let characters: Vec<_> = part.chars().collect();
        let camel_case_words =
            characters.chunk_by(|previous, character| previous.is_uppercase() || !character.is_uppercase());
        words.extend(camel_case_words.map(|word| String::from_iter(word).to_lowercase()));
    }
    words
}

/// Whether `word` is a resolution, bit depth, file type, color space, LOD level or the first UDIM tile.
fn is_tag(word: &str) -> bool {
    let is_number = |digits: &str| digits.parse::<u8>().is_ok();
    let is_resolution =
        |digits: &str| digits.parse::<u32>().is_ok_and(|resolution| resolution >= 256 && resolution.is_power_of_two());
    word.strip_suffix('k').or(word.strip_suffix("bit")).or(word.strip_prefix("lod")).is_some_and(is_number)
        || word.split('x').all(is_resolution)
        || matches!(word, "png" | "jpg" | "jpeg" | "tga" | "tif" | "exr" | "1001" | "srgb" | "raw")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_conventional_texture_names() {
        for (stem, base_name, role) in [
            ("Crate_Lid_Base_Color", "cratelid", "basecolor"),
            ("Crate_Lid_Normal_OpenGL.1001", "cratelid", "normalopengl"),
            ("Crate_Lid_Mixed_AO", "cratelid", "mixedao"),
            ("wooden_crate_01_nor_dx_4k", "woodencrate01", "nordx"),
            ("Wood049_2K-JPG_AmbientOcclusion", "wood049", "ambientocclusion"),
            ("T_Crate_R", "crate", "r"),
            ("crateMetallicSmoothness", "crate", "metallicsmoothness"),
            ("Crate_MaskMap", "crate", "maskmap"),
            ("crate normal map 2048x2048", "crate", "normalmap"),
            ("albedo", "", "albedo"),
        ] {
            let parsed_name = &parse_texture_name(stem)[0];
            assert_eq!((parsed_name.base_name.as_str(), parsed_name.role.as_str()), (base_name, role));
        }
    }

    #[test]
    fn ignores_accidental_role_suffixes() {
        for stem in ["farm", "uniform", "crate_r", "crate_preview", "normal_crate", "d"] {
            assert_eq!(parse_texture_name(stem), [], "{stem}");
        }
    }
}
