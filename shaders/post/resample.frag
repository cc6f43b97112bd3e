// The template of a pass that resamples one texture into a render target of any size.
@include "common/math.glsl"

layout(std140, binding = PASS_BLOCK) uniform Pass {
    // The reciprocal of the render target's size.
    vec2 texel_size;
    // The step between the taps of a blur, or the threshold of bloom in both components.
    vec2 parameter;
} pass;
layout(binding = SOURCE_UNIT) uniform sampler2D source;
layout(location = 0) out vec4 color;

vec4 sample_source(vec2 offset) { return textureLod(source, (gl_FragCoord.xy + offset) * pass.texel_size, 0.0); }

void main() {
    @has "main"
}
