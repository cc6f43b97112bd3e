// An offset is a world position relative to `eye`. It keeps its precision at any camera distance.
layout(std140, binding = VIEW_BLOCK) uniform View {
    mat4 clip_from_offset;
    mat4 world_from_view;
    vec4 slope_from_pixel;
    vec4 distance_from_depth;
    vec3 eye;
    // Zero for a perspective view.
    float orthographic_distance;
    vec2 size;
    // The position of this tile in the full image, in pixels.
    vec2 tile_origin;
    vec2 image_size;
    // The width in pixels of the additional prefilter for textures and specular highlights.
    float filter_width;
} view;

// Returns the view-space XY of the ray through `pixel`, at unit distance from the eye.
vec2 get_view_slope(vec2 pixel) { return pixel * view.slope_from_pixel.xy + view.slope_from_pixel.zw; }

// Converts a depth buffer value to a distance along the view axis.
float get_view_distance(float depth) {
    vec2 fraction = depth * view.distance_from_depth.xz + view.distance_from_depth.yw;
    return fraction.x / max(fraction.y, 1e-20);
}

// Returns the factor that converts a slope to a length at `distance`.
float get_slope_scale(float distance) {
    return view.orthographic_distance > 0.0 ? view.orthographic_distance : distance;
}

vec3 get_view_position(vec2 pixel, float distance) {
    return vec3(get_view_slope(pixel) * get_slope_scale(distance), -distance);
}

vec3 toward_viewer(vec3 offset) {
    return view.orthographic_distance > 0.0 ? view.world_from_view[2].xyz : normalize(-offset);
}

// The inverse of `get_view_distance`.
float get_depth_at(float distance) {
    vec4 terms = view.distance_from_depth;
    return (terms.y - distance * terms.w) / (distance * terms.z - terms.x);
}

// Returns the slopes at the lower left and upper right corners of the viewport.
vec4 get_frustum_slopes() { return vec4(get_view_slope(vec2(0.0)), get_view_slope(view.size)); }
