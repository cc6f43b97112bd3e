//! Assigns texture files that the model does not reference to its materials, by file name. Ambiguous files are skipped.

pub mod names;

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use names::{ParsedTextureName, TextureUsage, extract_base_name, list_name_interpretations, parse_texture_name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    ImportContext, WarningKind,
    conventions::replace_factor_with_map,
    file_type::{get_extension, is_image_path},
    format_table::find_format,
    source::describe_denial,
    warnings::describe_material,
};
use crate::{
    scene::{MaterialId, TextureMap, TextureSlot},
    util::file_system::{to_file_name, to_file_stem},
};

/// Material names that authoring tools assign by default, and that therefore identify no model.
const DEFAULT_MATERIAL_NAMES: [&str; 8] =
    ["", "material", "default", "defaultmaterial", "defaultmat", "lambert", "initialshadinggroup", "none"];

struct TextureCandidate {
    path: PathBuf,
    parsed_name: ParsedTextureName,
}

/// The texture sets and the other models near the model.
struct TextureSetIndex {
    /// By base name, in order of preference.
    sets: BTreeMap<String, Vec<TextureCandidate>>,
    /// The base names of other models.
    other_model_names: FxHashSet<String>,
    model_name: String,
    /// Whether all indexed files belong to the same download as the model.
    is_package: bool,
}

pub fn match_textures(context: &mut ImportContext) {
    let textured_meshes = context.scene.meshes.iter().filter(|mesh| !mesh.uv_sets.is_empty());
    let mesh_names: BTreeMap<_, _> = textured_meshes.map(|mesh| (mesh.material, mesh.name.clone())).collect();
    if mesh_names.is_empty() {
        return;
    }
    let texture_sets = TextureSetIndex::scan_directories(context);
    for (&material, mesh_name) in &mesh_names {
        if let Some((set, reason)) = texture_sets.find_texture_set(context, material, mesh_name, mesh_names.len() == 1)
        {
            for candidate in set {
                candidate
                    .parsed_name
                    .usages
                    .iter()
                    .for_each(|&usage| assign_texture(context, material, candidate, usage, &reason));
            }
        }
    }
}

impl TextureSetIndex {
    fn scan_directories(context: &mut ImportContext) -> Self {
        let model_name = extract_base_name(&context.get_model_name());
        let files: Vec<_> = context
            .resolver
            .list_model_directories()
            .iter()
            .flat_map(|directory| context.resolver.list_files(directory))
            .collect();
        let models = files.iter().filter(|file| find_format(&get_extension(file)).is_some());
        let other_model_names =
            models.map(|file| extract_base_name(&to_file_stem(file))).filter(|other| *other != model_name).collect();
        let images = files.into_iter().filter(|file| is_image_path(file));
        let mut sets = group_texture_sets(images, &model_name);
        sets.values_mut().for_each(|set| set.retain(|candidate| !context.images.has_file(&candidate.path)));
        let path = &context.resolver.model_path;
        let is_in_source =
            path.parent().is_some_and(|directory| to_file_name(directory).eq_ignore_ascii_case("source"));
        Self {
            sets,
            other_model_names,
            model_name,
            is_package: is_in_source || context.resolver.file_system.is_zipped(path),
        }
    }

    /// Returns the textures that match a material, and the reason for the match.
    fn find_texture_set(
        &self,
        context: &ImportContext,
        id: MaterialId,
        mesh_name: &str,
        is_only_material: bool,
    ) -> Option<(&[TextureCandidate], String)> {
        let (material, is_only_model) = (context.material(id), self.other_model_names.is_empty());
        let find_set = |base_name: &str, reason: &str| {
            let set = self.sets.get(base_name).filter(|_| is_only_model || !base_name.is_empty())?;
            Some((set.as_slice(), reason.to_owned()))
        };
        let is_distinctive = |base_name: &str| {
            let is_default = DEFAULT_MATERIAL_NAMES
                .contains(&base_name.trim_end_matches(|character: char| character.is_ascii_digit()));
            !base_name.is_empty() && !self.other_model_names.contains(base_name) && (is_only_model || !is_default)
        };
        let find_distinctive_set =
            |base_name: &str, reason| find_set(base_name, reason).filter(|_| is_distinctive(base_name));
        let match_existing_map = |map: &TextureMap| {
            let name = context.images.get_name(map.image).rsplit(['/', '\\']).next()?;
            let stem = to_file_stem(Path::new(name));
            let base_names = parse_texture_name(&stem).into_iter().rev().map(|parsed_name| parsed_name.base_name);
            let mut base_names =
                [extract_base_name(&stem)].into_iter().filter(|base_name| !base_name.is_empty()).chain(base_names);
            base_names.find_map(|base_name| {
                find_set(&base_name, &format!("it is named like {name}, which the material uses"))
            })
        };
        let (material_name, mesh_base_name) = (extract_base_name(&material.name), extract_base_name(mesh_name));
        let find_prefixed_set = |owner: &str, reason| {
            find_set(&format!("{owner}{material_name}"), reason).filter(|_| !material_name.is_empty())
        };
        let named_set = (material.maps.values().find_map(match_existing_map))
            .or_else(|| find_prefixed_set(&self.model_name, "it is named for the model and the material"))
            .or_else(|| {
                find_prefixed_set(&mesh_base_name, "it is named for the mesh and the material")
                    .filter(|_| is_distinctive(&mesh_base_name))
            })
            .or_else(|| find_distinctive_set(&material_name, "it is named for the material"))
            .or_else(|| {
                find_set(
                    self.find_unique_set_by_suffix(&material_name)?,
                    "it belongs to the download's texture set for the material",
                )
            });
        if named_set.is_some() || !is_only_material {
            return named_set;
        }
        let is_untextured = material.maps.values().all(|map| context.images.is_missing(map.image));
        (find_set(&self.model_name, "it is named for the model"))
            .or_else(|| find_distinctive_set(&mesh_base_name, "it is named for the mesh"))
            .or_else(|| find_set("", "it is next to the only model in the directory").filter(|_| is_untextured))
            .or_else(|| {
                find_set(self.find_single_set()?, "it belongs to the only texture set in the download")
                    .filter(|_| is_untextured)
            })
    }

    /// Substance Painter prefixes the material name with the mesh name at the time of export.
    fn find_unique_set_by_suffix(&self, material_name: &str) -> Option<&str> {
        let is_unambiguous = self.is_package && self.other_model_names.is_empty() && material_name.len() > 3;
        let mut base_names =
            is_unambiguous.then(|| self.sets.keys())?.filter(|base_name| base_name.ends_with(material_name));
        base_names.next().filter(|_| base_names.next().is_none()).map(String::as_str)
    }

    fn find_single_set(&self) -> Option<&str> {
        let (base_name, set) = self.sets.first_key_value()?;
        let has_color = set
            .iter()
            .flat_map(|candidate| candidate.parsed_name.usages)
            .any(|usage| usage.slot == TextureSlot::BaseColor);
        (self.is_package && self.other_model_names.is_empty() && self.sets.len() == 1 && has_color).then_some(base_name)
    }
}

/// If a file name has several interpretations, the base name that most other files share is used.
fn group_texture_sets(
    images: impl Iterator<Item = PathBuf>,
    model_name: &str,
) -> BTreeMap<String, Vec<TextureCandidate>> {
    let mut images: Vec<_> = images.map(|path| (list_name_interpretations(&to_file_stem(&path)), path)).collect();
    remove_unconfirmed_names(&mut images, model_name);
    let mut votes = FxHashMap::<&str, usize>::default();
    for parsed_name in images.iter().flat_map(|(parsed_names, _)| parsed_names) {
        *votes.entry(&parsed_name.base_name).or_default() += 1;
    }
    let mut sets = BTreeMap::<_, Vec<_>>::new();
    for (parsed_names, path) in &images {
        if let Some(parsed_name) =
            parsed_names.iter().min_by_key(|parsed_name| Reverse(votes[parsed_name.base_name.as_str()]))
        {
            let candidate = TextureCandidate { path: path.clone(), parsed_name: parsed_name.clone() };
            let is_in_model_directory =
                || path.parent().is_some_and(|directory| extract_base_name(&to_file_name(directory)) == model_name);
            let base_name = if parsed_name.base_name.is_empty() && is_in_model_directory() {
                model_name
            } else {
                &parsed_name.base_name
            };
            sets.entry(base_name.to_owned()).or_default().push(candidate);
        }
    }
    sets.values_mut()
        .for_each(|set| set.sort_by_key(|candidate| (candidate.parsed_name.is_tentative, candidate.parsed_name.rank)));
    sets
}

/// Keeps a tentative interpretation only if the name has no definite one and other files confirm the naming scheme.
fn remove_unconfirmed_names(images: &mut [(Vec<ParsedTextureName>, PathBuf)], model_name: &str) {
    let mut roles_by_base_name = FxHashMap::<String, BTreeMap<String, &[TextureUsage]>>::default();
    for (parsed_names, _) in images.iter_mut() {
        if parsed_names.iter().any(|parsed_name| !parsed_name.is_tentative) {
            parsed_names.retain(|parsed_name| !parsed_name.is_tentative);
        }
        for parsed_name in parsed_names.iter() {
            roles_by_base_name
                .entry(parsed_name.base_name.clone())
                .or_default()
                .insert(parsed_name.role.clone(), parsed_name.usages);
        }
    }
    let is_confirmed = |parsed_name: &ParsedTextureName| {
        let roles = &roles_by_base_name[&parsed_name.base_name];
        let has_slot = |slot| roles.values().copied().flatten().any(|usage| usage.slot == slot);
        if parsed_name.role.len() > 1 {
            return parsed_name.base_name == model_name || roles.values().any(|&usages| usages != parsed_name.usages);
        }
        // `rock_a` and `rock_b` are variants.
        let is_series = roles.contains_key("a") && roles.contains_key("b");
        let has_scheme =
            has_slot(TextureSlot::Normal) || has_slot(TextureSlot::Roughness) && has_slot(TextureSlot::Metallic);
        roles.len() > 1 && has_scheme && !is_series
    };
    images.iter_mut().for_each(|(parsed_names, _)| {
        parsed_names.retain(|parsed_name| !parsed_name.is_tentative || is_confirmed(parsed_name))
    });
}

fn assign_texture(
    context: &mut ImportContext,
    id: MaterialId,
    candidate: &TextureCandidate,
    usage: TextureUsage,
    reason: &str,
) {
    let TextureUsage { slot, channel, is_inverted } = usage;
    if context.has_map(id, slot) || context.resolver.file_system.is_own_render(&candidate.path) {
        return;
    }
    if !context.resolver.file_system.authorize_image(&candidate.path) {
        let denial = describe_denial(&candidate.path);
        return context
            .add_warning(WarningKind::UnreadableResource, format!("A matching texture was skipped: {denial}."));
    }
    let sibling = context.material(id).maps.values().next().cloned();
    let image = context.add_image_file(candidate.path.clone());
    let mut map = TextureMap::new(image, channel);
    if let Some(TextureMap { uv_set, uv_transform, sampler, .. }) = sibling {
        map = TextureMap { uv_set, uv_transform, sampler, ..map };
    }
    if slot == TextureSlot::Normal {
        map.flip_green = is_inverted.unwrap_or(candidate.parsed_name.is_unreal);
        if is_inverted.is_none() {
            context.mark_possible_height_map(image);
            context.ambiguous_normal_maps.insert(image);
        }
    } else if is_inverted == Some(true) {
        map.range = [1.0, 0.0];
    }
    let reason = format!("{reason}, and its name ends in \"{}\"", candidate.parsed_name.role);
    let (file, label) = (context.resolver.format_relative_path(&candidate.path), slot.label().to_lowercase());
    context.add_note(
        WarningKind::HeuristicApplied,
        format!("Guessed {file} as the {label} map of {}: {reason}.", describe_material(context.material(id))),
    );
    replace_factor_with_map(context.material_mut(id), slot, TextureMap { match_reason: Some(reason), ..map });
}
