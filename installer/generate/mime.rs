//! The shared-mime-info package. If other formats share an extension, magic rules decide by content.

use micro3d::{editor::SCENE_EXTENSION, import::IMPORT_FORMATS};

/// Of the types whose globs match a text file with no known signature, this one is chosen.
const TEXT_SUBCLASS: &str = r#"<sub-class-of type="text/plain"/>"#;
const PDB_RECORDS: [&str; 9] =
    ["HEADER    ", "TITLE     ", "COMPND    ", "AUTHOR    ", "REMARK ", "CRYST1 ", "MODEL     ", "ATOM   ", "HETATM "];
const OFF_KEYWORDS: [&str; 8] = ["OFF", "COFF", "NOFF", "CNOFF", "NCOFF", "STOFF", "STCOFF", "STNOFF"];

/// Returns the name in shared-mime-info or IANA's register, where there is one.
pub fn get_mime_type(extension: &str) -> String {
    match extension {
        "stl" | "obj" | "3mf" => format!("model/{extension}"),
        "gltf" => "model/gltf+json".into(),
        "glb" | "vrm" => "model/gltf-binary".into(),
        "dae" => "model/vnd.collada+xml".into(),
        "3ds" => "image/x-3ds".into(),
        "pdb" | "ent" => "chemical/x-pdb".into(),
        "cif" | "mmcif" => format!("chemical/x-{extension}"),
        "dxf" => "image/vnd.dxf".into(),
        _ => format!("model/x-{extension}"),
    }
}

pub fn create_package() -> String {
    let mut types = String::new();
    let models = IMPORT_FORMATS.iter().map(|format| (format!("{} model", format.name), format.extensions));
    for (comment, extensions) in models.chain([("micro3d scene".to_owned(), &[SCENE_EXTENSION][..])]) {
        for &extension in extensions {
            let (name, rules) = (get_mime_type(extension), create_rules(extension));
            types += &format!("  <mime-type type=\"{name}\"><comment>{comment}</comment>{rules}</mime-type>\n");
        }
    }
    let namespace = "http://www.freedesktop.org/standards/shared-mime-info";
    let other_types = include_str!("../linux/other-mime-types.xml");
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<mime-info xmlns=\"{namespace}\">\n{types}{other_types}</mime-info>\n"
    )
}

fn create_rules(extension: &str) -> String {
    let glob = format!(r#"<glob pattern="*.{extension}"/>"#);
    let match_text = |offset: &str, text: &str| format!(r#"<match type="string" offset="{offset}" value="{text}"/>"#);
    // Below the default of 50, so that any other format's signature wins.
    let create_magic = |matches: String| format!(r#"<magic priority="40">{matches}</magic>"#);
    match extension {
        // Linker scripts and disabled configuration files share these extensions and have no glob to compete with.
        "x" => create_magic(match_text("0", "xof 03")),
        "off" => {
            let header_lines =
                OFF_KEYWORDS.iter().flat_map(|word| [r"\n", r"\r", r" \n", r" \r"].map(|end| format!("{word}{end}")));
            let after_comment =
                String::from_iter(header_lines.clone().map(|line| match_text("1:512", &format!(r"\n{line}"))));
            // The counts may follow on the same line. The mask accepts any digit.
            let with_counts = r#"<match type="string" offset="0" value="OFF0" mask="0xfffffff0"/>
                <match type="string" offset="0" value="OFF 0" mask="0xfffffffff0"/>"#;
            let at_start = String::from_iter(header_lines.map(|line| match_text("0", &line)));
            create_magic(format!(
                r##"{at_start}{with_counts}<match type="string" offset="0" value="#">{after_comment}</match>"##
            ))
        }
        "pdb" => {
            let records = String::from_iter(PDB_RECORDS.map(|record| match_text("0", record)));
            glob + TEXT_SUBCLASS
                + &create_magic(records + &match_text("1:1024", r"\nATOM   ") + &match_text("1:1024", r"\nHETATM "))
        }
        "obj" => glob + TEXT_SUBCLASS,
        _ => glob,
    }
}
