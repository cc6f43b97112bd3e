// The ray tracing results for this pixel's surface.
layout(binding = FIRST_TRACED_UNIT) uniform sampler2D ibl_visibility_map;
layout(binding = FIRST_TRACED_UNIT + 1) uniform sampler2D light_visibility_map;
layout(binding = FIRST_TRACED_UNIT + 2) uniform sampler2D diffuse_bounce_map;
layout(binding = FIRST_TRACED_UNIT + 3) uniform sampler2D specular_bounce_map;

// Returns the unoccluded fraction of the diffuse environment light: a weighted mean of the rays around the pixel.
vec3 fetch_traced_ibl_visibility() {
    vec4 weighted = texelFetch(ibl_visibility_map, ivec2(gl_FragCoord.xy), 0);
    return weighted.rgb / max(weighted.a, 1e-6);
}
// Returns the unoccluded fraction of each of the four brightest lights.
vec4 fetch_traced_light_visibility() { return texelFetch(light_visibility_map, ivec2(gl_FragCoord.xy), 0); }
// Returns the mean bounce radiance over the diffuse lobe.
vec3 fetch_traced_diffuse() { return texelFetch(diffuse_bounce_map, ivec2(gl_FragCoord.xy), 0).rgb; }
// Returns the mean bounce radiance over the specular lobe, and in alpha the unoccluded fraction of that lobe.
vec4 fetch_traced_specular() { return texelFetch(specular_bounce_map, ivec2(gl_FragCoord.xy), 0); }
