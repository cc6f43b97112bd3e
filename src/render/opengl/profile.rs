//! Everything that differs between a GPU and a software driver, selected once.

use super::submission::SubmissionMode;
use crate::gl::{Filter, Gl};

#[derive(Clone, Copy)]
pub struct DeviceProfile {
    pub culling_mode: CullingMode,
    pub submission_mode: SubmissionMode,
    /// Whether a batch indexes all its materials in a storage buffer. Otherwise it has one, bound as a uniform block.
    pub has_material_buffer: bool,
    /// Whether lighting shaders are compiled for the current number of lights.
    pub specializes_light_count: bool,
    /// Whether programs compile in the background, and their binaries are cached on disk.
    pub compiles_ahead: bool,
    pub deforms_in_compute: bool,
    pub keeps_compressed_textures: bool,
    /// These two are further limited by the device.
    pub max_array_layers: u32,
    pub max_texture_units: u32,
    /// A mip level with more texels than this is downsampled in chunks, so that no call blocks the window.
    pub max_mipmap_source_texels: u32,
    /// Whether buffers use the scene's own memory, where the driver can pin it.
    pub pins_memory: bool,
    /// A slice of an accumulated sample is a multiple of this many rows.
    pub slice_row_alignment: u32,

    /// 1 disables MSAA.
    pub msaa_sample_count: u32,
    pub mipmap_filter: Filter,
    pub max_anisotropy: u32,
    pub shadow_map_size: u32,
    /// Zero disables the blocker search of PCSS, which leaves shadows evenly soft.
    pub shadow_search_taps: u32,
    pub shadow_filter_taps: u32,
    pub ssao_slice_count: u32,
    pub ssao_step_count: u32,
    pub ground_shadow_size: u32,
    pub ground_shadow_slice_count: u32,
    /// The transparent layers that an interactive frame sorts exactly: without and with transmissive materials.
    pub peeled_layer_counts: [usize; 2],
    /// Of the final image, unless the settings give a number.
    pub default_sample_count: u32,
    /// The triangles that may be drawn into all sky shadow maps together: for a static and for an animated scene.
    pub sky_shadow_triangle_budgets: [u64; 2],
    /// A scene with at most this many primitives is always drawn at full detail.
    pub lod_threshold: u64,
    /// Small meshes cost several times as much to simplify for each triangle, so they get levels of detail only in a
    /// scene that also has more primitives than this.
    pub small_mesh_lod_threshold: u64,
    /// The screen-space error that a level of detail may have, in pixels.
    pub lod_tolerance: f32,
}

#[derive(Clone, Copy)]
pub enum CullingMode {
    Compute(ComputeCullingLimits),
    /// Selects [`super::software_driver`].
    Cpu(CpuCullingLimits),
}

#[derive(Clone, Copy)]
pub struct ComputeCullingLimits {
    /// A draw set with fewer clusters is drawn faster than it is culled.
    pub min_cluster_count: u64,
}

#[derive(Clone, Copy)]
pub struct CpuCullingLimits {
    /// With more atoms than this in the frustum, the CPU casts a ray for each pixel, since it can skip occluded atoms.
    pub max_impostor_count: usize,
    /// A mesh with at most this many indices is culled by the triangle. The clusters of a larger one tend to be occluded
    /// whole or not at all.
    pub max_triangle_culling_index_count: usize,
}

impl CpuCullingLimits {
    pub const DEFAULT: Self = Self { max_impostor_count: 12_000, max_triangle_culling_index_count: 300_000 };
}

impl DeviceProfile {
    pub const HARDWARE: Self = Self {
        culling_mode: CullingMode::Compute(ComputeCullingLimits { min_cluster_count: 1024 }),
        submission_mode: SubmissionMode::Pipelined,
        has_material_buffer: true,
        specializes_light_count: false,
        compiles_ahead: true,
        deforms_in_compute: true,
        keeps_compressed_textures: true,
        max_array_layers: u32::MAX,
        max_texture_units: u32::MAX,
        max_mipmap_source_texels: u32::MAX,
        pins_memory: false,
        slice_row_alignment: 8,
        msaa_sample_count: 4,
        mipmap_filter: Filter::LinearMipmapLinear,
        max_anisotropy: 8,
        shadow_map_size: 2048,
        shadow_search_taps: 8,
        shadow_filter_taps: 12,
        ssao_slice_count: 3,
        ssao_step_count: 8,
        ground_shadow_size: 1024,
        ground_shadow_slice_count: 8,
        peeled_layer_counts: [4, 6],
        default_sample_count: 64,
        sky_shadow_triangle_budgets: [200_000_000, 20_000_000],
        lod_threshold: 4_000_000,
        small_mesh_lod_threshold: 16_000_000,
        lod_tolerance: 0.5,
    };

    /// For Mesa's llvmpipe.
    pub const SOFTWARE: Self = Self {
        culling_mode: CullingMode::Cpu(CpuCullingLimits::DEFAULT),
        submission_mode: SubmissionMode::Synchronous,
        // It reads a storage buffer one lane at a time.
        has_material_buffer: false,
        // It runs both sides of every branch.
        specializes_light_count: true,
        // It generates machine code at the first draw, which only its own cache can save.
        compiles_ahead: false,
        deforms_in_compute: false,
        // It would decode a block for every lookup.
        keeps_compressed_textures: false,
        // Each material is a draw of its own, so arrays gain nothing.
        max_array_layers: 1,
        max_texture_units: u32::MAX,
        max_mipmap_source_texels: 1 << 22,
        pins_memory: true,
        // The height of the tiles that it distributes among its threads.
        slice_row_alignment: 64,
        msaa_sample_count: 1,
        mipmap_filter: Filter::LinearMipmapNearest,
        max_anisotropy: 1,
        shadow_map_size: 1024,
        shadow_search_taps: 0,
        shadow_filter_taps: 3,
        ssao_slice_count: 1,
        ssao_step_count: 6,
        ground_shadow_size: 256,
        ground_shadow_slice_count: 3,
        peeled_layer_counts: [1, 3],
        default_sample_count: 16,
        sky_shadow_triangle_budgets: [4_500_000, 100_000],
        lod_threshold: 64_000,
        small_mesh_lod_threshold: 0,
        lod_tolerance: 0.9,
    };

    pub fn for_device(gl: &Gl) -> Self {
        if gl.capabilities().is_software { Self::SOFTWARE } else { Self::HARDWARE }
    }
}
