// Estimates the transmittance in front of a fragment of the tail from the depth moments of all the others.
// Their optical depth is taken to be uniform over an interval with their mean and variance, which is exact for one other
// fragment and close for evenly spaced ones.
@include "transparency/optical_depth.glsl"

layout(binding = MOMENTS_UNIT) uniform sampler2D tail_moments;

float fetch_previous_depth();

float estimate_transmittance(float opacity) {
    float distance = get_tail_distance(fetch_previous_depth());
    vec3 others = texelFetch(tail_moments, ivec2(gl_FragCoord.xy), 0).xyz - compute_moments(opacity, distance);
    vec2 moments = others.yz / max(others.x, 1e-6);
    float interval_length = sqrt(12.0 * max(moments.y - square(moments.x), 1e-12));
    return exp(-max(others.x, 0.0) * saturate(0.5 + (distance - moments.x) / interval_length));
}
