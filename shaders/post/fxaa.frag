// Searches for both ends of an edge, and blends across it by the pixel's position between them (Lottes, "FXAA", 2009).
@include "post/fxaa_luma.glsl"

layout(location = 0) out vec4 color;

vec4 sample_source(vec2 offset) { return textureLod(source, (gl_FragCoord.xy + offset) / textureSize(source, 0), 0.0); }

// Returns the distance to the end of the edge in `direction`, and the luma difference there.
vec2 find_edge_end(vec2 start, vec2 direction, float edge_luma, float tolerance) {
    const float SEARCH_DISTANCES[] = {1.0, 2.5, 4.5, 8.0};
    vec2 end = vec2(14.0, 0.0);
    for (int index = SEARCH_DISTANCES.length() - 1; index >= 0; index--) {
        float luma_delta = compute_luma(sample_source(start + direction * SEARCH_DISTANCES[index])) - edge_luma;
        if (abs(luma_delta) > tolerance) end = vec2(SEARCH_DISTANCES[index], luma_delta);
    }
    return end;
}

void main() {
    float center = fetch_luma(0, 0);
    // Left, below, right, above; then the corners, anticlockwise from below left.
    vec4 sides = vec4(fetch_luma(-1, 0), fetch_luma(0, -1), fetch_luma(1, 0), fetch_luma(0, 1));
    vec4 corners = vec4(fetch_luma(-1, -1), fetch_luma(1, -1), fetch_luma(1, 1), fetch_luma(-1, 1));

    vec2 curvature = 2.0 * abs(sides.xy + sides.zw - 2.0 * center) + abs(corners.xx + corners.yw - 2.0 * sides.yx)
              + abs(corners.zz + corners.wy - 2.0 * sides.wz);
    vec2 normal = curvature.y >= curvature.x ? vec2(0.0, 1.0) : vec2(1.0, 0.0);
    float negative_delta = dot(sides.xy, normal) - center, positive_delta = dot(sides.zw, normal) - center;
    float gradient = abs(positive_delta) >= abs(negative_delta) ? positive_delta : negative_delta;
    if (abs(positive_delta) < abs(negative_delta)) normal = -normal;

    vec2 first_end = find_edge_end(normal / 2.0, normal.yx, center + gradient / 2.0, abs(gradient) / 4.0);
    vec2 second_end = find_edge_end(normal / 2.0, -normal.yx, center + gradient / 2.0, abs(gradient) / 4.0);
    vec2 nearest_end = first_end.x < second_end.x ? first_end : second_end;
    float edge_offset = nearest_end.y * gradient > 0.0 ? 0.5 - nearest_end.x / (first_end.x + second_end.x) : 0.0;

    // A subpixel feature has no edge to search, and is blended by its local contrast.
    float mean_luma = dot(2.0 * sides + corners, vec4(1.0 / 12.0));
    float subpixel = smoothstep(0.0, 1.0, abs(mean_luma - center) / compute_contrast(center, sides));
    color = sample_source(normal * max(edge_offset, 0.5 * subpixel * subpixel));
}
