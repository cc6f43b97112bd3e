layout(binding = SOURCE_UNIT) uniform sampler2D source;

// Alpha contributes to luma, so that a black outline on a transparent background is detected as an edge.
float compute_luma(vec4 color) { return dot(color, vec4(0.299, 0.587, 0.114, 0.5)); }

float fetch_luma(int x, int y) {
    ivec2 pixel = clamp(ivec2(gl_FragCoord.xy) + ivec2(x, y), ivec2(0), textureSize(source, 0) - 1);
    return compute_luma(texelFetch(source, pixel, 0));
}

// Returns the luma range of a pixel and its four neighbours.
float compute_contrast(float center, vec4 neighbors) {
    vec2 maxima = max(neighbors.xy, neighbors.zw), minima = min(neighbors.xy, neighbors.zw);
    return max(center, max(maxima.x, maxima.y)) - min(center, min(minima.x, minima.y));
}
