//! A shadow map for each punctual light, fitted to the scene.

use anyhow::Result;
use glam::{Quat, UVec2, Vec2, Vec3};

use super::depth_maps::DepthMapCache;
use crate::{
    gl::Texture,
    math::BoundingBox,
    render::{
        Projection, View,
        lights::PunctualLight,
        opengl::{bindings::MAX_SHADOW_LAYERS, context::RenderContext, gpu_scene::GpuScene},
    },
};

/// A light from which the scene extends beyond this slope gets a map for each face of a cube.
const MAX_SLOPE: f32 = 2.0;
/// Slightly over 45 degrees, so that a filter near the edge of a face stays on it.
const CUBE_FACE_SLOPE: f32 = 1.15;
/// With more layers than this each has half the resolution, to bound their memory.
const MAX_FULL_SIZE_LAYERS: usize = 8;

#[derive(Clone, Default)]
pub struct ShadowMaps {
    /// `None` if no light casts a shadow.
    pub texture: Option<Texture>,
    /// For each of the first lights, which are those that cast shadows, the view of each of its layers.
    pub light_views: Vec<Vec<View>>,
}

/// Gives shadows to as many of the first `lights` as fit.
pub fn render_shadow_maps(
    context: &mut RenderContext,
    cache: &mut DepthMapCache,
    scene: &GpuScene,
    lights: &[PunctualLight],
) -> Result<ShadowMaps> {
    let (mut light_views, mut layer_count) = (Vec::new(), 0);
    for views in lights.iter().map(|light| fit_light_views(light, scene.bounds, UVec2::ONE)) {
        if scene.bounds.is_empty() || layer_count + views.len() > MAX_SHADOW_LAYERS as usize {
            break;
        }
        layer_count += light_views.push_mut(views).len();
    }
    let size = UVec2::splat(context.profile.shadow_map_size >> u32::from(layer_count > MAX_FULL_SIZE_LAYERS));
    light_views.iter_mut().flatten().for_each(|view| (view.size, view.image_size) = (size, size));
    let texture = (layer_count > 0).then(|| cache.render(context, scene, &light_views.concat())).transpose()?;
    Ok(ShadowMaps { texture, light_views })
}

/// One view that just contains `bounds` or, from within them, six.
pub fn fit_light_views(light: &PunctualLight, bounds: BoundingBox, size: UVec2) -> Vec<View> {
    let (center, radius) = (bounds.center().as_vec3(), (bounds.radius() as f32).max(1e-3));
    let look_along = |eye, direction: Vec3, projection| {
        let orientation = Quat::from_rotation_arc(Vec3::NEG_Z, direction.normalize_or(Vec3::NEG_Y));
        View::new(eye, orientation, Vec2::splat(CUBE_FACE_SLOPE), projection, size)
    };
    let perspective = Projection::Perspective { near: radius * 1e-3 };
    let view = if light.is_directional {
        look_along(
            center,
            -light.position,
            Projection::Orthographic { distance: 1.0, near: -1.1 * radius, far: 1.1 * radius },
        )
    } else {
        look_along(light.position, center - light.position, perspective)
    };
    let corners = bounds.corners().map(|corner| view.view_from_world(corner.as_vec3()));
    let slopes =
        corners.map(|corner| corner.truncate() / if light.is_directional { 1.0 } else { (-corner.z).max(1e-9) });
    if !light.is_directional && slopes.iter().any(|slope| slope.abs().max_element() > MAX_SLOPE) {
        let faces = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];
        return faces.map(|face| look_along(light.position, face, perspective)).to_vec();
    }
    let window = BoundingBox::from_points(slopes.map(|slope| slope.extend(0.0).as_dvec3()));
    let margin = 0.01 * window.radius() as f32 + 1e-6;
    vec![View { window: [window.min.as_vec3().truncate() - margin, window.max.as_vec3().truncate() + margin], ..view }]
}
