//! Collects the licence of every linked crate, and of the C and C++ libraries and fonts inside them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

const LICENSE_NAME_SUBSTRINGS: [&str; 5] = ["licen", "copying", "copyright", "notice", "ofl"];
const UNLINKED_DIRECTORIES: [&str; 5] = ["packaging", "test", "tests", "googletest", "examples"];

/// Libraries whose crates carry their licence only as a comment: the crate, the source file and the comment's start.
const LICENSE_COMMENTS: [(&str, &str, &str); 2] = [
    ("meshopt", "vendor/src/meshoptimizer.h", "/**\n * Copyright"),
    ("russimp-sys-ng", "assimp/include/assimp/scene.h", "/*"),
];

const PREFACE: &str = "micro3d contains the Rust standard library (MIT OR Apache-2.0, copyright the Rust Project \
    Developers) and\nthe following. Their licence files come after the list. Where one comes with no file, the \
    standard text of\nthe licence named applies, with its authors as the copyright holders.\n\n";

#[derive(Deserialize)]
struct CargoMetadata {
    packages: Vec<CargoPackage>,
}

#[derive(Deserialize)]
struct CargoPackage {
    name: String,
    version: String,
    license: Option<String>,
    authors: Vec<String>,
    manifest_path: PathBuf,
}

pub fn collect_licenses(target: &str) -> Result<String> {
    let mut report = PREFACE.to_owned();
    let mut sources_by_text = BTreeMap::<String, Vec<String>>::new();
    for package in list_linked_packages(target)? {
        let CargoPackage { name, version, license, authors, manifest_path } = package;
        let license = license.as_deref().unwrap_or("see its file");
        report += &format!("{name} {version} ({license}) https://crates.io/crates/{name} {}\n", authors.join(", "));
        let root = manifest_path.parent().context("the manifest has no parent directory")?;
        let mut add = |path: &Path, text: &str| {
            let source_name = format!("{name} {version}: {}", path.strip_prefix(root).unwrap_or(path).display());
            sources_by_text.entry(text.trim().replace('\r', "")).or_default().push(source_name);
        };
        for path in find_license_files(root)? {
            add(&path, &String::from_utf8_lossy(&fs::read(&path)?));
        }
        for (_, file, start) in LICENSE_COMMENTS.iter().filter(|(owner, ..)| *owner == name) {
            let source = fs::read_to_string(root.join(file))?;
            let comment = source.find(start).and_then(|offset| source[offset..].split_inclusive("*/").next());
            add(file.as_ref(), comment.with_context(|| format!("{file} has no licence comment"))?);
        }
    }
    let rule = "=".repeat(100);
    report
        .extend(sources_by_text.iter().map(|(text, sources)| format!("\n{rule}\n{}\n\n{text}\n", sources.join("\n"))));
    Ok(report)
}

fn list_linked_packages(target: &str) -> Result<Vec<CargoPackage>> {
    let tree = run_cargo(&["tree", "--edges=normal,no-proc-macro", "--prefix=none", "--target", target])?;
    // The first line is our own crate.
    let linked: BTreeSet<_> = tree.lines().skip(1).map(|line| line.trim_end_matches(" (*)")).collect();
    let metadata = run_cargo(&["metadata", "--format-version=1", "--filter-platform", target])?;
    let CargoMetadata { mut packages } = serde_json::from_str(&metadata)?;
    packages.retain(|package| linked.contains(format!("{} v{}", package.name, package.version).as_str()));
    ensure!(packages.len() == linked.len(), "`cargo tree` and `cargo metadata` name different crates");
    Ok(packages)
}

fn run_cargo(arguments: &[&str]) -> Result<String> {
    let output = Command::new(env!("CARGO")).args(arguments).arg("--locked").output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn find_license_files(directory: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for entry in directory.read_dir()? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_code = [".rs", ".h", ".c", ".cpp"].iter().any(|extension| name.ends_with(extension));
        if path.is_dir() && !UNLINKED_DIRECTORIES.contains(&name.as_str()) {
            files.extend(find_license_files(&path)?);
        } else if !is_code && LICENSE_NAME_SUBSTRINGS.iter().any(|substring| name.contains(substring)) {
            files.insert(path);
        }
    }
    Ok(files)
}
