//! Detects the format of a file from its contents and extension, and names common unsupported formats in errors.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::{
    context::ImportFormat,
    file_type::{get_extension, reject_placeholder_file},
    format_table::{IMPORT_FORMATS, MODEL_EXTENSIONS, find_format},
    solid,
};

/// The number of bytes that signatures are matched against.
pub const SIGNATURE_PREFIX_BYTES: usize = 1024;

pub enum DetectedFileType {
    Model(&'static ImportFormat),
    Zip,
}

/// A file type that users often try to open.
struct UnsupportedFormat {
    description: &'static str,
    extensions: &'static [&'static str],
    signatures: &'static [&'static [u8]],
    advice: &'static str,
}

const TESSELLATE_ADVICE: &str = "export it from a CAD program, such as FreeCAD, as glTF, STL or 3MF";

#[rustfmt::skip]
const UNSUPPORTED_FORMATS: &[UnsupportedFormat] = &[
    UnsupportedFormat { description: "a STEP file", advice: TESSELLATE_ADVICE,
        extensions: &["step", "stp", "stpz"], signatures: &[b"ISO-10303-21;"] },
    UnsupportedFormat { description: "an IGES file", advice: TESSELLATE_ADVICE,
        extensions: &["iges", "igs"], signatures: &[] },
    UnsupportedFormat { description: "a native CAD file", advice: TESSELLATE_ADVICE, signatures: &[],
        extensions: &["dwg", "sldprt", "sldasm", "ipt", "iam", "catpart", "f3d", "fcstd", "3dm", "x_t", "brep", "rvt", "ifc"] },
    UnsupportedFormat { description: "a USD file", advice: "convert it to glTF, for example with Blender",
        extensions: &["usd", "usda", "usdc", "usdz"], signatures: &[b"#usda ", b"PXR-USDC"] },
    UnsupportedFormat { description: "a Blender file (.blend)", advice: "export it from Blender with File > Export > glTF 2.0",
        extensions: &["blend", "blend1"], signatures: &[b"BLENDER-v", b"BLENDER_v", b"BLENDER17-"] },
    UnsupportedFormat { description: "a native file of a modeling program", advice: "export it from that program as glTF, FBX or OBJ",
        extensions: &["max", "ma", "mb", "c4d", "skp", "ztl", "zpr", "hip", "spp", "abc", "uasset", "unitypackage"], signatures: &[] },
    UnsupportedFormat { description: "a material library", advice: "open the OBJ file that uses it",
        extensions: &["mtl"], signatures: &[] },
    UnsupportedFormat { description: "an archive other than a zip", advice: "extract it first",
        extensions: &["rar", "7z", "tar", "tgz", "tar.gz"], signatures: &[b"Rar!\x1a\x07", b"7z\xbc\xaf\x27\x1c"] },
    UnsupportedFormat { description: "an image", advice: "open the model that uses it",
        extensions: &["png", "jpg", "jpeg"], signatures: &[b"\x89PNG\r\n"] },
    UnsupportedFormat { description: "a web page", advice: "download the model itself",
        extensions: &["html", "htm"], signatures: &[b"<!doctype html", b"<html"] },
];

/// A signature in `bytes` takes precedence over the extension of `path`.
pub fn detect_file_type(path: &Path, bytes: &[u8]) -> Result<DetectedFileType> {
    reject_placeholder_file(bytes)?;
    let extension = get_extension(path);
    let prefix = &bytes[..bytes.len().min(SIGNATURE_PREFIX_BYTES)];
    let prefix = prefix.strip_prefix(b"\xef\xbb\xbf").unwrap_or(prefix).trim_ascii_start();
    let has_prefix =
        |signature: &[u8]| prefix.get(..signature.len()).is_some_and(|start| start.eq_ignore_ascii_case(signature));
    let is_match = |format: &&UnsupportedFormat| {
        format.extensions.contains(&extension.as_str()) || format.signatures.iter().copied().any(has_prefix)
    };
    if let Some(UnsupportedFormat { description, advice, .. }) = UNSUPPORTED_FORMATS.iter().find(is_match) {
        bail!("this is {description}, which cannot be opened as a model; {advice}");
    }
    if let Some(format) = IMPORT_FORMATS.iter().find(|format| (format.has_signature)(prefix)) {
        return Ok(DetectedFileType::Model(format));
    }
    // A 3MF file is a zip container, which its reader opens itself.
    if extension == "zip" || (prefix.starts_with(b"PK\x03\x04") && extension.trim_end_matches(".gz") != "3mf") {
        return Ok(DetectedFileType::Zip);
    }
    let format = find_format(&extension)
        .or_else(|| find_format("solid").filter(|_| extension == "txt" && solid::is_solid_text(bytes)))
        .or_else(|| find_format("stl").filter(|_| has_prefix(b"solid")));
    format.map(DetectedFileType::Model).with_context(|| {
        format!("unrecognized file format; the supported extensions are .{}", MODEL_EXTENSIONS.join(", ."))
    })
}
