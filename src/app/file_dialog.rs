//! Native file dialogs. Each runs on a background thread so that the window stays responsive.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use winit::window::Window;

use crate::{
    capture::generate_screenshot_path,
    editor::{SCENE_EXTENSION, get_display_name},
    export::{self, EXPORT_FORMATS, SVG_EXTENSION},
    import::{IMAGE_EXTENSIONS, MODEL_EXTENSIONS},
    settings::EnvironmentSource,
    ui::{DIALOG_IS_MISSING, FilePurpose},
    util::{
        file_system::find_unused_path,
        task::{Task, TaskPool, TaskPriority},
    },
};

/// The task returns no paths if the user cancels, and an error if the system has no file dialog.
pub fn open_file_dialog(
    window: &Window,
    purpose: &FilePurpose,
    reference_path: Option<&Path>,
    task_pool: &TaskPool,
) -> Task<Vec<PathBuf>> {
    let mut dialog = rfd::FileDialog::new().set_title(purpose.title()).set_parent(window);
    let screenshot_path = generate_screenshot_path(reference_path);
    let directory = if purpose.is_capture() { Some(screenshot_path.as_path()) } else { reference_path };
    if let Some(directory) = directory.and_then(|path| path.ancestors().find(|directory| directory.is_dir())) {
        dialog = dialog.set_directory(directory);
    }
    let scene_name = get_display_name(&reference_path.unwrap_or("scene".as_ref()).with_extension(SCENE_EXTENSION));
    let model_name = get_display_name(&find_unused_path(
        &reference_path.unwrap_or("model".as_ref()).with_extension(EXPORT_FORMATS[0].extension),
    ));
    let purpose = purpose.clone();
    task_pool.spawn_task(TaskPriority::Normal, move |_| {
        let to_paths = |path: Option<PathBuf>| Vec::from_iter(path);
        let paths = match purpose {
            FilePurpose::Open | FilePurpose::Add => {
                let extensions =
                    [MODEL_EXTENSIONS.as_slice(), &[SCENE_EXTENSION], &EnvironmentSource::EXTENSIONS].concat();
                add_extension_filter(dialog, "Models, scenes and HDRIs", &extensions).pick_files().unwrap_or_default()
            }
            FilePurpose::Environment => {
                to_paths(add_extension_filter(dialog, "HDRIs", &EnvironmentSource::EXTENSIONS).pick_file())
            }
            FilePurpose::MissingModel(_) => {
                to_paths(add_extension_filter(dialog, "Models", &MODEL_EXTENSIONS).pick_file())
            }
            FilePurpose::Texture(_) | FilePurpose::Matcap => {
                to_paths(add_extension_filter(dialog, "Images", IMAGE_EXTENSIONS).pick_file())
            }
            FilePurpose::SaveScene => to_paths(
                add_extension_filter(dialog, "Scenes", &[SCENE_EXTENSION]).set_file_name(scene_name).save_file(),
            ),
            FilePurpose::Export => {
                let extensions: Vec<_> = EXPORT_FORMATS.iter().map(|format| format.extension).collect();
                let name = format!("Models (.{})", extensions.join(", ."));
                to_paths(add_extension_filter(dialog, &name, &extensions).set_file_name(model_name).save_file())
            }
            FilePurpose::TextureDirectory(_) | FilePurpose::Shaders => to_paths(dialog.pick_folder()),
            FilePurpose::Screenshot => to_paths(
                add_extension_filter(dialog, "Images", &export::IMAGE_EXTENSIONS)
                    .set_file_name(get_display_name(&screenshot_path))
                    .save_file(),
            ),
            FilePurpose::LineDrawing => {
                let name = get_display_name(&screenshot_path.with_extension(SVG_EXTENSION));
                to_paths(
                    add_extension_filter(dialog, "Line drawings", &[SVG_EXTENSION]).set_file_name(name).save_file(),
                )
            }
            FilePurpose::Movie(format) => {
                let name = get_display_name(&screenshot_path.with_extension(format.extension()));
                to_paths(
                    add_extension_filter(dialog, format.label(), &[format.extension()]).set_file_name(name).save_file(),
                )
            }
        };
        ensure!(!DIALOG_IS_MISSING.get(), "No file dialog is available: install zenity or xdg-desktop-portal");
        Ok(paths)
    })
}

/// Filters on Linux are case-sensitive, and files from Windows often have uppercase extensions.
fn add_extension_filter(dialog: rfd::FileDialog, name: &str, extensions: &[&str]) -> rfd::FileDialog {
    let case_variants: Vec<_> =
        extensions.iter().flat_map(|&extension| [extension.to_owned(), extension.to_uppercase()]).collect();
    dialog.add_filter(name, &case_variants).add_filter("All files", &["*"])
}
