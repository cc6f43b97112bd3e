//! The fixed-function state of a draw, set as a whole so that none leaks from one pass to the next.

use glow::HasContext;

use super::{calls, context::Gl};

#[derive(Clone, Copy, PartialEq)]
pub struct Pipeline {
    pub depth_test: DepthTest,
    pub writes_depth: bool,
    pub blend: Blend,
    pub culls_back_faces: bool,
    /// Whether `gl_ClipDistance[0]` applies.
    pub has_clip_plane: bool,
    /// Whether front faces wind clockwise, as they do under a mirroring transform.
    pub is_mirrored: bool,
    /// Moves a surface away by this multiple of its depth change across one pixel.
    pub slope_bias: f32,
}

/// Depth is reversed: 1 is near and 0 is far.
#[derive(Clone, Copy, PartialEq)]
pub enum DepthTest {
    Always = glow::ALWAYS as isize,
    NearerOrEqual = glow::GEQUAL as isize,
    Farther = glow::LESS as isize,
    Equal = glow::EQUAL as isize,
}

/// Colours are premultiplied by their alpha.
#[derive(Clone, Copy, PartialEq)]
pub enum Blend {
    Replace,
    Over,
    Add,
    /// Interpolates from the destination to the source by this constant.
    Lerp(f32),
}

impl Pipeline {
    pub const OVERWRITE: Self = Self {
        depth_test: DepthTest::Always,
        writes_depth: false,
        blend: Blend::Replace,
        culls_back_faces: false,
        has_clip_plane: false,
        is_mirrored: false,
        slope_bias: 0.0,
    };
    pub const OPAQUE: Self = Self { depth_test: DepthTest::NearerOrEqual, writes_depth: true, ..Self::OVERWRITE };
    pub const TRANSPARENT: Self = Self { depth_test: DepthTest::NearerOrEqual, ..Self::COMPOSITE };
    pub const COMPOSITE: Self = Self { blend: Blend::Over, ..Self::OVERWRITE };
    /// Shades only the fragments whose depth an earlier pass has written.
    pub const EQUAL_DEPTH: Self = Self { depth_test: DepthTest::Equal, ..Self::OVERWRITE };
    /// For a fullscreen triangle, which lies on the far plane: shades only the pixels that have geometry.
    pub const COVERED_PIXELS: Self = Self { depth_test: DepthTest::Farther, ..Self::OVERWRITE };
}

impl Gl {
    pub fn set_pipeline(&self, pipeline: &Pipeline) {
        let (source_factor, destination_factor, constant) = match pipeline.blend {
            Blend::Replace => (glow::ONE, glow::ZERO, 0.0),
            Blend::Over => (glow::ONE, glow::ONE_MINUS_SRC_ALPHA, 0.0),
            Blend::Add => (glow::ONE, glow::ONE, 0.0),
            Blend::Lerp(constant) => (glow::CONSTANT_ALPHA, glow::ONE_MINUS_CONSTANT_ALPHA, constant),
        };
        self.set_enabled(glow::DEPTH_TEST, pipeline.depth_test != DepthTest::Always || pipeline.writes_depth);
        self.set_enabled(glow::BLEND, pipeline.blend != Blend::Replace);
        self.set_enabled(glow::CULL_FACE, pipeline.culls_back_faces);
        self.set_enabled(glow::CLIP_DISTANCE0, pipeline.has_clip_plane);
        self.set_enabled(glow::POLYGON_OFFSET_FILL, pipeline.slope_bias != 0.0);
        calls!(self, |api| {
            api.depth_func(pipeline.depth_test as u32);
            api.depth_mask(pipeline.writes_depth);
            api.blend_func(source_factor, destination_factor);
            api.blend_color(0.0, 0.0, 0.0, constant);
            api.front_face(if pipeline.is_mirrored { glow::CW } else { glow::CCW });
            api.polygon_offset(-pipeline.slope_bias, 0.0);
        });
    }

    fn set_enabled(&self, capability: u32, is_enabled: bool) {
        calls!(self, |api| if is_enabled { api.enable(capability) } else { api.disable(capability) });
    }
}
