@include "common/math.glsl"
@include "common/view.glsl"

layout(std140, binding = PASS_BLOCK) uniform Pass {
    mat4 offset_from_local;
    // An offset is clipped if its dot product with this plane is positive.
    vec4 section;
    // In sRGB.
    vec3 color;
    float width;
    float hidden_opacity;
} pass;
