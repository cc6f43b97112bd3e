// The opaque surface or ground plane at each pixel.
layout(binding = FIRST_GBUFFER_UNIT) uniform sampler2D shading_gbuffer;
layout(binding = FIRST_GBUFFER_UNIT + 1) uniform sampler2D geometry_gbuffer;

struct GBufferSample {
    // The position relative to the eye.
    vec3 offset;
    vec3 normal;
    // Zero for a background pixel.
    vec3 face_normal;
    // Negative for the ground plane.
    float roughness;
    // In world units.
    float pixel_size;
};

GBufferSample fetch_gbuffer(ivec2 pixel) {
    vec4 shading = texelFetch(shading_gbuffer, pixel, 0), geometry = texelFetch(geometry_gbuffer, pixel, 0);
    vec3 offset = mat3(view.world_from_view) * get_view_position(vec2(pixel) + 0.5, geometry.a);
    return GBufferSample(offset, shading.xyz, geometry.xyz, shading.a,
                         view.slope_from_pixel.y * get_slope_scale(geometry.a));
}
