// Normalizes the weighted colours of the tail to its exact opacity.
layout(binding = SOURCE_UNIT) uniform sampler2D weighted_sums;
layout(binding = MOMENTS_UNIT) uniform sampler2D tail_moments;
layout(location = 0) out vec4 color;

void main() {
    vec4 sum = texelFetch(weighted_sums, ivec2(gl_FragCoord.xy), 0);
    float optical_depth = texelFetch(tail_moments, ivec2(gl_FragCoord.xy), 0).x;
    color = vec4(min(sum.rgb / max(sum.a, 1e-6), 65000.0), 1.0) * (1.0 - exp(-optical_depth));
}
