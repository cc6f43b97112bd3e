// A rectangle of the ground plane.
layout(std140, binding = PASS_BLOCK) uniform GroundRect {
    vec2 min_corner, max_corner;
    float height;
    // The opacity of the shadow, or the brightness of the grid lines.
    float strength;
    // The range of contact shadows, or the camera's distance from the grid.
    float scale;
} ground;
