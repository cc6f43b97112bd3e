// Resolves MSAA. Weighting each sample by the inverse of its brightness approximates a mean after tone mapping, so that
// a bright edge stays smooth. The farthest depth lets a transparent surface that is coplanar with an opaque one pass.
@include "common/math.glsl"

layout(std140, binding = PASS_BLOCK) uniform Pass { float exposure; } pass;
layout(binding = SOURCE_UNIT) uniform sampler2DMS colors;
layout(binding = SECOND_SOURCE_UNIT) uniform sampler2DMS depths;
layout(location = 0) out vec4 color;

void main() {
    vec4 weighted_sum = vec4(0.0);
    float alpha = 0.0, farthest = 1.0;
    for (int index = 0; index < SAMPLE_COUNT; index++) {
        vec4 sample_color = texelFetch(colors, ivec2(gl_FragCoord.xy), index);
        weighted_sum += sample_color / (1.0 + pass.exposure * max3(sample_color.rgb));
        alpha += sample_color.a / SAMPLE_COUNT;
        farthest = min(farthest, texelFetch(depths, ivec2(gl_FragCoord.xy), index).r);
    }
    color = vec4(weighted_sum.rgb / max(weighted_sum.a, 1e-12), 1.0) * alpha;
    gl_FragDepth = farthest;
}
