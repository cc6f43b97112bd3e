//! Watches the embedded shaders, and gives the Windows program its resources, exports and C++ library.

use std::{env, error::Error, fs, path::PathBuf, process::Command};

type Result = std::result::Result<(), Box<dyn Error>>;

/// Defined in `src/cli/windows.rs`.
const GPU_EXPORTS: [&str; 2] = ["NvOptimusEnablement", "AmdPowerXpressRequestHighPerformance"];
const ICON: &str = "assets/icon.ico";
const MANIFEST: &str = "assets/windows.manifest";

fn main() -> Result {
    // `include_dir!` does not tell Cargo what it embeds.
    println!("cargo:rerun-if-changed=shaders");
    if env::var("CARGO_CFG_TARGET_OS")? != "windows" {
        return Ok(());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    embed_resources()?;
    let definitions = out.join("exports.def");
    fs::write(&definitions, format!("EXPORTS\n{}", GPU_EXPORTS.map(|name| format!("{name} DATA\n")).concat()))?;
    if env::var("CARGO_CFG_TARGET_ENV")? == "msvc" {
        println!("cargo:rustc-link-arg-bins=/DEF:{}", definitions.display());
        return Ok(());
    }
    println!("cargo:rustc-link-arg-bins={}", definitions.display());
    link_cpp_library_statically(out)
}

fn embed_resources() -> Result {
    println!("cargo:rerun-if-changed={ICON}\ncargo:rerun-if-changed={MANIFEST}");
    let mut resources = winresource::WindowsResource::new();
    resources.set_icon(ICON).set_manifest_file(MANIFEST);
    resources.set("OriginalFilename", "micro3d.exe").set("LegalCopyright", "Copyright The micro3d authors");
    Ok(resources.compile_for("micro3d")?)
}

/// Dependencies ask for `stdc++` as a DLL, which Windows lacks. The linker takes the archive if it meets that first.
fn link_cpp_library_statically(out: PathBuf) -> Result {
    let linker = env::var("RUSTC_LINKER").unwrap_or("gcc".into());
    let answer = Command::new(linker).arg("-print-file-name=libstdc++.a").output()?;
    fs::copy(String::from_utf8(answer.stdout)?.trim(), out.join("libstdc++.a"))?;
    println!("cargo:rustc-link-search=native={}", out.display());
    Ok(())
}
