// Writes the ground plane to the G-buffer, identified by a negative roughness.
@include "common/math.glsl"
@include "common/view.glsl"

layout(location = 0) out vec4 shading_gbuffer;
layout(location = 1) out vec4 geometry_gbuffer;

void main() {
    shading_gbuffer = vec4(UP, -1.0);
    geometry_gbuffer = vec4(UP, get_view_distance(gl_FragCoord.z));
}
