//! Resolves the file references of a model, including paths that were valid only on another computer.
//!
//! A lookup consults a few cached indices, so its cost does not depend on the number of files or directories.

use std::{
    hash::Hash,
    path::{Path, PathBuf},
    sync::Arc,
};

use percent_encoding::percent_decode_str;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    DirectoryContents,
    access::{is_conventional_directory, is_model_texture_directory},
    directory_index::DirectoryIndex,
    file_names::{escape_trail_byte, normalize_name},
    file_system::{ResourceKind, VirtualFileSystem},
};
use crate::util::file_system::{find_asset_directories, to_absolute_path, to_file_name, to_file_stem};

pub struct ResolvedFile {
    /// If the access policy denies every match, this is a denied path, and reading it fails.
    pub path: PathBuf,
    /// Ignores differences in separators, case and Unicode form.
    pub is_at_declared_path: bool,
    /// The file at the declared path, if the access policy denied it and `path` replaces it.
    pub denied_path: Option<PathBuf>,
}

#[derive(Clone, Copy)]
struct LookupQuery {
    kind: ResourceKind,
    /// Whether files that cannot be read under the access policy are skipped.
    is_restricted: bool,
}

/// Directories that are searched together.
#[derive(Clone, PartialEq, Eq, Hash)]
enum SearchScope {
    Directory(PathBuf),
    /// The conventional asset directories under this directory, two levels deep.
    ConventionalSubdirectories(PathBuf),
}

pub struct PathResolver {
    pub file_system: Arc<VirtualFileSystem>,
    pub model_path: PathBuf,
    /// The directory of the companion file, such as an MTL, whose references are being resolved.
    pub companion_directory: Option<PathBuf>,
    all_companion_directories: Vec<PathBuf>,
    /// Chosen by the user or by a saved scene.
    extra_directories: Vec<PathBuf>,
    asset_directories: Option<Vec<PathBuf>>,
    indices: FxHashMap<SearchScope, Arc<DirectoryIndex>>,
    /// The scopes that have been recorded in the file dependencies.
    watched_scopes: FxHashSet<SearchScope>,
    deep_indices: Option<Arc<[DirectoryIndex; 3]>>,
}

impl PathResolver {
    pub fn new(file_system: VirtualFileSystem, model_path: PathBuf, extra_directories: &[PathBuf]) -> Self {
        Self {
            file_system: Arc::new(file_system),
            model_path,
            companion_directory: None,
            all_companion_directories: Vec::new(),
            extra_directories: remove_duplicates(
                extra_directories.iter().map(|directory| to_absolute_path(directory)).collect(),
            ),
            asset_directories: None,
            indices: FxHashMap::default(),
            watched_scopes: FxHashSet::default(),
            deep_indices: None,
        }
    }

    /// Makes later references relative to the directory of `companion` as well.
    pub fn add_companion(&mut self, companion: &Path) {
        self.companion_directory = companion.parent().map(Path::to_owned);
        self.all_companion_directories.extend(self.companion_directory.clone());
    }

    pub fn resolve_file(&mut self, name: &str, kind: ResourceKind) -> Option<ResolvedFile> {
        let name = name.trim().trim_matches('"');
        let unescaped = percent_decode_str(name).decode_utf8_lossy();
        let name_variants = remove_duplicates(vec![escape_trail_byte(name), unescaped]);
        let unrestricted = LookupQuery { kind, is_restricted: false };
        for is_restricted in [true, false] {
            let query = LookupQuery { kind, is_restricted };
            if let Some(path) = name_variants.iter().find_map(|name| self.find_at_declared_path(name, query)) {
                return Some(ResolvedFile { path, is_at_declared_path: true, denied_path: None });
            }
            if let Some(path) = name_variants.iter().find_map(|name| self.search_directories(&split_path(name), query))
            {
                let denied_path = name_variants.iter().find_map(|name| self.find_at_declared_path(name, unrestricted));
                return Some(ResolvedFile { path, is_at_declared_path: false, denied_path });
            }
        }
        name_variants.iter().for_each(|name| self.record_missing(&split_path(name), kind));
        None
    }

    fn record_missing(&mut self, components: &[&str], kind: ResourceKind) {
        let mut scopes = self.get_search_scopes(kind);
        scopes.retain(|scope| self.watched_scopes.insert(scope.clone()));
        let directories: Vec<_> = scopes.iter().flat_map(|scope| self.list_directories(scope)).collect();
        let is_on_disk = |path: &PathBuf| !self.file_system.is_zipped(path);
        let mut dependencies = self.file_system.lock_dependencies();
        let declared_paths = self.get_base_directories(kind).into_iter().map(|base| base.join(components.join("/")));
        declared_paths.filter(is_on_disk).for_each(|path| dependencies.add_file(&path));
        dependencies.add_search(components.last().unwrap_or(&""), directories.into_iter().filter(is_on_disk));
    }

    /// Returns the directories that a reference may be relative to. Only the model references companion files.
    fn get_base_directories(&self, kind: ResourceKind) -> Vec<PathBuf> {
        let mut bases = Vec::from_iter(self.model_path.parent().map(Path::to_owned));
        let index = if kind == ResourceKind::Image { 0 } else { bases.len() };
        bases.splice(index..index, self.companion_directory.clone());
        remove_duplicates(bases)
    }

    /// `is_exact` is whether the file name of `path` equals the referenced one.
    fn is_match(&self, path: &Path, query: LookupQuery, is_exact: bool) -> bool {
        // `render cup.obj -o cup.png` is typical usage, so an image with the model's stem may be a render even if it is exact.
        let may_be_render =
            query.kind == ResourceKind::Image && (!is_exact || path.file_stem() == self.model_path.file_stem());
        (!query.is_restricted || self.file_system.is_readable(path, query.kind))
            && !(may_be_render && self.file_system.is_own_render(path))
    }

    fn find_at_declared_path(&mut self, name: &str, query: LookupQuery) -> Option<PathBuf> {
        let name = name.replace('\\', "/");
        let name = name.strip_prefix("file://").unwrap_or(&name);
        // Windows would send the user's credentials to the host in `//host/share` or `/??/UNC/host`.
        if name.starts_with("//") || name.contains("://") || name.contains("??") {
            return None;
        }
        if Path::new(name).is_absolute() {
            let path = PathBuf::from(name);
            let exists = self.is_reachable(&path) && self.file_system.get_file_size(&path).is_some();
            return (exists && self.is_match(&path, query, true)).then_some(path);
        }
        self.get_base_directories(query.kind).iter().find_map(|base| {
            let exact = base.join(name);
            let exact = self.file_system.get_file_size(&exact).map(|_| exact);
            // `walk_path` removes `..`, so that each file has one canonical path.
            let canonical = exact.clone().filter(|_| !name.contains(".."));
            let path = canonical.or_else(|| self.walk_path(base, &split_path(name))).or(exact);
            path.filter(|path| self.is_match(path, query, true))
        })
    }

    fn search_directories(&mut self, components: &[&str], query: LookupQuery) -> Option<PathBuf> {
        let (name, is_image) = (*components.last()?, query.kind == ResourceKind::Image);
        let indices: Vec<_> = self.get_search_scopes(query.kind).iter().map(|scope| self.get_index(scope)).collect();
        // A longer matching suffix of the declared path is stronger evidence that the file is the same.
        for suffix in (2..=components.len().min(4)).rev().map(|count| &components[components.len() - count..]) {
            for directory in indices.iter().flat_map(|index| index.directories.find_paths(suffix[0])) {
                let path = self.walk_path(&directory, &suffix[1..]).filter(|path| self.is_match(path, query, true));
                if path.is_some() {
                    return path;
                }
            }
        }
        let find_same = |index: &DirectoryIndex| self.retain_matches(index.files.find_paths(name), query, true);
        let find_similar =
            |index: &DirectoryIndex| self.retain_matches(index.find_similar_files(name, is_image), query, false);
        let nearby = indices.iter().flat_map(|index| find_same(index));
        nearby.chain(indices.iter().flat_map(|index| find_similar(index))).next().or_else(|| {
            // A deep search requires a unique match, because equal names may belong to different models.
            self.get_deep_indices().iter().find_map(|index| {
                let mut paths = self.retain_matches(index.files.find_paths(name), query, true);
                if paths.is_empty() {
                    paths = self.retain_matches(index.find_similar_files(name, is_image), query, false);
                }
                paths.pop().filter(|_| paths.is_empty())
            })
        })
    }

    /// Returns the first two, which is enough to tell whether a match is unique.
    fn retain_matches(&self, paths: Vec<PathBuf>, query: LookupQuery, is_exact: bool) -> Vec<PathBuf> {
        remove_duplicates(paths).into_iter().filter(|path| self.is_match(path, query, is_exact)).take(2).collect()
    }

    /// Follows a relative path, ignoring case and Unicode form.
    fn walk_path(&mut self, start: &Path, components: &[&str]) -> Option<PathBuf> {
        let (name, directories) = components.split_last()?;
        let directory = directories.iter().try_fold(start.to_owned(), |directory, &component| match component {
            ".." => directory.parent().filter(|parent| self.is_reachable(parent)).map(Path::to_owned),
            _ => {
                self.get_index(&SearchScope::Directory(directory)).directories.find_paths(component).into_iter().next()
            }
        })?;
        self.get_index(&SearchScope::Directory(directory)).files.find_paths(name).into_iter().next()
    }

    /// A zipped model cannot reference files outside the zip, which are unrelated downloads.
    fn is_reachable(&self, path: &Path) -> bool {
        !self.file_system.is_zipped(&self.model_path) || self.file_system.is_zipped(path)
    }

    /// Returns the directories that may contain this model's files, nearest first.
    pub fn list_model_directories(&mut self) -> Vec<PathBuf> {
        let bases = self.all_companion_directories.iter().rev().map(PathBuf::as_path).chain(self.model_path.parent());
        let (scopes, _) = self.get_model_scopes(bases.map(Path::to_owned).collect());
        remove_duplicates(scopes.iter().flat_map(|scope| self.list_directories(scope)).collect())
    }

    /// Returns the scopes of `base_directories`, nearest first, and their parent directories.
    fn get_model_scopes(&self, mut base_directories: Vec<PathBuf>) -> (Vec<SearchScope>, Vec<PathBuf>) {
        // Sketchfab puts the author's zip in `file_system`, next to `textures`, so the zip's directory is a base too.
        let zip_parents = self.file_system.iter_zip_paths().rev().filter_map(Path::parent);
        let is_base = |directory: &&Path| {
            self.file_system.is_zipped(directory) || normalize_name(&to_file_name(directory)) == "source"
        };
        base_directories.extend(zip_parents.filter(is_base).map(Path::to_owned));
        let stays_in_zip =
            |base: &Path, parent: &Path| self.file_system.is_zipped(parent) || !self.file_system.is_zipped(base);
        let parents =
            base_directories.iter().filter_map(|base| base.parent().filter(|parent| stays_in_zip(base, parent)));
        let parents: Vec<_> = parents.map(Path::to_owned).collect();
        let scopes = (self.extra_directories.iter().chain(&base_directories))
            .flat_map(|base| {
                [SearchScope::Directory(base.clone()), SearchScope::ConventionalSubdirectories(base.clone())]
            })
            .chain(parents.iter().cloned().map(SearchScope::ConventionalSubdirectories));
        (remove_duplicates(scopes.collect()), parents)
    }

    fn get_search_scopes(&mut self, kind: ResourceKind) -> Vec<SearchScope> {
        let (mut scopes, parents) = self.get_model_scopes(self.get_base_directories(kind));
        scopes.extend(parents.into_iter().map(SearchScope::Directory));
        for assets in self.asset_directories.get_or_insert_with(find_asset_directories) {
            scopes.extend([
                SearchScope::ConventionalSubdirectories(assets.clone()),
                SearchScope::Directory(assets.join("Models")),
            ]);
        }
        remove_duplicates(scopes)
    }

    fn list_directories(&mut self, scope: &SearchScope) -> Vec<PathBuf> {
        match scope {
            SearchScope::Directory(directory) => vec![directory.clone()],
            SearchScope::ConventionalSubdirectories(parent) => self.list_conventional_directories(parent, 2),
        }
    }

    fn list_conventional_directories(&mut self, parent: &Path, level_count: u32) -> Vec<PathBuf> {
        let (model_name, index) = (
            normalize_name(&to_file_stem(&self.model_path)),
            self.get_index(&SearchScope::Directory(parent.to_owned())),
        );
        let mut subdirectories: Vec<_> =
            (index.listing.directories.iter().map(|path| (normalize_name(&to_file_name(path)), path)))
                .filter(|(name, _)| *name == model_name || is_conventional_directory(name, &model_name))
                .map(|(name, path)| (!name.starts_with(&model_name), path))
                .collect();
        subdirectories.sort_unstable();
        let mut directories = Vec::new();
        for (_, directory) in subdirectories {
            directories.push(directory.clone());
            if level_count > 1 {
                directories.extend(self.list_conventional_directories(directory, level_count - 1));
            }
        }
        directories
    }

    /// Returns three indices: all files under the extra directories; all files in the zips and texture directories; and the
    /// files next to the model or a companion.
    fn get_deep_indices(&mut self) -> Arc<[DirectoryIndex; 3]> {
        if let Some(indices) = &self.deep_indices {
            return indices.clone();
        }
        let (model_name, mut roots) = (normalize_name(&to_file_stem(&self.model_path)), self.list_model_directories());
        let adjacent_files = roots.iter().flat_map(|directory| self.list_files(directory)).collect();
        roots.retain(|directory| is_model_texture_directory(&normalize_name(&to_file_name(directory)), &model_name));
        roots.extend(self.file_system.iter_zip_paths().map(Path::to_owned));
        let list_deep = |roots: &[PathBuf]| {
            roots.iter().flat_map(|root| self.file_system.list_files_by_depth(root).flatten()).collect()
        };
        let indices = [list_deep(&self.extra_directories), list_deep(&roots), adjacent_files].map(|files| {
            DirectoryIndex::new(
                &self.file_system,
                DirectoryContents { files: remove_duplicates(files), directories: Vec::new() },
            )
        });
        self.deep_indices.insert(Arc::new(indices)).clone()
    }

    fn get_index(&mut self, scope: &SearchScope) -> Arc<DirectoryIndex> {
        if let Some(index) = self.indices.get(scope) {
            return index.clone();
        }
        let mut listing = DirectoryContents::default();
        for directory in self.list_directories(scope) {
            let DirectoryContents { files, directories } = self.file_system.list_directory(&directory);
            listing.files.extend(files);
            listing.directories.extend(directories);
        }
        let index = Arc::new(DirectoryIndex::new(&self.file_system, listing));
        self.indices.insert(scope.clone(), index.clone());
        index
    }

    /// The result is sorted.
    pub fn list_files(&mut self, directory: &Path) -> Vec<PathBuf> {
        self.get_index(&SearchScope::Directory(directory.to_owned())).listing.files.clone()
    }

    /// Formats `path` relative to the model's directory, if it is within two levels above it.
    pub fn format_relative_path(&self, path: &Path) -> String {
        let relative = self.model_path.ancestors().skip(1).take(3).enumerate().find_map(|(parent_count, directory)| {
            Some(std::iter::repeat_n("..", parent_count).collect::<PathBuf>().join(path.strip_prefix(directory).ok()?))
        });
        relative.as_deref().unwrap_or(path).display().to_string()
    }
}

fn split_path(name: &str) -> Vec<&str> {
    name.split(['/', '\\']).filter(|component| !matches!(*component, "" | ".")).collect()
}

/// Keeps the first occurrence of each item.
fn remove_duplicates<T: Clone + Eq + Hash>(mut items: Vec<T>) -> Vec<T> {
    let mut visited = FxHashSet::default();
    items.retain(|item| visited.insert(item.clone()));
    items
}
