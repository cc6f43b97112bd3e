//! Builds the `micro3d render` command line that reproduces a screenshot.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::Result;
use glam::{DVec3, UVec2, Vec3};

use super::shell_quoting;
use crate::{
    capture::generate_screenshot_path,
    editor::{Editor, ObjectTransform, SCENE_EXTENSION, SceneObject, create_scene_file, is_built_in_path},
    import::SAMPLE_MODEL_PATH,
    scene::{OrbitCamera, SceneInstance, ViewOverrides},
    settings::Settings,
    util::file_system::{find_unused_path, resolve_path},
};

const OUTPUT_FILE_NAME: &str = "view.png";

type CommandArgument = std::ffi::OsString;

/// Captures the current view. The returned closure may write a scene file, so it should run on a worker thread.
pub fn prepare_render_command(editor: &Editor, viewport_size: UVec2) -> impl FnOnce() -> Result<String> + use<> {
    let (settings, flags) = (editor.document.settings().clone(), get_scene_flags(editor));
    let scene = create_scene_file(&editor.document, &editor.viewport, None);
    let access_flags = get_access_flags(editor, flags.is_none());
    let model_path = editor.document.active_object().and_then(|object| object.model().path.clone());
    move || {
        let mut arguments: Vec<CommandArgument> = vec![get_program_path().into(), "render".into()];
        match flags {
            Some(flags) => arguments.extend(flags),
            None => {
                let path =
                    find_unused_path(&generate_screenshot_path(model_path.as_deref()).with_extension(SCENE_EXTENSION));
                scene.write_file(&path)?;
                arguments.push(path.into());
            }
        }
        arguments.extend(access_flags);
        let [width, height] = settings.screenshot.resolve_size(viewport_size).to_array();
        arguments.extend([
            "--output".into(),
            OUTPUT_FILE_NAME.into(),
            "--resolution".into(),
            format!("{width}x{height}").into(),
        ]);
        arguments.extend(settings.screenshot.transparent.then(|| "--no-background".into()));
        let to_utf8 = |argument: CommandArgument| {
            argument.into_string().map_err(|argument| anyhow::anyhow!("{} is not valid UTF-8", argument.display()))
        };
        shell_quoting::quote_command(&arguments.into_iter().map(to_utf8).collect::<Result<Vec<_>>>()?)
    }
}

/// Returns the flags that give `render` the same file and shader access as the window.
fn get_access_flags(editor: &Editor, is_scene: bool) -> Vec<CommandArgument> {
    let settings = editor.get_render_settings();
    let mut images = editor.permissions.collect_external_images(&editor.document);
    if is_scene {
        images.extend(
            editor
                .document
                .objects()
                .iter()
                .flat_map(SceneObject::iter_assigned_texture_paths)
                .chain(settings.shading.matcap_path()),
        );
    }
    let mut directories: BTreeSet<_> =
        images.into_iter().filter_map(|image| Some(resolve_path(image).parent()?.to_owned())).collect();
    directories.extend(
        editor
            .document
            .objects()
            .iter()
            .flat_map(|object| &object.model().import_options.asset_paths)
            .map(|path| to_path_argument(path)),
    );
    let mut arguments: Vec<CommandArgument> =
        directories.into_iter().flat_map(|path| ["--asset-path".into(), path.into()]).collect();
    arguments.extend((is_scene && settings.shading.shader_directory().is_some()).then(|| "--trust-shaders".into()));
    arguments
}

/// Returns only the file name if `PATH` resolves it to this executable.
fn get_program_path() -> PathBuf {
    let executable = std::env::current_exe().unwrap_or_else(|_| "micro3d".into());
    let (name, search_path) =
        (executable.file_name().unwrap_or_default(), std::env::var_os("PATH").unwrap_or_default());
    let resolved = std::env::split_paths(&search_path).find_map(|directory| directory.join(name).canonicalize().ok());
    let program =
        if resolved.is_some() && resolved == executable.canonicalize().ok() { name.into() } else { executable };
    // Without `.exe`, Windows runs the `.com` console launcher, which the shell waits for.
    if cfg!(windows) { program.with_extension("") } else { program }
}

/// Returns the model path and the animation, camera and setting flags, or `None` unless the scene is one unedited file.
fn get_scene_flags(editor: &Editor) -> Option<Vec<CommandArgument>> {
    let [object] = editor.document.objects() else { return None };
    let (model, overrides, instance) = (object.model(), object.overrides(), object.instance());
    let upright = ObjectTransform::from_up_axis(overrides.transform.up).world_from_file(model.rest_pose.bounds);
    if *instance != SceneInstance::new(model.scene.clone(), instance.pose.clone(), upright)
        || !object.is_visible()
        || !model.import_options.texture_directories.is_empty()
        || model.get_source_path() == Path::new(SAMPLE_MODEL_PATH)
    {
        return None;
    }
    let (time, molecule) = (object.clip().and(editor.viewport.playback.time), &model.import_options.molecule);
    let ViewOverrides { position, focal_point, view_angle, .. } =
        get_camera_overrides(object, &editor.viewport.camera)?;
    let format_vector = |DVec3 { x, y, z }| format!("{x},{y},{z}");
    let flags = [
        ("--up", (overrides.transform.up != model.scene.up).then(|| overrides.transform.up.name().to_owned())),
        ("--assembly", molecule.assembly.clone()),
        ("--model", (molecule.model > 0).then(|| (molecule.model + 1).to_string())),
        ("--animation-indices", time.filter(|_| overrides.clip_index > 0).map(|_| overrides.clip_index.to_string())),
        ("--animation-time", time.zip(object.clip()).map(|(time, clip)| time.min(clip.duration).to_string())),
        ("--camera-position", position.map(format_vector)),
        ("--camera-focal-point", focal_point.map(format_vector)),
        ("--camera-view-angle", view_angle.map(|degrees| degrees.to_string())),
    ];
    let mut arguments = vec![to_path_argument(&model.get_source_path()).into()];
    arguments.extend(flags.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?.into()])).flatten());
    arguments.extend(editor.viewport.camera.orthographic.then(|| "--camera-orthographic".into()));
    arguments.extend(get_setting_flags(&editor.get_render_settings()));
    Some(arguments)
}

/// Returns `None` if the camera flags cannot reproduce `camera`: in a top or bottom view they leave the roll undefined.
fn get_camera_overrides(object: &SceneObject, camera: &OrbitCamera) -> Option<ViewOverrides> {
    let world_from_file = object.world_from_upright_file();
    // Round to 1e-7 of the model's size, which is the precision of the `f32` camera.
    let scale = 10f64.powi(7 + f64::from(object.instance().scale()).log10().ceil() as i32);
    let to_file_space =
        |point: Vec3| (world_from_file.inverse().transform_point3(point.as_dvec3()) * scale).round() / scale + 0.0;
    let view = ViewOverrides {
        position: Some(to_file_space(camera.eye())),
        focal_point: Some(to_file_space(camera.focus)),
        view_angle: (camera.view_angle != OrbitCamera::default().view_angle).then(|| camera.view_angle.to_degrees()),
        ..ViewOverrides::default()
    };
    let reconstructed = view.create_framed_camera(world_from_file, &[], 1.0);
    reconstructed
        .view_from_world()
        .abs_diff_eq(camera.view_from_world(), 1e-5 * camera.distance.max(1.0))
        .then_some(view)
}

fn get_setting_flags(settings: &Settings) -> impl Iterator<Item = CommandArgument> {
    let changes = settings.iter_non_default_values().filter(|(descriptor, _)| !descriptor.is_preference);
    changes.flat_map(|(descriptor, value)| {
        ["--set".into(), format!("{}={}", descriptor.key, value.map_path(to_path_argument)).into()]
    })
}

/// An absolute path works from any working directory and cannot be parsed as a flag.
fn to_path_argument(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).ok().filter(|_| !is_built_in_path(path));
    absolute.map_or_else(|| path.to_owned(), |path| path.components().collect())
}
