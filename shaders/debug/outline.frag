// Draws outlines where a Sobel filter detects a normal or depth edge, and a wireframe where the triangle ID changes.
@include "common/math.glsl"
@include "common/view.glsl"

layout(std140, binding = PASS_BLOCK) uniform Pass {
    // Premultiplied.
    vec4 outline_color, wire_color;
    // The minimum length of the difference of two normals, and the minimum depth difference in world units.
    float normal_threshold, depth_threshold;
    int outline_width, wire_width;
} pass;
layout(binding = SOURCE_UNIT) uniform usampler2D gbuffer_texture;
layout(location = 0) out vec4 color;

struct GBufferSample {
    // Both in view space.
    vec3 position, normal;
    uint triangle;
    bool is_covered;
};

// Taps in opposite directions are `width` pixels apart, which sets the line width.
GBufferSample fetch_neighbor(ivec2 direction, int width) {
    ivec2 pixel = ivec2(gl_FragCoord.xy) + max(direction, 0) * ((width + 1) / 2) + min(direction, 0) * (width / 2);
    pixel = clamp(pixel, ivec2(0), textureSize(gbuffer_texture, 0) - 1);
    uvec4 texel = texelFetch(gbuffer_texture, pixel, 0);
    return GBufferSample(get_view_position(pixel + 0.5, uintBitsToFloat(texel.x)), unpackSnorm4x8(texel.y).xyz, texel.z,
                         texel.w != 0u);
}

float compute_outline_coverage() {
    GBufferSample center = fetch_neighbor(ivec2(0), 0);
    float depth_threshold = max(pass.depth_threshold,
        3.0 * pass.outline_width * view.slope_from_pixel.y * get_slope_scale(-center.position.z));
    vec4 gradient_x = vec4(0.0), gradient_y = vec4(0.0);
    for (int tap = 0; tap < 9; tap++) {
        ivec2 direction = ivec2(tap % 3, tap / 3) - 1;
        GBufferSample neighbor = fetch_neighbor(direction, pass.outline_width);
        // Depth is relative to the centre's tangent plane, so that a steep slope is not detected as an edge.
        float height = clamp(dot(neighbor.position - center.position, center.normal) / depth_threshold, -2.0, 2.0);
        vec4 feature = vec4(neighbor.normal / pass.normal_threshold, height);
        if (!neighbor.is_covered || !center.is_covered) {
            feature = vec4(center.normal / pass.normal_threshold, neighbor.is_covered == center.is_covered ? 0.0 : 2.0);
        }
        gradient_x += feature * direction.x * (2 - abs(direction.y)) / 4.0;
        gradient_y += feature * direction.y * (2 - abs(direction.x)) / 4.0;
    }
    return smoothstep(0.85, 1.15, sqrt(dot(gradient_x, gradient_x) + dot(gradient_y, gradient_y)));
}

float compute_wireframe_coverage() {
    uint center_triangle = fetch_neighbor(ivec2(0), 0).triangle;
    bool is_edge = false, is_wide_enough = false;
    for (int tap = 0; tap < 4; tap++) {
        ivec2 direction = ivec2(tap & 1, ~tap & 1) * (tap < 2 ? 1 : -1);
        is_edge = is_edge || fetch_neighbor(direction, pass.wire_width).triangle != center_triangle;
        is_wide_enough = is_wide_enough || fetch_neighbor(direction, 2 * pass.wire_width).triangle == center_triangle;
    }
    // Lines are translucent on triangles narrower than the line width, where they would cover the model.
    return is_edge ? (is_wide_enough ? 1.0 : 0.4) : 0.0;
}

void main() {
    color = HAS_WIREFRAME ? pass.wire_color * compute_wireframe_coverage() : vec4(0.0);
    if (HAS_OUTLINES) color = mix(color, pass.outline_color, compute_outline_coverage());
}
