// Shadows of the environment light, whose casters may be too distant for SSAO or outside the view frustum.
// Each sky patch has a variance shadow map (Donnelly and Lauritzen, 2006), so one tap gives a wide penumbra.

#if SKY_SHADOW_COUNT > 0
struct SkyPatch {
    mat4 clip_from_world;
    vec3 direction;
    float texel_size;
};

layout(std140, binding = SKY_SHADOWS_BLOCK) uniform SkyShadows { SkyPatch sky_patches[MAX_SKY_SHADOWS]; };
// An atlas of square maps, stacked vertically.
layout(binding = SKY_SHADOWS_UNIT) uniform sampler2D sky_moments;

// Returns the unoccluded fraction of the environment's illuminance at `position`.
float sample_sky_shadows(vec3 position, vec3 normal) {
    // The initial weight makes a surface that faces no patch unoccluded.
    vec2 weighted_sum = vec2(0.03 * SKY_SHADOW_COUNT);
    float half_texel = 0.5 / textureSize(sky_moments, 0).x;
    for (int index = 0; index < SKY_SHADOW_COUNT; index++) {
        SkyPatch sky_patch = sky_patches[index];
        vec4 clip = sky_patch.clip_from_world * vec4(position + normal * 0.5 * sky_patch.texel_size, 1.0);
        vec2 uv = clamp(clip.xy * 0.5 + 0.5, half_texel, 1.0 - half_texel);
        vec2 moments = textureLod(sky_moments, vec2(uv.x, (index + uv.y) / MAX_SKY_SHADOWS), 0.0).rg;
        float variance = max(moments.y - square(moments.x), 1e-5);
        float visibility = variance / (variance + square(max(moments.x - clip.z, 0.0)));
        weighted_sum += saturate(dot(normal, sky_patch.direction)) * vec2(visibility, 1.0);
    }
    return weighted_sum.x / weighted_sum.y;
}
#else
float sample_sky_shadows(vec3 position, vec3 normal) { return 1.0; }
#endif
