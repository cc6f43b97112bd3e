// Writes depth at the half-resolution pixels that show a surface, so that the depth test spares the background SSAO.
layout(binding = SOURCE_UNIT) uniform sampler2D depth_map;

void main() {
    if (texelFetch(depth_map, 2 * ivec2(gl_FragCoord.xy), 0).r == 0.0) discard;
}
