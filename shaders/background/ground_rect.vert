@include "common/view.glsl"
@include "background/ground_rect.glsl"

out vec2 uv;

void main() {
    uv = vec2(gl_VertexID >> 1, gl_VertexID & 1);
    vec2 corner = mix(ground.min_corner, ground.max_corner, uv);
    gl_Position = view.clip_from_offset * vec4(vec3(corner.x, ground.height, corner.y) - view.eye, 1.0);
}
