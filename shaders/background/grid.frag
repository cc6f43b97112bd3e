// Grid lines on the ground plane, one pixel wide. Each level fades out before it is dense enough to alias.
@include "common/math.glsl"
@include "common/view.glsl"
@include "background/ground_rect.glsl"

layout(std140, binding = GRID_BLOCK) uniform Grid { vec3 x_axis_color, z_axis_color; };
layout(location = 0) out vec4 color;

// The ratio of the cell sizes of consecutive levels.
const float LEVEL_RATIO = 5.0;

vec2 compute_line_coverage(vec2 distance, vec2 footprint) {
    return saturate(max(1.0, view.image_size.y / 1000.0) - abs(distance) / footprint);
}

float compute_grid_coverage(vec2 position, vec2 footprint, float cell_size) {
    vec2 coverage = compute_line_coverage((fract(position / cell_size + 0.5) - 0.5) * cell_size, footprint);
    return max(coverage.x, coverage.y) * (1.0 - smoothstep(0.04, 0.25, max(footprint.x, footprint.y) / cell_size));
}

void main() {
    // Intersects the pixel's ray with the plane, because interpolation across so large a triangle is imprecise.
    mat3 world_from_view = mat3(view.world_from_view);
    vec3 origin = world_from_view * get_view_position(gl_FragCoord.xy, 0.0);
    vec3 ray = world_from_view * get_view_position(gl_FragCoord.xy, 1.0) - origin;
    float distance = (ground.height - view.eye.y - origin.y) / ray.y;
    vec2 position = view.eye.xz + origin.xz + ray.xz * distance;
    vec2 position_dx = dFdx(position), position_dy = dFdy(position);
    vec2 footprint = sqrt(position_dx * position_dx + position_dy * position_dy) + 1e-9;

    // The finest level fades out as the camera distance grows, and the next level replaces it.
    float level = log2(ground.scale / 20.0) / log2(LEVEL_RATIO);
    float cell_size = pow(LEVEL_RATIO, floor(level)), fine_weight = 1.0 - fract(level);
    float opacity = max(
        compute_grid_coverage(position, footprint, cell_size) * 0.07 * fine_weight * fine_weight,
        max(compute_grid_coverage(position, footprint, cell_size * LEVEL_RATIO) * mix(0.07, 0.16, fine_weight),
            compute_grid_coverage(position, footprint, cell_size * LEVEL_RATIO * LEVEL_RATIO) * 0.16));
    color = vec4(vec3(0.5), 1.0) * opacity;

    vec2 axes = compute_line_coverage(position, footprint) * 0.4;
    color = mix(color, vec4(z_axis_color, 1.0), axes.x);
    color = mix(color, vec4(x_axis_color, 1.0), axes.y);
    color.rgb *= ground.strength;
    vec2 from_center = (position - ground.min_corner) / (ground.max_corner - ground.min_corner) * 2.0 - 1.0;
    color *= square(saturate(1.0 - length(from_center)));
}
