// Averages the 4 by 4 noise pattern of SSAO along one axis, but not across a depth discontinuity.
layout(binding = SOURCE_UNIT) uniform sampler2D source;
layout(binding = SECOND_SOURCE_UNIT) uniform sampler2D bounce_map;
layout(location = 0) out vec2 visibility_and_distance;
layout(location = 1) out vec4 bounce;

ivec2 get_tap_pixel(int tap) {
    return clamp(ivec2(gl_FragCoord.xy) + (tap - 2) * AXIS, ivec2(0), textureSize(source, 0) - 1);
}

void main() {
    vec2 taps[5];
    for (int tap = 0; tap < 5; tap++) taps[tap] = texelFetch(source, get_tap_pixel(tap), 0).xy;
    // The depth slope is the smaller of the forward and backward differences.
    float distance = taps[2].y, forward = taps[3].y - distance, backward = distance - taps[1].y;
    float slope = forward * backward <= 0.0 ? 0.0 : abs(forward) < abs(backward) ? forward : backward;
    vec2 sum = vec2(0.0);
    bounce = vec4(0.0);
    for (int tap = 0; tap < 5; tap++) {
        float depth_error = abs((taps[tap].y - (tap - 2) * slope) / distance - 1.0);
        float weight = clamp(2.0 - 100.0 * depth_error, 0.0, 1.0) * (tap % 4 == 0 ? 0.5 : 1.0);
        sum += vec2(taps[tap].x, 1.0) * weight;
        bounce += texelFetch(bounce_map, get_tap_pixel(tap), 0) * weight;
    }
    bounce /= sum.y;
    visibility_and_distance = vec2(sum.x / sum.y, distance);
}
