//! The values of the `{model}` placeholder.

use std::{
    collections::HashMap,
    ffi::{OsStr, OsString},
    path::Path,
};

use unicode_normalization::UnicodeNormalization;

use crate::editor::is_built_in_path;

/// One name for each input. They are unique even on a file system that ignores case and Unicode normalization.
pub struct OutputNames {
    names: Vec<OsString>,
    /// The last numeric suffix that was given to each case-folded name in use.
    last_suffixes: HashMap<String, u32>,
}

impl OutputNames {
    pub fn from_paths<'a>(paths: impl Iterator<Item = &'a Path>) -> Self {
        let names: Vec<_> = paths.map(derive_model_name).collect();
        let mut last_suffixes = HashMap::new();
        // The first occurrence of every name is reserved before any suffix is assigned.
        let duplicates: Vec<_> =
            (0..names.len()).filter(|&index| last_suffixes.insert(fold_case(&names[index]), 1).is_some()).collect();
        let mut output_names = Self { names, last_suffixes };
        duplicates.into_iter().for_each(|index| output_names.append_number(index));
        output_names
    }

    pub fn append_number(&mut self, index: usize) {
        let base_name = self.names[index].clone();
        while self.last_suffixes.contains_key(&fold_case(&self.names[index])) {
            let suffix = self.last_suffixes.entry(fold_case(&base_name)).and_modify(|suffix| *suffix += 1).or_default();
            self.names[index] = OsString::from_iter([&*base_name, format!("-{suffix}").as_ref()]);
        }
        self.last_suffixes.insert(fold_case(&self.names[index]), 1);
    }

    pub fn get_name(&self, index: usize) -> &OsStr {
        &self.names[index]
    }
}

fn derive_model_name(path: &Path) -> OsString {
    // A built-in path has no extension: its dots are decimal points. Windows allows no colon in a file name.
    if let Some((_, name)) = path.to_str().and_then(|text| text.split_once(':')).filter(|_| is_built_in_path(path)) {
        return name.replace([':', '/', '\\'], "-").into();
    }
    let path = if path.file_name().is_some() { path } else { &path.canonicalize().unwrap_or_default() };
    let stem = path.file_stem().unwrap_or("model".as_ref());
    match stem.to_str() {
        // As a path component, these would lead to another directory.
        Some(dots @ ("." | "..")) => dots.replace('.', "_").into(),
        _ => stem.to_owned(),
    }
}

fn fold_case(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase().nfc().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn makes_names_unique_without_path_traversal() {
        let paths = ["a.stl", "x/A.obj", "a-2.stl", "...ply", "..ply", "e\u{301}.ply", "é.ply", "solid:cube,size=0.5"];
        let names = OutputNames::from_paths(paths.iter().map(Path::new)).names;
        assert_eq!(names, ["a", "A-3", "a-2", "__", "_", "e\u{301}", "é-2", "cube,size=0.5"]);
    }
}
