//! Generates the desktop entry, MIME types, man pages and shell completions from the tables of formats and flags.

use std::{collections::BTreeSet, fs, path::Path};

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use micro3d::cli::Arguments;

use crate::{list_model_extensions, mime, write_file};

pub fn write_desktop_files(share: &Path) -> Result<()> {
    let types: String =
        BTreeSet::from_iter(list_model_extensions().map(|extension| mime::get_mime_type(extension) + ";"))
            .into_iter()
            .collect();
    let with_types = |entry: &str| format!("{entry}MimeType={types}\n");
    write_file(&share.join("applications/micro3d.desktop"), with_types(include_str!("../linux/micro3d.desktop")))?;
    write_file(
        &share.join("thumbnailers/micro3d.thumbnailer"),
        with_types(include_str!("../linux/micro3d.thumbnailer")),
    )?;
    write_file(&share.join("mime/packages/micro3d.xml"), mime::create_package())?;
    write_file(&share.join("icons/hicolor/scalable/apps/micro3d.svg"), include_str!("../../assets/icon.svg"))?;
    for (shell, path) in [
        (Shell::Bash, "bash-completion/completions/micro3d"),
        (Shell::Fish, "fish/vendor_completions.d/micro3d.fish"),
        (Shell::Zsh, "zsh/vendor-completions/_micro3d"),
    ] {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Arguments::command(), "micro3d", &mut script);
        write_file(&share.join(path), script)?;
    }
    let manual = share.join("man/man1");
    fs::create_dir_all(&manual)?;
    Ok(clap_mangen::generate_to(Arguments::command(), manual)?)
}
