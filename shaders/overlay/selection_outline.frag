// Outlines the region that is covered in a depth texture. The output is sRGB with straight alpha.
layout(binding = SOURCE_UNIT) uniform sampler2DArray depth;
layout(location = 0) out vec4 color;

const vec3 OUTLINE_COLOR = vec3(1.0, 0.68, 0.2);

// Returns the covered fraction of the 2 by 2 pixels at the offset `corner`.
float gather_coverage(vec2 corner) {
    vec4 depths = textureGather(depth, vec3((gl_FragCoord.xy + corner) / vec2(textureSize(depth, 0).xy), 0.0));
    return dot(vec4(greaterThan(depths, vec4(0.0))), vec4(0.25));
}

void main() {
    // Four gathers, rotated by 90 degrees each, cover a radius of two pixels. High-DPI displays add four more.
    float coverage_sum = 0.0;
    vec2 corner = vec2(1.5, 0.5);
    for (int side = 0; side < 4; side++) {
        coverage_sum += gather_coverage(corner) + (IS_WIDE ? gather_coverage(corner + 2.0 * trunc(corner)) : 0.0);
        corner = vec2(-corner.y, corner.x);
    }
    bool is_inside = texelFetch(depth, ivec3(gl_FragCoord.xy, 0), 0).r > 0.0;
    color = vec4(OUTLINE_COLOR, is_inside ? 0.0 : min(1.8 * coverage_sum, 1.0));
}
