// Writes one texel of a level of the depth pyramid: the farthest of four texels of the level below.
@include "common/workgroup.glsl"

layout(std140, binding = PASS_BLOCK) uniform Pass { ivec2 source_size; int source_level; } pass;
layout(r32f, binding = 0) writeonly uniform image2D destination;

#if SAMPLE_COUNT > 1
layout(binding = SOURCE_UNIT) uniform sampler2DMS source;

float fetch_farthest(ivec2 texel) {
    float farthest = 1.0;
    for (int index = 0; index < SAMPLE_COUNT; index++) farthest = min(farthest, texelFetch(source, texel, index).r);
    return farthest;
}
#else
layout(binding = SOURCE_UNIT) uniform sampler2D source;

float fetch_farthest(ivec2 texel) { return texelFetch(source, texel, pass.source_level).r; }
#endif

void main() {
    ivec2 size = (pass.source_size + 1) / 2;
    int index = int(get_invocation_index());
    ivec2 texel = ivec2(index % size.x, index / size.x);
    if (texel.y >= size.y) return;
    float farthest = 1.0;
    for (int corner = 0; corner < 4; corner++) {
        farthest = min(farthest, fetch_farthest(min(2 * texel + ivec2(corner & 1, corner >> 1), pass.source_size - 1)));
    }
    imageStore(destination, texel, vec4(farthest));
}
