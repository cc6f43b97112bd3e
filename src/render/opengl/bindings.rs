//! The numbers that Rust and GLSL must agree on. Each is a constant here and a macro in every shader.

macro_rules! shared_constants {
    ($($(#[$comment:meta])* $name:ident = $value:literal;)+) => {
        $($(#[$comment])* #[allow(dead_code, reason = "a shader may be its only user")] pub const $name: u32 = $value;)+

        pub const GLSL_DEFINES: &str = concat!($("#define ", stringify!($name), " ", $value, "\n",)+);
    };
}

shared_constants! {
    VIEW_BLOCK = 0;
    ENVIRONMENT_BLOCK = 1;
    LIGHTS_BLOCK = 2;
    MATERIAL_BLOCK = 3;
    /// The parameters of the current pass.
    PASS_BLOCK = 4;
    RAYS_BLOCK = 5;
    SKY_SHADOWS_BLOCK = 6;
    SKY_OCCLUSION_BLOCK = 7;
    SHADING_BLOCK = 8;
    SECTION_BLOCK = 9;
    GRID_BLOCK = 10;

    /// Compute shaders number their own storage buffers from 0.
    MATERIALS_BUFFER = 0;

    SOURCE_UNIT = 0;
    SECOND_SOURCE_UNIT = 1;
    DIFFUSE_UNIT = 2;
    SPECULAR_UNIT = 3;
    BRDF_UNIT = 4;
    IMPORTANCE_SAMPLES_UNIT = 5;
    SHADOW_UNIT = 6;
    SHADOW_DEPTH_UNIT = 7;
    OCCLUSION_UNIT = 8;
    TRANSMISSION_UNIT = 9;
    PREVIOUS_LAYER_UNIT = 10;
    /// The first of two.
    FIRST_GBUFFER_UNIT = 11;
    /// The first of four.
    FIRST_TRACED_UNIT = 13;
    NODES_UNIT = 17;
    TRIANGLES_UNIT = 18;
    RAY_MATERIALS_UNIT = 19;
    RAY_TEXTURES_UNIT = 20;
    SKY_SHADOWS_UNIT = 21;
    BOUNCE_UNIT = 22;
    MOMENTS_UNIT = 23;
    DEFERRED_UNIT = 26;
    MATCAP_UNIT = 27;
    ATOMS_UNIT = 28;
    BONDS_UNIT = 29;
    OCCLUSION_VOLUME_UNIT = 30;
    SKY_OCCLUSION_UNIT = 31;
    FIRST_MATERIAL_UNIT = 32;

    POSITION_ATTRIBUTE = 0;
    NORMAL_ATTRIBUTE = 1;
    TANGENT_ATTRIBUTE = 2;
    COLOR_ATTRIBUTE = 3;
    FIRST_UV_ATTRIBUTE = 4;
    INSTANCE_ATTRIBUTE = 8;

    /// The texture lookups of one material.
    MAX_TAPS = 16;
    /// With the shadow matrices, these fit in the 16 KB that a uniform block is guaranteed.
    MAX_LIGHTS = 128;
    /// Gouraud shading evaluates any further lights for each pixel, since each of these takes a varying.
    MAX_VERTEX_LIGHTS = 8;
    MAX_SHADOW_LAYERS = 32;
    MAX_SKY_SHADOWS = 16;
    SKY_OCCLUSION_MAP_COUNT = 4;
    /// Of latitude, and of longitude, where an atom is tessellated.
    SPHERE_BANDS = 16;
    /// The width of a texture that holds an array.
    LIST_WIDTH = 8192;
    /// Of the compute shaders that have one invocation for each cluster or vertex.
    WORKGROUP_SIZE = 128;
}

/// The largest number of samplers that a mesh shader uses besides its material's: three for IBL, two for shadows, and
/// four for ray-traced lighting.
pub const LIGHTING_SAMPLER_COUNT: u32 = 9;

const _: () = assert!(MAX_LIGHTS == crate::scene::MAX_LIGHTS);
