// Occlusion of the environment light by the scene, and the bounce light that replaces it.
// Interactive frames estimate both from the depth buffer. Accumulated frames trace rays.
@include "lighting/sky_occlusion.glsl"
@include "ray_tracing/lobe_width.glsl"
@include "ray_tracing/results.glsl"

struct IndirectLighting {
    vec3 diffuse_visibility, diffuse_bounce;
    vec3 specular_visibility, specular_bounce;
};

#if IF_HAS_OCCLUSION
// At half resolution, as `post/ssao.frag` writes them.
layout(binding = OCCLUSION_UNIT) uniform sampler2D occlusion_map;
layout(binding = BOUNCE_UNIT) uniform sampler2D bounce_map;

// Bilateral upsampling: blends the four nearest texels, but not across a depth discontinuity.
float upsample_ssao(vec3 position, out vec4 bounce) {
    vec2 texel_position = gl_FragCoord.xy / 2.0 - 0.25, sum = vec2(0.0);
    float distance = dot(view.eye - position, view.world_from_view[2].xyz);
    bounce = vec4(0.0);
    for (int corner = 0; corner < 4; corner++) {
        ivec2 texel = min(ivec2(texel_position) + ivec2(corner & 1, corner >> 1), textureSize(occlusion_map, 0) - 1);
        vec2 visibility_and_distance = texelFetch(occlusion_map, texel, 0).xy;
        vec2 bilinear = 1.0 - abs(texel_position - texel);
        float depth_error = abs(visibility_and_distance.y / distance - 1.0);
        float weight = (bilinear.x * bilinear.y + 0.01) / (depth_error + 0.004);
        sum += vec2(visibility_and_distance.x, 1.0) * weight;
        bounce += texelFetch(bounce_map, texel, 0) * weight;
    }
    bounce /= sum.y;
    return sum.x / sum.y;
}
#else
float upsample_ssao(vec3 position, out vec4 bounce) {
    bounce = vec4(0.0);
    return 1.0;
}
#endif

// Interreflection brightens a cavity of high `albedo` (Jimenez et al., "Practical Real-Time Strategies for Accurate
// Indirect Occlusion", 2016, equation 10).
vec3 compute_multi_bounce_occlusion(float visibility, vec3 albedo) {
    vec3 a = 2.0404 * albedo - 0.3324, b = 4.7951 * albedo - 0.6417, c = 2.7552 * albedo + 0.6903;
    return clamp(((a * visibility - b) * visibility + c) * visibility, visibility, 1.0);
}

// Lagarde and de Rousiers, "Moving Frostbite to Physically Based Rendering", 2014, section 4.10.2.
float compute_specular_occlusion(float visibility, float n_dot_v, float roughness) {
    return saturate(pow(n_dot_v + visibility, exp2(-16.0 * square(roughness) - 1.0)) - 1.0 + visibility);
}

IndirectLighting estimate_indirect_lighting(Surface surface, Lobes lobes) {
    vec4 bounce;
    // The occlusion map and SSAO cover the same occluders, so their product would count those twice.
    float visibility = sample_sky_visibility(surface, min(surface.occlusion, upsample_ssao(surface.position, bounce)));
    float occluded = max(1.0 - visibility, 1e-3);
    float lobe_visibility = compute_specular_occlusion(visibility, lobes.n_dot_v, surface.roughness);
    // Occluders that SSAO did not sample are assumed to have the albedo of this surface.
    float unsampled = saturate(1.0 - bounce.a / occluded);
    return IndirectLighting(
        mix(vec3(visibility), compute_multi_bounce_occlusion(visibility, lobes.diffuse), unsampled),
        bounce.rgb,
        mix(vec3(lobe_visibility), compute_multi_bounce_occlusion(lobe_visibility, lobes.f0), unsampled),
        bounce.rgb * (1.0 - lobe_visibility) / occluded);
}

IndirectLighting get_indirect_lighting(Surface surface, Lobes lobes) {
    if (!HAS_TRACED_INDIRECT) return estimate_indirect_lighting(surface, lobes);
    vec3 visibility = fetch_traced_ibl_visibility();
    vec3 bounce = fetch_traced_diffuse();
    vec4 traced_lobe = fetch_traced_specular();
    // A rough lobe depends on the distribution of the light more than on the mirror direction.
    float reuse_weight = get_diffuse_reuse_weight(surface);
    vec3 specular_visibility = mix(vec3(traced_lobe.a), visibility, reuse_weight);
    vec3 specular_bounce = mix(traced_lobe.rgb, bounce, reuse_weight);
    // An occlusion map includes detail that the mesh lacks, so the part that exceeds the traced occlusion is applied.
    float detail_visibility = saturate(surface.occlusion / max(luminance(visibility), 1e-3));
    return IndirectLighting(
        visibility * compute_multi_bounce_occlusion(detail_visibility, lobes.diffuse),
        bounce,
        specular_visibility * compute_specular_occlusion(detail_visibility, lobes.n_dot_v, surface.roughness),
        specular_bounce);
}
