//! The identity, limits and optional features of a device, queried once.

use glow::HasContext;
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct DeviceCapabilities {
    pub renderer: String,
    pub vendor: String,
    pub version: String,
    pub glsl_version: String,
    pub is_software: bool,
    pub max_texture_size: u32,
    pub max_array_layers: u32,
    /// In the fragment stage.
    pub max_texture_units: u32,
    /// For colour, depth and integer textures alike.
    pub max_samples: u32,
    pub max_storage_block_bytes: usize,
    pub uniform_offset_alignment: usize,
    pub has_anisotropic_filtering: bool,
    /// BC1 to BC3, with their sRGB forms. BC4, BC5 and BC7 are core.
    pub has_s3tc: bool,
    pub has_indirect_count: bool,
    pub has_parallel_compilation: bool,
    pub has_program_binaries: bool,
    /// Whether the driver can read any client memory in place. Only llvmpipe accepts unaligned addresses.
    pub has_pinned_memory: bool,
}

impl DeviceCapabilities {
    /// # Safety
    /// The context of `api` is current.
    pub(super) unsafe fn query(api: &glow::Context) -> Self {
        // SAFETY: the caller guarantees the context, and these queries pass no pointer.
        let (string, limit) =
            unsafe { (|name| api.get_parameter_string(name), |name| api.get_parameter_i32(name) as u32) };
        let has_extension = |name| api.supported_extensions().contains(name);
        let (renderer, vendor) = (string(glow::RENDERER), string(glow::VENDOR));
        // The llvmpipe of Mesa 22 visits every texel of a footprint (`lp_build_sample_aniso`). MSAA extrapolates the UVs of
        // a sliver triangle without bound, so one such pixel can take minutes.
        let has_unbounded_anisotropy = vendor == "Mesa/X.org";
        let sample_limits =
            [glow::MAX_COLOR_TEXTURE_SAMPLES, glow::MAX_DEPTH_TEXTURE_SAMPLES, glow::MAX_INTEGER_SAMPLES];
        Self {
            version: string(glow::VERSION),
            glsl_version: string(glow::SHADING_LANGUAGE_VERSION),
            is_software: ["llvmpipe", "softpipe", "Basic Render"].iter().any(|name| renderer.contains(name)),
            max_texture_size: limit(glow::MAX_TEXTURE_SIZE),
            max_array_layers: limit(glow::MAX_ARRAY_TEXTURE_LAYERS),
            max_texture_units: limit(glow::MAX_TEXTURE_IMAGE_UNITS),
            max_samples: sample_limits.map(limit).into_iter().fold(u32::MAX, u32::min).max(1),
            max_storage_block_bytes: limit(glow::MAX_SHADER_STORAGE_BLOCK_SIZE) as usize,
            uniform_offset_alignment: limit(glow::UNIFORM_BUFFER_OFFSET_ALIGNMENT).max(16) as usize,
            has_anisotropic_filtering: !has_unbounded_anisotropy
                && (has_extension("GL_EXT_texture_filter_anisotropic")
                    || has_extension("GL_ARB_texture_filter_anisotropic")),
            has_s3tc: has_extension("GL_EXT_texture_compression_s3tc") && has_extension("GL_EXT_texture_sRGB"),
            has_indirect_count: has_extension("GL_ARB_indirect_parameters"),
            has_parallel_compilation: has_extension("GL_ARB_parallel_shader_compile")
                || has_extension("GL_KHR_parallel_shader_compile"),
            has_program_binaries: limit(glow::NUM_PROGRAM_BINARY_FORMATS) > 0,
            has_pinned_memory: renderer.contains("llvmpipe") && has_extension("GL_AMD_pinned_memory"),
            renderer,
            vendor,
        }
    }
}
