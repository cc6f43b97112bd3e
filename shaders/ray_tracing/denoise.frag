// One axis of a separable bilateral filter, four pixels wide. After both axes, each pixel averages the sixteen
// stratified rays of a 4 by 4 block. Only lighting is filtered, never material properties.
@include "common/math.glsl"
@include "common/view.glsl"
@include "ray_tracing/gbuffer.glsl"

// `soft_shadow_mask` is 1 for each light whose shadows are soft enough to filter.
layout(std140, binding = PASS_BLOCK) uniform Pass { vec4 soft_shadow_mask; ivec2 axis; } pass;
layout(binding = FIRST_TRACED_UNIT) uniform sampler2D traced[4];
layout(location = 0) out vec4 averages[4];

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    GBufferSample center = fetch_gbuffer(pixel);
    vec4 sums[4] = {vec4(0.0), vec4(0.0), vec4(0.0), vec4(0.0)}, weight_sums[4] = sums;
    for (int tap = -2; tap <= 2; tap++) {
        ivec2 other_pixel = clamp(pixel + tap * pass.axis, ivec2(0), ivec2(view.size) - 1);
        GBufferSample other = fetch_gbuffer(other_pixel);
        float plane_distance =
            abs(dot(other.offset - center.offset, center.face_normal)) / max(center.pixel_size, 1e-12);
        float similarity = saturate(2.0 - plane_distance) * smoothstep(0.7, 0.9, dot(other.normal, center.normal));
        similarity *= (other.roughness < 0.0) == (center.roughness < 0.0) ? (abs(tap) == 2 ? 0.5 : 1.0) : 0.0;
        float roughness_weight = other.roughness > FULLY_ROUGH_THRESHOLD ? 0.0
            : smoothstep(0.1, 0.3, min(center.roughness, other.roughness));
        vec4 weights[4] = {vec4(similarity), similarity * pass.soft_shadow_mask, vec4(similarity),
                           vec4(similarity * roughness_weight)};
        for (int index = 0; index < 4; index++) {
            vec4 weight = tap == 0 ? vec4(1.0) : weights[index];
            sums[index] += weight * texelFetch(traced[index], other_pixel, 0);
            weight_sums[index] += weight;
        }
    }
    for (int index = 0; index < 4; index++) averages[index] = sums[index] / weight_sums[index];
}
