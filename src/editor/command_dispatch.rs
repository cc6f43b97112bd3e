//! The effect and the state of each [`EditorCommand`].

#![deny(clippy::wildcard_enum_match_arm)]

use std::f32::consts::{FRAC_PI_2, PI, SQRT_2};

use super::{
    command::{
        CommandState,
        EditorCommand::{self, *},
    },
    document::{Document, DocumentEdit, VisibilityOverrides},
    measurement::MeasurementKind,
    scene_loader::SceneOptions,
    selection::GizmoMode,
    state::Editor,
};
use crate::{
    import::DEMO_SPHERES_PATH,
    settings::{RendererKind, Settings, ShadingModel},
};

const ROTATION_STEP_DEGREES: f32 = 5.0;
const SCALE_FACTOR: f32 = 1.1;
const LIGHT_INTENSITY_STEP: f32 = 0.2;
const AMBIENT_STEP: f32 = 0.05;
const SPECULAR_POWER_FACTOR: f32 = SQRT_2;

pub fn get_command_state(editor: &Editor, command: EditorCommand) -> CommandState {
    let Editor { document, viewport, selection, measurement, .. } = editor;
    let (settings, active_object) = (document.settings(), document.active_object());
    let get_gizmo_state =
        |mode| CommandState { is_enabled: active_object.is_some(), is_checked: selection.gizmo == Some(mode) };
    let get_shading_state =
        |model| CommandState::from_checked(!is_showing_edges(settings) && settings.shading.model == model);
    match command {
        PreviousFile | NextFile => CommandState::from_enabled(editor.navigator.can_step()),
        Reload => CommandState::from_enabled(active_object.is_some_and(|object| object.model().path.is_some())),
        Undo => CommandState::from_enabled(document.can_undo()),
        Redo => CommandState::from_enabled(document.can_redo()),
        DiscardEdits => CommandState::from_enabled(editor.save_state.has_unsaved_edits()),

        ToggleOrthographic => CommandState::from_checked(viewport.camera.orthographic),
        ToggleGrid => CommandState::from_checked(settings.grid.enabled),
        ToggleWireframe => CommandState::from_checked(settings.wireframe.enabled),
        ToggleFaceOrientation => CommandState::from_checked(settings.view.back_faces),
        ToggleNormals => CommandState::from_checked(settings.view.normals),
        ToggleSkeleton => CommandState::from_checked(settings.view.skeleton),
        ToggleTurntable => CommandState::from_checked(viewport.is_turntable_enabled),
        TogglePlayback => CommandState {
            is_enabled: document.find_animated_object().is_some(),
            is_checked: viewport.playback.is_playing,
        },

        ToggleMoveGizmo => get_gizmo_state(GizmoMode::Move),
        ToggleRotateGizmo => get_gizmo_state(GizmoMode::Rotate),
        ToggleScaleGizmo => get_gizmo_state(GizmoMode::Scale),
        ToggleLightGizmo => get_gizmo_state(GizmoMode::Lights),
        FrameSelected | HideSelected | IsolateSelected => {
            CommandState::from_enabled(selection.get_selection(document).is_some())
        }
        ShowAll => CommandState::from_enabled(
            document.objects().iter().any(|object| object.overrides().visibility != VisibilityOverrides::default()),
        ),
        DuplicateObject | DeleteObject => CommandState::from_enabled(active_object.is_some()),

        ToggleCpuRenderer => CommandState::from_checked(is_cpu_renderer(settings)),
        ToggleOutlines => CommandState::from_checked(settings.outline.enabled),
        ToggleSplitComparison => CommandState::from_checked(settings.wipe.enabled),
        ShowEdges => CommandState::from_checked(is_showing_edges(settings)),
        UseFlatShading => get_shading_state(ShadingModel::Flat),
        UseGouraudShading => get_shading_state(ShadingModel::Gouraud),
        UsePhongShading => get_shading_state(ShadingModel::Phong),

        ToggleEdgeDefects => CommandState::from_checked(settings.measure.edges),
        MeasureDistance => CommandState::from_checked(measurement.active_kind() == Some(MeasurementKind::Distance)),
        MeasureAngle => CommandState::from_checked(measurement.active_kind() == Some(MeasurementKind::Angle)),
        ClearMeasurements => CommandState::from_enabled(!measurement.is_empty()),
        ToggleSection => CommandState::from_checked(settings.section.enabled),
        FlipSection => CommandState::from_enabled(settings.section.enabled),

        OpenSample | OpenSphereDemo | ResetSettings | FrameAll | ResetCamera => CommandState::ENABLED,
        ViewFront | ViewBack | ViewRight | ViewLeft | ViewTop | ViewBottom => CommandState::ENABLED,
        RotateSceneLeft | RotateSceneRight | ScaleSceneDown | ScaleSceneUp => CommandState::ENABLED,
        DecreaseLightIntensity | IncreaseLightIntensity | DecreaseAmbient | IncreaseAmbient => CommandState::ENABLED,
        DecreaseSpecularPower | IncreaseSpecularPower => CommandState::ENABLED,
    }
}

/// The edits of a command are one undo step of their own.
pub fn execute_command(editor: &mut Editor, command: EditorCommand) {
    editor.document.end_undo_step();
    let Editor { document, viewport, selection, measurement, .. } = editor;
    let active_id = document.active_object().map(|object| object.id);
    let selected_target = selection.get_selection(document).map(|selection| selection.target);
    let mut set_view_angles =
        |azimuth, elevation| (viewport.camera.azimuth, viewport.camera.elevation) = (azimuth, elevation);
    match command {
        OpenSample => editor.open_sample(),
        OpenSphereDemo => editor.open_paths(vec![DEMO_SPHERES_PATH.into()], SceneOptions::default()),
        PreviousFile => editor.step_through_directory(-1),
        NextFile => editor.step_through_directory(1),
        Reload => active_id.into_iter().for_each(|id| editor.reload_model(id)),
        Undo => document.undo_step(),
        Redo => document.redo_step(),
        ResetSettings => document.apply_edit(DocumentEdit::ResetSettings),
        DiscardEdits => editor.discard_edits(),

        FrameAll => viewport.frame_scene(document),
        ResetCamera => viewport.reset_camera(document),
        ToggleOrthographic => viewport.camera.orthographic ^= true,
        ViewFront => set_view_angles(0.0, 0.0),
        ViewBack => set_view_angles(PI, 0.0),
        ViewRight => set_view_angles(FRAC_PI_2, 0.0),
        ViewLeft => set_view_angles(-FRAC_PI_2, 0.0),
        ViewTop => set_view_angles(0.0, FRAC_PI_2),
        ViewBottom => set_view_angles(0.0, -FRAC_PI_2),
        ToggleGrid => document.edit_settings(|settings| settings.grid.enabled ^= true),
        ToggleWireframe => document.edit_settings(|settings| settings.wireframe.enabled ^= true),
        ToggleFaceOrientation => document.edit_settings(|settings| settings.view.back_faces ^= true),
        ToggleNormals => document.edit_settings(|settings| settings.view.normals ^= true),
        ToggleSkeleton => document.edit_settings(|settings| settings.view.skeleton ^= true),
        ToggleTurntable => viewport.is_turntable_enabled ^= true,
        TogglePlayback => viewport.playback.toggle_playing(document.get_clip_duration()),

        ToggleMoveGizmo => selection.toggle_gizmo(GizmoMode::Move),
        ToggleRotateGizmo => selection.toggle_gizmo(GizmoMode::Rotate),
        ToggleScaleGizmo => selection.toggle_gizmo(GizmoMode::Scale),
        ToggleLightGizmo => selection.toggle_gizmo(GizmoMode::Lights),
        FrameSelected => selected_target.into_iter().for_each(|target| viewport.frame_target(document, target)),
        HideSelected => {
            if let Some(target) = selected_target {
                document.set_hidden(target, true);
                selection.clear_selection();
            }
        }
        IsolateSelected => selected_target.into_iter().for_each(|target| document.toggle_isolation(target)),
        ShowAll => document.show_all_objects(),
        DuplicateObject => {
            if let Some(id) = active_id {
                document.duplicate_object(id);
                viewport.frame_scene(document);
            }
        }
        DeleteObject => active_id.into_iter().for_each(|id| document.apply_edit(DocumentEdit::RemoveObject(id))),

        ToggleCpuRenderer => document.edit_settings(|settings| {
            settings.view.renderer = if is_cpu_renderer(settings) { RendererKind::OpenGl } else { RendererKind::Cpu };
        }),
        ToggleOutlines => document.edit_settings(|settings| settings.outline.enabled ^= true),
        ToggleSplitComparison => document.edit_settings(|settings| settings.wipe.enabled ^= true),
        ShowEdges if is_cpu_renderer(document.settings()) => {
            document.edit_settings(|settings| settings.cpu.wireframe = true)
        }
        ShowEdges => document.edit_settings(|settings| settings.wireframe.enabled = true),
        UseFlatShading => select_filled_shading(document, ShadingModel::Flat),
        UseGouraudShading => select_filled_shading(document, ShadingModel::Gouraud),
        UsePhongShading => select_filled_shading(document, ShadingModel::Phong),
        RotateSceneLeft => document.transform_all_objects(-ROTATION_STEP_DEGREES, 1.0),
        RotateSceneRight => document.transform_all_objects(ROTATION_STEP_DEGREES, 1.0),
        ScaleSceneDown => document.transform_all_objects(0.0, SCALE_FACTOR.recip()),
        ScaleSceneUp => document.transform_all_objects(0.0, SCALE_FACTOR),
        DecreaseLightIntensity => document.edit_settings(|settings| settings.light.intensity -= LIGHT_INTENSITY_STEP),
        IncreaseLightIntensity => document.edit_settings(|settings| settings.light.intensity += LIGHT_INTENSITY_STEP),
        DecreaseAmbient => document.edit_settings(|settings| settings.shading.ambient -= AMBIENT_STEP),
        IncreaseAmbient => document.edit_settings(|settings| settings.shading.ambient += AMBIENT_STEP),
        DecreaseSpecularPower => document.edit_settings(|settings| settings.shading.shininess /= SPECULAR_POWER_FACTOR),
        IncreaseSpecularPower => document.edit_settings(|settings| settings.shading.shininess *= SPECULAR_POWER_FACTOR),

        ToggleEdgeDefects => document.edit_settings(|settings| settings.measure.edges ^= true),
        MeasureDistance => measurement.toggle_tool(MeasurementKind::Distance),
        MeasureAngle => measurement.toggle_tool(MeasurementKind::Angle),
        ClearMeasurements => measurement.clear(),
        ToggleSection => document.record_undo_step(|document| {
            document.settings_mut().section.enabled ^= true;
            document.recenter_section_if_outside();
        }),
        FlipSection => {
            if let Some((plane, _)) = document.get_section_plane() {
                document.set_section_plane(plane.flip_normal());
            }
        }
    }
    editor.document.end_undo_step();
}

fn is_cpu_renderer(settings: &Settings) -> bool {
    settings.view.renderer == RendererKind::Cpu
}

fn is_showing_edges(settings: &Settings) -> bool {
    if is_cpu_renderer(settings) { settings.cpu.wireframe } else { settings.wireframe.enabled }
}

/// Selects `model`, and disables the wireframe of both renderers.
fn select_filled_shading(document: &mut Document, model: ShadingModel) {
    document.edit_settings(|settings| {
        (settings.shading.model, settings.cpu.wireframe, settings.wireframe.enabled) = (model, false, false);
    });
}
