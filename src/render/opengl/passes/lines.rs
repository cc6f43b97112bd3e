//! Overlay lines. They are drawn once for a view, into a layer that is composited over each of its tone-mapped images.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DMat4, Mat4, UVec4, Vec3, Vec4};

use crate::{
    gl::{Format, Gl, Pipeline, Primitive, Texture},
    math::Plane,
    render::{
        RenderRequest, View,
        opengl::{
            bindings::{PASS_BLOCK, SECOND_SOURCE_UNIT, SOURCE_UNIT},
            context::RenderContext,
            gpu_scene::upload_list_texture,
            shaders::{Defines, Shader},
        },
    },
    scene::OverlayLines,
    settings::SrgbColor,
};

/// A larger set is drawn one pixel wide, which takes a third of the vertices.
const MAX_WIDE_LINE_COUNT: usize = 100_000;

type Segments = Arc<Vec<[Vec3; 2]>>;

/// Keeps the endpoints of the last frame's line sets on the GPU.
#[derive(Default)]
pub struct LinePass {
    endpoints: Vec<(Segments, Texture)>,
}

/// The `Pass` block of `shaders/overlay/lines.glsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LinesBlock {
    offset_from_local: Mat4,
    section: Vec4,
    color: Vec3,
    width: f32,
    hidden_opacity: f32,
    padding: Vec3,
}

impl LinePass {
    /// `depth` is the scene's, from the same view. `None` if there are no lines.
    pub fn render(
        &mut self,
        context: &mut RenderContext,
        request: &RenderRequest,
        view: &View,
        depth: &Texture,
    ) -> Result<Option<Texture>> {
        let sets: Vec<_> = request.lines.iter().filter(|set| !set.segments.is_empty()).collect();
        self.endpoints =
            sets.iter().map(|set| self.get_or_upload(&context.gl, &set.segments)).collect::<Result<_>>()?;
        if sets.is_empty() {
            return Ok(None);
        }
        let layer = context.acquire_target(Format::RGBA8, view.size)?;
        context.gl.bind_framebuffer(&[&layer], None)?.clear_colors([0.0; 4]);
        context.gl.set_pipeline(&Pipeline::COMPOSITE);
        context.bind_view(view);
        depth.bind(SECOND_SOURCE_UNIT);
        for (set, (segments, endpoints)) in sets.into_iter().zip(&self.endpoints) {
            let is_wide = segments.len() <= MAX_WIDE_LINE_COUNT;
            let (primitive, vertices_per_line) =
                if is_wide { (Primitive::Triangles, 6) } else { (Primitive::Lines, 2) };
            let shader = Shader::Graphics("overlay/lines.vert", "overlay/lines.frag");
            if context.shaders.bind(shader, &Defines::NONE.with("IS_WIDE", is_wide))? {
                endpoints.bind(SOURCE_UNIT);
                context.uniforms.bind(PASS_BLOCK, &LinesBlock::new(set, view, request.settings.section.plane()));
                context.gl.draw_procedural(primitive, vertices_per_line * segments.len() as i32);
            }
        }
        Ok(Some(layer))
    }

    fn get_or_upload(&self, gl: &Gl, segments: &Segments) -> Result<(Segments, Texture)> {
        if let Some(resident) = self.endpoints.iter().find(|(resident, _)| Arc::ptr_eq(resident, segments)) {
            return Ok(resident.clone());
        }
        let endpoints: Vec<UVec4> =
            segments.as_flattened().iter().map(|point| bytemuck::cast(point.extend(1.0))).collect();
        Ok((segments.clone(), upload_list_texture(gl, &[&endpoints])?))
    }
}

impl LinesBlock {
    fn new(set: &OverlayLines, view: &View, section: Option<Plane>) -> Self {
        let eye = view.eye.as_dvec3();
        Self {
            offset_from_local: DMat4::from(DAffine3::from_translation(-eye) * set.world_from_local).as_mat4(),
            section: section.map_or(Vec4::NEG_W, |plane| plane.normal.extend(plane.distance_to_point(eye)).as_vec4()),
            color: SrgbColor(set.color).to_encoded(),
            width: set.width * view.line_scale(),
            hidden_opacity: set.hidden_opacity,
            padding: Vec3::ZERO,
        }
    }
}
