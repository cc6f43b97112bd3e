@include "overlay/lines.glsl"

layout(binding = SECOND_SOURCE_UNIT) uniform sampler2D scene_depth;
layout(location = 0) in vec3 offset;
layout(location = 1) in float scaled_center_distance;
layout(location = 0) out vec4 color;

// A line on a surface passes the depth test up to this surface slope.
const float MAX_DEPTH_SLOPE = 2.5;

void main() {
    float center_distance = scaled_center_distance * gl_FragCoord.w;
    float distance = get_view_distance(gl_FragCoord.z);
    float pixel_size = view.slope_from_pixel.y * get_slope_scale(distance);
    float surface_distance = get_view_distance(texelFetch(scene_depth, ivec2(gl_FragCoord.xy), 0).x);
    bool is_occluded = distance > surface_distance + MAX_DEPTH_SLOPE * pixel_size * (abs(center_distance) + 1.0);
    bool is_clipped = dot(pass.section, vec4(offset, 1.0)) > pixel_size;
    float coverage = IS_WIDE ? saturate(0.5 * pass.width + 0.5 - abs(center_distance)) : 1.0;
    color = vec4(pass.color, 1.0) * (is_clipped ? 0.0 : coverage) * (is_occluded ? pass.hidden_opacity : 1.0);
}
