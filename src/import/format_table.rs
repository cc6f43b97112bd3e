//! The table of supported model formats. Format detection, the file dialog and the installers all derive from it.

use std::{path::Path, sync::LazyLock};

use memchr::memmem;

use super::{
    assimp, context::ImportFormat, dxf, fbx, file_type::get_extension, gltf, molecule, obj, off, ply, solid, stl,
    threemf,
};
use crate::math::SignedAxis::PositiveZ;

pub const IMPORT_FORMATS: &[ImportFormat] = &[
    ImportFormat { up_axis: PositiveZ, ..ImportFormat::new("STL", &["stl"], stl::read_stl) },
    ImportFormat { has_signature: has_ply_signature, ..ImportFormat::new("PLY", &["ply"], ply::read_ply) },
    ImportFormat::new("OBJ", &["obj"], obj::read_obj),
    ImportFormat {
        has_signature: has_gltf_signature,
        uses_heuristics: false,
        ..ImportFormat::new("glTF", &["gltf", "glb", "vrm"], gltf::read_gltf)
    },
    ImportFormat { has_signature: has_fbx_signature, ..ImportFormat::new("FBX", &["fbx"], fbx::read_fbx) },
    ImportFormat {
        has_signature: has_collada_signature,
        ..ImportFormat::new("COLLADA", &["dae"], assimp::read_with_assimp)
    },
    ImportFormat { up_axis: PositiveZ, ..ImportFormat::new("3DS", &["3ds"], assimp::read_with_assimp) },
    ImportFormat {
        up_axis: PositiveZ,
        uses_heuristics: false,
        ..ImportFormat::new("3MF", &["3mf"], threemf::read_3mf)
    },
    ImportFormat::new("OFF", &["off"], off::read_off),
    ImportFormat::new("Solid", &["solid"], solid::read_solid),
    ImportFormat { up_axis: PositiveZ, ..ImportFormat::new("DXF", &["dxf"], dxf::read_dxf) },
    ImportFormat::new("DirectX", &["x"], assimp::read_with_assimp),
    declare_molecule_format("PDB", &["pdb", "ent", "pdb1", "pdbqt", "pdb.gz", "ent.gz", "pdb1.gz", "pdbqt.gz"]),
    declare_molecule_format("mmCIF", &["cif", "mmcif", "cif.gz", "mmcif.gz"]),
];

/// The common lowercase extensions of model files, including compressed ones.
pub static MODEL_EXTENSIONS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let extensions = IMPORT_FORMATS.iter().flat_map(|format| format.extensions).copied();
    extensions.chain(["stl.gz", "ply.gz", "obj.gz", "off.gz", "zip"]).collect()
});

/// Any `extension` may end in `.gz`, and that of a PDB assembly file may have any number.
pub fn find_format(extension: &str) -> Option<&'static ImportFormat> {
    let extension = if molecule::is_assembly_extension(extension) { "pdb" } else { extension.trim_end_matches(".gz") };
    IMPORT_FORMATS.iter().find(|format| format.extensions.contains(&extension))
}

/// Whether `path` has the extension of a supported format or of a zip.
pub fn is_model_path(path: &Path) -> bool {
    let extension = get_extension(path);
    extension == "zip" || find_format(&extension).is_some()
}

const fn declare_molecule_format(name: &'static str, extensions: &'static [&'static str]) -> ImportFormat {
    ImportFormat {
        is_streamed: true,
        uses_heuristics: false,
        ..ImportFormat::new(name, extensions, molecule::read_molecule)
    }
}

fn has_ply_signature(prefix: &[u8]) -> bool {
    matches!(prefix, [b'p', b'l', b'y', b'\r' | b'\n', ..]) && memmem::find(prefix, b"format ").is_some()
}

fn has_gltf_signature(prefix: &[u8]) -> bool {
    matches!(prefix, [b'g', b'l', b'T', b'F', _, 0, 0, 0, ..])
        || prefix.starts_with(b"{") && memmem::find(prefix, b"\"asset\"").is_some()
}

fn has_fbx_signature(prefix: &[u8]) -> bool {
    prefix.starts_with(b"Kaydara FBX Binary") || prefix.starts_with(b"; FBX ")
}

fn has_collada_signature(prefix: &[u8]) -> bool {
    prefix.starts_with(b"<") && memmem::find(prefix, b"<COLLADA").is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn maps_each_extension_to_its_own_row() {
        for format in IMPORT_FORMATS {
            for extension in format.extensions {
                assert_eq!(find_format(extension).map(|found| found.name), Some(format.name), "{extension}");
            }
        }
    }
}
