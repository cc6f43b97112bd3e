//! The debug views that modify a [`RenderRequest`]: normal and skeleton overlays, and the UV layout, which replaces the
//! objects.

use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::RenderRequest;
use crate::{
    geometry::debug_geometry::{build_normal_lines, build_skeleton_lines, build_uv_layout},
    scene::{OverlayLines, Pose, SceneInstance},
    settings::{Settings, ViewChannel},
};

/// The fraction of the viewport's width or height that the UV layout initially spans.
const UV_LAYOUT_VIEWPORT_FRACTION: f64 = 0.92;

/// Replacements for the fields of a [`RenderRequest`].
pub struct DebugViewOverrides {
    objects: Vec<SceneInstance>,
    lines: Vec<OverlayLines>,
    settings: Settings,
}

impl DebugViewOverrides {
    pub fn apply<'a>(&'a self, original: &RenderRequest<'a>) -> RenderRequest<'a> {
        RenderRequest { objects: &self.objects, lines: &self.lines, settings: &self.settings, ..*original }
    }
}

/// Caches the geometry of each debug view until its source objects or its settings change.
#[derive(Default)]
pub struct DebugViewCache {
    normals: Option<NormalOverlay>,
    skeleton: Option<SkeletonOverlay>,
    uv_layout: Option<UvLayout>,
}

struct NormalOverlay {
    source_objects: Vec<SceneInstance>,
    length: f32,
    lines: OverlayLines,
}

struct SkeletonOverlay {
    source_objects: Vec<SceneInstance>,
    lines: [OverlayLines; 2],
}

impl DebugViewCache {
    pub fn build_overrides(&mut self, request: &RenderRequest) -> DebugViewOverrides {
        let (objects, view) = (request.objects, &request.settings.view);
        if view.channel == ViewChannel::UvLayout {
            return self.build_uv_layout_overrides(request);
        }
        self.uv_layout = None;
        let length = view.normal_length;
        self.normals.take_if(|cached| !view.normals || cached.source_objects != objects || cached.length != length);
        self.skeleton.take_if(|cached| !view.skeleton || cached.source_objects != objects);
        let mut lines = request.lines.to_vec();
        if view.normals {
            let build = || NormalOverlay {
                source_objects: objects.to_vec(),
                length,
                lines: build_normal_lines(objects, length),
            };
            lines.push(self.normals.get_or_insert_with(build).lines.clone());
        }
        if view.skeleton {
            let build = || SkeletonOverlay { source_objects: objects.to_vec(), lines: build_skeleton_lines(objects) };
            lines.extend(self.skeleton.get_or_insert_with(build).lines.clone());
        }
        DebugViewOverrides { objects: objects.to_vec(), lines, settings: request.settings.clone() }
    }

    /// The layout is fitted to the viewport once. It is then a billboard at a fixed world position, so that the camera
    /// can pan and zoom over it.
    fn build_uv_layout_overrides(&mut self, request: &RenderRequest) -> DebugViewOverrides {
        self.uv_layout.take_if(|layout| !layout.is_valid_for(request));
        let UvLayout { object, center, .. } = self.uv_layout.get_or_insert_with(|| UvLayout::new(request));
        let world_from_layout = DAffine3::from_rotation_translation(request.camera.orientation().as_dquat(), *center);
        let objects =
            vec![SceneInstance { world_from_file: world_from_layout * object.world_from_file, ..object.clone() }];

        let mut settings = request.settings.clone();
        settings.wireframe.enabled = true;
        (settings.grid.enabled, settings.outline.enabled, settings.section.enabled) = (false, false, false);
        DebugViewOverrides { objects, lines: Vec::new(), settings }
    }
}

struct UvLayout {
    source_objects: Vec<SceneInstance>,
    /// Starts at 1, as in the settings.
    uv_set: u32,
    /// The unwrapped meshes, centred on the origin and facing +Z.
    object: SceneInstance,
    /// In world space.
    center: DVec3,
}

impl UvLayout {
    fn new(request: &RenderRequest) -> Self {
        let uv_set = request.settings.view.uv_set;
        let scene = Arc::new(build_uv_layout(request.objects, uv_set as usize - 1));
        let pose = Arc::new(Pose::from_rest_state(&scene));
        let viewport_extent =
            request.size.as_dvec2() / f64::from(request.size.y) * f64::from(request.camera.height_at_focus());
        let scale = UV_LAYOUT_VIEWPORT_FRACTION * (viewport_extent / pose.bounds.size().truncate()).min_element();
        let transform = DAffine3::from_scale(DVec3::splat(scale)) * DAffine3::from_translation(-pose.bounds.center());
        let object = SceneInstance::new(scene, pose, transform);
        Self { source_objects: request.objects.to_vec(), uv_set, object, center: request.camera.focus.as_dvec3() }
    }

    /// Ignores poses and world transforms, which do not affect the layout.
    fn is_valid_for(&self, request: &RenderRequest) -> bool {
        let is_equivalent = |(old, new): (&SceneInstance, &SceneInstance)| {
            *old == SceneInstance { pose: old.pose.clone(), world_from_file: old.world_from_file, ..new.clone() }
        };
        (self.source_objects.len(), self.uv_set) == (request.objects.len(), request.settings.view.uv_set)
            && self.source_objects.iter().zip(request.objects).all(is_equivalent)
    }
}
