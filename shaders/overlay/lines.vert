// Draws each pair of endpoints as a line, or as two triangles if `IS_WIDE`.
@include "overlay/lines.glsl"

layout(binding = SOURCE_UNIT) uniform usampler2D endpoints;
layout(location = 0) out vec3 offset;
// The distance in pixels from the centre line, times w, because llvmpipe clips `noperspective` outputs incorrectly.
layout(location = 1) out float scaled_center_distance;

vec4 fetch_endpoint(int index) {
    return pass.offset_from_local
        * uintBitsToFloat(texelFetch(endpoints, ivec2(index % LIST_WIDTH, index / LIST_WIDTH), 0));
}

// Moves an `endpoint` behind the eye toward `other`, until it can be projected.
vec4 clip_to_near_plane(vec4 endpoint, vec4 other) {
    vec4 clip = view.clip_from_offset * endpoint, other_clip = view.clip_from_offset * other;
    float near_distance = clip.w - 2.0 * clip.z, other_near_distance = other_clip.w - 2.0 * other_clip.z;
    bool is_clipped = view.orthographic_distance == 0.0 && near_distance < 0.0 && other_near_distance > 0.0;
    return is_clipped ? mix(endpoint, other, near_distance / (near_distance - other_near_distance)) : endpoint;
}

void main() {
    if (!IS_WIDE) {
        vec4 endpoint = fetch_endpoint(gl_VertexID);
        gl_Position = view.clip_from_offset * endpoint;
        offset = endpoint.xyz;
        scaled_center_distance = 0.0;
        return;
    }
    // Corners 0, 1, 2 and 1, 2, 3: the low bit is the side, and the high bit the end.
    int corner = gl_VertexID % 3 + gl_VertexID / 3 % 2, first = gl_VertexID / 6 * 2;
    vec4 start = fetch_endpoint(first), end = fetch_endpoint(first + 1);
    vec4 clipped[2] = vec4[](clip_to_near_plane(start, end), clip_to_near_plane(end, start));
    vec4 from = view.clip_from_offset * clipped[0], to = view.clip_from_offset * clipped[1];
    vec2 delta = (to.xy / to.w - from.xy / from.w) * view.size;
    vec2 direction = dot(delta, delta) > 1e-12 ? normalize(delta) : vec2(1.0, 0.0);

    bool is_end = corner >= 2;
    offset = (is_end ? clipped[1] : clipped[0]).xyz;
    float center_distance = (corner % 2 - 0.5) * (pass.width + 1.0);
    vec2 shift = vec2(-direction.y, direction.x) * center_distance + direction * (is_end ? 0.5 : -0.5) * pass.width;
    gl_Position = is_end ? to : from;
    gl_Position.xy += 2.0 * shift / view.size * gl_Position.w;
    scaled_center_distance = center_distance * gl_Position.w;
}
