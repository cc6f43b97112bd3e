//! Lists the models and HDRIs in the `Assets` directories.

use std::path::{Path, PathBuf};

use lucide_icons::Icon;

use super::document::get_display_name;
use crate::{
    import::{MODEL_EXTENSIONS, get_extension},
    settings::EnvironmentSource,
    util::file_system,
};

pub struct AssetEntry {
    pub name: String,
    pub path: PathBuf,
    /// The subdirectory of `Assets`.
    pub category: &'static str,
    pub icon: Icon,
}

impl AssetEntry {
    /// Returns the models and then the HDRIs, sorted by name. Nothing is cached, so new files appear immediately.
    pub fn list_all() -> Vec<Self> {
        Self::list_in_directories(&file_system::find_asset_directories())
    }

    fn list_in_directories(directories: &[PathBuf]) -> Vec<Self> {
        let list_category = |category, icon, is_asset: fn(&Path) -> bool| {
            let entries =
                directories.iter().filter_map(|directory| directory.join(category).read_dir().ok()).flatten().flatten();
            let paths = entries.map(|entry| entry.path()).filter(|path| is_asset(path));
            let mut assets: Vec<_> =
                paths.map(|path| Self { name: get_display_name(&path), path, category, icon }).collect();
            assets.retain(|asset| !asset.name.starts_with('.'));
            assets.sort_by_cached_key(|asset| asset.name.to_lowercase());
            assets
        };
        let mut assets = list_category("Models", Icon::Box, is_model_asset);
        assets.extend(list_category("HDRI", Icon::Globe, EnvironmentSource::has_extension));
        assets
    }
}

/// A directory opens as the model that it contains.
fn is_model_asset(path: &Path) -> bool {
    MODEL_EXTENSIONS.contains(&get_extension(path).as_str()) || path.is_dir()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_sorted_assets_from_all_directories() {
        let root = tempfile::tempdir().unwrap();
        for file in [
            "own/HDRI/attic.exr",
            "own/HDRI/attic.jpg",
            "own/Models/Vase.OBJ",
            "own/Models/Vase.mtl",
            "own/Models/._Vase.OBJ",
            "package/Models/chair/scene.gltf",
        ] {
            file_system::write_atomically(&root.path().join(file), b"").unwrap();
        }
        let assets = AssetEntry::list_in_directories(&["own", "package"].map(|directory| root.path().join(directory)));
        assert_eq!(assets.iter().map(|asset| &asset.name).collect::<Vec<_>>(), ["chair", "Vase.OBJ", "attic.exr"]);
    }
}
